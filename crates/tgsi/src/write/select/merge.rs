//! Merges scalar work into vector instructions as it arrives.
//!
//! Two scalars of one block share an instruction if they have the same opcode and take each source from the same
//! register. The later one can then always move up to the earlier, as every lane of a register is ready at once.
//! Opcodes that compute one lane at a time share a register instead, so that what reads them can merge again.

use crate::write::code::{Address, Code, Form, Home, Node, Operand, Word};
use crate::{File, Mask, Opcode};
use alloc::vec::Vec;
use hashbrown::HashMap;
use smallvec::SmallVec;

/// What the lanes of one register have in common.
#[derive(PartialEq, Eq, Hash)]
struct Kinship {
    opcode: Opcode,
    saturate: bool,
    precise: bool,
    /// Their lanes are blank.
    sources: SmallVec<[Operand; 3]>,
    /// For reads of what can be written: how many writes came before.
    writes: u32,
}

struct Group {
    home: Home,
    /// Where its first instruction is.
    anchor: usize,
    /// The operands of each lane.
    lanes: SmallVec<[SmallVec<[Operand; 3]>; 4]>,
}

#[derive(Default)]
pub struct Merger {
    /// Each with the position that it moves up to.
    nodes: Vec<(usize, Node)>,
    pinned: Vec<bool>,
    /// In this block.
    groups: HashMap<Kinship, SmallVec<[Group; 1]>>,
    copies: Vec<(Operand, Home)>,
    writes: u32,
}

impl Merger {
    pub fn finish(mut self) -> Code {
        self.nodes.sort_by_key(|entry| entry.0);
        Code { nodes: self.nodes.into_iter().map(|entry| entry.1).collect(), pinned: self.pinned }
    }

    pub fn register(&mut self, pinned: bool) -> Home {
        self.pinned.push(pinned);
        Home::Virtual(self.pinned.len() as u32 - 1)
    }

    pub fn is_pinned(&self, home: Home) -> bool {
        home.virtual_register().map_or(home != Home::Immediate, |register| self.pinned[register])
    }

    pub fn push(&mut self, node: Node) {
        self.nodes.push((self.nodes.len(), node));
    }

    /// An instruction without a result, which nothing moves across.
    pub fn control(&mut self, opcode: Opcode, source: Option<Word>) {
        self.groups.clear();
        self.copies.clear();
        self.push(Node::rigid(opcode, source.map(Operand::from)));
    }

    /// One lane of `node`, whose operands are the same in every entry unless its form is replicated.
    pub fn lane(&mut self, node: Node) -> Word {
        let kinship = self.kinship(&node);
        let groups = self.groups.entry(kinship).or_default();
        for group in groups.iter() {
            if let Some(lane) = group.lanes.iter().position(|operands| *operands == node.srcs) {
                return group.home.word(lane as u32);
            }
        }
        if groups.last().is_none_or(|group| group.lanes.len() == 4) {
            self.pinned.push(false);
            // Finding an old lane saves little, and would take long in a long list.
            groups.truncate(4);
            groups.push(Group {
                home: Home::Virtual(self.pinned.len() as u32 - 1),
                anchor: self.nodes.len(),
                lanes: SmallVec::new(),
            });
        }
        let group = groups.last_mut().expect("one was just made");
        let lane = group.lanes.len();
        group.lanes.push(node.srcs.clone());
        if lane > 0 && node.form == Form::Lanewise {
            add_lane(&mut self.nodes[group.anchor].1, lane, &node.srcs);
        } else {
            self.nodes.push((group.anchor, node.writing(group.home, Mask(1 << lane))));
        }
        group.home.word(lane as u32)
    }

    fn kinship(&self, node: &Node) -> Kinship {
        let file = |src: &Operand| src.address.home.register().map(|register| register.file);
        let blank = |src: &Operand| match file(src) {
            // The rows of a matrix are as ready as immediates are.
            Some(File::Constant | File::Input) if node.form == Form::Replicated => Word::immediate(0).into(),
            _ => Operand { lanes: [0; 4], ..*src },
        };
        let is_mutable = node.srcs.iter().any(|src| src.address.home.is_mutable());
        let Node { opcode, saturate, precise, .. } = *node;
        Kinship {
            opcode,
            saturate,
            precise,
            sources: node.srcs.iter().map(blank).collect(),
            writes: if is_mutable { self.writes } else { 0 },
        }
    }

    pub fn op<const N: usize>(&mut self, opcode: Opcode, sources: [Word; N]) -> Word {
        self.lane(Node::new(opcode, Form::Lanewise, sources.map(Operand::from)))
    }

    pub fn unmodified(&mut self, word: Word) -> Word {
        if word.is_modified() { self.op(Opcode::MOV, [word]) } else { word }
    }

    /// A copy of a channel that is indexed, or that can change.
    pub fn fetch(&mut self, address: Address, channel: u32) -> Word {
        self.lane(Node::new(Opcode::MOV, Form::Lanewise, [Operand { lanes: [channel; 4], ..address.whole() }]))
    }

    /// A rigid copy, which the rest of the block shares unless it is of an output.
    pub fn copy_once(&mut self, source: Operand, mask: Mask) -> Home {
        if let Some(&(_, home)) = self.copies.iter().find(|copy| copy.0 == source && !source.address.home.is_mutable())
        {
            return home;
        }
        let home = self.register(true);
        self.push(Node::rigid(Opcode::MOV, [source]).writing(home, mask));
        self.copies.push((source, home));
        home
    }

    /// Copies to a channel of an array or an output, in the last instruction if that does the same and `may_merge`.
    pub fn store(&mut self, dst: Address, channel: usize, word: Word, may_merge: bool) {
        self.writes += 1;
        let (source, position) = (Operand::from(word), self.nodes.len().saturating_sub(1));
        let continues = |last: &Node| {
            last.dst == Some(dst)
                && last.form == Form::Lanewise
                && Operand { lanes: source.lanes, ..last.srcs[0] } == source
        };
        match self.nodes.last_mut() {
            Some((anchor, last)) if may_merge && *anchor == position && continues(last) => {
                add_lane(last, channel, &[source])
            }
            _ => self.push(Node::new(Opcode::MOV, Form::Lanewise, [source]).writing(dst, Mask(1 << channel))),
        }
    }

    /// Copies words to lanes of a register, with one instruction for each register that they come from.
    pub fn copy(&mut self, dst: Home, words: &[(usize, Word)], takes_floats: bool) {
        let first = self.nodes.len();
        for &(lane, word) in words {
            let is_kin = |node: &&mut Node| {
                (node.srcs[0].address.home, node.srcs[0].negate, node.srcs[0].absolute) == word.family()
            };
            match self.nodes[first..].iter_mut().map(|entry| &mut entry.1).find(is_kin) {
                Some(node) => add_lane(node, lane, &[word.into()]),
                None => self.push(Node {
                    takes_floats,
                    ..Node::new(Opcode::MOV, Form::Lanewise, [word.into()]).writing(dst, Mask(1 << lane))
                }),
            }
        }
    }

    /// One operand that has these words. Entries that do not matter are `None`, and not all are.
    pub fn gather(&mut self, words: [Option<Word>; 4]) -> Operand {
        let first = words.iter().flatten().next().copied().unwrap_or(Word::immediate(0));
        if words.iter().flatten().all(|word| word.family() == first.family() && !word.is_modified()) {
            return Operand { lanes: words.map(|word| word.unwrap_or(first).lane), ..first.into() };
        }
        let home = self.register(false);
        let present: SmallVec<[(usize, Word); 4]> =
            words.iter().enumerate().filter_map(|(lane, word)| Some((lane, (*word)?))).collect();
        self.copy(home, &present, false);
        let lanes = [0, 1, 2, 3].map(|lane| if words[lane].is_some() { lane } else { present[0].0 } as u32);
        Operand { lanes, ..Address::from(home).whole() }
    }
}

fn add_lane(node: &mut Node, lane: usize, operands: &[Operand]) {
    node.mask.0 |= 1 << lane;
    node.srcs.iter_mut().zip(operands).for_each(|(src, operand)| src.lanes[lane] = operand.lanes[0]);
}
