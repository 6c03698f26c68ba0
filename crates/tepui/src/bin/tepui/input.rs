//! Reads the files of one pipeline, telling their kinds and stages from their contents and names.

use crate::failure::Failure;
use crate::files;
use crate::flags::{CodeFlags, STAGES, SourceFlags};
use std::path::{Path, PathBuf};
use tepui::glsl::{self, Dialect};
use tepui::internal::{add_glsl_lines, look_up};
use tepui::{Code, Module, Stage, wgsl};

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Spirv,
    SpirvText,
    Glsl,
    Wgsl,
    Tgsi,
    TgsiTokens,
}

const EXTENSIONS: &[(&str, Kind)] = &[
    ("spv", Kind::Spirv),
    ("spvasm", Kind::SpirvText),
    ("glsl", Kind::Glsl),
    ("wgsl", Kind::Wgsl),
    ("tgsi", Kind::Tgsi),
    ("tokens", Kind::TgsiTokens),
];

pub struct Input {
    pub modules: Vec<Module>,
    /// The files that `#include` read.
    pub included: Vec<PathBuf>,
}

pub fn load(paths: &[PathBuf], flags: &SourceFlags, code_flags: &CodeFlags) -> Result<Input, Failure> {
    let (mut modules, mut texts, mut wgsl_texts) = (Vec::new(), Vec::new(), Vec::new());
    for path in paths {
        let (name, bytes) = (path.display().to_string(), files::read(path)?);
        let spirv = match kind(path, &bytes).map_err(|why| Failure::refused(why).about(&name))? {
            Kind::Spirv => bytes,
            kind @ (Kind::Tgsi | Kind::TgsiTokens) => {
                modules.push(tgsi_module(name, kind, bytes, flags.stage));
                continue;
            }
            Kind::SpirvText => glsl::assemble_spirv(&name, &files::text(&bytes))?,
            Kind::Wgsl => {
                wgsl_texts.push((path, name, files::text(&bytes)));
                continue;
            }
            Kind::Glsl => {
                let stage = flags.stage.or(named_stage(path)).ok_or_else(|| no_stage(&name))?;
                texts.push((name, stage, files::text(&bytes)));
                continue;
            }
        };
        let code = if flags.dialect == Some(Dialect::OpenGl) { Code::OpenGlSpirv } else { Code::Spirv };
        modules.push(with_stage(Module::new(name, code(spirv)), path, flags)?);
    }
    let sources: Vec<_> = wgsl_texts.iter().map(|(_, name, text)| wgsl::Source::new(name, text)).collect();
    for (module, (path, ..)) in wgsl::compile(&sources, &code_flags.wgsl_options())?.into_iter().zip(&wgsl_texts) {
        modules.push(with_stage(module, path, flags)?);
    }
    if texts.is_empty() {
        return Ok(Input { modules, included: Vec::new() });
    }
    let sources: Vec<_> = texts.iter().map(|(name, stage, text)| glsl::Source::new(name, *stage, text)).collect();
    let mut options = flags.glsl_options();
    add_glsl_lines(&mut options, code_flags.lines);
    let (compiled, included) = glsl::compile_with_includes(&sources, &options)?;
    modules.extend(compiled);
    Ok(Input { modules, included })
}

fn with_stage(mut module: Module, path: &Path, flags: &SourceFlags) -> Result<Module, Failure> {
    let stages = module.stages()?;
    module.stage = flags.stage.or(named_stage(path).filter(|stage| stages.contains(stage)));
    Ok(module)
}

/// The file, if it is TGSI.
pub fn load_tgsi(path: &Path) -> Result<Option<Module>, Failure> {
    let bytes = files::read(path)?;
    let kind = kind(path, &bytes).ok().filter(|kind| matches!(kind, Kind::Tgsi | Kind::TgsiTokens));
    Ok(kind.map(|kind| tgsi_module(path.display().to_string(), kind, bytes, None)))
}

fn tgsi_module(name: String, kind: Kind, bytes: Vec<u8>, stage: Option<Stage>) -> Module {
    let code = if kind == Kind::Tgsi { Code::Tgsi(files::text(&bytes)) } else { Code::TgsiTokens(bytes) };
    let mut module = Module::new(name, code);
    module.stage = stage;
    module
}

fn no_stage(name: &str) -> Failure {
    let extensions: Vec<_> = STAGES.iter().map(|(extension, _)| format!(".{extension}")).collect();
    Failure::refused("cannot tell the stage from the file's name")
        .about(name)
        .help(format!("give --stage, or one of the extensions {}", extensions.join(", ")))
}

pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The last part of the name that is a stage, as in `sky.frag` or `sky.frag.glsl`.
pub fn named_stage(path: &Path) -> Option<Stage> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    name.split_once('.')?.1.rsplit('.').find_map(|part| look_up(STAGES, part).ok())
}

/// Whether the name is that of a whole shader, unlike a file for `#include`.
pub fn is_shader(path: &Path) -> bool {
    match look_up(EXTENSIONS, &extension(path)) {
        Ok(kind) => kind != Kind::Glsl || named_stage(path).is_some(),
        Err(_) => look_up(STAGES, &extension(path)).is_ok(),
    }
}

fn has_wgsl_entry_point(text: &str) -> bool {
    !text.contains("#version") && ["@vertex", "@fragment", "@compute"].iter().any(|stage| text.contains(stage))
}

fn kind(path: &Path, bytes: &[u8]) -> Result<Kind, &'static str> {
    if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes()) {
        return Ok(Kind::Spirv);
    }
    // Tokens start with the size of their header, and then comes a stage's number.
    if matches!(bytes, [2, _, _, _, 0..6, 0, 0, 0, ..]) {
        return Ok(Kind::TgsiTokens);
    }
    let text = files::text(bytes);
    let first_word = text.split_whitespace().next().unwrap_or_default();
    match &*extension(path) {
        extension if extension == "tgsi" || tepui_tgsi::is_text(&text) => Ok(Kind::Tgsi),
        _ if first_word.starts_with(';') || first_word == "OpCapability" => Ok(Kind::SpirvText),
        "hlsl" | "slang" => Err("tepui does not read this language; compile it to SPIR-V first"),
        "shader_test" => Err("this is a script, for `tepui test`"),
        extension => match look_up(EXTENSIONS, extension).unwrap_or(Kind::Glsl) {
            Kind::Glsl | Kind::Wgsl | Kind::SpirvText if bytes.contains(&0) => {
                Err("this is neither SPIR-V nor text in UTF-8")
            }
            Kind::Glsl if !is_shader(path) && has_wgsl_entry_point(&text) => Ok(Kind::Wgsl),
            kind => Ok(kind),
        },
    }
}
