//! Multiplication and division at widths other than 32.

use super::{halves, in_single, less_product};
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{W32, W64};
use tepui_ir::{Builder, Value};

/// An op on 8 or 16 bits, done in 32.
pub(super) fn widened(b: &mut Builder, op: AluOp, x: Value, y: Value) -> Value {
    let width = b.width(x);
    let extend = if matches!(op, IDiv | IRem | IMulHigh) { IConvert } else { UConvert };
    let operands = [x, y].map(|operand| b.convert(extend, W32, operand));
    let wide = if matches!(op, UMulHigh | IMulHigh) {
        let product = b.alu(IMul, operands);
        b.alu_imm(UShr, product, width.bits().into())
    } else {
        b.alu(op, operands)
    };
    b.convert(UConvert, width, wide)
}

/// The 32-bit value that `x` extends the sign of.
fn signed_word(b: &mut Builder, x: Value) -> Option<Value> {
    match (b.func().alu(x), b.func().constant(x)) {
        (Some((IConvert, &[word])), _) if b.width(word) == W32 => Some(word),
        (_, Some(scalar)) => i32::try_from(scalar.signed()).ok().map(|word| b.u32(word as u32)),
        _ => None,
    }
}

fn whole_product(b: &mut Builder, high: AluOp, words: [Value; 2]) -> Value {
    let parts = [IMul, high].map(|op| b.alu(op, words));
    b.alu(Pack, parts)
}

pub fn multiply(b: &mut Builder, x: Value, y: Value) -> Value {
    if let (Some(x), Some(y)) = (signed_word(b, x), signed_word(b, y)) {
        return whole_product(b, IMulHigh, [x, y]);
    }
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|operand| halves(b, operand));
    let [low, mut high] = [IMul, UMulHigh].map(|op| b.alu(op, [x_low, y_low]));
    for pair in [[x_low, y_high], [x_high, y_low]] {
        let cross = b.alu(IMul, pair);
        high = b.alu(IAdd, [high, cross]);
    }
    b.alu(Pack, [low, high])
}

/// Long multiplication in 32-bit digits (Warren, "Hacker's Delight", 8-2 and 8-3).
pub fn multiply_high(b: &mut Builder, op: AluOp, x: Value, y: Value) -> Value {
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|operand| halves(b, operand));
    let plus_word = |b: &mut Builder, sum: Value, word: Value| {
        let word = b.convert(UConvert, W64, word);
        b.alu(IAdd, [sum, word])
    };
    let product_plus = |b: &mut Builder, words: [Value; 2], word: Value| {
        let product = whole_product(b, UMulHigh, words);
        plus_word(b, product, word)
    };
    let carry = b.alu(UMulHigh, [x_low, y_low]);
    let first = product_plus(b, [x_high, y_low], carry);
    let [first_low, first_high] = halves(b, first);
    let second = product_plus(b, [x_low, y_high], first_low);
    let second_high = b.alu(UnpackHigh, [second]);
    let top = product_plus(b, [x_high, y_high], first_high);
    let mut high = plus_word(b, top, second_high);
    if op == IMulHigh {
        for (signed, other) in [(x, y), (y, x)] {
            let sign = b.alu_imm(IShr, signed, 63);
            let excess = b.alu(And, [sign, other]);
            high = b.alu(ISub, [high, excess]);
        }
    }
    high
}

pub(super) fn divide(b: &mut Builder, op: AluOp, x: Value, y: Value) -> Value {
    let signed = matches!(op, IDiv | IRem);
    let [dividend, divisor] = [x, y].map(|operand| if signed { b.alu(IAbs, [operand]) } else { operand });
    let (quotient, remainder) = divide_unsigned(b, dividend, divisor);
    let (magnitude, sign) = match op {
        UDiv => return quotient,
        UMod => return remainder,
        IDiv => (quotient, b.alu(Xor, [x, y])),
        _ => (remainder, x),
    };
    let sign = b.alu(UnpackHigh, [sign]);
    let (negative, negated) = (b.alu_imm(ILt, sign, 0), b.alu(INeg, [magnitude]));
    b.alu(Select, [negative, negated, magnitude])
}

/// Multiplies twice by a reciprocal that is good to 40 bits and never too large. The quotient is then short by 0 or 1.
fn divide_unsigned(b: &mut Builder, dividend: Value, divisor: Value) -> (Value, Value) {
    let real_divisor = b.convert(UToF, W64, divisor);
    let guess = in_single(b, FRcp, real_divisor);
    let nearly_one = b.float(W64, 1.0 - 1.0 / (1u64 << 45) as f64);
    let error = less_product(b, nearly_one, real_divisor, guess);
    let reciprocal = b.alu(FFma, [guess, error, guess]);

    let mut remainder = dividend;
    let parts = [(); 2].map(|()| {
        let real = b.convert(UToF, W64, remainder);
        let part = b.alu(FMul, [real, reciprocal]);
        let part = b.convert(FToU, W64, part);
        let taken = multiply(b, part, divisor);
        remainder = b.alu(ISub, [remainder, taken]);
        part
    });
    let quotient = b.alu(IAdd, parts);
    let short = b.alu(UGe, [remainder, divisor]);
    let (more, less) = (b.alu_imm(IAdd, quotient, 1), b.alu(ISub, [remainder, divisor]));
    (b.alu(Select, [short, more, quotient]), b.alu(Select, [short, less, remainder]))
}
