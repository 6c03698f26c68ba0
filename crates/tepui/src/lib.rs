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
//! | `simulator` | a GPU to run command buffers on | `std` |
//! | `cli` | the `tepui` command | the other two |
//!
//! All are on by default. Without them the crate is `no_std`, and needs only `alloc` and 256 KB of stack:
//!
//! ```
//! use tepui::{Code, Module, Options};
//!
//! let red = "FRAG  DCL OUT[0], COLOR  IMM FLT32 {1.0, 0.0, 0.0, 1.0}  MOV OUT[0], IMM[0]  END";
//! let mut options = Options::default();
//! options.target = "0x1912".parse()?;
//! let pipeline = tepui::compile(&[Module::new("red", Code::Tgsi(red.into()))], &options)?.bake();
//! assert_eq!(pipeline.programs[0].kernels[0].simd, 16);
//! assert!(pipeline.state.iter().any(|packet| packet.name == "3DSTATE_PS"));
//! # Ok::<(), tepui::Error>(())
//! ```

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
#[cfg(feature = "simulator")]
pub mod simulator;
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
