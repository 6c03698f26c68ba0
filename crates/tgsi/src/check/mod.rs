//! The rules that a program must keep, beyond its grammar.

mod declarations;
mod nesting;
mod operands;

use crate::{Error, Item, Program};
use alloc::vec::Vec;
pub(crate) use nesting::MAX_DEPTH;

/// Everything that is wrong with a program, in the order of its places: at most one complaint for each item.
pub fn check(program: &Program) -> Vec<Error> {
    let declared = declarations::Declared::new(program);
    let mut errors = Vec::new();
    for (position, item) in program.items.iter().enumerate() {
        let outcome = match item {
            Item::Property(name, value) => declarations::check_property(*name, *value),
            Item::Declaration(it) => declared.check(it),
            Item::Immediate(_) => Ok(()),
            Item::Instruction(it) => operands::check(&declared, it),
        };
        errors.extend(outcome.err().map(|problem| problem.at(program.place(position))));
    }
    errors.extend(nesting::check(program).err());
    errors.sort_by_key(|error| error.place);
    errors.dedup_by_key(|error| error.place);
    errors
}
