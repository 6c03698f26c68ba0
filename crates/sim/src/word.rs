//! Values that know which of their bits are undefined.

/// The most lanes that one message or one pass of the ALU has.
pub const LANES: usize = 16;

pub type Floats = [f32; LANES];

/// `array::from_fn`, in a form that always inlines, and so vectorizes.
#[inline(always)]
pub fn each_lane<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> [T; LANES] {
    let mut values = [T::default(); LANES];
    for (lane, slot) in values.iter_mut().enumerate() {
        *slot = value(lane);
    }
    values
}

/// 32 bits. Those set in `unknown` are undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    pub unknown: u32,
}

impl Word {
    pub const ZERO: Self = Self::known(0);
    pub const UNDEFINED: Self = Self { bits: 0, unknown: u32::MAX };

    pub const fn known(bits: u32) -> Self {
        Self { bits, unknown: 0 }
    }

    pub const fn float(value: f32) -> Self {
        Self::known(value.to_bits())
    }

    pub const fn as_float(self) -> f32 {
        f32::from_bits(self.bits)
    }

    /// The value, if all of it is defined.
    pub fn defined(self) -> Option<u32> {
        (self.unknown == 0).then_some(self.bits)
    }

    /// The same, but wholly undefined if `unknown` has any bit.
    pub const fn tainted(self, unknown: u32) -> Self {
        Self { bits: self.bits, unknown: self.unknown | all_if(unknown != 0) }
    }

    /// Moves or masks the bits, and their definedness with them.
    pub fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self { bits: change(self.bits), unknown: change(self.unknown) }
    }

    /// Takes the bits in `mask` from `other`.
    pub const fn merge(self, other: Self, mask: u32) -> Self {
        Self { bits: self.bits & !mask | other.bits & mask, unknown: self.unknown & !mask | other.unknown & mask }
    }
}

/// A word for each lane, laid out for vector instructions.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub struct Lanes {
    pub bits: [u32; LANES],
    pub unknown: [u32; LANES],
}

impl Lanes {
    pub const ZERO: Self = Self::splat(Word::ZERO);
    pub const UNDEFINED: Self = Self::splat(Word::UNDEFINED);

    #[inline(always)]
    pub const fn splat(word: Word) -> Self {
        Self { bits: [word.bits; LANES], unknown: [word.unknown; LANES] }
    }

    #[inline(always)]
    pub fn from_fn(mut word: impl FnMut(usize) -> Word) -> Self {
        let mut lanes = Self::ZERO;
        for lane in 0..LANES {
            lanes.set(lane, word(lane));
        }
        lanes
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Word {
        Word { bits: self.bits[lane], unknown: self.unknown[lane] }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, word: Word) {
        (self.bits[lane], self.unknown[lane]) = (word.bits, word.unknown);
    }
}

#[inline(always)]
pub const fn all_if(condition: bool) -> u32 {
    (condition as u32).wrapping_neg()
}

/// A mask of the lowest `count` bits, up to 32.
#[inline(always)]
pub const fn low_bits(count: u32) -> u32 {
    ((1u64 << count) - 1) as u32
}

/// The low `width` bits as a signed number.
#[inline(always)]
pub const fn sign_extend(bits: u32, width: u32) -> i32 {
    (bits << (32 - width)) as i32 >> (32 - width)
}

/// A bit for each lane of which `holds` is true.
#[inline(always)]
pub fn mask_of(holds: impl Fn(usize) -> bool) -> u32 {
    each_lane(|lane| all_if(holds(lane)) & 1 << lane).iter().fold(0, |mask, bit| mask | bit)
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn ones(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// Sets every bit of each aligned group of `size` bits that has one set.
pub fn fill_groups(mask: u32, size: u32) -> u32 {
    let groups = (0..32 / size).map(|index| low_bits(size) << (index * size));
    groups.filter(|group| mask & group != 0).fold(0, |filled, group| filled | group)
}

/// Runs `work` with the widest vectors that the host has. What it inlines is compiled once for each kind of host.
#[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2"))]
#[inline(never)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    work()
}
