//! Makes a failing program small, by trying each simplification in turn until none is left that still fails.

use super::tree::{Expression, Form, Program, Statement};

impl Program {
    pub fn shrink(mut self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        loop {
            let mut shrank = false;
            for simplify in [halve_block, simplify_statement, simplify_expression, simplify_dispatch] {
                let mut skipped = 0;
                loop {
                    let mut candidate = self.clone();
                    if !simplify(&mut candidate, &mut Countdown(skipped)) {
                        break;
                    } else if fails(&candidate) {
                        (self, shrank) = (candidate, true);
                    } else {
                        skipped += 1;
                    }
                }
            }
            if !shrank {
                return self;
            }
        }
    }
}

/// Picks one of the simplifications that a walk comes by.
struct Countdown(usize);

impl Countdown {
    fn pick<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        choices.into_iter().find(|_| {
            self.0 = self.0.wrapping_sub(1);
            self.0 == usize::MAX
        })
    }
}

/// Visits blocks, outer ones first, until `change` has changed one.
fn any_block(block: &mut Vec<Statement>, change: &mut impl FnMut(&mut Vec<Statement>) -> bool) -> bool {
    change(block) || block.iter_mut().flat_map(|statement| &mut statement.blocks).any(|inner| any_block(inner, change))
}

/// Drops a half, a quarter or a smaller part of a block, down to one statement.
fn halve_block(program: &mut Program, countdown: &mut Countdown) -> bool {
    any_block(&mut program.body, &mut |block| {
        let length = block.len();
        let sizes = (0..length.checked_ilog2().map_or(0, |log| log + 1)).rev().map(|log| 1 << log);
        let parts = sizes.flat_map(|size| (0..length).step_by(size).rev().map(move |at| at..length.min(at + size)));
        countdown.pick(parts).map(|part| block.drain(part)).is_some()
    })
}

/// Puts one of a statement's blocks in its place.
fn simplify_statement(program: &mut Program, countdown: &mut Countdown) -> bool {
    any_block(&mut program.body, &mut |block| {
        let inner = |(at, statement): (usize, &Statement)| (0..statement.blocks.len()).map(move |inner| (at, inner));
        let Some((at, inner)) = countdown.pick(block.iter().enumerate().flat_map(inner)) else {
            return false;
        };
        let inner = block[at].blocks.swap_remove(inner);
        block.splice(at..=at, inner);
        true
    })
}

fn simplify_expression(program: &mut Program, countdown: &mut Countdown) -> bool {
    any_block(&mut program.body, &mut |block| {
        block.iter_mut().flat_map(|statement| &mut statement.operands).any(|operand| replace(operand, countdown))
    })
}

/// Replaces an expression, or a part of it, by a constant or by one of its operands.
fn replace(expression: &mut Expression, countdown: &mut Countdown) -> bool {
    let constants = [0, 1].map(|bits| Expression::leaf(expression.ty, Form::Constant(bits)));
    let constants = constants.iter().filter(|_| !matches!(expression.form, Form::Constant(_)));
    let operands = expression.operands.iter().filter(|operand| operand.ty == expression.ty);
    match countdown.pick(constants.chain(operands)).cloned() {
        Some(simpler) => {
            *expression = simpler;
            true
        }
        None => expression.operands.iter_mut().any(|operand| replace(operand, countdown)),
    }
}

fn simplify_dispatch(program: &mut Program, countdown: &mut Countdown) -> bool {
    let invocations = program.group_invocations() * program.workgroups;
    let sizes = [[1, 1, 1], [2, 1, 1], [8, 1, 1], [16, 1, 1], [32, 1, 1], program.workgroup_size];
    let size = countdown.pick(sizes.into_iter().filter(|size| size.iter().product::<u32>() < invocations));
    size.inspect(|&size| (program.workgroup_size, program.workgroups) = (size, 1)).is_some()
}
