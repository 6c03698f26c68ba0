//! Calls glslang, and reads its log.

use crate::error::{Error, Place};
use crate::include::Includer;
use crate::version::{Profile, Version};
use crate::{Dialect, Options, Source, Stage, tokens};
use glslang::error::GlslangError;
use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang::{Compiler, CompilerOptions, OpenGlVersion, Shader, ShaderInput, ShaderOptions, ShaderSource};
use glslang::{ShaderStage, SpirvVersion, Target, VulkanVersion};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// One source as glslang is to see it.
pub struct Unit<'a> {
    pub source: &'a Source<'a>,
    pub version: Version,
    /// Whole lines that come before the first of `body`.
    pub prologue: &'a str,
    pub body: &'a str,
    /// Applied to the files that it includes.
    pub rewrite: &'a dyn Fn(&str) -> String,
}

pub struct Parsed {
    pub shader: Shader<'static>,
    included: Vec<OsString>,
}

#[derive(Serialize, Deserialize)]
pub struct Linked {
    pub words: Vec<u32>,
    pub included: Vec<OsString>,
}

pub fn parse(unit: &Unit, options: &Options) -> Result<Parsed, Error> {
    let text = ShaderSource::from(whole_text(unit, options)?);
    let (stage, limits) = (glslang_stage(unit.source.stage), limits());
    let settings = CompilerOptions { target: target(options.dialect), ..CompilerOptions::default() };
    let mut includer = Includer::new(unit.source, options.include_folders, unit.rewrite);
    let compiler = compiler()?;
    let no_defines = None::<&[(&str, Option<&str>)]>;
    let input = ShaderInput::new_with_limits(&text, &limits, stage, &settings, no_defines, Some(&mut includer));
    let parsed = input.and_then(|input| {
        let mut shader = Shader::new(compiler, input);
        if options.dialect == Dialect::OpenGl {
            shader.options(ShaderOptions::AUTO_MAP_LOCATIONS | ShaderOptions::AUTO_MAP_BINDINGS);
        }
        shader.parse()
    });
    let shader = parsed.map_err(|error| locate(&first_complaint(&error), unit.source, &includer))?;
    Ok(Parsed { shader, included: includer.into_paths() })
}

/// Links the shaders of one stage, of which `first` is the first.
pub fn link(first: &Source, shaders: &[Parsed]) -> Result<Linked, Error> {
    let mut program = compiler()?.create_program();
    for parsed in shaders {
        program.add_shader(&parsed.shader);
    }
    let words = program.compile(glslang_stage(first.stage)).map_err(|e| Error::about(first, first_complaint(&e)))?;
    Ok(Linked { words, included: shaders.iter().flat_map(|parsed| parsed.included.clone()).collect() })
}

fn compiler() -> Result<&'static Compiler, Error> {
    Compiler::acquire().ok_or_else(|| Error::new("glslang does not start"))
}

/// Macros go in the text, because the crate's preamble is applied twice.
fn whole_text(unit: &Unit, options: &Options) -> Result<String, Error> {
    let profile = if unit.version.profile == Profile::Es { " es" } else { "" };
    let mut text = format!("#version {}{profile}\n", unit.version.number);
    text += "#extension GL_GOOGLE_include_directive : enable\n";
    for (name, value) in options.defines {
        let is_name = tokens::is_word(name) && tokens::split(name).count() == 1 && !name.starts_with(char::is_numeric);
        if !is_name || name.starts_with("GL_") || value.contains(['\n', '\r']) {
            return Err(Error::new(format!("cannot define a macro {name:?} as {value:?}")));
        }
        text += &(unit.rewrite)(&tokens::printable(&format!("#define {name} {value}\n")));
    }
    Ok(text + unit.prologue + unit.version.restart_lines() + unit.body + "\n")
}

fn target(dialect: Dialect) -> Target {
    match dialect {
        Dialect::Vulkan => Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 },
        Dialect::OpenGl => {
            Target::OpenGL { version: OpenGlVersion::OpenGL4_5, spirv_version: Some(SpirvVersion::SPIRV1_0) }
        }
    }
}

fn limits() -> ResourceLimits {
    let mut limits = DEFAULT_LIMITS;
    limits.set_max_atomic_counter_bindings(16);
    limits.set_max_draw_buffers(8);
    limits.set_max_samples(16);
    limits
}

fn glslang_stage(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::TessControl => ShaderStage::TesselationControl,
        Stage::TessEval => ShaderStage::TesselationEvaluation,
        Stage::Geometry => ShaderStage::Geometry,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
    }
}

/// Later errors mostly follow from the first.
fn first_complaint(error: &GlslangError) -> String {
    let (GlslangError::ParseError(log) | GlslangError::LinkError(log)) = error else {
        return error.to_string();
    };
    let mut lines = log.log.lines().skip_while(|line| !line.starts_with("ERROR: "));
    let Some(first) = lines.next() else {
        return log.log.trim().into();
    };
    let details = lines.take_while(|line| line.starts_with(' '));
    let words = [&first["ERROR: ".len()..]].into_iter().chain(details).flat_map(str::split_whitespace);
    words.collect::<Vec<_>>().join(" ")
}

/// Reads `FILE:LINE: 'TOKEN' : MESSAGE`.
fn locate(complaint: &str, source: &Source, includer: &Includer) -> Error {
    let parts = complaint.split_once(": ").and_then(|(place, message)| {
        let (file, line) = place.rsplit_once(':')?;
        Some((file, line.parse().ok()?, message.trim_start_matches("'' : ").replacen("' : ", "': ", 1)))
    });
    let Some((file, line, message)) = parts else {
        return Error::about(source, complaint);
    };
    let own = match message.trim() {
        // Its parser's stack is full.
        "memory exhausted" => Error::limit("the nesting is past the limit of glslang's parser"),
        _ => Error::new(message),
    };
    let Error { message, is_limit, .. } = includer.refusal.clone().unwrap_or(own);
    let mut error = Error { is_limit, ..Error::at(source, line, message) };
    if let Some((path, text)) = includer.file(file) {
        error.place = Some(Place::new(&path.to_string_lossy(), 1, text, line));
    }
    error
}
