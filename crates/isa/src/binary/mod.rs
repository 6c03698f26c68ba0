//! Instructions as the bytes that an execution unit reads.

mod compact;
mod decode;
mod encode;
mod fields;
mod kernel;

pub use kernel::{AtInst, Kernel, encode_kernel};

use crate::{COMPACT_BYTES, Inst, NATIVE_BYTES, Target};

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
    match target {
        Target::Skl => encode::encode(inst),
    }
}

/// The compacted form of a native instruction, if it has one.
pub fn compact(target: Target, native: u128) -> Option<u64> {
    match target {
        Target::Skl => compact::compact(native),
    }
}

/// The instruction at the start of `bytes`, and how many of them it takes.
pub fn decode(target: Target, bytes: &[u8]) -> Result<(Inst, usize), DecodeError> {
    let first = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?);
    let (native, size) = if fields::COMPACTED.flag(first.into()) {
        (compact::expand(first), COMPACT_BYTES)
    } else {
        (u128::from_le_bytes(*bytes.first_chunk().ok_or(DecodeError::Truncated)?), NATIVE_BYTES)
    };
    match target {
        Target::Skl => Ok((decode::decode(native, size)?, size as usize)),
    }
}
