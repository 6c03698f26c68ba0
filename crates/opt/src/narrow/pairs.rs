//! 64-bit integers, computed in halves.

use super::term::Term;
use alloc::vec::Vec;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W1, W32, W64};
use tepui_ir::{Func, Op, SubgroupOp, Value, ValueMap};

pub fn is_split(op: Op) -> Option<Op> {
    matches!(op, Op::Alu(_) | Op::Subgroup(SubgroupOp::ReadFirst | SubgroupOp::Shuffle)).then_some(op)
}

pub fn compute(op: Op, width: Width, [x, y, z]: [Term; 3]) -> Term {
    let Op::Alu(op) = op else {
        let count = if op == Op::Subgroup(SubgroupOp::Shuffle) { 2 } else { 1 };
        let [low, high] = x.halves().map(|half| half.make(|b| b.emit(op, W32, &[half.value, y.value][..count])));
        return low.with_high(high);
    };
    match op {
        Pack => x.with_high(y),
        UnpackHigh => x.halves()[1],
        UConvert | IConvert if width < W64 => x.halves()[0].to(width),
        UConvert | IConvert if x.width() == W64 => x,
        UConvert => x.to(W32).with_high(0),
        IConvert => {
            let low = x.convert(IConvert, W32);
            low.with_high(if x.width() == W1 { low } else { low.op(IShr, 31) })
        }
        Select => select(x, y, z),
        INeg => compute_binary(ISub, x.constant(W64, 0), x),
        IAbs => select(x.halves()[1].op(ILt, 0), compute_binary(ISub, x.constant(W64, 0), x), x),
        Not => {
            let [low, high] = x.halves();
            (!low).with_high(!high)
        }
        Shl | UShr | IShr => shift(op, x, y),
        _ => compute_binary(op, x, y),
    }
}

fn select<'a>(condition: Term<'a>, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let ([x_low, x_high], [y_low, y_high]) = (x.halves(), y.halves());
    y_low.unless(condition, x_low).with_high(y_high.unless(condition, x_high))
}

fn compute_binary<'a>(op: AluOp, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let ([x_low, x_high], [y_low, y_high]) = (x.halves(), y.halves());
    match op {
        IAdd => {
            let low = x_low + y_low;
            low.with_high(x_high + y_high + low.below(x_low).to(W32))
        }
        ISub => (x_low - y_low).with_high(x_high - y_high - x_low.below(y_low).to(W32)),
        IMul => x.make(|b| crate::expand::integer::multiply(b, x.value, y.value)),
        IEq => x_low.is(y_low) & x_high.is(y_high),
        INe => x_low.is_not(y_low) | x_high.is_not(y_high),
        ULt | ILt => x_high.is(y_high) & x_low.below(y_low) | x_high.op(op, y_high),
        UGe => !compute_binary(ULt, x, y),
        IGe => !compute_binary(ILt, x, y),
        UMin => select(compute_binary(ULt, x, y), x, y),
        UMax => select(compute_binary(ULt, x, y), y, x),
        IMin => select(compute_binary(ILt, x, y), x, y),
        IMax => select(compute_binary(ILt, x, y), y, x),
        _ => x_low.op(op, y_low).with_high(x_high.op(op, y_high)),
    }
}

/// The halves take their counts modulo 32, so `!count` is 31 less the count.
fn shift<'a>(op: AluOp, x: Term<'a>, count: Term<'a>) -> Term<'a> {
    let ([low, high], is_far) = (x.halves(), (count & 32).is_not(0));
    if op == Shl {
        let (shifted, joined) = (low << count, high << count | low >> 1 >> !count);
        return shifted.unless(is_far, 0).with_high(joined.unless(is_far, shifted));
    }
    let (shifted, joined) = (high.op(op, count), low >> count | high << 1 << !count);
    let filler = if op == IShr { high.op(IShr, 31) } else { x.constant(W32, 0) };
    joined.unless(is_far, shifted).with_high(shifted.unless(is_far, filler))
}

pub fn is_division(op: Op) -> Option<AluOp> {
    if let Op::Alu(op @ (UDiv | UMod | IDiv | IRem)) = op { Some(op) } else { None }
}

/// Long division, with a step for each bit that the quotient can have.
pub fn divide<'a>(op: AluOp, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let [dividend, divisor] = [x, y].map(|it| if matches!(op, IDiv | IRem) { it.unary(IAbs) } else { it });
    let steps = (divisor.leading_zeros() - dividend.leading_zeros()).op(IMax, 0);
    let start = [x.constant(W64, 0), dividend, divisor << steps, steps];
    let [quotient, remainder, ..] = Term::repeat(start, |[quotient, remainder, divisor, steps]| {
        let fits = remainder.reaches(divisor);
        let remainder = remainder.unless(fits, remainder - divisor);
        ([quotient << 1 | fits.to(W64), remainder, divisor >> 1, steps - 1], steps.is(0))
    });
    let signed = |magnitude: Term<'a>, sign: Term<'a>| magnitude.unless(sign.halves()[1].op(ILt, 0), -magnitude);
    match op {
        UDiv => quotient,
        UMod => remainder,
        IDiv => signed(quotient, x ^ y),
        _ => signed(remainder, x),
    }
}

/// Makes each 64-bit phi the `pack` of two new ones.
pub fn split_phis(func: &mut Func) {
    let is_wide_phi = |func: &Func, value: Value| func[value].op == Op::Phi && func.width(value) == W64;
    let phis: Vec<Value> = func.body.iter().copied().filter(|&value| is_wide_phi(func, value)).collect();
    let mut halves = ValueMap::new(func, None);
    phis.iter().for_each(|&phi| {
        halves[phi] = Some([(); 2].map(|()| func.make_at(func[phi].line, Op::Phi, W32.into(), false, &[])))
    });
    for &phi in &phis {
        let args = func.args(phi).to_vec();
        let args: Vec<[Value; 2]> =
            args.into_iter().map(|arg| *halves[arg].get_or_insert_with(|| take_apart(func, arg))).collect();
        for (index, half) in halves[phi].into_iter().flatten().enumerate() {
            func.redefine(half, Op::Phi, &args.iter().map(|arg| arg[index]).collect::<Vec<_>>());
        }
    }
    let mut packs = Vec::new();
    for value in core::mem::take(&mut func.body) {
        match halves[value].filter(|_| func[value].op == Op::Phi) {
            Some(parts) => {
                func.body.extend(parts);
                func.redefine(value, Op::Alu(Pack), &parts);
                packs.push(value);
            }
            None if func[value].op == Op::Phi => func.body.push(value),
            None => func.body.extend(packs.drain(..).chain([value]).chain(halves[value].into_iter().flatten())),
        }
    }
}

fn take_apart(func: &mut Func, whole: Value) -> [Value; 2] {
    let (ops, args): (_, &[Value]) = match func[whole].op {
        Op::Const(bits) => ([bits & W32.mask(), bits >> 32].map(Op::Const), &[]),
        Op::Undef => ([Op::Undef; 2], &[]),
        _ => ([UConvert, UnpackHigh].map(Op::Alu), &[whole]),
    };
    ops.map(|op| func.make_at(func[whole].line, op, W32.into(), false, args))
}
