//! The interpreter's side.

mod arithmetic;
mod images;
mod prepare;
mod reading;

pub use prepare::prepare;
pub use reading::{Reading, uses_subgroups};

use crate::Error;
use crate::world::World;
use tepui_intel::Descriptor;
use tepui_ir::interpreter::{self, Bits, Bytes, Group, Host, Invocation, Problem, Sample};
use tepui_ir::{AluOp, ResourceId, Scalar, Shader, Slot, Space, SystemValue, Width};

/// For each invocation.
const STEP_LIMIT: u64 = 200_000;
/// Past a storage buffer's end the hardware reads zero and drops stores, but an offset this large may wrap.
const FAR_BYTES: u64 = 1 << 31;

pub fn dispatch(
    shader: &Shader,
    world: &World,
    groups: [u32; 3],
    lanes: u32,
    reading: Reading,
) -> Result<Vec<Bytes>, Error> {
    let mut run = Run::new(world, reading);
    let invocations = shader.modes.workgroup_size.iter().product();
    let lanes = reading.lanes(shader, lanes);
    let [across, down, deep] = groups;
    for index in reading.order(0..across * down * deep) {
        let id = [index % across, index / across % down, index / across / down];
        run.group(shader, invocations, lanes, &Workgroup { id, groups })?;
    }
    Ok(run.regions)
}

/// What one group of invocations is given.
pub trait Launch {
    fn system(&self, invocation: u32, which: SystemValue) -> Option<u32>;

    fn input(&self, _invocation: u32, _vertex: u32, _slot: Slot, _component: u8) -> Result<Bits, Problem> {
        Ok(None)
    }

    fn interpolated(&self, _invocation: u32, _slot: Slot, _component: u8) -> Bits {
        None
    }

    fn is_helper(&self, _invocation: u32) -> bool {
        false
    }
}

struct Workgroup {
    id: [u32; 3],
    groups: [u32; 3],
}

impl Launch for Workgroup {
    fn system(&self, _: u32, which: SystemValue) -> Option<u32> {
        match which {
            SystemValue::WorkgroupId(axis) => Some(self.id[usize::from(axis)]),
            SystemValue::NumWorkgroups(axis) => Some(self.groups[usize::from(axis)]),
            _ => None,
        }
    }
}

/// One reading of a whole dispatch or draw.
pub struct Run<'a> {
    world: &'a World,
    pub reading: Reading,
    /// As [`World::regions`].
    pub regions: Vec<Bytes>,
    push_constants: Bytes,
}

impl<'a> Run<'a> {
    pub fn new(world: &'a World, reading: Reading) -> Self {
        let regions = world.regions.iter().map(|region| region.bytes[..].into()).collect();
        Self { world, reading, regions, push_constants: world.bindings.push_constants[..].into() }
    }

    pub fn group(
        &mut self,
        shader: &Shader,
        invocations: u32,
        subgroup_size: u32,
        launch: &dyn Launch,
    ) -> Result<Vec<Invocation>, Error> {
        // A step is one instruction of a whole subgroup.
        let group = Group {
            invocations,
            subgroup_size,
            step_limit: STEP_LIMIT * u64::from(invocations.div_ceil(subgroup_size)),
        };
        interpreter::run(shader, group, &mut Surroundings { run: self, shader, launch })
            .map_err(|fault| Error::Incomparable(format!("in the {} shader, {fault}", shader.stage)))
    }
}

struct Surroundings<'a, 'world> {
    run: &'a mut Run<'world>,
    shader: &'a Shader,
    launch: &'a dyn Launch,
}

impl Surroundings<'_, '_> {
    fn region(&self, resource: ResourceId, element: u32) -> Result<usize, Problem> {
        let resource = self.shader.resource(resource);
        let descriptor = Descriptor { set: resource.set, binding: resource.binding, element };
        self.run.world.bound.get(&descriptor).copied().ok_or(Problem::BadAccess)
    }
}

impl Host for Surroundings<'_, '_> {
    fn arithmetic(&mut self, op: AluOp, width: Width, operands: &[Scalar]) -> Scalar {
        arithmetic::evaluate(self.run.reading, &self.shader.modes.floats, op, width, operands)
    }

    fn memory(&mut self, space: Space, index: u32, offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        let (region, offset) = match space {
            Space::Uniform(resource) | Space::Storage(resource) => (self.region(resource, index)?, offset),
            Space::Global => {
                let region = self.run.world.addressed.ok_or(Problem::BadAccess)?;
                (region, offset.wrapping_sub(self.run.world.regions[region].address))
            }
            _ => return Ok((&mut self.run.push_constants, offset)),
        };
        let bytes = &mut self.run.regions[region];
        let end = if let Space::Storage(_) = space { FAR_BYTES } else { bytes.0.len() as u64 };
        if offset < end { Ok((bytes, offset)) } else { Err(Problem::BadAccess) }
    }

    fn system(&mut self, invocation: u32, which: SystemValue) -> Result<u32, Problem> {
        self.launch.system(invocation, which).ok_or(Problem::NotProvided("such system value"))
    }

    fn is_helper(&self, invocation: u32) -> bool {
        self.launch.is_helper(invocation)
    }

    fn input(&mut self, invocation: u32, vertex: u32, slot: Slot, component: u8) -> Result<Bits, Problem> {
        self.launch.input(invocation, vertex, slot, component)
    }

    /// With one sample, only an offset leads away from the pixel's centre.
    fn interpolate(
        &mut self,
        invocation: u32,
        slot: Slot,
        component: u8,
        how: tepui_ir::Interpolation,
        _at: &[u32],
    ) -> Result<Bits, Problem> {
        Ok(self.launch.interpolated(invocation, slot, component).filter(|_| how.at != tepui_ir::SamplePoint::AtOffset))
    }

    fn texture(&mut self, sample: Sample) -> Result<[Bits; 4], Problem> {
        Ok(self.run.sample(self.region(sample.tex.texture, sample.operands[0])?, sample).unwrap_or_default())
    }

    fn read_image(&mut self, image: ResourceId, place: &[u32]) -> Result<[Bits; 4], Problem> {
        let region = self.region(image, place[0])?;
        Ok(self.run.read_texel(region, self.run.position(region, &place[1..])).map(images::defined).unwrap_or_default())
    }

    fn write_image(&mut self, image: ResourceId, place: &[u32], texel: [Bits; 4]) -> Result<(), Problem> {
        let region = self.region(image, place[0])?;
        self.run.write_texel(region, self.run.position(region, &place[1..]), texel);
        Ok(())
    }

    fn image_size(&mut self, image: ResourceId, index: u32) -> Result<[Bits; 4], Problem> {
        Ok(self.run.size(self.region(image, index)?).map(images::defined).unwrap_or_default())
    }
}
