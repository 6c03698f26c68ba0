//! Checks and writes TGSI, the shader language of Gallium and virgl. To compile it, see [`Code::Tgsi`](crate::Code::Tgsi).

mod sources;

pub(crate) use sources::{Sources, programs};

use crate::pipeline::{optimize, translate_linked};
use crate::{Error, Module, Options, Stage};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::slice;
use sources::{convert, locate, reading_options};
use tepui_ir::Shader;
use tepui_spirv::opengl;
use tepui_tgsi::{Origin, Placement, Problem, Program, Source, WriteOptions, beyond_virgl, from_ir, to_ir};

/// How TGSI is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// virgl's wire form, without the closing NUL.
    Text,
    /// Mesa 22.3's tokens.
    Tokens,
}

/// One stage as TGSI.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// Which one.
    pub stage: Stage,
    /// The program.
    pub bytes: Vec<u8>,
    /// A line for each register that must be bound, such as `SAMP[0] = albedo (set 0, binding 1)`.
    pub bindings: Vec<String>,
    /// If the input was TGSI that could not stay as it was, the names of what was replaced.
    pub replaced: Vec<String>,
    /// The names of what it uses that virglrenderer 0.10 lacks.
    pub beyond_virgl: Vec<String>,
}

/// Everything that is wrong with a module of TGSI.
pub fn check(module: &Module) -> Vec<Error> {
    let faults = |program| {
        let faults = tepui_tgsi::check(program);
        let later = || to_ir(program, &Placement::of(program, &[program], 0), Default::default()).err();
        let later =
            faults.is_empty().then(later).flatten().filter(|error| !matches!(error.problem, Problem::Unsupported(_)));
        faults.into_iter().chain(later).map(|error| locate(module, error))
    };
    match programs(module) {
        Ok(programs) => programs.iter().flat_map(faults).collect(),
        Err(error) => Vec::from([error]),
    }
}

/// Links the modules and writes each stage, in pipeline order.
///
/// Modules that are TGSI already keep their instructions, unless the form has no number for one of them, or unless
/// text that virglrenderer would get wrong can be mended. Without [`Options::optimize`], text is never mended.
pub fn write(modules: &[Module], options: &Options, form: Form) -> Result<Vec<Written>, Error> {
    let (mut shaders, opengl) = translate_linked(modules, options)?;
    let sources = Sources::read(modules)?;
    let writing = WriteOptions {
        expand: tepui_opt::expand,
        unsized_array_length: options.key.unsized_array_length,
        lower_left_origin: opengl.is_some(),
        origin: None,
    };
    if sources.0.is_empty() {
        optimize(&mut shaders, options)?;
    }
    let stage = |shader: &Shader| {
        let about_stage = |error| convert(error).about(&format!("the {} shader", shader.stage));
        let Some((_, program)) = sources.0.iter().find(|(_, program)| program.stage == shader.stage) else {
            let written = from_ir(shader, &shaders, &writing).map_err(about_stage)?;
            return finish(&written.program, describe(&written.placement, opengl.as_ref()), Vec::new(), form);
        };
        let placement = sources.placement(program, options);
        rewrite(Origin { program, placement: &placement }, options, writing, form)
    };
    shaders.iter().map(stage).collect()
}

fn rewrite(origin: Origin, options: &Options, writing: WriteOptions, form: Form) -> Result<Written, Error> {
    let Origin { program, placement } = origin;
    let retired = || program.instructions().filter(|it| it.opcode.number().is_none()).map(|it| it.opcode.to_string());
    let mut flaws = match form {
        Form::Tokens => retired().collect(),
        Form::Text if options.optimize => beyond_virgl(program),
        Form::Text => Vec::new(),
    };
    if flaws.is_empty() {
        return finish(program, Vec::new(), flaws, form);
    }
    let reading = tepui_tgsi::Options { color_targets: 1, ..reading_options(options) };
    let mut shader = to_ir(program, placement, reading).map_err(convert)?;
    optimize(slice::from_mut(&mut shader), options)?;
    let written = from_ir(&shader, &[], &WriteOptions { origin: Some(origin), ..writing }).map_err(convert)?;
    let left = beyond_virgl(&written.program);
    flaws.retain(|flaw| !left.contains(flaw));
    flaws.sort();
    flaws.dedup();
    match flaws[..] {
        [] => finish(program, Vec::new(), flaws, form),
        _ => finish(&written.program, describe(&written.placement, None), flaws, form),
    }
}

fn finish(program: &Program, bindings: Vec<String>, replaced: Vec<String>, form: Form) -> Result<Written, Error> {
    let bytes = if form == Form::Text { program.to_string().into() } else { program.encode().map_err(convert)? };
    Ok(Written { stage: program.stage.into(), bytes, bindings, replaced, beyond_virgl: beyond_virgl(program) })
}

/// OpenGL's loose uniforms have no layout in their source, so each gets a line.
fn describe(placement: &Placement, opengl: Option<&opengl::Program>) -> Vec<String> {
    let mut lines: Vec<String> = placement.to_string().lines().map(Into::into).collect();
    let Some(opengl) = opengl else { return lines };
    let block = opengl.resources.iter().find(|it| it.kind == opengl::ResourceKind::DefaultBlock).map(|it| it.binding);
    let holds_block =
        |it: &&tepui_tgsi::Binding| matches!(&it.source, Source::Descriptor(it) if Some(it.binding) == block);
    for buffer in placement.bindings.iter().filter(holds_block) {
        for uniform in opengl.uniforms.iter().filter(|uniform| Some(uniform.binding) == block) {
            let (row, channel) = (uniform.offset / 16, ['x', 'y', 'z', 'w'][uniform.offset as usize % 16 / 4]);
            let steps = [
                ("elements", uniform.count, uniform.array_stride),
                ("columns", uniform.columns, uniform.matrix_stride),
            ];
            let steps = steps
                .iter()
                .filter(|step| step.1 > 1)
                .map(|(parts, _, stride)| format!(", {parts} {stride} bytes apart"));
            lines.push(format!(
                "CONST[{}][{row}].{channel} = {}{}",
                buffer.first,
                uniform.name,
                steps.collect::<String>()
            ));
        }
    }
    lines
}
