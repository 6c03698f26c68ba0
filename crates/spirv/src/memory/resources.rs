//! Variables that have descriptors.

use super::{Layout, Pointer, Target, Variable};
use crate::error::Result;
use crate::limits;
use crate::module::{Class, Flags, Image, TypeId};
use crate::translator::Translator;
use spirv::StorageClass;
use tepui_ir::{Access, Dim, Encoding, ImageFormat, ImageType, Resource, ResourceId, ResourceKind, Space, Value};

/// Set beside the resource in the first scalar of an image or a sampler, if its index may differ between invocations.
pub const NON_UNIFORM_HANDLE: u32 = 1 << 16;

impl Translator<'_> {
    fn add_resource(&mut self, resource: Resource, origin: (u32, TypeId)) -> Result<ResourceId> {
        limits::RESOURCES.check(self.shader.resources.len() + 1)?;
        limits::DESCRIPTORS.check(resource.count.unwrap_or(0) as usize)?;
        self.shader.resources.push(resource);
        self.memory.origins.push(origin);
        Ok(ResourceId(self.shader.resources.len() as u16 - 1))
    }

    /// A variable's resource that holds `count` descriptors of type `ty`.
    fn declare_resource(&mut self, id: u32, ty: TypeId, count: Option<u32>, kind: ResourceKind) -> Result<ResourceId> {
        let name = self.module.variable_name(id, ty);
        let (set, binding) = match self.options.opengl {
            Some(program) => (0, program.assigned(self.shader.stage, id)?.binding),
            None => {
                let qualifiers = self.module.qualifiers(id);
                (qualifiers.set, qualifiers.binding.ok_or_else(|| invalid!("`{name}` has no binding"))?)
            }
        };
        self.add_resource(Resource { name, set, binding, count, kind }, (id, ty))
    }

    /// How many elements nested arrays have in all; `None` if the outermost has no length.
    pub fn element_count(&self, mut ty: TypeId) -> Option<u32> {
        let mut count = 1u32;
        while self.module[ty].is_array() {
            count = count.saturating_mul(self.module[ty].length);
            ty = self.module[ty].element;
        }
        (count > 0).then_some(count)
    }

    pub fn is_storage_buffer(&self, variable: Variable) -> bool {
        let flags = self.module.type_flags(self.module.without_arrays(variable.pointee));
        variable.storage == StorageClass::StorageBuffer
            || variable.storage == StorageClass::Uniform && flags.contains(Flags::BUFFER_BLOCK)
    }

    pub(super) fn declare_buffer(&mut self, variable: Variable) -> Result<Pointer> {
        let (block, is_storage) = (self.module.without_arrays(variable.pointee), self.is_storage_buffer(variable));
        require!(self.module[block].class == Class::Struct, "a buffer is a structure");
        let kind = if is_storage { ResourceKind::StorageBuffer } else { ResourceKind::UniformBuffer };
        let resource = self.declare_resource(variable.id, block, self.element_count(variable.pointee), kind)?;
        let mut access = Access::new(if is_storage { Space::Storage(resource) } else { Space::Uniform(resource) }, 1);
        super::chain::qualify(&mut access, self.module.id(variable.id)?.flags);
        let index = self.b.u32(0);
        let target = if block == variable.pointee {
            Target::Memory { access, index }
        } else {
            Target::Buffers { access, index }
        };
        Ok(Pointer::new(target, variable.pointee).with_layout(true))
    }

    pub(super) fn declare_counters(&mut self, variable: Variable) -> Result<Pointer> {
        let resource = self.declare_resource(variable.id, variable.pointee, Some(1), ResourceKind::StorageBuffer)?;
        let target = Target::Memory { access: Access::new(Space::Storage(resource), 1), index: self.b.u32(0) };
        Ok(Pointer::new(target, variable.pointee).at(self.module.qualifiers(variable.id).offset.unwrap_or(0)))
    }

    pub(super) fn declare_uniforms(&mut self, variable: Variable) -> Result<Pointer> {
        let offset = match self.options.opengl {
            Some(program) => program.assigned(self.shader.stage, variable.id)?.offset,
            None if self.module[self.module.without_arrays(variable.pointee)].is_handle() => 0,
            None => {
                let name = self.module.variable_name(variable.id, variable.pointee);
                return Err(invalid!("uniform `{name}` is outside a block, which only OpenGL allows"));
            }
        };
        let target = Target::Uniforms { variable: variable.id, index: self.b.u32(0), non_uniform: false };
        Ok(Pointer::new(target, variable.pointee).at(offset))
    }

    /// Where OpenGL's loose uniforms are.
    pub(super) fn default_block(&mut self) -> Result<Target> {
        let resource = match self.memory.default_block {
            Some(resource) => resource,
            None => {
                let (name, binding) = (crate::opengl::DEFAULT_BLOCK_NAME.into(), crate::opengl::DEFAULT_BLOCK_BINDING);
                let resource = Resource { name, set: 0, binding, count: Some(1), kind: ResourceKind::UniformBuffer };
                self.add_resource(resource, (0, TypeId::default()))?
            }
        };
        self.memory.default_block = Some(resource);
        Ok(self.in_space(Space::Uniform(resource)))
    }

    /// Adds the scalars of an image, a sampler or both to the list.
    pub(super) fn load_handle(&mut self, variable: u32, ty: TypeId, index: Value, non_uniform: bool) -> Result {
        self.charge(self.memory.origins.len() / 8)?;
        let resource = match self.memory.origins.iter().position(|&origin| origin == (variable, ty)) {
            Some(known) => ResourceId(known as u16),
            None => {
                let whole = self.module.pointee(self.module.id(variable)?.ty)?;
                let count = self.element_count(whole).map(|_| self.module[whole].handles);
                self.declare_resource(variable, ty, count, self.handle_kind(ty)?)?
            }
        };
        let handle = self.b.u32(u32::from(resource.0) | if non_uniform { NON_UNIFORM_HANDLE } else { 0 });
        (0..self.module[ty].scalars / 2).for_each(|_| self.scalars.extend([handle, index]));
        Ok(())
    }

    /// The SPIR-V type of an image resource.
    pub fn image_of(&self, resource: ResourceId) -> Option<Image> {
        self.memory
            .origins
            .get(usize::from(resource.0))
            .filter(|origin| origin.0 != 0)
            .and_then(|origin| self.module.image(origin.1))
    }

    fn handle_kind(&self, ty: TypeId) -> Result<ResourceKind> {
        let Some(image) = self.module.image(ty) else { return Ok(ResourceKind::Sampler) };
        Ok(match self.module[ty].class {
            _ if image.is_storage => ResourceKind::StorageImage(image_type(image)?, format(image.format)),
            Class::SampledImage if image.dim != spirv::Dim::DimBuffer => {
                ResourceKind::CombinedSampler(image_type(image)?)
            }
            _ => ResourceKind::Texture(image_type(image)?),
        })
    }

    /// Where the last member of a block ends, without its runtime array.
    pub fn explicit_size(&mut self, ty: TypeId) -> Result<u32> {
        self.extent(ty, Layout { is_explicit: true, ..Layout::default() })
    }

    fn extent(&mut self, ty: TypeId, layout: Layout) -> Result<u32> {
        self.charge(1)?;
        let whole = self.module[ty];
        match whole.class {
            Class::Struct => (0..whole.length as usize).try_fold(0, |end: u32, index| {
                let (offset, layout) = layout.member(&self.module, ty, index)?;
                Ok(end.max(offset.saturating_add(self.extent(self.module.members(ty)[index].ty, layout)?)))
            }),
            Class::Vector | Class::Matrix | Class::Array => {
                let (stride, layout) = layout.element(&self.module, ty)?;
                Ok(stride.saturating_mul(whole.length - 1).saturating_add(self.extent(whole.element, layout)?))
            }
            Class::RuntimeArray => Ok(0),
            _ => Ok(whole.size),
        }
    }
}

fn image_type(image: Image) -> Result<ImageType> {
    use spirv::Dim::*;
    let dim = match (image.dim, image.multisampled, image.arrayed) {
        (Dim2D | DimSubpassData, true, _) => Dim::Multisampled,
        (Dim2D | DimSubpassData | DimRect, false, _) => Dim::D2,
        (Dim1D, false, _) => Dim::D1,
        (DimCube, false, _) => Dim::Cube,
        (Dim3D, false, false) => Dim::D3,
        (DimBuffer, false, false) => Dim::Buffer,
        (dim, ..) => return Err(unsupported!("an image of {dim:?} with these layers and samples")),
    };
    Ok(ImageType { dim, arrayed: image.arrayed, texel: image.texel.kind() })
}

fn format(format: spirv::ImageFormat) -> Option<ImageFormat> {
    use spirv::ImageFormat::*;
    let bits = match format {
        Unknown | R64i | R64ui => return None,
        Rgba32f | Rgba32i | Rgba32ui => [32; 4],
        Rgba16f | Rgba16 | Rgba16Snorm | Rgba16i | Rgba16ui => [16; 4],
        Rgba8 | Rgba8Snorm | Rgba8i | Rgba8ui => [8; 4],
        Rg32f | Rg32i | Rg32ui => [32, 32, 0, 0],
        Rg16f | Rg16 | Rg16Snorm | Rg16i | Rg16ui => [16, 16, 0, 0],
        Rg8 | Rg8Snorm | Rg8i | Rg8ui => [8, 8, 0, 0],
        R32f | R32i | R32ui => [32, 0, 0, 0],
        R16f | R16 | R16Snorm | R16i | R16ui => [16, 0, 0, 0],
        R8 | R8Snorm | R8i | R8ui => [8, 0, 0, 0],
        R11fG11fB10f => [11, 11, 10, 0],
        Rgb10A2 | Rgb10a2ui => [10, 10, 10, 2],
    };
    let encoding = match format {
        Rgba32f | Rgba16f | Rg32f | Rg16f | R32f | R16f | R11fG11fB10f => Encoding::Float,
        Rgba16 | Rgba8 | Rg16 | Rg8 | R16 | R8 | Rgb10A2 => Encoding::Unorm,
        Rgba16Snorm | Rgba8Snorm | Rg16Snorm | Rg8Snorm | R16Snorm | R8Snorm => Encoding::Snorm,
        Rgba32i | Rgba16i | Rgba8i | Rg32i | Rg16i | Rg8i | R32i | R16i | R8i => Encoding::Sint,
        _ => Encoding::Uint,
    };
    Some(ImageFormat { bits, encoding })
}
