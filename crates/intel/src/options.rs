//! What a compilation is told besides the shaders.

use tepui_ir::TessDomain;
use tepui_isa::Target;

/// How many invocations one hardware thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Simd {
    Simd8 = 8,
    Simd16 = 16,
    Simd32 = 32,
}

impl Simd {
    pub const ALL: [Self; 3] = [Self::Simd8, Self::Simd16, Self::Simd32];

    pub const fn lanes(self) -> u32 {
        self as u32
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub target: Target,
    pub optimize: bool,
    /// Allows no rewrite that changes a float result.
    pub exact: bool,
    /// Forces the width of compute and fragment kernels, where that width can run the shader.
    pub simd: Option<Simd>,
    /// Runs the IR verifier, the allocation checker and the validator on the way.
    pub verify: bool,
    /// Keeps the IR, and which of it each instruction comes from.
    pub annotate: bool,
    pub key: Key,
    /// Is told the name of each step as it begins.
    pub on_step: fn(Option<&'static str>),
}

impl Default for Options {
    fn default() -> Self {
        let (target, key) = (Target::default(), Key::default());
        Self { target, optimize: true, exact: false, simd: None, verify: false, annotate: false, key, on_step: |_| {} }
    }
}

impl Options {
    pub fn for_optimizer(&self) -> tepui_opt::Options {
        let Self { optimize, exact, verify, on_step, .. } = *self;
        tepui_opt::Options { optimize, exact, verify, on_step }
    }

    pub(crate) fn begin(&self, step: &'static str) {
        (self.on_step)(Some(step));
    }
}

/// Pipeline state that changes the code, and that shaders do not say.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Key {
    /// Vertices in an input patch. By default, as many as the control shader puts out, or 3 without one.
    pub patch_vertices: Option<u32>,
    /// For a control shader that is compiled without its evaluation shader. Triangles by default.
    pub tess_domain: Option<TessDomain>,
    /// Samples in a pixel. 1 by default.
    pub samples: u32,
    /// How many colour targets are bound. By default, one for each location up to the last that is written.
    pub color_targets: Option<u32>,
    /// Whether reads past the end of a uniform buffer must give zero, which keeps them from being pushed.
    /// Storage buffers are always checked, by the hardware. Off by default.
    pub robust: bool,
    /// The length of a descriptor array that has none. 64 by default.
    pub unsized_array_length: u32,
    /// The size of a TGSI shader's shared memory. By default 32 KiB, which is all that OpenGL promises.
    pub tgsi_shared_bytes: u32,
    /// The size of a work group, for TGSI that leaves it open. 64 by 1 by 1 by default.
    pub tgsi_block_size: [u32; 3],
}

impl Default for Key {
    fn default() -> Self {
        Self {
            patch_vertices: None,
            tess_domain: None,
            samples: 1,
            color_targets: None,
            robust: false,
            unsized_array_length: 64,
            tgsi_shared_bytes: 32 << 10,
            tgsi_block_size: [64, 1, 1],
        }
    }
}
