//! `asm`, `disasm`, `check`, `explain` and `targets`.

use crate::{Folder, Run};

const NARROWING: &str = "mov (8) r10.0<1>:w r11.0<8;8,1>:d";

#[test]
fn code_survives_a_trip_through_text() {
    let folder = Folder::new();
    for (target, end) in
        [("skl", "send (8) null r127 0x7 0x02000010"), ("adl", "send.ts (8) null r127 null 0 0x02000000")]
    {
        folder.write(
            "a.asm",
            format!("top: add (8) r1:f r2<8;8,1>:f r3<8;8,1>:f\r\n(f0.0) while (8) top\r\n(W) {end} {{EOT}}"),
        );
        let run = |arguments: &str| folder.tepui(&format!("{arguments} --target {target}")).quiet();
        run("asm a.asm --compact -o a.bin");
        folder.write("b.asm", run("disasm a.bin"));
        run("asm b.asm -o b.bin");
        assert_eq!((folder.read("b.bin"), folder.read("a.bin").len()), (folder.read("a.bin"), 8 + 16 + 16));
        assert!(folder.text("b.asm").contains("// end of thread"));
        assert_eq!(run("check --whole a.bin b.asm"), "a.bin: 3 legal instructions\nb.asm: 3 legal instructions\n");
    }
}

#[test]
fn a_refusal_points_at_the_operand_and_proposes_legal_code() {
    let folder = Folder::new();
    folder.write("bad.asm", format!("nop\n{NARROWING}\n")).write("good.asm", "nop");
    let advice = ["`dst-stride-not-size-ratio`", "^^^^^^^^^^", "mov (8|M0) r12.0<2>:w r11.0<8;8,1>:d", "volume 9"];
    let out = folder.tepui("check bad.asm good.asm").says(1, &[&advice[..], &["bad.asm:2:9"]].concat());
    assert!(out.starts_with("good.asm: 1 legal instruction; not a whole kernel"));
    folder.tepui("asm bad.asm -o bad.bin").quiet();
    folder.tepui("check bad.bin").says(1, &[&advice[..], &["instruction 1 (byte 0x10)"]].concat());
    folder.tepui("check --whole good.asm").says(1, &["runs-off-the-end"]);
}

#[test]
fn bad_input_leaves_the_output_alone() {
    let folder = Folder::new();
    folder
        .write("out", "old")
        .write("typo.asm", "nop\nmvo (8) r1:f r2:f")
        .write("empty.asm", "// nothing")
        .write("cut.bin", [1; 12]);
    folder.tepui("asm typo.asm -o out").says(1, &["typo.asm:2:1", "expected an opcode"]);
    folder.tepui("asm empty.asm -o out").says(1, &["no instruction"]);
    folder.tepui("disasm cut.bin -o out").says(1, &["cut.bin", "ends in the middle"]);
    assert_eq!(folder.text("out"), "old");
}

#[test]
fn explain_takes_an_instruction_or_a_rule() {
    let explain = |subject| {
        let folder = Folder::new();
        let mut command = folder.tepui_command("explain");
        command.arg(subject);
        Run::of(command)
    };
    let picture = explain(NARROWING).quiet();
    assert!(picture.contains("r10   [0 ][1 ]") && picture.contains("Illegal: the destination"), "{picture}");
    assert!(explain("packed-byte-dst").quiet().contains("illegal on skl:\n    add (8)"));
    explain("mov (8) r1:f").says(1, &["expected a register"]);
}

#[test]
fn targets_are_listed_and_others_refused() {
    let folder = Folder::new();
    assert!(folder.tepui("targets").quiet().contains("skl\n    Skylake"));
    folder.tepui("disasm --target glk any.bin").says(2, &["Gemini Lake is not supported"]);
    folder.tepui("disasm --target icl any.bin").says(2, &["bdw, skl and tgl"]);
}
