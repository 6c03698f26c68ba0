//! Translates SPIR-V to the IR.

#![no_std]

extern crate alloc;

mod error;
mod options;

pub use error::{Error, Place};
pub use options::{Options, Specialization};
