//! Steers values to where a message will want them, so that payloads need no copies.

use super::file::{RegisterFile, Set, run};
use crate::mir::{Code, Part, VReg, VRegMap, total_registers};
use alloc::vec::Vec;

/// One of the two runs of a payload.
struct Window {
    length: u8,
    first: Option<u8>,
}

pub struct Hints {
    /// Two for each message.
    windows: Vec<Window>,
    /// A window, and an offset in it.
    wish: VRegMap<Option<(u32, u8)>>,
}

/// A message that ends the thread must come from the last registers (Tiger Lake manual, volume 2a, `send`).
pub fn end_of_thread_start(payload: &[Part], file: &RegisterFile) -> u8 {
    file.end - total_registers(payload)
}

impl Hints {
    pub fn new(code: &Code, file: &mut RegisterFile) -> Self {
        let mut hints = Self { windows: Vec::with_capacity(2 * code.sends.len()), wish: VRegMap::new(code, None) };
        for send in &code.sends {
            let payload = &code.parts[send.payload.clone()];
            let mut fixed = send.ends_thread.then(|| end_of_thread_start(payload, file));
            for parts in [&payload[..send.split], &payload[send.split..]] {
                let length = total_registers(parts);
                if let Some(first) = fixed.filter(|_| length > 0 && file.is_plentiful()) {
                    file.promised |= run(first, length);
                }
                if parts.len() > 1 || fixed.is_some() {
                    hints.wish_for(code, parts);
                }
                hints.windows.push(Window { length, first: fixed });
                fixed = fixed.map(|first| first + length);
            }
        }
        hints
    }

    fn wish_for(&mut self, code: &Code, parts: &[Part]) {
        let mut offset = 0;
        for part in parts {
            if let Some(vreg) = part.vreg.filter(|&vreg| code.vregs[vreg].registers() == part.registers) {
                self.wish[vreg].get_or_insert((self.windows.len() as u32, offset));
            }
            offset += part.registers;
        }
    }

    /// Where `vreg` is wanted. The first to ask picks the window, which is then promised.
    pub fn place(&mut self, vreg: VReg, file: &mut RegisterFile) -> Option<u8> {
        let (window, offset) = self.wish[vreg]?;
        let window = &mut self.windows[window as usize];
        if window.first.is_none() {
            let first = file.find_in(window.length, file.available() & !file.promised)?;
            file.promised |= run(first, window.length);
            window.first = Some(first);
        }
        window.first.map(|first| first + offset)
    }

    /// Builds the window of `vreg`, if it has none yet, around the place that it got.
    pub fn anchor(&mut self, vreg: VReg, home: u8, file: &mut RegisterFile) {
        let Some((window, offset)) = self.wish[vreg] else { return };
        let window = &mut self.windows[window as usize];
        let fits = |&first: &u8| file.holds(first, window.length);
        if let Some(first) = home.checked_sub(offset).filter(fits).filter(|_| window.first.is_none()) {
            file.promised |= run(first, window.length);
            window.first = Some(first);
        }
    }

    /// The registers that were promised to a message.
    pub fn promised_to(&self, send: u32) -> Set {
        let windows = self.windows[2 * send as usize..][..2].iter().filter(|window| window.length > 0);
        windows.filter_map(|window| Some(run(window.first?, window.length))).fold(0, |all, set| all | set)
    }
}
