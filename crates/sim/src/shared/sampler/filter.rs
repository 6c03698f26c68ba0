//! Finds the texels around a point, and blends or gathers them.

use tepui_isa::state::*;

use super::{cube, dimensions, swizzle};
use crate::Memory;
use crate::fault::{Result, ensure};
use crate::shared::surface::{Level, Surface};
use crate::texel::Texel;
use crate::word::{Floats, LANES, Lanes, Word, all_if, each_lane, ones, vectorized};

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
#[inline(always)]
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

/// The two texels on each axis that each lane's point lies between, in the lane's level.
#[derive(Default)]
struct Neighbours {
    levels: [Level; LANES],
    /// By axis and side. The border, and the next face of a cube, lie outside the level.
    indices: [[[i32; LANES]; 2]; 3],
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

    /// Filters at each lane's clamped `lod`.
    pub fn sample(&self, lookup: &Lookup, lod: &Floats) -> Colors {
        let mut sums = [Lanes::ZERO; 4];
        vectorized(
            #[inline(always)]
            || {
                let state = &self.sampler.state;
                let linear = each_lane(|lane| {
                    Filter::Linear == if lod[lane] > 0.0 { state.min_mode_filter } else { state.mag_mode_filter }
                });
                let level = each_lane(|lane| self.accessed_level(lod[lane]));
                for upper in [false, true] {
                    let weights = each_lane(|lane| side_weight(level[lane].fract(), upper));
                    if weighted(&weights) & lookup.lanes != 0 {
                        let around =
                            self.neighbours(lookup, &each_lane(|lane| level[lane] as u32 + u32::from(upper)), &linear);
                        self.add_level(&mut sums, lookup, &around, &weights);
                    }
                }
            },
        );
        swizzle(self.surface, &sums)
    }

    pub fn gather(&self, lookup: &Lookup, channel: usize) -> Colors {
        let around = self.neighbours(lookup, &[0; LANES], &[true; LANES]);
        [0b10, 0b11, 0b01, 0b00].map(|corner| {
            let texels = self.texels(lookup, &around, corner, lookup.lanes);
            if lookup.reference.is_some() { texels[0] } else { swizzle(self.surface, &texels)[channel] }
        })
    }

    #[inline(always)]
    fn neighbours(&self, lookup: &Lookup, lod: &[u32; LANES], linear: &[bool; LANES]) -> Neighbours {
        let mut around =
            Neighbours { levels: each_lane(|lane| self.surface.view_level(lod[lane])), ..Neighbours::default() };
        for axis in 0..self.dimensions {
            let size = each_lane(|lane| around.levels[lane].size[axis].max(1) as i32);
            let exact = each_lane(|lane| lookup.point[axis][lane] * self.scale(size[lane] as u32) * 256.0);
            // Weights have eight fractional bits, as the hardware's do.
            let fixed = each_lane(|lane| {
                if linear[lane] {
                    (exact[lane] - 128.0).round_ties_even() as i32
                } else {
                    exact[lane].floor() as i32 & !0xff
                }
            });
            around.fractions[axis] = each_lane(|lane| (fixed[lane] & 0xff) as f32 / 256.0);
            for (side, indices) in (0..).zip(&mut around.indices[axis]) {
                *indices = each_lane(|lane| (fixed[lane] >> 8) + lookup.offsets[axis][lane] + side);
                for lane in ones(mask_of(|lane| indices[lane] as u32 >= size[lane] as u32)) {
                    let mode = if self.seamless { WrapMode::Cube } else { self.sampler.wraps()[axis] };
                    let crosses = self.seamless && linear[lane];
                    indices[lane] = if crosses { indices[lane] } else { wrap(mode, indices[lane], size[lane]) };
                }
            }
        }
        around
    }

    #[inline(always)]
    fn add_level(&self, sums: &mut Colors, lookup: &Lookup, around: &Neighbours, level_weights: &Floats) {
        for corner in 0..1 << self.dimensions {
            let mut weights = *level_weights;
            for (axis, fractions) in around.fractions.iter().enumerate() {
                weights = each_lane(|lane| weights[lane] * side_weight(fractions[lane], corner >> axis & 1 != 0));
            }
            let lanes = weighted(&weights) & lookup.lanes;
            if lanes == 0 {
                continue;
            }
            for (sum, texels) in sums.iter_mut().zip(&self.texels(lookup, around, corner, lanes)) {
                for (lane, &weight) in weights.iter().enumerate() {
                    let (old, texel) = (sum.get(lane), texels.get(lane));
                    let blended =
                        Word::float(old.as_float() + weight * texel.as_float()).tainted(old.unknown | texel.unknown);
                    // A texel that has all of the weight goes through as it is, for it may be an integer.
                    sum.set(lane, old.merge(blended, all_if(weight > 0.0)).merge(texel, all_if(weight == 1.0)));
                }
            }
        }
    }

    /// One of the neighbours, which `corner` chooses with a bit for each axis, after the shadow comparison.
    #[inline(always)]
    fn texels(&self, lookup: &Lookup, around: &Neighbours, corner: usize, lanes: u32) -> Colors {
        let [x, y, z] =
            [&around.indices[0][corner & 1], &around.indices[1][corner >> 1 & 1], &around.indices[2][corner >> 2 & 1]];
        let (mut addresses, mut border) = ([0; LANES], 0);
        for lane in ones(lanes) {
            let (level, slice) = (&around.levels[lane], lookup.slice[lane]);
            let address =
                self.surface.address(level, [x[lane] as u32, y[lane] as u32, slice.wrapping_add_signed(z[lane])], 0);
            let next_face =
                || self.surface.address(level, cube::across_edge(slice, x[lane], y[lane], level.size[0]), 0);
            match address.or_else(|| self.seamless.then(next_face)?) {
                Some(address) => addresses[lane] = address,
                None => border |= 1 << lane,
            }
        }
        let mut texels = self.surface.codec.load_lanes(self.memory, &addresses, lanes & !border);
        for lane in ones(border) {
            let present = (0..4).filter(|&channel| self.surface.codec.has_channel(channel));
            present.for_each(|channel| texels[channel].set(lane, self.sampler.border[channel]));
        }
        if let Some(reference) = &lookup.reference {
            texels = [self.compare(&texels[0], reference); 4];
        }
        texels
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

/// A bit for each lane of which `holds` is true.
#[inline(always)]
fn mask_of(holds: impl Fn(usize) -> bool) -> u32 {
    (0..LANES).fold(0, |mask, lane| mask | all_if(holds(lane)) & 1 << lane)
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
