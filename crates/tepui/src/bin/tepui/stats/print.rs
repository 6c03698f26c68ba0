//! The forms that statistics are printed in.

use super::rows::{Document, Row, VERSION};
use super::{Measured, summary};
use crate::table::{self, cells};
use serde::Serialize;
use std::collections::BTreeMap;
use tepui_analysis::Unit;
use tepui_isa::Target;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For reading; with one pipeline, in detail
    Table,
    /// A row for each kernel, for `tepui report` and other tools
    Tsv,
    /// As tsv, with the details
    Json,
    /// The lines that Mesa's report.py reads
    ShaderDb,
}

pub fn statistics(format: Format, target: Target, kernels: &[Measured]) -> String {
    let is_one_pipeline = kernels.windows(2).all(|pair| pair[0].row.pipeline == pair[1].row.pipeline);
    match format {
        Format::Table if is_one_pipeline => details(kernels),
        Format::Table => overview(kernels),
        Format::Tsv => tsv(kernels),
        Format::Json => json(target, kernels),
        Format::ShaderDb => kernels.iter().map(|kernel| shader_db_line(&kernel.row)).collect(),
    }
}

/// A column for each kernel.
fn details(kernels: &[Measured]) -> String {
    let line = |name: &str, cell: &dyn Fn(&Measured) -> String| -> Vec<String> {
        [name.into()].into_iter().chain(kernels.iter().map(cell)).collect()
    };
    let mut lines = vec![
        line("", &|kernel| format!("{} SIMD{}", kernel.row.stage, kernel.row.simd)),
        line("instructions", &|kernel| kernel.row.instructions.to_string()),
        line("messages", &|kernel| kernel.row.sends.to_string()),
        line("loops", &|kernel| kernel.row.loops.to_string()),
        line("registers", &|kernel| kernel.statistics.registers.to_string()),
        line("  live at once", &|kernel| kernel.live_registers.map_or("-".into(), |count| count.to_string())),
        line("spills", &|kernel| kernel.row.spills.to_string()),
        line("fills", &|kernel| kernel.row.fills.to_string()),
        line("scratch bytes", &|kernel| kernel.row.scratch.to_string()),
        line("16-bit arithmetic", &|kernel| summary::share_16(&kernel.statistics)),
        line("cycles of one thread", &|kernel| kernel.row.cycles.to_string()),
    ];
    for &unit in Unit::ALL.iter() {
        if kernels.iter().any(|kernel| kernel.statistics.cycles.of_unit(unit) > 0) {
            lines.push(line(&format!("  busy: {unit}"), &|kernel| kernel.statistics.cycles.of_unit(unit).to_string()));
        }
    }
    lines.push(line("bound by", &|kernel| kernel.statistics.cycles.bound().to_string()));
    let title = kernels.first().map(|Measured { row, .. }| match row.compile_us {
        Some(time) => format!("{}, compiled in {time:.0} microseconds\n", row.pipeline),
        None => format!("{}\n", row.pipeline),
    });
    let widths = kernels.iter().filter_map(|it| Some(format!("{} {}\n", it.row.stage, it.why_not_wider.as_ref()?)));
    title.unwrap_or_default() + &table::aligned(&lines, 1) + &widths.collect::<String>()
}

/// A line for each kernel.
fn overview(kernels: &[Measured]) -> String {
    let counts = |row: &Row| [row.instructions, row.sends, row.loops, row.cycles, row.spills, row.fills];
    let mut lines =
        vec![cells!["pipeline", "stage", "simd", "instructions", "sends", "loops", "cycles", "spills", "fills"]];
    let mut totals = [0u64; 6];
    for Measured { row, .. } in kernels {
        lines.push([cells![row.pipeline, row.stage, row.simd], counts(row).map(|n| n.to_string()).into()].concat());
        totals.iter_mut().zip(counts(row)).for_each(|(total, count)| *total = total.saturating_add(count));
    }
    let sum = cells![format!("{} kernels", kernels.len()), "", ""];
    lines.push([sum, totals.map(|total| total.to_string()).into()].concat());
    table::aligned(&lines, 2)
}

fn tsv(kernels: &[Measured]) -> String {
    let mut text = Vec::new();
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(&mut text);
    kernels.iter().try_for_each(|kernel| writer.serialize(&kernel.row)).expect("a row is flat");
    drop(writer);
    String::from_utf8_lossy(&text).into()
}

fn json(target: Target, kernels: &[Measured]) -> String {
    #[derive(Serialize)]
    struct Detailed<'a> {
        #[serde(flatten)]
        row: &'a Row,
        registers: u32,
        live_registers: Option<u8>,
        why_not_wider: Option<&'a str>,
        share_16_bit: f64,
        busy_cycles: BTreeMap<String, u64>,
        bound_by: String,
    }
    let detailed = kernels.iter().map(|Measured { row, statistics, live_registers, why_not_wider }| Detailed {
        row,
        registers: statistics.registers,
        live_registers: *live_registers,
        why_not_wider: why_not_wider.as_deref(),
        share_16_bit: statistics.share_16(),
        busy_cycles: Unit::ALL.iter().map(|&unit| (unit.to_string(), statistics.cycles.of_unit(unit))).collect(),
        bound_by: statistics.cycles.bound().to_string(),
    });
    let document = Document { version: VERSION, target: target.name().into(), kernels: detailed.collect() };
    serde_json::to_string_pretty(&document).expect("all keys are strings") + "\n"
}

fn shader_db_line(
    Row { pipeline, stage, simd, instructions, sends, loops, cycles, spills, fills, .. }: &Row,
) -> String {
    let stage = match &**stage {
        "vert" => "VS",
        "tesc" => "TCS",
        "tese" => "TES",
        "geom" => "GS",
        "frag" => "FS",
        "comp" => "CS",
        _ => "kernel",
    };
    format!(
        "{} - {stage} SIMD{simd} shader: {instructions} inst, {loops} loops, {cycles} cycles, \
         {spills}:{fills} spills:fills, {sends} sends\n",
        pipeline.replace(char::is_whitespace, "_")
    )
}
