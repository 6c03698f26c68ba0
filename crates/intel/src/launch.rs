//! Works out, from a lowered shader, what the hardware must be told to launch it.

use crate::interface::{Interface, input, output, slots};
use crate::lower::control_data_row_pairs;
use crate::{
    Attribute, AttributeSource, ComputeLaunch, Error, FragmentLaunch, GeometryLaunch, Key, Launch, Options,
    TessControlLaunch, TessEvalLaunch, VertexLaunch, VertexLayout,
};
use alloc::vec::Vec;
use tepui_ir::{Interpolation, Io, Op, SamplePoint, Shader, Slot, Space, Stage, SystemValue, TessSpacing};
use tepui_isa::{Erratum, Target};

const MOST_SHARED_BYTES: u64 = 64 * 1024;
const MOST_COLOR_TARGETS: u8 = 8;
/// The rows of a patch that an evaluation thread gets in registers.
const MOST_PUSHED_ROWS: u32 = 64;

fn ops(shader: &Shader) -> impl Iterator<Item = Op> {
    shader.func.body.iter().map(|&value| shader.func[value].op)
}

pub fn writes_memory(op: Op) -> bool {
    match op {
        Op::Store(access) | Op::Atomic(access, _) => matches!(access.space, Space::Storage(_) | Space::Global),
        _ => matches!(op, Op::ImageStore(_) | Op::ImageAtomic(..)),
    }
}

/// How many slots of the binding table are render targets.
pub fn render_targets(shader: &Shader, key: &Key) -> Result<u8, Error> {
    if shader.stage != Stage::Fragment {
        return Ok(0);
    }
    let count = |slot| if let Slot::Location(location) = slot { u32::from(location) + 1 } else { 0 };
    let written = ops(shader).filter_map(output).map(|io| count(io.slot)).max().unwrap_or(0);
    let targets = key.color_targets.unwrap_or(written).max(1);
    Error::check_limit("colour targets", targets.into(), MOST_COLOR_TARGETS.into())?;
    Ok(targets as u8)
}

/// A compute launch still lacks what depends on the SIMD width.
pub fn describe(shader: &Shader, interface: &Interface, options: &Options) -> Result<Launch, Error> {
    let machine = options.target.machine();
    let uses = |system| ops(shader).any(|op| op == Op::System(system));
    let (output, patch) = (interface.output.clone(), &interface.patch);
    Error::check_limit("rows of outputs in a vertex", output.rows().into(), 62)?;
    Ok(match shader.stage {
        Stage::Vertex => {
            let location = |slot| if let Slot::Location(location) = slot { Some(location) } else { None };
            let attributes: Vec<u8> = slots(shader, input).into_iter().filter_map(location).collect();
            let uses_ids = uses(SystemValue::VertexIndex) || uses(SystemValue::InstanceIndex);
            Error::check_limit("vertex attributes", attributes.len() as u64 + u64::from(uses_ids), 30)?;
            Launch::Vertex(VertexLaunch { attributes, uses_ids, output })
        }
        Stage::TessControl => Launch::TessControl(TessControlLaunch {
            eight_patches: machine.eight_patches,
            uses_primitive_id: machine.eight_patches && uses(SystemValue::PrimitiveId),
            input_vertices: patch.input_vertices,
            instances: patch.output_vertices.div_ceil(if machine.eight_patches { 1 } else { 8 }),
            patch_rows: patch.rows(),
        }),
        Stage::TessEval => Launch::TessEval(TessEvalLaunch {
            domain: patch.domain(),
            spacing: patch.modes.spacing.unwrap_or(TessSpacing::Equal),
            clockwise: patch.modes.clockwise.unwrap_or(false),
            point_mode: patch.modes.point_mode,
            pushed_row_pairs: pushed_rows(shader, interface).div_ceil(2),
            output,
        }),
        Stage::Geometry => {
            let (modes, control_data_row_pairs) = (shader.modes.geometry, control_data_row_pairs(shader));
            let pairs = 1
                + u64::from(control_data_row_pairs)
                + u64::from(modes.max_vertices) * u64::from(output.rows().div_ceil(2));
            Error::check_limit("bytes of geometry output", 32 * pairs, 32 * 1024)?;
            Error::check_limit("geometry invocations", modes.invocations.into(), 32)?;
            let uses_primitive_id = uses(SystemValue::PrimitiveId);
            Launch::Geometry(GeometryLaunch {
                modes,
                uses_primitive_id,
                pushed_row_pairs: 0,
                control_data_row_pairs,
                output,
            })
        }
        Stage::Fragment => {
            let launch = fragment(shader, &interface.input, &options.key)?;
            Error::check_limit("samples in a pixel", options.key.samples.into(), machine.most_samples.into())?;
            if launch.writes_stencil || launch.post_depth_coverage {
                let what = "writing the stencil reference, or reading the coverage after the depth test";
                Error::check_feature(what, options.target, |target| target.machine().stencil_export)?;
            }
            Launch::Fragment(launch)
        }
        Stage::Compute => {
            Error::check_limit("bytes of shared memory", shader.shared_bytes.into(), MOST_SHARED_BYTES)?;
            Launch::Compute(ComputeLaunch {
                workgroup_size: shader.modes.workgroup_size,
                threads: 0,
                shared_bytes: shader.shared_bytes,
                uses_barrier: ops(shader).any(|op| matches!(op, Op::Barrier(barrier) if barrier.execution)),
                per_thread_data: Vec::new(),
            })
        }
    })
}

/// Up to the last row that is read at a constant place and is near enough to the start.
fn pushed_rows(shader: &Shader, interface: &Interface) -> u32 {
    let func = &shader.func;
    let row = |&value| {
        let cell = interface.patch.cell(input(func[value].op)?)?;
        u32::try_from(func.constant(func.args(value)[1])?.bits).ok()?.checked_add(cell.row)
    };
    func.body.iter().filter_map(row).filter(|&row| row < MOST_PUSHED_ROWS).max().map_or(0, |last| last + 1)
}

/// The bit of 3DSTATE_WM. The pixel interpolator needs the setup that a pixel's own coordinates do.
pub fn barycentric_mode(interpolation: Interpolation) -> usize {
    let place = match interpolation.at {
        SamplePoint::Centroid => 1,
        SamplePoint::Sample => 2,
        _ => 0,
    };
    place + if interpolation.perspective { 0 } else { 3 }
}

fn made_by_hardware(vertex: &VertexLayout, io: Io) -> Option<AttributeSource> {
    match io.slot {
        Slot::PointCoord => Some(AttributeSource::PointCoord),
        Slot::PrimitiveId if vertex.cell(io).is_none() => Some(AttributeSource::PrimitiveId),
        _ => None,
    }
}

/// Which of the launch's attributes holds an input.
pub fn attribute_of(launch: &FragmentLaunch, vertex: &VertexLayout, io: Io) -> Option<u32> {
    match made_by_hardware(vertex, io) {
        Some(source) => launch.attributes.iter().position(|it| it.source == source).map(|index| index as u32),
        None => vertex.cell(io)?.row.checked_sub(2 * launch.first_row_pair),
    }
}

fn attributes(shader: &Shader, vertex: &VertexLayout, launch: &mut FragmentLaunch) -> Result<(), Error> {
    let inputs = || ops(shader).filter_map(|op| Some((input(op)?, matches!(op, Op::LoadInput(_)))));
    let rows = || inputs().filter_map(|(io, flat)| Some((vertex.cell(io)?.row, flat))).filter(|entry| entry.0 >= 2);
    launch.first_row_pair = rows().map(|(row, _)| row / 2).min().unwrap_or(1);
    for (row, flat) in rows() {
        let index = (row - 2 * launch.first_row_pair) as usize;
        let unused = Attribute { source: AttributeSource::Vertex, flat: false };
        launch.attributes.resize(launch.attributes.len().max(index + 1), unused);
        launch.attributes[index].flat |= flat;
    }
    for attribute in inputs().filter_map(|(io, flat)| Some(Attribute { source: made_by_hardware(vertex, io)?, flat })) {
        if !launch.attributes.contains(&attribute) {
            launch.attributes.push(attribute);
        }
    }
    Error::check_limit("fragment input locations", launch.attributes.len() as u64, 32)
}

/// Where a pixel thread needs more than a header, it gets the first row of the vertex, which it never reads.
pub fn fill_empty_payload(launch: &mut Launch, target: Target) {
    if let Launch::Fragment(launch) = launch
        && launch.attributes.is_empty()
        && target.has_erratum(Erratum::HeaderOnlyPixels)
    {
        launch.first_row_pair = 0;
        launch.attributes.push(Attribute { source: AttributeSource::Vertex, flat: true });
    }
}

fn fragment(shader: &Shader, vertex: &VertexLayout, key: &Key) -> Result<FragmentLaunch, Error> {
    let modes = shader.modes.fragment;
    let targets = key.color_targets.unwrap_or(MOST_COLOR_TARGETS.into());
    let mut launch = FragmentLaunch {
        early_tests: modes.early_tests,
        post_depth_coverage: modes.post_depth_coverage,
        per_sample: modes.per_sample,
        ..FragmentLaunch::default()
    };
    let mut uses_position = false;
    for op in ops(shader) {
        match op {
            Op::Interpolate(_, interpolation) => {
                launch.barycentric_modes |= 1 << barycentric_mode(interpolation);
                launch.uses_pixel_interpolator |=
                    matches!(interpolation.at, SamplePoint::AtSample | SamplePoint::AtOffset);
                launch.per_sample |= interpolation.at == SamplePoint::Sample;
            }
            Op::System(SystemValue::FragCoord(2)) => launch.uses_depth = true,
            Op::System(SystemValue::FragCoord(3)) => launch.uses_w = true,
            Op::System(SystemValue::FragCoord(_)) => uses_position = true,
            Op::System(SystemValue::SamplePosition(_)) => (uses_position, launch.per_sample) = (true, true),
            Op::System(SystemValue::SampleId) => launch.per_sample = true,
            Op::System(SystemValue::SampleMask) => launch.uses_coverage_mask = true,
            Op::Demote | Op::Terminate => launch.discards = true,
            Op::StoreOutput(io) => match io.slot {
                Slot::Location(target) if u32::from(target) < targets => launch.written_targets |= 1 << target,
                Slot::SecondColor => launch.dual_source = true,
                Slot::FragDepth => launch.computed_depth = Some(modes.depth),
                Slot::FragStencil => launch.writes_stencil = true,
                Slot::SampleMask => launch.writes_sample_mask = true,
                _ => {}
            },
            _ => {}
        }
    }
    launch.per_sample &= key.samples > 1;
    launch.uses_sample_position = uses_position && launch.per_sample;
    attributes(shader, vertex, &mut launch)?;
    Ok(launch)
}
