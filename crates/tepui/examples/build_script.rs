//! A `build.rs` that bakes two shaders into the crate that it builds.

use std::{env, error::Error, fs, path::Path};
use tepui::{Options, Stage, glsl};

fn main() -> Result<(), Box<dyn Error>> {
    let (vertex, fragment) = (fs::read_to_string("lit.vert")?, fs::read_to_string("lit.frag")?);
    let sources = [
        glsl::Source::new("lit.vert", Stage::Vertex, &vertex),
        glsl::Source::new("lit.frag", Stage::Fragment, &fragment),
    ];
    let mut reading = glsl::Options::default();
    reading.include_folders = Some(Vec::new());
    let (modules, included) = glsl::compile_with_includes(&sources, &reading)?;
    for path in included.iter().chain(&["lit.vert".into(), "lit.frag".into()]) {
        println!("cargo::rerun-if-changed={}", path.display());
    }

    let mut options = Options::default();
    options.target = "skl".parse()?;
    let pipeline = tepui::compile(&modules, &options)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("lit.rs"), pipeline.to_rust())?)
}
