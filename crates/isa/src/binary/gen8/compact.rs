//! The tables of compaction.

use super::fields::{FILE_IMM, SRC0, SRC1};
use crate::binary::fields::{Field, IMM, OPCODE};
use crate::binary::table::{Table, bits, spread, squeeze};
use crate::{Class, Opcode};

const CONTROL: Table = Table::new(
    bits(12, 8),
    &[bits(33, 31), bits(23, 12), bits(10, 9), bits(34, 34), bits(8, 8)],
    &[
        0x00002, 0x04000, 0x04001, 0x04002, 0x04003, 0x04004, 0x04005, 0x04007, 0x04008, 0x04009, 0x0400d, 0x06000,
        0x06001, 0x06002, 0x06003, 0x06004, 0x06005, 0x06007, 0x06009, 0x0600d, 0x06010, 0x06100, 0x08000, 0x08002,
        0x08004, 0x08100, 0x16000, 0x16010, 0x18000, 0x18100, 0x28000, 0x28100,
    ],
);
const TYPES: Table = Table::new(
    bits(17, 13),
    &[bits(63, 61), bits(94, 89), bits(46, 35)],
    &[
        0x40001, 0x40040, 0x40041, 0x400c1, 0x4015d, 0x405dd, 0x40741, 0x40745, 0x4075d, 0x41041, 0x43040, 0x43041,
        0x45145, 0x47144, 0x47145, 0x5c75d, 0x5d71d, 0x5d75c, 0x5d75d, 0x5f75c, 0x0040c, 0x4005d, 0x40145, 0x41040,
        0x45144, 0x47104, 0x49209, 0x5775d, 0x5f75d, 0x4f34c, 0x49248, 0x4b248,
    ],
);
const SUBREGS: Table = Table::new(
    bits(22, 18),
    &[bits(100, 96), bits(68, 64), bits(52, 48)],
    &[
        0x0000, 0x0001, 0x0008, 0x000f, 0x0010, 0x0080, 0x0100, 0x0180, 0x0200, 0x0210, 0x0280, 0x1000, 0x1001, 0x1081,
        0x1082, 0x1083, 0x1084, 0x1087, 0x1088, 0x108e, 0x108f, 0x1180, 0x11e8, 0x2000, 0x2180, 0x3000, 0x3c87, 0x4000,
        0x5000, 0x6000, 0x7000, 0x701c,
    ],
);
const REGIONS: &[u64] = &[
    0x000, 0x002, 0x010, 0x012, 0x018, 0x020, 0x028, 0x048, 0x050, 0x070, 0x078, 0x300, 0x302, 0x308, 0x310, 0x312,
    0x320, 0x328, 0x338, 0x340, 0x342, 0x348, 0x350, 0x360, 0x368, 0x370, 0x371, 0x378, 0x468, 0x469, 0x46a, 0x588,
];
const REGION0: Table = Table::new(bits(34, 30), &[bits(88, 77)], REGIONS);
const REGION1: Table = Table::new(bits(39, 35), &[bits(120, 109)], REGIONS);
const TERNARY_CONTROL: Table =
    Table::new(bits(9, 8), &[bits(36, 32), bits(28, 8)], &[0x0806001, 0x0006001, 0x0008001, 0x0008021]);
const TERNARY_SOURCES: Table = Table::new(
    bits(11, 10),
    &[bits(126, 125), bits(105, 104), bits(84, 83), bits(114, 107), bits(93, 86), bits(72, 65), bits(55, 37)],
    &[0x7272720f000, 0x7272720f002, 0x7272720f008, 0x7272720f020],
);

/// Fields that are copied as they are: where they lie in the native form, and in the compacted one.
const COPIED: [(Field, Field); 6] = [
    (OPCODE, OPCODE),
    (bits(30, 30), bits(7, 7)),
    (bits(28, 28), bits(23, 23)),
    (bits(27, 24), bits(27, 24)),
    (bits(60, 53), bits(47, 40)),
    (bits(76, 69), bits(55, 48)),
];
const TERNARY_COPIED: [(Field, Field); 12] = [
    (OPCODE, OPCODE),
    (bits(62, 56), bits(18, 12)),
    (bits(64, 64), bits(28, 28)),
    (bits(31, 30), bits(31, 30)),
    (bits(85, 85), bits(32, 32)),
    (bits(106, 106), bits(33, 33)),
    (bits(75, 73), bits(36, 34)),
    (bits(96, 94), bits(39, 37)),
    (bits(117, 115), bits(42, 40)),
    (bits(82, 76), bits(49, 43)),
    (bits(103, 97), bits(56, 50)),
    (bits(124, 118), bits(63, 57)),
];
/// The register of source 1, or the low byte of an immediate whose next five bits replace [`REGION1`].
const LAST_BYTE: Field = bits(63, 56);
/// Native bits that the compacted forms lack.
const LOST: u128 = 1 << 7 | 1 << 11 | 1 << 47 | 1 << 95;
const LOST_OF_SOURCE1: u128 = 0x7f << 121;
const TERNARY_LOST: u128 = 1 << 7 | 1 << 63 | 1 << 127;
const IMM_BITS: u128 = IMM.place(u32::MAX);

fn class(bits: u128) -> Option<Class> {
    Opcode::from_code(OPCODE.get(bits)).map(Opcode::class)
}

fn has_immediate(native: u128) -> bool {
    SRC0.place.file.get(native) == FILE_IMM || SRC1.place.file.get(native) == FILE_IMM
}

/// Jumps and sends stay native: few would fit, and a jump's size must not depend on its distance.
pub fn compact(native: u128) -> Option<u64> {
    let compact = match class(native)? {
        Class::Arithmetic | Class::Logic | Class::Math if native & LOST == 0 => {
            let (rest, source1) = if has_immediate(native) {
                let value = IMM.get(native);
                let fits = (-0x1000..0x1000).contains(&(value as i32));
                (native & !IMM_BITS, fits.then(|| LAST_BYTE.place(value) | REGION1.index.place(value >> 8))?)
            } else if native & LOST_OF_SOURCE1 == 0 {
                (native, LAST_BYTE.place(SRC1.place.number.get(native)) | REGION1.compact(native)?)
            } else {
                return None;
            };
            let indices =
                TYPES.compact(rest)? | CONTROL.compact(rest)? | SUBREGS.compact(rest)? | REGION0.compact(rest)?;
            squeeze(native, &COPIED) | indices | source1
        }
        Class::Ternary if native & TERNARY_LOST == 0 => {
            TERNARY_CONTROL.compact(native)? | TERNARY_SOURCES.compact(native)? | squeeze(native, &TERNARY_COPIED)
        }
        Class::Control if OPCODE.get(native) == Opcode::Nop.code() => squeeze(native, &COPIED),
        _ => return None,
    };
    Some(compact as u64)
}

pub fn expand(compact: u64) -> u128 {
    let compact = u128::from(compact);
    if class(compact) == Some(Class::Ternary) {
        return spread(compact, &TERNARY_COPIED) | TERNARY_CONTROL.expand(compact) | TERNARY_SOURCES.expand(compact);
    }
    let tables = [&CONTROL, &TYPES, &SUBREGS, &REGION0];
    let native = tables.iter().fold(spread(compact, &COPIED), |native, table| native | table.expand(compact));
    if has_immediate(native) {
        let value = (REGION1.index.get(compact) << 27 | LAST_BYTE.get(compact) << 19) as i32 >> 19;
        native & !IMM_BITS | IMM.place(value as u32)
    } else {
        native | REGION1.expand(compact) | SRC1.place.number.place(LAST_BYTE.get(compact))
    }
}
