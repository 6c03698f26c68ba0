//! Why a module is refused.

use alloc::boxed::Box;
use alloc::string::{String, ToString};
use core::fmt::Arguments;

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

/// An error that does not know its place yet. It is boxed so that results stay small.
pub(crate) struct Fault(Box<Error>);

pub(crate) type Result<T = ()> = core::result::Result<T, Fault>;

impl Fault {
    #[cold]
    pub fn invalid(why: Arguments) -> Self {
        Self(Box::new(Error::Invalid { at: Place::default(), why: why.to_string() }))
    }

    #[cold]
    pub fn unsupported(what: Arguments) -> Self {
        Self(Box::new(Error::Unsupported { at: Place::default(), what: what.to_string() }))
    }

    #[cold]
    pub fn limit(limit: usize, what: &'static str) -> Self {
        Self(Box::new(Error::Limit { at: Place::default(), what, limit: limit as u64 }))
    }

    #[cold]
    pub fn options(why: Arguments) -> Self {
        Self(Box::new(Error::Options(why.to_string())))
    }

    /// The error, placed at word `position` of the module.
    pub fn at(self, words: &[u32], position: usize) -> Error {
        let mut error = *self.0;
        if let Error::Invalid { at, .. } | Error::Unsupported { at, .. } | Error::Limit { at, .. } = &mut error {
            let first_word = words.get(position).filter(|_| position >= crate::binary::HEADER_WORDS);
            *at = Place { byte: 4 * position, opcode: first_word.map(|&word| word as u16) };
        }
        error
    }
}

macro_rules! invalid {
    ($($message:tt)*) => { $crate::error::Fault::invalid(format_args!($($message)*)) };
}

macro_rules! unsupported {
    ($($message:tt)*) => { $crate::error::Fault::unsupported(format_args!($($message)*)) };
}

/// Refuses the module as invalid unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => return Err(invalid!($($message)*)),
        }
    };
}
