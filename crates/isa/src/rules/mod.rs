//! What makes an instruction legal. [`Rule`] states each rule once; the other files test for them.

mod kernel;
mod messages;
mod opcodes;
mod regions;
mod table;
mod types;
mod width;

pub use kernel::{check_kernel, violations};
pub use table::Rule;
pub use width::widest_exec_size;

use core::fmt::{self, Display, Formatter};

use crate::{Class, Inst, Target};

/// The part of an instruction that breaks a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// No operand in particular.
    Whole,
    Dst,
    Src(u8),
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole => f.write_str("the instruction"),
            Self::Dst => f.write_str("the destination"),
            Self::Src(index) => write!(f, "source {index}"),
        }
    }
}

/// A broken rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
#[error("{operand} breaks rule `{}`: {}", rule.name(), rule.statement())]
pub struct Violation {
    pub rule: Rule,
    pub operand: Operand,
}

type Checked = Result<(), Violation>;

#[inline(always)]
fn require(holds: bool, rule: Rule, operand: Operand) -> Checked {
    if holds { Ok(()) } else { Err(Violation { rule, operand }) }
}

/// The sources, each with its name.
fn named_sources(inst: &Inst) -> impl Iterator<Item = (Operand, &crate::Src)> {
    inst.sources().iter().enumerate().map(|(index, src)| (Operand::Src(index as u8), src))
}

/// The first rule that `inst` breaks on its own. What passes can be encoded.
pub fn check(target: Target, inst: &Inst) -> Result<(), Violation> {
    opcodes::check_controls(target, inst)?;
    match inst.op.class() {
        Class::Jump | Class::JumpWithUip => Ok(()),
        Class::Control => opcodes::check_wait(inst),
        Class::Send => messages::check(target, inst),
        Class::Arithmetic | Class::Logic | Class::Math | Class::Ternary => {
            regions::check(target, inst)?;
            opcodes::check_operands(target, inst)?;
            types::check(target, inst)?;
            width::check(target, inst)?;
            regions::check_overlap(inst)
        }
    }
}
