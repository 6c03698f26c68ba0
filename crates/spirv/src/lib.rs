//! Translates SPIR-V to the IR, in one pass through the builder.
//!
//! A quick scan (`module`) indexes the declarations, functions and blocks. The entry point's blocks are then walked in
//! structured order (`flow`), with calls inlined. Every value is flattened to its scalars, and a pointer is known at
//! translation time but for its offset (`memory`). Declarations become IR when first used.

#![no_std]

extern crate alloc;

#[macro_use]
mod error;

mod binary;
mod constants;
mod entry;
mod flow;
mod interface;
pub mod limits;
mod lines;
mod memory;
mod module;
pub mod opengl;
mod operands;
mod ops;
mod options;
mod translator;

pub use entry::EntryPoint;
pub use error::{Error, Place};
pub use options::{Options, Specialization};

use alloc::vec::Vec;
use tepui_ir::Shader;
use translator::Translator;

/// Translates one entry point of a module of either byte order.
pub fn translate(bytes: &[u8], options: &Options) -> Result<Shader, Error> {
    let words = binary::words(bytes)?;
    Translator::new(&words, options)?.translate()
}

/// The module's entry points, in its own order.
pub fn entry_points(bytes: &[u8]) -> Result<Vec<EntryPoint>, Error> {
    entry::list(&binary::words(bytes)?)
}
