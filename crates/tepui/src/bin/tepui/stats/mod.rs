//! `tepui stats`.

mod jobs;
mod print;
pub mod rows;
pub mod summary;

use crate::compile::widths_given_up;
use crate::failure::{Failure, Outcome, Status, catch_panic, note};
use crate::flags::{CodeFlags, SourceFlags};
use crate::{files, input};
use cpu_time::ThreadTime;
use indicatif::{ParallelProgressIterator, ProgressBar, ProgressStyle};
use jobs::{Job, Work};
use rayon::prelude::*;
use rows::Row;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};
use tepui::{Module, Options, Pipeline, internal};
use tepui_analysis::{Statistics, analyze, blocks, live_registers};
use tepui_isa::{Kernel, Target};

const EXAMPLES: &str = "Examples:
  tepui stats sky.frag
  tepui stats shaders/ --format tsv > before.tsv
  tepui stats pipelines.tsv --simd 16 --kernels out/";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Shaders, each compiled alone; kernels (.bin); folders of those; lists of pipelines (.tsv)
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How to print the statistics
    #[arg(long, default_value = "table")]
    format: print::Format,
    /// Compiles this many times, and reports the least time
    #[arg(long, value_name = "N", default_value_t = 1)]
    repeat: u32,
    /// Compiles this many pipelines at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Also writes each kernel, as DIR/PIPELINE.STAGE.simdW.bin
    #[arg(long, value_name = "DIR")]
    kernels: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    code: CodeFlags,
    /// Whether the output has a place for what takes long to find.
    #[arg(skip)]
    is_detailed: bool,
}

pub struct Measured {
    row: Row,
    statistics: Statistics,
    /// These two are unknown for another compiler's kernel.
    live_registers: Option<u8>,
    why_not_wider: Option<String>,
}

#[derive(Default)]
struct Findings {
    kernels: Vec<Measured>,
    notes: Vec<String>,
    /// Of entry points that were compiled one by one.
    failures: Vec<Failure>,
}

pub fn run(mut arguments: Arguments) -> Outcome {
    let (jobs, mut status) = jobs::find(&arguments.paths);
    arguments.is_detailed = jobs.len() == 1 || matches!(arguments.format, print::Format::Json);
    if let Some(folder) = &arguments.kernels {
        let made = fs::create_dir_all(folder);
        made.map_err(|error| Failure::refused(format_args!("cannot create {}: {error}", folder.display())))?;
    }
    let mut kernels = Vec::new();
    for (job, findings) in jobs.iter().zip(examine_all(&jobs, &arguments)?) {
        match findings {
            Ok(findings) => {
                findings.notes.iter().for_each(note);
                status = findings.failures.iter().map(Failure::report).fold(status, Status::max);
                kernels.extend(findings.kernels);
            }
            Err(failure) => status = status.max(failure.about_unless_named(&job.name).report()),
        }
    }
    if status == Status::Done || !kernels.is_empty() {
        files::print(print::statistics(arguments.format, arguments.code.options().target.into(), &kernels))?;
    }
    crate::step_times::report();
    Ok(status)
}

fn examine_all(jobs: &[Job], arguments: &Arguments) -> Result<Vec<Result<Findings, Failure>>, Failure> {
    let options = arguments.code.options();
    let examine_one = |job| catch_panic(|| examine(job, arguments, &options));
    if let [only] = jobs {
        return Ok(vec![examine_one(only)]);
    }
    let threads = arguments.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.min(jobs.len())).build();
    let pool = pool.map_err(|error| Failure::refused(format_args!("cannot start {threads} jobs: {error}")))?;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} pipelines").expect("the template is right");
    let bar = ProgressBar::new(jobs.len() as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    // Sizes differ a thousandfold, so each job is handed out alone.
    Ok(pool.install(|| jobs.par_iter().with_max_len(1).progress_with(bar).map(examine_one).collect()))
}

fn examine(job: &Job, arguments: &Arguments, options: &Options) -> Result<Findings, Failure> {
    let modules = match &job.work {
        Work::Kernel(path) => return examine_kernel(&job.name, path, options.target.into()),
        Work::Shaders(paths) => input::load(paths, &arguments.source, &arguments.code)?.modules,
    };
    let rivals = match &modules[..] {
        [only] => internal::rival_entry_points(only, options)?,
        _ => Vec::new(),
    };
    let mut findings = Findings::default();
    if rivals.is_empty() {
        findings.add_pipeline(&job.name, &modules, arguments, options)?;
    }
    for (entry, stage) in rivals {
        let (name, mut module, mut options) = (format!("{}:{entry}", job.name), modules[0].clone(), options.clone());
        (module.stage, options.entry_points) = (Some(stage), vec![entry]);
        let added = findings.add_pipeline(&name, &[module], arguments, &options);
        findings.failures.extend(added.err().map(|failure| failure.about(name)));
    }
    Ok(findings)
}

impl Findings {
    fn add_pipeline(
        &mut self,
        name: &str,
        modules: &[Module],
        arguments: &Arguments,
        options: &Options,
    ) -> Result<(), Failure> {
        let (pipeline, time) = timed_compile(modules, options, arguments.repeat)?;
        self.notes.extend(widths_given_up(&pipeline, options).map(|text| format!("{name}: {text}")));
        for program in internal::programs(&pipeline) {
            let decoded = Kernel::decode(program.target, &program.code).map_err(Failure::bug)?;
            let statistics = Statistics::of(program.target, &decoded);
            let row = Row {
                simd: program.simd.lanes(),
                scratch: program.scratch_bytes_per_thread.into(),
                compile_us: Some(time.as_nanos().div_ceil(100) as f64 / 10.0),
                ..Row::new(name, Some(program.stage.into()), &statistics)
            };
            if let Some(folder) = &arguments.kernels {
                files::write(&folder.join(row.file_name()), &program.code)?;
            }
            let live = || live_registers(&decoded, &blocks(&decoded), program.payload_registers).into_iter().max();
            let live_registers = arguments.is_detailed.then(live).flatten();
            let why_not_wider = Some(summary::why_not_wider(program));
            self.kernels.push(Measured { row, statistics, live_registers, why_not_wider });
        }
        Ok(())
    }
}

fn timed_compile(modules: &[Module], options: &Options, repeat: u32) -> Result<(Pipeline, Duration), tepui::Error> {
    let once = || {
        let start = ThreadTime::now();
        tepui::compile(modules, options).map(|pipeline| (pipeline, start.elapsed()))
    };
    (1..repeat).try_fold(once()?, |(pipeline, least), _| Ok((pipeline, least.min(once()?.1))))
}

fn examine_kernel(name: &str, path: &Path, target: Target) -> Result<Findings, Failure> {
    let code = files::read_machine_code(path)?;
    if code.is_empty() {
        return Err(Failure::refused("the kernel is empty"));
    }
    let statistics = analyze(target, &code).map_err(Failure::refused)?;
    let row = Row::new(name, input::named_stage(path), &statistics);
    let mistyped = statistics.mistyped;
    let warning =
        format!("{name} cannot run on {target}: instructions with a reserved type, counted as moves: {mistyped}");
    Ok(Findings {
        notes: (mistyped > 0).then_some(warning).into_iter().collect(),
        kernels: vec![Measured { row, statistics, live_registers: None, why_not_wider: None }],
        ..Findings::default()
    })
}
