//! WGSL as input. `tests/scripts` runs it.

use crate::{Folder, Run};
use std::fs::File;

const KERNELS: &str = "@id(7) override step: u32;
override count = 1;
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(64) fn clear(@builtin(local_invocation_index) i: u32) { x[i] = 0; }
@compute @workgroup_size(64) fn add(@builtin(local_invocation_index) i: u32) { x[i] += step * u32(count); }";

#[test]
fn one_file_is_a_pipeline_however_it_is_saved_or_given() {
    let folder = Folder::new();
    let assembly = folder.tepui("compile vignette.wgsl").quiet();
    assert!(assembly.starts_with("// vertex shader") && assembly.contains("\n// fragment shader"));
    assert!(!folder.tepui("compile vignette.wgsl --entry shade").quiet().contains("// vertex"));
    assert!(folder.tepui("verify vignette.wgsl").quiet().ends_with(" 0 differ\n"));

    folder.write("windows", format!("\u{feff}// é\n{}", folder.text("vignette.wgsl")).replace('\n', "\r\n"));
    let mut piped = folder.tepui_command("compile -");
    piped.stdin(File::open(folder.path("windows")).unwrap());
    assert_eq!(Run::of(piped).quiet(), assembly);
}

#[test]
fn overrides_are_set_by_id_or_by_name() {
    let folder = Folder::new();
    let ir = |flags: &str| folder.write("k.wgsl", KERNELS).tepui(&format!("compile k.wgsl --emit ir {flags}"));
    ir("--entry clear").quiet();
    for flags in ["--spec 7=111 --spec count=3", "--spec step=1 --spec step=0x14d --spec 99=1"] {
        assert!(ir(&format!("--entry add {flags}")).quiet().contains(", 333\n"));
    }
    ir("--entry add").says(1, &["override `7` has no default", "k.wgsl:1"]);
    ir("--entry add --spec 7=1 --spec count=0.5").says(1, &["does not fit", "k.wgsl:2"]);
    ir("--entry add --spec 7=1 --spec cuont=2").says(1, &["no WGSL override is named `cuont`"]);
    ir("--spec 7=1").says(1, &["choose among", "`clear` (compute), `add` (compute)"]);
}

#[test]
fn rival_entry_points_are_measured_one_by_one() {
    let json = Folder::new().write("k.wgsl", KERNELS).tepui("stats k.wgsl --spec 7=2 --format json").json();
    let kernels = json["kernels"].as_array().unwrap();
    assert_eq!([&kernels[0]["pipeline"], &kernels[1]["pipeline"]], ["k.wgsl:clear", "k.wgsl:add"]);
    assert_eq!(kernels[0]["sends"].as_u64().unwrap() + 1, kernels[1]["sends"]);
}

#[test]
fn errors_show_their_line() {
    let folder = Folder::new();
    for (line, message) in [
        ("fn f() { let a = é; }", "no definition in scope for identifier: `é`"),
        ("fn f() -> u32 { if true { return 1; } else { return 1f; } }", "u32"),
        ("fn f() { break; }", "outside of a `loop`"),
        ("@vertex fn f(@location(0) a: f32) {}", "position"),
    ] {
        folder.write("bad.wgsl", format!("// first\n\n{line}\n"));
        folder.tepui("compile bad.wgsl").says(1, &["bad.wgsl:3", line, message]);
    }
}
