//! Mesa's command buffers on the simulator, whole and damaged.

use crate::context::Context;
use crate::tally::Tally;
use anyhow::{Result, ensure};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const DAMAGED_COPIES: u64 = 8;
/// Several times what the largest capture takes.
const STEP_LIMIT: &str = "2000000";

fn cases(context: &Context, kind: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(context.shared.join("captures").join(kind))?;
    let mut cases = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    cases.sort();
    Ok(cases)
}

pub fn compute(context: &Context) -> Result<Tally> {
    Tally::of_command(context.tepui("replay").args(cases(context, "compute")?))
}

pub fn graphics(context: &Context) -> Result<Tally> {
    let cases = cases(context, "graphics")?;
    ["8", "16", "32"].into_iter().try_fold(Tally::default(), |tally, simd| {
        Ok(tally + Tally::of_command(context.tepui("replay").args(["--simd", simd]).args(&cases))?)
    })
}

/// With bits flipped in packets, state and kernels, a capture may pass or fail, but the simulator must not crash.
pub fn damaged(context: &Context) -> Result<Tally> {
    let cases = [cases(context, "compute")?, cases(context, "graphics")?].concat();
    let names: Vec<_> = cases.iter().map(|case| case.display().to_string()).collect();
    Ok(Tally::of_cases(&names, |case| {
        let copies = (0..DAMAGED_COPIES).map(|seed| damage(Path::new(case), seed)).collect::<Result<Vec<_>>>()?;
        let done =
            context.tepui("replay").args(["--limit", STEP_LIMIT]).args(copies.iter().map(TempDir::path)).output()?;
        ensure!(
            matches!(done.status.code(), Some(0 | 1)),
            "{}\n{}",
            done.status,
            String::from_utf8_lossy(&done.stderr)
        );
        Ok(())
    }))
}

fn damage(case: &Path, seed: u64) -> Result<TempDir> {
    let (copy, mut image) = (TempDir::new()?, fs::read(case.join("memory.bin"))?);
    let mut random = fastrand::Rng::with_seed(seed ^ (image.len() as u64) << 32);
    // Most of an image is padding. The words that are not zero are packets, state, kernels and data.
    let used: Vec<_> =
        (16..image.len() - 3).step_by(4).map(|at| at..at + 4).filter(|word| image[word.clone()] != [0; 4]).collect();
    for _ in 0..=seed % 4 {
        let word: Range<usize> = used[random.usize(..used.len())].clone();
        image[random.usize(word)] ^= 1 << random.u8(..8);
    }
    fs::write(copy.path().join("memory.bin"), image)?;
    fs::copy(case.join("capture.json"), copy.path().join("capture.json"))?;
    Ok(copy)
}
