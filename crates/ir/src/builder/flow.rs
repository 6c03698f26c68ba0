//! Opens and closes `If` and `Loop`, and makes their phis.
//!
//! What needs no brackets gets none: a constant condition picks its arm, the partner of an arm that always breaks
//! moves out behind the `EndIf`, an arm that only breaks is a conditional `Break`, and a loop that runs once is its body.

use super::variables::{Changes, Mark, Var, changed_value};
use super::{Builder, Scope};
use crate::{AluOp, Op, Type, Value};
use alloc::vec::Vec;
use smallvec::SmallVec;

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
    /// The place of the `Else`, and what the first arm wrote.
    second_arm: Option<(Place, Changes)>,
}

/// A length of the body, and of the innermost loop's list of breaks.
#[derive(Clone, Copy)]
struct Place {
    body: usize,
    breaks: usize,
}

pub(super) struct OpenLoop {
    pub(super) scope: Scope,
    pub(super) mark: Mark,
    pub(super) phis: Vec<(Var, Value)>,
    outer: Scope,
    /// The position of the `Loop`, unless it is unreachable.
    start: Option<usize>,
    /// What had been written in the loop at each `Break`.
    breaks: Vec<Changes>,
}

impl Builder {
    fn here(&self) -> Place {
        Place { body: self.func.body.len(), breaks: self.loops.last().map_or(0, |open| open.breaks.len()) }
    }

    fn bracket(&mut self, op: Op, args: &[Value]) {
        self.append(op, Type::VOID, args);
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
        let (outer, mark) = (self.open_scope(), self.variables.mark());
        self.ifs.push(OpenIf::Bracketed(Bracketed { condition, outer, mark, start, second_arm: None }));
    }

    pub fn begin_else(&mut self) {
        let then_falls_through = self.reachable;
        let next = match self.ifs.pop().expect("an open if") {
            OpenIf::Flat { enters_else, .. } => {
                self.reachable = enters_else;
                OpenIf::Flat { enters_else, then_falls_through }
            }
            OpenIf::Bracketed(mut open) => {
                let written = self.leave_arm(&open);
                if then_falls_through {
                    open.second_arm = Some((self.here(), written));
                    self.bracket(Op::Else, &[]);
                    self.open_scope();
                    open.mark = self.variables.mark();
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
        let mut open = match self.ifs.pop().expect("an open if") {
            OpenIf::Flat { then_falls_through, .. } => return self.reachable |= then_falls_through,
            OpenIf::Bracketed(open) => open,
        };
        let else_written = self.leave_arm(&open);
        let (middle, then_written) = open.second_arm.take().expect("begin_else comes before end_if");
        if else_falls_through {
            self.merge_arms(&open, &then_written, &else_written);
        } else {
            self.put_else_first(&open, middle);
            then_written.into_iter().for_each(|(var, value)| self.write(var, value));
        }
    }

    fn leave_arm(&mut self, open: &Bracketed) -> Changes {
        let written = self.variables.changes_since(open.mark);
        self.variables.undo(open.mark);
        self.close_scope(open.outer);
        self.reachable = true;
        written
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
    fn put_else_first(&mut self, open: &Bracketed, middle: Place) {
        let mut arms = self.func.body.split_off(open.start.body);
        let second = arms.split_off(middle.body - open.start.body);
        let inverse = self.alu(AluOp::Not, [open.condition]);
        let start = self.func.body.len();
        self.bracket(Op::If, &[inverse]);
        self.func.body.extend_from_slice(&second[1..]);
        self.close_leaving_arm(start, inverse);
        self.func.body.extend_from_slice(&arms[1..]);
        if let Some(innermost) = self.loops.last_mut() {
            innermost.breaks[open.start.breaks..].rotate_left(middle.breaks - open.start.breaks);
        }
    }

    fn merge_arms(&mut self, open: &Bracketed, then_written: &Changes, else_written: &Changes) {
        let empty = self.func.body.len() == open.start.body + 2;
        if empty {
            self.func.body.truncate(open.start.body);
        } else {
            self.bracket(Op::EndIf, &[]);
        }
        let only_else = else_written.iter().filter(|(var, _)| changed_value(then_written, *var).is_none());
        for &(var, _) in then_written.iter().chain(only_else) {
            if self.variables.is_retired(var) {
                continue;
            }
            let [a, b] =
                [then_written, else_written].map(|arm| changed_value(arm, var).unwrap_or_else(|| self.read(var)));
            let merged =
                if empty && a != b { self.alu(AluOp::Select, [open.condition, a, b]) } else { self.merge(&[a, b]) };
            self.write(var, merged);
        }
    }

    /// A phi, unless one visible value will do.
    fn merge(&mut self, args: &[Value]) -> Value {
        let mut defined = args.iter().copied().filter(|&arg| self.func[arg].op != Op::Undef);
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
        let (outer, mark) = (self.open_scope(), self.variables.mark());
        self.loops.push(OpenLoop { scope: self.scope, mark, phis: Vec::new(), outer, start, breaks: Vec::new() });
    }

    /// Leaves the innermost loop where `condition` holds.
    pub fn break_if(&mut self, condition: Value) {
        let truth = self.truth(condition);
        if self.reachable && truth != Some(false) {
            self.bracket(Op::Break, &[condition]);
            let innermost = self.loops.last_mut().expect("an open loop");
            innermost.breaks.push(self.variables.changes_since(innermost.mark));
            self.reachable = truth.is_none();
        }
    }

    pub fn end_loop(&mut self) {
        let innermost = self.loops.last_mut().expect("an open loop");
        let (mark, breaks) = (innermost.mark, core::mem::take(&mut innermost.breaks));
        let exits = self.exit_values(mark, &breaks);
        let phis = self.close_back_edge();
        let open = self.loops.pop().expect("an open loop");
        self.variables.undo(mark);
        self.close_scope(open.outer);
        let Some(start) = open.start else { return };

        let last = self.func.body[self.func.body.len() - 1];
        let runs_once = !self.reachable && breaks.len() == 1 && self.func[last].op == Op::Break;
        if runs_once && self.truth(self.func.args(last)[0]) == Some(true) {
            self.func.body.pop();
            self.func.body.remove(start);
            self.reachable = true;
            return exits.into_iter().for_each(|(var, values)| self.write(var, self.variables.resolve(values[0])));
        }
        self.func.body.splice(start + 1..start + 1, phis);
        self.bracket(Op::EndLoop, &[]);
        self.reachable = !breaks.is_empty();
        for (var, mut values) in exits {
            values.iter_mut().for_each(|value| *value = self.variables.resolve(*value));
            let merged = self.merge(&values);
            self.write(var, merged);
        }
    }

    /// For each variable that the innermost loop writes, its value at each `Break`.
    fn exit_values(&mut self, mark: Mark, breaks: &[Changes]) -> Vec<(Var, SmallVec<[Value; 2]>)> {
        if breaks.is_empty() {
            return Vec::new();
        }
        let at_end = self.variables.changes_since(mark);
        let at_header = self.variables.writes_before(mark);
        let mut written: Vec<Var> = breaks.iter().flatten().chain(&at_end).map(|change| change.0).collect();
        written.retain(|&var| !self.variables.is_retired(var));
        written.sort_unstable();
        written.dedup();
        let mut exits = Vec::with_capacity(written.len());
        for var in written {
            let at_break =
                |changes| changed_value(changes, var).unwrap_or_else(|| self.read_at_header(&at_header, var));
            exits.push((var, breaks.iter().map(at_break).collect()));
        }
        exits
    }

    /// Gives the innermost loop's header phis their second operand, and returns those that are needed.
    fn close_back_edge(&mut self) -> Vec<Value> {
        let phis = core::mem::take(&mut self.loops.last_mut().expect("an open loop").phis);
        let mut needed = Vec::with_capacity(phis.len());
        for (var, phi) in phis {
            let (first, next) = (self.func.args(phi)[0], self.read(var));
            let next = self.variables.resolve(next);
            if !self.reachable || next == phi || next == first {
                self.variables.declare_trivial(phi, first);
            } else {
                self.func.args_mut(phi)[1] = next;
                needed.push(phi);
            }
        }
        needed
    }
}
