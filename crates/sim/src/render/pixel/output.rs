//! The render target messages.

use tepui_isa::message::{ColorLayout, Kind};
use tepui_isa::state::{ComputedDepth, Multisample, PsExtra, SurfaceType, Usage};

use super::Pixels;
use crate::fault::{Result, bail, ensure, fault};
use crate::render::blend::MAX_TARGETS;
use crate::shared::{Call, Surface};
use crate::word::{LANES, Lanes, Word, all_if, low_bits, ones};

/// In dword 0 of the header.
const SOURCE0_ALPHA: u32 = 1 << 11;
const STENCIL: u32 = 1 << 14;

/// Where the parts of a write lie, in registers of the message.
struct Layout {
    /// The thread's channel that lane 0 is.
    first: usize,
    /// The registers in a value for each lane.
    step: usize,
    /// The channels that the header leaves in.
    enabled: u32,
    blend_index: usize,
    first_alpha: Option<usize>,
    sample_mask: Option<usize>,
    color: usize,
    second_color: Option<usize>,
    depth: Option<usize>,
    /// A byte for each lane.
    stencil: Option<usize>,
}

impl<'a> Pixels<'a> {
    fn layout(&self, call: &Call, colors: ColorLayout) -> Result<Layout> {
        let Kind::RenderTargetWrite { high, index, first_alpha, .. } = call.kind() else {
            bail!("not a render target write")
        };
        let (extra, machine) = (&self.stage.extra, self.kernel.launcher.gpu.target().machine());
        let headerless = machine.headerless_target_writes;
        let half = if high { LANES } else { 0 };
        let first = half + if colors == ColorLayout::Simd8DualHigh { 8 } else { 0 };
        let step = if matches!(colors, ColorLayout::Simd16 | ColorLayout::Simd16Replicated) { 2 } else { 1 };
        let dual = matches!(colors, ColorLayout::Simd8DualLow | ColorLayout::Simd8DualHigh);
        let fits = first + 8 * step <= self.kernel.lanes && (dual || 8 * step == self.kernel.lanes.min(LANES));
        ensure!(fits, "a {colors} write of channels {first} and up does not suit a SIMD{} thread", self.kernel.lanes);
        ensure!(!dual || headerless || call.has_header(), "a dual-source write needs a header");
        let may_hang = dual && self.kernel.lanes > 8 && !machine.wide_dual_source;
        ensure!(!may_hang, "a dual-source write from a thread of more than eight lanes can hang this target");
        let mut flags = all_if(first_alpha) & SOURCE0_ALPHA | all_if(extra.computes_stencil) & STENCIL;
        let (mut blend_index, mut enabled) = (usize::from(index), u32::MAX);
        if call.has_header() {
            self.check_positions(call, half)?;
            flags = call.header(0, SOURCE0_ALPHA | STENCIL, "set of flags")?;
            blend_index = call.header(2, MAX_TARGETS as u32 - 1, "render target index")? as usize;
            let idle = flags & SOURCE0_ALPHA == 0 && !first_alpha && blend_index == 0 && index == 0;
            ensure!(
                idle || !headerless,
                "a write that names a blend state or sends the first alpha must have no header"
            );
            enabled = call.header(15, self.lit >> half & 0xffff, "pixel mask")? << half;
        }
        let mut next = 0;
        let mut take = |present: bool, registers: usize| {
            next += if present { registers } else { 0 };
            present.then(|| next - registers)
        };
        take(call.has_header(), 2);
        let (first_alpha, sample_mask) = (take(flags & SOURCE0_ALPHA != 0, step), take(extra.omask_present, 1));
        let color = take(true, if colors == ColorLayout::Simd16Replicated { 1 } else { 4 * step }).unwrap_or(0);
        let (second_color, depth) = (take(dual, 4), take(extra.computed_depth_mode != ComputedDepth::Off, step));
        let stencil = take(flags & STENCIL != 0, 1);
        let agrees = stencil.is_some() == extra.computes_stencil && (stencil.is_none() || step == 1);
        ensure!(agrees, "a write has a stencil value if {} says so, and then has eight lanes", PsExtra::NAME);
        ensure!(
            call.sent() == next,
            "the write sends {} registers, and by its descriptor and {} takes {next}",
            call.sent(),
            PsExtra::NAME
        );
        Ok(Layout { first, step, enabled, blend_index, first_alpha, sample_mask, color, second_color, depth, stencil })
    }

    /// The hardware takes the pixels' places from the header.
    fn check_positions(&self, call: &Call, half: usize) -> Result {
        let (expected, subspans) = (self.positions(half), self.subspans.len().saturating_sub(half / 4).min(4));
        let right = (2..2 + subspans).all(|dword| call.dword(1, dword) == expected[dword]);
        ensure!(right, "the header's second register does not have the positions from r{}", 1 + half / LANES);
        Ok(())
    }

    fn target(&self, index: u8) -> Result<&'a Surface> {
        let surface = self.kernel.launcher.shader.resources.surface(index)?;
        let (own, drawn) = (surface.samples, self.stage.samples.len());
        ensure!(surface.kind() != SurfaceType::Buffer, "surface {index} is a buffer, not a render target");
        ensure!(
            surface.kind() == SurfaceType::Null || own as usize == drawn,
            "surface {index} has {own} samples, and {} says {drawn}",
            Multisample::NAME
        );
        surface.require(Usage::RENDER, "rendered to").map(|()| surface)
    }

    pub(super) fn write_target(&mut self, call: &Call) -> Result {
        let Kind::RenderTargetWrite { surface, layout: colors, last, per_sample, .. } = call.kind() else {
            bail!("not a render target write")
        };
        ensure!(!per_sample, "a write of one sample from a per-pixel thread is not modelled");
        ensure!(last || !call.route.ends_thread, "the write that ends the thread is not marked as the last target");
        let (layout, surface) = (self.layout(call, colors)?, self.target(surface)?);
        let lit = self.lit >> layout.first & low_bits(8 * layout.step as u32);
        let lanes = lit & call.lanes & layout.enabled >> layout.first;
        ensure!(
            lanes == lit || self.stage.extra.kills_pixel,
            "the write leaves pixels out, and {} does not say that it kills any",
            PsExtra::NAME
        );
        let mut color = [Lanes::ZERO; 4];
        for (index, channel) in color.iter_mut().enumerate() {
            *channel = match colors {
                ColorLayout::Simd16Replicated => Lanes::splat(call.dword(layout.color, index)),
                _ => call.vector(layout.color + index * layout.step),
            };
        }
        self.decide(call, &layout, lanes, &color[3])?;
        if surface.kind() == SurfaceType::Null {
            return Ok(());
        }
        if self.kernel.blending.common.alpha_to_one_enable {
            color[3] = Lanes::splat(surface.codec.one());
        }
        let (memory, level) = (self.kernel.launcher.gpu.memory, surface.level(surface.state.mip_count_lod));
        let blender = self.kernel.blending.target(layout.blend_index, &surface.codec)?;
        let (replaces, mut packed) = (blender.replaces(), [Lanes::ZERO; 4]);
        if replaces {
            surface.codec.encode_lanes(&color, &mut packed);
        }
        for lane in ones(lanes) {
            let subspan = &self.subspans[(layout.first + lane) / 4];
            let [x, y] = subspan.position(lane % 4);
            for sample in ones(subspan.alive[lane % 4]) {
                let Some(address) = surface.address(&level, [x, y, self.setup.layer], sample as u32) else { continue };
                if replaces {
                    surface.codec.store_lane(memory, address, &packed, lane)?;
                } else {
                    let second = [0, 1, 2, 3].map(|channel| {
                        layout.second_color.map_or(Word::UNDEFINED, |start| call.dword(start + channel, lane))
                    });
                    blender.write(memory, address, &color.each_ref().map(|channel| channel.get(lane)), &second)?;
                }
            }
        }
        Ok(())
    }

    /// The first write of a pixel decides which of its samples survive.
    fn decide(&mut self, call: &Call, layout: &Layout, lanes: u32, alpha: &Lanes) -> Result {
        let (stage, by_alpha) = (self.stage, self.kernel.blending.common.alpha_to_coverage_enable);
        let (tests, samples) = (!stage.tests_early && stage.tests.are_on(), stage.samples.len() as u32);
        if !tests && !by_alpha && layout.sample_mask.is_none() {
            return Ok(());
        }
        for lane in ones(lanes & !(self.tested >> layout.first)) {
            let channel = layout.first + lane;
            let (subspan, pixel) = (&mut self.subspans[channel / 4], channel % 4);
            let mut keep = |mask: Word, what: &str| {
                let kept = mask.map(|bits| bits & subspan.alive[pixel]).defined();
                kept.map(|kept| subspan.alive[pixel] = kept)
                    .ok_or_else(|| fault!("the {what} of lane {lane} is undefined"))
            };
            if let Some(register) = layout.sample_mask {
                keep(call.dword(register, channel % LANES / 2).map(|bits| bits >> (channel % 2 * 16)), "sample mask")?;
            }
            if by_alpha {
                let alpha = layout.first_alpha.map_or(alpha.get(lane), |register| call.dword(register, lane));
                let count = (alpha.as_float() * samples as f32).round() as u32;
                keep(Word::known(low_bits(count.min(samples))).tainted(alpha.unknown), "alpha")?;
            }
            if tests {
                let byte = |register| call.dword(register, lane / 4).map(|bits| bits >> (8 * (lane % 4)) & 0xff);
                let computed = [layout.depth.map(|register| call.dword(register, lane)), layout.stencil.map(byte)];
                stage.test(self.shape, self.setup, subspan, pixel, computed)?;
            }
        }
        self.tested |= lanes << layout.first;
        Ok(())
    }

    pub(super) fn read_target(&self, call: &mut Call) -> Result {
        let Kind::RenderTargetRead { surface, simd, high, per_sample } = call.kind() else {
            bail!("not a render target read")
        };
        let (first, step) = (if high { LANES } else { 0 }, usize::from(simd / 8));
        ensure!(
            call.has_header() && (call.sent(), call.expected()) == (2, 4 * step),
            "the read must send a header of 2 registers, and expect {}",
            4 * step
        );
        self.check_positions(call, first)?;
        let (surface, memory) = (self.target(surface)?, self.kernel.launcher.gpu.memory);
        let mut color = [Lanes::UNDEFINED; 4];
        for lane in ones(call.lanes & self.lit >> first) {
            let subspan = &self.subspans[(first + lane) / 4];
            let ([x, y], sample) = (subspan.position(lane % 4), if per_sample { subspan.sample } else { 0 });
            let texel = surface.read(
                memory,
                surface.address(&surface.level(surface.state.mip_count_lod), [x, y, self.setup.layer], sample),
            );
            color.iter_mut().zip(texel).for_each(|(channel, word)| channel.set(lane, word));
        }
        color.iter().enumerate().for_each(|(channel, values)| call.reply(channel * step, values, call.lanes));
        Ok(())
    }
}
