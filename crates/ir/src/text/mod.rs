//! The text form, which `docs/ir.md` describes. What is printed parses back to the same shader.

mod parse;
mod print;
mod spelling;
mod tokens;

pub(crate) use print::instruction_text;
pub use tokens::ParseError;
