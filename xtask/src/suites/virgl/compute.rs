//! Runs the corpus's compute scripts on virglrenderer, which gets a quarter of them wrong as Mesa wrote them, after
//! `--emit tgsi` has made them fit for it.

use super::commands::{Bind, COMPUTE, Command, Stream, words};
use super::library::Renderer;
use crate::context::Context;
use anyhow::{Context as _, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs;

pub fn run(context: &Context, renderer: &mut Renderer, path: &str) -> Result<()> {
    let script = fs::read_to_string(path)?;
    let (_, rest) = script.split_once("[compute shader tgsi]").context("no shader")?;
    let (shader, test) = rest.split_once("[test]").context("no test")?;
    run_shader(context, renderer, shader, test)?;
    // A property that virglrenderer refuses has the shader rebuilt even if it is fit.
    let unfit = shader.replacen("COMP", "COMP\nPROPERTY NEXT_SHADER COMP", 1);
    run_shader(context, renderer, &unfit, test).context("once rebuilt")
}

fn run_shader(context: &Context, renderer: &mut Renderer, shader: &str, test: &str) -> Result<()> {
    let file = context.scratch.path().join("virgl.tgsi");
    fs::write(&file, shader)?;
    let mut stream = Stream::new(renderer)?;
    stream.shaders(&super::emit(context, [file])?)?;

    let (mut buffers, mut tolerance) = (BTreeMap::<u32, Vec<u8>>::new(), 0.0);
    for line in test.lines().filter(|line| !line.starts_with('#')) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["tolerance", amount] => tolerance = amount.parse()?,
            ["ssbo", unit, size] => _ = buffers.insert(unit.parse()?, vec![0; size.parse()?]),
            ["ssbo", unit, "subdata", ty, offset, ref values @ ..] => {
                let bytes = values.iter().map(|value| encode(ty, value)).collect::<Result<Vec<_>>>()?.concat();
                buffers.entry(unit.parse()?).or_default()[offset.parse()?..][..bytes.len()].copy_from_slice(&bytes);
            }
            ["compute", x, y, z] => dispatch(&mut stream, &mut buffers, [x.parse()?, y.parse()?, z.parse()?])?,
            ["probe", "ssbo", ty, unit, offset, op, ref values @ ..] => {
                let found = &buffers[&unit.parse()?][offset.parse()?..];
                probe(ty, found, values, if op == "~=" { tolerance } else { 0.0 })
                    .context(format!("buffer {unit} at {offset}"))?;
            }
            _ => bail!("unknown command `{line}`"),
        }
    }
    Ok(())
}

fn dispatch(stream: &mut Stream, buffers: &mut BTreeMap<u32, Vec<u8>>, [x, y, z]: [u32; 3]) -> Result<()> {
    let mut handles = Vec::new();
    for (&unit, bytes) in buffers.iter() {
        let handle = stream.buffer(Bind::ShaderBuffer, &words(bytes))?;
        stream.push(Command::SetShaderBuffers, &[COMPUTE, unit, 0, bytes.len() as u32, handle]);
        handles.push(handle);
    }
    stream.push(Command::LaunchGrid, &[1, 1, 1, x, y, z, 0, 0]);
    stream.push(Command::MemoryBarrier, &[u32::MAX]);
    stream.submit()?;
    buffers
        .values_mut()
        .zip(handles)
        .try_for_each(|(bytes, handle)| stream.renderer.read(handle, [bytes.len() as u32, 1], bytes))
}

fn encode(ty: &str, value: &str) -> Result<Vec<u8>> {
    let size = if matches!(ty, "double" | "int64_t" | "uint64_t") { 8 } else { 4 };
    let bits = match (ty, value.strip_prefix("0x")) {
        (_, Some(digits)) => i128::from_str_radix(digits, 16)?,
        ("float", _) => value.parse::<f32>()?.to_bits().into(),
        ("double", _) => value.parse::<f64>()?.to_bits().into(),
        _ => value.parse()?,
    };
    Ok(bits.to_le_bytes()[..size].into())
}

fn probe(ty: &str, mut found: &[u8], values: &[&str], tolerance: f64) -> Result<()> {
    let number = |bytes: &[u8]| match ty {
        "float" => bytes.first_chunk().map(|bytes| f32::from_le_bytes(*bytes).into()),
        "double" => bytes.first_chunk().map(|bytes| f64::from_le_bytes(*bytes)),
        _ => None,
    };
    for value in values {
        let expected = encode(ty, value)?;
        let is_near = number(found).zip(number(&expected)).is_some_and(|(x, y)| (x - y).abs() <= tolerance);
        ensure!(
            found.starts_with(&expected) || is_near,
            "expected {value}, found the bytes {:02x?}",
            &found[..expected.len()]
        );
        found = &found[expected.len()..];
    }
    Ok(())
}
