//! TGSI as Mesa emits it, and scripts that go through TGSI and back.

use super::piglit;
use crate::context::{Context, entries, output};
use crate::tally::{Tally, enough};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use tepui_tgsi::Program;

/// The least share of each list that must pass through TGSI, in percent.
const LEAST_VIA: usize = 98;

pub fn files(context: &Context, folder: &str, extension: &str) -> Result<Vec<String>> {
    let mut paths = entries(&context.shared.join("corpus/tgsi").join(folder))?;
    paths.retain(|path| path.extension().is_some_and(|other| other == extension));
    Ok(paths.iter().map(|path| path.display().to_string()).collect())
}

/// Each passes the checker, prints and parses back, and compiles. The wire form prints as it came.
pub fn shaders(context: &Context) -> Result<Tally> {
    Ok(Tally::of_cases(&files(context, "shaders", "tgsi")?, |path| {
        let text = fs::read_to_string(path)?;
        let program = Program::parse(&text)?;
        ensure!(Program::parse(&program.to_string())? == program, "it parses back to another program");
        ensure!(!path.contains("-wire-") || program.to_string() == text, "it prints differently");
        output(context.tepui("check").arg(path))?;
        output(context.tepui("compile").args(["--verify", path]))?;
        output(context.tepui("compile").args(["--verify", "-O0", path])).map(drop)
    }))
}

pub fn tokens(context: &Context) -> Result<Tally> {
    Ok(Tally::of_cases(&files(context, "shaders", "tokens")?, |path| {
        let (bytes, text) = (fs::read(path)?, fs::read_to_string(Path::new(path).with_extension("tgsi"))?);
        ensure!(Program::decode(&bytes)?.to_string() == text, "it decodes to another text");
        let encoded = context.tepui("compile").args(["--emit", "tokens", path]).output()?.stdout;
        ensure!(encoded == bytes, "it encodes to other bytes");
        Ok(())
    }))
}

pub fn scripts(context: &Context) -> Result<Tally> {
    let via = Tally::of_command(context.tepui_on_target("test").args(["--verify", "--via", "tgsi"]).args(files(
        context,
        "run",
        "shader_test",
    )?))?;
    Ok(via + super::scripts::run(context, "corpus/tgsi/run")?)
}

pub fn piglit(context: &Context) -> Result<Tally> {
    let mut tally = Tally::default();
    for name in ["core", "bits", "geometry", "tessellation"] {
        let list = context.shared.join("piglit").join(name).with_extension("txt");
        let failed = piglit::failures(context, &list, &piglit::root()?, &["--via", "tgsi"])?;
        let all = fs::read_to_string(&list)?.lines().count();
        println!("piglit {name} through TGSI: {} of {all} pass", all - failed.len());
        tally = tally + Tally::of_case(name, enough(all - failed.len(), all, LEAST_VIA));
        failed.iter().for_each(|test| println!("    {test}"));
    }
    Ok(tally)
}
