//! Types and values that JSON, C and Rust can all spell.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

#[derive(Clone, Copy)]
pub enum Type {
    Number,
    Flag,
    Text,
    Bytes,
    Choice(&'static Choice),
    Record(&'static Record),
    List(&'static Type),
    Optional(&'static Type),
}

pub struct Choice {
    pub name: &'static str,
    pub variants: &'static [&'static str],
}

pub struct Record {
    pub name: &'static str,
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    /// May be empty.
    pub about: &'static str,
    pub ty: Type,
}

pub enum Value {
    Number(u32),
    /// A number that is read in hexadecimal.
    Word(u32),
    Flag(bool),
    Text(String),
    Bytes(Vec<u8>),
    Choice(&'static Choice, &'static str),
    Record(&'static Record, Vec<Value>),
    List(Type, Vec<Value>),
    Optional(Type, Option<alloc::boxed::Box<Value>>),
}

impl Type {
    /// The choices and records that this type needs, each before its first use.
    pub fn definitions(self) -> Vec<Self> {
        let mut found = Vec::new();
        self.collect_definitions(&mut found);
        found
    }

    fn collect_definitions(self, found: &mut Vec<Self>) {
        match self {
            Self::List(inner) | Self::Optional(inner) => inner.collect_definitions(found),
            Self::Record(record) => record.fields.iter().for_each(|field| field.ty.collect_definitions(found)),
            _ => {}
        }
        if self.name().is_some() && found.iter().all(|other| other.name() != self.name()) {
            found.push(self);
        }
    }

    pub fn name(self) -> Option<&'static str> {
        match self {
            Self::Choice(choice) => Some(choice.name),
            Self::Record(record) => Some(record.name),
            _ => None,
        }
    }
}

pub trait Baked {
    const TYPE: Type;
    fn bake(self) -> Value;
}

pub struct Word(pub u32);
pub struct Bytes(pub Vec<u8>);

macro_rules! plain {
    ($($ty:ty: $kind:ident, |$value:ident| $baked:expr;)*) => {$(
        impl Baked for $ty {
            const TYPE: Type = Type::$kind;
            fn bake(self) -> Value {
                let $value = self;
                $baked
            }
        }
    )*};
}

plain! {
    u8: Number, |number| Value::Number(number.into());
    u32: Number, |number| Value::Number(number);
    Word: Number, |word| Value::Word(word.0);
    bool: Flag, |flag| Value::Flag(flag);
    &str: Text, |text| Value::Text(text.to_string());
    Bytes: Bytes, |bytes| Value::Bytes(bytes.0);
}

impl<T: Baked> Baked for Vec<T> {
    const TYPE: Type = Type::List(&T::TYPE);
    fn bake(self) -> Value {
        Value::List(T::TYPE, self.into_iter().map(T::bake).collect())
    }
}

impl<T: Baked> Baked for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);
    fn bake(self) -> Value {
        Value::Optional(T::TYPE, self.map(|value| value.bake().into()))
    }
}

/// Defines records. One row gives a field its meaning, its name, its type and its value.
macro_rules! records {
    ($($name:ident($($parameter:ident: $from:ty),*) {
        $($(#[doc = $about:literal])* $field:ident: $ty:ty = $value:expr;)*
    })*) => {$(
        pub struct $name(Vec<Value>);

        impl $name {
            const RECORD: &Record = &Record {
                name: stringify!($name),
                fields: &[$(
                    Field { name: stringify!($field), about: concat!($($about),*).trim_ascii(), ty: <$ty>::TYPE },
                )*],
            };

            pub fn of($($parameter: $from),*) -> Self {
                Self(alloc::vec![$(<$ty as Baked>::bake($value)),*])
            }
        }

        impl Baked for $name {
            const TYPE: Type = Type::Record(Self::RECORD);
            fn bake(self) -> Value {
                Value::Record(Self::RECORD, self.0)
            }
        }
    )*};
}

/// Bakes enums as the names of their variants, without their data.
macro_rules! choices {
    ($($name:ident = $ty:ty { $($variant:ident),* })*) => {$(
        impl Baked for $ty {
            const TYPE: Type =
                Type::Choice(&Choice { name: stringify!($name), variants: &[$(stringify!($variant)),*] });
            fn bake(self) -> Value {
                let choice = &Choice { name: stringify!($name), variants: &[$(stringify!($variant)),*] };
                Value::Choice(choice, match self { $(Self::$variant { .. } => stringify!($variant),)* })
            }
        }
    )*};
}

pub(super) use {choices, records};
