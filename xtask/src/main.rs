//! Checks and benchmarks that need the shared test data or outside tools: `cargo xtask --help`.

mod bench;
mod context;
mod memory_image;
mod scaling;
mod seeds;
mod simulator;
mod suites;
mod tally;

use bench::Measure;
use clap::{Parser, ValueEnum};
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
        /// Runs only this target's suites, and all of their cases [default: a sample on bdw and tgl]
        #[arg(long, value_name = "NAME")]
        target: Option<tepui_isa::Target>,
        #[command(flatten)]
        setup: Setup,
    },
    /// Compares random programs on the interpreter and the simulator, and shrinks those that fail
    Random(suites::random::Run),
    /// Writes the first inputs of each fuzz target to a folder of its name
    FuzzSeeds {
        folder: std::path::PathBuf,
        #[command(flatten)]
        setup: Setup,
    },
    /// Measures a release build
    Bench {
        /// What to measure [default: all]
        #[arg(value_name = "MEASURE")]
        measures: Vec<Measure>,
        #[command(flatten)]
        setup: Setup,
        /// For the comparison with Mesa, such as `--only REGEX` or `--every N`
        #[arg(last = true)]
        flags: Vec<String>,
    },
}

fn main() -> anyhow::Result<ExitCode> {
    let passed = match Task::parse() {
        Task::Conformance { suites, release, target, setup } => {
            suites::run(&suites, target, Context::new(setup, if release { Profile::Fast } else { Profile::Checked })?)
        }
        Task::Random(run) => run.check()?.failed == 0,
        Task::FuzzSeeds { folder, setup } => {
            seeds::write(&Context::new(setup, Profile::Checked)?, &folder)?;
            true
        }
        Task::Bench { measures, setup, flags } => {
            let context = Context::new(setup, Profile::Fast)?;
            let measures = if measures.is_empty() { Measure::value_variants() } else { &measures };
            measures.iter().try_for_each(|&measure| bench::run(measure, &context, &flags))?;
            true
        }
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
