//! Statements, and the structured control flow that they become.

use super::{Targets, Writer};
use crate::random::module::{Id, Instruction, Operand, operands};
use crate::random::tree::{Action, Case, Jump, Statement, Type, WORD};
use spirv::{MemorySemantics, Op, Scope};

impl Writer<'_> {
    pub fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.function.block.is_some() {
                self.statement(statement);
            }
        }
    }

    fn statement(&mut self, Statement { action, operands, blocks }: &Statement) {
        let values: Vec<_> = operands.iter().map(|operand| self.expression(operand)).collect();
        match *action {
            Action::Assign(variable) => self.assign(variable, values[0]),
            Action::Store { array } => self.store(array, values[0], &values[1..]),
            Action::Atomic { array, op, variable } => {
                let pointer = self.element(array, values[0], None);
                let (scope, relaxed) = (self.word(Scope::Device as u32), self.word(0));
                let old = self.value(op, WORD, operands![pointer, scope, relaxed, values[1]]);
                variable.inspect(|&variable| self.assign(variable, old));
            }
            Action::Exchange { array, variable } => {
                self.barrier();
                let owner = self.with_word(Op::UMod, values[0], self.program.group_invocations());
                let pointer = self.element(array, values[1], Some(owner));
                let value = self.load(array, pointer, 0);
                self.assign(variable, value);
                self.barrier();
            }
            Action::If => {
                self.selection(values[0], |writer, arm| writer.statements(&blocks[arm]));
            }
            Action::Loop { tests_last } => self.counted_loop(values[0], tests_last, &blocks[0], &blocks[1]),
            Action::Switch(ref cases) => self.switch(values[0], cases, blocks),
            Action::Call => {
                let (callee, void) = (self.function(true, |writer| writer.statements(&blocks[0])), self.void());
                self.typed(Op::FunctionCall, void, operands![callee]);
            }
            Action::Jump(jump) => self.jump(jump),
        }
    }

    fn assign(&mut self, variable: usize, value: Id) {
        let variable = self.variable(variable);
        self.plain(Op::Store, operands![variable, value]);
    }

    fn barrier(&mut self) {
        let scope = self.word(Scope::Workgroup as u32);
        let semantics = self.word((MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY).bits());
        self.plain(Op::ControlBarrier, operands![scope, scope, semantics]);
    }

    fn jump(&mut self, jump: Jump) {
        let Targets { exit, loop_exit, next_round, .. } = self.function.targets;
        match (jump, exit, loop_exit, next_round) {
            (Jump::Break, Some(target), ..)
            | (Jump::LeaveLoop, _, Some(target), _)
            | (Jump::Continue, .., Some(target)) => self.branch(target),
            (Jump::Return, ..) if self.function.may_return => self.terminate(Op::Return, Vec::new()),
            _ => {}
        }
    }

    /// Writes arms 0 and 1, and returns what each gave and the block that it ended in.
    pub fn selection<T>(&mut self, condition: Id, mut arm: impl FnMut(&mut Self, usize) -> T) -> [(T, Option<Id>); 2] {
        let [then, otherwise, merge] = self.ids();
        self.plain(Op::SelectionMerge, operands![merge, Operand::none()]);
        self.terminate(Op::BranchConditional, operands![condition, then, otherwise]);
        let ends = [(0, then), (1, otherwise)].map(|(index, label)| {
            self.label(label);
            let end = (arm(self, index), self.function.block);
            self.branch(merge);
            end
        });
        self.label(merge);
        ends
    }

    fn counted_loop(&mut self, count: Id, tests_last: bool, body: &[Statement], step: &[Statement]) {
        let (count, zero, one) = (self.with_word(Op::BitwiseAnd, count, 7), self.word(0), self.word(1));
        let [entry, header, first, next_round, latch, merge, next] = self.ids();
        self.branch(entry);
        self.label(entry);
        self.branch(header);
        self.label(header);
        let counter = self.value(Op::Phi, WORD, operands![zero, entry, next, latch]);
        let goes_on = (!tests_last).then(|| self.value(Op::ULessThan, Type::Bool, operands![counter, count]));
        self.plain(Op::LoopMerge, operands![merge, next_round, Operand::none()]);
        self.branch_if(goes_on, first, merge);

        let outer = self.function.targets;
        self.function.targets =
            Targets { exit: Some(merge), loop_exit: Some(merge), next_round: Some(next_round), counter: Some(counter) };
        self.label(first);
        self.statements(body);
        self.branch(next_round);
        self.label(next_round);
        self.statements(step);
        self.branch(latch);
        self.function.targets = outer;

        self.label(latch);
        let ty = Some(self.scalar(WORD));
        self.function.code.push(Instruction {
            op: Op::IAdd,
            ty,
            result: Some(next),
            operands: operands![counter, one],
        });
        let goes_on = tests_last.then(|| self.value(Op::ULessThan, Type::Bool, operands![next, count]));
        self.branch_if(goes_on, header, merge);
        self.label(merge);
    }

    /// With no condition, always goes to `then`.
    fn branch_if(&mut self, condition: Option<Id>, then: Id, otherwise: Id) {
        match condition {
            Some(condition) => self.terminate(Op::BranchConditional, operands![condition, then, otherwise]),
            None => self.branch(then),
        }
    }

    fn switch(&mut self, selector: Id, cases: &[Case], blocks: &[Vec<Statement>]) {
        let selector = self.with_word(Op::BitwiseAnd, selector, 7);
        let merge = self.module.id();
        let starts: Vec<_> = cases.iter().map(|_| self.module.id()).collect();
        let default = cases.iter().position(|case| case.label.is_none()).map_or(merge, |index| starts[index]);
        let labelled = cases.iter().zip(&starts).filter_map(|(case, &start)| Some(operands![case.label?, start]));
        self.plain(Op::SelectionMerge, operands![merge, Operand::none()]);
        self.terminate(Op::Switch, operands![selector, default].into_iter().chain(labelled.flatten()).collect());
        let outer_exit = self.function.targets.exit.replace(merge);
        for (index, (case, block)) in cases.iter().zip(blocks).enumerate() {
            self.label(starts[index]);
            self.statements(block);
            self.branch(starts.get(index + 1).copied().filter(|_| case.falls_through).unwrap_or(merge));
        }
        self.function.targets.exit = outer_exit;
        self.label(merge);
    }
}
