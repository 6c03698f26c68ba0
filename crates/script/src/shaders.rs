//! From a script's shader sections to compiled programs.

use crate::error::{Error, Result, bail};
use crate::script::{Code, Script, ShaderSection, Variant};
use crate::{Options, tgsi};
use tepui_intel::Program;
use tepui_ir::{Builder, Io, Op, Shader, Slot, Stage, SystemValue, Width};
use tepui_source::{Dialect, Source, wgsl};
use tepui_spirv::{Specialization, opengl};

/// In pipeline order, by each crate's name.
const STAGES: [(Stage, tepui_source::Stage); 6] = [
    (Stage::Vertex, tepui_source::Stage::Vertex),
    (Stage::TessControl, tepui_source::Stage::TessControl),
    (Stage::TessEval, tepui_source::Stage::TessEval),
    (Stage::Geometry, tepui_source::Stage::Geometry),
    (Stage::Fragment, tepui_source::Stage::Fragment),
    (Stage::Compute, tepui_source::Stage::Compute),
];

const SOURCE_NAME: &str = "the script";

/// One stage, ready for a front end.
struct Module {
    stage: Stage,
    /// The header of its section.
    line: usize,
    spirv: Vec<u8>,
}

pub(crate) struct Shaders<'a> {
    script: &'a Script,
    options: &'a Options,
    modules: Vec<Module>,
    pub tgsi: tgsi::Sections,
    /// What an OpenGL program declares.
    pub opengl: Option<opengl::Program>,
}

impl<'a> Shaders<'a> {
    pub fn new(script: &'a Script, options: &'a Options) -> Result<Self> {
        let mut shaders =
            Self { script, options, modules: modules(script)?, tgsi: tgsi::Sections::parse(script)?, opengl: None };
        if script.setup.is_opengl() {
            let all: Vec<_> = shaders
                .modules
                .iter()
                .map(|module| (&module.spirv[..], shaders.front_end_options(module.stage)))
                .collect();
            shaders.opengl = Some(opengl::Program::link_specialized(&all)?);
        }
        Ok(shaders)
    }

    pub fn compile(&self, variant: &Variant) -> Result<Vec<Program>> {
        let wanted = self.modules.iter().filter(|module| (module.stage == Stage::Compute) == variant.compute);
        let translate = |module: &Module| self.translate(module, variant).map_err(|error| error.at(module.line));
        let mut shaders: Vec<Shader> = wanted.map(translate).collect::<Result<_>>()?;
        let options = self.back_end_options(variant);
        shaders.extend(self.tgsi.translate(self.script, variant.compute, &options)?);
        shaders.sort_by_key(|shader| shader.stage);
        if shaders.is_empty() {
            bail!("the script has no {} shader", if variant.compute { "compute" } else { "vertex" });
        }
        if self.opengl.is_some() && shaders.get(1).is_some_and(|second| second.stage == Stage::TessEval) {
            shaders.insert(1, passthrough_control(&shaders[1], variant));
        }
        if self.options.via_tgsi {
            shaders = tgsi::detour(self.script, shaders, &options)?;
        }
        let mut programs = tepui_intel::compile(shaders, &options)?;
        self.tgsi.number_by_register(&mut programs);
        Ok(programs)
    }

    fn translate(&self, module: &Module, variant: &Variant) -> Result<Shader> {
        let entry = variant.entries[module.stage as usize].as_deref().or(Some("main"));
        Ok(tepui_spirv::translate(
            &module.spirv,
            &tepui_spirv::Options { entry, ..self.front_end_options(module.stage) },
        )?)
    }

    fn front_end_options(&self, stage: Stage) -> tepui_spirv::Options<'_> {
        tepui_spirv::Options {
            stage: Some(stage),
            specializations: self.script.specializations.get(&stage).map_or(&[], Vec::as_slice),
            optimize: self.options.optimize,
            relaxed_precision: self.options.relaxed_precision,
            opengl: self.opengl.as_ref(),
            ..Default::default()
        }
    }

    fn back_end_options(&self, variant: &Variant) -> tepui_intel::Options {
        let (setup, &Options { target, optimize, simd, verify, .. }) = (&self.script.setup, self.options);
        let mut key = tepui_intel::Key::default();
        key.patch_vertices = variant.patch_vertices;
        key.samples = setup.samples;
        key.color_targets = Some(setup.colors.len() as u32);
        key.robust = setup.robust;
        let simd = setup.subgroup_size.filter(|_| variant.compute).or(simd);
        tepui_intel::Options { target, optimize, simd, verify, key, ..Default::default() }
    }
}

/// In pipeline order. As in piglit, a stage that has SPIR-V takes that rather than its GLSL.
fn modules(script: &Script) -> Result<Vec<Module>> {
    let mut modules: Vec<Module> = Vec::new();
    let mut sources = Vec::new();
    for ShaderSection { stage, first_line, code } in &script.sections {
        let (stage, first_line, line) = (*stage, *first_line, first_line - 1);
        let spirv = match code {
            Code::Glsl(text) => {
                sources.push(Source { stage: STAGES[stage as usize].1, name: SOURCE_NAME, first_line, text });
                continue;
            }
            Code::Wgsl(text) => {
                let overrides: Vec<_> =
                    script.specializations.get(&stage).into_iter().flatten().map(as_override).collect();
                let options = wgsl::Options { overrides: &overrides, ..Default::default() };
                wgsl::compile(&wgsl::Source { name: SOURCE_NAME, first_line, text }, &options)?.spirv
            }
            Code::Assembly(text) => tepui_source::assemble(SOURCE_NAME, first_line, text)?,
            Code::Binary(bytes) => bytes.clone(),
            Code::Tgsi(_) => continue,
        };
        if modules.iter().any(|module| module.stage == stage) {
            return Err(Error::new("only GLSL can have several sections for one stage").at(line));
        }
        modules.push(Module { stage, line, spirv });
    }
    sources.retain(|source| modules.iter().all(|module| STAGES[module.stage as usize].1 != source.stage));
    let dialect = if script.setup.is_opengl() { Dialect::OpenGl } else { Dialect::Vulkan };
    for module in tepui_source::compile(&sources, &tepui_source::Options { dialect, ..Default::default() })? {
        let first = sources.iter().find(|source| source.stage == module.stage);
        let line = first.map_or(0, |source| source.first_line - 1);
        modules.push(Module { stage: STAGES[module.stage as usize].0, line, spirv: module.spirv });
    }
    modules.sort_by_key(|module| module.stage);
    Ok(modules)
}

fn as_override(&(id, value): &(u32, Specialization)) -> (String, wgsl::Value) {
    let value = match value {
        Specialization::Bits(bits) => wgsl::Value::Bits(bits),
        Specialization::Integer(number) => wgsl::Value::Number(number as f64),
        Specialization::Float(number) => wgsl::Value::Number(number),
    };
    (id.to_string(), value)
}

/// OpenGL may tessellate without a control shader, and the hardware may not. This one copies what `evaluation` reads.
fn passthrough_control(evaluation: &Shader, variant: &Variant) -> Shader {
    let per_vertex = |slot| !matches!(slot, Slot::Patch(_) | Slot::TessLevelOuter | Slot::TessLevelInner);
    let mut b = Builder::new(true, 64);
    let (vertex, zero) = (b.emit(Op::System(SystemValue::InvocationId), Width::W32, &[]), b.u32(0));
    let mut copied = Vec::new();
    for &value in &evaluation.func.body {
        let (Op::LoadInput(io), width) = (evaluation.func[value].op, evaluation.func.width(value)) else { continue };
        if !per_vertex(io.slot) || copied.contains(&io) {
            continue;
        }
        copied.push(io);
        for step in 0..io.span {
            let step = b.u32(step.into());
            let input = b.emit(Op::LoadInput(io), width, &[vertex, step]);
            b.effect(Op::StoreOutput(io), &[vertex, step, input]);
        }
    }
    for (level, index) in variant.default_levels.into_iter().zip(0..) {
        let slot = if index < 4 { Slot::TessLevelOuter } else { Slot::TessLevelInner };
        let level = b.float(Width::W32, level.into());
        b.effect(Op::StoreOutput(Io { slot, component: index % 4, span: 1 }), &[zero, zero, level]);
    }
    let mut control = Shader { func: b.finish(), ..Shader::new(Stage::TessControl) };
    control.inputs = evaluation.inputs.iter().filter(|input| per_vertex(input.slot)).cloned().collect();
    control.outputs = evaluation.inputs.clone();
    control.modes.tessellation.output_vertices = variant.patch_vertices.or(Some(3));
    control
}
