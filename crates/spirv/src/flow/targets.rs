//! Jumps, and the guards that keep jumping invocations out of the code before their target.

use super::{Step, Walk};
use crate::error::Result;
use crate::module::BlockId;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Value, Var};

/// Past this depth, the code after a jump is guarded piece by piece instead of nesting ever deeper.
pub const DEEPEST_ABSORPTION: usize = 32;

pub struct Target {
    /// `None` for the end of a function.
    block: Option<BlockId>,
    /// The target that the block was before.
    shadowed: Option<u32>,
    /// True in the invocations that jumped here from inside another target.
    flag: Option<Var>,
}

/// A set of open targets.
#[derive(Clone, Default)]
pub struct Heading(SmallVec<[u32; 4]>);

impl Heading {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, target: u32) -> bool {
        self.0.contains(&target)
    }

    pub fn insert(&mut self, target: u32) {
        if !self.contains(target) {
            self.0.push(target);
        }
    }

    /// Returns whether it was there.
    pub fn remove(&mut self, target: u32) -> bool {
        self.0.iter().position(|&other| other == target).map(|index| self.0.remove(index)).is_some()
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|&target| self.insert(target));
    }

    pub fn targets(&self) -> &[u32] {
        &self.0
    }
}

impl Walk<'_, '_> {
    pub(super) fn innermost_target(&self) -> u32 {
        self.targets.len() as u32 - 1
    }

    pub(super) fn open(&mut self, block: Option<BlockId>) {
        let index = self.targets.len() as u32;
        let shadowed = block.and_then(|block| self.state(block).target.replace(index));
        self.targets.push(Target { block, shadowed, flag: None });
    }

    /// Removes the innermost target. Returns its block, and whether any invocation was heading there.
    pub(super) fn pop_target(&mut self) -> (Option<BlockId>, bool) {
        let is_reached = self.heading.remove(self.innermost_target());
        let Target { block, shadowed, flag } = self.targets.pop().expect("a target is open");
        block.into_iter().for_each(|block| self.state(block).target = shadowed);
        flag.into_iter().for_each(|flag| self.t.b.retire(flag));
        (block, is_reached)
    }

    pub(super) fn jump(&mut self, target: u32) {
        let exit = self.loops.last().map(|open| open.exit).filter(|&exit| target <= exit);
        if target < exit.unwrap_or(self.innermost_target()) {
            let (flag, raised) = (self.flag(target), self.t.b.bool(true));
            self.t.b.write(flag, raised);
        }
        if exit.is_some() {
            let always = self.t.b.bool(true);
            self.break_toward(target, always);
        } else {
            self.heading.insert(target);
        }
    }

    fn flag(&mut self, target: u32) -> Var {
        let b = &mut self.t.b;
        *self.targets[target as usize].flag.get_or_insert_with(|| {
            let lowered = b.bool(false);
            b.variable_with(lowered)
        })
    }

    pub(super) fn is_heading_for(&mut self, target: u32) -> Value {
        let flag = self.flag(target);
        self.t.b.read(flag)
    }

    /// Tells the builder that no invocation here is heading for `target`.
    pub(super) fn lower_flag(&mut self, target: u32) {
        let (flag, lowered) = (self.flag(target), self.t.b.bool(false));
        self.t.b.write(flag, lowered);
    }

    pub(super) fn close(&mut self) -> Result {
        let (Some(block), true) = self.pop_target() else { return Ok(()) };
        if !self.heading.is_empty() {
            self.begin_guard()?;
        }
        self.go_to(block)
    }

    fn begin_guard(&mut self) -> Result {
        let mut has_jumped = self.t.b.bool(false);
        for &target in self.heading.clone().targets() {
            let flag = self.is_heading_for(target);
            has_jumped = if self.t.b.func().constant(has_jumped).is_some_and(|known| known.bits == 0) {
                flag
            } else {
                self.t.b.alu(AluOp::Or, [has_jumped, flag])
            };
        }
        let (goes_on, skipping) = (self.t.b.alu(AluOp::Not, [has_jumped]), self.heading.clone());
        self.t.charge(skipping.0.len() * skipping.0.len())?;
        self.begin_if(goes_on)?;
        skipping.targets().iter().for_each(|&target| self.lower_flag(target));
        self.agenda.push(Step::EndGuard);
        Ok(())
    }

    pub(super) fn end_guard(&mut self) {
        self.begin_else(false);
        self.end_if();
    }

    /// Plans to close the target that has just been opened. Where nesting is deep, the guard around it ends first.
    pub(super) fn plan_close(&mut self) {
        let ends_guard = self.depth > DEEPEST_ABSORPTION && matches!(self.agenda.last(), Some(Step::EndGuard));
        self.agenda.insert(self.agenda.len() - usize::from(ends_guard), Step::Close);
    }
}
