//! From modules to a compiled pipeline.

use crate::{Error, Module, Options};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_intel::Program;
use tepui_intel::state::{Packet, Settings, launch_state};
use tepui_ir::{IoVariable, Resource, Shader, Stage};
use tepui_isa::Target;
use tepui_spirv::opengl;

/// A compute shader or the stages of a draw, compiled together.
///
/// [`bake`](Self::bake) gives what a driver needs as values, and the `to_` methods give it as files.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub(crate) target: Target,
    pub(crate) programs: Vec<Program>,
    pub(crate) state: Vec<Packet>,
    pub(crate) resources: Vec<Resource>,
    pub(crate) vertex_inputs: Vec<IoVariable>,
    pub(crate) opengl: Option<opengl::Program>,
}

/// Compiles and links the modules, which may come in any order.
pub fn compile(modules: &[Module], options: &Options) -> Result<Pipeline, Error> {
    let target = Target::from(options.target);
    (options.on_step)(Some("translate"));
    let (shaders, opengl) = translate_linked(modules, options)?;
    let resources = shaders.iter().flat_map(|shader| &shader.resources).cloned().collect();
    let vertex_shader = shaders.iter().find(|shader| shader.stage == Stage::Vertex);
    let vertex_inputs = vertex_shader.map(|shader| shader.inputs.clone()).unwrap_or_default();
    let programs = tepui_intel::compile(shaders, &options.for_back_end()).map_err(Error::of_back_end)?;
    (options.on_step)(Some("launch state"));
    let mut settings = Settings::default();
    settings.samples = options.key.samples;
    settings.lower_left_domain = opengl.is_some();
    settings.lower_left_points = opengl.is_some();
    let state = launch_state(&programs, &settings).map_err(Error::of_back_end)?;
    (options.on_step)(None);
    Ok(Pipeline { target, programs, state, resources, vertex_inputs, opengl })
}

/// The text of the IR, after linking and the passes that suit any target. It is for reading: any release may change it.
pub fn optimized_ir(modules: &[Module], options: &Options) -> Result<String, Error> {
    let mut shaders = translate(modules, options)?;
    optimize(&mut shaders, options)?;
    Ok(shaders.iter().map(crate::listing::ir).collect::<Vec<_>>().join("\n"))
}

pub(crate) fn optimize(shaders: &mut [Shader], options: &Options) -> Result<(), Error> {
    tepui_opt::optimize_pipeline(shaders, &options.for_back_end().for_optimizer()).map_err(Error::of_optimizer)
}

/// The IR as the front ends leave it, in pipeline order.
pub fn translate(modules: &[Module], options: &Options) -> Result<Vec<Shader>, Error> {
    translate_linked(modules, options).map(|(shaders, _)| shaders)
}

pub(crate) fn translate_linked(
    modules: &[Module],
    options: &Options,
) -> Result<(Vec<Shader>, Option<opengl::Program>), Error> {
    options.key.check()?;
    let opengl = link_opengl(modules)?;
    let mut shaders = crate::tgsi::Sources::read(modules)?.translate(options)?;
    for module in modules {
        module.translate(options, opengl.as_ref(), &mut shaders)?;
    }
    shaders.sort_by_key(|shader| shader.stage);
    let problem = match shaders.windows(2).find(|pair| pair[0].stage == pair[1].stage) {
        Some(pair) => format!("a pipeline has one {} shader, and these files have several", pair[0].stage),
        None if shaders.is_empty() => "a pipeline needs a shader".into(),
        None => return Ok((shaders, opengl)),
    };
    Err(Error::invalid(problem))
}

fn link_opengl(modules: &[Module]) -> Result<Option<opengl::Program>, Error> {
    let mut staged = Vec::new();
    for module in modules {
        if let Some(bytes) = module.opengl_spirv() {
            staged.push((module.stages()?, bytes));
        }
    }
    if staged.is_empty() {
        return Ok(None);
    } else if staged.len() < modules.len() {
        return Err(Error::invalid("one pipeline cannot mix OpenGL's shaders with others"));
    }
    staged.sort_by(|a, b| a.0.cmp(&b.0));
    let ordered: Vec<_> = staged.into_iter().map(|(_, bytes)| bytes).collect();
    opengl::Program::link(&ordered).map(Some).map_err(Error::of_spirv)
}
