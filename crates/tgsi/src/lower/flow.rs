//! Control flow. The IR's only jump leaves the innermost loop, so whatever `BRK`, `CONT` or `RET` can leave becomes a
//! loop, most of which run once. A jump out of several sets a flag that is tested after each.

use super::Lowering;
use crate::check::MAX_DEPTH;
use crate::error::{Outcome, unsupported};
use crate::opcode::Type;
use crate::{Error, Instruction, Opcode as O, Place, Problem};
use alloc::vec::Vec;
use tepui_ir::{AluOp, Line, Value, Var, Width};

/// Inlining can multiply a program's length at each level of calls.
const MAX_INLINED_INSTRUCTIONS: usize = 1 << 18;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Loop,
    /// One round of a loop that has a `CONT`.
    Round,
    Switch,
    /// A subroutine, or the main program, that has a `RET`.
    Routine,
}

/// An open loop of the IR.
struct Frame {
    kind: Kind,
    /// Set while a jump from further in is on its way out of this frame.
    leaving: Var,
    /// The frames further out that jumps in this one leave.
    jumps_out_of: Vec<usize>,
}

enum Open {
    If {
        has_else: bool,
    },
    Loop {
        has_round: bool,
    },
    /// `running` is whether some case above has matched. An `if` on it is open.
    Switch {
        selector: Value,
        running: Value,
        start: usize,
    },
    Call {
        start: usize,
        resume: usize,
        has_frame: bool,
    },
}

struct Flow<'a, 'b> {
    l: &'a mut Lowering<'b>,
    code: &'a [(usize, &'a Instruction)],
    frames: Vec<Frame>,
    open: Vec<Open>,
}

/// `code` has each instruction with its index among the items. Its nesting has been checked.
pub fn lower(l: &mut Lowering, code: &[(usize, &Instruction)]) -> Result<(), Error> {
    let mut flow = Flow { l, code, frames: Vec::new(), open: Vec::new() };
    flow.call(0, code.len());
    let (mut position, mut budget) = (0, code.len() + MAX_INLINED_INSTRUCTIONS);
    while let Some(&(item, _)) = code.get(position) {
        if let Some(Place::Line(number)) = flow.l.program.place(item) {
            flow.l.b.line = Line::new(0, number as usize);
        }
        let next = match budget {
            0 => Err(Problem::Limit { most: MAX_INLINED_INSTRUCTIONS, what: "instructions that inlining adds" }),
            _ => flow.step(position),
        };
        position = next.map_err(|problem| problem.at(flow.l.program.place(item)))?;
        budget -= 1;
    }
    Ok(())
}

impl<'a> Flow<'a, '_> {
    /// Translates one instruction, and returns the position of the next.
    fn step(&mut self, position: usize) -> Outcome<usize> {
        let it = self.code[position].1;
        match it.opcode {
            O::IF | O::UIF => {
                let condition = self.condition(it)?;
                self.l.b.begin_if(condition);
                self.open.push(Open::If { has_else: false });
            }
            O::ELSE => {
                self.l.b.begin_else();
                self.open.pop();
                self.open.push(Open::If { has_else: true });
            }
            O::BGNLOOP => self.begin_loop(position),
            O::SWITCH => self.begin_switch(it, position)?,
            O::CASE | O::DEFAULT => self.case(it)?,
            O::BRK => self.jump(&[Kind::Loop, Kind::Switch]),
            O::CONT => self.jump(&[Kind::Round]),
            O::RET => self.jump(&[Kind::Routine]),
            O::BREAKC => {
                let condition = self.condition(it)?;
                self.l.b.begin_if(condition);
                self.jump(&[Kind::Loop, Kind::Switch]);
                self.end_if(false);
            }
            O::CAL => {
                let start = it.label.map_or(0, |label| label as usize + 1);
                if self.open.iter().any(|open| matches!(open, Open::Call { start: other, .. } if *other == start)) {
                    return Err(unsupported!("recursion"));
                }
                if self.open.len() > MAX_DEPTH {
                    return Err(Problem::Limit { most: MAX_DEPTH, what: "levels of nested calls and control flow" });
                }
                self.call(start, position + 1);
                return Ok(start);
            }
            O::BGNSUB => return Ok(position + 2 + self.until(position + 1, O::BGNSUB, O::ENDSUB).count()),
            O::ENDIF | O::ENDLOOP | O::ENDSWITCH | O::ENDSUB | O::END => {
                return Ok(self.close().unwrap_or(position + 1));
            }
            _ if self.l.b.is_reachable() => self.l.instruction(it)?,
            _ => {}
        }
        Ok(position + 1)
    }

    fn condition(&mut self, it: &Instruction) -> Outcome<Value> {
        let (ty, differs) = if it.opcode == O::IF { (Type::Float, AluOp::FNe) } else { (Type::Int, AluOp::INe) };
        let x = self.l.source(&it.srcs[0], 0, ty)?;
        Ok(self.l.b.alu_imm(differs, x, 0))
    }

    /// The instructions from `start` to the end of the construct, each with whether it is outside those nested in it.
    fn until(&self, start: usize, opener: O, closer: O) -> impl Iterator<Item = (&'a Instruction, bool)> + use<'a> {
        let mut depth = 0usize;
        self.code[start..].iter().map_while(move |&(_, it)| {
            depth = (depth + usize::from(it.opcode == opener)).checked_sub(usize::from(it.opcode == closer))?;
            Some((it, depth == 0))
        })
    }

    fn call(&mut self, start: usize, resume: usize) {
        let body = self.until(start, O::BGNSUB, O::ENDSUB).take_while(|(it, _)| it.opcode != O::END);
        let has_frame = body.into_iter().any(|(it, is_own)| is_own && it.opcode == O::RET);
        if has_frame {
            self.begin_frame(Kind::Routine);
        }
        self.open.push(Open::Call { start, resume, has_frame });
    }

    fn begin_loop(&mut self, position: usize) {
        let has_round =
            self.until(position + 1, O::BGNLOOP, O::ENDLOOP).any(|(it, is_own)| is_own && it.opcode == O::CONT);
        self.begin_frame(Kind::Loop);
        if has_round {
            self.begin_frame(Kind::Round);
        }
        self.open.push(Open::Loop { has_round });
    }

    fn begin_switch(&mut self, it: &Instruction, position: usize) -> Outcome {
        let (selector, running) = (self.l.source(&it.srcs[0], 0, Type::Int)?, self.l.b.bool(false));
        self.begin_frame(Kind::Switch);
        self.l.b.begin_if(running);
        self.open.push(Open::Switch { selector, running, start: position + 1 });
        Ok(())
    }

    fn case(&mut self, it: &Instruction) -> Outcome {
        let Some(Open::Switch { selector, running, start }) = self.open.pop() else {
            unreachable!("nesting was checked")
        };
        self.end_if(false);
        let enters = if it.opcode == O::CASE {
            self.matches(selector, it)?
        } else {
            let mut any = self.l.b.bool(false);
            for (case, _) in
                self.until(start, O::SWITCH, O::ENDSWITCH).filter(|(it, is_own)| *is_own && it.opcode == O::CASE)
            {
                let matches = self.matches(selector, case)?;
                any = self.l.b.alu(AluOp::Or, [any, matches]);
            }
            self.l.b.alu(AluOp::Not, [any])
        };
        let running = self.l.b.alu(AluOp::Or, [running, enters]);
        self.l.b.begin_if(running);
        self.open.push(Open::Switch { selector, running, start });
        Ok(())
    }

    fn matches(&mut self, selector: Value, case: &Instruction) -> Outcome<Value> {
        let label = self.l.source(&case.srcs[0], 0, Type::Int)?;
        Ok(self.l.b.alu(AluOp::IEq, [selector, label]))
    }

    /// Closes the innermost construct. If that is a call, returns where to go on.
    fn close(&mut self) -> Option<usize> {
        match self.open.pop().expect("nesting was checked") {
            Open::If { has_else } => self.end_if(has_else),
            Open::Loop { has_round } => (0..=u8::from(has_round)).for_each(|_| self.end_frame()),
            Open::Switch { .. } => {
                self.end_if(false);
                self.end_frame();
            }
            Open::Call { resume, has_frame, .. } => {
                if has_frame {
                    self.end_frame();
                }
                return Some(resume);
            }
        }
        None
    }

    fn end_if(&mut self, has_else: bool) {
        if !has_else {
            self.l.b.begin_else();
        }
        self.l.b.end_if();
    }

    fn begin_frame(&mut self, kind: Kind) {
        let b = &mut self.l.b;
        let (leaving, no) = (b.variable(Width::W1), b.bool(false));
        b.write(leaving, no);
        b.begin_loop();
        self.frames.push(Frame { kind, leaving, jumps_out_of: Vec::new() });
    }

    fn end_frame(&mut self) {
        let frame = self.frames.pop().expect("nesting was checked");
        let b = &mut self.l.b;
        if frame.kind != Kind::Loop {
            let always = b.bool(true);
            b.break_if(always);
        }
        b.retire(frame.leaving);
        b.end_loop();
        for target in frame.jumps_out_of {
            let leaving = self.l.b.read(self.frames[target].leaving);
            self.leave(target, leaving);
        }
    }

    /// Leaves the innermost frame that has one of these kinds.
    fn jump(&mut self, kinds: &[Kind]) {
        let target = self.frames.iter().rposition(|frame| kinds.contains(&frame.kind)).expect("nesting was checked");
        let always = self.l.b.bool(true);
        if target + 1 < self.frames.len() {
            self.l.b.write(self.frames[target].leaving, always);
        }
        self.leave(target, always);
    }

    /// Takes one step out towards the end of `target`.
    fn leave(&mut self, target: usize, condition: Value) {
        self.l.b.break_if(condition);
        if let [_, .., innermost] = &mut self.frames[target..]
            && !innermost.jumps_out_of.contains(&target)
        {
            innermost.jumps_out_of.push(target);
        }
    }
}
