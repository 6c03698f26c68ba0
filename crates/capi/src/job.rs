//! What is behind the C functions, in safe Rust.

use crate::layout::Arena;
use crate::settings::Settings;
#[cfg(feature = "glsl")]
use crate::sources::{Sources, Text};
use std::any::Any;
use std::ffi::CString;
use std::fmt::Display;
use tepui::internal::model::Baked;
use tepui::{Code, ErrorKind, Module, Stage, tgsi};

/// How a call ended. `tepui_message` tells more.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    /// The shaders are wrong.
    Invalid,
    /// An argument or an option is wrong.
    Usage,
    /// A bug in tepui.
    Internal,
    /// The shaders need something that tepui or the target lacks.
    Unsupported,
    /// The shaders are larger than tepui or the target allows.
    Limit,
}

/// What a shader is written in.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Language {
    Spirv,
    /// SPIR-V for OpenGL.
    OpenglSpirv,
    /// As text.
    Tgsi,
    /// As Mesa 22.3's tokens.
    TgsiTokens,
    Glsl,
    Wgsl,
}

/// The forms of `tepui compile --emit`.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum Form {
    Asm,
    Bin,
    Ir,
    Json,
    C,
    Rust,
    Tgsi,
    Tokens,
    /// What to bind where for `TEPUI_FORM_TGSI`: lines of a stage, a colon and a register.
    TgsiBindings,
}

impl Language {
    pub(crate) const ALL: &[Self] =
        &[Self::Spirv, Self::OpenglSpirv, Self::Tgsi, Self::TgsiTokens, Self::Glsl, Self::Wgsl];
}

impl Form {
    pub(crate) const ALL: &[Self] = {
        use Form::*;
        &[Asm, Bin, Ir, Json, C, Rust, Tgsi, Tokens, TgsiBindings]
    };
}

pub struct Failure(pub Status, pub String);

impl Failure {
    pub fn usage(message: impl Display) -> Self {
        Self(Status::Usage, message.to_string())
    }

    pub fn of_panic(payload: &(dyn Any + Send)) -> Self {
        let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self(Status::Internal, format!("internal error: {}", cause.unwrap_or("a panic")))
    }
}

impl From<tepui::Error> for Failure {
    fn from(error: tepui::Error) -> Self {
        let status = match error.kind {
            ErrorKind::Invalid => Status::Invalid,
            ErrorKind::Unsupported => Status::Unsupported,
            ErrorKind::Limit => Status::Limit,
            _ => Status::Internal,
        };
        Self(status, error.to_string())
    }
}

/// The shaders and options of one pipeline. It owns every result that it gives, until it is freed.
///
/// One thread at a time may use a job. Jobs share nothing.
#[derive(Default)]
pub struct Job {
    pub settings: Settings,
    pub message: CString,
    modules: Vec<Module>,
    results: Arena,
}

impl Job {
    pub fn add(&mut self, language: Language, stage: Option<Stage>, name: &str, data: &[u8]) -> Result<(), Failure> {
        let text = || String::from_utf8_lossy(data).into_owned();
        let code = match language {
            Language::Spirv => Code::Spirv(data.into()),
            Language::OpenglSpirv => Code::OpenGlSpirv(data.into()),
            Language::Tgsi => Code::Tgsi(text()),
            Language::TgsiTokens => Code::TgsiTokens(data.into()),
            Language::Glsl if stage.is_none() => return Err(Failure::usage("GLSL needs a stage")),
            #[cfg(feature = "glsl")]
            Language::Glsl | Language::Wgsl => {
                let Sources { glsl, wgsl, .. } = &mut self.settings.sources;
                let texts = if matches!(language, Language::Glsl) { glsl } else { wgsl };
                texts.push(Text { name: name.into(), stage, text: text() });
                return Ok(());
            }
            #[cfg(not(feature = "glsl"))]
            _ => return Err(Failure(Status::Unsupported, "this library was built without GLSL and WGSL".into())),
        };
        let mut module = Module::new(name, code);
        module.stage = stage;
        self.modules.push(module);
        Ok(())
    }

    fn modules(&self) -> Result<Vec<Module>, Failure> {
        #[cfg(feature = "glsl")]
        return Ok([self.modules.clone(), self.settings.sources.modules()?].concat());
        #[cfg(not(feature = "glsl"))]
        Ok(self.modules.clone())
    }

    /// The address of a `struct tepui_pipeline`.
    pub fn compile(&mut self) -> Result<*const u8, Failure> {
        let pipeline = tepui::compile(&self.modules()?, &self.settings.options)?;
        Ok(self.results.lay_out(&[pipeline.bake().value()]))
    }

    /// The address and the length of the bytes.
    pub fn emit(&mut self, form: Form) -> Result<(*const u8, usize), Failure> {
        let (modules, options) = (&self.modules()?, &self.settings.options);
        let compiled = || tepui::compile(modules, options);
        let written = |form| tgsi::write(modules, options, form);
        let programs = |form| written(form).map(|all| all.into_iter().map(|one| one.bytes).collect::<Vec<_>>());
        let bytes = match form {
            Form::Asm => compiled()?.to_assembly()?.into(),
            Form::Bin => compiled()?.to_binary(),
            Form::Ir => tepui::optimized_ir(modules, options)?.into(),
            Form::Json => compiled()?.to_json().into(),
            Form::C => compiled()?.to_c(&self.settings.name).into(),
            Form::Rust => compiled()?.to_rust().into(),
            Form::Tgsi => programs(tgsi::Form::Text)?.join(&b'\n'),
            Form::Tokens => programs(tgsi::Form::Tokens)?.concat(),
            Form::TgsiBindings => bindings(&written(tgsi::Form::Text)?).into(),
        };
        Ok((self.results.keep_with_zero(&bytes), bytes.len()))
    }

    pub fn conclude(&mut self, outcome: Result<(), Failure>) -> Status {
        let Failure(status, message) = outcome.err().unwrap_or(Failure(Status::Ok, String::new()));
        self.message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
        status
    }
}

fn bindings(stages: &[tgsi::Written]) -> String {
    stages.iter().flat_map(|one| one.bindings.iter().map(|line| format!("{}: {line}\n", one.stage))).collect()
}
