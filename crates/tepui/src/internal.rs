//! What the `tepui` command and the C library need besides the API. Any release may change it.

use crate::{Error, Options, Pipeline};

pub use crate::bake::{c_name, c_types, model};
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

/// `listener` is told the name of each step as it begins, and `None` after the last.
pub fn report_steps(options: &mut Options, listener: fn(Option<&'static str>)) {
    options.on_step = listener;
}

pub fn key_names() -> impl Iterator<Item = &'static str> {
    crate::key::FIELDS.iter().map(|&(name, _)| name)
}
