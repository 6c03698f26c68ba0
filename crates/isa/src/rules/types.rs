//! What conversions and mixed types demand of the destination.

use super::regions::OWORD_BYTES;
use super::{Checked, Operand, Rule, named_sources, require};
use crate::{Class, Inst, Opcode, Reg, Target, Type};

pub fn check(target: Target, inst: &Inst) -> Checked {
    let dst = inst.dst.ty;
    require(dst.size() < 8 || target.has_64bit_types(), Rule::Unavailable, Operand::Dst)?;
    let mut int_half = false;
    for (operand, src) in named_sources(inst) {
        let between =
            |one: fn(Type) -> bool, other: fn(Type) -> bool| one(dst) && other(src.ty) || other(dst) && one(src.ty);
        require(src.ty.size() < 8 || target.has_64bit_types(), Rule::Unavailable, operand)?;
        require(!between(|ty| ty.size() == 8, |ty| ty.size() == 1), Rule::ByteWide, operand)?;
        require(!between(|ty| ty.size() == 8, |ty| ty == Type::HF), Rule::HalfWide, operand)?;
        int_half |= between(|ty| !ty.is_float(), |ty| ty == Type::HF);
    }
    let mixed = inst.is_mixed_float();
    if mixed {
        require(target.has_mixed_float() || inst.op == Opcode::Mov, Rule::Unavailable, Operand::Whole)?;
        check_mixed(inst)?;
    }
    // One lane has no stride to speak of, and three sources have rules of their own.
    if inst.exec_size == 1 || inst.op.class() == Class::Ternary {
        return Ok(());
    }
    let raw_bytes = dst.size() == 1 && inst.is_raw_move();
    require(inst.dst.step() > 1 || raw_bytes, Rule::PackedByte, Operand::Dst)?;
    if int_half {
        require(inst.dst.step() == 4, Rule::IntHalfStride, Operand::Dst)?;
        require(inst.dst.offset.is_multiple_of(4), Rule::IntHalfAlignment, Operand::Dst)
    } else if mixed && target.has_mixed_float() {
        require(dst != Type::HF || inst.dst.stride <= 2, Rule::HalfDstWords, Operand::Dst)
    } else if raw_bytes {
        Ok(())
    } else {
        check_narrowing(inst)
    }
}

fn check_narrowing(inst: &Inst) -> Checked {
    let (wide, narrow) = (inst.exec_type().size(), inst.dst.ty.size());
    if wide <= narrow {
        return Ok(());
    }
    require(inst.dst.step() == wide, Rule::DstRatio, Operand::Dst)?;
    require(u32::from(inst.dst.offset) % wide <= u32::from(narrow == 1), Rule::DstAlignment, Operand::Dst)
}

fn check_mixed(inst: &Inst) -> Checked {
    for (operand, src) in named_sources(inst) {
        require(!matches!(src.reg, Reg::Indirect { .. }), Rule::MixedIndirect, operand)?;
        require(inst.op != Opcode::Math || src.ty != Type::HF || src.region.hstride > 1, Rule::MixedMath, operand)?;
    }
    if inst.dst.ty != Type::HF || inst.op.class() == Class::Ternary {
        return Ok(());
    }
    let aligned = inst.dst.offset.is_multiple_of(OWORD_BYTES);
    require(inst.dst.stride != 1 || aligned, Rule::PackedHalfOword, Operand::Dst)?;
    require(inst.dst.stride == 2 || !inst.reads_accumulator(), Rule::MixedAccumulator, Operand::Dst)
}
