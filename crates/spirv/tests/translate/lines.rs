//! Source lines, from both kinds of debug information.

use crate::assemble::compute;
use crate::harness::translated;
use tepui_spirv::Options;

const DEBUG: &str = r#"%debug = ExtInstImport "NonSemantic.Shader.DebugInfo.100";"#;

/// Each arithmetic op with `FILE=TEXT:LINE`.
fn lines(declarations: &str, body: &str, functions: &str) -> Vec<String> {
    let module = compute(declarations, body, functions);
    let shader = translated(&module, &Options { lines: true, ..Options::default() });
    let plain = translated(&module, &Options::default());
    assert_eq!(shader.to_string(), plain.to_string());
    assert!(plain.sources.is_empty() && plain.func.body.iter().all(|&value| plain.func[value].line.is_none()));
    let described = |&value| {
        let place = shader.func[value].line.map(|line| (&shader.sources[line.file()], line.number()));
        let place = place.map(|(file, number)| format!(" {}={}:{number}", file.name, file.text));
        Some(format!("{}{}", shader.func.alu(value)?.0.name(), place.unwrap_or_default()))
    };
    shader.func.body.iter().filter_map(described).collect()
}

#[test]
fn a_call_returns_to_its_own_line() {
    let found = lines(
        r#"%a = String "a"; %b = String "b"; Source 2 450 %a "te"; SourceContinued "xt"; %f = TypeFunction %uint %uint"#,
        "Line %a 7 0; %called = FunctionCall %uint %square %i; %result = BitwiseXor %uint %called %i; NoLine",
        "%square = Function %uint 0 %f; %x = FunctionParameter %uint; %start = Label; Line %b 2 0
         %product = IMul %uint %x %x; ReturnValue %product; FunctionEnd",
    );
    assert_eq!(found, ["imul b=:2", "xor a=text:7", "shl"]);
}

#[test]
fn the_extended_set_says_the_same() {
    let found = lines(
        &format!(
            r#"{DEBUG} %name = String "a"; %first = String "te"; %second = String "xt"
            %file = ExtInst %void %debug 35 %name %first; %more = ExtInst %void %debug 102 %second"#
        ),
        "%l = ExtInst %void %debug 103 %file %3 %3 %0 %0; %result = IMul %uint %i %i; %n = ExtInst %void %debug 104",
        "",
    );
    assert_eq!(found, ["imul a=text:3", "shl"]);
}

#[test]
fn broken_debug_information_only_loses_lines() {
    let found = lines(
        &format!(r#"{DEBUG} SourceContinued "x"; %name = String "a"; %file = ExtInst %void %debug 35 %void %bool"#),
        "Line %void 1 0; %a = IMul %uint %i %i; Line %name 4294967295 0; %b = BitwiseXor %uint %a %i
         %l = ExtInst %void %debug 103 %name %i; %m = ExtInst %void %debug 103; %result = IMul %uint %b %b",
        "",
    );
    assert_eq!(found, ["imul", "xor", "imul", "shl"]);
}
