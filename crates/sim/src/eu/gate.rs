//! Which lanes of an instruction run: the execution mask, the predicate and the flag behind it.

use tepui_isa::{Inst, PredMode, Predicate};

use super::registers::{FLAGS, Registers};
use crate::fault::{Result, ensure};
use crate::word::{Word, fill_groups, low_bits};

/// Masks here count from the instruction's lane 0.
#[derive(Clone, Copy)]
pub struct Gate {
    /// Every lane that the instruction has.
    pub lanes: u32,
    /// The channel of lane 0.
    pub group: u32,
    pub no_mask: bool,
    predicate: Option<Predicate>,
    flag_dword: usize,
    flag_shift: u32,
}

impl Gate {
    pub fn new(inst: &Inst) -> Result<Self> {
        let (size, group) = (u32::from(inst.exec_size), u32::from(inst.group));
        ensure!(group + size <= 32, "the lanes reach past channel 31");
        let uses_flag = inst.predicate.is_some() || inst.writes_flag();
        let flag_shift = if uses_flag { u32::from(inst.flag.0 % 2) * 16 + group } else { 0 };
        ensure!(flag_shift + size <= 32, "the lanes reach past the end of the flag register");
        let flag_dword = FLAGS + usize::from(inst.flag.0 / 2);
        Ok(Self {
            lanes: low_bits(size),
            group,
            no_mask: inst.no_mask,
            predicate: inst.predicate,
            flag_dword,
            flag_shift,
        })
    }

    /// The gate of `count` of its lanes, from `first` on.
    pub fn part(self, first: u32, count: u32) -> Self {
        Self { lanes: low_bits(count), group: self.group + first, flag_shift: self.flag_shift + first, ..self }
    }

    /// The lanes that the execution mask lets through.
    #[inline(always)]
    pub fn enabled(&self, active: u32) -> u32 {
        if self.no_mask { self.lanes } else { active >> self.group & self.lanes }
    }

    /// The lanes that the predicate lets through, and those for which that is undefined.
    #[inline(always)]
    pub fn predicate(&self, registers: &Registers) -> Word {
        let Some(predicate) = self.predicate else { return Word::known(u32::MAX) };
        let flag = match predicate.mode {
            PredMode::Normal => registers.get(self.flag_dword),
            mode => combine(mode, registers, self.flag_dword),
        };
        let flag = flag.map(|bits| bits >> self.flag_shift);
        if predicate.invert { not(flag) } else { flag }
    }

    /// The lanes that run, for an instruction that must be sure of them.
    #[inline]
    pub fn decided(&self, registers: &Registers, enabled: u32) -> Result<u32> {
        let predicate = self.predicate(registers);
        let doubtful = predicate.unknown & enabled;
        ensure!(doubtful == 0, "the predicate of lane {} is undefined", doubtful.trailing_zeros());
        Ok(predicate.bits & enabled)
    }

    #[inline(always)]
    pub fn set_flag(&self, registers: &mut Registers, value: Word, lanes: u32) {
        let shifted = value.map(|bits| bits << self.flag_shift);
        registers.set(self.flag_dword, registers.get(self.flag_dword).merge(shifted, lanes << self.flag_shift));
    }
}

fn not(flag: Word) -> Word {
    Word { bits: !flag.bits, ..flag }
}

/// The `any` and `all` modes. One bit that is defined and decisive settles its group.
fn combine(mode: PredMode, registers: &Registers, dword: usize) -> Word {
    let all = !mode.code().is_multiple_of(2);
    let read = |dword| if all { not(registers.get(dword)) } else { registers.get(dword) };
    let sure = |flag: Word| flag.bits & !flag.unknown;
    let (set, unknown) = if matches!(mode, PredMode::AnyV | PredMode::AllV) {
        let (f0, f1) = (read(FLAGS), read(FLAGS + 1));
        (sure(f0) | sure(f1), f0.unknown | f1.unknown)
    } else {
        let (flag, size) = (read(dword), 1 << (mode.code() / 2 - 1));
        (fill_groups(sure(flag), size), fill_groups(flag.unknown, size))
    };
    let any = Word { bits: set, unknown: unknown & !set };
    if all { not(any) } else { any }
}
