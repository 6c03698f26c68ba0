//! TGSI, the shader language of Gallium and of virgl: its opcodes, text and tokens, a checker, and translation to and
//! from the IR. `docs/tgsi.md` is the manual.

#![no_std]

extern crate alloc;

mod check;
mod error;
mod keyword;
mod lower;
mod opcode;
mod placement;
mod program;
mod retry;
mod text;
mod tokens;
mod virgl;
mod write;

pub use check::check;
pub use error::{Error, Place, Problem};
pub use keyword::{
    File, Format, ImmediateType, InterpolationMode, InterpolationPoint, MemoryType, Primitive, PropertyName, Qualifier,
    ReturnType, SemanticName, Target,
};
pub use lower::{Options, to_ir};
pub use opcode::{Info, OPCODES, Opcode, OutputMode, Section};
pub use placement::{Binding, Descriptor, Placement, Source, set};
pub use program::*;
pub use text::is_text;
pub use virgl::beyond_virgl;
pub use write::{Expand, Origin, WriteOptions, Written, from_ir};
