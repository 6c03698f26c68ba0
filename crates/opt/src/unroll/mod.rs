//! Unrolls loops that end within a known number of rounds. That includes those that never repeat, with which front
//! ends say `switch`, `continue` and `return`.
//!
//! A break becomes an `If` whose second arm holds all that follows. Where it lies deeper in other `If`s, it sets a
//! flag, and what follows them tests that. Leaves dead code.

mod plan;

use alloc::vec::Vec;
use core::ops::Range;
use plan::{Plan, Trip};
use smallvec::SmallVec;
use tepui_ir::{Func, Op, Rewriter, Value, Var, Width};

/// How many instructions unrolling may add to a function.
const MAX_GROWTH: u32 = 50_000;
/// How many unrolled loops and `If`s with breaks may be open at once. It bounds the recursion.
const MAX_DEPTH: usize = 100;

/// Says whether anything changed.
pub(crate) fn unroll_loops(func: &mut Func) -> bool {
    let plan = Plan::new(func);
    if !plan.unrolls_any {
        return false;
    }
    let mut unroller = Unroller { old: func, rewriter: Rewriter::new(func, true), plan, growth: 0, depth: 0 };
    unroller.copy(0..func.body.len());
    *func = unroller.rewriter.b.finish();
    true
}

struct Unroller<'a> {
    old: &'a Func,
    rewriter: Rewriter<'a>,
    plan: Plan<'a>,
    growth: u32,
    depth: usize,
}

/// The loop that is being unrolled.
struct Unrolling<'a> {
    phis: &'a [Value],
    results: Vec<Var>,
    has_left: Var,
    breaks_seen: usize,
    /// In the last round, the exit that is certain to be taken.
    last_exit: Option<usize>,
}

impl Unroller<'_> {
    /// Copies code that has no break of the loop being unrolled.
    fn copy(&mut self, Range { mut start, end }: Range<usize>) {
        while let Some(header) = (start..end).find(|&position| matches!(self.old[self.old.body[position]].op, Op::Loop))
        {
            self.copy_as_is(start..header);
            start = if let Some(trip) = self.trip(header) {
                self.unroll(header, trip);
                self.plan.brackets.closing(header) + 1
            } else {
                self.copy_as_is(header..header + 1);
                header + 1
            };
        }
        self.copy_as_is(start..end);
    }

    fn copy_as_is(&mut self, positions: Range<usize>) {
        self.rewriter.copy(positions, &mut |_, _, _| None);
    }

    fn trip(&mut self, header: usize) -> Option<Trip> {
        let rewriter = &mut self.rewriter;
        let trip = self.plan.worthwhile_trip(header, |old| {
            let new = rewriter.get(old);
            rewriter.b.func().constant(new)
        })?;
        let Range { start, end } = header..self.plan.brackets.closing(header);
        let growth = self.growth.saturating_add(trip.rounds.saturating_mul((end - start) as u32));
        let fits = growth <= MAX_GROWTH && self.depth + self.plan.constructs[header].break_depth < MAX_DEPTH;
        (fits && self.rewriter.b.is_reachable()).then(|| {
            self.growth = growth;
            trip
        })
    }

    fn variables_for(&mut self, phis: &[Value]) -> Vec<Var> {
        phis.iter().map(|&phi| self.rewriter.b.variable(self.old.width(phi))).collect()
    }

    fn write_phis(&mut self, phis: &[Value], vars: &[Var], operand: usize) {
        for (&phi, &var) in phis.iter().zip(vars) {
            let value = self.rewriter.get(self.old.args(phi)[operand]);
            self.rewriter.b.write(var, value);
        }
    }

    fn read_phis(&mut self, phis: &[Value], vars: &[Var]) {
        for (&phi, &var) in phis.iter().zip(vars) {
            let value = self.rewriter.b.read(var);
            self.rewriter.set(phi, value);
            self.rewriter.b.retire(var);
        }
    }

    fn set_phis(&mut self, phis: &[Value], operand: usize) {
        let values: SmallVec<[Value; 16]> =
            phis.iter().map(|&phi| self.rewriter.get(self.old.args(phi)[operand])).collect();
        phis.iter().zip(values).for_each(|(&phi, value)| self.rewriter.set(phi, value));
    }

    fn close(&mut self, opened: usize) {
        (0..opened).for_each(|_| self.rewriter.b.end_if());
    }

    fn unroll(&mut self, header: usize, trip: Trip) {
        let end = self.plan.brackets.closing(header);
        let (phis, b) = (self.old.phis_after(end), &mut self.rewriter.b);
        let (has_left, not_yet) = (b.variable(Width::W1), b.bool(false));
        b.write(has_left, not_yet);
        let mut state =
            Unrolling { phis, results: self.variables_for(phis), has_left, breaks_seen: 0, last_exit: None };
        let mut opened = 0;
        self.depth += 1;
        for round in 0..=trip.rounds {
            self.set_phis(self.old.phis_after(header), usize::from(round > 0));
            (state.breaks_seen, state.last_exit) = (0, (round == trip.rounds).then_some(trip.exit));
            let end = state.last_exit.map_or(end, |exit| self.plan.brackets.skip(self.old, exit));
            opened += self.sequence(header + 1..end, &mut state);
        }
        self.depth -= 1;
        self.rewriter.b.retire(has_left);
        self.close(opened);
        self.read_phis(phis, &state.results);
    }

    /// Copies part of the loop's body, and returns how many `If`s it leaves open around what follows.
    fn sequence(&mut self, Range { mut start, end }: Range<usize>, state: &mut Unrolling) -> usize {
        let (mut position, mut opened) = (start, 0);
        while position < end {
            let (value, next) = (self.old.body[position], self.plan.brackets.skip(self.old, position));
            let op = self.old[value].op;
            if matches!(op, Op::Break) || (matches!(op, Op::If) && self.plan.constructs[position].break_depth > 0) {
                self.copy(start..position);
                self.rewriter.b.line = self.old[value].line;
                let certain = (state.last_exit == Some(position)).then(|| self.rewriter.b.bool(true));
                let condition = certain.unwrap_or_else(|| self.rewriter.get(self.old.args(value)[0]));
                self.rewriter.b.begin_if(condition);
                opened += if op == Op::If { self.breaking_if(position, state) } else { self.leave(state) };
                start = next;
            }
            position = next;
        }
        self.copy(start..end);
        opened
    }

    fn leave(&mut self, state: &mut Unrolling) -> usize {
        self.write_phis(state.phis, &state.results, state.breaks_seen);
        state.breaks_seen += 1;
        let b = &mut self.rewriter.b;
        let yes = b.bool(true);
        b.write(state.has_left, yes);
        b.begin_else();
        1
    }

    fn breaking_if(&mut self, start: usize, state: &mut Unrolling) -> usize {
        let middle = self.plan.brackets.closing(start);
        let end = self.plan.brackets.closing(middle);
        let phis = self.old.phis_after(end);
        self.depth += 1;
        let opened = if self.plan.is_exit(start) {
            let opened = self.sequence(start + 1..middle, state);
            self.close(opened);
            self.rewriter.b.begin_else();
            let opened = self.sequence(middle + 1..end, state);
            self.set_phis(phis, 1);
            opened
        } else {
            let vars = self.variables_for(phis);
            for (operand, arm) in [start + 1..middle, middle + 1..end].into_iter().enumerate() {
                let opened = self.sequence(arm, state);
                self.write_phis(phis, &vars, operand);
                self.close(opened);
                if operand == 0 { self.rewriter.b.begin_else() } else { self.rewriter.b.end_if() }
            }
            self.read_phis(phis, &vars);
            self.unless_left(state.has_left);
            0
        };
        self.depth -= 1;
        opened + 1
    }

    /// Opens an `If` whose second arm runs where no break has been taken.
    fn unless_left(&mut self, flag: Var) {
        let b = &mut self.rewriter.b;
        let (has_left, no) = (b.read(flag), b.bool(false));
        b.begin_if(has_left);
        b.begin_else();
        b.write(flag, no);
    }
}
