//! Linking, and the passes that suit any target. `pipeline.rs` lists them in order.

#![no_std]

extern crate alloc;

mod clamps;
mod cost;
mod dead_code;
mod divide;
mod edit;
mod error;
mod expand;
mod factor;
mod flatten;
mod fold;
mod fuse;
mod hoist;
mod known;
mod link;
mod memory;
mod narrow;
mod pipeline;
mod share;
mod unroll;

pub use dead_code::remove_dead_code;
pub use error::Error;
pub use expand::{expand, fused_lerp, needs_expanding};
pub use known::{Known, known_bits};
pub use narrow::{is_narrowed_directly, narrow_to_32_bits};
pub use pipeline::{Options, PASSES, Pass, optimize, optimize_pipeline};
