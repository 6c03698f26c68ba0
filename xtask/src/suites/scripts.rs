//! The scripts of the captures and of the 16-bit corpus, in every mode.

use crate::context::{Context, entries};
use crate::tally::Tally;
use anyhow::Result;
use std::path::{Path, PathBuf};
use tepui_isa::Target;

const MODES: [&[&str]; 5] = [&[], &["-O0"], &["--simd", "8"], &["--simd", "16"], &["--simd", "32"]];

pub fn compute(context: &Context) -> Result<Tally> {
    run(context, "captures/compute")
}

pub fn graphics(context: &Context) -> Result<Tally> {
    run(context, "captures/graphics")
}

pub fn half(context: &Context) -> Result<Tally> {
    run(context, "corpus/half")
}

pub fn run(context: &Context, folder: &str) -> Result<Tally> {
    let scripts = scripts_under(&context.shared.join(folder))?;
    let mut tally = Tally::default();
    for mode in MODES {
        let mut test = context.tepui_on_target("test");
        // Only the other targets lack something that a script requires.
        let may_skip = context.target != Target::default();
        tally = tally + Tally::of_skipping_command(test.arg("--verify").args(mode).args(&scripts), may_skip)?;
    }
    Ok(tally)
}

fn scripts_under(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut scripts = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            scripts.extend(scripts_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "shader_test") {
            scripts.push(path);
        }
    }
    Ok(scripts)
}
