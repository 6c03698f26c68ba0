//! Rough prices, in machine instructions, for passes that trade size against something else.

use crate::needs_expanding;
use tepui_ir::{AluOp, Func, Op, Space, Value, ValueMap, Width};

/// Whether hardware applies the op to an operand or a result for nothing.
pub(crate) fn is_modifier(op: AluOp) -> bool {
    matches!(op, AluOp::FNeg | AluOp::FAbs | AluOp::FSat | AluOp::INeg | AluOp::IAbs | AluOp::Not)
}

/// A load from a fixed place in a uniform buffer or the push constants, which back ends keep in registers.
pub(crate) fn is_fixed_uniform(func: &Func, value: Value) -> bool {
    matches!(func[value].op, Op::Load(access) if matches!(access.space, Space::Uniform(_) | Space::Push))
        && func.args(value).iter().all(|&arg| func.constant(arg).is_some())
}

/// The price of an instruction that is harmless to run where it was not asked for, and sends no message.
pub(crate) fn speculation_cost(func: &Func, value: Value) -> Option<u32> {
    use AluOp::*;
    let width = func.width(value);
    match func[value].op {
        Op::Alu(op) if is_modifier(op) => Some(0),
        Op::Alu(op) if width == Width::W64 && needs_expanding(op, width, width) => Some(16),
        Op::Alu(UDiv | UMod | IDiv | IRem) => Some(6),
        Op::Alu(FDiv | FPow | UMulHigh | IMulHigh) => Some(3),
        Op::Alu(FRcp | FSqrt | FRsq | FExp2 | FLog2 | FSin | FCos) => Some(2),
        Op::Alu(_) => Some(1),
        Op::Extract(_) => Some(0),
        Op::System(_) if func[value].op.motion() == tepui_ir::Motion::Free => Some(0),
        Op::Interpolate(..) if func.args(value).is_empty() => Some(1),
        Op::LoadInput(_) if func.args(value).iter().all(|&arg| func.constant(arg).is_some()) => Some(0),
        _ => is_fixed_uniform(func, value).then_some(0),
    }
}

/// How many operands in the body read each value.
pub(crate) fn count_uses(func: &Func) -> ValueMap<u32> {
    let mut uses = ValueMap::new(func, 0);
    func.body.iter().flat_map(|&value| func.args(value)).for_each(|&arg| uses[arg] += 1);
    uses
}
