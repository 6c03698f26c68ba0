//! Random structured control flow, against a walk through the same blocks that knows nothing of structure.
//!
//! A word is threaded through the blocks in SSA form, with a phi only where branches join. So values are also used far
//! outside the constructs that define them.

use crate::{assemble, harness};
use fastrand::Rng;
use std::fmt::Write;

/// Loops stop repeating after so many blocks.
const FUEL: u32 = 200;

#[derive(Clone, Default)]
enum End {
    #[default]
    Return,
    Branch(usize),
    /// On a bit of the word.
    Choose([usize; 2]),
    /// The first while there is fuel.
    Repeat([usize; 2]),
    Constant(bool, [usize; 2]),
    /// On three bits of the word. The default is last.
    Switch(Vec<usize>),
}

#[derive(Clone, Default)]
struct Block {
    end: End,
    merge: String,
    calls_next_function: bool,
}

impl Block {
    fn successors(&self) -> &[usize] {
        match &self.end {
            End::Return => &[],
            End::Branch(to) => std::slice::from_ref(to),
            End::Choose(to) | End::Repeat(to) | End::Constant(_, to) => to,
            End::Switch(to) => to,
        }
    }
}

struct Generator<'a> {
    rng: &'a mut Rng,
    blocks: Vec<Block>,
}

impl Generator<'_> {
    fn block(&mut self) -> usize {
        self.blocks.push(Block { calls_next_function: self.rng.u8(..10) == 0, ..Block::default() });
        self.blocks.len() - 1
    }

    /// Makes code that goes on at `next` unless it jumps to one of `exits`, and returns its first block.
    fn sequence(&mut self, depth: u8, next: usize, exits: &[usize]) -> usize {
        if self.rng.u8(..5) == 0 {
            return next;
        }
        let (first, exit) = (self.block(), self.rng.choice(exits).copied());
        self.blocks[first].end = match (self.rng.u8(..if depth == 0 { 6 } else { 16 }), exit) {
            (0, _) => End::Return,
            (1, Some(exit)) => End::Branch(exit),
            (2, Some(exit)) => End::Choose(self.pair_with(exit, depth.saturating_sub(1), next, exits)),
            (..6, _) => End::Branch(next),
            (kind, _) => {
                let (merge, rest) = (self.block(), self.sequence(depth - 1, next, exits));
                self.blocks[merge].end = End::Branch(rest);
                self.blocks[first].merge = format!("SelectionMerge %b{merge} 0");
                match kind {
                    ..11 => End::Choose([0; 2].map(|_| self.sequence(depth - 1, merge, exits))),
                    11..13 => self.switch(depth - 1, merge, exits),
                    _ => self.repeat(depth - 1, first, merge),
                }
            }
        };
        first
    }

    fn pair_with(&mut self, exit: usize, depth: u8, next: usize, exits: &[usize]) -> [usize; 2] {
        let mut pair = [exit, self.sequence(depth, next, exits)];
        self.rng.shuffle(&mut pair);
        pair
    }

    fn switch(&mut self, depth: u8, merge: usize, exits: &[usize]) -> End {
        let (exits, mut cases) = ([exits, &[merge]].concat(), vec![merge]);
        for _ in 0..if self.rng.u8(..20) == 0 { 20 } else { self.rng.usize(1..5) } {
            let (case, next) = (self.block(), if self.rng.u8(..3) == 0 { cases[cases.len() - 1] } else { merge });
            self.blocks[case].end = End::Branch(self.sequence(depth.min(2), next, &exits));
            cases.push(case);
        }
        cases.drain(..usize::from(self.rng.bool()));
        self.rng.shuffle(&mut cases);
        End::Switch(cases)
    }

    fn repeat(&mut self, depth: u8, header: usize, merge: usize) -> End {
        let continuing = self.block();
        self.blocks[header].merge = format!("LoopMerge %b{merge} %b{continuing} 0");
        self.blocks[continuing].end = match self.rng.u8(..4) {
            0 => End::Constant(false, [header, merge]),
            _ => End::Repeat([header, merge]),
        };
        match self.rng.bool() {
            true => End::Choose(self.pair_with(merge, depth, continuing, &[merge, continuing])),
            false => End::Branch(self.sequence(depth, continuing, &[merge, continuing])),
        }
    }
}

/// Block 0 is the entry.
fn function(rng: &mut Rng, depth: u8) -> Vec<Block> {
    let mut generator = Generator { rng, blocks: vec![Block::default(); 2] };
    generator.blocks[0].end = End::Branch(generator.sequence(depth, 1, &[]));
    generator.blocks
}

fn walk(functions: &[Vec<Block>], mut word: u32, spent: &mut u32) -> u32 {
    let mut at = 0;
    loop {
        let block = &functions[0][at];
        if block.calls_next_function && functions.len() > 1 {
            word = walk(&functions[1..], word, spent);
        }
        (word, *spent) = (word.wrapping_mul(1_664_525).wrapping_add(2 * at as u32 + 1), *spent + 1);
        at = match &block.end {
            End::Return => return word,
            End::Branch(to) => *to,
            End::Choose(to) => to[usize::from(word >> 31 == 0)],
            End::Repeat(to) => to[usize::from(*spent >= FUEL)],
            End::Constant(truth, to) => to[usize::from(!truth)],
            End::Switch(to) => to[((word >> 29) as usize).min(to.len() - 1)],
        };
    }
}

fn write_function(text: &mut String, number: usize, blocks: &[Block], has_next: bool) {
    let mut code = "%f = Function %uint 0 %unary; %bargument = FunctionParameter %uint\n".to_string();
    for (at, block) in blocks.iter().enumerate() {
        let sources: Vec<_> = (0..blocks.len()).filter(|&from| blocks[from].successors().contains(&at)).collect();
        let arrival = match sources[..] {
            [] => "CopyObject %uint %bargument".into(),
            [only] => format!("CopyObject %uint %bword{only}"),
            _ => sources.iter().fold("Phi %uint".into(), |phi: String, from| format!("{phi} %bword{from} %b{from}")),
        };
        let called = if block.calls_next_function && has_next { "FunctionCall %uint %g" } else { "CopyObject %uint" };
        let labels = |to: &[usize; 2]| format!("%b{} %b{}", to[0], to[1]);
        let end = match &block.end {
            End::Return => format!("ReturnValue %bword{at}"),
            End::Branch(to) => format!("Branch %b{to}"),
            End::Choose(to) => format!("BranchConditional %bbit{at} {}", labels(to)),
            End::Repeat(to) => format!("BranchConditional %bfuel{at} {}", labels(to)),
            End::Constant(truth, to) => format!("BranchConditional %{truth} {}", labels(to)),
            End::Switch(to) => {
                let cases = to[..to.len() - 1].iter().enumerate().map(|(literal, to)| format!(" {literal} %b{to}"));
                format!("Switch %bbits{at} %b{}{}", to[to.len() - 1], cases.collect::<String>())
            }
        };
        writeln!(
            code,
            "%b{at} = Label; %bin{at} = {arrival}; %bcalled{at} = {called} %bin{at}
            %bproduct{at} = IMul %uint %bcalled{at} %factor; %bword{at} = IAdd %uint %bproduct{at} %odd{at}
            %bold{at} = Load %uint %spent; %bnew{at} = IAdd %uint %bold{at} %1; Store %spent %bnew{at}
            %bfuel{at} = ULessThan %bool %bnew{at} %fuel; %bbit{at} = SLessThan %bool %bword{at} %0
            %bbits{at} = ShiftRightLogical %uint %bword{at} %29; {}; {end}",
            block.merge
        )
        .unwrap();
    }
    let own = code.replace("%bool", "%Bool").replace("%b", &format!("%f{number}_")).replace("%Bool", "%bool");
    *text += &own.replace("%f ", &format!("%f{number} ")).replace("%g ", &format!("%f{} ", number + 1));
    *text += "FunctionEnd\n";
}

pub fn module(seed: u64) -> (Vec<u8>, impl Fn(u32) -> u32) {
    let mut rng = Rng::with_seed(seed);
    let functions = [4, 3].map(|depth| function(&mut rng, depth));
    let mut text = String::new();
    (0..2).for_each(|number| write_function(&mut text, number, &functions[number], number == 0));
    let odds =
        (0..functions[0].len().max(functions[1].len())).map(|at| format!("%odd{at} = Constant %uint {};", 2 * at + 1));
    let declarations = format!(
        "%unary = TypeFunction %uint %uint; %factor = Constant %uint 1664525; %29 = Constant %uint 29; {}
        %fuel = Constant %uint {FUEL}; %to_private = TypePointer Private %uint; %spent = Variable %to_private Private %0",
        odds.collect::<String>()
    );
    let body = "%seed = BitReverse %uint %i; %word = FunctionCall %uint %f0 %seed; %steps = Load %uint %spent
        %result = BitwiseXor %uint %word %steps;";
    let expected = move |invocation: u32| {
        let mut spent = 0;
        walk(&functions, invocation.reverse_bits(), &mut spent) ^ spent
    };
    (assemble::compute(&declarations, body, &text), expected)
}

#[test]
fn every_path_is_kept() {
    for seed in 0..400 {
        let (module, expected) = module(seed);
        assert_eq!(harness::results(&module), (0..8).map(expected).collect::<Vec<_>>(), "seed {seed}");
    }
}
