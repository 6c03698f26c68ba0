//! Control flow, with an instruction pointer for each channel (Ivy Bridge manual, volume 4 part 3, section 3.8).
//!
//! A channel is active while its pointer equals the thread's. The others wait further on, and the thread jumps to the
//! JIP only when no channel is left.

use tepui_isa::{Detail, Kernel, Opcode};

use super::gate::Gate;
use super::registers::Registers;
use crate::fault::{Result, bail, ensure, fault};

/// The channels of a thread.
#[derive(Default)]
pub struct Channels {
    pub active: u32,
    /// The instructions at which channels wait, nearest last.
    waiting: Vec<(usize, u32)>,
    /// The last of `waiting`, which every instruction compares with.
    nearest: usize,
    halted: u32,
}

impl Channels {
    pub fn reset(&mut self, active: u32) {
        self.waiting.clear();
        (self.active, self.nearest, self.halted) = (active, usize::MAX, 0);
    }

    /// Wakes the channels that wait at instruction `at`.
    #[inline(always)]
    pub fn arrive(&mut self, at: usize) -> Result {
        if at == self.nearest { self.wake() } else { Ok(()) }
    }

    fn wake(&mut self) -> Result {
        let woken = self.waiting.pop().map_or(0, |(_, channels)| channels);
        self.nearest = self.waiting.last().map_or(usize::MAX, |&(at, _)| at);
        self.active |= woken;
        if woken & self.halted != 0 {
            // The hardware hangs otherwise, as Mesa's generator records.
            let others = self.active & !self.halted;
            ensure!(others == 0, "channels {others:#x} reach the target of a halt without halting");
            self.halted &= !woken;
        }
        Ok(())
    }

    fn park(&mut self, channels: u32, at: usize) {
        if channels == 0 {
            return;
        }
        self.active &= !channels;
        match self.waiting.binary_search_by(|&(other, _)| at.cmp(&other)) {
            Ok(index) => self.waiting[index].1 |= channels,
            Err(index) => self.waiting.insert(index, (at, channels)),
        }
        self.nearest = self.nearest.min(at);
    }

    /// The channels that wait at some instruction.
    pub fn parked(&self) -> u32 {
        self.waiting.iter().fold(0, |all, &(_, channels)| all | channels)
    }
}

/// A jump whose targets are instruction indices.
pub struct Branch {
    op: Opcode,
    gate: Gate,
    jip: usize,
    /// Where the channels that leave resume.
    resume: usize,
}

impl Branch {
    pub fn new(kernel: &Kernel, index: usize) -> Result<Self> {
        let inst = &kernel.insts[index];
        let (op, Detail::Jump { jip, uip }) = (inst.op, inst.detail) else { bail!("the jump has no target") };
        let target = |distance| {
            let target = kernel.jump_target(index, distance).filter(|&target| target < kernel.insts.len());
            target.ok_or_else(|| fault!("no instruction starts {distance} bytes from the jump"))
        };
        let jip = target(jip)?;
        let resume = match op {
            Opcode::Break | Opcode::Cont => {
                let end = target(uip)?;
                ensure!(kernel.insts[end].op == Opcode::While, "the UIP is not a while");
                end + usize::from(op == Opcode::Break)
            }
            Opcode::Halt | Opcode::Goto => target(uip)?,
            _ => jip,
        };
        match op {
            Opcode::Jmpi => {}
            _ if inst.no_mask => bail!("{op} without the execution mask is not modelled"),
            // With it too, the lanes of an `else` go to its JIP (Tiger Lake manual, volume 2a, `else`).
            _ if inst.acc_write && op != Opcode::Else => bail!("branch control is modelled only for else"),
            Opcode::While => ensure!(jip <= index, "while jumps forward"),
            _ => ensure!(jip > index && resume > index, "{op} jumps backward"),
        }
        Ok(Self { op, gate: Gate::new(inst)?, jip, resume })
    }

    /// Runs the jump at instruction `at`, and says which instruction is next.
    #[inline]
    pub fn run(&self, at: usize, channels: &mut Channels, registers: &Registers) -> Result<usize> {
        let gate = &self.gate;
        let jumps = if self.op == Opcode::Jmpi {
            gate.decided(registers, 1)? != 0
        } else {
            let outside = channels.active & !(gate.lanes << gate.group);
            ensure!(outside == 0, "the jump is narrower than the thread, and leaves out channels {outside:#x}");
            self.steer(at, channels, gate.decided(registers, gate.enabled(channels.active))? << gate.group)
        };
        let next = if jumps { self.jip } else { at + 1 };
        ensure!(next <= channels.nearest, "the jump passes an instruction at which channels wait");
        Ok(next)
    }

    /// Parks the channels that leave. `chosen` are those whose predicate holds. True if the thread jumps.
    fn steer(&self, at: usize, channels: &mut Channels, chosen: u32) -> bool {
        let others = channels.active & !chosen;
        match self.op {
            Opcode::While if chosen == 0 => return false,
            Opcode::While => {
                channels.park(others, at + 1);
                return true;
            }
            Opcode::If => channels.park(others, self.resume),
            Opcode::Endif | Opcode::Join => {}
            Opcode::Halt => {
                channels.halted |= chosen;
                channels.park(chosen, self.resume);
            }
            _ => channels.park(chosen, self.resume),
        }
        channels.active == 0 && channels.nearest != at + 1
    }
}
