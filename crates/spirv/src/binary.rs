//! The physical layout of a module: words, the header and instructions.

use crate::error::{Error, Result};
use crate::limits;
use alloc::string::String;
use alloc::vec::Vec;
use spirv::Op;

pub const HEADER_WORDS: usize = 5;

/// The module in this machine's byte order, with its header checked.
pub fn words(bytes: &[u8]) -> core::result::Result<Vec<u32>, Error> {
    read_words(bytes).map_err(|fault| fault.at(&[], 0))
}

fn read_words(bytes: &[u8]) -> Result<Vec<u32>> {
    limits::MODULE_BYTES.check(bytes.len())?;
    let (whole, rest) = bytes.as_chunks::<4>();
    let words: Vec<u32> = match whole.first().map(|&first| u32::from_le_bytes(first)) {
        Some(spirv::MAGIC_NUMBER) => whole.iter().map(|&word| u32::from_le_bytes(word)).collect(),
        Some(magic) if magic.swap_bytes() == spirv::MAGIC_NUMBER => {
            whole.iter().map(|&word| u32::from_be_bytes(word)).collect()
        }
        _ => return Err(invalid!("the file does not start with SPIR-V's magic number")),
    };
    require!(rest.is_empty(), "the module is truncated: its {} bytes are not a whole number of words", bytes.len());
    require!(words.len() >= HEADER_WORDS, "the module is truncated inside its header");
    let [_, major, minor, _] = words[1].to_be_bytes();
    if major != 1 || minor > 6 {
        return Err(unsupported!("version {major}.{minor}; tepui reads 1.0 to 1.6"));
    }
    limits::ID_BOUND.check(words[3] as usize)?;
    Ok(words)
}

pub fn id_bound(words: &[u32]) -> usize {
    words[3] as usize
}

/// The words of an instruction after its first, or some of the last of them.
#[derive(Clone, Copy)]
pub struct Operands<'a>(pub &'a [u32]);

impl<'a> Operands<'a> {
    #[inline]
    pub fn get(self, index: usize) -> Result<u32> {
        self.0.get(index).copied().ok_or_else(too_few)
    }

    #[inline]
    pub fn first<const N: usize>(self) -> Result<[u32; N]> {
        self.0.first_chunk().copied().ok_or_else(too_few)
    }

    #[inline]
    pub fn from(self, index: usize) -> &'a [u32] {
        self.0.get(index..).unwrap_or_default()
    }

    /// The bytes of the string that starts at `index`.
    pub fn bytes(self, index: usize) -> Vec<u8> {
        self.from(index).iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
    }

    /// The string that starts at `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, &'a [u32])> {
        let bytes = self.bytes(index);
        let rest = self.from(index).get(bytes.len() / 4 + 1..).ok_or_else(|| invalid!("a string has no end"))?;
        Ok((String::from_utf8(bytes).map_err(|_| invalid!("a string is not UTF-8"))?, rest))
    }
}

#[cold]
fn too_few() -> crate::error::Fault {
    invalid!("the instruction has too few operands")
}

/// The most frequent instructions, by opcode. The general lookup is a search.
static COMMON_OPS: [Option<Op>; 256] = {
    use Op::*;
    #[rustfmt::skip]
    let common = [
        Name, MemberName, Decorate, MemberDecorate, TypeVector, TypePointer, Constant, Variable, Load, Store, AccessChain,
        CompositeExtract, CompositeConstruct, VectorShuffle, ExtInst, IAdd, IMul, FAdd, FSub, FMul, VectorTimesScalar, Dot,
        Bitcast, BitwiseAnd, Label, Branch, BranchConditional, SelectionMerge, Phi, FunctionParameter, FunctionCall,
    ];
    let (mut table, mut index) = ([None; 256], 0);
    while index < common.len() {
        table[common[index] as usize] = Some(common[index]);
        index += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: Operands<'a>,
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at word `position`.
    #[inline]
    pub fn at(words: &'a [u32], position: usize) -> Result<Self> {
        let first = words.get(position).copied().unwrap_or(0);
        let op = COMMON_OPS.get(first as usize & 0xffff).copied().flatten().or_else(|| Op::from_u32(first & 0xffff));
        match (op, words.get(position + 1..position + (first >> 16) as usize)) {
            (Some(op), Some(operands)) => Ok(Self { op, operands: Operands(operands) }),
            _ => Err(malformed(words, position)),
        }
    }

    #[inline]
    pub fn word_count(self) -> usize {
        self.operands.0.len() + 1
    }

    /// For an instruction that has a result.
    #[inline]
    pub fn operation(self) -> Result<Operation<'a>> {
        let [result_type, result] = self.operands.first()?;
        Ok(Operation { op: self.op, result_type, result, args: Operands(self.operands.from(2)) })
    }
}

/// The instructions from word `position` on, up to one that is malformed.
pub fn instructions(words: &[u32], mut position: usize) -> impl Iterator<Item = Instruction<'_>> {
    core::iter::from_fn(move || {
        let instruction = (position < words.len()).then(|| Instruction::at(words, position).ok())??;
        position += instruction.word_count();
        Some(instruction)
    })
}

/// The same before the first function.
pub fn declarations(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    instructions(words, HEADER_WORDS).take_while(|instruction| instruction.op != Op::Function)
}

#[cold]
fn malformed(words: &[u32], position: usize) -> crate::error::Fault {
    match words.get(position).map(|&first| (first & 0xffff, (first >> 16) as usize)) {
        Some((_, 0)) => invalid!("the instruction has a length of zero"),
        Some((opcode, length)) if position + length <= words.len() => invalid!("there is no opcode {opcode}"),
        _ => invalid!("the module is truncated"),
    }
}

/// An instruction with a typed result.
#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub op: Op,
    pub result_type: u32,
    pub result: u32,
    pub args: Operands<'a>,
}
