//! Operands: types, registers and regions.

use crate::GRF_BYTES;
use crate::table::coded_enum;

coded_enum! {
    /// The type of an operand. The codes are ours: each layout has its own numbering.
    Type {
        UD "ud" = 0,
        D "d" = 1,
        UW "uw" = 2,
        W "w" = 3,
        UB "ub" = 4,
        B "b" = 5,
        DF "df" = 6,
        F "f" = 7,
        UQ "uq" = 8,
        Q "q" = 9,
        HF "hf" = 10,
        /// An immediate of eight unsigned nibbles, read as words.
        UV "uv" = 11,
        /// An immediate of eight signed nibbles, read as words.
        V "v" = 12,
        /// An immediate of four 8-bit floats, read as floats.
        VF "vf" = 13,
    }
}

impl Type {
    /// Bytes in one lane's element.
    pub const fn size(self) -> u32 {
        match self {
            Self::UB | Self::B => 1,
            Self::UW | Self::W | Self::HF | Self::UV | Self::V => 2,
            Self::UD | Self::D | Self::F | Self::VF => 4,
            Self::UQ | Self::Q | Self::DF => 8,
        }
    }

    /// Whether it is floating point.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::HF | Self::F | Self::DF | Self::VF)
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::B | Self::W | Self::D | Self::Q | Self::V)
    }

    /// Whether it is one of the packed immediates.
    pub const fn is_vector(self) -> bool {
        matches!(self, Self::UV | Self::V | Self::VF)
    }

    /// The type of each element of a vector immediate; any other type itself.
    pub const fn element(self) -> Self {
        match self {
            Self::V => Self::W,
            Self::UV => Self::UW,
            Self::VF => Self::F,
            ty => ty,
        }
    }

    /// The integer type of `bytes` bytes: 1, 2, 4, or else 8.
    pub const fn int(bytes: u32, signed: bool) -> Self {
        match (bytes, signed) {
            (1, false) => Self::UB,
            (1, true) => Self::B,
            (2, false) => Self::UW,
            (2, true) => Self::W,
            (4, false) => Self::UD,
            (4, true) => Self::D,
            (_, false) => Self::UQ,
            (_, true) => Self::Q,
        }
    }

    /// The float type of `bytes` bytes: 2, 4, or else 8.
    pub const fn float(bytes: u32) -> Self {
        match bytes {
            2 => Self::HF,
            4 => Self::F,
            _ => Self::DF,
        }
    }

    /// The bits that an immediate of this type has.
    pub const fn imm_mask(self) -> u64 {
        if self.is_vector() { u32::MAX as u64 } else { u64::MAX >> (64 - 8 * self.size()) }
    }
}

/// Where an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reg {
    /// `null`: writes vanish.
    Null,
    /// A general register, `r0` to `r127`.
    Grf(u8),
    /// `r[a0.subreg, offset]`: the general registers, at the byte address in a word of `a0` plus `offset`.
    Indirect { subreg: u8, offset: i16 },
    /// The value in [`Src::imm`].
    Imm,
    /// `a0`.
    Address,
    /// `acc0` or `acc1`.
    Acc(u8),
    /// `f0` or `f1`.
    Flag(u8),
    /// `ce`, the mask of enabled channels.
    ChannelEnable,
    /// `sr0`.
    State,
    /// `cr0`.
    Control,
    /// `n0`.
    Notification,
    /// `ip`.
    Ip,
    /// `tdr0`.
    ThreadDependency,
    /// `tm0`.
    Timestamp,
}

/// `<vstride;width,hstride>`, in elements: lanes fill rows of `width`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub vstride: u8,
    pub width: u8,
    pub hstride: u8,
}

impl Region {
    /// Every lane reads the same element.
    pub const SCALAR: Self = Self::new(0, 1, 0);
    /// The `vstride` of an indirect source that takes a new word of `a0` for each row (VxH).
    pub const ADDRESS_PER_ROW: u8 = 0xff;

    /// `<vstride;width,hstride>`.
    pub const fn new(vstride: u8, width: u8, hstride: u8) -> Self {
        Self { vstride, width, hstride }
    }

    /// Lanes `stride` elements apart (0 or a power of two up to 32), the first at byte `offset` of its register.
    /// No row crosses a register.
    pub const fn strided(stride: u8, exec_size: u8, ty: Type, offset: u8) -> Self {
        if stride == 0 || exec_size <= 1 {
            return Self::SCALAR;
        }
        let step = stride as u32 * ty.size();
        let start = offset as u32 % GRF_BYTES;
        let crosses = start + step * (exec_size as u32 - 1) >= GRF_BYTES;
        let mut width = if exec_size > 16 { 16 } else { exec_size as u32 };
        while width > 1 && crosses && (width * step > GRF_BYTES || start % (width * step) >= step) {
            width /= 2;
        }
        if width == 1 || stride > 4 {
            Self::new(stride, 1, 0)
        } else {
            Self::new(width as u8 * stride, width as u8, stride)
        }
    }

    /// The element that `lane` reads. With [`Self::ADDRESS_PER_ROW`], counted from its row's address.
    pub const fn element(self, lane: u32) -> u32 {
        let vstride = if self.vstride == Self::ADDRESS_PER_ROW { 0 } else { self.vstride as u32 };
        let row = lane >> self.width.trailing_zeros();
        row * vstride + (lane & self.width.wrapping_sub(1) as u32) * self.hstride as u32
    }

    /// The distance between lanes, if it is the same for all `exec_size` of them.
    pub const fn stride(self, exec_size: u8) -> Option<u8> {
        if self.vstride == Self::ADDRESS_PER_ROW {
            None
        } else if exec_size == 1 {
            Some(0)
        } else if self.width == 1 {
            Some(self.vstride)
        } else if self.width >= exec_size || self.vstride as u32 == self.width as u32 * self.hstride as u32 {
            Some(self.hstride)
        } else {
            None
        }
    }

    /// The vertical strides that an Align1 three-source instruction has.
    pub(crate) const TERNARY_VSTRIDES: [u8; 4] = [0, 1, 4, 8];

    /// `<vstride;hstride>`, whose width is implied (Tiger Lake manual, volume 9, Align1 Ternary Operations).
    pub(crate) fn from_strides(vstride: u8, hstride: u8) -> Self {
        Self::new(vstride, vstride.checked_div(hstride).unwrap_or(vstride).max(1), hstride)
    }

    /// The two strides that say the same as source `index` of an Align1 three-source instruction.
    /// Source 2 has only the horizontal one.
    pub(crate) fn ternary_strides(self, index: usize, exec_size: u8) -> Option<(u8, u8)> {
        let Self { vstride, hstride, .. } = self;
        let direct = Self::TERNARY_VSTRIDES.contains(&vstride) && matches!(hstride, 0 | 1 | 2 | 4);
        if index < 2 && direct && Self::from_strides(vstride, hstride) == self {
            return Some((vstride, hstride));
        }
        let stride = self.stride(exec_size.max(2)).filter(|stride| matches!(stride, 0 | 1 | 2 | 4))?;
        Some((if stride == 0 { 0 } else { 8 }, stride))
    }

    /// Whether every lane reads the same element.
    pub const fn is_scalar(self) -> bool {
        self.vstride == 0 && (self.hstride == 0 || self.width == 1)
    }
}

/// An Align16 swizzle: two bits for each of x, y, z and w, x lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Swizzle(pub u8);

impl Swizzle {
    /// Changes nothing.
    pub const XYZW: Self = Self(0b11_10_01_00);

    /// The lane whose element `lane` reads instead of its own.
    pub const fn lane(self, lane: u32) -> u32 {
        lane & !3 | (self.0 as u32 >> (2 * (lane & 3))) & 3
    }
}

/// A source operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Src {
    pub reg: Reg,
    /// Bytes from the start of the register, below 32.
    pub offset: u8,
    pub ty: Type,
    pub region: Region,
    /// Negates; in a logic instruction, inverts.
    pub negate: bool,
    pub abs: bool,
    /// Align16 only.
    pub swizzle: Swizzle,
    /// The bits of an immediate, zero-extended. Otherwise zero.
    pub imm: u64,
}

/// Splits a byte offset of any size from register `number` into a register and an offset below 32.
const fn locate(number: u8, offset: u32) -> (Reg, u8) {
    let number = number as u32 + offset / GRF_BYTES;
    (Reg::Grf(if number > 255 { 255 } else { number as u8 }), (offset % GRF_BYTES) as u8)
}

impl Src {
    /// No operand.
    pub const NULL: Self = Self::new(Reg::Null, 0, Type::UD, Region::SCALAR);

    /// Any register, from byte `offset`.
    pub const fn new(reg: Reg, offset: u8, ty: Type, region: Region) -> Self {
        Self { reg, offset, ty, region, negate: false, abs: false, swizzle: Swizzle::XYZW, imm: 0 }
    }

    /// A general register. The byte `offset` may reach into later registers.
    pub const fn grf(number: u8, offset: u32, ty: Type, region: Region) -> Self {
        let (reg, offset) = locate(number, offset);
        Self::new(reg, offset, ty, region)
    }

    /// `exec_size` lanes of a general register, `stride` elements apart.
    pub const fn strided(number: u8, offset: u32, ty: Type, stride: u8, exec_size: u8) -> Self {
        Self::grf(number, offset, ty, Region::strided(stride, exec_size, ty, (offset % GRF_BYTES) as u8))
    }

    /// One element of a general register, for every lane.
    pub const fn scalar(number: u8, offset: u32, ty: Type) -> Self {
        Self::grf(number, offset, ty, Region::SCALAR)
    }

    /// The registers of a message, from `number` on.
    pub const fn payload(number: u8) -> Self {
        Self::scalar(number, 0, Type::UD)
    }

    /// An immediate. Bits beyond the type's are dropped.
    pub const fn imm(ty: Type, bits: u64) -> Self {
        Self { imm: bits & ty.imm_mask(), ..Self::new(Reg::Imm, 0, ty, Region::SCALAR) }
    }

    /// Whether it is an immediate.
    pub const fn is_imm(&self) -> bool {
        matches!(self.reg, Reg::Imm)
    }

    /// Bytes from the start of the register to the element that `lane` reads.
    pub const fn lane_offset(&self, lane: u32) -> u32 {
        self.offset as u32 + self.region.element(self.swizzle.lane(lane)) * self.ty.size()
    }

    /// Bytes from the start of the register to the end of the region of `exec_size` lanes.
    pub const fn end(&self, exec_size: u8) -> u32 {
        self.offset as u32 + (self.region.element(exec_size.saturating_sub(1) as u32) + 1) * self.ty.size()
    }
}

/// A destination operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dst {
    pub reg: Reg,
    /// Bytes from the start of the register, below 32.
    pub offset: u8,
    pub ty: Type,
    /// Elements between lanes: 1, 2 or 4.
    pub stride: u8,
    /// Align16 only: which of each four lanes are written, x lowest.
    pub write_mask: u8,
}

impl Dst {
    /// The write mask that hides nothing.
    pub const XYZW: u8 = 0xf;
    /// No operand.
    pub const NULL: Self = Self::null(Type::UD);

    /// Any register, from byte `offset`.
    pub const fn new(reg: Reg, offset: u8, ty: Type, stride: u8) -> Self {
        Self { reg, offset, ty, stride, write_mask: Self::XYZW }
    }

    /// A general register. The byte `offset` may reach into later registers.
    pub const fn grf(number: u8, offset: u32, ty: Type, stride: u8) -> Self {
        let (reg, offset) = locate(number, offset);
        Self::new(reg, offset, ty, stride)
    }

    /// Discards a result of type `ty`.
    pub const fn null(ty: Type) -> Self {
        Self::new(Reg::Null, 0, ty, 1)
    }

    /// The source that reads back what `exec_size` lanes wrote here.
    pub const fn as_src(&self, exec_size: u8) -> Src {
        Src::new(self.reg, self.offset, self.ty, Region::strided(self.stride, exec_size, self.ty, self.offset))
    }

    /// Bytes from the start of the register to the element that `lane` writes.
    pub const fn lane_offset(&self, lane: u32) -> u32 {
        self.offset as u32 + lane * self.step()
    }

    /// Bytes from one lane's element to the next one's.
    pub const fn step(&self) -> u32 {
        self.stride as u32 * self.ty.size()
    }

    /// Bytes from the start of the register to the end of what `exec_size` lanes write.
    pub const fn end(&self, exec_size: u8) -> u32 {
        self.lane_offset(exec_size.saturating_sub(1) as u32) + self.ty.size()
    }
}
