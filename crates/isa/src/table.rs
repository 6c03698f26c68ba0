//! The macro behind every enumeration that the hardware encodes.

/// Defines an enum from rows of `Variant "spelling" = code`.
macro_rules! coded_enum {
    ($(#[$meta:meta])* $name:ident { $($(#[$row_meta:meta])* $variant:ident $text:literal = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        pub enum $name { $($(#[$row_meta])* $variant = $code,)* }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// How assembly and its comments spell it.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The value that is spelled `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.name() == name)
            }

            /// The number that encodes it.
            pub const fn code(self) -> u32 {
                self as u32
            }

            /// The value that `code` encodes.
            pub const fn from_code(code: u32) -> Option<Self> {
                match code { $($code => Some(Self::$variant),)* _ => None }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}
pub(crate) use coded_enum;
