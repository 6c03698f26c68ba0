//! `tepui compile`.

use crate::failure::{Failure, Outcome, Status, note};
use crate::flags::{CodeFlags, SourceFlags};
use crate::{depfile, files, html, input};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use tepui::internal::programs;
use tepui::{Code, Module, Options, Pipeline, tgsi};
use tepui_intel::Launch;

const EXAMPLES: &str = "Examples:
  tepui compile sky.vert sky.frag
  tepui compile blur.comp -D RADIUS=4 --simd 16 --emit bin -o blur.bin
  tepui compile sky.vert.spv sky.frag.spv --key samples=4 --emit rust -o sky.rs
  tepui compile sky.frag --lines
  tepui compile sky.wgsl --spec steps=8 --emit html -o sky.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// GLSL, WGSL, SPIR-V, its assembly text, or TGSI; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// What to write
    #[arg(long, value_name = "FORM", default_value = "asm")]
    emit: Form,
    /// Where to write it [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Quotes the source lines in assembly and IR, as comments
    #[arg(short = 'g', long)]
    lines: bool,
    /// Also writes what the output depends on, for Make and Ninja
    #[arg(long, value_name = "PATH", requires = "output")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    code: CodeFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Form {
    /// The kernels as text that iga64 assembles
    Asm,
    /// The kernels' machine code
    Bin,
    /// The optimized IR
    Ir,
    /// A page that links source, IR and assembly, with register pressure and control flow
    Html,
    /// TGSI for virgl, with a report of its bindings on standard error
    Tgsi,
    /// The same as Mesa 22.3's tokens
    Tokens,
    /// The kernels with all that launches them
    Json,
    /// The same as a C header
    C,
    /// The same as Rust
    Rust,
}

pub fn run(mut arguments: Arguments) -> Outcome {
    if arguments.lines && !matches!(arguments.emit, Form::Asm | Form::Ir | Form::Html) {
        return Err(Failure::usage("--lines is for --emit asm, ir and html"));
    }
    arguments.code.lines = arguments.lines || arguments.emit == Form::Html;
    let output = arguments.output.as_deref();
    if matches!(arguments.emit, Form::Bin | Form::Tokens) && output.is_none() && io::stdout().is_terminal() {
        return Err(Failure::usage("binary output is not for a terminal; give -o PATH"));
    }
    let is_output =
        |path: &&PathBuf| output.is_some_and(|output| same_file::is_same_file(path, output).unwrap_or(false));
    if let Some(path) = arguments.files.iter().filter(|path| path.is_file()).find(is_output) {
        return Err(Failure::usage("the output would overwrite this input").about(path.display()));
    }
    let input = input::load(&arguments.files, &arguments.source, &arguments.code)?;
    if arguments.source.dialect.is_none() && input.modules.iter().any(|one| matches!(one.code, Code::OpenGlSpirv(_))) {
        note("read as OpenGL's GLSL, as it is not Vulkan's; --dialect chooses");
    }
    let name = output.unwrap_or(&arguments.files[0]).file_stem().unwrap_or_default().to_string_lossy();
    let bytes = produce(arguments.emit, &input.modules, &arguments.code.options(), &name)?;
    if let (Some(depfile), Some(output)) = (&arguments.depfile, output) {
        files::write(depfile, depfile::rules(output, &arguments.files, &input.included))?;
    }
    files::emit(output, bytes)?;
    crate::step_times::report();
    Ok(Status::Done)
}

fn produce(form: Form, modules: &[Module], options: &Options, name: &str) -> Result<Vec<u8>, Failure> {
    let compiled =
        || tepui::compile(modules, options).inspect(|pipeline| widths_given_up(pipeline, options).for_each(note));
    Ok(match form {
        Form::Asm => compiled().inspect(note_missing_lines)?.to_assembly()?.into(),
        Form::Bin => compiled().inspect(note_several_kernels)?.to_binary(),
        Form::Ir => tepui::optimized_ir(modules, options)?.into(),
        Form::Html => html::page(modules, &compiled().inspect(note_missing_lines)?)?.into(),
        Form::Tgsi => reported(tgsi::write(modules, options, tgsi::Form::Text)?).join(&b'\n'),
        Form::Tokens => reported(tgsi::write(modules, options, tgsi::Form::Tokens)?).concat(),
        Form::Json => compiled()?.to_json().into(),
        Form::C => compiled()?.to_c(name).into(),
        Form::Rust => compiled()?.to_rust().into(),
    })
}

/// Says where `--simd` gave way, and why.
pub fn widths_given_up(pipeline: &Pipeline, options: &Options) -> impl Iterator<Item = String> {
    programs(pipeline).iter().filter_map(|program| {
        let (asked, used) = (options.simd?.lanes(), program.simd.lanes());
        let most = tepui_isa::Target::from(options.target).max_threads_per_group();
        let why = match &program.launch {
            _ if asked == used => return None,
            Launch::Compute(launch) => match launch.workgroup_size.iter().product::<u32>().div_ceil(asked) {
                threads if threads > most => format!("a work group would need {threads} threads, and may have {most}"),
                _ => "the shader cannot run at that width".into(),
            },
            Launch::Fragment(_) => "the hardware cannot run this shader at that width".into(),
            _ => return None,
        };
        Some(format!("--simd {asked} gives way to SIMD{used} in the {} shader: {why}", program.stage))
    })
}

/// Says what to bind where, and returns the programs.
fn reported(stages: Vec<tgsi::Written>) -> Vec<Vec<u8>> {
    for tgsi::Written { stage, bindings, replaced, beyond_virgl, .. } in &stages {
        if !replaced.is_empty() {
            note(format_args!("the {stage} shader was rebuilt without {}", replaced.join(", ")));
        }
        if !bindings.is_empty() {
            note(format_args!("the {stage} shader has\n{}", bindings.join("\n")));
        }
        if !beyond_virgl.is_empty() {
            note(format_args!("the {stage} shader uses what virglrenderer 0.10 lacks: {}", beyond_virgl.join(", ")));
        }
    }
    stages.into_iter().map(|written| written.bytes).collect()
}

fn note_missing_lines(pipeline: &Pipeline) {
    for program in programs(pipeline) {
        if program.annotations.as_ref().is_some_and(|annotations| annotations.shader.sources.is_empty()) {
            note(format_args!("the {} shader has no source lines: it lacks debug information", program.stage));
        }
    }
}

fn note_several_kernels(pipeline: &Pipeline) {
    let count = programs(pipeline).len();
    if count > 1 {
        note(format_args!("the output holds {count} kernels; --emit json tells where each starts"));
    }
}
