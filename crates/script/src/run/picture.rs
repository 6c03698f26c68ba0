//! The picture that a script leaves.

use super::Runner;
use crate::values::{Scalar, channel_scalar};
use tepui_driver::Shape;
use tepui_sim::texel;

/// Eight bits each of red, green and blue, from the top row down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub width: u32,
    pub height: u32,
    pub rgb: Vec<u8>,
}

impl Runner<'_> {
    /// Layer 0, with the samples of each pixel averaged.
    pub(super) fn picture(&self) -> Picture {
        let image = self.targets.colors[0];
        let Shape { format, width, height, samples, .. } = image.shape;
        let scalar = channel_scalar(format);
        let scale = if scalar == Scalar::FLOAT { 255.0 } else { 1.0 };
        let mut rgb = Vec::new();
        for down in 0..height {
            let y = if self.script.setup.is_opengl() { height - 1 - down } else { down };
            let mut sums = vec![0.0; 3 * width as usize];
            for sample in 0..samples {
                let row = self.gpu.memory.to_vec(image.row_address(0, 0, sample, y), (width * format.bytes()) as usize);
                let channels = row
                    .chunks(format.bytes() as usize)
                    .flat_map(|bytes| texel::decode(format, bytes).into_iter().take(3));
                sums.iter_mut().zip(channels).for_each(|(sum, bits)| *sum += scalar.as_float(bits.into()));
            }
            rgb.extend(sums.into_iter().map(|sum: f64| (sum * scale / f64::from(samples)).round() as u8));
        }
        Picture { width, height, rgb }
    }
}
