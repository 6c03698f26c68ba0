//! Finds the texels around a point, and blends or gathers them.

use tepui_isa::state::*;

use super::{cube, dimensions, swizzle};
use crate::Memory;
use crate::fault::{Result, ensure};
use crate::shared::surface::{Level, Surface};
use crate::texel::Texel;
use crate::word::Word;

pub struct Sampler {
    pub state: SamplerState,
    border: Texel,
}

impl Sampler {
    pub fn new(state: SamplerState, border: [u32; 4]) -> Result<Self> {
        let name = SamplerState::NAME;
        let anisotropic = [state.min_mode_filter, state.mag_mode_filter].contains(&Filter::Anisotropic);
        ensure!(!anisotropic, "{name}: anisotropic filtering is not modelled");
        let sampler = Self { state, border: border.map(Word::known) };
        ensure!(!sampler.wraps().contains(&WrapMode::HalfBorder), "{name}: the half border mode is not modelled");
        Ok(sampler)
    }

    fn wraps(&self) -> [WrapMode; 3] {
        [self.state.tcx_address_control_mode, self.state.tcy_address_control_mode, self.state.tcz_address_control_mode]
    }
}

/// Whether `a FUNCTION b` holds.
pub fn passes(function: CompareFunction, a: f32, b: f32) -> bool {
    match function {
        CompareFunction::Always => true,
        CompareFunction::Never => false,
        CompareFunction::Less => a < b,
        CompareFunction::Equal => a == b,
        CompareFunction::LessEqual => a <= b,
        CompareFunction::Greater => a > b,
        CompareFunction::NotEqual => a != b,
        CompareFunction::GreaterEqual => a >= b,
    }
}

/// A surface seen through a sampler.
pub struct Texture<'a> {
    memory: &'a Memory,
    pub surface: &'a Surface,
    pub sampler: &'a Sampler,
    dimensions: usize,
    wraps: [WrapMode; 3],
    /// Whether filtering crosses the edges of a cube's faces.
    seamless: bool,
}

/// What one lane asks for, whatever the level.
pub struct Lookup {
    point: [f32; 3],
    /// The layer, or the first face of the cube.
    slice: u32,
    face: u32,
    offsets: [i32; 3],
    reference: Option<f32>,
}

impl Lookup {
    pub fn new(texture: &Texture, point: [f32; 3], layer: f32, offsets: [i32; 3], reference: Option<f32>) -> Self {
        let surface = texture.surface;
        let layer = (layer.round_ties_even() as u32).min(surface.state.depth);
        let (slice, (face, point)) =
            if surface.kind() == SurfaceType::Cube { (6 * layer, cube::project(point)) } else { (layer, (0, point)) };
        let clamps = surface.codec.numeric == Numeric::Unorm;
        Self {
            point,
            slice,
            face,
            offsets,
            reference: reference.map(|value| if clamps { value.clamp(0.0, 1.0) } else { value }),
        }
    }
}

/// A weighted sum of texels.
#[derive(Default)]
struct Blend {
    sums: [f32; 4],
    unknown: [u32; 4],
}

impl Blend {
    fn add(&mut self, texel: Texel, weight: f32) {
        for (channel, word) in texel.into_iter().enumerate() {
            self.sums[channel] += weight * word.as_float();
            self.unknown[channel] |= word.unknown;
        }
    }

    fn texel(&self) -> Texel {
        [0, 1, 2, 3].map(|channel| Word::float(self.sums[channel]).tainted(self.unknown[channel]))
    }
}

impl<'a> Texture<'a> {
    pub fn new(memory: &'a Memory, surface: &'a Surface, sampler: &'a Sampler, gathers: bool) -> Result<Self> {
        let (state, kind) = (&sampler.state, surface.kind());
        ensure!(
            kind != SurfaceType::Buffer && surface.samples == 1,
            "only ld can read a buffer or a multisampled surface"
        );
        ensure!(!gathers || dimensions(surface) == 2, "gather needs a surface of two dimensions");
        surface.require(Usage::SAMPLE, "sampled")?;
        let blends = [state.min_mode_filter, state.mag_mode_filter].contains(&Filter::Linear)
            || state.mip_mode_filter == MipFilter::Linear;
        if blends && !gathers {
            surface.require(Usage::FILTER, "filtered")?;
        }
        let wraps = sampler.wraps();
        let seamless = kind == SurfaceType::Cube && (state.cube_surface_control_mode || wraps[0] == WrapMode::Cube);
        Ok(Self { memory, surface, sampler, dimensions: dimensions(surface), wraps, seamless })
    }

    /// The texels in one unit of each coordinate.
    pub fn scale(&self, level: &Level) -> [f32; 3] {
        if self.sampler.state.non_normalized_coordinate_enable { [1.0; 3] } else { level.size.map(|size| size as f32) }
    }

    pub fn clamp_lod(&self, lod: f32) -> f32 {
        let (state, view) = (&self.sampler.state, &self.surface.state);
        let floor = view.resource_min_lod.saturating_sub(256 * view.surface_min_lod).max(state.min_lod);
        lod.min(state.max_lod as f32 / 256.0).max(floor as f32 / 256.0)
    }

    /// The level that a clamped `lod` reads, with a fraction if two are blended.
    pub fn accessed_level(&self, lod: f32) -> f32 {
        let lod = lod.min(self.surface.state.mip_count_lod as f32);
        match self.sampler.state.mip_mode_filter {
            MipFilter::None => 0.0,
            MipFilter::Nearest => (lod + 0.5).floor(),
            MipFilter::Linear => lod,
        }
    }

    pub fn sample(&self, lookup: &Lookup, lod: f32) -> Texel {
        let state = &self.sampler.state;
        let filter = if lod > 0.0 { state.min_mode_filter } else { state.mag_mode_filter };
        let level = self.accessed_level(lod);
        let (lower, fraction) = (level as u32, level - (level as u32) as f32);
        let mut texel = self.filter(lookup, lower, filter);
        if fraction > 0.0 {
            let mut blend = Blend::default();
            blend.add(texel, 1.0 - fraction);
            blend.add(self.filter(lookup, lower + 1, filter), fraction);
            texel = blend.texel();
        }
        swizzle(self.surface, texel)
    }

    pub fn gather(&self, lookup: &Lookup, channel: usize) -> Texel {
        let level = self.surface.view_level(0);
        let ([x, y, _], _) = self.locate(lookup, &level, 0.5);
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(dx, dy)| {
            let texel = self.texel(lookup, &level, [x + dx, y + dy, 0]);
            if lookup.reference.is_some() { texel[0] } else { swizzle(self.surface, texel)[channel] }
        })
    }

    /// The texel that holds the point once it is moved `back`, and how far into it the point lies.
    fn locate(&self, lookup: &Lookup, level: &Level, back: f32) -> ([i64; 3], [f32; 3]) {
        let (scale, mut index, mut fraction) = (self.scale(level), [0; 3], [0.0; 3]);
        for axis in 0..self.dimensions {
            // Weights have eight fractional bits, as the hardware's do.
            let exact = (lookup.point[axis] * scale[axis] - back) * 256.0;
            let fixed = if back == 0.0 { exact.floor() } else { exact.round_ties_even() } as i32;
            index[axis] = i64::from(fixed >> 8) + i64::from(lookup.offsets[axis]);
            fraction[axis] = (fixed & 0xff) as f32 / 256.0;
        }
        (index, fraction)
    }

    fn filter(&self, lookup: &Lookup, lod: u32, filter: Filter) -> Texel {
        let level = self.surface.view_level(lod);
        if filter == Filter::Nearest {
            let (mut index, _) = self.locate(lookup, &level, 0.0);
            if self.seamless {
                index = index.map(|index| index.clamp(0, i64::from(level.size[0]) - 1));
            }
            return self.texel(lookup, &level, index);
        }
        let (first, fraction) = self.locate(lookup, &level, 0.5);
        let mut blend = Blend::default();
        for corner in 0..1 << self.dimensions {
            let (mut index, mut weight) = (first, 1.0);
            for axis in 0..self.dimensions {
                let far = corner >> axis & 1;
                index[axis] += far;
                weight *= if far == 1 { fraction[axis] } else { 1.0 - fraction[axis] };
            }
            if weight > 0.0 {
                blend.add(self.texel(lookup, &level, index), weight);
            }
        }
        blend.texel()
    }

    /// A texel after wrapping and the shadow comparison.
    fn texel(&self, lookup: &Lookup, level: &Level, index: [i64; 3]) -> Texel {
        if self.seamless {
            return self.cube_texel(lookup, level, index[0], index[1]);
        }
        let mut position = [0, 0, lookup.slice + lookup.face];
        for axis in 0..self.dimensions {
            match wrap(self.wraps[axis], index[axis], level.size[axis].into()) {
                Some(index) => position[axis] = index as u32,
                None => return self.compare(lookup, self.border()),
            }
        }
        self.read(lookup, level, position)
    }

    fn cube_texel(&self, lookup: &Lookup, level: &Level, x: i64, y: i64) -> Texel {
        let size = level.size[0];
        let [inner_x, inner_y] = [x, y].map(|index| index.clamp(0, i64::from(size) - 1));
        if x != inner_x && y != inner_y {
            // Only three texels meet at a corner.
            let mut blend = Blend::default();
            for (x, y) in [(inner_x, inner_y), (x, inner_y), (inner_x, y)] {
                blend.add(self.cube_texel(lookup, level, x, y), 1.0 / 3.0);
            }
            return if self.surface.codec.is_integer() {
                self.cube_texel(lookup, level, inner_x, inner_y)
            } else {
                blend.texel()
            };
        }
        let inside = (x, y) == (inner_x, inner_y);
        let [x, y, face] =
            if inside { [x as u32, y as u32, lookup.face] } else { cube::across_edge(lookup.face, x, y, size) };
        self.read(lookup, level, [x, y, lookup.slice + face])
    }

    fn read(&self, lookup: &Lookup, level: &Level, position: [u32; 3]) -> Texel {
        self.compare(lookup, self.surface.read(self.memory, self.surface.address(level, position, 0)))
    }

    /// The border colour, in the channels that the format has.
    fn border(&self) -> Texel {
        let missing = self.surface.read(self.memory, None);
        [0, 1, 2, 3].map(|channel| {
            if self.surface.codec.has_channel(channel) { self.sampler.border[channel] } else { missing[channel] }
        })
    }

    fn compare(&self, lookup: &Lookup, texel: Texel) -> Texel {
        let Some(reference) = lookup.reference else { return texel };
        let shadowed = passes(self.sampler.state.shadow_function, texel[0].as_float(), reference);
        [Word::float(if shadowed { 0.0 } else { 1.0 }).tainted(texel[0].unknown); 4]
    }
}

/// The index inside `size` texels, or `None` for the border.
#[inline]
fn wrap(mode: WrapMode, index: i64, size: i64) -> Option<i64> {
    let reflect = |index: i64| if index < 0 { -1 - index } else { index };
    Some(match mode {
        _ if (0..size).contains(&index) => index,
        WrapMode::Wrap => index.rem_euclid(size),
        WrapMode::Mirror => size - 1 - reflect(index.rem_euclid(2 * size) - size),
        WrapMode::MirrorOnce => reflect(index).min(size - 1),
        WrapMode::Clamp | WrapMode::Cube => index.clamp(0, size - 1),
        WrapMode::ClampBorder | WrapMode::HalfBorder => return None,
    })
}
