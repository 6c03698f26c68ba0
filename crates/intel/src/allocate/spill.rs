//! Makes room: moves values aside, or evicts those whose next use is furthest (Belady; Braun and Hack).
//!
//! A value that is ever evicted is stored after each write before that, so an eviction costs no instruction and is
//! right on whatever path the thread took. Stores and fills move whole registers, without the mask.

use super::check::Event;
use super::file::{Set, members, run, run_starts};
use super::scan::Scan;
use super::scratch::copy_registers;
use crate::Error;
use crate::mir::{Code, VReg, VRegMap};
use alloc::vec::Vec;
use cranelift_entity::EntityRef;
use tepui_isa::GRF_BYTES;

struct Write {
    vreg: VReg,
    first: u8,
    /// The index in the output that follows the write.
    before: usize,
    position: u32,
    needed: bool,
}

#[derive(Clone, Copy, Default)]
struct Stored {
    slot: Option<u32>,
    /// Writes up to this position must reach scratch space.
    wanted_until: u32,
    /// Its last write, unless it was evicted since.
    last_write: Option<u32>,
}

pub struct Spills {
    stored: VRegMap<Stored>,
    writes: Vec<Write>,
    /// Writes from this index on are in the current stretch of straight code.
    stretch: usize,
    /// Every operand's position, by virtual register. Made when room first runs out.
    touches: Vec<(VReg, u32)>,
    first_touch: Vec<u32>,
    scratch_bytes: u32,
    has_filled: bool,
}

impl Spills {
    pub fn new(code: &Code, scratch_start: u32) -> Self {
        Self {
            stored: VRegMap::new(code, Stored::default()),
            writes: Vec::with_capacity(code.insts.len()),
            stretch: 0,
            touches: Vec::new(),
            first_touch: Vec::new(),
            scratch_bytes: scratch_start.next_multiple_of(GRF_BYTES),
            has_filled: false,
        }
    }

    pub fn scratch_bytes(&self) -> u32 {
        self.scratch_bytes
    }

    pub fn has_filled(&self) -> bool {
        self.has_filled
    }

    pub fn note_write(&mut self, vreg: VReg, first: u8, before: usize, position: u32) {
        let previous = self.stored[vreg].last_write.replace(self.writes.len() as u32);
        if let Some(previous) = previous.filter(|&index| index as usize >= self.stretch) {
            self.writes[previous as usize].needed = false;
        }
        self.writes.push(Write { vreg, first, before, position, needed: true });
    }

    pub fn end_stretch(&mut self) {
        self.stretch = self.writes.len();
    }

    /// Stores wait until the prologue has read what they overwrite.
    pub fn end_prologue(&mut self, length: usize) {
        self.writes.iter_mut().for_each(|write| write.before = length);
    }

    fn touches_of(&mut self, code: &Code, vreg: VReg) -> &[(VReg, u32)] {
        if self.touches.is_empty() {
            for (position, mir) in (1..).zip(&code.insts) {
                code.operands(mir, |vreg| self.touches.push((vreg, position)));
            }
            self.touches.sort_by_key(|touch| touch.0);
            let first_of = |index| self.touches.partition_point(|touch| touch.0.index() < index) as u32;
            self.first_touch = (0..=code.vregs.len()).map(first_of).collect();
        }
        &self.touches[self.first_touch[vreg.index()] as usize..self.first_touch[vreg.index() + 1] as usize]
    }
}

/// The pieces, as offset and length, in which `length` registers are moved by instructions that take up to `most`.
fn pieces(length: u8, most: u8) -> impl Iterator<Item = (u8, u8)> {
    let mut done = 0;
    core::iter::from_fn(move || {
        let piece = (1 << (length - done).checked_ilog2()?).min(most);
        done += piece;
        Some((done - piece, piece))
    })
}

impl Scan<'_> {
    /// The first of `length` registers in `allowed`, made free.
    pub fn room(&mut self, length: u8, allowed: Set) -> Result<u8, Error> {
        if let Some(first) = self.file.find(length, allowed) {
            return Ok(first);
        }
        let open = allowed & !self.file.locked;
        let mut costs = [0; 128];
        let mut previous = None;
        for register in members(open & !self.file.free) {
            let owner = self.file.owner(register);
            costs[usize::from(register)] = match owner {
                Some(vreg) if owner != previous => self.cost_of_displacing(vreg),
                _ => costs[usize::from(register) - 1],
            };
            previous = owner;
        }
        let cost = |&first: &u8| {
            let misaligned = u64::from(length > 1 && first % 2 == 1);
            let sum: u64 = costs[usize::from(first)..][..usize::from(length)].iter().sum();
            sum + sum / 2 * misaligned
        };
        let first = members(run_starts(open, length)).min_by_key(cost);
        let first =
            first.ok_or_else(|| Error::Internal { pass: "allocation", found: "no room for an operand".into() })?;
        self.vacate(run(first, length));
        Ok(first)
    }

    /// Only what got its place in this very arm can move: the thread may skip the move, or repeat what came before it.
    fn can_move(&self, vreg: VReg) -> bool {
        self.arms.last().is_none_or(|&start| self.states[vreg].placed_at > start)
    }

    fn cost_of_displacing(&mut self, vreg: VReg) -> u64 {
        const SCALE: u64 = 1 << 32;
        if self.can_move(vreg) && run_starts(self.file.available(), self.size(vreg)) != 0 {
            return 1;
        }
        let is_stored = self.spills.stored[vreg].slot.is_some();
        let is_shared = self.lives.of[vreg].start > 0 && self.code.vregs[vreg].bytes == GRF_BYTES as u16;
        let touches = self.spills.touches_of(self.code, vreg);
        let next = touches.get(touches.partition_point(|touch| touch.1 < self.position)).map_or(u32::MAX, |it| it.1);
        // What a loop has used comes round again; what it never uses is far away.
        let state = self.states[vreg];
        let distance = self.loops.iter().rev().find(|open| next <= open.end || state.last_touched > open.start);
        let distance = match distance {
            Some(open) if next > open.end => u64::from(open.end - self.position) + u64::from(open.end - open.start) / 2,
            _ => u64::from(next - self.position),
        };
        let loops_left = self.loops.iter().filter(|open| next > open.end && state.last_touched < open.start).count();
        let messages = if is_stored { 2 } else { 3 } + u64::from(is_shared && touches.len() > 8);
        SCALE * messages / ((distance + 1) << (4 * loops_left.min(4))) + 2
    }

    /// Moves or evicts whatever lies in `registers`.
    pub fn vacate(&mut self, registers: Set) {
        for register in members(registers) {
            let Some(vreg) = self.file.owner(register) else { continue };
            let size = self.size(vreg);
            let refuge = if self.can_move(vreg) { self.file.find(size, !registers) } else { None };
            match (self.states[vreg].home, refuge) {
                (Some(from), Some(to)) => {
                    self.copy(from, to, size);
                    self.file.release(from, size);
                    self.file.take(vreg, to, size);
                    self.states[vreg].home = Some(to);
                }
                _ => self.evict(vreg),
            }
        }
    }

    pub fn copy(&mut self, from: u8, to: u8, length: u8) {
        for (offset, length) in pieces(length, 2) {
            let (from, to) = (from + offset, to + offset);
            self.record(|| Event::Copy { from, to, length });
            self.out.push(copy_registers(from, to, length));
        }
    }

    pub fn evict(&mut self, vreg: VReg) {
        let state = self.states[vreg];
        let Some(home) = state.home else { return };
        for open in self.loops.iter_mut().filter(|open| state.placed_at < open.start && state.last_touched > open.start)
        {
            open.to_restore.push((vreg, home));
        }
        let bytes = u32::from(self.size(vreg)) * GRF_BYTES;
        let (stored, scratch_bytes) = (&mut self.spills.stored[vreg], &mut self.spills.scratch_bytes);
        stored.slot.get_or_insert_with(|| core::mem::replace(scratch_bytes, *scratch_bytes + bytes));
        stored.wanted_until = self.loops.first().map_or(self.position, |outermost| outermost.end);
        stored.last_write = None;
        self.release(vreg);
    }

    /// Reads `length` registers of an evicted value, from its register `skip` on.
    pub fn fill(&mut self, vreg: VReg, skip: u8, first: u8, length: u8) {
        let slot = self.spills.stored[vreg].slot.unwrap_or(0);
        for (offset, length) in pieces(length, 4) {
            let (slot, first) = (slot + u32::from(skip + offset) * GRF_BYTES, first + offset);
            self.record(|| Event::Fill { slot, first, length });
            self.scratch.read(slot, first, length, &mut self.out);
            self.spills.has_filled = true;
        }
    }

    pub fn expected_by_loop(&self, vreg: VReg) -> Option<u8> {
        self.loops.last()?.to_restore.iter().rev().find(|entry| entry.0 == vreg).map(|entry| entry.1)
    }

    /// Closes the innermost loop. What lies in the way has been filled in the loop, and so is safe in scratch space.
    pub fn restore_for_next_iteration(&mut self) {
        let expected = self.loops.last_mut().map(|open| core::mem::take(&mut open.to_restore));
        for (vreg, first) in expected.into_iter().flatten() {
            if self.states[vreg].home != Some(first) {
                let size = self.size(vreg);
                self.evict(vreg);
                for register in first..first + size {
                    self.file.owner(register).inspect(|&other| self.evict(other));
                }
                self.fill(vreg, 0, first, size);
                self.place(vreg, first);
            }
        }
        self.loops.pop();
    }

    pub fn insert_stores(&mut self) {
        if !self.spills.has_filled() {
            return;
        }
        let (old, old_events) = (core::mem::take(&mut self.out), self.events.as_mut().map(core::mem::take));
        let mut old_events = old_events.into_iter().flatten().peekable();
        let mut writes = core::mem::take(&mut self.spills.writes).into_iter().peekable();
        for (index, inst) in old.into_iter().enumerate() {
            while let Some((_, event)) =
                old_events.next_if(|entry| entry.0 == 0 && matches!(entry.1, Event::Arrive { .. }))
            {
                self.record(|| event);
            }
            if index == 0 {
                self.out.extend(self.scratch.prologue());
            }
            while let Some(write) = writes.next_if(|write| write.before == index) {
                self.store(&write);
            }
            while let Some((_, event)) = old_events.next_if(|entry| entry.0 == index) {
                self.record(|| event);
            }
            self.out.push(inst);
        }
    }

    fn store(&mut self, write: &Write) {
        let stored = self.spills.stored[write.vreg];
        let Some(slot) = stored.slot.filter(|_| write.needed && write.position <= stored.wanted_until) else { return };
        for (offset, length) in pieces(self.size(write.vreg), self.scratch.longest_write()) {
            let (slot, first) = (slot + u32::from(offset) * GRF_BYTES, write.first + offset);
            self.record(|| Event::Store { slot, first, length });
            self.scratch.write(slot, first, length, &mut self.out);
        }
    }
}
