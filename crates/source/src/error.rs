//! Why a source is refused, and where.

use crate::{Source, Stage};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error {
    pub message: String,
    pub place: Option<Place>,
    /// The source may be right, and is past one of the [limits](crate::limits).
    pub is_limit: bool,
    /// The stage and the line that were reached.
    pub(crate) progress: Option<(Stage, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    /// Counted from 1.
    pub line: usize,
    /// That line. Empty if `#line` has moved it out of the file.
    pub text: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), place: None, is_limit: false, progress: None }
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self { is_limit: true, ..Self::new(message) }
    }

    /// At `line` of the source's text.
    pub(crate) fn at(source: &Source, line: usize, message: impl Into<String>) -> Self {
        let place = Place::new(source.name, source.first_line, source.text, line);
        Self { place: Some(place), progress: Some((source.stage, line)), ..Self::new(message) }
    }

    /// About the source as a whole, after all of it was read.
    pub(crate) fn about(source: &Source, message: impl fmt::Display) -> Self {
        Self { progress: Some((source.stage, usize::MAX)), ..Self::new(format!("{}: {message}", source.name)) }
    }
}

impl Place {
    /// `line` counts from the start of `text`, which is at `first_line` of the file.
    pub(crate) fn new(file: &str, first_line: usize, text: &str, line: usize) -> Self {
        let index = line.saturating_sub(1);
        let text = without_mark(text).lines().nth(index).unwrap_or_default();
        Self { file: file.into(), line: first_line + index, text: text.into() }
    }
}

pub(crate) fn without_mark(text: &str) -> &str {
    text.trim_start_matches('\u{feff}')
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(Place { file, line, text }) => write!(f, "{file}:{line}: {}\n    {}", self.message, text.trim()),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
