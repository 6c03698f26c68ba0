//! The opcode table, in one part for each subject. The parser, the tokens, the checker, the translation to IR and
//! `docs/tgsi.md` all read it.

use crate::Instruction;
use crate::error::{Outcome, require};
use core::fmt;
use tepui_ir::{AluOp, AtomicOp, Builder, Shape, TexKind, Value, Width};

/// Defines one part of the table. A row is: documentation, name, number, destinations and sources, output mode,
/// `samples` if it does, pseudo-code, meaning, and worked examples.
macro_rules! opcodes {
    ($title:literal, $introduction:literal;
     $($(#[doc = $prose:literal])* $name:ident $number:tt ($dsts:literal, $srcs:literal) $mode:ident $($samples:ident)?
        $code:literal = $meaning:expr $(, [$($example:literal),*])?;)*) => {
        #[allow(unused_parens, reason = "a number that is a sum comes in parentheses")]
        impl super::Opcode {
            $($(#[doc = $prose])* pub const $name: Self = Self($number);)*
        }

        pub(super) fn by_name(name: &str) -> Option<super::Opcode> {
            match name {
                $(stringify!($name) => Some(super::Opcode::$name),)*
                _ => None,
            }
        }

        pub(super) const SECTION: super::Section = super::Section {
            title: $title,
            introduction: $introduction,
            opcodes: &[$(super::Info {
                opcode: super::Opcode::$name,
                name: stringify!($name),
                dsts: $dsts,
                srcs: $srcs,
                mode: super::OutputMode::$mode,
                samples: !stringify!($($samples)?).is_empty(),
                prose: concat!($($prose),*),
                pseudo_code: $code,
                examples: &[$($($example),*)?],
                meaning: $meaning,
            }),*],
        };
    };
}

mod bits;
mod float;
mod flow;
mod integer;
mod resource;
mod retired;
mod wide;

/// Mesa 22.3's number, or [`RETIRED`] more than the number that it once had.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(u16);

const RETIRED: u16 = 256;

pub struct Section {
    pub title: &'static str,
    pub introduction: &'static str,
    pub opcodes: &'static [Info],
}

pub const OPCODES: &[Section] = &[
    bits::SECTION,
    float::SECTION,
    integer::SECTION,
    wide::SECTION,
    resource::SECTION,
    flow::SECTION,
    retired::SECTION,
];

/// One row of the table.
pub struct Info {
    pub opcode: Opcode,
    pub name: &'static str,
    pub dsts: u8,
    pub srcs: u8,
    pub mode: OutputMode,
    /// Whether it takes a `SAMP` register and a texture target.
    pub samples: bool,
    pub prose: &'static str,
    pub pseudo_code: &'static str,
    /// As `SOURCE, SOURCE -> RESULT`, where each is one number for all channels, or numbers in parentheses.
    pub examples: &'static [&'static str],
    pub(crate) meaning: Meaning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputMode {
    /// No result.
    None,
    /// Each channel comes from the same channel of the sources.
    Componentwise,
    /// One result goes to every channel.
    Replicated,
    /// Each channel has a formula of its own.
    PerChannel,
    /// The result comes from outside the invocation.
    Other,
}

/// How an operand is read, which also decides what its `-` and `|x|` do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Float,
    Int,
    Double,
    Long,
}

/// The types of the sources, of which the last repeats, and of the result.
pub(crate) type Signature = (&'static [Type], Type);

#[derive(Clone, Copy)]
pub(crate) enum Formula {
    Alu(AluOp),
    Build(fn(&mut Builder, &[Value]) -> Value),
}

pub(crate) type Vector = [Value; 4];

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    /// On each channel, or on `x` if the result is replicated. A 1-bit result becomes 0 or all ones.
    Scalar(Signature, Formula),
    Vector(Type, fn(&mut Builder, &[Vector]) -> Vector),
    Texture(Lookup),
    Load,
    Store,
    Atomic(Update),
    /// Needs the state of the translation, where it is handled by name.
    Special,
}

#[derive(Clone, Copy)]
pub(crate) struct Lookup {
    pub kind: TexKind,
    pub level: Level,
}

/// Where a lookup finds its bias, level of detail or sample.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Zero,
    /// A channel of the first source.
    Channel(usize),
    /// `x` of the next source that is not a sampler or a view.
    Extra,
}

#[derive(Clone, Copy)]
pub(crate) enum Update {
    Native(AtomicOp),
    /// The new value, from the old one and the operand.
    Computed(fn(&mut Builder, Value, Value) -> Value),
}

const fn alu(signature: Signature, op: AluOp) -> Meaning {
    Meaning::Scalar(signature, Formula::Alu(op))
}

const fn each(signature: Signature, build: fn(&mut Builder, &[Value]) -> Value) -> Meaning {
    Meaning::Scalar(signature, Formula::Build(build))
}

const FLOATS: Signature = (&[Type::Float], Type::Float);
const INTS: Signature = (&[Type::Int], Type::Int);

impl Type {
    pub(crate) fn width(self) -> Width {
        if matches!(self, Self::Double | Self::Long) { Width::W64 } else { Width::W32 }
    }
}

impl Formula {
    pub(crate) fn compares(self) -> bool {
        matches!(self, Self::Alu(op) if op.shape() == Shape::Compare)
    }

    pub(crate) fn build(self, b: &mut Builder, result: Type, sources: &[Value]) -> Value {
        match self {
            Self::Alu(op) => b.alu_at(op, if self.compares() { Width::W1 } else { result.width() }, sources),
            Self::Build(build) => build(b, sources),
        }
    }
}

static BY_NUMBER: [Option<&Info>; 2 * RETIRED as usize] = {
    let mut table = [None; 2 * RETIRED as usize];
    let mut section = 0;
    while section < OPCODES.len() {
        let mut rows = OPCODES[section].opcodes;
        while let [row, rest @ ..] = rows {
            assert!(table[row.opcode.0 as usize].is_none(), "two opcodes have one number");
            table[row.opcode.0 as usize] = Some(row);
            rows = rest;
        }
        section += 1;
    }
    table
};

impl Opcode {
    pub fn info(self) -> &'static Info {
        BY_NUMBER[usize::from(self.0)].expect("opcodes come from the table")
    }

    /// In capitals, without `_SAT` or `_PRECISE`.
    pub fn from_name(name: &str) -> Option<Self> {
        let parts = [float::by_name, integer::by_name, flow::by_name, resource::by_name, bits::by_name, wide::by_name];
        parts.iter().find_map(|by_name| by_name(name)).or_else(|| match name {
            "KIL" => Some(Self::KILL_IF),
            "KILP" => Some(Self::KILL),
            _ => retired::by_name(name),
        })
    }

    pub fn from_number(number: u8) -> Option<Self> {
        BY_NUMBER[usize::from(number)].map(|info| info.opcode)
    }

    /// Its number in Mesa 22.3, unless it was retired before that.
    pub fn number(self) -> Option<u8> {
        u8::try_from(self.0).ok()
    }

    /// The number that a retired opcode had.
    pub fn former_number(self) -> Option<u16> {
        self.0.checked_sub(RETIRED)
    }

    pub(crate) fn takes_label(self) -> bool {
        matches!(self, Self::IF | Self::UIF | Self::ELSE | Self::BGNLOOP | Self::ENDLOOP | Self::CAL | Self::BGNSUB)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.info().name)
    }
}

impl fmt::Debug for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Instruction {
    pub(crate) fn check_counts(&self) -> Outcome {
        let Info { name, dsts, srcs, .. } = *self.opcode.info();
        let (wanted, given) = (usize::from(dsts + srcs), self.dsts.len() + self.srcs.len());
        require!(given == wanted, "{name} takes {wanted} operand{}, not {given}", if wanted == 1 { "" } else { "s" });
        require!(self.dsts.len() == dsts.into(), "{name} has {dsts} destinations, not {}", self.dsts.len());
        Ok(())
    }
}
