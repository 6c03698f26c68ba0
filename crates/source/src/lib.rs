//! Turns GLSL, Vulkan's or OpenGL's, and SPIR-V assembly text into SPIR-V.

mod assembly;
mod error;
mod frontend;
mod include;
mod opengl;
mod tokens;
mod version;
mod vulkan;

pub use assembly::assemble;
pub use error::{Error, Place};

use std::path::PathBuf;
use std::{panic, thread};
use version::Versioned;

/// The most text that one shader may have, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// glslang recurses once for each operator of an expression. Only the pages that it touches cost memory.
const STACK_BYTES: usize = 256 << 20;

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub stage: Stage,
    /// The path of its file: for messages, and for `#include "..."` to start from.
    pub name: &'a str,
    /// The line of that file where `text` starts, counted from 1.
    pub first_line: usize,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    #[default]
    Vulkan,
    /// Any version, with loose uniforms and the compatibility profile's variables. Those become plain variables of
    /// the same name. The modules have only the locations and bindings that the source gives: match them by name.
    OpenGl,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub dialect: Dialect,
    /// Macros and their values.
    pub defines: &'a [(String, String)],
    /// Where `#include` looks after the including file's folder. With `None`, no file is ever read.
    pub include_folders: Option<&'a [PathBuf]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub stage: Stage,
    pub spirv: Vec<u8>,
    /// The files that `#include` read.
    pub included: Vec<PathBuf>,
}

/// Compiles the sources of one program to a module for each stage, in pipeline order.
pub fn compile(sources: &[Source], options: &Options) -> Result<Vec<Module>, Error> {
    let mut sources = sources.iter().map(Versioned::new).collect::<Result<Vec<_>, _>>()?;
    sources.sort_by_key(|versioned| versioned.source.stage);
    let rasterized = sources.iter().map(|versioned| versioned.source.stage).rfind(|&stage| stage < Stage::Fragment);
    let compile_stage = |sources: &[Versioned]| {
        let stage = sources[0].source.stage;
        let frontend::Linked { words, included } = match options.dialect {
            Dialect::Vulkan => vulkan::compile(sources, options)?,
            Dialect::OpenGl => opengl::compile(sources, options, rasterized == Some(stage))?,
        };
        Ok(Module { stage, spirv: words.into_iter().flat_map(u32::to_le_bytes).collect(), included })
    };
    on_deep_stack(|| sources.chunk_by(|a, b| a.source.stage == b.source.stage).map(compile_stage).collect())
}

/// Compiles in the first dialect that takes all the sources, whatever `options` names. If neither does, the error is
/// that of the dialect that read further.
pub fn compile_any_dialect(sources: &[Source], options: &Options) -> Result<(Vec<Module>, Dialect), Error> {
    let attempt = |dialect| compile(sources, &Options { dialect, ..*options }).map(|modules| (modules, dialect));
    attempt(Dialect::Vulkan).or_else(|vulkan| {
        attempt(Dialect::OpenGl).map_err(|opengl| if opengl.progress > vulkan.progress { opengl } else { vulkan })
    })
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(format!("cannot start a thread for glslang: {error}")))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
