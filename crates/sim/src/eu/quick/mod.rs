//! The common ALU instructions on whole registers, in loops that vectorize.
//!
//! An instruction becomes a few micro-operations on 32-bit lanes, usually one. Operands that are not dwords side by
//! side pass through temporary registers. Each micro-operation costs one indirect jump, and has no other branch.

mod ops;
mod plan;
#[cfg(test)]
mod tests;

use self::ops::Op;
use super::gate::Gate;
use super::registers::Registers;
use crate::word::{Word, all_if, vectorized};

/// The lanes of a register.
const ROW: usize = 8;

/// A source: dwords side by side, one dword, or a constant. Masks choose between them, so that nothing branches.
#[derive(Clone, Copy, Default)]
struct Input {
    dword: usize,
    vector: u32,
    scalar: u32,
    constant: u32,
    /// Bits to clear and then to flip, which is how floats are negated and integers inverted.
    clear: u32,
    flip: u32,
}

struct Micro {
    op: Op,
    inputs: [Input; 3],
    /// The dword of lane 0.
    output: usize,
}

pub struct Quick {
    gate: Gate,
    micros: Vec<Micro>,
    /// Whether the predicate chooses a source, and does not disable lanes.
    selects: bool,
    /// Whether it is right only in the usual float mode.
    pub needs_usual_mode: bool,
}

/// One execution of an instruction, `N` lanes at a time.
struct Pass<'a, const N: usize> {
    registers: &'a mut Registers,
    gate: &'a Gate,
    lanes: u32,
    predicate: u32,
}

impl Quick {
    /// Does nothing and returns false where a predicate is undefined.
    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, active: u32) -> bool {
        let gate = &self.gate;
        let (enabled, Word { bits: predicate, unknown }) = (gate.enabled(active), gate.predicate(registers));
        if unknown & enabled != 0 {
            return false;
        }
        let lanes = if self.selects { enabled } else { enabled & predicate };
        for micro in &self.micros {
            if gate.lanes == 1 {
                Pass::<1> { registers, gate, lanes, predicate }.run(micro);
            } else {
                Pass::<ROW> { registers, gate, lanes, predicate }.run(micro);
            }
        }
        true
    }
}

impl<const N: usize> Pass<'_, N> {
    /// Writes `op` of the first `K` inputs. It also gets each lane's bit. With `FLAG`, the result is a truth value.
    #[inline(always)]
    fn map<const K: usize, const FLAG: bool>(&mut self, micro: &Micro, op: impl Fn([Word; K], u32) -> Word) {
        vectorized(
            #[inline(always)]
            move || self.map_rows::<K, FLAG>(micro, op),
        );
    }

    #[inline(always)]
    fn map_rows<const K: usize, const FLAG: bool>(&mut self, micro: &Micro, op: impl Fn([Word; K], u32) -> Word) {
        let mut scalars = [Word::ZERO; K];
        for (scalar, input) in scalars.iter_mut().zip(&micro.inputs) {
            let Word { bits, unknown } = self.registers.get(input.dword);
            *scalar = Word { bits: bits & input.scalar | input.constant, unknown: unknown & input.scalar };
        }
        let mut truths = self.row(micro, 0, &scalars, &op);
        if N > 1 && self.lanes >> ROW != 0 {
            let second = self.row(micro, ROW, &scalars, &op);
            (0..N).for_each(|lane| truths[lane] |= second[lane]);
        }
        if FLAG {
            let both = truths.iter().fold(0, |all, truth| all | truth);
            self.gate.set_flag(self.registers, Word { bits: both & 0xffff, unknown: both >> 16 }, self.lanes);
        }
    }

    /// The lanes from `first` on. Returns each lane's bit of the result, with its undefinedness 16 bits higher.
    #[inline(always)]
    fn row<const K: usize>(
        &mut self,
        micro: &Micro,
        first: usize,
        scalars: &[Word; K],
        op: &impl Fn([Word; K], u32) -> Word,
    ) -> [u32; N] {
        let mut rows = [([0; N], [0; N]); K];
        for (row, input) in rows.iter_mut().zip(&micro.inputs) {
            *row = self.registers.row(input.dword + first);
        }
        let ((mut bits, mut unknown), mut truths) = (self.registers.row::<N>(micro.output + first), [0; N]);
        for lane in 0..N {
            let mut words = [Word::ZERO; K];
            for index in 0..K {
                let (input, scalar, (bits, unknown)) = (&micro.inputs[index], scalars[index], &rows[index]);
                let bits = (bits[lane] & input.vector | scalar.bits) & !input.clear ^ input.flip;
                words[index] = Word { bits, unknown: unknown[lane] & input.vector | scalar.unknown };
            }
            let bit = 1 << (first + lane);
            let result = op(words, bit);
            let merged = Word { bits: bits[lane], unknown: unknown[lane] }.merge(result, all_if(self.lanes & bit != 0));
            (bits[lane], unknown[lane]) = (merged.bits, merged.unknown);
            truths[lane] = result.bits & bit | result.unknown & bit << 16;
        }
        self.registers.set_row(micro.output + first, bits, unknown);
        truths
    }
}
