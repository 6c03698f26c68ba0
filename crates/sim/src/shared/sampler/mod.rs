//! The sampler: reads a message's parameters, and answers each lane.

mod cube;
mod filter;
mod level;
mod parameters;

pub use filter::Sampler;

use half::f16;
use tepui_isa::message::{Kind, SampleOp};
use tepui_isa::state::{ChannelSelect, SurfaceType, Usage};

use self::filter::{Colors, Lookup, Texture, whole};
use self::parameters::{Parameter::*, Parameters, Reader};
use super::{Call, Resources, Surface};
use crate::Memory;
use crate::fault::{Result, bail, ensure};
use crate::texel::Texel;
use crate::word::{LANES, Lanes, Word, all_if, each_lane, ones, sign_extend, vectorized};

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
        // Undefined bits count as set, so that they fault if a sampler is needed.
        let pointer = call.dword(0, 3);
        Ok(Self {
            offsets: [8, 4, 0].map(|shift| sign_extend(controls >> shift, 4)),
            omitted: controls >> 12 & 0xf,
            gathered: (controls >> 16 & 3) as usize,
            sampler_table: Some(pointer.bits | pointer.unknown | all_if(pointer.unknown > 0x1f)),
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
    let parameters = Parameters::read(call, resources.target, op, simd)?;
    let request =
        Request { op, lanes: call.lanes, header: &header, parameters: &parameters, surface, memory: resources.memory };
    let mut channels = [Lanes::ZERO; 4];
    request.answer(resources, sampler, &mut channels).map_err(|fault| fault.within(format_args!("surface {index}")))?;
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
    lanes: u32,
    header: &'a Header,
    parameters: &'a Parameters<'a>,
    surface: &'a Surface,
    memory: &'a Memory,
}

impl Request<'_> {
    /// `colors` start as zeros.
    fn answer(&self, resources: &Resources, sampler: u8, colors: &mut Colors) -> Result {
        use SampleOp::*;
        match self.op {
            _ if self.surface.kind() == SurfaceType::Null => {}
            ResInfo => *colors = [0, 1, 2, 3].map(|channel| Lanes::from_fn(|lane| self.size(lane)[channel])),
            SampleInfo => colors[0] = Lanes::splat(Word::known(self.surface.samples)),
            // No surface is compressed, so each sample is where its number says.
            LdMcs => {}
            Ld | LdLz | Ld2dms | Ld2dmsW | Ld2dss => self.fetch(colors)?,
            _ => {
                let sampler = resources.sampler(self.header.sampler_table, sampler)?;
                vectorized(
                    #[inline(always)]
                    || self.sample(sampler, colors),
                )?
            }
        }
        Ok(())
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

    fn fetch(&self, colors: &mut Colors) -> Result {
        let (surface, by_sample) = (self.surface, !matches!(self.op, SampleOp::Ld | SampleOp::LdLz));
        surface.require(Usage::SAMPLE, "sampled")?;
        ensure!(by_sample || surface.samples == 1, "{} cannot read a multisampled surface", self.op);
        let (mut addresses, mut inside, mut unknown) = ([0; LANES], 0, [0; LANES]);
        for lane in ones(self.lanes) {
            let get = |parameter| self.parameters.get(parameter, lane);
            let (u, v, r, sample) = (get(U), get(V), get(R), get(SampleIndex));
            let lod = if surface.kind() == SurfaceType::Buffer { Word::ZERO } else { get(Lod) };
            let mut position = surface.position([u.bits, v.bits, r.bits]);
            for (index, offset) in position.iter_mut().zip(self.header.offsets).take(dimensions(surface)) {
                *index = index.wrapping_add_signed(offset);
            }
            if let Some(address) = surface.address(&surface.view_level(lod.bits), position, sample.bits) {
                (addresses[lane], inside) = (address, inside | 1 << lane);
            }
            let [x, y, z] = surface.position([u.unknown, v.unknown, r.unknown]);
            unknown[lane] = x | y | z | lod.unknown | sample.unknown;
        }
        surface.codec.load_lanes(self.memory, &addresses, inside, colors);
        swizzle(surface, colors);
        taint(colors, &unknown);
        Ok(())
    }

    #[inline(always)]
    fn sample(&self, sampler: &Sampler, colors: &mut Colors) -> Result {
        let gathers =
            matches!(self.op, SampleOp::Gather4 | SampleOp::Gather4C | SampleOp::Gather4Po | SampleOp::Gather4PoC);
        let texture = Texture::new(self.memory, self.surface, sampler, gathers)?;
        let reader = &mut self.parameters.reader();
        let lookup = self.lookup(&texture, reader)?;
        if gathers {
            texture.gather(&lookup, self.header.gathered, colors);
        } else {
            let lod = level::level_of_detail(self.op, &texture, reader);
            let least = if self.parameters.has(MinLod) { reader.floats(MinLod) } else { [f32::NEG_INFINITY; LANES] };
            let clamped = each_lane(|lane| texture.clamp_lod(lod[lane].max(least[lane])));
            if self.op == SampleOp::Lod {
                colors[0] = Lanes::from_fn(|lane| Word::float(texture.accessed_level(clamped[lane])));
                colors[1] = Lanes::from_fn(|lane| Word::float(lod[lane]));
            } else {
                texture.sample(&lookup, &clamped, colors);
            }
        }
        taint(colors, &reader.unknown);
        Ok(())
    }

    #[inline(always)]
    fn lookup(&self, texture: &Texture, reader: &mut Reader) -> Result<Lookup> {
        let (state, kind, axes) = (&self.surface.state, self.surface.kind(), texture.axes());
        let mut lookup = Lookup {
            lanes: self.lanes,
            offsets: self.header.offsets.map(|offset| [offset; LANES]),
            ..Lookup::default()
        };
        let coordinates = [U, V, R, ArrayIndex];
        (0..axes).for_each(|axis| lookup.point[axis] = reader.floats(coordinates[axis]));
        if state.surface_array && kind != SurfaceType::D3 {
            let layers = reader.floats(coordinates[axes]);
            lookup.slice = each_lane(|lane| (whole(layers[lane].round_ties_even()).max(0) as u32).min(state.depth));
        }
        for lane in ones(if kind == SurfaceType::Cube { self.lanes } else { 0 }) {
            let direction = [0, 1, 2].map(|axis| lookup.point[axis][lane]);
            let usable = reader.unknown[lane] != 0 || cube::is_normalized(direction);
            ensure!(usable, "the cube coordinates of lane {lane}, {direction:?}, are not divided by the largest");
            let (face, [s, t]) = cube::project(direction);
            (lookup.slice[lane], lookup.point[0][lane], lookup.point[1][lane]) = (6 * lookup.slice[lane] + face, s, t);
        }
        if self.parameters.takes(OffsetU) {
            for (offsets, own) in lookup.offsets.iter_mut().zip([reader.floats(OffsetU), reader.floats(OffsetV)]) {
                *offsets = each_lane(|lane| offsets[lane] + sign_extend(own[lane].to_bits(), 6));
            }
        }
        lookup.reference = self.parameters.takes(Reference).then(|| reader.floats(Reference));
        Ok(lookup)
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

fn swizzle(surface: &Surface, colors: &mut Colors) {
    use ChannelSelect::*;
    let state = &surface.state;
    let selects = [state.select_red, state.select_green, state.select_blue, state.select_alpha];
    if selects != [Red, Green, Blue, Alpha] {
        *colors = selects.map(|select| match select {
            Zero => Lanes::ZERO,
            One => Lanes::splat(surface.codec.one()),
            channel => colors[channel as usize - Red as usize],
        });
    }
}

#[inline(always)]
fn taint(colors: &mut Colors, unknown: &[u32; LANES]) {
    for channel in colors {
        channel.unknown = each_lane(|lane| channel.get(lane).tainted(unknown[lane]).unknown);
    }
}
