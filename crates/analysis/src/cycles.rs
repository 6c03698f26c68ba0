//! The cycle model: one thread, alone on its execution unit, issues the instructions in order.
//!
//! An instruction waits for its registers and for its unit. Both arms of every branch run, and every loop runs
//! [`TRIPS`] times, since the code does not say more. Mesa's estimate assumes the same.

use alloc::vec;
use core::ops::RangeInclusive;

use tepui_isa::{Access, GRF_COUNT, Kernel, Regs, Target, Timing, Unit};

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

pub fn estimate(target: Target, kernel: &Kernel, loops: &[RangeInclusive<usize>]) -> Cycles {
    let mut depth_changes = vec![0i32; kernel.insts.len() + 1];
    for body in loops {
        depth_changes[*body.start()] += 1;
        depth_changes[body.end() + 1] -= 1;
    }
    let mut clock = Clock { now: 0, grf: [0; GRF_COUNT as usize], arf: [0; ARF_BITS], units: [0; UNITS] };
    let (mut cycles, mut depth) = (Cycles::default(), 0);
    for (index, inst) in kernel.insts.iter().enumerate() {
        let timing = match inst.send_info() {
            Some(info) => Timing::of_message(info.sfid, kernel.message(index).and_then(Result::ok), inst.exec_size),
            None => Timing::of(target, inst),
        };
        let start = clock.now;
        clock.run(direct_access(kernel, index), timing);
        depth += depth_changes[index];
        let runs = TRIPS.saturating_pow(depth as u32);
        let count = |sum: &mut u64, each: u64| *sum = sum.saturating_add(each.saturating_mul(runs));
        count(&mut cycles.total, clock.now - start);
        count(&mut cycles.busy[Unit::Issue as usize], timing.issue.into());
        count(&mut cycles.busy[timing.unit as usize], timing.busy.into());
    }
    cycles
}
