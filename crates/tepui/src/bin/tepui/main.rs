//! The `tepui` command. Each subcommand is a module with its `Arguments` and a `run`.

mod failure;
mod files;
mod flags;

use clap::Parser;
use failure::Outcome;
use std::process::ExitCode;

/// A shader compiler for Intel GPUs.
#[derive(Parser)]
#[command(name = "tepui", version, after_help = EXIT_STATUS)]
enum Command {}

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 the input was refused or a check failed, 2 wrong usage, 3 a bug in tepui.";

fn run() -> Outcome {
    match Command::parse() {}
}

fn main() -> ExitCode {
    failure::record_panics();
    let status = failure::catch_panic(run).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}
