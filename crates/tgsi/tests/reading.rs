//! Text and tokens: their forms, what is refused and where, and that nothing makes the reader panic.

use tepui_ir::{Shader, Slot, verify};
use tepui_tgsi::*;

const EVERY_FORM: &str = include_str!("every_form.tgsi");

fn translate(program: &Program) -> Result<Shader, Error> {
    to_ir(program, &Placement::of(program, &[program], 1024), Options::default())
}

fn words(program: &Program) -> Vec<Vec<u32>> {
    program.immediates().map(|immediate| immediate.words.to_vec()).collect()
}

#[test]
fn the_wire_form_is_printed_as_it_was_read() {
    let program = Program::parse(EVERY_FORM).unwrap();
    assert_eq!(program.to_string(), EVERY_FORM);
    assert_eq!(Program::decode(&program.encode().unwrap()).unwrap().to_string(), EVERY_FORM);
    verify(&translate(&program).unwrap()).unwrap();
}

#[test]
fn white_space_and_comments_do_not_matter() {
    let program = Program::parse(EVERY_FORM).unwrap();
    let variants = [
        format!("\u{feff}{}", EVERY_FORM.replace('\n', "\r\n")),
        format!("{}\0", EVERY_FORM.replace('\n', " ")),
        EVERY_FORM.replace(' ', "\t").trim_end().to_lowercase(),
        format!("# café\n{}", EVERY_FORM.replace('\n', " ; über\n")),
    ];
    for text in variants {
        assert!(is_text(&text) && Program::parse(&text).unwrap() == program, "{text}");
    }
}

#[test]
fn numbers_of_lines_and_immediates_may_be_left_out() {
    let typed = "VERT DCL OUT[0],POSITION IMM FLT32{1,.5,-2e0,0} NOP IMM[1] UINT32 {0x10} MOV OUT[0],IMM[0].y END";
    let dump = "VERT\nDCL OUT[0], POSITION\nIMM[0] FLT32 {    1.0000,     0.5000,    -2.0000,     0.0000}\n  0: NOP\n\
                IMM[1] UINT32 {16}\n  1: MOV OUT[0], IMM[0].yyyy\n  2: END\n";
    let program = Program::parse(typed).unwrap();
    assert_eq!(program, Program::parse(dump).unwrap());
    assert_eq!(words(&program), [vec![0x3f80_0000, 0x3f00_0000, 0xc000_0000, 0], vec![16]]);
}

#[test]
fn tokens_have_mesas_layout() {
    let program =
        Program::parse("FRAG DCL OUT[0], COLOR DCL CONST[1][2] MOV_SAT OUT[0].xy, -CONST[1][2].wzyx END").unwrap();
    let expected: [u32; 13] =
        [0xb02, 4, 0x2f_3030, 0, 1, 0x1f_1030, 0x2_0002, 1, 0xb0_1032, 0x33, 0x86c0_00a1, 0x1_0000, 0x7_5002];
    assert_eq!(program.encode().unwrap(), expected.map(u32::to_le_bytes).concat());
}

#[test]
fn programs_can_follow_each_other() {
    let programs = Program::parse_all("VERT END\n\nFRAG END").unwrap();
    let bytes: Vec<u8> = programs.iter().flat_map(|program| program.encode().unwrap()).collect();
    assert_eq!((programs.len(), Program::decode_all(&bytes).unwrap()), (2, programs));
    assert_eq!(Program::decode(&bytes).unwrap_err().to_string(), "offset 20: a second program starts here");
}

#[test]
fn stages_agree_on_where_varyings_go() {
    let vertex = Program::parse("VERT DCL OUT[0], GENERIC[22] DCL OUT[1], COLOR DCL OUT[2], GENERIC[40] END").unwrap();
    let fragment = Program::parse("FRAG DCL IN[0], GENERIC[40] DCL IN[1], COLOR DCL IN[2], FOG END").unwrap();
    let shader =
        |program| to_ir(program, &Placement::of(program, &[&vertex, &fragment], 0), Options::default()).unwrap();
    let slots = |variables: &[tepui_ir::IoVariable]| variables.iter().map(|it| it.slot).collect::<Vec<_>>();
    assert_eq!(slots(&shader(&vertex).outputs), [22, 1, 0].map(Slot::Location));
    assert_eq!(slots(&shader(&fragment).inputs), [0, 1, 21].map(Slot::Location));
}

#[test]
fn faults_are_named_with_their_lines() {
    let start = "FRAG\nDCL TEMP[0]\nDCL SAMP[0]\nIMM UINT32 {0, 0, 0, 0}\n";
    let cases = [
        ("MOV TEMP[1], TEMP[0]\nEND", "line 5: TEMP[1] is not declared"),
        ("MOV TEMP[0], IMM[1]\nEND", "line 5: IMM[1] is not declared"),
        ("MOV TEMP[0], TEMP[ADDR[0].x]\nEND", "line 5: ADDR[0] is not declared"),
        ("ADD TEMP[0], TEMP[0]\nEND", "line 5: ADD takes 3 operands, not 2"),
        ("NOP\nMOV TEMP[0], TEMP[0], TEMP[0]\nEND", "line 6: MOV takes 2 operands, not 3"),
        ("KILL TEMP[0]\nEND", "line 5: KILL takes 0 operands, not 1"),
        ("MOV TEMP[0] TEMP[0]\nEND", "line 5: expected `,`, found `TEMP`"),
        ("MOV TEMP[0],\nEND", "line 5: expected a register, found `END`"),
        ("\nMOVE TEMP[0], TEMP[0]\nEND", "line 6: `MOVE` is not an opcode"),
        ("MOV TEMP[0].yx, TEMP[0]\nEND", "line 5: a mask names each channel once, in the order xyzw"),
        ("MOV TEMP[0], TEMP[0].xyzq\nEND", "line 5: expected the letters x, y, z and w, found `xyzq`"),
        ("MOV IMM[0], TEMP[0]\nEND", "line 5: MOV needs TEMP or OUT or ADDR where it has IMM[0]"),
        ("TEX TEMP[0], TEMP[0], SAMP[0]\nEND", "line 5: TEX needs a texture target after its sampler, such as 2D"),
        ("TEX TEMP[0], SAMP[0], 2D\nEND", "line 5: TEX takes 3 operands, not 2"),
        ("TXB TEMP[0], TEMP[0], SAMP[0], CUBEARRAY\nEND", "line 5: TXB cannot read a CUBEARRAY target"),
        ("EMIT IMM[0].x\nEND", "line 5: EMIT is not allowed in FRAG shaders"),
        ("DCL TEMP[0..1]\nEND", "line 5: TEMP[0] is declared twice"),
        ("DCL OUT[0]\nEND", "line 5: OUT[0] needs a semantic"),
        ("IMM[2] INT32 {1}\nEND", "line 5: immediates are numbered in order, so this is IMM[1], not IMM[2]"),
        ("IMM UINT32 {1.5}\nEND", "line 5: `1.5` is not a number of type UINT32"),
        ("UIF TEMP[0]\nEND", "line 6: END comes before the ENDIF of the UIF at line 5"),
        ("BGNLOOP\nUIF TEMP[0]\nENDLOOP\nEND", "line 7: ENDLOOP comes before the ENDIF of the UIF at line 6"),
        ("NOP\nBGNLOOP\nNOP", "line 6: this BGNLOOP has no ENDLOOP"),
        ("ENDIF\nEND", "line 5: ENDIF has no IF"),
        ("IF TEMP[0]\nELSE\nELSE\nENDIF\nEND", "line 7: this IF has a second ELSE"),
        ("BRK\nEND", "line 5: BRK is outside any loop or switch"),
        ("NOP", "line 5: the program stops here without an END"),
        ("CAL :1\nEND", "line 5: instruction 1 is not a BGNSUB"),
        ("CAL :2\nEND\nBGNSUB\nCAL :2\nENDSUB", "line 8: recursion is not supported"),
        ("SAMP2HND TEMP[0], SAMP[0], 2D\nEND", "line 5: SAMP2HND, which makes a bindless handle, is not supported"),
    ];
    for (rest, message) in cases {
        let error = Program::parse(&format!("{start}{rest}")).and_then(|program| translate(&program)).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn tokens_that_are_cut_off_say_where() {
    let program = Program::parse(EVERY_FORM).unwrap();
    let bytes = program.encode().unwrap();
    let starts = Program::decode(&bytes).unwrap().places;
    for length in 8..bytes.len() {
        let error = Program::decode(&bytes[..length]).unwrap_err();
        assert_eq!(error.place, starts.iter().copied().rfind(|&start| start <= Place::Offset(length as u32)));
        assert_eq!(error.problem.to_string(), format!("the tokens are cut off after {length} bytes"));
    }
}

#[test]
fn calls_cannot_multiply_without_end() {
    let routines: String = (1..40).map(|level| format!("BGNSUB CAL :{0} CAL :{0} ENDSUB\n", 2 + 4 * level)).collect();
    let program = Program::parse(&format!("COMP CAL :2 END {routines} BGNSUB ENDSUB")).unwrap();
    assert!(translate(&program).unwrap_err().to_string().contains("inlining"));
}

/// Whatever is read must be refused with a place, or go the whole way. Returns whether it did.
fn survives(read: Result<Program, Error>) -> bool {
    let (shader, program) = match read.and_then(|program| Ok((translate(&program)?, program))) {
        Ok(both) => both,
        Err(error) => {
            assert!(error.place.is_some(), "{error}");
            return false;
        }
    };
    let text = program.to_string();
    verify(&shader).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(Program::parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}")).to_string(), text);
    let options =
        WriteOptions { expand: |_, _, _, _| None, unsized_array_length: 1, lower_left_origin: false, origin: None };
    if let Ok(written) = from_ir(&shader, &[], &options) {
        assert_eq!(check(&written.program), [], "{text}");
    }
    true
}

fn rounds() -> u64 {
    std::env::var("TEPUI_MUTATIONS").map_or(3000, |count| count.parse().unwrap())
}

#[test]
fn damaged_text_is_refused_or_compiled() {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
    let pieces: Vec<&str> = EVERY_FORM.split_inclusive(is_separator).collect();
    let opcodes: Vec<_> =
        OPCODES.iter().flat_map(|section| section.opcodes).map(|info| format!("{} ", info.name)).collect();
    let compiled = (0..rounds()).filter(|&seed| {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), pieces.clone());
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..damaged.len());
            damaged[at] = match random.u8(..4) {
                0 => "",
                1 => random.choice(["32767]", "-1]", "65535]", "127]", "99999999999 ", "é"]).unwrap(),
                2 => random.choice(&opcodes).unwrap(),
                _ => random.choice(&pieces).unwrap(),
            };
        }
        survives(Program::parse(&damaged.concat()))
    });
    assert!(compiled.count() > 20);
}

#[test]
fn damaged_tokens_are_refused_or_compiled() {
    let bytes = Program::parse(EVERY_FORM).unwrap().encode().unwrap();
    let compiled = (0..rounds()).filter(|&seed| {
        let (mut random, mut damaged) = (fastrand::Rng::with_seed(seed), bytes.clone());
        (0..random.usize(1..4)).for_each(|_| damaged[random.usize(..bytes.len())] ^= 1 << random.u8(..8));
        survives(Program::decode(&damaged))
    });
    assert!(compiled.count() > 200);
}

#[test]
fn any_opcode_with_any_operands_is_refused_or_compiled() {
    let declarations = &EVERY_FORM[..EVERY_FORM.find("  0:").unwrap()];
    let dsts =
        ["TEMP[4].yw", "TEMP[ADDR[0].y]", "OUT[0]", "OUT[ADDR[0].x].x", "BUFFER[3].yz", "IMAGE[0]", "HWATOMIC[1][2]"];
    let srcs =
        ["-TEMP[5].wzyx", "IN[ADDR[0].x]", "IMM[1].z", "IMM[ADDR[1].x]", "CONST[ADDR[1].x+2][1]", "OUT[0]", "SV[0]"];
    let units = ["SAMP[1]", "SVIEW[0].yxwz", "BUFFER[3]", "IMAGE[ADDR[2].x]", "HWATOMIC[1][ADDR[2].x]", "CONST[2][0]"];
    let targets =
        ["1D", "RECT", "SHADOWCUBE", "SHADOWCUBEARRAY", "2D_ARRAY_MSAA", "BUFFER", "3D, TEMP[4].xyz", "2D, IN[1].xyy"];
    let infos: Vec<&Info> = OPCODES.iter().flat_map(|section| section.opcodes).collect();
    let compiled = (0..4 * rounds()).filter(|&seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let info = random.choice(&infos).unwrap();
        let mut operands: Vec<&str> = (0..info.dsts).map(|_| random.choice(dsts).unwrap()).collect();
        let is_unit = |random: &mut fastrand::Rng| info.mode == OutputMode::Other && random.bool();
        operands.extend(
            (0..info.srcs)
                .map(|_| if is_unit(&mut random) { random.choice(units) } else { random.choice(srcs) }.unwrap()),
        );
        operands.extend(random.choice(targets).filter(|_| info.samples));
        let start = "UARL ADDR[0], SV[0] UARL ADDR[1], IN[0] MOV ADDR[2], IN[3] MOV TEMP[4], IN[0] MOV TEMP[5], IN[3]";
        survives(Program::parse(&format!(
            "{declarations}{start} {} {} ADD OUT[0], OUT[0], TEMP[4] END",
            info.name,
            operands.join(", ")
        )))
    });
    assert!(compiled.count() > 2000);
}
