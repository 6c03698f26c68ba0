//! Linking, and the passes that suit any target. `pipeline.rs` lists them in order.

#![no_std]

extern crate alloc;

mod dead_code;
mod error;
mod expand;
mod known;
mod link;
mod pipeline;

pub use dead_code::remove_dead_code;
pub use error::Error;
pub use expand::{expand, needs_expanding};
pub use known::{Known, known_bits};
pub use pipeline::{Options, optimize, optimize_pipeline};
