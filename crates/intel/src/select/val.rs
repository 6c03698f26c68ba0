//! Where a value is, and how to read it: an operand before its lanes are chosen.

use crate::mir::VReg;
use tepui_ir::Width;
use tepui_isa::{Dst, GRF_BYTES, Reg, Region, Src, Type};

/// An instruction covers at most this many lanes. SIMD32 runs as two halves.
pub const HALF: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Not computed: a condition that is put into a flag wherever one is needed.
    Deferred,
    Imm(u64),
    Whole(VReg),
    /// The second half is in the next virtual register.
    Halves(VReg),
    Architecture(Reg),
    /// A result with several components, from this index of `Selector::components` on.
    Components(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Val {
    pub home: Home,
    /// In bytes, as is `pitch`, the distance between lanes. A uniform value has a pitch of 0.
    pub offset: u16,
    pub pitch: u8,
    /// Narrower than the value if reading extends it.
    pub ty: Type,
    pub negate: bool,
    pub abs: bool,
    /// Whether `negate` is the bitwise not of logic instructions.
    pub inverts: bool,
    /// Replaces the even spacing of lanes.
    pub region: Option<Region>,
}

/// The bytes that a lane's value takes. Conditions are dwords of all ones or zeros; bytes are the low half of a word.
pub fn natural_size(width: Width) -> u8 {
    match width {
        Width::W8 | Width::W16 => 2,
        Width::W1 | Width::W32 => 4,
        Width::W64 => 8,
    }
}

impl Val {
    pub const DEFERRED: Self = Self::new(Home::Deferred, Type::D, 0);

    pub const fn new(home: Home, ty: Type, pitch: u8) -> Self {
        Self { home, offset: 0, pitch, ty, negate: false, abs: false, inverts: false, region: None }
    }

    /// There are no byte immediates, so those become words.
    pub fn imm(ty: Type, bits: u64) -> Self {
        let (ty, bits) = match ty {
            Type::B => (Type::W, bits as i8 as u64),
            Type::UB => (Type::UW, bits & 0xff),
            _ => (ty, bits),
        };
        Self::new(Home::Imm(bits & ty.imm_mask()), ty, 0)
    }

    pub fn dword(bits: u32) -> Self {
        Self::imm(Type::UD, bits.into())
    }

    pub fn word(bits: u16) -> Self {
        Self::imm(Type::UW, bits.into())
    }

    pub fn float(number: f32) -> Self {
        Self::imm(Type::F, number.to_bits().into())
    }

    pub const fn null(ty: Type) -> Self {
        Self::new(Home::Architecture(Reg::Null), ty, ty.size() as u8)
    }

    pub fn bits(self) -> Option<u64> {
        if let Home::Imm(bits) = self.home { Some(bits) } else { None }
    }

    pub fn is_imm(self) -> bool {
        self.bits().is_some()
    }

    pub fn is_uniform(self) -> bool {
        self.pitch == 0 && self.region.is_none()
    }

    pub fn is_modified(self) -> bool {
        self.negate || self.abs
    }

    pub fn typed(self, ty: Type) -> Self {
        match self.home {
            Home::Imm(bits) => Self::imm(ty, bits),
            _ => Self { ty, ..self },
        }
    }

    /// The bytes from `offset` on in each lane, as `ty`.
    pub fn field(self, offset: u32, ty: Type) -> Self {
        match self.home {
            Home::Imm(bits) => Self::imm(ty, bits >> (8 * offset)),
            _ => Self { offset: self.offset + offset as u16, ty, ..self },
        }
    }

    pub fn spaced(self, pitch: u8) -> Self {
        Self { pitch, ..self }
    }

    pub fn through(self, region: Region) -> Self {
        Self { region: Some(region), ..self }
    }

    pub fn negated(self) -> Self {
        match self.home {
            Home::Imm(bits) if self.ty.is_float() => Self::imm(self.ty, bits ^ 1 << (8 * self.ty.size() - 1)),
            Home::Imm(bits) => Self::imm(self.ty, bits.wrapping_neg()),
            _ => Self { negate: !self.negate, ..self },
        }
    }

    pub fn inverted(self) -> Self {
        match self.home {
            Home::Imm(bits) => Self::imm(self.ty, !bits),
            _ => Self { negate: !self.negate, inverts: !self.negate, ..self },
        }
    }

    /// The same with `lane` as its first.
    pub fn starting_at(self, lane: u8) -> Self {
        let (home, lane) = match self.home {
            Home::Halves(first) => (Home::Whole(VReg::from_u32(first.as_u32() + u32::from(lane / HALF))), lane % HALF),
            Home::Whole(_) => (self.home, lane),
            _ => return self,
        };
        Self { home, offset: self.offset + u16::from(lane) * u16::from(self.pitch), ..self }
    }

    /// What `lane` holds, for all lanes.
    pub fn of_lane(self, lane: u8) -> Self {
        self.starting_at(lane).spaced(0)
    }

    pub fn vreg(self) -> Option<VReg> {
        if let Home::Whole(vreg) | Home::Halves(vreg) = self.home { Some(vreg) } else { None }
    }

    fn place(self) -> (Reg, u8) {
        let within = (u32::from(self.offset) % GRF_BYTES) as u8;
        match self.home {
            Home::Architecture(reg) => (reg, within),
            _ => (Reg::Grf((u32::from(self.offset) / GRF_BYTES) as u8), within),
        }
    }

    fn stride(self) -> u8 {
        self.pitch >> self.ty.size().trailing_zeros()
    }

    pub fn as_src(self, lanes: u8) -> Src {
        if let Home::Imm(bits) = self.home {
            return Src::imm(self.ty, bits);
        }
        debug_assert!(!matches!(self.home, Home::Deferred | Home::Components(_)), "{self:?} is no operand");
        let (reg, offset) = self.place();
        let region = self.region.unwrap_or_else(|| Region::strided(self.stride(), lanes, self.ty, offset));
        Src { negate: self.negate, abs: self.abs, ..Src::new(reg, offset, self.ty, region) }
    }

    pub fn as_dst(self) -> Dst {
        let (reg, offset) = self.place();
        Dst::new(reg, offset, self.ty, self.stride().max(1))
    }
}
