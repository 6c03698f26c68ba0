//! TGSI as text. Newlines are only white space, and case does not matter.

mod cursor;
mod declarations;
mod instructions;
mod print;

use crate::error::{Outcome, invalid};
use crate::keyword::Keyword;
use crate::program::Room;
use crate::{Error, Item, Place, Program};
use alloc::vec::Vec;
use cursor::Cursor;
use tepui_ir::Stage;

impl Program {
    /// Reads Mesa's dump form, virgl's wire form, or either without the numbers of instructions and immediates.
    /// This is only the grammar: [`crate::check`] has the rules.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::only(Self::parse_all(text)?)
    }

    /// Reads one program or several, which follow each other.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, Error> {
        let mut cursor = Cursor::new(text);
        let (mut programs, mut room) = (Vec::new(), Room::ALL);
        while programs.is_empty() || !cursor.at_end() {
            programs.push(program(&mut cursor, &mut room).map_err(|problem| problem.at(Place::Line(cursor.line)))?);
        }
        Ok(programs)
    }
}

/// Whether text starts with the name of a stage, as TGSI does.
pub fn is_text(text: &str) -> bool {
    Stage::from_name(Cursor::new(text).peek_word()).is_some()
}

fn program(cursor: &mut Cursor, room: &mut Room) -> Outcome<Program> {
    room.take_one()?;
    let stage = cursor.keyword().map_err(|_| {
        invalid!("TGSI starts with VERT, TESS_CTRL, TESS_EVAL, GEOM, FRAG or COMP, not with {}", cursor.found())
    })?;
    let mut program = Program { stage, items: Vec::new(), places: Vec::new() };
    let mut immediates = 0;
    while !cursor.at_end() && Stage::from_name(cursor.peek_word()).is_none() {
        room.take_one()?;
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
