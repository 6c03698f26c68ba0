//! A shader compiler for Intel GPUs. It turns the shaders of one pipeline into kernels, and into the packed state that
//! launches them.
//!
//! ```
//! # #[cfg(feature = "glsl")] {
//! use tepui::{Options, Stage, glsl};
//!
//! let text = "#version 450
//!     layout(local_size_x = 64) in;
//!     layout(binding = 0) buffer Data { float x[]; };
//!     void main() { x[gl_GlobalInvocationID.x] *= 2.0; }";
//! let modules = glsl::compile(&[glsl::Source::new("double.comp", Stage::Compute, text)], &glsl::Options::default())?;
//! let pipeline = tepui::compile(&modules, &Options::default())?;
//! assert_eq!(pipeline.bake().programs[0].surfaces.len(), 1);
//!
//! // A build script writes this to `OUT_DIR`, for `include!`.
//! assert!(pipeline.to_rust().contains("pub static PIPELINE"));
//! # }
//! # Ok::<(), tepui::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Gives | Needs |
//! |---|---|---|
//! | `glsl` | GLSL, WGSL and SPIR-V assembly text as input | `std`, a C++ compiler |
//! | `cli` | the `tepui` command | `glsl` |
//!
//! Both are on by default. Without them the crate is `no_std`, and needs only `alloc`.

#![no_std]
#![warn(missing_docs)]

extern crate alloc;
#[cfg(feature = "glsl")]
extern crate std;

mod bake;
pub mod baked;
mod error;
#[cfg(feature = "glsl")]
pub mod glsl;
mod gpu;
#[doc(hidden)]
pub mod internal;
mod key;
mod listing;
mod mirror;
mod module;
mod options;
mod pipeline;
#[allow(missing_docs)]
mod settings;
pub mod tgsi;
#[cfg(feature = "glsl")]
pub mod wgsl;

pub use bake::json_schema;
pub use error::{Error, ErrorKind, Place};
pub use gpu::{Simd, Stage, Target, TessDomain};
pub use key::Key;
pub use module::{Code, Module};
pub use options::{Options, Specialization};
pub use pipeline::{Pipeline, compile, optimized_ir};
