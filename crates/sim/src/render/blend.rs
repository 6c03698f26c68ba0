//! Combines a pixel shader's colour with a render target.

use tepui_isa::state::*;

use super::State;
use crate::Memory;
use crate::fault::{Result, bail, ensure};
use crate::gpu::Gpu;
use crate::texel::{Codec, Texel};
use crate::word::Word;

pub const MAX_TARGETS: usize = 8;

/// The blend state of one draw. What follows the entries of the targets in use may be anything.
pub struct Blending {
    pub common: BlendState,
    entries: [Result<BlendStateEntry>; MAX_TARGETS],
    constant: Result<Texel>,
}

/// How one target is written.
pub struct Blender<'a> {
    entry: BlendStateEntry,
    codec: &'a Codec,
    /// The channels that are written.
    pub mask: u32,
    constant: Texel,
}

pub fn color_calc_state(gpu: &Gpu, state: &State) -> Result<ColorCalcState> {
    let address = gpu.bases.dynamic + state.color_calc()?.color_calc_state_pointer;
    Ok(ColorCalcState::unpack(gpu.target(), &gpu.memory.state::<{ ColorCalcState::LENGTH }>(address))?)
}

impl Blending {
    pub fn new(gpu: &Gpu, state: &State) -> Result<Self> {
        let address = gpu.bases.dynamic + state.blend()?.blend_state_pointer;
        let entry = |index| {
            let words = gpu.memory.state::<{ BlendStateEntry::LENGTH }>(address + 4 + 8 * index as u64);
            Ok(BlendStateEntry::unpack(gpu.target(), &words)?)
        };
        let constant = color_calc_state(gpu, state).map(|state| {
            [
                state.blend_constant_color_red,
                state.blend_constant_color_green,
                state.blend_constant_color_blue,
                state.blend_constant_color_alpha,
            ]
            .map(Word::float)
        });
        Ok(Self {
            common: BlendState::unpack(gpu.target(), &gpu.memory.state::<1>(address))?,
            entries: std::array::from_fn(entry),
            constant,
        })
    }

    pub fn target<'a>(&self, index: usize, codec: &'a Codec) -> Result<Blender<'a>> {
        let mut entry = self.entries[index].clone()?;
        let disabled =
            [entry.write_disable_red, entry.write_disable_green, entry.write_disable_blue, entry.write_disable_alpha];
        let mask = (0..4).filter(|&channel| !disabled[channel]).map(|channel| 1 << channel).sum();
        if !self.common.independent_alpha_blend_enable {
            entry.alpha_blend_function = entry.color_blend_function;
            (entry.source_alpha_blend_factor, entry.destination_alpha_blend_factor) =
                (entry.source_blend_factor, entry.destination_blend_factor);
        }
        entry.logic_op_enable &= !matches!(codec.numeric, Numeric::Float | Numeric::Srgb);
        let blends = entry.color_buffer_blend_enable;
        ensure!(
            !blends || !codec.is_integer() && !entry.logic_op_enable,
            "{}: target {index} blends integers",
            BlendStateEntry::NAME
        );
        Ok(Blender { entry, codec, mask, constant: if blends { self.constant.clone()? } else { Texel::default() } })
    }
}

fn combine(a: Word, b: Word, operation: impl Fn(f32, f32) -> f32) -> Word {
    Word::float(operation(a.as_float(), b.as_float())).tainted(a.unknown | b.unknown)
}

impl Blender<'_> {
    /// Whether the new colour simply replaces the old.
    pub fn replaces(&self) -> bool {
        !self.entry.color_buffer_blend_enable && !self.entry.logic_op_enable && self.mask == 0xf
    }

    /// `second` is the other colour of a dual-source write.
    pub fn write(&self, memory: &Memory, address: u64, color: &Texel, second: &Texel) -> Result {
        let (entry, codec) = (&self.entry, self.codec);
        if entry.logic_op_enable {
            // The function's number is its truth table.
            let row = |index: u32| (entry.logic_op_function >> index & 1).wrapping_neg();
            let logic = |new: u32, old: u32| {
                row(0) & !new & !old | row(1) & !new & old | row(2) & new & !old | row(3) & new & old
            };
            return codec.store_combined(memory, address, color, self.mask, logic);
        }
        if !entry.color_buffer_blend_enable {
            return codec.store(memory, address, color, self.mask);
        }
        let inputs = Inputs {
            source: self.clamp(color),
            second: self.clamp(second),
            constant: self.clamp(&self.constant),
            old: codec.load(memory, address),
        };
        let mut blended = Texel::default();
        for (channel, result) in blended.iter_mut().enumerate() {
            *result = if channel < 3 {
                inputs.blend(
                    channel,
                    entry.color_blend_function,
                    entry.source_blend_factor,
                    entry.destination_blend_factor,
                )?
            } else {
                inputs.blend(
                    channel,
                    entry.alpha_blend_function,
                    entry.source_alpha_blend_factor,
                    entry.destination_alpha_blend_factor,
                )?
            };
        }
        codec.store(memory, address, &blended, self.mask)
    }

    fn clamp(&self, color: &Texel) -> Texel {
        let lowest = match (self.entry.color_clamp_range, self.codec.numeric) {
            _ if !self.entry.pre_blend_color_clamp_enable => return *color,
            (0, _) | (2, Numeric::Unorm | Numeric::Srgb) => 0.0,
            (1, _) | (2, Numeric::Snorm) => -1.0,
            _ => return *color,
        };
        color.map(|word| combine(word, Word::float(lowest), |value, lowest| value.max(lowest).min(1.0)))
    }
}

struct Inputs {
    source: Texel,
    second: Texel,
    constant: Texel,
    old: Texel,
}

impl Inputs {
    fn factor(&self, factor: BlendFactor, channel: usize) -> Result<Word> {
        use BlendFactor::*;
        let value = match factor {
            Unset => bail!("{}: blending is on, and a factor is not set", BlendStateEntry::NAME),
            SrcAlphaSaturate if channel < 3 => combine(self.source[3], self.old[3], |new, old| new.min(1.0 - old)),
            One | Zero | SrcAlphaSaturate => Word::float(1.0),
            SrcColor | InvSrcColor => self.source[channel],
            SrcAlpha | InvSrcAlpha => self.source[3],
            DstColor | InvDstColor => self.old[channel],
            DstAlpha | InvDstAlpha => self.old[3],
            ConstColor | InvConstColor => self.constant[channel],
            ConstAlpha | InvConstAlpha => self.constant[3],
            Src1Color | InvSrc1Color => self.second[channel],
            Src1Alpha | InvSrc1Alpha => self.second[3],
        };
        Ok(if factor as u32 >= Zero as u32 {
            combine(Word::float(1.0), value, |one, value| one - value)
        } else {
            value
        })
    }

    /// The hardware applies the factors before minimum and maximum too.
    fn blend(
        &self,
        channel: usize,
        function: BlendFunction,
        source: BlendFactor,
        destination: BlendFactor,
    ) -> Result<Word> {
        let scale = |value: Word, factor: Word| {
            if factor == Word::ZERO { factor } else { combine(value, factor, |a, b| a * b) }
        };
        let new = scale(self.source[channel], self.factor(source, channel)?);
        let old = scale(self.old[channel], self.factor(destination, channel)?);
        Ok(combine(new, old, |new, old| match function {
            BlendFunction::Add => new + old,
            BlendFunction::Subtract => new - old,
            BlendFunction::ReverseSubtract => old - new,
            BlendFunction::Min => new.min(old),
            BlendFunction::Max => new.max(old),
        }))
    }
}
