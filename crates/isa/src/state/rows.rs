//! The macros that turn the rows of tables into types.

/// Rows are `Type "NAME" [dwords] kind(opcodes) { fields }`. A `structure` lies in memory, a `command` has a header,
/// a `staged` command has an opcode for each stage, and a `listed` structure repeats after a header.
macro_rules! layouts {
    ($(
        $(#[$doc:meta])*
        $name:ident $text:literal [$length:literal $($how:ident $whose:ident $($other_length:literal)?)*]
        $kind:ident($($opcode:literal),*) {$(
            $(#[$field_doc:meta])*
            $field:ident: $ty:ty = $dword:literal[$high:literal:$low:literal]
            $($clause:ident $target:ident $($other_dword:literal[$other_high:literal:$other_low:literal])?)*
            $(=> $implied:expr)?,
        )*}
    )*) => {$(
        #[doc = concat!("`", $text, "`.")]
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }

        #[allow(unused_mut, unused_variables, reason = "some packets have no fields")]
        impl $name {
            /// The manual's name.
            pub const NAME: &'static str = $text;
            const LAYOUT: &'static Layout = &Layout {
                packet: $text,
                has_header: layouts!(@has_header $kind),
                length: ByTarget::all($length)$(.$how(Target::$whose $(, $other_length)?))*,
                fields: &[$((
                    stringify!($field),
                    ByTarget::all(Bits { dword: $dword, high: $high, low: $low })$(
                        .$clause(Target::$target $(, Bits { dword: $other_dword, high: $other_high, low: $other_low })?)
                    )*,
                ),)*],
            };

            fn pack_as(&self, target: Target, opcode: Option<u16>, lacking: Lacking) -> Result<Words, StateError> {
                let (mut cursor, Self { $($field),* }) = (Cursor::new(Self::LAYOUT, target, opcode)?, *self);
                $(cursor.put($field, layouts!(@optional $($implied)?), lacking);)*
                cursor.packed()
            }

            pub fn unpack(target: Target, source: &[u32]) -> Result<Self, StateError> {
                let mut cursor = Cursor::reading(Self::LAYOUT, target, source)?;
                $(let $field = cursor.take(layouts!(@optional $($implied)?));)*
                cursor.unpacked().map(|()| Self { $($field),* })
            }

            layouts!(@$kind $length $($opcode)*);
        })*

        pub(super) const OWN: &[$crate::state::describe::Kind] = &[$($crate::state::describe::Kind {
            name: $text,
            opcodes: &[$($opcode),*],
            entry_length: layouts!(@entry_length $kind $length),
            fields: |target, words| {
                let $name { $($field),* } = $name::unpack(target, words)?;
                Ok($crate::state::describe::show(&[$((stringify!($field), &$field)),*]))
            },
        }),*];
    };
    (@entry_length listed $length:literal) => { Some($length) };
    (@entry_length $other:ident $length:literal) => { None };
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
    (@has_header command) => { true };
    (@has_header staged) => { true };
    (@has_header $other:ident) => { false };
    (@pack $opcode:expr) => {
        pub fn pack(&self, target: Target) -> Result<Words, StateError> {
            self.pack_as(target, $opcode, Lacking::Refuse)
        }

        /// Leaves out the fields that the target lacks, which `pack` would refuse.
        pub fn pack_available(&self, target: Target) -> Result<Words, StateError> {
            self.pack_as(target, $opcode, Lacking::LeaveOut)
        }
    };
    (@structure $length:literal) => {
        /// In dwords.
        pub const LENGTH: usize = $length;

        layouts!(@pack None);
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

        layouts!(@pack Some($opcode));
    };
    (@staged $length:literal $($opcode:literal)*) => {
        const OPCODES: &'static [u16] = &[$($opcode),*];

        /// The stage that `opcode` sets this state for, if it is this packet at all.
        pub fn stage(opcode: u16) -> Option<Stage> {
            Self::OPCODES.iter().position(|&own| own == opcode).map(|index| Stage::ALL[index])
        }

        pub fn pack(&self, target: Target, stage: Stage) -> Result<Words, StateError> {
            let opcode = Self::OPCODES.get(stage as usize).ok_or(StateError::Unfit { packet: Self::NAME, field: "stage" });
            self.pack_as(target, Some(*opcode?), Lacking::Refuse)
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

pub(super) use {enumerations, layouts};
