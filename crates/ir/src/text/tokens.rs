//! Splits one line into words, quoted names and punctuation.

use alloc::format;
use alloc::string::String;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct ParseError {
    pub line: usize,
    pub problem: String,
}

pub(super) type Parsed<T> = Result<T, ParseError>;

pub(super) struct Tokens<'a> {
    pub(super) line: usize,
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(line: usize, text: &'a str) -> Self {
        Self { line, rest: text.trim_start() }
    }

    /// The next token, which is empty at the end of the line and at a comment.
    pub(super) fn peek(&self) -> &'a str {
        let in_word = |c: char| c.is_alphanumeric() || "_.%-".contains(c);
        let length = match self.rest.chars().next() {
            None | Some(';') => 0,
            Some('"') => self.rest[1..].find('"').map_or(self.rest.len(), |end| end + 2),
            Some(c) if in_word(c) => self.rest.find(|c| !in_word(c)).unwrap_or(self.rest.len()),
            Some(c) => c.len_utf8(),
        };
        &self.rest[..length]
    }

    pub(super) fn at_end(&self) -> bool {
        self.peek().is_empty()
    }

    /// Takes the next token if `read` makes something of it.
    pub(super) fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Parsed<T> {
        let token = self.peek();
        let value = read(token).ok_or_else(|| self.expected(what))?;
        self.eat(token);
        Ok(value)
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.rest = self.rest[token.len()..].trim_start();
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn expected(&self, what: &str) -> ParseError {
        let problem = match self.peek() {
            "" => format!("expected {what} before the end of the line"),
            found => format!("expected {what}, found `{found}`"),
        };
        ParseError { line: self.line, problem }
    }
}
