//! Compiles IR to kernels for Intel GPUs, with the state that launches them.

#![no_std]

extern crate alloc;

mod error;
mod options;
mod program;
pub mod state;

pub use error::Error;
pub use options::{Key, Options, Simd};
pub use program::*;
