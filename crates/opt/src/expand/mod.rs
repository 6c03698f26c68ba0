//! Builds the ops that GPUs commonly lack from those that they have.

mod convert;
mod double;
pub(crate) mod integer;

use tepui_ir::Width::{W8, W16, W32, W64};
use tepui_ir::{AluOp, Builder, Value, Width};

/// Whether [`expand`] builds `op` with a result of `width` and a first operand of width `from`.
pub fn needs_expanding(op: AluOp, width: Width, from: Width) -> bool {
    use AluOp::*;
    match op {
        UDiv | UMod | IDiv | IRem | UMulHigh | IMulHigh => width != W32,
        IMul | FRcp | FSqrt | FRsq => width == W64,
        FDiv | FConvertRtz => true,
        FLerp | FFloor | FCeil | FTrunc | FRoundEven | FFract => width != W32,
        UConvert | IConvert => matches!((from, width), (W8, W64) | (W64, W8)),
        FConvert => matches!((from, width), (W16, W64) | (W64, W16)),
        FToU | FToI => matches!((from, width), (W16, W8 | W64) | (W64, W8)),
        UToF | IToF => matches!((from, width), (W8, W16 | W64) | (W64, W16)),
        _ => false,
    }
}

/// `op(args)` from ops that need no expanding, if [`needs_expanding`] says so.
///
/// The result is the op's own, bit for bit, except that `fdiv`, `flerp` and the 64-bit `frcp`, `fsqrt` and `frsq` may
/// be out in the last place or two, and that a division by zero gives anything.
pub fn expand(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    use AluOp::*;
    if !needs_expanding(op, width, b.width(args[0])) {
        return None;
    }
    let was_exact = core::mem::replace(&mut b.exact, true);
    let result = match (op, args) {
        (IMul, &[x, y]) => integer::multiply(b, x, y),
        (UMulHigh | IMulHigh, &[x, y]) if width == W64 => integer::multiply_high(b, op, x, y),
        (UDiv | UMod | IDiv | IRem, &[x, y]) if width == W64 => integer::divide(b, op, x, y),
        (UDiv | UMod | IDiv | IRem | UMulHigh | IMulHigh, &[x, y]) => integer::widened(b, op, x, y),
        (FDiv, &[x, y]) if width == W64 => double::divide(b, Some(x), y),
        (FDiv, &[x, y]) => {
            let reciprocal = b.alu(FRcp, [y]);
            b.alu(FMul, [x, reciprocal])
        }
        (FLerp, &[x, y, t]) => fused_lerp(b, x, y, t),
        (FRcp, &[x]) => double::divide(b, None, x),
        (FSqrt | FRsq, &[x]) => double::root(b, op, x),
        (FFloor | FCeil | FTrunc | FRoundEven | FFract, &[x]) if width == W16 => in_single(b, op, x),
        (FTrunc, &[x]) => double::truncate(b, x),
        (FFloor | FCeil | FFract, &[x]) => double::floor_or_ceiling(b, op, x),
        (FRoundEven, &[x]) => double::round_even(b, x),
        _ => convert::convert(b, op, width, args[0]),
    };
    b.exact = was_exact;
    Some(result)
}

/// `flerp` as two fused multiplications.
pub fn fused_lerp(b: &mut Builder, x: Value, y: Value, t: Value) -> Value {
    let share_of_x = less_product(b, x, x, t);
    b.alu(AluOp::FFma, [y, t, share_of_x])
}

/// `from - x * y`, rounded once.
fn less_product(b: &mut Builder, from: Value, x: Value, y: Value) -> Value {
    let negated = b.alu(AluOp::FNeg, [x]);
    b.alu(AluOp::FFma, [negated, y, from])
}

/// The low and the high half of a 64-bit value.
fn halves(b: &mut Builder, x: Value) -> [Value; 2] {
    [b.convert(AluOp::UConvert, W32, x), b.alu(AluOp::UnpackHigh, [x])]
}

/// `op(x)`, done in 32 bits: right for a half, and a first guess for a double.
fn in_single(b: &mut Builder, op: AluOp, x: Value) -> Value {
    let converted = b.convert(AluOp::FConvert, W32, x);
    let result = b.alu(op, [converted]);
    b.convert(AluOp::FConvert, b.width(x), result)
}
