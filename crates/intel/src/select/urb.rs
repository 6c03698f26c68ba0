//! Reads and writes of the URB, whose messages move rows of four words for each of eight lanes.

use super::Selector;
use super::message::{Operands, Request};
use super::scopes::Cache;
use super::val::Val;
use crate::Launch;
use crate::interface::{Cell, output};
use crate::lower::{CUT_BITS, VERTEX_COUNT};
use alloc::vec::Vec;
use tepui_ir::{Io, Motion, Op, Stage, Value};
use tepui_isa::message::Kind;
use tepui_isa::{Opcode, Type};

/// The largest row offset that a descriptor holds.
const MOST_ROWS: u32 = 2047;

/// A row of some lane's entry.
#[derive(Clone, Copy, PartialEq)]
pub struct Address {
    pub row: u32,
    /// More rows, which may differ between lanes.
    pub per_lane: Option<Val>,
}

/// Stores to one row that have not been sent yet.
#[derive(Clone, Copy)]
struct Pending {
    address: Address,
    words: [Option<Val>; 4],
}

#[derive(Default)]
pub struct Urb {
    /// The entry that the thread writes, and in tessellation stages the patch that it reads.
    pub output_handle: Option<Val>,
    pub patch_handle: Option<Val>,
    pub invocation: Option<Val>,
    /// By vertex, slot operand and row. Outputs count as vertex `None`.
    rows: Cache<(Option<Value>, Value, u32), [Val; 4]>,
    pending: Vec<Pending>,
    /// For each row of the vertex, how many stores to it are still to come.
    stores_left: Vec<u8>,
}

impl Selector<'_> {
    pub fn address(&mut self, row: u32, more_rows: Value) -> Address {
        let more = self.raw(more_rows);
        match more.bits().map(|more| u64::from(row) + more).filter(|&row| row <= MOST_ROWS.into()) {
            Some(row) => Address { row: row as u32, per_lane: None },
            None => Address { row, per_lane: Some(more) },
        }
    }

    /// A word of the entry that `handle` gives. All four of its row are kept, for as long as `key` says they hold.
    pub fn read_urb(
        &mut self,
        handle: impl FnOnce(&mut Self) -> Val,
        vertex: Option<Value>,
        slot: Value,
        cell: Cell,
    ) -> Val {
        let key = (vertex, slot, cell.row);
        let row = self.urb.rows.find(&key, &self.scopes).unwrap_or_else(|| {
            let (handle, address) = (handle(self), self.address(cell.row, slot));
            let words = [(); 4].map(|()| self.per_lane(Type::UD, 4));
            let parameters: Operands = [Some(handle), address.per_lane].into_iter().filter(Option::is_some).collect();
            let request = Request {
                parameters: &parameters,
                split: 1,
                results: &words.map(Some),
                ..Request::new(self.all_lanes())
            };
            let (offset, per_slot) = (address.row as u16, address.per_lane.is_some());
            self.send(request, |_| Kind::Urb { write: false, offset, per_slot, channel_mask: false });
            self.urb.rows.remember(key, words, self.scopes.current())
        });
        row[usize::from(cell.word)]
    }

    pub fn write_urb(&mut self, address: Address, mask: Option<Val>, words: &[Option<Val>], ends_thread: bool) {
        let mut parameters: Operands =
            [self.urb.output_handle, address.per_lane, mask].into_iter().filter(Option::is_some).collect();
        let split = parameters.len();
        parameters.extend_from_slice(&words[..=words.iter().rposition(Option::is_some).unwrap_or(0)]);
        let (offset, per_slot) = (address.row as u16, address.per_lane.is_some());
        let request = Request { parameters: &parameters, split, ends_thread, ..Request::new(self.all_lanes()) };
        self.send(request, |_| Kind::Urb { write: true, offset, per_slot, channel_mask: mask.is_some() });
    }

    pub fn count_stores(&mut self) {
        self.urb.stores_left = alloc::vec![0; self.job.interface.output.rows() as usize + 1];
        for io in self.func.body.iter().filter_map(|&value| output(self.func[value].op)) {
            self.job.interface.output.cell(io).inspect(|cell| self.urb.stores_left[cell.row as usize] += 1);
        }
    }

    pub fn store_output(&mut self, io: Io, args: &[Value]) {
        let interface = self.job.interface;
        let (cell, first_row) = match self.job.launch {
            Launch::TessControl(_) => (interface.patch.cell(io), 0),
            Launch::Geometry(_) if io.slot == CUT_BITS => return self.store_cut_bits(args[1], args[2]),
            Launch::Geometry(_) if io.slot == VERTEX_COUNT => {
                self.flush_rows(|_| true, false);
                let count = self.raw(args[2]);
                return self.write_urb(Address { row: 0, per_lane: None }, None, &[Some(count)], true);
            }
            Launch::Geometry(launch) => (interface.output.cell(io), 2 + 2 * launch.control_data_row_pairs),
            _ => (interface.output.cell(io), 0),
        };
        let Some(cell) = cell else { return };
        let (address, word) = (self.address(first_row + cell.row, args[1]), self.parameter(args[2]));
        // Stores to a patch can overlap, and must keep their order.
        if self.urb.pending.last().is_some_and(|last| last.address.per_lane != address.per_lane) {
            self.flush_rows(|_| true, false);
        }
        let index = self.urb.pending.iter().position(|pending| pending.address == address).unwrap_or_else(|| {
            // The hardware reads all of a vertex's header.
            let filler = (cell.row == 0 && self.stage() != Stage::TessControl).then_some(Val::dword(0));
            self.urb.pending.push(Pending { address, words: [filler; 4] });
            self.urb.pending.len() - 1
        });
        let held = &mut self.urb.pending[index].words[usize::from(cell.word)];
        *held = word.or(*held);
        if matches!(self.stage(), Stage::Vertex | Stage::TessEval) {
            self.flush_finished_rows(cell.row);
        }
    }

    /// Frees the registers of two rows once both are complete. The last rows wait to end the thread.
    fn flush_finished_rows(&mut self, stored: u32) {
        self.urb.stores_left[stored as usize] -= 1;
        let first = u32::from(!self.job.interface.output.has_header());
        let start = stored - (stored - first) % 2;
        let left = &self.urb.stores_left;
        if left[start as usize..].iter().take(2).all(|&count| count == 0) && left.iter().any(|&count| count > 0) {
            self.flush_rows(|row| row == start || row == start + 1, false);
        }
    }

    fn store_cut_bits(&mut self, word: Value, bits: Value) {
        self.flush_rows(|_| true, false);
        let (word, bits) = (self.raw(word), Some(self.raw(bits)));
        let mut address = Address { row: 2, per_lane: None };
        if word.bits() == Some(0) && self.job.shader.modes.geometry.max_vertices <= 32 {
            return self.write_urb(address, None, &[bits], false);
        }
        let word = self.in_register(word);
        address.per_lane = Some(self.compute(Opcode::Shr, Type::UD, &[word, Val::dword(2)]));
        let (within, first) =
            (self.compute(Opcode::And, Type::UD, &[word, Val::dword(3)]), self.in_register(Val::dword(1 << 16)));
        let mask = self.compute(Opcode::Shl, Type::UD, &[first, within]);
        self.write_urb(address, Some(mask), &[bits; 4], false);
    }

    /// Sends what is pending, and forgets outputs that were read, where `op` could tell the difference.
    pub fn flush_stores_before(&mut self, op: Op) {
        if !matches!(self.stage(), Stage::TessControl | Stage::Geometry) {
            return;
        }
        let is_bracket = op.motion() == Motion::Structure;
        if is_bracket || matches!(op, Op::LoadOutput(_) | Op::Barrier(_)) {
            self.flush_rows(|_| true, false);
        }
        if self.stage() == Stage::TessControl && (is_bracket || matches!(op, Op::StoreOutput(_) | Op::Barrier(_))) {
            self.urb.rows.retain(|key| key.0.is_some());
        }
    }

    /// Sends the pending rows that `is_due` picks, two neighbours at a time. Says whether there were any.
    pub fn flush_rows(&mut self, is_due: impl Fn(u32) -> bool, ends_thread: bool) -> bool {
        if self.urb.pending.is_empty() {
            return false;
        }
        let mut due: Vec<Pending> = self.urb.pending.extract_if(.., |pending| is_due(pending.address.row)).collect();
        due.sort_by_key(|pending| pending.address.row);
        let keeps_other_words = self.stage() == Stage::TessControl;
        let mut rest = &due[..];
        while let [first, others @ ..] = rest {
            let second = others.first().filter(|next| next.address.row == first.address.row + 1);
            let words: Operands =
                first.words.into_iter().chain(second.into_iter().flat_map(|next| next.words)).collect();
            rest = &others[usize::from(second.is_some())..];
            let mask: u32 = words.iter().enumerate().map(|(index, word)| u32::from(word.is_some()) << index).sum();
            let has_holes = !(mask + 1).is_power_of_two() || !mask.count_ones().is_multiple_of(4) || mask == 0;
            let mask = (keeps_other_words && has_holes).then(|| Val::dword(mask << 16));
            self.write_urb(first.address, mask, &words, ends_thread && rest.is_empty());
        }
        !due.is_empty()
    }
}
