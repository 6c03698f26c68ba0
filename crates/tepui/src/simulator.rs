//! Runs command buffers without a GPU. The manual's `driver.md` draws a triangle with it.
//!
//! ```
//! use tepui::Target;
//! use tepui::simulator::Gpu;
//!
//! // A PIPE_CONTROL that stores 7 at 0x2000, and MI_BATCH_BUFFER_END.
//! let batch: [u32; 7] = [0x7a00_0004, 1 << 14 | 1 << 20, 0x2000, 0, 7, 0, 0x0500_0000];
//! let mut gpu = Gpu::new(Target::Skl);
//! gpu.write(0x1000, batch.map(u32::to_le_bytes).as_flattened());
//! gpu.run(0x1000)?;
//! assert_eq!(gpu.read(0x2000, 4), [7, 0, 0, 0]);
//! # Ok::<(), tepui::simulator::Fault>(())
//! ```

use crate::Target;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

/// A GPU with its memory, which has 48-bit addresses and is zero where nothing was written.
pub struct Gpu {
    memory: tepui_sim::Memory,
    options: tepui_sim::Options,
}

/// Whose work a trace shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Focus {
    /// Everyone's, and every packet.
    All,
    /// A compute invocation, counted through each work group and then through the groups, with x changing fastest.
    Invocation(u64),
    /// A vertex, by its index in the vertex buffers.
    Vertex(u32),
    /// The tessellation and geometry invocations with this primitive id.
    Primitive(u32),
    /// A pixel, by its column and row.
    Pixel(u32, u32),
}

/// What would hang the hardware or give an unpredictable result, or what the simulator does not model.
///
/// It prints as its cause, and then a line for each place around it: instruction, thread, packet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(tepui_sim::Fault);

impl Gpu {
    /// With empty memory.
    pub fn new(target: Target) -> Self {
        let options = tepui_sim::Options { target: target.into(), ..Default::default() };
        Self { memory: tepui_sim::Memory::new(), options }
    }

    /// Stores bytes, as the CPU does.
    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        self.memory.write(address, bytes);
    }

    /// A copy of so many bytes, whether or not they are defined.
    pub fn read(&self, address: u64, length: usize) -> Vec<u8> {
        self.memory.to_vec(address, length)
    }

    /// The address of the first of so many bytes in which a kernel stored a value that it never computed.
    pub fn first_undefined(&self, address: u64, length: usize) -> Option<u64> {
        self.memory.first_undefined(address, length)
    }

    /// Runs the commands at `batch` to their end, or to the first fault. Memory lasts from run to run, and state does not.
    pub fn run(&mut self, batch: u64) -> Result<(), Fault> {
        tepui_sim::run(&mut self.memory, batch, &self.options).map(drop).map_err(Fault)
    }

    /// Sets the steps after which a work group, a patch or any other thread counts as a runaway loop: 2^24 at first.
    pub fn set_group_limit(&mut self, steps: u64) {
        self.options.limits.group = steps;
    }

    /// From now on, gives `sink` the lines that `--trace` prints. They are for reading: any release may change them.
    pub fn trace(&mut self, focus: Focus, sink: impl Fn(&str) + Send + Sync + 'static) {
        let focus = match focus {
            Focus::All => tepui_sim::Focus::All,
            Focus::Invocation(number) => tepui_sim::Focus::Invocation(number),
            Focus::Vertex(index) => tepui_sim::Focus::Vertex(index),
            Focus::Primitive(id) => tepui_sim::Focus::Primitive(id),
            Focus::Pixel(x, y) => tepui_sim::Focus::Pixel([x, y]),
        };
        self.options.trace = Some(tepui_sim::Trace { focus, sink: Arc::new(sink) });
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Gpu").field("target", &self.options.target).finish_non_exhaustive()
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for Fault {}
