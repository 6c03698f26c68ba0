//! The level of detail, before it is clamped.

use tepui_isa::message::SampleOp;
use tepui_isa::state::SurfaceType;

use super::cube;
use super::filter::Texture;
use super::parameters::{Parameter::*, Reader};
use crate::word::{Floats, LANES, each_lane};

/// A point, and how far one pixel's step in x and in y moves it, by axis and lane.
type Motion = [[Floats; 3]; 3];

#[inline(always)]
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
            footprints(texture, &mut motion).map(lod_of)
        }
        _ => {
            for (axis, [coordinate, ..]) in axes {
                let first = reader.in_subspan(coordinate, 0);
                let (right, below) = (reader.in_subspan(coordinate, 1), reader.in_subspan(coordinate, 2));
                motion[0][axis] = first;
                motion[1][axis] = each_lane(|lane| right[lane] - first[lane]);
                motion[2][axis] = each_lane(|lane| below[lane] - first[lane]);
            }
            let (squares, bias) = (footprints(texture, &mut motion), reader.floats(Bias));
            let subspans = [0, 4, 8, 12].map(|lane| lod_of(squares[lane]));
            each_lane(|lane| subspans[lane / 4] + bias[lane])
        }
    };
    each_lane(|lane| lod[lane] + texture.sampler.state.texture_lod_bias as f32 / 256.0)
}

fn lod_of(footprint: f32) -> f32 {
    0.5 * footprint.log2()
}

/// The square of the longer step, in texels.
#[inline(always)]
fn footprints(texture: &Texture, [point, steps @ ..]: &mut Motion) -> Floats {
    let (size, mut longest) = (texture.surface.view_level(0).size, [f32::NAN; LANES]);
    for step in steps {
        for lane in 0..if texture.surface.kind() == SurfaceType::Cube { LANES } else { 0 } {
            let vector = |axes: &[Floats; 3]| [axes[0][lane], axes[1][lane], axes[2][lane]];
            [step[0][lane], step[1][lane], step[2][lane]] = cube::project_step(vector(point), vector(step));
        }
        let square = |axis: usize, lane: usize| (step[axis][lane] * texture.scale(size[axis])).powi(2);
        longest = each_lane(|lane| longest[lane].max(square(0, lane) + square(1, lane) + square(2, lane)));
    }
    longest
}
