//! What can be wrong with TGSI, and where.

use alloc::string::String;
use core::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// In text, from 1.
    Line(u32),
    /// In tokens, in bytes.
    Offset(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Offset(offset) => write!(f, "offset {offset}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// `None` for a program that was not read from anywhere.
    pub place: Option<Place>,
    pub problem: Problem,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.place {
            Some(place) => write!(f, "{place}: {}", self.problem),
            None => self.problem.fmt(f),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// The TGSI is wrong.
    #[error("{0}")]
    Invalid(String),
    /// The TGSI is right, and cannot be compiled.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The TGSI is larger than tepui allows.
    #[error("the program is past the limit of {most} {what}")]
    Limit { most: usize, what: &'static str },
    /// The shader is right, and cannot be written.
    #[error("TGSI cannot express {0}")]
    Inexpressible(String),
}

impl Problem {
    pub(crate) fn at(self, place: impl Into<Option<Place>>) -> Error {
        Error { place: place.into(), problem: self }
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Problem>;

macro_rules! invalid {
    ($($message:tt)*) => { $crate::Problem::Invalid(alloc::format!($($message)*)) };
}

macro_rules! unsupported {
    ($($message:tt)*) => { $crate::Problem::Unsupported(alloc::format!($($message)*)) };
}

macro_rules! inexpressible {
    ($($message:tt)*) => { $crate::Problem::Inexpressible(alloc::format!($($message)*)) };
}

/// Returns [`Problem::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::invalid!($($message)*));
        }
    }};
}

pub(crate) use {inexpressible, invalid, require, unsupported};
