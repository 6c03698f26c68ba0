//! Arithmetic on doubles, and conversions between floats and 64-bit integers, by integer instructions.

use super::format::{Format, Number, shift_sticky};
use super::term::Term;
use crate::expand::integer::{multiply, multiply_high};
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W32, W64};
use tepui_ir::{FloatControls, Op};

/// The bits of a quotient or a root that are computed: two more than are kept, even if the first is zero.
const DIGITS: i32 = 56;

pub fn involves_floats(op: Op) -> Option<AluOp> {
    let Op::Alu(op) = op else { return None };
    (op.reads_floats() || matches!(op, UToF | IToF)).then_some(op)
}

pub fn compute<'a>(op: AluOp, width: Width, args: [Term<'a>; 3], floats: &FloatControls) -> Term<'a> {
    let (from, to) = (Format::new(args[0].width(), floats), Format::new(width, floats));
    match op {
        FNeg => return args[0] ^ from.sign(),
        FAbs => return from.magnitude(args[0]),
        UToF | IToF => return to.round(from_integer(op, args[0])),
        _ => {}
    }
    let [x, y, z] = args.map(|arg| from.flushed(arg));
    let (one, single) = (x.constant(W64, 1f64.to_bits()), |x| from.stand_in(x));
    let finish = |number, stand_in| to.unless_special(to.round(number), stand_in);
    match op {
        FAdd => finish(sum(from, x, y), single(x).op(FAdd, single(y))),
        FMul => {
            let Long { negative, exponent, high, low } = product(from.unpack(x), from.unpack(y));
            let number = Number { negative, exponent: exponent + 64, significand: high | low.is_not(0).to(W64) };
            finish(number, single(x).op(FMul, single(y)))
        }
        FFma => {
            let number = long_sum(product(from.unpack(x), from.unpack(y)), from.unpack(z));
            finish(number, single(x).op(FMul, single(y)).op(FAdd, single(z)))
        }
        FDiv => {
            let (mut number, inverse) = (quotient(from.unpack(x), from.unpack(y)), single(y).unary(FRcp));
            number.significand = number.significand.unless(inverse.op(FEq, 0), 0);
            finish(number, single(x).op(FMul, inverse))
        }
        FRcp => compute(FDiv, width, [one, x, x], floats),
        FSqrt => finish(root(from.unpack(x)), single(x).unary(FSqrt)),
        FRsq => compute(FRcp, width, [compute(FSqrt, width, args, floats); 3], floats),
        FConvert | FConvertRtz => {
            to.unless_special(Format { toward_zero: op == FConvertRtz, ..to }.round(from.unpack(x)), single(x))
        }
        FToU | FToI => to_integer(op, from, width, x),
        FSat => x.op(UMin, one).unless(from.is_negative(x) | from.is_nan(x), 0),
        _ => order(op, from, x, y),
    }
}

/// Comparisons, minima and maxima, by integers that are ordered as the floats are.
fn order<'a>(op: AluOp, format: Format, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let [x_rank, y_rank] = [x, y].map(|it| {
        let size = format.magnitude(it);
        size.unless(format.is_negative(it), if matches!(op, FMin | FMax) { !size } else { -size })
    });
    let is_ordered = !(format.is_nan(x) | format.is_nan(y));
    match op {
        FEq => x_rank.is(y_rank) & is_ordered,
        FNe => x_rank.is_not(y_rank) | !is_ordered,
        FLt => x_rank.op(ILt, y_rank) & is_ordered,
        FGe => x_rank.op(IGe, y_rank) & is_ordered,
        _ => y.unless(x_rank.op(if op == FMin { ILt } else { IGe }, y_rank) & is_ordered | format.is_nan(y), x),
    }
}

fn from_integer(op: AluOp, x: Term) -> Number {
    let wide = x.convert(if op == IToF { IConvert } else { UConvert }, W64);
    let negative = if op == IToF { x.op(ILt, 0) } else { x.make(|b| b.bool(false)) };
    Number { negative, exponent: x.constant(W32, 0), significand: wide.unless(negative, -wide) }
}

fn to_integer(op: AluOp, from: Format, width: Width, x: Term) -> Term {
    let Number { negative, exponent, significand } = from.unpack(x);
    let size = (significand << exponent).unless(exponent.op(ILt, 0), significand >> (-exponent).op(UMin, 63)).to(width);
    let is_large = exponent.op(IGe, width.bits() as i32 - i32::from(op == FToI) - from.fraction_bits);
    // The exponent of an infinite half is not large.
    let is_large = is_large | from.stand_in(x).unary(FAbs).is(u64::from(f32::INFINITY.to_bits()));
    let most = width.mask() >> u32::from(op == FToI);
    let below_zero = if op == FToI { (-size).unless(is_large, !most) } else { x.constant(width, 0) };
    size.unless(is_large, most).unless(negative, below_zero).unless(from.is_nan(x), 0)
}

fn sum<'a>(format: Format, x: Term<'a>, y: Term<'a>) -> Number<'a> {
    const GUARD_BITS: i32 = 9;
    let is_swapped = format.magnitude(x).below(format.magnitude(y));
    let [large, small] = [x.unless(is_swapped, y), y.unless(is_swapped, x)].map(|it| format.unpack(it));
    let aligned = shift_sticky(small.significand << GUARD_BITS, (large.exponent - small.exponent).op(UMin, 63));
    let significand = (large.significand << GUARD_BITS) + aligned.unless(large.negative ^ small.negative, -aligned);
    let negative = large.negative & (significand.is_not(0) | small.negative);
    Number { negative, exponent: large.exponent - GUARD_BITS, significand }
}

/// A number with a significand of 128 bits, whose top two are clear.
#[derive(Clone, Copy)]
struct Long<'a> {
    negative: Term<'a>,
    exponent: Term<'a>,
    high: Term<'a>,
    low: Term<'a>,
}

impl<'a> Long<'a> {
    fn unless(self, condition: Term<'a>, other: Self) -> Self {
        Self {
            negative: self.negative.unless(condition, other.negative),
            exponent: self.exponent.unless(condition, other.exponent),
            high: self.high.unless(condition, other.high),
            low: self.low.unless(condition, other.low),
        }
    }

    /// The significand in two's complement, negated where `condition` holds.
    fn negated_if(self, condition: Term<'a>) -> Self {
        let high = self.high.unless(condition, !self.high + self.low.is(0).to(W64));
        Self { high, low: self.low.unless(condition, -self.low), ..self }
    }

    fn aligned_to(self, exponent: Term<'a>) -> Self {
        let count = (exponent - self.exponent).op(UMin, 127);
        let is_far = count.reaches(64);
        let (high, low) =
            (self.high.unless(is_far, 0), self.low.unless(is_far, self.high | self.low.is_not(0).to(W64)));
        Self { exponent, high: high >> count, low: shift_sticky(low, count) | high << 1 << !count, ..self }
    }
}

fn product<'a>(x: Number<'a>, y: Number<'a>) -> Long<'a> {
    let [x, y] = [x, y].map(Number::normalized);
    let [first, second] = [x, y].map(|it| it.significand >> 1);
    Long {
        negative: x.negative ^ y.negative,
        exponent: x.exponent + y.exponent + 2,
        high: first.make(|b| multiply_high(b, UMulHigh, first.value, second.value)),
        low: first.make(|b| multiply(b, first.value, second.value)),
    }
}

fn long_sum<'a>(product: Long<'a>, addend: Number<'a>) -> Number<'a> {
    let Number { negative, exponent, significand } = addend.normalized();
    let addend = Long { negative, exponent: exponent - 62, high: significand >> 2, low: exponent.constant(W64, 0) };
    let is_swapped = (product.exponent.op(ILt, addend.exponent) | product.high.is(0)) & significand.is_not(0);
    let (large, small) = (product.unless(is_swapped, addend), addend.unless(is_swapped, product));
    let small = small.aligned_to(large.exponent).negated_if(large.negative ^ small.negative);
    let low = large.low + small.low;
    let total = Long { high: large.high + small.high + low.below(large.low).to(W64), low, ..large };
    let changes_sign = total.high.halves()[1].op(ILt, 0);
    let Long { exponent, high, low, .. } = total.negated_if(changes_sign);

    let (zeros, is_short) = (high.leading_zeros(), high.is(0));
    let top = high << zeros | low >> 1 >> !zeros | (low << zeros).is_not(0).to(W64);
    let significand = top.unless(is_short, low);
    let negative = (large.negative ^ changes_sign) & (significand.is_not(0) | small.negative);
    Number { negative, exponent: exponent + 64 - zeros, significand }
}

fn quotient<'a>(x: Number<'a>, y: Number<'a>) -> Number<'a> {
    let [x, y] = [x, y].map(Number::normalized);
    let (divisor, any) = (y.significand >> 1, x.exponent);
    let start = [any.constant(W64, 0), x.significand >> 1, any.constant(W32, DIGITS)];
    let [digits, rest, _] = Term::repeat(start, |[digits, rest, left]| {
        let fits = rest.reaches(divisor);
        ([digits << 1 | fits.to(W64), rest.unless(fits, rest - divisor) << 1, left - 1], left.is(1))
    });
    let significand = digits << 1 | rest.is_not(0).to(W64);
    Number { negative: x.negative ^ y.negative, exponent: x.exponent - y.exponent - DIGITS, significand }
}

/// Two bits of the radicand give one of the root.
fn root(x: Number) -> Number {
    let Number { negative, exponent, significand } = x.normalized();
    let (odd, zero) = (exponent & 1, exponent.constant(W64, 0));
    let start = [zero, zero, significand >> odd, exponent.constant(W32, DIGITS)];
    let [digits, rest, ..] = Term::repeat(start, |[digits, rest, radicand, left]| {
        let (rest, trial) = (rest << 2 | radicand >> 62, digits << 2 | 1);
        let fits = rest.reaches(trial);
        ([digits << 1 | fits.to(W64), rest.unless(fits, rest - trial), radicand << 2, left - 1], left.is(1))
    });
    let exponent = (exponent + odd).op(IShr, 1) + (31 - DIGITS);
    Number { negative, exponent, significand: digits << 1 | rest.is_not(0).to(W64) }
}
