//! Options as text: what the command's flags and the C library's settings both take.

#[cfg(feature = "glsl")]
use crate::glsl::Dialect;
use crate::{Error, Simd, Specialization};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub const WIDTHS: &[(&str, Simd)] = &[("8", Simd::Simd8), ("16", Simd::Simd16), ("32", Simd::Simd32)];
#[cfg(feature = "glsl")]
pub const DIALECTS: &[(&str, Dialect)] = &[("vulkan", Dialect::Vulkan), ("opengl", Dialect::OpenGl)];

/// The value of that name, or an error that lists the names.
pub fn look_up<T: Copy>(table: &[(&str, T)], name: &str) -> Result<T, Error> {
    let found = table.iter().find(|(known, _)| *known == name).map(|&(_, value)| value);
    let names = || table.iter().map(|row| row.0).collect::<Vec<_>>().join(", ");
    found.ok_or_else(|| Error::invalid(format!("`{name}` is not one of {}", names())))
}

pub fn switch(text: &str) -> Result<bool, Error> {
    look_up(&[("true", true), ("false", false), ("1", true), ("0", false)], text)
}

pub(crate) fn number(text: &str) -> Result<u32, Error> {
    text.parse().map_err(|_| Error::invalid(format!("`{text}` is not a whole number from 0 to {}", u32::MAX)))
}

/// Reads `NAME=VALUE`.
pub fn split_setting(text: &str) -> Result<(&str, &str), Error> {
    text.split_once('=').ok_or_else(|| Error::invalid("there is no `=`"))
}

/// Reads `NAME=VALUE`, or a name alone as 1.
pub fn parse_define(text: &str) -> (String, String) {
    let (name, value) = text.split_once('=').unwrap_or((text, "1"));
    (name.into(), value.into())
}

/// Reads `ID=VALUE`, or `NAME=VALUE` for a WGSL override.
pub fn parse_override(text: &str) -> Result<(String, Specialization), Error> {
    let (key, value) = split_setting(text)?;
    let is_name = key.starts_with(|first: char| first.is_alphabetic() || first == '_');
    Ok((if is_name { key.into() } else { format!("{}", number(key)?) }, parse_value(value)?))
}

/// Reads `7`, `0.5`, `true`, or bits as `0x3f000000`.
fn parse_value(value: &str) -> Result<Specialization, Error> {
    let parsed = match (value, value.strip_prefix("0x")) {
        ("true" | "false", _) => Some(Specialization::Integer((value == "true").into())),
        (_, Some(digits)) => u64::from_str_radix(digits, 16).map(Specialization::Bits).ok(),
        _ => (value.parse().map(Specialization::Integer).ok())
            .or(value.parse().map(Specialization::Bits).ok())
            .or(value.parse().map(Specialization::Float).ok()),
    };
    parsed.ok_or_else(|| Error::invalid(format!("`{value}` is no number")))
}
