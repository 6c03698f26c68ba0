//! The memory of a capture.

use anyhow::{Context as _, Result};
use std::ops::Range;
use tepui_driver::Memory;

pub const ADDRESS_MASK: u64 = (1 << 48) - 1;

/// A `memory.bin`. Each write adds a record, and later records win.
pub struct MemoryImage {
    file: Vec<u8>,
    /// The address of each, and where its bytes are in the file.
    records: Vec<(u64, Range<usize>)>,
}

fn number(file: &[u8], offset: usize) -> Result<u64> {
    Ok(u64::from_le_bytes(*file.get(offset..).and_then(<[u8]>::first_chunk).context("memory.bin is cut short")?))
}

impl MemoryImage {
    pub fn new(file: Vec<u8>) -> Result<Self> {
        let (mut records, mut offset) = (Vec::new(), 16);
        while offset < file.len() {
            let end = offset + 16 + number(&file, offset + 8)? as usize;
            records.push((number(&file, offset)? & ADDRESS_MASK, offset + 16..end));
            offset = end;
        }
        Ok(Self { file, records })
    }

    pub fn batch(&self) -> Result<u64> {
        number(&self.file, 8)
    }

    pub fn starting_at(mut self, batch: u64) -> Vec<u8> {
        self.file[8..16].copy_from_slice(&batch.to_le_bytes());
        self.file
    }

    /// Changes a byte that a record holds, without adding one.
    pub fn overwrite(&mut self, address: u64, byte: u8) {
        for (start, place) in &self.records {
            let held = address.checked_sub(*start).and_then(|offset| self.file[place.clone()].get_mut(offset as usize));
            held.into_iter().for_each(|held| *held = byte);
        }
    }

    pub fn words(&self, address: u64, count: usize) -> Vec<u32> {
        let mut words = vec![[0; 4]; count];
        self.read(address, words.as_flattened_mut());
        words.into_iter().map(u32::from_le_bytes).collect()
    }
}

impl Memory for MemoryImage {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        for (byte, address) in bytes.iter_mut().zip(address & ADDRESS_MASK..) {
            let mut records = self.records.iter().rev();
            let held =
                records.find_map(|(start, place)| self.file[place.clone()].get(address.checked_sub(*start)? as usize));
            *byte = held.copied().unwrap_or(0);
        }
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.file.extend([address, bytes.len() as u64].map(u64::to_le_bytes).as_flattened());
        self.records.push((address, self.file.len()..self.file.len() + bytes.len()));
        self.file.extend(bytes);
    }
}
