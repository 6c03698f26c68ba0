//! The control flow graph of a kernel, as one lane sees it. The thread as a whole runs through both arms of an `if`.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use tepui_isa::{Detail, Kernel, Opcode};

/// Instructions that a lane enters only at the first and leaves only at the last.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub insts: Range<usize>,
    /// Whether a lane can go on to the next block.
    pub falls_through: bool,
    /// The block that it can jump to instead.
    pub jump: Option<usize>,
}

/// In the order of the code.
pub fn blocks(kernel: &Kernel) -> Vec<Block> {
    let count = kernel.insts.len();
    let jumps: Vec<_> = (0..count).map(|index| destination(kernel, index).filter(|&to| to < count)).collect();
    let mut is_start = vec![false; count + 1];
    (is_start[0], is_start[count]) = (true, true);
    for (from, &to) in jumps.iter().enumerate() {
        to.inspect(|&to| (is_start[from + 1], is_start[to]) = (true, true));
    }
    let starts: Vec<_> = (0..=count).filter(|&index| is_start[index]).collect();
    let block = |bounds: &[usize]| {
        let (last, jump) = (&kernel.insts[bounds[1] - 1], jumps[bounds[1] - 1]);
        let may_stay = jump.is_none() || last.predicate.is_some() || last.op == Opcode::If;
        Block {
            insts: bounds[0]..bounds[1],
            falls_through: may_stay && bounds[1] < count,
            jump: jump.and_then(|to| starts.binary_search(&to).ok()),
        }
    };
    starts.windows(2).map(block).collect()
}

/// Where a lane that takes the jump at `index` runs again, unless that is the next instruction.
fn destination(kernel: &Kernel, index: usize) -> Option<usize> {
    let inst = &kernel.insts[index];
    let Detail::Jump { jip, uip } = inst.detail else { return None };
    let to = match inst.op {
        Opcode::Endif | Opcode::Join => return None,
        // Its UIP is the `while`.
        Opcode::Break => kernel.jump_target(index, uip)? + 1,
        Opcode::Cont | Opcode::Halt | Opcode::Goto => kernel.jump_target(index, uip)?,
        _ => kernel.jump_target(index, jip)?,
    };
    (to != index + 1).then_some(to)
}
