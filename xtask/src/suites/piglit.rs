//! The listed tests of piglit. Exactly those of `tests/piglit-failures.txt` must fail.

use crate::context::{Context, checkout};
use crate::tally::Tally;
use anyhow::{Context as _, Result, anyhow, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

const LISTS: [&str; 7] = ["core", "texture", "compute", "geometry", "tessellation", "bits", "wide"];

pub fn root() -> Result<PathBuf> {
    let debian = format!("/usr/lib/{}-linux-gnu/piglit", env::consts::ARCH);
    let root = PathBuf::from(env::var_os("PIGLIT_DIR").unwrap_or(debian.into()));
    ensure!(root.is_dir(), "no piglit in {}: install it, or set PIGLIT_DIR", root.display());
    Ok(root)
}

pub fn run(context: &Context) -> Result<Tally> {
    let (root, mut expected) = (root()?, expected_failures()?);
    let mut tally = Tally::default();
    for name in LISTS {
        let all = fs::read_to_string(context.shared.join("piglit").join(name).with_extension("txt"))?;
        let tests: String = all.split_inclusive('\n').step_by(context.every).collect();
        let list = context.scratch.path().join("piglit.txt");
        fs::write(&list, &tests)?;
        let failed = failures(context, &list, &root, &[])?;
        println!("piglit {name}: {} of {} pass", tests.lines().count() - failed.len(), tests.lines().count());
        for test in tests.lines() {
            let verdict = match (failed.contains(test), expected.remove(test)) {
                (true, false) => Err(anyhow!("it fails, and is not an expected failure")),
                (false, true) => Err(anyhow!("it passes: take it off the expected failures")),
                _ => Ok(()),
            };
            tally = tally + Tally::of_case(test, verdict);
        }
    }
    Ok(expected
        .iter()
        .filter(|_| context.every == 1)
        .fold(tally, |tally, test| tally + Tally::of_case(test, Err(anyhow!("no list has this expected failure")))))
}

/// A line is a path, a colon and the cause.
fn expected_failures() -> Result<BTreeSet<String>> {
    let text = fs::read_to_string(checkout().join("tests/piglit-failures.txt"))?;
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines
        .map(|line| line.split_once(": ").map(|(test, _)| test.into()).with_context(|| format!("no cause for {line}")))
        .collect()
}

/// A skip counts as a failure.
pub fn failures(context: &Context, list: &Path, root: &Path, flags: &[&str]) -> Result<BTreeSet<String>> {
    let done = context
        .tepui_on_target("test")
        .arg("--verify")
        .args(flags)
        .arg("--list")
        .arg(list)
        .arg("--root")
        .arg(root)
        .output()?;
    let text = String::from_utf8_lossy(&done.stdout);
    ensure!(text.ends_with(" skipped\n"), "{} did not finish: {}", list.display(), done.status);
    let paths =
        text.lines().filter_map(|line| line.strip_prefix("FAIL ").or(line.strip_prefix("SKIP "))?.split(": ").next());
    paths.map(|path| Ok(Path::new(path).strip_prefix(root)?.display().to_string())).collect()
}
