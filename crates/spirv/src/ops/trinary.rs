//! The extended instruction set `SPV_AMD_shader_trinary_minmax`.

use super::components::Of::{Floats, Integers};
use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::translator::Translator;
use tepui_ir::AluOp::{FMax, FMin, IMax, IMin, UMax, UMin};

impl Translator<'_> {
    /// The instructions count from 1: least, greatest and median, each of floats, unsigned and signed integers.
    pub(super) fn trinary(&mut self, operation: Operation) -> Result {
        let number = operation.args.get(1)?;
        require!((1..=9).contains(&number), "SPV_AMD_shader_trinary_minmax has no such instruction");
        let (of, min, max) = match number % 3 {
            1 => (Floats, FMin, FMax),
            2 => (Integers, UMin, UMax),
            _ => (Integers, IMin, IMax),
        };
        let o = Operation { args: Operands(operation.args.from(2)), ..operation };
        let ([x, y, z], b) = (self.alike(o, of)?, &mut self.b);
        let results = x.map(|index| {
            let [low, high] = [min, max].map(|op| b.alu(op, [x[index], y[index]]));
            match number {
                1..=3 => b.alu(min, [low, z[index]]),
                4..=6 => b.alu(max, [high, z[index]]),
                _ => {
                    let capped = b.alu(min, [high, z[index]]);
                    b.alu(max, [low, capped])
                }
            }
        });
        self.result(o, &results)
    }
}
