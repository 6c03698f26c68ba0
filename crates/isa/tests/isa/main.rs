//! Instructions: their text, their bits, their rules and their costs.

mod access;
mod mutation;
mod random;
mod rules;
mod syntax;

use tepui_isa::{Assembly, Compaction, Inst, Kernel, Target};

const SKL: Target = Target::Skl;

fn kernel(text: &str) -> Kernel {
    kernel_for(SKL, text)
}

fn kernel_for(target: Target, text: &str) -> Kernel {
    Assembly::parse(target, text, Compaction::Marked).unwrap_or_else(|error| panic!("{text}: {error}")).kernel
}

fn inst(text: &str) -> Inst {
    kernel(text).insts[0]
}
