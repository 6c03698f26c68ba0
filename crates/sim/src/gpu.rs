//! What every unit of the GPU shares during a run.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use tepui_isa::Target;

use crate::Memory;
use crate::eu::{Program, Trace};
use crate::fault::{Result, ensure};

/// How to run a batch.
#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    /// The width to dispatch where a pixel shader has several. Otherwise, or if it lacks this one, the widest runs.
    pub fragment_simd: Option<u32>,
    /// Whether independent threads spread over all cores.
    pub parallel: bool,
    pub limits: Limits,
    /// With a trace, all threads run on one core.
    pub trace: Option<Trace>,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: Target::default(), fragment_simd: None, parallel: true, limits: Limits::default(), trace: None }
    }
}

/// The steps after which the GPU counts as hung. An instruction, a vertex or a pixel is about one.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For threads that share a barrier, together, and for each other thread. They take turns, so a limit for each
    /// would let an endless loop run many times as long. A message counts as [`Self::MESSAGE_STEPS`].
    pub group: u64,
    pub batch: u64,
}

impl Limits {
    /// About how many instructions take as long to simulate as one message.
    pub const MESSAGE_STEPS: u64 = 16;
}

impl Default for Limits {
    fn default() -> Self {
        Self { group: 1 << 24, batch: 1 << 32 }
    }
}

/// What the execution units did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Executed, each once for its thread, whatever its width.
    pub instructions: u64,
    /// The instructions that were sends.
    pub messages: u64,
    pub threads: u64,
}

impl AddAssign for Stats {
    fn add_assign(&mut self, other: Self) {
        self.instructions += other.instructions;
        self.messages += other.messages;
        self.threads += other.threads;
    }
}

/// The addresses that offsets in state count from.
#[derive(Clone, Copy, Default)]
pub(crate) struct Bases {
    pub surface: u64,
    pub dynamic: u64,
    pub instruction: u64,
}

pub(crate) struct Gpu<'a> {
    pub memory: &'a Memory,
    pub options: &'a Options,
    pub bases: Bases,
    /// The instruction cache, by address.
    programs: Mutex<HashMap<u64, Arc<Program>>>,
    stats: Mutex<Stats>,
    steps: AtomicU64,
}

impl<'a> Gpu<'a> {
    pub fn new(memory: &'a Memory, options: &'a Options) -> Self {
        let (programs, stats, steps) = Default::default();
        Self { memory, options, bases: Bases::default(), programs, stats, steps }
    }

    pub fn target(&self) -> Target {
        self.options.target
    }

    pub fn stats(&self) -> Stats {
        *self.stats.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The kernel at `offset` from the instruction base, decoded and checked once.
    pub fn program(&self, offset: u64) -> Result<Arc<Program>> {
        let address = self.bases.instruction.wrapping_add(offset);
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = programs.get(&address) {
            return Ok(program.clone());
        }
        let program = Arc::new(Program::load(self.options.target, self.memory, address)?);
        self.spend(program.len() as u64)?;
        programs.insert(address, program.clone());
        Ok(program)
    }

    pub fn invalidate_instructions(&mut self) {
        self.programs = Mutex::default();
    }

    /// Counts `steps` of work against the batch's limit.
    pub fn spend(&self, steps: u64) -> Result {
        let limit = self.options.limits.batch;
        let within = steps <= limit && self.steps.fetch_add(steps, Relaxed) <= limit - steps;
        ensure!(within, "the batch needs more than {limit} steps, and counts as hung");
        Ok(())
    }

    /// Adds up what threads have done.
    pub fn record(&self, stats: Stats) -> Result {
        *self.stats.lock().unwrap_or_else(PoisonError::into_inner) += stats;
        self.spend(stats.instructions)
    }

    /// Runs `count` jobs, on all cores if they are `independent`. Either way the fault is that of the first to have one.
    pub fn spread<S>(
        &self,
        count: usize,
        independent: bool,
        workspace: impl Fn() -> S + Sync + Send,
        job: impl Fn(&mut S, usize) -> Result + Sync + Send,
    ) -> Result {
        if self.options.parallel && self.options.trace.is_none() && independent && count > 1 {
            (0..count).into_par_iter().map_init(workspace, job).find_map_first(Result::err).map_or(Ok(()), Err)
        } else {
            let mut workspace = workspace();
            (0..count).try_for_each(|index| job(&mut workspace, index))
        }
    }
}
