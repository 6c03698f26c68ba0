//! Where the texels of an image lie, and the surface state that says so. All images are linear.

use crate::{Buffer, Error, Heap};
use tepui_isa::Target;
use tepui_isa::state::{ChannelSelect, Format, RenderSurfaceState, SurfaceType};

/// Levels start at multiples of this many texels across and down.
const ALIGN: [u32; 2] = [16, 4];
/// The levels of a one-dimensional image lie side by side, at multiples of this.
const ALIGN_1D: u32 = 64;
const PITCH_ALIGN_BYTES: u32 = 64;
const MOST_TEXELS: u32 = 16384;
const MOST_SLICES: u32 = 2048;
const NO_MIP_TAIL: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Buffer,
    D1,
    D2,
    D3,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: ImageKind,
    pub format: Format,
    pub width: u32,
    pub height: u32,
    /// The depth, or the layers; six for each cube.
    pub slices: u32,
    pub levels: u32,
    pub samples: u32,
}

impl Shape {
    /// Two dimensions, with one layer, level and sample.
    pub fn flat(format: Format, [width, height]: [u32; 2]) -> Self {
        Self { kind: ImageKind::D2, format, width, height, slices: 1, levels: 1, samples: 1 }
    }

    /// The width, height and slices of a level.
    pub fn extent(&self, level: u32) -> [u32; 3] {
        let slices = if self.kind == ImageKind::D3 { self.slices >> level } else { self.slices };
        [self.width >> level, self.height >> level, slices].map(|length| length.max(1))
    }

    /// How many levels it takes to come down to one texel.
    pub fn full_levels(&self) -> u32 {
        let depth = if self.kind == ImageKind::D3 { self.slices } else { 1 };
        self.width.max(self.height).max(depth).max(1).ilog2() + 1
    }

    fn check(&self) -> Result<(), Error> {
        use ImageKind::*;
        let Self { kind, width, height, slices, levels, samples, .. } = *self;
        let rules = [
            ([width, height, slices, levels].contains(&0), "it has no texels"),
            (kind != Buffer && width.max(height) > MOST_TEXELS, "a side is longer than 16384 texels"),
            (slices > MOST_SLICES, "it has more than 2048 layers"),
            (levels > self.full_levels(), "it has more levels than its size allows"),
            (matches!(kind, Buffer | D1) && height > 1, "it has one dimension and a height"),
            (kind == Buffer && slices.max(levels) > 1, "a buffer has no layers or levels"),
            (kind == Cube && (width != height || slices % 6 != 0), "a cube has square faces, in sixes"),
            (!samples.is_power_of_two() || samples > 16, "samples must be 1, 2, 4, 8 or 16"),
            (samples > 1 && (kind != D2 || levels > 1), "several samples need two dimensions and one level"),
        ];
        rules.into_iter().find(|(broken, _)| *broken).map_or(Ok(()), |(_, why)| Err(Error::Image(why)))
    }
}

/// How the levels and slices of an image are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Layout {
    /// Levels lie side by side, and so do slices.
    Line,
    /// Level 1 lies under level 0, level 2 to the right of level 1, and each further one under the last. Each slice has
    /// all of its levels, under those of the slice before.
    Array,
    /// Each level has all of its slices, 2^level in a row, under those of the level before.
    Volume,
}

impl Layout {
    fn of(kind: ImageKind, target: Target) -> Self {
        match (kind, target.machine().uniform_surface_layout) {
            (ImageKind::Buffer, _) | (ImageKind::D1, true) => Self::Line,
            (ImageKind::D3, false) => Self::Volume,
            _ => Self::Array,
        }
    }

    /// The texels across and down that one slice of a level takes.
    fn padded(self, shape: &Shape, level: u32) -> [u32; 2] {
        let [width, height, _] = shape.extent(level);
        match self {
            Self::Line if shape.kind == ImageKind::Buffer => [width, 1],
            Self::Line => [width.next_multiple_of(ALIGN_1D), 1],
            _ => [width.next_multiple_of(ALIGN[0]), height.next_multiple_of(ALIGN[1])],
        }
    }

    /// The same for all slices that lie together.
    fn block(self, shape: &Shape, level: u32) -> [u32; 2] {
        let [width, height] = self.padded(shape, level);
        let slices = if self == Self::Volume { shape.extent(level)[2] } else { 1 };
        [width * slices.min(1 << level), height * slices.div_ceil(1 << level)]
    }

    fn origin(self, shape: &Shape, level: u32) -> [u32; 2] {
        let along =
            |axis: usize, levels: core::ops::Range<u32>| levels.map(|level| self.block(shape, level)[axis]).sum();
        match (self, level) {
            (Self::Line, _) => [along(0, 0..level), 0],
            (Self::Volume, _) | (_, 0 | 1) => [0, along(1, 0..level)],
            _ => [along(0, 1..2), along(1, 0..1) + along(1, 2..level)],
        }
    }

    /// The texels across and down that one block of each level span.
    fn footprint(self, shape: &Shape) -> [u32; 2] {
        let end = |level, axis: usize| self.origin(shape, level)[axis] + self.block(shape, level)[axis];
        [0, 1].map(|axis| (0..shape.levels).map(|level| end(level, axis)).fold(0, u32::max))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub shape: Shape,
    pub memory: Buffer,
    pub pitch_bytes: u32,
    layout: Layout,
    /// From one slice to the next: rows, or texels of a line. A volume has none.
    slice_pitch: u32,
}

impl Image {
    pub fn new(heap: &mut Heap, shape: Shape) -> Result<Self, Error> {
        shape.check()?;
        if shape.samples > heap.target.machine().most_samples {
            return Err(Error::Image("it has more samples than the target allows"));
        }
        let layout = Layout::of(shape.kind, heap.target);
        let [across, down] = layout.footprint(&shape);
        let (slice_pitch, planes) = match layout {
            Layout::Line => (across, shape.slices),
            Layout::Array => (down, shape.slices * shape.samples),
            Layout::Volume => (0, 1),
        };
        let pitch_bytes =
            (u64::from(across) * u64::from(shape.format.bytes())).next_multiple_of(PITCH_ALIGN_BYTES.into());
        let memory = heap.allocate(pitch_bytes * u64::from(down) * u64::from(planes))?;
        Ok(Self { shape, memory, pitch_bytes: pitch_bytes as u32, layout, slice_pitch })
    }

    /// Where row `y` starts.
    pub fn row_address(&self, level: u32, slice: u32, sample: u32, y: u32) -> u64 {
        let ([left, top], [width, height]) =
            (self.layout.origin(&self.shape, level), self.layout.padded(&self.shape, level));
        let skipped = (slice * self.shape.samples + sample) * self.slice_pitch;
        let (x, y) = match self.layout {
            Layout::Line => (left + skipped, 0),
            Layout::Array => (left, top + skipped + y),
            Layout::Volume => (slice % (1 << level) * width, top + (slice >> level) * height + y),
        };
        self.memory.address + u64::from(y * self.pitch_bytes + x * self.shape.format.bytes())
    }

    pub(crate) fn qpitch(&self) -> u32 {
        self.slice_pitch / 4
    }

    /// All levels, for the sampler.
    pub fn texture(&self) -> RenderSurfaceState {
        let Shape { kind, format, width, height, slices, levels, samples } = self.shape;
        let (surface_type, depth) = match kind {
            ImageKind::Buffer => return buffer_surface(self.memory.address, width, format),
            ImageKind::D1 => (SurfaceType::D1, slices),
            ImageKind::D2 => (SurfaceType::D2, slices),
            ImageKind::D3 => (SurfaceType::D3, slices),
            ImageKind::Cube => (SurfaceType::Cube, slices / 6),
        };
        RenderSurfaceState {
            surface_type,
            surface_array: kind != ImageKind::D3,
            surface_horizontal_alignment: ALIGN[0].ilog2() - 1,
            surface_qpitch: self.qpitch(),
            width: width - 1,
            height: height - 1,
            depth: depth - 1,
            render_target_view_extent: depth - 1,
            surface_pitch: if self.layout == Layout::Line { 0 } else { self.pitch_bytes - 1 },
            number_of_multisamples: samples.ilog2(),
            mip_count_lod: levels - 1,
            mip_tail_start_lod: NO_MIP_TAIL,
            cube_face_enables: if kind == ImageKind::Cube { 0x3f } else { 0 },
            ..plain_surface(self.memory.address, format)
        }
    }

    /// Level 0, as a storage image or a render target. These see a cube as its faces.
    pub fn storage(&self) -> RenderSurfaceState {
        let kind = if self.shape.kind == ImageKind::Cube { ImageKind::D2 } else { self.shape.kind };
        Self { shape: Shape { kind, levels: 1, ..self.shape }, ..*self }.texture()
    }
}

fn plain_surface(address: u64, format: Format) -> RenderSurfaceState {
    RenderSurfaceState {
        surface_format: format,
        surface_horizontal_alignment: 1,
        surface_vertical_alignment: 1,
        select_red: ChannelSelect::Red,
        select_green: ChannelSelect::Green,
        select_blue: ChannelSelect::Blue,
        select_alpha: ChannelSelect::Alpha,
        surface_base_address: address,
        ..Default::default()
    }
}

/// Reads give zero and writes are dropped. As a render target it still needs a size.
pub(crate) fn null_surface([width, height]: [u32; 2]) -> RenderSurfaceState {
    let surface = plain_surface(0, Format::R32_UINT);
    RenderSurfaceState { surface_type: SurfaceType::Null, width: width - 1, height: height - 1, ..surface }
}

pub(crate) fn buffer_surface(address: u64, elements: u32, format: Format) -> RenderSurfaceState {
    let Some(last) = elements.checked_sub(1) else { return null_surface([1, 1]) };
    RenderSurfaceState {
        surface_type: SurfaceType::Buffer,
        width: last & 0x7f,
        height: last >> 7 & 0x3fff,
        depth: last >> 21,
        surface_pitch: format.bytes() - 1,
        ..plain_surface(address, format)
    }
}

/// The same memory in another format, whose texels may be a fraction of the size.
pub(crate) fn reinterpreted(surface: RenderSurfaceState, surface_format: Format) -> RenderSurfaceState {
    let parts = surface.surface_format.bytes() / surface_format.bytes();
    if surface.surface_type != SurfaceType::Buffer {
        return RenderSurfaceState { surface_format, width: (surface.width + 1) * parts - 1, ..surface };
    }
    let elements = (surface.width | surface.height << 7 | surface.depth << 21) + 1;
    buffer_surface(surface.surface_base_address, elements * parts, surface_format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_lie_below_and_then_to_the_right() {
        let shape = Shape { levels: 4, slices: 2, ..Shape::flat(Format::R32G32B32A32_FLOAT, [8, 8]) };
        let image = Image::new(&mut Heap::new(Target::Skl), shape).unwrap();
        let offset = |level, slice| image.row_address(level, slice, 0, 0) - image.memory.address;
        assert_eq!(image.pitch_bytes, 512);
        assert_eq!([1, 2, 3].map(|level| offset(level, 0)), [8 * 512, 8 * 512 + 256, 12 * 512 + 256]);
        assert_eq!(offset(0, 1), 16 * 512);
    }

    #[test]
    fn on_broadwell_each_level_of_a_volume_has_its_slices_together() {
        let shape = Shape { kind: ImageKind::D3, levels: 3, slices: 8, ..Shape::flat(Format::R32_UINT, [8, 8]) };
        let image = Image::new(&mut Heap::new(Target::Bdw), shape).unwrap();
        let offset = |(level, slice)| image.row_address(level, slice, 0, 0) - image.memory.address;
        assert_eq!(image.pitch_bytes, 128);
        assert_eq!([(0, 1), (1, 1), (1, 2), (2, 1)].map(offset), [8 * 128, 64 * 128 + 64, 68 * 128, 72 * 128 + 64]);
    }

    #[test]
    fn impossible_and_huge_images_are_refused() {
        let make = |shape| Image::new(&mut Heap::new(Target::Skl), shape).unwrap_err();
        let flat = |size| Shape::flat(Format::R8G8B8A8_UNORM, size);
        assert_eq!(make(flat([0, 4])), Error::Image("it has no texels"));
        assert_eq!(make(Shape { slices: 2048, samples: 16, ..flat([16384, 16384]) }), Error::OutOfMemory);
        assert_eq!(make(Shape { kind: ImageKind::Buffer, ..flat([u32::MAX, 1]) }), Error::OutOfMemory);
    }
}
