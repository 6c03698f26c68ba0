//! Reads and writes registers. Temporaries that an index can reach live in private arrays.

use super::Lowering;
use crate::error::{Outcome, invalid};
use crate::opcode::Vector;
use crate::*;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use tepui_ir::Width::W32;
use tepui_ir::{Access, AluOp, Builder, LocalId, Op, Shader, Space, SystemValue, Value, Var, Width};

pub const REGISTER_BYTES: u32 = 16;

pub struct Registers {
    /// By index; `None` for those that are never named, or that are in an array.
    temporaries: Vec<Option<[Var; 4]>>,
    addresses: Vec<Option<[Var; 4]>>,
    /// The temporaries in each of the shader's private arrays, and the number that TGSI gives the array.
    arrays: Vec<(RangeInclusive<u16>, Option<u16>)>,
    immediates: Vec<[u32; 4]>,
    /// As it was before any `DEMOTE`.
    pub was_helper: Option<Value>,
}

/// Where the channels of a temporary or an address are.
enum Home {
    Variables([Var; 4]),
    /// With the offset of `x`.
    Array(Access, Value),
}

impl Registers {
    /// Variables must exist before the loops that read them, so all are made here.
    pub fn new(program: &Program, b: &mut Builder, shader: &mut Shader) -> Self {
        let arrays = arrays(program);
        shader.locals = arrays.iter().map(|(range, _)| range.len() as u32 * REGISTER_BYTES).collect();
        let [mut temporaries, mut addresses] = [vec![], vec![]];
        for register in program.instructions().flat_map(Instruction::registers) {
            for it in register.indirects().map(|indirect| indirect.source().register).chain([*register]) {
                let variables = match (it.file, it.index) {
                    (File::Temporary, Index { base, indirect: None })
                        if !arrays.iter().any(|it| it.0.contains(&(base as u16))) =>
                    {
                        &mut temporaries
                    }
                    (File::Address, _) => &mut addresses,
                    _ => continue,
                };
                let index = it.index.base as usize;
                variables.resize(variables.len().max(index + 1), None);
                variables[index].get_or_insert_with(|| [0; 4].map(|_| b.variable(W32)));
            }
        }
        let padded = |it: &Immediate| [0, 1, 2, 3].map(|channel| it.words.get(channel).copied().unwrap_or(0));
        let reads_helper =
            program.declarations().any(|it| it.semantic.is_some_and(|it| it.name == SemanticName::HelperInvocation));
        let was_helper = reads_helper.then(|| b.emit(Op::System(SystemValue::IsHelper), Width::W1, &[]));
        Self { temporaries, addresses, arrays, immediates: program.immediates().map(padded).collect(), was_helper }
    }
}

/// The declared arrays that are indexed, or the whole file if some index names no array.
fn arrays(program: &Program) -> Vec<(RangeInclusive<u16>, Option<u16>)> {
    let temporaries = program.instructions().flat_map(Instruction::registers).filter(|it| it.file == File::Temporary);
    let mut ids: Vec<u16> = temporaries.filter_map(|it| it.index.indirect).map(|indirect| indirect.array).collect();
    ids.sort_unstable();
    let declarations = program.declarations().filter(|it| it.file == File::Temporary);
    if ids.first() == Some(&0) {
        return vec![(0..=declarations.map(|it| it.last).max().unwrap_or(0), None)];
    }
    let indexed = declarations.filter(|it| it.array.is_some_and(|id| ids.binary_search(&id).is_ok()));
    indexed.take(u16::MAX.into()).map(|it| (it.range(), it.array)).collect()
}

impl Lowering<'_> {
    /// An index, less `first`.
    pub(super) fn index(&mut self, index: Index, first: u16) -> Outcome<Value> {
        let base = self.b.u32((i32::from(index.base) - i32::from(first)) as u32);
        let Some(indirect) = index.indirect else { return Ok(base) };
        let added = self.read(&indirect.source().register, indirect.channel)?;
        Ok(self.b.alu(AluOp::IAdd, [added, base]))
    }

    /// The offset in bytes of an element of `size` bytes, with the constant part added last, where it is easy to find.
    pub(super) fn offset(&mut self, index: Index, first: u16, size: u32, within: u32) -> Outcome<Value> {
        let constant = self.b.u32(((i32::from(index.base) - i32::from(first)) * size as i32 + within as i32) as u32);
        let Some(indirect) = index.indirect else { return Ok(constant) };
        let added = self.read(&indirect.source().register, indirect.channel)?;
        let scaled = self.b.alu_imm(AluOp::Shl, added, size.ilog2().into());
        Ok(self.b.alu(AluOp::IAdd, [scaled, constant]))
    }

    fn home(&mut self, register: &Register) -> Outcome<Home> {
        let (Registers { temporaries, addresses, arrays, .. }, index) = (&self.registers, register.index);
        let variables = if register.file == File::Address { addresses } else { temporaries };
        if let (None, Some(&Some(variables))) = (index.indirect, variables.get(index.base as usize)) {
            return Ok(Home::Variables(variables));
        }
        let array = arrays.iter().position(|(range, id)| match index.indirect {
            Some(indirect) => id.is_none_or(|id| id == indirect.array),
            None => range.contains(&(index.base as u16)),
        });
        let array = array.ok_or_else(|| invalid!("{register} is in no array"))?;
        let offset = self.offset(index, *arrays[array].0.start(), REGISTER_BYTES, 0)?;
        Ok(Home::Array(Access::new(Space::Local(LocalId(array as u16)), 4), offset))
    }

    pub(super) fn read(&mut self, register: &Register, channel: u8) -> Outcome<Value> {
        match register.file {
            File::Temporary | File::Address => Ok(match self.home(register)? {
                Home::Variables(variables) => self.b.read(variables[usize::from(channel)]),
                Home::Array(access, offset) => {
                    let args = [self.b.u32(0), self.b.alu_imm(AluOp::IAdd, offset, 4 * u64::from(channel))];
                    self.b.emit(Op::Load(access), W32, &args)
                }
            }),
            File::Immediate => self.read_immediate(register.index, channel),
            File::Constant => self.read_constant(register, channel),
            _ => self.read_varying(register, channel),
        }
    }

    fn read_immediate(&mut self, index: Index, channel: u8) -> Outcome<Value> {
        if index.indirect.is_none() {
            return Ok(self.b.u32(self.registers.immediates[index.base as usize][usize::from(channel)]));
        }
        if self.shader.constant_data.is_empty() {
            self.shader.constant_data =
                self.registers.immediates.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        }
        let args = [self.b.u32(0), self.offset(index, 0, REGISTER_BYTES, 4 * u32::from(channel))?];
        Ok(self.b.emit(Op::Load(Access::new(Space::Constant, 4)), W32, &args))
    }

    pub(super) fn write_channels(&mut self, dst: &Dst, channels: Vector) -> Outcome {
        match dst.register.file {
            File::Null => return Ok(()),
            File::Output => return self.write_output(dst, channels),
            _ => {}
        }
        match self.home(&dst.register)? {
            Home::Variables(variables) => dst.mask.channels().for_each(|it| self.b.write(variables[it], channels[it])),
            Home::Array(access, offset) => {
                for channel in dst.mask.channels() {
                    let args =
                        [self.b.u32(0), self.b.alu_imm(AluOp::IAdd, offset, 4 * channel as u64), channels[channel]];
                    self.b.effect(Op::Store(access), &args);
                }
            }
        }
        Ok(())
    }
}
