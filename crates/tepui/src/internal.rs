//! What the `tepui` command and the C library need besides the API. Any release may change it.

use crate::{Error, Module, Options, Pipeline, Stage};
use alloc::string::String;
use alloc::vec::Vec;

pub use crate::bake::{c_name, c_types, model};
pub use crate::listing::is_label;
pub use crate::pipeline::translate;
pub use crate::settings::*;

pub fn programs(pipeline: &Pipeline) -> &[tepui_intel::Program] {
    &pipeline.programs
}

pub fn back_end_options(options: &Options) -> tepui_intel::Options {
    options.for_back_end()
}

pub fn back_end_error(error: tepui_intel::Error) -> Error {
    Error::of_back_end(error)
}

/// Makes assembly and IR quote their source, and gives each program its annotations.
pub fn keep_lines(options: &mut Options, keep: bool) {
    options.lines = keep;
}

#[cfg(feature = "glsl")]
pub fn add_glsl_lines(options: &mut crate::glsl::Options, add: bool) {
    options.lines = add;
}

#[cfg(feature = "glsl")]
pub fn add_wgsl_lines(options: &mut crate::wgsl::Options, add: bool) {
    options.lines = add;
}

/// The entry points that `options` choose, if they cannot be one pipeline.
pub fn rival_entry_points(module: &Module, options: &Options) -> Result<Vec<(String, Stage)>, Error> {
    let (entry_points, clash) = module.matching_entry_points(&options.entry_points)?;
    Ok(entry_points.into_iter().filter(|_| clash).map(|entry| (entry.name, entry.stage.into())).collect())
}

/// `listener` is told the name of each step as it begins, and `None` after the last.
pub fn report_steps(options: &mut Options, listener: fn(Option<&'static str>)) {
    options.on_step = listener;
}

pub fn key_names() -> impl Iterator<Item = &'static str> {
    crate::key::FIELDS.iter().map(|&(name, _)| name)
}
