//! OpenGL's uniforms, and its way from a shader's variable through a unit to a buffer or a texture.

use super::{Gpu, Runner};
use crate::error::{Result, bail};
use crate::script::{BlockChoice, UniformWrite, Unit};
use crate::values::{Strides, Values};
use std::collections::BTreeMap;
use tepui_driver::{Bindings, Buffer, Heap, Image, Memory, Resource, Shape};
use tepui_intel::Descriptor;
use tepui_ir::NumberKind;
use tepui_isa::state::Format;
use tepui_spirv::opengl::{self, Program, ResourceKind, Uniform};

/// The most elements of one array of blocks, samplers or images.
const MOST_ELEMENTS: u32 = 256;

#[derive(Default)]
pub(super) struct Uniforms {
    /// Each uniform block has a buffer of its own, and so have the loose uniforms.
    blocks: BTreeMap<Descriptor, Buffer>,
    /// The samplers and images whose unit a script has set.
    units: BTreeMap<Descriptor, u32>,
    /// What a unit without a texture shows.
    black: Option<Resource>,
}

fn descriptor(binding: u32, element: u32) -> Descriptor {
    Descriptor { set: 0, binding, element }
}

fn elements(program: &Program) -> impl Iterator<Item = (&opengl::Resource, Descriptor)> {
    program.resources.iter().flat_map(|own| {
        (0..own.count.min(MOST_ELEMENTS)).map(move |element| (own, descriptor(own.binding, own.first + element)))
    })
}

fn strides(uniform: &Uniform) -> Strides {
    Strides { array: uniform.array_stride, matrix: uniform.matrix_stride, row_major: uniform.row_major }
}

impl Uniforms {
    pub fn new(gpu: &mut Gpu, heap: &mut Heap, program: Option<&Program>) -> Result<Self> {
        let Some(program) = program else { return Ok(Self::default()) };
        let image = Image::new(heap, Shape::flat(Format::R8G8B8A8_UNORM, [1, 1]))?;
        gpu.write(image.memory.address, &[0, 0, 0, 255]);
        let black = Some(Resource::Image { texture: image.texture(), storage: image.storage() });
        let mut uniforms = Self { black, ..Self::default() };
        for (resource, descriptor) in elements(program) {
            let buffer = match resource.kind {
                ResourceKind::DefaultBlock => heap.upload(gpu, &program.default_block)?,
                ResourceKind::UniformBlock => heap.allocate(resource.size.into())?,
                _ => continue,
            };
            uniforms.blocks.insert(descriptor, buffer);
        }
        // The matrices of the fixed pipeline start as the identity.
        for uniform in program.uniforms.iter().filter(|uniform| uniform.name.starts_with("gl_") && uniform.columns > 1)
        {
            let Some(block) = uniforms.blocks.get(&descriptor(uniform.binding, 0)) else { continue };
            for diagonal in 0..uniform.columns {
                let offset = uniform.offset + diagonal * (uniform.matrix_stride + 4);
                gpu.write(block.address + u64::from(offset), &1f32.to_le_bytes());
            }
        }
        Ok(uniforms)
    }

    /// What the shaders' descriptors refer to, given what the script has `bound` to each unit.
    pub fn bindings(&self, program: &Program, bound: &Bindings) -> Bindings {
        let mut bindings = Bindings::default();
        for (resource, descriptor) in elements(program) {
            let unit = self
                .units
                .get(&descriptor)
                .copied()
                .unwrap_or(resource.unit.wrapping_add(descriptor.element - resource.first));
            let at = |kind: Unit| bound.resources.get(&kind.slot(unit)).copied();
            let found = match resource.kind {
                ResourceKind::DefaultBlock | ResourceKind::UniformBlock => {
                    self.blocks.get(&descriptor).copied().map(Resource::Buffer)
                }
                ResourceKind::StorageBlock => at(Unit::Storage),
                ResourceKind::AtomicCounters => at(Unit::AtomicCounters),
                ResourceKind::Image => at(Unit::Texture),
                ResourceKind::Sampler => {
                    bindings
                        .samplers
                        .extend(bound.samplers.get(&Unit::Texture.slot(unit)).map(|&sampler| (descriptor, sampler)));
                    at(Unit::Texture).or(self.black)
                }
            };
            bindings.resources.extend(found.map(|found| (descriptor, found)));
        }
        bindings
    }
}

/// The name as it is, and then without its last index.
fn readings(name: &str) -> impl Iterator<Item = (&str, u32)> {
    let indexed = name.strip_suffix(']').and_then(|rest| rest.rsplit_once('['));
    [(name, 0)].into_iter().chain(indexed.and_then(|(array, index)| Some((array, index.parse().ok()?))))
}

/// With the index into it.
fn find_uniform<'a>(program: &'a Program, name: &str) -> Option<(&'a Uniform, u32)> {
    let mut uniforms = program.uniforms.iter();
    match name.parse::<u32>() {
        Ok(location) => uniforms
            .find_map(|own| Some((own, location.checked_sub(own.location?).filter(|&index| index < own.count)?))),
        Err(_) => readings(name).find_map(|(name, index)| {
            Some((uniforms.clone().find(|own| own.name == name && index < own.count)?, index))
        }),
    }
}

fn find_opaque(program: &Program, name: &str) -> Option<Descriptor> {
    let opaque = program.resources.iter().filter(|own| matches!(own.kind, ResourceKind::Sampler | ResourceKind::Image));
    readings(name).find_map(|(name, index)| {
        opaque
            .clone()
            .find(|own| own.name == name && index < own.count)
            .map(|own| descriptor(own.binding, own.first + index))
    })
}

/// The member that a script picks with `block binding` and `block offset`.
fn find_member(program: &Program, block: BlockChoice) -> Option<(&Uniform, u32)> {
    let (unit, offset) = block.binding.zip(block.offset)?;
    let resource = program.resources.iter().find(|own| own.kind == ResourceKind::UniformBlock && own.unit == unit)?;
    program.uniforms.iter().filter(|own| own.binding == resource.binding).find_map(|own| {
        let into = offset.checked_sub(own.offset)?;
        let index = into.checked_div(own.array_stride).unwrap_or(0);
        (index < own.count && index * own.array_stride == into).then_some((own, index))
    })
}

impl Runner<'_> {
    pub(super) fn set_uniform(&mut self, write: &UniformWrite) -> Result<()> {
        let UniformWrite { name, values, block } = write;
        let Some(program) = &self.shaders.opengl else { return Ok(()) };
        if let Some(descriptor) = find_opaque(program, name) {
            self.uniforms.units.insert(descriptor, values.bits[0] as u32);
            return Ok(());
        }
        let Some((uniform, index)) = find_uniform(program, name).or_else(|| find_member(program, *block)) else {
            // `ortho` sets its matrices whether or not a shader reads them.
            return if name.starts_with("gl_") { Ok(()) } else { bail!("the shaders have no uniform `{name}`") };
        };
        // piglit writes into a block whatever it is given.
        if uniform.binding == opengl::DEFAULT_BLOCK_BINDING && !fits(values, uniform) {
            bail!("uniform `{name}` has another type");
        }
        let holder = |element| self.uniforms.blocks.get(&descriptor(uniform.binding, element));
        let Some(buffer) = holder(block.element).or(holder(0)) else { bail!("`{name}` is not in a uniform block") };
        let address = buffer.address + u64::from(uniform.offset) + u64::from(index) * u64::from(uniform.array_stride);
        self.store(address, values, strides(uniform));
        Ok(())
    }
}

/// A boolean looks like an unsigned integer, and is set as any integer.
fn fits(values: &Values, uniform: &Uniform) -> bool {
    let (ty, is_float) = (values.ty, |kind| kind == NumberKind::Float);
    (ty.rows, ty.columns, 8 * ty.scalar.bytes) == (uniform.rows, uniform.columns, uniform.width.bits())
        && is_float(ty.scalar.kind) == is_float(uniform.kind)
}
