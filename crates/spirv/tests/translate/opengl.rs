//! Programs in OpenGL's form.

use crate::harness::{compile, run, translated};
use tepui_ir::{Shader, Slot};
use tepui_source::{Dialect, Stage};
use tepui_spirv::Options;
use tepui_spirv::opengl::{Program, ResourceKind};

pub fn modules(vertex: &str, fragment: &str) -> Vec<Vec<u8>> {
    let [vertex, fragment] = [vertex, fragment].map(|text| format!("#version 450\n{text}"));
    compile(Dialect::OpenGl, &[(Stage::Vertex, &vertex), (Stage::Fragment, &fragment)])
}

fn link(vertex: &str, fragment: &str) -> (Program, Vec<Shader>) {
    let modules = modules(vertex, fragment);
    let program = Program::link(&[&modules[0], &modules[1]]).unwrap();
    let shaders = modules
        .iter()
        .map(|module| translated(module, &Options { opengl: Some(&program), ..Options::default() }))
        .collect();
    (program, shaders)
}

#[test]
fn varyings_meet_by_name() {
    let vertex =
        "in dvec4 wide; out float a; out B { vec2 b; } x; layout(location = 0) out float fixed_one; out float c[2];
        void main() { a = fixed_one = c[1] = float(wide.x); x.b = gl_Vertex.xy; }";
    let fragment =
        "in float c[2]; in B { vec2 b; } y; in float a; out float color; void main() { color = c[1] + y.b.x + a; }";
    let (program, shaders) = link(vertex, fragment);
    let slots = |variables: &[tepui_ir::IoVariable], names: [&str; 3]| {
        names.map(|name| variables.iter().find(|v| v.name == name).unwrap().slot)
    };
    let written = slots(&shaders[0].outputs, ["a", "x", "c"]);
    assert_eq!(written, slots(&shaders[1].inputs, ["a", "y", "c"]));
    assert!(!written.contains(&Slot::Location(0)));
    let attributes: Vec<_> = program.attributes.iter().map(|a| (a.name.as_str(), a.location, a.span)).collect();
    assert_eq!(attributes, [("gl_Vertex", 0, 1), ("wide", 1, 2)]);
}

#[test]
fn loose_uniforms_share_one_block_with_their_initializers() {
    let vertex = "uniform bool b = true; uniform vec2 v = vec2(1, 2); void main() { gl_Position.x = b ? v.y : 0; }";
    let fragment = "struct S { float x; mat2 m[2]; }; uniform S s[2]; uniform vec2 v; out float c; void main() { c = s[1].m[1][1].x; gl_FragDepth = v.x; }";
    let (program, shaders) = link(vertex, fragment);
    let uniform = |name| program.uniforms.iter().find(|uniform| uniform.name == name).unwrap();
    let word = |offset: u32| u32::from_le_bytes(program.default_block[offset as usize..][..4].try_into().unwrap());
    assert_eq!([word(uniform("b").offset), word(uniform("v").offset + 4)], [1, 2f32.to_bits()]);
    let matrix = uniform("s[1].m");
    let read: Vec<_> = run(&shaders[1], 1).1[0].outputs.values().map(|scalar| 4 * scalar.bits as u32).collect();
    assert_eq!(read, [matrix.offset + matrix.array_stride + matrix.matrix_stride, uniform("v").offset]);
}

#[test]
fn samplers_in_structures_are_elements_of_one_binding() {
    let fragment = "struct S { sampler2D a; float x; sampler2D b[2]; }; uniform S s[2]; layout(binding = 5) uniform sampler2D t; out vec4 c;
        void main() { c = texture(s[gl_SampleID / 8 + 1].b[1], vec2(s[0].x)) + texture(t, vec2(0)); }";
    let (program, shaders) = link("void main() {}", fragment);
    let resource = |name| program.resources.iter().find(|resource| resource.name == name).unwrap();
    let (tex, operands) = run(&shaders[1], 4).0.samples.remove(0);
    assert_eq!(
        (shaders[1].resource(tex.texture).binding, operands[0]),
        (resource("s[1].b").binding, resource("s[1].b").first + 1)
    );
    assert!(resource("t").unit == 5 && resource("t").binding != resource("s[0].a").binding);
}

#[test]
fn counters_of_one_binding_point_are_one_buffer() {
    let vertex = "layout(binding = 2, offset = 8) uniform atomic_uint a[2]; void main() { gl_Position.x = atomicCounterIncrement(a[1]); }";
    let fragment = "layout(binding = 2) uniform atomic_uint b; uniform Block { float x; } block; out float c; void main() { c = atomicCounter(b) + block.x; }";
    let (program, shaders) = link(vertex, fragment);
    let listed: Vec<_> =
        program.resources.iter().map(|resource| (resource.kind, resource.unit, resource.size)).collect();
    assert_eq!(listed, [(ResourceKind::AtomicCounters, 2, 16), (ResourceKind::UniformBlock, 0, 4)]);
    assert_eq!(program.uniforms[0].name, "Block.x");
    assert_eq!(crate::harness::words(&run(&shaders[0], 5).0.counting)[3], 3 + 5);
}
