//! A shader compiler for Intel GPUs.

#![no_std]

pub use tepui_isa::Target;
