//! Where each field of a native Gen8 or Gen9 instruction lies. The encoder and the decoder share this table.

use crate::Type;
pub use crate::binary::fields::*;

pub const CONTROLS: Controls = Controls {
    exec_size: field("execution size", 23, 21),
    group: field("channel offset", 13, 11),
    no_mask: field("mask control", 34, 34),
    predicate: field("predicate", 19, 16),
    invert: field("predicate", 20, 20),
    flag: field("flag register", 33, 32),
    acc_write: field("accumulator write", 28, 28),
};
pub const ALIGN16: Field = field("access mode", 8, 8);
pub const NO_DEP_CLEAR: Field = field("dependency control", 9, 9);
pub const NO_DEP_CHECK: Field = field("dependency control", 10, 10);
pub const THREAD_CONTROL: Field = field("thread control", 15, 14);
pub const CONDITION: Field = field("condition", 27, 24);
pub const MATH_FUNCTION: Field = field("math function", 27, 24);
pub const SFID: Field = field("shared function", 27, 24);
pub const SATURATE: Field = field("saturation", 31, 31);

/// The fields that place an operand of an instruction with one or two sources.
pub struct Place {
    pub file: Field,
    pub ty: Field,
    pub number: Field,
    pub offset: Field,
    /// Align16: the offset, in units of 16 bytes.
    pub half: Field,
    pub indirect: Field,
    pub address_subreg: Field,
    pub address_offset: Field,
    pub address_sign: Field,
}

const fn place(file: u32, low: u32, indirect: u32, sign: u32) -> Place {
    Place {
        file: field("register file", file + 1, file),
        ty: field("type", file + 5, file + 2),
        number: field("register number", low + 12, low + 5),
        offset: field("subregister", low + 4, low),
        half: field("subregister", low + 4, low + 4),
        indirect: field("address mode", indirect, indirect),
        address_subreg: field("address subregister", low + 12, low + 9),
        address_offset: field("address offset", low + 8, low),
        address_sign: field("address offset", sign, sign),
    }
}

pub const DST: Place = place(35, 48, 63, 47);
pub const DST_STRIDE: Field = field("destination stride", 62, 61);
pub const DST_WRITE_MASK: Field = field("write mask", 51, 48);

/// The fields of a source of an instruction with one or two.
pub struct Source {
    pub place: Place,
    pub modifiers: Modifiers,
    pub strides: Strides,
    pub swizzle_xy: Field,
    pub swizzle_zw: Field,
}

const fn source(file: u32, low: u32, sign: u32) -> Source {
    Source {
        place: place(file, low, low + 15, sign),
        modifiers: modifiers(low + 13),
        strides: Strides {
            hstride: field("horizontal stride", low + 17, low + 16),
            width: field("width", low + 20, low + 18),
            vstride: field("vertical stride", low + 24, low + 21),
        },
        swizzle_xy: field("swizzle", low + 3, low),
        swizzle_zw: field("swizzle", low + 19, low + 16),
    }
}

pub const SRC0: Source = source(41, 64, 95);
pub const SRC1: Source = source(89, 96, 121);
/// Where the low and the high half of a 64-bit immediate lie.
pub const IMM_HALVES: [Field; 2] = [IMM_REST, IMM];

pub const DESC: Field = field("descriptor", 126, 96);
pub const EOT: Field = field("end of thread", 127, 127);
/// The extended descriptor of a `send`.
pub const SEND_EX_DESC: [(Field, u32); 4] =
    [(ex_desc(67, 64), 16), (ex_desc(83, 80), 20), (ex_desc(88, 85), 24), (ex_desc(94, 91), 28)];
/// The same for `sends`.
pub const SPLIT_EX_DESC: [(Field, u32); 2] = [(ex_desc(67, 64), 6), (ex_desc(95, 80), 16)];
pub const SPLIT_EX_DESC_SUBREG: Field = ex_desc(82, 80);
pub const SPLIT_EX_DESC_IN_A0: Field = ex_desc(61, 61);
pub const SPLIT_DESC_IN_A0: Field = field("descriptor", 77, 77);
pub const SPLIT_DST_FILE: Field = field("register file", 35, 35);
pub const SPLIT_SRC1_FILE: Field = field("register file", 36, 36);
pub const SPLIT_SRC1_NUMBER: Field = field("register number", 51, 44);

const fn ex_desc(high: u32, low: u32) -> Field {
    field("extended descriptor", high, low)
}

pub const TERNARY_SRC_TYPE: Field = field("type", 45, 43);
pub const TERNARY_DST_TYPE: Field = field("type", 48, 46);
pub const TERNARY_WRITE_MASK: Field = field("write mask", 52, 49);
pub const TERNARY_DST_DWORD: Field = field("subregister", 55, 53);
pub const TERNARY_DST_NUMBER: Field = field("register number", 63, 56);
/// Set if source 1 or 2 is a half, whatever source 0 is.
pub const TERNARY_HALF: [Field; 2] = [field("type", 36, 36), field("type", 35, 35)];

/// The fields of one of three sources.
pub struct TernarySource {
    pub modifiers: Modifiers,
    pub replicate: Field,
    pub swizzle: Field,
    pub dword: Field,
    pub number: Field,
    pub odd_word: Field,
}

const fn ternary(abs: u32, low: u32) -> TernarySource {
    TernarySource {
        modifiers: modifiers(abs),
        replicate: field("replication", low, low),
        swizzle: field("swizzle", low + 8, low + 1),
        dword: field("subregister", low + 11, low + 9),
        number: field("register number", low + 19, low + 12),
        odd_word: field("subregister", low + 20, low + 20),
    }
}

pub const TERNARY: [TernarySource; 3] = [ternary(37, 64), ternary(39, 85), ternary(41, 106)];
/// The swizzles that pick the first or the second double of 16 bytes.
pub const DOUBLE_SWIZZLES: [u8; 2] = [0b01_00_01_00, 0b11_10_11_10];

pub const FILE_ARF: u32 = 0;
pub const FILE_GRF: u32 = 1;
pub const FILE_IMM: u32 = 3;

pub const REGISTER_TYPES: TypeCodes = {
    use Type::*;
    TypeCodes::new(&[UD, D, UW, W, UB, B, DF, F, UQ, Q, HF])
};
pub const IMMEDIATE_TYPES: TypeCodes = {
    use Type::*;
    TypeCodes::new(&[UD, D, UW, W, UV, VF, V, F, UQ, Q, DF, HF])
};
pub const TERNARY_TYPES: TypeCodes = TypeCodes::new(&[Type::F, Type::D, Type::UD, Type::DF, Type::HF]);
