//! Conversions that take two steps, and those that round toward zero.

use super::halves;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W8, W16, W32, W64};
use tepui_ir::{Builder, Value};

pub(super) fn convert(b: &mut Builder, op: AluOp, width: Width, x: Value) -> Value {
    let from = b.width(x);
    let (first, second) = match op {
        FConvertRtz => return toward_zero(b, width, x),
        FConvert => return nearest(b, width, x),
        FToU | FToI if width == W8 => return to_byte(b, op, x),
        FToU | FToI => (FConvert, op),
        UToF if from == W8 => (UConvert, op),
        IToF if from == W8 => (IConvert, op),
        // Every integer that a half can hold is exact as a single.
        UToF | IToF => (op, FConvert),
        _ => (op, op),
    };
    let word = b.convert(first, W32, x);
    b.convert(second, width, word)
}

fn nearest(b: &mut Builder, width: Width, x: Value) -> Value {
    let nearer = match (b.width(x), width) {
        (W16, W64) => b.convert(FConvert, W32, x),
        (W64, W16) => single_rounded_to_odd(b, x),
        _ => x,
    };
    b.convert(FConvert, width, nearer)
}

/// Folds the bits that a single lacks into the lowest that it has, so that only the step to half rounds.
fn single_rounded_to_odd(b: &mut Builder, x: Value) -> Value {
    const LOST: u64 = (1 << 29) - 1;
    let [low, high] = halves(b, x);
    let lost = b.alu_imm(And, low, LOST);
    let carried = b.alu_imm(IAdd, lost, LOST);
    let sticky = b.alu(Or, [low, carried]);
    let low = b.alu_imm(And, sticky, !LOST);
    let odd = b.alu(Pack, [low, high]);
    b.convert(FConvert, W32, odd)
}

/// Rounds to nearest, then steps back if that went outward.
fn toward_zero(b: &mut Builder, width: Width, x: Value) -> Value {
    let (from, near) = (b.width(x), nearest(b, width, x));
    if width >= from {
        return near;
    }
    let back = nearest(b, from, near);
    let sizes = [x, back].map(|value| b.alu(FAbs, [value]));
    let (overshot, inward) = (b.alu(FLt, sizes), b.alu_imm(IAdd, near, u64::MAX));
    b.alu(Select, [overshot, inward, near])
}

fn to_byte(b: &mut Builder, op: AluOp, x: Value) -> Value {
    let word = b.convert(op, W32, x);
    let clamped = if op == FToU {
        b.alu_imm(UMin, word, 255)
    } else {
        let capped = b.alu_imm(IMin, word, 127);
        b.alu_imm(IMax, capped, -128i64 as u64)
    };
    b.convert(UConvert, W8, clamped)
}
