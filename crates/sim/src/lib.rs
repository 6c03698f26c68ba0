//! A simulator of Intel GPUs that is stricter than the hardware. See `docs/simulator.md`.
//!
//! It has one door: [`run`] takes GPU memory and the address of a batch of commands.
//!
//! ```
//! use tepui_isa::state::MiBatchBufferEnd;
//! use tepui_sim::{Memory, Options};
//!
//! let mut memory = Memory::new();
//! memory.write(0x1000, &MiBatchBufferEnd {}.pack(Options::default().target)?[0].to_le_bytes());
//! assert_eq!(tepui_sim::run(&mut memory, 0x1000, &Options::default())?.threads, 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod commands;
mod compute;
mod eu;
mod fault;
mod gpu;
mod memory;
mod render;
mod shared;
pub mod texel;
mod word;

pub use eu::{Focus, Trace, math};
pub use fault::Fault;
pub use gpu::{Limits, Options, Stats};
pub use memory::Memory;

/// Resets the GPU, and runs the commands at `batch` to their end or to the first fault.
pub fn run(memory: &mut Memory, batch: u64, options: &Options) -> Result<Stats, Fault> {
    let mut gpu = gpu::Gpu::new(memory, options);
    commands::run(&mut gpu, batch)?;
    Ok(gpu.stats())
}
