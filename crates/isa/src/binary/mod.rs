//! Instructions as the bytes that an execution unit reads.

mod fields;
mod gen12;
mod gen8;
mod kernel;
mod reader;
mod table;
mod writer;

pub use kernel::{AtInst, Kernel, encode_kernel};

use crate::target::Encoding;
use crate::{COMPACT_BYTES, Class, Inst, NATIVE_BYTES, Scoreboard, Target};
use reader::Reader;
use writer::Writer;

/// An instruction that no bits can express.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {0} cannot be encoded")]
pub struct EncodeError(pub &'static str);

/// Bytes that are no instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecodeError {
    #[error("the code ends in the middle of an instruction")]
    Truncated,
    #[error("the {field} has the reserved or unsupported value {value:#x}")]
    Field { field: &'static str, value: u32 },
}

/// The native form of `inst`. Its little-endian bytes are the instruction. This does not check the rules.
pub fn encode(target: Target, inst: &Inst) -> Result<u128, EncodeError> {
    let mut out = Writer::default();
    out.put(fields::BREAKPOINT, inst.breakpoint);
    match target.encoding() {
        Encoding::Gen8 => gen8::encode(&mut out, target, inst),
        Encoding::Gen12 => gen12::encode(&mut out, inst),
    }
    let conditional = matches!(inst.op.class(), Class::Arithmetic | Class::Logic | Class::Ternary);
    out.refuse_if(inst.cond.is_some() && !conditional, "condition");
    out.refuse_if(inst.scoreboard != Scoreboard::NONE && !target.has_software_scoreboard(), "scoreboard annotation");
    out.refuse_if(!inst.has_fitting_detail() || !target.has_opcode(inst.op), "opcode");
    out.finish()
}

/// The compacted form of a native instruction, if it has one.
pub fn compact(target: Target, native: u128) -> Option<u64> {
    match target.encoding() {
        Encoding::Gen8 => gen8::compact(native),
        Encoding::Gen12 => gen12::compact(native),
    }
}

/// How many of `bytes` the first instruction takes, whatever it is.
fn instruction_size(bytes: &[u8]) -> Result<usize, DecodeError> {
    let first = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?);
    let size = if fields::COMPACTED.flag(first.into()) { COMPACT_BYTES } else { NATIVE_BYTES } as usize;
    if size <= bytes.len() { Ok(size) } else { Err(DecodeError::Truncated) }
}

/// The instruction at the start of `bytes`, and how many of them it takes.
pub fn decode(target: Target, bytes: &[u8]) -> Result<(Inst, usize), DecodeError> {
    let first = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?);
    let (native, size) = if fields::COMPACTED.flag(first.into()) {
        let expand = if target.encoding() == Encoding::Gen8 { gen8::expand } else { gen12::expand };
        (expand(first), COMPACT_BYTES)
    } else {
        (u128::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?), NATIVE_BYTES)
    };
    let inst = match target.encoding() {
        Encoding::Gen8 => gen8::decode(Reader(native), target, size)?,
        Encoding::Gen12 => gen12::decode(Reader(native), target)?,
    };
    Ok((Inst { breakpoint: fields::BREAKPOINT.flag(native), ..inst }, size as usize))
}
