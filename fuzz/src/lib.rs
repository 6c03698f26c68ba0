//! What the fuzz targets share. An input is a plain file of its kind, so a finding can be given to `tepui` as it is.

pub mod machine;
pub mod shaders;

use tepui::Target;

/// Enough for any seed, and few enough that an endless loop is no hang.
pub const STEP_LIMIT: u64 = 300_000;

/// Picks the settings. Most mutations keep the length, and so try the same settings again.
pub fn choices(input: &[u8]) -> fastrand::Rng {
    fastrand::Rng::with_seed(input.len() as u64)
}

pub fn any_target(choices: &mut fastrand::Rng) -> Target {
    let targets: Vec<_> = Target::ALL.iter().filter_map(|target| target.require_complete().ok()).collect();
    targets[choices.usize(..targets.len())]
}

pub fn simulator(target: Target) -> tepui_sim::Options {
    let (thread_limit, batch_limit) = (STEP_LIMIT / 10, STEP_LIMIT);
    tepui_sim::Options { target, parallel: false, thread_limit, batch_limit, ..Default::default() }
}
