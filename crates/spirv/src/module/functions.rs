//! Scans the functions once, for their blocks and for how each variable is used.

use super::{Flags, Kind, Module};
use crate::binary::{Instruction, Operands};
use crate::error::Result;
use alloc::vec::Vec;
use core::ops::Range;
use spirv::Op;

/// An index into [`Module::blocks`].
pub type BlockId = u32;

pub struct Function {
    /// Of the `OpFunction`.
    pub position: u32,
    pub blocks: Range<BlockId>,
    /// The usage of its first parameter. Those of the others follow.
    first_usage: u32,
    parameters: u32,
}

/// What a block's merge instruction names, by label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Merge {
    None,
    Selection(u32),
    Loop { merge: u32, continuing: u32, unroll: Option<bool> },
}

#[derive(Clone, Copy)]
pub struct Block {
    pub label: u32,
    /// Positions: of the first instruction, the first after the phis, and the last.
    pub start: u32,
    pub after_phis: u32,
    pub terminator: u32,
    pub merge: Merge,
}

/// How a variable or a parameter is used, through all the pointers that come from it.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// The instructions that may read it.
    pub reads: u32,
    pub writes: u32,
    /// The constant that the last of its writes stores to all of it, or 0.
    pub constant: u32,
    /// With an index that is not a constant.
    pub is_indexed: bool,
    /// The variable's id, or 0 for a parameter.
    pub variable: u32,
}

/// The depth of calls up to which a variable is known to be indexed. Any variable can be, at a price.
const INDEXING_DEPTH: usize = 8;

impl Module<'_> {
    /// Scans from `position` to the end. On failure, `position` is the faulty instruction's.
    pub fn scan_functions(&mut self, position: &mut usize) -> Result {
        let mut calls = Vec::new();
        while *position < self.words.len() {
            let instruction = Instruction::at(self.words, *position)?;
            match instruction.op {
                Op::Function => self.scan_function(position, &mut calls)?,
                Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                    *position += instruction.word_count();
                }
                _ => return Err(invalid!("this instruction stands between functions")),
            }
        }
        for _ in 0..INDEXING_DEPTH {
            if !self.mark_indexed_arguments(&calls) {
                break;
            }
        }
        Ok(())
    }

    fn scan_function(&mut self, position: &mut usize, calls: &mut Vec<(u32, u32, u32)>) -> Result {
        let header = Instruction::at(self.words, *position)?;
        let [ty, id] = header.operands.first()?;
        self.declare(id, Kind::Function, self.type_id(ty)?, self.functions.len())?;
        let (start, first_block, first_usage) = (*position as u32, self.blocks.len() as u32, self.usages.len() as u32);
        let mut parameters = 0;
        *position += header.word_count();
        loop {
            let instruction = Instruction::at(self.words, *position)?;
            let (label_position, has_blocks) = (*position, self.blocks.len() as u32 > first_block);
            match instruction.op {
                Op::FunctionParameter if !has_blocks => {
                    self.add_usage(instruction.operands.get(1)?, 0)?;
                    parameters += 1;
                }
                Op::Label => {
                    self.declare(instruction.operands.get(0)?, Kind::Label, Default::default(), self.blocks.len())?
                }
                Op::Line | Op::NoLine | Op::Nop | Op::ExtInst | Op::FunctionEnd => {}
                _ => return Err(invalid!("this instruction is outside every block")),
            }
            *position += instruction.word_count();
            match instruction.op {
                Op::Label => self.scan_block(self.words[label_position + 1], position, calls)?,
                Op::FunctionEnd => break,
                _ => {}
            }
        }
        let blocks = first_block..self.blocks.len() as u32;
        self.functions.push(Function { position: start, blocks, first_usage, parameters });
        Ok(())
    }

    fn scan_block(&mut self, label: u32, position: &mut usize, calls: &mut Vec<(u32, u32, u32)>) -> Result {
        let start = *position as u32;
        let mut block = Block { label, start, after_phis: start, terminator: 0, merge: Merge::None };
        while block.terminator == 0 {
            let instruction @ Instruction { op, operands } = Instruction::at(self.words, *position)?;
            match op {
                Op::Load => self.usage_mut(operands.get(2)?)?.reads += 1,
                Op::Store => self.note_store(operands)?,
                Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject => self.note_chain(operands)?,
                Op::Variable => self.add_usage(operands.get(1)?, operands.get(1)?)?,
                Op::CopyMemory => {
                    self.note_write(operands.get(0)?, 0)?;
                    self.usage_mut(operands.get(1)?)?.reads += 1;
                }
                Op::ExtInst if writes_through_pointer(operands) => self.note_write(operands.get(5)?, 0)?,
                Op::FunctionCall => self.note_call(operands, calls)?,
                Op::Phi => block.after_phis = (*position + instruction.word_count()) as u32,
                Op::SelectionMerge => block.merge = Merge::Selection(operands.get(0)?),
                Op::LoopMerge => {
                    let [merge, continuing, control] = operands.first()?;
                    let asks = |hint: spirv::LoopControl| control & hint.bits() != 0;
                    let unroll = asks(spirv::LoopControl::UNROLL);
                    let unroll = (unroll || asks(spirv::LoopControl::DONT_UNROLL)).then_some(unroll);
                    block.merge = Merge::Loop { merge, continuing, unroll };
                }
                Op::Branch | Op::BranchConditional => {
                    self.note_branch(op, operands)?;
                    block.terminator = *position as u32;
                }
                Op::Switch => {
                    for &word in operands.from(1) {
                        self.ids.get_mut(word as usize).into_iter().for_each(|id| id.flags |= Flags::IN_SWITCH);
                    }
                    block.terminator = *position as u32;
                }
                Op::Return | Op::ReturnValue | Op::Kill | Op::TerminateInvocation | Op::Unreachable => {
                    block.terminator = *position as u32
                }
                Op::Label | Op::Function | Op::FunctionEnd => {
                    return Err(invalid!("block %{label} does not end in a branch or a return"));
                }
                _ => {}
            }
            *position += instruction.word_count();
        }
        self.blocks.push(block);
        Ok(())
    }

    pub(super) fn add_usage(&mut self, id: u32, variable: u32) -> Result {
        self.id_mut(id)?.usage = self.usages.len() as u32;
        self.usages.push(Usage { variable, ..Usage::default() });
        Ok(())
    }

    /// Pointers of unknown origin share the first usage.
    #[inline]
    pub fn usage_mut(&mut self, pointer: u32) -> Result<&mut Usage> {
        let index = self.id(pointer)?.usage;
        Ok(&mut self.usages[index as usize])
    }

    pub fn is_constant(&self, id: u32) -> bool {
        let is_value = |entry: &super::Id| matches!(entry.kind, Kind::Constant | Kind::Scalars);
        self.ids.get(id as usize).is_some_and(|entry| is_value(entry) && entry.flags.contains(Flags::GLOBAL))
    }

    fn note_branch(&mut self, op: Op, operands: Operands) -> Result {
        for index in if op == Op::Branch { 0..1 } else { 1..3 } {
            let label = self.id_mut(operands.get(index)?)?;
            label.branches = label.branches.saturating_add(1);
        }
        Ok(())
    }

    /// How many branches go to a label, not counting switches. It saturates.
    pub fn branches_to(&self, label: u32) -> u32 {
        self.ids[label as usize].branches.into()
    }

    fn note_store(&mut self, operands: Operands) -> Result {
        let [pointer, value] = operands.first()?;
        self.note_write(pointer, if self.is_constant(value) { value } else { 0 })
    }

    #[inline]
    fn note_write(&mut self, pointer: u32, constant: u32) -> Result {
        let usage = self.usage_mut(pointer)?;
        usage.writes += 1;
        usage.constant = if usage.variable == pointer { constant } else { 0 };
        Ok(())
    }

    fn note_chain(&mut self, operands: Operands) -> Result {
        let [_, result, base] = operands.first()?;
        let usage = self.id(base)?.usage;
        self.id_mut(result)?.usage = usage;
        self.usages[usage as usize].is_indexed |= !operands.from(3).iter().all(|&index| self.is_constant(index));
        Ok(())
    }

    /// Adds to `calls` the usage of each argument that has one, with the callee and the argument's number.
    fn note_call(&mut self, operands: Operands, calls: &mut Vec<(u32, u32, u32)>) -> Result {
        for (&argument, number) in operands.from(3).iter().zip(0..) {
            self.note_write(argument, 0)?;
            self.usage_mut(argument)?.reads += 1;
            let usage = self.id(argument)?.usage;
            calls.extend((usage != 0).then_some((usage, operands.get(2)?, number)));
        }
        Ok(())
    }

    /// Returns whether anything changed.
    fn mark_indexed_arguments(&mut self, calls: &[(u32, u32, u32)]) -> bool {
        let mut changed = false;
        for &(argument, callee, number) in calls {
            let Ok(callee) = self.data(callee, Kind::Function, "a function") else { continue };
            let callee = &self.functions[callee as usize];
            if number < callee.parameters && self.usages[(callee.first_usage + number) as usize].is_indexed {
                changed |= !core::mem::replace(&mut self.usages[argument as usize].is_indexed, true);
            }
        }
        changed
    }
}

fn writes_through_pointer(extended: Operands) -> bool {
    use spirv::GlslStd450Op::{Frexp, Modf};
    extended.0.len() == 6 && [Modf as u32, Frexp as u32].contains(&extended.0[3])
}
