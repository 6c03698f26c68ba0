//! Spells out allocated code: swizzles, immediates, address registers and labels.

use super::allocate::Allocation;
use super::code::{Address, Code, Form, Home, Node, Operand, Word};
use crate::*;
use alloc::vec::Vec;
use smallvec::SmallVec;

#[derive(Default)]
pub struct Body {
    pub instructions: Vec<Instruction>,
    immediates: Vec<SmallVec<[u32; 4]>>,
}

struct Emitter<'a> {
    body: Body,
    allocation: &'a Allocation,
    /// What each address register holds. virglrenderer expects indices in 0, outer ones in 1, and resources in 2.
    addresses: [Option<Word>; 3],
    /// The instructions whose labels are still to come.
    open: Vec<usize>,
}

pub fn instructions(code: &Code, allocation: &Allocation) -> Body {
    let mut emitter = Emitter { body: Body::default(), allocation, addresses: [None; 3], open: Vec::new() };
    code.nodes.iter().for_each(|node| emitter.node(node));
    emitter.body
}

impl Body {
    /// Adds the last declarations, the immediates and the instructions.
    pub fn finish(self, allocation: &Allocation, items: &mut Vec<Item>) {
        if let Some(last) = allocation.temporaries.clone().next_back() {
            items.push(Item::Declaration(Declaration::new(File::Temporary, allocation.temporaries.start, last)));
        }
        let loads = self.instructions.iter().filter(|it| it.opcode == Opcode::UARL);
        let last_address = loads.map(|it| it.dsts[0].register.index.base as u16).max();
        items.extend(last_address.map(|last| Item::Declaration(Declaration::new(File::Address, 0, last))));
        // virglrenderer prints FLT32 with too few digits to keep every bit.
        items.extend(self.immediates.into_iter().map(|mut words| {
            words.resize(4, 0);
            Item::Immediate(Immediate { ty: ImmediateType::Uint32, words })
        }));
        items.extend(self.instructions.into_iter().map(Item::Instruction));
    }

    /// An immediate that has these words, and the swizzle that picks them.
    fn immediate(&mut self, words: [u32; 4]) -> (i16, [u8; 4]) {
        let missing = |known: &[u32]| {
            (0..4).filter(|&at| !known.contains(&words[at]) && !words[..at].contains(&words[at])).count()
        };
        let fits = self.immediates.iter().enumerate().filter(|(_, known)| known.len() + missing(known) <= 4);
        let index = fits.min_by_key(|(_, known)| missing(known)).map_or(self.immediates.len(), |(index, _)| index);
        self.immediates.resize(self.immediates.len().max(index + 1), SmallVec::new());
        let known = &mut self.immediates[index];
        let swizzle = words.map(|word| {
            known.iter().position(|&other| other == word).unwrap_or_else(|| {
                known.push(word);
                known.len() - 1
            }) as u8
        });
        (index as i16, swizzle)
    }
}

impl Emitter<'_> {
    fn channel(&self, home: Home, lane: usize) -> usize {
        home.virtual_register().map_or(lane, |register| self.allocation.homes[register].1[lane].into())
    }

    fn node(&mut self, node: &Node) {
        let mut it = node.instruction();
        // Which entry of the operands each channel takes. Unwritten channels repeat a written one.
        let mut entries = [0, 1, 2, 3];
        if let Some(dst) = node.dst {
            let mask = Mask(node.mask.channels().map(|lane| 1 << self.channel(dst.home, lane)).sum());
            if node.form == Form::Lanewise {
                entries = [node.mask.channels().next().unwrap_or(0); 4];
                node.mask.channels().for_each(|lane| entries[self.channel(dst.home, lane)] = lane);
            }
            it.dsts.push(Dst { register: self.register(dst), mask });
        }
        for src in &node.srcs {
            let src = self.source(Operand { lanes: entries.map(|entry| src.lanes[entry]), ..*src });
            it.srcs.push(src);
        }
        let offsets = node.has_offset.then(|| it.srcs.pop()).flatten().into_iter().collect();
        it.texture = node.target.map(|target| Texture { target, returns: None, offsets });
        self.push(it);
        let is_stale = |word: &mut Word| node.dst.is_none_or(|dst| dst.home == word.home);
        self.addresses.iter_mut().for_each(|address| _ = address.take_if(is_stale));
    }

    fn push(&mut self, mut it: Instruction) {
        let instructions = &mut self.body.instructions;
        if it.opcode == Opcode::ENDIF && instructions.last().is_some_and(|last| last.opcode == Opcode::ELSE) {
            // The UIF's label already has this position.
            instructions.pop();
            self.open.pop();
        } else if matches!(it.opcode, Opcode::ELSE | Opcode::ENDIF | Opcode::ENDLOOP) {
            let (opener, here) = (self.open.pop().expect("brackets match"), instructions.len());
            instructions[opener].label = Some(here as u32);
            it.label = (it.opcode == Opcode::ENDLOOP).then_some(opener as u32);
        }
        if matches!(it.opcode, Opcode::UIF | Opcode::ELSE | Opcode::BGNLOOP) {
            self.open.push(instructions.len());
        }
        instructions.push(it);
    }

    fn source(&mut self, Operand { address, lanes, negate, absolute }: Operand) -> Src {
        let (register, swizzle) = if address.home == Home::Immediate {
            let (index, swizzle) = self.body.immediate(lanes);
            (Register::new(File::Immediate, index), swizzle)
        } else {
            (self.register(address), lanes.map(|lane| self.channel(address.home, lane as usize) as u8))
        };
        Src { register, swizzle, absolute, negate }
    }

    fn register(&mut self, Address { home, outer, index, array }: Address) -> Register {
        let temporary =
            || Register::new(File::Temporary, home.virtual_register().map_or(0, |it| self.allocation.homes[it].0));
        let mut register = home.register().unwrap_or_else(temporary);
        let is_resource = matches!(register.file, File::Sampler | File::Image | File::Buffer);
        register.index.indirect =
            index.map(|word| Indirect { array, ..self.load_address(if is_resource { 2 } else { 0 }, word) });
        if let Some(first) = &mut register.outer {
            first.indirect = outer.map(|word| self.load_address(1, word));
        }
        register
    }

    fn load_address(&mut self, index: i16, word: Word) -> Indirect {
        if self.addresses[index as usize].replace(word) != Some(word) {
            let mut it = Instruction::new(Opcode::UARL);
            it.dsts.push(Dst { register: Register::new(File::Address, index), mask: Mask(1) });
            it.srcs.push(self.source(word.into()));
            self.push(it);
        }
        Indirect { file: File::Address, index, channel: 0, array: 0 }
    }
}
