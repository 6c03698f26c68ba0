//! Replaces small `If`s by both of their arms, and their phis by selects. A break, demote or terminate in an arm takes
//! the arm's condition into its own. Works in place, innermost first, and leaves code in need of folding.

use crate::cost::speculation_cost;
use alloc::vec::Vec;
use tepui_ir::{AluOp, Func, Op, Value, Width};

/// The most that the arms may cost together, and what each phi adds to that: it would take a move in either arm.
const BASE_COST: u32 = 12;
const PHI_COST: u32 = 2;
const MAX_COST: u32 = 24;

pub(crate) fn flatten_branches(func: &mut Func) {
    let old = core::mem::take(&mut func.body);
    let mut body = Vec::with_capacity(old.len());
    // Each open construct's start in the new body, and the cost before it. What cannot be speculated costs the most.
    let mut open: Vec<(usize, u32)> = Vec::new();
    let mut cost = 0u32;
    // The condition for the phis that follow, if their `If` is gone.
    let mut selector = None;
    for (position, &value) in old.iter().enumerate() {
        let price = match func[value].op {
            Op::If | Op::Loop => {
                open.push((body.len(), core::mem::take(&mut cost)));
                selector = None;
                0
            }
            op @ (Op::EndIf | Op::EndLoop) => {
                let (start, before) = open.pop().expect("brackets match");
                let phis = old[position + 1..].iter().take_while(|&&next| matches!(func[next].op, Op::Phi)).count();
                let is_small = cost <= MAX_COST.min(BASE_COST + PHI_COST * phis as u32);
                selector = (op == Op::EndIf && is_small).then(|| splice_arms(func, &mut body, start));
                if selector.is_some() {
                    cost = cost.saturating_add(before);
                    continue;
                }
                u32::MAX
            }
            Op::Phi => {
                if let (Some(condition), &[a, b]) = (selector, func.args(value)) {
                    func.redefine(value, Op::Alu(AluOp::Select), &[condition, a, b]);
                }
                1
            }
            Op::Else => 0,
            Op::Break | Op::Demote | Op::Terminate => 1,
            _ if open.is_empty() || cost > MAX_COST => 0,
            _ => speculation_cost(func, value).unwrap_or(u32::MAX),
        };
        cost = cost.saturating_add(price);
        body.push(value);
    }
    func.body = body;
}

/// Takes out the `If` at `start` and its `Else`, and returns the condition.
fn splice_arms(func: &mut Func, body: &mut Vec<Value>, start: usize) -> Value {
    let arms = body.split_off(start);
    let condition = func.args(arms[0])[0];
    let mut in_second = false;
    for &value in &arms[1..] {
        let mut boolean = |func: &mut Func, op, args: &[Value]| {
            body.push(func.make_at(func[value].line, Op::Alu(op), Width::W1.into(), false, args));
            body[body.len() - 1]
        };
        match func[value].op {
            Op::Else => {
                in_second = true;
                continue;
            }
            Op::Break | Op::Demote | Op::Terminate => {
                let entered = if in_second { boolean(func, AluOp::Not, &[condition]) } else { condition };
                let own = func.args(value)[0];
                func.args_mut(value)[0] = boolean(func, AluOp::And, &[entered, own]);
            }
            _ => {}
        }
        body.push(value);
    }
    condition
}
