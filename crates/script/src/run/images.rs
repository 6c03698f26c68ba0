//! Images and targets: binding, filling and clearing them.

use super::Runner;
use crate::error::{Error, Result, bail};
use crate::script::{Clear, Part, Pattern, Sampling, Setup};
use std::ops::Range;
use tepui_driver::{Framebuffer, Heap, Image, ImageKind, Memory, Resource, Shape};
use tepui_intel::Descriptor;
use tepui_isa::Target;
use tepui_isa::state::{Format, Usage};
use tepui_sim::texel;

pub(super) struct Targets {
    /// At least one.
    pub colors: Vec<Image>,
    pub depth: Option<Image>,
    pub stencil: Option<Image>,
}

impl Targets {
    pub fn new(heap: &mut Heap, setup: &Setup) -> Result<Self> {
        let mut make = |format| {
            Image::new(heap, Shape { slices: setup.layers, samples: setup.samples, ..Shape::flat(format, setup.size) })
        };
        Ok(Self {
            colors: setup.colors.iter().map(|&format| make(format)).collect::<Result<_, _>>()?,
            depth: setup.depth.map(&mut make).transpose()?,
            stencil: setup.stencil.then(|| make(Format::R8_UINT)).transpose()?,
        })
    }

    pub fn only(color: Image, target: Target) -> Result<Self> {
        if color.shape.kind != ImageKind::D2 || !color.shape.format.allows(target, Usage::RENDER) {
            bail!("that texture cannot be drawn to");
        }
        Ok(Self { colors: vec![color], depth: None, stencil: None })
    }

    pub fn color(&self, index: usize) -> Result<Image> {
        self.colors.get(index).copied().ok_or_else(|| Error::new(format_args!("there is no colour target {index}")))
    }

    pub fn framebuffer(&self) -> Framebuffer {
        let Shape { width, height, samples, .. } = self.colors[0].shape;
        let colors = self.colors.iter().map(Image::storage).collect();
        Framebuffer { size: [width, height], samples, colors, depth: self.depth, stencil: self.stencil }
    }
}

impl Part {
    /// Each slice and sample.
    pub(super) fn planes(self, shape: Shape) -> Result<impl Iterator<Item = (u32, u32)>> {
        let chosen = |what, one: Option<u32>, count: u32| match one {
            Some(index) if index >= count => bail!("the image has no {what} {index}"),
            Some(index) => Ok(index..index + 1),
            None => Ok(0..count),
        };
        chosen("level", Some(self.level), shape.levels)?;
        let slices: Range<u32> = chosen("layer", self.layer, shape.extent(self.level)[2])?;
        let samples = chosen("sample", self.sample, shape.samples)?;
        Ok(slices.flat_map(move |slice| samples.clone().map(move |sample| (slice, sample))))
    }
}

impl Runner<'_> {
    pub(super) fn image(&self, slot: Descriptor) -> Result<Image> {
        let missing = || Error::new(format_args!("no image has been made at binding {}", slot.binding));
        self.images.get(&slot).copied().ok_or_else(missing)
    }

    pub(super) fn bind_image(&mut self, slot: Descriptor, image: Image) {
        self.images.insert(slot, image);
        self.bound.resources.insert(slot, Resource::Image { texture: image.texture(), storage: image.storage() });
    }

    pub(super) fn set_sampling(&mut self, slot: Descriptor, sampling: &Sampling) {
        self.bound.samplers.insert(slot, sampling.sampler);
        let (Some(image), Some(Resource::Image { texture, .. })) =
            (self.images.get(&slot), self.bound.resources.get_mut(&slot))
        else {
            return;
        };
        let last = image.shape.levels - 1;
        texture.surface_min_lod = sampling.base_level.min(last);
        texture.mip_count_lod = sampling.max_level.min(last).saturating_sub(texture.surface_min_lod);
        [texture.select_red, texture.select_green, texture.select_blue, texture.select_alpha] = sampling.swizzle;
    }

    pub(super) fn fill(&mut self, image: Image, part: Part, pattern: &Pattern) -> Result<()> {
        let planes = part.planes(image.shape)?;
        let (format, [width, height, _]) = (image.shape.format, image.shape.extent(part.level));
        let mut row = vec![0; (width * format.bytes()) as usize];
        let mut index = 0;
        for (slice, sample) in planes {
            for y in 0..height {
                for (bytes, x) in row.chunks_exact_mut(format.bytes() as usize).zip(0..) {
                    texel::encode(format, pattern([x, y], index), bytes);
                    index += 1;
                }
                self.gpu.write(image.row_address(part.level, slice, sample, y), &row);
            }
        }
        Ok(())
    }

    /// As in VkRunner, an integer target gets the bits of the floats.
    pub(super) fn clear(&mut self, clear: &Clear) {
        let colors = self.targets.colors.iter().map(|image| (image, clear.color.map(f32::to_bits)));
        let depth = self.targets.depth.iter().map(|image| (image, [clear.depth.to_bits(); 4]));
        let stencil = self.targets.stencil.iter().map(|image| (image, [clear.stencil & 0xff; 4]));
        for (image, value) in colors.chain(depth).chain(stencil) {
            let Shape { format, width, height, slices, samples, .. } = image.shape;
            let mut bytes = vec![0; format.bytes() as usize];
            texel::encode(format, value, &mut bytes);
            let row = bytes.repeat(width as usize);
            for (plane, y) in (0..slices * samples).flat_map(|plane| (0..height).map(move |y| (plane, y))) {
                self.gpu.write(image.row_address(0, plane / samples, plane % samples, y), &row);
            }
        }
    }
}
