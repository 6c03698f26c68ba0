//! For each virtual register, the stretch of instructions over which it needs a place.
//!
//! The thread runs both arms of a divergent `if`, so a stretch has no holes; and it covers the whole of any loop that
//! it enters from outside.

use crate::mir::{Class, Code, LOOP_START, VRegMap};
use alloc::vec;
use alloc::vec::Vec;
use tepui_isa::Opcode;

/// Positions count instructions from 1. The thread's payload arrives at 0.
#[derive(Clone, Copy)]
pub struct Life {
    pub start: u32,
    pub end: u32,
}

impl Life {
    pub const UNUSED: Self = Self { start: u32::MAX, end: 0 };

    pub fn is_used(self) -> bool {
        self.end != 0
    }
}

pub struct Lives {
    pub of: VRegMap<Life>,
    /// The first and last position of each loop, in order of the first.
    pub loops: Vec<Life>,
}

impl Lives {
    pub fn new(code: &Code) -> Self {
        let loops = find_loops(code);
        let mut of = VRegMap::new(code, Life::UNUSED);
        code.vregs.iter().filter(|(_, info)| info.arrives_in.is_some()).for_each(|(vreg, _)| of[vreg].start = 0);
        code.permanent.iter().for_each(|&vreg| of[vreg].end = u32::MAX);
        let (mut upcoming, mut open) = (loops.iter(), Vec::<Life>::new());
        for (position, mir) in (1..).zip(&code.insts) {
            match mir.inst.op {
                LOOP_START => open.extend(upcoming.next()),
                Opcode::While => drop(open.pop()),
                _ => code.operands(mir, |vreg| {
                    let life = &mut of[vreg];
                    life.start = life.start.min(position);
                    if life.end < position {
                        life.end = open.iter().find(|entered| entered.start > life.start).map_or(position, |it| it.end);
                    }
                }),
            }
        }
        Self { of, loops }
    }

    /// The most registers that are live at once, without the scalars.
    pub fn peak_registers(&self, code: &Code) -> u32 {
        let mut change = vec![0; code.insts.len() + 2];
        for (vreg, info) in code.vregs.iter().filter(|(_, info)| info.class != Class::Scalar) {
            let life = self.of[vreg];
            if life.is_used() {
                change[life.start as usize] += i32::from(info.registers());
                change[(life.end as usize).min(code.insts.len()) + 1] -= i32::from(info.registers());
            }
        }
        let running = change.iter().scan(0, |live, change| {
            *live += change;
            Some(*live)
        });
        running.max().unwrap_or(0) as u32
    }
}

fn find_loops(code: &Code) -> Vec<Life> {
    let (mut loops, mut open) = (Vec::<Life>::new(), Vec::new());
    for (position, mir) in (1..).zip(&code.insts) {
        if mir.inst.op == LOOP_START {
            open.push(loops.len());
            loops.push(Life { start: position, end: position });
        } else if mir.inst.op == Opcode::While
            && let Some(index) = open.pop()
        {
            loops[index].end = position;
        }
    }
    loops
}
