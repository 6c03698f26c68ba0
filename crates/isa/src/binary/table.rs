//! The 64-bit forms, in which common combinations of fields are indices into tables that the hardware holds.

use super::fields::{COMPACTED, Field, field};

pub const fn bits(high: u32, low: u32) -> Field {
    field("", high, low)
}

/// A table of the values that some native fields may have together.
pub struct Table {
    /// Where the compacted form holds the index.
    pub index: Field,
    /// The native fields, most significant first.
    fields: &'static [Field],
    values: &'static [u64],
    /// A perfect hash from value to index.
    multiplier: u64,
    slots: [u8; 256],
}

const fn slot(value: u64, multiplier: u64) -> usize {
    (value.wrapping_mul(multiplier) >> 56) as usize
}

impl Table {
    pub const fn new(index: Field, fields: &'static [Field], values: &'static [u64]) -> Self {
        let mut multiplier: u64 = 1;
        loop {
            multiplier = multiplier.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let (mut slots, mut filled) = ([u8::MAX; 256], 0);
            while filled < values.len() && slots[slot(values[filled], multiplier)] == u8::MAX {
                slots[slot(values[filled], multiplier)] = filled as u8;
                filled += 1;
            }
            if filled == values.len() {
                return Self { index, fields, values, multiplier, slots };
            }
        }
    }

    #[inline(always)]
    pub fn compact(&self, native: u128) -> Option<u128> {
        let value = self.fields.iter().fold(0, |value, field| value << field.width | u64::from(field.get(native)));
        let index = self.slots[slot(value, self.multiplier)];
        (self.values.get(usize::from(index)) == Some(&value)).then(|| self.index.place(index.into()))
    }

    pub fn expand(&self, compact: u128) -> u128 {
        let start = (0, self.values[self.index.get(compact) as usize]);
        let step =
            |(native, rest): (u128, u64), field: &Field| (native | field.place(rest as u32), rest >> field.width);
        self.fields.iter().rev().fold(start, step).0
    }
}

/// Moves fields from where they lie in the native form to where they lie in the compacted one.
#[inline(always)]
pub fn squeeze(native: u128, copied: &[(Field, Field)]) -> u128 {
    copied.iter().fold(COMPACTED.place(1), |compact, (from, to)| compact | to.place(from.get(native)))
}

pub fn spread(compact: u128, copied: &[(Field, Field)]) -> u128 {
    copied.iter().fold(0, |native, (to, from)| native | to.place(from.get(compact)))
}
