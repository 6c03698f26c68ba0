//! Reorders allocated instructions to hide latency: list scheduling of each stretch between jumps, by longest path.

use crate::indirect;
use alloc::vec::Vec;
use tepui_isa::message::Kind;
use tepui_isa::{Access, GRF_COUNT, Inst, Opcode, Reg, Regs, Sfid, Target, Timing, Unit};

/// Longer stretches are scheduled in pieces, and this many ready instructions are weighed at a time.
const LONGEST_STRETCH: usize = 4096;
const MOST_CANDIDATES: usize = 24;

/// The general registers, the bits of [`Regs::arf`], and memory.
const MEMORY: usize = GRF_COUNT as usize + 16;
const RESOURCES: usize = MEMORY + 1;
const NONE: u32 = u32::MAX;

struct Node {
    timing: Timing,
    /// The cycles from its issue to the end of the stretch, along the longest path.
    height: u32,
    ready_at: u32,
    waits_for: u32,
    first_edge: u32,
}

/// An instruction that must wait `delay` cycles for the one in whose list it is.
struct Edge {
    to: u32,
    delay: u32,
    next: u32,
}

/// Kept from one stretch to the next.
struct Scheduler {
    target: Target,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// For each resource, walking backwards: the next writer, and the list of readers before that writer.
    writer: [u32; RESOURCES],
    first_reader: [u32; RESOURCES],
    readers: Vec<(u32, u32)>,
    ready: Vec<u32>,
}

pub fn schedule(insts: &[Inst], target: Target) -> Vec<Inst> {
    let room = insts.len().min(LONGEST_STRETCH);
    let mut scheduler = Scheduler {
        target,
        nodes: Vec::with_capacity(room),
        edges: Vec::with_capacity(4 * room),
        writer: [NONE; RESOURCES],
        first_reader: [NONE; RESOURCES],
        readers: Vec::with_capacity(4 * room),
        ready: Vec::with_capacity(room),
    };
    let mut out = Vec::with_capacity(insts.len() + 1);
    for stretch in insts.split_inclusive(stays_in_place).flat_map(|stretch| stretch.chunks(LONGEST_STRETCH)) {
        let (movable, last) = stretch.split_at(stretch.len() - usize::from(stretch.last().is_some_and(stays_in_place)));
        if movable.len() > 1 {
            scheduler.connect(movable, last.first());
            scheduler.issue(movable, &mut out);
        } else {
            out.extend_from_slice(movable);
        }
        out.extend_from_slice(last);
    }
    out
}

fn stays_in_place(inst: &Inst) -> bool {
    !inst.op.has_dst() && inst.op != Opcode::Wait || inst.is_eot() || inst.src[0].reg == Reg::Timestamp
}

/// Whether it reads, and whether it writes, memory that the thread may also access elsewhere.
fn memory_access(inst: &Inst) -> (bool, bool) {
    match inst.send_info().map(|info| info.sfid) {
        None => (false, inst.op == Opcode::Wait),
        Some(Sfid::Sampler | Sfid::ConstantCache | Sfid::PixelInterpolator) => (false, false),
        Some(_) => match indirect::message(inst).map(|message| message.kind) {
            // Spills keep their order through `r0`.
            Some(Kind::OwordBlock { .. }) => (false, false),
            kind => (true, kind.is_none_or(|kind| kind.has_side_effects())),
        },
    }
}

fn for_each_resource(regs: Regs, memory: bool, mut visit: impl FnMut(usize)) {
    regs.grf_numbers().for_each(&mut visit);
    regs.arf_bits().for_each(|bit| visit(GRF_COUNT as usize + bit));
    if memory {
        visit(MEMORY);
    }
}

impl Scheduler {
    /// Builds the graph backwards, which gives each height at once. Node `n` is the `n`th instruction from the end.
    fn connect(&mut self, insts: &[Inst], last: Option<&Inst>) {
        self.nodes.clear();
        self.edges.clear();
        self.readers.clear();
        self.writer.fill(NONE);
        self.first_reader.fill(NONE);
        let awaited = last.map(|inst| Access::of(inst).reads).unwrap_or_default();
        for (index, inst) in (0..).zip(insts.iter().rev()) {
            let (access, timing) = (indirect::access(inst), Timing::of(self.target, inst));
            let (reads_memory, writes_memory) = memory_access(inst);
            let latency = u32::from(timing.issue + timing.arf_latency(access.writes.arf).max(timing.latency));
            // What later stretches read should be on its way early too.
            let height = if inst.op.is_send() || awaited.meets(access.writes) { latency } else { timing.issue.into() };
            let mut node = Node { timing, height, ready_at: 0, waits_for: 0, first_edge: NONE };
            for_each_resource(access.writes, writes_memory, |resource| {
                let delay = if resource == MEMORY { timing.issue.into() } else { latency };
                let mut link = core::mem::replace(&mut self.first_reader[resource], NONE);
                let overwriter = core::mem::replace(&mut self.writer[resource], index);
                if link == NONE {
                    self.depend(&mut node, overwriter, delay);
                }
                while let Some(&(reader, next)) = self.readers.get(link as usize) {
                    self.depend(&mut node, reader, delay);
                    link = next;
                }
            });
            for_each_resource(access.reads, reads_memory, |resource| {
                if self.writer[resource] != index {
                    let held = if resource == MEMORY { 0 } else { timing.release };
                    self.depend(&mut node, self.writer[resource], (timing.issue + held).into());
                }
                self.readers.push((index, self.first_reader[resource]));
                self.first_reader[resource] = self.readers.len() as u32 - 1;
            });
            self.nodes.push(node);
        }
    }

    #[inline]
    fn depend(&mut self, node: &mut Node, later: u32, delay: u32) {
        let Some(successor) = self.nodes.get_mut(later as usize) else { return };
        node.height = node.height.max(successor.height + delay);
        match self.edges.get_mut(node.first_edge as usize) {
            Some(edge) if edge.to == later => edge.delay = edge.delay.max(delay),
            _ => {
                successor.waits_for += 1;
                self.edges.push(Edge { to: later, delay, next: node.first_edge });
                node.first_edge = self.edges.len() as u32 - 1;
            }
        }
    }

    /// Of the instructions that can start soonest, issues the one with the longest path behind it.
    fn issue(&mut self, insts: &[Inst], out: &mut Vec<Inst>) {
        self.ready.clear();
        self.ready.extend((0..self.nodes.len() as u32).filter(|&index| self.nodes[index as usize].waits_for == 0));
        self.ready.sort_unstable_by_key(|&index| (self.nodes[index as usize].height, index));
        let (mut now, mut unit_free_at) = (0, [0; Unit::ALL.len()]);
        while !self.ready.is_empty() {
            let mut best = (u32::MAX, 0);
            for (place, &index) in self.ready.iter().enumerate().rev().take(MOST_CANDIDATES) {
                let node = &self.nodes[index as usize];
                let start = node.ready_at.max(unit_free_at[node.timing.unit.code() as usize]).max(now);
                if start < best.0 {
                    best = (start, place);
                }
                if start == now {
                    break;
                }
            }
            let (start, index) = (best.0, self.ready.remove(best.1) as usize);
            let Node { timing, first_edge: mut link, .. } = self.nodes[index];
            now = start + u32::from(timing.issue);
            unit_free_at[timing.unit.code() as usize] = start + u32::from(timing.busy);
            out.push(insts[insts.len() - 1 - index]);
            while let Some(&Edge { to, delay, next }) = self.edges.get(link as usize) {
                let successor = &mut self.nodes[to as usize];
                successor.ready_at = successor.ready_at.max(start + delay);
                successor.waits_for -= 1;
                if successor.waits_for == 0 {
                    let key = (successor.height, to);
                    let place = self.ready.partition_point(|&other| (self.nodes[other as usize].height, other) < key);
                    self.ready.insert(place, to);
                }
                link = next;
            }
        }
    }
}
