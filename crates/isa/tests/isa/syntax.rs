use tepui_isa::{Assembly, Compaction, Inst, Kernel, Opcode, Target, encode, encode_kernel, explain};

use crate::{SKL, inst, kernel, kernel_for};

/// Instructions of ours, and the bits that `iga64` makes of them.
const ENCODINGS: &[(&str, u128)] = &[
    ("mov (8|M0) r10.0<2>:hf r11.0<8;8,1>:f", 0x00000000_008d0160_41403b48_00600001),
    ("mov (8|M0) r10.0<1>:hf 1.5:hf", 0x3e003e00_00000000_21405f48_00600001),
    ("mov (4|M0) r10.0<1>:df 0.1:df", 0x3fb99999_9999999a_214056c8_00400001),
    ("mov (4|M0) r10.0<1>:q -5:q", 0xffffffff_fffffffb_21404f28_00400001),
    ("mov (8|M0) r10.0<1>:ud r[a0.2,-32]<1,0>:ud", 0x00000000_81e085e0_21400208_00600001),
    ("mov (1|M0) r10.0<1>:ud f1.1<0;1,0>:uw", 0x00000000_00000622_21401008_00000001),
    ("cmp (8|M0) (un)f1.1 null<1>:f r2.0<1;1,0>:f r3.0<1;1,0>:f", 0x00200060_3a200040_20003ae3_09600010),
    ("addc (8|M0) r1.0<1>:ud r2.0<1;1,0>:ud r3.0<1;1,0>:ud {AccWrEn}", 0x00200060_02200040_20200208_1060004e),
    ("math.fdiv (8|M0) r1.0<1>:f r2.0<1;1,0>:f r3.0<1;1,0>:f", 0x00200060_3a200040_20203ae8_09600038),
    ("mad (8|M0) r1.8<1>:hf r2.1<0;0>:hf r4.8<2;1>:hf r6.3<0>:hf", 0x418f2409_391021c9_019f2018_0060015b),
    ("mad (1|M0) r1.1<1>:df r2.1<0;0>:df r3.3<0;0>:df r4.2<0>:df", 0x01222007_3b8021dc_0118d800_0020015b),
    ("sends (16|M0) r1:ud r19 r3 0x2C a0.0 {EOT}", 0x80000000_00002260_00203018_0c800033),
    ("(W&f0.0) jmpi 144", 0x00000080_0e001400_34000004_00010020),
    ("wait n0.0<0;1,0>:ud", 0x00000000_00001200_32000000_00000030),
];

#[test]
fn text_and_bits_are_those_of_iga64() {
    for &(text, bits) in ENCODINGS {
        assert_eq!(encode(SKL, &inst(text)), Ok(bits), "{text}");
        assert_eq!(Kernel::decode(SKL, &bits.to_le_bytes()).unwrap().insts[0].to_string(), text);
    }
    let compacted = kernel("mov (8) r10:ud r2<8;8,1>:ud {Compacted}").encode(SKL).unwrap();
    assert_eq!(compacted, 0x00020a07_20004b01_u64.to_le_bytes());
}

#[test]
fn so_are_those_of_tiger_lake() {
    let encodings: [(&str, u128); 10] = [
        ("mov (8|M0) r10.0<1>:w 0x30201000:v", 0x30201000_00000000_0a054450_00030061),
        ("mov (8|M0) r10.0<1>:ud r[a0.2,-32]<1,0>:ud {Atomic}", 0x00000000_00f12f80_0a050221_00030061),
        ("mad (8|M0) r1.0<2>:hf r2.0<1;0>:hf r4.0<8;2>:hf r6.0<2>:hf", 0x06060406_09090204_01050198_0003005b),
        ("mad (8|M0) null<1>:d 3:w r4.1<0;0>:d -5:w", 0xfffb0424_06050003_0000c560_0003005b),
        ("(W&f0.0) jmpi 64", 0x00000040_00000000_00004000_81000020),
        ("else.b (8|M0) 32 32", 0x00000020_00000020_0000c002_00030024),
        ("sync.nop null {$3.src}", 0x00000000_00000000_00010000_00003301),
        ("sync.allwr 0xA", 0x0000000a_30000000_00014200_00000001),
        ("send.dcro (8|M0) r4 r2 null 0x12345000 0x02200004 {$1}", 0x10000000_9008020e_04143450_00034131),
        ("send.dc2 (8|M0) r4 r2 r3 a0.2 a0.0 {$1}", 0x00000304_40000204_04070200_00034131),
    ];
    for (text, bits) in encodings {
        assert_eq!(kernel_for(Target::Tgl, text).encode(Target::Tgl).unwrap(), bits.to_le_bytes(), "{text}");
        assert_eq!(Kernel::decode(Target::Tgl, &bits.to_le_bytes()).unwrap().insts[0].text(Target::Tgl), text);
    }
    assert_eq!(kernel_for(Target::Tgl, "sync.allwr ($1,$3)"), kernel_for(Target::Tgl, "sync.allwr 0xA"));
    let annotated = |options| Assembly::parse(Target::Tgl, &format!("mov (8) r1:f r2:f {options}"), Compaction::Marked);
    assert_eq!(annotated("{@3,$2.dst}").unwrap().kernel.insts[0].scoreboard.0, 0xb2);
    assert!(annotated("{@3,$2.src}").is_err() && annotated("{@8}").is_err() && annotated("{$16.dst}").is_err());
}

#[test]
fn immediates_keep_their_bits() {
    for (text, bits, printed) in [
        ("0.1:f", 0x3dcc_cccd, "0.1:f"),
        ("-0.0:f", 0x8000_0000, "-0.0:f"),
        ("1e+18:f", 0x5d5e_0b6b, "1e18:f"),
        ("0x4F000000:f", 0x4f00_0000, "2147483648.0:f"),
        ("-inf:f", 0xff80_0000, "-inf:f"),
        ("qnan(0x1):f", 0x7fc0_0001, "0x7FC00001:f"),
        ("-snan(0x1):hf", 0xfc01, "0xFC01:hf"),
        ("0.1:hf", 0x2e66, "0x2E66:hf"),
        ("0xffff:w", 0xffff, "-1:w"),
        ("-2147483648:d", 0x8000_0000, "-2147483648:d"),
        ("10:uw", 10, "0xA:uw"),
    ] {
        let src = inst(&format!("mov (1) r1:f {text}")).src[0];
        assert_eq!((src.imm, src.to_string().as_str()), (bits, printed));
    }
}

#[test]
fn a_listing_has_labels_and_explains_messages() {
    let text = "again: mov (8) r10:ud r2<8;8,1>:ud\n send (8) r12 r10 0xC 0x02106E03\n (f0.0) while (8) again";
    let kernel = Assembly::parse(SKL, text, Compaction::Automatic).unwrap().kernel;
    let expected = "\
L0:
        mov (8|M0)                r10.0<1>:ud         r2.0<8;8,1>:ud      {Compacted}
        send (8|M0)               r12        r10        0xC        0x02106E03 // untyped read x of surface 3, SIMD8; sends 1, returns 1
(f0.0)  while (8|M0)              L0
";
    assert_eq!(tepui_isa::Listing::new(SKL, &kernel).to_string(), expected);
    assert_eq!(crate::kernel(expected), kernel);
}

#[test]
fn compaction_shortens_jumps_and_spares_nop() {
    let copy = inst("mov (8) r10:ud r2<8;8,1>:ud");
    let code = encode_kernel(SKL, &[copy, copy, Inst::NOP, Inst::jump(Opcode::While, 8, -2, 0)]).unwrap();
    let found = Kernel::decode(SKL, &code).unwrap();
    assert_eq!(found.offsets, [0, 8, 16, 32, 48]);
    assert_eq!(found.insts[3].to_string(), "while (8|M0) -24");
}

#[test]
fn saved_files_read_like_clean_ones() {
    let saved = "\u{feff}/* caf\u{e9}\r\n */\ttop :\r\n\r\nmov\t( 8 )\u{a0}r1:F  r2:f // \u{fc}\r\nwhile (8) top";
    assert_eq!(kernel(saved), kernel("top:\nmov (8) r1:f r2:f\nwhile (8) top\n"));
}

#[test]
fn errors_point_at_their_cause() {
    for (text, place, message) in [
        ("nop\nmvo (8) r1:f r2:f", "mvo", "expected an opcode, found `mvo`"),
        ("mov (3) r1:f r2:f", "3", "expected 1, 2, 4, 8, 16 or 32 lanes"),
        ("mov (8) r1.8:f r2:f", "r1.8:f", "a register holds only 8 elements"),
        ("mov (8) r1:w 70000:w", "70000:w", "does not fit"),
        ("mov (8) r1:f 1:f", "1:f", "a float with a point"),
        ("add (8) r1:f r2:f\nnop", "", "before the end of the line"),
        ("mov (8) r1:f r2:f r3:f", "r3", "the end of the instruction"),
        ("mov (8) r1:f r2:f {EOT}", "EOT", "an option of this instruction"),
        ("while (8) nowhere", "nowhere", "there is no label"),
        ("a:\na:", "a:", "defined twice"),
        ("(f0.0) cmp (8) (eq)f1.0 null:f r1:f r2:f", "(eq)f1.0", "the same flag"),
        ("mov (8) r1.1:f 0.1:f {Compacted}", "mov (8) r1.1:f 0.1:f {Compacted}", "compacted form cannot be encoded"),
        ("mad (8) r1:f 1.0:f r2:f r3:f", "1.0:f", "is a general register"),
    ] {
        let error = Assembly::parse(SKL, text, Compaction::Marked).and_then(|parsed| parsed.encode(SKL)).unwrap_err();
        assert!(&text[error.span.clone()] == place && error.message.contains(message), "{text}: {error:?}");
    }
}

#[test]
fn an_explanation_draws_each_lane() {
    let picture = explain(SKL, &inst("add (4) r10.1<2>:hf r11.6<2;2,1>:f r12.1<0;1,0>:hf"));
    for row in [
        "r10   . . [0 ]. . [1 ]. . [2 ]. . [3 ]. . . ",
        "r11   . . . . . . . . . . . . . . . . . . . . . . . . [0     ][1     ]\n    r12   [2     ][3     ]. ",
        "* r12 byte 2: lanes 0-3",
    ] {
        assert!(picture.contains(row), "{picture}");
    }
    let message = explain(SKL, &inst("sends (8) null r20 r30 0x4C 0x02026E06"));
    assert!(message.contains("untyped write x of surface 6") && message.contains("r30   sent: data"), "{message}");
}
