//! `tepui disasm`: from machine code to assembly text.

use crate::failure::{Failure, Outcome, Status};
use crate::flags::TargetFlag;
use crate::{asm, files};
use std::path::{Path, PathBuf};
use tepui_isa::{Kernel, Listing, Target};

#[derive(clap::Args)]
pub struct Arguments {
    /// A kernel's machine code, from any compiler
    #[arg(value_name = "BIN")]
    file: PathBuf,
    /// Where to write the text [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    gpu: TargetFlag,
}

pub fn run(arguments: Arguments) -> Outcome {
    let kernel = read_kernel(&arguments.file, arguments.gpu.target)?;
    files::emit(arguments.output.as_deref(), Listing::new(arguments.gpu.target, &kernel).to_string())?;
    Ok(Status::Done)
}

pub fn read_kernel(path: &Path, target: Target) -> Result<Kernel, Failure> {
    let kernel = Kernel::decode(target, &files::read_machine_code(path)?).map_err(|error| {
        Failure::refused(format_args!("not machine code for {target}: {error}")).about(path.display())
    })?;
    if kernel.insts.is_empty() { Err(asm::no_instructions(path)) } else { Ok(kernel) }
}
