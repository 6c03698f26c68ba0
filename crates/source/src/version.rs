//! The `#version` line, which is taken out of the text so that other lines can follow it.

use crate::error::{Error, without_mark};
use crate::limits::SOURCE_BYTES;
use crate::{Source, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub number: u32,
    pub profile: Profile,
}

const DESKTOP: [u32; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];

impl Version {
    /// What a shader without the line has.
    const OLDEST: Self = Self { number: 110, profile: Profile::Core };

    fn parse(words: &[&str]) -> Option<Self> {
        let (number, profile) = words.split_first()?;
        let number = number.parse().ok()?;
        let profile = match (number, profile) {
            (100, []) | (300 | 310 | 320, ["es"]) => Profile::Es,
            _ if !DESKTOP.contains(&number) => return None,
            (_, []) | (150.., ["core"]) => Profile::Core,
            (150.., ["compatibility"]) => Profile::Compatibility,
            _ => return None,
        };
        Some(Self { number, profile })
    }

    /// The directive that makes the next line the first. Before GLSL 3.30, `#line` numbers its own line.
    pub fn restart_lines(self) -> &'static str {
        if self.profile == Profile::Es || self.number >= 330 { "#line 1\n" } else { "#line 0\n" }
    }
}

pub struct Versioned<'a> {
    pub source: &'a Source<'a>,
    pub version: Version,
    /// Where the version is given, or 1.
    pub version_line: usize,
    /// The text with that line left empty.
    pub body: String,
}

impl<'a> Versioned<'a> {
    pub fn new(source: &'a Source<'a>) -> Result<Self, Error> {
        if source.text.len() > SOURCE_BYTES {
            return Err(Error::limit(format!("{}: the source is past the limit of {SOURCE_BYTES} bytes", source.name)));
        }
        let mut body = tokens::printable(without_mark(source.text));
        let start = tokens::split(&body).take_while(|token| tokens::is_blank(token)).map(str::len).sum();
        let line: Vec<_> = tokens::split(&body[start..]).take_while(|&token| token != "\n").collect();
        let words: Vec<_> = line.iter().copied().filter(|token| !tokens::is_blank(token)).collect();
        let ["#", "version", words @ ..] = &words[..] else {
            return Ok(Self { source, version: Version::OLDEST, version_line: 1, body });
        };
        let version_line = 1 + body[..start].matches('\n').count();
        let unknown = || Error::at(source, version_line, format!("there is no GLSL version `{}`", words.join(" ")));
        let version = Version::parse(words).ok_or_else(unknown)?;
        let line = line.concat();
        body.replace_range(start..start + line.len(), &"\n".repeat(line.matches('\n').count()));
        Ok(Self { source, version, version_line, body })
    }
}
