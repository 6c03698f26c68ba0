//! The conformance suites. Each is a module with a `run`, and a row of [`SUITES`].

mod captures;
mod corpus;
mod embedding;
mod instructions;
pub mod piglit;
pub mod random;
mod recompiled;
mod scripts;
mod tgsi;
mod virgl;

use crate::context::Context;
use crate::tally::Tally;
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use std::time::Instant;

type Suite = fn(&Context) -> Result<Tally>;

const SUITES: &[(&str, Suite)] = &[
    ("encodings", instructions::encodings),
    ("regions", instructions::regions),
    ("mesa-kernels", instructions::mesa_kernels),
    ("corpus", corpus::compiles),
    ("code-totals", corpus::totals),
    ("corpus-runs", corpus::runs),
    ("random-programs", random::sample),
    ("our-kernels", instructions::our_kernels),
    ("compute-captures", captures::compute),
    ("graphics-captures", captures::graphics),
    ("damaged-captures", captures::damaged),
    ("compute-scripts", scripts::compute),
    ("graphics-scripts", scripts::graphics),
    ("half-scripts", scripts::half),
    ("recompiled-captures", recompiled::run),
    ("piglit", piglit::run),
    ("tgsi-shaders", tgsi::shaders),
    ("tgsi-tokens", tgsi::tokens),
    ("tgsi-scripts", tgsi::scripts),
    ("tgsi-piglit", tgsi::piglit),
    ("virgl", virgl::run),
    ("freestanding", embedding::freestanding),
    ("c-library", embedding::c_library),
];

pub fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(SUITES.iter().map(|(name, _)| name))
}

/// Runs the chosen suites, or all. A suite passes if it had cases and none failed.
pub fn run(chosen: &[String], context: &Context) -> bool {
    let mut passed = true;
    for (name, suite) in SUITES.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|one| one == name)) {
        let start = Instant::now();
        let tally = suite(context).unwrap_or_else(|error| Tally::of_case(name, Err(error)));
        println!("{name} ({} s): {tally}", start.elapsed().as_secs());
        passed &= tally.passed > 0 && tally.failed == 0;
    }
    passed
}
