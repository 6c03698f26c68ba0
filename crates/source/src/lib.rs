//! Turns GLSL, Vulkan's or OpenGL's, WGSL and SPIR-V assembly text into SPIR-V.

mod assembly;
#[cfg_attr(not(target_os = "linux"), path = "unconfined.rs")]
mod confine;
mod error;
mod frontend;
mod include;
pub mod limits;
mod lines;
mod opengl;
mod raw;
mod settings;
mod tokens;
mod version;
mod vulkan;
pub mod wgsl;
mod words;

pub use assembly::assemble;
pub use error::{Error, Place};

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::{panic, thread};
use version::{Version, Versioned};

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// Adds source lines, and the text of the files.
    pub lines: bool,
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
        let &Source { stage, name, .. } = sources[0].source;
        sources.iter().for_each(|source| make_tables(source, options.dialect));
        let frontend::Linked { words, included } = confine::run("glslang", name, || {
            sources.iter().for_each(|source| confine::allow_tokens(tokens::significant(&source.body).count()));
            link(sources, options, rasterized == Some(stage))
        })?;
        let spirv = words.into_iter().flat_map(u32::to_le_bytes).collect();
        Ok(Module { stage, spirv, included: included.into_iter().map(PathBuf::from).collect() })
    };
    on_deep_stack(|| sources.chunk_by(|a, b| a.source.stage == b.source.stage).map(compile_stage).collect())
}

fn link(sources: &[Versioned], options: &Options, rasterized: bool) -> Result<frontend::Linked, Error> {
    match options.dialect {
        Dialect::Vulkan => vulkan::compile(sources, options),
        Dialect::OpenGl => opengl::compile(sources, options, rasterized),
    }
}

/// The first shader of each version has glslang make its tables of built-in names, which takes longer than compiling.
fn make_tables(source: &Versioned, dialect: Dialect) {
    static MADE: Mutex<Vec<(Dialect, Version)>> = Mutex::new(Vec::new());
    confine::set_up(|| {
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        if !made.contains(&(dialect, source.version)) {
            made.push((dialect, source.version));
            let _ = link(
                &[Versioned { body: String::new(), ..*source }],
                &Options { dialect, ..Options::default() },
                false,
            );
        }
    });
}

/// Compiles in the first dialect that takes all the sources, whatever `options` names. If neither does, the error is
/// that of the dialect that read further.
pub fn compile_any_dialect(sources: &[Source], options: &Options) -> Result<(Vec<Module>, Dialect), Error> {
    let attempt = |dialect| compile(sources, &Options { dialect, ..*options }).map(|modules| (modules, dialect));
    attempt(Dialect::Vulkan).or_else(|vulkan| {
        if vulkan.is_limit {
            return Err(vulkan);
        }
        attempt(Dialect::OpenGl).map_err(|opengl| {
            // What needs a later SPIR-V than OpenGL's was written for Vulkan.
            let is_likelier = opengl.progress > vulkan.progress && !opengl.message.contains("SPIR-V");
            if opengl.is_limit || is_likelier { opengl } else { vulkan }
        })
    })
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(limits::STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
