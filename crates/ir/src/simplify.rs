//! Rewrites that the builder applies to each arithmetic instruction before it exists.

use crate::{AluOp, Builder, Value, Width};

/// A cheaper value that equals `op(args)`. A constant operand of a commutative op is the second.
pub(crate) fn simplify(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    let constant = |index: usize| b.func().constant(args[index]).map(|scalar| scalar.bits);
    match op {
        AluOp::IAdd | AluOp::Or | AluOp::Xor if constant(1) == Some(0) => Some(args[0]),
        AluOp::IMul if constant(1) == Some(1) => Some(args[0]),
        AluOp::And if constant(1) == Some(width.mask()) => Some(args[0]),
        AluOp::Select => constant(0).map(|condition| args[if condition != 0 { 1 } else { 2 }]),
        _ => None,
    }
}
