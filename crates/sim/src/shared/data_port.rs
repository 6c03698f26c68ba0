//! The data port's messages on bytes: scattered, block and atomic.

use tepui_isa::GRF_BYTES;
use tepui_isa::message::*;

use super::{Call, Host, LocalMemory, Resources, atomic};
use crate::Memory;
use crate::fault::{Result, bail, ensure};
use crate::memory::canonical;
use crate::word::{LANES, Lanes, Word, fill_groups, low_bits, ones};

/// What a message's offsets point into.
enum Space<'a> {
    /// Past its `size`, a buffer reads as zero and ignores writes.
    Buffer {
        memory: &'a Memory,
        base: u64,
        size: u64,
    },
    Local(&'a mut LocalMemory),
}

impl Space<'_> {
    #[inline]
    fn load(&self, offset: u64, bytes: u32) -> Result<Word> {
        match *self {
            Self::Buffer { size, .. } if offset + u64::from(bytes) > size => Ok(Word::ZERO),
            Self::Buffer { memory, base, .. } => Ok(memory.load(base + offset, bytes)),
            Self::Local(ref local) => local.load(offset, bytes),
        }
    }

    #[inline]
    fn store(&mut self, offset: u64, bytes: u32, value: Word) -> Result {
        match *self {
            Self::Buffer { size, .. } if offset + u64::from(bytes) > size => Ok(()),
            Self::Buffer { memory, base, .. } => memory.store(base + offset, bytes, value),
            Self::Local(ref mut local) => local.store(offset, bytes, value),
        }
    }
}

pub fn serve(call: &mut Call, resources: &Resources, scratch: &mut LocalMemory, host: &mut dyn Host) -> Result {
    if call.lanes == 0 {
        return Ok(());
    }
    let space = &mut open(call, resources, scratch, host)?;
    match call.kind() {
        Kind::Untyped { write, simd, channels, .. } | Kind::A64Untyped { write, simd, channels, .. } => {
            Scatter::new(call, simd, 4)?.transfer(call, space, write, channels.into(), 4)
        }
        Kind::ByteScattered { write, simd, bytes, .. } => {
            Scatter::new(call, simd, 1)?.transfer(call, space, write, 1, bytes.into())
        }
        Kind::DwordScattered { write, simd, .. } => Scatter::new(call, simd, 4)?.transfer(call, space, write, 1, 4),
        Kind::A64Scattered { write, simd, element, count, .. } => {
            let scatter = Scatter::new(call, simd, element.bytes().into())?;
            match element {
                Element::Byte if count <= 4 => scatter.transfer(call, space, write, 1, count.into()),
                Element::Dword => scatter.transfer(call, space, write, low_bits(count.into()), 4),
                Element::Qword if count == 1 => scatter.transfer_qwords(call, space, write),
                _ => bail!("{count} elements of one {element} for each lane are not modelled"),
            }
        }
        Kind::UntypedAtomic { simd, op, .. } => Scatter::new(call, simd, 4)?.atomic(call, space, op, false),
        Kind::A64Atomic { op, wide, .. } => {
            Scatter::new(call, 8, if wide { 8 } else { 4 })?.atomic(call, space, op, wide)
        }
        _ => block(call, space),
    }
}

fn is_a64(kind: Kind) -> bool {
    matches!(kind, Kind::A64Untyped { .. } | Kind::A64Scattered { .. } | Kind::A64Block { .. } | Kind::A64Atomic { .. })
}

fn open<'a>(
    call: &Call,
    resources: &'a Resources,
    scratch: &'a mut LocalMemory,
    host: &'a mut dyn Host,
) -> Result<Space<'a>> {
    let (memory, kind) = (resources.memory, call.kind());
    let index = match kind {
        Kind::Untyped { surface, .. }
        | Kind::UntypedAtomic { surface, .. }
        | Kind::ByteScattered { surface, .. }
        | Kind::DwordScattered { surface, .. }
        | Kind::OwordBlock { surface, .. }
        | Kind::A64Untyped { surface, .. }
        | Kind::A64Scattered { surface, .. }
        | Kind::A64Block { surface, .. }
        | Kind::A64Atomic { surface, .. } => surface,
        _ => SURFACE_STATELESS,
    };
    match index {
        SURFACE_STATELESS | SURFACE_STATELESS_COHERENT if is_a64(kind) => {
            Ok(Space::Buffer { memory, base: 0, size: u64::MAX })
        }
        _ if is_a64(kind) => bail!("a message with 64-bit addresses names surface {index}, which is not stateless"),
        SURFACE_STATELESS | SURFACE_STATELESS_COHERENT => {
            ensure!(call.has_header(), "stateless access outside scratch space is not modelled");
            let given = (call.header(5, !0x3ff, "scratch pointer")?, call.header(3, 0xf, "scratch size")?);
            ensure!(given == resources.scratch, "dwords 3 and 5 of the header are not the scratch space from r0");
            Ok(Space::Local(scratch))
        }
        SURFACE_SHARED => host.shared_memory().map(Space::Local),
        _ => {
            let raw = matches!(kind, Kind::Untyped { .. } | Kind::UntypedAtomic { .. });
            let (base, size) =
                resources.surface(index)?.bytes(raw).map_err(|fault| fault.within(format_args!("surface {index}")))?;
            Ok(Space::Buffer { memory, base, size })
        }
    }
}

/// The lanes of a message that has an address for each.
struct Scatter {
    lanes: u32,
    addresses: [u64; LANES],
    /// The register where data starts.
    data: usize,
    /// The registers in a dword for each lane.
    step: usize,
}

impl Scatter {
    fn new(call: &Call, simd: u8, alignment: u64) -> Result<Self> {
        let (kind, first, step) = (call.kind(), usize::from(call.has_header()), usize::from(simd / 8));
        let (mut lanes, mut base) = (call.lanes, 0);
        match kind {
            _ if !call.has_header() => {}
            Kind::Untyped { .. } | Kind::UntypedAtomic { .. } => lanes &= call.header(7, 0xffff, "pixel mask")?,
            Kind::ByteScattered { .. } | Kind::DwordScattered { .. } => {
                base = call.header(2, u32::MAX, "global offset")?
            }
            _ => bail!("a message with a 64-bit address for each lane takes no header"),
        }
        let scale = if matches!(kind, Kind::DwordScattered { .. }) { 4 } else { 1 };
        let (wide, offsets, mut addresses) = (is_a64(kind), call.vector(first), [0; LANES]);
        for lane in ones(lanes) {
            let [low, high] = if wide { qword(call, first, lane) } else { [offsets.get(lane), Word::ZERO] };
            ensure!(low.unknown | high.unknown == 0, "the address of lane {lane} is undefined");
            let address = canonical(u64::from(high.bits) << 32 | u64::from(low.bits.wrapping_add(base))) * scale;
            ensure!(
                address & (alignment - 1) == 0,
                "the address of lane {lane}, {address:#x}, is not a multiple of {alignment}"
            );
            addresses[lane] = address;
        }
        Ok(Self { lanes, addresses, data: first + if wide { 2 * step } else { step }, step })
    }

    /// Moves `bytes` of each dword in `channels`. A read leaves the rest of the dword undefined.
    fn transfer(&self, call: &mut Call, space: &mut Space, write: bool, channels: u32, bytes: u32) -> Result {
        for (position, channel) in ones(channels).enumerate() {
            let address = |lane: usize| self.addresses[lane] + 4 * channel as u64;
            if write {
                let values = call.vector(self.data + position * self.step);
                ones(self.lanes).try_for_each(|lane| space.store(address(lane), bytes, values.get(lane)))?;
            } else {
                let mut values = Lanes::ZERO;
                for lane in ones(self.lanes) {
                    values.set(lane, Word::UNDEFINED.merge(space.load(address(lane), bytes)?, low_bits(8 * bytes)));
                }
                call.reply(position * self.step, &values, self.lanes);
            }
        }
        Ok(())
    }

    fn transfer_qwords(&self, call: &mut Call, space: &mut Space, write: bool) -> Result {
        for (lane, half) in ones(self.lanes).flat_map(|lane| [(lane, 0), (lane, 1)]) {
            let address = self.addresses[lane] + 4 * half as u64;
            if write {
                space.store(address, 4, qword(call, self.data, lane)[half])?;
            } else {
                call.reply_bytes(8 * lane + 4 * half, 4, space.load(address, 4)?);
            }
        }
        Ok(())
    }

    fn atomic(&self, call: &mut Call, space: &mut Space, op: AtomicOp, wide: bool) -> Result {
        let words = 1 + usize::from(wide);
        let mut returned = Lanes::ZERO;
        for lane in ones(self.lanes) {
            let operands = [0, 1].map(|index| {
                let register = self.data + index * words * self.step;
                if wide { qword(call, register, lane) } else { [call.dword(register, lane), Word::ZERO] }
            });
            let address = self.addresses[lane];
            let old = [space.load(address, 4)?, if wide { space.load(address + 4, 4)? } else { Word::ZERO }];
            let (new, result) = atomic::apply(op, wide, old, operands);
            for word in 0..words {
                space.store(address + 4 * word as u64, 4, new[word])?;
                returned.set(lane * words + word, result[word]);
            }
        }
        let mask = ones(self.lanes).fold(0, |mask, lane| mask | low_bits(words as u32) << (lane * words));
        call.reply(0, &returned, mask);
        Ok(())
    }
}

fn qword(call: &Call, register: usize, lane: usize) -> [Word; 2] {
    [call.dword(register, 2 * lane), call.dword(register, 2 * lane + 1)]
}

/// Block messages. The execution mask covers two registers and then repeats: it enables each dword of a write, and
/// each oword of a read (Ivy Bridge manual, volume 4 part 1, "OWord Block Read/Write").
fn block(call: &mut Call, space: &mut Space) -> Result {
    let header = |dword| call.header(dword, u32::MAX, "address").map(u64::from);
    let skipped = |size| if size == BlockSize::OneHigh { 4 } else { 0 };
    let (write, address, bytes, first, group) = match call.kind() {
        Kind::OwordBlock { write, size, unaligned, .. } => {
            let (scale, group) = if unaligned { (1, 16) } else { (16, if write { 1 } else { 4 }) };
            (write, header(2)? * scale, size.bytes(), skipped(size), group)
        }
        Kind::A64Block { write, size, unaligned, .. } => {
            let address = canonical(header(1)? << 32 | header(0)?);
            ensure!(
                unaligned || address.is_multiple_of(16),
                "the block's address, {address:#x}, is not a multiple of 16"
            );
            (write, address, size.bytes(), skipped(size), if write { 1 } else { 4 })
        }
        Kind::Scratch { write, registers, offset, dword_mask } => {
            let group = if dword_mask { 1 } else { 4 };
            (write, u64::from(offset) * u64::from(GRF_BYTES), u32::from(registers) * GRF_BYTES, 0, group)
        }
        kind => bail!("the data port cannot serve {kind:?}"),
    };
    ensure!(address.is_multiple_of(4), "the block's address, {address:#x}, is not a multiple of 4");
    let enabled = if call.unmasked { u32::MAX } else { fill_groups(call.lanes, group) };
    for (index, dword) in
        (first..first + bytes as usize / 4).enumerate().filter(|(_, dword)| enabled >> (dword % 16) & 1 != 0)
    {
        let address = address + 4 * index as u64;
        if write {
            space.store(address, 4, call.dword(1, dword))?;
        } else {
            call.reply_bytes(4 * dword, 4, space.load(address, 4)?);
        }
    }
    Ok(())
}
