//! Options, set by name.

use crate::job::Failure;
#[cfg(feature = "glsl")]
use crate::sources::Sources;
use tepui::internal::{self, look_up, switch};
use tepui::{Error, Options};

#[derive(Default)]
pub struct Settings {
    pub options: Options,
    #[cfg(feature = "glsl")]
    pub sources: Sources,
    /// Of the pipeline in a C header.
    pub name: String,
}

type Setter = fn(&mut Settings, &str) -> Result<(), Error>;

const SETTERS: &[(&str, Setter)] = &[
    ("target", |all, value| value.parse().map(|target| all.options.target = target)),
    ("simd", |all, value| look_up(internal::WIDTHS, value).map(|simd| all.options.simd = Some(simd))),
    ("optimize", |all, value| switch(value).map(|on| all.options.optimize = on)),
    ("exact", |all, value| switch(value).map(|on| all.options.exact = on)),
    ("relaxed-precision", |all, value| switch(value).map(|on| all.options.relaxed_precision = on)),
    ("verify", |all, value| switch(value).map(|on| all.options.verify = on)),
    ("spec", |all, setting| {
        let (key, value) = internal::parse_override(setting)?;
        all.options.specializations.extend(key.parse().map(|id| (id, value)));
        #[cfg(feature = "glsl")]
        all.sources.wgsl_options.overrides.push((key, value));
        Ok(())
    }),
    ("key", |all, value| internal::split_setting(value).and_then(|(name, value)| all.options.key.set(name, value))),
    ("entry", |all, value| {
        all.options.entry_points.push(value.into());
        #[cfg(feature = "glsl")]
        all.sources.wgsl_options.entry_points.push(value.into());
        Ok(())
    }),
    ("name", |all, value| {
        all.name = value.into();
        Ok(())
    }),
    #[cfg(feature = "glsl")]
    ("dialect", |all, value| {
        look_up(internal::DIALECTS, value).map(|dialect| all.sources.glsl_options.dialect = Some(dialect))
    }),
    #[cfg(feature = "glsl")]
    ("define", |all, value| {
        all.sources.glsl_options.defines.push(internal::parse_define(value));
        Ok(())
    }),
    #[cfg(feature = "glsl")]
    ("include", |all, value| {
        all.sources.glsl_options.include_folders.get_or_insert_default().push(value.into());
        Ok(())
    }),
];

impl Settings {
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Failure> {
        let set = look_up(SETTERS, name).map_err(Failure::usage)?;
        set(self, value).map_err(|error| Failure::usage(format_args!("{name}: {error}")))
    }
}
