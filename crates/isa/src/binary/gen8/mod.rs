//! The encoding of Broadwell and Skylake.

mod compact;
mod decode;
mod encode;
mod fields;

pub use compact::{compact, expand};
pub use decode::decode;
pub use encode::encode;
