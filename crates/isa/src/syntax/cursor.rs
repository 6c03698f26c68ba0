//! Reads assembly text piece by piece, skipping blanks and comments.

use alloc::format;
use alloc::string::ToString;
use core::fmt::Display;
use core::ops::Range;

use super::{SyntaxError, number};

pub type Parsed<T> = Result<T, SyntaxError>;

#[derive(Clone)]
pub struct Cursor<'a> {
    text: &'a str,
    /// The start of the next piece. Line ends are pieces.
    at: usize,
    /// The end of the last piece.
    end: usize,
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Self { text, at: 0, end: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// From `start` to the end of the last piece.
    pub fn since(&self, start: usize) -> Range<usize> {
        start..self.end.max(start)
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Takes a piece of `length` bytes.
    fn advance(&mut self, length: usize) -> &'a str {
        let piece = &self.rest()[..length];
        self.end = self.at + length;
        let mut rest = &self.text[self.end..];
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() && c != '\n' || c == '\u{feff}');
            if rest.starts_with("//") {
                rest = rest.trim_start_matches(|c| c != '\n');
            } else if let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
                rest = after;
            } else {
                self.at = self.text.len() - rest.len();
                return piece;
            }
        }
    }

    /// Takes `piece` if it is next.
    pub fn eat(&mut self, piece: &str) -> bool {
        self.rest().starts_with(piece) && !self.advance(piece.len()).is_empty()
    }

    pub fn expect(&mut self, piece: &str) -> Parsed<()> {
        if self.eat(piece) { Ok(()) } else { Err(self.expected(format_args!("`{piece}`"))) }
    }

    /// The letters and digits that come next, which may be none.
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.find(|c| !is_word(c)).unwrap_or(rest.len())]
    }

    /// Takes a word that `meaning` knows.
    pub fn word<T>(&mut self, what: &str, meaning: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let word = self.peek_word();
        let value = Some(word).filter(|word| !word.is_empty()).and_then(meaning).ok_or_else(|| self.expected(what))?;
        self.advance(word.len());
        Ok(value)
    }

    pub fn unsigned<T: TryFrom<u64>>(&mut self, what: &str) -> Parsed<T> {
        self.word(what, |word| number::integer(word)?.try_into().ok())
    }

    pub fn signed<T: TryFrom<i128>>(&mut self, what: &str) -> Parsed<T> {
        let sign = if self.eat("-") { -1 } else { 1 };
        self.word(what, |word| (sign * i128::from(number::integer(word)?)).try_into().ok())
    }

    /// Takes the text of an immediate, up to its type.
    pub fn literal(&mut self) -> &'a str {
        let rest = self.rest();
        self.advance(rest.find(|c| !is_word(c) && !".+-()".contains(c)).unwrap_or(rest.len()))
    }

    /// Says that `what` should have come next.
    pub fn expected(&self, what: impl Display) -> SyntaxError {
        let (found, length) = match (self.peek_word(), self.rest().chars().next()) {
            (_, None | Some('\n')) => {
                return SyntaxError {
                    span: self.end..self.end,
                    message: format!("expected {what} before the end of the line"),
                };
            }
            ("", Some(other)) => (other.escape_debug().to_string(), other.len_utf8()),
            (word, _) => (word.to_string(), word.len()),
        };
        SyntaxError { span: self.at..self.at + length, message: format!("expected {what}, found `{found}`") }
    }

    /// Says what is wrong with the text from `start` to here.
    pub fn wrong(&self, start: usize, message: impl Display) -> SyntaxError {
        SyntaxError { span: self.since(start), message: message.to_string() }
    }
}
