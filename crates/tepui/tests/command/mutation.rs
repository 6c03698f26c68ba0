//! Whatever a front end lets through of a damaged shader, the rest of the compiler must take.

use crate::Folder;
use fastrand::Rng;
use tepui::tgsi::{self, Form};
use tepui::{Code, ErrorKind, Module, Options, Stage, Target};

const ROUNDS: usize = 1500;

fn survives(original: &[u8], code: fn(Vec<u8>) -> Code) {
    let (mut random, words) = (Rng::with_seed(1), original.as_chunks::<4>().0);
    let compiled = (0..ROUNDS).filter(|&round| {
        let (mut damaged, at) = (words.to_vec(), random.usize(..words.len()));
        let word = u32::from_le_bytes(words[at]);
        damaged[at] = match random.u8(..4) {
            0 => words[random.usize(..words.len())],
            1 => (word ^ 1 << random.u8(..32)).to_le_bytes(),
            _ => word.wrapping_add_signed(random.i32(-3..4)).to_le_bytes(),
        };
        let (modules, mut options) = ([Module::new("damaged", code(damaged.concat()))], Options::default());
        (options.verify, options.optimize) = (true, random.u8(..4) > 0);
        options.target = [Target::Skl, Target::Tgl, Target::Bdw][round % 3];
        let result = tepui::compile(&modules, &options);
        assert!(!result.as_ref().is_err_and(|error| error.kind == ErrorKind::Internal), "round {round}: {result:?}");
        result.is_ok()
    });
    assert!(compiled.count() > ROUNDS / 20);
}

#[test]
fn damaged_spirv_is_refused_or_compiled() {
    let folder = Folder::new();
    for (name, stage) in [("lit.vert", Stage::Vertex), ("lit.frag", Stage::Fragment), ("blur.comp", Stage::Compute)] {
        survives(&folder.spirv(name, stage), Code::Spirv);
    }
}

#[test]
fn damaged_tgsi_is_refused_or_compiled() {
    let modules = [Module::new("lit.frag", Code::Spirv(Folder::new().spirv("lit.frag", Stage::Fragment)))];
    survives(&tgsi::write(&modules, &Options::default(), Form::Tokens).unwrap()[0].bytes, Code::TgsiTokens);
}

#[test]
fn a_misaligned_uniform_is_refused_or_undefined() {
    const OFFSET_OF_MEMBER_1: [u32; 3] = [1, 35, 12];
    let folder = Folder::new();
    let block = "layout(binding = 0) uniform U { vec3 a; float b; };";
    folder.write("a.vert", format!("#version 450\n{block} void main() {{ gl_Position = vec4(b); }}"));
    let (mut module, wanted) =
        (folder.spirv("a.vert", Stage::Vertex), OFFSET_OF_MEMBER_1.map(u32::to_le_bytes).concat());
    let at = module.windows(wanted.len()).position(|words| words == wanted).unwrap();
    module[at + 8] = 13;
    folder.write("a.spv", module).tepui("compile a.spv").says(1, &["the offset 13 is no multiple"]);

    let load = "VERT DCL OUT[0], POSITION DCL CONST[1][0..3] IMM[0] UINT32 {5, 0, 0, 0} LOAD OUT[0], CONST[1][0], IMM[0].xxxx END";
    folder.write("a.tgsi", load).tepui("compile --verify a.tgsi").quiet();
}

#[test]
fn a_geometry_shader_that_never_ends_is_a_whole_kernel() {
    let modes =
        "PROPERTY GS_INPUT_PRIMITIVE POINTS PROPERTY GS_OUTPUT_PRIMITIVE POINTS PROPERTY GS_MAX_OUTPUT_VERTICES 1";
    let text = format!("GEOM {modes} IMM[0] UINT32 {{0, 0, 0, 0}} BGNLOOP EMIT IMM[0].xxxx ENDLOOP END");
    Folder::new().write("a.tgsi", text).tepui("compile --verify a.tgsi").quiet();
}
