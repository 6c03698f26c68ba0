//! `tepui verify`.

use crate::failure::{Failure, Outcome, Status};
use crate::flags::{CodeFlags, SourceFlags};
use crate::{files, input};
use std::path::PathBuf;
use tepui::internal::{back_end_error, back_end_options, translate};
use tepui_verify::{Comparison, Error};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  tepui verify sky.vert sky.frag --simd 32")]
pub struct Arguments {
    /// The shaders of one pipeline
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Picks the inputs that are made up
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    code: CodeFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let modules = input::load(&arguments.files, &arguments.source, &arguments.code)?.modules;
    let mut options = arguments.code.options();
    options.exact = true;
    let (tested, back_end) = (translate(&modules, &options)?, back_end_options(&options));
    options.optimize = false;
    let plain = translate(&modules, &options)?;
    let (Comparison { compared, differing, first }, problem) =
        match tepui_verify::verify(plain, tested, &back_end, arguments.seed) {
            Ok(comparison) => (comparison, None),
            Err(Error::Compile(error)) => return Err(back_end_error(error).into()),
            Err(error) => (Comparison::default(), Some(error.to_string())),
        };
    let problem = problem.or(first.map(|difference| difference.to_string()));
    let status = problem.map_or(Status::Done, |problem| Failure::refused(problem).report());
    files::print(format!("{compared} values compared, {differing} differ\n"))?;
    crate::step_times::report();
    Ok(status)
}
