//! Commands that make images and samplers.

use super::commands::Parser;
use super::formats::Named;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{Op, Part, Sampling};
use crate::values::channel_scalar;
use tepui_driver::{ImageKind, Sampler, Shape};
use tepui_intel::Descriptor;
use tepui_isa::Target;
use tepui_isa::state::{ChannelSelect, CompareFunction, Filter, Format, MipFilter, SamplerState, Usage, WrapMode};

/// With the number of lengths that each takes.
const KINDS: [(&str, (ImageKind, usize)); 5] = [
    ("buffer", (ImageKind::Buffer, 1)),
    ("1d", (ImageKind::D1, 1)),
    ("2d", (ImageKind::D2, 2)),
    ("3d", (ImageKind::D3, 3)),
    ("cube", (ImageKind::Cube, 2)),
];

const FILTERS: [(&str, (Filter, MipFilter)); 6] = [
    ("nearest", (Filter::Nearest, MipFilter::None)),
    ("linear", (Filter::Linear, MipFilter::None)),
    ("nearest_mipmap_nearest", (Filter::Nearest, MipFilter::Nearest)),
    ("linear_mipmap_nearest", (Filter::Linear, MipFilter::Nearest)),
    ("nearest_mipmap_linear", (Filter::Nearest, MipFilter::Linear)),
    ("linear_mipmap_linear", (Filter::Linear, MipFilter::Linear)),
];

const WRAPS: [(&str, WrapMode); 5] = [
    ("repeat", WrapMode::Wrap),
    ("mirrored_repeat", WrapMode::Mirror),
    ("clamp_to_edge", WrapMode::Clamp),
    ("clamp_to_border", WrapMode::ClampBorder),
    ("mirror_clamp_to_edge", WrapMode::MirrorOnce),
];

/// The hardware names when a texel fails, and compares the texel with the reference: the opposite, turned round.
const COMPARISONS: [(&str, CompareFunction); 8] = [
    ("never", CompareFunction::Always),
    ("less", CompareFunction::LessEqual),
    ("equal", CompareFunction::NotEqual),
    ("lequal", CompareFunction::Less),
    ("greater", CompareFunction::GreaterEqual),
    ("notequal", CompareFunction::Equal),
    ("gequal", CompareFunction::Greater),
    ("always", CompareFunction::Never),
];

const SWIZZLES: [(&str, ChannelSelect); 6] = [
    ("red", ChannelSelect::Red),
    ("green", ChannelSelect::Green),
    ("blue", ChannelSelect::Blue),
    ("alpha", ChannelSelect::Alpha),
    ("zero", ChannelSelect::Zero),
    ("one", ChannelSelect::One),
];

impl Default for Sampling {
    fn default() -> Self {
        let swizzle = std::array::from_fn(|channel| SWIZZLES[channel].1);
        Self { sampler: Sampler::default(), swizzle, base_level: 0, max_level: u32::MAX }
    }
}

/// `[layer N] [level N] [sample N]`
pub(super) fn part(words: &mut Words) -> Result<Part> {
    let (layer, level, sample) = (words.optional("layer")?, words.optional("level")?, words.optional("sample")?);
    Ok(Part { level: level.unwrap_or(0), layer, sample })
}

/// `KIND FORMAT LENGTHS [layers N] [levels N] [samples N]`
fn shape(words: &mut Words, target: Target) -> Result<Shape> {
    let (kind, axes) = words.one_of(&KINDS)?;
    let format = words.parse("a format that the target can sample", |word| {
        Named::parse(word)?.format.filter(|format| format.allows(target, Usage::SAMPLE))
    })?;
    let mut lengths = [1, 1, if kind == ImageKind::Cube { 6 } else { 1 }];
    for length in &mut lengths[..axes] {
        *length = words.integer()?;
    }
    let [width, height, depth] = lengths;
    let slices = words.optional("layers")?.unwrap_or(depth);
    let (levels, samples) = (words.optional("levels")?.unwrap_or(1), words.optional("samples")?.unwrap_or(1));
    Ok(Shape { kind, format, width, height, slices, levels, samples })
}

/// A number for each channel that the format has.
fn texel(words: &mut Words, format: Format) -> Result<[u32; 4]> {
    let mut texel = [0; 4];
    for (value, _) in texel.iter_mut().zip(format.channels()).filter(|(_, channel)| channel.bits != 0) {
        *value = words.number(channel_scalar(format))? as u32;
    }
    Ok(texel)
}

/// In units of 1/256.
fn level(words: &mut Words, least: f32) -> Result<i32> {
    words.float().map(|level| (level.clamp(least, 14.0) * 256.0) as i32)
}

impl Parser<'_> {
    pub(super) fn image(&mut self, words: &mut Words) -> Result<()> {
        let slot = words.descriptor()?;
        if let Some(index) = words.optional("target")? {
            self.push(Op::BindTarget(slot, index as usize));
        } else if words.eat("data") {
            let Some(&Shape { format, .. }) = self.shapes.get(&slot) else {
                bail!("no image has been made at that binding")
            };
            let (part, texels) = (part(words)?, words.list(|words| texel(words, format))?);
            self.push(Op::Fill(slot, part, Box::new(move |_, index| texels[index % texels.len()])));
        } else {
            self.make_image(slot, shape(words, self.script.setup.target)?);
        }
        Ok(())
    }

    pub(super) fn make_image(&mut self, slot: Descriptor, shape: Shape) {
        self.shapes.insert(slot, shape);
        self.push(Op::Image(slot, shape));
    }

    /// Takes parameters, each with its value, to the end of the line.
    pub(super) fn sampler(&mut self, slot: Descriptor, words: &mut Words) -> Result<()> {
        let mut sampling = self.samplings.get(&slot).copied().unwrap_or_default();
        let format = self.shapes.get(&slot).map(|shape| shape.format).unwrap_or_default();
        words.list(|words| set_parameter(words, &mut sampling, format))?;
        self.samplings.insert(slot, sampling);
        self.push(Op::Sample(slot, sampling));
        Ok(())
    }
}

fn set_parameter(words: &mut Words, sampling: &mut Sampling, format: Format) -> Result<()> {
    let state = &mut sampling.sampler.state;
    match words.word("a parameter")? {
        "min" => (state.min_mode_filter, state.mip_mode_filter) = words.one_of(&FILTERS)?,
        "mag" => (state.mag_mode_filter, _) = words.one_of(&FILTERS[..2])?,
        "wrap_s" => state.tcx_address_control_mode = words.one_of(&WRAPS)?,
        "wrap_t" => state.tcy_address_control_mode = words.one_of(&WRAPS)?,
        "wrap_r" => state.tcz_address_control_mode = words.one_of(&WRAPS)?,
        "compare_func" => state.shadow_function = words.one_of(&COMPARISONS)?,
        "lod_bias" => state.texture_lod_bias = level(words, -16.0)?,
        "min_lod" => state.min_lod = level(words, 0.0)? as u32,
        "max_lod" => state.max_lod = level(words, 0.0)? as u32,
        "base_level" => sampling.base_level = words.integer()?,
        "max_level" => sampling.max_level = words.integer()?,
        "swizzle_r" => sampling.swizzle[0] = words.one_of(&SWIZZLES)?,
        "swizzle_g" => sampling.swizzle[1] = words.one_of(&SWIZZLES)?,
        "swizzle_b" => sampling.swizzle[2] = words.one_of(&SWIZZLES)?,
        "swizzle_a" => sampling.swizzle[3] = words.one_of(&SWIZZLES)?,
        "border_color" => {
            sampling.sampler.border = words.array(|words| Ok(words.number(channel_scalar(format))? as u32))?
        }
        // A comparison gives one number since GLSL 1.30, whatever the mode.
        "depth_mode" => words.one_of(&[("red", ()), ("alpha", ()), ("luminance", ()), ("intensity", ())])?,
        name => bail!("unknown sampler parameter `{name}`"),
    }
    round_addresses(state);
    Ok(())
}

/// Linear filters take rounded addresses.
fn round_addresses(state: &mut SamplerState) {
    let (min, mag) = (state.min_mode_filter != Filter::Nearest, state.mag_mode_filter != Filter::Nearest);
    *state = SamplerState {
        u_address_min_filter_rounding_enable: min,
        v_address_min_filter_rounding_enable: min,
        r_address_min_filter_rounding_enable: min,
        u_address_mag_filter_rounding_enable: mag,
        v_address_mag_filter_rounding_enable: mag,
        r_address_mag_filter_rounding_enable: mag,
        ..*state
    };
}
