use crate::{CHECKOUT, Folder, Run};
use std::fs;
use std::path::Path;
use tepui::Stage;

/// As long as the name that it replaces, and wrong in C and Rust unless escaped.
const ODD_NAME: &str = "é\"\\??/*/\n1";

/// Has `odd.spv`, a fragment shader whose texture has that name.
fn folder() -> Folder {
    let folder = Folder::new();
    let plain = "n".repeat(ODD_NAME.len());
    let mut spirv =
        folder.write("n.frag", folder.text("lit.frag").replace("albedo", &plain)).spirv("n.frag", Stage::Fragment);
    let at = spirv.windows(plain.len()).position(|bytes| bytes == plain.as_bytes()).unwrap();
    spirv[at..][..plain.len()].copy_from_slice(ODD_NAME.as_bytes());
    folder.write("odd.spv", spirv);
    folder
}

/// The texture's name, the fragment shader's code and the first word of state.
fn expected(folder: &Folder) -> String {
    let json = folder.tepui("compile lit.vert odd.spv --emit json").json();
    format!("{ODD_NAME} {} {}", json["programs"][1]["code"].as_str().unwrap(), json["state"][0]["words"][0])
}

#[test]
fn the_c_header_builds_and_agrees_with_the_json() {
    let folder = folder();
    folder.tepui("compile lit.vert odd.spv --emit c -o 3d-lit.h").quiet();
    folder.tepui("compile blur.comp --emit c -o unused.h").quiet();
    let main = r#"#include "3d-lit.h"
        #include "unused.h"
        #include <stdio.h>
        int main(void) {
            const struct tepui_program *fragment = &shader3d_lit_pipeline.programs[1];
            printf("%s ", fragment->samplers[0].name);
            for (uint32_t i = 0; i < fragment->code_count; i++) printf("%02x", fragment->code[i]);
            printf(" %lu", (unsigned long)shader3d_lit_pipeline.state[0].words[0]);
            return fragment->stage != TEPUI_STAGE_FRAGMENT || fragment->compute;
        }
    "#;
    Run::of(folder.write("main.c", main).command("cc", "-std=c99 -pedantic -Wall -Wextra main.c -o main")).quiet();
    assert_eq!(Run::of(folder.command(folder.path("main"), "")).quiet(), expected(&folder));
}

#[test]
fn a_name_may_be_longer_than_a_c_string() {
    let (folder, name) = (Folder::new(), "é".repeat(3000));
    let mut spirv = folder.spirv("lit.frag", Stage::Fragment);
    // An `OpName` is a word of length and opcode, an id, and the name with one to four zeros.
    let at = spirv.windows(8).position(|bytes| bytes == b"albedo\0\0").unwrap();
    spirv.splice(at..at + 8, name.bytes().chain([0; 4]));
    spirv[at - 6..at - 4].copy_from_slice(&(3 + name.len() as u16 / 4).to_le_bytes());
    folder.write("long.spv", spirv).tepui("compile long.spv --emit c -o long.h").quiet();
    let main = r#"#include "long.h"
        #include "long.h"
        #include <stdio.h>
        int main(void) { return fputs(long_pipeline.programs[0].samplers[0].name, stdout) < 0; }
    "#;
    Run::of(folder.write("main.c", main).command("cc", "-std=c99 -pedantic -Wall -Wextra main.c -o main")).quiet();
    assert_eq!(Run::of(folder.command(folder.path("main"), "")).quiet(), name);
}

#[test]
fn the_rust_module_builds_and_agrees_with_the_json() {
    let folder = folder();
    folder.tepui("compile lit.vert odd.spv --emit rust -o lit.rs").quiet();
    let main = r#"mod lit { include!("lit.rs"); }
        fn main() {
            let fragment = &lit::PIPELINE.programs[1];
            assert_eq!(fragment.stage, lit::Stage::Fragment);
            let code: String = fragment.code.iter().map(|byte| format!("{byte:02x}")).collect();
            print!("{} {code} {}", fragment.samplers[0].name, lit::PIPELINE.state[0].words[0]);
        }"#;
    Run::of(folder.write("main.rs", main).command("rustc", "--edition 2021 main.rs")).quiet();
    assert_eq!(Run::of(folder.command(folder.path("main"), "")).quiet(), expected(&folder));
}

#[test]
fn the_json_tells_where_each_kernel_is_in_the_binary() {
    let folder = Folder::new();
    folder.tepui("compile lit.vert lit.frag --emit bin -o lit.bin").says(0, &["--emit json"]);
    folder
        .write("pipelines.tsv", "name\tshaders\nlit\tlit.vert lit.frag")
        .tepui("stats pipelines.tsv --kernels .")
        .quiet();
    let fragment = &folder.tepui("compile lit.vert lit.frag --emit json").json()["programs"][1];
    let number = |value: &serde_json::Value| value.as_u64().unwrap() as usize;
    let kernel = fragment["kernels"].as_array().unwrap().last().unwrap();
    let start = number(&fragment["binary_offset_bytes"]) + number(&kernel["offset_bytes"]);
    let alone = folder.read(&format!("lit.frag.simd{}.bin", kernel["simd"]));
    assert_eq!(folder.read("lit.bin")[start..][..number(&kernel["size_bytes"])], alone);
}

#[test]
fn the_urb_s_entries_hold_the_vertices() {
    let programs = &Folder::new().tepui("compile lit.vert lit.frag --emit json").json()["programs"];
    let (urb, vertex_bytes) = (&programs[0]["urb"], programs[0]["vertex"]["output"]["size_bytes"].as_u64().unwrap());
    assert_eq!(urb["entry_bytes"], vertex_bytes.next_multiple_of(64));
    assert!(urb["offset_kib"] == 32 && urb["entries"].as_u64() >= Some(64) && programs[1]["urb"].is_null());
}

#[test]
fn the_published_schema_is_current() {
    let path = Path::new(CHECKOUT).join("docs/pipeline.schema.json");
    if std::env::var_os("TEPUI_REFRESH").is_some() {
        fs::write(&path, tepui::json_schema()).unwrap();
    }
    let published = fs::read_to_string(path).unwrap();
    assert!(
        published.lines().eq(tepui::json_schema().lines()),
        "the schema is out of date: run this test with TEPUI_REFRESH=1"
    );
}
