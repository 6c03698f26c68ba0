//! Any ALU instruction, a lane at a time: sources, modifiers, conversion, saturation and the condition.

use std::cmp::Ordering;

use tepui_isa::{Class, CondMod, Detail, GRF_BYTES, Inst, MathFn, Opcode, Reg, Src, Type};

use super::float::{self, FloatMode};
use super::gate::Gate;
use super::integer::{self, Int};
use super::operand::{Operand, Place};
use super::registers::{CONTROL, Cell};
use super::thread::Thread;
use crate::fault::{Result, bail, ensure, fault};
use crate::word::{Word, low_bits, ones};

/// `pln` has the most.
const MAX_SOURCES: usize = 5;

pub struct Exact {
    pub inst: Inst,
    pub gate: Gate,
    pub dst: Operand,
    /// With those that the instruction does not name.
    pub sources: Vec<Operand>,
    /// Where the accumulator is written besides the destination.
    accumulator: Option<Operand>,
    /// The precision of the operation, unless it is on integers.
    pub precision: Option<Type>,
    /// Whether a source goes to the destination bit for bit, denormal or not.
    pub raw: bool,
    /// How many lanes read their sources before any of them writes.
    pub lanes_per_pass: u32,
}

#[derive(Clone, Copy)]
enum Value {
    Int(Int),
    Float { value: f64, unknown: bool },
}

/// What one lane produces. `flag` has one bit.
#[derive(Clone, Copy, Default)]
struct Outcome {
    dst: Cell,
    accumulator: Cell,
    flag: Word,
}

impl Exact {
    pub fn new(inst: &Inst) -> Result<Self> {
        let (gate, lanes) = (Gate::new(inst)?, usize::from(inst.exec_size));
        let dst = Operand::destination(&inst.dst, lanes)?;
        let sources = sources(inst)?;
        let floats = sources.iter().map(|source| source.ty.element()).filter(|ty| ty.is_float());
        let precision =
            floats.max_by_key(|ty| ty.size()).map(|ty| if ty == Type::HF && dst.ty == Type::F { Type::F } else { ty });
        let copies = inst.op == Opcode::Mov || inst.op == Opcode::Sel && inst.cond.is_none() || inst.op == Opcode::Csel;
        let plain = |source: &Operand| source.ty.element() == dst.ty && !source.negate && !source.abs;
        let raw = copies && !inst.saturate && sources.iter().take(2).all(plain);
        let writes_accumulator = inst.acc_write || matches!(inst.op, Opcode::Addc | Opcode::Subb);
        let accumulator = writes_accumulator.then(|| Operand::accumulator(dst.ty, lanes)).transpose()?;
        // An instruction that writes two registers runs as two halves.
        let two_registers = inst.dst.lane_offset(lanes as u32 - 1) >= GRF_BYTES;
        let lanes_per_pass = if lanes == 32 || two_registers && lanes > 1 { lanes / 2 } else { lanes } as u32;
        ensure!(inst.cond != Some(CondMod::Overflow) || precision.is_none(), "overflow of floats is not modelled");
        ensure!(inst.detail != Detail::Math(MathFn::IntDivRem), "a quotient with its remainder is not modelled");
        Ok(Self { inst: *inst, gate, dst, sources, accumulator, precision, raw, lanes_per_pass })
    }

    /// Whether the predicate chooses a source, and does not disable lanes.
    pub fn selects(&self) -> bool {
        self.inst.op == Opcode::Sel && self.inst.cond.is_none()
    }

    pub fn run(&self, thread: &mut Thread) -> Result {
        let write_mask = u32::from(self.inst.dst.write_mask & 0xf) * 0x1111_1111;
        let enabled = self.gate.enabled(thread.channels.active) & write_mask;
        let predicate = self.gate.predicate(&thread.registers);
        let running = if self.selects() { enabled } else { enabled & (predicate.bits | predicate.unknown) };
        for first in (0..u32::from(self.inst.exec_size)).step_by(self.lanes_per_pass as usize) {
            self.pass(thread, running & low_bits(self.lanes_per_pass) << first, predicate)?;
        }
        if self.inst.dst.reg == Reg::Control {
            let control = thread.registers.get(CONTROL);
            let known = control.defined().is_some_and(|bits| bits & !FloatMode::KNOWN == 0);
            ensure!(known, "cr0 becomes {:#x}, which is undefined or has bits that are not modelled", control.bits);
        }
        Ok(())
    }

    /// The general registers that live lanes reach through `a0`: those read, and those written.
    pub fn addressed(&self, thread: &Thread) -> [u128; 2] {
        let live = self.live(thread) & self.gate.lanes;
        let reach = |operand: &Operand| ones(live).fold(0, |all, lane| all | operand.addressed(thread, lane));
        [self.sources.iter().map(reach).fold(0, |all, one| all | one), reach(&self.dst)]
    }

    /// The lanes whose register addresses must be right.
    fn live(&self, thread: &Thread) -> u32 {
        if self.inst.exec_size == 1 { u32::MAX } else { thread.channels.active >> self.gate.group }
    }

    fn pass(&self, thread: &mut Thread, lanes: u32, predicate: Word) -> Result {
        let mode = thread.float_mode();
        let live = self.live(thread);
        let mut outcomes = [Outcome::default(); 16];
        for lane in ones(lanes) {
            let mut cells = [Cell::default(); MAX_SOURCES];
            for (cell, source) in cells.iter_mut().zip(&self.sources) {
                *cell = source.read(thread, lane, live >> lane & 1 != 0)?;
            }
            outcomes[lane % 16] = if predicate.unknown >> lane & 1 != 0 {
                Outcome { dst: Cell::UNDEFINED, accumulator: Cell::UNDEFINED, flag: Word { bits: 0, unknown: 1 } }
            } else {
                self.evaluate(&cells, predicate.bits >> lane & 1 != 0, mode)?
            };
        }
        let mut flag = Word::ZERO;
        for lane in ones(lanes) {
            let outcome = &outcomes[lane % 16];
            if let Some(accumulator) = &self.accumulator {
                accumulator.write(thread, lane, outcome.accumulator)?;
            }
            self.dst.write(thread, lane, outcome.dst)?;
            flag = flag.merge(outcome.flag.map(|bit| bit << lane), 1 << lane);
        }
        if self.inst.writes_flag() {
            self.gate.set_flag(&mut thread.registers, flag, lanes);
        }
        Ok(())
    }

    fn evaluate(&self, cells: &[Cell; MAX_SOURCES], predicate: bool, mode: FloatMode) -> Result<Outcome> {
        let value = |index: usize| self.value(index, cells[index], mode);
        let chosen = |first: Word| {
            let index = usize::from(first.bits == 0);
            let cell = if self.raw { cells[index] } else { self.convert(value(index), mode) };
            if first.unknown == 0 { cell } else { Cell { unknown: u64::MAX, ..cell } }
        };
        let (dst, flag) = match (self.inst.op, self.inst.cond) {
            (Opcode::Cmp | Opcode::Cmpn, Some(cond)) => {
                let flag = match (self.inst.op, value(1)) {
                    (Opcode::Cmpn, Value::Float { value, unknown }) if value.is_nan() => {
                        bit(cond != CondMod::Ne, unknown)
                    }
                    _ => compare(cond, value(0), value(1)),
                };
                (Cell { bits: flag.bits.into(), unknown: flag.unknown.into() }.map(u64::wrapping_neg), flag)
            }
            (Opcode::Sel, None) => (chosen(bit(predicate, false)), Word::ZERO),
            (Opcode::Sel, Some(cond)) => (chosen(prefers_first(cond, value(0), value(1))), Word::ZERO),
            (Opcode::Csel, Some(cond)) => (chosen(compare(cond, value(2), Value::Int(Int::default()))), Word::ZERO),
            (Opcode::Mov, _) if self.raw => (cells[0], self.condition(cells[0], mode)),
            _ => return self.calculate(cells, mode),
        };
        Ok(Outcome { dst, accumulator: dst, flag })
    }

    fn calculate(&self, cells: &[Cell; MAX_SOURCES], mode: FloatMode) -> Result<Outcome> {
        let (result, kept) = match self.precision {
            Some(precision) => (self.on_floats(cells, precision, mode)?, None),
            None => self.on_integers(cells).map(|(result, kept)| (Value::Int(result), Some(kept)))?,
        };
        let dst = self.convert(result, mode);
        let flag = match result {
            Value::Int(int) if self.inst.cond == Some(CondMod::Overflow) => {
                bit(integer::clamp(int.value, self.dst.ty) != int.value, int.unknown != 0)
            }
            _ => self.condition(dst, mode),
        };
        Ok(Outcome { dst, accumulator: kept.filter(|_| !self.dst.ty.is_float()).map_or(dst, cell), flag })
    }

    fn on_floats(&self, cells: &[Cell; MAX_SOURCES], precision: Type, mode: FloatMode) -> Result<Value> {
        let (mut values, mut unknown) = ([0.0; MAX_SOURCES], false);
        for index in 0..self.sources.len() {
            let (value, doubt) = self.value(index, cells[index], mode).as_float();
            (values[index], unknown) = (value, unknown | doubt);
        }
        let value = match self.inst.detail {
            Detail::Math(function) if function.is_integer() || precision == Type::DF => None,
            Detail::Math(function) => Some(float::math(function, values[0] as f32, values[1] as f32).into()),
            _ => mode.evaluate(self.inst.op, &values, precision),
        };
        let value = value.ok_or_else(|| fault!("{} on :{precision} is not modelled", self.inst.op))?;
        Ok(Value::Float { value, unknown })
    }

    fn on_integers(&self, cells: &[Cell; MAX_SOURCES]) -> Result<(Int, Int)> {
        let mut values = [Int::default(); 3];
        for (index, value) in values.iter_mut().enumerate().take(self.sources.len()) {
            *value = self.integer(index, cells[index]);
        }
        let ty = self.inst.src[if self.inst.op == Opcode::Bfe { 2 } else { 0 }].ty;
        let results = match self.inst.detail {
            Detail::Math(function) if function.is_integer() => {
                Some((integer::divide(function, values[0], values[1], ty), Int::default()))
            }
            _ if self.inst.op == Opcode::Dp4a => {
                let sum = integer::dot_product(values[0], [1, 2].map(|index| (values[index], self.inst.src[index].ty)));
                Some((sum, sum))
            }
            _ => integer::evaluate(self.inst.op, values, ty, ty.size() == 8 || self.dst.ty.size() == 8),
        };
        results.ok_or_else(|| fault!("{} on :{ty} is not modelled", self.inst.op))
    }

    /// Source `index`, after its modifiers.
    #[inline]
    fn value(&self, index: usize, cell: Cell, mode: FloatMode) -> Value {
        let source = &self.sources[index];
        let ty = source.ty.element();
        if !ty.is_float() {
            return Value::Int(self.integer(index, cell));
        }
        let value = mode.flush(float::decode(cell.bits, ty), ty);
        let value = if source.abs { value.abs() } else { value };
        Value::Float { value: if source.negate { -value } else { value }, unknown: cell.unknown & ty.imm_mask() != 0 }
    }

    #[inline]
    fn integer(&self, index: usize, cell: Cell) -> Int {
        let source = &self.sources[index];
        let implicit = index >= self.inst.op.source_count();
        let ty = if implicit { Type::Q } else { source.ty.element() };
        let mut int =
            Int { value: integer::wrap(cell.bits.into(), ty), unknown: integer::wrap(cell.unknown.into(), ty) };
        if !source.negate && !source.abs {
            return int;
        }
        if self.inst.op.class() == Class::Logic {
            return if source.negate { int.not() } else { int };
        }
        if source.abs {
            int = Int { value: int.value.abs(), unknown: -i128::from(int.unknown != 0) };
        }
        if source.negate {
            int = Int::carried(-int.value, int.unknown);
        }
        // The most negative value stays as it is, as Mesa's lowering of saturating subtraction records.
        let wraps = ty.is_signed() && source.place != Place::Accumulator;
        if wraps { Int { value: integer::wrap(int.value, ty), ..int } } else { int }
    }

    /// Converts to the destination's type, and saturates.
    fn convert(&self, value: Value, mode: FloatMode) -> Cell {
        let (ty, saturate) = (self.dst.ty, self.inst.saturate);
        let doubt = |unknown: bool| if unknown { u64::MAX } else { 0 };
        let (rounded, unknown) = match value {
            Value::Int(int) if ty.is_float() => (mode.round_integer(int.value, ty), int.unknown != 0),
            Value::Float { value, unknown } if ty.is_float() => (mode.round(value, ty), unknown),
            Value::Int(int) if !saturate => return cell(int),
            Value::Int(int) => {
                return Cell { bits: integer::clamp(int.value, ty) as u64, unknown: doubt(int.unknown != 0) };
            }
            Value::Float { value, unknown } => {
                return Cell { bits: integer::clamp(value as i128, ty) as u64, unknown: doubt(unknown) };
            }
        };
        let value = mode.flush(if saturate { float::saturate(rounded) } else { rounded }, ty);
        Cell { bits: float::encode(value, ty), unknown: doubt(unknown) }
    }

    /// The condition looks at what the destination gets, after conversion and saturation.
    fn condition(&self, result: Cell, mode: FloatMode) -> Word {
        let (Some(cond), ty) = (self.inst.cond, self.dst.ty) else { return Word::ZERO };
        let Cell { bits, unknown } = result.map(|bits| bits & ty.imm_mask());
        if ty.is_float() {
            return bit(float::compare(cond, mode.flush(float::decode(bits, ty), ty), 0.0), unknown != 0);
        }
        let settled = matches!(cond, CondMod::Eq | CondMod::Ne) && bits & !unknown != 0;
        bit(float::compare(cond, integer::wrap(bits.into(), ty), 0), unknown != 0 && !settled)
    }
}

fn sources(inst: &Inst) -> Result<Vec<Operand>> {
    let lanes = usize::from(inst.exec_size);
    if inst.op == Opcode::Pln {
        // The plane is p, q, unused, r. Each eight lanes have a register of u and then one of v.
        let [plane, point, _] = inst.src;
        let (Reg::Grf(_), Reg::Grf(_)) = (plane.reg, point.reg) else { bail!("pln takes general registers") };
        ensure!(![plane, point].iter().any(|src| src.negate || src.abs), "modifiers on pln are not modelled");
        let factor = |index: u32| Operand::new(plane.reg, plane.ty, lanes, |_| u32::from(plane.offset) + 4 * index);
        let coordinate = |index: u32| {
            let offset = |lane: u32| u32::from(point.offset) + (lane / 8 * 2 + index) * GRF_BYTES + lane % 8 * 4;
            Operand::new(point.reg, point.ty, lanes, offset)
        };
        return [factor(0), coordinate(0), factor(1), coordinate(1), factor(3)].into_iter().collect();
    }
    let named = inst.sources().iter().map(|src| Operand::source(&widened(inst, src), lanes, inst.group.into()));
    let implicit = matches!(inst.op, Opcode::Mac | Opcode::Mach).then(|| Operand::accumulator(inst.dst.ty, lanes));
    named.chain(implicit).collect()
}

/// A half immediate among single floats is only a short way to write one, unless it is denormal.
fn widened(inst: &Inst, src: &Src) -> Src {
    let value = half::f16::from_bits(src.imm as u16);
    let is_short =
        src.is_imm() && src.ty == Type::HF && inst.exec_type() == Type::F && inst.op.class() == Class::Ternary;
    if is_short && value.is_normal() { Src { ty: Type::F, imm: value.to_f32().to_bits().into(), ..*src } } else { *src }
}

fn cell(int: Int) -> Cell {
    Cell { bits: int.value as u64, unknown: int.unknown as u64 }
}

fn bit(value: bool, unknown: bool) -> Word {
    Word { bits: value.into(), unknown: unknown.into() }
}

impl Value {
    /// The value, and whether it is undefined.
    fn as_float(self) -> (f64, bool) {
        match self {
            Self::Int(int) => (int.value as f64, int.unknown != 0),
            Self::Float { value, unknown } => (value, unknown),
        }
    }
}

fn compare(cond: CondMod, a: Value, b: Value) -> Word {
    if let (Value::Int(a), Value::Int(b)) = (a, b) {
        return bit(float::compare(cond, a.value, b.value), a.unknown | b.unknown != 0);
    }
    let ((a, a_unknown), (b, b_unknown)) = (a.as_float(), b.as_float());
    bit(float::compare(cond, a, b), a_unknown | b_unknown)
}

/// Minimum and maximum prefer a number to NaN, and put -0 below +0.
fn prefers_first(cond: CondMod, a: Value, b: Value) -> Word {
    let plain = compare(cond, a, b);
    match (a, b) {
        (Value::Float { value: a, .. }, Value::Float { value: b, .. }) if matches!(cond, CondMod::Lt | CondMod::Ge) => {
            let first = b.is_nan() || !a.is_nan() && (a.total_cmp(&b) == Ordering::Less) == (cond == CondMod::Lt);
            Word { bits: first.into(), ..plain }
        }
        _ => plain,
    }
}
