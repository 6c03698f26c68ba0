//! Checks an allocation by symbolic dataflow, after regalloc2's checker: follows which virtual register each register
//! and scratch slot holds, along every jump that the thread can take, and fails a read that may find anything else.

use crate::jumps::find_jumps;
use crate::mir::{Code, VReg};
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use cranelift_entity::EntityRef;
use tepui_isa::{GRF_BYTES, GRF_COUNT, Inst, Opcode};

/// What the allocator claims an instruction does. Lengths count registers, and slots bytes.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// From the payload, or with no contents yet.
    Arrive {
        vreg: VReg,
        first: u8,
    },
    Read {
        vreg: VReg,
        skip: u8,
        first: u8,
        length: u8,
    },
    /// Unless it is new, the write keeps some of what was there.
    Write {
        vreg: VReg,
        first: u8,
        is_new: bool,
    },
    Clobber {
        first: u8,
        length: u8,
    },
    Copy {
        from: u8,
        to: u8,
        length: u8,
    },
    Store {
        slot: u32,
        first: u8,
        length: u8,
    },
    Fill {
        slot: u32,
        first: u8,
        length: u8,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Unborn,
    /// It has no contents yet, so any place will do for it.
    Declared,
    Written,
}

#[derive(Clone, PartialEq)]
struct Knowledge {
    /// A place, a virtual register, and which register of it lies there. Places from `GRF_COUNT` up are scratch slots.
    holds: BTreeSet<(u32, VReg, u8)>,
    /// The oldest on any path here.
    ages: Vec<Age>,
}

impl Knowledge {
    fn is_written(&self, vreg: VReg) -> bool {
        self.ages[vreg.index()] == Age::Written
    }

    fn meet(&mut self, other: &Self) {
        let theirs: Vec<_> = other.holds.iter().filter(|entry| !self.is_written(entry.1)).collect();
        self.holds.retain(|entry| other.holds.contains(entry) || !other.is_written(entry.1));
        self.holds.extend(theirs);
        self.ages.iter_mut().zip(&other.ages).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
    }

    /// Without what was born since `entry`, which neither the next iteration of a loop inherits, nor the end of an arm
    /// that all lanes have left.
    fn carried_over(mut self, entry: &Self) -> Self {
        self.holds.retain(|held| entry.ages[held.1.index()] != Age::Unborn);
        self.ages
            .iter_mut()
            .zip(&entry.ages)
            .filter(|(_, at_entry)| **at_entry == Age::Unborn)
            .for_each(|(age, _)| *age = Age::Unborn);
        self
    }

    fn contents(&self, place: u32) -> Vec<(u32, VReg, u8)> {
        self.holds.range((place, VReg::new(0), 0)..(place + 1, VReg::new(0), 0)).copied().collect()
    }

    fn clobber(&mut self, first: u32, length: u8) {
        for entry in (first..first + u32::from(length)).flat_map(|place| self.contents(place)).collect::<Vec<_>>() {
            self.holds.remove(&entry);
        }
    }

    fn transfer(&mut self, from: u32, to: u32, length: u8) {
        let moved: Vec<_> = (from..from + u32::from(length)).flat_map(|place| self.contents(place)).collect();
        self.clobber(to, length);
        self.holds.extend(moved.into_iter().map(|(place, vreg, piece)| (place - from + to, vreg, piece)));
    }

    fn expect(&self, vreg: VReg, skip: u8, first: u8, length: u8) -> Result<(), String> {
        let holds = |offset: u8| self.holds.contains(&(u32::from(first + offset), vreg, skip + offset));
        match (0..length).find(|&offset| self.is_written(vreg) && !holds(offset)) {
            Some(offset) => Err(format!("r{} may not hold {vreg}", first + offset)),
            None => Ok(()),
        }
    }

    fn set_age(&mut self, vreg: VReg, age: Age) {
        if core::mem::replace(&mut self.ages[vreg.index()], age) == Age::Written {
            self.holds.retain(|entry| entry.1 != vreg);
        }
    }

    fn apply(&mut self, code: &Code, event: Event) -> Result<(), String> {
        let slot_place = |slot: u32| GRF_COUNT + slot / GRF_BYTES;
        match event {
            Event::Read { vreg, skip, first, length } => self.expect(vreg, skip, first, length)?,
            Event::Arrive { vreg, .. } if code.vregs[vreg].arrives_in.is_none() => self.set_age(vreg, Age::Declared),
            Event::Arrive { vreg, first } | Event::Write { vreg, first, .. } => {
                let length = code.vregs[vreg].registers();
                if let Event::Write { is_new: false, .. } = event {
                    self.expect(vreg, 0, first, length)?;
                }
                self.set_age(vreg, Age::Written);
                self.clobber(first.into(), length);
                self.holds.extend((0..length).map(|offset| (u32::from(first + offset), vreg, offset)));
            }
            Event::Clobber { first, length } => self.clobber(first.into(), length),
            Event::Copy { from, to, length } => self.transfer(from.into(), to.into(), length),
            Event::Store { slot, first, length } => self.transfer(first.into(), slot_place(slot), length),
            Event::Fill { slot, first, length } => self.transfer(slot_place(slot), first.into(), length),
        }
        Ok(())
    }
}

pub fn check(code: &Code, insts: &[Inst], events: &[(usize, Event)]) -> Result<(), String> {
    let jumps = find_jumps(insts);
    let mut back_edges = BTreeMap::<usize, Knowledge>::new();
    loop {
        let mut known = Knowledge { holds: BTreeSet::new(), ages: vec![Age::Unborn; code.vregs.len()] };
        let (mut arriving, mut loop_entries) = (BTreeMap::<usize, Knowledge>::new(), BTreeMap::new());
        let (mut events, mut jumps) = (events.iter().peekable(), jumps.iter().peekable());
        let (mut settled, mut arm_entries) = (true, Vec::new());
        for (index, inst) in insts.iter().enumerate() {
            arriving.remove(&index).inspect(|other| known.meet(other));
            while let Some(&(_, event)) = events.next_if(|entry| entry.0 == index) {
                known.apply(code, event).map_err(|found| format!("at instruction {index}, {found}"))?;
            }
            if inst.op == crate::mir::LOOP_START {
                loop_entries.insert(index, known.clone());
                back_edges.get(&index).inspect(|other| known.meet(other));
            }
            if matches!(inst.op, Opcode::Else | Opcode::Endif) {
                arm_entries.pop();
            }
            if matches!(inst.op, Opcode::If | Opcode::Else) {
                arm_entries.push(known.clone());
            }
            let Some(jump) = jumps.next_if(|jump| jump.from == index) else { continue };
            match inst.op {
                Opcode::While => {
                    let carried = loop_entries.remove(&jump.jip).map(|entry| known.clone().carried_over(&entry));
                    settled &= back_edges.get(&jump.jip) == carried.as_ref();
                    back_edges.extend(carried.map(|carried| (jump.jip, carried)));
                }
                // Once every lane has halted, nothing that the thread still reads has an effect.
                _ if insts[jump.jip].op == Opcode::Halt && !is_nested(insts, jump.jip) => {}
                // No lane is left for another iteration.
                _ if insts[jump.jip].op == Opcode::While => arrive(&mut arriving, jump.jip + 1, &known),
                Opcode::Endif | Opcode::Break if matches!(insts[jump.jip].op, Opcode::Else | Opcode::Endif) => {
                    let entry = arm_entries.last().unwrap_or(&known);
                    arrive(&mut arriving, jump.jip, &known.clone().carried_over(entry));
                }
                _ => arrive(&mut arriving, jump.jip, &known),
            }
        }
        if settled {
            return Ok(());
        }
    }
}

fn is_nested(insts: &[Inst], index: usize) -> bool {
    let count = |ops: [Opcode; 2]| insts[..index].iter().filter(|inst| ops.contains(&inst.op)).count();
    count([Opcode::If, crate::mir::LOOP_START]) > count([Opcode::Endif, Opcode::While])
}

fn arrive(arriving: &mut BTreeMap<usize, Knowledge>, target: usize, known: &Knowledge) {
    arriving.entry(target).and_modify(|others| others.meet(known)).or_insert_with(|| known.clone());
}
