//! How values of 8 and 16 bits lie in registers.

use crate::Folder;
use tepui_isa::{Inst, Kernel, Opcode, Target, Type};

const PREAMBLE: &str = "#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer A { float a[]; };
layout(binding = 1) buffer B { float b[]; };
layout(binding = 2) buffer H { float16_t h[]; };
layout(binding = 3) buffer U { uint u[]; };
layout(binding = 4) buffer D { double d[]; };
layout(binding = 5) buffer Bytes { uint8_t bytes[]; };
layout(binding = 6) buffer Pairs { f16vec2 pairs[]; };
layout(binding = 7) buffer Quads { u8vec4 quads[]; };
";

fn compile(body: &str, flags: &str) -> Vec<Inst> {
    let folder = Folder::new();
    folder.write("narrow.comp", format!("{PREAMBLE}void main() {{ uint i = gl_LocalInvocationID.x; {body} }}"));
    let run = folder.tepui(&format!("compile narrow.comp --verify --emit bin -o narrow.bin {flags}"));
    assert_eq!(run.status, Some(0), "{}", run.err);
    Kernel::decode(Target::Skl, &folder.read("narrow.bin")).unwrap().insts
}

/// The masked moves from elements of `from` bytes to elements of `to` bytes.
fn moves(insts: &[Inst], from: u32, to: u32) -> usize {
    let is_counted = |inst: &&Inst| (inst.src[0].ty.size(), inst.dst.ty.size()) == (from, to) && !inst.no_mask;
    insts.iter().filter(|inst| inst.op == Opcode::Mov).filter(is_counted).count()
}

fn sends(insts: &[Inst]) -> usize {
    insts.iter().filter(|inst| inst.op.is_send() && !inst.is_eot()).count()
}

const NARROWED: &str = "float16_t x = float16_t(a[i]), y = float16_t(b[i]); h[i] = (x + y) * x;";

#[test]
fn narrowed_values_are_read_where_they_lie() {
    for simd in ["--simd 8", "--simd 16"] {
        let halves = compile(NARROWED, simd);
        assert_eq!((moves(&halves, 4, 2), moves(&halves, 2, 2), moves(&halves, 2, 4)), (2, 0, 0), "{simd}");
        let floats = compile("float x = float(d[i]); a[i] = (x + b[i]) * x;", simd);
        assert_eq!(moves(&floats, 4, 4), 2 * moves(&floats, 8, 4), "only the halves of the double move");
        let bytes = compile("uint8_t x = uint8_t(u[i]), y = uint8_t(u[i + 64]); bytes[i] = (x + y) * x;", simd);
        assert!(bytes.iter().all(|inst| inst.op != Opcode::Mov || inst.no_mask), "{simd}");
    }
}

#[test]
fn unoptimized_code_packs_each_narrowed_value() {
    let insts = compile(NARROWED, "-O0 --simd 8");
    assert_eq!((moves(&insts, 4, 2), moves(&insts, 2, 2)), (2, 2));
}

#[test]
fn conversions_fold_into_their_neighbours_unless_precise() {
    assert_eq!(moves(&compile("h[i] = float16_t(a[i] * b[i]);", "--simd 16"), 4, 2), 0);
    assert_eq!(moves(&compile("precise float p = a[i] * b[i]; h[i] = float16_t(p);", "--simd 16"), 4, 2), 1);
    assert_eq!(moves(&compile("a[i] = float(h[i]) + b[i];", "--simd 8"), 2, 4), 0);
}

#[test]
fn pack_half_writes_even_and_odd_words() {
    let insts = compile("u[i] = packHalf2x16(vec2(a[i], b[i]));", "--simd 16");
    let words = insts.iter().filter(|inst| inst.dst.ty.size() == 2);
    let mut written: Vec<_> = words.map(|inst| (inst.dst.offset, inst.dst.stride, inst.src[0].ty)).collect();
    written.sort_by_key(|word| word.0);
    assert_eq!(written, [(0, 2, Type::F), (2, 2, Type::F)]);
}

#[test]
fn neighbours_share_a_message() {
    assert_eq!(sends(&compile("pairs[i].x += 1.0hf; pairs[i].y *= 3.0hf;", "")), 2);
    assert_eq!(sends(&compile("quads[i] = quads[i].wzyx;", "")), 2);
}

#[test]
fn ninety_halves_fit_at_sixteen_lanes() {
    let script = include_str!("../../../../tests/scripts/ninety_halves.shader_test");
    let shader = script.split("[compute shader]").nth(1).and_then(|rest| rest.split("[test]").next()).unwrap();
    let folder = Folder::new();
    folder.write("ninety.comp", shader.trim_start());
    let table = folder.tepui("stats ninety.comp --format tsv").out;
    let [names, row] = [0, 1].map(|line| table.lines().nth(line).unwrap().split('\t').collect::<Vec<_>>());
    let column = |name| row[names.iter().position(|&it| it == name).unwrap()];
    assert_eq!([column("simd"), column("loops"), column("spills"), column("scratch")], ["16", "1", "0", "0"]);
}
