//! The words for GPUs and their parts.

use crate::mirror::mirror_both_ways;
use crate::{Error, ErrorKind};
use core::fmt;
use core::str::FromStr;

mirror_both_ways! {
    /// A generation of Intel GPUs.
    #[derive(Default)]
    Target = tepui_isa::Target {
        /// Broadwell (Gen8).
        Bdw,
        /// Skylake (Gen9).
        #[default]
        Skl,
        /// Tiger Lake (Gen12).
        Tgl,
    }

    /// A programmable stage. They are ordered as in a pipeline.
    Stage = tepui_ir::Stage { Vertex, TessControl, TessEval, Geometry, Fragment, Compute }

    /// How many invocations one hardware thread runs.
    Simd = tepui_intel::Simd { Simd8, Simd16, Simd32 }

    /// What the tessellator divides.
    TessDomain = tepui_ir::TessDomain { Triangles, Quads, Isolines }
}

impl Simd {
    /// 8, 16 or 32.
    pub fn lanes(self) -> u32 {
        tepui_intel::Simd::from(self).lanes()
    }
}

/// Takes the short name of any GPU of the generation, such as `kbl`, or its PCI id as `0x1912` or `8086:1912`.
impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        tepui_isa::Target::from_str(text).map(Self::from).map_err(|error| Error::new(ErrorKind::Unsupported, error))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        tepui_isa::Target::from(*self).fmt(f)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        tepui_ir::Stage::from(*self).fmt(f)
    }
}
