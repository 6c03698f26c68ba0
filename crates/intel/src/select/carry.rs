//! Takes carries and borrows from the hardware: `addc` and `subb` leave them in the accumulator.
//!
//! They come as `uconvert(ult(a + b, a))`, and as `uconvert(ult(a, b))` beside `a - b`. The accumulator holds eight
//! dwords, so for more lanes the comparison is cheaper.

use super::uses::{Takes, Use};
use super::val::{Home, Val};
use super::{Job, Selector};
use crate::Simd;
use hashbrown::HashMap;
use tepui_ir::AluOp::*;
use tepui_ir::{Func, Motion, Value, ValueMap, Width};
use tepui_isa::{Inst, Opcode, Reg, Type};

#[derive(Clone, Copy)]
struct Pair {
    op: Opcode,
    operands: [Value; 2],
    result: Value,
    comparison: Value,
    carry: Value,
}

/// Each pair, by each of its three values.
#[derive(Default)]
pub struct Carries(HashMap<Value, Pair>);

/// The comparison of which `value` is the 0 or 1.
fn counted_comparison(func: &Func, uses: &ValueMap<Use>, value: Value) -> Option<(Value, [Value; 2])> {
    let (UConvert, &[comparison]) = func.alu(value)? else { return None };
    let (ULt, &[less, more]) = func.alu(comparison)? else { return None };
    let is_dwords = func.width(value) == Width::W32 && func.width(less) == Width::W32;
    (is_dwords && uses[comparison].count == 1).then_some((comparison, [less, more]))
}

impl Carries {
    pub fn find(job: &Job, uses: &ValueMap<Use>, simd: Simd) -> Self {
        let (func, mut carries) = (&job.shader.func, Self::default());
        if !job.options.optimize || simd != Simd::Simd8 {
            return carries;
        }
        for block in func.body.split(|&value| func[value].op.motion() == Motion::Structure) {
            for (position, &carry) in block.iter().enumerate() {
                let Some((comparison, [less, more])) = counted_comparison(func, uses, carry) else { continue };
                let nearby = &block[position.saturating_sub(64)..block.len().min(position + 64)];
                let (op, operands, result) = match func.alu(less) {
                    Some((IAdd, &[a, b])) if (more == a || more == b) && nearby.contains(&less) => {
                        (Opcode::Addc, [a, b], Some(less))
                    }
                    _ => (
                        Opcode::Subb,
                        [less, more],
                        nearby.iter().copied().find(|&it| is_difference(func, it, less, more)),
                    ),
                };
                if let Some(result) =
                    result.filter(|result| !carries.0.contains_key(result) && nearby.contains(&comparison))
                {
                    let pair = Pair { op, operands, result, comparison, carry };
                    carries.0.extend([result, comparison, carry].map(|value| (value, pair)));
                }
            }
        }
        carries
    }
}

fn is_difference(func: &Func, value: Value, a: Value, b: Value) -> bool {
    let constant = |value| func.constant(value).map(|scalar| scalar.bits as u32);
    match func.alu(value) {
        Some((ISub, args)) => args == [a, b],
        Some((IAdd, &[x, y])) => x == a && constant(y).is_some() && constant(y) == constant(b).map(u32::wrapping_neg),
        _ => false,
    }
}

impl Selector<'_> {
    /// If `value` is part of a pair: the first of them to be reached computes the result and the carry.
    pub fn carry(&mut self, value: Value) -> Option<Val> {
        let pair = *(!self.carries.0.is_empty()).then(|| self.carries.0.get(&value))??;
        if self.val(pair.result) == Val::DEFERRED {
            let [a, b] = pair.operands.map(|operand| self.read(operand, Type::UD, Takes::PLAIN));
            let sources = [self.in_register(a), b];
            let uniform = !self.is_divergent(pair.result);
            let (result, lanes) = self.beside_accumulator(uniform, Type::UD);
            let carry = self.fresh(uniform, Type::UD, 4);
            self.emit_for(lanes, pair.op, result, &sources).with(|inst| Inst { acc_write: true, ..inst });
            self.emit_for(lanes, Opcode::Mov, carry, &[Val::new(Home::Architecture(Reg::Acc(0)), Type::UD, 4)]);
            (self.selected[pair.result].val, self.selected[pair.carry].val) = (result, carry);
        }
        Some(if value == pair.comparison { Val::DEFERRED } else { self.val(value) })
    }
}
