//! Why a shader did not compile.

use alloc::string::String;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The shaders are wrong, alone or together.
    #[error("{0}")]
    Invalid(String),
    /// The shader is fine, and the target cannot run it.
    #[error("unsupported: {0}")]
    Unsupported(String),
    #[error("the shader needs {needed} {what}, and the limit is {available}")]
    Limit { what: &'static str, needed: u64, available: u64 },
    /// Our bug.
    #[error("internal error in {pass}: {found}")]
    Internal { pass: &'static str, found: String },
}

impl Error {
    pub(crate) fn check_limit(what: &'static str, needed: u64, available: u64) -> Result<(), Self> {
        if needed > available { Err(Self::Limit { what, needed, available }) } else { Ok(()) }
    }
}
