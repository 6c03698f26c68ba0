//! Floating-point functions.

use super::{float_minus, with_float};
use crate::AluOp::*;
use crate::Width::{W16, W32, W64};
use crate::{AluOp, Builder, Value, Width};
use core::f64::consts::{LN_2, LOG2_E};

pub fn fsub(b: &mut Builder, x: Value, y: Value) -> Value {
    let negated = b.alu(FNeg, [y]);
    b.alu(FAdd, [x, negated])
}

/// `x * y + z`, which a back end may fuse unless it is exact.
pub fn mul_add(b: &mut Builder, x: Value, y: Value, z: Value) -> Value {
    let product = b.alu(FMul, [x, y]);
    b.alu(FAdd, [product, z])
}

/// Of vectors that are equally long, and not empty.
pub fn dot(b: &mut Builder, x: &[Value], y: &[Value]) -> Value {
    let first = b.alu(FMul, [x[0], y[0]]);
    x.iter().zip(y).skip(1).fold(first, |sum, (&x, &y)| mul_add(b, x, y, sum))
}

/// -1, 0 or 1.
pub fn fsign(b: &mut Builder, x: Value) -> Value {
    let [minus_one, zero, one] = [-1.0, 0.0, 1.0].map(|number| b.float(b.width(x), number));
    let (negative, positive) = (b.alu(FLt, [x, zero]), b.alu(FLt, [zero, x]));
    let not_positive = b.alu(Select, [negative, minus_one, x]);
    b.alu(Select, [positive, one, not_positive])
}

/// The remainder with the sign of `y`.
pub fn fmod(b: &mut Builder, x: Value, y: Value) -> Value {
    remainder(b, FFloor, x, y)
}

/// The remainder with the sign of `x`.
pub fn frem(b: &mut Builder, x: Value, y: Value) -> Value {
    remainder(b, FTrunc, x, y)
}

fn remainder(b: &mut Builder, round: AluOp, x: Value, y: Value) -> Value {
    let quotient = b.alu(FDiv, [x, y]);
    let whole = b.alu(round, [quotient]);
    let multiple = b.alu(FMul, [whole, y]);
    fsub(b, x, multiple)
}

pub fn fclamp(b: &mut Builder, x: Value, low: Value, high: Value) -> Value {
    let is = |value, number: f64| b.func().constant(value).is_some_and(|scalar| scalar.float() == number);
    if is(low, 0.0) && is(high, 1.0) {
        return b.alu(FSat, [x]);
    }
    let raised = b.alu(FMax, [x, low]);
    b.alu(FMin, [raised, high])
}

/// 0 below `edge`, otherwise 1.
pub fn step(b: &mut Builder, edge: Value, x: Value) -> Value {
    let [zero, one] = [0.0, 1.0].map(|number| b.float(b.width(x), number));
    let reached = b.alu(FGe, [x, edge]);
    b.alu(Select, [reached, one, zero])
}

pub fn smoothstep(b: &mut Builder, low: Value, high: Value, x: Value) -> Value {
    let (above, range) = (fsub(b, x, low), fsub(b, high, low));
    let fraction = b.alu(FDiv, [above, range]);
    let t = b.alu(FSat, [fraction]);
    let doubled = with_float(b, FMul, t, -2.0);
    let (slope, square) = (with_float(b, FAdd, doubled, 3.0), b.alu(FMul, [t, t]));
    b.alu(FMul, [square, slope])
}

/// Not at 64 bits, like [`log`].
pub fn exp(b: &mut Builder, x: Value) -> Value {
    let scaled = with_float(b, FMul, x, LOG2_E);
    b.alu(FExp2, [scaled])
}

pub fn log(b: &mut Builder, x: Value) -> Value {
    let binary = b.alu(FLog2, [x]);
    with_float(b, FMul, binary, LN_2)
}

/// Builds instructions that no rewrite may assume free of NaN and infinity.
pub fn exactly<T>(b: &mut Builder, build: impl FnOnce(&mut Builder) -> T) -> T {
    let before = core::mem::replace(&mut b.exact, true);
    let built = build(b);
    b.exact = before;
    built
}

pub fn is_nan(b: &mut Builder, x: Value) -> Value {
    exactly(b, |b| b.alu(FNe, [x, x]))
}

pub fn is_infinite(b: &mut Builder, x: Value) -> Value {
    let magnitude = b.alu(FAbs, [x]);
    exactly(b, |b| with_float(b, FEq, magnitude, f64::INFINITY))
}

/// The fraction and the whole part, both with the sign of `x`.
pub fn modf(b: &mut Builder, x: Value) -> (Value, Value) {
    let whole = b.alu(FTrunc, [x]);
    let (fraction, infinite, zero) = (fsub(b, x, whole), is_infinite(b, x), b.float(b.width(x), 0.0));
    (b.alu(Select, [infinite, zero, fraction]), whole)
}

/// A 32-bit float rounded to what a normal half can hold, or to zero.
pub fn quantize_to_half(b: &mut Builder, x: Value) -> Value {
    exactly(b, |b| {
        let half = b.convert(FConvert, W16, x);
        let (rounded, magnitude) = (b.convert(FConvert, W32, half), b.alu(FAbs, [x]));
        let (tiny, zero) = (with_float(b, FLt, magnitude, 1.0 / 16384.0), b.alu_imm(And, x, 1 << 31));
        b.alu(Select, [tiny, zero, rounded])
    })
}

/// Where the exponent lies in the top word of a 32 or 64-bit float, and its bias.
fn exponent_field(width: Width) -> (u64, i64) {
    if width == W64 { (20, 1023) } else { (23, 127) }
}

/// `x` times two to the power of `exponent`, a signed integer of 32 bits.
pub fn ldexp(b: &mut Builder, x: Value, exponent: Value) -> Value {
    let width = b.width(x);
    if width == W16 {
        let wide = b.convert(FConvert, W32, x);
        let scaled = ldexp(b, wide, exponent);
        return b.convert(FConvert, W16, scaled);
    }
    // Two factors reach from the smallest normal number to the largest. Below that, the first is zero.
    let (position, bias) = exponent_field(width);
    let raised = b.alu_imm(IMax, exponent, (-2 * bias) as u64);
    let clamped = b.alu_imm(IMin, raised, 2 * bias as u64);
    let half = b.alu_imm(IShr, clamped, 1);
    [half, b.alu(ISub, [clamped, half])].into_iter().fold(x, |product, part| {
        let biased = b.alu_imm(IAdd, part, bias as u64);
        let (top, zero) = (b.alu_imm(Shl, biased, position), b.u32(0));
        let factor = if width == W64 { b.alu(Pack, [zero, top]) } else { top };
        exactly(b, |b| b.alu(FMul, [product, factor]))
    })
}

/// The significand, from a half up to 1, and the 32-bit exponent. Zero gives zeros.
pub fn frexp(b: &mut Builder, x: Value) -> (Value, Value) {
    let width = b.width(x);
    if width == W16 {
        let wide = b.convert(FConvert, W32, x);
        let (significand, exponent) = frexp(b, wide);
        return (b.convert(FConvert, W16, significand), exponent);
    }
    const DENORMAL_SHIFT: i64 = 64;
    let (position, bias) = exponent_field(width);
    let magnitude = b.alu(FAbs, [x]);
    let denormal = with_float(b, FLt, magnitude, libm::exp2((1 - bias) as f64));
    let scaled = exactly(b, |b| with_float(b, FMul, x, libm::exp2(DENORMAL_SHIFT as f64)));
    let normal = b.alu(Select, [denormal, scaled, x]);
    let top = if width == W64 { b.alu(UnpackHigh, [normal]) } else { normal };
    let field_mask = (2 * bias as u64 + 1) << position;
    let (field, rest) = (b.alu_imm(And, top, field_mask), b.alu_imm(And, top, !field_mask));
    let mut significand = b.alu_imm(Or, rest, (bias as u64 - 1) << position);
    if width == W64 {
        let low = b.convert(UConvert, W32, normal);
        significand = b.alu(Pack, [low, significand]);
    }
    let [if_denormal, if_normal] = [DENORMAL_SHIFT, 0].map(|shift| b.u32((1 - bias - shift) as u32));
    let (biased, correction) = (b.alu_imm(UShr, field, position), b.alu(Select, [denormal, if_denormal, if_normal]));
    let (exponent, is_zero, zero) = (b.alu(IAdd, [biased, correction]), b.alu_imm(IEq, field, 0), b.u32(0));
    (b.alu(Select, [is_zero, normal, significand]), b.alu(Select, [is_zero, zero, exponent]))
}

/// `1 - x * x`
pub fn one_minus_square(b: &mut Builder, x: Value) -> Value {
    let square = b.alu(FMul, [x, x]);
    float_minus(b, 1.0, square)
}
