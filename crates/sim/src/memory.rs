//! GPU memory: sparse, and shared between the cores that run threads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::fault::{Result, ensure};
use crate::word::{LANES, Lanes, Word, low_bits, ones};

const ADDRESS_MASK: u64 = (1 << 48) - 1;
const PAGE_BYTES: usize = 4096;
const PAGE_WORDS: usize = PAGE_BYTES / 4;
const TABLE_ENTRIES: usize = 512;
/// What the GPU's own stores may add to the memory that it was given.
const GROWTH_LIMIT_BYTES: usize = 1 << 29;

type Words = [AtomicU32; PAGE_WORDS];

fn zeros() -> Words {
    [const { AtomicU32::new(0) }; PAGE_WORDS]
}

struct Page {
    bits: Words,
    /// Absent while all of the page is defined.
    unknown: OnceLock<Box<Words>>,
}

impl Default for Page {
    fn default() -> Self {
        Self { bits: zeros(), unknown: OnceLock::new() }
    }
}

impl Page {
    #[inline(always)]
    fn get(&self, index: usize) -> Word {
        let unknown = self.unknown.get().map_or(0, |unknown| unknown[index].load(Relaxed));
        Word { bits: self.bits[index].load(Relaxed), unknown }
    }

    #[inline(always)]
    fn set(&self, index: usize, word: Word, mask: u32) {
        let put = |cell: &AtomicU32, value: u32| {
            if mask == u32::MAX {
                cell.store(value, Relaxed);
            } else {
                // Another core may own the other bytes.
                cell.fetch_xor((cell.load(Relaxed) ^ value) & mask, Relaxed);
            }
        };
        put(&self.bits[index], word.bits);
        if word.unknown & mask != 0 || self.unknown.get().is_some() {
            put(&self.unknown.get_or_init(|| Box::new(zeros()))[index], word.unknown);
        }
    }
}

/// One level of the page table.
struct Table<T>([OnceLock<Box<T>>; TABLE_ENTRIES]);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self([const { OnceLock::new() }; TABLE_ENTRIES])
    }
}

impl<T: Default> Table<T> {
    #[inline(always)]
    fn entry(&self, address: u64, level: u32) -> &OnceLock<Box<T>> {
        &self.0[(address >> (12 + 9 * level)) as usize % TABLE_ENTRIES]
    }

    fn make(&self, address: u64, level: u32, allocated: &AtomicUsize) -> &T {
        self.entry(address, level).get_or_init(|| {
            allocated.fetch_add(size_of::<T>(), Relaxed);
            Box::default()
        })
    }
}

/// A 48-bit address space that is zero wherever nothing was written. Higher bits of an address are ignored.
#[derive(Default)]
pub struct Memory {
    root: Box<Table<Table<Table<Table<Page>>>>>,
    given_bytes: AtomicUsize,
    grown_bytes: AtomicUsize,
}

fn word_index(address: u64) -> usize {
    address as usize % PAGE_BYTES / 4
}

impl Memory {
    /// All zeros.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stores `bytes`, which are defined from then on.
    pub fn write(&mut self, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let page = self.make_page(address, &self.given_bytes);
            let (words, _) = bytes.as_chunks::<4>();
            let done = if address.is_multiple_of(4) && !words.is_empty() {
                let slots = (word_index(address)..PAGE_WORDS).zip(words);
                let count = slots.len();
                slots.for_each(|(index, &word)| page.set(index, Word::known(u32::from_le_bytes(word)), u32::MAX));
                4 * count
            } else {
                let shift = address % 4 * 8;
                page.set(word_index(address), Word::known(u32::from(bytes[0]) << shift), 0xff << shift);
                1
            };
            (address, bytes) = (address.wrapping_add(done as u64), &bytes[done..]);
        }
    }

    /// The host's memory that [`Self::write`] has taken.
    pub fn given_bytes(&self) -> usize {
        self.given_bytes.load(Relaxed)
    }

    /// Fills `bytes`, whether or not they are defined.
    pub fn read(&self, address: u64, bytes: &mut [u8]) {
        let (words, rest) = bytes.as_chunks_mut::<4>();
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.load(address.wrapping_add(4 * index as u64), 4).bits.to_le_bytes();
        }
        let last = self.load(address.wrapping_add(4 * words.len() as u64), 4);
        rest.copy_from_slice(&last.bits.to_le_bytes()[..rest.len()]);
    }

    /// A copy of `length` bytes.
    pub fn to_vec(&self, address: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; length];
        self.read(address, &mut bytes);
        bytes
    }

    /// The address of the first of `length` bytes in which a kernel stored an undefined value.
    pub fn first_undefined(&self, address: u64, length: usize) -> Option<u64> {
        let mut offset = 0;
        while offset < length {
            let at = address.wrapping_add(offset as u64);
            if self.page(at).is_none_or(|page| page.unknown.get().is_none()) {
                offset += PAGE_BYTES - at as usize % PAGE_BYTES;
            } else if self.load(at, 1).unknown == 0 {
                offset += 1;
            } else {
                return Some(at);
            }
        }
        None
    }

    #[inline(always)]
    fn page(&self, address: u64) -> Option<&Page> {
        let table = self.root.entry(address, 3).get()?.entry(address, 2).get()?.entry(address, 1).get()?;
        table.entry(address, 0).get().map(|page| &**page)
    }

    fn make_page(&self, address: u64, allocated: &AtomicUsize) -> &Page {
        let table = self.root.make(address, 3, allocated).make(address, 2, allocated).make(address, 1, allocated);
        table.make(address, 0, allocated)
    }

    /// The aligned word that holds `address`.
    #[inline(always)]
    fn word(&self, address: u64) -> Word {
        self.page(address).map_or(Word::ZERO, |page| page.get(word_index(address)))
    }

    #[inline(always)]
    fn set_word(&self, address: u64, word: Word, mask: u32) -> Result {
        let page = self.page(address).map_or_else(|| self.grow(address), Ok)?;
        page.set(word_index(address), word, mask);
        Ok(())
    }

    #[cold]
    fn grow(&self, address: u64) -> Result<&Page> {
        let (limit, address) = (GROWTH_LIMIT_BYTES, address & ADDRESS_MASK);
        let within = self.grown_bytes.load(Relaxed) < limit;
        ensure!(within, "stores have touched more than {} MiB of new memory, the last at {address:#x}", limit >> 20);
        Ok(self.make_page(address, &self.grown_bytes))
    }

    /// One to four bytes at any alignment, zero-extended.
    #[inline(always)]
    pub(crate) fn load(&self, address: u64, bytes: u32) -> Word {
        if bytes == 4 && address.is_multiple_of(4) { self.word(address) } else { self.load_part(address, bytes) }
    }

    /// Loads for each lane in `mask`, `offset` bytes after its address. Neighbours mostly share a page.
    #[inline(always)]
    pub(crate) fn gather(&self, addresses: &[u64; LANES], offset: u64, bytes: u32, mask: u32, words: &mut Lanes) {
        let (mut number, mut page) = (u64::MAX, None);
        for lane in ones(mask & low_bits(LANES as u32)) {
            let address = addresses[lane] + offset;
            if bytes != 4 || !address.is_multiple_of(4) {
                words.set(lane, self.load_part(address, bytes));
                continue;
            }
            if address / PAGE_BYTES as u64 != number {
                (number, page) = (address / PAGE_BYTES as u64, self.page(address));
            }
            words.set(lane, page.map_or(Word::ZERO, |page| page.get(word_index(address))));
        }
    }

    fn load_part(&self, address: u64, bytes: u32) -> Word {
        let (shift, width) = (address as u32 % 4 * 8, 8 * bytes);
        let mut word = self.word(address).map(|bits| bits >> shift);
        if shift + width > 32 {
            let high = self.word(address.wrapping_add(4)).map(|bits| bits << (32 - shift));
            word = word.merge(high, !low_bits(32 - shift));
        }
        word.map(|bits| bits & low_bits(width))
    }

    /// Stores the low one to four bytes of `word` at any alignment.
    #[inline(always)]
    pub(crate) fn store(&self, address: u64, bytes: u32, word: Word) -> Result {
        if bytes == 4 && address.is_multiple_of(4) {
            self.set_word(address, word, u32::MAX)
        } else {
            self.store_part(address, bytes, word)
        }
    }

    fn store_part(&self, address: u64, bytes: u32, word: Word) -> Result {
        let (shift, mask) = (address as u32 % 4 * 8, low_bits(8 * bytes));
        if shift + 8 * bytes > 32 {
            self.set_word(address.wrapping_add(4), word.map(|bits| bits >> (32 - shift)), mask >> (32 - shift))?;
        }
        self.set_word(address, word.map(|bits| bits << shift), mask << shift)
    }

    /// Consecutive words, from `address` on without end.
    pub(crate) fn words(&self, address: u64) -> impl Iterator<Item = Word> {
        (0u64..).map(move |index| self.load(address.wrapping_add(4 * index), 4))
    }

    /// The dwords of a state structure.
    pub(crate) fn state<const N: usize>(&self, address: u64) -> [u32; N] {
        std::array::from_fn(|index| self.load(address.wrapping_add(4 * index as u64), 4).bits)
    }
}

/// Drops the sign extension that packets may give an address, so that sums of addresses cannot overflow.
pub(crate) fn canonical(address: u64) -> u64 {
    address & ADDRESS_MASK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_round_trip_at_any_alignment_and_across_pages() {
        let bytes: Vec<u8> = (1..=23).collect();
        for address in 4085..4097 {
            let mut memory = Memory::new();
            memory.write(0xffff_8000_0000_0000 + address, &bytes);
            assert_eq!(memory.to_vec(0x8000_0000_0000 + address - 1, 25), [&[0], &bytes[..], &[0]].concat());
        }
    }

    #[test]
    fn undefined_bytes_are_found_until_they_are_overwritten() {
        let mut memory = Memory::new();
        memory.store(8191, 2, Word { bits: 0, unknown: 0x100 }).unwrap();
        assert_eq!(memory.first_undefined(5, 10_000), Some(8192));
        assert_eq!(memory.first_undefined(5, 8187), None);
        memory.write(8192, &[7]);
        assert_eq!(memory.first_undefined(5, 10_000), None);
    }
}
