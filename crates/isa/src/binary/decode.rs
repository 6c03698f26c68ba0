//! From 128 bits to an instruction.

use super::DecodeError;
use super::fields::*;
use crate::{AccessMode, Class, CondMod, Desc, Detail, Dst, Flag, Inst, MathFn, Opcode, PredMode, Predicate};
use crate::{Reg, Region, SendInfo, Sfid, Src, Swizzle, ThreadControl, Type};

type Result<T> = core::result::Result<T, DecodeError>;

#[derive(Clone, Copy)]
struct Reader(u128);

/// `size` is the bytes that the instruction took before it was expanded.
pub fn decode(bits: u128, size: u32) -> Result<Inst> {
    let from = Reader(bits);
    let op = from.parse(OPCODE, Opcode::from_code)?;
    let mut inst = Inst { op, breakpoint: from.flag(BREAKPOINT), ..Inst::NOP };
    if matches!(op, Opcode::Nop | Opcode::Illegal) {
        return Ok(inst);
    }
    from.controls(&mut inst)?;
    match op.class() {
        Class::Arithmetic | Class::Logic => {
            inst.cond = from.condition()?;
            from.operands(&mut inst)?;
        }
        Class::Math => {
            inst.detail = Detail::Math(from.parse(MATH_FUNCTION, MathFn::from_code)?);
            from.operands(&mut inst)?;
        }
        Class::Ternary => {
            inst.cond = from.condition()?;
            from.ternary(&mut inst)?;
        }
        Class::Send => from.send(&mut inst)?,
        Class::Jump | Class::JumpWithUip => inst.detail = from.jump(op, size)?,
        Class::Control => inst.src[0] = from.src(&SRC0)?,
    }
    Ok(inst)
}

fn stride(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

impl Reader {
    fn byte(self, field: Field) -> u8 {
        field.get(self.0) as u8
    }

    fn flag(self, field: Field) -> bool {
        field.flag(self.0)
    }

    fn parse<T>(self, field: Field, meaning: impl FnOnce(u32) -> Option<T>) -> Result<T> {
        let value = field.get(self.0);
        meaning(value).ok_or(DecodeError::Field { field: field.name, value })
    }

    fn require(self, field: Field, expected: u32) -> Result<()> {
        self.parse(field, |value| (value == expected).then_some(()))
    }

    fn ty(self, field: Field, types: &[Type]) -> Result<Type> {
        self.parse(field, |code| types.get(code as usize).copied())
    }

    fn condition(self) -> Result<Option<CondMod>> {
        self.flag(CONDITION).then(|| self.parse(CONDITION, CondMod::from_code)).transpose()
    }

    fn controls(self, inst: &mut Inst) -> Result<()> {
        let align16 = self.flag(ALIGN16);
        inst.access = if align16 { AccessMode::Align16 } else { AccessMode::Align1 };
        inst.no_dep_clear = self.flag(NO_DEP_CLEAR);
        inst.no_dep_check = self.flag(NO_DEP_CHECK);
        inst.group = 4 * self.byte(GROUP);
        inst.thread_control = self.parse(THREAD_CONTROL, ThreadControl::from_code)?;
        if self.flag(PREDICATE) {
            let mode = self.parse(PREDICATE, |code| PredMode::from_code(code).filter(|_| code == 1 || !align16))?;
            inst.predicate = Some(Predicate { mode, invert: self.flag(PREDICATE_INVERT) });
        }
        inst.exec_size = self.parse(EXEC_SIZE, |code| (code <= 5).then(|| 1 << code))?;
        inst.acc_write = self.flag(ACC_WRITE);
        inst.saturate = self.flag(SATURATE);
        inst.flag = Flag(self.byte(FLAG));
        inst.no_mask = self.flag(NO_MASK);
        Ok(())
    }

    fn operands(self, inst: &mut Inst) -> Result<()> {
        inst.dst = self.dst()?;
        inst.src[0] = self.src(&SRC0)?;
        if inst.sources().len() == 2 {
            // An immediate fills the bits of source 1, and a 64-bit one those of source 0 too.
            self.parse(SRC0.place.file, |file| (file != FILE_IMM).then_some(()))?;
            inst.src[1] = self.src(&SRC1)?;
            self.parse(SRC1.place.ty, |_| (!inst.src[1].is_imm() || inst.src[1].ty.size() < 8).then_some(()))?;
        }
        Ok(())
    }

    fn place(self, fields: &Place) -> Result<(Reg, u8, Type)> {
        let ty = self.ty(fields.ty, &REGISTER_TYPES)?;
        let general = self.parse(fields.file, |file| (file <= FILE_GRF).then_some(file == FILE_GRF))?;
        let align16 = self.flag(ALIGN16);
        if general && !align16 && self.flag(fields.indirect) {
            let offset = fields.address_offset.get(self.0) as i16 - 512 * i16::from(self.flag(fields.address_sign));
            return Ok((Reg::Indirect { subreg: self.byte(fields.address_subreg), offset }, 0, ty));
        }
        self.require(fields.indirect, 0)?;
        let reg = if general {
            Reg::Grf(self.byte(fields.number))
        } else {
            self.parse(fields.number, |number| ARF_NUMBERS.iter().find(|row| row.1 == number))?.0
        };
        Ok((reg, if align16 { 16 * self.byte(fields.half) } else { self.byte(fields.offset) }, ty))
    }

    fn dst(self) -> Result<Dst> {
        let (reg, offset, ty) = self.place(&DST)?;
        let write_mask = if self.flag(ALIGN16) { self.byte(DST_WRITE_MASK) } else { Dst::XYZW };
        Ok(Dst { reg, offset, ty, stride: stride(DST_STRIDE.get(self.0)), write_mask })
    }

    fn src(self, fields: &Source) -> Result<Src> {
        if fields.place.file.get(self.0) == FILE_IMM {
            let ty = self.ty(fields.place.ty, &IMMEDIATE_TYPES)?;
            return Ok(Src::imm(ty, (self.0 >> if ty.size() == 8 { IMM_LOW.low } else { IMM.low }) as u64));
        }
        let (reg, offset, ty) = self.place(&fields.place)?;
        let vstride = self.parse(fields.vstride, |code| match code {
            VSTRIDE_PER_ROW if matches!(reg, Reg::Indirect { .. }) => Some(Region::ADDRESS_PER_ROW),
            _ => (code <= 6).then(|| stride(code)),
        })?;
        let (region, swizzle) = if self.flag(ALIGN16) {
            (Region::new(vstride, 4, 1), Swizzle(self.byte(fields.swizzle_xy) | self.byte(fields.swizzle_zw) << 4))
        } else {
            let width = self.parse(fields.width, |code| (code <= 4).then(|| 1 << code))?;
            (Region::new(vstride, width, stride(fields.hstride.get(self.0))), Swizzle::XYZW)
        };
        Ok(Src {
            negate: self.flag(fields.negate),
            abs: self.flag(fields.abs),
            swizzle,
            ..Src::new(reg, offset, ty, region)
        })
    }

    /// Gives ordinary regions, unless swizzles or the write mask say more than they can.
    fn ternary(self, inst: &mut Inst) -> Result<()> {
        self.require(ALIGN16, 1)?;
        let ty = self.ty(TERNARY_DST_TYPE, &TERNARY_TYPES)?;
        let dst = Dst::grf(self.byte(TERNARY_DST_NUMBER), 4 * TERNARY_DST_DWORD.get(self.0), ty, 1);
        inst.dst = Dst { write_mask: self.byte(TERNARY_WRITE_MASK), ..dst };
        let first = self.ty(TERNARY_SRC_TYPE, &TERNARY_TYPES)?;
        let [second, third] = TERNARY_HALF.map(|half| match first {
            Type::F | Type::HF if self.flag(half) => Type::HF,
            Type::HF => Type::F,
            _ => first,
        });
        for (index, ty) in [first, second, third].into_iter().enumerate() {
            inst.src[index] = self.ternary_src(&TERNARY[index], ty, inst.exec_size);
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

    fn ternary_src(self, fields: &TernarySource, ty: Type, exec_size: u8) -> Src {
        let (number, swizzle) = (self.byte(fields.number), self.byte(fields.swizzle));
        let offset = 4 * fields.dword.get(self.0) + 2 * fields.odd_word.get(self.0);
        let double =
            DOUBLE_SWIZZLES.iter().position(|&pick| ty == Type::DF && pick == swizzle && offset.is_multiple_of(16));
        let src = match double {
            _ if self.flag(fields.replicate) => Src::scalar(number, offset, ty),
            Some(index) => Src::scalar(number, offset + 8 * index as u32, ty),
            None => Src { swizzle: Swizzle(swizzle), ..Src::strided(number, offset, ty, 1, exec_size) },
        };
        Src { negate: self.flag(fields.negate), abs: self.flag(fields.abs), ..src }
    }

    fn send(self, inst: &mut Inst) -> Result<()> {
        self.require(SRC0.place.indirect, 0)?;
        inst.src[0] = Src::scalar(self.byte(SRC0.place.number), 16 * SRC0.place.half.get(self.0), Type::UD);
        let gather = |pieces: &[(Field, u32)]| Desc::Imm(pieces.iter().map(|(at, low)| at.get(self.0) << low).sum());
        let (desc_in_a0, ex_desc) = if inst.op.is_split_send() {
            self.require(DST.indirect, 0)?;
            let reg = |file, number| if self.flag(file) { Reg::Grf(self.byte(number)) } else { Reg::Null };
            let ty = self.ty(DST.ty, &REGISTER_TYPES)?;
            inst.dst = Dst::new(reg(SPLIT_DST_FILE, DST.number), 16 * self.byte(DST.half), ty, 1);
            inst.src[1].reg = reg(SPLIT_SRC1_FILE, SPLIT_SRC1_NUMBER);
            let in_a0 = self.flag(SPLIT_EX_DESC_IN_A0).then(|| Desc::Address(self.byte(SPLIT_EX_DESC_SUBREG)));
            (self.flag(SPLIT_DESC_IN_A0), in_a0.unwrap_or(gather(&SPLIT_EX_DESC)))
        } else {
            self.require(SRC0.place.file, FILE_GRF)?;
            inst.dst = Dst { stride: 1, ..self.dst()? };
            inst.src[0].ty = self.ty(SRC0.place.ty, &REGISTER_TYPES)?;
            (SRC1.place.file.get(self.0) == FILE_ARF, gather(&SEND_EX_DESC))
        };
        let desc = if desc_in_a0 { Desc::Address(0) } else { Desc::Imm(DESC.get(self.0)) };
        inst.detail =
            Detail::Send(SendInfo { sfid: self.parse(SFID, Sfid::from_code)?, desc, ex_desc, eot: self.flag(EOT) });
        Ok(())
    }

    fn jump(self, op: Opcode, size: u32) -> Result<Detail> {
        let mut jip = JIP.get(self.0) as i32;
        if op == Opcode::Jmpi {
            self.require(SRC1.place.file, FILE_IMM)?;
            jip = jip.wrapping_add(size as i32);
        }
        Ok(Detail::Jump { jip, uip: if op.class() == Class::JumpWithUip { UIP.get(self.0) as i32 } else { 0 } })
    }
}
