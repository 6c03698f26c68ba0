//! Where the texels of a linear surface lie (the layouts of Mesa's `isl` documentation).

use tepui_isa::Target;
use tepui_isa::state::{Format, RenderSurfaceState, SurfaceType, TileMode, Usage};

use crate::Memory;
use crate::fault::{Result, ensure};
use crate::memory::canonical;
use crate::texel::{Codec, Texel};

const NAME: &str = RenderSurfaceState::NAME;
/// In texels, between the levels of a one-dimensional surface.
const LINE_ALIGNMENT: u32 = 64;
/// Both fields that name a level have four bits, and they add up.
const LEVELS: usize = 32;

#[derive(Clone, Copy, Default)]
pub struct Level {
    /// Width, height, and depth or layers. A cube has a layer for each face.
    pub size: [u32; 3],
    address: u64,
    /// Log2 of the slices that lie side by side.
    across: u32,
    /// The bytes from a slice to the one beside it, and to the one under it.
    slice_steps: [u64; 2],
}

impl Level {
    #[inline(always)]
    pub fn contains(&self, [x, y, z]: [u32; 3]) -> bool {
        (x < self.size[0]) & (y < self.size[1]) & (z < self.size[2])
    }
}

pub struct Surface {
    pub state: RenderSurfaceState,
    pub codec: Codec,
    pub samples: u32,
    levels: [Level; LEVELS],
    /// The bytes from a texel to the next in x and in y.
    steps: [u64; 2],
    target: Target,
}

impl Surface {
    pub fn new(target: Target, state: &RenderSurfaceState) -> Result<Self> {
        let (format, kind) = (state.surface_format, state.surface_type);
        let (texel, pitch) = (u64::from(format.bytes()), u64::from(state.surface_pitch) + 1);
        let mut surface = Self {
            state: *state,
            codec: Codec::new(format),
            samples: 1 << state.number_of_multisamples,
            levels: [Level::default(); LEVELS],
            steps: [texel, pitch],
            target,
        };
        if kind == SurfaceType::Null {
            return Ok(surface);
        }
        ensure!(state.tile_mode == TileMode::Linear, "{NAME}: tiled surfaces are not modelled");
        ensure!(!state.multisampled_surface_storage_format, "{NAME}: interleaved samples are not modelled");
        let address = canonical(state.surface_base_address);
        if kind == SurfaceType::Buffer {
            let elements = (state.width & 0x7f | state.height << 7 | state.depth << 21).saturating_add(1);
            (surface.levels[0], surface.steps[0]) =
                (Level { size: [elements, 1, 1], address, ..Level::default() }, pitch);
        } else {
            let row = u64::from(state.width + 1) * texel;
            let uniform = target.machine().uniform_surface_layout;
            let is_line = uniform && kind == SurfaceType::D1;
            ensure!(is_line || row <= pitch, "{NAME}: the pitch is {pitch} bytes, and a row takes {row}");
            if kind == SurfaceType::D3 && !uniform {
                surface.lay_out_volume(address)?;
            } else {
                surface.lay_out(address, is_line);
            }
        }
        Ok(surface)
    }

    /// Level 1 lies under level 0, level 2 to its right, and each of the rest under the one before. Those of a line
    /// lie side by side.
    fn lay_out(&mut self, base: u64, is_line: bool) {
        let state = &self.state;
        let faces = if state.surface_type == SurfaceType::Cube { 6 } else { 1 };
        let slice = 4 * u64::from(state.surface_qpitch) * self.steps[usize::from(!is_line)];
        let base = base + u64::from(state.minimum_array_element * self.samples) * slice;
        let (mut x, mut y) = (0, 0);
        for (index, level) in self.levels.iter_mut().enumerate() {
            let minified = |less_one: u32| ((less_one + 1) >> index).max(1);
            let (width, height) = (minified(state.width), minified(state.height));
            let depth =
                if state.surface_type == SurfaceType::D3 { minified(state.depth) } else { (state.depth + 1) * faces };
            let address = base + u64::from(x) * self.steps[0] + u64::from(y) * self.steps[1];
            *level = Level { size: [width, height, depth], address, across: 0, slice_steps: [0, slice] };
            match index {
                _ if is_line => x += width.next_multiple_of(LINE_ALIGNMENT),
                1 => x += width.next_multiple_of(2 << state.surface_horizontal_alignment),
                _ => y += height.next_multiple_of(2 << state.surface_vertical_alignment),
            }
        }
    }

    /// Each level lies under the one before, with twice as many slices in a row.
    fn lay_out_volume(&mut self, base: u64) -> Result {
        let (state, mut address) = (&self.state, base);
        for (across, level) in (0..).zip(&mut self.levels) {
            let size = [state.width, state.height, state.depth].map(|less_one| ((less_one + 1) >> across).max(1));
            let alignments = [state.surface_horizontal_alignment, state.surface_vertical_alignment];
            let slice_steps =
                [0, 1].map(|axis| u64::from(size[axis].next_multiple_of(2 << alignments[axis])) * self.steps[axis]);
            *level = Level { size, address, across, slice_steps };
            address += u64::from(size[2].div_ceil(1 << across)) * slice_steps[1];
        }
        let skipped = u64::from(state.minimum_array_element);
        let at_top = skipped == 0 || state.mip_count_lod + state.surface_min_lod == 0;
        ensure!(at_top, "{NAME}: a first slice in a smaller level of a 3D surface is not modelled");
        self.levels[0].address += skipped * self.levels[0].slice_steps[1];
        Ok(())
    }

    pub fn kind(&self) -> SurfaceType {
        self.state.surface_type
    }

    pub fn require(&self, usage: Usage, purpose: &str) -> Result {
        let format = self.state.surface_format;
        ensure!(
            self.kind() == SurfaceType::Null || format.allows(self.target, usage),
            "the format {} cannot be {purpose}",
            format.name()
        );
        Ok(())
    }

    /// The address and size of a buffer, for a message that ignores the format or needs it `raw`.
    pub fn bytes(&self, raw: bool) -> Result<(u64, u64)> {
        let (kind, format) = (self.kind(), self.state.surface_format);
        if kind != SurfaceType::Null {
            ensure!(kind == SurfaceType::Buffer, "the message needs a buffer, and the surface is {kind:?}");
            ensure!(
                !raw || format == Format::RAW,
                "the message needs the format RAW, and the surface has {}",
                format.name()
            );
        }
        Ok((self.levels[0].address, u64::from(self.levels[0].size[0]) * self.steps[0]))
    }

    /// A level of the whole surface, not of the view. Those past the last are empty.
    #[inline]
    pub fn level(&self, index: u32) -> Level {
        self.levels.get(index as usize).copied().unwrap_or_default()
    }

    /// Level `lod` of a texture's view. Those outside the view are empty.
    #[inline]
    pub fn view_level(&self, lod: u32) -> Level {
        if lod <= self.state.mip_count_lod { self.level(self.state.surface_min_lod + lod) } else { Level::default() }
    }

    /// Sorts a message's u, v and r into x, y and slice.
    #[inline]
    pub fn position(&self, [u, v, r]: [u32; 3]) -> [u32; 3] {
        let layer = |layer| if self.state.surface_array { layer } else { 0 };
        match self.kind() {
            SurfaceType::Buffer | SurfaceType::Null => [u, 0, 0],
            SurfaceType::D1 => [u, 0, layer(v)],
            SurfaceType::D2 => [u, v, layer(r)],
            SurfaceType::D3 | SurfaceType::Cube => [u, v, r],
        }
    }

    /// The address of a texel, if it is inside the level. Each sample has a slice of its own.
    #[inline]
    pub fn address(&self, level: &Level, [x, y, z]: [u32; 3], sample: u32) -> Option<u64> {
        let inside = level.contains([x, y, z]) && sample < self.samples;
        inside.then(|| self.slice_address(level, z * self.samples + sample) + self.offset(0, x) + self.offset(1, y))
    }

    #[inline(always)]
    pub fn slice_address(&self, level: &Level, slice: u32) -> u64 {
        let (row, [beside, under]) = (slice >> level.across, level.slice_steps);
        level.address + u64::from(slice - (row << level.across)) * beside + u64::from(row) * under
    }

    /// The bytes to texel `index` along x or y.
    #[inline(always)]
    pub fn offset(&self, axis: usize, index: u32) -> u64 {
        u64::from(index) * u64::from(self.steps[axis] as u32)
    }

    /// The texel at `address`, or without one what a read outside the surface gives.
    #[inline]
    pub fn read(&self, memory: &Memory, address: Option<u64>) -> Texel {
        match address {
            Some(address) => self.codec.load(memory, address),
            None => self.codec.decode(&Default::default()),
        }
    }
}
