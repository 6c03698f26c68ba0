//! Reads the modules that are TGSI, and places its errors in them.

use crate::{Code, Error, ErrorKind, Module, Options, Place};
use alloc::format;
use alloc::vec::Vec;
use tepui_ir::Shader;
use tepui_tgsi::{Placement, Problem, Program, to_ir};

/// The TGSI among a pipeline's modules.
pub(crate) struct Sources<'a>(pub(super) Vec<(&'a Module, Program)>);

impl<'a> Sources<'a> {
    pub fn read(modules: &'a [Module]) -> Result<Self, Error> {
        let mut sources = Vec::new();
        for module in modules {
            let (mut programs, stage) = (programs(module)?, module.stage.map(tepui_ir::Stage::from));
            if let Some(stage) =
                stage.filter(|&stage| !programs.is_empty() && programs.iter().all(|it| it.stage != stage))
            {
                return Err(Error::invalid(format!("this TGSI has no {stage} shader")).about(&module.name));
            }
            programs.retain(|program| stage.is_none_or(|stage| stage == program.stage));
            sources.extend(programs.into_iter().map(|program| (module, program)));
        }
        Ok(Self(sources))
    }

    pub(super) fn placement(&self, program: &Program, options: &Options) -> Placement {
        let pipeline: Vec<_> = self.0.iter().map(|source| &source.1).collect();
        Placement::of(program, &pipeline, options.key.tgsi_shared_bytes)
    }

    pub fn translate(&self, options: &Options) -> Result<Vec<Shader>, Error> {
        let translate = |(module, program): &(&Module, Program)| {
            let shader = to_ir(program, &self.placement(program, options), reading_options(options));
            let mut shader = shader.map_err(|error| locate(module, error))?;
            if let (true, Code::Tgsi(text)) = (options.lines, &module.code) {
                shader.sources.push(tepui_ir::SourceFile { name: module.name.clone(), text: text.clone() });
            }
            Ok(shader)
        };
        self.0.iter().map(translate).collect()
    }
}

pub(super) fn reading_options(options: &Options) -> tepui_tgsi::Options {
    tepui_tgsi::Options {
        optimize: options.optimize,
        exact: options.exact,
        samples: options.key.samples,
        color_targets: options.key.color_targets.unwrap_or(1),
        block_size: options.key.tgsi_block_size,
        lower_left_origin: false,
    }
}

/// None for a module of another language.
pub(crate) fn programs(module: &Module) -> Result<Vec<Program>, Error> {
    let programs = match &module.code {
        Code::Tgsi(text) => Program::parse_all(text),
        Code::TgsiTokens(bytes) => Program::decode_all(bytes),
        _ => Ok(Vec::new()),
    };
    programs.map_err(|error| locate(module, error))
}

pub(super) fn convert(error: tepui_tgsi::Error) -> Error {
    let kind = match error.problem {
        Problem::Invalid(_) => ErrorKind::Invalid,
        Problem::Limit { .. } => ErrorKind::Limit,
        _ => ErrorKind::Unsupported,
    };
    Error::new(kind, error)
}

pub(super) fn locate(module: &Module, error: tepui_tgsi::Error) -> Error {
    let (Code::Tgsi(text), Some(tepui_tgsi::Place::Line(line))) = (&module.code, error.place) else {
        return convert(error).about(&module.name);
    };
    let (line, file) = (line as usize, module.name.clone());
    let text = text.lines().nth(line - 1).unwrap_or_default().into();
    Error { place: Some(Place { file, line, text }), ..convert(tepui_tgsi::Error { place: None, ..error }) }
}
