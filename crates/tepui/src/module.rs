//! The compiler's input.

use crate::{Error, Options, Stage};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_ir::Shader;
use tepui_spirv::{EntryPoint, opengl};

/// One file of a pipeline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Module {
    /// What messages call it.
    pub name: String,
    /// What it holds.
    pub code: Code,
    /// The stage to take from it. Without one, all its entry points are taken if together they can be a pipeline.
    pub stage: Option<Stage>,
}

/// The languages that the compiler reads directly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Code {
    /// SPIR-V for Vulkan.
    Spirv(Vec<u8>),
    /// SPIR-V for OpenGL, whose loose uniforms and varyings are matched by name across the pipeline.
    OpenGlSpirv(Vec<u8>),
    /// TGSI as text: one program, or several that follow each other.
    Tgsi(String),
    /// The same as Mesa 22.3's tokens.
    TgsiTokens(Vec<u8>),
}

impl Module {
    /// A module with no stage chosen.
    pub fn new(name: impl Into<String>, code: Code) -> Self {
        Self { name: name.into(), code, stage: None }
    }

    /// The stages that `stage` can choose from.
    pub fn stages(&self) -> Result<Vec<Stage>, Error> {
        let programs = crate::tgsi::programs(self)?.into_iter().map(|program| program.stage);
        Ok(self.entry_points()?.iter().map(|entry| entry.stage).chain(programs).map(Into::into).collect())
    }

    pub(crate) fn opengl_spirv(&self) -> Option<&[u8]> {
        match &self.code {
            Code::OpenGlSpirv(bytes) => Some(bytes),
            _ => None,
        }
    }

    fn entry_points(&self) -> Result<Vec<EntryPoint>, Error> {
        let (Code::Spirv(bytes) | Code::OpenGlSpirv(bytes)) = &self.code else { return Ok(Vec::new()) };
        tepui_spirv::entry_points(bytes).map_err(|error| Error::of_spirv(error).about(&self.name))
    }

    /// In pipeline order, with whether they are too many for one pipeline.
    pub(crate) fn matching_entry_points(&self, names: &[String]) -> Result<(Vec<EntryPoint>, bool), Error> {
        let mut chosen = self.entry_points()?;
        chosen.retain(|entry| self.stage.is_none_or(|stage| stage == entry.stage.into()));
        chosen.retain(|entry| names.is_empty() || names.contains(&entry.name));
        chosen.sort_by_key(|entry| entry.stage);
        let compute = tepui_ir::Stage::Compute;
        let clash = chosen.windows(2).any(|pair| pair[0].stage == pair[1].stage || pair[1].stage == compute);
        Ok((chosen, clash))
    }

    fn chosen_entry_points(&self, names: &[String]) -> Result<Vec<EntryPoint>, Error> {
        let (chosen, clash) = self.matching_entry_points(names)?;
        if !chosen.is_empty() && !clash {
            return Ok(chosen);
        }
        let all: Vec<_> =
            self.entry_points()?.iter().map(|entry| format!("`{}` ({})", entry.name, entry.stage)).collect();
        let message = match (all.join(", "), clash) {
            (all, _) if all.is_empty() => "the module has no entry point".into(),
            (all, true) => format!("choose among the entry points {all}"),
            (all, false) => format!("no entry point has the name and stage asked for; there are {all}"),
        };
        Err(Error::invalid(message).about(&self.name))
    }

    pub(crate) fn translate(
        &self,
        options: &Options,
        opengl: Option<&opengl::Program>,
        shaders: &mut Vec<Shader>,
    ) -> Result<(), Error> {
        let (Code::Spirv(bytes) | Code::OpenGlSpirv(bytes)) = &self.code else { return Ok(()) };
        let specializations: Vec<_> =
            options.specializations.iter().map(|&(id, value)| (id, value.for_front_end())).collect();
        for entry in self.chosen_entry_points(&options.entry_points)? {
            let options = tepui_spirv::Options {
                entry: Some(&entry.name),
                stage: Some(entry.stage),
                specializations: &specializations,
                optimize: options.optimize,
                exact: options.exact,
                relaxed_precision: options.relaxed_precision,
                opengl,
                lines: options.lines,
            };
            let shader = tepui_spirv::translate(bytes, &options);
            shaders.push(shader.map_err(|error| Error::of_spirv(error).about(&self.name))?);
        }
        Ok(())
    }
}
