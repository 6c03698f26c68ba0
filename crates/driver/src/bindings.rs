//! What the shaders' descriptors refer to.

use crate::image::{buffer_surface, null_surface, reinterpreted};
use crate::{Buffer, Error};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use tepui_intel::{Descriptor, ImageFormat, PushRange, PushSource};
use tepui_isa::Target;
use tepui_isa::state::{Format, MipFilter, RenderSurfaceState, SamplerState, Usage, WrapMode};

/// Kernels read uniform buffers in blocks of this size.
const UNIFORM_BLOCK_BYTES: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Buffer(Buffer),
    /// An image or a texel buffer, as the sampler sees it and as loads and stores do.
    Image {
        texture: RenderSurfaceState,
        storage: RenderSurfaceState,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    pub state: SamplerState,
    /// Floats or integers, as the image has them.
    pub border: [u32; 4],
}

/// The nearest texel of the nearest level, clamped to the edge.
impl Default for Sampler {
    fn default() -> Self {
        let state = SamplerState {
            mip_mode_filter: MipFilter::Nearest,
            lod_preclamp_mode: 2,
            cube_surface_control_mode: true,
            max_lod: 14 * 256,
            tcx_address_control_mode: WrapMode::Clamp,
            tcy_address_control_mode: WrapMode::Clamp,
            tcz_address_control_mode: WrapMode::Clamp,
            ..Default::default()
        };
        Self { state, border: [0; 4] }
    }
}

/// An array may be bound in part: its other elements read as zero. A sampler that is not given is the default one.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub resources: BTreeMap<Descriptor, Resource>,
    pub samplers: BTreeMap<Descriptor, Sampler>,
    pub push_constants: Vec<u8>,
}

impl Bindings {
    fn find<T>(
        &self,
        descriptor: Descriptor,
        wanted: &'static str,
        take: impl Fn(&Resource) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let unbound = Error::Unbound { wanted, descriptor };
        let array = Descriptor { element: 0, ..descriptor }..=Descriptor { element: u32::MAX, ..descriptor };
        match self.resources.get(&descriptor) {
            Some(resource) => take(resource).map(Some).ok_or(unbound),
            None => self.resources.range(array).next().map(|_| None).ok_or(unbound),
        }
    }

    pub(crate) fn buffer(&self, descriptor: Descriptor) -> Result<Buffer, Error> {
        let found = self.find(descriptor, "a buffer", |resource| match resource {
            Resource::Buffer(buffer) => Some(*buffer),
            Resource::Image { .. } => None,
        });
        Ok(found?.unwrap_or_default())
    }

    /// The texture and the storage view.
    fn image(&self, descriptor: Descriptor) -> Result<[RenderSurfaceState; 2], Error> {
        let found = self.find(descriptor, "an image", |resource| match resource {
            Resource::Buffer(_) => None,
            Resource::Image { texture, storage } => Some([*texture, *storage]),
        });
        Ok(found?.unwrap_or([null_surface([1, 1]); 2]))
    }

    pub(crate) fn texture(&self, descriptor: Descriptor) -> Result<RenderSurfaceState, Error> {
        Ok(self.image(descriptor)?[0])
    }

    pub(crate) fn storage_image(
        &self,
        target: Target,
        descriptor: Descriptor,
        view: Option<ImageFormat>,
    ) -> Result<RenderSurfaceState, Error> {
        let mut surface = self.image(descriptor)?[1];
        if surface.number_of_multisamples > 0 {
            let depth = ((surface.depth + 1) << surface.number_of_multisamples) - 1;
            surface =
                RenderSurfaceState { depth, render_target_view_extent: depth, number_of_multisamples: 0, ..surface };
        }
        let Some(view) = view.filter(|_| self.resources.contains_key(&descriptor)) else { return Ok(surface) };
        let bytes = surface.surface_format.bytes();
        let format = tepui_intel::surface_format(view)
            .filter(|format| format.allows(target, Usage::READ) && bytes.is_multiple_of(format.bytes()));
        let format = format.ok_or(Error::Unbound { wanted: "an image of the format that it declares", descriptor })?;
        Ok(reinterpreted(surface, format))
    }

    /// The bytes of a range that does not come from a buffer.
    pub(crate) fn pushed_bytes(&self, range: &PushRange, system: &[u32; 8]) -> Vec<u8> {
        let system = system.map(u32::to_le_bytes);
        let source = if range.source == PushSource::System { system.as_flattened() } else { &self.push_constants };
        let mut bytes = source.get(range.offset_bytes as usize..).unwrap_or_default().to_vec();
        bytes.resize(range.size_bytes as usize, 0);
        bytes
    }
}

pub(crate) fn uniform_surface(buffer: Buffer) -> RenderSurfaceState {
    buffer_surface(buffer.address, buffer.bytes.next_multiple_of(UNIFORM_BLOCK_BYTES), Format::RAW)
}

pub(crate) fn storage_surface(buffer: Buffer) -> RenderSurfaceState {
    buffer_surface(buffer.address, buffer.bytes.next_multiple_of(4), Format::RAW)
}
