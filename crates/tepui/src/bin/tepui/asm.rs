//! `tepui asm`: from assembly text to machine code.

use crate::failure::{Failure, Outcome, Status};
use crate::files;
use crate::flags::TargetFlag;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use tepui_isa::{Assembly, Compaction, SyntaxError};

#[derive(clap::Args)]
pub struct Arguments {
    /// Assembly in the syntax of iga64
    file: PathBuf,
    /// Where to write the machine code [default: standard output]
    #[arg(short, long, value_name = "BIN")]
    output: Option<PathBuf>,
    /// Compact every instruction that fits, not only those marked {Compacted}
    #[arg(long)]
    compact: bool,
    #[command(flatten)]
    gpu: TargetFlag,
}

pub fn run(arguments: Arguments) -> Outcome {
    let Arguments { file, output, compact, gpu: TargetFlag { target } } = arguments;
    if output.is_none() && std::io::stdout().is_terminal() {
        return Err(Failure::usage("machine code is not for a terminal: name a file with -o"));
    }
    let text = files::read_text(&file)?;
    let compaction = if compact { Compaction::Automatic } else { Compaction::Marked };
    let code = Assembly::parse(target, &text, compaction).and_then(|assembly| assembly.encode(target));
    let code = code.map_err(|error| syntax_failure(&file, &text, error))?;
    if code.is_empty() {
        return Err(no_instructions(&file));
    }
    files::emit(output.as_deref(), code)?;
    Ok(Status::Done)
}

pub fn syntax_failure(path: &Path, text: &str, error: SyntaxError) -> Failure {
    Failure::refused(error.message).at_span(path, text, error.span)
}

pub fn no_instructions(path: &Path) -> Failure {
    Failure::refused("there is no instruction in it").about(path.display())
}
