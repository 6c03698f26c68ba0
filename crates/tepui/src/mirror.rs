//! The public enums are copies of the inner crates', so that those stay free to change.

/// Defines enums with the variants of others, without their data. Each converts from the other, and can be baked.
macro_rules! mirror {
    ($($(#[$about:meta])* $name:ident = $theirs:ty { $($(#[$variant_about:meta])* $variant:ident),* $(,)? })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum $name {
            $($(#[$variant_about])* $variant,)*
        }

        #[doc(hidden)]
        impl From<$theirs> for $name {
            fn from(theirs: $theirs) -> Self {
                type Theirs = $theirs;
                match theirs {
                    $(Theirs::$variant { .. } => Self::$variant,)*
                }
            }
        }

        impl $crate::bake::model::Choose for $name {
            const CHOICE: &$crate::bake::model::Choice =
                &$crate::bake::model::Choice { name: stringify!($name), variants: &[$(stringify!($variant)),*] };

            fn index(&self) -> usize {
                *self as usize
            }
        }
    )*};
}

/// As [`mirror`], for enums that also convert back.
macro_rules! mirror_both_ways {
    ($($(#[$about:meta])* $name:ident = $theirs:ty { $($(#[$variant_about:meta])* $variant:ident),* $(,)? })*) => {$(
        $crate::mirror::mirror! { $(#[$about])* $name = $theirs { $($(#[$variant_about])* $variant),* } }

        #[doc(hidden)]
        impl From<$name> for $theirs {
            fn from(ours: $name) -> Self {
                match ours {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }
    )*};
}

pub(crate) use {mirror, mirror_both_ways};
