//! Calls glslang, and reads its log.

use crate::error::{Error, Place};
use crate::include::Includer;
use crate::settings::{glslang_stage, limits, shader_options, target};
use crate::version::{Profile, Version};
use crate::{Options, Source, lines, tokens};
use glslang::error::GlslangError;
use glslang::{Compiler, CompilerOptions, Shader, ShaderInput, ShaderSource};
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
    /// Only if lines are asked for.
    files: Vec<lines::File>,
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
        shader.options(shader_options(options.dialect));
        shader.parse()
    });
    let shader = parsed.map_err(|error| locate(&first_complaint(&error), unit.source, &includer))?;
    let files = if options.lines { lines::files_of(unit.source, &includer) } else { Vec::new() };
    Ok(Parsed { shader, files, included: includer.into_paths() })
}

/// Links the shaders of one stage, of which `first` is the first.
pub fn link(first: &Source, shaders: &[Parsed], options: &Options) -> Result<Linked, Error> {
    let mut program = compiler()?.create_program();
    for parsed in shaders {
        program.add_shader(&parsed.shader);
    }
    let mut words =
        program.compile(glslang_stage(first.stage)).map_err(|e| Error::about(first, first_complaint(&e)))?;
    if options.lines {
        let units: Vec<_> = shaders.iter().map(|it| (it.shader.get_preprocessed_code(), &it.files[..])).collect();
        words = lines::link(first, options.dialect, &units)?;
    }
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
