//! Control flow, and the copies that phis stand for.

use super::Selector;
use super::val::{HALF, Val, natural_size};
use crate::mir::{Form, LOOP_START, Mir};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{Brackets, Op, Value, Width};
use tepui_isa::{Flag, Inst, Opcode, PredMode, Predicate, Type};

/// Positions in the body.
struct Construct {
    start: usize,
    end: usize,
    breaks_seen: usize,
}

#[derive(Default)]
pub struct Flow {
    brackets: Option<Brackets>,
    ifs: Vec<Construct>,
    loops: Vec<Construct>,
}

pub type Guard = Option<(Flag, Predicate)>;

pub fn guarded(inst: Inst, guard: Guard) -> Inst {
    guard.map_or(inst, |(flag, predicate)| inst.predicated(predicate, flag))
}

impl Selector<'_> {
    /// Keeps the next instruction, which ignores the mask, from running where a fused thread has no lanes
    /// (`Wa_1407528679`).
    pub fn any_lane_runs(&mut self) -> Guard {
        if !self.target().has_fused_threads() || self.scopes.is_outermost() && !self.pixels.halts {
            return None;
        }
        // Not from `ce`, which may have bits for lanes that were never dispatched.
        let flag = self.flag_of_lanes(Val::imm(Type::W, 1));
        // A block read has 16 lanes even in a thread of eight.
        let mode = if self.simd > HALF { PredMode::Any32H } else { PredMode::Any16H };
        Some((flag, Predicate { mode, invert: false }))
    }

    pub fn jump(&mut self, op: Opcode, guard: Guard) {
        let inst = if op == LOOP_START { Inst::NOP } else { Inst::jump(op, self.simd, 0, 0) };
        self.code.insts.push(Mir::bare(guarded(inst, guard)));
        self.block_start = self.code.insts.len();
        // The flags still hold for the lanes that go on from an `if`, a `break` or a `halt`.
        if !matches!(op, Opcode::If | Opcode::Break | Opcode::Halt) {
            self.flags.forget();
        }
    }

    fn closing(&mut self, position: usize) -> usize {
        self.flow.brackets.get_or_insert_with(|| Brackets::new(self.func)).closing(position)
    }

    pub fn control_flow(&mut self, op: Op, args: &[Value]) {
        let here = self.position;
        self.set_usual_rounding();
        match op {
            Op::If => {
                let middle = self.closing(here);
                let end = self.closing(middle);
                self.make_phis(end);
                let guard = self.condition(args[0], false);
                if self.job.divergence.runs_both_arms(args[0]) {
                    self.code.divergent_ifs.push(self.code.insts.len());
                }
                self.jump(Opcode::If, Some(guard));
                self.scopes.open();
                self.flow.ifs.push(Construct { start: here, end, breaks_seen: 0 });
            }
            Op::Else => {
                let end = self.flow.ifs.last().map_or(here, |open| open.end);
                self.edge(end, 0, None, Opcode::Else);
                self.scopes.close();
                self.scopes.open();
            }
            Op::EndIf => {
                self.edge(here, 1, None, Opcode::Endif);
                self.scopes.close();
                self.flow.ifs.pop();
                self.mark_phis(here, Form::Phi);
            }
            Op::Loop => self.begin_loop(),
            Op::Break => {
                let Some(open) = self.flow.loops.last_mut() else { return };
                let (end, operand) = (open.end, open.breaks_seen);
                open.breaks_seen += 1;
                let guard = (self.val(args[0]).bits().unwrap_or(0) == 0).then_some(args[0]);
                self.edge(end, operand, guard, Opcode::Break);
            }
            _ => {
                let start = self.flow.loops.pop().map_or(here, |open| open.start);
                self.edge(start, 1, None, Opcode::While);
                self.scopes.close_loop();
                self.mark_phis(here, Form::Phi);
            }
        }
    }

    fn begin_loop(&mut self) {
        let (start, end) = (self.position, self.closing(self.position));
        self.make_phis(start);
        self.make_phis(end);
        let before = self.code.insts.len();
        let undefined = |&&phi: &&Value| self.is_left_unset(self.func.args(phi)[0]);
        let unset: SmallVec<[Value; 4]> = self.func.phis_after(start).iter().filter(undefined).copied().collect();
        unset.into_iter().for_each(|phi| self.mark(phi, Form::Declare));
        self.mark_phis(end, Form::Declare);
        self.edge(start, 0, None, LOOP_START);
        self.scopes.open_loop(before);
        self.mark_phis(start, Form::Phi);
        self.flow.loops.push(Construct { start, end, breaks_seen: 0 });
    }

    fn make_phis(&mut self, bracket: usize) {
        for &phi in self.func.phis_after(bracket) {
            let width = self.func.width(phi);
            let ty = Type::int(natural_size(width).into(), width == Width::W1);
            self.selected[phi].val = self.fresh(!self.is_divergent(phi), ty, natural_size(width));
        }
    }

    fn mark(&mut self, phi: Value, form: Form) {
        let val = self.val(phi);
        let halves = self.lanes_of(val).slices(HALF).filter_map(|half| val.starting_at(half.first).vreg());
        self.code.insts.extend(halves.map(|vreg| Mir::marker(form, vreg)));
    }

    fn mark_phis(&mut self, bracket: usize, form: Form) {
        self.func.phis_after(bracket).iter().for_each(|&phi| self.mark(phi, form));
    }

    /// An undefined condition is still copied: it may come to predicate a comparison that settles the result.
    fn is_left_unset(&self, operand: Value) -> bool {
        self.func[operand].op == Op::Undef && self.func.width(operand) != Width::W1
    }

    /// Copies an operand of each phi after `bracket`, and jumps; both only where `condition` holds.
    fn edge(&mut self, bracket: usize, operand: usize, condition: Option<Value>, op: Opcode) {
        let mut copies = SmallVec::<[(Val, Val); 8]>::new();
        for &phi in self.func.phis_after(bracket) {
            let arg = self.func.args(phi)[operand];
            if !self.is_left_unset(arg) {
                copies.push((self.val(phi), self.raw(arg)));
            }
        }
        let guard = condition.map(|condition| self.condition(condition, false));
        for (dst, source) in copies {
            self.emit(Opcode::Mov, dst, &[source]).form(Form::PhiCopy).with(|inst| guarded(inst, guard));
        }
        self.jump(op, guard);
        guard.inspect(|&(flag, _)| self.touch(flag));
    }
}
