//! `tepui report`.

use crate::failure::{Failure, Outcome, Status};
use crate::files;
use crate::stats::rows::{self, Row};
use crate::table::{self, cells};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const LARGEST_CHANGES: usize = 10;

type Figure = fn(&Row) -> u64;

const FIGURES: [(&str, Figure); 5] = [
    ("instructions", |row| row.instructions),
    ("sends", |row| row.sends),
    ("cycles", |row| row.cycles),
    ("spills", |row| row.spills),
    ("fills", |row| row.fills),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  tepui report before.tsv after.tsv
  tepui report before.json after.json --format markdown --fail-over 0.5")]
pub struct Arguments {
    /// What `tepui stats` printed before a change, as TSV or JSON
    old: PathBuf,
    /// The same after it
    new: PathBuf,
    /// How to print the report
    #[arg(long, default_value = "text")]
    format: Format,
    /// Fails if a total grows by more than this, or a shader is lost or falls to a narrower width
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    fail_over: Option<f64>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    text.trim_end_matches('%').parse().ok().filter(|&percent| percent >= 0.0).ok_or("it must be a number from 0 up")
}

#[derive(Serialize)]
struct Report {
    version: u32,
    /// The kernels that both files have. Only they count in the totals.
    compared: usize,
    totals: Vec<Total>,
    /// In instructions or cycles.
    largest_changes: Vec<KernelChange>,
    gained: Vec<String>,
    lost: Vec<String>,
}

#[derive(Serialize)]
struct Change {
    figure: &'static str,
    old: u64,
    new: u64,
}

#[derive(Serialize)]
struct Total {
    #[serde(flatten)]
    change: Change,
    helped: usize,
    hurt: usize,
}

#[derive(Serialize)]
struct KernelChange {
    kernel: String,
    #[serde(flatten)]
    change: Change,
}

type Kernels = BTreeMap<String, Row>;

pub fn run(arguments: Arguments) -> Outcome {
    let (old, new) = (read(&arguments.old)?, read(&arguments.new)?);
    let report = Report::new(&old, &new);
    files::print(match arguments.format {
        Format::Text => report.text(table::aligned),
        Format::Markdown => report.text(table::markdown),
        Format::Json => serde_json::to_string_pretty(&report).expect("all keys are strings") + "\n",
    })?;
    let Some(limit) = arguments.fail_over else {
        return Ok(Status::Done);
    };
    let grown = report.totals.iter().map(|total| &total.change).filter(|change| change.percent() > limit);
    let grown =
        grown.map(|change| format!("{} went from {} to {}, over {limit}% more", change.figure, change.old, change.new));
    let problems = grown.chain(losses(&old, &new));
    Ok(problems.fold(Status::Done, |_, problem| Failure::refused(problem).report()))
}

fn read(path: &Path) -> Result<Kernels, Failure> {
    let mut kernels = Kernels::new();
    for row in rows::read(path)? {
        if let Some(twin) = kernels.insert(row.kernel_name(), row) {
            return Err(Failure::refused(format_args!("{} has two rows", twin.kernel_name())).about(path.display()));
        }
    }
    if kernels.is_empty() { Err(Failure::refused("it has no statistics").about(path.display())) } else { Ok(kernels) }
}

/// What went wrong with the shaders that count in no total.
fn losses(old: &Kernels, new: &Kernels) -> Vec<String> {
    let (had, has) = (widths(old), widths(new));
    let loss = |(shader, had): (&String, &BTreeSet<u32>)| match has.get(shader) {
        None => Some(format!("{shader} has no kernel any more")),
        Some(has) => {
            let (before, after) = (had.last()?, has.last()?);
            (had.is_disjoint(has) && after < before).then(|| format!("{shader} fell from SIMD{before} to SIMD{after}"))
        }
    };
    had.iter().filter_map(loss).collect()
}

/// By shader.
fn widths(kernels: &Kernels) -> BTreeMap<String, BTreeSet<u32>> {
    let mut widths = BTreeMap::<_, BTreeSet<_>>::new();
    for row in kernels.values() {
        widths.entry(format!("{} {}", row.pipeline, row.stage)).or_default().insert(row.simd);
    }
    widths
}

impl Change {
    /// Infinite for growth from nothing.
    fn percent(&self) -> f64 {
        if self.old == self.new { 0.0 } else { 100.0 * (self.new as f64 - self.old as f64) / self.old as f64 }
    }

    fn cells(&self) -> Vec<String> {
        let percent = self.percent();
        cells![
            self.figure,
            self.old,
            self.new,
            if percent.is_finite() { format!("{percent:+.2}%") } else { "new".into() }
        ]
    }
}

impl Report {
    fn new(old: &Kernels, new: &Kernels) -> Self {
        let pairs: Vec<_> = old.iter().filter_map(|(name, old)| Some((name, old, new.get(name)?))).collect();
        let (mut totals, mut changes) = (Vec::new(), Vec::new());
        for (figure, of) in FIGURES {
            let mut total = Total { change: Change { figure, old: 0, new: 0 }, helped: 0, hurt: 0 };
            for &(name, old, new) in &pairs {
                let (old, new) = (of(old), of(new));
                total.change.old = total.change.old.saturating_add(old);
                total.change.new = total.change.new.saturating_add(new);
                total.helped += usize::from(new < old);
                total.hurt += usize::from(new > old);
                if old != new && matches!(figure, "instructions" | "cycles") {
                    changes.push(KernelChange { kernel: name.clone(), change: Change { figure, old, new } });
                }
            }
            totals.push(total);
        }
        changes.sort_by(|a, b| b.change.percent().abs().total_cmp(&a.change.percent().abs()));
        changes.truncate(LARGEST_CHANGES);
        let only_in =
            |one: &Kernels, other: &Kernels| one.keys().filter(|&name| !other.contains_key(name)).cloned().collect();
        let (gained, lost) = (only_in(new, old), only_in(old, new));
        Self { version: VERSION, compared: pairs.len(), totals, largest_changes: changes, gained, lost }
    }

    fn text(&self, layout: fn(&[Vec<String>], usize) -> String) -> String {
        let totals = self.totals.iter().map(|total| [total.change.cells(), cells![total.helped, total.hurt]].concat());
        let changes = self.largest_changes.iter().map(|one| [cells![one.kernel], one.change.cells()].concat());
        let names = |names: &[String]| names.iter().map(|name| cells![name]).collect::<Vec<_>>();
        let tables = [
            (cells!["total", "old", "new", "change", "helped", "hurt"], 1, totals.collect()),
            (cells!["largest changes", "figure", "old", "new", "change"], 2, changes.collect()),
            (cells!["gained"], 1, names(&self.gained)),
            (cells!["lost"], 1, names(&self.lost)),
        ];
        let tables = tables.into_iter().filter(|(.., rows)| !rows.is_empty());
        let tables = tables.map(|(heading, left, rows)| format!("\n{}", layout(&[vec![heading], rows].concat(), left)));
        let (compared, gained, lost) = (self.compared, self.gained.len(), self.lost.len());
        let kernels = if compared == 1 { "kernel" } else { "kernels" };
        format!("{compared} {kernels} compared, {gained} gained, {lost} lost\n{}", tables.collect::<String>())
    }
}
