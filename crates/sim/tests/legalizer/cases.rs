//! Random instructions that heed no rule about regions, and registers for them to work on.

use fastrand::Rng;
use tepui_isa::*;

use crate::machine::{DATA, State};
use crate::meaning::{self, Number};

const INTEGERS: [Type; 8] = [Type::B, Type::UB, Type::W, Type::UW, Type::D, Type::UD, Type::Q, Type::UQ];
const FLOATS: [Type; 3] = [Type::HF, Type::F, Type::DF];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A few registers, so that operands often overlap.
fn place(rng: &mut Rng, ty: Type) -> (u8, u32) {
    (DATA.start + rng.u8(..12), if rng.bool() { 0 } else { rng.u32(..32) & !(ty.size() - 1) })
}

fn source(rng: &mut Rng, op: Opcode, ty: Type) -> Src {
    if rng.u8(..8) == 0 {
        return Src::imm(ty, value(rng, op, ty));
    }
    let (number, offset) = place(rng, ty);
    let region = match rng.u8(..4) {
        0 => Region::new(pick(rng, &[0, 1, 2, 3, 4, 8, 16]), 1 << rng.u8(..5), pick(rng, &[0, 1, 2, 4])),
        1 => Region::new(8, 8, 1),
        _ => Region::new(pick(rng, &[0, 1, 1, 2, 4]), 1, 0),
    };
    let modifiable = ty.is_float() || ty.is_signed() && op == Opcode::Add;
    let [negate, abs] = [0; 2].map(|_| modifiable && rng.u8(..6) == 0);
    Src { negate, abs, ..Src::grf(number, offset, ty, region) }
}

/// An opcode, the types that its sources choose from, and those of its destination.
fn operation(rng: &mut Rng) -> (Opcode, Vec<Type>, Vec<Type>) {
    let (any, mixed) = ([&INTEGERS[..], &FLOATS].concat(), vec![Type::HF, Type::F]);
    let floats = if rng.bool() { mixed.clone() } else { vec![Type::DF] };
    let (alike, is_integer) = (vec![pick(rng, &any)], rng.bool());
    match rng.u8(..10) {
        0..4 => (Opcode::Mov, any.clone(), any),
        4 if is_integer => (Opcode::Add, INTEGERS.into(), INTEGERS.into()),
        4 => (pick(rng, &[Opcode::Add, Opcode::Mul]), floats, FLOATS.into()),
        5 if is_integer => (Opcode::Mul, INTEGERS[..6].into(), INTEGERS[..6].into()),
        5 => (Opcode::Math, mixed.clone(), mixed),
        6 => (Opcode::Xor, INTEGERS.into(), INTEGERS.into()),
        7 => (Opcode::Sel, alike.clone(), alike),
        8 => (Opcode::Cmp, alike.clone(), if alike[0].is_float() { alike } else { INTEGERS.into() }),
        _ => (Opcode::Mad, floats.clone(), floats),
    }
}

pub fn instruction(rng: &mut Rng) -> Inst {
    let (op, src_types, dst_types) = operation(rng);
    let (exec_size, ty) = (1 << rng.u8(..6), pick(rng, &dst_types));
    let (number, offset) = place(rng, ty);
    let mut inst = Inst::new(op, exec_size, Dst::grf(number, offset, ty, pick(rng, &[1, 1, 1, 2, 2, 4, 3, 8])), &[]);
    if op == Opcode::Math {
        inst.detail = Detail::Math(MathFn::Sqrt);
    }
    for index in 0..inst.sources().len() {
        let ty = pick(rng, &src_types);
        inst.src[index] = source(rng, op, ty);
    }
    inst.group = rng.u8(..32) & !(exec_size.max(4) - 1);
    inst.no_mask = rng.u8(..4) == 0;
    inst.saturate = matches!(op, Opcode::Mov | Opcode::Add) && rng.u8(..6) == 0;
    inst.flag = Flag(2 * rng.u8(..2));
    inst.cond = (op == Opcode::Cmp).then_some(CondMod::Lt);
    inst.predicate = (op == Opcode::Sel || rng.u8(..3) == 0).then(|| pick(rng, &[Predicate::SET, Predicate::CLEAR]));
    inst
}

fn value(rng: &mut Rng, op: Opcode, ty: Type) -> u64 {
    let quarters = f64::from(rng.i8(-31..32)) / 4.0;
    let number = match op {
        _ if !ty.is_float() => return (rng.i64(..) >> rng.u32(..64)) as u64 & ty.imm_mask(),
        // Just beside the middle between two halves, where rounding twice goes wrong.
        Opcode::Mov if rng.bool() => 1024.5 + f64::from(rng.u8(..)) + quarters / 2f64.powi(30),
        Opcode::Mov => (rng.f64() - 0.5) * 2f64.powi(rng.i32(0..18)),
        Opcode::Math => f64::from(rng.u8(1..3).pow(2)),
        _ => quarters,
    };
    meaning::store(Number::Float(number), ty, false)
}

pub fn state(rng: &mut Rng, inst: &Inst) -> State {
    let mut state = State { bytes: vec![0; 32 * DATA.len()], flags: [rng.u32(..), rng.u32(..)], mask: rng.u32(1..) };
    rng.fill(&mut state.bytes);
    for src in inst.sources() {
        for lane in 0..inst.exec_size.into() {
            state.set(src.reg, src.lane_offset(lane), src.ty, value(rng, inst.op, src.ty));
        }
    }
    state
}
