//! WGSL, turned into [`Module`]s.
//!
//! ```
//! use tepui::{Options, Specialization, wgsl};
//!
//! let text = "override factor: f32;
//!     @group(0) @binding(0) var<storage, read_write> x: array<f32>;
//!     @compute @workgroup_size(64) fn scale(@builtin(global_invocation_id) id: vec3u) { x[id.x] *= factor; }";
//! let mut settings = wgsl::Options::default();
//! settings.overrides.push(("factor".into(), Specialization::Float(0.5)));
//! let modules = wgsl::compile(&[wgsl::Source::new("scale.wgsl", text)], &settings)?;
//! assert_eq!(tepui::compile(&modules, &Options::default())?.bake().programs.len(), 1);
//! # Ok::<(), tepui::Error>(())
//! ```

use crate::glsl::refusal;
use crate::{Code, Error, Module, Specialization};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_source::wgsl::{self, Value};

/// One file of WGSL.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a>(wgsl::Source<'a>);

impl<'a> Source<'a> {
    /// Messages use `path`.
    pub fn new(path: &'a str, text: &'a str) -> Self {
        Self(wgsl::Source { name: path, first_line: 1, text })
    }
}

/// How to read WGSL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// A source that has entry points of these names loses its others, whose overrides then need no value.
    pub entry_points: Vec<String>,
    /// Values for overrides: by a name that some source declares, or by an `@id` in decimal. They are settled here,
    /// so [`crate::Options::specializations`] does not reach them.
    pub overrides: Vec<(String, Specialization)>,
    pub(crate) lines: bool,
}

/// Compiles each source to a module that has its entry points.
pub fn compile(sources: &[Source], options: &Options) -> Result<Vec<Module>, Error> {
    let overrides: Vec<_> = options.overrides.iter().map(|(key, given)| (key.clone(), value(*given))).collect();
    let settings = wgsl::Options { entry_points: &options.entry_points, overrides: &overrides, lines: options.lines };
    let (mut modules, mut declared) = (Vec::new(), Vec::new());
    for Source(source) in sources {
        let compiled = wgsl::compile(source, &settings).map_err(refusal)?;
        modules.push(Module::new(source.name, Code::Spirv(compiled.spirv)));
        declared.extend(compiled.overrides);
    }
    match overrides.iter().find(|(key, _)| key.parse::<u32>().is_err() && !declared.contains(key)) {
        Some((name, _)) => Err(Error::invalid(format!("no WGSL override is named `{name}`"))),
        None => Ok(modules),
    }
}

fn value(given: Specialization) -> Value {
    match given {
        Specialization::Bits(bits) => Value::Bits(bits),
        Specialization::Integer(number) => Value::Number(number as f64),
        Specialization::Float(number) => Value::Number(number),
    }
}
