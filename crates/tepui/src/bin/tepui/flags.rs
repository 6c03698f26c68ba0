//! Flags that several subcommands take. Add one to `Arguments` with `#[command(flatten)]`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;
use tepui::glsl::{self, Dialect};
use tepui::internal::{self, DIALECTS, WIDTHS, look_up};
use tepui::wgsl;
use tepui::{Key, Options, Simd, Specialization, Stage};
use tepui_isa::Target;

#[derive(clap::Args)]
pub struct TargetFlag {
    /// The GPU, by name or PCI id: see `tepui targets`
    #[arg(long, value_name = "NAME", default_value_t)]
    pub target: Target,
}

/// Each stage's name in flags, in statistics and as a file's extension.
pub const STAGES: &[(&str, Stage)] = &[
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessControl),
    ("tese", Stage::TessEval),
    ("geom", Stage::Geometry),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
];

pub fn one_of<T: Copy + Send + Sync>(table: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.iter().map(|(name, _)| name)).try_map(|name| look_up(table, &name))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct SourceFlags {
    /// The stage of a file whose name does not tell it
    #[arg(long, value_parser = one_of(STAGES))]
    pub stage: Option<Stage>,
    /// Defines a GLSL macro, as 1 if no value is given
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Adds a folder for #include to look in
    #[arg(short = 'I', value_name = "DIR")]
    include_folders: Vec<PathBuf>,
    /// Whose GLSL or SPIR-V it is [default: vulkan, or opengl for GLSL that only OpenGL takes]
    #[arg(long, value_parser = one_of(DIALECTS))]
    pub dialect: Option<Dialect>,
}

impl SourceFlags {
    pub fn glsl_options(&self) -> glsl::Options {
        let mut options = glsl::Options::default();
        options.dialect = self.dialect;
        options.defines = self.defines.iter().map(|define| internal::parse_define(define)).collect();
        options.include_folders = Some(self.include_folders.clone());
        options
    }
}

/// The flags about code that scripts can take too.
#[derive(clap::Args)]
pub struct TuningFlags {
    #[command(flatten)]
    pub gpu: TargetFlag,
    /// Forces the width of compute and fragment kernels
    #[arg(long, value_name = "WIDTH", value_parser = one_of(WIDTHS))]
    pub simd: Option<Simd>,
    /// -O0 turns optimization off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=1))]
    pub optimization: u8,
    /// Computes mediump and RelaxedPrecision arithmetic in 16 bits
    #[arg(long)]
    pub relaxed_precision: bool,
    /// Checks the compiler's own work after each step
    #[arg(long)]
    pub verify: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Code")]
pub struct CodeFlags {
    #[command(flatten)]
    tuning: TuningFlags,
    /// Takes only the entry points of this name; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entry_points: Vec<String>,
    /// Sets a specialization constant, or a WGSL override by id or name: 7, 0.5, true, or its bits as 0x3f000000
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = internal::parse_override)]
    specializations: Vec<(String, Specialization)>,
    #[arg(long = "key", value_name = "NAME=VALUE", value_parser = key_setting, help = key_help())]
    keys: Vec<(String, String)>,
    /// Forbids the rewrites that can change a floating-point result
    #[arg(long)]
    exact: bool,
    /// Prints the time that each step of compiling to kernels took
    #[arg(long)]
    time_passes: bool,
    /// Whether the output shows source lines.
    #[arg(skip)]
    pub lines: bool,
}

impl CodeFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.target = self.tuning.gpu.target.into();
        options.optimize = self.tuning.optimization > 0;
        options.simd = self.tuning.simd;
        options.entry_points = self.entry_points.clone();
        let by_id = |(key, value): &(String, Specialization)| Some((key.parse().ok()?, *value));
        options.specializations = self.specializations.iter().filter_map(by_id).collect();
        options.exact = self.exact;
        options.relaxed_precision = self.tuning.relaxed_precision;
        options.verify = self.tuning.verify;
        internal::keep_lines(&mut options, self.lines);
        if self.time_passes {
            internal::report_steps(&mut options, crate::step_times::begin);
        }
        for (name, value) in &self.keys {
            options.key.set(name, value).expect("checked when it was parsed");
        }
        options
    }

    pub fn wgsl_options(&self) -> wgsl::Options {
        let mut options = wgsl::Options::default();
        options.entry_points = self.entry_points.clone();
        options.overrides = self.specializations.clone();
        internal::add_wgsl_lines(&mut options, self.lines);
        options
    }
}

fn key_help() -> String {
    format!("Sets pipeline state: {}", internal::key_names().collect::<Vec<_>>().join(", "))
}

fn key_setting(text: &str) -> Result<(String, String), tepui::Error> {
    let (name, value) = internal::split_setting(text)?;
    Key::default().set(name, value)?;
    Ok((name.into(), value.into()))
}
