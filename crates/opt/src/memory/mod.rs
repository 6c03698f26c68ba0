//! Passes over loads and stores, and what they share: addresses, and when two may meet.

mod group;
mod locals;
mod merge;
mod overwritten;
mod remember;

pub(crate) use locals::promote_locals;
pub(crate) use merge::merge_accesses;
pub(crate) use overwritten::drop_overwritten_stores;
pub(crate) use remember::Remembered;

use core::ops::Range;
use tepui_ir::{AluOp, Builder, Func, Op, Scalar, Space, Value};

/// Addresses with the same origin differ by a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Origin {
    space: Space,
    index: Value,
    base: Option<Value>,
}

/// Splits a value into a variable and a constant part.
fn split_offset(func: &Func, offset: Value) -> (Option<Value>, i64) {
    match (func.constant(offset), func.alu(offset)) {
        (Some(constant), _) => (None, constant.signed()),
        (_, Some((AluOp::IAdd, &[base, rest]))) => {
            func.constant(rest).map_or((Some(offset), 0), |constant| (Some(base), constant.signed()))
        }
        _ => (Some(offset), 0),
    }
}

/// Moves the constants in an offset to one outermost addition, so that neighbours share the rest.
pub(crate) fn normalize_offset(b: &mut Builder, offset: Value) -> Value {
    const DEPTH: u32 = 6;
    match extract_constant(b, offset, DEPTH) {
        (base, 0) => base,
        (base, constant) => b.alu_imm(AluOp::IAdd, base, constant),
    }
}

fn extract_constant(b: &mut Builder, value: Value, depth: u32) -> (Value, u64) {
    use AluOp::{IAdd, IMul, ISub, Shl};
    let Some((op @ (IAdd | ISub | IMul | Shl), &[x, y])) = b.func().alu(value).filter(|_| depth > 0) else {
        return (value, 0);
    };
    let (width, factor) = (b.width(value), b.func().constant(y));
    if factor.is_none() && matches!(op, IMul | Shl) {
        return (value, 0);
    }
    let (base, constant) = extract_constant(b, x, depth - 1);
    let (other, second) = match factor {
        Some(term) if op == IAdd => return (base, constant.wrapping_add(term.bits)),
        Some(factor) if op != ISub => (y, factor.bits),
        _ => extract_constant(b, y, depth - 1),
    };
    if (base, other) == (x, y) {
        return (value, 0);
    }
    let operands = [Scalar::new(width, constant), Scalar::new(b.width(y), second)];
    (b.alu(op, [base, other]), op.eval(width, &operands).bits)
}

/// The origin and the constant offset of an access with these operands.
fn address(func: &Func, space: Space, args: &[Value]) -> (Origin, i64) {
    // Offsets so far apart could meet by wrapping around.
    const FAR: u64 = 1 << 30;
    let (base, offset) = split_offset(func, args[1]);
    let (base, offset) = if offset.unsigned_abs() < FAR { (base, offset) } else { (Some(args[1]), 0) };
    (Origin { space, index: args[0], base }, offset)
}

/// Of bytes from one origin.
fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}

/// Any two buffers may be the same memory.
fn may_alias(a: Space, b: Space) -> bool {
    let is_buffer = |space| matches!(space, Space::Storage(_) | Space::Global);
    a == b || (is_buffer(a) && is_buffer(b))
}

/// Whether an instruction may change what a load from `space` gives.
fn may_change(op: &Op, space: Space) -> bool {
    match op {
        Op::Store(access) | Op::Atomic(access, _) => may_alias(access.space, space),
        Op::ImageStore(_) | Op::ImageAtomic(..) => may_alias(Space::Global, space),
        Op::Barrier(_) => !matches!(space, Space::Local(_)),
        _ => false,
    }
}

fn size_of_access(func: &Func, value: Value) -> u32 {
    match &func.args(value)[2..] {
        [] => func.width(value).bytes() * u32::from(func[value].ty.components),
        data => func.width(data[0]).bytes() * data.len() as u32,
    }
}
