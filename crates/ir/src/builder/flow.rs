//! Opens and closes `If` and `Loop`, and makes their phis.
//!
//! What needs no brackets gets none: a constant condition picks its arm, the partner of an arm that always breaks
//! moves out behind the `EndIf`, an arm that only breaks, demotes or terminates is the conditional form of that op,
//! and a loop that runs once is its body.

use super::variables::{Carried, Change, Mark, Var};
use super::{Builder, Scope};
use crate::{AluOp, Op, Type, Value};
use alloc::vec::Vec;
use core::mem::take;
use core::ops::Range;

pub(super) enum OpenIf {
    /// No brackets are open. Says whether each arm is entered, and whether the first was left at its end.
    Flat {
        enters_else: bool,
        then_falls_through: bool,
    },
    Bracketed(Bracketed),
}

pub(super) struct Bracketed {
    condition: Value,
    outer: Scope,
    mark: Mark,
    start: Place,
    /// The place of the `Else`.
    middle: Place,
    /// Where the first arm's writes start in `Builder::arm_changes`.
    first_change: usize,
}

/// A length of the body, and of the innermost loop's list of breaks.
#[derive(Clone, Copy)]
struct Place {
    body: usize,
    breaks: usize,
}

pub(super) struct OpenLoop {
    pub(super) scope: Scope,
    pub(super) carried: Vec<Carried>,
    mark: Mark,
    outer: Scope,
    /// The position of the `Loop`, unless it is unreachable.
    start: Option<usize>,
    /// For each `Break`, the part of `changes` that says what had been written in the loop.
    breaks: Vec<Range<usize>>,
    changes: Vec<Change>,
}

impl Builder {
    fn here(&self) -> Place {
        Place { body: self.func.body.len(), breaks: self.loops.last().map_or(0, |open| open.breaks.len()) }
    }

    fn bracket(&mut self, op: Op, args: &[Value]) {
        self.append(op, Type::VOID, args);
    }

    /// A construct's later brackets and its phis belong to the line of its first, at `start`.
    fn return_to_line_of(&mut self, start: usize) {
        self.line = self.func[self.func.body[start]].line;
    }

    /// Runs `then` where `condition` holds.
    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) {
        self.begin_if(condition);
        then(self);
        self.begin_else();
        self.end_if();
    }

    /// To be followed by [`Self::begin_else`] and [`Self::end_if`].
    pub fn begin_if(&mut self, condition: Value) {
        let truth = if matches!(self.func[condition].op, Op::Undef) { Some(false) } else { self.truth(condition) };
        if !self.reachable || truth.is_some() {
            let enters_else = self.reachable && truth == Some(false);
            self.reachable &= truth == Some(true);
            self.ifs.push(OpenIf::Flat { enters_else, then_falls_through: false });
            return;
        }
        let start = self.here();
        self.bracket(Op::If, &[condition]);
        let (outer, mark, first_change) = (self.open_scope(), self.mark(), self.arm_changes.len());
        self.ifs.push(OpenIf::Bracketed(Bracketed { condition, outer, mark, start, middle: start, first_change }));
    }

    pub fn begin_else(&mut self) {
        let then_falls_through = self.reachable;
        let next = match self.ifs.pop().expect("an open if") {
            OpenIf::Flat { enters_else, .. } => {
                self.reachable = enters_else;
                OpenIf::Flat { enters_else, then_falls_through }
            }
            OpenIf::Bracketed(mut open) => {
                self.leave_arm(&open);
                if then_falls_through {
                    open.middle = self.here();
                    self.bracket(Op::Else, &[]);
                    self.open_scope();
                    open.mark = self.mark();
                    OpenIf::Bracketed(open)
                } else {
                    self.close_leaving_arm(open.start.body, open.condition);
                    OpenIf::Flat { enters_else: true, then_falls_through }
                }
            }
        };
        self.ifs.push(next);
    }

    pub fn end_if(&mut self) {
        let else_falls_through = self.reachable;
        let open = match self.ifs.pop().expect("an open if") {
            OpenIf::Flat { then_falls_through, .. } => return self.reachable |= then_falls_through,
            OpenIf::Bracketed(open) => open,
        };
        let then_count = self.arm_changes.len() - open.first_change;
        self.leave_arm(&open);
        let mut changes = take(&mut self.arm_changes);
        let (then_written, else_written) = changes[open.first_change..].split_at(then_count);
        if else_falls_through {
            self.merge_arms(&open, then_written, else_written);
        } else {
            self.put_else_first(&open);
            then_written.iter().for_each(|&(var, value)| self.write(var, value));
        }
        changes.truncate(open.first_change);
        self.arm_changes = changes;
    }

    /// Moves what the arm wrote to `arm_changes`, if it is left at its end.
    fn leave_arm(&mut self, open: &Bracketed) {
        self.return_to_line_of(open.start.body);
        if self.reachable {
            let mut changes = take(&mut self.arm_changes);
            self.list_changes(open.mark, self.loops.len(), &mut changes);
            self.arm_changes = changes;
        }
        self.variables.undo(open.mark);
        self.close_scope(open.outer);
        self.reachable = true;
    }

    /// Closes the `If` at `start`, whose only arm ends the body and is never left at its end.
    fn close_leaving_arm(&mut self, start: usize, condition: Value) {
        match self.func.body[start + 1..] {
            [only] if self.func[only].op == Op::Break => {
                self.func.args_mut(only)[0] = condition;
                self.func.body.remove(start);
            }
            _ => {
                self.bracket(Op::Else, &[]);
                self.bracket(Op::EndIf, &[]);
            }
        }
    }

    /// Turns `if c { a } else { b; break }` into `if !c { b; break } a`.
    fn put_else_first(&mut self, open: &Bracketed) {
        let arms = self.func.body.split_off(open.start.body);
        let (first, second) = arms.split_at(open.middle.body - open.start.body);
        self.merge_work += arms.len();
        let inverse = self.alu(AluOp::Not, [open.condition]);
        let start = self.func.body.len();
        self.bracket(Op::If, &[inverse]);
        self.func.body.extend_from_slice(&second[1..]);
        self.close_leaving_arm(start, inverse);
        self.func.body.extend_from_slice(&first[1..]);
        if let Some(innermost) = self.loops.last_mut() {
            innermost.breaks[open.start.breaks..].rotate_left(open.middle.breaks - open.start.breaks);
        }
    }

    /// Removes the brackets of an `If` that holds nothing, or only what can take the condition as an operand.
    fn dissolve(&mut self, open: &Bracketed) -> bool {
        let lone = match self.func.body[open.start.body + 1..] {
            [_] => None,
            [only, _] if self.optimize && matches!(self.func[only].op, Op::Demote | Op::Terminate) => Some(only),
            _ => return false,
        };
        self.func.body.truncate(open.start.body);
        if let Some(only) = lone {
            let condition = self.alu(AluOp::And, [open.condition, self.func.args(only)[0]]);
            self.effect(self.func[only].op, &[condition]);
        }
        true
    }

    fn merge_arms(&mut self, open: &Bracketed, then_written: &[Change], else_written: &[Change]) {
        let dissolved = self.dissolve(open);
        if !dissolved {
            self.bracket(Op::EndIf, &[]);
        }
        let join = |b: &mut Self, var: Var, then: Option<Value>, otherwise: Option<Value>| {
            if b.variables.is_live(var, b.loops.len()) {
                let arms = [then, otherwise].map(|arm| arm.unwrap_or_else(|| b.read(var)));
                let merged = b.join(open.condition, arms, dissolved);
                b.write(var, merged);
            }
        };
        else_written.iter().enumerate().for_each(|(slot, &(var, _))| self.variables.set_slot(var, slot));
        for &(var, value) in then_written {
            let otherwise = else_written.get(self.variables.slot(var)).filter(|change| change.0 == var);
            self.variables.set_slot(var, else_written.len());
            join(self, var, Some(value), otherwise.map(|change| change.1));
        }
        for (slot, &(var, value)) in else_written.iter().enumerate() {
            if self.variables.slot(var) == slot {
                join(self, var, None, Some(value));
            }
        }
    }

    fn join(&mut self, condition: Value, [a, b]: [Value; 2], dissolved: bool) -> Value {
        let is_flag = self.width(a) == crate::Width::W1 && self.truth(a) == Some(true) && self.truth(b) == Some(false);
        if is_flag && self.optimize {
            condition
        } else if dissolved && a != b {
            self.alu(AluOp::Select, [condition, a, b])
        } else if dissolved {
            a
        } else {
            self.merge(&[a, b])
        }
    }

    /// A phi, unless one visible value will do.
    fn merge(&mut self, args: &[Value]) -> Value {
        let mut defined = args.iter().copied().filter(|&arg| !matches!(self.func[arg].op, Op::Undef));
        match defined.next() {
            None => args[0],
            Some(first) if self.is_visible(first) && defined.all(|arg| arg == first) => first,
            Some(first) => self.append(Op::Phi, self.width(first).into(), args),
        }
    }

    pub fn begin_loop(&mut self) {
        let start = self.reachable.then_some(self.func.body.len());
        if self.reachable {
            self.bracket(Op::Loop, &[]);
        }
        let (outer, mark, scope) = (self.open_scope(), self.mark(), self.scope);
        let (carried, breaks, changes) = (Vec::new(), Vec::new(), Vec::new());
        self.loops.push(OpenLoop { scope, carried, mark, outer, start, breaks, changes });
    }

    /// As [`Self::begin_loop`], with [`crate::Inst::unroll`].
    pub fn begin_hinted_loop(&mut self, unroll: Option<bool>) {
        self.begin_loop();
        if let Some(&bracket) = self.func.body.last().filter(|_| self.reachable) {
            self.func[bracket].unroll = unroll;
        }
    }

    /// A bound on what merging variables has cost so far and will cost when the innermost loop ends. It can grow with
    /// the square of the code, so a front end limits it.
    pub fn merge_work(&self) -> usize {
        let breaks = self.loops.last().map_or(0, |open| open.breaks.len());
        self.merge_work + breaks * self.variables.count() / 4
    }

    /// Leaves the innermost loop where `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        let truth = self.truth(condition);
        if self.reachable && truth != Some(false) {
            self.bracket(Op::Break, &[condition]);
            let level = self.loops.len() - 1;
            let mut changes = take(&mut self.loops[level].changes);
            let first = changes.len();
            self.list_changes(self.loops[level].mark, level, &mut changes);
            self.loops[level].breaks.push(first..changes.len());
            self.loops[level].changes = changes;
            self.reachable = truth.is_none();
        }
    }

    pub fn end_loop(&mut self) {
        let level = self.loops.len() - 1;
        let (mark, breaks) = (self.loops[level].mark, take(&mut self.loops[level].breaks));
        let mut changes = take(&mut self.loops[level].changes);
        let at_breaks = changes.len();
        if self.reachable {
            self.list_changes(mark, level + 1, &mut changes);
        }
        self.variables.undo(mark);
        let (vars, mut exits) = self.exit_values(&changes, &breaks);
        let open = self.loops.pop().expect("an open loop");
        let phis = self.close_back_edge(&open.carried, &changes[at_breaks..]);
        self.close_scope(open.outer);
        let Some(start) = open.start else { return };
        self.return_to_line_of(start);

        exits.iter_mut().for_each(|value| *value = self.resolve(*value));
        let last = self.func.body[self.func.body.len() - 1];
        let runs_once = !self.reachable && breaks.len() == 1 && self.func[last].op == Op::Break;
        if runs_once && self.truth(self.func.args(last)[0]) == Some(true) {
            self.func.body.pop();
            self.func.body.remove(start);
            self.reachable = true;
            return vars.into_iter().zip(exits).for_each(|(var, value)| self.write(var, value));
        }
        self.func.body.splice(start + 1..start + 1, phis);
        self.bracket(Op::EndLoop, &[]);
        self.reachable = !breaks.is_empty();
        for (var, values) in vars.into_iter().zip(exits.chunks(breaks.len().max(1))) {
            let merged = self.merge(values);
            self.write(var, merged);
        }
    }

    /// The variables that the innermost loop writes, and for each in turn its values at all the breaks.
    /// The loop's writes have been undone, so a read gives the value at its header.
    fn exit_values(&mut self, changes: &[Change], breaks: &[Range<usize>]) -> (Vec<Var>, Vec<Value>) {
        let (mut vars, mut values) = (Vec::new(), Vec::new());
        if breaks.is_empty() {
            return (vars, values);
        }
        for &(var, _) in changes {
            if self.variables.is_live(var, self.loops.len() - 1) && vars.get(self.variables.slot(var)) != Some(&var) {
                self.variables.set_slot(var, vars.len());
                vars.push(var);
            }
        }
        let mut written = alloc::vec![None; vars.len() * breaks.len()];
        for (index, range) in breaks.iter().enumerate() {
            for &(var, value) in &changes[range.clone()] {
                let slot = self.variables.slot(var);
                if vars.get(slot) == Some(&var) {
                    written[slot * breaks.len() + index] = Some(value);
                }
            }
        }
        for (&var, at_breaks) in vars.iter().zip(written.chunks(breaks.len())) {
            values.extend(at_breaks.iter().map(|value| value.unwrap_or_else(|| self.read(var))));
        }
        (vars, values)
    }

    /// Gives a loop's header phis their second operand, and returns those that are needed.
    fn close_back_edge(&mut self, carried: &[Carried], at_end: &[Change]) -> Vec<Value> {
        at_end.iter().enumerate().for_each(|(slot, &(var, _))| self.variables.set_slot(var, slot));
        let mut needed = Vec::with_capacity(carried.len());
        for entry @ &Carried { var, phi, .. } in carried {
            self.variables.forget_header(entry);
            let written = at_end.get(self.variables.slot(var)).filter(|change| change.0 == var);
            let next = written.map_or(phi, |change| self.resolve(change.1));
            if next == phi || next == self.resolve(self.func.args(phi)[0]) {
                self.declare_trivial(phi);
            } else {
                self.func.args_mut(phi)[1] = next;
                needed.push(phi);
            }
        }
        needed
    }
}
