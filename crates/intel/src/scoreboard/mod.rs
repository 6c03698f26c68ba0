//! Tells each instruction what to wait for, where the hardware does not (Tiger Lake manual, volume 9, "Software
//! Scoreboard"). Needs the final order, with jumps not yet linked. Walks once, and again while a loop brings news.
//!
//! An instruction without lanes is dropped with its waits, and a fused thread runs through code in which it has none
//! (`Wa_1407528679`). So a wait that may be dropped counts only for what would be dropped with it, or if what it waits
//! for would be.

mod pending;

use crate::jumps::find_jumps;
use crate::mir::LOOP_START;
use crate::{Simd, indirect};
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use pending::{Pending, TOKENS, Tokens, Waits, each};
use tepui_isa::message::{Kind, Message};
use tepui_isa::{
    Access, Detail, Dst, Erratum, Inst, Opcode, Reg, Regs, Scoreboard, Sfid, Src, SyncFn, Target, TokenUse, Type,
};

/// Stands for memory, which a fence writes and every other message reads.
const FENCED: u16 = Regs::OTHER;

/// What is decided for an instruction.
#[derive(Clone, Copy, Default)]
struct Plan {
    /// Its own, if it finishes out of order. Taking it waits for its last user.
    token: Option<u8>,
    /// A token that it waits for itself.
    carried: Option<(u8, TokenUse)>,
    /// The distance is its own, and the tokens are left to `sync`s.
    waits: Waits,
}

pub fn annotate(insts: &[Inst], target: Target, simd: Simd) -> Vec<Inst> {
    let mut plans = vec![Plan::default(); insts.len()];
    let mut arrivals = BTreeMap::new();
    while !(Walk { simd: simd as u8, ..Walk::default() }).run(insts, &mut plans, &mut arrivals) {}
    let mut out = Vec::with_capacity(insts.len() + insts.len() / 8 + 1);
    for (inst, Plan { token, carried, waits }) in insts.iter().zip(plans) {
        out.extend(sync(waits.results, TokenUse::Dst, SyncFn::AllWritten, inst));
        out.extend(sync(waits.sources, TokenUse::Src, SyncFn::AllRead, inst));
        let token = token.map(|token| (token, TokenUse::Set)).or(carried);
        let distance = if inst.is_eot() && target.has_erratum(Erratum::EndOvertakes) { 1 } else { waits.distance };
        let scoreboard = Scoreboard::new(distance, token, inst.is_out_of_order()).unwrap_or_default();
        out.push(Inst { scoreboard, ..*inst });
    }
    out
}

fn sync(tokens: Tokens, usage: TokenUse, for_several: SyncFn, before: &Inst) -> Option<Inst> {
    let first = each(tokens).next()?;
    let (function, mask, scoreboard) = match tokens.is_power_of_two() {
        true => (SyncFn::Nop, Src::NULL, Scoreboard::new(0, Some((first, usage)), false)?),
        false => (for_several, Src::imm(Type::UD, tokens.into()), Scoreboard::NONE),
    };
    let inst = Inst::new(Opcode::Sync, 1, Dst::NULL, &[mask]).unmasked();
    Some(Inst { detail: Detail::Sync(function), scoreboard, tag: before.tag, ..inst })
}

/// Flags and the accumulator are tracked by the hardware.
fn tracked(inst: &Inst) -> Access {
    let mut access = indirect::access(inst);
    access.reads.arf &= if inst.op.is_send() { Regs::ADDRESS } else { Regs::ADDRESS | Regs::CONTROL };
    access.writes.arf &= Regs::ADDRESS | Regs::CONTROL;
    if let Some(info) = inst.send_info() {
        let is_fence = |message: Message| matches!(message.kind, Kind::Fence { .. });
        match info.sfid == Sfid::DataCache0 && indirect::message(inst).is_some_and(is_fence) {
            true => access.writes.arf |= FENCED,
            false => access.reads.arf |= FENCED,
        }
    }
    access
}

/// A bit for each lane, and a last one for an instruction that is never dropped.
type Lanes = u64;
const ALWAYS: Lanes = Lanes::MAX;

/// The lanes of the instruction that took a token, and of those that have waited for it.
#[derive(Clone, Copy)]
struct TokenLanes {
    taken: Lanes,
    result_awaited: Lanes,
    sources_awaited: Lanes,
}

impl Default for TokenLanes {
    fn default() -> Self {
        Self { taken: ALWAYS, result_awaited: 0, sources_awaited: 0 }
    }
}

#[derive(Default)]
struct Walk {
    pending: Pending,
    depth: usize,
    has_halted: bool,
    simd: u8,
    /// Since the last jump.
    recent: [TokenLanes; TOKENS as usize],
    last_taken: [usize; TOKENS as usize],
}

impl Walk {
    /// Says whether the plans hold: not if more comes round a loop than its top was planned for.
    fn run(mut self, insts: &[Inst], plans: &mut [Plan], arrivals: &mut BTreeMap<usize, Box<Pending>>) -> bool {
        let (mut jumps, mut holds) = (find_jumps(insts).into_iter(), true);
        for (index, (inst, plan)) in insts.iter().zip(plans).enumerate() {
            let is_bracket = inst.op.is_jump() || inst.op == LOOP_START;
            if is_bracket || index > 0 && insts[index - 1].op.is_jump() {
                arrivals.remove(&index).inspect(|arriving| _ = self.pending.join(arriving));
                self.recent = Default::default();
            }
            match inst.op {
                Opcode::If | LOOP_START => self.depth += 1,
                Opcode::Endif | Opcode::While => self.depth -= 1,
                Opcode::Halt => self.has_halted = true,
                Opcode::Else | Opcode::Break | Opcode::Sync => {}
                _ => *plan = self.instruction(index, inst, plan.token),
            }
            if inst.op == LOOP_START {
                arrivals.insert(index, Box::new(self.pending.clone()));
            } else if let Some(jump) = is_bracket.then(|| jumps.next()).flatten() {
                for to in [jump.jip, jump.uip].into_iter().filter(|&to| to != index && to != index + 1) {
                    holds &= !(arrivals.entry(to).or_default().join(&self.pending) && to < index);
                }
            }
        }
        holds
    }

    fn instruction(&mut self, index: usize, inst: &Inst, token: Option<u8>) -> Plan {
        let (mut access, in_order) = (tracked(inst), !inst.is_out_of_order());
        let mut waits = self.pending.waits(access, in_order);
        // The hardware tracks neither, and has no way to say which instruction a change of mode must wait for.
        if inst.dst.reg == Reg::Control || inst.src[0].reg == Reg::Timestamp {
            waits.distance = 1;
        }
        // A fence orders only its own cache, so what came before it must have arrived from the others.
        if access.writes.arf & FENCED != 0 {
            waits.results = self.pending.results();
            waits.sources &= !waits.results;
        }
        let is_sure = inst.no_mask || inst.exec_size == self.simd && self.depth == 0 && !self.has_halted;
        let lanes = if is_sure { ALWAYS } else { ((1 << inst.exec_size) - 1) << inst.group };
        waits.results = self.those(waits.results, |token| lanes & !token.result_awaited != 0);
        waits.sources = self.those(waits.sources, |token| lanes & !token.sources_awaited != 0);
        let token = (!in_order && !inst.is_eot()).then(|| token.unwrap_or_else(|| self.choose_token(waits.results)));
        // Beside a distance, there is room only for an own token, or in order for one that stands for a result.
        let carried = match (each(waits.results).next(), each(waits.sources).next()) {
            _ if token.is_some() || inst.is_eot() => None,
            (Some(first), _) if in_order || waits.distance == 0 => Some((first, TokenUse::Dst)),
            (None, Some(first)) if waits.distance == 0 => Some((first, TokenUse::Src)),
            _ => None,
        };
        let (results, sources) = match token.map(|token| (token, TokenUse::Dst)).or(carried) {
            Some((token, TokenUse::Src)) => (0, 1 << token),
            Some((token, _)) => (1 << token, 0),
            None => (0, 0),
        };
        (waits.results, waits.sources) = (waits.results & !results, waits.sources & !(results | sources));
        each(results).for_each(|token| self.recent[usize::from(token)].result_awaited |= lanes);
        each(results | sources).for_each(|token| self.recent[usize::from(token)].sources_awaited |= lanes);
        let results = self.those(results, |token| token.taken & !token.result_awaited == 0);
        let sources = self.those(sources, |token| token.taken & !token.sources_awaited == 0);
        self.pending.finish(waits.results | results, waits.sources | sources);

        // A descriptor is read at once.
        access.reads.arf &= if in_order { !0 } else { Regs::CONTROL };
        match token {
            Some(token) => self.take(index, token, access, lanes),
            None => self.pending.start_in_order(access),
        }
        Plan { token, carried, waits }
    }

    /// One that it must wait for anyway, or else the one that has been left alone for longest.
    fn choose_token(&self, awaited: Tokens) -> u8 {
        let key = |&token: &u8| {
            (awaited >> token & 1 == 0, !self.pending.is_free(token), self.last_taken[usize::from(token)])
        };
        (0..TOKENS).min_by_key(key).unwrap_or(0)
    }

    fn those(&self, tokens: Tokens, is_kept: impl Fn(TokenLanes) -> bool) -> Tokens {
        each(tokens).filter(|&token| is_kept(self.recent[usize::from(token)])).map(|token| 1 << token).sum()
    }

    fn take(&mut self, index: usize, token: u8, access: Access, lanes: Lanes) {
        let recent = &mut self.recent[usize::from(token)];
        let taken = if self.pending.is_free(token) { lanes } else { lanes | recent.taken };
        *recent = TokenLanes { taken, ..TokenLanes::default() };
        self.last_taken[usize::from(token)] = index + 1;
        self.pending.start(token, access);
    }
}
