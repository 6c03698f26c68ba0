//! Assembly text, in the syntax of Intel's assembler `iga64`.

mod cursor;
mod listing;
mod number;
mod operands;
mod parse;
mod print;

pub use listing::Listing;
pub use parse::{Assembly, Compaction, Place, SyntaxError};

use crate::Reg;

/// The architecture registers, and whether each is written with a subregister.
const REGISTER_NAMES: [(Reg, &str, bool); 13] = [
    (Reg::Null, "null", false),
    (Reg::Address, "a0", true),
    (Reg::Acc(0), "acc0", true),
    (Reg::Acc(1), "acc1", true),
    (Reg::Flag(0), "f0", true),
    (Reg::Flag(1), "f1", true),
    (Reg::ChannelEnable, "ce", false),
    (Reg::State, "sr0", true),
    (Reg::Control, "cr0", true),
    (Reg::Notification, "n0", true),
    (Reg::Ip, "ip", false),
    (Reg::ThreadDependency, "tdr0", true),
    (Reg::Timestamp, "tm0", true),
];

/// The letters of swizzles and write masks.
const CHANNELS: [char; 4] = ['x', 'y', 'z', 'w'];
/// The bit of an extended descriptor that ends the thread. The shared function lies below it.
const END_OF_THREAD: u32 = 0x20;
