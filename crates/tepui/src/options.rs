//! What a compilation is told besides the shaders.

use crate::{Key, Simd, Target};
use alloc::string::String;
use alloc::vec::Vec;

/// How to compile. Start from the default, and set the fields that differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The GPU.
    pub target: Target,
    /// On by default.
    pub optimize: bool,
    /// Forces the width of compute and fragment kernels, where that width can run the shader.
    pub simd: Option<Simd>,
    /// Pipeline state that changes the code.
    pub key: Key,
    /// If there are any, only SPIR-V entry points of these names are compiled.
    pub entry_points: Vec<String>,
    /// Values for specialization constants, by id. They apply to every module.
    pub specializations: Vec<(u32, Specialization)>,
    /// Forbids the rewrites that can change a floating-point result.
    pub exact: bool,
    /// Computes `mediump` and `RelaxedPrecision` arithmetic in 16 bits.
    pub relaxed_precision: bool,
    /// Checks the compiler's own work after each step, which takes longer.
    pub verify: bool,
    /// Keeps source lines and where each instruction comes from, for listings.
    pub(crate) lines: bool,
    /// Is told the name of each step as it begins, and `None` after the last.
    pub(crate) on_step: fn(Option<&'static str>),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            optimize: true,
            simd: None,
            key: Key::default(),
            entry_points: Vec::new(),
            specializations: Vec::new(),
            exact: false,
            relaxed_precision: false,
            verify: false,
            lines: false,
            on_step: |_| {},
        }
    }
}

impl Options {
    pub(crate) fn for_back_end(&self) -> tepui_intel::Options {
        let Self { target, optimize, exact, simd, verify, on_step, .. } = *self;
        let (target, simd, key) = (target.into(), simd.map(Into::into), self.key.for_back_end());
        tepui_intel::Options { target, optimize, exact, simd, verify, on_step, annotate: self.lines, key }
    }
}

/// The value of a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Specialization {
    /// The constant's bit pattern, as Vulkan passes it.
    Bits(u64),
    /// Converted to the constant's type. A boolean is true unless this is 0.
    Integer(i64),
    /// For a floating-point constant only.
    Float(f64),
}

impl Specialization {
    pub(crate) fn for_front_end(self) -> tepui_spirv::Specialization {
        match self {
            Self::Bits(bits) => tepui_spirv::Specialization::Bits(bits),
            Self::Integer(value) => tepui_spirv::Specialization::Integer(value),
            Self::Float(value) => tepui_spirv::Specialization::Float(value),
        }
    }
}
