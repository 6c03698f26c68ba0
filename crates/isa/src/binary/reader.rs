//! Takes values out of fields, and refuses those that mean nothing.

use super::DecodeError;
use super::fields::*;
use crate::{CondMod, Flag, Inst, PredMode, Predicate, Reg, Region, Src, Type};

pub type Result<T> = core::result::Result<T, DecodeError>;

pub fn stride(code: u32) -> u8 {
    (1u32 << code >> 1) as u8
}

/// A native instruction.
#[derive(Clone, Copy)]
pub struct Reader(pub u128);

impl Reader {
    pub fn get(self, field: Field) -> u32 {
        field.get(self.0)
    }

    pub fn byte(self, field: Field) -> u8 {
        self.get(field) as u8
    }

    pub fn flag(self, field: Field) -> bool {
        field.flag(self.0)
    }

    pub fn gather(self, pieces: &Scattered) -> u32 {
        pieces.iter().map(|&(field, low)| self.get(field) << low).sum()
    }

    pub fn parse<T>(self, field: Field, meaning: impl FnOnce(u32) -> Option<T>) -> Result<T> {
        let value = self.get(field);
        meaning(value).ok_or(DecodeError::Field { field: field.name, value })
    }

    pub fn require(self, field: Field, expected: u32) -> Result<()> {
        self.parse(field, |value| (value == expected).then_some(()))
    }

    pub fn ty(self, field: Field, codes: &TypeCodes) -> Result<Type> {
        self.parse(field, |code| codes.ty(code))
    }

    pub fn condition(self, field: Field) -> Result<Option<CondMod>> {
        self.flag(field).then(|| self.parse(field, CondMod::from_code)).transpose()
    }

    pub fn register(self, general: bool, number: Field) -> Result<Reg> {
        if general {
            return Ok(Reg::Grf(self.byte(number)));
        }
        self.parse(number, |number| ARF_NUMBERS.iter().find(|row| row.1 == number).map(|row| row.0))
    }

    pub fn controls(self, fields: &Controls, inst: &mut Inst) -> Result<()> {
        inst.exec_size = self.parse(fields.exec_size, |code| (code <= 5).then(|| 1 << code))?;
        inst.group = 4 * self.byte(fields.group);
        inst.no_mask = self.flag(fields.no_mask);
        if self.flag(fields.predicate) {
            let mode = self.parse(fields.predicate, PredMode::from_code)?;
            inst.predicate = Some(Predicate { mode, invert: self.flag(fields.invert) });
        }
        inst.flag = Flag(self.byte(fields.flag));
        inst.acc_write = self.flag(fields.acc_write);
        Ok(())
    }

    pub fn modified(self, fields: Modifiers, src: Src) -> Src {
        Src { negate: self.flag(fields.negate), abs: self.flag(fields.abs), ..src }
    }

    pub fn vstride(self, field: Field, reg: Reg) -> Result<u8> {
        self.parse(field, |code| match code {
            VSTRIDE_PER_ROW if matches!(reg, Reg::Indirect { .. }) => Some(Region::ADDRESS_PER_ROW),
            _ => (code <= 6).then(|| stride(code)),
        })
    }

    pub fn region(self, fields: &Strides, reg: Reg) -> Result<Region> {
        let width = self.parse(fields.width, |code| (code <= 4).then(|| 1 << code))?;
        Ok(Region::new(self.vstride(fields.vstride, reg)?, width, stride(self.get(fields.hstride))))
    }

    /// `halves` are where the low and the high half of 64 bits lie.
    pub fn immediate(self, ty: Type, halves: [Field; 2]) -> Src {
        let [low, high] = halves.map(|half| u64::from(self.get(half)));
        Src::imm(ty, if ty.size() == 8 { high << 32 | low } else { self.get(IMM).into() })
    }
}
