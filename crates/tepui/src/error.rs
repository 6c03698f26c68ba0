//! Why a pipeline did not compile.

use alloc::format;
use alloc::string::{String, ToString};
use core::fmt;

/// Why a pipeline did not compile.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    /// Whose fault it is.
    pub kind: ErrorKind,
    /// The cause, in one line.
    pub message: String,
    /// Where it is, if in source text.
    pub place: Option<Place>,
}

/// Whose fault an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The shaders or the options are wrong.
    Invalid,
    /// The shader may be right, and needs something that tepui or the target lacks.
    Unsupported,
    /// The shader is larger than tepui or the target allows.
    Limit,
    /// A bug in tepui.
    Internal,
}

/// A line of source text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The name of the module, or the path of an included file.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// The line itself.
    pub text: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), place: None }
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorKind::Invalid, message)
    }

    pub(crate) fn about(self, name: &str) -> Self {
        Self { message: format!("{name}: {}", self.message), ..self }
    }

    pub(crate) fn of_spirv(error: tepui_spirv::Error) -> Self {
        let kind = match error {
            tepui_spirv::Error::Unsupported { .. } => ErrorKind::Unsupported,
            tepui_spirv::Error::Limit { .. } => ErrorKind::Limit,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error)
    }

    pub(crate) fn of_optimizer(error: tepui_opt::Error) -> Self {
        let is_ours = matches!(error, tepui_opt::Error::Internal { .. });
        Self::new(if is_ours { ErrorKind::Internal } else { ErrorKind::Invalid }, error)
    }

    pub(crate) fn of_back_end(error: tepui_intel::Error) -> Self {
        let kind = match error {
            tepui_intel::Error::Invalid(_) => ErrorKind::Invalid,
            tepui_intel::Error::Unsupported(_) => ErrorKind::Unsupported,
            tepui_intel::Error::Limit { .. } => ErrorKind::Limit,
            tepui_intel::Error::Internal { .. } => ErrorKind::Internal,
        };
        Self::new(kind, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Place { file, line, .. }) = &self.place {
            write!(f, "{file}:{line}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl core::error::Error for Error {}
