//! Decides whether 32-bit lanes give an instruction's exact result, and lists the micro-operations.

use std::ops::Range;

use tepui_isa::{Class, CondMod, Detail, Dst, MathFn, Opcode, Reg, Type};

use super::ops::{Elements, Op, Order, SIGN};
use super::{Input, Micro, Quick};
use crate::eu::exact::Exact;
use crate::eu::operand::{Operand, Place, immediate};
use crate::eu::registers::temporary;
use crate::word::{LANES, all_if, sign_extend};

/// The temporary registers: one for each source, and these.
const RESULT: usize = temporary(3);
const DISCARDED: usize = temporary(4);

impl Quick {
    /// The passes that do what `exact` does: one, two, or none if it must run itself.
    pub fn plan(exact: &Exact) -> Vec<Self> {
        let lanes = usize::from(exact.inst.exec_size);
        if lanes <= LANES {
            return Vec::from_iter(Planner::plan(exact, 0..lanes));
        }
        // The second pass could not fall back on `exact` once the first had run.
        let halves =
            [0..LANES, LANES..lanes].map(|half| Planner::plan(exact, half).filter(|_| exact.inst.predicate.is_none()));
        halves.into_iter().collect::<Option<_>>().unwrap_or_default()
    }
}

impl Input {
    fn vector(dword: usize) -> Self {
        Self { dword, vector: u32::MAX, ..Self::default() }
    }
}

struct Planner<'a> {
    exact: &'a Exact,
    lanes: Range<usize>,
    micros: Vec<Micro>,
}

impl Planner<'_> {
    fn plan(exact: &Exact, lanes: Range<usize>) -> Option<Quick> {
        let (inst, dst) = (&exact.inst, &exact.dst);
        let fits = |operand: &Operand| operand.ty.size() <= 4 && (exact.raw || operand.ty != Type::HF);
        let plain = !inst.acc_write && inst.dst.write_mask == Dst::XYZW && inst.dst.reg != Reg::Control;
        if !plain || !fits(dst) || !exact.sources.iter().all(fits) || inst.saturate && dst.ty != Type::F {
            return None;
        }
        let on_floats = exact.precision.is_some() && !exact.raw;
        let gate = exact.gate.part(lanes.start as u32, lanes.len() as u32);
        let mut planner = Planner { exact, lanes, micros: Vec::new() };
        planner.lower(if on_floats { float_op(exact)? } else { integer_op(exact)? })?;
        let needs_usual_mode = on_floats || dst.ty == Type::F && (!exact.raw || inst.cond.is_some());
        Some(Quick { gate, micros: planner.micros, selects: exact.selects(), needs_usual_mode })
    }

    fn push(&mut self, op: Op, sources: &[Input], output: usize) -> Input {
        let inputs = std::array::from_fn(|index| sources.get(index).copied().unwrap_or_default());
        self.micros.push(Micro { op, inputs, output });
        Input::vector(output)
    }

    fn lower(&mut self, op: Op) -> Option<()> {
        let (inst, dst) = (&self.exact.inst, &self.exact.dst);
        let direct = self.packed(dst);
        let (output, compares) = (direct.unwrap_or(RESULT), inst.op == Opcode::Cmp);
        let inputs = if op == Op::Plane {
            let [plane, coordinates] = [0, 1].map(|index| usize::from(self.exact.sources[index].offsets[0] / 4));
            (self.lanes.start == 0).then_some(vec![Input::vector(plane), Input::vector(coordinates)])?
        } else {
            (0..self.exact.sources.len()).map(|index| self.input(index, &op)).collect::<Option<_>>()?
        };
        let flushes = op == Op::Select && dst.ty == Type::F && !self.exact.raw;
        let result = self.push(op, &inputs, output);
        if !compares && (inst.saturate || flushes) {
            self.push(if inst.saturate { Op::Saturate } else { Op::Flush }, &[result], output);
        }
        if let Some(cond) = inst.cond.filter(|_| inst.writes_flag() && !compares) {
            let test = match (cond, order_of(dst.ty)) {
                _ if cond == CondMod::Overflow || dst.ty.size() != 4 => return None,
                (CondMod::Eq | CondMod::Ne, Order::Signed | Order::Unsigned) => {
                    Op::TestZero { equal: cond == CondMod::Eq }
                }
                (_, order) => Op::compare(order, cond),
            };
            self.push(test, &[result], DISCARDED);
        }
        if direct.is_none() && dst.place != Place::Null {
            self.push(Op::Scatter(self.elements(dst)?), &[result], DISCARDED);
        }
        Some(())
    }

    /// The first of an operand's dwords, if they lie side by side.
    fn packed(&self, operand: &Operand) -> Option<usize> {
        let offsets = &operand.offsets[self.lanes.clone()];
        let packed = operand.place == Place::Direct
            && operand.ty.size() == 4
            && offsets.windows(2).all(|pair| pair[1] == pair[0] + 4);
        packed.then_some(usize::from(offsets[0] / 4))
    }

    fn elements(&self, operand: &Operand) -> Option<Box<Elements>> {
        let offsets = std::array::from_fn(|lane| operand.offsets[self.lanes.start + lane % self.lanes.len()]);
        (operand.place == Place::Direct)
            .then(|| Box::new(Elements { offsets, size: operand.ty.size(), signed: operand.ty.is_signed() }))
    }

    fn fetch(&mut self, source: &Operand, temporary: usize) -> Option<Input> {
        let (ty, offsets) = (source.ty.element(), &source.offsets[self.lanes.clone()]);
        Some(match (source.place, self.packed(source)) {
            (Place::Immediate(bits), _) => {
                let lanes: [u32; LANES] = std::array::from_fn(|lane| {
                    let bits = immediate(bits, source.ty, self.lanes.start + lane) as u32;
                    if ty.is_signed() { sign_extend(bits, 8 * ty.size()) as u32 } else { bits }
                });
                if source.ty.is_vector() {
                    self.push(Op::Constant(Box::new(lanes)), &[], temporary)
                } else {
                    Input { constant: lanes[0], ..Input::default() }
                }
            }
            (_, Some(dword)) => Input::vector(dword),
            (Place::Direct, _) if ty.size() == 4 && offsets.iter().all(|&at| at == offsets[0]) => {
                Input { dword: usize::from(offsets[0] / 4), scalar: u32::MAX, ..Input::default() }
            }
            _ => self.push(Op::Gather(self.elements(source)?), &[], temporary),
        })
    }

    /// Source `index` of `op`, with its modifiers.
    fn input(&mut self, index: usize, op: &Op) -> Option<Input> {
        let (source, opcode) = (&self.exact.sources[index], self.exact.inst.op);
        let mut input = self.fetch(source, temporary(index))?;
        if source.ty.is_float() {
            return Some(Input { clear: all_if(source.abs) & SIGN, flip: all_if(source.negate) & SIGN, ..input });
        }
        if opcode.class() == Class::Logic {
            return Some(Input { flip: all_if(source.negate != (opcode == Opcode::Not)), ..input });
        }
        // Only the low 32 bits of a negated unsigned value are at hand.
        let modular = matches!(op, Op::Copy | Op::AddInt | Op::MulInt) && !source.ty.is_signed() && !source.abs;
        for (modifier, applies) in [(Op::Abs, source.abs), (Op::Negate, source.negate)] {
            if applies {
                input = (source.ty == Type::D || modular).then(|| self.push(modifier, &[input], temporary(index)))?;
            }
        }
        Some(input)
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
        (Opcode::Cmp, cond) => Some(Op::compare(order, cond)),
        (Opcode::Sel, cond @ (CondMod::Lt | CondMod::Ge)) => Some(Op::extreme(order, cond == CondMod::Lt)),
        _ => None,
    }
}

fn float_op(exact: &Exact) -> Option<Op> {
    let (inst, ty) = (&exact.inst, exact.dst.ty);
    if exact.sources.iter().any(|source| source.ty.element() != Type::F) {
        return None;
    }
    Some(match (inst.op, inst.detail) {
        (Opcode::Cmp, _) => ordered_op(exact, Order::Float)?,
        (Opcode::Mov, _) if ty == Type::D => Op::ToSigned,
        (Opcode::Mov, _) if ty == Type::UD => Op::ToUnsigned,
        _ if ty != Type::F => return None,
        (Opcode::Mov, _) => Op::Flush,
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
        (_, Detail::Math(MathFn::Inv)) => Op::Inverse,
        (_, Detail::Math(MathFn::Sqrt)) => Op::Root,
        (_, Detail::Math(MathFn::Rsqrt)) => Op::InverseRoot,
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
        Opcode::Mov if converts && integer_order(exact)? == Order::Signed => Op::FromSigned,
        Opcode::Mov if converts => Op::FromUnsigned,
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
