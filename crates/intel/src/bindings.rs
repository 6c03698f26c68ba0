//! Gives the resources that a shader uses their slots in the binding table and the sampler table.

use crate::{Descriptor, Error, Key, Options, Surface};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use tepui_ir::{Encoding, ImageFormat, Op, ResourceId, ResourceKind, Shader, Space, Value, Width};
use tepui_isa::Target;
use tepui_isa::state::{Format, Numeric, Usage};

/// The indices above are reserved for stateless and shared memory.
const MOST_SURFACES: u64 = 240;
/// Each 16 past the first cost a message header.
const MOST_SAMPLERS: u64 = 128;

#[derive(Clone, Default)]
struct Binding {
    elements: Option<RangeInclusive<u32>>,
    is_read_as_image: bool,
    /// The slots of the first element that is used.
    surface: u32,
    sampler: u32,
}

pub struct Bindings {
    pub surfaces: Vec<Surface>,
    pub samplers: Vec<Descriptor>,
    /// One for each resource, and a last one for [`Surface::BufferAddresses`].
    bindings: Vec<Binding>,
    constant_data: u32,
    target: Target,
}

impl Bindings {
    /// The first `render_targets` slots are left to them.
    pub fn new(shader: &Shader, options: &Options, render_targets: u8) -> Result<Self, Error> {
        let mut this = Self {
            surfaces: (0..render_targets).map(Surface::RenderTarget).collect(),
            samplers: Vec::new(),
            bindings: vec![Binding::default(); shader.resources.len() + 1],
            constant_data: 0,
            target: options.target,
        };
        let (uses_constant_data, uses_addresses) = this.find_uses(shader, &options.key);
        let mut used: Vec<usize> =
            (0..shader.resources.len()).filter(|&it| this.bindings[it].elements.is_some()).collect();
        used.sort_by_key(|&index| (shader.resources[index].set, shader.resources[index].binding));
        for index in used {
            this.assign(shader, index)?;
        }
        this.constant_data = this.surfaces.len() as u32;
        this.surfaces.extend(uses_constant_data.then_some(Surface::ConstantData));
        this.bindings[shader.resources.len()].surface = this.surfaces.len() as u32;
        this.surfaces.extend(uses_addresses.then_some(Surface::BufferAddresses));
        Error::check_limit("binding table slots", this.surfaces.len() as u64, MOST_SURFACES)?;
        Ok(this)
    }

    fn find_uses(&mut self, shader: &Shader, key: &Key) -> (bool, bool) {
        let func = &shader.func;
        let (mut uses_constant_data, mut uses_addresses) = (false, false);
        for &value in &func.body {
            let mut note = |resource: ResourceId, operand: usize, is_read_as_image: bool| {
                let last = shader.resource(resource).count.unwrap_or(key.unsized_array_length).saturating_sub(1);
                let (low, high) = match func.constant(func.args(value)[operand]) {
                    Some(index) => (index.bits as u32, index.bits as u32),
                    None => (0, last),
                };
                let binding = &mut self.bindings[usize::from(resource.0)];
                let known = binding.elements.clone().unwrap_or(low..=high);
                binding.elements = Some(low.min(*known.start())..=high.max(*known.end()));
                binding.is_read_as_image |= is_read_as_image;
            };
            match func[value].op {
                Op::Load(access) | Op::Store(access) | Op::Atomic(access, _) | Op::BufferSize(access) => {
                    if let Space::Uniform(resource) | Space::Storage(resource) = access.space {
                        note(resource, 0, false);
                        uses_addresses |= is_wide_atomic(shader, value);
                    }
                    uses_constant_data |= access.space == Space::Constant;
                }
                Op::Texture(tex) => {
                    note(tex.texture, 0, false);
                    if tex.sampler != tex.texture {
                        note(tex.sampler, 1, false);
                    }
                }
                Op::ImageLoad(image) => note(image.resource, 0, true),
                Op::ImageStore(image) | Op::ImageAtomic(image, _) | Op::ImageSize(image) => {
                    note(image.resource, 0, false)
                }
                _ => {}
            }
        }
        (uses_constant_data, uses_addresses)
    }

    fn assign(&mut self, shader: &Shader, index: usize) -> Result<(), Error> {
        let (resource, view) = (&shader.resources[index], self.view(shader, ResourceId(index as u16)));
        let Some(elements) = self.bindings[index].elements.clone() else { return Ok(()) };
        let count = u64::from(elements.end() - elements.start()) + 1;
        let descriptors = elements.map(|element| Descriptor { set: resource.set, binding: resource.binding, element });
        let surface = |descriptor| match resource.kind {
            ResourceKind::UniformBuffer => Surface::UniformBuffer(descriptor),
            ResourceKind::StorageBuffer => Surface::StorageBuffer(descriptor),
            ResourceKind::StorageImage(..) => Surface::StorageImage { descriptor, view },
            _ => Surface::Texture(descriptor),
        };
        if resource.kind != ResourceKind::Sampler {
            Error::check_limit("binding table slots", count, MOST_SURFACES)?;
            self.bindings[index].surface = append_or_share(&mut self.surfaces, descriptors.clone().map(surface));
        }
        if matches!(resource.kind, ResourceKind::Sampler | ResourceKind::CombinedSampler(_)) {
            Error::check_limit("samplers", count, MOST_SAMPLERS)?;
            self.bindings[index].sampler = append_or_share(&mut self.samplers, descriptors);
        }
        Error::check_limit("samplers", self.samplers.len() as u64, MOST_SAMPLERS)
    }

    fn elements(&self, resource: ResourceId) -> RangeInclusive<u32> {
        self.bindings[usize::from(resource.0)].elements.clone().unwrap_or(0..=0)
    }

    pub fn last_element(&self, resource: ResourceId) -> u32 {
        *self.elements(resource).end()
    }

    pub fn surface(&self, resource: ResourceId, element: u32) -> u8 {
        (self.bindings[usize::from(resource.0)].surface + (element - self.elements(resource).start())) as u8
    }

    pub fn sampler(&self, resource: ResourceId, element: u32) -> u8 {
        (self.bindings[usize::from(resource.0)].sampler + (element - self.elements(resource).start())) as u8
    }

    pub fn constant_data(&self) -> u8 {
        self.constant_data as u8
    }

    /// The uniform buffer that lowering reads [`Surface::BufferAddresses`] as.
    pub fn buffer_addresses(&self) -> ResourceId {
        ResourceId(self.bindings.len() as u16 - 1)
    }

    /// The format through which a storage image is accessed, if the hardware cannot read its own: unsigned channels
    /// of the same widths, one word for a packed texel, or else four channels of 16 bits.
    pub fn view(&self, shader: &Shader, resource: ResourceId) -> Option<ImageFormat> {
        let ResourceKind::StorageImage(_, Some(format)) = shader.resource(resource).kind else { return None };
        let is_readable = |format| surface_format(format).is_some_and(|it| it.allows(self.target, Usage::READ));
        if !self.bindings[usize::from(resource.0)].is_read_as_image || is_readable(format) {
            return None;
        }
        let other = if format.bits[0].is_power_of_two() { [16; 4] } else { [32, 0, 0, 0] };
        [format.bits, other]
            .map(|bits| ImageFormat { bits, encoding: Encoding::Uint })
            .into_iter()
            .find(|&it| is_readable(it))
    }
}

/// The surface format of an image that a shader declares so.
pub fn surface_format(view: ImageFormat) -> Option<Format> {
    let numeric = match view.encoding {
        Encoding::Float => Numeric::Float,
        Encoding::Unorm => Numeric::Unorm,
        Encoding::Snorm => Numeric::Snorm,
        Encoding::Uint => Numeric::Uint,
        Encoding::Sint => Numeric::Sint,
    };
    Format::ALL.iter().copied().find(|format| {
        let channels = format.channels();
        format.numeric() == numeric && channels.map(|channel| channel.bits) == view.bits && channels[0].start == 0
    })
}

pub fn is_wide_atomic(shader: &Shader, value: Value) -> bool {
    matches!(shader.func[value].op, Op::Atomic(..)) && shader.func.width(value) == Width::W64
}

/// The index in `table` of `entries`, which it already ends with if the resource before is an alias.
fn append_or_share<T: PartialEq>(table: &mut Vec<T>, entries: impl Iterator<Item = T>) -> u32 {
    let start = table.len();
    table.extend(entries);
    let count = table.len() - start;
    if table[..start].ends_with(&table[start..]) {
        table.truncate(start);
    }
    (table.len() - count) as u32
}
