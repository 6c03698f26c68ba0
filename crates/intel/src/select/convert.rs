//! Conversions, and values that are parts of others.
//!
//! An instruction that narrows must leave gaps between its results, as wide as its operands (Tiger Lake manual,
//! volume 9, "Register Region Restrictions"). Readers that can take the gaps do, and then nothing packs the value.

use super::Selector;
use super::uses::Takes;
use super::val::{Val, natural_size};
use tepui_ir::AluOp::{self, *};
use tepui_ir::{Value, Width};
use tepui_isa::{Opcode, Type};

impl Selector<'_> {
    pub fn convert(&mut self, value: Value, op: AluOp, args: &[Value]) -> Val {
        let (to, from) = (self.func.width(value), self.func.width(args[0]));
        let unsigned = Type::int(to.bytes(), false);
        match op {
            Pack => self.pack(value, args),
            UnpackHigh => self.raw(args[0]).field(to.bytes(), unsigned),
            UConvert if to == Width::W64 && !self.target().has_64bit_types() => self.extend_in_halves(value, args[0]),
            UConvert | IConvert if from == Width::W1 => self.number_of_condition(value, op),
            UConvert | IConvert if to <= from => self.raw(args[0]).typed(unsigned),
            UConvert | IConvert => self.operand(value, op, 0),
            FConvert if (from, to) == (Width::W16, Width::W32) && self.readers_can_widen(value) => {
                self.operand(value, op, 0)
            }
            FConvert if (from, to) == (Width::W32, Width::W16) && self.narrow_at_writer(value, args[0]) => {
                self.val(args[0]).typed(Type::HF)
            }
            FToU | FToI => {
                let source = self.operand(value, op, 0);
                self.converting_move(value, Type::int(natural_size(to).into(), op == FToI), source)
            }
            _ => {
                let mut source = self.operand(value, op, 0);
                if op == UToF && source.ty.is_signed() {
                    source = self.materialize(source, from, source.is_uniform()).typed(Type::UD);
                }
                self.converting_move(value, Type::float(to.bytes()), source)
            }
        }
    }

    /// An instruction that reads halves and writes floats has at most eight lanes.
    fn readers_can_widen(&self, value: Value) -> bool {
        self.target().has_mixed_float() && self.simd == 8 && self.uses[value].takes.includes(Takes::HALF_FLOAT)
    }

    /// Makes the sum or product `x` write the half `value` instead. It is then rounded once, not twice.
    fn narrow_at_writer(&mut self, value: Value, x: Value) -> bool {
        let options = self.job.options;
        let is_exact = options.exact || self.func[value].exact || self.func[x].exact;
        let is_sum_or_product = matches!(self.func.alu(x), Some((FAdd | FMul, _)));
        let may_fold = options.target.has_mixed_float() && !is_exact && is_sum_or_product && self.uses[x].count == 1;
        let Some(writers) = self.writers(x).filter(|_| may_fold) else { return false };
        // With a float among its sources, it still computes in floats.
        if writers[0].inst.sources().iter().all(|source| source.ty == Type::HF) {
            return false;
        }
        writers.iter_mut().for_each(|mir| (mir.inst.dst.ty, mir.inst.dst.stride) = (Type::HF, 2));
        self.selected[value].writer = self.selected[x].writer;
        true
    }

    /// Between integers and halves, the results must be a dword apart too.
    fn converting_move(&mut self, value: Value, ty: Type, source: Val) -> Val {
        let with_half = (ty == Type::HF || source.ty == Type::HF) && ty.is_float() != source.ty.is_float();
        let pitch = ty.size().max(source.ty.size()).max(if with_half { 4 } else { 0 }) as u8;
        let dst = self.result(value, ty, pitch);
        self.emit_for(self.lanes_of(dst), Opcode::Mov, dst.spaced(pitch), &[source]);
        dst
    }

    /// True is all ones, so 1 is its negation.
    fn number_of_condition(&mut self, value: Value, op: AluOp) -> Val {
        let (condition, to) = (self.operand(value, op, 0), self.func.width(value));
        let ones = condition.typed(Type::int(condition.ty.size().min(to.bytes()), true));
        match op {
            IConvert => ones,
            _ if ones.ty.size() == to.bytes() && self.uses[value].takes.includes(Takes::INTEGER_MODIFIER) => {
                ones.negated()
            }
            _ => self.finish(value, Opcode::Mov, Type::int(natural_size(to).into(), true), &[ones.negated()]).0,
        }
    }

    fn extend_in_halves(&mut self, value: Value, x: Value) -> Val {
        let (dst, low) = (self.fresh(self.is_uniform(value), Type::UQ, 8), self.raw(x));
        let low = if self.func.width(x) == Width::W1 { low.negated() } else { low };
        self.emit(Opcode::Mov, dst.typed(Type::UD), &[low]);
        self.emit(Opcode::Mov, dst.field(4, Type::UD), &[Val::dword(0)]);
        dst
    }

    fn pack(&mut self, value: Value, halves: &[Value]) -> Val {
        let width = self.func.width(value);
        let (ty, size) = (Type::int(width.bytes() / 2, false), width.bytes() / 2);
        let [low, high] = [halves[0], halves[1]].map(|half| self.raw(half));
        let is_whole = u32::from(low.offset) % width.bytes() == 0 && u32::from(low.pitch) % width.bytes() == 0;
        if !low.is_imm() && is_whole && high == low.field(size, ty) {
            return low.typed(Type::int(width.bytes(), false));
        } else if high.bits() == Some(0) && (width < Width::W64 || self.target().has_64bit_types()) {
            return low;
        }
        let dst = self.fresh(self.is_uniform(value), Type::int(width.bytes(), false), natural_size(width));
        for (index, source) in [low, high].into_iter().enumerate() {
            let half = dst.field(index as u32 * size, ty);
            if !self.redirect(halves[index], half) {
                self.emit(Opcode::Mov, half, &[source]);
            }
        }
        dst
    }

    /// Makes the narrowing instruction that computed `value` write to `dst` instead, if nothing else reads it.
    fn redirect(&mut self, value: Value, dst: Val) -> bool {
        let (val, is_near) = (self.val(value), self.selected[value].writer >= Some(self.block_start as u32));
        let fits =
            is_near && self.uses[value].count == 1 && val.pitch == dst.pitch && val.ty == Type::HF && !dst.is_uniform();
        // Only mixed-float mode writes the odd words, and not from integers.
        let from_floats = !matches!(self.func.alu(value), Some((UToF | IToF, _)));
        let may_write_there = dst.offset.is_multiple_of(4) || self.target().has_mixed_float() && from_floats;
        let Some(writers) = self.writers(value).filter(|_| fits && may_write_there) else { return false };
        for mir in writers {
            let dst = dst.typed(val.ty).starting_at(mir.inst.group);
            (mir.inst.dst, mir.dst) = (dst.as_dst(), dst.vreg());
        }
        true
    }
}
