//! Random legal instructions give the same registers the quick way and the exact way.

use fastrand::Rng;
use tepui_isa::*;

use crate::eu::Thread;
use crate::eu::exact::Exact;
use crate::eu::program::{Step, lower_alu};
use crate::eu::registers::{CONTROL, FLAGS};
use crate::word::Word;

const REGISTERS: u8 = 8;
const EDGES: [u32; 12] = [
    0,
    1,
    31,
    0x8000,
    0x7f_ffff,
    1 << 23,
    0x3f80_0000,
    0x4f00_0000,
    0x7f80_0000,
    0x7fc0_0000,
    0x7fff_ffff,
    0x3f00_0000,
];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn bits(rng: &mut Rng) -> u32 {
    match rng.u8(..4) {
        0 => rng.u32(..),
        1 => (rng.f32() * 8.0 - 4.0).to_bits(),
        _ => pick(rng, &EDGES) ^ pick(rng, &[0, 0, 1 << 31, u32::MAX]),
    }
}

fn instruction(rng: &mut Rng) -> Inst {
    let (op, size) = (pick(rng, Opcode::ALL), pick(rng, &[1, 4, 8, 16, 32]));
    let types = [Type::F, Type::F, Type::D, Type::UD, Type::W, Type::UW, Type::B, Type::UB, Type::HF];
    let usual = pick(rng, &types);
    let ty = |rng: &mut Rng| if rng.u8(..4) == 0 { pick(rng, &types) } else { usual };
    let dst = Dst::grf(rng.u8(..REGISTERS - 2), 0, ty(rng), pick(rng, &[1, 1, 2]));
    let sources = [(); 3].map(|()| {
        let ty = ty(rng);
        let register =
            Src::strided(rng.u8(..REGISTERS - 4), pick(rng, &[0, 0, 16]), ty, pick(rng, &[0, 1, 1, 2]), size);
        let immediate = Src::imm(pick(rng, &[ty, ty, Type::V, Type::VF]), bits(rng).into());
        if rng.u8(..5) == 0 { immediate } else { Src { negate: rng.u8(..4) == 0, abs: rng.u8(..6) == 0, ..register } }
    });
    let function = pick(rng, MathFn::ALL);
    let plain = match op {
        Opcode::Math => Inst::math(function, size, dst, &sources[..function.source_count()]),
        _ => Inst::new(op, size, dst, &sources[..op.source_count()]),
    };
    Inst {
        cond: rng.bool().then(|| pick(rng, CondMod::ALL)),
        predicate: (rng.u8(..3) == 0).then(|| Predicate { mode: pick(rng, PredMode::ALL), invert: rng.bool() }),
        saturate: rng.u8(..5) == 0,
        no_mask: rng.bool(),
        group: pick(rng, &[0, 0, 8, 16]),
        ..plain
    }
}

fn thread(mut rng: Rng) -> Thread {
    let mut thread = Thread::new();
    for dword in (0..8 * usize::from(REGISTERS)).chain([FLAGS]) {
        let unknown = if rng.u8(..12) == 0 { pick(&mut rng, &[u32::MAX, 0xffff_0000, 0x100]) } else { 0 };
        thread.registers.set(dword, Word { bits: bits(&mut rng), unknown });
    }
    thread.registers.set(CONTROL, Word::known(pick(&mut rng, &[0x440, 0x440, 0x440, 0x4c0, 0x470])));
    thread.channels.reset(rng.u32(..) | rng.u32(..));
    thread
}

/// What a later instruction can rely on. NaNs differ in their sign and payload.
fn meaning(word: Word) -> Word {
    let nan = word.as_float().is_nan() && word.unknown == 0;
    Word { bits: if nan { u32::MAX } else { word.bits & !word.unknown }, ..word }
}

#[test]
fn quick_agrees_with_exact() {
    let (mut rng, mut compared) = (Rng::with_seed(9), 0);
    while compared < 30_000 {
        let inst = instruction(&mut rng);
        if !inst.op.has_dst() || inst.op.is_send() || Target::ALL.iter().all(|&target| check(target, &inst).is_err()) {
            continue;
        }
        let Ok(step @ (Step::Quick(..) | Step::Halves(..))) = lower_alu(&inst) else { continue };
        let seed = rng.fork();
        let (mut quick, mut exact) = (thread(seed.clone()), thread(seed));
        quick.calculate(&step).unwrap();
        Exact::new(&inst).unwrap().run(&mut exact).unwrap();
        for dword in (0..8 * usize::from(REGISTERS)).chain([FLAGS]) {
            let [quick, exact] = [&quick, &exact].map(|thread| meaning(thread.registers.get(dword)));
            assert_eq!(quick, exact, "dword {dword} after {inst}");
        }
        compared += 1;
    }
}
