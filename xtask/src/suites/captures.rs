//! Mesa's command buffers on the simulator, whole and damaged.

use crate::context::Context;
use crate::memory_image::MemoryImage;
use crate::tally::Tally;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use tepui_driver::Memory;
use tepui_isa::{NATIVE_BYTES, Scoreboard, Target, TokenUse};

const DAMAGED_COPIES: u64 = 8;
/// Several times what the largest capture takes.
const STEP_LIMIT: &str = "2000000";

/// A change to the distance and the token of an annotation.
type Weakening = fn(u8, Option<(u8, TokenUse)>) -> (u8, Option<(u8, TokenUse)>);

const WEAKENINGS: [(&str, Weakening); 4] = [
    ("without distances", |_, token| (0, token)),
    ("with longer distances", |distance, token| (if distance == 0 { 0 } else { 7 }, token)),
    // Mesa also waits for sources between two reads, which nothing needs.
    ("without waits for results", |distance, token| (distance, token.filter(|token| token.1 != TokenUse::Dst))),
    ("waiting for sources only", |distance, token| match token {
        Some((id, TokenUse::Dst)) if distance == 0 => (0, Some((id, TokenUse::Src))),
        Some((_, TokenUse::Dst)) => (distance, None),
        _ => (distance, token),
    }),
];

fn cases(context: &Context, target: Target, kinds: &[&str]) -> Result<Vec<PathBuf>> {
    let mut cases = Vec::new();
    let folder = if target == Target::Skl { "captures".into() } else { format!("captures-{target}") };
    for kind in kinds {
        for entry in fs::read_dir(context.shared.join(&folder).join(kind))? {
            cases.push(entry?.path());
        }
    }
    cases.sort();
    Ok(cases)
}

pub fn compute(context: &Context) -> Result<Tally> {
    Tally::of_command(context.tepui("replay").args(cases(context, context.target, &["compute"])?))
}

pub fn graphics(context: &Context) -> Result<Tally> {
    let cases = cases(context, context.target, &["graphics"])?;
    ["8", "16", "32"].into_iter().try_fold(Tally::default(), |tally, simd| {
        Ok(tally + Tally::of_command(context.tepui("replay").args(["--simd", simd]).args(&cases))?)
    })
}

/// With bits flipped in packets, state and kernels, a capture may pass or fail, but the simulator must not crash.
pub fn damaged(context: &Context) -> Result<Tally> {
    let cases = cases(context, context.target, &["compute", "graphics"])?;
    let names: Vec<_> = cases.iter().step_by(context.every).map(|case| case.display().to_string()).collect();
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

/// Tiger Lake's captures must fault once their scoreboard annotations are weakened in any way that changes one.
pub fn weakened(context: &Context) -> Result<Tally> {
    let cases = cases(context, Target::Tgl, &["compute", "graphics"])?;
    let names: Vec<_> = cases.iter().map(|case| case.display().to_string()).collect();
    Ok(Tally::of_cases(&names, |case| {
        let mut tried = 0;
        for (name, weakening) in WEAKENINGS {
            let Some(copy) = weaken(Path::new(case), weakening)? else { continue };
            let done = context.tepui("replay").arg(copy.path()).output()?;
            ensure!(String::from_utf8_lossy(&done.stderr).contains("scoreboard: r"), "no fault {name}");
            tried += 1;
        }
        ensure!(tried > 0, "no annotation was found");
        Ok(())
    }))
}

/// The listing says where the instructions are. The annotation is byte 1 of each, compacted or not.
fn weaken(case: &Path, weakening: Weakening) -> Result<Option<TempDir>> {
    let listing = fs::read_to_string(case.join("batch.txt"))?;
    let base = listing.lines().find_map(|line| line.trim().strip_prefix("Instruction Base Address: 0x"));
    let base = u64::from_str_radix(base.context("no instruction base")?, 16)?;
    let instructions = listing.lines().filter_map(|line| line.split_once(' ').filter(|(first, _)| first.len() == 5));
    let (mut image, mut changed) = (MemoryImage::new(fs::read(case.join("memory.bin"))?)?, false);
    for offset in instructions.filter_map(|(offset, _)| u64::from_str_radix(offset, 16).ok()) {
        let mut bytes = [0; NATIVE_BYTES as usize];
        image.read(base + offset, &mut bytes);
        let (inst, _) = tepui_isa::decode(Target::Tgl, &bytes)?;
        let (old, out_of_order) = (inst.scoreboard, inst.is_out_of_order());
        let (distance, token) = weakening(old.distance(), old.token(out_of_order));
        let new = Scoreboard::new(distance, token, out_of_order).context("the annotation has no code")?;
        if new != old {
            image.overwrite(base + offset + 1, new.0);
            changed = true;
        }
    }
    let (copy, batch) = (TempDir::new()?, image.batch()?);
    fs::write(copy.path().join("memory.bin"), image.starting_at(batch))?;
    fs::copy(case.join("capture.json"), copy.path().join("capture.json"))?;
    Ok(changed.then_some(copy))
}
