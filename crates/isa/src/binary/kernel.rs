//! Whole kernels: laying instructions out, and reading them back.

use alloc::vec::Vec;

use super::{DecodeError, EncodeError, compact, decode, encode, instruction_size};
use crate::message::{Message, UnknownMessage};
use crate::target::Encoding;
use crate::{Desc, Detail, Inst, NATIVE_BYTES, Opcode, Reg, Sfid, Target};

/// How many instructions before a send its descriptor is looked for.
const DESCRIPTOR_REACH: usize = 64;

/// An error, and the instruction that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {index} (byte {offset:#x}): {error}")]
pub struct AtInst<E> {
    /// Counted from zero.
    pub index: usize,
    /// Bytes from the start of the kernel.
    pub offset: u32,
    pub error: E,
}

/// Instructions, and where each lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub insts: Vec<Inst>,
    /// The byte offset of each instruction, and last of the end.
    pub offsets: Vec<u32>,
}

impl Kernel {
    /// Decodes all of `bytes`.
    pub fn decode(target: Target, bytes: &[u8]) -> Result<Self, AtInst<DecodeError>> {
        Self::decode_or(target, bytes, Err)
    }

    /// The same, with what `stand_in` gives for each instruction that cannot be decoded.
    pub fn decode_or(
        target: Target,
        bytes: &[u8],
        mut stand_in: impl FnMut(AtInst<DecodeError>) -> Result<Inst, AtInst<DecodeError>>,
    ) -> Result<Self, AtInst<DecodeError>> {
        let (mut insts, mut offsets, mut at) = (Vec::new(), Vec::new(), 0);
        while at < bytes.len() {
            let located = |error| AtInst { index: insts.len(), offset: at as u32, error };
            let size = instruction_size(&bytes[at..]).map_err(located)?;
            let inst =
                decode(target, &bytes[at..]).map_or_else(|error| stand_in(located(error)), |(inst, _)| Ok(inst))?;
            insts.push(inst);
            offsets.push(at as u32);
            at += size;
        }
        offsets.push(at as u32);
        Ok(Self { insts, offsets })
    }

    /// The machine code, compacted where the offsets say so.
    pub fn encode(&self, target: Target) -> Result<Vec<u8>, AtInst<EncodeError>> {
        let mut bytes = Vec::new();
        for (index, inst) in self.insts.iter().enumerate() {
            let native = encode(target, inst).map_err(|error| self.locate(index, error))?;
            if self.is_compacted(index) {
                let small = compact(target, native).ok_or(self.locate(index, EncodeError("compacted form")))?;
                bytes.extend(small.to_le_bytes());
            } else {
                bytes.extend(native.to_le_bytes());
            }
        }
        Ok(bytes)
    }

    /// The message that instruction `index` sends.
    ///
    /// Compilers make a descriptor in `a0` by merging a constant with a surface or a sampler just before the send.
    /// That constant then stands for the descriptor.
    pub fn message(&self, index: usize) -> Option<Result<Message, UnknownMessage>> {
        let info = self.insts[index].send_info()?;
        let known = |desc: Desc| match desc {
            Desc::Imm(bits) => Some(bits),
            Desc::Address(dword) => {
                let sets = |inst: &&Inst| inst.dst.reg == Reg::Address && inst.dst.offset / 4 == dword;
                let setter = self.insts[..index].iter().rev().take(DESCRIPTOR_REACH).find(sets)?;
                let merges = matches!(setter.op, Opcode::Or | Opcode::Add | Opcode::Mov);
                setter.sources().last().filter(|src| merges && src.is_imm()).map(|src| src.imm as u32)
            }
        };
        let ex_desc = known(info.ex_desc).unwrap_or(0);
        let sfid = Sfid::from_code(ex_desc & 0xf).filter(|_| info.sfid == Sfid::Null).unwrap_or(info.sfid);
        Some(Message::decode(sfid, known(info.desc)?, ex_desc))
    }

    /// A list that is not yet compacted, as [`encode_kernel`] takes it.
    pub fn native(insts: Vec<Inst>) -> Self {
        Self { offsets: (0..=insts.len() as u32).map(|index| index * NATIVE_BYTES).collect(), insts }
    }

    /// The index of the instruction that starts `distance` bytes from instruction `from`. The end counts as one.
    pub fn jump_target(&self, from: usize, distance: i32) -> Option<usize> {
        self.offsets.binary_search(&self.offsets[from].checked_add_signed(distance)?).ok()
    }

    /// Whether instruction `index` is compacted.
    pub fn is_compacted(&self, index: usize) -> bool {
        self.offsets[index + 1] - self.offsets[index] < NATIVE_BYTES
    }

    /// Says where `error` is.
    pub fn locate<E>(&self, index: usize, error: E) -> AtInst<E> {
        AtInst { index, offset: self.offsets[index], error }
    }
}

/// The finished kernel, compacted wherever that is possible.
///
/// Jumps count 16 bytes for each instruction, as [`Inst::jump`] makes them, and are corrected here.
pub fn encode_kernel(target: Target, insts: &[Inst]) -> Result<Vec<u8>, AtInst<EncodeError>> {
    const SIZE: usize = NATIVE_BYTES as usize;
    let mut bytes = Vec::with_capacity((insts.len() + 1) * SIZE);
    let mut offsets = Vec::with_capacity(insts.len() + 1);
    let mut jumps = Vec::new();
    for (index, inst) in insts.iter().enumerate() {
        let offset = bytes.len() as u32;
        offsets.push(offset);
        let native = encode(target, inst).map_err(|error| AtInst { index, offset, error })?;
        match compact(target, native).filter(|_| inst.prefers_compaction(target)) {
            Some(small) => bytes.extend_from_slice(&small.to_le_bytes()),
            None => bytes.extend_from_slice(&native.to_le_bytes()),
        }
        if let Detail::Jump { jip, uip } = inst.detail {
            jumps.push((index, jip, uip));
        }
    }
    offsets.push(bytes.len() as u32);
    for (index, jip, uip) in jumps {
        let offset = offsets[index];
        let located = |error| AtInst { index, offset, error };
        let shortened = |distance: i32| {
            let to =
                index.checked_add_signed(distance as isize / SIZE as isize).filter(|_| distance % SIZE as i32 == 0);
            let to = to.and_then(|to| offsets.get(to)).ok_or(located(EncodeError("jump to no instruction")))?;
            Ok(to.wrapping_sub(offset) as i32)
        };
        let jump = Inst { detail: Detail::Jump { jip: shortened(jip)?, uip: shortened(uip)? }, ..insts[index] };
        bytes[offset as usize..][..SIZE].copy_from_slice(&encode(target, &jump).map_err(located)?.to_le_bytes());
    }
    Ok(bytes)
}

impl Inst {
    /// Whether to compact it if it fits. `iga64` cannot read a compacted `nop`, nor Gen12's compacted `math`.
    pub(crate) fn prefers_compaction(&self, target: Target) -> bool {
        self.op != Opcode::Nop && (self.op != Opcode::Math || target.encoding() == Encoding::Gen8)
    }
}
