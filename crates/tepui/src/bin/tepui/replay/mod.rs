//! `tepui replay`: runs captured command buffers on the simulator, and checks what they expect.

mod capture;
pub mod record;

use crate::failure::{Failure, Outcome, Status, catch_panic};
use crate::files;
use crate::flags::one_of;
use crate::limits::LimitFlags;
use crate::trace::TraceFlags;
use capture::{Capture, Step};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tepui::Simd;
use tepui::internal::WIDTHS;
use tepui_isa::Target;
use tepui_sim::{Memory, Options, Stats, Trace};

#[derive(clap::Args)]
pub struct Arguments {
    /// The captures: each a capture.json, or the folder that has it
    #[arg(required = true, value_name = "CAPTURE.json")]
    captures: Vec<PathBuf>,
    /// The width to dispatch where a pixel shader has several [default: the widest]
    #[arg(long, value_name = "WIDTH", value_parser = one_of(WIDTHS))]
    simd: Option<Simd>,
    /// Print the threads, instructions and messages that each capture executes
    #[arg(long)]
    stats: bool,
    /// The GPU, which must be the one that the capture names
    #[arg(long, value_name = "NAME")]
    target: Option<Target>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    trace: TraceFlags,
}

pub fn run(arguments: Arguments) -> Outcome {
    let trace = arguments.trace.for_inputs(arguments.captures.len())?;
    let replay_one = |path: &PathBuf| catch_panic(|| replay(path, &arguments, trace.clone()));
    let results: Vec<_> = arguments.captures.par_iter().map(replay_one).collect();
    let (mut status, mut failed) = (Status::Done, 0);
    for (path, result) in arguments.captures.iter().zip(results) {
        match result {
            Ok(Stats { instructions, messages, threads, .. }) if arguments.stats => {
                let path = path.display();
                files::print(format!("{path}: {instructions} instructions, {messages} messages, {threads} threads\n"))?;
            }
            Ok(_) => {}
            Err(failure) => {
                status = status.max(failure.about(path.display()).report());
                failed += 1;
            }
        }
    }
    files::print(format!("{} passed, {failed} failed, 0 skipped\n", arguments.captures.len() - failed))?;
    Ok(status)
}

fn replay(path: &Path, arguments: &Arguments, trace: Option<Trace>) -> Result<Stats, Failure> {
    let path = if path.is_dir() { &path.join("capture.json") } else { path };
    let capture = Capture::parse(&files::read_text(path)?).map_err(Failure::refused)?;
    let platform = &capture.platform;
    let target = Target::from_name(platform)
        .ok_or_else(|| Failure::refused(format!("`{platform}` is not a supported target")))?;
    if let Some(asked) = arguments.target.filter(|&asked| asked != target) {
        return Err(Failure::refused(format!("the capture is for {target}, not {asked}")));
    }
    let options = Options {
        target,
        fragment_simd: arguments.simd.map(Simd::lanes),
        limits: arguments.limits.limits(),
        trace,
        ..Options::default()
    };
    let (mut memory, mut stats) = (Memory::new(), Stats::default());
    for step in &capture.steps {
        // The dot keeps a file named `-` from being standard input.
        let image = path.with_file_name(".").join(&step.memory);
        let image = files::read_at_most(&image, capture::MOST_MEMORY_BYTES as u64)?;
        let batch = capture::load(&image, &mut memory).map_err(|why| Failure::refused(why).about(&step.memory))?;
        drop(image);
        stats += tepui_sim::run(&mut memory, batch, &options).map_err(Failure::refused)?;
        step.check(&memory).map_err(Failure::refused)?;
    }
    if capture.steps.iter().all(Step::expects_nothing) {
        return Err(Failure::refused("the capture expects nothing"));
    }
    Ok(stats)
}
