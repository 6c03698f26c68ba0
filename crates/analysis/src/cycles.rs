//! The cycle model: one thread, alone on its execution unit, issues the instructions in order.
//!
//! An instruction waits for its registers, for whatever its annotation says, and for its unit. Both arms of every branch run, and every loop runs
//! [`TRIPS`] times, since the code does not say more. Mesa's estimate assumes the same.

use alloc::vec;
use core::ops::RangeInclusive;

use tepui_isa::{Access, Detail, GRF_COUNT, Inst, Kernel, Opcode, Regs, SyncFn, Target, Timing, TokenUse, Unit};

use crate::direct_access;

/// How often a loop is taken to run.
const TRIPS: u64 = 10;
const UNITS: usize = Unit::ALL.len();
const ARF_BITS: usize = u16::BITS as usize;

/// The estimated time of one thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    /// From its first instruction to its last, with the waits.
    pub total: u64,
    busy: [u64; UNITS],
}

impl Cycles {
    /// The cycles in which `unit` works for the thread. Other threads can hide waits, but not these.
    pub const fn of_unit(&self, unit: Unit) -> u64 {
        self.busy[unit as usize]
    }

    /// The busiest unit, which limits the rate once enough threads run.
    pub fn bound(&self) -> Unit {
        Unit::ALL.iter().copied().max_by_key(|&unit| self.of_unit(unit)).unwrap_or(Unit::Issue)
    }
}

/// The time, and when each register and unit will be free.
struct Clock {
    now: u64,
    grf: [u64; GRF_COUNT as usize],
    arf: [u64; ARF_BITS],
    units: [u64; UNITS],
}

impl Clock {
    fn wait_for(&mut self, regs: Regs) {
        let free = regs.grf_numbers().map(|number| self.grf[number]).chain(regs.arf_bits().map(|bit| self.arf[bit]));
        self.now = free.fold(self.now, u64::max);
    }

    fn hold(&mut self, regs: Regs, cycles: u16) {
        regs.grf_numbers().for_each(|number| self.grf[number] = self.now + u64::from(cycles));
    }

    fn run(&mut self, access: Access, timing: Timing) {
        self.wait_for(access.reads | access.writes);
        let unit = &mut self.units[timing.unit as usize];
        self.now = (self.now + u64::from(timing.issue)).max(*unit);
        *unit = self.now + u64::from(timing.busy);
        self.hold(access.reads, timing.release);
        self.hold(access.writes, timing.latency);
        for bit in access.writes.arf_bits() {
            self.arf[bit] = self.now + u64::from(timing.arf_latency(1 << bit));
        }
    }
}

/// When the instructions that annotations can name will have finished.
#[derive(Default)]
struct Awaitable {
    /// The latest first.
    in_order: [u64; 7],
    /// When each token's sources have been read, and when its result is written.
    tokens: [[u64; 2]; 16],
}

impl Awaitable {
    fn time_for(&self, inst: &Inst) -> u64 {
        let (mask, result) = match (inst.detail, inst.scoreboard.token(inst.is_out_of_order())) {
            (Detail::Sync(function @ (SyncFn::AllRead | SyncFn::AllWritten)), _) => {
                (if inst.src[0].is_imm() { inst.src[0].imm } else { u64::MAX }, function == SyncFn::AllWritten)
            }
            (_, Some((token, usage))) => (1 << token, usage != TokenUse::Src),
            _ => (0, false),
        };
        let tokens = (0..).zip(&self.tokens).filter(|(token, _)| mask >> token & 1 != 0);
        let earlier = inst.scoreboard.distance().checked_sub(1).map_or(0, |back| self.in_order[usize::from(back)]);
        tokens.map(|(_, times)| times[usize::from(result)]).fold(earlier, u64::max)
    }

    fn note(&mut self, inst: &Inst, now: u64, timing: Timing) {
        let finished = now + u64::from(timing.latency);
        if let Some((token, TokenUse::Set)) = inst.scoreboard.token(inst.is_out_of_order()) {
            self.tokens[usize::from(token)] = [now + u64::from(timing.release), finished];
        } else if inst.op != Opcode::Sync {
            self.in_order.rotate_right(1);
            self.in_order[0] = finished;
        }
    }
}

pub fn estimate(target: Target, kernel: &Kernel, loops: &[RangeInclusive<usize>]) -> Cycles {
    let mut depth_changes = vec![0i32; kernel.insts.len() + 1];
    for body in loops {
        depth_changes[*body.start()] += 1;
        depth_changes[body.end() + 1] -= 1;
    }
    let mut clock = Clock { now: 0, grf: [0; GRF_COUNT as usize], arf: [0; ARF_BITS], units: [0; UNITS] };
    let (mut cycles, mut awaitable, mut depth) = (Cycles::default(), Awaitable::default(), 0);
    for (index, inst) in kernel.insts.iter().enumerate() {
        let timing = match inst.send_info() {
            Some(info) => Timing::of_message(info.sfid, kernel.message(index).and_then(Result::ok), inst.exec_size),
            None => Timing::of(target, inst),
        };
        let start = clock.now;
        clock.now = start.max(awaitable.time_for(inst));
        clock.run(direct_access(kernel, index), timing);
        awaitable.note(inst, clock.now, timing);
        depth += depth_changes[index];
        let runs = TRIPS.saturating_pow(depth as u32);
        let count = |sum: &mut u64, each: u64| *sum = sum.saturating_add(each.saturating_mul(runs));
        count(&mut cycles.total, clock.now - start);
        count(&mut cycles.busy[Unit::Issue as usize], timing.issue.into());
        count(&mut cycles.busy[timing.unit as usize], timing.busy.into());
    }
    cycles
}
