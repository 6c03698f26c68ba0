//! Counts the cases of a suite.

use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::Add;
use std::process::{Command, Stdio};

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
}

impl Tally {
    /// One case, which is printed if it failed.
    pub fn of_case(name: impl Display, result: Result<()>) -> Self {
        if let Err(error) = &result {
            println!("FAILED {name}: {error:#}");
        }
        Self { passed: result.is_ok().into(), failed: result.is_err().into() }
    }

    /// Checks the cases on all cores.
    pub fn of_cases<T: Display + Sync>(cases: &[T], check: impl Fn(&T) -> Result<()> + Sync) -> Self {
        cases.par_iter().map(|case| Self::of_case(case, check(case))).sum()
    }

    /// Runs `tepui test` or `tepui replay` and reads its last line. A skip counts as a failure.
    pub fn of_command(command: &mut Command) -> Result<Self> {
        Self::of_skipping_command(command, false)
    }

    pub fn of_skipping_command(command: &mut Command, may_skip: bool) -> Result<Self> {
        let done = command.stderr(Stdio::inherit()).output()?;
        let text = String::from_utf8_lossy(&done.stdout);
        let last = text.lines().last().unwrap_or_default();
        let counts: Vec<usize> = last.split(' ').filter_map(|word| word.parse().ok()).collect();
        let [passed, failed, skipped] =
            counts.try_into().ok().with_context(|| format!("no totals ({})", done.status))?;
        if failed + skipped > 0 {
            print!("{text}");
        }
        Ok(Self { passed, failed: failed + if may_skip { 0 } else { skipped } })
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { passed: self.passed + other.passed, failed: self.failed + other.failed }
    }
}

impl Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), Self::add)
    }
}

impl Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

pub fn enough(passed: usize, all: usize, percent: usize) -> Result<()> {
    ensure!(all > 0 && 100 * passed >= percent * all, "{passed} of {all} is under {percent}%");
    Ok(())
}
