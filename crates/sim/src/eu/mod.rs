//! The execution unit: threads, and the instructions that they run.
//!
//! `exact` gives every ALU instruction its meaning, a lane at a time. `quick` runs the common ones on whole registers,
//! and a test holds the two together.

mod exact;
mod float;
mod flow;
mod gate;
mod integer;
mod operand;
mod payload;
mod program;
mod quick;
mod registers;
mod send;
mod shader;
mod thread;

pub use float::FloatMode;
pub use program::Program;
pub use registers::Registers;
pub use shader::{Shader, ShaderState};
pub use thread::{Pause, Thread};
