//! GLSL and SPIR-V assembly text, turned into [`Module`]s.

use crate::mirror::mirror_both_ways;
use crate::{Code, Error, ErrorKind, Module, Place, Stage};
use alloc::string::String;
use alloc::vec::Vec;
use std::path::PathBuf;

mirror_both_ways! {
    /// Whose GLSL it is.
    Dialect = tepui_source::Dialect {
        Vulkan,
        /// Any version, with loose uniforms and the compatibility profile's variables.
        OpenGl,
    }
}

/// One file of GLSL.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a>(tepui_source::Source<'a>);

impl<'a> Source<'a> {
    /// Messages use `path`, and `#include "..."` starts from its folder.
    pub fn new(path: &'a str, stage: Stage, text: &'a str) -> Self {
        let stage = match stage {
            Stage::Vertex => tepui_source::Stage::Vertex,
            Stage::TessControl => tepui_source::Stage::TessControl,
            Stage::TessEval => tepui_source::Stage::TessEval,
            Stage::Geometry => tepui_source::Stage::Geometry,
            Stage::Fragment => tepui_source::Stage::Fragment,
            Stage::Compute => tepui_source::Stage::Compute,
        };
        Self(tepui_source::Source { stage, name: path, first_line: 1, text })
    }
}

/// How to read GLSL.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// By default Vulkan's, or else OpenGL's if only that takes the sources.
    pub dialect: Option<Dialect>,
    /// Macros and their values.
    pub defines: Vec<(String, String)>,
    /// Where `#include` looks after the including file's folder. With `None`, no file is ever read.
    pub include_folders: Option<Vec<PathBuf>>,
    pub(crate) lines: bool,
}

/// Compiles the sources of one pipeline to a module for each stage. Several sources of one stage are linked.
pub fn compile(sources: &[Source], options: &Options) -> Result<Vec<Module>, Error> {
    compile_with_includes(sources, options).map(|(modules, _)| modules)
}

/// As [`compile`], with the files that `#include` read: those that a build must watch besides the sources.
pub fn compile_with_includes(sources: &[Source], options: &Options) -> Result<(Vec<Module>, Vec<PathBuf>), Error> {
    let sources: Vec<_> = sources.iter().map(|source| source.0).collect();
    let settings = tepui_source::Options {
        dialect: options.dialect.map(Into::into).unwrap_or_default(),
        defines: &options.defines,
        include_folders: options.include_folders.as_deref(),
        lines: options.lines,
    };
    let compiled = match options.dialect {
        Some(_) => tepui_source::compile(&sources, &settings).map(|modules| (modules, settings.dialect)),
        None => tepui_source::compile_any_dialect(&sources, &settings),
    };
    let (compiled, dialect) = compiled.map_err(refusal)?;
    let included = compiled.iter().flat_map(|module| module.included.clone()).collect();
    let modules = compiled.into_iter().map(|module| {
        let names: Vec<_> = sources.iter().filter(|one| one.stage == module.stage).map(|one| one.name).collect();
        let code = if dialect == tepui_source::Dialect::OpenGl { Code::OpenGlSpirv } else { Code::Spirv };
        Module::new(names.join(", "), code(module.spirv))
    });
    Ok((modules.collect(), included))
}

/// Assembles SPIR-V text. This runs Khronos's `spirv-as`, which must be on the `PATH`.
pub fn assemble_spirv(path: &str, text: &str) -> Result<Vec<u8>, Error> {
    tepui_source::assemble(path, 1, text).map_err(refusal)
}

pub(crate) fn refusal(error: tepui_source::Error) -> Error {
    let place = error.place.map(|tepui_source::Place { file, line, text }| Place { file, line, text });
    let kind = if error.is_limit { ErrorKind::Limit } else { ErrorKind::Invalid };
    Error { kind, message: error.message, place }
}
