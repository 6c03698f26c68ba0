//! A TGSI program as it was written: everything that text and tokens can say, in their order.

use crate::error::{Outcome, invalid};
use crate::keyword::*;
use crate::{Error, Opcode, Place, Problem};
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use smallvec::SmallVec;
use tepui_ir::Stage;

/// The programs, declarations and instructions that one file may still have.
pub(crate) struct Room(usize);

impl Room {
    pub const ALL: Self = Self(1 << 18);

    pub fn take_one(&mut self) -> Outcome {
        self.0 =
            self.0.checked_sub(1).ok_or(Problem::Limit { most: Self::ALL.0, what: "declarations and instructions" })?;
        Ok(())
    }
}

/// `Display` prints it in virgl's wire form.
#[derive(Clone, Debug)]
pub struct Program {
    pub stage: Stage,
    pub items: Vec<Item>,
    /// Where each item was read; empty for a program that was built.
    pub places: Vec<Place>,
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.stage == other.stage && self.items == other.items
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Item {
    Property(PropertyName, u32),
    Declaration(Declaration),
    Immediate(Immediate),
    Instruction(Instruction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Declaration {
    pub file: File,
    /// Which constant or counter buffer.
    pub buffer: Option<u16>,
    pub first: u16,
    pub last: u16,
    pub usage: Mask,
    pub array: Option<u16>,
    pub local: bool,
    pub invariant: bool,
    pub semantic: Option<Semantic>,
    /// The geometry stream of each channel.
    pub streams: [u8; 4],
    pub interpolation: Option<(InterpolationMode, InterpolationPoint)>,
    pub resource: ResourceType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Semantic {
    pub name: SemanticName,
    pub index: u16,
}

/// What the declarations of some files add.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceType {
    None,
    Image { target: Target, format: Format, writable: bool, raw: bool },
    View { target: Target, returns: [ReturnType; 4] },
    AtomicBuffer,
    Memory(MemoryType),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub ty: ImmediateType,
    /// One to four. The low word of a 64-bit number comes first.
    pub words: SmallVec<[u32; 4]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub saturate: bool,
    pub precise: bool,
    pub dsts: SmallVec<[Dst; 1]>,
    pub srcs: SmallVec<[Src; 3]>,
    /// The number of an instruction. Only `CAL` goes by it.
    pub label: Option<u32>,
    pub texture: Option<Texture>,
    pub memory: Option<Memory>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    pub target: Target,
    /// Only tokens state it.
    pub returns: Option<ReturnType>,
    /// Direct registers, of whose swizzles the last channel repeats the third.
    pub offsets: Vec<Src>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// A bit for each [`Qualifier`].
    pub qualifiers: u8,
    pub target: Target,
    pub format: Format,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub file: File,
    /// The first of two indices: a vertex or a buffer.
    pub outer: Option<Index>,
    pub index: Index,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    pub base: i16,
    pub indirect: Option<Indirect>,
}

/// The channel that is added to an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indirect {
    pub file: File,
    pub index: i16,
    pub channel: u8,
    /// The declared array that the sum stays in, or 0.
    pub array: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dst {
    pub register: Register,
    pub mask: Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Src {
    pub register: Register,
    pub swizzle: [u8; 4],
    pub absolute: bool,
    pub negate: bool,
}

/// A bit for each of the channels x, y, z and w.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask(pub u8);

impl Mask {
    pub const ALL: Self = Self(0xf);

    pub fn has(self, channel: usize) -> bool {
        self.0 >> channel & 1 != 0
    }

    pub fn channels(self) -> impl DoubleEndedIterator<Item = usize> {
        (0..4).filter(move |&channel| self.has(channel))
    }
}

impl Program {
    pub(crate) fn only(mut programs: Vec<Self>) -> Result<Self, Error> {
        match programs.get(1) {
            Some(second) => Err(invalid!("a second program starts here").at(second.place(0))),
            None => Ok(programs.swap_remove(0)),
        }
    }

    pub fn place(&self, item: usize) -> Option<Place> {
        self.places.get(item).copied()
    }

    /// The last value given.
    pub fn property(&self, wanted: PropertyName) -> Option<u32> {
        self.items.iter().rev().find_map(|item| match *item {
            Item::Property(name, value) if name == wanted => Some(value),
            _ => None,
        })
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.items.iter().filter_map(|item| if let Item::Declaration(it) = item { Some(it) } else { None })
    }

    pub fn immediates(&self) -> impl Iterator<Item = &Immediate> {
        self.items.iter().filter_map(|item| if let Item::Immediate(it) = item { Some(it) } else { None })
    }

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.numbered_instructions().map(|(_, instruction)| instruction)
    }

    /// Each with its index in [`Self::items`].
    pub(crate) fn numbered_instructions(&self) -> impl Iterator<Item = (usize, &Instruction)> {
        let items = self.items.iter().enumerate();
        items.filter_map(|(index, item)| if let Item::Instruction(it) = item { Some((index, it)) } else { None })
    }

    /// The target and the return type declared for a sampler view.
    pub(crate) fn view(&self, index: i16) -> Option<(Target, ReturnType)> {
        self.declarations().filter(|it| it.covers(index)).find_map(|it| match it.resource {
            ResourceType::View { target, returns } => Some((target, returns[0])),
            _ => None,
        })
    }
}

impl Declaration {
    pub fn new(file: File, first: u16, last: u16) -> Self {
        Self {
            file,
            buffer: None,
            first,
            last,
            usage: Mask::ALL,
            array: None,
            local: false,
            invariant: false,
            semantic: None,
            streams: [0; 4],
            interpolation: None,
            resource: if file == File::Memory { ResourceType::Memory(MemoryType::Global) } else { ResourceType::None },
        }
    }

    pub fn range(&self) -> RangeInclusive<u16> {
        self.first..=self.last
    }

    pub(crate) fn covers(&self, index: i16) -> bool {
        u16::try_from(index).is_ok_and(|index| self.range().contains(&index))
    }

    /// The semantic of one register: the index counts up through a range.
    pub(crate) fn semantic_of(&self, register: u16) -> Option<Semantic> {
        self.semantic.map(|it| Semantic { index: it.index.saturating_add(register - self.first), ..it })
    }

    /// Whether operands give a vertex before the register's index.
    pub(crate) fn is_per_vertex(&self, stage: Stage) -> bool {
        use SemanticName::{Patch, PrimitiveId, TessInner, TessOuter};
        let has_vertices = match self.file {
            File::Input => matches!(stage, Stage::TessControl | Stage::TessEval | Stage::Geometry),
            File::Output => stage == Stage::TessControl,
            _ => false,
        };
        has_vertices && !matches!(self.semantic.map(|it| it.name), Some(Patch | PrimitiveId | TessInner | TessOuter))
    }
}

impl Semantic {
    pub fn new(name: SemanticName, index: u16) -> Self {
        Self { name, index }
    }
}

impl Instruction {
    pub fn new(opcode: Opcode) -> Self {
        let (dsts, srcs) = (SmallVec::new(), SmallVec::new());
        Self { opcode, saturate: false, precise: false, dsts, srcs, label: None, texture: None, memory: None }
    }

    /// Every register named, apart from those inside indices.
    pub(crate) fn registers(&self) -> impl Iterator<Item = &Register> {
        let offsets = self.texture.iter().flat_map(|texture| &texture.offsets);
        self.dsts.iter().map(|dst| &dst.register).chain(self.srcs.iter().chain(offsets).map(|src| &src.register))
    }
}

impl Memory {
    /// What an access to a buffer carries.
    pub const PLAIN: Self = Self { qualifiers: 0, target: Target::Buffer, format: Format::NONE };

    pub fn has(&self, qualifier: Qualifier) -> bool {
        self.qualifiers >> qualifier.number() & 1 != 0
    }
}

impl Register {
    pub fn new(file: File, index: i16) -> Self {
        Self { file, outer: None, index: Index::direct(index) }
    }

    /// The index that picks a descriptor: the buffer of a constant or a counter, otherwise the register's own.
    pub(crate) fn unit(&self) -> Index {
        match self.file {
            File::Constant | File::Counter => self.outer.unwrap_or(Index::direct(0)),
            _ => self.index,
        }
    }

    pub(crate) fn indirects(&self) -> impl Iterator<Item = Indirect> + use<> {
        self.outer.and_then(|outer| outer.indirect).into_iter().chain(self.index.indirect)
    }
}

impl Index {
    pub fn direct(base: i16) -> Self {
        Self { base, indirect: None }
    }
}

impl Indirect {
    pub(crate) fn source(&self) -> Src {
        Src { swizzle: [self.channel; 4], ..Src::new(Register::new(self.file, self.index)) }
    }
}

impl Src {
    pub const IDENTITY: [u8; 4] = [0, 1, 2, 3];

    pub fn new(register: Register) -> Self {
        Self { register, swizzle: Self::IDENTITY, absolute: false, negate: false }
    }
}
