//! Checks and benchmarks that need the shared test data or outside tools: `cargo xtask --help`.

mod context;
mod suites;
mod tally;

use clap::Parser;
use context::{Context, Profile, Setup};
use std::process::ExitCode;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Runs the conformance suites
    Conformance {
        /// The suites to run [default: all]
        #[arg(value_name = "SUITE", value_parser = suites::names())]
        suites: Vec<String>,
        /// Tests a release build, not one with assertions
        #[arg(long)]
        release: bool,
        #[command(flatten)]
        setup: Setup,
    },
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Task::parse() {
        Task::Conformance { suites, release, setup } => {
            suites::run(&suites, &Context::new(setup, if release { Profile::Fast } else { Profile::Checked })?)
        }
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
