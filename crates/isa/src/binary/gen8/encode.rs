//! From an instruction to its 128 bits.

use super::fields::*;
use crate::binary::writer::{Writer, arf_number, grf_number, in_units, stride_code};
use crate::{AccessMode, Class, Desc, Detail, Dst, Inst, NATIVE_BYTES, Opcode, Reg, Region, SendInfo, Src};
use crate::{Swizzle, Target, Type};

#[inline(always)]
pub fn encode(out: &mut Writer, target: Target, inst: &Inst) {
    out.put(OPCODE, inst.op.code());
    out.put(CONDITION, inst.cond.map_or(0, |cond| cond.code()));
    match inst.detail {
        Detail::Send(info) => send(out, target, inst, info),
        Detail::Jump { jip, uip } => jump(out, inst, jip, uip),
        Detail::Math(function) => {
            out.put(MATH_FUNCTION, function.code());
            basic(out, inst, &inst.dst);
        }
        _ if inst.op.class() == Class::Ternary => ternary(out, target, inst),
        _ if inst.op.has_dst() => basic(out, inst, &inst.dst),
        _ if inst.op == Opcode::Wait => {
            basic(out, inst, &Dst::new(inst.src[0].reg, inst.src[0].offset, inst.src[0].ty, 1))
        }
        _ => {}
    }
}

#[inline(always)]
fn controls(out: &mut Writer, inst: &Inst, exec_size: u8, align16: bool) {
    out.controls(&CONTROLS, inst, exec_size);
    out.put(ALIGN16, align16);
    out.put(NO_DEP_CLEAR, inst.no_dep_clear);
    out.put(NO_DEP_CHECK, inst.no_dep_check);
    out.put(THREAD_CONTROL, inst.thread_control.code());
    out.put(SATURATE, inst.saturate);
    out.refuse_if(align16 && inst.has_grouped_predicate(), CONTROLS.predicate.name);
}

#[inline(always)]
fn basic(out: &mut Writer, inst: &Inst, dst: &Dst) {
    let align16 = inst.access == AccessMode::Align16;
    controls(out, inst, inst.exec_size, align16);
    destination(out, dst, align16);
    let [first, second, _] = &inst.src;
    source(out, &SRC0, first, align16);
    if inst.sources().len() == 2 {
        source(out, &SRC1, second, align16);
        out.make_room_for(first, second);
    }
}

#[inline(always)]
fn place(out: &mut Writer, fields: &Place, (reg, offset, ty): (Reg, u8, Type), align16: bool) {
    out.put(fields.ty, REGISTER_TYPES.code(ty));
    match reg {
        Reg::Grf(number) => {
            out.put(fields.file, FILE_GRF);
            out.put(fields.number, number);
        }
        Reg::Indirect { subreg, offset } => {
            out.put(fields.file, FILE_GRF);
            out.put(fields.indirect, if align16 { INVALID } else { 1 });
            out.put(fields.address_subreg, subreg);
            out.put(fields.address_offset, if (-512..512).contains(&offset) { offset as u32 & 0x1ff } else { INVALID });
            return out.put(fields.address_sign, offset < 0);
        }
        _ => out.put(fields.number, arf_number(reg)),
    }
    if align16 {
        out.put(fields.half, in_units(offset, 16));
    } else {
        out.put(fields.offset, offset);
    }
}

#[inline(always)]
fn destination(out: &mut Writer, dst: &Dst, align16: bool) {
    place(out, &DST, (dst.reg, dst.offset, dst.ty), align16);
    out.put(DST_STRIDE, stride_code(dst.stride));
    if align16 {
        out.put(DST_WRITE_MASK, dst.write_mask);
    }
}

#[inline(always)]
fn source(out: &mut Writer, fields: &Source, src: &Src, align16: bool) {
    if src.is_imm() {
        out.put(fields.place.file, FILE_IMM);
        out.put(fields.place.ty, IMMEDIATE_TYPES.code(src.ty));
        return out.immediate(src, IMM_HALVES);
    }
    place(out, &fields.place, (src.reg, src.offset, src.ty), align16);
    out.modifiers(fields.modifiers, src);
    if align16 {
        out.put(fields.strides.vstride, stride_code(src.region.vstride));
        out.put(fields.swizzle_xy, src.swizzle.0 & 0xf);
        out.put(fields.swizzle_zw, src.swizzle.0 >> 4);
        out.refuse_if((src.region.width, src.region.hstride) != (4, 1), "Align16 region whose rows are not <4,1>");
    } else {
        out.region(&fields.strides, src.region);
    }
}

/// Three sources exist only in Align16. One lane becomes a row of four with a write mask, as `iga64` has it.
#[inline(always)]
fn ternary(out: &mut Writer, target: Target, inst: &Inst) {
    let Dst { ty, mut offset, mut write_mask, .. } = inst.dst;
    let mut exec_size = inst.exec_size;
    let one_lane = exec_size == 1 && inst.access == AccessMode::Align1;
    if one_lane {
        let size = ty.size() as u8;
        exec_size = if size == 8 { 2 } else { 4 };
        let within = offset % (size * exec_size);
        write_mask = if size == 8 { 0b11 << (within / 4) } else { 1 << (within / size) };
        offset -= within;
    }
    controls(out, inst, exec_size, true);
    out.put(TERNARY_DST_TYPE, TERNARY_TYPES.code(ty));
    out.put(TERNARY_DST_NUMBER, grf_number(inst.dst.reg));
    out.put(TERNARY_DST_DWORD, in_units(offset, 4));
    out.put(TERNARY_WRITE_MASK, write_mask);
    out.refuse_if(inst.dst.stride != 1 && !one_lane, DST_STRIDE.name);
    let first = inst.src[0].ty;
    out.put(TERNARY_SRC_TYPE, TERNARY_TYPES.code(first));
    for (field, src) in TERNARY_HALF.into_iter().zip(&inst.src[1..]) {
        let mixable = |ty| target.has_mixed_float() && matches!(ty, Type::F | Type::HF);
        out.refuse_if(src.ty != first && !(mixable(first) && mixable(src.ty)), field.name);
        out.put(field, target.has_mixed_float() && src.ty == Type::HF);
    }
    ternary_source(out, &TERNARY[0], &inst.src[0], inst.exec_size);
    ternary_source(out, &TERNARY[1], &inst.src[1], inst.exec_size);
    ternary_source(out, &TERNARY[2], &inst.src[2], inst.exec_size);
}

#[inline(always)]
fn ternary_source(out: &mut Writer, fields: &TernarySource, src: &Src, exec_size: u8) {
    let (mut offset, mut swizzle) = (src.offset, src.swizzle);
    match src.region.stride(exec_size) {
        Some(0) if src.ty == Type::DF => {
            swizzle = Swizzle(DOUBLE_SWIZZLES[usize::from(offset / 8 % 2)]);
            offset &= !8;
        }
        Some(0) => out.put(fields.replicate, true),
        stride => out.refuse_if(stride != Some(1), "stride in a three-source instruction"),
    }
    out.modifiers(fields.modifiers, src);
    out.put(fields.swizzle, swizzle.0);
    out.put(fields.number, grf_number(src.reg));
    out.put(fields.dword, offset / 4);
    out.put(fields.odd_word, in_units(offset % 4, 2));
}

fn send(out: &mut Writer, target: Target, inst: &Inst, info: SendInfo) {
    let align16 = inst.access == AccessMode::Align16;
    controls(out, inst, inst.exec_size, align16);
    out.put(SFID, info.sfid.code());
    out.put(EOT, info.eot);
    out.put(SRC0.place.number, grf_number(inst.src[0].reg));
    out.put(SRC0.place.half, in_units(inst.src[0].offset, 16));
    out.put(DESC, if let Desc::Address(1..) = info.desc { INVALID } else { info.desc.imm().unwrap_or(0) });
    if inst.op.is_split_send() {
        return split_send(out, inst, info);
    }
    destination(out, &inst.dst, align16);
    out.put(SRC0.place.file, FILE_GRF);
    out.put(SRC0.place.ty, REGISTER_TYPES.code(inst.src[0].ty));
    match info.desc {
        Desc::Imm(_) => out.put(SRC1.place.file, FILE_IMM),
        Desc::Address(_) => out.put(SRC1.place.number, arf_number(Reg::Address)),
    }
    out.scatter(&SEND_EX_DESC, info.ex_desc.imm().unwrap_or(INVALID));
    out.refuse_if(!target.has_split_send() && info.ex_desc != Desc::Imm(0), "extended descriptor");
}

fn split_send(out: &mut Writer, inst: &Inst, info: SendInfo) {
    for (file, number, reg) in
        [(SPLIT_DST_FILE, DST.number, inst.dst.reg), (SPLIT_SRC1_FILE, SPLIT_SRC1_NUMBER, inst.src[1].reg)]
    {
        if reg != Reg::Null {
            out.put(file, FILE_GRF);
            out.put(number, grf_number(reg));
        }
    }
    out.put(DST.ty, REGISTER_TYPES.code(inst.dst.ty));
    out.put(DST.half, in_units(inst.dst.offset, 16));
    out.put(SPLIT_DESC_IN_A0, info.desc.imm().is_none());
    match info.ex_desc {
        Desc::Imm(bits) => out.scatter(&SPLIT_EX_DESC, bits),
        Desc::Address(dword) => {
            out.put(SPLIT_EX_DESC_IN_A0, true);
            out.put(SPLIT_EX_DESC_SUBREG, dword);
        }
    }
}

fn jump(out: &mut Writer, inst: &Inst, jip: i32, uip: i32) {
    let align16 = inst.access == AccessMode::Align16;
    controls(out, inst, inst.exec_size, align16);
    if inst.op == Opcode::Jmpi {
        destination(out, &Dst::new(Reg::Ip, 0, Type::UD, 1), align16);
        source(out, &SRC0, &Src::new(Reg::Ip, 0, Type::UD, Region::SCALAR), align16);
        // The hardware adds the distance to the address of the next instruction.
        return source(out, &SRC1, &Src::imm(Type::D, jip.wrapping_sub(NATIVE_BYTES as i32) as u64), align16);
    }
    destination(out, &Dst::null(Type::D), align16);
    source(out, &SRC0, &Src::imm(Type::D, jip as u64), align16);
    if inst.op.class() == Class::JumpWithUip {
        out.put(UIP, uip as u32);
    } else {
        out.put(SRC1.place.ty, IMMEDIATE_TYPES.code(Type::D));
    }
}
