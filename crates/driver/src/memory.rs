//! The address space.

use crate::Error;
use tepui_isa::Target;

pub(crate) const BATCH: u64 = 0x0100_0000;
/// Scratch space counts from the general state base, which is 0 and reaches 4 GiB.
pub(crate) const SCRATCH: u64 = 0x1000_0000;
pub(crate) const SURFACE_STATE: u64 = 0x1_0000_0000;
pub(crate) const DYNAMIC_STATE: u64 = 0x2_0000_0000;
pub(crate) const INSTRUCTIONS: u64 = 0x3_0000_0000;
const HEAP: u64 = 0x10_0000_0000;
pub(crate) const HEAP_BYTES: u64 = 256 << 20;
pub(crate) const PAGE_BYTES: u64 = 4096;

/// The GPU's memory, as the CPU sees it. What was never written reads as zero.
pub trait Memory {
    fn read(&self, address: u64, bytes: &mut [u8]);
    fn write(&mut self, address: u64, bytes: &[u8]);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    pub address: u64,
    pub bytes: u32,
}

/// Hands out addresses, and never takes them back.
#[derive(Debug)]
pub struct Heap {
    /// It decides how images are laid out.
    pub target: Target,
    data_bytes: u64,
    code_bytes: u64,
}

impl Heap {
    pub fn new(target: Target) -> Self {
        Self { target, data_bytes: 0, code_bytes: 0 }
    }

    /// A page stays free after each buffer, since pushed ranges and block reads run past the end.
    pub fn allocate(&mut self, bytes: u64) -> Result<Buffer, Error> {
        if bytes > HEAP_BYTES.saturating_sub(self.data_bytes) {
            return Err(Error::OutOfMemory);
        }
        let address = HEAP + self.data_bytes;
        self.data_bytes += bytes.next_multiple_of(PAGE_BYTES) + PAGE_BYTES;
        Ok(Buffer { address, bytes: bytes as u32 })
    }

    pub fn upload(&mut self, memory: &mut dyn Memory, bytes: &[u8]) -> Result<Buffer, Error> {
        let buffer = self.allocate(bytes.len() as u64)?;
        memory.write(buffer.address, bytes);
        Ok(buffer)
    }

    /// Returns the offset from the instruction base.
    pub(crate) fn upload_code(&mut self, memory: &mut dyn Memory, code: &[u8]) -> u64 {
        let offset = self.code_bytes;
        memory.write(INSTRUCTIONS + offset, code);
        self.code_bytes += (code.len() as u64).next_multiple_of(PAGE_BYTES) + PAGE_BYTES;
        offset
    }
}
