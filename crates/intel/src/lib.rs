//! Compiles IR to kernels for Intel GPUs, with the state that launches them.

#![no_std]

extern crate alloc;

mod allocate;
mod bindings;
mod compile;
mod divergence;
mod errata;
mod error;
mod finish;
mod indirect;
mod interface;
mod jumps;
mod launch;
mod lower;
mod mir;
mod options;
mod origins;
mod payload;
mod pressure;
mod program;
mod push;
mod schedule;
mod scoreboard;
mod select;
pub mod state;
mod widths;

pub use bindings::surface_format;
pub use compile::compile;
pub use error::Error;
pub use lower::approximation;
pub use options::{Key, Options, Simd};
pub use program::*;
// What a program is described with, for a driver, which does not know the IR.
pub use tepui_ir::{Encoding, ImageFormat, Stage};
