//! The order of each sampler message's parameters on Gen9.

use tepui_isa::message::SampleOp;

use self::Parameter::*;
use crate::fault::{Result, ensure};
use crate::shared::Call;
use crate::word::{Lanes, Word};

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

fn order(op: SampleOp) -> &'static [Parameter] {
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
        SampleOp::Ld => &[U, V, Lod, R],
        SampleOp::LdLz => &[U, V, R],
        SampleOp::LdMcs => &[U, V, R, Lod],
        SampleOp::Ld2dmsW => &[SampleIndex, Mcs, Mcs, U, V, R, Lod],
        SampleOp::Ld2dms => &[SampleIndex, Mcs, U, V, R, Lod],
        SampleOp::Ld2dss => &[SampleIndex, U, V, R, Lod],
    }
}

/// The parameters of one message. Those that it leaves out are zero.
pub struct Parameters {
    values: [Lanes; KINDS],
    /// A bit for each that the operation takes, and for each that was sent.
    taken: u32,
    sent: u32,
}

impl Parameters {
    pub fn read(call: &Call, op: SampleOp, simd: u8) -> Result<Self> {
        let (first, step, order) = (usize::from(call.has_header()), usize::from(simd / 8), order(op));
        let registers = call.sent() - first;
        let fits = registers.is_multiple_of(step) && registers / step <= order.len().max(1);
        ensure!(fits, "{registers} registers are not the parameters of a SIMD{simd} {op}");
        let mut parameters = Self { values: [Lanes::ZERO; KINDS], taken: 0, sent: 0 };
        for (position, &parameter) in order.iter().enumerate() {
            parameters.taken |= 1 << parameter as u32;
            if position * step < registers {
                parameters.sent |= 1 << parameter as u32;
                parameters.values[parameter as usize] = call.vector(first + position * step);
            }
        }
        Ok(parameters)
    }

    pub fn takes(&self, parameter: Parameter) -> bool {
        self.taken >> parameter as u32 & 1 != 0
    }

    pub fn has(&self, parameter: Parameter) -> bool {
        self.sent >> parameter as u32 & 1 != 0
    }

    #[inline]
    pub fn get(&self, parameter: Parameter, lane: usize) -> Word {
        self.values[parameter as usize].get(lane)
    }

    pub fn reader(&self, lane: usize) -> Reader<'_> {
        Reader { parameters: self, lane, unknown: 0 }
    }
}

/// Reads the parameters that one lane needs, and remembers whether any was undefined.
pub struct Reader<'a> {
    parameters: &'a Parameters,
    lane: usize,
    pub unknown: u32,
}

impl Reader<'_> {
    #[inline]
    fn of_lane(&mut self, parameter: Parameter, lane: usize) -> u32 {
        let word = self.parameters.get(parameter, lane);
        self.unknown |= word.unknown;
        word.bits
    }

    #[inline]
    pub fn bits(&mut self, parameter: Parameter) -> u32 {
        self.of_lane(parameter, self.lane)
    }

    #[inline]
    pub fn float(&mut self, parameter: Parameter) -> f32 {
        f32::from_bits(self.bits(parameter))
    }

    /// The value at one of the four pixels of the lane's subspan.
    #[inline]
    pub fn in_subspan(&mut self, parameter: Parameter, pixel: usize) -> f32 {
        f32::from_bits(self.of_lane(parameter, self.lane & !3 | pixel))
    }
}
