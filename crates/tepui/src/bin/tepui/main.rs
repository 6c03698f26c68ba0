//! The `tepui` command. Each subcommand is a module with its `Arguments` and a `run`.

mod advice;
mod asm;
mod check;
mod compile;
mod depfile;
mod disasm;
mod explain;
mod failure;
mod files;
mod flags;
mod input;
mod replay;
mod report;
mod stats;
mod step_times;
mod table;
mod targets;
mod test;
mod verify;

use clap::Parser;
use failure::Outcome;
use std::process::ExitCode;

/// A shader compiler for Intel GPUs.
#[derive(Parser)]
#[command(name = "tepui", version, after_help = EXIT_STATUS)]
enum Command {
    /// Compile shaders as one linked pipeline
    Compile(compile::Arguments),
    /// Print statistics of shaders, pipelines and kernels
    Stats(stats::Arguments),
    /// Compare two files of statistics
    Report(report::Arguments),
    /// Run VkRunner and piglit scripts: compile, simulate, probe
    Test(test::Arguments),
    /// Run a pipeline on the interpreter and on the simulator, and compare
    Verify(verify::Arguments),
    /// Run captured command buffers on the simulator
    Replay(replay::Arguments),
    /// Assemble text into machine code
    Asm(asm::Arguments),
    /// Disassemble machine code
    Disasm(disasm::Arguments),
    /// Check assembly or machine code against the hardware's rules
    Check(check::Arguments),
    /// Draw what an instruction reads and writes, or state a rule
    Explain(explain::Arguments),
    /// List the GPUs, and what works for each
    Targets,
}

const EXIT_STATUS: &str =
    "Exit status: 0 done, 1 the input was refused or a check failed, 2 wrong usage, 3 a bug in tepui.";

fn run() -> Outcome {
    match Command::parse() {
        Command::Test(arguments) => test::run(arguments),
        Command::Compile(arguments) => compile::run(arguments),
        Command::Stats(arguments) => stats::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Asm(arguments) => asm::run(arguments),
        Command::Disasm(arguments) => disasm::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Targets => targets::run(),
    }
}

fn main() -> ExitCode {
    failure::record_panics();
    let status = failure::catch_panic(run).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}
