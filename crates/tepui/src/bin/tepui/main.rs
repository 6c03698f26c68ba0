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
mod html;
mod input;
mod limits;
mod manual;
mod replay;
mod report;
mod signals;
mod stats;
mod step_times;
mod table;
mod targets;
mod test;
mod trace;
mod verify;

use clap::{CommandFactory, Parser};
use failure::Outcome;
use std::process::ExitCode;

/// A shader compiler for Intel GPUs.
#[derive(Parser)]
#[command(name = "tepui", version, after_help = AFTER_HELP)]
enum Command {
    /// Compile shaders as one linked pipeline
    Compile(compile::Arguments),
    /// Print statistics of shaders, pipelines and kernels
    Stats(stats::Arguments),
    /// Compare two files of statistics
    Report(report::Arguments),
    /// Run VkRunner and piglit scripts: compile, simulate, probe
    #[command(after_help = "Examples:
  tepui test collatz.shader_test
  tepui test sky.shader_test --simd 32 --image sky.png
  tepui test sky.shader_test --trace --pixel 3,4
  tepui test --list tests.txt --root piglit/")]
    Test(test::Arguments),
    /// Run a pipeline on the interpreter and on the simulator, and compare
    Verify(verify::Arguments),
    /// Run captured command buffers on the simulator
    #[command(after_help = "Examples:
  tepui replay triangle/capture.json
  tepui replay captures/* --simd 16 --stats")]
    Replay(replay::Arguments),
    /// Assemble text into machine code
    #[command(after_help = "Example:
  tepui asm kernel.asm -o kernel.bin")]
    Asm(asm::Arguments),
    /// Disassemble machine code
    #[command(after_help = "Example:
  tepui disasm kernel.bin --target tgl")]
    Disasm(disasm::Arguments),
    /// Check assembly or machine code against the hardware's rules
    #[command(after_help = "Examples:
  tepui check kernel.asm
  tepui check sky.tgsi")]
    Check(check::Arguments),
    /// Draw what an instruction reads and writes, or state a rule
    #[command(after_help = "Example:
  tepui explain 'mov (8) r10.0<2>:hf r11.0<8;8,1>:f'")]
    Explain(explain::Arguments),
    /// List the GPUs, and the names that --target takes
    #[command(after_help = "Example:
  tepui targets")]
    Targets,
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:
  tepui completions bash > ~/.local/share/bash-completion/completions/tepui")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "Example:
  tepui man > ~/.local/share/man/man1/tepui.1")]
    Man,
}

const AFTER_HELP: &str = "Examples:
  tepui compile sky.vert sky.frag --emit rust -o sky.rs
  tepui stats sky.frag
  tepui test sky.shader_test --image sky.png

Exit status: 0 done, 1 the input was refused or a check failed,
2 wrong usage, 3 a bug in tepui.";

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
        Command::Completions { shell } => manual::completions(Command::command(), shell),
        Command::Man => manual::page(Command::command()),
    }
}

fn main() -> ExitCode {
    failure::record_panics();
    signals::survive_size_limit();
    let status = failure::catch_panic(run).unwrap_or_else(|failure| failure.report());
    ExitCode::from(status as u8)
}

#[test]
fn every_subcommand_has_examples_that_parse() {
    let whole = Command::command();
    for command in whole.get_subcommands().chain([&whole]) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> = help.lines().filter(|line| line.starts_with("  tepui ")).collect();
        assert!(!examples.is_empty(), "{} has none", command.get_name());
        for example in examples {
            // A quoted argument comes last, and what follows the command is the shell's.
            let (plain, quoted) = example.split_once('\'').map_or((example, None), |(plain, rest)| (plain, Some(rest)));
            let words = plain.split_whitespace().take_while(|word| ![">", "|", "#"].contains(word));
            assert!(Command::try_parse_from(words.chain(quoted)).is_ok(), "{example}");
        }
    }
}
