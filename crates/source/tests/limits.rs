//! Short sources that would keep glslang busy for hours are refused.

#![cfg(target_os = "linux")]

use tepui_source::limits::SOURCE_BYTES;
use tepui_source::{Error, Options, Source, Stage, compile_any_dialect};

fn compile(body: &str, options: &Options) -> Result<(), Error> {
    let text = format!("#version 450\nlayout(binding = 0) buffer B {{ float x[]; }};\n{body}");
    compile_any_dialect(&[Source { stage: Stage::Compute, name: "a.comp", first_line: 1, text: &text }], options)
        .map(drop)
}

#[track_caller]
fn past_a_limit(body: &str, options: &Options, part: &str) {
    let error = compile(body, options).unwrap_err();
    assert!(error.is_limit && error.message.contains(part), "{error}");
}

/// `@` counts from 0, and `$` from 1.
fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('@', &n.to_string()).replace('$', &(n + 1).to_string())).collect()
}

#[test]
fn macros_that_double() {
    let macros = format!("#define A0 x[0] += 1;\n{}", repeated(60, "#define A$ A@ A@\n"));
    compile(&format!("{macros} void main() {{ A8 }}"), &Options::default()).unwrap();
    past_a_limit(&format!("{macros} void main() {{ A60 }}"), &Options::default(), "a.comp: glslang is past the limit");
}

#[test]
fn types_and_constants_that_double() {
    let types = format!("struct S0 {{ float a; }}; {} S50 s, t;", repeated(50, "struct S$ { S@ a, b; };"));
    past_a_limit(&format!("{types} void main() {{ s = t; }}"), &Options::default(), "processor time");
    let array = |n: usize| format!("const float c{n}{} = {{ c{}, c{1} }};", "[2]".repeat(n), n - 1);
    let constants: String = (1..40).map(array).collect();
    past_a_limit(&format!("const float c0 = 1; {constants}"), &Options::default(), "glslang is past the limit");
}

#[test]
fn deep_nesting() {
    let nested = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    past_a_limit(&format!("void main() {{ x[0] = {}; }}", nested(20_000)), &Options::default(), "nesting is past");
    past_a_limit(&format!("#if {}\n#endif", nested(500_000)), &Options::default(), "ran out of stack");
}

#[test]
fn long_sources_and_includes_that_double() {
    past_a_limit(&" ".repeat(SOURCE_BYTES), &Options::default(), "1048576 bytes");
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    (0..40).for_each(|n| write(&format!("{n}.h"), &format!("#include <{}.h>\n", n + 1).repeat(2)));
    write("40.h", "");
    write("long.h", &" ".repeat(SOURCE_BYTES / 2));
    let options = Options { include_folders: Some(&[folder.path().into()]), ..Options::default() };
    past_a_limit("#include <0.h>\n", &options, "4096 included files");
    past_a_limit("#include <long.h>\n#include <long.h>\n", &options, "with what it includes");
}
