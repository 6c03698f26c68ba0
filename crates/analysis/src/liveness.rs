//! How many registers are live along a finished kernel.
//!
//! Liveness is by the byte, as scalars share registers and halves fill them in turns, and by the lane, along
//! [`Block`]s. A register counts if any lane needs any byte of it, even a lane that waits at the end of a jump.
//! What is read through `a0` is not seen.

use alloc::vec;
use alloc::vec::Vec;
use core::iter::zip;

use tepui_isa::{GRF_BYTES, GRF_COUNT, Inst, Kernel, Opcode, Reg};

use crate::{Block, direct_access};

const REGISTERS: usize = GRF_COUNT as usize;

/// A bit for each byte of each general register.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Bytes([u32; REGISTERS]);

impl Bytes {
    const NONE: Self = Self([0; REGISTERS]);

    fn whole(registers: u128) -> Self {
        Self(core::array::from_fn(|number| if registers >> number & 1 == 1 { u32::MAX } else { 0 }))
    }

    fn add_operand(&mut self, reg: Reg, size: u32, lane_offsets: impl Iterator<Item = u32>) {
        let Reg::Grf(first) = reg else { return };
        for offset in lane_offsets {
            if let Some(register) = self.0.get_mut(usize::from(first) + (offset / GRF_BYTES) as usize) {
                *register |= ((1 << size) - 1) << (offset % GRF_BYTES);
            }
        }
    }

    fn combine(mut self, other: &Self, how: impl Fn(u32, u32) -> u32) -> Self {
        zip(&mut self.0, other.0).for_each(|(own, other)| *own = how(*own, other));
        self
    }

    fn or(self, other: &Self) -> Self {
        self.combine(other, |a, b| a | b)
    }

    fn and(self, other: &Self) -> Self {
        self.combine(other, |a, b| a & b)
    }

    fn without(self, other: &Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }

    fn registers(&self) -> u128 {
        self.0.iter().rfold(0, |set, &bytes| set << 1 | u128::from(bytes != 0))
    }
}

struct Effect {
    reads: Bytes,
    writes: Bytes,
    /// Whether some lanes keep what was there.
    is_partial: bool,
}

impl Effect {
    fn of(kernel: &Kernel, index: usize) -> Self {
        let (inst, access): (&Inst, _) = (&kernel.insts[index], direct_access(kernel, index));
        let (mut reads, mut writes, lanes) = (Bytes::NONE, Bytes::NONE, 0..u32::from(inst.exec_size));
        if inst.op.is_alu() {
            writes.add_operand(inst.dst.reg, inst.dst.ty.size(), lanes.clone().map(|lane| inst.dst.lane_offset(lane)));
            for src in inst.sources() {
                reads.add_operand(src.reg, src.ty.size(), lanes.clone().map(|lane| src.lane_offset(lane)));
            }
        }
        // Messages, and the registers that an opcode implies.
        let with_rest = |named: Bytes, all: u128| named.or(&Bytes::whole(all & !named.registers()));
        let is_partial = inst.predicate.is_some() && inst.op != Opcode::Sel;
        Self { reads: with_rest(reads, access.reads.grf), writes: with_rest(writes, access.writes.grf), is_partial }
    }

    fn live_before(&self, after: Bytes) -> Bytes {
        if self.is_partial { after } else { after.without(&self.writes) }.or(&self.reads)
    }
}

/// For each instruction, the registers that are live before it or after it, whichever are more.
/// The thread starts with its first `payload_registers` filled.
pub fn live_registers(kernel: &Kernel, blocks: &[Block], payload_registers: u32) -> Vec<u8> {
    let at_starts = live_at_starts(kernel, blocks);
    let waiting = held_by_waiting_lanes(blocks, &at_starts);
    let mut filled = Bytes::whole(!u128::MAX.unbounded_shl(payload_registers));
    let mut counts = Vec::with_capacity(kernel.insts.len());
    for (number, block) in blocks.iter().enumerate() {
        let mut live = vec![live_at_end(blocks, &at_starts, number)];
        for index in block.insts.clone().rev() {
            live.push(Effect::of(kernel, index).live_before(live[live.len() - 1]));
        }
        let live: Vec<_> = live.iter().rev().map(|own| own.or(&waiting[number])).collect();
        for (index, around) in zip(block.insts.clone(), live.windows(2)) {
            // A message may have holes, and a variable may be undefined. Those hold nothing before their first write.
            let before = around[0].and(&filled);
            filled = filled.or(&Effect::of(kernel, index).writes);
            let after = around[1].and(&filled);
            counts.push(before.registers().count_ones().max(after.registers().count_ones()) as u8);
        }
    }
    counts
}

fn live_at_end(blocks: &[Block], at_starts: &[Bytes], number: usize) -> Bytes {
    let successors = blocks[number].falls_through.then_some(number + 1).into_iter().chain(blocks[number].jump);
    successors.fold(Bytes::NONE, |live, next| live.or(&at_starts[next]))
}

fn live_at_starts(kernel: &Kernel, blocks: &[Block]) -> Vec<Bytes> {
    let summary = |block: &Block| {
        let effects = block.insts.clone().rev().map(|index| Effect::of(kernel, index));
        effects.fold([Bytes::NONE, Bytes::whole(u128::MAX)], |ends, effect| ends.map(|live| effect.live_before(live)))
    };
    let summaries: Vec<_> = blocks.iter().map(summary).collect();
    let (mut at_starts, mut changed) = (vec![Bytes::NONE; blocks.len()], true);
    while core::mem::take(&mut changed) {
        for (number, [read, kept]) in summaries.iter().enumerate().rev() {
            let live = live_at_end(blocks, &at_starts, number).and(kept).or(read);
            changed |= core::mem::replace(&mut at_starts[number], live) != live;
        }
    }
    at_starts
}

/// By block: what the lanes need that have jumped over it, or have left a loop around it.
fn held_by_waiting_lanes(blocks: &[Block], at_starts: &[Bytes]) -> Vec<Bytes> {
    // For each block, the first that its lanes may be waiting in.
    let mut waits_from: Vec<_> = (0..blocks.len()).collect();
    for (from, block) in blocks.iter().enumerate() {
        let Some(to) = block.jump else { continue };
        let (first, resume) = if to > from { (from + 1, to) } else { (to, from + 1) };
        waits_from.get_mut(resume).into_iter().for_each(|known| *known = first.min(*known));
    }
    let mut held = vec![Bytes::NONE; blocks.len()];
    for (resume, first) in waits_from.into_iter().enumerate() {
        held[first..resume].iter_mut().for_each(|bytes| *bytes = bytes.or(&at_starts[resume]));
    }
    held
}
