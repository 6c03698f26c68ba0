//! Random numbers, with the edge cases far more often than chance would have them.

use fastrand::Rng;
use tepui_ir::{Scalar, Width};

pub fn integer(random: &mut Rng, width: Width) -> Scalar {
    let power = 1u64 << random.u32(..width.bits());
    let sign = 1u64 << (width.bits() - 1);
    let bits = match random.u32(..12) {
        0 => [0, 1, u64::MAX, sign, sign - 1][random.usize(..5)],
        1 => power,
        2 => power - 1,
        3 => random.u64(1..40).wrapping_neg(),
        4 | 5 => random.u64(..40),
        6 => random.u64(..) & (power - 1),
        _ => random.u64(..),
    };
    Scalar::new(width, bits)
}

/// Never a signalling NaN.
pub fn float(random: &mut Rng, width: Width) -> Scalar {
    const EDGES: [f64; 10] = [0.0, 0.0, 1.0, 1.0, 2.0, 0.5, 65504.0, 4294967296.0, f64::INFINITY, f64::NAN];
    let any = Scalar::new(width, random.u64(..)).float();
    let magnitude = match random.u32(..16) {
        0..3 => EDGES[random.usize(..EDGES.len())],
        3 if !any.is_nan() => any,
        4..7 => f64::from(random.u32(..64)) / 4.0,
        _ => random.f64() * 2f64.powi(random.i32(-3..8)),
    };
    Scalar::from_float(width, if random.bool() { -magnitude } else { magnitude })
}
