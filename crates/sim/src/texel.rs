//! Converts between the bytes of a format and the four channels that a shader sees: float bits, or integers.

use half::f16;
use tepui_isa::state::{Channel, CompareFunction, Format, Numeric};

use crate::Memory;
use crate::eu::saturate;
use crate::fault::Result;
use crate::word::{LANES, Lanes, Word, low_bits, sign_extend, vectorized};

/// Red, green, blue and alpha.
pub(crate) type Texel = [Word; 4];
/// A texel as memory holds it.
type Packed = [Word; 4];

/// Whether `a FUNCTION b` holds.
#[inline(always)]
pub fn passes(function: CompareFunction, a: f32, b: f32) -> bool {
    match function {
        CompareFunction::Always => true,
        CompareFunction::Never => false,
        CompareFunction::Less => a < b,
        CompareFunction::Equal => a == b,
        CompareFunction::LessEqual => a <= b,
        CompareFunction::Greater => a > b,
        CompareFunction::NotEqual => a != b,
        CompareFunction::GreaterEqual => a >= b,
    }
}

/// The channels of the texel that starts `bytes`. Those that the format lacks are 0, or 1 for alpha.
pub fn decode(format: Format, bytes: &[u8]) -> [u32; 4] {
    let mut packed = Packed::default();
    for (index, &byte) in bytes.iter().take(16).enumerate() {
        packed[index / 4].bits |= u32::from(byte) << (index % 4 * 8);
    }
    Codec::new(format).decode(&packed).map(|word| word.bits)
}

/// Writes a texel to the start of `bytes`, clamping and rounding as a render target does.
pub fn encode(format: Format, channels: [u32; 4], bytes: &mut [u8]) {
    let packed = Codec::new(format).encode(&channels.map(Word::known), 0xf, Packed::default());
    let source = packed.iter().flat_map(|word| word.bits.to_le_bytes()).take(format.bytes() as usize);
    bytes.iter_mut().zip(source).for_each(|(byte, value)| *byte = value);
}

/// Compiles a loop again for each of the usual kinds of channel, so that it vectorizes for them.
macro_rules! with_constant {
    ($kind:expr, $size:expr, |$numeric:ident, $width:ident| $body:expr) => {
        with_constant!(@ ($kind, $size), $numeric, $width, $body, (Numeric::Unorm, 8), (Numeric::Float, 32))
    };
    (@ $actual:expr, $numeric:ident, $width:ident, $body:expr, $($usual:expr),*) => {
        match $actual {
            $(actual if actual == $usual => { let ($numeric, $width) = $usual; $body })*
            ($numeric, $width) => $body,
        }
    };
}

/// A format, with its table row at hand.
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    pub numeric: Numeric,
    channels: [Channel; 4],
    bytes: u32,
}

impl Codec {
    pub fn new(format: Format) -> Self {
        Self { numeric: format.numeric(), channels: format.channels(), bytes: format.bytes() }
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.numeric, Numeric::Uint | Numeric::Sint)
    }

    /// 1, as the format's channels have it.
    pub fn one(&self) -> Word {
        if self.is_integer() { Word::known(1) } else { Word::float(1.0) }
    }

    pub fn has_channel(&self, index: usize) -> bool {
        self.channels[index].bits != 0
    }

    /// The offset and size of each word of a texel.
    fn pieces(&self) -> impl Iterator<Item = (u64, u32)> {
        (0..self.bytes.min(16).div_ceil(4)).map(|index| (u64::from(4 * index), (self.bytes - 4 * index).min(4)))
    }

    #[inline]
    fn load_packed(&self, memory: &Memory, address: u64) -> Packed {
        let mut packed = Packed::default();
        for (word, (offset, bytes)) in packed.iter_mut().zip(self.pieces()) {
            *word = memory.load(address + offset, bytes);
        }
        packed
    }

    #[inline]
    pub fn load(&self, memory: &Memory, address: u64) -> Texel {
        self.decode(&self.load_packed(memory, address))
    }

    /// Writes the channels in `mask`.
    #[inline]
    pub fn store(&self, memory: &Memory, address: u64, texel: &Texel, mask: u32) -> Result {
        let old = if mask == 0xf { Packed::default() } else { self.load_packed(memory, address) };
        let packed = self.encode(texel, mask, old);
        self.pieces().zip(packed).try_for_each(|((offset, bytes), word)| memory.store(address + offset, bytes, word))
    }

    /// Writes `combine(new, old)` of the packed bits to the channels in `mask`.
    pub fn store_combined(
        &self,
        memory: &Memory,
        address: u64,
        texel: &Texel,
        mask: u32,
        combine: impl Fn(u32, u32) -> u32,
    ) -> Result {
        let old = self.load_packed(memory, address);
        let new = self.encode(texel, 0xf, old);
        let combined = [0, 1, 2, 3].map(|index| Word {
            bits: combine(new[index].bits, old[index].bits),
            unknown: new[index].unknown | old[index].unknown,
        });
        self.store(memory, address, &self.decode(&combined), mask)
    }

    /// What a store and a load would make of `texel`.
    pub fn quantize(&self, texel: &Texel) -> Texel {
        self.decode(&self.encode(texel, 0xf, Packed::default()))
    }

    /// Packs a texel for each lane, a channel at a time.
    pub fn encode_lanes(&self, channels: &[Lanes; 4], packed: &mut [Lanes; 4]) {
        for (index, channel) in channels.iter().enumerate() {
            let Some((word, shift, width)) = self.field(index) else { continue };
            let (word, mask) = (&mut packed[word], low_bits(width) << shift);
            vectorized(
                #[inline(always)]
                || {
                    with_constant!(self.numeric_of(index), width, |numeric, width| for lane in 0..LANES {
                        let field = Word::known(compress(numeric, channel.bits[lane], width) << shift);
                        word.set(lane, word.get(lane).merge(field.tainted(channel.unknown[lane]), mask));
                    })
                },
            );
        }
    }

    /// Loads the texel at each lane's address, for the lanes in `mask`. The others read as zero bytes.
    pub fn load_lanes(&self, memory: &Memory, addresses: &[u64; LANES], mask: u32, channels: &mut [Lanes; 4]) {
        vectorized(
            #[inline(always)]
            || {
                let (mut packed, mut loaded) = (Lanes::ZERO, None);
                for (index, channel) in channels.iter_mut().enumerate() {
                    let Some((word, shift, width)) = self.field(index) else {
                        *channel = Lanes::splat(if index == 3 { self.one() } else { Word::ZERO });
                        continue;
                    };
                    if loaded.replace(word) != Some(word) {
                        let offset = 4 * word as u32;
                        memory.gather(addresses, offset.into(), (self.bytes - offset).min(4), mask, &mut packed);
                    }
                    with_constant!(self.numeric_of(index), width, |numeric, width| *channel = Lanes::from_fn(|lane| {
                        let field = packed.get(lane).map(|bits| bits >> shift & low_bits(width));
                        Word::known(expand(numeric, field.bits, width)).tainted(field.unknown)
                    }));
                }
            },
        );
    }

    #[inline(always)]
    pub fn store_lane(&self, memory: &Memory, address: u64, packed: &[Lanes; 4], lane: usize) -> Result {
        if self.bytes == 4 {
            return memory.store(address, 4, packed[0].get(lane));
        }
        self.pieces()
            .zip(packed)
            .try_for_each(|((offset, bytes), word)| memory.store(address + offset, bytes, word.get(lane)))
    }

    /// The word, the shift and the width of a channel that the format has. Only vertex fetch takes wider ones.
    #[inline]
    fn field(&self, index: usize) -> Option<(usize, u32, u32)> {
        let Channel { start, bits } = self.channels[index];
        (1..=32).contains(&bits).then_some((usize::from(start / 32) % 4, u32::from(start % 32), bits.into()))
    }

    #[inline]
    pub fn decode(&self, packed: &Packed) -> Texel {
        let mut texel = [Word::ZERO, Word::ZERO, Word::ZERO, self.one()];
        for (index, channel) in texel.iter_mut().enumerate() {
            if let Some((word, shift, width)) = self.field(index) {
                let field = packed[word].map(|bits| bits >> shift & low_bits(width));
                *channel = Word::known(expand(self.numeric_of(index), field.bits, width)).tainted(field.unknown);
            }
        }
        texel
    }

    #[inline]
    fn encode(&self, texel: &Texel, mask: u32, mut packed: Packed) -> Packed {
        for (index, channel) in texel.iter().enumerate() {
            if let Some((word, shift, width)) = self.field(index).filter(|_| mask >> index & 1 != 0) {
                let field = Word::known(compress(self.numeric_of(index), channel.bits, width)).tainted(channel.unknown);
                packed[word] = packed[word].merge(field.map(|bits| bits << shift), low_bits(width) << shift);
            }
        }
        packed
    }

    #[inline]
    fn numeric_of(&self, index: usize) -> Numeric {
        if self.numeric == Numeric::Srgb && index == 3 { Numeric::Unorm } else { self.numeric }
    }
}

#[inline(always)]
fn expand(numeric: Numeric, field: u32, width: u32) -> u32 {
    let unorm = || field as f32 / low_bits(width) as f32;
    let value = match numeric {
        Numeric::Uint | Numeric::Passthrough => return field,
        Numeric::Sint => return sign_extend(field, width) as u32,
        Numeric::Float if width == 32 => return field,
        // The floats of 10 and 11 bits are halves without the sign and the low bits.
        Numeric::Float => f16::from_bits((field << 15u32.saturating_sub(width)) as u16).to_f32(),
        Numeric::Unorm => unorm(),
        Numeric::Srgb if unorm() <= 0.04045 => unorm() / 12.92,
        Numeric::Srgb => ((unorm() + 0.055) / 1.055).powf(2.4),
        Numeric::Snorm => (sign_extend(field, width) as f32 / low_bits(width - 1) as f32).max(-1.0),
        Numeric::Uscaled => field as f32,
        Numeric::Sscaled => sign_extend(field, width) as f32,
    };
    value.to_bits()
}

/// Bits above `width` are left over.
#[inline(always)]
fn compress(numeric: Numeric, bits: u32, width: u32) -> u32 {
    let (value, largest) = (f32::from_bits(bits), low_bits(width));
    // Adding 2^52 leaves the nearest whole number in the low bits.
    let unorm = |value: f32| (f64::from(saturate(value)) * f64::from(largest) + 2f64.powi(52)).to_bits() as u32;
    let signed = |value: i32| value.clamp(!(largest >> 1) as i32, (largest >> 1) as i32) as u32;
    match numeric {
        Numeric::Uint | Numeric::Passthrough => bits.min(largest),
        Numeric::Sint => signed(bits as i32),
        Numeric::Float if width == 32 => bits,
        Numeric::Float if width == 16 => f16::from_f32(value).to_bits().into(),
        Numeric::Float if value.is_nan() => largest,
        Numeric::Float => u32::from(f16::from_f32(value.max(0.0)).to_bits() & 0x7fff) >> (15 - width),
        Numeric::Unorm => unorm(value),
        Numeric::Srgb if value <= 0.003_130_8 => unorm(value * 12.92),
        Numeric::Srgb => unorm(1.055 * value.powf(1.0 / 2.4) - 0.055),
        Numeric::Snorm => (value.clamp(-1.0, 1.0) * (largest >> 1) as f32).round_ties_even() as i32 as u32,
        Numeric::Uscaled => (value as u32).min(largest),
        Numeric::Sscaled => signed(value as i32),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(format: Format, channels: [f32; 4]) -> u32 {
        let mut bytes = [0; 4];
        encode(format, channels.map(f32::to_bits), &mut bytes);
        u32::from_le_bytes(bytes)
    }

    #[test]
    fn channels_clamp_round_and_go_to_their_places() {
        assert_eq!(encoded(Format::B8G8R8A8_UNORM, [2.0, 0.5, -1.0, f32::NAN]), 0x00ff_8000);
        assert_eq!(encoded(Format::R8G8B8A8_UNORM_SRGB, [0.5, 0.0, 1.0, 0.5]), 0x80ff_00bc);
        assert_eq!(encoded(Format::R16G16_SNORM, [-2.0, 1.0, 0.0, 0.0]), 0x7fff_8001);
        assert_eq!(encoded(Format::R11G11B10_FLOAT, [1.0, -1.0, 2.0, 0.0]), 0x3c0 | 0x200 << 22);
    }

    #[test]
    fn every_format_keeps_what_it_decoded() {
        for &format in Format::ALL {
            let channels = decode(format, &[0x35; 16]);
            let mut bytes = [0; 32];
            encode(format, channels, &mut bytes);
            assert_eq!(decode(format, &bytes), channels, "{}", format.name());
        }
    }
}
