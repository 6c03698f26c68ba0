//! Finds the texels around a point, and blends or gathers them.

use tepui_isa::state::*;

use super::{cube, dimensions, swizzle};
use crate::Memory;
use crate::fault::{Result, ensure};
use crate::shared::surface::{Level, Surface};
use crate::texel::{Texel, passes};
use crate::word::{Floats, LANES, Lanes, Word, all_if, each_lane, mask_of, ones, vectorized};

/// Keeps the address of a slice outside the surface, which is not used, from overflowing.
const SLICE_MASK: u32 = 0xffff;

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

/// Red, green, blue and alpha, for each lane.
pub type Colors = [Lanes; 4];

/// A surface seen through a sampler.
pub struct Texture<'a> {
    memory: &'a Memory,
    pub surface: &'a Surface,
    pub sampler: &'a Sampler,
    dimensions: usize,
    /// Whether filtering crosses the edges of a cube's faces.
    seamless: bool,
}

/// What the lanes ask for, whatever the level.
#[derive(Default)]
pub struct Lookup {
    pub lanes: u32,
    pub point: [Floats; 3],
    /// The layer. Each face of a cube is one.
    pub slice: [u32; LANES],
    pub offsets: [[i32; LANES]; 3],
    pub reference: Option<Floats>,
}

/// The two texels on each axis that each lane's point lies between, in one level.
struct Neighbours {
    level: Level,
    /// By axis and side; the third axis has the layer too. The border, and the next face of a cube, lie outside the level.
    indices: [[[u32; LANES]; 2]; 3],
    /// What each of those adds to a texel's address.
    offsets: [[[u64; LANES]; 2]; 3],
    /// The weight of the far side.
    fractions: [Floats; 3],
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
        let seamless =
            kind == SurfaceType::Cube && (state.cube_surface_control_mode || sampler.wraps()[0] == WrapMode::Cube);
        Ok(Self { memory, surface, sampler, dimensions: dimensions(surface), seamless })
    }

    /// The coordinates of a point, without its layer.
    pub fn axes(&self) -> usize {
        if self.surface.kind() == SurfaceType::Cube { 3 } else { self.dimensions }
    }

    /// The texels in one unit of a coordinate.
    #[inline(always)]
    pub fn scale(&self, size: u32) -> f32 {
        if self.sampler.state.non_normalized_coordinate_enable { 1.0 } else { size as i32 as f32 }
    }

    #[inline(always)]
    pub fn clamp_lod(&self, lod: f32) -> f32 {
        let (state, view) = (&self.sampler.state, &self.surface.state);
        let floor = view.resource_min_lod.saturating_sub(256 * view.surface_min_lod).max(state.min_lod);
        lod.min(state.max_lod as f32 / 256.0).max(floor as f32 / 256.0)
    }

    /// The level that a clamped `lod` reads, with a fraction if two are blended.
    #[inline(always)]
    pub fn accessed_level(&self, lod: f32) -> f32 {
        let lod = lod.min(self.surface.state.mip_count_lod as f32);
        match self.sampler.state.mip_mode_filter {
            MipFilter::None => 0.0,
            MipFilter::Nearest => (lod + 0.5).floor(),
            MipFilter::Linear => lod,
        }
    }

    /// Filters at each lane's clamped `lod`, into `sums`, which start as zeros.
    pub fn sample(&self, lookup: &Lookup, lod: &Floats, sums: &mut Colors) {
        vectorized(
            #[inline(always)]
            || {
                let state = &self.sampler.state;
                let [minifies, magnifies] =
                    [state.min_mode_filter, state.mag_mode_filter].map(|filter| all_if(filter == Filter::Linear));
                let minified = mask_of(|lane| lod[lane] > 0.0);
                let linear = minified & minifies | !minified & magnifies;
                let exact = each_lane(|lane| self.accessed_level(lod[lane]));
                let lower = each_lane(|lane| exact[lane].floor());
                for upper in [false, true] {
                    let weights = each_lane(|lane| side_weight(exact[lane] - lower[lane], upper));
                    let mut left = weighted(&weights) & lookup.lanes;
                    // Mostly all lanes have the same level.
                    while let Some(first) = ones(left).next() {
                        let lanes = left & (1 << first | mask_of(|lane| lower[lane] == lower[first]));
                        let around = self.neighbours(lookup, lower[first] as u32 + u32::from(upper), linear);
                        self.add_level(
                            sums,
                            lookup,
                            &around,
                            &each_lane(|lane| if lanes >> lane & 1 != 0 { weights[lane] } else { 0.0 }),
                        );
                        left &= !lanes;
                    }
                }
            },
        );
        swizzle(self.surface, sums);
    }

    pub fn gather(&self, lookup: &Lookup, channel: usize, colors: &mut Colors) {
        let (around, mut texels) = (self.neighbours(lookup, 0, u32::MAX), [Lanes::ZERO; 4]);
        for (color, corner) in colors.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
            self.texels(lookup, &around, corner, lookup.lanes, &mut texels);
            *color = if lookup.reference.is_some() {
                texels[0]
            } else {
                swizzle(self.surface, &mut texels);
                texels[channel]
            };
        }
    }

    /// `linear` has a bit for each lane that blends.
    #[inline(always)]
    fn neighbours(&self, lookup: &Lookup, lod: u32, linear: u32) -> Neighbours {
        let level = self.surface.view_level(lod);
        let (mut indices, mut fractions) = ([[[0; LANES]; 2], [[0; LANES]; 2], [lookup.slice; 2]], [[0.0; LANES]; 3]);
        for axis in 0..self.dimensions {
            let size = level.size[axis].max(1);
            let exact = each_lane(|lane| lookup.point[axis][lane] * self.scale(size) * 256.0);
            // Weights have eight fractional bits, as the hardware's do.
            let blends = |lane: usize| linear >> lane & 1 != 0;
            let rounded =
                each_lane(
                    |lane| if blends(lane) { (exact[lane] - 128.0).round_ties_even() } else { exact[lane].floor() },
                );
            let fixed = each_lane(|lane| whole(rounded[lane]) & if blends(lane) { !0 } else { !0xff });
            fractions[axis] = each_lane(|lane| (fixed[lane] & 0xff) as f32 / 256.0);
            for (side, indices) in (0..).zip(&mut indices[axis]) {
                *indices = each_lane(|lane| ((fixed[lane] >> 8) + lookup.offsets[axis][lane] + side) as u32);
                let (mode, crossing) =
                    if self.seamless { (WrapMode::Cube, linear) } else { (self.sampler.wraps()[axis], 0) };
                for lane in ones(mask_of(|lane| indices[lane] >= size) & !crossing) {
                    indices[lane] = wrap(mode, indices[lane] as i32, size as i32) as u32;
                }
            }
        }
        let along = |axis: usize, side: usize| each_lane(|lane| self.surface.offset(axis, indices[axis][side][lane]));
        let slices =
            |side: usize| each_lane(|lane| self.surface.slice_address(&level, indices[2][side][lane] & SLICE_MASK));
        let near = slices(0);
        let offsets = [
            [along(0, 0), along(0, 1)],
            [along(1, 0), along(1, 1)],
            [near, if self.dimensions == 3 { slices(1) } else { near }],
        ];
        Neighbours { level, indices, offsets, fractions }
    }

    #[inline(always)]
    fn add_level(&self, sums: &mut Colors, lookup: &Lookup, around: &Neighbours, level_weights: &Floats) {
        let mut texels = [Lanes::ZERO; 4];
        for corner in 0..1 << self.dimensions {
            let mut weights = *level_weights;
            for (axis, fractions) in around.fractions.iter().enumerate() {
                weights = each_lane(|lane| weights[lane] * side_weight(fractions[lane], corner >> axis & 1 != 0));
            }
            let lanes = weighted(&weights);
            if lanes == 0 {
                continue;
            }
            self.texels(lookup, around, corner, lanes, &mut texels);
            for (sum, texels) in sums.iter_mut().zip(&texels) {
                *sum = Lanes::from_fn(|lane| {
                    let (old, texel, weight) = (sum.get(lane), texels.get(lane), weights[lane]);
                    let blended =
                        Word::float(old.as_float() + weight * texel.as_float()).tainted(old.unknown | texel.unknown);
                    // A texel that has all of the weight goes through as it is, for it may be an integer.
                    old.merge(blended, all_if(weight > 0.0)).merge(texel, all_if(weight == 1.0))
                });
            }
        }
    }

    /// One of the neighbours, which `corner` chooses with a bit for each axis, after the shadow comparison.
    #[inline(always)]
    fn texels(&self, lookup: &Lookup, around: &Neighbours, corner: usize, lanes: u32, texels: &mut Colors) {
        let (level, sides) = (&around.level, [corner & 1, corner >> 1 & 1, corner >> 2 & 1]);
        let [x, y, z] = [&around.indices[0][sides[0]], &around.indices[1][sides[1]], &around.indices[2][sides[2]]];
        let parts = [&around.offsets[0][sides[0]], &around.offsets[1][sides[1]], &around.offsets[2][sides[2]]];
        let mut addresses = each_lane(|lane| parts[0][lane] + parts[1][lane] + parts[2][lane]);
        let mut border = lanes & !mask_of(|lane| level.contains([x[lane], y[lane], z[lane]]));
        for lane in ones(border & all_if(self.seamless)) {
            let next_face = cube::across_edge(z[lane], x[lane] as i32, y[lane] as i32, level.size[0]);
            if let Some(address) = self.surface.address(level, next_face, 0) {
                (addresses[lane], border) = (address, border & !(1 << lane));
            }
        }
        self.surface.codec.load_lanes(self.memory, &addresses, lanes & !border, texels);
        for lane in ones(border) {
            let present = (0..4).filter(|&channel| self.surface.codec.has_channel(channel));
            present.for_each(|channel| texels[channel].set(lane, self.sampler.border[channel]));
        }
        if let Some(reference) = &lookup.reference {
            *texels = [self.compare(&texels[0], reference); 4];
        }
    }

    fn compare(&self, depths: &Lanes, reference: &Floats) -> Lanes {
        let clamps = self.surface.codec.numeric == Numeric::Unorm;
        Lanes::from_fn(|lane| {
            let (depth, reference) =
                (depths.get(lane), if clamps { reference[lane].clamp(0.0, 1.0) } else { reference[lane] });
            let shadowed = passes(self.sampler.state.shadow_function, depth.as_float(), reference);
            Word::float(if shadowed { 0.0 } else { 1.0 }).tainted(depth.unknown)
        })
    }
}

#[inline(always)]
fn side_weight(fraction: f32, far: bool) -> f32 {
    if far { fraction } else { 1.0 - fraction }
}

/// `value as i32` for a whole number, in a form that vectorizes.
#[inline(always)]
pub fn whole(value: f32) -> i32 {
    let bounded = if value.is_nan() { 0.0 } else { f64::from(value).clamp(i32::MIN.into(), i32::MAX.into()) };
    // The sum has the number in its low bits.
    (bounded + 1.5 * 2f64.powi(52)).to_bits() as i32
}

#[inline(always)]
fn weighted(weights: &Floats) -> u32 {
    mask_of(|lane| weights[lane] > 0.0)
}

/// Brings an index back inside `size` texels, unless it is on the border.
fn wrap(mode: WrapMode, index: i32, size: i32) -> i32 {
    let reflect = |index: i32| if index < 0 { -1 - index } else { index };
    match mode {
        WrapMode::Wrap => index.rem_euclid(size),
        WrapMode::Mirror => size - 1 - reflect(index.rem_euclid(2 * size) - size),
        WrapMode::MirrorOnce => reflect(index).min(size - 1),
        WrapMode::Clamp | WrapMode::Cube => index.clamp(0, size - 1),
        WrapMode::ClampBorder | WrapMode::HalfBorder => index,
    }
}
