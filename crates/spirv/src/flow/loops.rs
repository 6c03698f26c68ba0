//! Loops, and the jumps out of them.

use super::targets::Heading;
use super::{Step, Walk};
use crate::error::Result;
use crate::module::{BlockId, Flags, Merge};
use core::mem::take;
use spirv::Op;
use tepui_ir::Value;

pub struct OpenLoop {
    /// The target of its merge block.
    pub exit: u32,
    /// Where the invocations that have left it are heading.
    left_for: Heading,
}

impl Walk<'_, '_> {
    /// A loop that cannot repeat gets its targets and no brackets.
    pub(super) fn begin_loop(
        &mut self,
        header: BlockId,
        merge: BlockId,
        continuing: BlockId,
        unroll: Option<bool>,
    ) -> Result {
        require!(merge != header && merge != continuing, "a loop's merge block is a block of its own");
        let repeats = self.may_repeat(header, continuing)?;
        self.open(Some(merge));
        self.plan_close();
        if repeats {
            self.loops.push(OpenLoop { exit: self.innermost_target(), left_for: Heading::default() });
            self.nest()?;
            self.t.b.begin_hinted_loop(unroll);
            self.open(Some(header));
            self.agenda.push(Step::EndLoop);
        }
        if continuing != header {
            self.open(Some(continuing));
            self.agenda.push(Step::Close);
        }
        Ok(())
    }

    /// False for the loops that only serve to be left early, such as `do { } while (false)`.
    fn may_repeat(&mut self, header: BlockId, continuing: BlockId) -> Result<bool> {
        let (block, terminator) = (self.block(continuing), self.terminator(continuing)?);
        if terminator.op == Op::BranchConditional && !matches!(block.merge, Merge::Selection(_)) {
            let [condition, then, otherwise] = terminator.operands.first()?;
            if self.t.module.is_constant(condition) {
                let condition = self.t.condition(condition)?;
                let taken =
                    self.t.b.func().constant(condition).map(|known| if known.bits != 0 { then } else { otherwise });
                if matches!(self.block(header).merge, Merge::Loop { merge, .. } if Some(merge) == taken) {
                    return Ok(false);
                }
            }
        }
        Ok(self.t.module.branches_to(block.label) > 0
            || self.t.module.id(block.label)?.flags.contains(Flags::IN_SWITCH))
    }

    /// Leaves the innermost loop where `condition` holds, on the way to `target`.
    pub(super) fn break_toward(&mut self, target: u32, condition: Value) {
        self.t.b.break_if(condition);
        self.loops.last_mut().expect("an open loop").left_for.insert(target);
    }

    pub(super) fn end_loop(&mut self) {
        let (_, repeats) = self.pop_target();
        let always = self.t.b.bool(true);
        if !repeats {
            self.t.b.break_if(always);
        }
        self.t.b.end_loop();
        self.depth -= 1;
        self.heading = take(&mut self.loops.pop().expect("an open loop").left_for);

        let Some(outer_exit) = self.loops.last().map(|outer| outer.exit) else { return };
        for &target in self.heading.clone().targets().iter().filter(|&&target| target <= outer_exit) {
            self.heading.remove(target);
            let leaves = if self.heading.is_empty() { always } else { self.is_heading_for(target) };
            self.break_toward(target, leaves);
            self.lower_flag(target);
        }
    }
}
