//! Why a shader did not compile.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_isa::Target;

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

    /// Refuses `what` on a target that does not have it, and names those that do.
    pub(crate) fn check_feature(what: &str, target: Target, has: fn(Target) -> bool) -> Result<(), Self> {
        if has(target) {
            return Ok(());
        }
        let others: Vec<&str> = Target::ALL.iter().filter(|&&other| has(other)).map(|other| other.name()).collect();
        Err(Self::Unsupported(format!("{what} on {target}; available on {}", others.join(" and "))))
    }
}
