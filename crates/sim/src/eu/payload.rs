//! Fills the registers that a thread starts with.

use super::registers::{GENERAL_END, Registers, STATE};
use crate::fault::{Result, ensure};
use crate::word::{Lanes, Word, low_bits};

/// Appends registers after `r0`. Those that nothing fills stay undefined.
pub struct Payload<'a> {
    registers: &'a mut Registers,
    /// In dwords.
    next: usize,
}

impl<'a> Payload<'a> {
    pub(super) fn new(registers: &'a mut Registers) -> Self {
        Self { registers, next: 8 }
    }

    /// Sets a dword of `r0`.
    pub fn header(&mut self, dword: usize, value: u32) {
        self.set(dword, Word::known(value));
    }

    /// Sets a dword, counted from `r0.0`.
    pub fn set(&mut self, dword: usize, word: Word) {
        self.registers.set(dword, word);
    }

    /// Sets the dispatch mask and the vector mask, which `sr0` shows.
    pub fn masks(&mut self, dispatch: u32, vector: u32) {
        self.registers.set(STATE + 2, Word::known(dispatch));
        self.registers.set(STATE + 3, Word::known(vector));
    }

    /// Takes whole registers for `dwords`, and says where they start.
    #[inline]
    fn reserve(&mut self, dwords: usize) -> Result<usize> {
        let start = self.next;
        self.next += dwords.next_multiple_of(8);
        ensure!(self.next <= GENERAL_END, "the thread's payload does not fit in its registers");
        Ok(start)
    }

    pub fn push_words(&mut self, words: &[Word]) -> Result {
        let start = self.reserve(words.len())?;
        words.iter().enumerate().for_each(|(index, &word)| self.registers.set(start + index, word));
        Ok(())
    }

    /// The first `count` lanes.
    #[inline(always)]
    pub fn push_lanes(&mut self, lanes: &Lanes, count: usize) -> Result {
        let start = self.reserve(count)?;
        self.registers.set_lanes(start, lanes, low_bits(count as u32));
        Ok(())
    }

    /// Goes on at the register where `packet` says that constants and inputs start.
    pub fn skip_to(&mut self, register: u32, packet: &str) -> Result {
        let used = self.next / 8;
        ensure!(
            register as usize >= used,
            "{packet} starts pushed data at r{register}, inside the fixed payload of {used} registers"
        );
        self.next = 8 * register as usize;
        Ok(())
    }
}
