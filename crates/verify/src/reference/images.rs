//! Images of one level, and a sampler that takes the nearest texel and clamps to the edge
//! (Vulkan specification, "Image Operations").

use super::{Reading, Run};
use tepui_driver::{ImageKind, Shape};
use tepui_ir::interpreter::{Bits, Sample};
use tepui_ir::{Dim, TexKind};
use tepui_sim::texel;

type Texel = [u32; 4];
/// X, y, slice and sample.
type Position = [u32; 4];

pub fn defined(texel: Texel) -> [Bits; 4] {
    texel.map(|channel| Some(channel.into()))
}

impl Run<'_> {
    fn shape(&self, region: usize) -> Option<Shape> {
        self.world.regions[region].image.map(|image| image.shape)
    }

    /// From the coordinates of a load, a store or a fetch, with the sample last.
    pub(super) fn position(&self, region: usize, coordinates: &[u32]) -> Position {
        match (self.shape(region), coordinates) {
            (Some(Shape { kind: ImageKind::D1, .. }), &[x, layer]) => [x, 0, layer, 0],
            (Some(Shape { samples: 2.., .. }), &[x, y, sample]) => [x, y, 0, sample],
            _ => std::array::from_fn(|axis| coordinates.get(axis).copied().unwrap_or(0)),
        }
    }

    /// `None` if it is undefined or outside the image.
    pub(super) fn read_texel(&self, region: usize, position: Position) -> Option<Texel> {
        let bytes = &self.regions[region].0[self.world.regions[region].texel(position)?];
        Some(texel::decode(self.shape(region)?.format, &bytes.iter().copied().collect::<Option<Vec<_>>>()?))
    }

    /// Outside the image, nothing is written.
    pub fn write_texel(&mut self, region: usize, position: Position, channels: [Bits; 4]) {
        let (Some(place), Some(shape)) = (self.world.regions[region].texel(position), self.shape(region)) else {
            return;
        };
        let mut encoded = vec![0; place.len()];
        texel::encode(shape.format, channels.map(|channel| channel.unwrap_or(0) as u32), &mut encoded);
        let bytes = &mut self.regions[region].0[place];
        bytes.iter_mut().zip(encoded).for_each(|(byte, encoded)| *byte = Some(encoded));
        for (channel, _) in shape.format.channels().iter().zip(channels).filter(|(_, bits)| bits.is_none()) {
            let [start, end] = [channel.start, channel.start + channel.bits].map(usize::from);
            bytes[start / 8..end.div_ceil(8)].fill(None);
        }
    }

    pub(super) fn size(&self, region: usize) -> Option<Texel> {
        let Shape { kind, width, height, slices, .. } = self.shape(region)?;
        Some(match kind {
            ImageKind::D1 => [width, slices, 0, 1],
            ImageKind::Cube => [width, height, slices / 6, 1],
            _ => [width, height, slices, 1],
        })
    }

    /// `None` if it is undefined, or not modelled here.
    pub(super) fn sample(&self, region: usize, Sample { tex, mut operands, .. }: Sample) -> Option<[Bits; 4]> {
        let [_, coordinates, reference, level, _, _, offset, _] =
            tex.arg_counts().map(|count| operands.split_off(..count).unwrap_or_default());
        let offset = |axis: usize| offset.get(axis).map_or(0, |&offset| offset as i32);
        let compared = |texel: Texel| match reference {
            &[reference] => f32::from(f32::from_bits(reference) < f32::from_bits(texel[0])).to_bits(),
            _ => texel[0],
        };
        let read = |back: f32, [dx, dy]: [i32; 2]| {
            let offset = [offset(0).wrapping_add(dx), offset(1).wrapping_add(dy), offset(2)];
            self.read_texel(region, self.nearest(self.shape(region)?, tex.dim, coordinates, back, offset)?)
        };
        match tex.kind {
            TexKind::Size if level == [0] => self.size(region).map(defined),
            TexKind::Samples => Some([Some(self.shape(region)?.samples.into()), None, None, None]),
            TexKind::Fetch if level == [0] || tex.dim == Dim::Multisampled => {
                let moved = coordinates.iter().enumerate().map(|(axis, at)| at.wrapping_add_signed(offset(axis)));
                let moved: Vec<_> =
                    moved.chain(level.iter().copied().filter(|_| tex.dim == Dim::Multisampled)).collect();
                self.read_texel(region, self.position(region, &moved)).map(defined)
            }
            TexKind::Gather(channel) if tex.dim == Dim::D2 => Some([[0, 1], [1, 1], [1, 0], [0, 0]].map(|corner| {
                read(0.5, corner)
                    .map(|texel| if tex.compare { compared(texel) } else { texel[usize::from(channel)] }.into())
            })),
            TexKind::Size | TexKind::Fetch | TexKind::Gather(_) | TexKind::QueryLod => None,
            _ if tex.compare => Some([Some(compared(read(0.0, [0, 0])?).into()), None, None, None]),
            _ => read(0.0, [0, 0]).map(defined),
        }
    }

    /// The texel that holds the point, once it is moved `back` and by `offset`, in texels.
    fn nearest(&self, shape: Shape, dim: Dim, coordinates: &[u32], back: f32, offset: [i32; 3]) -> Option<Position> {
        let coordinates: Vec<_> = coordinates.iter().map(|&bits| f32::from_bits(bits)).collect();
        if coordinates.iter().any(|coordinate| !coordinate.is_finite() || coordinate.abs() > 1e5) {
            return None;
        }
        let (point, layer) = coordinates.split_at(dim.axes());
        let (faces, (face, point)) = if dim == Dim::Cube { (6, on_cube(point)?) } else { (1, (0, point.to_vec())) };
        let layer = layer.first().map_or(0, |layer| (layer.round_ties_even() as u32).min(shape.slices / faces - 1));
        let mut position = [0, 0, layer * faces + face, 0];
        // A gather snaps to 1/256 of a texel, and a cube's coordinates are divided roughly.
        let doubt = if back > 0.0 || dim == Dim::Cube { 1.0 / 256.0 } else { 0.0 };
        let shift = back + if self.reading == Reading::Contrary { -doubt } else { doubt };
        for (axis, (coordinate, size)) in point.into_iter().zip(shape.extent(0)).enumerate() {
            let index = (coordinate * size as f32 - shift).floor() as i32;
            position[axis] = index.saturating_add(offset[axis]).clamp(0, size as i32 - 1) as u32;
        }
        Some(position)
    }
}

/// The face, and the place on it. `None` near an edge, where the face is in doubt.
fn on_cube(direction: &[f32]) -> Option<(u32, Vec<f32>)> {
    let &[x, y, z] = direction else { return None };
    let faces = [(x, -z, -y), (-x, z, -y), (y, x, z), (-y, x, -z), (z, x, -y), (-z, -x, -y)];
    let (face, (major, s, t)) = (0..).zip(faces).find(|(_, (major, s, t))| 0.999 * major > s.abs().max(t.abs()))?;
    major.is_normal().then(|| (face, vec![0.5 * s / major + 0.5, 0.5 * t / major + 0.5]))
}
