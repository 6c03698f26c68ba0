//! The registers that an instruction reads and writes.

use core::ops::{BitOr, BitOrAssign};

use crate::message::Lengths;
use crate::{Desc, Detail, GRF_BYTES, Inst, MathFn, Opcode, PredMode, Reg, Type};

/// A set of registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Regs {
    /// A bit for each general register.
    pub grf: u128,
    /// The architecture registers: see the constants.
    pub arf: u16,
}

impl Regs {
    /// In `arf`: a bit for each byte of `f0` and `f1`.
    pub const FLAGS: u16 = 0xff;
    /// In `arf`: `acc0` and `acc1`.
    pub const ACCUMULATORS: u16 = 0x300;
    /// In `arf`: `a0`.
    pub const ADDRESS: u16 = 0x400;
    /// In `arf`: `cr0`, which every instruction on floats reads.
    pub const CONTROL: u16 = 0x800;
    /// In `arf`: any other architecture register.
    pub const OTHER: u16 = 0x1000;

    /// Whether the two sets share a register.
    pub const fn meets(self, other: Self) -> bool {
        self.grf & other.grf != 0 || self.arf & other.arf != 0
    }

    /// The numbers of its general registers.
    pub fn grf_numbers(self) -> impl Iterator<Item = usize> {
        set_bits(self.grf)
    }

    /// The positions of the bits of `arf`.
    pub fn arf_bits(self) -> impl Iterator<Item = usize> {
        set_bits(self.arf.into())
    }

    const fn arf(arf: u16) -> Self {
        Self { grf: 0, arf }
    }

    /// The bytes of `reg` from `start` to `end`.
    #[inline(always)]
    fn of(reg: Reg, start: u8, end: u32) -> Self {
        let registers = end.div_ceil(GRF_BYTES);
        match reg {
            Reg::Grf(first) => Self { grf: run(first.into(), registers), arf: 0 },
            Reg::Null | Reg::Imm | Reg::Indirect { .. } => Self::default(),
            Reg::Address => Self::arf(Self::ADDRESS),
            Reg::Acc(number) => Self::arf(run(8 + u32::from(number), registers) as u16 & Self::ACCUMULATORS),
            Reg::Flag(number) => flag_bytes(4 * u32::from(number) + u32::from(start), end - u32::from(start)),
            Reg::Control => Self::arf(Self::CONTROL),
            _ => Self::arf(Self::OTHER),
        }
    }
}

/// The positions of the set bits, lowest first.
#[inline]
pub fn set_bits(mut bits: u128) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// `count` bits from bit `first` on.
fn run(first: u32, count: u32) -> u128 {
    u128::from((1u64 << count.min(63)) - 1).unbounded_shl(first)
}

fn flag_bytes(first: u32, count: u32) -> Regs {
    Regs::arf(run(first, count) as u16 & Regs::FLAGS)
}

impl BitOr for Regs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self { grf: self.grf | other.grf, arf: self.arf | other.arf }
    }
}

impl BitOrAssign for Regs {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// What an instruction may read and write, implicit operands included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub reads: Regs,
    pub writes: Regs,
}

impl Access {
    /// An indirect operand may be any general register, and a send whose descriptor is in `a0` counts as the longest
    /// there is. [`Access::of_send`] can do better.
    pub fn of(inst: &Inst) -> Self {
        let mut access = Self::of_named(inst);
        if access.reads.arf & Regs::ADDRESS != 0 {
            let any = |reg: Reg| if matches!(reg, Reg::Indirect { .. }) { u128::MAX } else { 0 };
            access.reads.grf |= any(inst.src[0].reg) | any(inst.src[1].reg);
            access.writes.grf |= any(inst.dst.reg);
        }
        access
    }

    /// The same without the general registers that indirect operands reach.
    pub fn of_named(inst: &Inst) -> Self {
        const LONGEST: Lengths = Lengths { payload: 15, second: 15, response: 16 };
        match inst.detail {
            Detail::Send(info) => {
                let second = info.ex_desc.imm().map_or(LONGEST.second, |bits| Lengths::decode(0, bits).second);
                Self::of_send(inst, Lengths { second, ..info.lengths().unwrap_or(LONGEST) })
            }
            _ if inst.op.has_dst() => Self::of_arithmetic(inst),
            _ if matches!(inst.op, Opcode::Wait | Opcode::Sync) => {
                Self { reads: Regs::arf(Regs::OTHER), writes: Regs::arf(Regs::OTHER) }
            }
            _ => Self { reads: predicate_flags(inst), writes: Regs::default() },
        }
    }

    /// The same for a send whose lengths are known.
    pub fn of_send(inst: &Inst, lengths: Lengths) -> Self {
        let registers = |reg, count: u8| Regs::of(reg, 0, u32::from(count) * GRF_BYTES);
        let mut reads = registers(inst.src[0].reg, lengths.payload) | registers(inst.src[1].reg, lengths.second);
        if inst.send_info().is_some_and(|info| !matches!((info.desc, info.ex_desc), (Desc::Imm(_), Desc::Imm(_)))) {
            reads.arf |= Regs::ADDRESS;
        }
        Self { reads: reads | predicate_flags(inst), writes: registers(inst.dst.reg, lengths.response) }
    }

    fn of_arithmetic(inst: &Inst) -> Self {
        let Inst { dst, exec_size, .. } = *inst;
        let mut reads = predicate_flags(inst);
        let implied = |reg: Reg, ty: Type| {
            let address = if matches!(reg, Reg::Indirect { .. }) { Regs::ADDRESS } else { 0 };
            address | if ty.is_float() { Regs::CONTROL } else { 0 }
        };
        reads.arf |= implied(dst.reg, dst.ty);
        for src in inst.sources() {
            reads |= Regs::of(src.reg, src.offset, src.end(exec_size));
            reads.arf |= implied(src.reg, src.ty);
        }
        let mut writes = Regs::of(dst.reg, dst.offset, dst.end(exec_size));
        match (inst.op, inst.detail) {
            // Two coordinates for each lane.
            (Opcode::Pln, _) => reads |= Regs::of(inst.src[1].reg, 0, 8 * u32::from(exec_size)),
            (Opcode::Mac | Opcode::Mach, _) => reads.arf |= Regs::ACCUMULATORS,
            (_, Detail::Math(MathFn::IntDivRem)) => writes.grf |= writes.grf << 1,
            _ => {}
        }
        if inst.acc_write {
            writes.arf |= Regs::ACCUMULATORS;
        }
        if inst.writes_flag() {
            writes |= channel_flags(inst, 1);
        }
        Self { reads, writes }
    }
}

/// The flag bytes of the instruction's channels, widened to whole groups of `group` channels.
fn channel_flags(inst: &Inst, group: u32) -> Regs {
    let count = u32::from(inst.exec_size).max(group).max(8);
    flag_bytes((16 * u32::from(inst.flag.0) + (u32::from(inst.group) & !(count - 1))) / 8, count / 8)
}

fn predicate_flags(inst: &Inst) -> Regs {
    match inst.predicate.map(|predicate| predicate.mode) {
        None => Regs::default(),
        Some(PredMode::AnyV | PredMode::AllV) => Regs::arf(Regs::FLAGS),
        Some(PredMode::Any32H | PredMode::All32H) => channel_flags(inst, 32),
        Some(PredMode::Any16H | PredMode::All16H) => channel_flags(inst, 16),
        Some(_) => channel_flags(inst, 1),
    }
}
