//! What an instruction says, lane by lane, whatever its regions.

use half::f16;
use tepui_isa::{Inst, Opcode, Src, Type};

use crate::machine::State;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

/// Nothing if the element is out of reach, or a value so special that this model has no say.
fn load(state: &State, src: &Src, lane: u32) -> Option<Number> {
    let bits = if src.is_imm() { src.imm } else { state.get(src.reg, src.lane_offset(lane), src.ty)? };
    let sign = if src.negate { -1 } else { 1 };
    let float = match src.ty {
        Type::HF => f16::from_bits(bits as u16).to_f64(),
        Type::F => f32::from_bits(bits as u32).into(),
        Type::DF => f64::from_bits(bits),
        ty => {
            let unused = 128 - 8 * ty.size();
            let value = if ty.is_signed() { i128::from(bits) << unused >> unused } else { bits.into() };
            let wraps = (src.negate || src.abs) && bits == ty.imm_mask() / 2 + 1;
            return (!wraps).then_some(Number::Integer(i128::from(sign) * if src.abs { value.abs() } else { value }));
        }
    };
    let ordinary = (1e-4..1e9).contains(&float.abs());
    ordinary.then(|| Number::Float(f64::from(sign) * if src.abs { float.abs() } else { float }))
}

/// Rounds once, to the 11 bits of a half.
fn to_half(value: f64) -> f16 {
    let unit = 2f64.powi(value.abs().log2().floor().max(-14.0) as i32 - 10);
    f16::from_f64((value / unit).round_ties_even() * unit)
}

pub fn store(number: Number, ty: Type, saturate: bool) -> u64 {
    let (low, high) = match ty.imm_mask() {
        mask if ty.is_signed() => (-i128::from(mask / 2) - 1, i128::from(mask / 2)),
        mask => (0, mask.into()),
    };
    match (number, ty) {
        (Number::Integer(value), Type::F) => store(Number::Float((value as f32).into()), ty, saturate),
        (Number::Integer(value), Type::HF | Type::DF) => store(Number::Float(value as f64), ty, saturate),
        (Number::Integer(value), _) => (if saturate { value.clamp(low, high) } else { value }) as u64 & ty.imm_mask(),
        (Number::Float(value), _) if !ty.is_float() => store(Number::Integer(value as i128), ty, true),
        (Number::Float(value), _) if saturate => store(Number::Float(value.clamp(0.0, 1.0)), ty, false),
        (Number::Float(value), Type::HF) => to_half(value).to_bits().into(),
        (Number::Float(value), Type::F) => (value as f32).to_bits().into(),
        (Number::Float(value), _) => value.to_bits(),
    }
}

/// Arithmetic on floats has a result only where it is exact in every type.
fn compute(op: Opcode, sources: &[Number], chosen: bool) -> Option<Number> {
    use Number::{Float, Integer};
    let exact = |number: &Number| matches!(number, Float(value) if value.abs() < 8.0 && (value * 4.0).fract() == 0.0);
    match (op, sources) {
        (Opcode::Mov, &[value]) => Some(value),
        (Opcode::Sel, &[a, b]) => Some(if chosen { a } else { b }),
        (Opcode::Add, &[Integer(a), Integer(b)]) => Some(Integer(a + b)),
        (Opcode::Mul, &[Integer(a), Integer(b)]) => Some(Integer(a * b)),
        (Opcode::Xor, &[Integer(a), Integer(b)]) => Some(Integer(a ^ b)),
        _ if !sources.iter().all(exact) => None,
        (Opcode::Add, &[Float(a), Float(b)]) => Some(Float(a + b)),
        (Opcode::Mul, &[Float(a), Float(b)]) => Some(Float(a * b)),
        (Opcode::Mad, &[Float(a), Float(b), Float(c)]) => Some(Float(a + b * c)),
        (Opcode::Math, &[Float(a)]) => Some(Float(a.sqrt())).filter(exact),
        _ => None,
    }
}

/// The state after `inst`, in which every lane reads before any writes.
pub fn apply(inst: &Inst, before: &State) -> Option<State> {
    let (mut after, dst, flag) = (before.clone(), inst.dst, usize::from(inst.flag.0 / 2));
    for lane in 0..inst.exec_size.into() {
        let channel = 1 << (u32::from(inst.group) + lane);
        let holds = inst.predicate.is_none_or(|predicate| (before.flags[flag] & channel != 0) != predicate.invert);
        let sources: Vec<Number> = inst.sources().iter().map(|src| load(before, src, lane)).collect::<Option<_>>()?;
        before.get(dst.reg, dst.lane_offset(lane), dst.ty)?;
        if !(inst.no_mask || before.mask & channel != 0) || !(holds || inst.op == Opcode::Sel) {
            continue;
        }
        let bits = if inst.op == Opcode::Cmp {
            let less = sources[0] < sources[1];
            after.flags[flag] = if less { after.flags[flag] | channel } else { after.flags[flag] & !channel };
            if less { dst.ty.imm_mask() } else { 0 }
        } else {
            store(compute(inst.op, &sources, holds)?, dst.ty, inst.saturate)
        };
        after.set(dst.reg, dst.lane_offset(lane), dst.ty, bits);
    }
    Some(after)
}
