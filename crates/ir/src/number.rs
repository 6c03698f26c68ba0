//! Widths, and the ways to read the bits of a value.

use half::f16;

/// How many bits a value has. Values have no other type: the op says how to read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Width {
    W1 = 1,
    W8 = 8,
    W16 = 16,
    W32 = 32,
    W64 = 64,
}

impl Width {
    pub const fn from_bits(bits: u32) -> Option<Self> {
        Some(match bits {
            1 => Self::W1,
            8 => Self::W8,
            16 => Self::W16,
            32 => Self::W32,
            64 => Self::W64,
            _ => return None,
        })
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self as u32
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    /// All ones.
    #[inline]
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }
}

/// A number of some width. Bits above the width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub width: Width,
    pub bits: u64,
}

impl Scalar {
    #[inline]
    pub const fn new(width: Width, bits: u64) -> Self {
        Self { width, bits: bits & width.mask() }
    }

    /// The float of this width that is nearest to `x`, ties to even.
    pub fn from_float(width: Width, x: f64) -> Self {
        let bits = match width {
            Width::W16 => f16::from_f32(round_to_odd(x)).to_bits().into(),
            Width::W64 => x.to_bits(),
            _ => (x as f32).to_bits().into(),
        };
        Self::new(width, bits)
    }

    #[inline]
    pub const fn signed(self) -> i64 {
        let spare = 64 - self.width.bits();
        (self.bits << spare) as i64 >> spare
    }

    pub fn float(self) -> f64 {
        match self.width {
            Width::W16 => f16::from_bits(self.bits as u16).to_f64(),
            Width::W64 => f64::from_bits(self.bits),
            _ => f32::from_bits(self.bits as u32).into(),
        }
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.width.bits() - 1)
    }
}

/// Narrows so that a second rounding, to half, gives what a single one would (Boldo and Melquiond).
fn round_to_odd(x: f64) -> f32 {
    let near = x as f32;
    if f64::from(near) == x || x.is_nan() {
        return near;
    }
    let overshot = f64::from(near).abs() > x.abs();
    f32::from_bits((near.to_bits() - u32::from(overshot)) | 1)
}
