//! Conditional branches, and the `If`s that they and switches and guards become.

use super::targets::{DEEPEST_ABSORPTION, Heading};
use super::{Step, Walk};
use crate::binary::Operands;
use crate::error::Result;
use crate::limits;
use crate::module::{BlockId, Merge};
use core::mem::take;
use spirv::Op;
use tepui_ir::{AluOp, Value};

pub struct OpenIf {
    /// Where the invocations that are not in the current arm are heading.
    others: Heading,
    /// Nothing came out of the first arm, so the brackets closed there.
    has_ended: bool,
}

impl Walk<'_, '_> {
    pub(super) fn nest(&mut self) -> Result {
        self.depth += 1;
        limits::NESTING.check(self.depth)
    }

    pub(super) fn begin_if(&mut self, condition: Value) -> Result {
        self.t.b.begin_if(condition);
        self.ifs.push(OpenIf { others: take(&mut self.heading), has_ended: false });
        self.nest()
    }

    pub(super) fn begin_else(&mut self, may_absorb: bool) {
        self.t.b.begin_else();
        let (first_arm, merge) = (take(&mut self.heading), self.innermost_target());
        let open = self.ifs.last_mut().expect("an open if");
        open.others.add(&first_arm);
        if first_arm.is_empty() {
            open.has_ended = true;
            self.depth -= 1;
            self.t.b.end_if();
        } else if may_absorb && self.depth <= DEEPEST_ABSORPTION && !first_arm.contains(merge) {
            // Only the second arm reaches the merge block, so all that follows can be part of that arm.
            let second_arm = self.agenda.len() - 1;
            self.agenda.swap(second_arm - 1, second_arm - 2);
        }
    }

    pub(super) fn end_if(&mut self) {
        let open = self.ifs.pop().expect("an open if");
        self.heading.add(&open.others);
        if !open.has_ended {
            self.depth -= 1;
            self.t.b.end_if();
        }
    }

    /// Opens the merge block of a selection that `header` starts, if it starts one.
    pub(super) fn open_selection(&mut self, header: BlockId) -> Result<Option<BlockId>> {
        let Merge::Selection(label) = self.block(header).merge else { return Ok(None) };
        let merge = self.block_id(label)?;
        self.open(Some(merge));
        self.plan_close();
        Ok(Some(merge))
    }

    pub(super) fn branch(&mut self, from: BlockId, to: BlockId) -> Result {
        self.open_selection(from)?;
        self.agenda.push(Step::Edge { from, to });
        Ok(())
    }

    pub(super) fn branch_on_condition(&mut self, from: BlockId, operands: Operands) -> Result {
        let [condition, then, otherwise] = operands.first()?;
        let (mut condition, mut arms) =
            (self.t.condition(condition)?, [self.block_id(then)?, self.block_id(otherwise)?]);
        let truth = self.t.b.func().constant(condition).map(|known| known.bits != 0);
        if truth.is_some() || then == otherwise {
            return self.branch(from, arms[usize::from(truth == Some(false))]);
        }
        let merge = self.open_selection(from)?;
        let ends = [self.end_of_arm(arms[0])?, self.end_of_arm(arms[1])?];
        let is_shared = |walk: &mut Self, end: &BlockId| ends[0] == ends[1] && walk.state(*end).target.is_none();
        if let Some(join) = ends[0].filter(|end| is_shared(self, end)) {
            self.open(Some(join));
            self.agenda.push(Step::Close);
        }
        if self.rank(arms[1], ends[1]) < self.rank(arms[0], ends[0]) {
            condition = self.t.b.alu(AluOp::Not, [condition]);
            arms.swap(0, 1);
        }
        let [first, second] = arms.map(|to| Step::Edge { from, to });
        let may_absorb = merge.is_some() && matches!(self.agenda.last(), Some(Step::Close));
        self.plan(&[first, Step::Else { may_absorb }, second, Step::EndIf]);
        self.begin_if(condition)
    }

    /// The lower arm goes first: one that leaves its loop or ends, then one that jumps past the innermost target,
    /// and an empty one last.
    fn rank(&mut self, start: BlockId, end: Option<BlockId>) -> u8 {
        let target = end.and_then(|end| self.state(end).target);
        let exit = self.loops.last().map(|open| open.exit);
        match target {
            Some(target) if exit.is_some_and(|exit| target <= exit) => 0,
            Some(target) if target == self.innermost_target() => 2 + u8::from(end == Some(start)),
            _ => 1,
        }
    }

    /// Where the main path from `id` ends, stepping over nested constructs: at an open target, at a block that several
    /// branches reach without its being a merge block, or nowhere.
    fn end_of_arm(&mut self, mut id: BlockId) -> Result<Option<BlockId>> {
        let mut is_merge = false;
        for _ in self.frame().blocks.clone() {
            let block = self.block(id);
            let is_loop = matches!(block.merge, Merge::Loop { .. });
            let branches_here = self.t.module.branches_to(block.label);
            if self.state(id).target.is_some() || (!is_merge && branches_here > 1 + u32::from(is_loop)) {
                return Ok(Some(id));
            }
            self.t.charge(1)?;
            is_merge = block.merge != Merge::None;
            let terminator = self.terminator(id)?;
            id = match (block.merge, terminator.op) {
                (Merge::Selection(merge) | Merge::Loop { merge, .. }, _) => self.block_id(merge)?,
                (_, Op::Branch) => self.block_id(terminator.operands.get(0)?)?,
                (_, Op::BranchConditional) => {
                    let then = self.block_id(terminator.operands.get(1)?)?;
                    if self.state(then).target.is_none() { then } else { self.block_id(terminator.operands.get(2)?)? }
                }
                _ => break,
            };
        }
        Ok(None)
    }
}
