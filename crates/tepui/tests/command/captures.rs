//! `--capture` and `--trace`.

use crate::Folder;

/// Invocation `i` stores `3 * i + 100`, and only those from 20 on then add 7000.
const COMPUTE: &str = "[compute shader]
#version 450
layout(local_size_x = 12) in;
layout(binding = 0) buffer Data { int step; int d[]; };
void main() {
    int i = int(gl_GlobalInvocationID.x);
    d[i] = step * i + 100;
    if (i >= 20) atomicAdd(d[i], 7000);
}
[test]
ssbo 0 100
ssbo 0 subdata int 0 3
compute 2 1 1
probe ssbo int 0 72 == 151
";

const DRAW: &str = "[require]
fbsize 8 8
[vertex shader passthrough]
[fragment shader]
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(gl_FragCoord.x * gl_FragCoord.y / 64.0, 0, 0, 1); }
[test]
draw rect -1 -1 2 2
probe rgba (5, 2) (0.215, 0, 0, 1)
";

const PASSED: &str = "1 passed, 0 failed, 0 skipped\n";

fn has_value(trace: &str, value: &str) -> bool {
    trace.lines().any(|line| line.ends_with(&format!(" = {value}")))
}

#[test]
fn a_capture_replays_with_the_same_trace() {
    let later = "ssbo 0 subdata int 0 1\ncompute 1 1 1\nprobe ssbo int 0 8 == 101\nprobe ssbo int 0 72 == 151\n";
    let only_cleared = "[test]\nclear color 0 1 0 1\nclear\nprobe rgba (1, 1) (0, 1, 0, 1)\n";
    for script in [COMPUTE, DRAW, &format!("{COMPUTE}{later}"), only_cleared] {
        let folder = Folder::new();
        let trace = folder.write("s", script).tepui("test s --capture out/s --trace").quiet();
        assert!(trace.ends_with(PASSED));
        assert_eq!(folder.tepui("replay out/s/capture.json").quiet(), PASSED);
        assert!(folder.tepui("replay out/s --trace").quiet().ends_with(&trace));
    }
}

#[test]
fn a_capture_expects_what_was_probed_and_has_a_version() {
    let folder = Folder::new();
    folder.write("s", COMPUTE).tepui("test s --capture .").quiet();
    let capture = folder.text("capture.json");
    folder.write("capture.json", capture.replace("[151]", "[152]"));
    folder.tepui("replay .").says(1, &["line 14[0]", "expected 152, found 151"]);
    folder.write("capture.json", capture.replace("\"version\":1", "\"version\":2"));
    folder.tepui("replay .").says(1, &["version 2"]);
    folder.tepui("test s s --capture .").says(2, &["one script"]);
}

#[test]
fn a_trace_shows_packets_threads_and_values() {
    let trace = Folder::new().write("s", COMPUTE).tepui("test s --trace --simd 8").quiet();
    for part in [
        ": PIPELINE_SELECT pipeline_selection=Gpgpu",
        "compute thread 1 of work group [1, 0, 0] starts on channels 0xf\n",
        " = 124 127 130 133 - - - -\n",
    ] {
        assert!(trace.contains(part), "`{part}` is not in:\n{trace}");
    }
}

#[test]
fn a_trace_narrows_to_one_invocation() {
    let folder = Folder::new();
    for simd in [8, 16, 32] {
        let trace = |number| {
            folder.write("s", COMPUTE).tepui(&format!("test s --simd {simd} --trace --invocation {number}")).quiet()
        };
        let (early, late) = (trace(17), trace(22));
        assert_eq!(early.matches(" starts on ").count(), 1);
        assert!(has_value(&early, "151") && has_value(&late, "166") && !has_value(&early, "166"), "{early}");
        assert!(early.matches("send").count() < late.matches("send").count(), "{early}{late}");
        assert!(!trace(24).contains("thread "));
    }
    folder.tepui("test s --invocation 1").says(2, &["--trace"]);
}

#[test]
fn a_trace_narrows_to_one_pixel_vertex_or_primitive() {
    let folder = Folder::new();
    let trace = folder.write("s", DRAW).tepui("test s --trace --pixel 5,2").quiet();
    assert!(has_value(&trace, "0.21484375") && !trace.contains("vertex thread"), "{trace}");
    let trace = folder.tepui("test s --trace --vertex 3").quiet();
    assert!(trace.contains("starts on channels 0x8\n") && !trace.contains("pixel thread"), "{trace}");

    let stage = "[geometry shader]\n#version 450
        layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }\n[test]";
    let trace = folder.write("s", DRAW.replace("[test]", stage)).tepui("test s --trace --primitive 1").quiet();
    assert!(trace.contains("primitive 0 starts on channels 0x2\n"), "{trace}");
}
