//! Several small numbers in one word. The first is in the lowest bits.

use super::with_float;
use crate::AluOp::*;
use crate::Width::{W16, W32};
use crate::{Builder, Value, Width};

/// One value of the bits of 1, 2, 4 or 8 parts.
pub fn pack_bits(b: &mut Builder, parts: &[Value]) -> Value {
    if let &[whole] = parts {
        return whole;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let halves = [pack_bits(b, low), pack_bits(b, high)];
    b.alu(Pack, halves)
}

/// Part number `index` of `x`, when it is cut into parts of `width`.
pub fn unpack_bits(b: &mut Builder, x: Value, width: Width, index: u32) -> Value {
    let Some(half_width) = Width::from_bits(b.width(x).bits() / 2).filter(|&half| half >= width) else { return x };
    let per_half = half_width.bits() / width.bits();
    let half = if index < per_half { b.convert(UConvert, half_width, x) } else { b.alu(UnpackHigh, [x]) };
    unpack_bits(b, half, width, index % per_half)
}

/// Two 32-bit floats as halves.
pub fn pack_half(b: &mut Builder, floats: [Value; 2]) -> Value {
    let halves = floats.map(|float| b.convert(FConvert, W16, float));
    b.alu(Pack, halves)
}

pub fn unpack_half(b: &mut Builder, word: Value) -> [Value; 2] {
    [0, 1].map(|index| {
        let half = unpack_bits(b, word, W16, index);
        b.convert(FConvert, W32, half)
    })
}

fn largest(signed: bool, bits: u32) -> f64 {
    f64::from((1 << (bits - u32::from(signed))) - 1)
}

/// Two or four 32-bit floats as normalized integers: snorm if `signed`, otherwise unorm.
pub fn pack_normalized(b: &mut Builder, signed: bool, floats: &[Value]) -> Value {
    let bits = 32 / floats.len() as u32;
    let (low, high) = (b.float(W32, if signed { -1.0 } else { 0.0 }), b.float(W32, 1.0));
    let mut word = None;
    for (&float, position) in floats.iter().zip((0..32).step_by(bits as usize)) {
        let clamped = super::fclamp(b, float, low, high);
        let scaled = with_float(b, FMul, clamped, largest(signed, bits));
        let rounded = b.alu(FRoundEven, [scaled]);
        let mut field = b.convert(if signed { FToI } else { FToU }, W32, rounded);
        if signed && position + bits < 32 {
            field = b.alu_imm(And, field, (1 << bits) - 1);
        }
        word = Some(word.map_or(field, |lower| {
            let shifted = b.alu_imm(Shl, field, position.into());
            b.alu(Or, [lower, shifted])
        }));
    }
    word.expect("there are floats to pack")
}

/// The reverse of [`pack_normalized`], for `N` of 2 or 4.
pub fn unpack_normalized<const N: usize>(b: &mut Builder, signed: bool, word: Value) -> [Value; N] {
    let bits = 32 / N as u32;
    core::array::from_fn(|index| {
        let (offset, count) = (b.u32(index as u32 * bits), b.u32(bits));
        let field = super::bit_extract(b, signed, word, offset, count);
        let float = b.convert(if signed { IToF } else { UToF }, W32, field);
        let scaled = with_float(b, FDiv, float, largest(signed, bits));
        if signed { with_float(b, FMax, scaled, -1.0) } else { scaled }
    })
}
