//! Division by constants (Granlund and Montgomery, "Division by Invariant Integers using Multiplication").

use tepui_ir::AluOp::{self, *};
use tepui_ir::{Builder, Scalar, Value, Width};

/// `op` is a division or a remainder. If it is unsigned, `x` is at most `max`. The divisor is not zero.
pub(crate) fn divide_by_constant(b: &mut Builder, op: AluOp, x: Value, max: u64, divisor: Scalar) -> Value {
    let is_signed = matches!(op, IDiv | IRem);
    if divisor.width < Width::W32 {
        let wide = b.convert(if is_signed { IConvert } else { UConvert }, Width::W32, x);
        let bits = if is_signed { divisor.signed() as u64 } else { divisor.bits };
        let result = divide_by_constant(b, op, wide, max, Scalar::new(Width::W32, bits));
        return b.convert(UConvert, divisor.width, result);
    }
    if !is_signed && divisor.bits.is_power_of_two() {
        return b.alu_imm(op, x, divisor.bits);
    }
    let size = if is_signed { divisor.signed().unsigned_abs() } else { divisor.bits };
    let quotient = if is_signed { signed(b, x, size) } else { unsigned(b, x, max, size) };
    match op {
        UMod | IRem => {
            let multiple = b.alu_imm(IMul, quotient, size);
            b.alu(ISub, [x, multiple])
        }
        IDiv if divisor.signed() < 0 => b.alu(INeg, [quotient]),
        _ => quotient,
    }
}

/// The least `shift`, from `least` up, and its `factor`, with `x / divisor == x * factor >> shift` for `x` up to `max`.
fn magic(divisor: u64, max: u64, least: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut shift = least;
    loop {
        let below_power = u128::MAX.unbounded_shr(128 - shift);
        let error = divisor - 1 - below_power % divisor;
        if error * u128::from(max) <= below_power {
            return (below_power / divisor + 1, shift);
        }
        shift += 1;
    }
}

fn unsigned(b: &mut Builder, x: Value, max: u64, divisor: u64) -> Value {
    let width = b.width(x);
    if max < divisor {
        return b.constant(width, 0);
    }
    let (factor, shift) = magic(divisor, max, 0);
    if shift < width.bits() && factor.saturating_mul(max.into()) <= width.mask().into() {
        let product = b.alu_imm(IMul, x, factor as u64);
        return b.alu_imm(UShr, product, shift.into());
    }
    let (factor, shift) = magic(divisor, max, width.bits());
    let (shift, zeros) = (u64::from(shift - width.bits()), divisor.trailing_zeros());
    let fits = factor <= width.mask().into();
    if !fits && zeros > 0 {
        let smaller = b.alu_imm(UShr, x, zeros.into());
        return unsigned(b, smaller, max >> zeros, divisor >> zeros);
    }
    let high = b.alu_imm(UMulHigh, x, factor as u64);
    if fits {
        return b.alu_imm(UShr, high, shift);
    }
    // The factor's top bit did not fit: add `x` for it, halved so that the sum cannot overflow.
    let difference = b.alu(ISub, [x, high]);
    let half = b.alu_imm(UShr, difference, 1);
    let mean = b.alu(IAdd, [half, high]);
    b.alu_imm(UShr, mean, shift - 1)
}

fn signed(b: &mut Builder, x: Value, size: u64) -> Value {
    let bits = b.width(x).bits();
    if size == 1 {
        return x;
    }
    let sign = b.alu_imm(IShr, x, (bits - 1).into());
    if size.is_power_of_two() {
        let bias = b.alu_imm(UShr, if size == 2 { x } else { sign }, (bits - size.ilog2()).into());
        let biased = b.alu(IAdd, [x, bias]);
        return b.alu_imm(IShr, biased, size.ilog2().into());
    }
    let (factor, shift) = magic(size, 1 << (bits - 1), bits);
    let mut high = b.alu_imm(IMulHigh, x, factor as u64);
    if factor >> (bits - 1) != 0 {
        high = b.alu(IAdd, [high, x]);
    }
    let floor = b.alu_imm(IShr, high, (shift - bits).into());
    b.alu(ISub, [floor, sign])
}
