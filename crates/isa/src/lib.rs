//! What Intel's GPUs read: instructions, messages, state packets and their rules.
#![no_std]

extern crate alloc;

mod access;
mod binary;
mod explain;
mod inst;
mod legalize;
pub mod message;
mod opcode;
mod operand;
mod part;
pub mod rules;
mod scoreboard;
pub mod state;
mod syntax;
mod table;
mod target;
mod timing;

pub use access::{Access, Regs, set_bits};
pub use binary::{AtInst, DecodeError, EncodeError, Kernel, compact, decode, encode, encode_kernel};
pub use explain::explain;
pub use inst::{AccessMode, CondMod, Desc, Detail, Flag, Inst, MathFn, PredMode, Predicate, SendInfo};
pub use inst::{Sfid, SyncFn, ThreadControl};
pub use legalize::{LegalizeError, legalize};
pub use opcode::{Class, Opcode};
pub use operand::{Dst, Reg, Region, Src, Swizzle, Type};
pub use rules::{Operand, Rule, Violation, check, check_kernel, widest_exec_size};
pub use scoreboard::{Scoreboard, TokenUse};
pub use syntax::{Assembly, Compaction, Listing, Place, SyntaxError};
pub use target::{Erratum, Machine, Target, UnknownTarget};
pub use timing::{Timing, Unit, has_bank_conflict};

/// Bytes in one general register.
pub const GRF_BYTES: u32 = 32;
/// General registers of one thread.
pub const GRF_COUNT: u32 = 128;
/// Bytes of an instruction that is not compacted.
pub const NATIVE_BYTES: u32 = 16;
/// The longest kernel that is read or run.
pub const MOST_KERNEL_BYTES: u32 = 16 << 20;
/// Bytes of a compacted instruction.
pub const COMPACT_BYTES: u32 = 8;
