//! `tepui test`: runs scripts.

use crate::failure::{self, Failure, Outcome, Status};
use crate::flags::TuningFlags;
use crate::limits::LimitFlags;
use crate::trace::TraceFlags;
use crate::{files, replay};
use indicatif::{ParallelProgressIterator, ProgressBar};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use tepui_script::{Error, ErrorKind, Options, Picture, Report, Stats, Verdict};

#[derive(clap::Args)]
pub struct Arguments {
    /// VkRunner or piglit scripts
    #[arg(value_name = "FILE", required_unless_present = "list")]
    files: Vec<PathBuf>,
    /// Also runs the scripts that this file names, one a line
    #[arg(long, value_name = "FILE")]
    list: Vec<PathBuf>,
    /// Where the paths in a list start [default: the list's folder]
    #[arg(long, value_name = "DIR", requires = "list")]
    root: Option<PathBuf>,
    /// Writes the last picture of the one script
    #[arg(long, value_name = "PNG")]
    image: Option<PathBuf>,
    /// Writes what the one script gives the GPU, as a capture for `tepui replay`
    #[arg(long, value_name = "DIR")]
    capture: Option<PathBuf>,
    /// Prints the threads, instructions and messages that each script ran
    #[arg(long)]
    stats: bool,
    /// Writes each shader in this language and reads it back, before compiling it
    #[arg(long, value_name = "LANGUAGE", value_parser = ["tgsi"])]
    via: Option<String>,
    #[command(flatten, next_help_heading = "Code")]
    tuning: TuningFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    trace: TraceFlags,
}

#[derive(Default)]
struct Totals {
    passed: usize,
    failed: usize,
    skipped: usize,
}

/// What became of one file: its report, and the messages for standard error.
struct Run {
    report: Report,
    failures: Vec<Failure>,
}

pub fn run(arguments: Arguments) -> Outcome {
    let paths = scripts(&arguments)?;
    if (arguments.image.is_some() || arguments.capture.is_some()) && paths.len() > 1 {
        return Err(Failure::usage("--image and --capture take one script"));
    }
    let mut options = Options::default();
    options.target = arguments.tuning.gpu.target;
    options.simd = arguments.tuning.simd.map(Into::into);
    options.optimize = arguments.tuning.optimization > 0;
    options.relaxed_precision = arguments.tuning.relaxed_precision;
    options.verify = arguments.tuning.verify;
    options.via_tgsi = arguments.via.is_some();
    options.parallel = paths.len() == 1;
    options.picture = arguments.image.is_some();
    options.record = arguments.capture.is_some();
    options.limits = arguments.limits.limits();
    options.trace = arguments.trace.for_inputs(paths.len())?;
    let bar = if paths.len() > 1 { ProgressBar::new(paths.len() as u64) } else { ProgressBar::hidden() };
    let runs: Vec<Run> = paths.par_iter().progress_with(bar).map(|path| run_script(path, &options)).collect();

    let (mut totals, mut status) = (Totals::default(), Status::Done);
    for (path, run) in paths.iter().zip(&runs) {
        status = run.failures.iter().map(Failure::report).fold(status, Status::max);
        show(path, &run.report, arguments.stats, &mut totals)?;
    }
    if let (Some(path), Some(picture)) = (&arguments.image, &runs[0].report.picture) {
        status = write_png(path, picture).map_or_else(|failure| status.max(failure.report()), |()| status);
    }
    if let Some(folder) = &arguments.capture {
        let written = replay::record::write(folder, options.target, &runs[0].report.submissions);
        status = written.map_or_else(|failure| status.max(failure.report()), |()| status);
    }
    files::print(format!("{} passed, {} failed, {} skipped\n", totals.passed, totals.failed, totals.skipped))?;
    Ok(if totals.failed > 0 { status.max(Status::Refused) } else { status })
}

fn scripts(arguments: &Arguments) -> Result<Vec<PathBuf>, Failure> {
    let mut paths = arguments.files.clone();
    for list in &arguments.list {
        let root = arguments.root.as_deref().or(list.parent()).unwrap_or(Path::new(""));
        let text = files::read_text(list)?;
        let names = text.lines().map(str::trim).filter(|name| !name.is_empty() && !name.starts_with('#'));
        paths.extend(names.map(|name| root.join(name)));
    }
    if paths.is_empty() { Err(Failure::refused("the list names no script")) } else { Ok(paths) }
}

fn run_script(path: &Path, options: &Options) -> Run {
    let attempt = files::read_text(path).and_then(|text| {
        let report = failure::catch_panic(|| Ok(tepui_script::run(&text, options)))
            .map_err(|failure| failure.about(path.display()))?;
        let errors = if let Verdict::Failed(errors) = &report.verdict { &errors[..] } else { &[] };
        Ok(Run { failures: errors.iter().filter_map(|error| refusal(path, &text, error)).collect(), report })
    });
    attempt.unwrap_or_else(|failure| Run { report: Verdict::Failed(Vec::new()).into(), failures: vec![failure] })
}

/// A failed probe is a result, and no message.
fn refusal(path: &Path, text: &str, error: &Error) -> Option<Failure> {
    let failure = match error.kind {
        ErrorKind::Mismatch => return None,
        ErrorKind::Refused => Failure::refused(&error.message),
        ErrorKind::Bug => Failure::bug(&error.message),
    };
    Some(match error.line {
        Some(line) => failure.at_line(path, text, line),
        None => failure.about(path.display()),
    })
}

fn show(path: &Path, report: &Report, with_stats: bool, totals: &mut Totals) -> Result<(), Failure> {
    let path = path.display();
    report.notes.iter().for_each(|note| failure::note(format_args!("{path}: {note}")));
    match &report.verdict {
        Verdict::Passed => totals.passed += 1,
        Verdict::Skipped(requirement) => {
            totals.skipped += 1;
            return files::print(format!("SKIP {path}: the target lacks `{requirement}`\n"));
        }
        Verdict::Failed(errors) => {
            totals.failed += 1;
            let probes = errors.iter().filter(|error| error.kind == ErrorKind::Mismatch);
            files::print(probes.fold(format!("FAIL {path}\n"), |text, error| format!("{text}    {error}\n")))?;
        }
    }
    let Stats { threads, instructions, messages, .. } = report.stats;
    if with_stats {
        files::print(format!("{path}: {threads} threads, {instructions} instructions, {messages} messages\n"))?;
    }
    Ok(())
}

fn write_png(path: &Path, picture: &Picture) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&picture.rgb)).map_err(Failure::bug)?;
    files::write(path, bytes)
}
