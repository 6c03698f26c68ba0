//! The execution unit: threads, and the instructions that they run.
//!
//! `exact` gives every ALU instruction its meaning, a lane at a time. `quick` runs the common ones on whole registers,
//! and a test holds the two together.

mod exact;
mod float;
mod flow;
mod gate;
mod group;
mod integer;
mod operand;
mod payload;
mod program;
mod quick;
mod registers;
mod scoreboard;
mod send;
mod shader;
mod thread;
mod trace;

pub use float::FloatMode;
pub use float::math;
pub use float::saturate;
pub use group::run_group;
pub use payload::Payload;
pub use program::Program;
pub use registers::Registers;
pub use shader::{Shader, ShaderState};
use thread::Pause;
pub use thread::Thread;
pub use trace::{Focus, Trace};
