//! Rasterizes the scene's primitives, and interprets the fragment shader.

use super::{DEPTH, SIZE, TILE, components};
use crate::Error;
use crate::inputs::surface_format;
use crate::reference::{Launch, Run};
use crate::world::World;
use tepui_driver::Shape;
use tepui_ir::interpreter::{Bits, Invocation, Outputs, Problem};
use tepui_ir::{NumberKind, Shader, Slot, SystemValue};

/// The region of each colour target.
type Targets = Vec<usize>;

pub fn add_targets(shader: &Shader, world: &mut World) -> Result<Targets, Error> {
    let mut kinds = Vec::new();
    for (io, variable) in components(&shader.outputs) {
        if let Slot::Location(location) = io.slot {
            kinds.resize(kinds.len().max(usize::from(location) + 1), NumberKind::Float);
            kinds[usize::from(location)] = variable.kind;
        }
    }
    let add = |(location, kind)| {
        let shape = Shape::flat(surface_format(None, kind)?, SIZE);
        world.add_image(format!("colour target {location}"), shape)
    };
    kinds.into_iter().enumerate().map(add).collect()
}

pub struct Primitive {
    /// The top left pixel.
    origin: [u32; 2],
    /// One, or a triangle's: top left, top right, bottom left.
    corners: Vec<Outputs>,
    /// What the fragment shader reads if no stage writes it.
    id: Option<u32>,
}

impl Primitive {
    pub fn triangle(tile: u32, corners: [Outputs; 3]) -> Self {
        Self { origin: [0, tile * TILE[1]], corners: corners.into(), id: Some(tile) }
    }

    /// `None` if it lies outside the targets.
    pub fn point(outputs: Outputs, id: Option<u32>) -> Option<Self> {
        let pixel = |axis: u8| {
            let size = SIZE[usize::from(axis)];
            let pixel = (outputs.get(&(0, Slot::Position, axis))?.float() + 1.0) / 2.0 * f64::from(size);
            Some(pixel as u32).filter(|&pixel| pixel < size)
        };
        Some(Self { origin: [pixel(0)?, pixel(1)?], corners: vec![outputs], id })
    }

    fn is_point(&self) -> bool {
        self.corners.len() == 1
    }

    fn quads(&self) -> impl Iterator<Item = Quad<'_>> {
        let ([left, top], [width, height]) =
            (self.origin.map(|at| at & !1), if self.is_point() { [2, 2] } else { TILE });
        let origins =
            (top..top + height).step_by(2).flat_map(move |y| (left..left + width).step_by(2).map(move |x| [x, y]));
        origins.map(|origin| Quad { origin, primitive: self }).filter(|quad| !(0..4).all(|lane| quad.is_helper(lane)))
    }
}

pub fn interpret(run: &mut Run, shader: &Shader, primitives: &[Primitive], targets: &Targets) -> Result<(), Error> {
    let mut quads: Vec<_> = primitives.iter().flat_map(Primitive::quads).collect();
    quads.sort_by_key(|quad| (quad.primitive.origin[1], quad.primitive.origin[0]));
    let lanes = run.reading.lanes(shader, 4);
    for quad in run.reading.order(quads.into_iter()) {
        for (lane, fragment) in (0..).zip(run.group(shader, 4, lanes, &quad)?) {
            write_colors(run, targets, quad.pixel(lane), &fragment);
        }
    }
    Ok(())
}

fn write_colors(run: &mut Run, targets: &Targets, [x, y]: [u32; 2], fragment: &Invocation) {
    let is_masked = fragment.outputs.get(&(0, Slot::SampleMask, 0)).is_some_and(|mask| mask.bits & 1 == 0);
    for (location, &region) in (0..).zip(targets).filter(|_| !fragment.is_helper && !is_masked) {
        let channel = |component| fragment.outputs.get(&(0, Slot::Location(location), component));
        let texel = [0, 1, 2, 3].map(|component| channel(component).map(|value| value.bits));
        run.write_texel(region, [x, y, 0, 0], texel);
    }
}

struct Quad<'a> {
    origin: [u32; 2],
    primitive: &'a Primitive,
}

impl Quad<'_> {
    fn pixel(&self, lane: u32) -> [u32; 2] {
        [self.origin[0] + lane % 2, self.origin[1] + lane / 2]
    }

    /// Of a triangle's second and third corner.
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
            SystemValue::FrontFacing => Some(self.primitive.is_point().into()),
            SystemValue::SampleId | SystemValue::ViewIndex => Some(0),
            _ => None,
        }
    }

    fn input(&self, _lane: u32, _vertex: u32, slot: Slot, component: u8) -> Result<Bits, Problem> {
        let written = self.primitive.corners[0].get(&(0, slot, component)).map(|value| value.bits);
        Ok(written.or(self.primitive.id.filter(|_| slot == Slot::PrimitiveId).map(u64::from)))
    }

    fn interpolated(&self, lane: u32, slot: Slot, component: u8) -> Bits {
        let corners = &self.primitive.corners;
        let corner = |index: usize| corners[index % corners.len()].get(&(0, slot, component));
        let ([a, b, c], [s, t]) = ([corner(0)?, corner(1)?, corner(2)?].map(|x| x.float() as f32), self.weights(lane));
        // Linking turns a constant varying into that constant, which interpolation would not keep in these cases.
        let is_plain = [a, b, c].iter().all(|x| x.is_normal() || x.to_bits() == 0);
        is_plain.then(|| (c - a).mul_add(t, (b - a).mul_add(s, a)).to_bits().into())
    }

    fn is_helper(&self, lane: u32) -> bool {
        match self.primitive.is_point() {
            true => self.pixel(lane) != self.primitive.origin,
            false => self.weights(lane).iter().sum::<f32>() > 1.0,
        }
    }
}
