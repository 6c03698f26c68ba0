//! Draws `examples/lit.vert` and `lit.frag` on virglrenderer and on the simulator.

use super::commands::{Bind, Command, FRAGMENT, Object, RGBA8, Stream, VERTEX};
use super::library::Renderer;
use crate::context::{Context, checkout, output};
use anyhow::{Result, ensure};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::BufReader;

const SIZE: u32 = 128;
/// In 255ths: the two filter and interpolate at different precisions.
const TOLERANCE: u8 = 2;

/// A position, a normal and a texture coordinate for each corner of two triangles.
const VERTICES: [[f32; 8]; 6] = [
    [-1.0, -0.75, 0.0, -1.0, 0.0, 0.5, 0.0, 0.0],
    [0.75, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0, 0.0],
    [-0.5, 0.875, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0],
    [-0.5, 0.875, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0],
    [0.75, -1.0, 1.0, 1.0, -1.0, 1.0, 1.0, 0.0],
    [1.75, 1.25, 1.0, 1.0, 1.0, 0.25, 1.0, 1.0],
];
/// By columns. The far corners get a `w` of 2.
const TO_CLIP: [f32; 16] = [0.875, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.125, 0.5, 1.0, 0.0, 0.0, 0.25, 1.0];
/// The direction and the colour.
const LIGHT: [f32; 8] = [0.6, 0.0, 0.8, 0.0, 1.0, 0.875, 0.75, 0.0];
const TEXELS: [u32; 4] = [0xff20_40ff, 0xff40_ff20, 0xffff_8040, 0xffe0_e0e0];

pub fn compare(context: &Context, renderer: &mut Renderer) -> Result<()> {
    let (theirs, ours) = (on_virgl(context, renderer)?, on_simulator(context)?);
    let colors: HashSet<_> = ours.chunks(3).collect();
    ensure!(ours.len() == theirs.len() && colors.len() > 1000, "the picture has only {} colours", colors.len());
    let worst = ours.iter().zip(&theirs).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0);
    println!("the pictures, of {} colours, differ by at most {worst}/255", colors.len());
    ensure!(worst <= TOLERANCE, "the pictures differ");
    Ok(())
}

fn bits(floats: &[f32]) -> Vec<u32> {
    floats.iter().map(|float| float.to_bits()).collect()
}

fn spelled(floats: impl IntoIterator<Item = f32>) -> String {
    floats.into_iter().map(|float| format!(" {float:?}")).collect()
}

fn on_simulator(context: &Context) -> Result<Vec<u8>> {
    let [vertex, fragment] =
        ["lit.vert", "lit.frag"].map(|name| fs::read_to_string(checkout().join("examples").join(name)));
    let rows: String = VERTICES.map(|row| spelled(row) + "\n").concat();
    let texels = spelled(TEXELS.iter().flat_map(|texel| texel.to_le_bytes()).map(|byte| f32::from(byte) / 255.0));
    let script = format!(
        "[require]\nfbsize {SIZE} {SIZE}\n[vertex shader]\n{}\n[fragment shader]\n{}\n\
         [vertex data]\n0/float/vec3 1/float/vec3 2/float/vec2\n{rows}\
         [test]\npush mat4 0{}\nubo 0 subdata vec4 0{}\nimage 1 2d R8G8B8A8_UNORM 2 2\nimage 1 data{texels}\n\
         sampler 1 min linear\nsampler 1 mag linear\nclear\ndraw arrays TRIANGLE_LIST 0 6\n\
         probe rgba (0, 0) (0, 0, 0, 0)\n",
        vertex?,
        fragment?,
        spelled(TO_CLIP),
        spelled(LIGHT),
    );
    let [path, image] = ["lit.shader_test", "lit.png"].map(|name| context.scratch.path().join(name));
    fs::write(&path, script)?;
    output(context.tepui("test").arg(path).arg("--image").arg(&image))?;
    let mut pixels = vec![0; (3 * SIZE * SIZE) as usize];
    png::Decoder::new(BufReader::new(File::open(image)?)).read_info()?.next_frame(&mut pixels)?;
    Ok(pixels)
}

fn on_virgl(context: &Context, renderer: &mut Renderer) -> Result<Vec<u8>> {
    const TRIANGLES: u32 = 4;
    const FIRST_TARGET: u32 = 1 << 2;
    let mut stream = Stream::new(renderer)?;
    stream
        .shaders(&super::emit(context, ["lit.vert", "lit.frag"].map(|name| checkout().join("examples").join(name)))?)?;
    let target = set_target(&mut stream)?;
    set_inputs(&mut stream)?;
    stream.push(Command::Clear, &[FIRST_TARGET, 0, 0, 0, 0, 0, 0, 0]);
    stream.push(Command::Draw, &[0, VERTICES.len() as u32, TRIANGLES, 0, 1, 0, 0, 0, 0, 0, u32::MAX, 0]);
    stream.submit()?;
    let mut pixels = vec![0; (4 * SIZE * SIZE) as usize];
    stream.renderer.read(target, [SIZE; 2], &mut pixels)?;
    Ok(pixels.chunks(4).flat_map(|rgba| &rgba[..3]).copied().collect())
}

fn set_target(stream: &mut Stream) -> Result<u32> {
    const WRITES_ALL_CHANNELS: u32 = 0xf << 27;
    const CLIPS_DEPTH_FROM_ZERO: u32 = 1 << 1 | 1 << 2;
    const CENTRES_PIXELS: u32 = 1 << 29;
    let target = stream.texture(Bind::RenderTarget, [SIZE; 2], &[])?;
    let surface = stream.create(Object::Surface, &[target, RGBA8, 0, 0]);
    stream.push(Command::SetFramebuffer, &[1, 0, surface]);
    let half = SIZE as f32 / 2.0;
    stream.push(Command::SetViewport, &bits(&[0.0, half, half, 1.0, half, half, 0.0]));
    stream.create_and_bind(Object::Blend, &[0, 0, WRITES_ALL_CHANNELS, 0, 0, 0, 0, 0, 0, 0]);
    let one = 1f32.to_bits();
    stream.create_and_bind(Object::Rasterizer, &[CLIPS_DEPTH_FROM_ZERO | CENTRES_PIXELS, one, 0, 0, one, 0, 0, 0]);
    Ok(target)
}

/// Where `--emit tgsi` reports them: `IN[0..2]` and `CONST[0]`, then `CONST[1]` and `SAMP[0]`.
fn set_inputs(stream: &mut Stream) -> Result<()> {
    const VEC2: u32 = 29;
    const VEC3: u32 = 30;
    const CLAMPED_AND_LINEAR: u32 = 2 | 2 << 3 | 2 << 6 | 1 << 9 | 2 << 11 | 1 << 13;
    const UNSWIZZLED: u32 = 1 << 3 | 2 << 6 | 3 << 9;
    stream.create_and_bind(Object::VertexElements, &[0, 0, 0, VEC3, 12, 0, 0, VEC3, 24, 0, 0, VEC2]);
    let vertices = stream.buffer(Bind::VertexBuffer, &bits(VERTICES.as_flattened()))?;
    stream.push(Command::SetVertexBuffers, &[32, 0, vertices]);
    stream.push(Command::SetConstants, &[&[VERTEX, 0], &bits(&TO_CLIP)[..]].concat());
    let light = stream.buffer(Bind::ConstantBuffer, &bits(&LIGHT))?;
    stream.push(Command::SetUniformBuffer, &[FRAGMENT, 1, 0, 4 * LIGHT.len() as u32, light]);
    let texture = stream.texture(Bind::SamplerView, [2, 2], &TEXELS)?;
    let view = stream.create(Object::SamplerView, &[texture, RGBA8 | 2 << 24, 0, 0, UNSWIZZLED]);
    let sampler = stream.create(Object::Sampler, &[CLAMPED_AND_LINEAR, 0, 0, 0, 0, 0, 0, 0]);
    stream.push(Command::SetSamplerViews, &[FRAGMENT, 0, view]);
    stream.push(Command::BindSamplers, &[FRAGMENT, 0, sampler]);
    Ok(())
}
