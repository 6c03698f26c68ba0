//! The level of detail, before it is clamped.

use tepui_isa::message::SampleOp;
use tepui_isa::state::SurfaceType;

use super::cube;
use super::filter::Texture;
use super::parameters::{Parameter::*, Reader};

pub fn level_of_detail(op: SampleOp, texture: &Texture, point: [f32; 3], axes: usize, reader: &mut Reader) -> f32 {
    // A point, and where one pixel's step in x and in y leads from it.
    let mut corners = [[0.0; 3]; 3];
    let lod = match op {
        SampleOp::SampleL | SampleOp::SampleLC | SampleOp::SampleLz | SampleOp::SampleCLz => reader.float(Lod),
        SampleOp::SampleD | SampleOp::SampleDC => {
            let mut steps = [[0.0; 3]; 2];
            for (axis, [dx, dy]) in [[DuDx, DuDy], [DvDx, DvDy], [DrDx, DrDy]].into_iter().enumerate().take(axes) {
                (steps[0][axis], steps[1][axis]) = (reader.float(dx), reader.float(dy));
            }
            footprint(texture, point, steps)
        }
        _ => {
            for (pixel, corner) in corners.iter_mut().enumerate() {
                (0..axes).for_each(|axis| corner[axis] = reader.in_subspan([U, V, R][axis], pixel));
            }
            let steps = [1, 2].map(|pixel| [0, 1, 2].map(|axis| corners[pixel][axis] - corners[0][axis]));
            footprint(texture, corners[0], steps) + reader.float(Bias)
        }
    };
    lod + texture.sampler.state.texture_lod_bias as f32 / 256.0
}

/// Log2 of the longer step, in texels.
fn footprint(texture: &Texture, point: [f32; 3], steps: [[f32; 3]; 2]) -> f32 {
    let size = texture.scale(&texture.surface.view_level(0));
    let [x, y] = steps.map(|step| {
        let step = if texture.surface.kind() == SurfaceType::Cube { cube::project_step(point, step) } else { step };
        (0..3).map(|axis| (step[axis] * size[axis]).powi(2)).sum::<f32>()
    });
    0.5 * x.max(y).log2()
}
