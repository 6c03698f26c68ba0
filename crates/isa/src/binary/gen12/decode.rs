//! From 128 bits to an instruction.

use super::fields::*;
use crate::binary::reader::{Reader, Result, stride};
use crate::{Class, Desc, Detail, Dst, Inst, MathFn, Opcode, Reg, Region, Scoreboard, SendInfo, Sfid, Src, SyncFn};
use crate::{Target, ThreadControl, Type};

pub fn decode(from: Reader, target: Target) -> Result<Inst> {
    let op = from.parse(OPCODE, |code| opcode(code).filter(|&op| target.has_opcode(op)))?;
    let scoreboard = from.parse(SCOREBOARD, |code| Some(Scoreboard(code as u8)).filter(|found| found.is_valid()))?;
    let mut inst = Inst { op, scoreboard, ..Inst::NOP };
    if matches!(op, Opcode::Nop | Opcode::Illegal) {
        return Ok(inst);
    }
    from.controls(&CONTROLS, &mut inst)?;
    inst.thread_control = if from.flag(ATOMIC) { ThreadControl::Atomic } else { ThreadControl::Normal };
    inst.saturate = op.is_alu() && from.flag(SATURATE);
    match op.class() {
        Class::Arithmetic | Class::Logic => {
            operands(from, &mut inst)?;
            let wide_immediate = inst.src[0].is_imm() && inst.src[0].ty.size() == 8;
            inst.cond = if wide_immediate { None } else { from.condition(CONDITION)? };
        }
        Class::Math => {
            inst.detail = Detail::Math(from.parse(FUNCTION, MathFn::from_code)?);
            operands(from, &mut inst)?;
        }
        Class::Ternary => {
            inst.cond = from.condition(CONDITION)?;
            ternary(from, &mut inst)?;
        }
        Class::Send => send(from, &mut inst)?,
        Class::Jump | Class::JumpWithUip => {
            // Only `jmpi` can take its distance from a register. Mesa does not always mark the others.
            from.parse(SRC0.immediate, |set| (set != 0 || op != Opcode::Jmpi).then_some(()))?;
            let uip = if op.class() == Class::JumpWithUip { from.get(UIP) as i32 } else { 0 };
            inst.detail = Detail::Jump { jip: from.get(JIP) as i32, uip };
        }
        Class::Control => {
            inst.detail = Detail::Sync(from.parse(FUNCTION, SyncFn::from_code)?);
            inst.src[0] = if from.flag(SRC0.immediate) { from.immediate(Type::UD, IMM_HALVES) } else { Src::NULL };
        }
    }
    Ok(inst)
}

/// `high` is the bit of the code that a three-source instruction holds once for all operands.
fn register_type(from: Reader, field: Field, high: u32) -> Result<Type> {
    from.parse(field, |code| REGISTER_TYPES.ty(code | high << 3).filter(|ty| !ty.is_vector()))
}

fn register(from: Reader, fields: &Place) -> Result<Reg> {
    from.register(from.flag(fields.general), fields.number)
}

fn place(from: Reader, fields: &Place, indirect: Field) -> Result<(Reg, u8)> {
    if from.flag(indirect) {
        let offset = (from.get(fields.address_offset) as i16) << 6 >> 6;
        return Ok((Reg::Indirect { subreg: from.byte(fields.address_subreg), offset }, 0));
    }
    Ok((register(from, fields)?, from.byte(fields.offset)))
}

fn operands(from: Reader, inst: &mut Inst) -> Result<()> {
    let (reg, offset) = place(from, &DST, DST_INDIRECT)?;
    inst.dst = Dst::new(reg, offset, register_type(from, DST_TYPE, 0)?, stride(from.get(DST_STRIDE)));
    inst.src[0] = source(from, &SRC0)?;
    if inst.sources().len() == 2 {
        from.require(SRC0.immediate, 0)?;
        inst.src[1] = source(from, &SRC1)?;
        from.parse(SRC1.ty, |_| (!inst.src[1].is_imm() || inst.src[1].ty.size() < 8).then_some(()))?;
    }
    Ok(())
}

fn source(from: Reader, fields: &Source) -> Result<Src> {
    if from.flag(fields.immediate) {
        return Ok(from.immediate(from.ty(fields.ty, &IMMEDIATE_TYPES)?, IMM_HALVES));
    }
    let (reg, offset) = place(from, &fields.place, fields.indirect)?;
    let src = Src::new(reg, offset, register_type(from, fields.ty, 0)?, from.region(&fields.strides, reg)?);
    Ok(from.modified(fields.modifiers, src))
}

fn ternary(from: Reader, inst: &mut Inst) -> Result<()> {
    let ty = |field| register_type(from, field, from.get(TERNARY_FLOAT));
    inst.dst = Dst::new(
        register(from, &DST)?,
        from.byte(DST.offset),
        ty(TERNARY_DST_TYPE)?,
        1 + from.byte(TERNARY_DST_STRIDE),
    );
    for (src, fields) in inst.src.iter_mut().zip(&TERNARY) {
        let hstride = stride(from.get(fields.hstride));
        let region = match fields.vstride {
            Some(pieces) => Region::from_strides(Region::TERNARY_VSTRIDES[from.gather(&pieces) as usize], hstride),
            None => Region::new(hstride, 1, 0),
        };
        let plain = if fields.immediate.is_some_and(|immediate| from.flag(immediate)) {
            Src::imm(ty(fields.ty)?, from.get(fields.value).into())
        } else {
            Src::new(register(from, &fields.place)?, from.byte(fields.place.offset), ty(fields.ty)?, region)
        };
        *src = from.modified(fields.modifiers, plain);
    }
    Ok(())
}

fn send(from: Reader, inst: &mut Inst) -> Result<()> {
    inst.dst.reg = register(from, &DST)?;
    inst.src[0].reg = register(from, &SRC0.place)?;
    inst.src[1].reg = register(from, &SRC1.place)?;
    inst.op = inst.op.split();
    let desc = if from.flag(DESC_IN_A0) { Desc::Address(0) } else { Desc::Imm(from.gather(&DESC)) };
    let ex_desc = if from.flag(EX_DESC_IN_A0) {
        Desc::Address(from.byte(EX_DESC_SUBREG))
    } else {
        Desc::Imm(from.gather(&EX_DESC))
    };
    inst.detail =
        Detail::Send(SendInfo { sfid: from.parse(SFID, Sfid::from_code)?, desc, ex_desc, eot: from.flag(EOT) });
    Ok(())
}
