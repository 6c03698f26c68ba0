//! Statistics as they are stored: a row for each kernel, in TSV or JSON.

use crate::failure::Failure;
use crate::files;
use crate::flags::STAGES;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::path::Path;
use tepui::Stage;
use tepui_analysis::Statistics;

/// Of the JSON. In TSV the names of the columns do its job.
pub const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub pipeline: String,
    /// `-` for a kernel whose file's name does not tell.
    pub stage: String,
    pub simd: u32,
    pub instructions: u64,
    pub sends: u64,
    pub loops: u64,
    pub cycles: u64,
    pub spills: u64,
    pub fills: u64,
    pub scratch: u64,
    /// Of the whole pipeline.
    #[serde(default)]
    pub compile_us: Option<f64>,
}

impl Row {
    pub fn new(pipeline: &str, stage: Option<Stage>, statistics: &Statistics) -> Self {
        Self {
            pipeline: pipeline.into(),
            stage: STAGES.iter().find(|(_, other)| Some(*other) == stage).map_or("-", |(name, _)| name).into(),
            simd: statistics.simd.into(),
            instructions: statistics.instructions.into(),
            sends: statistics.sends.into(),
            loops: statistics.loops.into(),
            cycles: statistics.cycles.total,
            spills: statistics.spills.into(),
            fills: statistics.fills.into(),
            scratch: 0,
            compile_us: None,
        }
    }

    pub fn kernel_name(&self) -> String {
        format!("{} {} SIMD{}", self.pipeline, self.stage, self.simd)
    }

    pub fn file_name(&self) -> String {
        format!("{}.{}.simd{}.bin", self.pipeline.replace(std::path::is_separator, "."), self.stage, self.simd)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Document<Kernel> {
    pub version: u32,
    pub target: String,
    pub kernels: Vec<Kernel>,
}

pub fn read(path: &Path) -> Result<Vec<Row>, Failure> {
    let text = files::read_text(path)?;
    if !text.trim_start().starts_with('{') {
        return read_tsv(path, &text);
    }
    let document: Document<Row> =
        serde_json::from_str(&text).map_err(|error| Failure::refused(error).about(path.display()))?;
    if document.version != VERSION {
        let message = format!("these statistics are of version {}, and tepui reads {VERSION}", document.version);
        return Err(Failure::refused(message).about(path.display()));
    }
    Ok(document.kernels)
}

/// Columns are found by their names in the first row, in any case. Empty rows and other columns are passed over.
pub fn read_tsv<T: DeserializeOwned>(path: &Path, text: &str) -> Result<Vec<T>, Failure> {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(b'\t').has_headers(false).flexible(true).trim(csv::Trim::All);
    let records: Result<Vec<_>, _> = format.from_reader(text.as_bytes()).into_records().collect();
    let records = records.map_err(|error| Failure::refused(error).about(path.display()))?;
    let mut records = records.iter().filter(|record| record.iter().any(|cell| !cell.is_empty()));
    let heading: csv::StringRecord = records.next().into_iter().flatten().map(str::to_lowercase).collect();
    let parse = |record: &csv::StringRecord| {
        record.deserialize(Some(&heading)).map_err(|error| {
            let line = record.position().map_or(1, csv::Position::line) as usize;
            Failure::refused(cause(&error, &heading)).at_line(path, text, line)
        })
    };
    records.map(parse).collect()
}

fn cause(error: &csv::Error, heading: &csv::StringRecord) -> String {
    let csv::ErrorKind::Deserialize { err: error, .. } = error.kind() else {
        return error.to_string();
    };
    match error.field().and_then(|column| heading.get(column as usize)) {
        Some(column) => format!("column `{column}`: {}", error.kind()),
        None => format!("{}; columns are separated by tabs, and the first row names them", error.kind()),
    }
}
