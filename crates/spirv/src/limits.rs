//! The largest modules that are translated. `docs/limits.md` explains them.

use crate::error::{Fault, Result};

/// A bound on something that the input decides.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: usize,
    pub what: &'static str,
}

pub const MODULE_BYTES: Limit = Limit { most: 32 << 20, what: "bytes in a module" };
/// The specification's own limit.
pub const ID_BOUND: Limit = Limit { most: 4_194_303, what: "ids" };
pub const DECORATIONS: Limit = Limit { most: 1 << 20, what: "decorations" };
pub const TYPE_DEPTH: Limit = Limit { most: 64, what: "levels of nested types" };
pub const MEMBERS: Limit = Limit { most: 1 << 20, what: "members of structures" };
/// Applies to what is loaded, stored or passed whole, and not to an array that is only indexed.
pub const VALUE_PARTS: Limit = Limit { most: 1 << 18, what: "parts in one value" };
pub const NESTING: Limit = Limit { most: 1024, what: "levels of nested control flow, with calls inlined" };
pub const INSTRUCTIONS: Limit = Limit { most: 1 << 20, what: "scalar instructions, with calls inlined" };
pub const WORK: Limit = Limit { most: 1 << 24, what: "steps of translation, with calls inlined" };
pub const RESOURCES: Limit = Limit { most: 4096, what: "descriptor bindings" };
pub const DESCRIPTORS: Limit = Limit { most: 1 << 20, what: "descriptors in an array" };
pub const PRIVATE_ARRAYS: Limit = Limit { most: 65_535, what: "indexed private variables, with calls inlined" };
pub const VARIABLE_BYTES: Limit = Limit { most: 16 << 20, what: "bytes of private, shared or constant variables" };
pub const LOCATIONS: Limit = Limit { most: 128, what: "locations" };
pub const UNIFORMS: Limit = Limit { most: 1 << 16, what: "named uniforms in an OpenGL program" };

impl Limit {
    #[inline]
    pub(crate) fn check(self, amount: usize) -> Result {
        if amount <= self.most { Ok(()) } else { Err(Fault::limit(self.most, self.what)) }
    }
}
