//! Vulkan's GLSL, which glslang takes as it is.

use crate::frontend::{self, Linked, Unit};
use crate::version::{Profile, Versioned};
use crate::{Error, Options};

/// Compiles and links the sources of one stage.
pub fn compile(sources: &[Versioned], options: &Options) -> Result<Linked, Error> {
    let parse = |&Versioned { source, version, version_line, ref body }: &Versioned| {
        if !matches!((version.profile, version.number), (Profile::Core, 140..) | (Profile::Es, 310..)) {
            let message = "Vulkan's GLSL needs a #version from 140 or `310 es` up, and has no compatibility profile";
            return Err(Error { progress: None, ..Error::at(source, version_line, message) });
        }
        frontend::parse(&Unit { source, version, prologue: "", body, rewrite: &str::to_owned }, options)
    };
    frontend::link(sources[0].source, &sources.iter().map(parse).collect::<Result<Vec<_>, _>>()?, options)
}
