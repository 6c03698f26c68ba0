//! OpenGL's GLSL. glslang makes SPIR-V only from recent core versions, so each shader is first reworded as GLSL 4.50.
//!
//! A name that 4.50 would refuse gets a prefix on the way in, and loses it again in the SPIR-V and in messages.

mod built_ins;
mod reword;

use crate::frontend::{self, Linked, Parsed, Unit};
use crate::version::{Profile, Version, Versioned};
use crate::{Error, Options, Stage, tokens, words};
use built_ins::BuiltIn;
use reword::Rewording;
use spirv::Op;

const PREFIX: &str = "tepui_";

/// Compiles and links the sources of one stage. `rasterized` says that it is the last before the rasterizer.
pub fn compile(sources: &[Versioned], options: &Options, rasterized: bool) -> Result<Linked, Error> {
    match compile_prefixed(sources, options, rasterized) {
        Ok(linked) => Ok(Linked { words: without_prefixes(&linked.words), ..linked }),
        Err(error) => Err(Error { message: error.message.replace(PREFIX, ""), ..error }),
    }
}

fn compile_prefixed(sources: &[Versioned], options: &Options, rasterized: bool) -> Result<Linked, Error> {
    let stage = sources[0].source.stage;
    let mut built_ins = built_ins::mentioned(stage, sources.iter().flat_map(|one| tokens::significant(&one.body)));
    let has_conditions = sources.iter().any(|one| tokens::significant(&one.body).any(|token| token == "endif"));
    if has_conditions && !built_ins.is_empty() {
        // One that only a skipped branch mentions must not become an input or an output.
        let shaders = parse(sources, options, &built_ins, false)?;
        let texts: Vec<_> = shaders.iter().map(|parsed| parsed.shader.get_preprocessed_code()).collect();
        built_ins.retain(|built_in| texts.iter().any(|text| built_in.is_used_in(text)));
    }
    frontend::link(sources[0].source, &parse(sources, options, &built_ins, rasterized)?, options)
}

fn parse(
    sources: &[Versioned],
    options: &Options,
    built_ins: &[&BuiltIn],
    rasterized: bool,
) -> Result<Vec<Parsed>, Error> {
    let stage = sources[0].source.stage;
    let clamp = rasterized.then(|| Clamp::new(stage, built_ins)).flatten();
    let parse_one = |(index, versioned): (usize, &Versioned)| {
        let rewording = Rewording::new(versioned, clamp.as_ref().map(|clamp| clamp.wrapped));
        let mut body = rewording.apply(&versioned.body);
        let mut prologue = rewording.macros();
        prologue.extend(built_ins.iter().filter_map(|built_in| built_in.declaration(&body)));
        if let Some(clamp) = &clamp {
            prologue += &format!("void {PREFIX}{}();\n", clamp.wrapped);
            body += if index == 0 { &clamp.definition } else { "" };
        }
        let version = Version { number: versioned.version.number.max(450), profile: Profile::Core };
        let rewrite = &|text: &str| rewording.apply(text);
        frontend::parse(&Unit { source: versioned.source, version, prologue: &prologue, body: &body, rewrite }, options)
    };
    sources.iter().enumerate().map(parse_one).collect()
}

/// Clamps the built-in colours to 0..1 as each vertex is finished, which OpenGL does by default.
struct Clamp {
    /// The function whose name gets the prefix in the shader's own text.
    wrapped: &'static str,
    definition: String,
}

impl Clamp {
    fn new(stage: Stage, built_ins: &[&BuiltIn]) -> Option<Self> {
        let colors = built_ins.iter().filter(|built_in| built_in.is_color_output()).map(|built_in| built_in.name);
        let clamps: String = colors.map(|name| format!("{PREFIX}{name} = clamp({PREFIX}{name}, 0.0, 1.0);")).collect();
        let (wrapped, definition) = match stage {
            Stage::Geometry => ("EmitVertex", format!("\nvoid {PREFIX}EmitVertex() {{ {clamps} EmitVertex(); }}")),
            _ => ("main", format!("\nvoid main() {{ {PREFIX}main(); {clamps} }}")),
        };
        (!clamps.is_empty()).then_some(Self { wrapped, definition })
    }
}

fn without_prefixes(module: &[u32]) -> Vec<u32> {
    words::rewrite(module, |out, op, operands| {
        let (ids, name) = match op {
            Op::Name => operands.split_at(1),
            Op::MemberName => operands.split_at(2),
            _ => return false,
        };
        words::string(name).strip_prefix(PREFIX.as_bytes()).inspect(|own| words::push(out, op, ids, own)).is_some()
    })
}
