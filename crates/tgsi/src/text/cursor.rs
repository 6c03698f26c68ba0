//! Words, numbers and punctuation.

use crate::Problem;
use crate::error::{Outcome, invalid, require};
use crate::keyword::Keyword;
use alloc::format;
use alloc::string::String;

/// Always stands after white space and comments.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a str,
    /// The line of the last thing taken, where a complaint belongs.
    pub line: u32,
    next_line: u32,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str) -> Self {
        // The wire form is a C string.
        let rest = text.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let mut cursor = Self { rest, line: 1, next_line: 1 };
        cursor.take(0);
        cursor.line = cursor.next_line;
        cursor
    }

    pub fn at_end(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn next_line(&self) -> u32 {
        self.next_line
    }

    fn take(&mut self, length: usize) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(length);
        self.line = self.next_line;
        loop {
            let skipped = match self.rest.as_bytes() {
                [b'\r', b'\n', ..] | [b' ' | b'\t', ..] => 1,
                [b'\n' | b'\r', ..] => {
                    self.next_line += 1;
                    1
                }
                [b'#' | b';', ..] | [b'/', b'/', ..] => self.rest.find(['\n', '\r']).unwrap_or(self.rest.len()),
                _ => return taken,
            };
            self.rest = &self.rest[skipped..];
        }
    }

    pub fn sees(&self, mark: &str) -> bool {
        self.rest.starts_with(mark)
    }

    pub fn eat(&mut self, mark: &str) -> bool {
        let seen = self.sees(mark);
        if seen {
            self.take(mark.len());
        }
        seen
    }

    pub fn expect(&mut self, mark: &str) -> Outcome {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Empty if no word comes next.
    pub fn peek_word(&self) -> &'a str {
        &self.rest[..self.rest.bytes().take_while(|&byte| is_word_byte(byte)).count()]
    }

    pub fn word(&mut self) -> &'a str {
        self.take(self.peek_word().len())
    }

    pub fn eat_word(&mut self, wanted: &str) -> bool {
        let seen = self.peek_word().eq_ignore_ascii_case(wanted);
        if seen {
            self.word();
        }
        seen
    }

    pub fn eat_keyword<K: Keyword>(&mut self) -> Option<K> {
        let keyword = K::from_name(self.peek_word())?;
        self.word();
        Some(keyword)
    }

    pub fn keyword<K: Keyword>(&mut self) -> Outcome<K> {
        self.eat_keyword().ok_or_else(|| {
            let article = if K::KIND.starts_with('i') { "an" } else { "a" };
            self.expected(&format!("{article} {}", K::KIND))
        })
    }

    /// Whether a word and `[` come next.
    pub fn sees_register(&self) -> bool {
        let mut ahead = *self;
        !ahead.word().is_empty() && ahead.sees("[")
    }

    pub fn sees_digit(&self) -> bool {
        self.rest.starts_with(|c: char| c.is_ascii_digit())
    }

    /// A decimal or hexadecimal number of at most `max`.
    pub fn number(&mut self, max: u32) -> Outcome<u32> {
        let number = integer(self.peek_word()).ok_or_else(|| self.expected("a number"))?;
        self.word();
        require!(number <= max.into(), "{number} is too large: the limit is {max}");
        Ok(number as u32)
    }

    /// Anything that could be a number in an immediate.
    pub fn literal(&mut self) -> Outcome<&'a str> {
        match self.rest.bytes().take_while(|&byte| is_word_byte(byte) || b"+-.".contains(&byte)).count() {
            0 => Err(self.expected("a number")),
            length => Ok(self.take(length)),
        }
    }

    /// Names what comes next, for a message.
    pub fn found(&self) -> String {
        match (self.peek_word(), self.rest.chars().next()) {
            (_, None) => "the end of the text".into(),
            ("", Some(other)) => format!("`{}`", other.escape_debug()),
            (word, _) => format!("`{word:.40}`"),
        }
    }

    pub fn expected(&self, what: &str) -> Problem {
        invalid!("expected {what}, found {}", self.found())
    }
}

pub fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.strip_prefix("0x").or(text.strip_prefix("0X"))?, 16).ok()
}

pub fn integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    Some(sign * i128::from(hexadecimal(digits).or_else(|| digits.parse().ok())?))
}
