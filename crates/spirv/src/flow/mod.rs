//! Lowers SPIR-V's control flow to `If`, `Loop` and `Break`.
//!
//! Every merge block, continue block, fallen-into case and function end is a *target*, open while the code that may
//! jump to it is translated. A jump out of a loop is a `Break`. Any other jump emits nothing: the walk only notes where
//! the invocations are heading, and the code before their target is then placed so that they skip it. Where one arm of
//! an `If` never reaches the merge block, that code goes into the other arm. Only otherwise is it guarded by a flag.
//!
//! The walk keeps an agenda instead of recursing, so nesting takes no stack.

mod branches;
mod calls;
mod loops;
mod phis;
mod switch;
mod targets;

use crate::binary::Instruction;
use crate::error::Result;
use crate::module::{Block, BlockId, Kind, Merge};
use crate::translator::Translator;
use alloc::vec;
use alloc::vec::Vec;
use spirv::Op;
use targets::{Heading, Target};
use tepui_ir::{Stage, Value, Var};

#[derive(Clone, Copy)]
enum Step {
    /// Enters a function's first block.
    Start(BlockId),
    /// Follows a branch.
    Edge {
        from: BlockId,
        to: BlockId,
    },
    If(Value),
    /// `may_absorb` says that the agenda goes on with one step for the second arm, `EndIf`, and `Close` of the merge.
    Else {
        may_absorb: bool,
    },
    EndIf,
    /// Ends the `If` that keeps jumping invocations out of the code after a target.
    EndGuard,
    Open(BlockId),
    /// Closes the innermost target, and goes on at its block.
    Close,
    EndLoop,
    /// Closes a function's target, and goes on in its caller.
    Return,
}

/// What is known of a block while its function is being inlined.
#[derive(Clone, Copy, Default)]
struct BlockState {
    /// The call that the rest is about.
    call: u32,
    is_entered: bool,
    /// Its index in `targets`, while it is open.
    target: Option<u32>,
    /// The first of its phis' variables.
    phis: Option<Var>,
    /// The last search that met it.
    search: u32,
}

struct Walk<'t, 'a> {
    t: &'t mut Translator<'a>,
    agenda: Vec<Step>,
    targets: Vec<Target>,
    /// Where the invocations that reach this point are heading. Empty inside a block.
    heading: Heading,
    ifs: Vec<branches::OpenIf>,
    loops: Vec<loops::OpenLoop>,
    frames: Vec<calls::Frame>,
    states: Vec<BlockState>,
    is_being_inlined: Vec<bool>,
    /// How many brackets are open.
    depth: usize,
    calls: u32,
    searches: u32,
}

pub fn translate_entry_point(t: &mut Translator) -> Result {
    let (states, is_being_inlined) =
        (vec![BlockState::default(); t.module.blocks.len()], vec![false; t.module.functions.len()]);
    let mut walk = Walk {
        t,
        agenda: Vec::with_capacity(32),
        targets: Vec::with_capacity(16),
        heading: Heading::default(),
        ifs: Vec::new(),
        loops: Vec::new(),
        frames: Vec::new(),
        states,
        is_being_inlined,
        depth: 0,
        calls: 0,
        searches: 0,
    };
    walk.call_entry_point()?;
    while let Some(step) = walk.agenda.pop() {
        walk.t.b.exact = walk.t.is_exact;
        walk.take(step)?;
        walk.t.check_merge_work()?;
        walk.t.check_size()?;
    }
    Ok(())
}

impl<'a> Walk<'_, 'a> {
    fn take(&mut self, step: Step) -> Result {
        match step {
            Step::Edge { from, to } => {
                self.write_phis(from, to)?;
                return self.go_to(to);
            }
            Step::If(condition) => return self.begin_if(condition),
            Step::Else { may_absorb } => self.begin_else(may_absorb),
            Step::EndIf => self.end_if(),
            Step::EndGuard => self.end_guard(),
            Step::Open(block) => self.open(Some(block)),
            Step::Close => return self.close(),
            Step::EndLoop => self.end_loop(),
            Step::Return => return self.finish_call(),
            Step::Start(block) => return self.enter(block),
        }
        Ok(())
    }

    /// Puts steps on the agenda, to be taken in this order before the others.
    fn plan(&mut self, steps: &[Step]) {
        self.agenda.extend(steps.iter().rev());
    }

    fn block(&self, id: BlockId) -> Block {
        self.t.module.blocks[id as usize]
    }

    /// The block of the current function that has this label.
    fn block_id(&self, label: u32) -> Result<BlockId> {
        let id = self.t.module.data(label, Kind::Label, "a label")?;
        require!(self.frame().blocks.contains(&id), "block %{label} is in another function");
        Ok(id)
    }

    fn state(&mut self, id: BlockId) -> &mut BlockState {
        let call = self.frame().call;
        let state = &mut self.states[id as usize];
        if state.call != call {
            *state = BlockState { call, ..BlockState::default() };
        }
        state
    }

    fn terminator(&self, id: BlockId) -> Result<Instruction<'a>> {
        self.t.module.instruction(self.block(id).terminator)
    }

    fn go_to(&mut self, id: BlockId) -> Result {
        let target = self.state(id).target;
        match target {
            _ if !self.t.b.is_reachable() => {}
            Some(target) => self.jump(target),
            None => return self.enter(id),
        }
        Ok(())
    }

    fn enter(&mut self, id: BlockId) -> Result {
        let block = self.block(id);
        let was_entered = core::mem::replace(&mut self.state(id).is_entered, true);
        require!(!was_entered, "the branches to block %{} are not structured", block.label);
        self.t.charge(8 + (block.terminator - block.start) as usize / 4)?;
        self.t.note_first_line(block);
        if let Merge::Loop { merge, continuing, unroll } = block.merge {
            self.t.position = block.terminator as usize;
            self.begin_loop(id, self.block_id(merge)?, self.block_id(continuing)?, unroll)?;
        }
        self.read_phis(id)?;
        self.run(id, block.after_phis as usize)
    }

    /// Translates a block from `position` to its end, or to its next call.
    fn run(&mut self, id: BlockId, mut position: usize) -> Result {
        let end = self.block(id).terminator as usize;
        loop {
            self.t.position = position;
            let instruction = Instruction::at(self.t.module.words, position)?;
            if position == end {
                self.t.b.exact = self.t.is_exact;
                return self.leave(id, instruction);
            }
            position += instruction.word_count();
            if instruction.op == Op::FunctionCall {
                return self.call(instruction.operation()?, id, position);
            }
            self.t.instruction(instruction)?;
            self.t.check_size()?;
        }
    }

    fn leave(&mut self, from: BlockId, Instruction { op, operands }: Instruction) -> Result {
        match op {
            Op::Branch => self.branch(from, self.block_id(operands.get(0)?)?)?,
            Op::BranchConditional => self.branch_on_condition(from, operands)?,
            Op::Switch => self.switch(from, operands)?,
            Op::Return => self.return_value(None)?,
            Op::ReturnValue => self.return_value(Some(operands.get(0)?))?,
            Op::Kill | Op::TerminateInvocation => {
                self.t.require_stage(Stage::Fragment)?;
                let always = self.t.b.bool(true);
                self.t.b.effect(tepui_ir::Op::Terminate, &[always]);
            }
            _ => {}
        }
        Ok(())
    }
}
