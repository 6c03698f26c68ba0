//! One hardware thread, and the loop that runs it.

use super::float::FloatMode;
use super::flow::Channels;
use super::operand::ACCUMULATOR_CELLS;
use super::payload::Payload;
use super::program::Step;
use super::registers::{CONTROL, Cell, Registers};
use super::scoreboard::{self, Scoreboard};
use super::shader::Shader;
use super::trace::{self, Watch};
use crate::fault::{Result, bail, ensure};
use crate::shared::{Host, LocalMemory};
use crate::word::Word;
use crate::{Fault, Limits, Stats};

/// The instructions after which a looping thread lets the others of its group run, in case it waits for one.
const TIME_SLICE: u64 = 1 << 14;

/// Why a thread stopped running.
#[derive(PartialEq)]
pub enum Pause {
    Ended,
    /// For a barrier.
    Waiting,
    Preempted,
}

pub struct Thread {
    pub(super) registers: Registers,
    pub(super) accumulator: [Cell; ACCUMULATOR_CELLS],
    pub(super) channels: Channels,
    pub(super) dispatched: u32,
    pub(super) scratch: LocalMemory,
    pub(super) scoreboard: Box<Scoreboard>,
    pub(super) watch: Option<Box<Watch>>,
    /// It has arrived, and not all of its group have.
    pub(super) at_barrier: bool,
    /// The index of the instruction to run.
    at: usize,
    notifications: u32,
    /// Instructions since the thread started.
    pub(super) age: u64,
    /// Of all the threads that have run here.
    stats: Stats,
}

impl Thread {
    pub fn new() -> Self {
        let (accumulator, channels, scratch, scoreboard, stats) = Default::default();
        let registers = Registers::new();
        Self {
            registers,
            accumulator,
            channels,
            dispatched: 0,
            scratch,
            scoreboard,
            watch: None,
            at_barrier: false,
            at: 0,
            notifications: 0,
            age: 0,
            stats,
        }
    }

    /// Begins a new thread on `lanes`. Nothing is defined but what all stages have in `r0`.
    pub fn start(&mut self, shader: &Shader, lanes: u32) -> Payload<'_> {
        let state = &shader.state;
        self.registers.forget();
        self.registers.set(CONTROL, Word::known(state.float_mode.0));
        self.accumulator.fill(Cell::UNDEFINED);
        self.channels.reset(lanes);
        self.scoreboard.reset();
        self.scratch.reset("scratch space", if state.scratch_base == 0 { 0 } else { 1024 << state.scratch_size });
        (self.dispatched, self.at_barrier, self.at, self.notifications, self.age) = (lanes, false, 0, 0, 0);
        self.stats.threads += 1;
        let mut payload = Payload::new(&mut self.registers);
        let (samplers, table) = (state.samplers as u32 | state.scratch_size, state.binding_table as u32);
        for (dword, value) in [0, 0, 0, samplers, table, state.scratch_base as u32, 0, 0].into_iter().enumerate() {
            payload.header(dword, value);
        }
        payload.masks(lanes, lanes);
        payload
    }

    /// Runs until the thread ends, waits or has had its turn.
    pub(super) fn resume(&mut self, shader: &Shader, host: &mut dyn Host) -> Result<Pause> {
        let before = self.age;
        let is_plain = shader.program.dependencies.is_empty() && self.watch.is_none();
        let interpret = if is_plain { interpret::<false> } else { interpret::<true> };
        let pause = interpret(self, shader, host).map_err(|fault| self.locate(shader, fault));
        self.stats.instructions += self.age - before;
        pause
    }

    pub(super) fn pass_barrier(&mut self) {
        self.at_barrier = false;
        self.notifications += 1;
    }

    /// Of all the threads that have run here, as [`Limits::group`] counts them.
    pub(super) fn steps(&self) -> u64 {
        self.stats.instructions + (Limits::MESSAGE_STEPS - 1) * self.stats.messages
    }

    pub fn take_stats(&mut self) -> Stats {
        std::mem::take(&mut self.stats)
    }

    /// Names the current instruction as the place of `fault`.
    pub(super) fn locate(&self, shader: &Shader, fault: Fault) -> Fault {
        shader.program.locate(self.at, fault)
    }

    #[inline(always)]
    pub(super) fn float_mode(&self) -> FloatMode {
        FloatMode(self.registers.get(CONTROL).bits)
    }

    /// Runs an ALU instruction by the quickest way that is exact.
    #[inline(always)]
    pub(super) fn calculate(&mut self, step: &Step) -> Result {
        let (passes, exact) = match step {
            Step::Quick(quick, exact) => (std::slice::from_ref(quick), exact),
            Step::Halves(halves, exact) => (&halves[..], exact),
            Step::Exact(exact) => return exact.run(self),
            _ => return Ok(()),
        };
        for pass in passes {
            let suits = !pass.needs_usual_mode || self.float_mode().is_usual();
            if !suits || !pass.run(&mut self.registers, self.channels.active) {
                return exact.run(self);
            }
        }
        Ok(())
    }
}

/// Only with `WATCHED` does the loop spend time on a scoreboard or a trace.
fn interpret<const WATCHED: bool>(thread: &mut Thread, shader: &Shader, host: &mut dyn Host) -> Result<Pause> {
    let steps = &shader.program.steps[..];
    let turn_ends = thread.age + TIME_SLICE.min(shader.group_limit);
    loop {
        let at = thread.at;
        let Some(step) = steps.get(at) else { bail!("the thread runs past the end of its kernel") };
        thread.channels.arrive(at)?;
        if WATCHED && thread.watch.is_some() {
            trace::before(thread, &shader.program.kernel, at);
        }
        if WATCHED && !shader.program.dependencies.is_empty() {
            scoreboard::issue(thread, &shader.program, at)?;
        }
        match step {
            Step::Branch(branch) => {
                let next = branch.run(at, &mut thread.channels, &thread.registers)?;
                (thread.at, thread.age) = (next, thread.age + 1);
                if thread.age > turn_ends {
                    return Ok(Pause::Preempted);
                }
                continue;
            }
            Step::Send(send) => {
                thread.stats.messages += 1;
                send.run(thread, shader, host)?;
                if send.ends_thread() {
                    let parked = thread.channels.parked();
                    ensure!(parked == 0, "the thread ends while channels {parked:#x} wait inside control flow");
                    thread.age += 1;
                    return Ok(Pause::Ended);
                }
            }
            Step::Wait(gate) if gate.decided(&thread.registers, gate.enabled(thread.channels.active))? == 0 => {}
            Step::Wait(_) if thread.notifications == 0 => return Ok(Pause::Waiting),
            Step::Wait(_) => thread.notifications -= 1,
            _ => thread.calculate(step)?,
        }
        (thread.at, thread.age) = (at + 1, thread.age + 1);
    }
}
