//! Values that live in the builder's variables.

use super::{Offset, Pointer};
use crate::binary::Operation;
use crate::error::Result;
use crate::module::{Number, TypeId};
use crate::operands::Operand;
use crate::translator::Translator;
use tepui_ir::{AluOp, Value, Var, Width};

#[derive(Clone, Copy, Default)]
pub struct Promoted {
    variables: Option<(Var, u32)>,
    reads_left: u32,
}

impl Offset {
    /// The offset in scalars that each value of the dynamic index gives.
    pub fn candidates(self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.count.max(1)).map(move |index| (index, self.constant as u32 + index * self.step))
    }
}

impl Translator<'_> {
    /// Undefined variables for the scalars of a value. Returns the first.
    pub fn make_variables(&mut self, ty: TypeId, is_relaxed: bool) -> Var {
        let first = self.b.next_variable();
        self.module.for_each_width(ty, &mut |width, number| {
            let is_half = is_relaxed && number == Number::Float && width == Width::W32;
            self.b.variable(if is_half { Width::W16 } else { width });
        });
        first
    }

    pub fn write_variables(&mut self, first: Var, value: Operand) {
        for (index, &scalar) in (0..).zip(&self.scalars[value.range()]) {
            self.b.write(first.plus(index), scalar);
        }
    }

    /// Defines a result as what some variables hold, which are not read again.
    pub fn define_from_variables(&mut self, operation: Operation, first: Var) -> Result {
        let (ty, start) = (self.module.type_id(operation.result_type)?, self.scalars.len());
        for index in 0..self.module[ty].scalars {
            self.scalars.push(self.b.read(first.plus(index)));
            self.b.retire(first.plus(index));
        }
        self.define_from(operation.result, ty, start)
    }

    /// Starts to count the reads of a function's variable, so as to retire its variables after the last.
    pub(super) fn count_reads(&mut self, id: u32, first: Var, count: u32) {
        let usage = self.module.ids[id as usize].usage as usize;
        self.memory.promoted.resize(self.module.usages.len(), Promoted::default());
        let reads_left = self.module.usages[usage].reads + 1;
        self.memory.promoted[usage] = Promoted { variables: Some((first, count)), reads_left };
        self.count_read(usage);
    }

    #[inline]
    pub fn note_read(&mut self, pointer: u32) -> Result {
        self.count_read(self.module.id(pointer)?.usage as usize);
        Ok(())
    }

    #[inline]
    fn count_read(&mut self, usage: usize) {
        let Some(promoted) = self.memory.promoted.get_mut(usage) else { return };
        promoted.reads_left = promoted.reads_left.wrapping_sub(1);
        if let Some((first, count)) = promoted.variables.take_if(|_| promoted.reads_left == 0) {
            (0..count).for_each(|index| self.b.retire(first.plus(index)));
        }
    }

    /// Adds the scalars behind a pointer to the list.
    pub(super) fn load_promoted(&mut self, first: Var, pointer: &Pointer) -> Result {
        let (offset, start, count) = (pointer.offset, self.scalars.len(), self.module[pointer.pointee].scalars);
        if offset.dynamic.is_none() {
            let first = first.plus(offset.constant as u32);
            self.scalars.extend((0..count).map(|index| self.b.read(first.plus(index))));
        } else {
            for index in 0..count {
                let value = self.choose(offset, |t, at| Ok(t.b.read(first.plus(at + index))))?;
                self.scalars.push(value);
            }
        }
        if self.options.relaxed_precision {
            let mut loaded = self.scalars[start..].iter_mut();
            self.module.for_each_width(pointer.pointee, &mut |width, _| {
                loaded.next().into_iter().for_each(|value| *value = self.b.convert(AluOp::FConvert, width, *value));
            });
        }
        Ok(())
    }

    /// Selects among the values at every offset that a dynamic index can give. Two indices may also add up to offsets
    /// where values of other widths lie, which neither gives while in bounds.
    pub fn choose(&mut self, offset: Offset, mut read: impl FnMut(&mut Self, u32) -> Result<Value>) -> Result<Value> {
        self.charge(offset.count as usize)?;
        self.check_size()?;
        let mut chosen = read(self, offset.constant as u32)?;
        let Some(dynamic) = offset.dynamic else { return Ok(chosen) };
        for (index, at) in offset.candidates().skip(1) {
            let value = read(self, at)?;
            if self.b.width(value) == self.b.width(chosen) {
                let is_chosen = self.b.alu_imm(AluOp::IEq, dynamic, index.into());
                chosen = self.b.alu(AluOp::Select, [is_chosen, value, chosen]);
            }
        }
        Ok(chosen)
    }

    pub(super) fn store_promoted(&mut self, first: Var, offset: Offset, value: Operand) -> Result {
        for (index, position) in (0..).zip(value.range()) {
            let (mut scalar, var) = (self.scalars[position], first.plus(offset.constant as u32 + index));
            if self.options.relaxed_precision {
                scalar = self.resize_float(scalar, self.b.variable_width(var));
            }
            match offset.dynamic {
                None => self.b.write(var, scalar),
                Some(dynamic) => self.store_chosen(first.plus(index), offset, dynamic, scalar)?,
            }
        }
        Ok(())
    }

    fn store_chosen(&mut self, first: Var, offset: Offset, dynamic: Value, scalar: Value) -> Result {
        self.charge(offset.count as usize)?;
        self.check_size()?;
        for (index, at) in offset.candidates() {
            if self.b.variable_width(first.plus(at)) == self.b.width(scalar) {
                let (is_chosen, old) = (self.b.alu_imm(AluOp::IEq, dynamic, index.into()), self.b.read(first.plus(at)));
                let new = self.b.alu(AluOp::Select, [is_chosen, scalar, old]);
                self.b.write(first.plus(at), new);
            }
        }
        Ok(())
    }
}
