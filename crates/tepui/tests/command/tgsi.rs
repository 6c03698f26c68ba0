//! TGSI into and out of the command, and the instructions that bit operations and carries become.

use super::Folder;

const SWITCH: &str = "FRAG\nDCL IN[0], COLOR, COLOR\nDCL OUT[0], COLOR\nDCL CONST[2][0]\nIMM INT32 {1, 0, 0, 0}\n\
    SWITCH CONST[2][0].y\nCASE IMM[0].x\nKILL\nENDSWITCH\nNRM OUT[0], IN[0]\nEND\n";

fn compute(statements: &str) -> String {
    format!(
        "#version 450\nlayout(local_size_x = 8) in;\nlayout(binding = 0) buffer Data {{ uvec4 data[]; }};\nvoid main() {{\n\
         uvec4 v = data[gl_LocalInvocationIndex];\nuint a = v.x, b = v.y, s = 0, c = 0;\n{statements}\n\
         data[gl_LocalInvocationIndex].xy = uvec2(s, c);\n}}\n"
    )
}

#[track_caller]
fn selects(folder: &Folder, file: &str, wanted: &[&str], unwanted: &str) {
    let assembly = folder.tepui(&format!("compile {file} --simd 8 --verify")).quiet();
    let has = |opcode: &&str| assembly.split_whitespace().any(|word| word == *opcode);
    assert!(wanted.iter().all(has) && !has(&unwanted), "{}\n{assembly}", folder.text(file));
}

#[test]
fn a_carry_or_a_borrow_takes_no_comparison() {
    let folder = Folder::new();
    let cases = [
        ("s = a + b; c = uint(s < a);", "addc"),
        ("s = a + b; c = uint(s < b);", "addc"),
        ("s = b + a; c = a > s ? 1 : 0;", "addc"),
        ("s = a + b; c = s >= a ? 0 : 1;", "addc"),
        ("s = a + b; c = v.z; if (s < a) c++;", "addc"),
        ("s = uaddCarry(a, b, c);", "addc"),
        ("s = a - b; c = uint(s > a);", "subb"),
        ("s = a - b; c = uint(a < b);", "subb"),
        ("c = uint(b > a); s = a - b;", "subb"),
        ("s = usubBorrow(a, b, c);", "subb"),
        ("uint t = a + b; s = t + v.z; c = uint(t < a || s < t);", "addc"),
        ("uint t = a - b; s = t - v.z; c = uint(a < b || t < v.z);", "subb"),
    ];
    for (statements, opcode) in cases {
        folder.write("carry.comp", compute(statements));
        selects(&folder, "carry.comp", &[opcode], "cmp");
        folder.tepui("compile carry.comp --emit tgsi -o carry.tgsi").says(0, &["BUFFER[0] = "]);
        assert!(folder.text("carry.tgsi").contains("USLT"));
        selects(&folder, "carry.tgsi", &[opcode], "cmp");
    }
}

#[test]
fn bit_operations_are_the_hardware_s_unless_constants_make_them_shifts() {
    let folder = Folder::new();
    let cases: [(&str, &[&str], &str); 7] = [
        ("s = bitfieldExtract(a, int(b), int(v.z));", &["bfe"], "and"),
        ("s = bitfieldInsert(a, b, int(v.z), int(v.w));", &["bfi1", "bfi2"], "or"),
        ("s = bitfieldReverse(a); c = bitCount(b);", &["bfrev", "cbit"], "cmp"),
        ("s = findLSB(a);", &["fbl"], "cmp"),
        ("s = findMSB(a);", &["lzd"], "cmp"),
        ("s = findMSB(int(a));", &["fbh"], "cmp"),
        ("s = bitfieldExtract(a, 24, 8);", &["shr"], "bfe"),
    ];
    for (statements, wanted, unwanted) in cases {
        selects(folder.write("bits.comp", compute(statements)), "bits.comp", wanted, unwanted);
    }
}

#[test]
fn the_example_becomes_vector_instructions_and_a_report() {
    let folder = Folder::new();
    let report = [
        "IN[2] = attribute vertex_uv (location 2)",
        "CONST[0][] = the push constants",
        "SAMP[0] = albedo (set 0, binding 1)",
    ];
    let text = folder.tepui("compile lit.vert lit.frag --emit tgsi").says(0, &report);
    let instructions = text.lines().filter(|line| line.contains(": ")).count();
    assert!(instructions <= 18 && text.contains("DP3") && text.contains("DCL TEMP[0..1]"), "{text}");

    folder.tepui("compile lit.vert lit.frag --emit tokens -o lit.tokens").says(0, &report);
    assert_eq!(folder.tepui("compile lit.tokens --emit tgsi").quiet(), text);
    assert_eq!(folder.write("lit.tgsi", text).tepui("check lit.tgsi lit.tokens").quiet().lines().count(), 2);
    assert_eq!(folder.tepui("compile lit.tgsi").quiet(), folder.tepui("compile lit.tokens").quiet());
    assert!(folder.tepui("stats lit.tgsi --format tsv").quiet().contains("frag"));
}

#[test]
fn loose_uniforms_are_reported_one_by_one() {
    let text = "uniform vec3 tint; uniform float gain; void main() { gl_FragColor = vec4(tint, gain); }";
    Folder::new()
        .write("a.frag", text)
        .tepui("compile a.frag --emit tgsi")
        .says(0, &["CONST[1][0].x = tint", "= gain"]);
}

#[test]
fn what_virglrenderer_lacks_is_replaced_and_the_registers_stay() {
    let folder = Folder::new();
    let text =
        folder.write("a.tgsi", SWITCH).tepui("compile a.tgsi --emit tgsi").says(0, &["rebuilt without NRM, SWITCH"]);
    assert!(
        text.contains("DCL IN[0], COLOR, COLOR") && text.contains("CONST[2][0].yyyy") && !text.contains("SWITCH"),
        "{text}"
    );
    assert!(folder.tepui("compile a.tgsi -O0 --emit tgsi").says(0, &["lacks: SWITCH, NRM"]).contains("  0: SWITCH"));
}

#[test]
fn faults_are_shown_in_place() {
    let folder = Folder::new();
    folder.write("a.tgsi", SWITCH.replace("IN[0]\n", "IN[1]\n").replace("KILL", "KILL_IF TEMP[0]"));
    folder
        .tepui("check a.tgsi")
        .says(1, &["TEMP[0] is not declared", "a.tgsi:8:", "IN[1] is not declared", "a.tgsi:10:"]);
    folder.tepui("compile lit.vert --emit tokens -o a.tokens").says(0, &[]);
    folder.write("cut.tokens", &folder.read("a.tokens")[..22]);
    folder.tepui("compile cut.tokens").says(1, &["cut.tokens: offset 16: the tokens are cut off after 22 bytes"]);
    folder.write(
        "sum.comp",
        compute("s = subgroupAdd(a);").replacen('\n', "\n#extension GL_KHR_shader_subgroup_arithmetic : require\n", 1),
    );
    folder.tepui("compile sum.comp --emit tgsi").says(1, &["TGSI cannot express subgroup reductions"]);
}
