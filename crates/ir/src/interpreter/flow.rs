//! Steps a subgroup through the body under a mask of lanes. A lane's phis are set as it sets out for them.

use super::{Bits, Machine, Problem, Subgroup, lanes};
use crate::{Op, Value};
use smallvec::SmallVec;

/// An `If` or a `Loop` that the subgroup is in.
pub(super) struct Open {
    start: usize,
    /// The lanes that wait for the `Else`, and those that wait at the end.
    second_arm: u32,
    done: u32,
}

impl Machine<'_> {
    /// Stops after a barrier, or at the end.
    pub(super) fn run_to_barrier(&mut self, subgroup: &mut Subgroup) -> Result<(), Problem> {
        let func = &self.shader.func;
        while let Some(&value) = func.body.get(subgroup.position) {
            self.steps += 1;
            if self.steps > self.group.step_limit {
                return Err(Problem::NoEnd);
            }
            match func[value].op {
                Op::If | Op::Else | Op::EndIf | Op::Loop | Op::Break | Op::EndLoop => self.branch(subgroup, value)?,
                Op::Phi => {}
                _ if subgroup.active == 0 => {}
                Op::Barrier(barrier) if barrier.execution => {
                    if subgroup.active != subgroup.alive {
                        return Err(Problem::DivergentBarrier);
                    }
                    subgroup.position += 1;
                    return Ok(());
                }
                _ => self.execute(subgroup, value)?,
            }
            subgroup.position += 1;
        }
        Ok(())
    }

    /// The active lanes in which the first operand is true.
    pub(super) fn where_true(&self, subgroup: &Subgroup, value: Value) -> Result<u32, Problem> {
        let condition = self.shader.func.args(value)[0];
        lanes(subgroup.active).try_fold(0, |mask, lane| {
            Ok(mask | (self.get(subgroup, condition, lane).ok_or(Problem::Undefined)? as u32) << lane)
        })
    }

    fn branch(&self, subgroup: &mut Subgroup, value: Value) -> Result<(), Problem> {
        let (position, active) = (subgroup.position, subgroup.active);
        match self.shader.func[value].op {
            Op::If => {
                subgroup.active = self.where_true(subgroup, value)?;
                subgroup.open.push(Open { start: position, second_arm: active & !subgroup.active, done: 0 });
                self.skip_if_idle(subgroup);
            }
            Op::Loop => {
                subgroup.open.push(Open { start: position, second_arm: 0, done: 0 });
                self.set_phis(subgroup, position, 0, active);
            }
            Op::Break => self.leave_loop(subgroup, self.where_true(subgroup, value)?),
            op => {
                let open = subgroup.open.pop().expect("brackets match");
                self.close(subgroup, op, open);
            }
        }
        Ok(())
    }

    fn close(&self, subgroup: &mut Subgroup, op: Op, open: Open) {
        let (position, active) = (subgroup.position, subgroup.active);
        match op {
            Op::Else => {
                self.set_phis(subgroup, self.brackets.closing(position), 0, active);
                subgroup.active = open.second_arm;
                subgroup.open.push(Open { done: active, ..open });
                self.skip_if_idle(subgroup);
            }
            Op::EndIf => {
                self.set_phis(subgroup, position, 1, active);
                subgroup.active |= open.done;
            }
            _ if active == 0 => subgroup.active = open.done,
            _ => {
                self.set_phis(subgroup, open.start, 1, active);
                subgroup.position = open.start;
                subgroup.open.push(open);
            }
        }
    }

    fn skip_if_idle(&self, subgroup: &mut Subgroup) {
        if subgroup.active == 0 {
            subgroup.position = self.brackets.closing(subgroup.position) - 1;
        }
    }

    fn leave_loop(&self, subgroup: &mut Subgroup, leaving: u32) {
        if leaving == 0 {
            return;
        }
        let func = &self.shader.func;
        let innermost = subgroup.open.iter_mut().rfind(|open| func[func.body[open.start]].op == Op::Loop);
        let innermost = innermost.expect("a break is inside a loop");
        innermost.done |= leaving;
        let start = innermost.start;
        let (mut position, mut earlier_breaks) = (start + 1, 0);
        while position < subgroup.position {
            let op = func[func.body[position]].op;
            earlier_breaks += usize::from(op == Op::Break);
            position = 1 + if op == Op::Loop { self.brackets.closing(position) } else { position };
        }
        self.set_phis(subgroup, self.brackets.closing(start), earlier_breaks, leaving);
        subgroup.active &= !leaving;
    }

    fn set_phis(&self, subgroup: &mut Subgroup, bracket: usize, operand: usize, mask: u32) {
        let func = &self.shader.func;
        let phis = func.phis_after(bracket);
        for lane in lanes(mask) {
            let arriving: SmallVec<[Bits; 16]> =
                phis.iter().map(|&phi| self.get(subgroup, func.args(phi)[operand], lane)).collect();
            phis.iter().zip(arriving).for_each(|(&phi, bits)| self.set(subgroup, phi, lane, &[bits]));
        }
    }
}
