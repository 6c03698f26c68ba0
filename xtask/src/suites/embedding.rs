//! The library in other programs: one without `std`, and one in C.

use super::tgsi;
use crate::context::{Context, checkout, output, target_folder};
use crate::tally::Tally;
use anyhow::{Result, ensure};
use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

/// How many shaders of each language the program without `std` gets.
const LARGEST: usize = 12;

/// On a stack of 256 KB, the program gives the command's own results for the largest shaders.
pub fn freestanding(context: &Context) -> Result<Tally> {
    let build = ["build", "--package", "freestanding", "--features", "alone", "--profile", "freestanding"];
    output(Command::new(env!("CARGO")).current_dir(checkout()).args(build))?;
    let program = target_folder().join("freestanding/freestanding");
    let spirv = [context.listed_shaders("pipelines.tsv")?, context.listed_shaders("huge.tsv")?].concat();
    let spirv = spirv.iter().map(|name| context.pipelines(name).display().to_string()).collect();
    let shaders = [largest(spirv), largest(tgsi::files(context, "shaders", "tgsi")?)].concat();
    Ok(Tally::of_cases(&shaders, |path| {
        let mut limited = Command::new("sh");
        limited.args(["-c", "ulimit -s 256 && exec \"$0\""]).arg(&program).stdin(File::open(path)?);
        let expected = output(context.tepui("compile").args(["--emit", "json", path]))?;
        ensure!(output(&mut limited)? == expected, "the results differ");
        Ok(())
    }))
}

fn largest(mut paths: Vec<String>) -> Vec<String> {
    paths.sort_by_cached_key(|path| (Reverse(fs::metadata(path).map_or(0, |file| file.len())), path.clone()));
    paths.dedup();
    paths.truncate(LARGEST);
    paths
}

/// Installs the C library, and runs its example: shared and under valgrind, static, and compiled as C++.
pub fn c_library(context: &Context) -> Result<Tally> {
    let prefix = context.scratch.path().join("c-library");
    let mut make = Command::new("make");
    make.current_dir(checkout().join("crates/capi")).arg("install").arg(format!("PREFIX={}", prefix.display()));
    // Building the command too keeps the dependencies' features, so that they are not built again.
    output(make.args(["PROFILE=dev", "CARGO_FLAGS=--package tepui", concat!("CARGO=", env!("CARGO"))]))?;

    let valgrind = "valgrind --quiet --error-exitcode=1 --leak-check=full --child-silent-after-fork=yes";
    let cases = [
        ("shared", format!("cc -std=c99 $FLAGS $(pkg-config --cflags --libs tepui) && {valgrind} ./a.out")),
        ("C++", "c++ -x c++ $FLAGS $(pkg-config --cflags --libs tepui) && ./a.out".into()),
        ("static", "rm lib/*.so* && cc $FLAGS $(pkg-config --static --cflags --libs tepui) && ./a.out".into()),
    ];
    Ok(cases.iter().map(|(name, script)| Tally::of_case(name, run_example(&prefix, script))).sum())
}

fn run_example(prefix: &Path, script: &str) -> Result<()> {
    fs::copy(checkout().join("crates/capi/examples/describe.c"), prefix.join("describe.c"))?;
    let mut shell = Command::new("sh");
    shell.current_dir(prefix).args(["-c", script]).env("FLAGS", "-pedantic -Wall -Wextra -Werror describe.c");
    let text = output(shell.env("PKG_CONFIG_PATH", "lib/pkgconfig").env("LD_LIBRARY_PATH", "lib"))?;
    for part in ["stage 0: SIMD8 kernel", "slot 1: picture (set 1, binding 2)", "3DSTATE_PS: 12 dwords"] {
        ensure!(text.contains(part), "`{part}` is not in:\n{text}");
    }
    Ok(())
}
