//! A host with a few buffers, and numbers to fill them with.

use fastrand::Rng;
use tepui_ir::interpreter::{Bytes, Fault, Group, Host, Problem, run};
use tepui_ir::{Scalar, Shader, Space, Width};

/// By resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Buffers(pub Vec<Bytes>);

impl Host for Buffers {
    fn memory(&mut self, space: Space, _: u32, offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        match space {
            Space::Uniform(id) | Space::Storage(id) => Ok((&mut self.0[usize::from(id.0)], offset)),
            _ => Err(Problem::NotProvided("such buffer")),
        }
    }
}

impl Buffers {
    pub fn after(mut self, shader: &Shader, invocations: u32) -> Result<Self, Fault> {
        run(shader, Group { invocations, subgroup_size: 8, step_limit: 10_000_000 }, &mut self).map(|_| self)
    }
}

pub fn edge_or_random(rng: &mut Rng, width: Width) -> Scalar {
    const FLOATS: [f64; 8] = [0.0, 1.0, 0.5, 2.5, 65520.0, 4503599627370495.5, f64::INFINITY, f64::NAN];
    let power = 1u64 << rng.u32(..width.bits());
    let bits = match rng.u8(..8) {
        0 | 1 => rng.u64(..20),
        2 => power,
        3 => power - 1,
        4 => Scalar::from_float(width, FLOATS[rng.usize(..8)] * [1.0, -1.0][rng.usize(..2)]).bits,
        5 => Scalar::from_float(width, f64::from(rng.i16(..)) / 16.0).bits.wrapping_add(rng.u64(..2)),
        6 => rng.u64(..) >> rng.u32(..64),
        _ => rng.u64(..),
    };
    Scalar::new(width, if rng.u8(..6) == 0 { !bits } else { bits })
}
