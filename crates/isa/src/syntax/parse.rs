//! From text to instructions.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops::Range;

use super::cursor::{Cursor, Parsed};
use super::statement::Statement;
use crate::{Kernel, MOST_KERNEL_BYTES, NATIVE_BYTES, Operand, Target, check};

/// Text that is no assembly, or that no bits can express.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// Bytes of the text.
    pub span: Range<usize>,
    pub message: String,
}

/// Where an instruction and its operands are in the text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub(super) whole: Range<usize>,
    pub(super) dst: Option<Range<usize>>,
    pub(super) src: [Option<Range<usize>>; 3],
}

impl Place {
    /// The bytes of the text that spell `operand`.
    pub fn of(&self, operand: Operand) -> Range<usize> {
        let span = match operand {
            Operand::Whole => None,
            Operand::Dst => self.dst.clone(),
            Operand::Src(index) => self.src.get(usize::from(index)).cloned().flatten(),
        };
        span.unwrap_or(self.whole.clone())
    }
}

/// Which instructions are compacted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// Those with the option `Compacted`.
    Marked,
    /// All that fit, but for those with the option `NoCompact`.
    Automatic,
}

/// Parsed text. It may break rules.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembly {
    pub kernel: Kernel,
    /// One for each instruction.
    pub places: Vec<Place>,
}

impl Assembly {
    /// Parses instructions, labels and comments. A number in place of a label counts bytes from its instruction.
    pub fn parse(target: Target, text: &str, compaction: Compaction) -> Result<Self, SyntaxError> {
        let mut cursor = Cursor::new(text);
        let (mut statements, mut offsets, mut labels) = (Vec::new(), Vec::from([0]), BTreeMap::new());
        while !cursor.rest().is_empty() {
            let (start, offset) = (cursor.position(), offsets[statements.len()]);
            if let Some(label) = cursor.label_definition() {
                if labels.insert(label, offset).is_some() {
                    return Err(cursor.wrong(start, format_args!("the label `{label}` is defined twice")));
                }
            } else if !cursor.eat("\n") && !cursor.eat(";") {
                let statement = Statement::parse(target, &mut cursor)?;
                if statements.len() as u32 * NATIVE_BYTES == MOST_KERNEL_BYTES {
                    let most = MOST_KERNEL_BYTES >> 20;
                    return Err(
                        cursor.wrong(start, format_args!("the kernel is past the limit of {most} MiB, uncompacted"))
                    );
                }
                offsets.push(offset + statement.size(compaction));
                statements.push(statement);
            }
        }
        let resolved = statements.iter().zip(&offsets).map(|(statement, &offset)| statement.resolve(offset, &labels));
        let insts = resolved.collect::<Parsed<_>>()?;
        Ok(Self { kernel: Kernel { insts, offsets }, places: statements.into_iter().map(|one| one.place).collect() })
    }

    /// The machine code, without padding.
    pub fn encode(&self, target: Target) -> Result<Vec<u8>, SyntaxError> {
        self.kernel.encode(target).map_err(|at| {
            // A rule says it better, if one is about what the bits cannot hold.
            let violation =
                check(target, &self.kernel.insts[at.index]).err().filter(|found| found.rule.limits_encoding());
            SyntaxError {
                span: self.places[at.index].of(violation.map_or(Operand::Whole, |found| found.operand)),
                message: violation.map_or(at.error.to_string(), |found| format!("cannot be encoded: {found}")),
            }
        })
    }
}
