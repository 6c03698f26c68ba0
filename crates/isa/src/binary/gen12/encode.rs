//! From an instruction to its 128 bits.

use super::fields::*;
use crate::binary::writer::{Writer, arf_number, stride_code};
use crate::{AccessMode, Class, Desc, Detail, Inst, Opcode, Reg, Region, SendInfo, Src, ThreadControl, Type};

pub fn encode(out: &mut Writer, inst: &Inst) {
    out.put(OPCODE, opcode_code(inst.op));
    out.put(SCOREBOARD, inst.scoreboard.0);
    if matches!(inst.op, Opcode::Nop | Opcode::Illegal) {
        return;
    }
    out.controls(&CONTROLS, inst, inst.exec_size);
    out.put(ATOMIC, inst.thread_control == ThreadControl::Atomic);
    out.put(CONDITION, inst.cond.map_or(0, |cond| cond.code()));
    out.put(SATURATE, if inst.op.is_send() && inst.saturate { INVALID } else { inst.saturate.into() });
    out.refuse_if(inst.access == AccessMode::Align16, "access mode");
    out.refuse_if(inst.no_dep_check || inst.no_dep_clear || inst.thread_control == ThreadControl::Switch, "option");
    match inst.detail {
        Detail::Send(info) => send(out, inst, info),
        Detail::Jump { jip, uip } => {
            out.put(SRC0.immediate, true);
            out.put(JIP, jip as u32);
            if inst.op.class() == Class::JumpWithUip {
                out.put(SRC1.immediate, true);
                out.put(UIP, uip as u32);
            }
        }
        Detail::Math(function) => {
            out.put(FUNCTION, function.code());
            basic(out, inst);
        }
        Detail::Sync(function) => {
            out.put(FUNCTION, function.code());
            out.put(DST_STRIDE, stride_code(1));
            match inst.src[0] {
                Src { reg: Reg::Null, .. } => {}
                tokens @ Src { reg: Reg::Imm, ty: Type::UD, .. } => source(out, &SRC0, &tokens),
                _ => out.refuse_if(true, "source of sync"),
            }
        }
        Detail::None if inst.op.class() == Class::Ternary => ternary(out, inst),
        Detail::None => basic(out, inst),
    }
}

fn register_type(ty: Type) -> u32 {
    if ty.is_vector() { INVALID } else { REGISTER_TYPES.code(ty) }
}

fn direct(out: &mut Writer, fields: &Place, reg: Reg, offset: u8) {
    out.put(fields.general, matches!(reg, Reg::Grf(_)));
    out.put(fields.number, if let Reg::Grf(number) = reg { number.into() } else { arf_number(reg) });
    out.put(fields.offset, offset);
}

fn place(out: &mut Writer, fields: &Place, indirect: Field, reg: Reg, offset: u8) {
    let Reg::Indirect { subreg, offset } = reg else { return direct(out, fields, reg, offset) };
    out.put(indirect, true);
    out.put(fields.address_subreg, subreg);
    out.put(fields.address_offset, if (-512..512).contains(&offset) { offset as u32 & 0x3ff } else { INVALID });
}

fn basic(out: &mut Writer, inst: &Inst) {
    let ([first, second, _], dst) = (&inst.src, &inst.dst);
    place(out, &DST, DST_INDIRECT, dst.reg, dst.offset);
    out.put(DST_TYPE, register_type(dst.ty));
    out.put(DST_STRIDE, stride_code(dst.stride));
    source(out, &SRC0, first);
    if inst.sources().len() == 2 {
        source(out, &SRC1, second);
        out.make_room_for(first, second);
    }
    let has_function = inst.cond.is_some() || inst.op == Opcode::Math;
    out.refuse_if(has_function && first.is_imm() && first.ty.size() == 8, "condition beside a 64-bit immediate");
}

fn source(out: &mut Writer, fields: &Source, src: &Src) {
    if src.is_imm() {
        out.put(fields.immediate, true);
        out.put(fields.ty, IMMEDIATE_TYPES.code(src.ty));
        return out.immediate(src, IMM_HALVES);
    }
    place(out, &fields.place, fields.indirect, src.reg, src.offset);
    out.put(fields.ty, register_type(src.ty));
    out.modifiers(fields.modifiers, src);
    out.region(&fields.strides, src.region);
}

fn ternary(out: &mut Writer, inst: &Inst) {
    let dst = &inst.dst;
    let float = u32::from(dst.ty.is_float());
    // Too large for its field unless the type is of the destination's kind.
    let short_type = |ty: Type| register_type(ty) ^ float << 3;
    out.put(TERNARY_FLOAT, float);
    out.put(TERNARY_DST_TYPE, short_type(dst.ty));
    out.put(TERNARY_DST_STRIDE, u32::from(dst.stride).wrapping_sub(1));
    direct(out, &DST, dst.reg, dst.offset);
    for (index, (fields, src)) in TERNARY.iter().zip(&inst.src).enumerate() {
        out.put(fields.ty, short_type(src.ty));
        out.modifiers(fields.modifiers, src);
        match (src.is_imm(), fields.immediate, src.region.ternary_strides(index, inst.exec_size)) {
            (true, Some(immediate), _) if src.ty.size() == 2 => {
                out.put(immediate, true);
                out.put(fields.value, src.imm as u16);
            }
            (false, _, Some((vstride, hstride))) => {
                direct(out, &fields.place, src.reg, src.offset);
                out.put(fields.hstride, stride_code(hstride));
                let code = Region::TERNARY_VSTRIDES.iter().position(|&stride| stride == vstride);
                fields.vstride.inspect(|pieces| out.scatter(pieces, code.map_or(INVALID, |code| code as u32)));
            }
            _ => out.refuse_if(true, "source of a three-source instruction"),
        }
    }
}

fn send(out: &mut Writer, inst: &Inst, info: SendInfo) {
    out.put(SFID, info.sfid.code());
    out.put(EOT, info.eot);
    let [first, second, _] = &inst.src;
    for (fields, reg, offset) in [
        (&DST, inst.dst.reg, inst.dst.offset),
        (&SRC0.place, first.reg, first.offset),
        (&SRC1.place, second.reg, second.offset),
    ] {
        direct(out, fields, reg, 0);
        out.refuse_if(offset != 0, fields.offset.name);
    }
    match info.desc {
        Desc::Imm(bits) => out.scatter(&DESC, bits),
        Desc::Address(dword) => out.put(DESC_IN_A0, if dword == 0 { 1 } else { INVALID }),
    }
    match info.ex_desc {
        Desc::Imm(bits) => out.scatter(&EX_DESC, bits),
        Desc::Address(dword) => {
            out.put(EX_DESC_IN_A0, true);
            out.put(EX_DESC_SUBREG, dword);
        }
    }
}
