//! What must hold for any instruction at all.

use fastrand::Rng;
use tepui_isa::*;

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn register(rng: &mut Rng) -> Reg {
    let indirect = Reg::Indirect { subreg: rng.u8(..17), offset: rng.i16(-520..520) };
    let rare = [Reg::Null, Reg::Address, Reg::Acc(rng.u8(..2)), Reg::Flag(rng.u8(..2)), Reg::State, indirect];
    if rng.u8(..8) == 0 { pick(rng, &rare) } else { Reg::Grf(rng.u8(..130)) }
}

fn offset(rng: &mut Rng, reg: Reg, ty: Type) -> u8 {
    let at_start = rng.bool() || matches!(reg, Reg::Null | Reg::Indirect { .. });
    if at_start { 0 } else { rng.u8(..32) & !(ty.size() as u8 - 1) }
}

fn source(rng: &mut Rng, ty: Type, exec_size: u8) -> Src {
    if rng.u8(..6) == 0 {
        return Src::imm(ty, rng.u64(..) >> rng.u32(..64));
    }
    let reg = register(rng);
    let offset = offset(rng, reg, ty);
    let region = match rng.u8(..5) {
        0 => Region::new(pick(rng, &[0, 1, 3, 4, 16, 64, Region::ADDRESS_PER_ROW]), 1 << rng.u8(..6), rng.u8(..5)),
        _ => Region::strided(pick(rng, &[0, 1, 1, 2, 4]), exec_size, ty, offset),
    };
    Src { negate: rng.u8(..8) == 0, abs: rng.u8(..8) == 0, ..Src::new(reg, offset, ty, region) }
}

/// Any instruction with a destination, other than a send. About one in ten is legal.
pub fn instruction(rng: &mut Rng) -> Inst {
    let opcodes: Vec<Opcode> = Opcode::ALL.iter().copied().filter(|op| op.has_dst() && !op.is_send()).collect();
    let (op, exec_size, usual) = (pick(rng, &opcodes), 1 << rng.u8(..6), pick(rng, Type::ALL));
    let ty = |rng: &mut Rng| if rng.u8(..4) == 0 { pick(rng, Type::ALL) } else { usual };
    let (reg, dst_type) = (register(rng), ty(rng));
    let dst = Dst::new(reg, offset(rng, reg, dst_type), dst_type, pick(rng, &[1, 1, 1, 2, 4, 0, 8]));
    let mut inst = Inst::new(op, exec_size, dst, &[]);
    if op.class() == Class::Ternary && exec_size == 1 {
        // The encoding has no room for a stride that means nothing.
        inst.dst.stride = 1;
    }
    if op == Opcode::Math {
        inst.detail = Detail::Math(pick(rng, MathFn::ALL));
    }
    for index in 0..inst.sources().len() {
        let ty = ty(rng);
        inst.src[index] = source(rng, ty, exec_size);
    }
    inst.group = if rng.u8(..4) == 0 { 4 * rng.u8(..8) } else { 0 };
    (inst.no_mask, inst.saturate, inst.acc_write) = (rng.bool(), rng.u8(..8) == 0, rng.u8(..8) == 0);
    inst.cond = (rng.u8(..4) == 0).then(|| pick(rng, CondMod::ALL));
    inst.predicate = (rng.u8(..4) == 0).then(|| Predicate { mode: pick(rng, PredMode::ALL), invert: rng.bool() });
    inst.flag = Flag(if inst.cond.is_some() || inst.predicate.is_some() { rng.u8(..4) } else { 0 });
    inst
}

#[test]
fn legal_instructions_survive_bits_and_text() {
    let mut rng = Rng::with_seed(1);
    for &target in Target::ALL {
        let legal: Vec<Inst> =
            (0..100_000).map(|_| instruction(&mut rng)).filter(|inst| check(target, inst).is_ok()).collect();
        assert!(legal.len() > 2_000);
        for inst in legal {
            let (text, native) =
                (inst.text(target), encode(target, &inst).unwrap_or_else(|error| panic!("{inst}: {error}")));
            assert_eq!(decode(target, &native.to_le_bytes()).unwrap().0.text(target), text);
            assert_eq!(
                Assembly::parse(target, &text, Compaction::Marked).unwrap().encode(target).unwrap(),
                native.to_le_bytes()
            );
            if let Some(small) = compact(target, native) {
                assert_eq!(decode(target, &small.to_le_bytes()).unwrap().0.text(target), text);
            }
            assert_eq!(widest_exec_size(target, &inst), inst.exec_size, "{text}");
        }
    }
}

#[test]
fn the_legalizer_gives_legal_code_or_nothing() {
    let mut rng = Rng::with_seed(2);
    for &target in Target::ALL {
        let mut mended = 0;
        for _ in 0..100_000 {
            let (inst, mut out) = (instruction(&mut rng), Vec::new());
            let access = Access::of_named(&inst);
            if (access.reads.grf | access.writes.grf) >> 64 != 0 {
                continue;
            }
            match legalize(target, &inst, 64..128, &mut out) {
                Ok(()) if check(target, &inst).is_ok() => assert_eq!(out, [inst]),
                Ok(()) => mended += 1,
                Err(error) => assert!(out.is_empty() && error != LegalizeError::OutOfScratch, "{inst}: {error}"),
            }
            assert!(out.iter().all(|part| check(target, part).is_ok()), "{inst}");
        }
        assert!(mended > 300);
    }
}

#[test]
fn the_legalizer_asks_for_the_scratch_that_it_needs() {
    let (inst, mut out) = (crate::inst("add (16) r10<1>:b r20:d r30:d"), Vec::new());
    assert_eq!(legalize(crate::SKL, &inst, 40..41, &mut out), Err(LegalizeError::OutOfScratch));
    assert_eq!((legalize(crate::SKL, &inst, 40..42, &mut out), out.len()), (Ok(()), 2));
}
