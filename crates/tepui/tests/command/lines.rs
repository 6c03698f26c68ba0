//! `--lines`, and the markup of `--emit html`. The suite `page` opens that in a browser.

use crate::Folder;

const MAIN: &str = "#version 450
layout(location = 0) in float x;
layout(location = 0) out float y;
#include \"wave.glsl\"
float far(float);
void main() {
    y = exp2(wave(x));
    while (y > 1)
        y = far(y);
}";
const WAVE: &str = "\u{feff}float wave(float x) {\r\n\treturn sin(x); // é \\ \x1b\r\n}";
const FAR: &str = "#version 450\n\nfloat far(float y) { return log2(y); }";

/// The comment above the first row that has `code`.
#[track_caller]
fn quote_of<'a>(listing: &'a str, code: &str) -> &'a str {
    let before = listing.split_once(code).unwrap_or_else(|| panic!("no `{code}` in\n{listing}")).0;
    before.lines().rev().find_map(|row| row.strip_prefix("// ").or(row.strip_prefix("; "))).unwrap_or_default()
}

fn without_comments(listing: &str) -> Vec<&str> {
    listing.lines().filter(|row| !row.starts_with(['/', ';'])).collect()
}

#[test]
fn lines_survive_including_linking_and_inlining() {
    let folder = Folder::new();
    folder.write("main.frag", MAIN).write("wave.glsl", WAVE).write("far.frag", FAR);
    for flags in ["", "-O0", "--dialect opengl"] {
        let listing = folder.tepui(&format!("compile main.frag far.frag --lines {flags}")).quiet();
        assert_eq!(quote_of(&listing, "math.sin"), "wave.glsl:2: return sin(x); // é \\");
        assert_eq!(quote_of(&listing, "math.exp"), "main.frag:7: y = exp2(wave(x));");
        assert_eq!(quote_of(&listing, " while (1"), "main.frag:8: while (y > 1)");
        assert_eq!(quote_of(&listing, "math.log"), "far.frag:3: float far(float y) { return log2(y); }");
    }
    assert!(
        quote_of(&folder.tepui("compile main.frag far.frag -g --emit ir").quiet(), "fsin").starts_with("wave.glsl:2")
    );
}

#[test]
fn lines_change_no_instruction() {
    let folder = Folder::new();
    folder.write("double.tgsi", "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nADD OUT[0], IN[0], IN[0]\nEND\n");
    for (files, code, quote) in [
        ("lit.vert lit.frag", "sample of", "lit.frag:16: vec4 texel"),
        ("blur.comp", "ld_lz", "blur.comp:19: row[i] ="),
        ("vignette.wgsl", "math.sqt", "vignette.wgsl:23: let off_centre"),
        ("double.tgsi", "r2", "double.tgsi:"),
    ] {
        let [plain, quoted] = ["", "--lines"].map(|flag| folder.tepui(&format!("compile {files} {flag}")).quiet());
        assert_eq!(without_comments(&plain), without_comments(&quoted));
        assert!(quote_of(&quoted, code).starts_with(quote), "{quoted}");
    }
    folder.tepui("compile blur.comp --lines --emit bin").says(2, &["--lines"]);
}

#[test]
fn a_module_without_debug_information_is_listed_with_a_note() {
    let folder = Folder::new();
    folder.write("bare.spv", folder.spirv("blur.comp", tepui::Stage::Compute));
    assert_eq!(
        folder.tepui("compile bare.spv -g").says(0, &["no source lines"]),
        folder.tepui("compile bare.spv").quiet()
    );
    assert!(folder.tepui("compile bare.spv --emit html").says(0, &["no source lines"]).contains("glslangValidator -g"));
}

#[test]
fn a_page_has_every_stage_and_keeps_text_as_text() {
    let folder = Folder::new();
    folder.write("<b>.frag", folder.text("lit.frag") + "// </code><script>alert(1)</script> &amp;");
    let page = folder.tepui("compile lit.vert <b>.frag --emit html").quiet();
    assert!(page.contains("// &lt;/code&gt;&lt;script&gt;alert(1)&lt;/script&gt; &amp;amp;"));
    assert!(page.contains("<title>lit.vert, &lt;b&gt;.frag</title>"));
    assert_eq!([page.matches("<script").count(), page.matches("<section").count()], [1, 2]);
    assert!(!page.contains("src=") && !page.contains("http:") && !page.contains("https:"));
}
