//! Inlines calls.

use super::{Step, Walk};
use crate::binary::Operation;
use crate::error::Result;
use crate::module::{BlockId, Class, Kind, TypeId};
use core::ops::Range;
use spirv::Op;
use tepui_ir::{Line, Var};

pub struct Frame {
    /// Numbers the calls.
    pub call: u32,
    pub blocks: Range<BlockId>,
    function: usize,
    result_type: TypeId,
    /// The target of its returns.
    target: u32,
    returned: Returned,
    /// The call's block, its position, and the position after it.
    caller: Option<(BlockId, usize, usize)>,
    call_line: Option<Line>,
}

#[derive(Clone, Copy)]
enum Returned {
    NotYet,
    /// By the only return that is reached.
    Id(u32),
    Variables(Var),
}

impl Walk<'_, '_> {
    pub(super) fn frame(&self) -> &Frame {
        self.frames.last().expect("a function is being translated")
    }

    pub(super) fn call_entry_point(&mut self) -> Result {
        self.t.position = self.t.entry.position;
        self.push_frame(self.t.entry.function, &[], None)
    }

    pub(super) fn call(&mut self, call: Operation, block: BlockId, next: usize) -> Result {
        self.t.charge(call.args.0.len())?;
        self.push_frame(call.args.get(0)?, call.args.from(1), Some((block, self.t.position, next)))
    }

    fn push_frame(&mut self, id: u32, arguments: &[u32], caller: Option<(BlockId, usize, usize)>) -> Result {
        let function = self.t.module.data(id, Kind::Function, "a function")? as usize;
        let is_recursive = core::mem::replace(&mut self.is_being_inlined[function], true);
        require!(!is_recursive, "function %{id} calls itself");
        let blocks = self.t.module.functions[function].blocks.clone();
        if blocks.is_empty() {
            return Err(unsupported!("a call of %{id}, which another module defines"));
        }
        self.bind_parameters(function, blocks.start, arguments)?;
        self.calls += 1;
        self.open(None);
        self.plan(&[Step::Start(blocks.start), Step::Return]);
        let (call, result_type, target) = (self.calls, self.t.module.id(id)?.ty, self.innermost_target());
        let (returned, call_line) = (Returned::NotYet, self.t.b.line);
        self.frames.push(Frame { call, blocks, function, result_type, target, returned, caller, call_line });
        Ok(())
    }

    fn bind_parameters(&mut self, function: usize, first_block: BlockId, arguments: &[u32]) -> Result {
        let (mut position, mut arguments) = (self.t.module.functions[function].position, arguments.iter());
        while position < self.block(first_block).start {
            self.t.charge(1)?;
            let instruction = self.t.module.instruction(position)?;
            if instruction.op == Op::FunctionParameter {
                let argument = arguments.next().ok_or_else(|| invalid!("the function has more parameters"))?;
                self.t.copy(instruction.operation()?, *argument)?;
            }
            position += instruction.word_count() as u32;
        }
        require!(arguments.next().is_none(), "the function has fewer parameters");
        Ok(())
    }

    pub(super) fn return_value(&mut self, value: Option<u32>) -> Result {
        let Frame { result_type, target, returned, .. } = *self.frame();
        let is_void = self.t.module[result_type].class == Class::Void;
        require!(value.is_none() == is_void, "the return does not fit the function's type");
        if let Some(id) = value {
            let is_last = matches!(self.agenda.last(), Some(Step::Return));
            let returned = match returned {
                Returned::NotYet if is_last => Returned::Id(id),
                Returned::Variables(first) => Returned::Variables(first),
                _ => {
                    self.t.charge_for(result_type)?;
                    Returned::Variables(self.t.make_variables(result_type, false))
                }
            };
            if let Returned::Variables(first) = returned {
                self.t.charge_for(result_type)?;
                let value = self.t.operand_of(id, result_type)?;
                self.t.write_variables(first, value);
            }
            self.frames.last_mut().expect("a function is being translated").returned = returned;
        }
        self.jump(target);
        Ok(())
    }

    pub(super) fn finish_call(&mut self) -> Result {
        let (_, returns) = self.pop_target();
        let frame = self.frames.pop().expect("a function is being translated");
        self.is_being_inlined[frame.function] = false;
        let Some((block, position, next)) = frame.caller.filter(|_| returns && self.t.b.is_reachable()) else {
            return Ok(());
        };
        (self.t.position, self.t.b.line) = (position, frame.call_line);
        let call = self.t.module.instruction(position as u32)?.operation()?;
        self.t.check_shape(frame.result_type, self.t.module.type_id(call.result_type)?)?;
        match frame.returned {
            Returned::NotYet => self.t.result(call, &[])?,
            Returned::Id(id) => self.t.copy(call, id)?,
            Returned::Variables(first) => self.t.define_from_variables(call, first)?,
        }
        call.args.from(1).iter().try_for_each(|&argument| self.t.note_read(argument))?;
        self.run(block, next)
    }
}
