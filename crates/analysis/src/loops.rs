//! Finds loops by their backward jumps.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use tepui_isa::{Detail, Kernel, Opcode};

/// The instructions of each loop. Every `while` closes one; of other jumps back to one place, only the last does.
pub fn find(kernel: &Kernel) -> Vec<RangeInclusive<usize>> {
    let mut starts = BTreeSet::new();
    let closed_by = |(end, inst): (usize, &tepui_isa::Inst)| {
        let Detail::Jump { jip: back @ ..=0, .. } = inst.detail else { return None };
        let start = kernel.jump_target(end, back)?;
        (starts.insert(start) || inst.op == Opcode::While).then_some(start..=end)
    };
    kernel.insts.iter().enumerate().rev().filter_map(closed_by).collect()
}
