//! Drops lanes that nothing reads, and lets an instruction write where its result would only be copied.

use super::code::{Code, Form, Node};
use crate::opcode::{Meaning, Type};
use crate::{Mask, Opcode};
use alloc::vec;
use alloc::vec::Vec;
use smallvec::SmallVec;

type PerLane<T> = Vec<[T; 4]>;

pub fn tidy(code: &mut Code) {
    let mut readers: PerLane<u32> = vec![[0; 4]; code.pinned.len()];
    code.nodes.iter().flat_map(Node::reads).for_each(|(register, lane)| readers[register][lane] += 1);
    drop_dead_lanes(&mut code.nodes, &mut readers);
    sink_into_copies(code, &readers);
}

fn is_dead(node: &Node) -> bool {
    node.dst.is_some() && node.mask.0 == 0
}

fn drop_dead_lanes(nodes: &mut Vec<Node>, readers: &mut PerLane<u32>) {
    for node in nodes.iter_mut().rev().filter(|node| node.form != Form::Rigid) {
        let unread: u8 =
            node.writes().filter(|&(register, lane)| readers[register][lane] == 0).map(|(_, lane)| 1 << lane).sum();
        if unread != 0 {
            node.reads().for_each(|(register, lane)| readers[register][lane] -= 1);
            node.mask.0 &= !unread;
            if !is_dead(node) {
                node.reads().for_each(|(register, lane)| readers[register][lane] += 1);
            }
        }
    }
    nodes.retain(|node| !is_dead(node));
}

/// Needs no lane to have several writers in one block. Those that have several at all are the lanes of phis.
fn sink_into_copies(code: &mut Code, readers: &PerLane<u32>) {
    let mut writers: PerLane<u32> = vec![[0; 4]; code.pinned.len()];
    code.nodes.iter().flat_map(Node::writes).for_each(|(register, lane)| writers[register][lane] += 1);
    let mut sinker =
        Sinker { done: Vec::new(), last_write: vec![[None; 4]; writers.len()], block_start: 0, readers, writers };
    for node in core::mem::take(&mut code.nodes) {
        match sinker.sources_of(&node) {
            Some(sources) => sources.into_iter().for_each(|position| sinker.sink(position, &node)),
            None => sinker.push(node),
        }
    }
    code.nodes = sinker.done;
    code.nodes.retain(|node| !is_dead(node));
}

struct Sinker<'a> {
    done: Vec<Node>,
    last_write: PerLane<Option<usize>>,
    block_start: usize,
    readers: &'a PerLane<u32>,
    writers: PerLane<u32>,
}

impl Sinker<'_> {
    fn push(&mut self, node: Node) {
        node.writes().for_each(|(register, lane)| self.last_write[register][lane] = Some(self.done.len()));
        if node.dst.is_none() {
            self.block_start = self.done.len();
        }
        self.done.push(node);
    }

    /// If `copy` is a plain copy of results that are needed nowhere else, the positions of their instructions.
    fn sources_of(&self, copy: &Node) -> Option<SmallVec<[usize; 4]>> {
        let (dst, src) = (copy.dst?, copy.srcs.first()?);
        let is_plain =
            copy.opcode == Opcode::MOV && copy.form == Form::Lanewise && !(copy.saturate || src.negate || src.absolute);
        let is_open = dst.is_direct() && (copy.takes_floats || dst.home.virtual_register().is_some());
        src.address.home.virtual_register().filter(|_| is_plain && is_open)?;
        let mut positions: SmallVec<[usize; 4]> =
            copy.reads().map(|(register, lane)| self.last_write[register][lane]).collect::<Option<_>>()?;
        positions.sort_unstable();
        positions.dedup();
        let can_sink = |&position: &usize| {
            let node = &self.done[position];
            let is_only_copied = |(register, lane): (usize, usize)| {
                let copies = copy.reads().filter(|&read| read == (register, lane)).count();
                self.writers[register][lane] == 1 && self.readers[register][lane] as usize == copies
            };
            let is_unchanged = |(register, lane): (usize, usize)| {
                self.last_write[register][lane] < Some(position)
                    && (positions.len() == 1 || copy.writes().all(|write| write != (register, lane)))
            };
            position >= self.block_start
                && node.form != Form::Rigid
                && (!copy.takes_floats || is_float_arithmetic(node))
                && node.srcs.iter().all(|src| !src.address.home.is_mutable())
                && node.writes().all(is_only_copied)
                && node.reads().all(is_unchanged)
        };
        positions.iter().all(can_sink).then_some(positions)
    }

    fn sink(&mut self, position: usize, copy: &Node) {
        let old = self.done[position].clone();
        self.done[position].mask = Mask(0);
        let mut new = Node { dst: copy.dst, mask: Mask(0), ..old.clone() };
        for (lane, from) in copy
            .mask
            .channels()
            .map(|lane| (lane, copy.srcs[0].lanes[lane] as usize))
            .filter(|&(_, from)| old.mask.has(from))
        {
            new.mask.0 |= 1 << lane;
            if old.form == Form::Lanewise {
                new.srcs.iter_mut().zip(&old.srcs).for_each(|(new, old)| new.lanes[lane] = old.lanes[from]);
            }
        }
        self.push(new);
    }
}

fn is_float_arithmetic(node: &Node) -> bool {
    matches!(
        node.opcode.info().meaning,
        Meaning::Scalar((&[Type::Float], Type::Float), _) | Meaning::Vector(Type::Float, _)
    )
}
