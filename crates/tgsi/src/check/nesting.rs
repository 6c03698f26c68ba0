//! Checks that control flow is balanced, and that calls reach subroutines.

use crate::error::{Outcome, invalid, require};
use crate::{Error, Instruction, Opcode as O, Opcode, Problem, Program};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(crate) const MAX_DEPTH: usize = 256;

struct Open {
    opcode: Opcode,
    item: usize,
    /// Whether an `IF` has had its `ELSE`, or a `SWITCH` its `DEFAULT`.
    has_alternative: bool,
}

struct Nesting<'a> {
    program: &'a Program,
    opcodes: Vec<Opcode>,
    open: Vec<Open>,
    ended: bool,
}

/// Stops at the first fault, as those after it would follow from it.
pub fn check(program: &Program) -> Result<(), Error> {
    let opcodes = program.instructions().map(|it| it.opcode).collect();
    let mut nesting = Nesting { program, opcodes, open: Vec::new(), ended: false };
    for (item, it) in program.numbered_instructions() {
        nesting.step(item, it).map_err(|problem| problem.at(program.place(item)))?;
    }
    match nesting.open.last() {
        Some(open) => Err(invalid!("this {} has no {}", open.opcode, closer(open.opcode)).at(program.place(open.item))),
        None if nesting.ended => Ok(()),
        None => Err(invalid!("the program stops here without an END").at(program.places.last().copied())),
    }
}

fn closer(opener: Opcode) -> Opcode {
    match opener {
        O::BGNLOOP => O::ENDLOOP,
        O::SWITCH => O::ENDSWITCH,
        O::BGNSUB => O::ENDSUB,
        _ => O::ENDIF,
    }
}

impl Nesting<'_> {
    fn step(&mut self, item: usize, it: &Instruction) -> Outcome {
        let opcode = it.opcode;
        require!(!self.ended || !self.open.is_empty() || opcode == O::BGNSUB, "only subroutines may follow END");
        let is_inside = |openers: &[Opcode]| self.open.iter().any(|open| openers.contains(&open.opcode));
        match opcode {
            O::BRK | O::BREAKC => {
                require!(is_inside(&[O::BGNLOOP, O::SWITCH]), "{opcode} is outside any loop or switch")
            }
            O::CONT => require!(is_inside(&[O::BGNLOOP]), "CONT is outside any loop"),
            O::CAL => {
                let label = it.label.ok_or_else(|| invalid!("CAL needs the number of a BGNSUB, as in `CAL :9`"))?;
                require!(self.opcodes.get(label as usize) == Some(&O::BGNSUB), "instruction {label} is not a BGNSUB");
            }
            O::ELSE => self.alternative(opcode, O::IF)?,
            O::DEFAULT => self.alternative(opcode, O::SWITCH)?,
            O::CASE => self.expect_open(opcode, O::SWITCH)?,
            O::ENDIF => self.close(opcode, O::IF)?,
            O::ENDLOOP => self.close(opcode, O::BGNLOOP)?,
            O::ENDSWITCH => self.close(opcode, O::SWITCH)?,
            O::ENDSUB => self.close(opcode, O::BGNSUB)?,
            O::END | O::BGNSUB if !self.open.is_empty() => return Err(invalid!("{opcode} comes {}", self.unclosed())),
            O::END => self.ended = true,
            O::IF | O::UIF | O::BGNLOOP | O::SWITCH | O::BGNSUB => {
                if self.open.len() == MAX_DEPTH {
                    return Err(Problem::Limit { most: MAX_DEPTH, what: "levels of nested control flow" });
                }
                self.open.push(Open { opcode, item, has_alternative: false });
            }
            _ => {}
        }
        Ok(())
    }

    /// Ends a sentence about something that comes too early.
    fn unclosed(&self) -> String {
        let Open { opcode, item, .. } = self.open[self.open.len() - 1];
        let place = self.program.place(item).map(|place| format!(" at {place}")).unwrap_or_default();
        format!("before the {} of the {opcode}{place}", closer(opcode))
    }

    fn expect_open(&self, opcode: Opcode, opener: Opcode) -> Outcome {
        let matches = |open: &Open| closer(open.opcode) == closer(opener);
        require!(self.open.iter().rev().any(matches), "{opcode} has no {opener}");
        require!(self.open.last().is_some_and(matches), "{opcode} comes {}", self.unclosed());
        Ok(())
    }

    fn alternative(&mut self, opcode: Opcode, opener: Opcode) -> Outcome {
        self.expect_open(opcode, opener)?;
        let innermost = self.open.len() - 1;
        require!(!self.open[innermost].has_alternative, "this {opener} has a second {opcode}");
        self.open[innermost].has_alternative = true;
        Ok(())
    }

    fn close(&mut self, opcode: Opcode, opener: Opcode) -> Outcome {
        self.expect_open(opcode, opener)?;
        self.open.pop();
        Ok(())
    }
}
