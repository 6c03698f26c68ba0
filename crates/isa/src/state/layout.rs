//! The macros that turn table rows into types, and the bit moving behind them.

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

/// A packet's name, and the name and place of each field.
pub(super) struct Layout {
    pub packet: &'static str,
    pub has_header: bool,
    pub fields: &'static [(&'static str, Bits)],
}

/// Walks the fields of a layout in order, and remembers the first that failed.
pub(super) struct Cursor<'a> {
    layout: &'static Layout,
    words: &'a mut [u32],
    next: usize,
    failed: Option<&'static str>,
}

impl<'a> Cursor<'a> {
    pub fn new(layout: &'static Layout, words: &'a mut [u32]) -> Self {
        Self { layout, words, next: 0, failed: None }
    }

    pub fn reading(layout: &'static Layout, source: &[u32], words: &'a mut [u32]) -> Result<Self, StateError> {
        if source.len() != words.len() {
            return Err(StateError::Length { packet: layout.packet, expected: words.len(), found: source.len() });
        }
        words.copy_from_slice(source);
        if layout.has_header {
            words[0] &= !header(packet_opcode(words[0]), words.len());
        }
        Ok(Self::new(layout, words))
    }

    fn step<T>(&mut self, action: impl FnOnce(Bits, &mut [u32]) -> Option<T>) -> Option<T> {
        let (name, bits) = self.layout.fields[self.next];
        self.next += 1;
        let result = action(bits, self.words);
        self.failed = self.failed.or(result.is_none().then_some(name));
        result
    }

    #[inline(never)]
    pub fn put<T: Field>(&mut self, value: &T) {
        self.step(|bits, words| value.put(bits, words));
    }

    #[inline(never)]
    pub fn take<T: Field + Default>(&mut self) -> T {
        self.step(T::take).unwrap_or_default()
    }

    pub fn packed(&mut self) -> Result<(), StateError> {
        self.failed.map_or(Ok(()), |field| Err(StateError::Unfit { packet: self.layout.packet, field }))
    }

    pub fn unpacked(&mut self) -> Result<(), StateError> {
        let packet = self.layout.packet;
        if let Some(field) = self.failed {
            return Err(StateError::Reserved { packet, field });
        }
        let stray = self.words.iter().position(|&word| word != 0);
        stray.map_or(Ok(()), |dword| Err(StateError::UnknownBit { packet, dword, bit: self.words[dword].ilog2() }))
    }
}

/// Rows are `Type "NAME" [dwords] kind(opcodes) { fields }`. A `structure` lies in memory, a `command` has a header,
/// a `staged` command has an opcode for each stage, and a `listed` structure repeats after a header.
macro_rules! layouts {
    ($($(#[$doc:meta])* $name:ident $text:literal [$length:literal] $kind:ident($($opcode:literal),*) {
        $($(#[$field_doc:meta])* $field:ident: $ty:ty = $dword:literal[$high:literal:$low:literal],)*
    })*) => {$(
        #[doc = concat!("`", $text, "`.")]
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        impl $name {
            /// The manual's name.
            pub const NAME: &'static str = $text;
            /// In dwords.
            pub const LENGTH: usize = $length;
            const LAYOUT: &'static Layout = &Layout {
                packet: $text,
                has_header: layouts!(@has_header $kind),
                fields: &[$((stringify!($field), Bits { dword: $dword, high: $high, low: $low }),)*],
            };

            fn pack_after(&self, header: u32) -> Result<[u32; $length], StateError> {
                let mut words = [0; $length];
                words[0] = header;
                let mut cursor = Cursor::new(Self::LAYOUT, &mut words);
                $(cursor.put(&self.$field);)*
                cursor.packed().map(|()| words)
            }

            pub fn unpack(source: &[u32]) -> Result<Self, StateError> {
                let mut words = [0; $length];
                let mut cursor = Cursor::reading(Self::LAYOUT, source, &mut words)?;
                let value = Self { $($field: cursor.take(),)* };
                cursor.unpacked().map(|()| value)
            }

            layouts!(@$kind $length $($opcode)*);
        }
    )*};
    (@has_header command) => { true };
    (@has_header staged) => { true };
    (@has_header $other:ident) => { false };
    (@structure $length:literal) => {
        pub fn pack(&self) -> Result<[u32; $length], StateError> {
            self.pack_after(0)
        }
    };
    (@listed $length:literal $opcode:literal) => {
        pub const OPCODE: u16 = $opcode;

        /// The dword that goes before `count` entries.
        pub const fn header(count: usize) -> u32 {
            header($opcode, 1 + count * $length)
        }

        layouts!(@structure $length);
    };
    (@command $length:literal $opcode:literal) => {
        pub const OPCODE: u16 = $opcode;

        pub fn pack(&self) -> Result<[u32; $length], StateError> {
            self.pack_after(header($opcode, $length))
        }
    };
    (@staged $length:literal $($opcode:literal)*) => {
        const OPCODES: &'static [u16] = &[$($opcode),*];

        /// The stage that `opcode` sets this state for, if it is this packet at all.
        pub fn stage(opcode: u16) -> Option<Stage> {
            Self::OPCODES.iter().position(|&own| own == opcode).map(|index| Stage::ALL[index])
        }

        pub fn pack(&self, stage: Stage) -> Result<[u32; $length], StateError> {
            let opcode = Self::OPCODES.get(stage as usize);
            self.pack_after(header(*opcode.ok_or(StateError::Unfit { packet: Self::NAME, field: "stage" })?, $length))
        }
    };
}

/// Enumerations that fields hold. The first value is the default.
macro_rules! enumerations {
    ($($(#[$doc:meta])* $name:ident { $first:ident = $zero:literal $(, $variant:ident = $value:literal)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $name {
            #[default]
            $first = $zero,
            $($variant = $value,)*
        }

        $crate::state::layout::fields! {
            $name: |value, bits| value as u64, |raw| match raw {
                $zero => Self::$first,
                $($value => Self::$variant,)*
                _ => return None,
            };
        }
    )*};
}

pub(super) use {enumerations, fields, layouts};
