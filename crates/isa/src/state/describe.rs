//! Any packet as a line of text.

use super::layout::StateError;
use super::tables::KINDS;
use super::{Stage, packet_opcode};
use crate::Target;
use alloc::format;
use alloc::string::String;
use core::any::Any;
use core::fmt::Debug;

/// One row of the tables.
pub(super) struct Kind {
    pub name: &'static str,
    /// One for each stage if there are several, and none for a structure.
    pub opcodes: &'static [u16],
    /// Of an entry, where entries repeat after the header.
    pub entry_length: Option<usize>,
    pub fields: fn(Target, &[u32]) -> Result<String, StateError>,
}

pub(super) trait Shown {
    /// `None` for zero.
    fn shown(&self) -> Option<String>;
}

impl<T: Any + Debug + Default + PartialEq> Shown for T {
    fn shown(&self) -> Option<String> {
        let any = self as &dyn Any;
        // Addresses, and numbers so large that they are masks.
        let bits = any.downcast_ref::<u32>().filter(|&&bits| bits > 0xffff).map(|&bits| u64::from(bits));
        let bits = bits.or(any.downcast_ref().copied());
        (*self != T::default()).then(|| bits.map_or_else(|| format!("{self:?}"), |bits| format!("{bits:#x}")))
    }
}

pub(super) fn show(fields: &[(&str, &dyn Shown)]) -> String {
    fields.iter().filter_map(|(name, value)| Some(format!(" {name}={}", value.shown()?))).collect()
}

/// The packet's name, and its fields that are not zero. What cannot be unpacked is given as dwords.
pub fn describe(target: Target, words: &[u32]) -> String {
    let raw = || words.iter().map(|word| format!(" {word:#010x}")).collect::<String>();
    let opcode = words.first().copied().map(packet_opcode);
    let mut kinds = KINDS.iter().copied().flatten();
    let found = kinds.find_map(|kind| Some((kind, kind.opcodes.iter().position(|&own| Some(own) == opcode)?)));
    let Some((kind, index)) = found else { return format!("an unknown packet:{}", raw()) };
    let stage = if kind.opcodes.len() > 1 { format!(" ({:?})", Stage::ALL[index]) } else { String::new() };
    let entry = |entry| (kind.fields)(target, entry).map(|fields| format!(" {{{fields} }}"));
    let fields = match kind.entry_length {
        Some(length) => words[1..].chunks(length).map(entry).collect(),
        None => (kind.fields)(target, words),
    };
    format!("{}{stage}{}", kind.name, fields.unwrap_or_else(|_| raw()))
}

#[test]
fn packets_of_every_kind_are_described() {
    for (words, text) in [
        (&[0x782a_0000, 0x40][..], "3DSTATE_BINDING_TABLE_POINTERS (Ps) pointer=0x40"),
        (&[0x7809_0003, 0, 0, 8, 0], "VERTEX_ELEMENT_STATE { } { source_element_offset=8 }"),
        (&[0x7818_0000, 1 << 31], "3DSTATE_SAMPLE_MASK 0x78180000 0x80000000"),
        (&[0x7fff_0000, 1], "an unknown packet: 0x7fff0000 0x00000001"),
    ] {
        assert_eq!(describe(Target::Skl, words), text);
    }
}
