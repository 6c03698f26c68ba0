//! Integer functions, and the ops that the IR has only at 32 bits.

use crate::AluOp::*;
use crate::Width::{W32, W64};
use crate::{AluOp, Builder, Value};

/// -1, 0 or 1.
pub fn isign(b: &mut Builder, x: Value) -> Value {
    let raised = b.alu_imm(IMax, x, u64::MAX);
    b.alu_imm(IMin, raised, 1)
}

/// The remainder with the sign of `y`.
pub fn imod(b: &mut Builder, x: Value, y: Value) -> Value {
    if let Some(divisor) = b.func().constant(y).filter(|y| y.signed() > 0 && y.bits.is_power_of_two()) {
        return b.alu_imm(And, x, divisor.bits - 1);
    }
    let remainder = b.alu(IRem, [x, y]);
    let signs = b.alu(Xor, [remainder, y]);
    let conditions = [b.alu_imm(ILt, signs, 0), b.alu_imm(INe, remainder, 0)];
    let (wrong_sign, adjusted) = (b.alu(And, conditions), b.alu(IAdd, [remainder, y]));
    b.alu(Select, [wrong_sign, adjusted, remainder])
}

/// The sum and the carry, which is 0 or 1.
pub fn uadd_carry(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let sum = b.alu(IAdd, [x, y]);
    let carry = b.alu(ULt, [sum, x]);
    (sum, b.convert(UConvert, b.width(x), carry))
}

/// The difference and the borrow, which is 0 or 1.
pub fn usub_borrow(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let borrow = b.alu(ULt, [x, y]);
    (b.alu(ISub, [x, y]), b.convert(UConvert, b.width(x), borrow))
}

pub fn uadd_saturate(b: &mut Builder, x: Value, y: Value) -> Value {
    let room = b.alu(Not, [x]);
    let addend = b.alu(UMin, [y, room]);
    b.alu(IAdd, [x, addend])
}

pub fn iadd_saturate(b: &mut Builder, x: Value, y: Value) -> Value {
    let (width, sum) = (b.width(x), b.alu(IAdd, [x, y]));
    let sign_changes = [x, y].map(|term| b.alu(Xor, [term, sum]));
    let both_changed = b.alu(And, sign_changes);
    let (overflowed, sign) = (b.alu_imm(ILt, both_changed, 0), b.alu_imm(IShr, x, u64::from(width.bits() - 1)));
    let limit = b.alu_imm(Xor, sign, width.mask() >> 1);
    b.alu(Select, [overflowed, limit, sum])
}

fn halves(b: &mut Builder, x: Value) -> [Value; 2] {
    [b.convert(UConvert, W32, x), b.alu(UnpackHigh, [x])]
}

fn on_word(b: &mut Builder, op: AluOp, extend: AluOp, x: Value) -> Value {
    let word = b.convert(extend, W32, x);
    b.alu(op, [word])
}

/// The result has 32 bits, here and in the three searches.
pub fn bit_count(b: &mut Builder, x: Value) -> Value {
    if b.width(x) != W64 {
        return on_word(b, BitCount, UConvert, x);
    }
    let counts = halves(b, x).map(|half| b.alu(BitCount, [half]));
    b.alu(IAdd, counts)
}

/// A search's results in both halves, counted from bit 0. Not finding stays all ones.
fn search_halves(b: &mut Builder, op: AluOp, x: Value) -> [Value; 2] {
    let [low, high] = halves(b, x).map(|half| b.alu(op, [half]));
    [low, b.alu_imm(Or, high, 32)]
}

pub fn find_lsb(b: &mut Builder, x: Value) -> Value {
    if b.width(x) != W64 {
        return on_word(b, FindLsb, UConvert, x);
    }
    let found = search_halves(b, FindLsb, x);
    b.alu(UMin, found)
}

pub fn ufind_msb(b: &mut Builder, x: Value) -> Value {
    if b.width(x) != W64 {
        return on_word(b, UFindMsb, UConvert, x);
    }
    let found = search_halves(b, UFindMsb, x);
    b.alu(IMax, found)
}

pub fn ifind_msb(b: &mut Builder, x: Value) -> Value {
    if b.width(x) != W64 {
        return on_word(b, IFindMsb, IConvert, x);
    }
    let sign = b.alu_imm(IShr, x, 63);
    let differing = b.alu(Xor, [x, sign]);
    ufind_msb(b, differing)
}

pub fn bit_reverse(b: &mut Builder, x: Value) -> Value {
    let width = b.width(x);
    if width == W64 {
        let [low, high] = halves(b, x).map(|half| b.alu(BitReverse, [half]));
        return b.alu(Pack, [high, low]);
    }
    let mut reversed = on_word(b, BitReverse, UConvert, x);
    if width != W32 {
        reversed = b.alu_imm(UShr, reversed, u64::from(32 - width.bits()));
    }
    b.convert(UConvert, width, reversed)
}

/// `if_empty` for a field of no bits, otherwise `field` of how many of 64 bits are left over.
fn long_field(
    b: &mut Builder,
    count: Value,
    if_empty: Value,
    field: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let (empty, spare) = (b.alu_imm(IEq, count, 0), b.alu(INeg, [count]));
    let result = field(b, spare);
    b.alu(Select, [empty, if_empty, result])
}

/// `offset` and `count` have 32 bits, here and in [`bit_insert`].
pub fn bit_extract(b: &mut Builder, signed: bool, x: Value, offset: Value, count: Value) -> Value {
    let width = b.width(x);
    if width == W64 {
        let zero = b.constant(W64, 0);
        return long_field(b, count, zero, |b, spare| {
            let above = b.alu(ISub, [spare, offset]);
            let on_top = b.alu(Shl, [x, above]);
            b.alu(if signed { IShr } else { UShr }, [on_top, spare])
        });
    }
    let word = b.convert(UConvert, W32, x);
    let field = b.alu(if signed { IBitExtract } else { UBitExtract }, [word, offset, count]);
    b.convert(UConvert, width, field)
}

pub fn bit_insert(b: &mut Builder, base: Value, insert: Value, offset: Value, count: Value) -> Value {
    let width = b.width(base);
    if width == W64 {
        return long_field(b, count, base, |b, spare| {
            let ones = b.constant(W64, u64::MAX);
            let low_mask = b.alu(UShr, [ones, spare]);
            let [mask, shifted] = [low_mask, insert].map(|bits| b.alu(Shl, [bits, offset]));
            let differing = b.alu(Xor, [base, shifted]);
            let flipped = b.alu(And, [differing, mask]);
            b.alu(Xor, [base, flipped])
        });
    }
    let [base, insert] = [base, insert].map(|x| b.convert(UConvert, W32, x));
    let word = b.alu(BitInsert, [base, insert, offset, count]);
    b.convert(UConvert, width, word)
}
