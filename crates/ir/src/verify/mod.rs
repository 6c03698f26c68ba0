//! Checks that a shader keeps the rules of the IR: first its structure, then each instruction's types.

mod types;

use crate::text::instruction_text;
use crate::{Brackets, Func, Op, Shader, Stage, Value, ValueMap};
use alloc::string::String;
use alloc::vec::Vec;
use hashbrown::HashSet;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{instruction}` (instruction {position}): {problem}")]
pub struct VerifyError {
    /// In the body.
    pub position: usize,
    pub instruction: String,
    pub problem: &'static str,
}

type Check = Result<(), &'static str>;

/// A position in the body, and what is wrong there.
type Fault = (usize, &'static str);

fn require(holds: bool, problem: &'static str) -> Check {
    if holds { Ok(()) } else { Err(problem) }
}

pub fn verify(shader: &Shader) -> Result<(), VerifyError> {
    let func = &shader.func;
    let types = || {
        let mut positions = func.body.iter().enumerate();
        positions.try_for_each(|(position, &value)| types::check(shader, value).map_err(|problem| (position, problem)))
    };
    let checked = check_brackets(func)
        .and_then(|()| types())
        .and_then(|()| Visibility::new(func).check())
        .and_then(|()| check_output_stores(shader));
    checked.map_err(|(position, problem)| VerifyError {
        position,
        instruction: instruction_text(func, func.body[position]),
        problem,
    })
}

/// Brackets match, breaks are in loops, and phis stand where they may, with an operand for each way there.
fn check_brackets(func: &Func) -> Result<(), Fault> {
    let mut open: Vec<(usize, Op)> = Vec::new();
    let mut break_counts = Vec::new();
    let mut phi_operands = None;
    for (position, &value) in func.body.iter().enumerate() {
        let op = func[value].op;
        let mut closes =
            |opener| require(open.pop().is_some_and(|(_, op)| op == opener), "this bracket closes nothing");
        let checked = match op {
            Op::Else => closes(Op::If),
            Op::EndIf => closes(Op::Else),
            Op::EndLoop => closes(Op::Loop),
            Op::Break => break_counts.last_mut().map(|count| *count += 1).ok_or("a break must be inside a loop"),
            Op::Phi => {
                phi_operands.ok_or("a phi must directly follow `end_if`, `loop` or `end_loop`").and_then(|count| {
                    require(func.args(value).len() == count, "a phi needs one operand for each way to reach it")
                })
            }
            _ => Ok(()),
        };
        checked.map_err(|problem| (position, problem))?;
        if matches!(op, Op::If | Op::Else | Op::Loop) {
            open.push((position, op));
        }
        if op == Op::Loop {
            break_counts.push(0);
        }
        phi_operands = match op {
            Op::EndIf | Op::Loop => Some(2),
            Op::EndLoop => break_counts.pop(),
            Op::Phi => phi_operands,
            _ => None,
        };
    }
    open.pop().map_or(Ok(()), |(position, _)| Err((position, "this bracket is never closed")))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Seen {
    NotYet,
    Visible,
    Gone,
}

/// Checks that each operand is visible where it is read, which for a phi is where control leaves for it.
struct Visibility<'a> {
    func: &'a Func,
    brackets: Brackets,
    seen: ValueMap<Seen>,
    visible: Vec<Value>,
    /// The length of `visible` at each open bracket.
    scopes: Vec<usize>,
    /// Each open loop's position, and how many breaks it has had.
    loops: Vec<(usize, usize)>,
}

impl<'a> Visibility<'a> {
    fn new(func: &'a Func) -> Self {
        let (brackets, seen) = (Brackets::new(func), ValueMap::new(func, Seen::NotYet));
        Self { func, brackets, seen, visible: Vec::new(), scopes: Vec::new(), loops: Vec::new() }
    }

    fn check(mut self) -> Result<(), Fault> {
        for (position, &value) in self.func.body.iter().enumerate() {
            let op = self.func[value].op;
            if op != Op::Phi {
                self.func.args(value).iter().try_for_each(|&arg| self.check_operand(position, arg))?;
            }
            self.check_phis_reached_from(position, op)?;
            if matches!(op, Op::Else | Op::EndIf | Op::EndLoop) {
                let start = self.scopes.pop().unwrap_or(0);
                self.visible.drain(start..).for_each(|value| self.seen[value] = Seen::Gone);
            }
            if core::mem::replace(&mut self.seen[value], Seen::Visible) != Seen::NotYet {
                return Err((position, "this instruction is in the body twice"));
            }
            self.visible.push(value);
            if matches!(op, Op::If | Op::Else | Op::Loop) {
                self.scopes.push(self.visible.len());
            }
        }
        Ok(())
    }

    fn check_operand(&self, position: usize, arg: Value) -> Result<(), Fault> {
        let visible = self.seen[arg] == Seen::Visible || matches!(self.func[arg].op, Op::Const(_) | Op::Undef);
        require(visible, "an operand is not visible here").map_err(|problem| (position, problem))
    }

    fn check_phis_reached_from(&mut self, position: usize, op: Op) -> Result<(), Fault> {
        let (bracket, operand) = match (op, self.loops.last_mut()) {
            (Op::Else, _) => (self.brackets.closing(position), 0),
            (Op::EndIf, _) => (position, 1),
            (Op::Loop, _) => {
                self.loops.push((position, 0));
                (position, 0)
            }
            (Op::Break, Some((start, breaks))) => {
                *breaks += 1;
                (self.brackets.closing(*start), *breaks - 1)
            }
            (Op::EndLoop, Some(&mut (start, _))) => {
                self.loops.pop();
                (start, 1)
            }
            _ => return Ok(()),
        };
        let mut phis = self.func.phis_after(bracket).iter().zip(bracket + 1..);
        phis.try_for_each(|(&phi, position)| self.check_operand(position, self.func.args(phi)[operand]))
    }
}

/// See [`Op::StoreOutput`].
fn check_output_stores(shader: &Shader) -> Result<(), Fault> {
    if shader.stage == Stage::TessControl {
        return Ok(());
    }
    let mut stored = HashSet::new();
    let mut depth = 0;
    for (position, &value) in shader.func.body.iter().enumerate() {
        match shader.func[value].op {
            Op::If | Op::Loop => depth += 1,
            Op::EndIf | Op::EndLoop => depth -= 1,
            Op::EmitVertex { .. } => stored.clear(),
            Op::StoreOutput(io) => {
                let next = shader.func.body.get(position + 1).map(|&next| shader.func[next].op);
                let placed = if shader.stage == Stage::Geometry {
                    let in_run = matches!(next, Some(Op::StoreOutput(_) | Op::EmitVertex { .. }));
                    require(in_run, "a geometry shader stores its outputs directly before `emit_vertex`")
                } else {
                    require(depth == 0, "outputs are stored outside all control flow")
                };
                let once = require(stored.insert((io.slot, io.component)), "this output is stored twice");
                placed.and(once).map_err(|problem| (position, problem))?;
            }
            _ => {}
        }
    }
    Ok(())
}
