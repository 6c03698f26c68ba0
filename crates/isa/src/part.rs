//! Some of an instruction's lanes, as an instruction of their own.

use crate::{AccessMode, Dst, GRF_BYTES, Inst, Reg, Region, Src, Type};

impl Inst {
    /// The instruction that does the work of the `size` lanes from `first` on, which is a multiple of `size`.
    ///
    /// The execution mask and the flag can only be entered at a multiple of 4, so a smaller part is right only if
    /// it uses neither. Messages and jumps have no parts.
    pub fn part(&self, first: u8, size: u8) -> Self {
        let mut part = Self { exec_size: size, group: (self.group + first) & !3, dst: self.dst.part(first), ..*self };
        if size == 1 && !matches!(part.dst.stride, 1 | 2 | 4) {
            part.dst.stride = 1;
        }
        for (to, from) in part.src.iter_mut().zip(self.sources()) {
            *to = from.part(first, size);
            if self.access == AccessMode::Align16 {
                to.region = from.region;
            }
        }
        part
    }

    /// Its parts of `size` lanes each, in order.
    pub fn parts(&self, size: u8) -> impl Iterator<Item = Self> {
        (0..self.exec_size).step_by(size.into()).map(move |first| self.part(first, size))
    }
}

/// The place that lies `offset` bytes after the start of `reg`.
fn advance(reg: Reg, offset: u32, ty: Type) -> (Reg, u8) {
    let (registers, within) = ((offset / GRF_BYTES) as u8, (offset % GRF_BYTES) as u8);
    match reg {
        Reg::Grf(number) => (Reg::Grf(number.saturating_add(registers)), within),
        Reg::Indirect { subreg, offset: base } => {
            (Reg::Indirect { subreg, offset: base.saturating_add(offset as i16) }, 0)
        }
        Reg::Acc(number) if matches!(ty, Type::F | Type::HF) => (Reg::Acc((number ^ registers) & 1), within),
        // Other types have only acc0, which each part uses in turn.
        Reg::Acc(_) => (reg, within),
        Reg::Null => (reg, 0),
        _ => (reg, offset.min(u8::MAX.into()) as u8),
    }
}

impl Dst {
    /// The destination of the lanes from `first` on.
    pub fn part(&self, first: u8) -> Self {
        let (reg, offset) = advance(self.reg, self.lane_offset(first.into()), self.ty);
        Self { reg, offset, ..*self }
    }
}

impl Src {
    /// The source of the `size` lanes from `first` on, with a region that is legal for them if they are evenly spaced.
    pub fn part(&self, first: u8, size: u8) -> Self {
        let (first, region) = (u32::from(first), self.region);
        match self.reg {
            Reg::Imm if self.ty.is_vector() => {
                let bits = if self.ty == Type::VF { 8 } else { 4 };
                Self { imm: (self.imm as u32).rotate_right(first * bits).into(), ..*self }
            }
            Reg::Imm => *self,
            Reg::Indirect { subreg, offset } if region.vstride == Region::ADDRESS_PER_ROW => {
                let subreg = subreg.saturating_add((first / u32::from(region.width.max(1))) as u8);
                let (reg, _) = advance(Reg::Indirect { subreg, offset }, self.lane_offset(first), self.ty);
                let width = region.width.min(size);
                Self {
                    reg,
                    region: Region { width, hstride: if width == 1 { 0 } else { region.hstride }, ..region },
                    ..*self
                }
            }
            _ => {
                let start = u32::from(self.offset) + region.element(first) * self.ty.size();
                let (reg, offset) = advance(self.reg, start, self.ty);
                let even = region.stride(size).map(|stride| Region::strided(stride, size, self.ty, offset));
                Self { reg, offset, region: even.unwrap_or(region), ..*self }
            }
        }
    }
}
