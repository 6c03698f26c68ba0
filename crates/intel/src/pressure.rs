//! Estimates how many registers a function needs, before instructions are selected.

use crate::Simd;
use crate::select::natural_size;
use alloc::vec;
use alloc::vec::Vec;
use tepui_ir::{Brackets, Func, Op, ValueMap};
use tepui_isa::{GRF_BYTES, GRF_COUNT};

/// Up to this many live registers, allocation can be expected not to spill.
pub const COMFORTABLE: u32 = GRF_COUNT - 4;

/// The most bytes that one lane keeps at once.
#[derive(Clone, Copy)]
pub struct Estimate(u32);

impl Estimate {
    pub fn registers(self, simd: Simd) -> u32 {
        self.0 * simd.lanes() / GRF_BYTES
    }

    /// Selection can do without a fair share of the values, so this errs on the side of hope.
    pub fn may_fit(self, simd: Simd) -> bool {
        self.registers(simd) <= GRF_COUNT * 5 / 4
    }

    pub fn is_tight(self, simd: Simd) -> bool {
        self.registers(simd) > GRF_COUNT * 2 / 5
    }
}

pub fn estimate(func: &Func, divergent: &ValueMap<bool>) -> Estimate {
    let brackets = Brackets::new(func);
    let mut lives = ValueMap::new(func, (0, 0));
    let (mut loops, mut at_loop_top) = (Vec::new(), false);
    for (position, &value) in func.body.iter().enumerate() {
        lives[value] = (position, position);
        let op = func[value].op;
        at_loop_top = op == Op::Loop || at_loop_top && op == Op::Phi;
        match op {
            Op::Loop => loops.push((position, brackets.closing(position))),
            Op::EndLoop => drop(loops.pop()),
            _ => {}
        }
        // A phi's operands mostly share its register, so one stands for all. A loop's first is read before the loop.
        let (args, loops) = match (op, func.args(value)) {
            (Op::Phi, args) if at_loop_top => (&args[..1], &loops[..loops.len() - 1]),
            (Op::Phi, args) => (&args[args.len() - 1..], &loops[..]),
            (_, args) => (args, &loops[..]),
        };
        for &arg in args {
            let (start, end) = lives[arg];
            lives[arg].1 =
                loops.iter().find(|entered| entered.0 > start).map_or(position, |entered| entered.1).max(end);
        }
    }
    let mut change = vec![0; func.body.len()];
    for &value in func.body.iter().filter(|&&value| divergent[value] && func[value].ty.components == 1) {
        let bytes = i32::from(natural_size(func.width(value)));
        change[lives[value].0] += bytes;
        change[lives[value].1] -= bytes;
    }
    let running = change.iter().scan(0, |live, change| {
        *live += change;
        Some(*live)
    });
    Estimate(running.max().unwrap_or(0) as u32)
}
