//! Variables that become SSA values. Writes are journalled, so that an arm or a loop can be undone and merged;
//! a loop's header phis are made when first read (after Braun et al., "Simple and Efficient Construction of SSA").

use super::Builder;
use crate::{Func, Op, Value, Width};
use alloc::vec::Vec;
use cranelift_entity::{PrimaryMap, entity_impl};
use hashbrown::HashMap;

/// A scalar variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

#[derive(Clone, Copy)]
pub(super) struct Write {
    value: Value,
    time: u32,
}

struct State {
    last: Write,
    retired: bool,
}

/// A point to which writes can be undone.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    journal_length: usize,
    time: u32,
}

/// Variables and their values, sorted by variable.
pub(super) type Changes = Vec<(Var, Value)>;

pub(super) fn changed_value(changes: &Changes, var: Var) -> Option<Value> {
    changes.binary_search_by_key(&var, |change| change.0).ok().map(|index| changes[index].1)
}

#[derive(Default)]
pub(super) struct Variables {
    states: PrimaryMap<Var, State>,
    journal: Vec<(Var, Write)>,
    /// Advances at each mark.
    time: u32,
    /// By the time of the loop's mark.
    header_phis: HashMap<(u32, Var), Value>,
    /// Header phis that turned out to have one value.
    trivial_phis: HashMap<Value, Value>,
}

impl Variables {
    pub(super) fn mark(&mut self) -> Mark {
        self.time += 1;
        Mark { journal_length: self.journal.len(), time: self.time }
    }

    pub(super) fn changes_since(&self, mark: Mark) -> Changes {
        let written = self.journal[mark.journal_length..].iter().map(|&(var, _)| (var, &self.states[var]));
        let mut changes: Changes =
            written.filter(|(_, state)| !state.retired).map(|(var, state)| (var, state.last.value)).collect();
        changes.sort_unstable();
        changes.dedup();
        changes
    }

    /// For each variable written since `mark`, the write that held there; sorted by variable.
    pub(super) fn writes_before(&self, mark: Mark) -> Vec<(Var, Write)> {
        let mut writes = self.journal[mark.journal_length..].to_vec();
        writes.sort_by_key(|entry| entry.0);
        writes.dedup_by_key(|entry| entry.0);
        writes
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for (var, earlier) in self.journal.drain(mark.journal_length..).rev() {
            self.states[var].last = earlier;
        }
    }

    pub(super) fn is_retired(&self, var: Var) -> bool {
        self.states[var].retired
    }

    pub(super) fn declare_trivial(&mut self, phi: Value, value: Value) {
        self.trivial_phis.insert(phi, value);
    }

    pub(super) fn resolve(&self, mut value: Value) -> Value {
        while let Some(&replacement) = self.trivial_phis.get(&value) {
            value = replacement;
        }
        value
    }

    pub(super) fn replace_trivial_phis(&self, func: &mut Func) {
        if !self.trivial_phis.is_empty() {
            func.map_args(|arg| self.resolve(arg));
        }
    }
}

impl Builder {
    /// A variable that is undefined until written.
    pub fn variable(&mut self, width: Width) -> Var {
        let last = Write { value: self.undef(width), time: self.variables.time };
        self.variables.states.push(State { last, retired: false })
    }

    pub fn write(&mut self, var: Var, value: Value) {
        if !self.reachable {
            return;
        }
        let Variables { states, journal, time, .. } = &mut self.variables;
        let earlier = core::mem::replace(&mut states[var].last, Write { value, time: *time });
        debug_assert_eq!(self.func.width(earlier.value), self.func.width(value));
        if earlier.time != *time || matches!(self.func[earlier.value].op, Op::Undef) {
            journal.push((var, earlier));
        }
    }

    pub fn read(&mut self, var: Var) -> Value {
        self.through_headers(var, self.variables.states[var].last)
    }

    /// The value of `var` at the top of the innermost loop, given [`Variables::writes_before`] it.
    pub(super) fn read_at_header(&mut self, earlier: &[(Var, Write)], var: Var) -> Value {
        match earlier.binary_search_by_key(&var, |entry| entry.0) {
            Ok(index) => self.through_headers(var, earlier[index].1),
            Err(_) => self.read(var),
        }
    }

    fn through_headers(&mut self, var: Var, Write { mut value, time }: Write) -> Value {
        let entered_since = self.loops.iter().rev().take_while(|open| open.mark.time > time).count();
        for level in self.loops.len() - entered_since..self.loops.len() {
            value = self.header_phi(level, var, value);
        }
        value
    }

    /// Promises that nothing reads `var` after the innermost open construct, which spares it the phis.
    pub fn retire(&mut self, var: Var) {
        self.variables.states[var].retired = true;
    }

    fn header_phi(&mut self, level: usize, var: Var, first: Value) -> Value {
        let key = (self.loops[level].mark.time, var);
        if let Some(&phi) = self.variables.header_phis.get(&key) {
            return phi;
        }
        let phi = self.make(Op::Phi, self.width(first).into(), &[first, first], self.loops[level].scope);
        self.loops[level].phis.push((var, phi));
        self.variables.header_phis.insert(key, phi);
        phi
    }
}
