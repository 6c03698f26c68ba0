//! Flags that several subcommands take. Add one to `Arguments` with `#[command(flatten)]`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use tepui::glsl::{self, Dialect};
use tepui::{Key, Options, Simd, Specialization, Stage, Target, TessDomain};

#[derive(clap::Args)]
pub struct TargetFlag {
    /// The GPU, by name or PCI id: see `tepui targets`
    #[arg(long, value_name = "NAME", default_value_t, value_parser = target_parser())]
    pub target: Target,
}

/// The same for what works on instructions alone, which more targets support.
#[derive(clap::Args)]
pub struct AnyTargetFlag {
    /// The GPU, by name or PCI id: see `tepui targets`
    #[arg(long, value_name = "NAME", default_value_t)]
    pub target: Target,
}

pub fn target_parser() -> impl TypedValueParser<Value = Target> {
    Target::from_str.try_map(Target::require_complete)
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
const WIDTHS: &[(&str, Simd)] = &[("8", Simd::Simd8), ("16", Simd::Simd16), ("32", Simd::Simd32)];
const DIALECTS: &[(&str, Dialect)] = &[("vulkan", Dialect::Vulkan), ("opengl", Dialect::OpenGl)];

pub fn simd_parser() -> impl TypedValueParser<Value = Simd> {
    one_of(WIDTHS)
}

fn one_of<T: Copy + Send + Sync>(table: &'static [(&str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.iter().map(|(name, _)| name)).try_map(|name| look_up(table, &name))
}

pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Result<T, String> {
    let found = table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value);
    found.ok_or_else(|| {
        format!("`{name}` is not one of {}", table.iter().map(|row| row.0).collect::<Vec<_>>().join(", "))
    })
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
        let pairs = self.defines.iter().map(|define| define.split_once('=').unwrap_or((define, "1")));
        let mut options = glsl::Options::default();
        options.dialect = self.dialect;
        options.defines = pairs.map(|(name, value)| (name.into(), value.into())).collect();
        options.include_folders = Some(self.include_folders.clone());
        options
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Code")]
pub struct CodeFlags {
    #[command(flatten)]
    target: TargetFlag,
    /// Forces the width of compute and fragment kernels
    #[arg(long, value_name = "WIDTH", value_parser = simd_parser())]
    simd: Option<Simd>,
    /// -O0 turns optimization off
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 1, value_parser = clap::value_parser!(u8).range(..=1))]
    optimization: u8,
    /// Takes only the SPIR-V entry points of this name; may be repeated
    #[arg(long = "entry", value_name = "NAME")]
    entry_points: Vec<String>,
    /// Sets a specialization constant: 7, 0.5, true, or its bits as 0x3f000000
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = specialization)]
    specializations: Vec<(u32, Specialization)>,
    #[arg(long = "key", value_name = "NAME=VALUE", value_parser = key_setting, help = key_help())]
    keys: Vec<KeySetting>,
    /// Forbids the rewrites that can change a floating-point result
    #[arg(long)]
    exact: bool,
    /// Computes mediump and RelaxedPrecision arithmetic in 16 bits
    #[arg(long)]
    relaxed_precision: bool,
    /// Checks the compiler's own work after each step
    #[arg(long)]
    verify: bool,
    /// Prints the time that each step of compiling to kernels took
    #[arg(long)]
    time_passes: bool,
}

impl CodeFlags {
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.target = self.target.target;
        options.optimize = self.optimization > 0;
        options.simd = self.simd;
        options.entry_points = self.entry_points.clone();
        options.specializations = self.specializations.clone();
        options.exact = self.exact;
        options.relaxed_precision = self.relaxed_precision;
        options.verify = self.verify;
        if self.time_passes {
            options.on_step = crate::step_times::begin;
        }
        for (set, value) in &self.keys {
            set(&mut options.key, value).expect("checked when it was parsed");
        }
        options
    }
}

fn specialization(text: &str) -> Result<(u32, Specialization), String> {
    let (id, value) = text.split_once('=').ok_or("there is no `=`")?;
    let parsed = match (value, value.strip_prefix("0x")) {
        ("true" | "false", _) => Some(Specialization::Integer((value == "true").into())),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).map(Specialization::Bits).ok(),
        _ => (value.parse().map(Specialization::Integer).ok())
            .or(value.parse().map(Specialization::Bits).ok())
            .or(value.parse().map(Specialization::Float).ok()),
    };
    Ok((number(id, 0..=u32::MAX)?, parsed.ok_or_else(|| format!("`{value}` is no number"))?))
}

type KeySetter = fn(&mut Key, &str) -> Result<(), String>;
type KeySetting = (KeySetter, String);

const KEYS: &[(&str, KeySetter)] = &[
    ("patch_vertices", |key, value| number(value, 1..=32).map(|count| key.patch_vertices = Some(count))),
    ("tess_domain", |key, value| look_up(DOMAINS, value).map(|domain| key.tess_domain = Some(domain))),
    ("samples", |key, value| look_up(SAMPLE_COUNTS, value).map(|count| key.samples = count)),
    ("color_targets", |key, value| number(value, 0..=8).map(|count| key.color_targets = Some(count))),
    ("robust", |key, value| look_up(SWITCH, value).map(|robust| key.robust = robust)),
    ("unsized_array_length", |key, value| number(value, 1..=u32::MAX).map(|count| key.unsized_array_length = count)),
    ("tgsi_shared_bytes", |key, value| number(value, 1..=1 << 16).map(|bytes| key.tgsi_shared_bytes = bytes)),
    ("tgsi_block_size", |key, value| block_size(value).map(|size| key.tgsi_block_size = size)),
];
const DOMAINS: &[(&str, TessDomain)] =
    &[("triangles", TessDomain::Triangles), ("quads", TessDomain::Quads), ("isolines", TessDomain::Isolines)];
const SAMPLE_COUNTS: &[(&str, u32)] = &[("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16)];
const SWITCH: &[(&str, bool)] = &[("true", true), ("false", false), ("1", true), ("0", false)];

fn block_size(text: &str) -> Result<[u32; 3], String> {
    let extents = text.split(',').map(|extent| number(extent, 1..=1024)).collect::<Result<Vec<_>, _>>()?;
    extents.try_into().map_err(|_| format!("`{text}` is not three numbers, as in 8,8,1"))
}

fn key_help() -> String {
    format!("Sets pipeline state: {}", KEYS.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", "))
}

fn key_setting(text: &str) -> Result<KeySetting, String> {
    let (name, value) = text.split_once('=').ok_or("there is no `=`")?;
    let set = look_up(KEYS, &name.replace('-', "_"))?;
    set(&mut Key::default(), value).map(|()| (set, value.into()))
}

fn number(text: &str, range: RangeInclusive<u32>) -> Result<u32, String> {
    let number = text.parse().ok().filter(|number| range.contains(number));
    number.ok_or_else(|| format!("`{text}` is not a whole number from {} to {}", range.start(), range.end()))
}
