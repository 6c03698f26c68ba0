//! What wrong scripts are told.

use tepui_script::{ErrorKind, Options, Verdict};

const COMPUTE: &str = "[compute shader]
#version 450
layout(binding = 0) buffer B { uint v[]; };
shared uint never_written[64];
void main() { v[0] = 7u; v[1] = never_written[v[2]]; if (v[2] == 1u) never_written[v[3]] = 1u; }
[test]
ssbo 0 16
";

fn verdict(text: &str) -> Verdict {
    tepui_script::run(text, &Options::default()).verdict
}

fn failures(text: &str) -> Vec<String> {
    let Verdict::Failed(errors) = verdict(text) else { panic!("it does not fail:\n{text}") };
    errors.iter().map(ToString::to_string).collect()
}

#[test]
fn each_failed_probe_says_where_what_and_what_instead() {
    let probes = "compute 1 1 1\nprobe ssbo uint 0 0 > 7\nprobe ssbo uint 0 0 == 7 0\nprobe rgb (1, 2) (0, 1, 0)";
    let expected = [
        "line 9: probe at byte 0 of buffer 0: expected > 7, found 7",
        "line 10: probe at byte 4 of buffer 0: expected == 0, found an undefined value (number 1; 1 of 2 differ)",
        "line 11: probe at (1, 2): expected (0, 1, 0), found (0.0, 0.0, 0.0)",
    ];
    assert_eq!(failures(&format!("{COMPUTE}{probes}")), expected);
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    let cases = [
        ("frobnicate 1", "line 8: unknown command `frobnicate`"),
        ("compute 1 1", "line 8: expected a number from 0 to 65535, and the line ends"),
        ("clear \\\n color 1 1 1 1 1", "line 8: unexpected `1`"),
        ("push vec2 0 1 2 3", "line 8: 3 numbers do not make whole values of 2 components"),
        ("probe ssbo uint 0 16 == 0", "line 8: the probe ends at byte 20 of a buffer of 16 bytes"),
        ("probe rect rgb (0, 0, 0, 9) (1, 1, 1)", "line 8: the probe covers no pixel"),
        ("probe rgb (250, 0) (0, 0, 0)", "line 8: the probe reaches outside the 250 by 250 pixels"),
        ("draw rect 0 0 1 1", "line 8: the script has no vertex shader"),
        ("compute 1 1 1", "the script compares nothing: it needs a probe"),
        ("ssbo 1 99999999999", "buffers and images would take more than 256 MiB"),
        ("image 1 2d R8_UNORM 4 4\nimage 1 data level 40 1", "line 9: the image has no level 40"),
        ("image 1 cube R8_UNORM 4 2", "line 8: no such image can exist: a cube has square faces, in sixes"),
        ("[pixel shader]", "line 8: unknown section [pixel shader]"),
    ];
    for (line, message) in cases {
        assert_eq!(failures(&format!("{COMPUTE}{line}")), [message]);
    }
    let unbound = failures(&COMPUTE.replace("ssbo 0 16", "compute 1 1 1"));
    assert_eq!(unbound, ["line 7: the shader needs a buffer at set 0, binding 0"]);
    assert!(failures(&COMPUTE.replace("7u", "seven"))[0].starts_with("line 5: "));
}

#[test]
fn a_script_cannot_include_a_file() {
    let include = concat!(
        "#extension GL_GOOGLE_include_directive : require\n#include \"",
        env!("CARGO_MANIFEST_DIR"),
        "/Cargo.toml\""
    );
    let [message] = &failures(&format!("[compute shader]\n#version 450\n{include}\nvoid main() {{}}"))[..] else {
        panic!()
    };
    assert!(message.starts_with("line 4: ") && message.contains("include"), "{message}");
}

#[test]
fn a_skip_names_the_requirement() {
    for line in
        ["sparseBinding", "framebuffer R32G32B32_SFLOAT", "subgroup_size 64", "GL_ARB_bindless_texture", "GLSL >= 9.10"]
    {
        assert_eq!(verdict(&format!("[require]\n{line}\n")), Verdict::Skipped(line.into()));
    }
}

#[test]
fn draws_see_the_last_write_before_the_next_probe() {
    let shader = "[compute shader]\n#version 450\nlayout(binding = 0) buffer B { int a, b; };\nvoid main() { b += a; }";
    let test =
        "ssbo 0 subdata int 0 1 0\ncompute 1 1 1\nssbo 0 subdata int 0 5\ncompute 1 1 1\nprobe ssbo int 0 4 == 10";
    let text = format!("{shader}\n[test]\n{test}");
    assert_eq!(verdict(&text), Verdict::Passed);
    assert_eq!(verdict(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), Verdict::Passed);
}

/// Words outside the shaders are swapped for one another and for extremes.
#[test]
fn damaged_scripts_get_a_verdict() {
    let scripts = [
        include_str!("../../../tests/scripts/texture_kinds.shader_test"),
        include_str!("../../../tests/scripts/buffer_layouts.shader_test"),
        include_str!("../../../tests/scripts/draw_parameters.shader_test"),
        include_str!("../../../tests/scripts/blending_and_stencil.shader_test"),
        include_str!("../../../tests/scripts/opengl_uniforms.shader_test"),
    ];
    let extremes = ["", "0", "-1", "7", "4294967295", "99999999999999999999", "nan", "1e39", "\\", "\n[", "é"];
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for script in scripts.iter().cycle().take(200) {
        let (head, test) = script.split_once("[test]").expect("a [test] section");
        let mut words: Vec<&str> = test.split(' ').collect();
        let (place, other) = (random.usize(..words.len()), words[random.usize(..words.len())]);
        words[place] = if random.bool() { other } else { extremes[random.usize(..extremes.len())] };
        let text = format!("{head}[test]{}", words.join(" "));
        if let Verdict::Failed(errors) = verdict(&text) {
            assert!(errors.iter().all(|error| error.kind != ErrorKind::Bug), "{errors:?}\n{text}");
            refused += 1;
        }
    }
    assert!(refused > 100, "only {refused} were noticed");
}
