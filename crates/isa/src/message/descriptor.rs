//! The bits of a message descriptor (Tiger Lake manual, volume 2d, the `MSD` structures).

use super::{
    AtomicOp, BlockSize, ColorLayout, Element, InterpolateAt, Kind, Lengths, Message, SampleOp, UnknownMessage,
};
use crate::Sfid;

/// The message types of data port 0 and the constant cache. A write is its read plus [`WRITE`].
const BLOCK: u32 = 0;
const UNALIGNED_BLOCK: u32 = 1;
const DWORD_SCATTERED: u32 = 3;
const BYTE_SCATTERED: u32 = 4;
const FENCE: u32 = 7;
const WRITE: u32 = 8;
const SCRATCH: u32 = 16;

/// The message types of data port 1.
const UNTYPED_READ: u32 = 0x01;
const UNTYPED_ATOMIC: u32 = 0x02;
const TYPED_READ: u32 = 0x05;
const TYPED_ATOMIC: u32 = 0x06;
const UNTYPED_WRITE: u32 = 0x09;
const TYPED_WRITE: u32 = 0x0d;
const A64_SCATTERED_READ: u32 = 0x10;
const A64_UNTYPED_READ: u32 = 0x11;
const A64_ATOMIC: u32 = 0x12;
const A64_BLOCK_READ: u32 = 0x14;
const A64_BLOCK_WRITE: u32 = 0x15;
const A64_UNTYPED_WRITE: u32 = 0x19;
const A64_SCATTERED_WRITE: u32 = 0x1a;
const FLOAT_ATOMIC: u32 = 0x1b;
const A64_FLOAT_ATOMIC: u32 = 0x1d;

const TARGET_WRITE: u32 = 12;
const TARGET_READ: u32 = 13;
const URB_WRITE: u32 = 7;
const URB_READ: u32 = 8;
const BARRIER: u32 = 4;
/// Asks the gateway for the notification that a barrier gives anyway.
const NOTIFY: u32 = 1 << 15;
/// Dereferences the thread's resources, but not its URB handle.
const END_THREAD: u32 = 0x10;

const HEADER: u32 = 1 << 19;
/// The lengths and the header bit.
const COMMON: u32 = 0x1ff8_0000;

/// `value` in the `width` bits from bit `low` on.
fn put(value: impl Into<u32>, low: u32, width: u32) -> u32 {
    (value.into() & ((1 << width) - 1)) << low
}

/// A descriptor to take fields from.
#[derive(Clone, Copy)]
struct Bits(u32);

impl Bits {
    fn get(self, low: u32, width: u32) -> u32 {
        self.0 >> low & ((1 << width) - 1)
    }

    fn byte(self, low: u32, width: u32) -> u8 {
        self.get(low, width) as u8
    }

    fn flag(self, bit: u32) -> bool {
        self.get(bit, 1) != 0
    }

    /// 16 lanes if `bit` is set, otherwise 8.
    fn simd(self, bit: u32) -> u8 {
        8 << self.get(bit, 1)
    }
}

impl Lengths {
    /// The lengths that two descriptors give.
    pub fn decode(desc: u32, ex_desc: u32) -> Self {
        Self { payload: Bits(desc).byte(25, 4), second: Bits(ex_desc).byte(6, 4), response: Bits(desc).byte(20, 5) }
    }
}

impl Message {
    /// The shared function, the descriptor and the extended descriptor.
    pub fn encode(&self) -> (Sfid, u32, u32) {
        let (sfid, function) = encode_kind(self.kind);
        let lengths = put(self.lengths.payload, 25, 4) | put(self.lengths.response, 20, 5);
        let extended = match self.kind {
            Kind::RenderTargetWrite { index, first_alpha, .. } => put(index, 12, 3) | put(first_alpha, 15, 1),
            _ => 0,
        };
        (sfid, function | lengths | put(self.header, 19, 1), extended | put(self.lengths.second, 6, 4))
    }

    /// The message that the descriptors mean. Any bit of `desc` that [`Message::encode`] would not set is an error.
    pub fn decode(sfid: Sfid, desc: u32, ex_desc: u32) -> Result<Self, UnknownMessage> {
        let ignored = if sfid == Sfid::Gateway { COMMON | NOTIFY } else { COMMON };
        // Gen12 dropped the one field of the thread spawner's message.
        let implied = if sfid == Sfid::ThreadSpawner { END_THREAD } else { 0 };
        let kind = decode_kind(sfid, Bits(desc), Bits(ex_desc))
            .filter(|&kind| encode_kind(kind) == (sfid, desc & !ignored | implied));
        let kind = kind.ok_or(UnknownMessage { sfid, desc })?;
        Ok(Self { kind, header: desc & HEADER != 0, lengths: Lengths::decode(desc, ex_desc) })
    }
}

fn encode_kind(kind: Kind) -> (Sfid, u32) {
    let port =
        |sfid, surface: u8, message: u32, control: u32| (sfid, message << 14 | control << 8 | u32::from(surface));
    let port0 = |constant, surface, message: u32, write: bool, control| {
        let sfid = if constant { Sfid::ConstantCache } else { Sfid::DataCache0 };
        port(sfid, surface, message + WRITE * u32::from(write), control)
    };
    let port1 = |surface, second: bool, messages: [u32; 2], control| {
        port(Sfid::DataCache1, surface, messages[usize::from(second)], control)
    };
    // The mask has a bit for each channel that is left out. 1 is SIMD16 or the low slots; 2 is SIMD8 or the high.
    let masked = |channels: u8, two: bool| put(!channels, 0, 4) | put(1 + u32::from(two), 4, 2);
    let atomic = |op: AtomicOp, bit: bool, returns: bool| put(op.code(), 0, 4) | put(bit, 4, 1) | put(returns, 5, 1);
    match kind {
        Kind::Untyped { surface, write, simd, channels } => {
            port1(surface, write, [UNTYPED_READ, UNTYPED_WRITE], masked(channels, simd != 16))
        }
        Kind::UntypedAtomic { surface, simd, op, returns } => {
            port1(surface, op.is_float(), [UNTYPED_ATOMIC, FLOAT_ATOMIC], atomic(op, simd != 16, returns))
        }
        Kind::Typed { surface, write, high, channels } => {
            port1(surface, write, [TYPED_READ, TYPED_WRITE], masked(channels, high))
        }
        Kind::TypedAtomic { surface, high, op, returns } => {
            port(Sfid::DataCache1, surface, TYPED_ATOMIC, atomic(op, high, returns))
        }
        Kind::ByteScattered { surface, write, simd, bytes } => {
            port0(false, surface, BYTE_SCATTERED, write, put(simd == 16, 0, 1) | put(bytes.trailing_zeros(), 2, 2))
        }
        Kind::DwordScattered { surface, write, simd, constant } => {
            port0(constant, surface, DWORD_SCATTERED, write, 2 | put(simd == 16, 0, 1))
        }
        Kind::OwordBlock { surface, write, size, unaligned, constant } => {
            port0(constant, surface, if unaligned { UNALIGNED_BLOCK } else { BLOCK }, write, size.code())
        }
        Kind::Scratch { write, registers, offset, dword_mask } => {
            let block = put(registers.trailing_zeros(), 12, 2) | put(offset, 0, 12);
            (Sfid::DataCache0, SCRATCH << 14 | put(write, 17, 1) | put(dword_mask, 16, 1) | block)
        }
        Kind::A64Untyped { surface, write, simd, channels } => {
            port1(surface, write, [A64_UNTYPED_READ, A64_UNTYPED_WRITE], masked(channels, simd != 16))
        }
        Kind::A64Scattered { surface, write, simd, element, count } => {
            let control = element.code() | put(count.trailing_zeros(), 2, 2) | put(simd == 16, 4, 1);
            port1(surface, write, [A64_SCATTERED_READ, A64_SCATTERED_WRITE], control)
        }
        Kind::A64Block { surface, write, size, unaligned } => {
            port1(surface, write, [A64_BLOCK_READ, A64_BLOCK_WRITE], size.code() | put(unaligned, 3, 2))
        }
        Kind::A64Atomic { surface, op, wide, returns } => {
            port1(surface, op.is_float(), [A64_ATOMIC, A64_FLOAT_ATOMIC], atomic(op, wide, returns))
        }
        Kind::Fence { surface, commit } => port(Sfid::DataCache0, surface, FENCE, put(commit, 5, 1)),
        Kind::Barrier => (Sfid::Gateway, BARRIER),
        Kind::EndThread => (Sfid::ThreadSpawner, END_THREAD),
        Kind::Sample { op, surface, sampler, simd, half } => {
            let state = u32::from(surface) | put(sampler, 8, 4);
            (Sfid::Sampler, state | op.code() << 12 | put(simd / 8, 17, 2) | put(half, 30, 1))
        }
        Kind::Urb { write, offset, per_slot, channel_mask } => {
            let message = if write { URB_WRITE } else { URB_READ };
            (Sfid::Urb, message | put(offset, 4, 11) | put(channel_mask, 15, 1) | put(per_slot, 17, 1))
        }
        Kind::RenderTargetWrite { surface, layout, high, last, per_sample, .. } => {
            let control = layout.code() | put(high, 3, 1) | put(last, 4, 1) | put(per_sample, 5, 1);
            port(Sfid::RenderCache, surface, TARGET_WRITE, control)
        }
        Kind::RenderTargetRead { surface, simd, high, per_sample } => port(
            Sfid::RenderCache,
            surface,
            TARGET_READ,
            put(simd != 16, 0, 1) | put(high, 3, 1) | put(per_sample, 5, 1),
        ),
        Kind::Interpolate { at, simd, high, linear, data } => {
            let lanes = put(high, 11, 1) | put(simd == 16, 16, 1);
            (Sfid::PixelInterpolator, u32::from(data) | at.code() << 12 | put(linear, 14, 1) | lanes)
        }
    }
}

/// Reads the fields that each kind has. The caller checks that no other bit is set.
fn decode_kind(sfid: Sfid, bits: Bits, extended: Bits) -> Option<Kind> {
    let surface = bits.byte(0, 8);
    Some(match sfid {
        Sfid::DataCache0 | Sfid::ConstantCache => decode_port0(bits, sfid == Sfid::ConstantCache)?,
        Sfid::DataCache1 => decode_port1(bits)?,
        Sfid::Gateway => Kind::Barrier,
        Sfid::ThreadSpawner => Kind::EndThread,
        Sfid::Sampler => {
            let op = SampleOp::from_code(bits.get(12, 5))?;
            Kind::Sample { op, surface, sampler: bits.byte(8, 4), simd: bits.simd(18), half: bits.flag(30) }
        }
        Sfid::Urb => Kind::Urb {
            write: bits.get(0, 4) == URB_WRITE,
            offset: bits.get(4, 11) as u16,
            per_slot: bits.flag(17),
            channel_mask: bits.flag(15),
        },
        Sfid::RenderCache => {
            let (high, per_sample) = (bits.flag(11), bits.flag(13));
            if bits.get(14, 5) == TARGET_READ {
                Kind::RenderTargetRead { surface, simd: 16 >> bits.get(8, 1), high, per_sample }
            } else {
                let layout = ColorLayout::from_code(bits.get(8, 3))?;
                let (index, first_alpha) = (extended.byte(12, 3), extended.flag(15));
                Kind::RenderTargetWrite { surface, layout, high, last: bits.flag(12), per_sample, index, first_alpha }
            }
        }
        Sfid::PixelInterpolator => Kind::Interpolate {
            at: InterpolateAt::from_code(bits.get(12, 2))?,
            simd: bits.simd(16),
            high: bits.flag(11),
            linear: bits.flag(14),
            data: bits.byte(0, 8),
        },
        _ => return None,
    })
}

fn decode_port0(bits: Bits, constant: bool) -> Option<Kind> {
    let (surface, message, write) = (bits.byte(0, 8), bits.get(14, 5) & !WRITE, bits.flag(17));
    Some(match message {
        _ if constant && write => return None,
        UNALIGNED_BLOCK if write => return None,
        BLOCK | UNALIGNED_BLOCK => {
            let size = BlockSize::from_code(bits.get(8, 3))?;
            Kind::OwordBlock { surface, write, size, unaligned: message == UNALIGNED_BLOCK, constant }
        }
        DWORD_SCATTERED => Kind::DwordScattered { surface, write, simd: bits.simd(8), constant },
        BYTE_SCATTERED if bits.get(10, 2) < 3 => {
            Kind::ByteScattered { surface, write, simd: bits.simd(8), bytes: 1 << bits.get(10, 2) }
        }
        FENCE => Kind::Fence { surface, commit: bits.flag(13) },
        SCRATCH.. => {
            let offset = bits.get(0, 12) as u16;
            Kind::Scratch { write, registers: 1 << bits.get(12, 2), offset, dword_mask: bits.flag(16) }
        }
        _ => return None,
    })
}

fn decode_port1(bits: Bits) -> Option<Kind> {
    let (surface, message, returns) = (bits.byte(0, 8), bits.get(14, 5), bits.flag(13));
    let write =
        matches!(message, UNTYPED_WRITE | TYPED_WRITE | A64_UNTYPED_WRITE | A64_SCATTERED_WRITE | A64_BLOCK_WRITE);
    let float = matches!(message, FLOAT_ATOMIC | A64_FLOAT_ATOMIC);
    let op = AtomicOp::from_code(bits.get(8, 4) | put(float, 4, 1));
    let channels = Some(!bits.byte(8, 4) & 0xf).filter(|&channels| channels != 0);
    Some(match message {
        UNTYPED_READ | UNTYPED_WRITE => Kind::Untyped { surface, write, simd: bits.simd(12), channels: channels? },
        UNTYPED_ATOMIC | FLOAT_ATOMIC => Kind::UntypedAtomic { surface, simd: 16 >> bits.get(12, 1), op: op?, returns },
        TYPED_READ | TYPED_WRITE => Kind::Typed { surface, write, high: bits.flag(13), channels: channels? },
        TYPED_ATOMIC => Kind::TypedAtomic { surface, high: bits.flag(12), op: op?, returns },
        A64_UNTYPED_READ | A64_UNTYPED_WRITE => {
            Kind::A64Untyped { surface, write, simd: bits.simd(12), channels: channels? }
        }
        A64_SCATTERED_READ | A64_SCATTERED_WRITE => {
            let element = Element::from_code(bits.get(8, 2))?;
            Kind::A64Scattered { surface, write, simd: bits.simd(12), element, count: 1 << bits.get(10, 2) }
        }
        A64_BLOCK_READ | A64_BLOCK_WRITE => {
            Kind::A64Block { surface, write, size: BlockSize::from_code(bits.get(8, 3))?, unaligned: bits.flag(11) }
        }
        A64_ATOMIC | A64_FLOAT_ATOMIC => Kind::A64Atomic { surface, op: op?, wide: bits.flag(12) && !float, returns },
        _ => return None,
    })
}
