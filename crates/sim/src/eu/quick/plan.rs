//! Decides whether 32-bit lanes give an instruction's exact result, and how to fetch them.

use std::ops::Range;

use tepui_isa::{Class, CondMod, Detail, Dst, Opcode, Reg, Type};

use super::{Fetch, Modifier, Op, Order, Quick, SIGN, Source, Store};
use crate::eu::exact::Exact;
use crate::eu::gate::writes_flag;
use crate::eu::operand::{Operand, Place, immediate};
use crate::word::{LANES, Lanes, Word, sign_extend};

impl Quick {
    /// The passes that do what `exact` does: one, two, or none if it must run itself.
    pub fn plan(exact: &Exact) -> Vec<Self> {
        let (lanes, half) = (usize::from(exact.inst.exec_size), exact.lanes_per_pass as usize);
        // The validator has refused a first half that overwrites a source of the second.
        if lanes <= LANES {
            return Self::part(exact, 0..lanes).into_iter().collect();
        }
        // The second pass could not fall back on `exact` once the first had run.
        let halves =
            [0..half, half..lanes].map(|part| Self::part(exact, part).filter(|_| exact.inst.predicate.is_none()));
        halves.into_iter().collect::<Option<_>>().unwrap_or_default()
    }

    fn part(exact: &Exact, lanes: Range<usize>) -> Option<Self> {
        let (inst, dst) = (&exact.inst, &exact.dst);
        let fits = |operand: &Operand| operand.ty.size() <= 4 && (exact.raw || operand.ty != Type::HF);
        let plain = !inst.acc_write && inst.dst.write_mask == Dst::XYZW && inst.dst.reg != Reg::Control;
        if !plain || !fits(dst) || !exact.sources.iter().all(fits) || inst.saturate && dst.ty != Type::F {
            return None;
        }
        let op = match exact.precision {
            Some(_) if !exact.raw => float_op(exact)?,
            _ => integer_op(exact)?,
        };
        let compares = matches!(op, Op::Compare(..));
        let condition = match inst.cond.filter(|_| writes_flag(inst) && !compares) {
            Some(cond) if cond == CondMod::Overflow || dst.ty.size() != 4 || exact.raw && dst.ty == Type::F => {
                return None;
            }
            cond => cond.map(|cond| (order_of(dst.ty), cond)),
        };
        let flush = dst.ty == Type::F && !exact.raw && !compares;
        let sources = exact.sources.iter().map(|source| {
            Some(Source { fetch: fetch(source, lanes.clone())?, modifier: modifier(exact, source, op)? })
        });
        Some(Self {
            op,
            gate: exact.gate.part(lanes.start as u32, lanes.len() as u32),
            sources: sources.collect::<Option<_>>()?,
            store: store(dst, lanes)?,
            flush,
            saturate: inst.saturate && flush,
            condition,
            needs_usual_mode: flush || exact.precision.is_some() && !exact.raw,
        })
    }
}

fn order_of(ty: Type) -> Order {
    match ty {
        _ if ty.is_float() => Order::Float,
        _ if ty.is_signed() => Order::Signed,
        _ => Order::Unsigned,
    }
}

fn ordered_op(exact: &Exact, order: Order) -> Option<Op> {
    match (exact.inst.op, exact.inst.cond?) {
        (Opcode::Cmp, cond) => Some(Op::Compare(order, cond)),
        (Opcode::Sel, CondMod::Lt) => Some(Op::Min(order)),
        (Opcode::Sel, CondMod::Ge) => Some(Op::Max(order)),
        _ => None,
    }
}

fn float_op(exact: &Exact) -> Option<Op> {
    let (inst, ty) = (&exact.inst, exact.dst.ty);
    if exact.sources.iter().any(|source| source.element_type() != Type::F) {
        return None;
    }
    Some(match (inst.op, inst.detail) {
        (Opcode::Cmp, _) => ordered_op(exact, Order::Float)?,
        (Opcode::Mov, _) if matches!(ty, Type::D | Type::UD) => Op::FromFloat(order_of(ty)),
        _ if ty != Type::F => return None,
        (Opcode::Mov, _) => Op::Copy,
        (Opcode::Sel, _) if exact.selects() => Op::Select,
        (Opcode::Add, _) => Op::Add,
        (Opcode::Mul, _) => Op::Mul,
        (Opcode::Mad, _) => Op::Mad,
        (Opcode::Lrp, _) => Op::Lerp,
        (Opcode::Pln, _) => Op::Plane,
        (Opcode::Frc, _) => Op::Fraction,
        (Opcode::Rndd, _) => Op::Floor,
        (Opcode::Rndu, _) => Op::Ceil,
        (Opcode::Rnde, _) => Op::Round,
        (Opcode::Rndz, _) => Op::Truncate,
        (_, Detail::Math(function)) if !function.is_integer() => Op::Math(function),
        _ => ordered_op(exact, Order::Float)?,
    })
}

/// The order in which every source keeps its value in 32 bits.
fn integer_order(exact: &Exact) -> Option<Order> {
    let small = |source: &Operand| {
        !source.ty.is_vector()
            && matches!(source.place, Place::Immediate(bits) if bits >> (8 * source.ty.size() - 1) == 0)
    };
    if exact.sources.iter().all(|source| source.ty != Type::UD || small(source)) {
        Some(Order::Signed)
    } else {
        exact.sources.iter().all(|source| !source.ty.is_signed() || small(source)).then_some(Order::Unsigned)
    }
}

fn integer_op(exact: &Exact) -> Option<Op> {
    let converts = exact.dst.ty.is_float() && !exact.raw;
    Some(match exact.inst.op {
        Opcode::Mov if converts => Op::ToFloat(integer_order(exact)?),
        Opcode::Cmp => ordered_op(exact, integer_order(exact)?)?,
        _ if converts => return None,
        Opcode::Mov | Opcode::Not => Op::Copy,
        Opcode::Sel if exact.selects() => Op::Select,
        Opcode::And => Op::And,
        Opcode::Or => Op::Or,
        Opcode::Xor => Op::Xor,
        Opcode::Shl => Op::ShiftLeft,
        Opcode::Asr if exact.sources[0].ty.is_signed() => Op::ShiftSigned,
        Opcode::Shr | Opcode::Asr => Op::ShiftRight,
        Opcode::Add => Op::AddInt,
        Opcode::Mul => Op::MulInt,
        _ => ordered_op(exact, integer_order(exact)?)?,
    })
}

fn modifier(exact: &Exact, source: &Operand, op: Op) -> Option<Modifier> {
    let (negate, abs) = (source.negate, source.abs);
    let sign_if = |condition| if condition { SIGN } else { 0 };
    // Only the low 32 bits of a negated unsigned value are at hand.
    let modular = matches!(op, Op::Copy | Op::AddInt | Op::MulInt) && !source.ty.is_signed() && !abs;
    Some(match exact.inst.op {
        _ if exact.raw => Modifier::None,
        _ if source.ty.is_float() => Modifier::Float { clear: sign_if(abs), flip: sign_if(negate) },
        op if op.class() == Class::Logic && negate != (op == Opcode::Not) => Modifier::Invert,
        op if op.class() == Class::Logic || !negate && !abs => Modifier::None,
        _ if source.ty == Type::D || modular => Modifier::Integer { abs, negate },
        _ => return None,
    })
}

fn is_packed(offsets: &[u16]) -> bool {
    offsets.windows(2).all(|pair| pair[1] == pair[0] + 4)
}

fn padded(offsets: &[u16]) -> [u16; LANES] {
    std::array::from_fn(|lane| offsets[lane % offsets.len()])
}

fn fetch(source: &Operand, lanes: Range<usize>) -> Option<Fetch> {
    let ty = source.element_type();
    let (size, signed) = (ty.size(), ty.is_signed());
    let offsets = &source.offsets[lanes.clone()];
    let dword = |lane: usize| usize::from(offsets[lane] / 4);
    Some(match source.place {
        Place::Immediate(bits) => Fetch::Constant(Box::new(Lanes::from_fn(|lane| {
            let bits = immediate(bits, source.ty, lanes.start + lane) as u32;
            Word::known(if signed { sign_extend(bits, 8 * size) as u32 } else { bits })
        }))),
        Place::Direct if size == 4 && offsets.iter().all(|&at| at == offsets[0]) => Fetch::Scalar(dword(0)),
        Place::Direct if size == 4 && is_packed(offsets) => Fetch::Packed(dword(0)),
        Place::Direct if size == 4 && offsets.chunks(8).all(is_packed) => Fetch::Halves(dword(0), dword(8)),
        Place::Direct => Fetch::Gather { offsets: padded(offsets), size, signed },
        _ => return None,
    })
}

fn store(dst: &Operand, lanes: Range<usize>) -> Option<Store> {
    let (offsets, size) = (&dst.offsets[lanes], dst.ty.size());
    Some(match dst.place {
        Place::Null => Store::Nowhere,
        Place::Direct if size == 4 && offsets.len() > 1 && is_packed(offsets) => {
            Store::Packed(usize::from(offsets[0] / 4))
        }
        Place::Direct => Store::Scatter { offsets: padded(offsets), size },
        _ => return None,
    })
}
