//! The general registers, as sets of bits.

use crate::mir::VReg;
use tepui_isa::GRF_COUNT;

/// A bit for each register.
pub type Set = u128;

pub const ALL: Set = Set::MAX;

pub fn run(first: u8, length: u8) -> Set {
    ((1 << length) - 1) << first
}

/// The registers from which `length` of `set` follow each other.
pub fn run_starts(set: Set, length: u8) -> Set {
    (1..length).fold(set, |starts, distance| starts & set >> distance)
}

pub fn members(mut set: Set) -> impl Iterator<Item = u8> {
    core::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        first
    })
}

const EVEN: Set = ALL / 3;

pub struct RegisterFile {
    /// Those from this one on are never handed out.
    pub end: u8,
    pub free: Set,
    /// What the current instruction needs, and what is permanent.
    pub locked: Set,
    /// Kept, where possible, for messages that are being put together.
    pub promised: Set,
    owners: [Option<VReg>; GRF_COUNT as usize],
    /// Where the next search starts, if registers are plentiful: not reusing them soon leaves the scheduler free.
    rotation: Option<u8>,
}

impl RegisterFile {
    pub fn new(end: u8, plentiful: bool) -> Self {
        let (free, owners) = (ALL >> (GRF_COUNT as u8 - end), [None; GRF_COUNT as usize]);
        Self { end, free, locked: 0, promised: 0, owners, rotation: plentiful.then_some(0) }
    }

    pub fn reserved(&self) -> Set {
        ALL.unbounded_shl(self.end.into())
    }

    /// Whether `length` registers from `first` on exist.
    pub fn holds(&self, first: u8, length: u8) -> bool {
        u32::from(first) + u32::from(length) <= self.end.into()
    }

    pub fn is_plentiful(&self) -> bool {
        self.rotation.is_some()
    }

    pub fn owner(&self, register: u8) -> Option<VReg> {
        self.owners[usize::from(register)]
    }

    pub fn take(&mut self, vreg: VReg, first: u8, length: u8) {
        self.free &= !run(first, length);
        self.owners[usize::from(first)..][..usize::from(length)].fill(Some(vreg));
    }

    pub fn release(&mut self, first: u8, length: u8) {
        self.free |= run(first, length);
        self.owners[usize::from(first)..][..usize::from(length)].fill(None);
    }

    /// What can be taken without disturbing anything.
    pub fn available(&self) -> Set {
        self.free & !self.locked
    }

    /// The first of `length` available registers in `allowed`.
    pub fn find(&mut self, length: u8, allowed: Set) -> Option<u8> {
        let open = self.available() & allowed;
        self.find_in(length, open & !self.promised).or_else(|| self.find_in(length, open))
    }

    pub fn find_in(&mut self, length: u8, open: Set) -> Option<u8> {
        let starts = run_starts(open, length);
        // Runs start at even registers, and single registers fill the halves of pairs, so that pairs stay whole.
        let tidy = match (length, self.rotation) {
            (1, None) => starts & !((open >> 1 & EVEN) | (open << 1 & !EVEN)),
            (1, Some(_)) => starts,
            _ => starts & EVEN,
        };
        let starts = if tidy != 0 { tidy } else { starts };
        let ahead = self.rotation.map_or(0, |from| starts & ALL << from);
        let first = members(if ahead != 0 { ahead } else { starts }).next()?;
        self.rotation = self.rotation.map(|_| (first + length) % GRF_COUNT as u8);
        Some(first)
    }
}
