//! TGSI as text. Newlines are only white space, and case does not matter.

mod cursor;
mod declarations;
mod instructions;
mod print;

use crate::error::{Outcome, invalid};
use crate::{Error, Item, Place, Program};
use alloc::vec::Vec;
use cursor::Cursor;

impl Program {
    /// Reads Mesa's dump form, virgl's wire form, or either without the numbers of instructions and immediates.
    /// This is only the grammar: [`crate::check`] has the rules.
    pub fn parse(text: &str) -> Result<Self, Error> {
        // The wire form is a C string.
        let mut cursor = Cursor::new(text.trim_start_matches('\u{feff}').trim_end_matches('\0'));
        program(&mut cursor).map_err(|problem| problem.at(Place::Line(cursor.line)))
    }
}

fn program(cursor: &mut Cursor) -> Outcome<Program> {
    let stage = cursor.keyword().map_err(|_| {
        invalid!("TGSI starts with VERT, TESS_CTRL, TESS_EVAL, GEOM, FRAG or COMP, not with {}", cursor.found())
    })?;
    let mut program = Program { stage, items: Vec::new(), places: Vec::new() };
    let mut immediates = 0;
    while !cursor.at_end() {
        program.places.push(Place::Line(cursor.next_line()));
        program.items.push(if cursor.eat_word("DCL") {
            Item::Declaration(declarations::declaration(cursor)?)
        } else if cursor.eat_word("PROPERTY") {
            declarations::property(cursor)?
        } else if cursor.eat_word("IMM") {
            immediates += 1;
            Item::Immediate(declarations::immediate(cursor, immediates - 1)?)
        } else {
            Item::Instruction(instructions::instruction(cursor)?)
        });
    }
    Ok(program)
}
