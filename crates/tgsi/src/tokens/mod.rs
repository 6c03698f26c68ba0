//! TGSI as Mesa 22.3 holds it in memory: little-endian words. The fields here serve both directions.

mod decode;
mod encode;

/// Some bits of a word: the lowest, and how many.
#[derive(Clone, Copy)]
struct Field(u32, u32);

impl Field {
    fn max(self) -> u32 {
        (1 << self.1) - 1
    }

    fn get(self, word: u32) -> u32 {
        word >> self.0 & self.max()
    }

    fn is_set(self, word: u32) -> bool {
        self.get(word) != 0
    }

    fn put(self, value: impl Into<u32>) -> u32 {
        (value.into() & self.max()) << self.0
    }
}

macro_rules! words {
    ($($(#[$doc:meta])* $word:ident { $($field:ident $lowest:literal $bits:literal),* })*) => {$(
        $(#[$doc])*
        mod $word {
            $(pub(super) const $field: super::Field = super::Field($lowest, $bits);)*
        }
    )*};
}

words! {
    header { SIZE 0 8, BODY 8 24 }
    /// An instruction's length leaves out its first word; the others count theirs.
    item { KIND 0 4, LENGTH 4 8 }
    declaration {
        FILE 12 4, USAGE 16 4, HAS_BUFFER 20 1, HAS_SEMANTIC 21 1, HAS_INTERPOLATION 22 1, INVARIANT 23 1, LOCAL 24 1,
        HAS_ARRAY 25 1, ATOMIC 26 1, MEMORY_TYPE 27 2
    }
    range { FIRST 0 16, LAST 16 16 }
    interpolation { MODE 0 4, POINT 4 2 }
    semantic { NAME 0 8, INDEX 8 16, STREAMS 24 8 }
    image { TARGET 0 8, RAW 8 1, WRITABLE 9 1, FORMAT 10 10 }
    view { TARGET 0 8, RETURNS 8 24 }
    array { ID 0 10 }
    immediate { TYPE 18 4 }
    property { NAME 12 8 }
    instruction {
        OPCODE 12 8, SATURATE 20 1, DSTS 21 2, SRCS 23 4, HAS_LABEL 27 1, HAS_TEXTURE 28 1, HAS_MEMORY 29 1,
        PRECISE 30 1
    }
    label { TARGET 0 24 }
    texture { TARGET 0 8, OFFSETS 8 4, RETURNS 12 3 }
    offset { INDEX 0 16, FILE 16 4, SWIZZLE 20 6 }
    memory { QUALIFIERS 0 4, TARGET 4 8, FORMAT 12 10 }
    dst { MASK 4 4 }
    src { SWIZZLE 22 8, ABSOLUTE 30 1, NEGATE 31 1 }
    indirect { FILE 0 4, INDEX 4 16, CHANNEL 20 2, ARRAY 22 10 }
    outer { IS_INDIRECT 0 1, INDEX 16 16 }
}

/// The fields that destinations and sources both have.
struct RegisterFields {
    file: Field,
    is_indirect: Field,
    has_outer: Field,
    index: Field,
}

const DST: RegisterFields =
    RegisterFields { file: Field(0, 4), is_indirect: Field(8, 1), has_outer: Field(9, 1), index: Field(10, 16) };
const SRC: RegisterFields =
    RegisterFields { file: Field(0, 4), is_indirect: Field(4, 1), has_outer: Field(5, 1), index: Field(6, 16) };

const HEADER_WORDS: u32 = 2;

const DECLARATION: u32 = 0;
const IMMEDIATE: u32 = 1;
const INSTRUCTION: u32 = 2;
const PROPERTY: u32 = 3;

/// Four fields of `bits` bits each.
fn pack(fields: [u8; 4], bits: u32) -> u32 {
    fields.iter().rev().fold(0, |high, &field| high << bits | u32::from(field))
}

fn unpack(packed: u32, bits: u32) -> [u8; 4] {
    [0, 1, 2, 3].map(|position| Field(position * bits, bits).get(packed) as u8)
}
