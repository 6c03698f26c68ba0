//! Turns properties into execution modes.

use crate::error::{Outcome, invalid, require, unsupported};
use crate::keyword::Keyword;
use crate::{File, InterpolationPoint, Primitive, Program, PropertyName as P, SemanticName};
use tepui_ir::*;

pub fn modes(program: &Program, options: &super::Options) -> Outcome<Modes> {
    let is_set = |name| program.property(name).is_some_and(|value| value != 0);
    if let Some(name) = [P::WindowSpacePosition, P::BlitAmd, P::AdvancedBlend].into_iter().find(|&name| is_set(name)) {
        return Err(unsupported!("the property {name}"));
    }
    let required = |name| {
        program.property(name).ok_or_else(|| invalid!("a {} shader needs PROPERTY {name}", program.stage.name()))
    };
    let mut modes = Modes::default();
    match program.stage {
        Stage::Vertex => {}
        Stage::TessControl => modes.tessellation.output_vertices = Some(required(P::VerticesOut)?),
        Stage::TessEval => {
            modes.tessellation = tessellation(program, required(P::TessPrimitive)?, options.lower_left_origin)
        }
        Stage::Geometry => {
            modes.geometry = GeometryModes {
                input_vertices: input_vertices(required(P::InputPrimitive)?),
                output: output_primitive(required(P::OutputPrimitive)?),
                max_vertices: required(P::MaxOutputVertices)?,
                invocations: program.property(P::Invocations).unwrap_or(1).max(1),
            }
        }
        Stage::Fragment => {
            modes.fragment = FragmentModes {
                early_tests: is_set(P::EarlyTests),
                post_depth_coverage: is_set(P::PostDepthCoverage),
                per_sample: runs_per_sample(program),
                depth: depth_promise(program.property(P::DepthLayout)),
            }
        }
        Stage::Compute => {
            let fixed = [P::BlockWidth, P::BlockHeight, P::BlockDepth].map(|name| program.property(name).unwrap_or(0));
            modes.workgroup_size = if fixed == [0; 3] { options.block_size } else { fixed.map(|extent| extent.max(1)) };
        }
    }
    (modes.clip_distances, modes.cull_distances) = distances(program)?;
    Ok(modes)
}

fn tessellation(program: &Program, primitive: u32, lower_left_origin: bool) -> TessModes {
    TessModes {
        output_vertices: None,
        domain: Some(match Primitive::from_number(primitive) {
            Some(Primitive::Lines) => TessDomain::Isolines,
            Some(Primitive::Quads) => TessDomain::Quads,
            _ => TessDomain::Triangles,
        }),
        spacing: Some(match program.property(P::TessSpacing) {
            Some(0) => TessSpacing::FractionalOdd,
            Some(1) => TessSpacing::FractionalEven,
            _ => TessSpacing::Equal,
        }),
        clockwise: Some(program.property(P::TessClockwise).is_some_and(|value| value != 0) == lower_left_origin),
        point_mode: program.property(P::TessPointMode).is_some_and(|value| value != 0),
    }
}

fn input_vertices(primitive: u32) -> u32 {
    match Primitive::from_number(primitive) {
        Some(Primitive::Points) => 1,
        Some(Primitive::Lines) => 2,
        Some(Primitive::LinesAdjacency) => 4,
        Some(Primitive::TrianglesAdjacency) => 6,
        _ => 3,
    }
}

fn output_primitive(primitive: u32) -> OutputPrimitive {
    match Primitive::from_number(primitive) {
        Some(Primitive::Points) => OutputPrimitive::Points,
        Some(Primitive::LineStrip) => OutputPrimitive::LineStrip,
        _ => OutputPrimitive::TriangleStrip,
    }
}

fn depth_promise(layout: Option<u32>) -> DepthPromise {
    match layout {
        Some(2) => DepthPromise::Greater,
        Some(3) => DepthPromise::Less,
        Some(4) => DepthPromise::Unchanged,
        _ => DepthPromise::Any,
    }
}

fn runs_per_sample(program: &Program) -> bool {
    program.declarations().any(|it| {
        matches!(it.interpolation, Some((_, InterpolationPoint::Sample)))
            || it.semantic.is_some_and(|it| matches!(it.name, SemanticName::SampleId | SemanticName::SamplePosition))
    })
}

/// Without the properties, every declared channel clips.
fn distances(program: &Program) -> Outcome<(u8, u8)> {
    let file = if program.stage == Stage::Fragment { File::Input } else { File::Output };
    let declared = program.declarations().filter(|it| it.file == file).filter_map(|it| {
        let last = it.semantic_of(it.last).filter(|it| it.name == SemanticName::ClipDistance)?;
        Some(4 * u32::from(last.index) + it.usage.channels().next_back()? as u32 + 1)
    });
    let (clip, cull) = match (declared.max(), program.property(P::ClipDistances), program.property(P::CullDistances)) {
        (None, ..) => (0, 0),
        (Some(declared), None, None) => (declared, 0),
        (_, clip, cull) => (clip.unwrap_or(0), cull.unwrap_or(0)),
    };
    require!(clip + cull <= 8, "there are at most 8 clip and cull distances, not {}", clip + cull);
    Ok((clip as u8, cull as u8))
}
