//! Phis are variables, written on each edge and read in their block.

use super::Walk;
use crate::binary::Operation;
use crate::error::Result;
use crate::module::BlockId;
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::Var;

impl<'a> Walk<'_, 'a> {
    /// Visits each phi of a block, with the first of its variables.
    fn for_each_phi(
        &mut self,
        id: BlockId,
        mut visit: impl FnMut(&mut Translator<'a>, Operation, Var) -> Result,
    ) -> Result {
        let block = self.block(id);
        if block.start == block.after_phis {
            return Ok(());
        }
        self.t.charge((block.after_phis - block.start) as usize / 4)?;
        let (is_new, next) = (self.state(id).phis.is_none(), self.t.b.next_variable());
        let mut var = *self.state(id).phis.get_or_insert(next);
        let mut position = block.start;
        while position < block.after_phis {
            self.t.position = position as usize;
            let instruction = self.t.module.instruction(position)?;
            position += instruction.word_count() as u32;
            if matches!(instruction.op, Op::Line | Op::NoLine | Op::Nop)
                || instruction.op == Op::ExtInst && self.t.is_ignored_set(instruction.operands.get(2)?)?
            {
                continue;
            }
            require!(instruction.op == Op::Phi, "phis come first in their block");
            let phi = instruction.operation()?;
            let ty = self.t.module.type_id(phi.result_type)?;
            self.t.charge_for(ty)?;
            if is_new {
                self.t.make_variables(ty, false);
            }
            visit(self.t, phi, var)?;
            var = var.plus(self.t.module[ty].scalars);
        }
        Ok(())
    }

    pub(super) fn write_phis(&mut self, from: BlockId, to: BlockId) -> Result {
        let label = self.block(from).label;
        self.for_each_phi(to, |t, phi, first| {
            let pair = phi.args.0.chunks_exact(2).find(|pair| pair[1] == label);
            let id = pair.ok_or_else(|| invalid!("the phi has no value for block %{label}"))?[0];
            if t.b.is_reachable() {
                let value = t.operand_of(id, t.module.type_id(phi.result_type)?)?;
                t.write_variables(first, value);
            }
            Ok(())
        })
    }

    pub(super) fn read_phis(&mut self, id: BlockId) -> Result {
        self.for_each_phi(id, |t, phi, first| t.define_from_variables(phi, first))
    }
}
