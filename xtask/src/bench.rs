//! `cargo xtask bench`: tepui beside Mesa, and what the command costs.

use crate::context::{Context, output};
use crate::simulator;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Measure {
    /// Compile time against Mesa's
    Speed,
    /// The kernels against Mesa's
    Code,
    /// Peak memory on the largest pipelines
    Memory,
    /// Time and memory from start to exit, on a typical shader
    Startup,
    /// What a second job gains
    Jobs,
    /// The instructions that our kernels execute against Mesa's
    Executed,
    /// The simulator's speed against softpipe's and llvmpipe's
    Simulator,
    /// What a shader ten times larger costs
    Scaling,
    /// How soon input past each limit is refused
    Limits,
}

/// `flags` go to the comparison with Mesa.
pub fn run(measure: Measure, context: &Context, flags: &[String]) -> Result<()> {
    match measure {
        Measure::Speed => beside_mesa(context, "speed", flags),
        Measure::Code => beside_mesa(context, "code", flags),
        Measure::Memory => memory(context),
        Measure::Startup => startup(context),
        Measure::Scaling => crate::scaling::run(context),
        Measure::Limits => crate::suites::limits::times(context),
        Measure::Jobs => jobs(context),
        Measure::Executed => simulator::executed(context),
        Measure::Simulator => simulator::speed(context),
    }
}

fn beside_mesa(context: &Context, measure: &str, flags: &[String]) -> Result<()> {
    println!("{measure}:");
    let mut compare = Command::new(context.shared.join("peer/compare"));
    compare.arg(measure).arg(context.pipelines("pipelines.tsv")).arg("--tepui").arg(&context.tepui).args(flags);
    ensure!(compare.status()?.success(), "the comparison of {measure} failed");
    Ok(())
}

fn memory(context: &Context) -> Result<()> {
    for shader in context.listed_shaders("huge.tsv")? {
        let (time, megabytes) =
            cost(context, context.tepui("compile").args(["--emit", "bin"]).arg(context.pipelines(&shader)), 1)?;
        println!("memory: {shader}: {megabytes:.1} MB, {time:.0?}");
    }
    Ok(())
}

/// The typical shader is the one of median size.
fn startup(context: &Context) -> Result<()> {
    let mut shaders = context.listed_shaders("pipelines.tsv")?;
    shaders.sort_by_cached_key(|shader| fs::metadata(context.pipelines(shader)).map_or(0, |file| file.len()));
    let shader = shaders.get(shaders.len() / 2).context("the list is empty")?;
    let (time, megabytes) = cost(context, context.tepui("compile").arg(context.pipelines(shader)), 101)?;
    println!("startup: {shader}: {time:.2?}, {megabytes:.1} MB");
    Ok(())
}

fn jobs(context: &Context) -> Result<()> {
    let time =
        |jobs| median_time(context.tepui("stats").args(["--jobs", jobs]).arg(context.pipelines("pipelines.tsv")), 9);
    let (one, two) = (time("1")?, time("2")?);
    println!("jobs: {one:.0?} with one, {two:.0?} with two: {:.2} times as fast", one.div_duration_f64(two));
    Ok(())
}

fn cost(context: &Context, command: &mut Command, runs: usize) -> Result<(Duration, f64)> {
    Ok((median_time(command, runs)?, peak_megabytes(context, command)?))
}

fn median_time(command: &mut Command, runs: usize) -> Result<Duration> {
    // This run fills the file cache, and shows any error.
    output(command)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut times = Vec::new();
    for _ in 0..runs {
        let start = Instant::now();
        command.status()?;
        times.push(start.elapsed().as_secs_f64());
    }
    Ok(Duration::from_secs_f64(median(times)))
}

pub fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}

/// A child's peak counts the process that started it, so that must be a small one: GNU time.
pub fn peak_megabytes(context: &Context, command: &Command) -> Result<f64> {
    let report = context.scratch.path().join("peak");
    output(
        Command::new("time").args(["-f", "%M", "-o"]).arg(&report).arg(command.get_program()).args(command.get_args()),
    )?;
    Ok(fs::read_to_string(report)?.trim().parse::<f64>()? * 1024.0 / 1e6)
}
