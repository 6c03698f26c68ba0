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
