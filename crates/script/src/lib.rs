//! Runs `.shader_test` scripts, VkRunner's and piglit's: compiles their shaders, has the driver write command buffers,
//! runs those on the simulator, and probes the results. `docs/scripts.md` has the language.

mod error;
mod parse;
mod run;
mod script;
mod shaders;
mod tgsi;
mod values;

pub use error::{Error, ErrorKind};
pub use run::{Block, Picture, Submission};
pub use tepui_intel::Simd;
pub use tepui_sim::Stats;

use parse::Parsed;
use tepui_isa::Target;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    pub target: Target,
    pub optimize: bool,
    /// Forces the width of compute and fragment kernels.
    pub simd: Option<Simd>,
    /// Has the compiler check its own work.
    pub verify: bool,
    pub relaxed_precision: bool,
    /// Writes each shader as TGSI and reads it back, before compiling it.
    pub via_tgsi: bool,
    /// Lets the simulator use all cores.
    pub parallel: bool,
    /// Asks for [`Report::picture`].
    pub picture: bool,
    /// Asks for [`Report::submissions`].
    pub record: bool,
    pub trace: Option<tepui_sim::Trace>,
    /// Each dispatch or draw is a batch.
    pub limits: tepui_sim::Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            optimize: true,
            simd: None,
            verify: false,
            relaxed_precision: false,
            via_tgsi: false,
            parallel: false,
            picture: false,
            record: false,
            trace: None,
            limits: Default::default(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// With the requirement that the target lacks.
    Skipped(String),
    /// The probes that failed, and last whatever stopped the script.
    Failed(Vec<Error>),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub verdict: Verdict,
    /// Things worth telling that are no failure.
    pub notes: Vec<String>,
    pub stats: Stats,
    /// The first colour target at the end.
    pub picture: Option<Picture>,
    /// All that was given to the GPU.
    pub submissions: Vec<Submission>,
}

impl From<Verdict> for Report {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, notes: Vec::new(), stats: Stats::default(), picture: None, submissions: Vec::new() }
    }
}

/// Runs a script. It touches no file.
pub fn run(text: &str, options: &Options) -> Report {
    let report = parse::parse(text, options.target).and_then(|parsed| match parsed {
        Parsed::Script(script) => run::run(&script, options),
        Parsed::Lacking(requirement) => Ok(Verdict::Skipped(requirement).into()),
    });
    report.unwrap_or_else(|error| Verdict::Failed(vec![error]).into())
}
