//! The simulator, as the driver's device.

use super::record::Recording;
use crate::Options;
use std::ops::Range;
use tepui_driver::Memory;
use tepui_sim::{Fault, Stats};

pub(super) struct Gpu {
    /// For reading. Writes go through [`Memory`], to be recorded.
    pub memory: tepui_sim::Memory,
    options: tepui_sim::Options,
    /// Of all that it has run.
    pub stats: Stats,
    pub recording: Option<Recording>,
}

impl Gpu {
    pub fn new(options: &Options) -> Self {
        let &Options { target, parallel, limits, .. } = options;
        let (recording, trace) = (options.record.then(Recording::default), options.trace.clone());
        let options = tepui_sim::Options { target, parallel, limits, trace, ..Default::default() };
        Self { memory: tepui_sim::Memory::new(), options, stats: Stats::default(), recording }
    }

    /// Records the memory that the probe of that line has accepted.
    pub fn probed(&mut self, line: usize, ranges: Vec<Range<u64>>) {
        if let Some(recording) = &mut self.recording {
            recording.probe(line, &self.memory, ranges);
        }
    }

    pub fn submit(&mut self, batch: u64) -> Result<(), Fault> {
        if let Some(recording) = &mut self.recording {
            recording.submit(batch);
        }
        tepui_sim::run(&mut self.memory, batch, &self.options).map(|stats| self.stats += stats)
    }
}

impl Memory for Gpu {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.memory.read(address, bytes);
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        if let Some(recording) = &mut self.recording {
            recording.write(address, bytes);
        }
        self.memory.write(address, bytes);
    }
}
