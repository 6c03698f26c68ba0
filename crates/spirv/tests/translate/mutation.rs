//! Whatever is done to a module, it is refused or gives a shader that passes the verifier.

use crate::harness::{glsl, kernel};
use fastrand::Rng;
use tepui_source::Stage;
use tepui_spirv::opengl::Program;
use tepui_spirv::{Options, translate};

fn originals() -> Vec<Vec<u8>> {
    let memory = "layout(buffer_reference) buffer R;
        layout(buffer_reference) buffer R { u16vec2 h; R next; }; shared f64vec2 s[4]; layout(constant_id = 0) const int n = 2;
        layout(push_constant, row_major) uniform P { mat3 m; R r; }; layout(binding = 1, r32ui) uniform uimage2D image[2];";
    let computing = "const int t[3] = int[](1, 2, 3); float a[n + 1]; int e; a[i] = frexp(inverse(m)[i].x, e); s[i].x = a[e]; barrier();
        return r.next.h.y + subgroupAdd(t[i]) + imageAtomicAdd(image[i], ivec2(i), bitfieldExtract(i, e, 2)) + results.length();";
    let fragment = "layout(binding = 0) uniform sampler2DArrayShadow s; layout(location = 0) in vec4 v[2]; layout(location = 0) out vec4 c;
        void main() { if (gl_FrontFacing) discard; c = textureGradOffset(s, v[int(fwidth(v[0].x))], vec2(1), vec2(2), ivec2(1))
            + interpolateAtSample(v[1], 1) + unpackSnorm4x8(packHalf2x16(refract(v[0].xy, gl_FragCoord.xy, 2.))); }";
    let control = "layout(vertices = 3) out; layout(location = 0) in dvec3 v[][2]; layout(location = 0) patch out dvec3 p[2];
        void main() { p[gl_InvocationID] = v[1][gl_PrimitiveID]; gl_out[gl_InvocationID].gl_ClipDistance[0] = gl_TessLevelInner[gl_PrimitiveID]; }";
    let geometry = "layout(points) in; layout(points, max_vertices = 4) out; layout(location = 0) out mat2 m;
        void main() { for (int n = 0; n < 4; n++) { m[n][n] = gl_in[0].gl_Position[n]; gl_Layer = n; EmitVertex(); } }";
    let mut modules = crate::opengl::modules(
        "uniform mat2 m[2] = mat2[](mat2(1), mat2(2)); layout(binding = 0) uniform atomic_uint a; in vec2 v; void main() { gl_Position.xy = m[atomicCounter(a)] * v; }",
        "struct S { sampler2DRect t; bool b; }; uniform S s[2]; out vec4 c; void main() { c = s[1].b ? texture(s[0].t, vec2(1)) : vec4(0); }",
    );
    modules.extend([
        kernel(memory, computing),
        glsl(Stage::Fragment, fragment),
        glsl(Stage::TessControl, control),
        glsl(Stage::Geometry, geometry),
    ]);
    modules.extend(
        (0..40)
            .map(|seed| crate::random_flow::module(seed).0)
            .filter(|module| (4000..12_000).contains(&module.len()))
            .take(3),
    );
    modules
}

/// Changes one word, mostly to something that could stand there.
fn mutate(rng: &mut Rng, words: &mut [u32], starts: &[usize], original: &[u32]) {
    let [start, other] = [0; 2].map(|_| starts[rng.usize(..starts.len())]);
    let at = start + rng.usize(..original[start] as usize >> 16);
    let alike: Vec<_> = starts.iter().filter(|&&other| original[other] == original[start]).collect();
    words[at] = match rng.u8(..8) {
        0 => rng.u32(..),
        1 => words[at].wrapping_add_signed(rng.i32(-2..3)),
        _ if at == start => words[at] & !0xffff | original[other] & 0xffff,
        2 => rng.choice([0, 1, 8, 16, 64, 70_000, 1 << 31, u32::MAX]).unwrap(),
        3 => rng.u32(..original[3]),
        _ => original[alike[rng.usize(..alike.len())] + at - start],
    };
}

#[test]
fn mutants_are_refused_or_sound() {
    let (mut rng, mut accepted) = (Rng::with_seed(1), 0);
    for module in originals() {
        let original: Vec<u32> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
        let following =
            |&start: &usize| Some(start + (original[start] >> 16) as usize).filter(|&next| next < original.len());
        let starts: Vec<_> = std::iter::successors(Some(5), following).collect();
        crate::limits::on_small_stack(|| {
            for _ in 0..3000 {
                let mut words = original.clone();
                (0..rng.u8(1..4)).for_each(|_| mutate(&mut rng, &mut words, &starts, &original));
                let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
                let program = rng.bool().then(|| Program::link(&[&bytes]).ok()).flatten();
                let options = Options {
                    optimize: rng.bool(),
                    relaxed_precision: rng.bool(),
                    opengl: program.as_ref(),
                    ..Options::default()
                };
                if let Ok(shader) = translate(&bytes, &options) {
                    tepui_ir::verify(&shader).unwrap_or_else(|error| panic!("{error}\n{shader}"));
                    accepted += 1;
                }
            }
        });
    }
    assert!(accepted > 1000, "only {accepted} mutants reached the end");
}
