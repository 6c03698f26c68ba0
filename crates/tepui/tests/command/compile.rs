use crate::{Folder, Run};
use std::fs::File;
use tepui::Stage;

#[test]
fn text_and_machine_code_are_the_same_kernel() {
    let folder = Folder::new();
    folder.tepui("compile blur.comp --verify -o blur.asm").quiet();
    folder.tepui("compile blur.comp --emit bin -o blur.bin").quiet();
    folder.tepui("asm blur.asm -o assembled.bin").quiet();
    assert_eq!(folder.read("assembled.bin"), folder.read("blur.bin"));
}

#[test]
fn the_kernels_of_a_pipeline_assemble_together() {
    let folder = Folder::new();
    let text = folder.tepui("compile lit.frag lit.vert").quiet();
    assert!(text.starts_with("// vertex shader, SIMD8\n") && text.contains("// fragment shader, SIMD16\n"));
    folder.write("lit.asm", text).tepui("asm lit.asm -o lit.bin").quiet();
}

#[test]
fn kind_and_stage_are_inferred() {
    let folder = Folder::new();
    let (text, spirv) = (folder.text("blur.comp"), folder.spirv("blur.comp", Stage::Compute));
    let saved = format!("\u{feff}{}// café", text.replace('\n', "\r\n").replace("    ", "\t"));
    folder.write("a.comp.glsl", &text).write("B.COMP", saved).write("nameless", &spirv).write("wrong.frag.spv", &spirv);
    let expected = folder.tepui("compile blur.comp").quiet();
    for name in ["a.comp.glsl", "B.COMP", "nameless", "wrong.frag.spv"] {
        assert_eq!(folder.tepui(&format!("compile {name}")).quiet(), expected, "{name}");
    }
    let mut piped = folder.tepui_command("compile - --stage comp");
    piped.stdin(File::open(folder.path("blur.comp")).unwrap());
    assert_eq!(Run::of(piped).quiet(), expected);
}

#[test]
fn flags_reach_the_compiler() {
    let folder = Folder::new();
    let json = |arguments: &str| folder.tepui(&format!("compile --emit json {arguments}")).json()["programs"][0].take();
    assert_eq!(json("blur.comp -D RADIUS=8")["compute"]["shared_bytes"], 80 * 16);
    for width in [8, 16, 32] {
        assert_eq!(json(&format!("blur.comp --simd {width}"))["kernels"][0]["simd"], width);
    }
    assert_eq!(json("lit.frag --key color_targets=3")["surfaces"][2]["kind"], "render_target");

    let ir = |arguments: &str| folder.tepui(&format!("compile --emit ir {arguments}")).quiet();
    folder.write("half.frag", folder.text("lit.frag").replace("AMBIENT = 0.1", "AMBIENT = 0.5"));
    assert_eq!(ir("lit.frag --spec 0=0.5"), ir("half.frag"));
    assert_eq!(ir("lit.frag --spec 0=0x3f000000"), ir("half.frag"));
    assert!(ir("blur.comp -O0").len() > ir("blur.comp -D RADIUS=0").len());
}

#[test]
fn a_width_that_cannot_run_gives_way() {
    let folder = Folder::new();
    folder.write("wide.comp", "#version 450\nlayout(local_size_x = 512) in; void main() {}");
    let text = folder.tepui("compile wide.comp --simd 8").says(0, &["--simd 8 gives way to SIMD", "64 threads"]);
    assert!(!text.contains("SIMD8"));
}

#[test]
fn old_opengl_compiles_and_reports_its_uniforms() {
    let folder = Folder::new();
    folder.write("old.vert", "varying vec2 uv; void main() { gl_Position = ftransform(); uv = gl_MultiTexCoord0.xy; }");
    folder.write(
        "old.frag",
        "#version 120\nuniform float gain = 2.0; varying vec2 uv;
        void main() { gl_FragColor = vec4(uv * gain, 0, 1); }",
    );
    let json = folder.tepui("compile old.vert old.frag --dialect opengl --emit json").json();
    let gain = json["opengl"]["uniforms"].as_array().unwrap().iter().find(|one| one["name"] == "gain").unwrap();
    let digit = 2 * gain["offset_bytes"].as_u64().unwrap() as usize;
    assert_eq!(&json["opengl"]["default_block"].as_str().unwrap()[digit..][..8], "00000040");
    folder.tepui("compile old.vert old.frag").says(0, &["OpenGL's GLSL"]);
    folder.tepui("compile old.frag --dialect vulkan").says(1, &["old.frag:1", "#version"]);
}

#[test]
fn a_depfile_lists_what_was_included() {
    let folder = Folder::new();
    folder.write("lib/my size.glsl", "layout(local_size_x = 4) in;");
    folder.write("a.comp", "#version 450\n#include <my size.glsl>\nvoid main() {}");
    folder.tepui("compile a.comp -I lib -o a.asm --depfile a.d").quiet();
    assert_eq!(folder.text("a.d"), "a.asm: a.comp lib/my\\ size.glsl\nlib/my\\ size.glsl:\n");
    folder.tepui("compile a.comp").says(1, &["a.comp:2", "cannot find `my size.glsl`"]);
}

#[test]
fn bad_input_is_named_and_leaves_the_output_whole() {
    let folder = Folder::new();
    let spirv = folder.spirv("blur.comp", Stage::Compute);
    folder.write("cut.spv", &spirv[..spirv.len() / 8 * 4]).write("empty.spv", "").write("good.spv", &spirv);
    folder.write("typo.frag", folder.text("lit.frag").replace("texture(albedo", "texture(albdo"));
    folder.write("int.frag", folder.text("lit.frag").replace("in vec2 uv;", "flat in ivec2 uv;"));
    folder.write("plain.glsl", "void main() {}").write("picture.comp", b"\x89PNG\0\0").write("out", "before");
    let cases: [(&str, &[&str]); 11] = [
        ("absent.comp", &["cannot read absent.comp"]),
        ("cut.spv", &["cut.spv: invalid SPIR-V"]),
        ("empty.spv", &["empty.spv: "]),
        ("typo.frag", &["'albdo': undeclared identifier", "typo.frag:16", "vec4 texel = texture(albdo, uv);"]),
        ("plain.glsl", &["plain.glsl: cannot tell the stage", "--stage"]),
        ("picture.comp", &["neither SPIR-V nor text"]),
        ("good.spv --entry other", &["`main` (compute)"]),
        ("good.spv good.spv", &["one compute shader"]),
        ("lit.vert blur.comp", &["vertex", "compute"]),
        ("lit.vert int.frag", &["uv"]),
        ("blur.comp -D RADIUS=4000", &["shared", "limit"]),
    ];
    for (arguments, parts) in cases {
        assert_eq!(folder.tepui(&format!("compile -o out {arguments}")).says(1, parts), "");
        assert_eq!(folder.text("out"), "before");
    }
    folder.tepui("compile blur.comp -o absent/out").says(1, &["cannot write absent/out"]);
}

#[test]
fn wrong_usage_names_what_is_right() {
    let folder = Folder::new();
    for (arguments, part) in [
        ("--simd 4", "8, 16, 32"),
        ("--target gen1", "skl"),
        ("--key speed=1", "patch_vertices"),
        ("--key patch_vertices=33", "from 1 to 32"),
        ("--spec 0=much", "no number"),
        ("-o ./blur.comp", "overwrite"),
    ] {
        folder.tepui(&format!("compile blur.comp {arguments}")).says(2, &[part]);
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::new();
    let mut command = folder.tepui_command("compile blur.comp");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    command.stdout(writer);
    Run::of(command).quiet();
}

#[test]
fn a_skylake_pixel_thread_is_never_all_header() {
    let folder = Folder::new();
    folder.write("red.frag", "#version 450\nlayout(location = 0) out vec4 c; void main() { c = vec4(1, 0, 0, 1); }");
    for (target, count) in [("skl", 1), ("tgl", 0)] {
        let baked = folder.tepui(&format!("compile red.frag --emit json --target {target}")).json();
        assert_eq!(baked["programs"][0]["fragment"]["attributes"].as_array().unwrap().len(), count);
    }
}
