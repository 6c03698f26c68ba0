//! Lines, and the words in them.

use crate::error::{Error, Result, bail};
use crate::values::{Scalar, Type, Values, integer};
use std::iter::Peekable;
use tepui_intel::Descriptor;

/// The lines that say something, with their numbers: comments are cut, and a line that ends in `\` goes on.
pub(super) fn lines(text: &str, first_line: usize) -> impl Iterator<Item = (usize, String)> {
    let mut physical = text.lines().zip(first_line..);
    let logical = std::iter::from_fn(move || {
        let (first, number) = physical.next()?;
        let mut line = first.trim_end().to_owned();
        while line.ends_with('\\') {
            line.pop();
            line.push_str(physical.next().map_or("", |(next, _)| next.trim_end()));
        }
        line.truncate(line.find('#').unwrap_or(line.len()));
        Some((number, line))
    });
    logical.filter(|(_, line)| !line.trim().is_empty())
}

/// Brackets, commas and semicolons only separate.
pub(super) struct Words<'a>(Peekable<std::vec::IntoIter<&'a str>>);

impl<'a> Words<'a> {
    pub fn new(line: &'a str) -> Self {
        let words = line.split(|c: char| c.is_whitespace() || "(),;|".contains(c)).filter(|word| !word.is_empty());
        Self(words.collect::<Vec<_>>().into_iter().peekable())
    }

    pub fn remaining(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.remaining() == 0
    }

    pub fn skip_rest(&mut self) {
        self.0.by_ref().for_each(drop);
    }

    pub fn end(&mut self) -> Result<()> {
        self.0.next().map_or(Ok(()), |word| bail!("unexpected `{word}`"))
    }

    /// Takes the next word if it is `wanted`.
    pub fn eat(&mut self, wanted: &str) -> bool {
        self.0.next_if_eq(&wanted).is_some()
    }

    pub fn expect(&mut self, wanted: &str) -> Result<()> {
        self.parse(&format!("`{wanted}`"), |word| (word == wanted).then_some(()))
    }

    /// Takes the next word, which `read` must understand as `what`.
    pub fn parse<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        let Some(word) = self.0.next() else { bail!("expected {what}, and the line ends") };
        read(word).ok_or_else(|| Error::new(format_args!("expected {what}, found `{word}`")))
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str> {
        self.parse(what, Some)
    }

    /// Takes the next word if the table has it.
    pub fn maybe<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(name, _)| self.eat(name)).map(|(_, value)| *value)
    }

    pub fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        let names = || table.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        self.maybe(table).map_or_else(|| self.parse(&format!("one of {}", names()), |_| None), Ok)
    }

    pub fn integer<T: TryFrom<i128>>(&mut self) -> Result<T> {
        self.parse("a whole number in range", |word| integer(word)?.try_into().ok())
    }

    pub fn within(&mut self, range: std::ops::RangeInclusive<u32>) -> Result<u32> {
        let what = format!("a number from {} to {}", range.start(), range.end());
        self.parse(&what, |word| integer(word)?.try_into().ok().filter(|number| range.contains(number)))
    }

    /// A whole number after `keyword`, if that comes next.
    pub fn optional(&mut self, keyword: &str) -> Result<Option<u32>> {
        self.eat(keyword).then(|| self.integer()).transpose()
    }

    pub fn number(&mut self, scalar: Scalar) -> Result<u64> {
        self.parse("a number that fits the type", |word| scalar.parse(word))
    }

    pub fn float(&mut self) -> Result<f32> {
        self.parse("a number", |word| Scalar::FLOAT.parse(word)).map(|bits| f32::from_bits(bits as u32))
    }

    pub fn double(&mut self) -> Result<f64> {
        self.parse("a number", |word| word.parse().ok().or(integer(word).map(|number| number as f64)))
    }

    pub fn array<T: Copy + Default, const N: usize>(
        &mut self,
        read: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = read(self)?;
        }
        Ok(items)
    }

    /// At least one, up to the end of the line.
    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![read(self)?];
        while !self.is_empty() {
            items.push(read(self)?);
        }
        Ok(items)
    }

    pub fn ty(&mut self) -> Result<Type> {
        self.parse("a GLSL type", Type::named)
    }

    pub fn values(&mut self, ty: Type) -> Result<Values> {
        let bits = self.list(|words| words.number(ty.scalar))?;
        if bits.len() % ty.components() as usize != 0 {
            bail!("{} numbers do not make whole values of {} components", bits.len(), ty.components());
        }
        Ok(Values { ty, bits })
    }

    /// `[SET:]BINDING[.ELEMENT]`
    pub fn descriptor(&mut self) -> Result<Descriptor> {
        self.parse("a binding", |word| {
            let (set, rest) = word.split_once(':').unwrap_or(("0", word));
            let (binding, element) = rest.split_once('.').unwrap_or((rest, "0"));
            Some(Descriptor { set: set.parse().ok()?, binding: binding.parse().ok()?, element: element.parse().ok()? })
        })
    }
}
