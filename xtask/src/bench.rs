//! `cargo xtask bench`: tepui beside Mesa, and what the command costs.

use crate::context::{Context, output};
use crate::simulator;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use wait4::Wait4;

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
            cost(context.tepui("compile").args(["--emit", "bin"]).arg(context.pipelines(&shader)), 1)?;
        println!("memory: {shader}: {megabytes:.1} MB, {time:.0?}");
    }
    Ok(())
}

/// The typical shader is the one of median size.
fn startup(context: &Context) -> Result<()> {
    let mut shaders = context.listed_shaders("pipelines.tsv")?;
    shaders.sort_by_cached_key(|shader| fs::metadata(context.pipelines(shader)).map_or(0, |file| file.len()));
    let shader = shaders.get(shaders.len() / 2).context("the list is empty")?;
    let (time, megabytes) = cost(context.tepui("compile").arg(context.pipelines(shader)), 101)?;
    println!("startup: {shader}: {time:.2?}, {megabytes:.1} MB");
    Ok(())
}

fn jobs(context: &Context) -> Result<()> {
    let time = |jobs| cost(context.tepui("stats").args(["--jobs", jobs]).arg(context.pipelines("pipelines.tsv")), 5);
    let (one, two) = (time("1")?.0, time("2")?.0);
    println!("jobs: {one:.0?} with one, {two:.0?} with two: {:.2} times as fast", one.div_duration_f64(two));
    Ok(())
}

/// The median time of so many runs, and the most megabytes that one held.
fn cost(command: &mut Command, runs: usize) -> Result<(Duration, f64)> {
    // This run fills the file cache, and shows any error.
    output(command)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let (mut times, mut bytes) = (Vec::new(), 0);
    for _ in 0..runs {
        let start = Instant::now();
        bytes = bytes.max(command.spawn()?.wait4()?.rusage.maxrss);
        times.push(start.elapsed());
    }
    times.sort();
    Ok((times[runs / 2], bytes as f64 / 1e6))
}
