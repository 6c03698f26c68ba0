//! The parser and the verifier, on text.

use tepui_ir::{Shader, verify};

const EVERYTHING: &str = r#"shader fragment
push_bytes 16
floats flush_denormals=[true false false]
fragment early_tests depth=greater
resource 0 "a \22;café\22;" combined_sampler[cube float arrayed] set=1 binding=2 count=none
resource 1 "" storage_image[d2 uint uint bits=[8 8 0 0]]
local 0 64
data 01 ff
input "uv" location[1] float component=2 components=2 width=16
%0:32 = interpolate[location[1] 2 at_offset perspective] 0, 0x3e800000
%1:32x4 = texture[gather[1] cube 0 0 arrayed] 0, 0, %0, %0, %0, undef
%2:32 = extract[3] %1
%3:16 = fconvert %2
%4:16 = exact ffma %3, -0.5:16, 0x7c00:16
rolled loop
  %5:64 = phi -1:64, %6
  %6:64 = fadd %5, 1e300:64
  break true
end_loop
%7:32 = subgroup[reduce[imin 4]] %2
store_output[location[0] 0] 0, 0, %7
"#;

#[test]
fn text_parses_back_however_it_was_saved() {
    let untidy =
        format!("\u{feff}; naïve\r\n\r\n{}", EVERYTHING.replace("  ", "\t").replace('\n', " ; é\r\n").trim_end());
    for text in [EVERYTHING, &untidy] {
        let shader: Shader = text.parse().unwrap();
        verify(&shader).unwrap();
        assert_eq!(shader.to_string(), EVERYTHING);
    }
}

#[test]
fn cut_text_is_refused_without_a_panic() {
    let cuts = EVERYTHING.char_indices().map(|(end, _)| &EVERYTHING[..end]);
    let refused = cuts.filter(|text| !text.parse::<Shader>().is_ok_and(|shader| verify(&shader).is_ok()));
    assert!(refused.count() > EVERYTHING.len() / 2);
}

#[test]
fn mistakes_are_named() {
    for (body, message) in [
        ("%a:32 = iadd %b, 1", "line 2: `%b` is not defined"),
        ("%a:32 = plus 1, 2", "line 2: expected an op, found `plus`"),
        ("%a:8 = not 256:8", "line 2: `256` is no operand of 8 bits"),
        ("%a:32 = not 1\n%a:32 = not 1", "line 3: expected a new name, found `%a`"),
        ("%a:32 = iadd 1, 2:16", "`%0:32 = iadd 1, 2:16` (instruction 0): wrong number or widths of operands"),
        ("%a:1 = iadd true, true", "this op takes no 1-bit operands"),
        ("if true\nend_if", "this bracket closes nothing"),
        ("loop", "this bracket is never closed"),
        ("break true", "a break must be inside a loop"),
        ("loop\nbreak true\nend_loop\n%a:32 = phi 1, 2", "a phi needs one operand for each way to reach it"),
        ("if true\n%a:32 = not 1\nelse\nend_if\n%b:32 = not %a", "an operand is not visible here"),
        ("if true\n%a:32 = not 1\nelse\nend_if\n%b:32 = phi 1, %a", "an operand is not visible here"),
        ("loop\nbreak true\n%a:32 = not 1\nend_loop\n%b:32 = phi %a", "an operand is not visible here"),
        ("%a:32 = load[storage[0]] 0, 0", "no such resource"),
        ("%a:32x2 = load[push] 0, 0\n%b:32 = not %a", "an operand is not a scalar"),
        ("if true\nstore_output[position 0] 0, 0, 1\nelse\nend_if", "outputs are stored outside all control flow"),
        ("store_output[position 0] 0, 0, 1:16", "an input or output has 32 bits"),
        ("demote true", "this stage does not have this op"),
    ] {
        let found = match format!("shader vertex\n{body}").parse::<Shader>() {
            Ok(shader) => verify(&shader).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(found.ends_with(message), "{body}: {found}");
    }
}
