//! The rules, in the language of `pattern.rs`. The first that matches is applied.
//!
//! A rule cannot tell whether the instructions that it looks through have other readers, so it should not make more
//! than it replaces. Negation, `fabs` and `not` count as free. No rule turns ops that GPUs have into one that they lack.

mod bits;
mod convert;
mod float;
mod integer;
mod logic;

use super::pattern::Rule;
use crate::{Scalar, Width};

const GROUPS: [&[Rule]; 5] = [integer::RULES, bits::RULES, logic::RULES, float::RULES, convert::RULES];

pub(super) const RULE_COUNT: usize =
    GROUPS[0].len() + GROUPS[1].len() + GROUPS[2].len() + GROUPS[3].len() + GROUPS[4].len();

pub(super) static RULES: [&Rule; RULE_COUNT] = {
    let mut all = [&GROUPS[0][0]; RULE_COUNT];
    let (mut filled, mut group, mut index) = (0, 0, 0);
    while filled < RULE_COUNT {
        all[filled] = &GROUPS[group][index];
        filled += 1;
        (group, index) = if index + 1 == GROUPS[group].len() { (group + 1, 0) } else { (group, index + 1) };
    }
    all
};

/// A shift count as a shift of this width takes it.
fn count(scalar: Scalar, width: Width) -> u64 {
    scalar.bits % u64::from(width.bits())
}

/// The lowest `count` bits.
fn ones(count: u64) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}
