//! Fields of an instruction, and the groups of them that every generation has.

use crate::{Reg, Type};

/// A run of at most 32 bits.
#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub low: u32,
    pub width: u32,
}

pub const fn field(name: &'static str, high: u32, low: u32) -> Field {
    Field { name, low, width: high - low + 1 }
}

impl Field {
    pub const fn max(self) -> u32 {
        u32::MAX >> (32 - self.width)
    }

    pub const fn get(self, bits: u128) -> u32 {
        (bits >> self.low) as u32 & self.max()
    }

    pub const fn flag(self, bits: u128) -> bool {
        self.get(bits) != 0
    }

    /// The low bits of `value`, in place.
    pub const fn place(self, value: u32) -> u128 {
        ((value & self.max()) as u128) << self.low
    }
}

pub const OPCODE: Field = field("opcode", 6, 0);
pub const COMPACTED: Field = field("compaction", 29, 29);
pub const BREAKPOINT: Field = field("breakpoint", 30, 30);
/// A 32-bit immediate, or half of a 64-bit one.
pub const IMM: Field = field("immediate", 127, 96);
/// The other half.
pub const IMM_REST: Field = field("immediate", 95, 64);
pub const JIP: Field = IMM;
pub const UIP: Field = IMM_REST;

/// The fields that say which lanes run, and what else they write.
pub struct Controls {
    pub exec_size: Field,
    /// In fours.
    pub group: Field,
    pub no_mask: Field,
    pub predicate: Field,
    pub invert: Field,
    pub flag: Field,
    pub acc_write: Field,
}

/// The fields of a region.
pub struct Strides {
    pub vstride: Field,
    pub width: Field,
    pub hstride: Field,
}

/// The fields of a source's modifiers.
#[derive(Clone, Copy)]
pub struct Modifiers {
    pub abs: Field,
    pub negate: Field,
}

/// `(abs)` at bit `low`, and the negation after it.
pub const fn modifiers(low: u32) -> Modifiers {
    Modifiers { abs: field("source modifier", low, low), negate: field("source modifier", low + 1, low + 1) }
}

/// The pieces of a descriptor, each with the bit where it belongs.
pub type Scattered = [(Field, u32)];

/// The code of [`Region::ADDRESS_PER_ROW`](crate::Region::ADDRESS_PER_ROW).
pub const VSTRIDE_PER_ROW: u32 = 0xf;
/// A value that fits no field.
pub const INVALID: u32 = u32::MAX;

/// A numbering of types, both ways.
pub struct TypeCodes {
    types: &'static [Type],
    codes: [u32; Type::ALL.len()],
}

impl TypeCodes {
    /// From the types in the order of their codes.
    pub const fn new(types: &'static [Type]) -> Self {
        let mut codes = [INVALID; Type::ALL.len()];
        let mut code = 0;
        while code < types.len() {
            codes[types[code] as usize] = code as u32;
            code += 1;
        }
        Self { types, codes }
    }

    pub const fn code(&self, ty: Type) -> u32 {
        self.codes[ty as usize]
    }

    pub fn ty(&self, code: u32) -> Option<Type> {
        self.types.get(code as usize).copied()
    }
}

/// The architecture registers, and their numbers.
pub const ARF_NUMBERS: [(Reg, u32); 13] = [
    (Reg::Null, 0x00),
    (Reg::Address, 0x10),
    (Reg::Acc(0), 0x20),
    (Reg::Acc(1), 0x21),
    (Reg::Flag(0), 0x30),
    (Reg::Flag(1), 0x31),
    (Reg::ChannelEnable, 0x40),
    (Reg::State, 0x70),
    (Reg::Control, 0x80),
    (Reg::Notification, 0x90),
    (Reg::Ip, 0xa0),
    (Reg::ThreadDependency, 0xb0),
    (Reg::Timestamp, 0xc0),
];
