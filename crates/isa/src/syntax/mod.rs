//! Assembly text, in the syntax of Intel's assembler `iga64`.

mod cursor;
mod listing;
mod number;
mod operands;
mod parse;
mod print;
mod statement;

pub use listing::Listing;
pub use parse::{Assembly, Compaction, Place, SyntaxError};

use crate::target::Encoding;
use crate::{Reg, Sfid, Target, TokenUse};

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

/// Whether every send is spelled `send.FUNCTION`, with two payloads and no types.
fn has_unified_send(target: Target) -> bool {
    target.encoding() == Encoding::Gen12
}

const fn sfid_suffix(sfid: Sfid) -> &'static str {
    match sfid {
        Sfid::Null => "null",
        Sfid::Sampler => "smpl",
        Sfid::Gateway => "gtwy",
        Sfid::DataCache2 => "dc2",
        Sfid::RenderCache => "rc",
        Sfid::Urb => "urb",
        Sfid::ThreadSpawner => "ts",
        Sfid::MotionEstimation => "vme",
        Sfid::ConstantCache => "dcro",
        Sfid::DataCache0 => "dc0",
        Sfid::PixelInterpolator => "pixi",
        Sfid::DataCache1 => "dc1",
        Sfid::CheckAndRefine => "cre",
    }
}

const fn token_suffix(usage: TokenUse) -> &'static str {
    match usage {
        TokenUse::Set => "",
        TokenUse::Dst => ".dst",
        TokenUse::Src => ".src",
    }
}
