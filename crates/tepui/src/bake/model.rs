//! Types and values that JSON, C and Rust can all spell.

use alloc::boxed::Box;
use alloc::string::String;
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
    /// With the index of its variant.
    Choice(&'static Choice, usize),
    Record(&'static Record, Vec<Value>),
    List(Type, Vec<Value>),
    Optional(Type, Option<Box<Value>>),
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
    fn value(&self) -> Value;
}

/// An enum that is baked as the name of its variant.
pub trait Choose {
    const CHOICE: &Choice;
    fn index(&self) -> usize;
}

macro_rules! plain {
    ($($ty:ty: $baked_type:expr, |$value:ident| $baked:expr;)*) => {$(
        impl Baked for $ty {
            const TYPE: Type = $baked_type;
            fn value(&self) -> Value {
                let $value = self;
                $baked
            }
        }
    )*};
}

plain! {
    u32: Type::Number, |number| Value::Number(*number);
    bool: Type::Flag, |flag| Value::Flag(*flag);
    String: Type::Text, |text| Value::Text(text.clone());
    Vec<u8>: Type::Bytes, |bytes| Value::Bytes(bytes.clone());
    Box<[u32]>: Type::List(&Type::Number),
        |words| Value::List(Type::Number, words.iter().copied().map(Value::Word).collect());
}

impl<T: Choose> Baked for T {
    const TYPE: Type = Type::Choice(T::CHOICE);
    fn value(&self) -> Value {
        Value::Choice(T::CHOICE, self.index())
    }
}

impl<T: Baked> Baked for Vec<T> {
    const TYPE: Type = Type::List(&T::TYPE);
    fn value(&self) -> Value {
        Value::List(T::TYPE, self.iter().map(T::value).collect())
    }
}

impl<T: Baked> Baked for Option<T> {
    const TYPE: Type = Type::Optional(&T::TYPE);
    fn value(&self) -> Value {
        Value::Optional(T::TYPE, self.as_ref().map(|inner| inner.value().into()))
    }
}

/// Defines records. One row gives a field its meaning, its name, its type and its value.
macro_rules! records {
    ($($(#[$record_about:meta])* $name:ident($($parameter:ident: $from:ty),*) {
        $($(#[doc = $about:literal])* $field:ident: $ty:ty = $value:expr;)*
    })*) => {$(
        $(#[$record_about])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub struct $name {
            $($(#[doc = $about])* pub $field: $ty,)*
        }

        impl $name {
            const RECORD: &Record = &Record {
                name: stringify!($name),
                fields: &[$(
                    Field { name: stringify!($field), about: concat!($($about),*).trim_ascii(), ty: <$ty>::TYPE },
                )*],
            };

            pub(crate) fn of($($parameter: $from),*) -> Self {
                Self { $($field: $value),* }
            }
        }

        impl Baked for $name {
            const TYPE: Type = Type::Record(Self::RECORD);
            fn value(&self) -> Value {
                Value::Record(Self::RECORD, alloc::vec![$(self.$field.value()),*])
            }
        }
    )*};
}

pub(crate) use records;
