//! Where each field of a native Gen12 instruction lies. The encoder and the decoder share this table.

pub use crate::binary::fields::*;
use crate::{Opcode, Type};

/// Moves and logic lie this much above their earlier codes, to make room for `sync`.
const MOVED: u32 = 0x60;

pub const fn opcode_code(op: Opcode) -> u32 {
    match op {
        Opcode::Illegal => 0,
        Opcode::Sync => 1,
        Opcode::Nop => MOVED,
        // Every send is split.
        Opcode::Sends => Opcode::Send.code(),
        Opcode::Sendsc => Opcode::Sendc.code(),
        _ if op.code() < Opcode::Jmpi.code() => MOVED + op.code(),
        _ => op.code(),
    }
}

pub fn opcode(code: u32) -> Option<Opcode> {
    let op = match code {
        1 => Opcode::Sync,
        MOVED => Opcode::Nop,
        _ => Opcode::from_code(code % MOVED)?,
    };
    Some(op).filter(|&op| opcode_code(op) == code)
}

pub const CONTROLS: Controls = Controls {
    exec_size: field("execution size", 18, 16),
    group: field("channel offset", 21, 19),
    no_mask: field("mask control", 31, 31),
    predicate: field("predicate", 27, 24),
    invert: field("predicate", 28, 28),
    flag: field("flag register", 23, 22),
    acc_write: field("accumulator write", 33, 33),
};
pub const SCOREBOARD: Field = field("scoreboard annotation", 15, 8);
pub const ATOMIC: Field = field("thread control", 32, 32);
pub const SATURATE: Field = field("saturation", 34, 34);
pub const CONDITION: Field = field("condition", 95, 92);
pub const FUNCTION: Field = field("function", 95, 92);
/// Where the low and the high half of a 64-bit immediate lie.
pub const IMM_HALVES: [Field; 2] = [IMM, IMM_REST];

/// The 14 bits that name a register, directly or through `a0`.
pub struct Place {
    pub general: Field,
    pub offset: Field,
    pub number: Field,
    pub address_offset: Field,
    pub address_subreg: Field,
}

const fn place(low: u32) -> Place {
    Place {
        general: field("register file", low, low),
        offset: field("subregister", low + 5, low + 1),
        number: field("register number", low + 13, low + 6),
        address_offset: field("address offset", low + 9, low),
        address_subreg: field("address subregister", low + 13, low + 10),
    }
}

pub const DST: Place = place(50);
pub const DST_INDIRECT: Field = field("address mode", 35, 35);
pub const DST_TYPE: Field = field("type", 39, 36);
pub const DST_STRIDE: Field = field("destination stride", 49, 48);

/// The fields of a source of an instruction with one or two.
pub struct Source {
    pub place: Place,
    pub indirect: Field,
    pub immediate: Field,
    pub ty: Field,
    pub modifiers: Modifiers,
    pub strides: Strides,
}

const fn source(low: u32, immediate: u32, ty: u32, abs: u32) -> Source {
    Source {
        place: place(low + 2),
        indirect: field("address mode", low + 16, low + 16),
        immediate: field("register file", immediate, immediate),
        ty: field("type", ty + 3, ty),
        modifiers: modifiers(abs),
        strides: Strides {
            hstride: field("horizontal stride", low + 1, low),
            width: field("width", low + 19, low + 17),
            vstride: field("vertical stride", low + 23, low + 20),
        },
    }
}

pub const SRC0: Source = source(64, 46, 40, 44);
pub const SRC1: Source = source(96, 47, 88, 120);

/// The high bit of the code of every type.
pub const TERNARY_FLOAT: Field = field("type", 39, 39);
pub const TERNARY_DST_TYPE: Field = field("type", 38, 36);
/// Set for a stride of 2.
pub const TERNARY_DST_STRIDE: Field = field("destination stride", 48, 48);

/// The fields of one of three sources.
pub struct TernarySource {
    pub place: Place,
    pub hstride: Field,
    /// An index into [`Region::TERNARY_VSTRIDES`](crate::Region::TERNARY_VSTRIDES). Source 2 has none.
    pub vstride: Option<[(Field, u32); 2]>,
    pub ty: Field,
    pub modifiers: Modifiers,
    /// Set if `value` holds an immediate. Source 1 cannot be one.
    pub immediate: Option<Field>,
    pub value: Field,
}

const fn ternary(low: u32, ty: u32, abs: u32, vstride: Option<(u32, u32)>, immediate: Option<Field>) -> TernarySource {
    const NAME: &str = "vertical stride";
    TernarySource {
        place: place(low + 2),
        hstride: field("horizontal stride", low + 1, low),
        vstride: match vstride {
            Some((high, low)) => Some([(field(NAME, low, low), 0), (field(NAME, high, high), 1)]),
            None => None,
        },
        ty: field("type", ty + 2, ty),
        modifiers: modifiers(abs),
        immediate,
        value: field("immediate", low + 15, low),
    }
}

pub const TERNARY: [TernarySource; 3] = [
    ternary(64, 40, 44, Some((43, 35)), Some(SRC0.immediate)),
    ternary(96, 88, 86, Some((91, 83)), None),
    ternary(112, 80, 84, None, Some(SRC1.immediate)),
];

pub const EOT: Field = field("end of thread", 34, 34);
pub const SFID: Field = field("shared function", 95, 92);
pub const DESC_IN_A0: Field = field("descriptor", 48, 48);
pub const DESC: [(Field, u32); 5] = {
    const fn at(high: u32, low: u32) -> Field {
        field("descriptor", high, low)
    }
    [(at(91, 81), 0), (at(121, 113), 11), (at(55, 51), 20), (at(71, 67), 25), (at(123, 122), 30)]
};
pub const EX_DESC_IN_A0: Field = ex_desc(49, 49);
pub const EX_DESC_SUBREG: Field = ex_desc(42, 40);
pub const EX_DESC: [(Field, u32); 5] = [
    (ex_desc(103, 99), 6),
    (ex_desc(47, 35), 11),
    (ex_desc(65, 64), 24),
    (ex_desc(97, 96), 26),
    (ex_desc(127, 124), 28),
];

const fn ex_desc(high: u32, low: u32) -> Field {
    field("extended descriptor", high, low)
}

/// No register holds a `vf`: its code is reserved here.
pub const REGISTER_TYPES: TypeCodes = {
    use Type::*;
    TypeCodes::new(&[UB, UW, UD, UQ, B, W, D, Q, VF, HF, F, DF])
};
pub const IMMEDIATE_TYPES: TypeCodes = {
    use Type::*;
    TypeCodes::new(&[UV, UW, UD, UQ, V, W, D, Q, VF, HF, F, DF])
};
