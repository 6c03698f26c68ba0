//! Allocates a message: its payload must lie in at most two runs of registers, and its response in one.

use super::check::Event;
use super::file::{ALL, Set, run};
use super::hints::end_of_thread_start;
use super::scan::Scan;
use crate::mir::{Mir, Part, total_registers};
use crate::{Error, indirect};
use smallvec::SmallVec;
use tepui_isa::message::{Kind, Message};
use tepui_isa::{Desc, Dst, Inst, Opcode, Reg, Src, Type};

const END_OF_THREAD_REGISTERS: Set = ALL << 112;
/// The last register must not receive a response that overlaps its payload (Broadwell manual, volume 7, `send`).
const LAST_REGISTER: Set = 1 << 127;

#[derive(Clone, Copy, Default)]
struct Run {
    first: u8,
    length: u8,
}

impl Run {
    fn set(self) -> Set {
        if self.length == 0 { 0 } else { run(self.first, self.length) }
    }
}

/// Each part with its offset in the run.
fn with_offsets(parts: &[Part]) -> impl Iterator<Item = (u8, Part)> {
    parts.iter().scan(0, |offset, &part| Some((core::mem::replace(offset, *offset + part.registers), part)))
}

impl Scan<'_> {
    pub fn send(&mut self, mir: &Mir, index: u32) -> Result<(), Error> {
        let code = self.code;
        let (send, payload, response) = (&code.sends[index as usize], code.payload(index), code.response(index));
        self.file.promised &= !self.hints.promised_to(index);
        let runs = match self.as_it_lies(payload, send.ends_thread) {
            Some(runs) => runs,
            None if send.ends_thread => self.gather_last_payload(payload),
            None => {
                let first = self.gather_run(&payload[..send.split], 0)?;
                self.file.locked |= first.set();
                [first, self.gather_run(&payload[send.split..], first.set())?]
            }
        };
        let [first, second] = if runs[0].length == 0 { [runs[1], runs[0]] } else { runs };
        self.file.locked |= first.set() | second.set();
        for vreg in payload.iter().filter_map(|part| part.vreg) {
            self.states[vreg].last_touched = self.position;
        }
        let sources = self.read_sources(mir)?;
        let written = self.place_response(payload, response)?;

        let message = Message::new(send.kind, send.header, first.length, second.length, total_registers(response));
        let info = message.send_info(send.ends_thread);
        if let (Some(_), Desc::Imm(desc)) = (mir.src[0], info.desc) {
            self.record_reads(mir);
            let address = Dst::new(Reg::Address, 0, Type::UD, 1);
            self.out.push(
                Inst::new(Opcode::Add, 1, address, &[sources.src[0], Src::imm(Type::UD, desc.into())]).unmasked(),
            );
        }
        self.record_payload(payload, first, second);
        let dst = written.map_or(Dst::NULL, |first| Dst::grf(first, 0, Type::UD, 1));
        let built = Inst::send(mir.inst.exec_size, dst, first.first, (second.length > 0).then_some(second.first), info);
        let built = if mir.src[0].is_some() { indirect::through_address(built) } else { built };
        // Pixels are written in the order of their primitives.
        let op = match (send.kind, built.op) {
            (Kind::RenderTargetWrite { .. }, Opcode::Send) => Opcode::Sendc,
            (Kind::RenderTargetWrite { .. }, _) => Opcode::Sendsc,
            (_, op) => op,
        };
        let (inst, first) = (Inst { op, dst, src: built.src, detail: built.detail, ..mir.inst }, written.unwrap_or(0));
        let strays = self.receive(response, first);
        self.out.push(inst);
        for (offset, part) in strays {
            self.file.locked |= run(first, total_registers(response));
            self.deliver(part, first + offset, &inst)?;
        }
        Ok(())
    }

    fn home_of(&self, part: Part) -> Option<u8> {
        Some(self.states[part.vreg?].home? + part.skip)
    }

    /// The longest start of `parts` that lies in one run: how many parts that is, and the run.
    fn leading_run(&self, parts: &[Part], if_empty: u8) -> (usize, Run) {
        let (mut first, mut length, mut count) = (None, 0, 0);
        for &part in parts {
            let start = self.home_of(part).and_then(|home| home.checked_sub(length));
            let fits = self.file.holds(first.or(start).unwrap_or(0), length + part.registers);
            if !fits || part.vreg.is_some() && (start.is_none() || first.is_some_and(|_| first != start)) {
                break;
            }
            (first, length, count) = (first.or(start), length + part.registers, count + 1);
        }
        (count, Run { first: first.unwrap_or(if_empty), length })
    }

    fn as_it_lies(&self, payload: &[Part], ends_thread: bool) -> Option<[Run; 2]> {
        let anywhere = end_of_thread_start(payload, &self.file);
        let (count, first) = self.leading_run(payload, anywhere);
        let (rest, second) = self.leading_run(&payload[count..], anywhere);
        let allowed = if ends_thread { END_OF_THREAD_REGISTERS } else { ALL };
        let is_legal = first.set() & second.set() == 0 && (first.set() | second.set()) & !allowed == 0;
        let may_split = self.target.has_split_send() || rest == 0;
        (count + rest == payload.len() && is_legal && may_split).then_some([first, second])
    }

    /// Puts `parts` into one run apart from `taken`, with as few copies as may be.
    fn gather_run(&mut self, parts: &[Part], taken: Set) -> Result<Run, Error> {
        let length = total_registers(parts);
        if length == 0 {
            return Ok(Run::default());
        }
        let missing = |first: u8| {
            let (mut copies, mut needed) = (0, 0);
            for (offset, part) in with_offsets(parts).filter(|(_, part)| part.vreg.is_some()) {
                if self.home_of(part) != Some(first + offset) {
                    (copies, needed) = (copies + 1, needed | run(first + offset, part.registers));
                }
            }
            let is_apart = run(first, length) & taken == 0;
            (is_apart && needed & !self.file.available() == 0).then_some((copies, first))
        };
        let anchors = with_offsets(parts).filter_map(|(offset, part)| self.home_of(part)?.checked_sub(offset));
        let best = anchors.filter(|&first| self.file.holds(first, length)).filter_map(missing).min();
        let first = match best {
            Some((_, first)) => first,
            None => self.room(length, ALL)?,
        };
        self.copy_parts(parts, first);
        Ok(Run { first, length })
    }

    fn gather_last_payload(&mut self, payload: &[Part]) -> [Run; 2] {
        let whole = Run { first: end_of_thread_start(payload, &self.file), length: total_registers(payload) };
        self.file.locked |= whole.set();
        for (offset, part) in with_offsets(payload) {
            if part.vreg.is_some() && self.home_of(part) != Some(whole.first + offset) {
                self.vacate(run(whole.first + offset, part.registers));
            }
        }
        self.copy_parts(payload, whole.first);
        [whole, Run::default()]
    }

    fn copy_parts(&mut self, parts: &[Part], first: u8) {
        for (offset, part) in with_offsets(parts) {
            let Some(vreg) = part.vreg else { continue };
            self.states[vreg].last_touched = self.position;
            match self.home_of(part) {
                Some(home) if home == first + offset => {}
                Some(home) => self.copy(home, first + offset, part.registers),
                None => self.fill(vreg, part.skip, first + offset, part.registers),
            }
        }
    }

    fn record_payload(&mut self, payload: &[Part], first: Run, second: Run) {
        for (offset, part) in with_offsets(payload) {
            let start =
                if offset < first.length { first.first + offset } else { second.first + (offset - first.length) };
            if let Some(vreg) = part.vreg {
                self.record(|| Event::Read { vreg, skip: part.skip, first: start, length: part.registers });
            }
        }
    }

    /// The first register of the response.
    fn place_response(&mut self, payload: &[Part], response: &[Part]) -> Result<Option<u8>, Error> {
        let length = total_registers(response);
        match *response {
            [] => return Ok(None),
            [Part { vreg: Some(vreg), skip, .. }] if self.states[vreg].born || self.size(vreg) > length => {
                let is_new = !self.states[vreg].born;
                let first = self.bring(vreg)?;
                if is_new {
                    self.record(|| Event::Arrive { vreg, first });
                }
                return Ok(Some(first + skip));
            }
            _ => {}
        }
        if let Some(first) = self.around_living_parts(response) {
            return Ok(Some(first));
        }
        let wished = with_offsets(response)
            .find_map(|(offset, part)| self.hints.place(part.vreg?, &mut self.file)?.checked_sub(offset));
        let fits = |&first: &u8| self.file.holds(first, length);
        let dying = payload.iter().filter_map(|part| part.vreg).filter(|&vreg| self.dies_here(vreg));
        let dying = dying.fold(0, |all, vreg| all | self.registers_of(vreg));
        // The payload has been read before the response arrives.
        let reusable = (self.file.free | dying) & !LAST_REGISTER | self.file.available();
        let first = wished.filter(fits).filter(|&first| run(first, length) & !reusable == 0);
        let first = first.or_else(|| if self.file.is_plentiful() { self.file.find(length, ALL) } else { None });
        let first = first.or_else(|| self.file.find_in(length, reusable & !self.file.promised & !LAST_REGISTER));
        let first = match first
            .filter(|&first| run(first, length) & LAST_REGISTER == 0 || run(first, length) & self.file.locked == 0)
        {
            Some(first) => first,
            None => self.room(length, ALL)?,
        };
        payload.iter().filter_map(|part| part.vreg).for_each(|vreg| self.release_if_dead(vreg));
        Ok(Some(first))
    }

    /// The run in which the parts that share a register with a phi already lie, if the others have room there.
    fn around_living_parts(&self, response: &[Part]) -> Option<u8> {
        let first = with_offsets(response).find_map(|(offset, part)| self.home_of(part)?.checked_sub(offset))?;
        let has_room = |(offset, part): (u8, Part)| match part.vreg.filter(|&vreg| self.states[vreg].born) {
            Some(_) => self.home_of(part) == Some(first + offset),
            None => run(first + offset, part.registers) & !self.file.available() == 0,
        };
        let fits = self.file.holds(first, total_registers(response));
        (fits && with_offsets(response).all(has_room)).then_some(first)
    }

    /// Returns the parts that live elsewhere, with their offsets.
    fn receive(&mut self, response: &[Part], start: u8) -> SmallVec<[(u8, Part); 4]> {
        let mut strays = SmallVec::new();
        for (offset, part) in with_offsets(response) {
            let is_new = part.vreg.is_some_and(|vreg| !self.states[vreg].born);
            let Some(vreg) = part.vreg.filter(|_| is_new || self.home_of(part) == Some(start + offset)) else {
                self.record(|| Event::Clobber { first: start + offset, length: part.registers });
                strays.extend(part.vreg.map(|_| (offset, part)));
                continue;
            };
            let first = start + offset - part.skip;
            if is_new {
                self.place(vreg, first);
                self.hints.anchor(vreg, first, &mut self.file);
            }
            self.states[vreg].last_touched = self.position;
            self.record(|| Event::Write { vreg, first, is_new });
            self.spills.note_write(vreg, first, self.out.len() + 1, self.position);
        }
        strays
    }

    /// Moves the lanes that `send` wrote at `from` to where their value lives.
    fn deliver(&mut self, part: Part, from: u8, send: &Inst) -> Result<(), Error> {
        let Some(vreg) = part.vreg else { return Ok(()) };
        let first = self.bring(vreg)?;
        self.record(|| Event::Write { vreg, first, is_new: false });
        let (dst, src) = (Dst::grf(first, 0, Type::UD, 1), Src::strided(from, 0, Type::UD, 1, send.exec_size));
        self.out.push(Inst { group: send.group, ..Inst::new(Opcode::Mov, send.exec_size, dst, &[src]) });
        self.spills.note_write(vreg, first, self.out.len(), self.position);
        Ok(())
    }
}
