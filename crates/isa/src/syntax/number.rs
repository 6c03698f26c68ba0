//! Immediates as text.

use alloc::format;
use alloc::string::String;
use half::f16;

use crate::Type;

/// The immediate, without its type. A float is decimal where that reads back exactly, and otherwise its bits.
pub fn spell(ty: Type, bits: u64) -> String {
    let decimal = match ty {
        Type::B | Type::W | Type::D | Type::Q => {
            let unused = 64 - 8 * ty.size();
            return format!("{}", (bits << unused) as i64 >> unused);
        }
        Type::HF => Some(f16::from_bits(bits as u16))
            .filter(|half| half.is_normal() || half.to_f32() == 0.0)
            .map(|half| format!("{:?}", half.to_f64()))
            .filter(|text| text.len() <= 8),
        Type::F => Some(match f32::from_bits(bits as u32) {
            // The shortest form of a large integer would end in zeros that it does not have.
            value if (1e7..1e16).contains(&value.abs()) => format!("{value:.1}"),
            value => format!("{value:?}"),
        }),
        Type::DF => Some(format!("{:?}", f64::from_bits(bits))),
        _ => None,
    };
    let exact = decimal
        .filter(|text| text.strip_prefix('-').map_or(read(ty, text, false), |rest| read(ty, rest, true)) == Ok(bits));
    exact.unwrap_or_else(|| format!("{bits:#X}"))
}

/// An unsigned integer in decimal, or after `0x` or `0b`.
pub fn integer(text: &str) -> Option<u64> {
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (digits, 16),
        Some(("0b" | "0B", digits)) => (digits, 2),
        _ => (text, 10),
    };
    u64::from_str_radix(digits, radix).ok()
}

/// The bits of the immediate that `text` spells, after a minus sign if `negative`.
pub fn read(ty: Type, text: &str, negative: bool) -> Result<u64, &'static str> {
    const TOO_LARGE: &str = "the number does not fit its type";
    let mask = ty.imm_mask();
    let sign = mask ^ mask >> 1;
    if !ty.is_float() || ty.is_vector() {
        let value = integer(text).ok_or("expected an integer of at most 64 bits")?;
        let (limit, bits) = if negative { (sign, value.wrapping_neg() & mask) } else { (mask, value) };
        return if value <= limit { Ok(bits) } else { Err(TOO_LARGE) };
    }
    let from_double = |value: f64| match ty {
        Type::HF => f16::from_f64(value).to_bits().into(),
        Type::F => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    let infinity = from_double(f64::INFINITY);
    let quiet = infinity >> 1 & !infinity;
    let payload = |kind: &str| integer(text.strip_prefix(kind)?.strip_suffix(')')?).filter(|&payload| payload < quiet);
    let bits = if text == "inf" {
        infinity
    } else if let Some(payload) = if text == "nan" { Some(0) } else { payload("qnan(") } {
        infinity | quiet | payload
    } else if let Some(payload) = payload("snan(").filter(|&payload| payload != 0) {
        infinity | payload
    } else if text.contains(['x', 'X', 'b', 'B']) || text == "0" {
        integer(text).filter(|&bits| bits <= mask).ok_or(TOO_LARGE)?
    } else if text.contains(['.', 'e', 'E']) {
        let bits = from_double(text.parse().map_err(|_| "expected a number")?);
        Some(bits).filter(|&bits| bits < infinity).ok_or(TOO_LARGE)?
    } else {
        return Err("expected a float with a point, as in `1.0`, or its bits in hexadecimal");
    };
    Ok(if negative { bits ^ sign } else { bits })
}
