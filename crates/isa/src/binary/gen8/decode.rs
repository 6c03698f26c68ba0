//! From 128 bits to an instruction.

use super::fields::*;
use crate::binary::reader::{Reader, Result, stride};
use crate::{AccessMode, Class, Desc, Detail, Dst, Inst, MathFn, Opcode, Reg, Region, SendInfo, Sfid, Src, Swizzle};
use crate::{Target, ThreadControl, Type};

/// `size` is the bytes that the instruction took before it was expanded.
pub fn decode(from: Reader, target: Target, size: u32) -> Result<Inst> {
    let op = from.parse(OPCODE, |code| Opcode::from_code(code).filter(|&op| target.has_opcode(op)))?;
    let mut inst = Inst { op, ..Inst::NOP };
    if matches!(op, Opcode::Nop | Opcode::Illegal) {
        return Ok(inst);
    }
    controls(from, &mut inst)?;
    match op.class() {
        Class::Arithmetic | Class::Logic => {
            inst.cond = from.condition(CONDITION)?;
            operands(from, &mut inst)?;
        }
        Class::Math => {
            inst.detail = Detail::Math(from.parse(MATH_FUNCTION, MathFn::from_code)?);
            operands(from, &mut inst)?;
        }
        Class::Ternary => {
            inst.cond = from.condition(CONDITION)?;
            ternary(from, target, &mut inst)?;
        }
        Class::Send => send(from, target, &mut inst)?,
        Class::Jump | Class::JumpWithUip => inst.detail = jump(from, op, size)?,
        Class::Control => inst.src[0] = source(from, &SRC0)?,
    }
    Ok(inst)
}

fn controls(from: Reader, inst: &mut Inst) -> Result<()> {
    from.controls(&CONTROLS, inst)?;
    if from.flag(ALIGN16) {
        inst.access = AccessMode::Align16;
        // The other codes mean something else in Align16.
        from.parse(CONTROLS.predicate, |code| (code <= 1).then_some(()))?;
    }
    inst.no_dep_clear = from.flag(NO_DEP_CLEAR);
    inst.no_dep_check = from.flag(NO_DEP_CHECK);
    inst.thread_control = from.parse(THREAD_CONTROL, ThreadControl::from_code)?;
    inst.saturate = from.flag(SATURATE);
    Ok(())
}

fn operands(from: Reader, inst: &mut Inst) -> Result<()> {
    inst.dst = destination(from)?;
    inst.src[0] = source(from, &SRC0)?;
    if inst.sources().len() == 2 {
        // An immediate fills the bits of source 1, and a 64-bit one those of source 0 too.
        from.parse(SRC0.place.file, |file| (file != FILE_IMM).then_some(()))?;
        inst.src[1] = source(from, &SRC1)?;
        from.parse(SRC1.place.ty, |_| (!inst.src[1].is_imm() || inst.src[1].ty.size() < 8).then_some(()))?;
    }
    Ok(())
}

fn place(from: Reader, fields: &Place) -> Result<(Reg, u8, Type)> {
    let ty = from.ty(fields.ty, &REGISTER_TYPES)?;
    let general = from.parse(fields.file, |file| (file <= FILE_GRF).then_some(file == FILE_GRF))?;
    let align16 = from.flag(ALIGN16);
    if general && !align16 && from.flag(fields.indirect) {
        let offset = from.get(fields.address_offset) as i16 - 512 * i16::from(from.flag(fields.address_sign));
        return Ok((Reg::Indirect { subreg: from.byte(fields.address_subreg), offset }, 0, ty));
    }
    from.require(fields.indirect, 0)?;
    let reg = from.register(general, fields.number)?;
    Ok((reg, if align16 { 16 * from.byte(fields.half) } else { from.byte(fields.offset) }, ty))
}

fn destination(from: Reader) -> Result<Dst> {
    let (reg, offset, ty) = place(from, &DST)?;
    let write_mask = if from.flag(ALIGN16) { from.byte(DST_WRITE_MASK) } else { Dst::XYZW };
    Ok(Dst { reg, offset, ty, stride: stride(from.get(DST_STRIDE)), write_mask })
}

fn source(from: Reader, fields: &Source) -> Result<Src> {
    if from.get(fields.place.file) == FILE_IMM {
        let ty = from.ty(fields.place.ty, &IMMEDIATE_TYPES)?;
        return Ok(from.immediate(ty, IMM_HALVES));
    }
    let (reg, offset, ty) = place(from, &fields.place)?;
    let src = if from.flag(ALIGN16) {
        let swizzle = Swizzle(from.byte(fields.swizzle_xy) | from.byte(fields.swizzle_zw) << 4);
        Src { swizzle, ..Src::new(reg, offset, ty, Region::new(from.vstride(fields.strides.vstride, reg)?, 4, 1)) }
    } else {
        Src::new(reg, offset, ty, from.region(&fields.strides, reg)?)
    };
    Ok(from.modified(fields.modifiers, src))
}

/// Gives ordinary regions, unless swizzles or the write mask say more than they can.
fn ternary(from: Reader, target: Target, inst: &mut Inst) -> Result<()> {
    from.require(ALIGN16, 1)?;
    let ty = from.ty(TERNARY_DST_TYPE, &TERNARY_TYPES)?;
    let dst = Dst::grf(from.byte(TERNARY_DST_NUMBER), 4 * from.get(TERNARY_DST_DWORD), ty, 1);
    inst.dst = Dst { write_mask: from.byte(TERNARY_WRITE_MASK), ..dst };
    let first = from.ty(TERNARY_SRC_TYPE, &TERNARY_TYPES)?;
    let [second, third] = TERNARY_HALF.map(|half| match first {
        _ if !target.has_mixed_float() => first,
        Type::F | Type::HF if from.flag(half) => Type::HF,
        Type::HF => Type::F,
        _ => first,
    });
    for (index, ty) in [first, second, third].into_iter().enumerate() {
        inst.src[index] = ternary_source(from, &TERNARY[index], ty, inst.exec_size);
    }
    let lane = match (ty, inst.exec_size, inst.dst.write_mask) {
        (Type::DF, 2, mask @ (0b0011 | 0b1100)) => Some(mask / 0b1100),
        (Type::DF, ..) => None,
        (_, 4, mask) => mask.is_power_of_two().then(|| mask.trailing_zeros() as u8),
        _ => None,
    };
    let aligned = u32::from(dst.offset) % (u32::from(inst.exec_size) * ty.size()) == 0;
    if let Some(lane) = lane.filter(|_| aligned && inst.src.iter().all(|src| src.region.is_scalar())) {
        inst.exec_size = 1;
        inst.dst = Dst { offset: dst.offset + lane * ty.size() as u8, ..dst };
    }
    if inst.dst.write_mask == Dst::XYZW && inst.src.iter().all(|src| src.swizzle == Swizzle::XYZW) {
        inst.access = AccessMode::Align1;
    }
    Ok(())
}

fn ternary_source(from: Reader, fields: &TernarySource, ty: Type, exec_size: u8) -> Src {
    let (number, swizzle) = (from.byte(fields.number), from.byte(fields.swizzle));
    let offset = 4 * from.get(fields.dword) + 2 * from.get(fields.odd_word);
    let double =
        DOUBLE_SWIZZLES.iter().position(|&pick| ty == Type::DF && pick == swizzle && offset.is_multiple_of(16));
    let src = match double {
        _ if from.flag(fields.replicate) => Src::scalar(number, offset, ty),
        Some(index) => Src::scalar(number, offset + 8 * index as u32, ty),
        None => Src { swizzle: Swizzle(swizzle), ..Src::strided(number, offset, ty, 1, exec_size) },
    };
    from.modified(fields.modifiers, src)
}

fn send(from: Reader, target: Target, inst: &mut Inst) -> Result<()> {
    from.require(SRC0.place.indirect, 0)?;
    inst.src[0] = Src::scalar(from.byte(SRC0.place.number), 16 * from.get(SRC0.place.half), Type::UD);
    let (desc_in_a0, ex_desc) = if inst.op.is_split_send() {
        from.require(DST.indirect, 0)?;
        let reg = |file, number| if from.flag(file) { Reg::Grf(from.byte(number)) } else { Reg::Null };
        let ty = from.ty(DST.ty, &REGISTER_TYPES)?;
        inst.dst = Dst::new(reg(SPLIT_DST_FILE, DST.number), 16 * from.byte(DST.half), ty, 1);
        inst.src[1].reg = reg(SPLIT_SRC1_FILE, SPLIT_SRC1_NUMBER);
        let in_a0 = from.flag(SPLIT_EX_DESC_IN_A0).then(|| Desc::Address(from.byte(SPLIT_EX_DESC_SUBREG)));
        (from.flag(SPLIT_DESC_IN_A0), in_a0.unwrap_or(Desc::Imm(from.gather(&SPLIT_EX_DESC))))
    } else {
        from.require(SRC0.place.file, FILE_GRF)?;
        inst.dst = Dst { stride: 1, ..destination(from)? };
        inst.src[0].ty = from.ty(SRC0.place.ty, &REGISTER_TYPES)?;
        let ex_desc = if target.has_split_send() { from.gather(&SEND_EX_DESC) } else { 0 };
        (from.get(SRC1.place.file) == FILE_ARF, Desc::Imm(ex_desc))
    };
    let desc = if desc_in_a0 { Desc::Address(0) } else { Desc::Imm(from.get(DESC)) };
    inst.detail =
        Detail::Send(SendInfo { sfid: from.parse(SFID, Sfid::from_code)?, desc, ex_desc, eot: from.flag(EOT) });
    Ok(())
}

fn jump(from: Reader, op: Opcode, size: u32) -> Result<Detail> {
    let mut jip = from.get(JIP) as i32;
    if op == Opcode::Jmpi {
        from.require(SRC1.place.file, FILE_IMM)?;
        jip = jip.wrapping_add(size as i32);
    }
    Ok(Detail::Jump { jip, uip: if op.class() == Class::JumpWithUip { from.get(UIP) as i32 } else { 0 } })
}
