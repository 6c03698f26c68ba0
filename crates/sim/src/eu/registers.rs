//! A thread's registers: the general ones, and after them the architecture registers that are plain storage.

use tepui_isa::{GRF_BYTES, GRF_COUNT};

use crate::word::{LANES, Lanes, Word, all_if, low_bits};

/// Where each register starts, in dwords.
pub const GENERAL_END: usize = (GRF_COUNT * GRF_BYTES / 4) as usize;
pub const ADDRESS: usize = GENERAL_END;
/// `f0` and `f1`.
pub const FLAGS: usize = ADDRESS + 8;
pub const STATE: usize = FLAGS + 2;
pub const CONTROL: usize = STATE + 4;
const TEMPORARIES: usize = (CONTROL + 1).next_multiple_of(LANES);
const END: usize = temporary(5);

/// Where the quick ALU keeps sixteen lanes. No kernel can name these.
pub const fn temporary(index: usize) -> usize {
    TEMPORARIES + index * LANES
}

/// One element of any type, zero-extended. The bits set in `unknown` are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cell {
    pub bits: u64,
    pub unknown: u64,
}

impl Cell {
    pub const UNDEFINED: Self = Self { bits: 0, unknown: u64::MAX };

    pub const fn known(bits: u64) -> Self {
        Self { bits, unknown: 0 }
    }

    pub fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { bits: change(self.bits), unknown: change(self.unknown) }
    }

    fn word(self, shift: u32) -> Word {
        Word { bits: (self.bits >> shift) as u32, unknown: (self.unknown >> shift) as u32 }
    }
}

#[derive(Clone)]
#[repr(align(64))]
struct File([u32; END]);

#[derive(Clone)]
pub struct Registers {
    bits: File,
    unknown: File,
}

impl Registers {
    pub fn new() -> Self {
        Self { bits: File([0; END]), unknown: File([u32::MAX; END]) }
    }

    /// Makes everything undefined.
    pub fn forget(&mut self) {
        self.unknown.0[..TEMPORARIES].fill(u32::MAX);
    }

    #[inline(always)]
    pub fn get(&self, dword: usize) -> Word {
        Word { bits: self.bits.0[dword], unknown: self.unknown.0[dword] }
    }

    #[inline(always)]
    pub fn set(&mut self, dword: usize, word: Word) {
        (self.bits.0[dword], self.unknown.0[dword]) = (word.bits, word.unknown);
    }

    /// The bits of `N` dwords, and which are undefined.
    #[inline(always)]
    pub fn row<const N: usize>(&self, dword: usize) -> ([u32; N], [u32; N]) {
        let (mut bits, mut unknown) = ([0; N], [0; N]);
        bits.copy_from_slice(&self.bits.0[dword..dword + N]);
        unknown.copy_from_slice(&self.unknown.0[dword..dword + N]);
        (bits, unknown)
    }

    #[inline(always)]
    pub fn set_row<const N: usize>(&mut self, dword: usize, bits: [u32; N], unknown: [u32; N]) {
        self.bits.0[dword..dword + N].copy_from_slice(&bits);
        self.unknown.0[dword..dword + N].copy_from_slice(&unknown);
    }

    /// Eight dwords from `low` on, and eight from `high` on.
    #[inline(always)]
    pub fn halves(&self, low: usize, high: usize) -> Lanes {
        let ((bits, unknown), (high_bits, high_unknown)) = (self.row(low), self.row::<8>(high));
        let mut lanes = Lanes { bits, unknown };
        lanes.bits[8..].copy_from_slice(&high_bits);
        lanes.unknown[8..].copy_from_slice(&high_unknown);
        lanes
    }

    /// Writes the lanes in `mask` to consecutive dwords.
    #[inline(always)]
    pub fn set_lanes(&mut self, dword: usize, lanes: &Lanes, mask: u32) {
        if mask == 0xffff {
            return self.set_row(dword, lanes.bits, lanes.unknown);
        }
        let old = self.halves(dword, dword + 8);
        let new = Lanes::from_fn(|lane| old.get(lane).merge(lanes.get(lane), all_if(mask & 1 << lane != 0)));
        self.set_row(dword, new.bits, new.unknown);
    }

    /// An aligned element of up to four bytes, zero-extended.
    #[inline(always)]
    pub fn narrow(&self, byte: usize, size: u32) -> Word {
        self.get(byte / 4).map(|bits| bits >> (byte % 4 * 8) & low_bits(8 * size))
    }

    #[inline(always)]
    pub fn set_narrow(&mut self, byte: usize, size: u32, word: Word) {
        let shift = byte % 4 * 8;
        self.set(byte / 4, self.get(byte / 4).merge(word.map(|bits| bits << shift), low_bits(8 * size) << shift));
    }

    /// An aligned element of any size.
    #[inline]
    pub fn cell(&self, byte: usize, size: u32) -> Cell {
        let (low, high) = match size {
            8 => (self.get(byte / 4), self.get(byte / 4 + 1)),
            _ => (self.narrow(byte, size), Word::ZERO),
        };
        let join = |low: u32, high: u32| u64::from(high) << 32 | u64::from(low);
        Cell { bits: join(low.bits, high.bits), unknown: join(low.unknown, high.unknown) }
    }

    #[inline]
    pub fn set_cell(&mut self, byte: usize, size: u32, cell: Cell) {
        self.set_narrow(byte, size.min(4), cell.word(0));
        if size == 8 {
            self.set(byte / 4 + 1, cell.word(32));
        }
    }
}
