//! Arithmetic that has no instruction, or one that means a little less.

use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W8, W16, W32, W64};
use tepui_ir::{Builder, Func, Value};

fn is_rounding(op: AluOp) -> bool {
    matches!(op, FFloor | FCeil | FTrunc | FRoundEven | FFract)
}

/// The operand that counts a bit field's bits, which the hardware takes modulo 32.
fn field_count(op: AluOp, args: &[Value]) -> Option<Value> {
    args.last().copied().filter(|_| matches!(op, UBitExtract | IBitExtract | BitInsert))
}

pub fn is_needed(func: &Func, value: Value, op: AluOp) -> bool {
    let (width, args) = (func.width(value), func.args(value));
    let from = func.width(args[0]);
    match op {
        IMul => false,
        UConvert | IConvert => (from, width) == (W8, W64),
        FConvertRtz => (from, width) == (W64, W16) || from < width,
        _ if is_rounding(op) => width != W32,
        _ => match field_count(op, args) {
            Some(count) => func.constant(count).is_none_or(|count| count.bits >= 32),
            None => tepui_opt::needs_expanding(op, width, from),
        },
    }
}

pub fn lower(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Value {
    if let Some(count) = field_count(op, args) {
        let (field, is_whole) = (b.alu_at(op, W32, args), b.alu_imm(UGe, count, 32));
        return b.alu(Select, [is_whole, args[usize::from(op == BitInsert)], field]);
    }
    b.exact |= op == FConvertRtz || is_rounding(op);
    match (op, b.width(args[0])) {
        // Rounding toward zero twice is the same as once.
        (FConvertRtz, W64) => {
            let single = b.convert(op, W32, args[0]);
            b.convert(op, width, single)
        }
        (FConvertRtz, _) => lower(b, FConvert, width, args),
        (_, W16) if is_rounding(op) => {
            let single = b.convert(FConvert, W32, args[0]);
            let rounded = b.alu(op, [single]);
            b.convert(FConvert, W16, rounded)
        }
        _ => tepui_opt::expand(b, op, width, args).unwrap_or_else(|| b.alu_at(op, width, args)),
    }
}
