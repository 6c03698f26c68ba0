//! Compares a vertex and a fragment shader by drawing triangles whose interpolation can be foretold exactly.

mod stage;

use crate::inputs::{Values, surface_format};
use crate::reference::{self, Launch, Reading, Run};
use crate::world::World;
use crate::{Comparison, Error};
use std::collections::BTreeMap;
use tepui_driver::{Convention, Draw, Framebuffer, RenderState, Shape, VertexAttribute};
use tepui_intel::Program;
use tepui_ir::interpreter::{Bits, Bytes, Invocation};
use tepui_ir::{Io, IoVariable, NumberKind, Scalar, Shader, Slot, Stage, SystemValue, Width};
use tepui_isa::Target;
use tepui_isa::state::{Format, Topology};

/// A triangle has the top and left sides of its tile. No pixel's centre lies on its third side.
const TILE: [u32; 2] = [16, 8];
const TILES: u32 = 4;
const CORNERS: u32 = 3;
const VERTICES: u32 = TILES * CORNERS;
const SIZE: [u32; 2] = [TILE[0], TILE[1] * TILES];
const DEPTH: f32 = 0.25;
const VERTEX_LANES: u32 = 8;

pub struct Scene {
    has_fragments: bool,
    /// A descriptor set that the shaders do not use.
    free_set: u32,
}

/// What the shader sees of each vertex, by location and component.
type Attributes = BTreeMap<(Slot, u8), [Scalar; VERTICES as usize]>;
/// The region of each colour target, and how the shader declares it.
type Targets = Vec<(usize, NumberKind)>;

/// Each 32-bit component that the variables take.
fn components(variables: &[IoVariable]) -> impl Iterator<Item = (Io, &IoVariable)> {
    variables.iter().flat_map(|variable| {
        let slots = (0..variable.span).filter_map(|step| variable.slot.plus(step));
        let components = variable.component..(variable.component + variable.components).min(4);
        slots.flat_map(move |slot| components.clone().map(move |component| (Io { slot, component, span: 1 }, variable)))
    })
}

/// A 16-bit value as the 32 bits that attributes and colour targets have.
fn widened(value: Scalar, kind: NumberKind) -> u32 {
    match kind {
        NumberKind::Float if value.width == Width::W16 => (value.float() as f32).to_bits(),
        NumberKind::Sint => value.signed() as u32,
        _ => value.bits as u32,
    }
}

impl Scene {
    /// `None` for a compute shader.
    pub fn new(shaders: &[Shader]) -> Result<Option<Self>, Error> {
        let stages: Vec<_> = shaders.iter().map(|shader| shader.stage).collect();
        let obstacle = match (&stages[..], shaders) {
            ([Stage::Compute], _) => return Ok(None),
            ([.., Stage::Fragment], [.., last]) if reference::uses_subgroups(last) => {
                "which fragments share a subgroup is not defined"
            }
            ([Stage::Vertex] | [Stage::Fragment] | [Stage::Vertex, Stage::Fragment], _) => {
                let sets = shaders.iter().flat_map(|shader| &shader.resources).map(|resource| resource.set);
                let free_set = sets.max().map_or(0, |set| set.saturating_add(1));
                return Ok(Some(Self { has_fragments: stages.contains(&Stage::Fragment), free_set }));
            }
            _ => "tessellation and geometry shaders are not interpreted",
        };
        Err(Error::Incomparable(obstacle.into()))
    }

    pub fn compare(
        plain: &[Shader],
        programs: &[Program],
        world: &mut World,
        target: Target,
        values: &mut Values,
    ) -> Result<Comparison, Error> {
        let (attributes, fetched) = add_attributes(&plain[0], world, values)?;
        let targets = plain.get(1).map(|fragment| add_targets(fragment, world)).transpose()?.unwrap_or_default();
        let expected =
            reference::agreed(&Reading::ALL, |reading| interpret(plain, world, &attributes, &targets, reading))?;

        let colors = targets.iter().filter_map(|&(region, _)| Some(world.regions[region].image?.storage())).collect();
        let framebuffer = Framebuffer { size: SIZE, samples: 1, colors, depth: None, stencil: None };
        let state = RenderState::new(Convention::Vulkan);
        let mut comparison = Comparison::default();
        for lanes in programs.last().into_iter().flat_map(|last| &last.kernels).map(|kernel| kernel.simd.lanes()) {
            let found = world.simulate(target, programs, Some(lanes), |pipeline, memory, bindings| {
                let draw = Draw {
                    bindings,
                    framebuffer: &framebuffer,
                    state: &state,
                    attributes: &fetched,
                    indices: None,
                    topology: Topology::TRI_LIST,
                    base_vertex: 0,
                    vertices: VERTICES,
                    base_instance: 0,
                    instances: 1,
                    draw_index: 0,
                    view: 0,
                };
                pipeline.draw(memory, &draw)
            })?;
            comparison.add(Comparison::of(world, &expected, &found, lanes));
        }
        Ok(comparison)
    }
}

fn add_attributes(
    shader: &Shader,
    world: &mut World,
    values: &mut Values,
) -> Result<(Attributes, Vec<VertexAttribute>), Error> {
    let (mut attributes, mut locations) = (Attributes::new(), BTreeMap::new());
    for (Io { slot, component, .. }, variable) in components(&shader.inputs) {
        let Slot::Location(location) = slot else { continue };
        // The upper half of a double is a float of about the same size.
        let column = [(); VERTICES as usize].map(|()| values.number(variable.kind, variable.width.min(Width::W32)));
        let words = locations.entry(location).or_insert([[0; 4]; VERTICES as usize]);
        words
            .iter_mut()
            .zip(column)
            .for_each(|(words, value)| words[usize::from(component)] = widened(value, variable.kind));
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

fn add_targets(shader: &Shader, world: &mut World) -> Result<Targets, Error> {
    let mut kinds = Vec::new();
    for (io, variable) in components(&shader.outputs) {
        if let Slot::Location(location) = io.slot {
            kinds.resize(kinds.len().max(usize::from(location) + 1), NumberKind::Float);
            kinds[usize::from(location)] = variable.kind;
        }
    }
    let add = |(location, kind)| {
        let shape = Shape::flat(surface_format(None, kind)?, SIZE);
        Ok((world.add_image(format!("colour target {location}"), shape)?, kind))
    };
    kinds.into_iter().enumerate().map(add).collect()
}

fn interpret(
    shaders: &[Shader],
    world: &World,
    attributes: &Attributes,
    targets: &Targets,
    reading: Reading,
) -> Result<Vec<Bytes>, Error> {
    let mut run = Run::new(world, reading);
    let vertices = run.group(&shaders[0], VERTICES, VERTEX_LANES, attributes)?;
    let Some(shader) = shaders.get(1) else { return Ok(run.regions) };
    let quads = (0..SIZE[1]).step_by(2).flat_map(|y| (0..SIZE[0]).step_by(2).map(move |x| [x, y]));
    for origin in reading.order(quads) {
        let quad = Quad { origin, corners: &vertices[(origin[1] / TILE[1] * CORNERS) as usize..][..CORNERS as usize] };
        if quad.is_helper(0) {
            continue;
        }
        for (lane, fragment) in (0..).zip(run.group(shader, 4, 4, &quad)?) {
            write_colors(&mut run, targets, quad.pixel(lane), &fragment);
        }
    }
    Ok(run.regions)
}

fn write_colors(run: &mut Run, targets: &Targets, [x, y]: [u32; 2], fragment: &Invocation) {
    let is_masked = fragment.outputs.get(&(0, Slot::SampleMask, 0)).is_some_and(|mask| mask.bits & 1 == 0);
    for (location, &(region, kind)) in (0..).zip(targets).filter(|_| !fragment.is_helper && !is_masked) {
        let channel = |component| fragment.outputs.get(&(0, Slot::Location(location), component));
        let texel = [0, 1, 2, 3].map(|component| channel(component).map(|&value| widened(value, kind).into()));
        run.write_texel(region, [x, y, 0, 0], texel);
    }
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

    fn input(&self, invocation: u32, slot: Slot, component: u8, _flat: bool) -> Bits {
        Some(self.get(&(slot, component))?[invocation as usize].bits)
    }
}

struct Quad<'a> {
    origin: [u32; 2],
    /// The triangle's: top left, top right, bottom left.
    corners: &'a [Invocation],
}

impl Quad<'_> {
    fn pixel(&self, lane: u32) -> [u32; 2] {
        [self.origin[0] + lane % 2, self.origin[1] + lane / 2]
    }

    /// Of the second and third corner.
    fn weights(&self, lane: u32) -> [f32; 2] {
        [0, 1].map(|axis| ((self.pixel(lane)[axis] % TILE[axis]) as f32 + 0.5) / TILE[axis] as f32)
    }
}

impl Launch for Quad<'_> {
    fn system(&self, lane: u32, which: SystemValue) -> Option<u32> {
        let [x, y] = self.pixel(lane).map(|coordinate| coordinate as f32 + 0.5);
        match which {
            SystemValue::FragCoord(axis) => Some([x, y, DEPTH, 1.0][usize::from(axis)].to_bits()),
            SystemValue::SamplePosition(_) => Some(0.5f32.to_bits()),
            SystemValue::SampleMask => Some((!self.is_helper(lane)).into()),
            SystemValue::FrontFacing | SystemValue::SampleId | SystemValue::ViewIndex => Some(0),
            _ => None,
        }
    }

    fn input(&self, lane: u32, slot: Slot, component: u8, flat: bool) -> Bits {
        let corner = |index: usize| self.corners[index].outputs.get(&(0, slot, component));
        if slot == Slot::PrimitiveId {
            return Some((self.origin[1] / TILE[1]).into());
        } else if flat {
            return Some(corner(0)?.bits);
        }
        let ([a, b, c], [s, t]) = ([corner(0)?, corner(1)?, corner(2)?].map(|x| x.float() as f32), self.weights(lane));
        // Linking turns a constant varying into that constant, which interpolation would not keep in these cases.
        let is_plain = [a, b, c].iter().all(|x| x.is_normal() || x.to_bits() == 0);
        is_plain.then(|| (c - a).mul_add(t, (b - a).mul_add(s, a)).to_bits().into())
    }

    fn is_helper(&self, lane: u32) -> bool {
        self.weights(lane).iter().sum::<f32>() > 1.0
    }
}
