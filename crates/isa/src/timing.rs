//! How long instructions take.
//!
//! The figures are those that Mesa's developers measured or estimated (`brw_analysis_performance.cpp`).
//! Those of messages are typical values: the real ones depend on caches and on other threads.

use crate::message::{Kind, Message};
use crate::table::coded_enum;
use crate::{Class, Detail, GRF_BYTES, Inst, MathFn, Opcode, Reg, Regs, Sfid, SyncFn, Target};

coded_enum! {
    /// What does the work of an instruction. Units work alongside each other.
    Unit {
        /// Issues every instruction, in order, and runs jumps itself.
        Issue "issue" = 0,
        Alu "alu" = 1,
        Math "math" = 2,
        Sampler "sampler" = 3,
        DataCache "data" = 4,
        ConstantCache "constant" = 5,
        RenderCache "render" = 6,
        Urb "urb" = 7,
        Interpolator "interpolator" = 8,
    }
}

/// The cost of one instruction, in cycles.
///
/// It waits for the registers that it reads and writes, takes `issue` cycles, and waits for its unit.
/// The other figures count from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub unit: Unit,
    pub issue: u16,
    /// Until the unit takes another instruction.
    pub busy: u16,
    /// Until the destination can be read.
    pub latency: u16,
    /// Until a message's payload may be overwritten.
    pub release: u16,
}

impl Timing {
    /// Until the architecture registers `arf` that it writes (as in [`Regs::arf`]) can be read.
    pub const fn arf_latency(&self, arf: u16) -> u16 {
        if arf & Regs::FLAGS != 0 {
            self.latency + 4
        } else if arf & Regs::ACCUMULATORS != 0 {
            self.latency.saturating_sub(4)
        } else {
            self.latency
        }
    }

    /// The cost of `inst`. A send whose descriptor is in `a0` counts as a plain read; see [`Timing::of_message`].
    pub fn of(target: Target, inst: &Inst) -> Self {
        let stall = |issue| Self { unit: Unit::Issue, issue, busy: 0, latency: 0, release: 0 };
        match inst.detail {
            Detail::Send(info) => Self::of_message(info.sfid, Message::of(inst).and_then(Result::ok), inst.exec_size),
            Detail::Jump { .. } => stall(8),
            Detail::Math(function) => Self::of_math(function, inst),
            Detail::None if inst.op == Opcode::Wait => stall(88),
            Detail::Sync(function) => stall(if function == SyncFn::Barrier { 88 } else { 2 }),
            Detail::None if !inst.op.has_dst() => stall(0),
            Detail::None => Self::of_arithmetic(target, inst),
        }
    }

    fn of_math(function: MathFn, inst: &Inst) -> Self {
        let (written, passes) = (written_registers(inst), passes(inst.exec_size, inst.exec_type().size()));
        let (issue, busy, latency) = match function {
            MathFn::IntDivRem | MathFn::IntQuot | MathFn::IntRem => (2, 26, 28),
            MathFn::Pow | MathFn::Fdiv => (4 * written - 2, 8 * passes, 24),
            _ => (4 * written - 2, 4 * passes, 16),
        };
        Self { unit: Unit::Math, issue, busy, latency, release: 0 }
    }

    fn of_arithmetic(target: Target, inst: &Inst) -> Self {
        let ty = inst.exec_type();
        let dword_product = inst.op == Opcode::Mul && !ty.is_float() && inst.src[1].ty.size() == 4;
        let half_rate = ty.size() == 8 || dword_product || matches!(inst.op, Opcode::Pln | Opcode::Lrp);
        let (rate, latency) = if half_rate { (4, 12) } else { (2, target.alu_latency()) };
        let issue = (rate + u16::from(has_bank_conflict(inst))) * written_registers(inst);
        let mut timing =
            Self { unit: Unit::Alu, issue, busy: rate * passes(inst.exec_size, ty.size()), latency, release: 0 };
        if inst.dst.reg == Reg::Control {
            // The pipeline drains.
            timing.issue += 8;
        } else if inst.sources().iter().any(|src| matches!(src.reg, Reg::Indirect { .. })) {
            // Each address is a read of its own.
            timing.issue += 6 + u16::from(inst.exec_size.min(8)) * 2;
        }
        timing
    }

    /// The cost of a send of `exec_size` lanes, whose message may be unknown.
    pub fn of_message(sfid: Sfid, message: Option<Message>, exec_size: u8) -> Self {
        let passes = passes(exec_size, 4);
        let lengths = message.map(|message| message.lengths).unwrap_or_default();
        let (unit, busy, latency, release) = match (sfid, message.map(|message| message.kind)) {
            (Sfid::Sampler, _) => {
                let sent = 2 * u16::from(lengths.payload.max(lengths.second));
                (Unit::Sampler, 16 * passes, 750 + sent, 8 + sent)
            }
            (Sfid::Urb, _) => (Unit::Urb, 6 * passes, 200, 32),
            (Sfid::RenderCache, _) => (Unit::RenderCache, 450 * passes, 300, 10),
            (Sfid::ConstantCache, _) => (Unit::ConstantCache, 16 * passes, 100, 10),
            (Sfid::PixelInterpolator, _) => (Unit::Interpolator, 14, 90, 0),
            (Sfid::Gateway | Sfid::ThreadSpawner, _) => (Unit::Issue, 0, 0, 10),
            (_, Some(Kind::Fence { .. })) => (Unit::DataCache, 30, 100, 10),
            (_, Some(Kind::UntypedAtomic { .. } | Kind::TypedAtomic { .. })) => {
                (Unit::DataCache, 30 + 400 * passes, 100 + 400 * u16::from(lengths.response), 10)
            }
            _ => (Unit::DataCache, 20 * passes, 100, 10),
        };
        Self { unit, issue: 2, busy, latency, release }
    }
}

/// How many registers' worth of elements of `size` bytes the lanes make.
fn passes(exec_size: u8, size: u32) -> u16 {
    (u32::from(exec_size) * size).div_ceil(GRF_BYTES) as u16
}

fn written_registers(inst: &Inst) -> u16 {
    passes(inst.exec_size, inst.dst.step()).max(1)
}

/// Whether a three-source instruction reads its last two sources from one bank, which costs a cycle a register.
///
/// The banks are the even and the odd registers of each half of the file. A register that is read twice is read once.
pub fn has_bank_conflict(inst: &Inst) -> bool {
    let bank = |number: u8| number & 0x41;
    match inst.src.map(|src| src.reg) {
        [Reg::Grf(first), Reg::Grf(second), Reg::Grf(third)] if inst.op.class() == Class::Ternary => {
            bank(second) == bank(third) && first != second && first != third && second != third
        }
        _ => false,
    }
}
