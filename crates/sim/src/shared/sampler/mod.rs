//! The sampler: reads a message's parameters, and answers each lane.

mod cube;
mod filter;
mod level;
mod parameters;

pub use filter::{Sampler, passes};

use half::f16;
use tepui_isa::message::{Kind, SampleOp};
use tepui_isa::state::{ChannelSelect, SurfaceType, Usage};

use self::filter::{Lookup, Texture};
use self::parameters::{Parameter::*, Parameters};
use super::{Call, Resources, Surface};
use crate::Memory;
use crate::fault::{Result, bail, ensure};
use crate::texel::Texel;
use crate::word::{Lanes, Word, ones, sign_extend};

/// The most registers that a message can send.
const MAX_LENGTH: usize = 11;

/// What the header says, or what its absence means.
#[derive(Default)]
struct Header {
    offsets: [i32; 3],
    /// A bit for each channel that is not returned.
    omitted: u32,
    gathered: usize,
    sampler_table: Option<u32>,
}

impl Header {
    fn read(call: &Call) -> Result<Self> {
        if !call.has_header() {
            return Ok(Self::default());
        }
        let controls = call.header(2, u32::MAX, "control word")?;
        ensure!(controls >> 18 == 0, "dword 2 of the header, {controls:#x}, has bits that are not modelled");
        Ok(Self {
            offsets: [8, 4, 0].map(|shift| sign_extend(controls >> shift, 4)),
            omitted: controls >> 12 & 0xf,
            gathered: (controls >> 16 & 3) as usize,
            sampler_table: call.dword(0, 3).map(|bits| bits & !0x1f).defined().or(Some(u32::MAX)),
        })
    }
}

pub fn serve(call: &mut Call, resources: &Resources) -> Result {
    let Kind::Sample { op, surface: index, sampler, simd, half } = call.kind() else { bail!("not a sampler message") };
    if call.lanes == 0 {
        return Ok(());
    }
    ensure!(call.sent() <= MAX_LENGTH, "a sampler message has at most {MAX_LENGTH} registers");
    let (header, surface) = (Header::read(call)?, resources.surface(index)?);
    let step = if half { 1 } else { usize::from(simd / 8) };
    let (expected, available) = (call.expected(), step * (4 - header.omitted.count_ones() as usize));
    let fits = expected > 0 && expected <= available && expected.is_multiple_of(step);
    ensure!(fits, "the message expects {expected} registers back, and the sampler returns {available}");
    let parameters = Parameters::read(call, op, simd)?;
    let request = Request { op, header: &header, parameters: &parameters, surface, memory: resources.memory };
    let mut channels = [Lanes::ZERO; 4];
    let answered = request.answer(resources, sampler, call.lanes, &mut channels);
    answered.map_err(|fault| fault.within(format_args!("surface {index}")))?;
    let integer =
        surface.codec.is_integer() || matches!(op, SampleOp::ResInfo | SampleOp::SampleInfo | SampleOp::LdMcs);
    for (position, channel) in ones(!header.omitted & 0xf).enumerate() {
        if !half {
            call.reply(position * step, &channels[channel], call.lanes);
            continue;
        }
        for lane in ones(call.lanes) {
            let word = channels[channel].get(lane);
            let bits = if integer { word.bits } else { f16::from_f32(word.as_float()).to_bits().into() };
            call.reply_bytes(32 * position + 2 * lane, 2, Word::known(bits).tainted(word.unknown));
        }
    }
    Ok(())
}

struct Request<'a> {
    op: SampleOp,
    header: &'a Header,
    parameters: &'a Parameters,
    surface: &'a Surface,
    memory: &'a Memory,
}

impl Request<'_> {
    fn answer(&self, resources: &Resources, sampler: u8, lanes: u32, channels: &mut [Lanes; 4]) -> Result {
        use SampleOp::*;
        let mut put =
            |lane: usize, texel: Texel| channels.iter_mut().zip(texel).for_each(|(lanes, word)| lanes.set(lane, word));
        match self.op {
            _ if self.surface.kind() == SurfaceType::Null => {}
            ResInfo => ones(lanes).for_each(|lane| put(lane, self.size(lane))),
            SampleInfo => ones(lanes).for_each(|lane| put(lane, [self.surface.samples, 0, 0, 0].map(Word::known))),
            // No surface is compressed, so each sample is where its number says.
            LdMcs => {}
            Ld | LdLz | Ld2dms | Ld2dmsW | Ld2dss => {
                self.surface.require(Usage::SAMPLE, "sampled")?;
                let by_sample = !matches!(self.op, Ld | LdLz);
                ensure!(by_sample || self.surface.samples == 1, "{} cannot read a multisampled surface", self.op);
                ones(lanes).for_each(|lane| put(lane, self.fetch(lane)));
            }
            _ => {
                let sampler = resources.sampler(self.header.sampler_table, sampler)?;
                let texture = Texture::new(self.memory, self.surface, sampler, self.is_gather())?;
                for lane in ones(lanes) {
                    put(lane, self.sample(&texture, lane)?);
                }
            }
        }
        Ok(())
    }

    fn is_gather(&self) -> bool {
        matches!(self.op, SampleOp::Gather4 | SampleOp::Gather4C | SampleOp::Gather4Po | SampleOp::Gather4PoC)
    }

    fn size(&self, lane: usize) -> Texel {
        let (state, lod) = (&self.surface.state, self.parameters.get(Lod, lane));
        let [width, height, depth] = self.surface.level(state.surface_min_lod.saturating_add(lod.bits)).size;
        let layers = if state.surface_array { state.depth + 1 } else { 0 };
        let [x, y, z] = match self.surface.kind() {
            SurfaceType::Buffer | SurfaceType::Null => {
                return [self.surface.level(0).size[0], 0, 0, 0].map(Word::known);
            }
            SurfaceType::D1 => [width, layers, 0],
            SurfaceType::D2 | SurfaceType::Cube => [width, height, layers],
            SurfaceType::D3 => [width, height, depth],
        };
        [x, y, z, state.mip_count_lod + 1].map(|size| Word::known(size).tainted(lod.unknown))
    }

    fn fetch(&self, lane: usize) -> Texel {
        let (surface, get) = (self.surface, |parameter| self.parameters.get(parameter, lane));
        let (coordinates, sample) = ([get(U), get(V), get(R)], get(SampleIndex));
        let lod = if surface.kind() == SurfaceType::Buffer { Word::ZERO } else { get(Lod) };
        let mut position = surface.position(coordinates.map(|word| word.bits));
        for axis in 0..dimensions(surface) {
            position[axis] = position[axis].wrapping_add_signed(self.header.offsets[axis]);
        }
        let texel = surface.read(self.memory, surface.address(&surface.view_level(lod.bits), position, sample.bits));
        let [x, y, z] = surface.position(coordinates.map(|word| word.unknown));
        swizzle(surface, texel).map(|word| word.tainted(x | y | z | lod.unknown | sample.unknown))
    }

    fn sample(&self, texture: &Texture, lane: usize) -> Result<Texel> {
        let mut reader = self.parameters.reader(lane);
        let mut point = [0.0; 3];
        let axes = if self.surface.kind() == SurfaceType::Cube { 3 } else { dimensions(self.surface) };
        (0..axes).for_each(|axis| point[axis] = reader.float([U, V, R][axis]));
        let layer = match self.surface.kind() {
            _ if self.surface.kind() == SurfaceType::D3 || !self.surface.state.surface_array => 0.0,
            SurfaceType::D1 => reader.float(V),
            SurfaceType::Cube => reader.float(ArrayIndex),
            _ => reader.float(R),
        };
        if self.surface.kind() == SurfaceType::Cube && reader.unknown == 0 {
            ensure!(
                cube::is_normalized(point),
                "the cube coordinates of lane {lane}, {point:?}, are not divided by the largest"
            );
        }
        let mut offsets = self.header.offsets;
        if self.parameters.takes(OffsetU) {
            offsets[0] += sign_extend(reader.bits(OffsetU), 6);
            offsets[1] += sign_extend(reader.bits(OffsetV), 6);
        }
        let reference = self.parameters.takes(Reference).then(|| reader.float(Reference));
        let lookup = Lookup::new(texture, point, layer, offsets, reference);
        let texel = if self.is_gather() {
            texture.gather(&lookup, self.header.gathered)
        } else {
            let lod = level::level_of_detail(self.op, texture, point, axes, &mut reader);
            let clamped =
                texture.clamp_lod(if self.parameters.has(MinLod) { lod.max(reader.float(MinLod)) } else { lod });
            match self.op {
                SampleOp::Lod => [texture.accessed_level(clamped), lod, 0.0, 0.0].map(Word::float),
                _ => texture.sample(&lookup, clamped),
            }
        };
        Ok(texel.map(|word| word.tainted(reader.unknown)))
    }
}

/// The axes that texels are addressed along. Layers are not one.
fn dimensions(surface: &Surface) -> usize {
    match surface.kind() {
        SurfaceType::D1 | SurfaceType::Buffer | SurfaceType::Null => 1,
        SurfaceType::D2 | SurfaceType::Cube => 2,
        SurfaceType::D3 => 3,
    }
}

#[inline]
fn swizzle(surface: &Surface, texel: Texel) -> Texel {
    let state = &surface.state;
    [state.select_red, state.select_green, state.select_blue, state.select_alpha].map(|select| match select {
        ChannelSelect::Zero => Word::ZERO,
        ChannelSelect::One => surface.codec.one(),
        channel => texel[channel as usize - ChannelSelect::Red as usize],
    })
}
