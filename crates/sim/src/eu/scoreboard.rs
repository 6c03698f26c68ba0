//! Checks that scoreboard annotations cover every dependency on the path that a thread takes.
//!
//! Sends and `math` finish out of order, each under a token; all else but `sync` finishes in order. Nothing counts as
//! finished until an annotation has waited for it, or it has left the pipeline. The rules are those of Mesa's
//! `brw_lower_scoreboard.cpp`, and as there, a dependency is on a whole register.

use tepui_isa::{Access, Desc, Detail, Inst, Reg, Regs, SyncFn, TokenUse};

use super::program::{Program, Step};
use super::thread::Thread;
use crate::Fault;
use crate::fault::{Result, ensure, fault};
use crate::word::{low_bits, ones};

/// An instruction has finished once this many more have followed it in order.
const DEPTH: u64 = 10;
const TOKENS: usize = 16;
/// The architecture registers that must be waited for before they are read. The hardware tracks the flags.
const AWAITED: u16 = Regs::ADDRESS | Regs::CONTROL;

/// What one instruction waits for, and what it then uses.
#[derive(Clone, Copy)]
pub struct Dependencies {
    access: Access,
    /// Whether `a0` decides which registers it uses.
    addressed: bool,
    order: Order,
    distance: u8,
    /// A bit for each token whose instruction must have read its sources, and for each whose must have finished.
    until_read: u32,
    until_written: u32,
    /// Its channels, unless it ignores the execution mask.
    channels: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Pipelined,
    Token(u8),
    /// `sync`, and a send that ends the thread.
    Untracked,
    /// Out of order without a token, or in order with one.
    Wrong,
}

impl Dependencies {
    pub fn of(inst: &Inst) -> Self {
        let token = inst.scoreboard.token(inst.is_out_of_order());
        // Taking a token waits until its last instruction has finished.
        let bit =
            |read: bool| token.filter(|&(_, usage)| (usage == TokenUse::Src) == read).map_or(0, |(id, _)| 1 << id);
        let named = if inst.src[0].is_imm() { inst.src[0].imm as u32 } else { u32::MAX } & low_bits(TOKENS as u32);
        let all = |function| if inst.detail == Detail::Sync(function) { named } else { 0 };
        let order = match (token, inst.is_out_of_order()) {
            _ if inst.is_eot() => Order::Untracked,
            (Some((id, TokenUse::Set)), true) => Order::Token(id),
            (Some((_, TokenUse::Set)), false) | (_, true) => Order::Wrong,
            _ if matches!(inst.detail, Detail::Sync(_)) => Order::Untracked,
            _ => Order::Pipelined,
        };
        let mut operands = inst.sources().iter().map(|src| src.reg).chain([inst.dst.reg]);
        let in_a0 = |desc| matches!(desc, Desc::Address(_));
        Self {
            access: Access::of_named(inst),
            addressed: operands.any(|reg| matches!(reg, Reg::Indirect { .. }))
                || inst.send_info().is_some_and(|info| in_a0(info.desc) || in_a0(info.ex_desc)),
            order,
            distance: inst.scoreboard.distance(),
            until_read: bit(true) | all(SyncFn::AllRead),
            until_written: bit(false) | all(SyncFn::AllWritten),
            channels: (!inst.no_mask).then(|| low_bits(inst.exec_size.into()) << inst.group),
        }
    }
}

/// An instruction that may not have finished.
#[derive(Clone, Copy, Default)]
struct Pending {
    index: usize,
    access: Access,
}

struct Hazard {
    pending: Pending,
    /// What the later instruction does that could overtake.
    access: Access,
    /// The token that it has, or else its distance.
    token: Option<usize>,
    distance: u64,
}

/// For each count, what so many of the last instructions in order write. This spares most a search of the pipeline.
#[derive(Default)]
struct RecentWrites {
    grf: [u128; DEPTH as usize + 1],
    /// A bit for each distance at which one of [`AWAITED`] was written.
    arf: u32,
}

impl RecentWrites {
    #[inline(always)]
    fn note(&mut self, writes: Regs) {
        if self.grf[DEPTH as usize] | writes.grf != 0 {
            (1..=DEPTH as usize).rev().for_each(|count| self.grf[count] = self.grf[count - 1] | writes.grf);
        }
        self.arf = self.arf << 1 | u32::from(writes.arf & AWAITED != 0);
    }

    #[inline(always)]
    fn spare(&self, reads: Regs, count: u64) -> bool {
        (self.grf[count as usize] & reads.grf == 0) & (self.arf & low_bits(count as u32) == 0)
    }
}

#[derive(Default)]
struct Tracker {
    /// The last instructions in order, by their number in that order.
    pipeline: [Pending; DEPTH.next_power_of_two() as usize],
    issued: u64,
    finished: u64,
    written: RecentWrites,
    tokens: [Pending; TOKENS],
    /// A bit for each token in use.
    busy: u32,
    /// What the instructions of those tokens use, together.
    any_token: Access,
}

/// What `later` must wait for before it may use these registers: those that `earlier` writes, and those that it reads.
#[inline(always)]
fn conflicts(earlier: &Access, later: &Access) -> [Regs; 2] {
    let grf = earlier.writes.grf & (later.reads.grf | later.writes.grf);
    let arf = earlier.writes.arf & later.reads.arf & AWAITED;
    [Regs { grf, arf }, Regs { grf: earlier.reads.grf & later.writes.grf, arf: 0 }]
}

impl Tracker {
    /// `waits` says whether the instruction's annotation counts, and `uses` whether its registers do.
    #[inline(always)]
    fn issue(&mut self, dependencies: &Dependencies, pending: &Pending, waits: bool, uses: bool) -> Option<Hazard> {
        let order = dependencies.order;
        if waits {
            self.wait(dependencies);
        }
        if uses {
            if !self.is_clear(&pending.access, order)
                && let Some(hazard) = self.find_hazard(&pending.access, order)
            {
                return Some(hazard);
            }
            self.add(*pending, order);
        } else if order == Order::Pipelined {
            self.add(Pending::default(), order);
        }
        None
    }

    #[inline(always)]
    fn wait(&mut self, dependencies: &Dependencies) {
        let awaited = (self.issued + 1).saturating_sub(dependencies.distance.into());
        self.finished = self.finished.max(if dependencies.distance == 0 { 0 } else { awaited });
        if dependencies.until_read | dependencies.until_written != 0 {
            ones(dependencies.until_read).for_each(|token| self.tokens[token].access.reads = Regs::default());
            self.set_busy(self.busy & !dependencies.until_written);
        }
    }

    fn set_busy(&mut self, tokens: u32) {
        (self.busy, self.any_token) = (tokens, Access::default());
        for token in ones(tokens) {
            self.any_token.reads |= self.tokens[token].access.reads;
            self.any_token.writes |= self.tokens[token].access.writes;
        }
    }

    /// Quick, and false for some instructions that have no hazard.
    #[inline(always)]
    fn is_clear(&self, access: &Access, order: Order) -> bool {
        let [written, read] = conflicts(&self.any_token, access);
        (order == Order::Pipelined)
            & self.written.spare(access.reads, self.in_flight())
            & (written.grf | read.grf | u128::from(written.arf) == 0)
    }

    /// How many instructions in order may not have finished.
    #[inline(always)]
    fn in_flight(&self) -> u64 {
        (self.issued - self.finished).min(DEPTH)
    }

    fn find_hazard(&self, access: &Access, order: Order) -> Option<Hazard> {
        const NONE: Regs = Regs { grf: 0, arf: 0 };
        // A write in order cannot overtake. Mesa's generator relies on that, where it builds a header for example.
        let behind = if order == Order::Pipelined { Access { writes: NONE, ..*access } } else { *access };
        for number in (self.issued - self.in_flight()..self.issued).rev() {
            let pending = self.pipeline[number as usize % self.pipeline.len()];
            if conflicts(&pending.access, &behind) != [NONE; 2] {
                return Some(Hazard { pending, access: behind, token: None, distance: self.issued - number });
            }
        }
        let token = ones(self.busy).find(|&token| conflicts(&self.tokens[token].access, access) != [NONE; 2])?;
        Some(Hazard { pending: self.tokens[token], access: *access, token: Some(token), distance: 0 })
    }

    #[inline(always)]
    fn add(&mut self, pending: Pending, order: Order) {
        match order {
            Order::Pipelined => {
                self.pipeline[self.issued as usize % self.pipeline.len()] = pending;
                self.issued += 1;
                self.written.note(pending.access.writes);
            }
            Order::Token(token) => {
                self.tokens[usize::from(token)] = pending;
                self.set_busy(self.busy | 1 << token);
            }
            Order::Untracked | Order::Wrong => {}
        }
    }
}

/// The instructions in flight, seen in two ways.
///
/// A masked instruction without an active channel is dropped, and its annotation with it. Two threads run fused, so a
/// thread can pass through a branch in which it has no channel, and only its unmasked instructions run there
/// (Mesa, `Wa_1407528679`).
#[derive(Default)]
pub struct Scoreboard {
    actual: Tracker,
    /// As if the thread had no channel wherever it lacks some. Only unmasked instructions use registers here.
    unmasked: Tracker,
}

impl Scoreboard {
    pub fn reset(&mut self) {
        for tracker in [&mut self.actual, &mut self.unmasked] {
            tracker.finished = tracker.issued;
            tracker.set_busy(0);
        }
    }
}

/// Waits as instruction `index` says, and checks that its registers are then free.
pub fn issue(thread: &mut Thread, program: &Program, index: usize) -> Result {
    let dependencies = &program.dependencies[index];
    let Dependencies { order, channels, .. } = *dependencies;
    ensure!(order != Order::Wrong, "sends and math must take a scoreboard token, and nothing else can");
    let access = if dependencies.addressed { resolve(thread, program, index) } else { dependencies.access };
    let active = thread.channels.active;
    let runs = channels.is_none_or(|channels| channels & active != 0);
    let surely_runs = channels.is_none() || runs && active == thread.dispatched;
    let Scoreboard { actual, unmasked } = &mut *thread.scoreboard;
    let pending = Pending { index, access };
    if let Some(hazard) = actual.issue(dependencies, &pending, runs, runs) {
        return Err(hazard.describe(program, false));
    }
    let hazard = unmasked.issue(dependencies, &pending, surely_runs, channels.is_none());
    hazard.map_or(Ok(()), |hazard| Err(hazard.describe(program, true)))
}

/// The registers that an instruction uses, given what is in `a0` now.
fn resolve(thread: &Thread, program: &Program, index: usize) -> Access {
    let mut access = program.dependencies[index].access;
    match &program.steps[index] {
        Step::Send(send) => {
            Access::of_send(&program.kernel.insts[index], send.lengths(&thread.registers).unwrap_or_default())
        }
        Step::Exact(exact) => {
            let [read, written] = exact.addressed(thread);
            (access.reads.grf, access.writes.grf) = (access.reads.grf | read, access.writes.grf | written);
            access
        }
        _ => access,
    }
}

impl Hazard {
    #[cold]
    fn describe(&self, program: &Program, fused: bool) -> Fault {
        let access = &self.access;
        let [written, read] = conflicts(&self.pending.access, access);
        let (shared, theirs, wait) =
            if written == Regs::default() { (read, "read", "src") } else { (written, "written", "dst") };
        let (register, is_read) = match shared.grf_numbers().next() {
            Some(number) => (format!("r{number}"), wait == "dst" && access.reads.grf >> number & 1 != 0),
            None => (if shared.arf & Regs::ADDRESS != 0 { "a0" } else { "cr0" }.into(), true),
        };
        let (ours, index) = (if is_read { "read" } else { "written" }, self.pending.index);
        let needed = self.token.map_or(format!("@{}", self.distance.min(7)), |token| format!("${token}.{wait}"));
        let place = if fused { " on an instruction that ignores the execution mask" } else { "" };
        fault!(
            "scoreboard: {register} is {ours} here, and instruction {index} may not have {theirs} it yet; \
             it needs {{{needed}}}{place}\n  after instruction {index}: {}",
            program.text(index)
        )
    }
}
