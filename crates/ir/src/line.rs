//! Where in its source an instruction comes from. It never affects the code.

use alloc::string::String;
use core::num::NonZeroU32;

const NUMBER_BITS: u32 = 20;

/// A line of one of [`crate::Shader::sources`]. Lines order by file, then by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line(NonZeroU32);

impl Line {
    /// Lines count from 1. `None` for line 0, and past a million lines or 4,096 files.
    pub fn new(file: usize, number: usize) -> Option<Self> {
        let fits = file < 1 << (u32::BITS - NUMBER_BITS) && (1..1 << NUMBER_BITS).contains(&number);
        NonZeroU32::new((file << NUMBER_BITS | number) as u32).filter(|_| fits).map(Self)
    }

    pub fn file(self) -> usize {
        (self.0.get() >> NUMBER_BITS) as usize
    }

    pub fn number(self) -> usize {
        (self.0.get() & ((1 << NUMBER_BITS) - 1)) as usize
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceFile {
    pub name: String,
    /// Empty if only the name is known.
    pub text: String,
}

#[cfg(test)]
mod tests {
    use super::Line;

    #[test]
    fn a_line_is_kept_whole_or_not_at_all() {
        let parts = |file, number| Line::new(file, number).map(|line| (line.file(), line.number()));
        assert_eq!(parts(0, 1), Some((0, 1)));
        assert_eq!(parts(4095, 0xf_ffff), Some((4095, 0xf_ffff)));
        assert_eq!([parts(1, 0), parts(4096, 1), parts(0, 1 << 20)], [None; 3]);
    }
}
