//! The smallest driver: it lays out memory, and writes a command buffer for each dispatch or draw.
//!
//! Whatever depends on the shaders comes packed from [`tepui_intel::state`]. Each command buffer sets all state, and
//! overwrites the one before it, so run it before asking for another.

#![no_std]

extern crate alloc;

mod batch;
mod bindings;
mod dispatch;
mod draw;
mod image;
mod memory;
mod output;
mod pipeline;
mod vertices;

pub use bindings::{Bindings, Resource, Sampler};
pub use draw::{Convention, Draw, RenderState, Viewport};
pub use image::{Image, ImageKind, Shape};
pub use memory::{Buffer, Heap, Memory};
pub use output::Framebuffer;
pub use pipeline::Pipeline;
pub use vertices::{Indices, VertexAttribute};

use tepui_intel::Descriptor;
use tepui_isa::state::StateError;

/// Why a resource or a command buffer could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("buffers and images would take more than {} MiB", memory::HEAP_BYTES >> 20)]
    OutOfMemory,
    #[error("no such image can exist: {0}")]
    Image(&'static str),
    #[error("the shader needs {wanted} at set {}, binding {}", .descriptor.set, .descriptor.binding)]
    Unbound { wanted: &'static str, descriptor: Descriptor },
    #[error("{0}")]
    Mismatch(&'static str),
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    Launch(#[from] tepui_intel::Error),
}
