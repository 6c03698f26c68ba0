//! Why a module is refused.

use alloc::string::String;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module breaks a rule of SPIR-V.
    #[error("invalid SPIR-V at {at}: {why}")]
    Invalid { at: Place, why: String },
    /// The module may be valid, and needs something that tepui lacks.
    #[error("unsupported SPIR-V at {at}: {what}")]
    Unsupported { at: Place, what: String },
    #[error("the shader is past the limit of {limit} {what}, at {at}")]
    Limit { at: Place, what: &'static str, limit: u64 },
    /// The options do not fit the module: they name no single entry point, or give a constant the wrong kind of value.
    #[error("{0}")]
    Options(String),
}

/// A place in a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// Counted from the start of the module, as `spirv-dis --offsets` does.
    pub byte: usize,
    /// The opcode of the instruction there, if there is one.
    pub opcode: Option<u16>,
}

impl core::fmt::Display for Place {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        write!(f, "byte {:#x}", self.byte)?;
        match self.opcode.and_then(|opcode| spirv::Op::from_u32(opcode.into())) {
            Some(op) => write!(f, " (Op{op:?})"),
            None => Ok(()),
        }
    }
}
