//! The level of detail, before it is clamped.

use tepui_isa::message::SampleOp;
use tepui_isa::state::SurfaceType;

use super::cube;
use super::filter::Texture;
use super::parameters::{Parameter::*, Reader};
use crate::word::{Floats, LANES, each_lane};

/// A point, and how far one pixel's step in x and in y moves it, by axis and lane.
type Motion = [[Floats; 3]; 3];

pub fn level_of_detail(op: SampleOp, texture: &Texture, reader: &mut Reader) -> Floats {
    let mut motion: Motion = [[[0.0; LANES]; 3]; 3];
    let axes = [[U, DuDx, DuDy], [V, DvDx, DvDy], [R, DrDx, DrDy]].into_iter().enumerate().take(texture.axes());
    let lod = match op {
        SampleOp::SampleL | SampleOp::SampleLC | SampleOp::SampleLz | SampleOp::SampleCLz => reader.floats(Lod),
        SampleOp::SampleD | SampleOp::SampleDC => {
            for (axis, parameters) in axes {
                [motion[0][axis], motion[1][axis], motion[2][axis]] =
                    parameters.map(|parameter| reader.floats(parameter));
            }
            each_lane(|lane| footprint(texture, &motion, lane))
        }
        _ => {
            for (axis, [coordinate, ..]) in axes {
                let [first, right, below] = [0, 1, 2].map(|pixel| reader.in_subspan(coordinate, pixel));
                motion[0][axis] = first;
                motion[1][axis] = each_lane(|lane| right[lane] - first[lane]);
                motion[2][axis] = each_lane(|lane| below[lane] - first[lane]);
            }
            let (subspans, bias) = ([0, 4, 8, 12].map(|lane| footprint(texture, &motion, lane)), reader.floats(Bias));
            each_lane(|lane| subspans[lane / 4] + bias[lane])
        }
    };
    each_lane(|lane| lod[lane] + texture.sampler.state.texture_lod_bias as f32 / 256.0)
}

/// Log2 of the longer step, in texels.
fn footprint(texture: &Texture, motion: &Motion, lane: usize) -> f32 {
    let (size, vector) =
        (texture.surface.view_level(0).size, |index: usize| [0, 1, 2].map(|axis| motion[index][axis][lane]));
    let length = |step: [f32; 3]| {
        let step = if texture.surface.kind() == SurfaceType::Cube { cube::project_step(vector(0), step) } else { step };
        (0..3).map(|axis| (step[axis] * texture.scale(size[axis])).powi(2)).sum::<f32>()
    };
    0.5 * length(vector(1)).max(length(vector(2))).log2()
}
