//! The order of each sampler message's parameters.

use tepui_isa::Target;
use tepui_isa::message::SampleOp;

use self::Parameter::*;
use crate::fault::{Result, ensure};
use crate::shared::Call;
use crate::word::{Floats, LANES, Word, each_lane};

#[derive(Clone, Copy, PartialEq)]
pub enum Parameter {
    U,
    V,
    R,
    ArrayIndex,
    Bias,
    Lod,
    MinLod,
    Reference,
    DuDx,
    DuDy,
    DvDx,
    DvDy,
    DrDx,
    DrDy,
    OffsetU,
    OffsetV,
    SampleIndex,
    /// Where samples lie in a compressed surface.
    Mcs,
}

const KINDS: usize = Mcs as usize + 1;

fn order(target: Target, op: SampleOp) -> &'static [Parameter] {
    match op {
        SampleOp::Sample => &[U, V, R, ArrayIndex, MinLod],
        SampleOp::SampleB => &[Bias, U, V, R, ArrayIndex, MinLod],
        SampleOp::SampleL => &[Lod, U, V, R, ArrayIndex],
        SampleOp::SampleC => &[Reference, U, V, R, ArrayIndex, MinLod],
        SampleOp::SampleD => &[U, DuDx, DuDy, V, DvDx, DvDy, R, DrDx, DrDy, ArrayIndex, MinLod],
        SampleOp::SampleBC => &[Reference, Bias, U, V, R, ArrayIndex],
        SampleOp::SampleLC => &[Reference, Lod, U, V, R, ArrayIndex],
        SampleOp::SampleDC => &[Reference, U, DuDx, DuDy, V, DvDx, DvDy, R, DrDx, DrDy, ArrayIndex],
        SampleOp::Gather4 | SampleOp::Lod | SampleOp::SampleLz => &[U, V, R, ArrayIndex],
        SampleOp::Gather4C | SampleOp::SampleCLz => &[Reference, U, V, R, ArrayIndex],
        SampleOp::Gather4Po => &[U, V, OffsetU, OffsetV, R],
        SampleOp::Gather4PoC => &[Reference, U, V, OffsetU, OffsetV, R],
        SampleOp::ResInfo => &[Lod],
        SampleOp::SampleInfo => &[],
        SampleOp::Ld if target.machine().extended_sampler => &[U, V, Lod, R],
        SampleOp::Ld => &[U, Lod, V, R],
        SampleOp::LdLz => &[U, V, R],
        SampleOp::LdMcs => &[U, V, R, Lod],
        SampleOp::Ld2dmsW => &[SampleIndex, Mcs, Mcs, U, V, R, Lod],
        SampleOp::Ld2dms => &[SampleIndex, Mcs, U, V, R, Lod],
        SampleOp::Ld2dss => &[SampleIndex, U, V, R, Lod],
    }
}

/// The parameters of one message. Those that it leaves out are zero.
pub struct Parameters<'a> {
    call: &'a Call<'a>,
    /// Where in the message each that was sent lies.
    registers: [Option<u8>; KINDS],
    /// A bit for each that the operation takes.
    taken: u32,
}

impl<'a> Parameters<'a> {
    pub fn read(call: &'a Call, target: Target, op: SampleOp, simd: u8) -> Result<Self> {
        let (first, step, order) = (usize::from(call.has_header()), usize::from(simd / 8), order(target, op));
        let registers = call.sent() - first;
        let fits = registers.is_multiple_of(step) && registers / step <= order.len().max(1);
        ensure!(fits, "{registers} registers are not the parameters of a SIMD{simd} {op}");
        let mut parameters = Self { call, registers: [None; KINDS], taken: 0 };
        for (position, &parameter) in order.iter().enumerate() {
            parameters.taken |= 1 << parameter as u32;
            if position * step < registers {
                parameters.registers[parameter as usize] = Some((first + position * step) as u8);
            }
        }
        Ok(parameters)
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.taken >> parameter as u32 & 1 != 0
    }

    pub fn has(&self, parameter: Parameter) -> bool {
        self.registers[parameter as usize].is_some()
    }

    #[inline]
    pub fn get(&self, parameter: Parameter, lane: usize) -> Word {
        self.registers[parameter as usize].map_or(Word::ZERO, |register| self.call.dword(register.into(), lane))
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { parameters: self, unknown: [0; LANES] }
    }
}

/// Reads the parameters that a result depends on, and remembers the lanes in which any was undefined.
pub struct Reader<'a> {
    parameters: &'a Parameters<'a>,
    pub unknown: [u32; LANES],
}

impl Reader<'_> {
    /// Gives each lane the value in lane `source(lane)`.
    #[inline(always)]
    fn read(&mut self, parameter: Parameter, source: impl Fn(usize) -> usize) -> Floats {
        let Some(register) = self.parameters.registers[parameter as usize] else { return [0.0; LANES] };
        let values = self.parameters.call.vector(register.into());
        self.unknown = each_lane(|lane| self.unknown[lane] | values.unknown[source(lane)]);
        each_lane(|lane| f32::from_bits(values.bits[source(lane)]))
    }

    #[inline(always)]
    pub fn floats(&mut self, parameter: Parameter) -> Floats {
        self.read(parameter, |lane| lane)
    }

    /// The value at one of the four pixels of each lane's subspan.
    #[inline(always)]
    pub fn in_subspan(&mut self, parameter: Parameter, pixel: usize) -> Floats {
        self.read(parameter, |lane| lane & !3 | pixel & 3)
    }
}
