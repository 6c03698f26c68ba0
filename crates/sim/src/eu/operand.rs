//! Where each lane of an operand lies, worked out once.

use tepui_isa::{Dst, GRF_BYTES, Reg, Region, Src, Type};

use super::registers::{ADDRESS, CONTROL, Cell, FLAGS, GENERAL_END, STATE};
use super::thread::Thread;
use crate::fault::{Result, bail, ensure};
use crate::word::sign_extend;

/// Two registers of words.
pub const ACCUMULATOR_CELLS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Null,
    /// The offsets are bytes of the registers.
    Direct,
    /// The offsets are bytes from the address in a word of `a0`. Each `row` lanes take the next word.
    Indirect {
        word: usize,
        row: usize,
        displacement: i32,
    },
    /// The offsets count elements, which are wider than their type.
    Accumulator,
    Immediate(u64),
    /// `ce`, from this channel on.
    ChannelEnable(u32),
    /// The low and the high dword of `tm0`.
    Timestamp,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub place: Place,
    pub ty: Type,
    pub negate: bool,
    pub abs: bool,
    pub offsets: [u16; 32],
}

impl Operand {
    pub fn source(src: &Src, lanes: usize, group: u32) -> Result<Self> {
        let mut operand = Self::new(src.reg, src.ty, lanes, |lane| src.lane_offset(lane))?;
        (operand.negate, operand.abs) = (src.negate, src.abs);
        match &mut operand.place {
            Place::Immediate(bits) => *bits = src.imm,
            Place::ChannelEnable(first) => *first = group,
            Place::Indirect { word, row, .. } if src.region.vstride == Region::ADDRESS_PER_ROW => {
                *row = usize::from(src.region.width).max(1);
                ensure!(*word + lanes.div_ceil(*row) <= 16, "the addresses reach past the end of a0");
            }
            _ => {}
        }
        Ok(operand)
    }

    pub fn destination(dst: &Dst, lanes: usize) -> Result<Self> {
        let writable =
            !matches!(dst.reg, Reg::Imm | Reg::ChannelEnable | Reg::State | Reg::Timestamp) && !dst.ty.is_vector();
        ensure!(writable, "writing {:?} is not modelled", dst.reg);
        Self::new(dst.reg, dst.ty, lanes, |lane| dst.lane_offset(lane))
    }

    /// The accumulator, where an instruction uses it without naming it.
    pub fn accumulator(ty: Type, lanes: usize) -> Result<Self> {
        Self::new(Reg::Acc(0), ty, lanes, |lane| lane * ty.size())
    }

    /// `lanes` elements of `reg`, each at `offset(lane)` bytes.
    pub fn new(reg: Reg, ty: Type, lanes: usize, offset: impl Fn(u32) -> u32) -> Result<Self> {
        let (size, register) = (ty.size() as usize, GRF_BYTES as usize);
        let dwords = |start: usize, count: usize| (Place::Direct, 4 * start, 4 * (start + count));
        let blank = |place| Self { place, ty, negate: false, abs: false, offsets: [0; 32] };
        let (place, start, end) = match reg {
            Reg::Null => return Ok(blank(Place::Null)),
            Reg::Imm => return Ok(blank(Place::Immediate(0))),
            Reg::Grf(number) => (Place::Direct, usize::from(number) * register, 4 * GENERAL_END),
            Reg::Address => dwords(ADDRESS, 8),
            Reg::Flag(number) => dwords(FLAGS + usize::from(number % 2), 1),
            Reg::State => dwords(STATE, 4),
            Reg::Control => dwords(CONTROL, 1),
            Reg::ChannelEnable => (Place::ChannelEnable(0), 0, 4),
            Reg::Timestamp => (Place::Timestamp, 0, 8),
            Reg::Acc(number) => (Place::Accumulator, usize::from(number) * register, 2 * register),
            Reg::Indirect { subreg, offset } => {
                let place = Place::Indirect { word: usize::from(subreg % 16), row: 32, displacement: offset.into() };
                (place, 0, 4 * GENERAL_END)
            }
            _ => bail!("{reg:?} as an operand is not modelled"),
        };
        let mut operand = blank(place);
        for lane in 0..lanes {
            let at = start + offset(lane as u32) as usize;
            ensure!(at + size <= end, "lane {lane} of an operand lies past the end of its registers");
            ensure!(at.is_multiple_of(size), "an operand is not aligned to its type");
            operand.offsets[lane] = if place == Place::Accumulator { at / size.max(2) } else { at } as u16;
        }
        Ok(operand)
    }

    /// The element of `lane`. `live` says whether the lane belongs to an active channel.
    #[inline]
    pub fn read(&self, thread: &Thread, lane: usize, live: bool) -> Result<Cell> {
        let offset = usize::from(self.offsets[lane]);
        Ok(match self.place {
            Place::Direct => thread.registers.cell(offset, self.ty.size()),
            Place::Immediate(bits) => Cell::known(immediate(bits, self.ty, lane)),
            Place::Accumulator => thread.accumulator[offset],
            Place::Indirect { .. } => match self.address(thread, lane) {
                Ok(address) => thread.registers.cell(address, self.ty.size()),
                Err(fault) if live => return Err(fault),
                Err(_) => Cell::UNDEFINED,
            },
            Place::ChannelEnable(first) => {
                // It does not follow the dispatch mask, which is why Mesa combines it with `sr0`.
                let mask = Cell { bits: thread.channels.active.into(), unknown: (!thread.dispatched).into() };
                mask.map(|bits| bits >> first >> (8 * offset) & self.ty.imm_mask())
            }
            Place::Timestamp => Cell { bits: thread.age >> (8 * offset) & self.ty.imm_mask(), unknown: 0 },
            Place::Null => Cell::UNDEFINED,
        })
    }

    #[inline]
    pub fn write(&self, thread: &mut Thread, lane: usize, cell: Cell) -> Result {
        let offset = usize::from(self.offsets[lane]);
        match self.place {
            Place::Direct => thread.registers.set_cell(offset, self.ty.size(), cell),
            Place::Accumulator => thread.accumulator[offset] = cell,
            Place::Indirect { .. } => thread.registers.set_cell(self.address(thread, lane)?, self.ty.size(), cell),
            Place::Null | Place::Immediate(_) | Place::ChannelEnable(_) | Place::Timestamp => {}
        }
        Ok(())
    }

    /// The bit of the general register that an indirect operand reaches in `lane`.
    pub fn addressed(&self, thread: &Thread, lane: usize) -> u128 {
        let indirect = matches!(self.place, Place::Indirect { .. });
        self.address(thread, lane).ok().filter(|_| indirect).map_or(0, |address| 1 << (address / GRF_BYTES as usize))
    }

    fn address(&self, thread: &Thread, lane: usize) -> Result<usize> {
        let Place::Indirect { word, row, displacement } = self.place else { return Ok(self.offsets[lane].into()) };
        let Some(base) = thread.registers.narrow(4 * ADDRESS + 2 * (word + lane / row), 2).defined() else {
            bail!("the register address of lane {lane} is undefined")
        };
        let address = base as i32 + displacement + i32::from(self.offsets[lane]);
        let inside = (0..4 * GENERAL_END as i32).contains(&address);
        ensure!(inside, "the register address of lane {lane}, {address:#x}, is outside the general registers");
        let aligned = (address as u32).is_multiple_of(self.ty.size());
        ensure!(aligned, "the register address of lane {lane}, {address:#x}, is not aligned to its type");
        Ok(address as usize)
    }
}

/// The element that `lane` takes from an immediate.
pub fn immediate(bits: u64, ty: Type, lane: usize) -> u64 {
    let nibble = (bits >> (lane % 8 * 4)) as u32 & 0xf;
    match ty {
        Type::UV => nibble.into(),
        Type::V => (sign_extend(nibble, 4) as u16).into(),
        Type::VF => {
            // A sign, three bits of exponent with a bias of 3, and four of fraction.
            let byte = bits >> (lane % 4 * 8) & 0xff;
            let magnitude = if byte & 0x7f == 0 { 0 } else { ((byte & 0x7f) << 19) + (124 << 23) };
            byte >> 7 << 31 | magnitude
        }
        _ => bits,
    }
}
