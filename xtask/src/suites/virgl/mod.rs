//! Gives our TGSI to the real virglrenderer, in this process, on the host's OpenGL (llvmpipe, without a GPU).

mod commands;
mod compute;
mod library;
mod picture;

use super::tgsi::files;
use crate::context::{Context, output};
use crate::tally::{Tally, enough};
use anyhow::{Result, ensure};
use commands::{Command, Stream};
use library::Renderer;
use std::ffi::OsStr;
use tepui_tgsi::Program;

/// The least share of the games' pipelines that virglrenderer must compile and link, in percent.
const LEAST_ACCEPTED: usize = 95;

pub fn run(context: &Context) -> Result<Tally> {
    let mut renderer = Renderer::start()?;
    let mut tally = Tally::of_case("refusals are noticed", notices_refusals(&mut renderer));
    tally = tally + Tally::of_case("shaderdb", accepts_games(context, &mut renderer));
    tally = tally + Tally::of_case("the example's picture", picture::compare(context, &mut renderer));
    for script in files(context, "run", "shader_test")? {
        tally = tally + Tally::of_case(&script, compute::run(context, &mut renderer, &script));
    }
    Ok(tally)
}

fn emit(context: &Context, files: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Vec<Program>> {
    Ok(Program::parse_all(&output(context.tepui("compile").args(["--emit", "tgsi"]).args(files))?)?)
}

fn link(renderer: &mut Renderer, programs: &[Program]) -> Result<()> {
    let mut stream = Stream::new(renderer)?;
    let handles = stream.shaders(programs)?;
    stream.push(Command::LinkShaders, &handles);
    stream.submit()
}

/// One shader that it has no opcode for, and one whose GLSL does not compile.
fn notices_refusals(renderer: &mut Renderer) -> Result<()> {
    for (instruction, is_fine) in
        [("MOV OUT[0], IMM[0]", true), ("UP2H OUT[0], IMM[0]", false), ("DSQRT OUT[0].xy, IMM[0]", false)]
    {
        let text = format!("VERT\nEND\nFRAG\nDCL OUT[0], COLOR\nIMM UINT32 {{0, 0, 0, 0}}\n{instruction}\nEND");
        let linked = link(renderer, &Program::parse_all(&text)?);
        ensure!(linked.is_ok() == is_fine, "{instruction} gives {linked:?}");
    }
    Ok(())
}

fn accepts_games(context: &Context, renderer: &mut Renderer) -> Result<()> {
    let (mut accepted, mut all) = (0, 0);
    let pipelines = context.listed_pipelines("pipelines.tsv")?;
    for (name, shaders) in pipelines.iter().filter(|(name, _)| name.starts_with("shaderdb/")) {
        match emit(context, shaders).and_then(|programs| link(renderer, &programs)) {
            Ok(()) => accepted += 1,
            Err(error) => println!("    {name}: {error:#}"),
        }
        all += 1;
    }
    println!("virglrenderer accepts {accepted} of {all} shaderdb pipelines");
    enough(accepted, all, LEAST_ACCEPTED)
}
