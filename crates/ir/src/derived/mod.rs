//! Functions that shading languages have and the IR lacks, built from its ops.
//!
//! Each works at every width that its operands can have, unless it says otherwise, and is at least as accurate as
//! Vulkan and OpenGL ask.

mod float;
mod integer;
mod packing;
mod subgroup;
mod trigonometry;

pub use float::*;
pub use integer::*;
pub use packing::*;
pub use subgroup::*;
pub use trigonometry::*;

use crate::{AluOp, Builder, Value};

/// `op(x, number)`, with a float constant as wide as `x`.
pub fn with_float(b: &mut Builder, op: AluOp, x: Value, number: f64) -> Value {
    let constant = b.float(b.width(x), number);
    b.alu(op, [x, constant])
}

/// `number - x`
fn float_minus(b: &mut Builder, number: f64, x: Value) -> Value {
    let negated = b.alu(AluOp::FNeg, [x]);
    with_float(b, AluOp::FAdd, negated, number)
}
