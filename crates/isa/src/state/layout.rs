//! Where fields lie on each target, and the bit moving that packs and unpacks them.

use crate::Target;

/// The longest packet of fixed length, in dwords.
const LONGEST: usize = 22;

/// Why state could not be packed or unpacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    #[error("{packet}: `{field}` is too large or not aligned")]
    Unfit { packet: &'static str, field: &'static str },
    #[error("{packet}: `{field}` has a reserved or unsupported value")]
    Reserved { packet: &'static str, field: &'static str },
    #[error("{packet}: bit {bit} of dword {dword} is set, which is reserved or unsupported")]
    UnknownBit { packet: &'static str, dword: usize, bit: u32 },
    #[error("{packet} is {found} dwords long, and must be {expected}")]
    Length { packet: &'static str, expected: usize, found: usize },
    #[error("{packet} does not exist on {target}")]
    NoPacket { packet: &'static str, target: Target },
    #[error("{packet} has no `{field}` on {target}")]
    NoField { packet: &'static str, field: &'static str, target: Target },
}

const MI_OPCODE_MASK: u16 = 0xff80;

fn is_mi(header: u32) -> bool {
    header >> 29 == 0
}

/// What tells packets apart: compare it with a packet's `OPCODE`.
pub fn packet_opcode(header: u32) -> u16 {
    let high = (header >> 16) as u16;
    if is_mi(header) { high & MI_OPCODE_MASK } else { high }
}

/// The length in dwords of the packet that starts with `header`.
pub fn packet_length(header: u32) -> usize {
    let single = if is_mi(header) { header >> 23 < 0x10 } else { header >> 27 == 0b01101 };
    if single { 1 } else { (header & 0xff) as usize + 2 }
}

pub(super) const fn header(opcode: u16, length: usize) -> u32 {
    (opcode as u32) << 16 | length.saturating_sub(2) as u32
}

/// Where a field lies. It may run on into the next dword.
#[derive(Clone, Copy)]
pub(super) struct Bits {
    pub dword: usize,
    pub high: u32,
    pub low: u32,
}

impl Bits {
    fn width(self) -> u32 {
        self.high - self.low + 1
    }

    fn ones(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    fn toggle(self, value: u64, words: &mut [u32]) {
        words[self.dword] ^= (value << self.low) as u32;
        if self.high >= 32 {
            words[self.dword + 1] ^= (value << self.low >> 32) as u32;
        }
    }

    pub fn put(self, value: u64, words: &mut [u32]) -> Option<()> {
        (value <= self.ones()).then(|| self.toggle(value, words))
    }

    /// Clears what it reads, so that the bits which no field claims are left over.
    pub fn take(self, words: &mut [u32]) -> u64 {
        let upper = if self.high >= 32 { u64::from(words[self.dword + 1]) << 32 } else { 0 };
        let value = (upper | u64::from(words[self.dword])) >> self.low & self.ones();
        self.toggle(value, words);
        value
    }

    fn element(self, index: usize) -> Bits {
        let offset = index * (self.high as usize + 1);
        let shift = offset as u32 % 32;
        Bits { dword: self.dword + offset / 32, high: self.high + shift, low: self.low + shift }
    }
}

/// A type that a field can have.
pub(super) trait Field: Sized {
    fn put(&self, bits: Bits, words: &mut [u32]) -> Option<()>;
    fn take(bits: Bits, words: &mut [u32]) -> Option<Self>;
}

macro_rules! fields {
    ($($ty:ty: |$value:ident, $bits:ident| $encode:expr, |$raw:ident| $decode:expr;)*) => {$(
        impl $crate::state::layout::Field for $ty {
            fn put(&self, $bits: $crate::state::layout::Bits, words: &mut [u32]) -> Option<()> {
                let $value = *self;
                $bits.put($encode, words)
            }

            fn take($bits: $crate::state::layout::Bits, words: &mut [u32]) -> Option<Self> {
                let $raw = $bits.take(words);
                Some($decode)
            }
        }
    )*};
}

fn sign_extend(raw: u64, bits: Bits) -> i32 {
    ((raw as i32) << (32 - bits.width())) >> (32 - bits.width())
}

fields! {
    bool: |value, bits| value.into(), |raw| raw != 0;
    u32: |value, bits| value.into(), |raw| raw as u32;
    f32: |value, bits| value.to_bits().into(), |raw| f32::from_bits(raw as u32);
    i32: |value, bits| Some(value as u64 & bits.ones()).filter(|&raw| sign_extend(raw, bits) == value)?,
        |raw| sign_extend(raw, bits);
    u64: |value, bits| (value.trailing_zeros() >= bits.low).then_some(value >> bits.low)?, |raw| raw << bits.low;
}

impl<T: Field + Copy + Default, const N: usize> Field for [T; N] {
    fn put(&self, bits: Bits, words: &mut [u32]) -> Option<()> {
        self.iter().enumerate().try_for_each(|(index, value)| value.put(bits.element(index), words))
    }

    fn take(bits: Bits, words: &mut [u32]) -> Option<Self> {
        let mut values = [T::default(); N];
        for (index, value) in values.iter_mut().enumerate() {
            *value = T::take(bits.element(index), words)?;
        }
        Some(values)
    }
}

/// A packed packet or structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Words {
    dwords: [u32; LONGEST],
    length: usize,
}

impl core::ops::Deref for Words {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.dwords[..self.length]
    }
}

/// A value for each target that has one. The methods are the clauses of a table's rows.
#[derive(Clone, Copy)]
pub(super) struct ByTarget<T>([Option<T>; Target::ALL.len()]);

impl<T: Copy> ByTarget<T> {
    pub const fn all(value: T) -> Self {
        Self([Some(value); Target::ALL.len()])
    }

    pub const fn but(mut self, target: Target, value: T) -> Self {
        self.0[target as usize] = Some(value);
        self
    }

    pub const fn not(mut self, target: Target) -> Self {
        self.0[target as usize] = None;
        self
    }

    pub const fn only(self, target: Target) -> Self {
        let mut one = Self([None; Target::ALL.len()]);
        one.0[target as usize] = self.0[target as usize];
        one
    }

    fn on(&self, target: Target) -> Option<T> {
        self.0[target as usize]
    }
}

/// A packet's name and length, and the name and place of each field.
pub(super) struct Layout {
    pub packet: &'static str,
    pub has_header: bool,
    pub length: ByTarget<usize>,
    pub fields: &'static [(&'static str, ByTarget<Bits>)],
}

/// What packing does with a field that is set, and that the target lacks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lacking {
    Refuse,
    LeaveOut,
}

/// Walks the fields of a layout in order, and remembers the first that failed.
pub(super) struct Cursor {
    layout: &'static Layout,
    target: Target,
    words: Words,
    next: usize,
    failed: Option<StateError>,
}

impl Cursor {
    pub fn new(layout: &'static Layout, target: Target, opcode: Option<u16>) -> Result<Self, StateError> {
        let length = layout.length.on(target).ok_or(StateError::NoPacket { packet: layout.packet, target })?;
        let mut words = Words { dwords: [0; LONGEST], length };
        words.dwords[0] = opcode.map_or(0, |opcode| header(opcode, length));
        Ok(Self { layout, target, words, next: 0, failed: None })
    }

    pub fn reading(layout: &'static Layout, target: Target, source: &[u32]) -> Result<Self, StateError> {
        let opcode = source.first().filter(|_| layout.has_header).map(|&first| packet_opcode(first));
        let mut cursor = Self::new(layout, target, opcode)?;
        if source.len() != cursor.words.length {
            return Err(StateError::Length {
                packet: layout.packet,
                expected: cursor.words.length,
                found: source.len(),
            });
        }
        cursor.words.dwords.iter_mut().zip(source).for_each(|(word, read)| *word = read & !*word);
        Ok(cursor)
    }

    fn step(&mut self) -> (&'static str, Option<Bits>) {
        let (field, places) = &self.layout.fields[self.next];
        self.next += 1;
        (field, places.on(self.target))
    }

    /// A target that lacks the field acts as if it were `implied`.
    #[inline(never)]
    pub fn put<T: Field + Default + PartialEq>(&mut self, value: T, implied: Option<T>, lacking: Lacking) {
        let (packet, target) = (self.layout.packet, self.target);
        let error = match self.step() {
            (field, Some(bits)) if value.put(bits, &mut self.words.dwords).is_none() => {
                StateError::Unfit { packet, field }
            }
            (field, None) if lacking == Lacking::Refuse && value != T::default() && Some(value) != implied => {
                StateError::NoField { packet, field, target }
            }
            _ => return,
        };
        self.failed.get_or_insert(error);
    }

    #[inline(never)]
    pub fn take<T: Field + Default>(&mut self, implied: Option<T>) -> T {
        let (field, Some(bits)) = self.step() else { return implied.unwrap_or_default() };
        T::take(bits, &mut self.words.dwords).unwrap_or_else(|| {
            self.failed.get_or_insert(StateError::Reserved { packet: self.layout.packet, field });
            T::default()
        })
    }

    pub fn packed(&self) -> Result<Words, StateError> {
        self.failed.map_or(Ok(self.words), Err)
    }

    pub fn unpacked(&self) -> Result<(), StateError> {
        let (packet, left) = (self.layout.packet, self.packed()?);
        let stray = left.iter().position(|&word| word != 0);
        stray.map_or(Ok(()), |dword| Err(StateError::UnknownBit { packet, dword, bit: left[dword].ilog2() }))
    }
}

pub(super) use fields;
