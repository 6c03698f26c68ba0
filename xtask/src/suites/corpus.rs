//! The benchmark's pipelines: compiled with every check on, and run.

use crate::context::{Context, checkout, output};
use crate::tally::{Tally, enough};
use anyhow::{Context as _, Result, ensure};
use rayon::prelude::*;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;

const SETTINGS: [&[&str]; 5] =
    [&[], &["-O0"], &["--simd", "8"], &["--simd", "16", "--relaxed-precision"], &["--simd", "32", "--exact"]];

pub fn compiles(context: &Context) -> Result<Tally> {
    let mut tally = compile_list(context, "huge.tsv", &[])?;
    for flags in SETTINGS.into_iter().step_by(context.every) {
        tally = tally + compile_list(context, "pipelines.tsv", flags)?;
    }
    Ok(tally + Tally::of_case("the same bytes with any number of jobs", repeats(context)))
}

fn first_column(table: &str) -> impl Iterator<Item = &str> {
    table.lines().skip(1).filter_map(|row| row.split('\t').next())
}

fn compile_list(context: &Context, list: &str, flags: &[&str]) -> Result<Tally> {
    let list = context.pipelines(list);
    let mut stats = context.tepui_on_target("stats");
    let done = stats.args(["--format", "tsv", "--verify"]).args(flags).arg(&list).stderr(Stdio::inherit()).output()?;
    let (listed, rows) = (fs::read_to_string(list)?, String::from_utf8(done.stdout)?);
    let compiled: HashSet<_> = first_column(&rows).collect();
    Ok(Tally::of_cases(&first_column(&listed).collect::<Vec<_>>(), |name| {
        ensure!(compiled.contains(name), "does not compile with {flags:?}");
        Ok(())
    }))
}

fn repeats(context: &Context) -> Result<()> {
    let [one, three] = ["1", "3"].map(|jobs| context.scratch.path().join(format!("jobs-{}-{jobs}", context.target)));
    for (jobs, folder) in [("1", &one), ("3", &three)] {
        let list = context.pipelines("pipelines.tsv");
        output(context.tepui_on_target("stats").args(["--jobs", jobs, "--kernels"]).arg(folder).arg(list))?;
    }
    for entry in fs::read_dir(&one)? {
        let name = entry?.file_name();
        ensure!(fs::read(one.join(&name))? == fs::read(three.join(&name))?, "{} differs", name.display());
    }
    Ok(())
}

/// Fails where the corpus's code, at SIMD8 and at SIMD16, costs more than `tests/code-totals.tsv` allows.
pub fn totals(context: &Context) -> Result<Tally> {
    let recorded = fs::read_to_string(checkout().join("tests/code-totals.tsv"))?;
    let mut rows = recorded.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let (names, mut tally) = (rows.next().context("no header")?, Tally::default());
    for row in rows.filter(|row| row[0] == context.target.name()) {
        let list = context.pipelines("pipelines.tsv");
        let table = output(context.tepui_on_target("stats").args(["--format", "tsv", "--simd", row[1]]).arg(list))?;
        for (name, most) in names.iter().zip(&row).skip(2) {
            let (found, most) = (column_total(&table, name)?, most.parse()?);
            let verdict = (found <= most).then_some(()).context(format!("{found}, and it was {most}"));
            tally = tally + Tally::of_case(format!("{name} at SIMD{}", row[1]), verdict);
        }
    }
    Ok(tally)
}

fn column_total(table: &str, name: &str) -> Result<u64> {
    let mut rows = table.lines().map(|row| row.split('\t'));
    let column = rows.next().and_then(|mut names| names.position(|it| it == name)).context("no such column")?;
    rows.map(|mut row| Ok(row.nth(column).context("a short row")?.parse::<u64>()?)).sum()
}

/// The least share of each group's pipelines that `tepui verify` must be able to compare, in percent.
const COMPARED: [(&str, usize); 3] = [("kernels/", 100), ("shaderdb/", 90), ("", 60)];

/// Runs every pipeline on the interpreter and on the simulator.
pub fn runs(context: &Context) -> Result<Tally> {
    let pipelines: Vec<_> = context.listed_pipelines("pipelines.tsv")?.into_iter().step_by(context.every).collect();
    let results: Vec<_> =
        pipelines.par_iter().with_max_len(1).map(|(_, shaders)| is_compared(context, shaders)).collect();
    let (mut tally, mut counts) = (Tally::default(), [(0, 0); COMPARED.len()]);
    for ((name, _), result) in pipelines.iter().zip(results) {
        let (compared, all) = &mut counts[COMPARED.iter().take_while(|(group, _)| !name.starts_with(group)).count()];
        (*compared, *all) = (*compared + usize::from(matches!(result, Ok(true))), *all + 1);
        if !matches!(result, Ok(false)) {
            tally = tally + Tally::of_case(name, result.map(drop));
        }
    }
    for ((group, percent), (compared, all)) in COMPARED.into_iter().zip(counts) {
        let group = if group.is_empty() { "the rest" } else { group };
        println!("{group}: {compared} of {all} compared");
        // A sample says little of a share.
        if context.every == 1 {
            tally = tally + Tally::of_case(group, enough(compared, all, percent));
        }
    }
    Ok(tally)
}

fn is_compared(context: &Context, shaders: &[PathBuf]) -> Result<bool> {
    let done = context.tepui_on_target("verify").args(shaders).output()?;
    let message = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success() || message.contains("cannot be compared"), "{}", message.trim_end());
    Ok(done.status.success())
}
