//! Interprets the stages before the rasterizer.

use super::fragments::Primitive;
use super::{Scene, components, find};
use crate::Error;
use crate::inputs::Values;
use crate::reference::{Launch, Run};
use crate::world::World;
use std::collections::BTreeMap;
use tepui_driver::VertexAttribute;
use tepui_ir::interpreter::{Bits, Emitted, Outputs, Problem};
use tepui_ir::{Io, Scalar, Shader, Slot, Stage, SystemValue, TessDomain, Width};
use tepui_isa::state::Format;

const LANES: u32 = 8;

/// What the shader sees of each vertex, by location and component.
pub type Attributes = BTreeMap<(Slot, u8), Vec<Scalar>>;

pub fn add_attributes(
    shader: &Shader,
    count: u32,
    world: &mut World,
    values: &mut Values,
) -> Result<(Attributes, Vec<VertexAttribute>), Error> {
    let (mut attributes, mut locations) = (Attributes::new(), BTreeMap::new());
    for (Io { slot, component, .. }, variable) in components(&shader.inputs) {
        let Slot::Location(location) = slot else { continue };
        // The upper half of a double is a float of about the same size.
        let column: Vec<_> = (0..count).map(|_| values.number(variable.kind, Width::W32)).collect();
        for (words, &value) in locations.entry(location).or_insert(vec![[0; 4]; column.len()]).iter_mut().zip(&column) {
            words[usize::from(component)] = value.bits as u32;
        }
        attributes.insert((slot, component), column);
    }
    let mut fetched = Vec::new();
    for (location, words) in locations {
        let bytes = words.as_flattened().iter().flat_map(|word| word.to_le_bytes()).collect();
        let region = world.add_buffer(format!("attribute {location}"), bytes)?;
        let (format, data) = (Format::R32G32B32A32_UINT, world.regions[region].buffer());
        fetched.push(VertexAttribute { location: location.into(), format, data, stride_bytes: 16, divisor: None });
    }
    Ok((attributes, fetched))
}

impl Launch for Attributes {
    fn system(&self, invocation: u32, which: SystemValue) -> Option<u32> {
        use SystemValue::{BaseInstance, BaseVertex, DrawIndex, InstanceIndex, VertexIndex, ViewIndex};
        match which {
            VertexIndex => Some(invocation),
            InstanceIndex | BaseVertex | BaseInstance | DrawIndex | ViewIndex => Some(0),
            _ => None,
        }
    }

    fn input(&self, invocation: u32, _vertex: u32, slot: Slot, component: u8) -> Result<Bits, Problem> {
        Ok(self.get(&(slot, component)).map(|column| column[invocation as usize].bits))
    }
}

impl Scene {
    pub(super) fn interpret_vertices(
        &self,
        run: &mut Run,
        shaders: &[Shader],
        attributes: &Attributes,
    ) -> Result<Vec<Primitive>, Error> {
        let vertices = run.group(&shaders[0], self.vertices(), run.reading.lanes(&shaders[0], LANES), attributes)?;
        let mut drawn = Vec::new();
        for (id, corners) in run.reading.order((0..).zip(vertices.chunks(self.corners as usize))) {
            let numbered = (0..).zip(corners).flat_map(|(vertex, corner)| {
                corner.outputs.iter().map(move |(&(_, slot, component), &value)| ((vertex, slot, component), value))
            });
            let input = Input { id, vertices: self.corners, outputs: numbered.collect(), producer: &shaders[0] };
            match (
                find(shaders, Stage::TessControl).zip(find(shaders, Stage::TessEval)),
                find(shaders, Stage::Geometry),
            ) {
                (Some((control, evaluation)), _) => {
                    let points = tessellate(run, control, evaluation, &input)?;
                    drawn.extend(points.into_iter().filter_map(|outputs| Primitive::point(outputs, Some(id))));
                }
                (_, Some(geometry)) => {
                    drawn.extend(
                        emit(run, geometry, &input)?.into_iter().filter_map(|outputs| Primitive::point(outputs, None)),
                    );
                }
                _ => drawn.push(Primitive::triangle(id, [0, 1, 2].map(|corner| corners[corner].outputs.clone()))),
            }
        }
        Ok(drawn)
    }
}

/// A primitive or a patch, as the stage before left it.
struct Input<'a> {
    id: u32,
    vertices: u32,
    outputs: Outputs,
    producer: &'a Shader,
}

fn tessellate(run: &mut Run, control: &Shader, evaluation: &Shader, input: &Input) -> Result<Vec<Outputs>, Error> {
    let declared = control.modes.tessellation.output_vertices.or(evaluation.modes.tessellation.output_vertices);
    let vertices = declared.unwrap_or(input.vertices);
    let lanes = run.reading.lanes(control, LANES);
    let outputs = run.group(control, vertices, lanes, &Invocations::of(control, input))?.swap_remove(0).outputs;
    let patch = Input { id: input.id, vertices, outputs, producer: control };
    let points = run.reading.order(points(evaluation.modes.tessellation.domain).into_iter());
    let launch = Invocations { points: &points, ..Invocations::of(evaluation, &patch) };
    Ok(run.group(evaluation, points.len() as u32, LANES, &launch)?.into_iter().map(|point| point.outputs).collect())
}

/// With every level at 2.
fn points(domain: Option<TessDomain>) -> Vec<[f32; 3]> {
    /// The tessellator's coordinates have 16 bits after the point.
    const THIRD: f32 = (0x10000 / 3) as f32 / 65536.0;
    let grid = [0.0, 0.5, 1.0].into_iter().flat_map(|v| [0.0, 0.5, 1.0].map(|u| [u, v, 0.0]));
    match domain {
        Some(TessDomain::Quads) => grid.collect(),
        Some(TessDomain::Isolines) => grid.filter(|&[_, v, _]| v < 1.0).collect(),
        _ => grid.chain([[THIRD; 3]]).map(|[u, v, _]| [u, v, 1.0 - u - v]).filter(|&[.., w]| w >= 0.0).collect(),
    }
}

/// The vertices that are drawn.
fn emit(run: &mut Run, shader: &Shader, input: &Input) -> Result<Vec<Outputs>, Error> {
    let modes = shader.modes.geometry;
    let invocations = run.group(shader, modes.invocations.max(1), LANES, &Invocations::of(shader, input))?;
    let drawn = |emitted| if let Emitted::Vertex { stream: 0, outputs } = emitted { Some(outputs) } else { None };
    let each =
        invocations.into_iter().map(|it| it.emitted.into_iter().filter_map(drawn).take(modes.max_vertices as usize));
    Ok(each.flatten().collect())
}

/// Those of one stage that share an input.
struct Invocations<'a> {
    shader: &'a Shader,
    input: &'a Input<'a>,
    points: &'a [[f32; 3]],
}

impl<'a> Invocations<'a> {
    fn of(shader: &'a Shader, input: &'a Input) -> Self {
        Self { shader, input, points: &[] }
    }
}

impl Launch for Invocations<'_> {
    fn system(&self, invocation: u32, which: SystemValue) -> Option<u32> {
        match which {
            SystemValue::InvocationId => Some(invocation),
            SystemValue::PrimitiveId => Some(self.input.id),
            SystemValue::PatchVertices => Some(self.input.vertices),
            SystemValue::TessCoord(axis) => Some(self.points.get(invocation as usize)?[usize::from(axis)].to_bits()),
            SystemValue::ViewIndex => Some(0),
            _ => None,
        }
    }

    fn input(&self, _invocation: u32, vertex: u32, mut slot: Slot, mut component: u8) -> Result<Bits, Problem> {
        // Cull distances lie behind as many clip distances as each stage declares.
        let modes = &self.shader.modes;
        if let (Slot::Distance(index), 1..) = (slot, modes.input_cull_distances)
            && let Some(cull) = (4 * index + component).checked_sub(modes.input_clip_distances)
        {
            let written = self.input.producer.modes.clip_distances + cull;
            (slot, component) = (Slot::Distance(written / 4), written % 4);
        }
        let value = self.input.outputs.get(&(vertex, slot, component)).map(|value| value.bits);
        if vertex < self.input.vertices { Ok(value) } else { Err(Problem::BadAccess) }
    }
}
