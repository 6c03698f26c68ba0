//! The conformance suites. Each is a module with a `run`, and a row of a table here.

mod captures;
mod corpus;
mod embedding;
mod instructions;
pub mod limits;
mod lines;
mod page;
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
use tepui_isa::Target;

type Suite = fn(&Context) -> Result<Tally>;

/// These run once for each target.
const TARGET_SUITES: &[(&str, Suite)] = &[
    ("encodings", instructions::encodings),
    ("mesa-kernels", instructions::mesa_kernels),
    ("corpus", corpus::compiles),
    ("code-totals", corpus::totals),
    ("corpus-runs", corpus::runs),
    ("random-programs", random::sample),
    ("our-kernels", instructions::our_kernels),
    ("compute-captures", captures::compute),
    ("graphics-captures", captures::graphics),
    ("damaged-captures", captures::damaged),
    ("recompiled-captures", recompiled::run),
    ("compute-scripts", scripts::compute),
    ("graphics-scripts", scripts::graphics),
    ("half-scripts", scripts::half),
    ("piglit", piglit::run),
    ("tgsi-scripts", tgsi::scripts),
];

/// Unless a target is asked for, the long ones take every so many cases on all but the default.
const SAMPLING: usize = 24;

const SUITES: &[(&str, Suite)] = &[
    ("regions", instructions::regions),
    ("weakened-captures", captures::weakened),
    ("limits", limits::run),
    ("tgsi-shaders", tgsi::shaders),
    ("tgsi-tokens", tgsi::tokens),
    ("tgsi-piglit", tgsi::piglit),
    ("virgl", virgl::run),
    ("source-lines", lines::run),
    ("page", page::run),
    ("freestanding", embedding::freestanding),
    ("c-library", embedding::c_library),
];

pub fn names() -> PossibleValuesParser {
    PossibleValuesParser::new(TARGET_SUITES.iter().chain(SUITES).map(|(name, _)| name))
}

/// Runs the chosen suites, or all; with `only`, those of that target. A suite passes if it had cases and none failed.
pub fn run(chosen: &[String], only: Option<Target>, mut context: Context) -> bool {
    let run_each = |suites: &[(&str, Suite)], context: &Context, suffix: &str| {
        let mut passed = true;
        for (name, suite) in suites.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|it| it == name)) {
            let start = Instant::now();
            let tally = suite(context).unwrap_or_else(|error| Tally::of_case(name, Err(error)));
            println!("{name}{suffix} ({} s): {tally}", start.elapsed().as_secs());
            passed &= tally.passed > 0 && tally.failed == 0;
        }
        passed
    };
    let mut passed = only.is_some() || run_each(SUITES, &context, "");
    for &target in Target::ALL.iter().filter(|&&target| only.is_none_or(|only| only == target)) {
        let is_whole = only.is_some() || target == Target::default();
        (context.target, context.every) = (target, if is_whole { 1 } else { SAMPLING });
        passed &= run_each(TARGET_SUITES, &context, &format!(" on {target}"));
    }
    passed
}
