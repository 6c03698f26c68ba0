//! Gives each lane of each virtual register a channel of a temporary, by linear scan. Short vectors share temporaries.

use super::code::{Code, Form};
use crate::Opcode;
use crate::error::{Outcome, inexpressible};
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

pub struct Allocation {
    /// For each virtual register, its temporary and the channel of each lane.
    pub homes: Vec<(i16, [u8; 4])>,
    pub temporaries: Range<u16>,
}

/// Positions count half instructions: instruction `n` reads at `2n + 1` and writes at `2n + 2`. 0 is never.
#[derive(Clone, Copy, Default)]
struct Life {
    start: usize,
    ends: [usize; 4],
}

pub fn allocate(code: &Code, first: u32) -> Outcome<Allocation> {
    let lives = lives(code);
    let mut order: Vec<usize> = (0..lives.len()).filter(|&register| lives[register].start != 0).collect();
    order.sort_by_key(|&register| lives[register].start);
    let mut homes = vec![(0, [0; 4]); lives.len()];
    let mut busy_until: Vec<[usize; 4]> = Vec::new();
    for register in order {
        let (life, pinned) = (&lives[register], code.pinned[register]);
        let fitting =
            busy_until.iter().enumerate().find_map(|(temporary, busy)| Some((temporary, fit(life, pinned, busy)?)));
        let (temporary, channels) = fitting.unwrap_or_else(|| {
            busy_until.push([0; 4]);
            (busy_until.len() - 1, [0, 1, 2, 3])
        });
        for (end, channel) in life.ends.into_iter().zip(channels).filter(|&(end, _)| end != 0) {
            busy_until[temporary][usize::from(channel)] = end;
        }
        homes[register] = ((first as usize + temporary) as i16, channels);
    }
    match i16::try_from(first as usize + busy_until.len()) {
        Ok(end) => Ok(Allocation { homes, temporaries: first as u16..end as u16 }),
        Err(_) => Err(inexpressible!("more than {} temporaries", i16::MAX)),
    }
}

fn fit(life: &Life, pinned: bool, busy_until: &[usize; 4]) -> Option<[u8; 4]> {
    let is_free = |channel: &usize| busy_until[*channel] < life.start;
    let (mut free, mut channels) = ((0..4).filter(is_free), [0; 4]);
    for lane in (0..4).filter(|&lane| life.ends[lane] != 0) {
        channels[lane] = if pinned { Some(lane).filter(is_free)? } else { free.next()? } as u8;
    }
    Some(channels)
}

fn lives(code: &Code) -> Vec<Life> {
    let mut lives = vec![Life::default(); code.pinned.len()];
    // For each open loop, where it starts, and the older lanes that it names and so keeps to its end.
    let mut loops: Vec<(usize, Vec<(usize, usize)>)> = Vec::new();
    for (node, read) in code.nodes.iter().zip((1..).step_by(2)) {
        // virglrenderer makes several statements of some rigid instructions, so their results avoid their sources.
        let write = if node.form == Form::Rigid { read } else { read + 1 };
        for ((register, lane), position) in node.reads().map(|it| (it, read)).chain(node.writes().map(|it| (it, write)))
        {
            let life = &mut lives[register];
            life.start = if life.start == 0 { position } else { life.start };
            life.ends[lane] = position;
            if let Some((_, kept)) = loops.iter_mut().find(|(start, _)| *start > life.start) {
                kept.push((register, lane));
            }
        }
        match node.opcode {
            Opcode::BGNLOOP => loops.push((read, Vec::new())),
            Opcode::ENDLOOP => loops
                .pop()
                .into_iter()
                .flat_map(|open| open.1)
                .for_each(|(register, lane)| lives[register].ends[lane] = read),
            _ => {}
        }
    }
    lives
}
