//! WGSL, through naga.

use crate::error::{Error, Place, without_mark};
use crate::{confine, limits, on_deep_stack, tokens};
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::{PipelineConstants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{ModuleInfo, SubgroupOperationSet, ValidationError, ValidationFlags, Validator};
use naga::{Module, Scalar, ScalarKind, Span, TypeInner, WithSpan};
use serde::{Deserialize, Serialize};
use std::iter::successors;

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub name: &'a str,
    /// The line of that file where `text` starts, counted from 1.
    pub first_line: usize,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// If the source has entry points of these names, its others are left out, and their overrides need no value.
    pub entry_points: &'a [String],
    /// By name, or by `@id` in decimal. The last one counts, and those that the source lacks are ignored.
    pub overrides: &'a [(String, Value)],
    /// Adds source lines, and the text.
    pub lines: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Bits(u64),
    Number(f64),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub spirv: Vec<u8>,
    /// The names of all overrides in the source.
    pub overrides: Vec<String>,
}

pub fn compile(source: &Source, options: &Options) -> Result<Compiled, Error> {
    let source = &Source { text: without_mark(source.text), ..*source };
    if source.text.len() > limits::SOURCE_BYTES {
        let (name, most) = (source.name, limits::SOURCE_BYTES);
        return Err(Error::limit(format!("{name}: the source is past the limit of {most} bytes")));
    }
    let tokens: Vec<&str> = tokens::significant(source.text).collect();
    let mut expressions = tokens.split(|token| matches!(*token, "," | ";" | "{" | "}"));
    if expressions.any(|expression| expression.len() > limits::EXPRESSION_TOKENS) {
        let (name, most) = (source.name, limits::EXPRESSION_TOKENS);
        return Err(Error::limit(format!("{name}: an expression is past the limit of {most} tokens")));
    }
    on_deep_stack(|| {
        confine::run("naga", source.name, || {
            confine::allow_tokens(tokens.len());
            source.compile(options)
        })
    })
}

impl Source<'_> {
    fn compile(&self, options: &Options) -> Result<Compiled, Error> {
        let mut module = naga::front::wgsl::parse_str(self.text).map_err(|error| {
            let message = [error.message()].into_iter().chain(error.notes()).collect::<Vec<_>>().join("; ");
            self.refusal(error.labels().map(|(span, _)| span).find(Span::is_defined), message)
        })?;
        let mut info = self.validate(&module)?;
        let overrides = module.overrides.iter().filter_map(|(_, declared)| declared.name.clone()).collect();
        let is_chosen = |entry: &naga::EntryPoint| options.entry_points.contains(&entry.name);
        if module.entry_points.iter().any(is_chosen) {
            module.entry_points.retain(is_chosen);
            info = self.validate(&module)?;
        }
        let constants = self.constants(&module, options.overrides)?;
        let (module, info) =
            process_overrides(&module, &info, None, &constants).map_err(|error| self.unresolved(&module, error))?;
        let debug_info =
            spv::DebugInfo { source_code: self.text, file_name: self.name, language: spv::SourceLanguage::WGSL };
        let settings = spv::Options { debug_info: options.lines.then_some(debug_info), ..settings() };
        let words =
            spv::write_vec(&module, &info, &settings, None).map_err(|error| self.refusal(None, causes(&error)))?;
        Ok(Compiled { spirv: words.into_iter().flat_map(u32::to_le_bytes).collect(), overrides })
    }

    fn validate(&self, module: &Module) -> Result<ModuleInfo, Error> {
        let mut validator = Validator::new(ValidationFlags::all(), spv::supported_capabilities());
        validator.subgroup_stages(naga::valid::ShaderStages::all()).subgroup_operations(SubgroupOperationSet::all());
        validator.validate(module).map_err(|error| self.invalid(&error))
    }

    fn constants(&self, module: &Module, given: &[(String, Value)]) -> Result<PipelineConstants, Error> {
        let mut constants = PipelineConstants::default();
        for (handle, declared) in module.overrides.iter() {
            let keys = [declared.id.map(|id| id.to_string()), declared.name.clone()];
            let value = given.iter().rfind(|(key, _)| keys.iter().flatten().any(|own| own == key));
            if let (Some(&(_, value)), &TypeInner::Scalar(scalar)) = (value, &module.types[declared.ty].inner) {
                let message = "the value that was given for this override does not fit its type";
                let unfit = || self.refusal(Some(module.overrides.get_span(handle)), message.into());
                let number = value.as_number(scalar).ok_or_else(unfit)?;
                constants.extend(keys.into_iter().flatten().next().map(|key| (key, number)));
            }
        }
        Ok(constants)
    }

    fn unresolved(&self, module: &Module, error: PipelineConstantError) -> Error {
        match error {
            PipelineConstantError::ValidationError(error) => self.invalid(&error),
            PipelineConstantError::MissingValue(key) => {
                let has_key =
                    |it: &naga::Override| it.id.map(|id| id.to_string()).or(it.name.clone()) == Some(key.clone());
                let span = module.overrides.fetch_if(has_key).map(|handle| module.overrides.get_span(handle));
                self.refusal(span, format!("override `{key}` has no default, and was given no value"))
            }
            error => self.refusal(None, causes(&error)),
        }
    }

    fn invalid(&self, error: &WithSpan<ValidationError>) -> Error {
        let innermost = error.spans().map(|&(span, _)| span).filter(Span::is_defined).last();
        // naga gives an entry point's interface no span.
        let entry_point = || {
            let ValidationError::EntryPoint { name, .. } = error.as_inner() else { return None };
            self.text.find(&format!("fn {name}(")).map(|start| Span::from(start..start + 1))
        };
        self.refusal(innermost.or_else(entry_point), causes(error.as_inner()))
    }

    fn refusal(&self, span: Option<Span>, message: String) -> Error {
        let message = message.split_whitespace().collect::<Vec<_>>().join(" ").replace(".;", ";");
        match span.and_then(|span| self.text.as_bytes().get(..span.to_range()?.start)) {
            Some(before) => {
                let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
                Error { place: Some(Place::new(self.name, self.first_line, self.text, line)), ..Error::new(message) }
            }
            None => Error::new(format!("{}: {message}", self.name)),
        }
    }
}

impl Value {
    fn as_number(self, scalar: Scalar) -> Option<f64> {
        let number = match (self, scalar) {
            (Self::Number(number), _) => number,
            (Self::Bits(bits), Scalar::F16) => half::f16::from_bits(bits.try_into().ok()?).into(),
            (Self::Bits(bits), Scalar::F32) => f32::from_bits(bits.try_into().ok()?).into(),
            (Self::Bits(bits), Scalar::F64) => f64::from_bits(bits),
            (Self::Bits(bits), Scalar::I32) => u32::try_from(bits).ok()?.cast_signed().into(),
            (Self::Bits(bits), _) => bits as f64,
        };
        (scalar.kind == ScalarKind::Float || number.fract() == 0.0).then_some(number)
    }
}

fn causes(error: &dyn std::error::Error) -> String {
    successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// What WGSL promises beyond SPIR-V. The hardware keeps accesses of buffers and images in bounds by itself.
fn settings() -> spv::Options<'static> {
    spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS | spv::WriterFlags::CLAMP_FRAG_DEPTH,
        bounds_check_policies: BoundsCheckPolicies { index: BoundsCheckPolicy::Restrict, ..Default::default() },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        // That is for compilers that take a loop's end for granted.
        force_loop_bounding: false,
        ..spv::Options::default()
    }
}
