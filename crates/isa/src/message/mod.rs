//! Messages to the shared functions, as typed values and as descriptors.

mod describe;
mod descriptor;
mod kind;

pub use kind::{AtomicOp, BlockSize, ColorLayout, Element, InterpolateAt, Kind, SampleOp};

use crate::{Desc, GRF_BYTES, Inst, SendInfo, Sfid};

/// The surface index of shared local memory.
pub const SURFACE_SHARED: u8 = 254;
/// The surface index of stateless memory that is coherent with the CPU.
pub const SURFACE_STATELESS_COHERENT: u8 = 255;
/// The surface index of stateless memory, which scratch and 64-bit addresses use.
pub const SURFACE_STATELESS: u8 = 253;
/// The surface index of a surface whose state the extended descriptor locates.
pub const SURFACE_BINDLESS: u8 = 252;

/// What the descriptors say about the size of any message, in registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Lengths {
    /// Sent from source 0, header included.
    pub payload: u8,
    /// Sent from source 1 of a split send.
    pub second: u8,
    /// Returned.
    pub response: u8,
}

/// One message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Message {
    pub kind: Kind,
    /// The first register is a header.
    pub header: bool,
    pub lengths: Lengths,
}

/// Descriptors that mean no message we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("descriptor {desc:#010x} is not a known message of the {sfid}")]
pub struct UnknownMessage {
    pub sfid: Sfid,
    pub desc: u32,
}

impl Message {
    /// A message that sends `payload` and then `second` registers, and gets `response` back.
    pub const fn new(kind: Kind, header: bool, payload: u8, second: u8, response: u8) -> Self {
        Self { kind, header, lengths: Lengths { payload, second, response } }
    }

    /// The fields of a send that carries it. `eot` ends the thread.
    pub fn send_info(&self, eot: bool) -> SendInfo {
        let (sfid, desc, ex_desc) = self.encode();
        SendInfo { sfid, desc: Desc::Imm(desc), ex_desc: Desc::Imm(ex_desc), eot }
    }

    /// The message of `inst`, if it is a send with an immediate descriptor.
    /// An extended descriptor in `a0` counts as zero.
    pub fn of(inst: &Inst) -> Option<Result<Self, UnknownMessage>> {
        let info = inst.send_info()?;
        Some(Self::decode(info.sfid, info.desc.imm()?, info.ex_desc.imm().unwrap_or(0)))
    }
}

impl Desc {
    /// The descriptor, if it is in the instruction.
    pub const fn imm(self) -> Option<u32> {
        if let Self::Imm(bits) = self { Some(bits) } else { None }
    }
}

impl SendInfo {
    /// The lengths, if the first descriptor is an immediate. An extended descriptor in `a0` counts as zero.
    pub fn lengths(&self) -> Option<Lengths> {
        Some(Lengths::decode(self.desc.imm()?, self.ex_desc.imm().unwrap_or(0)))
    }
}

/// The registers that a message must have, not counting its header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Of addresses.
    pub address: u8,
    /// Of data, after the addresses.
    pub data: u8,
    /// Returned.
    pub response: u8,
}

impl Kind {
    /// The registers it sends and gets, where the kind alone decides: not for images, the URB or render targets.
    pub fn shape(&self) -> Option<Shape> {
        let transfer = |write: bool, address: u8, data: u8| {
            Some(if write { Shape { address, data, response: 0 } } else { Shape { address, data: 0, response: data } })
        };
        let atomic = |op: AtomicOp, returns: bool, address: u8, value: u8| {
            Some(Shape { address, data: op.operands() * value, response: if returns { value } else { 0 } })
        };
        match *self {
            Self::Untyped { write, simd, channels, .. } => {
                transfer(write, simd / 8, simd / 8 * channels.count_ones() as u8)
            }
            Self::A64Untyped { write, simd, channels, .. } => {
                transfer(write, simd / 4, simd / 8 * channels.count_ones() as u8)
            }
            Self::ByteScattered { write, simd, .. } | Self::DwordScattered { write, simd, .. } => {
                transfer(write, simd / 8, simd / 8)
            }
            Self::A64Scattered { write, simd, element, count, .. } => {
                transfer(write, simd / 4, simd / 8 * (element.bytes() * count).div_ceil(4))
            }
            Self::OwordBlock { write, size, .. } | Self::A64Block { write, size, .. } => {
                transfer(write, 0, size.bytes().div_ceil(GRF_BYTES) as u8)
            }
            Self::Scratch { write, registers, .. } => transfer(write, 0, registers),
            Self::UntypedAtomic { simd, op, returns, .. } => atomic(op, returns, simd / 8, simd / 8),
            Self::A64Atomic { op, wide, returns, .. } => atomic(op, returns, 2, 1 + u8::from(wide)),
            _ => None,
        }
    }

    /// Whether its header bit must be set.
    pub const fn needs_header(&self) -> bool {
        matches!(
            self,
            Self::OwordBlock { .. }
                | Self::A64Block { .. }
                | Self::Scratch { .. }
                | Self::Fence { .. }
                | Self::Urb { .. }
        )
    }

    /// Whether it changes anything besides its destination.
    pub const fn has_side_effects(&self) -> bool {
        match *self {
            Self::Untyped { write, .. }
            | Self::Typed { write, .. }
            | Self::ByteScattered { write, .. }
            | Self::DwordScattered { write, .. }
            | Self::OwordBlock { write, .. }
            | Self::Scratch { write, .. }
            | Self::A64Untyped { write, .. }
            | Self::A64Scattered { write, .. }
            | Self::A64Block { write, .. }
            | Self::Urb { write, .. } => write,
            Self::Sample { .. } | Self::RenderTargetRead { .. } | Self::Interpolate { .. } => false,
            _ => true,
        }
    }
}
