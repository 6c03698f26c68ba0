//! Makes up the buffers and images of a pipeline.

mod usage;

use crate::Error;
use crate::world::{Region, World};
use fastrand::Rng;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tepui_driver::{ImageKind, Sampler, Shape};
use tepui_intel::{Descriptor, Key};
use tepui_ir::{
    Dim, Encoding, ImageFormat, ImageType, NumberKind, Resource, ResourceKind, Scalar, Shader, Space, Width,
};
use tepui_isa::state::{CompareFunction, Format, Numeric};
use usage::{Field, Meaning};

const STORAGE_BYTES: usize = 256 << 10;
const UNIFORM_BYTES: usize = 64 << 10;
/// Of each buffer of a descriptor array.
const ELEMENT_BYTES: usize = 8 << 10;
/// Below 4 GiB, so that the upper half of an address is zero.
const DEVICE_ADDRESS: u64 = 0xc000_0000;
const IMAGE_SIDE: u32 = 16;

/// How large the integers are. Large ones show more; small ones are also valid as indices and loop counts.
#[derive(Clone, Copy)]
pub struct Magnitude {
    /// The range of those at fixed places, which tend to be sizes and modes.
    single: [u64; 2],
    /// The largest of those in arrays.
    repeated: u64,
    negative_floats: bool,
}

impl Magnitude {
    pub const ALL: [Self; 6] = [
        Self { single: [16, 32], repeated: u64::MAX, negative_floats: true },
        Self { single: [2, 8], repeated: 31, negative_floats: false },
        Self { single: [1, 3], repeated: 3, negative_floats: true },
        Self { single: [0, 1], repeated: 1, negative_floats: false },
        Self { single: [0, 0], repeated: 0, negative_floats: true },
        Self { single: [1 << 31, u32::MAX as u64], repeated: u64::MAX, negative_floats: true },
    ];
}

pub struct Values<'a> {
    pub magnitude: Magnitude,
    pub random: &'a mut Rng,
}

impl Values<'_> {
    pub fn number(&mut self, kind: NumberKind, width: Width) -> Scalar {
        let meaning = if kind == NumberKind::Float { Meaning::Float } else { Meaning::Integer };
        self.scalar(meaning, width, true)
    }

    fn scalar(&mut self, meaning: Meaning, width: Width, repeated: bool) -> Scalar {
        let Magnitude { single: [low, high], negative_floats, .. } = self.magnitude;
        let bits = match meaning {
            Meaning::Float if width >= Width::W16 => {
                let sign = if negative_floats && self.random.u32(..4) == 0 { -1.0 } else { 1.0 };
                return Scalar::from_float(width, sign * (0.02 + self.random.f64()));
            }
            Meaning::Address => DEVICE_ADDRESS + self.random.u64(..4) * STORAGE_BYTES as u64 / 8,
            Meaning::Zero => 0,
            _ if repeated => self.random.u64(..=self.magnitude.repeated),
            _ => self.random.u64(low..=high),
        };
        Scalar::new(width, bits)
    }

    fn buffer(&mut self, length: usize, mut fields: Vec<Field>) -> Vec<u8> {
        for field in fields.iter_mut().filter(|field| field.stride > 0 && field.stride <= 64) {
            field.start = if field.start < length as u64 { field.start } else { field.start % field.stride };
        }
        // The more particular a field, the later it is filled.
        fields.sort_by_key(|field| (field.stride == 0, field.stride, field.meaning, Reverse(field.width), field.start));
        let is_covered = |later: &mut Field, first: &mut Field| {
            (later.stride, later.meaning, later.width) == (first.stride, first.meaning, first.width)
                && (later.start - first.start).is_multiple_of(first.stride)
        };
        fields.dedup_by(is_covered);
        let mut bytes = vec![0; length];
        for Field { start, stride, width, meaning, .. } in fields {
            let (size, step) = (width.bytes() as usize, if stride == 0 { usize::MAX } else { stride as usize });
            for at in (start as usize..=length.saturating_sub(size)).step_by(step).filter(|_| size <= length) {
                bytes[at..][..size]
                    .copy_from_slice(&self.scalar(meaning, width, stride > 0).bits.to_le_bytes()[..size]);
            }
        }
        bytes
    }

    fn paint(&mut self, region: &mut Region, format: Format) {
        let kind = if matches!(format.numeric(), Numeric::Uint | Numeric::Sint) {
            NumberKind::Uint
        } else {
            NumberKind::Float
        };
        for place in region.texels().into_iter().filter_map(|texel| region.texel(texel)).collect::<Vec<_>>() {
            let channels = [(); 4].map(|()| self.number(kind, Width::W32).bits as u32);
            tepui_sim::texel::encode(format, channels, &mut region.bytes[place]);
        }
    }
}

pub fn make_up(shaders: &[Shader], target: tepui_isa::Target, key: &Key, values: &mut Values) -> Result<World, Error> {
    let fields: Vec<_> =
        shaders.iter().flat_map(|shader| usage::fields(shader).into_iter().map(move |f| (shader, f))).collect();
    let fields_in = |wanted: &dyn Fn(&Shader, Space) -> bool| -> Vec<Field> {
        fields.iter().filter(|(shader, field)| wanted(shader, field.space)).map(|(_, field)| *field).collect()
    };
    check_aliases(shaders)?;
    let mut world = World::new(target);
    let push_bytes = shaders.iter().map(|shader| shader.push_bytes as usize).max().unwrap_or(0);
    world.bindings.push_constants = values.buffer(push_bytes, fields_in(&|_, space| space == Space::Push));
    if fields.iter().any(|(_, field)| field.meaning == Meaning::Address) {
        let bytes = values.buffer(STORAGE_BYTES, fields_in(&|_, space| space == Space::Global));
        world.addressed = Some(world.regions.len());
        world.regions.push(Region { name: "device memory".into(), address: DEVICE_ADDRESS, bytes, image: None });
    }
    for resource in shaders.iter().flat_map(|shader| &shader.resources) {
        let fields = fields_in(&|shader, space| match space {
            Space::Uniform(id) | Space::Storage(id) => {
                (shader.resource(id).set, shader.resource(id).binding) == (resource.set, resource.binding)
            }
            _ => false,
        });
        let count = resource.count.unwrap_or(key.unsized_array_length).min(MOST_DESCRIPTORS);
        for element in 0..count {
            let descriptor = Descriptor { set: resource.set, binding: resource.binding, element };
            world.bindings.samplers.insert(descriptor, sampler());
            if !world.bound.contains_key(&descriptor)
                && let Some(region) = add_region(&mut world, resource, element, &fields, values)?
            {
                world.bind(descriptor, region);
            }
        }
    }
    Ok(world)
}

fn declared_image(kind: ResourceKind) -> Option<(ImageType, Option<ImageFormat>)> {
    match kind {
        ResourceKind::Texture(image) | ResourceKind::CombinedSampler(image) => Some((image, None)),
        ResourceKind::StorageImage(image, format) => Some((image, format)),
        ResourceKind::Sampler | ResourceKind::UniformBuffer | ResourceKind::StorageBuffer => None,
    }
}

/// One binding gets one image, which cannot be of two kinds.
fn check_aliases(shaders: &[Shader]) -> Result<(), Error> {
    let mut kinds = BTreeMap::new();
    for Resource { set, binding, kind, .. } in shaders.iter().flat_map(|shader| &shader.resources) {
        let Some(kind) = declared_image(*kind) else { continue };
        if *kinds.entry((set, binding)).or_insert(kind) != kind {
            return Err(Error::Incomparable(format!("images of different kinds share set {set}, binding {binding}")));
        }
    }
    Ok(())
}

const MOST_DESCRIPTORS: u32 = 64;

/// It passes a comparison if the reference is less than the texel. The hardware's field says when it fails.
fn sampler() -> Sampler {
    let mut sampler = Sampler::default();
    sampler.state.shadow_function = CompareFunction::LessEqual;
    sampler
}

fn add_region(
    world: &mut World,
    resource: &Resource,
    element: u32,
    fields: &[Field],
    values: &mut Values,
) -> Result<Option<usize>, Error> {
    let is_array = resource.count != Some(1);
    let index = if is_array { format!("[{element}]") } else { String::new() };
    let name = format!("`{}{index}` (set {}, binding {})", resource.name, resource.set, resource.binding);
    let mut buffer = |length| values.buffer(if is_array { ELEMENT_BYTES } else { length }, fields.to_vec());
    let Some((image, format)) = declared_image(resource.kind) else {
        return match resource.kind {
            ResourceKind::UniformBuffer => world.add_buffer(name, buffer(UNIFORM_BYTES)).map(Some),
            ResourceKind::StorageBuffer => world.add_buffer(name, buffer(STORAGE_BYTES)).map(Some),
            _ => Ok(None),
        };
    };
    let format = surface_format(format, image.texel)?;
    let region = world.add_image(name, shape(image, format))?;
    values.paint(&mut world.regions[region], format);
    Ok(Some(region))
}

/// With no format declared, four channels of 32 bits.
pub fn surface_format(declared: Option<ImageFormat>, kind: NumberKind) -> Result<Format, Error> {
    let encoding = match kind {
        NumberKind::Float => Encoding::Float,
        NumberKind::Sint => Encoding::Sint,
        NumberKind::Uint => Encoding::Uint,
    };
    let format = declared.unwrap_or(ImageFormat { bits: [32; 4], encoding });
    tepui_intel::surface_format(format).ok_or_else(|| Error::Incomparable(format!("no surface has {format:?}")))
}

/// The sides differ, so that mixed-up axes show.
fn shape(image: ImageType, format: Format) -> Shape {
    let layers = if image.arrayed { 3 } else { 1 };
    let (kind, width, height, slices) = match image.dim {
        Dim::Buffer => (ImageKind::Buffer, IMAGE_SIDE * IMAGE_SIDE, 1, 1),
        Dim::D1 => (ImageKind::D1, 2 * IMAGE_SIDE, 1, layers),
        Dim::D2 | Dim::Multisampled => (ImageKind::D2, 4 * IMAGE_SIDE, 2 * IMAGE_SIDE, layers),
        Dim::D3 => (ImageKind::D3, 2 * IMAGE_SIDE, IMAGE_SIDE, IMAGE_SIDE / 4),
        Dim::Cube => (ImageKind::Cube, IMAGE_SIDE, IMAGE_SIDE, 6 * layers),
    };
    Shape {
        kind,
        format,
        width,
        height,
        slices,
        levels: 1,
        samples: if image.dim == Dim::Multisampled { 4 } else { 1 },
    }
}
