//! Vector instructions over virtual registers, whose lanes have no channels yet.

use crate::{File, Index, Instruction, Mask, Memory, Opcode, Register, Target};
use alloc::vec::Vec;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Home {
    Virtual(u32),
    Fixed { file: File, outer: Option<i16>, index: i16 },
    Immediate,
}

/// One word that an instruction can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Word {
    pub home: Home,
    /// Of an immediate, the bits.
    pub lane: u32,
    pub negate: bool,
    pub absolute: bool,
}

/// A register, and the words that are added to its indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub home: Home,
    pub outer: Option<Word>,
    pub index: Option<Word>,
    /// The declared array that `index` stays in, or 0.
    pub array: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub address: Address,
    pub lanes: [u32; 4],
    pub negate: bool,
    pub absolute: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Lane `n` of the result comes from entry `n` of each operand's `lanes`.
    Lanewise,
    /// One result, for any lanes, from the operands as they are.
    Replicated,
    /// The lanes are the channels, and the instruction stays where it is.
    Rigid,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub opcode: Opcode,
    pub form: Form,
    pub saturate: bool,
    pub precise: bool,
    pub dst: Option<Address>,
    pub mask: Mask,
    pub srcs: SmallVec<[Operand; 3]>,
    /// Whether the last source is a texel offset.
    pub has_offset: bool,
    pub target: Option<Target>,
    pub memory: Option<Memory>,
    /// Of a copy to an output: whether float arithmetic may write there itself.
    pub takes_floats: bool,
}

#[derive(Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    /// For each virtual register, whether its lanes must be the channels of the same numbers.
    pub pinned: Vec<bool>,
}

impl Home {
    pub fn fixed(file: File, index: u16) -> Self {
        Self::Fixed { file, outer: None, index: index as i16 }
    }

    pub fn virtual_register(self) -> Option<usize> {
        if let Self::Virtual(register) = self { Some(register as usize) } else { None }
    }

    /// Whether stores can change it: a private array, or an output.
    pub fn is_mutable(self) -> bool {
        matches!(self, Self::Fixed { file: File::Temporary | File::Output, .. })
    }

    pub fn word(self, lane: u32) -> Word {
        Word { home: self, lane, negate: false, absolute: false }
    }

    /// A fixed register.
    pub fn register(self) -> Option<Register> {
        let Self::Fixed { file, outer, index } = self else { return None };
        Some(Register { outer: outer.map(Index::direct), ..Register::new(file, index) })
    }
}

impl From<Home> for Address {
    fn from(home: Home) -> Self {
        Self { home, outer: None, index: None, array: 0 }
    }
}

impl Address {
    pub fn is_direct(&self) -> bool {
        self.outer.is_none() && self.index.is_none()
    }

    pub fn whole(self) -> Operand {
        Operand { address: self, lanes: [0, 1, 2, 3], negate: false, absolute: false }
    }
}

impl Word {
    pub fn immediate(bits: u32) -> Self {
        Home::Immediate.word(bits)
    }

    /// What the words of one operand have in common.
    pub fn family(self) -> (Home, bool, bool) {
        (self.home, self.negate, self.absolute)
    }

    pub fn is_modified(self) -> bool {
        self.negate || self.absolute
    }
}

impl From<Word> for Operand {
    fn from(Word { home, lane, negate, absolute }: Word) -> Self {
        Self { address: home.into(), lanes: [lane; 4], negate, absolute }
    }
}

impl Node {
    pub fn new(opcode: Opcode, form: Form, srcs: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            opcode,
            form,
            saturate: false,
            precise: false,
            dst: None,
            mask: Mask(0),
            srcs: srcs.into_iter().collect(),
            has_offset: false,
            target: None,
            memory: None,
            takes_floats: false,
        }
    }

    pub fn rigid(opcode: Opcode, srcs: impl IntoIterator<Item = Operand>) -> Self {
        Self::new(opcode, Form::Rigid, srcs)
    }

    pub fn writing(self, dst: impl Into<Address>, mask: Mask) -> Self {
        Self { dst: Some(dst.into()), mask, ..self }
    }

    /// The virtual registers and lanes that it reads, some more than once.
    pub fn reads(&self) -> impl Iterator<Item = (usize, usize)> {
        let entries = if self.form == Form::Lanewise { self.mask } else { Mask::ALL };
        let lanes = self
            .srcs
            .iter()
            .flat_map(move |src| entries.channels().map(|entry| src.address.home.word(src.lanes[entry])));
        let addresses = self.srcs.iter().map(|src| src.address).chain(self.dst);
        let indices = addresses.flat_map(|address| address.outer.into_iter().chain(address.index));
        lanes.chain(indices).filter_map(|word| Some((word.home.virtual_register()?, word.lane as usize)))
    }

    /// The virtual register and lanes that it writes.
    pub fn writes(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let register = self.dst.and_then(|dst| dst.home.virtual_register());
        self.mask.channels().filter_map(move |lane| Some((register?, lane)))
    }

    pub fn instruction(&self) -> Instruction {
        Instruction {
            saturate: self.saturate,
            precise: self.precise,
            memory: self.memory,
            ..Instruction::new(self.opcode)
        }
    }
}
