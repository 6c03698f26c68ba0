//! Benchmarks that run shaders: what our kernels execute, and how fast the simulator is.

use crate::context::{Context, checkout, entries, output};
use crate::suites::piglit;
use anyhow::{Context as _, Result};
use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

const ROUNDS: usize = 3;

/// Over the captures that have scripts, each at the widest SIMD width that Mesa built for it.
pub fn executed(context: &Context) -> Result<()> {
    let mut logarithms = Vec::new();
    for group in ["compute", "graphics"] {
        for case in entries(&context.shared.join("captures").join(group))? {
            let script = case.join(case.file_name().unwrap_or_default()).with_extension("shader_test");
            if script.exists() {
                let batch = fs::read_to_string(case.join("batch.txt"))?;
                let is_built = |lanes: &&str| {
                    batch.contains(&format!("(SIMD{lanes})")) || batch.contains(&format!("SIMD{lanes} fragment"))
                };
                let flags = ["--stats", "--simd", ["32", "16"].into_iter().find(is_built).unwrap_or("8")];
                let ours = instructions(context.tepui("test").args(flags).arg(script))?;
                logarithms.push((ours / instructions(context.tepui("replay").args(flags).arg(case))?).ln());
            }
        }
    }
    let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    println!("executed: {mean:.3} of Mesa's instructions, over {} captures", logarithms.len());
    Ok(())
}

fn instructions(command: &mut Command) -> Result<f64> {
    let text = output(command)?;
    let count = text.split_once(" instructions").and_then(|(before, _)| before.rsplit(' ').next());
    Ok(count.context("no count of instructions")?.parse()?)
}

/// Whole runs of the scripts in `benches/`, compiling included.
pub fn speed(context: &Context) -> Result<()> {
    for name in ["compute", "fragment"] {
        let script = checkout().join("benches").join(name).with_extension("shader_test");
        let simulated = |threads| time(context.tepui("test").arg(&script).env("RAYON_NUM_THREADS", threads));
        let by_mesa = |driver| {
            let mut runner = Command::new(piglit::root()?.join("bin/shader_runner"));
            runner.arg(&script).args(["-auto", "-fbo"]).env("PIGLIT_PLATFORM", "surfaceless_egl");
            time(runner.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GALLIUM_DRIVER", driver))
        };
        // In turns, so that a slow spell of the machine spoils no figure alone.
        let mut least = [Duration::MAX; 4];
        for _ in 0..ROUNDS {
            let times = [simulated("1")?, simulated("2")?, by_mesa("softpipe")?, by_mesa("llvmpipe")?];
            least = std::array::from_fn(|index| least[index].min(times[index]));
        }
        let [one, two, softpipe, llvmpipe] = least;
        println!(
            "simulator: {name}: {one:.2?} on one thread, {:.1} times softpipe's speed ({softpipe:.2?}); \
             {two:.2?} on two, {:.2} times as fast; llvmpipe {llvmpipe:.2?}",
            softpipe.div_duration_f64(one),
            one.div_duration_f64(two),
        );
    }
    Ok(())
}

fn time(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    output(command).map(|_| start.elapsed())
}
