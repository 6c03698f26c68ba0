//! Links the stages of an OpenGL program, which match their variables by name.
//!
//! OpenGL's SPIR-V has uniforms outside blocks, atomic counters, and variables without a location or a binding of their
//! own. [`Program::link`] gives each a place in Vulkan's terms and reports them all; [`crate::Options::opengl`] then
//! has each stage translated with those places. All descriptors are in set 0.

mod locations;
mod uniforms;

use crate::error::{Error, Result};
use crate::translator::Translator;
use crate::{Options, binary};
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_ir::{NumberKind, Stage, Width};

/// The uniform buffer that holds the uniforms that are in no block.
pub const DEFAULT_BLOCK_BINDING: u32 = 0;
pub(crate) const DEFAULT_BLOCK_NAME: &str = "default block";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Program {
    pub resources: Vec<Resource>,
    /// The numbers in the default block and in the other blocks.
    pub uniforms: Vec<Uniform>,
    /// The default block as it starts: initializers, and zeros.
    pub default_block: Vec<u8>,
    /// The inputs of the vertex shader.
    pub attributes: Vec<Located>,
    /// The outputs of the fragment shader.
    pub color_outputs: Vec<Located>,
    /// By stage and variable.
    assigned: BTreeMap<(Stage, u32), Assigned>,
    locations: BTreeMap<(Stage, u32), u32>,
}

/// Some descriptors of one binding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resource {
    /// A block's name, or a sampler's or image's as in `lights[1].shadow`, without the index of an innermost array.
    pub name: String,
    pub kind: ResourceKind,
    pub binding: u32,
    /// The first element of the binding's array. Only the samplers and images in a structure share a binding.
    pub first: u32,
    pub count: u32,
    /// OpenGL's own binding point or unit, of the first element: the `binding` qualifier, or 0.
    pub unit: u32,
    /// The bytes that a buffer needs, without its runtime array.
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    DefaultBlock,
    UniformBlock,
    StorageBlock,
    /// A storage buffer with all the counters of one binding point.
    AtomicCounters,
    Sampler,
    Image,
}

/// A scalar, vector or matrix, or an array of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uniform {
    /// As in `lights[1].color` or `Block.member`, without the index of an innermost array.
    pub name: String,
    /// Its explicit location, which counts up through the elements.
    pub location: Option<u32>,
    pub binding: u32,
    pub offset: u32,
    /// A boolean is a 32-bit `Uint`, true unless it is 0.
    pub kind: NumberKind,
    pub width: Width,
    pub rows: u32,
    pub columns: u32,
    /// 1 if it is no array, 0 for a runtime array.
    pub count: u32,
    pub array_stride: u32,
    pub matrix_stride: u32,
    pub row_major: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Located {
    pub name: String,
    pub location: u32,
    /// What its `location` qualifier says. An attribute lies further on if wide ones come before it.
    pub declared: Option<u32>,
    /// How many locations it takes. A vector of three or four 64-bit numbers takes two.
    pub span: u32,
    /// How many elements its arrays have in all, or 1.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Assigned {
    pub binding: u32,
    /// In the default block.
    pub offset: u32,
}

impl Program {
    /// Links modules of one entry point each, in pipeline order.
    pub fn link(modules: &[&[u8]]) -> core::result::Result<Self, Error> {
        Self::link_specialized(&modules.iter().map(|&module| (module, Options::default())).collect::<Vec<_>>())
    }

    /// As [`Self::link`], with the entry point and the specialization constants that each module is translated with.
    pub fn link_specialized(modules: &[(&[u8], Options)]) -> core::result::Result<Self, Error> {
        let words: Vec<_> =
            modules.iter().map(|module| binary::words(module.0)).collect::<core::result::Result<_, _>>()?;
        let stages = words.iter().zip(modules).map(|(words, module)| Translator::new(words, &module.1));
        let mut stages: Vec<_> = stages.collect::<core::result::Result<_, _>>()?;
        let mut program = Self::default();
        uniforms::assign(&mut program, &mut stages)?;
        locations::assign(&mut program, &mut stages)?;
        Ok(program)
    }

    pub(crate) fn assigned(&self, stage: Stage, variable: u32) -> Result<Assigned> {
        let foreign = || crate::error::Fault::options(format_args!("the module is no stage of the OpenGL program"));
        self.assigned.get(&(stage, variable)).copied().ok_or_else(foreign)
    }

    pub(crate) fn location(&self, stage: Stage, variable: u32) -> Option<u32> {
        self.locations.get(&(stage, variable)).copied()
    }
}
