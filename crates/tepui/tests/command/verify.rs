use crate::Folder;

const BUFFER: &str = "#version 450\nlayout(local_size_x = 16) in; layout(binding = 0) buffer B { uint x[]; };";

#[test]
fn each_word_that_is_written_counts() {
    let folder = Folder::new();
    folder.write("a.comp", format!("{BUFFER} void main() {{ x[gl_GlobalInvocationID.x] ^= 5u; }}"));
    // Two work groups, on three sets of inputs.
    assert_eq!(folder.tepui("verify a.comp").quiet(), "96 values compared, 0 differ\n");
}

#[test]
fn constants_that_unrolling_exposes_are_approximated_as_variables_are() {
    let body =
        "for (int i = 3; i < 12; i++) x[16 * gl_GlobalInvocationID.x + i] = floatBitsToUint(inversesqrt(i) / i);";
    Folder::new().write("a.comp", format!("{BUFFER} void main() {{ {body} }}")).tepui("verify a.comp").quiet();
}

#[test]
fn stages_are_compared_alone_and_together() {
    let folder = Folder::new();
    for arguments in ["lit.vert", "lit.frag --simd 32", "lit.vert lit.frag -O0"] {
        let line = folder.tepui(&format!("verify {arguments}")).quiet();
        assert!(line.ends_with(" values compared, 0 differ\n") && !line.starts_with('0'), "{arguments}: {line}");
    }
}

#[test]
fn tessellation_and_geometry_are_compared_in_any_company() {
    let folder = Folder::new();
    let stages = [
        ("vert", "layout(location = 0) in vec4 a; layout(location = 0) out vec4 v; void main() { gl_Position = v = 2 * a; }"),
        (
            "tesc",
            "layout(vertices = 4) out; layout(location = 0) in vec4 v[]; layout(location = 0) out vec4 c[];
            layout(location = 1) patch out ivec2 p;
            void main() {
                c[gl_InvocationID] = v[3 - gl_InvocationID] + gl_in[1].gl_Position;
                barrier();
                gl_TessLevelOuter[gl_InvocationID] = c[gl_InvocationID ^ 1].x;
                p = ivec2(gl_PrimitiveID + 1, gl_PatchVerticesIn);
            }",
        ),
        (
            "tese",
            "layout(triangles, fractional_odd_spacing) in; layout(location = 0) in vec4 c[];
            layout(location = 1) patch in ivec2 p; layout(location = 0) out vec4 v;
            void main() { gl_Position = v = c[p.x] * p.y + gl_TessCoord.xyzz + gl_TessLevelOuter[1]; }",
        ),
        (
            "geom",
            "layout(triangles, invocations = 2) in; layout(line_strip, max_vertices = 3) out;
            layout(location = 0) in vec4 v[]; layout(location = 0) out vec4 g;
            void main() {
                for (int i = gl_InvocationID; i < 3; i++) { g = v[i]; gl_Position = gl_in[i].gl_Position; EmitVertex(); }
                EndPrimitive();
            }",
        ),
        ("frag", "layout(location = 0) in vec4 g; layout(location = 0) out vec4 c; void main() { c = g + gl_FragCoord; }"),
    ];
    for (stage, text) in stages {
        folder.write(&format!("a.{stage}"), format!("#version 450\n{text}"));
    }
    let compared = |files: &str| {
        let line = folder.tepui(&format!("verify --verify {files}")).quiet();
        line.strip_suffix(" values compared, 0 differ\n").unwrap().parse::<u32>().unwrap()
    };
    // Three sets of inputs; two patches of seven points, or four triangles of five vertices; four words each.
    let (points, vertices) = (3 * 2 * 7 * 4, 3 * 4 * 5 * 4);
    assert_eq!(compared("a.tese a.frag"), 2 * points);
    assert_eq!(compared("a.vert a.geom a.frag"), 2 * vertices);
    assert_eq!(compared("a.tesc"), 3 * 2 * (4 * 4 + 4 + 2));
    assert_eq!(compared("a.vert a.tesc a.tese a.geom a.frag"), 3 * 2 * 4 + 2 * points + 2 * vertices);
}

#[test]
fn what_cannot_be_compared_says_why() {
    let folder = Folder::new();
    for (body, why) in [
        ("x[0] = gl_WorkGroupID.x + 100;", "races"),
        ("uint unset; if (unset > 0) x[gl_GlobalInvocationID.x] = 100;", "undefined"),
    ] {
        folder.write("a.comp", format!("{BUFFER} void main() {{ {body} }}"));
        assert_eq!(folder.tepui("verify a.comp").says(1, &[why]), "0 values compared, 0 differ\n");
    }
}

#[test]
fn narrow_and_many_varyings_are_fed_whole_words() {
    let header = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in f16vec2 h; layout(location = 0) out f16vec4 c;";
    let folder = Folder::new();
    folder.write("a.vert", format!("{header} layout(location = 1) in int16_t n; void main() {{ c = h.xyxy + n; }}"));
    let many = "layout(location = 1) flat in i8vec2 n[31]; void main() { c = h.xyxy + n[30].x + n[int(h.x > 0.5)].y; }";
    folder.write("a.frag", format!("{header} {many}"));
    for file in ["a.vert", "a.frag"] {
        assert!(folder.tepui(&format!("verify --verify {file}")).quiet().ends_with(" values compared, 0 differ\n"));
    }
}

#[test]
fn races_between_fragments_and_aliased_images_are_no_differences() {
    let image = "#version 450\nlayout(binding = 0, r32f) uniform image2D a;";
    let folder = Folder::new();
    for (rest, why) in [
        ("void main() { imageStore(a, ivec2(1), imageLoad(a, ivec2(1)) + 1); }", "races"),
        ("layout(binding = 1) buffer B { uint x; }; void main() { atomicExchange(x, 1u); atomicXor(x, 2u); }", "races"),
        (
            "layout(binding = 0) uniform sampler3D b; void main() { imageStore(a, ivec2(1), texture(b, vec3(0))); }",
            "images of different kinds share set 0, binding 0",
        ),
    ] {
        folder.write("a.frag", format!("{image} {rest}")).tepui("verify a.frag").says(1, &[why]);
    }
}

#[test]
fn texels_that_the_kernel_converts_are_exact() {
    let folder = Folder::new();
    for format in ["rgba8", "rgba16_snorm", "rgb10_a2"] {
        let image = format!("layout(binding = 1, {format}) uniform image2D a;");
        let body = "uint i = gl_GlobalInvocationID.x; x[i] = floatBitsToUint(imageLoad(a, ivec2(i, 1)).y);";
        folder.write("a.comp", format!("{BUFFER} {image} void main() {{ {body} }}")).tepui("verify a.comp").quiet();
    }
}
