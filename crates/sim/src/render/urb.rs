//! The URB entries that one thread, or one patch's threads, may read and write.

use std::rc::Rc;

use tepui_isa::message::Kind;
use tepui_isa::state::Urb;

use crate::fault::{Result, bail, ensure, fault};
use crate::shared::{Call, Host};
use crate::word::{Lanes, Word, ones};

/// A finished vertex or patch.
pub type Entry = Rc<[Word]>;

/// Handles are made up, and far from zero so that a stray number is not one.
const FIRST_INPUT: u32 = 0x1000;
const FIRST_OUTPUT: u32 = 0x2000;
const HANDLE_MASK: u32 = 0xffff;
/// The most dwords that a message moves for each lane.
const MAX_DWORDS: usize = 8;

/// A word of an entry. Past its end lies what some other thread left there.
pub fn word_of(entry: &[Word], index: usize) -> Word {
    entry.get(index).copied().unwrap_or(Word::UNDEFINED)
}

#[derive(Default)]
pub struct Entries {
    inputs: Vec<Entry>,
    outputs: Vec<Vec<Word>>,
    /// What dword 2 of a barrier message must say, if the stage has a barrier.
    pub barrier: Option<u32>,
    /// The dwords at the start of an output that read as zero until they are written. They stay undefined in the entry.
    pub zeroed_words: usize,
}

impl Entries {
    /// Lends an entry for reading, and returns its handle.
    pub fn input(&mut self, entry: &Entry) -> u32 {
        self.inputs.push(entry.clone());
        FIRST_INPUT + self.inputs.len() as u32 - 1
    }

    /// Allocates an undefined entry, and returns its handle.
    pub fn output(&mut self, words: usize) -> u32 {
        self.outputs.push(vec![Word::UNDEFINED; words]);
        FIRST_OUTPUT + self.outputs.len() as u32 - 1
    }

    /// The outputs, in the order that they were allocated.
    pub fn finish(self) -> impl Iterator<Item = Entry> {
        self.outputs.into_iter().map(Entry::from)
    }

    fn readable(&self, handle: u32) -> Option<&[Word]> {
        let input = self.inputs.get(handle.wrapping_sub(FIRST_INPUT) as usize).map(|entry| &entry[..]);
        input.or(self.outputs.get(handle.wrapping_sub(FIRST_OUTPUT) as usize).map(Vec::as_slice))
    }
}

fn overrun(lane: usize, dword: usize, size: usize) -> crate::Fault {
    fault!(
        "URB overrun: lane {lane} reaches row {} of an entry to which {} gives {} rows",
        dword / 4,
        Urb::NAME,
        size / 4
    )
}

impl Host for Entries {
    fn barrier(&mut self, id: Word) -> Result {
        let Some(expected) = self.barrier else { bail!("this stage has no barrier") };
        ensure!(
            id.defined() == Some(expected),
            "dword 2 of the message must be {expected:#x}: the barrier id and the threads"
        );
        Ok(())
    }

    fn urb(&mut self, call: &mut Call) -> Result {
        let Kind::Urb { write, offset, per_slot, channel_mask } = call.kind() else { bail!("not a URB message") };
        let data = 1 + usize::from(per_slot) + usize::from(channel_mask);
        let (count, spare) = if write {
            (call.sent().saturating_sub(data), call.expected())
        } else {
            (call.expected(), call.sent().abs_diff(data))
        };
        ensure!(
            (1..=MAX_DWORDS).contains(&count) && spare == 0,
            "the message's lengths do not move 1 to {MAX_DWORDS} dwords"
        );
        let mut results = [Lanes::ZERO; MAX_DWORDS];
        for lane in ones(call.lanes) {
            let field = |register: usize, mask: u32, what: &str| {
                call.dword(register, lane)
                    .map(|bits| bits & mask)
                    .defined()
                    .ok_or_else(|| fault!("the {what} of lane {lane} is undefined"))
            };
            let handle = field(0, HANDLE_MASK, "URB handle")?;
            let row = usize::from(offset) + if per_slot { field(1, u32::MAX, "URB offset")? as usize } else { 0 };
            let enabled = if channel_mask { field(data - 1, 0xff << 16, "channel mask")? >> 16 } else { 0xff };
            let positions =
                ones(enabled).take_while(|&position| position < count).map(|position| (position, 4 * row + position));
            if write {
                let entry = self.outputs.get_mut(handle.wrapping_sub(FIRST_OUTPUT) as usize);
                let entry = entry.ok_or_else(|| {
                    fault!("lane {lane} writes through {handle:#x}, which is not one of the thread's output handles")
                })?;
                let size = entry.len();
                for (position, dword) in positions {
                    *entry.get_mut(dword).ok_or_else(|| overrun(lane, dword, size))? =
                        call.dword(data + position, lane);
                }
            } else {
                let entry = self.readable(handle);
                let entry = entry.ok_or_else(|| {
                    fault!("lane {lane} reads through {handle:#x}, which is not one of the thread's handles")
                })?;
                for (position, dword) in positions {
                    let word = *entry.get(dword).ok_or_else(|| overrun(lane, dword, entry.len()))?;
                    let zeroed = handle >= FIRST_OUTPUT && dword < self.zeroed_words && word == Word::UNDEFINED;
                    results[position].set(lane, if zeroed { Word::ZERO } else { word });
                }
            }
        }
        results.iter().enumerate().for_each(|(register, values)| call.reply(register, values, call.lanes));
        Ok(())
    }
}
