//! GLSL and WGSL. They become modules only when all are there, as they may link and share options.

use crate::job::{Failure, Status};
use std::thread;
use tepui::{Module, Stage, glsl, wgsl};

#[derive(Clone)]
pub struct Text {
    pub name: String,
    pub stage: Option<Stage>,
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Sources {
    /// Each has a stage.
    pub glsl: Vec<Text>,
    pub wgsl: Vec<Text>,
    pub glsl_options: glsl::Options,
    pub wgsl_options: wgsl::Options,
}

impl Sources {
    pub fn modules(&self) -> Result<Vec<Module>, Failure> {
        if self.glsl.is_empty() && self.wgsl.is_empty() && self.wgsl_options.overrides.is_empty() {
            return Ok(Vec::new());
        }
        // On the caller's thread, Rust would keep a handle that leak checkers report.
        let sources = self.clone();
        let thread = thread::Builder::new().spawn(move || sources.compile());
        let thread = thread.map_err(|error| Failure(Status::Limit, format!("cannot start a thread: {error}")))?;
        Ok(thread.join().map_err(|panic| Failure::of_panic(&*panic))??)
    }

    fn compile(&self) -> Result<Vec<Module>, tepui::Error> {
        let sources: Vec<_> = self.wgsl.iter().map(|one| wgsl::Source::new(&one.name, &one.text)).collect();
        let mut modules = wgsl::compile(&sources, &self.wgsl_options)?;
        modules.iter_mut().zip(&self.wgsl).for_each(|(module, one)| module.stage = one.stage);
        let sources = self.glsl.iter().filter_map(|one| Some(glsl::Source::new(&one.name, one.stage?, &one.text)));
        if !self.glsl.is_empty() {
            modules.extend(glsl::compile(&sources.collect::<Vec<_>>(), &self.glsl_options)?);
        }
        Ok(modules)
    }
}
