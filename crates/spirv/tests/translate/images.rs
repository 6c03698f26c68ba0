//! Textures and images get their operands in the IR's order.

use crate::harness::{compile, glsl, run, shader, translated};
use tepui_ir::{Dim, Encoding, ImageFormat, Op, ResourceKind, Shader, Tex, TexKind};
use tepui_source::{Dialect, Stage};
use tepui_spirv::{Options, opengl::Program};

fn sampling(declaration: &str, call: &str) -> Shader {
    let text = format!(
        "layout(binding = 3) uniform {declaration}; layout(location = 0) out vec4 c; void main() {{ c = vec4({call}); }}"
    );
    shader(&glsl(Stage::Fragment, &text))
}

/// What the first of a quad's invocations asks for.
fn samples(shader: &Shader) -> Vec<(Tex, Vec<u32>)> {
    run(shader, 4).0.samples.into_iter().step_by(4).collect()
}

fn f(number: f32) -> u32 {
    number.to_bits()
}

#[track_caller]
fn expect(declaration: &str, call: &str, kind: TexKind, operands: &[u32]) {
    let found: Vec<_> =
        samples(&sampling(declaration, call)).into_iter().map(|(tex, operands)| (tex.kind, operands)).collect();
    assert_eq!(found, [(kind, operands.to_vec())], "{call}");
}

#[test]
fn operands() {
    expect(
        "sampler2DArray s[2][3]",
        "texture(s[1][2], vec3(1, 2, 3), 4)",
        TexKind::Bias,
        &[5, 5, f(1.), f(2.), f(3.), f(4.)],
    );
    expect(
        "sampler2DShadow s",
        "textureProjLod(s, vec4(2, 4, 6, 2), 5)",
        TexKind::Lod,
        &[0, 0, f(1.), f(2.), f(3.), f(5.)],
    );
    expect(
        "sampler1D s",
        "textureGradOffset(s, 1., 2., 3., -4)",
        TexKind::Grad,
        &[0, 0, f(1.), f(2.), f(3.), -4i32 as u32],
    );
    expect("sampler2DMS s", "texelFetch(s, ivec2(1, 2), 3)", TexKind::Fetch, &[0, 0, 1, 2, 3]);
    expect("samplerBuffer s", "texelFetch(s, 7)", TexKind::Fetch, &[0, 0, 7, 0]);
    expect("samplerCube s", "textureGather(s, vec3(1, 2, 3), 2)", TexKind::Gather(2), &[0, 0, f(1.), f(2.), f(3.)]);
    expect("sampler2DArray s", "textureQueryLod(s, vec2(1, 2)), 0, 0", TexKind::QueryLod, &[0, 0, f(1.), f(2.)]);
    expect("sampler3D s", "textureSize(s, 2), 0", TexKind::Size, &[0, 0, 2]);
}

#[test]
fn four_offsets_are_four_gathers() {
    let call = "textureGatherOffsets(s, vec2(0), ivec2[](ivec2(1, 2), ivec2(3, 4), ivec2(5, 6), ivec2(7, 0)))";
    let offsets: Vec<_> =
        samples(&sampling("sampler2D s", call)).into_iter().flat_map(|(_, operands)| operands[4..].to_vec()).collect();
    assert_eq!(offsets, [1, 2, 3, 4, 5, 6, 7, 0]);
}

#[test]
fn separate_samplers_and_non_uniform_indices() {
    let declarations = "texture2D t[]; layout(set = 1, binding = 2) uniform sampler s[2]";
    let shader = sampling(declarations, "texture(sampler2D(t[nonuniformEXT(gl_PrimitiveID >> 31)], s[1]), vec2(0))");
    let (tex, operands) = samples(&shader).remove(0);
    let (texture, sampler) = (shader.resource(tex.texture), shader.resource(tex.sampler));
    assert_eq!((texture.count, sampler.set, sampler.binding, sampler.kind), (None, 1, 2, ResourceKind::Sampler));
    assert!(tex.non_uniform && operands[..2] == [0, 1]);
}

#[test]
fn a_rectangle_is_addressed_in_texels() {
    let text = "#version 140\nuniform sampler2DRect s; out vec4 c; void main() { c = texture(s, vec2(1, 3)); }";
    let module = compile(Dialect::OpenGl, &[(Stage::Fragment, text)]).remove(0);
    let shader =
        translated(&module, &Options { opengl: Some(&Program::link(&[&module]).unwrap()), ..Options::default() });
    assert_eq!(samples(&shader)[1].1[2..], [f(0.5), f(0.75)]);
}

#[test]
fn storage_images_keep_their_format() {
    let text = "layout(binding = 0, r32i) uniform iimage2DMSArray image; void main() { imageAtomicMin(image, ivec3(1, 2, 3), 4, 5); }";
    let shader = shader(&glsl(Stage::Fragment, text));
    let ResourceKind::StorageImage(ty, format) = shader.resources[0].kind else { panic!("{shader}") };
    assert_eq!(
        (ty.dim, format),
        (Dim::Multisampled, Some(ImageFormat { bits: [32, 0, 0, 0], encoding: Encoding::Sint }))
    );
    let atomic = *shader.func.body.iter().find(|&&value| matches!(shader.func[value].op, Op::ImageAtomic(..))).unwrap();
    let operands: Vec<_> = shader.func.args(atomic).iter().map(|&arg| shader.func[arg].op).collect();
    assert_eq!(operands, [0, 1, 2, 3, 4, 5].map(Op::Const));
}
