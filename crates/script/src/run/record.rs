//! What a script gave the GPU and what it found there, so that it can be replayed without the compiler.

use std::ops::Range;
use tepui_sim::Memory;

/// Bytes at an address.
pub type Block = (u64, Vec<u8>);

/// In the order of its fields.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    /// By the CPU.
    pub writes: Vec<Block>,
    /// `None` if probes looked at what only the CPU wrote.
    pub batch: Option<u64>,
    /// The defined bytes that a probe read and accepted, with its line.
    pub probed: Vec<(usize, Block)>,
}

#[derive(Default)]
pub(super) struct Recording(pub Vec<Submission>);

impl Recording {
    /// The last submission, or a new one if that is past its writes.
    fn open(&mut self) -> &mut Submission {
        if self.0.last().is_none_or(|last| last.batch.is_some() || !last.probed.is_empty()) {
            self.0.push(Submission::default());
        }
        self.0.last_mut().expect("there is one now")
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) {
        append(&mut self.open().writes, address, bytes);
    }

    pub fn submit(&mut self, batch: u64) {
        self.open().batch = Some(batch);
    }

    pub fn probe(&mut self, line: usize, memory: &Memory, ranges: Vec<Range<u64>>) {
        let mut blocks = Vec::new();
        for Range { mut start, end } in ranges {
            while start < end {
                let stop = memory.first_undefined(start, (end - start) as usize).unwrap_or(end);
                append(&mut blocks, start, &memory.to_vec(start, (stop - start) as usize));
                start = stop + 1;
            }
        }
        let last = if let Some(last) = self.0.last_mut() { last } else { self.open() };
        last.probed.extend(blocks.into_iter().map(|block| (line, block)));
    }
}

fn append(blocks: &mut Vec<Block>, address: u64, bytes: &[u8]) {
    match blocks.last_mut() {
        _ if bytes.is_empty() => {}
        Some((start, last)) if *start + last.len() as u64 == address => last.extend(bytes),
        _ => blocks.push((address, bytes.into())),
    }
}
