//! Variables that become SSA values. Writes are journalled, so that an arm or a loop can be undone and merged;
//! a loop's header phis are made when first read (after Braun et al., "Simple and Efficient Construction of SSA").

use super::{Builder, Scope};
use crate::{Op, Value, Width};
use alloc::vec::Vec;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// A scalar variable. Variables are numbered in the order in which they are made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(u32);
entity_impl!(Var, "var");

impl Var {
    /// The variable that was made `count` after this one.
    #[inline]
    pub fn plus(self, count: u32) -> Self {
        Self(self.0 + count)
    }
}

#[derive(Clone, Copy)]
struct Write {
    value: Value,
    /// Scopes are numbered as they open, so this also says which open loops were entered since.
    scope: Scope,
    is_initial: bool,
}

/// A variable's phi in the innermost of the open loops that have one for it.
#[derive(Clone, Copy)]
pub(super) struct Header {
    phi: Value,
    level: u16,
    outermost_level: u16,
}

/// A header phi, and the one that it hides.
pub(super) struct Carried {
    pub(super) var: Var,
    pub(super) phi: Value,
    outer: Option<Header>,
}

struct State {
    last: Write,
    header: Option<Header>,
    retired: bool,
    /// The variable's index in the list of changes that is being merged, if the entry there names it.
    slot: u32,
}

/// A point to which writes can be undone, and the scope that opened there.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    journal_length: usize,
    scope: Scope,
}

pub(super) type Change = (Var, Value);

#[derive(Default)]
pub(super) struct Variables {
    states: PrimaryMap<Var, State>,
    /// What each variable held before its first write in each open scope.
    journal: Vec<(Var, Write)>,
}

impl Variables {
    pub(super) fn count(&self) -> usize {
        self.states.len()
    }

    pub(super) fn undo(&mut self, mark: Mark) {
        for (var, earlier) in self.journal.drain(mark.journal_length..).rev() {
            self.states[var].last = earlier;
        }
    }

    /// Whether anything may still read `var`, once only `open_loops` loops are open.
    pub(super) fn is_live(&self, var: Var, open_loops: usize) -> bool {
        let state = &self.states[var];
        !state.retired || state.header.is_some_and(|header| usize::from(header.outermost_level) < open_loops)
    }

    pub(super) fn set_slot(&mut self, var: Var, slot: usize) {
        self.states[var].slot = slot as u32;
    }

    pub(super) fn slot(&self, var: Var) -> usize {
        self.states[var].slot as usize
    }

    pub(super) fn forget_header(&mut self, carried: &Carried) {
        self.states[carried.var].header = carried.outer;
    }
}

impl Builder {
    /// A variable that is undefined until written.
    #[inline]
    pub fn variable(&mut self, width: Width) -> Var {
        let undefined = self.undef(width);
        self.variable_with(undefined)
    }

    /// A variable that holds `initial` on every path that has not written it, even outside the open constructs.
    /// The loops that are open now do not carry it from one iteration to the next.
    #[inline]
    pub fn variable_with(&mut self, initial: Value) -> Var {
        let last = Write { value: initial, scope: self.scope, is_initial: true };
        self.variables.states.push(State { last, header: None, retired: false, slot: 0 })
    }

    /// The variable that will be made next.
    #[inline]
    pub fn next_variable(&self) -> Var {
        self.variables.states.next_key()
    }

    pub fn variable_width(&self, var: Var) -> Width {
        self.width(self.variables.states[var].last.value)
    }

    #[inline]
    pub fn write(&mut self, var: Var, value: Value) {
        debug_assert_eq!(self.variable_width(var), self.width(value));
        if self.reachable {
            let write = Write { value, scope: self.scope, is_initial: false };
            let earlier = core::mem::replace(&mut self.variables.states[var].last, write);
            if (earlier.scope != self.scope || earlier.is_initial) && self.scope != super::OUTERMOST {
                self.variables.journal.push((var, earlier));
            }
        }
    }

    #[inline]
    pub fn read(&mut self, var: Var) -> Value {
        let last = self.variables.states[var].last;
        match self.loops.last() {
            Some(innermost) if innermost.scope > last.scope => self.read_through_headers(var),
            _ => last.value,
        }
    }

    /// Promises that `var` is not read again, which spares it all phis but those for the reads in open loops.
    #[inline]
    pub fn retire(&mut self, var: Var) {
        self.variables.states[var].retired = true;
    }

    fn read_through_headers(&mut self, var: Var) -> Value {
        let State { last, mut header, .. } = self.variables.states[var];
        let (mut value, first_level) = match header {
            Some(Header { phi, level, .. }) if self.loops[usize::from(level)].scope > last.scope => {
                (phi, usize::from(level) + 1)
            }
            _ => (last.value, self.loops.partition_point(|open| open.scope <= last.scope)),
        };
        for level in first_level..self.loops.len() {
            value = self.make(Op::Phi, self.width(value).into(), &[value, value], self.loops[level].scope);
            self.loops[level].carried.push(Carried { var, phi: value, outer: header });
            let outermost_level = header.map_or(level as u16, |outer| outer.outermost_level);
            header = Some(Header { phi: value, level: level as u16, outermost_level });
        }
        self.variables.states[var].header = header;
        value
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { journal_length: self.variables.journal.len(), scope: self.scope }
    }

    /// Adds to `changes` the live variables written since `mark`, each once, with their values.
    pub(super) fn list_changes(&mut self, mark: Mark, open_loops: usize, changes: &mut Vec<Change>) {
        let written = &self.variables.journal[mark.journal_length..];
        self.merge_work += written.len();
        for &(var, earlier) in written {
            if (earlier.scope < mark.scope || earlier.is_initial) && self.variables.is_live(var, open_loops) {
                changes.push((var, self.variables.states[var].last.value));
            }
        }
    }

    /// Marks a header phi as always equal to its first operand.
    pub(super) fn declare_trivial(&mut self, phi: Value) {
        let first = self.resolve(self.func.args(phi)[0]);
        if self.replacements.len() <= phi.index() {
            self.replacements.extend((self.replacements.len()..=phi.index()).map(Value::new));
        }
        self.replacements[phi.index()] = first;
    }

    pub(super) fn resolve(&self, value: Value) -> Value {
        resolve(&self.replacements, value)
    }

    pub(super) fn replace_trivial_phis(&mut self) {
        let replacements = core::mem::take(&mut self.replacements);
        if !replacements.is_empty() {
            self.func.map_args(|arg| resolve(&replacements, arg));
        }
    }
}

fn resolve(replacements: &[Value], mut value: Value) -> Value {
    while let Some(&replacement) = replacements.get(value.index()).filter(|&&other| other != value) {
        value = replacement;
    }
    value
}
