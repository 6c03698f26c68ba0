//! The tables of compaction.

use super::fields::*;
use crate::binary::table::{Table, bits, spread, squeeze};
use crate::{Class, Opcode, Type};

const CONTROL: Table = Table::new(
    bits(28, 24),
    &[bits(95, 92), bits(34, 31), bits(28, 16)],
    &[
        0x00004, 0x00003, 0x02000, 0x02004, 0x02003, 0x80004, 0x00024, 0xa0004, 0x00000, 0x10004, 0x00013, 0x60004,
        0x20004, 0x22004, 0x40004, 0x00104, 0xa0003, 0x00184, 0x02001, 0x00144, 0x001c4, 0x82004, 0x00023, 0x00033,
        0xa2004, 0x80003, 0x22000, 0x10003, 0xa0084, 0x20003, 0x08003, 0x02024,
    ],
);
const TYPES: Table = Table::new(
    bits(34, 30),
    &[bits(98, 98), bits(91, 88), bits(66, 66), bits(50, 46), bits(43, 35)],
    &[
        0xd6954, 0x06954, 0x02b54, 0x56d54, 0xd4954, 0xd2954, 0x54d54, 0x00800, 0xd0954, 0x2eccc, 0xb68cc, 0x52d54,
        0x96844, 0x50d54, 0x36ccc, 0x16c44, 0x07154, 0x2cccc, 0x00822, 0x02844, 0x26c2a, 0x0ec22, 0x97044, 0x0694c,
        0x8c8cc, 0x06854, 0x2ec4c, 0x02822, 0x06834, 0x06814, 0x068d4, 0x02954,
    ],
);
const SUBREGS: Table = Table::new(
    bits(39, 35),
    &[bits(103, 99), bits(71, 67), bits(55, 51)],
    &[
        0x0000, 0x4000, 0x1000, 0x3000, 0x0080, 0x2000, 0x5000, 0x0008, 0x0100, 0x6000, 0x7000, 0x0200, 0x0004, 0x0300,
        0x0280, 0x0180, 0x0380, 0x001c, 0x0010, 0x000c, 0x0018, 0x0014, 0x0002, 0x0140, 0x0040, 0x0084, 0x005c, 0x0042,
        0x018c, 0x0020, 0x0060, 0x6300,
    ],
);
const REGION0: Table = Table::new(
    bits(51, 48),
    &[bits(87, 80), bits(65, 64), bits(45, 44)],
    &[0x464, 0x000, 0x466, 0x465, 0x002, 0x200, 0x240, 0x340, 0x224, 0x300, 0x226, 0x344, 0x467, 0x100, 0x001, 0xf10],
);
const REGION1: Table = Table::new(
    bits(55, 52),
    &[bits(121, 112), bits(97, 96)],
    &[0x119, 0x000, 0x919, 0x800, 0x519, 0x8d0, 0x080, 0x089, 0x889, 0x0d0, 0x0d1, 0x0c0, 0xd19, 0x400, 0xc00, 0x8d1],
);
const TERNARY_CONTROL: Table = Table::new(
    bits(28, 24),
    &[bits(95, 92), bits(90, 88), bits(82, 80), bits(50, 50), bits(48, 48), bits(42, 36), bits(34, 31), bits(28, 16)],
    &[
        0x4a540004, 0x4a540003, 0x48540003, 0x4a542003, 0x48542003, 0x48540013, 0x4a540013, 0x48542013, 0x4a542013,
        0x4a542004, 0x48540004, 0x4a550004, 0x4a540024, 0x48542004, 0x4a542000, 0x4a550003, 0x48542033, 0x48542023,
        0x4a542033, 0x4a542023, 0x48540023, 0x48540033, 0x4a540023, 0x4a540033, 0x48550004, 0x4a552004, 0x4a542024,
        0x4a442000, 0x48540024, 0x4a550024, 0x4a542002, 0x48550003,
    ],
);
const TERNARY_SOURCES: Table = Table::new(
    bits(34, 30),
    &[bits(114, 112), bits(98, 96), bits(91, 91), bits(87, 83), bits(66, 64), bits(47, 43), bits(35, 35)],
    &[
        0x12c300, 0x12c242, 0x16c343, 0x12c343, 0x160143, 0x16c34b, 0x14c343, 0x10c300, 0x16c300, 0x16cb43, 0x16e343,
        0x160100, 0x10c343, 0x12e300, 0x12e343, 0x12c34b, 0x120143, 0x12c308, 0x120100, 0x16e300, 0x12cb00, 0x14c300,
        0x12cb43, 0x16cb4b, 0x14c34b, 0x16e34b, 0x162143, 0x160943, 0x16c308, 0x16cb00, 0x120943, 0x14cb43,
    ],
);
const TERNARY_SUBREGS: Table = Table::new(
    bits(39, 35),
    &[bits(119, 115), bits(103, 99), bits(71, 67), bits(55, 51)],
    &[
        0x00000, 0x20000, 0x00180, 0xa0000, 0x80380, 0x60000, 0x40000, 0x02000, 0x01000, 0xc0000, 0x80000, 0xe0000,
        0x06000, 0x00080, 0x04000, 0x03000, 0x05000, 0x07000, 0x00100, 0x00200, 0x00300, 0x00280, 0x00380, 0xc0380,
        0x20100, 0x20180, 0x40180, 0x80300, 0x80280, 0x60080, 0xa0380, 0x40080,
    ],
);
const TERNARY_TABLES: [&Table; 3] = [&TERNARY_CONTROL, &TERNARY_SOURCES, &TERNARY_SUBREGS];

/// Fields that are copied as they are: where they lie in the native form, and in the compacted one.
const COPIED: [(Field, Field); 5] = [
    (OPCODE, OPCODE),
    (BREAKPOINT, bits(7, 7)),
    (SCOREBOARD, SCOREBOARD),
    (DST.number, bits(23, 16)),
    (SRC0.place.number, bits(47, 40)),
];
const SRC1_NUMBER: (Field, Field) = (SRC1.place.number, bits(63, 56));
const TERNARY_COPIED: [(Field, Field); 2] = [SRC1_NUMBER, (TERNARY[2].place.number, bits(55, 48))];
/// Takes the place of source 1.
const SHORT_IMM: Field = bits(63, 52);
const IMM_BITS: u128 = IMM.place(u32::MAX);

fn class(bits: u128) -> Option<Class> {
    opcode(OPCODE.get(bits)).map(Opcode::class)
}

fn immediate_type(native: u128) -> Option<Type> {
    let source = [&SRC0, &SRC1].into_iter().find(|source| source.immediate.flag(native))?;
    IMMEDIATE_TYPES.ty(source.ty.get(native))
}

/// Twelve bits hold the top of a float, and the bottom of an integer.
fn lengthen(ty: Type, short: u32) -> u32 {
    let extended = ((short << 20) as i32 >> 20) as u32;
    match ty {
        Type::F => short << 20,
        Type::HF => (short << 4) * 0x1_0001,
        Type::UW => short * 0x1_0001,
        Type::W => (extended & 0xffff) * 0x1_0001,
        Type::D => extended,
        _ => short,
    }
}

/// Jumps and sends stay native. Whatever else the tables find is kept if it expands to the same bits.
pub fn compact(native: u128) -> Option<u64> {
    let indices =
        |tables: &[&Table], native| tables.iter().try_fold(0, |all, table| Some(all | table.compact(native)?));
    let rest = match (class(native)?, immediate_type(native)) {
        (Class::Send | Class::Jump | Class::JumpWithUip, _) => return None,
        (Class::Control, _) if opcode(OPCODE.get(native)) == Some(Opcode::Nop) => {
            return Some(squeeze(native, &COPIED) as u64);
        }
        (Class::Ternary, _) => indices(&TERNARY_TABLES, native)? | squeeze(native, &TERNARY_COPIED),
        (_, Some(ty)) => {
            let short = IMM.get(native) >> if ty.is_float() && !ty.is_vector() { 20 } else { 0 };
            indices(&[&CONTROL, &TYPES, &SUBREGS, &REGION0], native & !IMM_BITS)? | SHORT_IMM.place(short)
        }
        (_, None) => {
            indices(&[&CONTROL, &TYPES, &SUBREGS, &REGION0, &REGION1], native)? | squeeze(native, &[SRC1_NUMBER])
        }
    };
    Some((squeeze(native, &COPIED) | rest) as u64).filter(|&compact| expand(compact) == native)
}

pub fn expand(compact: u64) -> u128 {
    let compact = u128::from(compact);
    let with = |tables: &[&Table]| {
        tables.iter().fold(spread(compact, &COPIED), |native, table| native | table.expand(compact))
    };
    if class(compact) == Some(Class::Ternary) {
        return with(&TERNARY_TABLES) | spread(compact, &TERNARY_COPIED);
    }
    let native = with(&[&CONTROL, &TYPES, &SUBREGS, &REGION0]);
    match immediate_type(native) {
        Some(ty) => native & !IMM_BITS | IMM.place(lengthen(ty, SHORT_IMM.get(compact))),
        None => native | REGION1.expand(compact) | spread(compact, &[SRC1_NUMBER]),
    }
}
