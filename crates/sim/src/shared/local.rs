//! Memory that lives as long as a thread or a work group, and starts undefined.

use crate::fault::{Result, ensure};
use crate::word::Word;

#[derive(Default)]
pub struct LocalMemory {
    name: &'static str,
    size: u64,
    /// Grows as it is written.
    words: Vec<Word>,
}

impl LocalMemory {
    pub fn reset(&mut self, name: &'static str, size: u64) {
        (self.name, self.size) = (name, size);
        self.words.clear();
    }

    #[inline]
    fn check(&self, offset: u64, bytes: u32) -> Result {
        let (name, size) = (self.name, self.size);
        ensure!(
            offset + u64::from(bytes) <= size,
            "byte {offset} is outside the {size} bytes of {name} that the launch state gives"
        );
        Ok(())
    }

    /// One to four bytes, zero-extended.
    #[inline]
    pub fn load(&self, offset: u64, bytes: u32) -> Result<Word> {
        self.check(offset, bytes)?;
        let word = |offset: u64| self.words.get(offset as usize / 4).copied().unwrap_or(Word::UNDEFINED);
        if bytes == 4 && offset.is_multiple_of(4) {
            return Ok(word(offset));
        }
        Ok((0..u64::from(bytes)).fold(Word::ZERO, |value, index| {
            let byte = word(offset + index).map(|bits| bits >> ((offset + index) % 4 * 8) << (8 * index));
            value.merge(byte, 0xff << (8 * index))
        }))
    }

    #[inline]
    pub fn store(&mut self, offset: u64, bytes: u32, value: Word) -> Result {
        self.check(offset, bytes)?;
        let (offset, bytes) = (offset as usize, bytes as usize);
        if self.words.len() * 4 < offset + bytes {
            self.words.resize((offset + bytes).div_ceil(4), Word::UNDEFINED);
        }
        if bytes == 4 && offset.is_multiple_of(4) {
            self.words[offset / 4] = value;
            return Ok(());
        }
        for (index, at) in (offset..offset + bytes).enumerate() {
            let (word, shift) = (&mut self.words[at / 4], at % 4 * 8);
            *word = word.merge(value.map(|bits| bits >> (8 * index) << shift), 0xff << shift);
        }
        Ok(())
    }
}
