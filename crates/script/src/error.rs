//! Why a script failed.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Error {
    pub message: String,
    /// The line of the script, counted from 1.
    pub line: Option<usize>,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A probe found something else than it expects.
    Mismatch,
    /// The script could not be read, compiled or run.
    Refused,
    /// The compiler found a fault of its own.
    Bug,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), line: None, kind: ErrorKind::Refused }
    }

    pub(crate) fn mismatch(message: String) -> Self {
        Self { message, line: None, kind: ErrorKind::Mismatch }
    }

    /// Gives the error a line, unless it has one.
    pub(crate) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}

macro_rules! bail {
    ($($format:tt)*) => {
        return Err($crate::Error::new(format_args!($($format)*)))
    };
}
pub(crate) use bail;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "line {line}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}

impl From<tepui_source::Error> for Error {
    fn from(error: tepui_source::Error) -> Self {
        Self { line: error.place.map(|place| place.line), ..Self::new(error.message) }
    }
}

impl From<tepui_spirv::Error> for Error {
    fn from(error: tepui_spirv::Error) -> Self {
        Self::new(error)
    }
}

impl From<tepui_intel::Error> for Error {
    fn from(error: tepui_intel::Error) -> Self {
        let kind =
            if matches!(error, tepui_intel::Error::Internal { .. }) { ErrorKind::Bug } else { ErrorKind::Refused };
        Self { kind, ..Self::new(error) }
    }
}

impl From<tepui_driver::Error> for Error {
    fn from(error: tepui_driver::Error) -> Self {
        match error {
            tepui_driver::Error::Launch(error) => error.into(),
            _ => Self::new(error),
        }
    }
}

impl From<tepui_sim::Fault> for Error {
    fn from(fault: tepui_sim::Fault) -> Self {
        Self::new(fault)
    }
}
