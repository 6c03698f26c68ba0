//! Turns execution modes into properties.

use super::WriteOptions;
use crate::error::{Outcome, inexpressible};
use crate::keyword::Keyword;
use crate::{Item, Primitive, PropertyName as P};
use alloc::vec;
use alloc::vec::Vec;
use tepui_ir::*;

pub fn properties(shader: &Shader, options: &WriteOptions) -> Outcome<Vec<Item>> {
    let modes = &shader.modes;
    if modes.floats.round_toward_zero.contains(&true) {
        return Err(inexpressible!("rounding toward zero as a float control"));
    }
    let mut properties = match shader.stage {
        Stage::Vertex => vec![],
        Stage::TessControl => {
            let vertices = modes.tessellation.output_vertices;
            vec![(P::VerticesOut, vertices.ok_or_else(|| inexpressible!("a control shader without a patch size"))?)]
        }
        Stage::TessEval => tessellation(&modes.tessellation, options)?,
        Stage::Geometry => geometry(&modes.geometry),
        Stage::Fragment => fragment(&modes.fragment, options),
        Stage::Compute => {
            [P::BlockWidth, P::BlockHeight, P::BlockDepth].into_iter().zip(modes.workgroup_size).collect()
        }
    };
    let distances = [(P::ClipDistances, modes.clip_distances.into()), (P::CullDistances, modes.cull_distances.into())];
    properties.extend(distances.into_iter().filter(|&(_, count)| count != 0));
    Ok(properties.into_iter().map(|(name, value)| Item::Property(name, value)).collect())
}

pub fn inherit(modes: &mut TessModes, other: &TessModes) {
    *modes = TessModes {
        output_vertices: modes.output_vertices.or(other.output_vertices),
        domain: modes.domain.or(other.domain),
        spacing: modes.spacing.or(other.spacing),
        clockwise: modes.clockwise.or(other.clockwise),
        point_mode: modes.point_mode || other.point_mode,
    };
}

/// TGSI's winding is OpenGL's, which Vulkan's domain mirrors.
fn tessellation(modes: &TessModes, options: &WriteOptions) -> Outcome<Vec<(P, u32)>> {
    let primitive = match modes.domain.ok_or_else(|| inexpressible!("an evaluation shader without a domain"))? {
        TessDomain::Triangles => Primitive::Triangles,
        TessDomain::Quads => Primitive::Quads,
        TessDomain::Isolines => Primitive::Lines,
    };
    let spacing = match modes.spacing {
        Some(TessSpacing::FractionalOdd) => 0,
        Some(TessSpacing::FractionalEven) => 1,
        Some(TessSpacing::Equal) | None => 2,
    };
    Ok(vec![
        (P::TessPrimitive, primitive.number()),
        (P::TessSpacing, spacing),
        (P::TessClockwise, ((modes.clockwise == Some(true)) == options.lower_left_origin).into()),
        (P::TessPointMode, modes.point_mode.into()),
    ])
}

fn geometry(modes: &GeometryModes) -> Vec<(P, u32)> {
    let input = match modes.input_vertices {
        1 => Primitive::Points,
        2 => Primitive::Lines,
        4 => Primitive::LinesAdjacency,
        6 => Primitive::TrianglesAdjacency,
        _ => Primitive::Triangles,
    };
    let output = match modes.output {
        OutputPrimitive::Points => Primitive::Points,
        OutputPrimitive::LineStrip => Primitive::LineStrip,
        OutputPrimitive::TriangleStrip => Primitive::TriangleStrip,
    };
    vec![
        (P::InputPrimitive, input.number()),
        (P::OutputPrimitive, output.number()),
        (P::MaxOutputVertices, modes.max_vertices),
        (P::Invocations, modes.invocations.max(1)),
    ]
}

fn fragment(modes: &FragmentModes, options: &WriteOptions) -> Vec<(P, u32)> {
    let layout = match modes.depth {
        DepthPromise::Any => 0,
        DepthPromise::Greater => 2,
        DepthPromise::Less => 3,
        DepthPromise::Unchanged => 4,
    };
    let all = [
        (P::CoordOrigin, options.lower_left_origin.into()),
        (P::EarlyTests, modes.early_tests.into()),
        (P::PostDepthCoverage, modes.post_depth_coverage.into()),
        (P::DepthLayout, layout),
    ];
    all.into_iter().filter(|&(_, value)| value != 0).collect()
}
