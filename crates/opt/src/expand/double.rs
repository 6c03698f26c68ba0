//! Division, roots and rounding of doubles.
//!
//! Division and roots scale by a power of two into the range of a single, guess there, and refine with Newton's method
//! (Markstein, "Software Division and Square Root Using Goldschmidt's Algorithms").

use super::{in_single, less_product};
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::W64;
use tepui_ir::{Builder, Value};

/// The high half of a double with this biased exponent.
const fn exponent(biased: u32) -> u32 {
    biased << 20
}

fn from_high_half(b: &mut Builder, high: Value) -> Value {
    let zero = b.u32(0);
    b.alu(Pack, [zero, high])
}

fn subtracted_from(b: &mut Builder, minuend: u32, x: Value) -> Value {
    let minuend = b.u32(minuend);
    b.alu(ISub, [minuend, x])
}

/// Refining turns an infinite or zero guess, which is already right, into NaN.
fn unless_nan(b: &mut Builder, refined: Value, guess: Value) -> Value {
    let is_number = b.alu(FEq, [refined, refined]);
    b.alu(Select, [is_number, refined, guess])
}

/// Without a dividend, the reciprocal.
pub(super) fn divide(b: &mut Builder, dividend: Option<Value>, divisor: Value) -> Value {
    let high = b.alu(UnpackHigh, [divisor]);
    let power = b.alu_imm(And, high, exponent(0x7ff).into());
    let inverse_power = subtracted_from(b, exponent(0x7fd), power);
    let inverse_power = b.alu_imm(IMax, inverse_power, exponent(1).into());
    let scale = from_high_half(b, inverse_power);
    let divisor = b.alu(FMul, [divisor, scale]);

    let (one, guess) = (b.float(W64, 1.0), in_single(b, FRcp, divisor));
    let refined = (0..2).fold(guess, |reciprocal, _| {
        let error = less_product(b, one, divisor, reciprocal);
        b.alu(FFma, [reciprocal, error, reciprocal])
    });
    let reciprocal = unless_nan(b, refined, guess);
    let Some(dividend) = dividend else { return b.alu(FMul, [reciprocal, scale]) };

    let dividend = b.alu(FMul, [dividend, scale]);
    let quotient = b.alu(FMul, [dividend, reciprocal]);
    let remainder = less_product(b, dividend, divisor, quotient);
    let corrected = b.alu(FFma, [remainder, reciprocal, quotient]);
    // A remainder of zero would lose the sign of a zero quotient, and NaN comes of an infinity.
    let (size, zero) = (b.alu(FAbs, [corrected]), b.float(W64, 0.0));
    let is_ordinary = b.alu(FLt, [zero, size]);
    b.alu(Select, [is_ordinary, corrected, quotient])
}

/// `fsqrt` or `frsq`.
pub(super) fn root(b: &mut Builder, op: AluOp, x: Value) -> Value {
    let high = b.alu(UnpackHigh, [x]);
    let halved = b.alu_imm(UShr, high, 1);
    let half_power = b.alu_imm(And, halved, exponent(0x3ff).into());
    let inverse_power = subtracted_from(b, exponent(0x5fe), half_power);
    let scale = from_high_half(b, inverse_power);
    let scaled = (0..2).fold(x, |x, _| b.alu(FMul, [x, scale]));

    let (half, guess) = (b.float(W64, 0.5), in_single(b, FRsq, scaled));
    let [root, half_inverse] = [scaled, half].map(|factor| b.alu(FMul, [factor, guess]));
    let error = less_product(b, half, half_inverse, root);
    let [root, half_inverse, inverse] = [root, half_inverse, guess].map(|rough| b.alu(FFma, [rough, error, rough]));
    if op == FRsq {
        let half_root = b.alu(FMul, [scaled, half_inverse]);
        let error = less_product(b, half, half_root, inverse);
        let refined = b.alu(FFma, [inverse, error, inverse]);
        let inverse = unless_nan(b, refined, guess);
        return b.alu(FMul, [inverse, scale]);
    }
    let remainder = less_product(b, scaled, root, root);
    let root = b.alu(FFma, [remainder, half_inverse, root]);
    let power = b.alu_imm(IAdd, half_power, exponent(0x200).into());
    let scale = from_high_half(b, power);
    let root = b.alu(FMul, [root, scale]);
    let fixed_points = [0.0, f64::INFINITY].map(|point| b.alu_imm(FEq, x, point.to_bits()));
    let is_own_root = b.alu(Or, fixed_points);
    b.alu(Select, [is_own_root, x, root])
}

/// Clears the bits of the fraction.
pub(super) fn truncate(b: &mut Builder, x: Value) -> Value {
    let high = b.alu(UnpackHigh, [x]);
    let shifted = b.alu_imm(UShr, high, 20);
    let biased = b.alu_imm(And, shifted, 0x7ff);
    let fraction_bits = subtracted_from(b, 1023 + 52, biased);
    let fraction_bits = b.alu_imm(IMax, fraction_bits, 0);
    let (below_one, all_but_sign) = (b.alu_imm(ULt, biased, 1023), b.u32(63));
    let cleared = b.alu(Select, [below_one, all_but_sign, fraction_bits]);
    let ones = b.constant(W64, u64::MAX);
    let mask = b.alu(Shl, [ones, cleared]);
    b.alu(And, [x, mask])
}

/// `ffloor`, `fceil` or `ffract`.
pub(super) fn floor_or_ceiling(b: &mut Builder, op: AluOp, x: Value) -> Value {
    let whole = truncate(b, x);
    let (order, step) = if op == FCeil { ([whole, x], 1.0f64) } else { ([x, whole], -1.0) };
    let (wrong_side, stepped) = (b.alu(FLt, order), b.alu_imm(FAdd, whole, step.to_bits()));
    let rounded = b.alu(Select, [wrong_side, stepped, whole]);
    if op != FFract {
        return rounded;
    }
    let negated = b.alu(FNeg, [rounded]);
    b.alu(FAdd, [x, negated])
}

/// Adding 2^52 leaves no room for a fraction. The correction is for shaders whose additions round toward zero.
pub(super) fn round_even(b: &mut Builder, x: Value) -> Value {
    const NO_FRACTION: f64 = (1u64 << 52) as f64;
    let size = b.alu(FAbs, [x]);
    let pushed = b.alu_imm(FAdd, size, NO_FRACTION.to_bits());
    let whole = b.alu_imm(FAdd, pushed, (-NO_FRACTION).to_bits());

    let negated = b.alu(FNeg, [whole]);
    let rest = b.alu(FAdd, [size, negated]);
    let (odd, just_over_half) = (b.alu_imm(And, pushed, 1), b.constant(W64, 0.5f64.to_bits() + 1));
    let threshold = b.alu(Xor, [odd, just_over_half]);
    let (too_low, next) = (b.alu(FGe, [rest, threshold]), b.alu_imm(FAdd, whole, 1.0f64.to_bits()));
    let whole = b.alu(Select, [too_low, next, whole]);

    let sign = b.alu_imm(And, x, 1 << 63);
    let signed = b.alu(Or, [whole, sign]);
    let has_fraction = b.alu_imm(FLt, size, NO_FRACTION.to_bits());
    b.alu(Select, [has_fraction, signed, x])
}
