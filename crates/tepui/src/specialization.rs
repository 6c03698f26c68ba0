//! Values for specialization constants.

use crate::Error;
use crate::key::number;
use alloc::format;

/// The value of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Specialization {
    /// The constant's bit pattern, as Vulkan passes it.
    Bits(u64),
    /// Converted to the constant's type. A boolean is true unless this is 0.
    Integer(i64),
    /// For a floating-point constant only.
    Float(f64),
}

impl Specialization {
    pub(crate) fn for_front_end(self) -> tepui_spirv::Specialization {
        match self {
            Self::Bits(bits) => tepui_spirv::Specialization::Bits(bits),
            Self::Integer(value) => tepui_spirv::Specialization::Integer(value),
            Self::Float(value) => tepui_spirv::Specialization::Float(value),
        }
    }
}

/// Reads `ID=VALUE`, with a value such as `7`, `0.5`, `true`, or bits as `0x3f000000`.
pub fn parse_specialization(text: &str) -> Result<(u32, Specialization), Error> {
    let (id, value) = text.split_once('=').ok_or_else(|| Error::invalid("there is no `=`"))?;
    let parsed = match (value, value.strip_prefix("0x")) {
        ("true" | "false", _) => Some(Specialization::Integer((value == "true").into())),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).map(Specialization::Bits).ok(),
        _ => (value.parse().map(Specialization::Integer).ok())
            .or(value.parse().map(Specialization::Bits).ok())
            .or(value.parse().map(Specialization::Float).ok()),
    };
    Ok((number(id)?, parsed.ok_or_else(|| Error::invalid(format!("`{value}` is no number")))?))
}
