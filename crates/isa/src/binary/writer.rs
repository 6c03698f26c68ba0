//! Puts values into fields, and notices those that do not fit.

use super::EncodeError;
use super::fields::*;
use crate::{Inst, Reg, Region, Src, Type};

/// The logarithm of a power of two up to `max`.
#[inline(always)]
fn log2(value: u8, max: u8) -> u32 {
    if value.is_power_of_two() && value <= max { value.trailing_zeros() } else { INVALID }
}

#[inline(always)]
pub fn stride_code(stride: u8) -> u32 {
    if stride == 0 { 0 } else { log2(stride, 32).saturating_add(1) }
}

/// `value` in units of `unit`, which must divide it.
#[inline(always)]
pub fn in_units(value: u8, unit: u8) -> u32 {
    if value.is_multiple_of(unit) { u32::from(value / unit) } else { INVALID }
}

pub fn arf_number(reg: Reg) -> u32 {
    ARF_NUMBERS.iter().find(|(arf, _)| *arf == reg).map_or(INVALID, |&(_, number)| number)
}

#[inline(always)]
pub fn grf_number(reg: Reg) -> u32 {
    if let Reg::Grf(number) = reg { number.into() } else { INVALID }
}

/// The bits so far, and the last thing that did not fit.
#[derive(Default)]
pub struct Writer {
    bits: u128,
    misfit: Option<&'static str>,
}

impl Writer {
    pub fn finish(self) -> Result<u128, EncodeError> {
        self.misfit.map_or(Ok(self.bits), |name| Err(EncodeError(name)))
    }

    #[inline(always)]
    pub fn refuse_if(&mut self, misfits: bool, what: &'static str) {
        if misfits {
            self.misfit = Some(what);
        }
    }

    #[inline(always)]
    pub fn put(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        self.refuse_if(value > field.max(), field.name);
        self.bits |= field.place(value);
    }

    pub fn scatter(&mut self, pieces: &Scattered, mut bits: u32) {
        for &(field, low) in pieces {
            self.put(field, bits >> low & field.max());
            bits &= !(field.max() << low);
        }
        self.refuse_if(bits != 0, pieces[0].0.name);
    }

    #[inline(always)]
    pub fn controls(&mut self, fields: &Controls, inst: &Inst, exec_size: u8) {
        self.put(fields.exec_size, log2(exec_size, 32));
        self.put(fields.group, in_units(inst.group, 4));
        self.put(fields.no_mask, inst.no_mask);
        if let Some(predicate) = inst.predicate {
            self.put(fields.predicate, predicate.mode.code());
            self.put(fields.invert, predicate.invert);
        }
        self.put(fields.flag, inst.flag.0);
        self.put(fields.acc_write, inst.acc_write);
    }

    #[inline(always)]
    pub fn modifiers(&mut self, fields: Modifiers, src: &Src) {
        self.put(fields.abs, src.abs);
        self.put(fields.negate, src.negate);
    }

    #[inline(always)]
    pub fn region(&mut self, fields: &Strides, region: Region) {
        let per_row = region.vstride == Region::ADDRESS_PER_ROW;
        self.put(fields.vstride, if per_row { VSTRIDE_PER_ROW } else { stride_code(region.vstride) });
        self.put(fields.width, log2(region.width, 16));
        self.put(fields.hstride, stride_code(region.hstride));
    }

    /// `halves` are where the low and the high half of 64 bits go. A word is written twice.
    #[inline(always)]
    pub fn immediate(&mut self, src: &Src, halves: [Field; 2]) {
        self.refuse_if(src.negate || src.abs, "modifier on an immediate");
        match src.ty {
            Type::UW | Type::W | Type::HF => self.put(IMM, u32::from(src.imm as u16) * 0x1_0001),
            Type::UQ | Type::Q | Type::DF => {
                self.put(halves[0], src.imm as u32);
                self.put(halves[1], (src.imm >> 32) as u32);
            }
            _ => self.put(IMM, src.imm as u32),
        }
    }

    /// An immediate fills the bits of source 1, and a 64-bit one those of source 0 too.
    #[inline(always)]
    pub fn make_room_for(&mut self, first: &Src, second: &Src) {
        self.refuse_if(first.is_imm(), "immediate before another source");
        self.refuse_if(second.is_imm() && second.ty.size() == 8, "64-bit immediate beside another source");
    }
}
