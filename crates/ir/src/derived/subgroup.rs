//! Votes, elections and masks, made from ballots.

use crate::AluOp::*;
use crate::Width::{W1, W32};
use crate::{Builder, Op, SubgroupOp, SystemValue, Value};

pub fn ballot(b: &mut Builder, condition: Value) -> Value {
    b.emit(Op::Subgroup(SubgroupOp::Ballot), W32, &[condition])
}

pub fn subgroup_invocation(b: &mut Builder) -> Value {
    b.emit(Op::System(SystemValue::SubgroupInvocation), W32, &[])
}

pub fn vote_any(b: &mut Builder, condition: Value) -> Value {
    let votes = ballot(b, condition);
    b.alu_imm(INe, votes, 0)
}

pub fn vote_all(b: &mut Builder, condition: Value) -> Value {
    let against = b.alu(Not, [condition]);
    let votes = ballot(b, against);
    b.alu_imm(IEq, votes, 0)
}

/// Whether every invocation has the same `x`, compared as floats if `is_float`.
pub fn vote_equal(b: &mut Builder, x: &[Value], is_float: bool) -> Value {
    let mut same = b.bool(true);
    for &component in x {
        let first = subgroup_op(b, SubgroupOp::ReadFirst, component, None);
        let equal = b.alu(if is_float { FEq } else { IEq }, [component, first]);
        same = b.alu(And, [same, equal]);
    }
    vote_all(b, same)
}

/// True in the lowest active invocation only.
pub fn elect(b: &mut Builder) -> Value {
    let invocation = subgroup_invocation(b);
    let first = subgroup_op(b, SubgroupOp::ReadFirst, invocation, None);
    b.alu(IEq, [invocation, first])
}

/// Any op but a ballot, on booleans too. `invocation` is for a shuffle.
pub fn subgroup_op(b: &mut Builder, op: SubgroupOp, x: Value, invocation: Option<Value>) -> Value {
    if b.width(x) == W1 {
        let word = b.convert(IConvert, W32, x);
        let result = subgroup_op(b, op, word, invocation);
        return b.alu_imm(INe, result, 0);
    }
    match invocation {
        Some(invocation) => b.emit(Op::Subgroup(op), b.width(x), &[x, invocation]),
        None => b.emit(Op::Subgroup(op), b.width(x), &[x]),
    }
}

/// How an invocation's number relates to this invocation's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invocations {
    Equal,
    Below,
    AtOrBelow,
    Above,
    AtOrAbove,
    All,
}

/// A bit for each of those invocations of the subgroup, active or not.
pub fn subgroup_mask(b: &mut Builder, which: Invocations) -> Value {
    let mut shifted = |bits: i32| {
        let (bits, invocation) = (b.u32(bits as u32), subgroup_invocation(b));
        b.alu(Shl, [bits, invocation])
    };
    match which {
        Invocations::Equal => shifted(1),
        Invocations::Below | Invocations::AtOrBelow => {
            let others = shifted(if which == Invocations::Below { -1 } else { -2 });
            b.alu(Not, [others])
        }
        Invocations::Above | Invocations::AtOrAbove => {
            let upward = shifted(if which == Invocations::Above { -2 } else { -1 });
            let all = subgroup_mask(b, Invocations::All);
            b.alu(And, [upward, all])
        }
        Invocations::All => {
            let (ones, size) = (b.u32(u32::MAX), b.emit(Op::System(SystemValue::SubgroupSize), W32, &[]));
            let spare = b.alu(INeg, [size]);
            b.alu(UShr, [ones, spare])
        }
    }
}
