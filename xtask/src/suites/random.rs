//! Random programs, on the interpreter and on the simulator.

use crate::context::{Context, checkout, output};
use crate::tally::Tally;
use anyhow::{Result, anyhow};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::process::Command;
use std::{fs, panic};
use tepui_isa::Target;
use tepui_verify::random::{self, Failure};

#[derive(clap::Args)]
pub struct Run {
    /// The first seed
    #[arg(long, value_name = "SEED", default_value_t = 0)]
    first: u64,
    /// How many programs to try
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    count: u64,
    /// How many failures of each kind to shrink, to scripts in target/random
    #[arg(long, value_name = "N", default_value_t = 3)]
    shrink: usize,
    /// The GPU
    #[arg(long, value_name = "NAME", default_value_t)]
    target: Target,
}

/// Seeds that `cargo test` does not try. Khronos's validator vouches for some of the modules.
pub fn sample(context: &Context) -> Result<Tally> {
    let validated = Tally::of_cases(&(0..100).step_by(context.every).collect::<Vec<u64>>(), |&seed| {
        let path = context.scratch.path().join(format!("random-{seed}.spv"));
        fs::write(&path, random::spirv(seed))?;
        let flags = ["--target-env", "vulkan1.2", "--uniform-buffer-standard-layout"];
        output(Command::new("spirv-val").args(flags).arg(path)).map(drop)
    });
    Ok(validated
        + Run { first: 1000, count: 2000 / context.every as u64, shrink: 1, target: context.target }.check()?)
}

impl Run {
    pub fn check(&self) -> Result<Tally> {
        // Shrinking a panic repeats it thousands of times.
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        let seeds = (self.first..self.first.saturating_add(self.count)).into_par_iter();
        let failures: Vec<_> = seeds.filter_map(|seed| random::check(seed, self.target).err()).collect();
        let tally = Tally { passed: self.count as usize - failures.len(), failed: failures.len() };
        let mut kinds: BTreeMap<String, Vec<Failure>> = BTreeMap::new();
        for failure in failures {
            kinds.entry(kind(&failure.problem)).or_default().push(*failure);
        }
        let reported = kinds.into_values().try_for_each(|failures| self.report(failures));
        panic::set_hook(hook);
        println!("random programs: {tally}");
        reported.map(|()| tally)
    }

    fn report(&self, failures: Vec<Failure>) -> Result<()> {
        let seeds: Vec<_> = failures.iter().take(20).map(|failure| failure.seed).collect();
        println!("FAILED {} like {}\n  the first seeds: {seeds:?}", failures.len(), failures[0]);
        let folder = checkout().join("target/random");
        fs::create_dir_all(&folder)?;
        failures.into_par_iter().take(self.shrink).map(Failure::shrink).try_for_each(|failure| {
            let name = format!("{}.shader_test", failure.seed);
            println!("  target/random/{name}: {failure}");
            fs::write(folder.join(&name), failure.script()).map_err(|error| anyhow!("cannot write {name}: {error}"))
        })
    }
}

/// The first words of a problem that have no numbers in them.
fn kind(problem: &str) -> String {
    problem.split_whitespace().filter(|word| !word.contains(char::is_numeric)).take(9).collect()
}
