//! The simulator, as the driver's device.

use crate::Options;
use tepui_driver::Memory;
use tepui_sim::{Fault, Stats};

pub(super) struct Gpu {
    pub memory: tepui_sim::Memory,
    options: tepui_sim::Options,
    /// Of all that it has run.
    pub stats: Stats,
}

impl Gpu {
    pub fn new(options: &Options) -> Self {
        let &Options { target, parallel, step_limit: batch_limit, .. } = options;
        let options = tepui_sim::Options { target, parallel, batch_limit, ..Default::default() };
        Self { memory: tepui_sim::Memory::new(), options, stats: Stats::default() }
    }

    pub fn submit(&mut self, batch: u64) -> Result<(), Fault> {
        tepui_sim::run(&mut self.memory, batch, &self.options).map(|stats| self.stats += stats)
    }
}

impl Memory for Gpu {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.memory.read(address, bytes);
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.memory.write(address, bytes);
    }
}
