//! From an instruction to its 128 bits.

use super::EncodeError;
use super::fields::*;
use crate::{
    AccessMode, Class, Desc, Detail, Dst, Inst, NATIVE_BYTES, Opcode, Reg, Region, SendInfo, Src, Swizzle, Type,
};

/// A value that fits no field.
const INVALID: u32 = u32::MAX;

/// The code of each type, indexed by [`Type::code`].
const fn type_codes(types: &[Type]) -> [u32; Type::ALL.len()] {
    let mut codes = [INVALID; Type::ALL.len()];
    let mut code = 0;
    while code < types.len() {
        codes[types[code] as usize] = code as u32;
        code += 1;
    }
    codes
}

const REGISTER_CODES: [u32; Type::ALL.len()] = type_codes(&REGISTER_TYPES);
const IMMEDIATE_CODES: [u32; Type::ALL.len()] = type_codes(&IMMEDIATE_TYPES);
const TERNARY_CODES: [u32; Type::ALL.len()] = type_codes(&TERNARY_TYPES);

/// The logarithm of a power of two up to `max`.
fn log2(value: u8, max: u8) -> u32 {
    if value.is_power_of_two() && value <= max { value.trailing_zeros() } else { INVALID }
}

fn stride_code(stride: u8) -> u32 {
    if stride == 0 { 0 } else { log2(stride, 32).saturating_add(1) }
}

/// `value` in units of `unit`, which must divide it.
fn in_units(value: u8, unit: u8) -> u32 {
    if value.is_multiple_of(unit) { u32::from(value / unit) } else { INVALID }
}

fn arf_number(reg: Reg) -> u32 {
    ARF_NUMBERS.iter().find(|(arf, _)| *arf == reg).map_or(INVALID, |&(_, number)| number)
}

fn grf_number(reg: Reg) -> u32 {
    if let Reg::Grf(number) = reg { number.into() } else { INVALID }
}

/// The bits so far, and the last field whose value did not fit.
struct Writer {
    bits: u128,
    misfit: Option<&'static str>,
    align16: bool,
}

pub fn encode(inst: &Inst) -> Result<u128, EncodeError> {
    let mut out = Writer { bits: 0, misfit: None, align16: inst.access == AccessMode::Align16 };
    out.put(OPCODE, inst.op.code());
    out.put(BREAKPOINT, inst.breakpoint);
    match (inst.op.class(), inst.detail) {
        (Class::Arithmetic | Class::Logic, Detail::None) => {
            out.put(CONDITION, inst.cond.map_or(0, |cond| cond.code()));
            out.basic(inst, &inst.dst);
        }
        (Class::Math, Detail::Math(function)) => {
            out.put(MATH_FUNCTION, function.code());
            out.basic(inst, &inst.dst);
        }
        (Class::Ternary, Detail::None) => out.ternary(inst),
        (Class::Send, Detail::Send(info)) => out.send(inst, info),
        (Class::Jump | Class::JumpWithUip, Detail::Jump { jip, uip }) => out.jump(inst, jip, uip),
        (Class::Control, Detail::None) if inst.op == Opcode::Wait => {
            out.basic(inst, &Dst::new(inst.src[0].reg, inst.src[0].offset, inst.src[0].ty, 1));
        }
        (Class::Control, Detail::None) => {}
        _ => out.misfit = Some("detail of this opcode"),
    }
    if inst.cond.is_some() && !matches!(inst.op.class(), Class::Arithmetic | Class::Logic | Class::Ternary) {
        out.misfit = Some(CONDITION.name);
    }
    out.misfit.map_or(Ok(out.bits), |name| Err(EncodeError(name)))
}

impl Writer {
    #[inline(always)]
    fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        if value > field.max() {
            self.misfit = Some(field.name);
        }
        self.bits |= field.place(value);
    }

    fn controls(&mut self, inst: &Inst, exec_size: u8) {
        self.put(ALIGN16, self.align16);
        self.put(NO_DEP_CLEAR, inst.no_dep_clear);
        self.put(NO_DEP_CHECK, inst.no_dep_check);
        self.put(GROUP, in_units(inst.group, 4));
        self.put(THREAD_CONTROL, inst.thread_control.code());
        if let Some(predicate) = inst.predicate {
            self.put(
                PREDICATE,
                if self.align16 && predicate.mode.code() > 1 { INVALID } else { predicate.mode.code() },
            );
            self.put(PREDICATE_INVERT, predicate.invert);
        }
        self.put(EXEC_SIZE, log2(exec_size, 32));
        self.put(ACC_WRITE, inst.acc_write);
        self.put(SATURATE, inst.saturate);
        self.put(FLAG, inst.flag.0);
        self.put(NO_MASK, inst.no_mask);
    }

    fn basic(&mut self, inst: &Inst, dst: &Dst) {
        self.controls(inst, inst.exec_size);
        self.dst(dst);
        let [first, second, _] = &inst.src;
        self.src(&SRC0, first);
        if inst.sources().len() == 2 {
            self.src(&SRC1, second);
            if first.is_imm() {
                self.misfit = Some("immediate before another source");
            } else if second.is_imm() && second.ty.size() == 8 {
                self.misfit = Some("64-bit immediate beside another source");
            }
        }
    }

    #[inline(always)]
    fn place(&mut self, fields: &Place, reg: Reg, offset: u8, ty: Type) {
        self.put(fields.ty, REGISTER_CODES[ty as usize]);
        match reg {
            Reg::Grf(number) => {
                self.put(fields.file, FILE_GRF);
                self.put(fields.number, number);
            }
            Reg::Indirect { subreg, offset } => {
                self.put(fields.file, FILE_GRF);
                self.put(fields.indirect, if self.align16 { INVALID } else { 1 });
                self.put(fields.address_subreg, subreg);
                let fits = (-512..512).contains(&offset);
                self.put(fields.address_offset, if fits { offset as u32 & 0x1ff } else { INVALID });
                self.put(fields.address_sign, offset < 0);
                return;
            }
            _ => self.put(fields.number, arf_number(reg)),
        }
        if self.align16 {
            self.put(fields.half, in_units(offset, 16));
        } else {
            self.put(fields.offset, offset);
        }
    }

    fn dst(&mut self, dst: &Dst) {
        self.place(&DST, dst.reg, dst.offset, dst.ty);
        self.put(DST_STRIDE, stride_code(dst.stride));
        if self.align16 {
            self.put(DST_WRITE_MASK, dst.write_mask);
        }
    }

    #[inline(always)]
    fn src(&mut self, fields: &Source, src: &Src) {
        if src.is_imm() {
            self.put(fields.place.file, FILE_IMM);
            self.put(fields.place.ty, IMMEDIATE_CODES[src.ty as usize]);
            return self.immediate(src);
        }
        self.place(&fields.place, src.reg, src.offset, src.ty);
        self.put(fields.abs, src.abs);
        self.put(fields.negate, src.negate);
        let Region { vstride, width, hstride } = src.region;
        self.put(
            fields.vstride,
            if vstride == Region::ADDRESS_PER_ROW { VSTRIDE_PER_ROW } else { stride_code(vstride) },
        );
        if self.align16 {
            self.put(fields.swizzle_xy, src.swizzle.0 & 0xf);
            self.put(fields.swizzle_zw, src.swizzle.0 >> 4);
            if (width, hstride) != (4, 1) {
                self.misfit = Some("Align16 region whose rows are not <4,1>");
            }
        } else {
            self.put(fields.width, log2(width, 16));
            self.put(fields.hstride, stride_code(hstride));
        }
    }

    fn immediate(&mut self, src: &Src) {
        if src.negate || src.abs {
            self.misfit = Some("modifier on an immediate");
        }
        match src.ty {
            Type::UW | Type::W | Type::HF => self.put(IMM, u32::from(src.imm as u16) * 0x1_0001),
            Type::UQ | Type::Q | Type::DF => {
                self.put(IMM_LOW, src.imm as u32);
                self.put(IMM, (src.imm >> 32) as u32);
            }
            _ => self.put(IMM, src.imm as u32),
        }
    }

    /// Three sources exist only in Align16. One lane becomes a row of four with a write mask, as `iga64` has it.
    fn ternary(&mut self, inst: &Inst) {
        let Dst { ty, mut offset, mut write_mask, .. } = inst.dst;
        let mut exec_size = inst.exec_size;
        let one_lane = exec_size == 1 && !self.align16;
        if one_lane {
            let size = ty.size() as u8;
            exec_size = if size == 8 { 2 } else { 4 };
            let within = offset % (size * exec_size);
            write_mask = if size == 8 { 0b11 << (within / 4) } else { 1 << (within / size) };
            offset -= within;
        }
        self.align16 = true;
        self.controls(inst, exec_size);
        self.put(CONDITION, inst.cond.map_or(0, |cond| cond.code()));
        self.put(TERNARY_DST_TYPE, TERNARY_CODES[ty as usize]);
        self.put(TERNARY_DST_NUMBER, grf_number(inst.dst.reg));
        self.put(TERNARY_DST_DWORD, in_units(offset, 4));
        self.put(TERNARY_WRITE_MASK, write_mask);
        if inst.dst.stride != 1 && !one_lane {
            self.misfit = Some(DST_STRIDE.name);
        }
        let first = inst.src[0].ty;
        self.put(TERNARY_SRC_TYPE, TERNARY_CODES[first as usize]);
        for (field, src) in TERNARY_HALF.into_iter().zip(&inst.src[1..]) {
            let mixable = |ty| matches!(ty, Type::F | Type::HF);
            let fits = src.ty == first || mixable(first) && mixable(src.ty);
            self.put(field, if fits { u32::from(src.ty == Type::HF) } else { INVALID });
        }
        self.ternary_src(&TERNARY[0], &inst.src[0], inst.exec_size);
        self.ternary_src(&TERNARY[1], &inst.src[1], inst.exec_size);
        self.ternary_src(&TERNARY[2], &inst.src[2], inst.exec_size);
    }

    #[inline(always)]
    fn ternary_src(&mut self, fields: &TernarySource, src: &Src, exec_size: u8) {
        let (mut offset, mut swizzle) = (src.offset, src.swizzle);
        match src.region.stride(exec_size) {
            Some(0) if src.ty == Type::DF => {
                swizzle = Swizzle(DOUBLE_SWIZZLES[usize::from(offset / 8 % 2)]);
                offset &= !8;
            }
            Some(0) => self.put(fields.replicate, true),
            Some(1) => {}
            _ => self.misfit = Some("stride in a three-source instruction"),
        }
        self.put(fields.abs, src.abs);
        self.put(fields.negate, src.negate);
        self.put(fields.swizzle, swizzle.0);
        self.put(fields.number, grf_number(src.reg));
        self.put(fields.dword, offset / 4);
        self.put(fields.odd_word, in_units(offset % 4, 2));
    }

    fn send(&mut self, inst: &Inst, info: SendInfo) {
        self.controls(inst, inst.exec_size);
        self.put(SFID, info.sfid.code());
        self.put(EOT, info.eot);
        self.put(SRC0.place.number, grf_number(inst.src[0].reg));
        self.put(SRC0.place.half, in_units(inst.src[0].offset, 16));
        self.put(DESC, if let Desc::Address(1..) = info.desc { INVALID } else { info.desc.imm().unwrap_or(0) });
        if inst.op.is_split_send() {
            return self.split_send(inst, info);
        }
        self.dst(&inst.dst);
        self.put(SRC0.place.file, FILE_GRF);
        self.put(SRC0.place.ty, REGISTER_CODES[inst.src[0].ty as usize]);
        match info.desc {
            Desc::Imm(_) => self.put(SRC1.place.file, FILE_IMM),
            Desc::Address(_) => self.put(SRC1.place.number, arf_number(Reg::Address)),
        }
        self.ex_desc(&SEND_EX_DESC, info.ex_desc.imm().unwrap_or(INVALID));
    }

    fn split_send(&mut self, inst: &Inst, info: SendInfo) {
        for (file, number, reg) in
            [(SPLIT_DST_FILE, DST.number, inst.dst.reg), (SPLIT_SRC1_FILE, SPLIT_SRC1_NUMBER, inst.src[1].reg)]
        {
            if reg != Reg::Null {
                self.put(file, FILE_GRF);
                self.put(number, grf_number(reg));
            }
        }
        self.put(DST.ty, REGISTER_CODES[inst.dst.ty as usize]);
        self.put(DST.half, in_units(inst.dst.offset, 16));
        self.put(SPLIT_DESC_IN_A0, info.desc.imm().is_none());
        match info.ex_desc {
            Desc::Imm(bits) => self.ex_desc(&SPLIT_EX_DESC, bits),
            Desc::Address(dword) => {
                self.put(SPLIT_EX_DESC_IN_A0, true);
                self.put(SPLIT_EX_DESC_SUBREG, dword);
            }
        }
    }

    fn ex_desc(&mut self, pieces: &[(Field, u32)], mut bits: u32) {
        for &(field, low) in pieces {
            self.put(field, bits >> low & field.max());
            bits &= !(field.max() << low);
        }
        if bits != 0 {
            self.misfit = Some(pieces[0].0.name);
        }
    }

    fn jump(&mut self, inst: &Inst, jip: i32, uip: i32) {
        let dword = IMMEDIATE_CODES[Type::D as usize];
        self.controls(inst, inst.exec_size);
        if inst.op == Opcode::Jmpi {
            self.dst(&Dst::new(Reg::Ip, 0, Type::UD, 1));
            self.src(&SRC0, &Src::new(Reg::Ip, 0, Type::UD, Region::SCALAR));
            // The hardware adds the distance to the address of the next instruction.
            return self.src(&SRC1, &Src::imm(Type::D, jip.wrapping_sub(NATIVE_BYTES as i32) as u64));
        }
        self.dst(&Dst::null(Type::D));
        self.src(&SRC0, &Src::imm(Type::D, jip as u64));
        if inst.op.class() == Class::JumpWithUip {
            self.put(UIP, uip as u32);
        } else {
            self.put(SRC1.place.ty, dword);
        }
    }
}
