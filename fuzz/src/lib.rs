//! A function for each fuzz target, which panics if its input shows a bug. A test of `xtask` runs them too.
//!
//! An input is a plain file of its kind, so a finding can be given to `tepui` as it is.

mod machine;
mod shaders;

pub use machine::{assembly, capture, kernel};
pub use shaders::{script, spirv, tgsi_text, tgsi_tokens};

/// Enough for any seed, and few enough that an endless loop is no hang.
const LIMITS: tepui_sim::Limits = tepui_sim::Limits { group: 100_000, batch: 300_000 };

/// Picks the settings. Most mutations keep the length, and so try the same settings again.
fn choices(input: &[u8]) -> fastrand::Rng {
    fastrand::Rng::with_seed(input.len() as u64)
}
