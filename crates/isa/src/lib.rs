//! What Intel's GPUs read: instructions, messages, state packets and their rules.
#![no_std]

extern crate alloc;

mod binary;
mod inst;
pub mod message;
mod opcode;
mod operand;
pub mod state;
mod table;
mod target;

pub use binary::{AtInst, DecodeError, EncodeError, Kernel, compact, decode, encode, encode_kernel};
pub use inst::{AccessMode, CondMod, Desc, Detail, Flag, Inst, MathFn, PredMode, Predicate, Scoreboard, SendInfo};
pub use inst::{Sfid, ThreadControl};
pub use opcode::{Class, Opcode};
pub use operand::{Dst, Reg, Region, Src, Swizzle, Type};
pub use target::Target;

/// Bytes in one general register.
pub const GRF_BYTES: u32 = 32;
/// General registers of one thread.
pub const GRF_COUNT: u32 = 128;
/// Bytes of an instruction that is not compacted.
pub const NATIVE_BYTES: u32 = 16;
/// Bytes of a compacted instruction.
pub const COMPACT_BYTES: u32 = 8;
