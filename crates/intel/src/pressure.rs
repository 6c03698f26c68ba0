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
    fn registers(self, simd: Simd) -> u32 {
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
    let mut loops = Vec::new();
    for (position, &value) in func.body.iter().enumerate() {
        lives[value] = (position, position);
        match func[value].op {
            Op::Loop => loops.push((position, brackets.closing(position))),
            Op::EndLoop => drop(loops.pop()),
            _ => {}
        }
        for &arg in func.args(value) {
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
