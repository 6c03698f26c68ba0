//! Arithmetic that has no instruction, or one that means a little less.

use super::Values;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W8, W16, W32, W64};
use tepui_ir::{Builder, Func, Value, rewrite};
use tepui_isa::{Opcode, Target};

fn is_rounding(op: AluOp) -> bool {
    matches!(op, FFloor | FCeil | FTrunc | FRoundEven | FFract)
}

/// The operand that counts a bit field's bits, which the hardware takes modulo 32.
fn field_count(op: AluOp, args: &[Value]) -> Option<Value> {
    args.last().copied().filter(|_| matches!(op, UBitExtract | IBitExtract | BitInsert))
}

fn is_math(op: AluOp) -> bool {
    matches!(op, FRcp | FSqrt | FRsq | FExp2 | FLog2 | FPow | FSin | FCos)
}

pub fn is_needed(target: Target, func: &Func, value: Value, op: AluOp) -> bool {
    let (width, args) = (func.width(value), func.args(value));
    let from = func.width(args[0]);
    match op {
        IMul => false,
        _ if is_left_to_software(target, op, width, from) => false,
        FLerp if is_missing(target, op, width) => true,
        UConvert | IConvert => (from, width) == (W8, W64),
        FConvertRtz => (from, width) == (W64, W16) || from < width,
        _ if is_rounding(op) => width != W32,
        _ => match field_count(op, args) {
            Some(count) => func.constant(count).is_none_or(|count| count.bits >= 32),
            None => tepui_opt::needs_expanding(op, width, from),
        },
    }
}

fn is_left_to_software(target: Target, op: AluOp, width: Width, from: Width) -> bool {
    !target.has_64bit_types() && tepui_opt::is_narrowed_directly(op, width, from)
}

/// Whether only other targets have an instruction for it.
fn is_missing(target: Target, op: AluOp, width: Width) -> bool {
    match op {
        FLerp => !target.has_opcode(Opcode::Lrp),
        FPow if !target.has_float_division() => true,
        FDiv => width == W16 && !target.has_half_math(),
        _ => is_math(op) && width == W16 && !target.has_half_math(),
    }
}

/// Comes last and simplifies nothing, since simplifying makes such ops.
pub fn replace_missing(func: &mut Func, target: Target) {
    let missing = |func: &Func, value| Some(func.alu(value)?.0).filter(|&op| is_missing(target, op, func.width(value)));
    if func.body.iter().any(|&value| missing(func, value).is_some()) {
        *func = rewrite(func, false, |rewriter, value, args| {
            let (op, width) = (missing(rewriter.old, value)?, rewriter.old.width(value));
            approximation(&mut rewriter.b, target, op, width, args)
        });
    }
}

/// What `target` computes for an op whose result is only approximate, if that is not the op itself.
pub fn approximation(b: &mut Builder, target: Target, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    if !is_missing(target, op, width) {
        let is_exact = is_left_to_software(target, op, width, b.width(args[0]));
        return if is_exact { None } else { tepui_opt::expand(b, op, width, args) };
    }
    Some(match (op, args) {
        (FLerp, &[x, y, t]) => tepui_opt::fused_lerp(b, x, y, t),
        // A half has too few digits for the logarithm.
        _ if width == W16 => {
            let singles: Values = args.iter().map(|&arg| b.convert(FConvert, W32, arg)).collect();
            let result = approximation(b, target, op, W32, &singles).unwrap_or_else(|| b.alu_at(op, W32, &singles));
            b.convert(FConvert, W16, result)
        }
        _ => {
            let logarithm = b.alu(FLog2, [args[0]]);
            let scaled = b.alu(FMul, [logarithm, args[1]]);
            b.alu(FExp2, [scaled])
        }
    })
}

pub fn lower(b: &mut Builder, target: Target, op: AluOp, width: Width, args: &[Value]) -> Value {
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
        (FConvertRtz, _) => lower(b, target, FConvert, width, args),
        (_, W16) if is_rounding(op) => {
            let single = b.convert(FConvert, W32, args[0]);
            let rounded = b.alu(op, [single]);
            b.convert(FConvert, W16, rounded)
        }
        _ => approximation(b, target, op, width, args).unwrap_or_else(|| b.alu_at(op, width, args)),
    }
}
