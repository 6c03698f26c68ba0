//! The walk over the instructions: places each value at its first write, and rewrites operands.

use super::Allocated;
use super::check::Event;
use super::file::{ALL, RegisterFile, Set, members, run};
use super::hints::Hints;
use super::lives::Lives;
use super::scratch::Scratch;
use super::spill::Spills;
use crate::mir::{Code, Form, LOOP_START, Mir, VReg, VRegMap};
use crate::{Error, Options};
use alloc::vec::Vec;
use tepui_isa::{Dst, GRF_BYTES, Inst, Opcode, Reg, Region, Src, Target, Type};

/// Up to this pressure, registers are handed out in rotation rather than packed tightly.
const PLENTIFUL: u32 = 88;

#[derive(Clone, Copy, Default)]
pub struct State {
    pub home: Option<u8>,
    /// Whether it has been written or declared. If so, and it has no home, it is in scratch space.
    pub born: bool,
    /// The position at which it got its home, and whether that was by a fill.
    pub placed_at: u32,
    pub filled: bool,
    pub last_touched: u32,
}

pub struct OpenLoop {
    pub start: u32,
    pub end: u32,
    /// What the top of the loop expects in registers, and has been evicted since.
    pub to_restore: Vec<(VReg, u8)>,
}

pub struct Scan<'a> {
    pub target: Target,
    pub scratch: Scratch,
    pub code: &'a Code,
    pub lives: &'a Lives,
    pub file: RegisterFile,
    pub hints: Hints,
    pub states: VRegMap<State>,
    pub spills: Spills,
    pub position: u32,
    /// The positions at which the open arms and loops start.
    pub arms: Vec<u32>,
    pub loops: Vec<OpenLoop>,
    pub out: Vec<Inst>,
    /// For the checker, with the index of the instruction that each belongs to.
    pub events: Option<Vec<(usize, Event)>>,
    permanent: Set,
    loops_seen: usize,
}

impl<'a> Scan<'a> {
    pub fn new(code: &'a Code, lives: &'a Lives, peak_registers: u32, scratch_start: u32, options: &Options) -> Self {
        let scratch = Scratch::new(options.target);
        let mut file = RegisterFile::new(scratch.usable_registers(), peak_registers <= PLENTIFUL);
        Self {
            target: options.target,
            scratch,
            code,
            lives,
            hints: Hints::new(code, &mut file),
            file,
            states: VRegMap::new(code, State::default()),
            spills: Spills::new(code, scratch_start),
            position: 0,
            arms: Vec::new(),
            loops: Vec::new(),
            out: Vec::with_capacity(code.insts.len() + code.insts.len() / 4 + 8),
            events: options.verify.then(Vec::new),
            permanent: 0,
            loops_seen: 0,
        }
    }

    pub fn run(&mut self) -> Result<(), Error> {
        self.receive_payload();
        let code = self.code;
        for (position, mir) in (1..).zip(&code.insts) {
            self.position = position;
            self.file.locked = self.permanent;
            if position as usize == code.prologue + 1 {
                self.spills.end_prologue(self.out.len());
            }
            match mir.form {
                _ if mir.is_control_flow() => self.control_flow(mir.inst),
                Form::Send(send) => self.send(mir, send)?,
                Form::Declare => self.declare(mir)?,
                _ => self.instruction(mir)?,
            }
            code.operands(mir, |vreg| self.release_if_dead(vreg));
        }
        Ok(())
    }

    pub fn finish(mut self) -> (Allocated, Vec<(usize, Event)>) {
        self.insert_stores();
        let scratch_bytes = self.spills.scratch_bytes();
        (Allocated { insts: self.out, scratch_bytes }, self.events.unwrap_or_default())
    }

    fn receive_payload(&mut self) {
        for (vreg, info) in self.code.vregs.iter().filter(|(vreg, _)| self.lives.of[*vreg].is_used()) {
            if let Some(first) = info.arrives_in {
                self.place(vreg, first);
                self.record(|| Event::Arrive { vreg, first });
                self.spills.note_write(vreg, first, 0, 0);
            }
        }
        self.permanent =
            self.code.permanent.iter().fold(self.file.reserved(), |all, &vreg| all | self.registers_of(vreg));
    }

    /// Tells the checker about the next instruction.
    pub fn record(&mut self, event: impl FnOnce() -> Event) {
        if let Some(events) = &mut self.events {
            events.push((self.out.len(), event()));
        }
    }

    pub fn size(&self, vreg: VReg) -> u8 {
        self.code.vregs[vreg].registers()
    }

    pub fn registers_of(&self, vreg: VReg) -> Set {
        self.states[vreg].home.map_or(0, |first| run(first, self.size(vreg)))
    }

    pub fn place(&mut self, vreg: VReg, first: u8) {
        self.file.take(vreg, first, self.size(vreg));
        let state = &mut self.states[vreg];
        *state = State { home: Some(first), born: true, placed_at: self.position, filled: state.born, ..*state };
    }

    pub fn release(&mut self, vreg: VReg) {
        if let Some(first) = self.states[vreg].home.take() {
            self.file.release(first, self.size(vreg));
        }
    }

    pub fn dies_here(&self, vreg: VReg) -> bool {
        self.lives.of[vreg].end <= self.position
    }

    pub fn release_if_dead(&mut self, vreg: VReg) {
        if self.dies_here(vreg) {
            self.release(vreg);
        }
    }

    /// Keeps `vreg` where it is for the current instruction, and says where that is.
    pub fn lock(&mut self, vreg: VReg) -> Option<u8> {
        self.file.locked |= self.registers_of(vreg);
        self.states[vreg].last_touched = self.position;
        self.states[vreg].home
    }

    /// Brings `vreg` into registers, or gives it its first, and locks it.
    pub fn bring(&mut self, vreg: VReg) -> Result<u8, Error> {
        if let Some(first) = self.lock(vreg) {
            return Ok(first);
        }
        let size = self.size(vreg);
        let first = match self.wished(vreg, self.file.available()) {
            Some(first) => first,
            None => self.room(size, ALL)?,
        };
        if self.states[vreg].born {
            self.fill(vreg, 0, first, size);
        }
        self.place(vreg, first);
        self.lock(vreg);
        Ok(first)
    }

    /// The place where `vreg` is wanted, if that is `open`.
    fn wished(&mut self, vreg: VReg, open: Set) -> Option<u8> {
        let first =
            if self.states[vreg].born { self.expected_by_loop(vreg) } else { self.hints.place(vreg, &mut self.file) };
        first.filter(|&first| run(first, self.size(vreg)) & !open == 0)
    }

    fn declare(&mut self, mir: &Mir) -> Result<(), Error> {
        if let Some(vreg) = mir.dst.filter(|&vreg| !self.states[vreg].born) {
            let first = self.bring(vreg)?;
            self.record(|| Event::Arrive { vreg, first });
        }
        Ok(())
    }

    /// Brings in the sources of `mir`, and returns its instruction with their registers.
    pub fn read_sources(&mut self, mir: &Mir) -> Result<Inst, Error> {
        let mut inst = mir.inst;
        for &vreg in mir.src.iter().chain([&mir.dst]).flatten() {
            self.file.locked |= self.registers_of(vreg);
        }
        for (src, vreg) in inst.src.iter_mut().zip(mir.src) {
            if let Some(vreg) = vreg {
                src.reg = displace(src.reg, self.bring(vreg)?);
            }
        }
        Ok(inst)
    }

    pub fn record_reads(&mut self, mir: &Mir) {
        for &vreg in mir.src.iter().flatten() {
            let (first, length) = (self.states[vreg].home.unwrap_or(0), self.size(vreg));
            self.record(|| Event::Read { vreg, skip: 0, first, length });
        }
    }

    fn instruction(&mut self, mir: &Mir) -> Result<(), Error> {
        let mut inst = self.read_sources(mir)?;
        let Some(vreg) = mir.dst else {
            self.record_reads(mir);
            self.out.push(inst);
            return Ok(());
        };
        let is_new = !self.states[vreg].born;
        let inherited = if is_new { self.heir_of(mir, vreg) } else { None };
        let first = match inherited {
            Some((_, first)) => first,
            None => self.bring(vreg)?,
        };
        self.record_reads(mir);
        if let Some((source, first)) = inherited {
            self.release(source);
            self.place(vreg, first);
            self.lock(vreg);
        }
        inst.dst.reg = displace(inst.dst.reg, first);
        self.record(|| Event::Write { vreg, first, is_new });
        if mir.form == Form::Gather {
            self.gather(inst)
        } else {
            self.out.push(inst)
        }
        self.spills.note_write(vreg, first, self.out.len(), self.position);
        Ok(())
    }

    /// A source that dies here and whose registers `vreg` had best take over.
    fn heir_of(&mut self, mir: &Mir, vreg: VReg) -> Option<(VReg, u8)> {
        let size = self.size(vreg);
        let can_inherit = |source: &VReg| {
            self.dies_here(*source)
                && self.size(*source) == size
                && (0..3).all(|index| mir.src[index] != Some(*source) || mir.may_overwrite(index))
        };
        let dying = mir.src.map(|source| source.filter(can_inherit).and_then(|it| Some((it, self.states[it].home?))));
        let mut dying = dying.into_iter().flatten().peekable();
        dying.peek()?;
        let wish = self.hints.place(vreg, &mut self.file);
        let wish_is_free = wish.is_some_and(|first| run(first, size) & !self.file.available() == 0);
        // Where it lies is as good a place as any for the scheduler too: the instruction depends on that source anyway.
        let is_good = |&(_, first): &(VReg, u8)| !wish_is_free && run(first, size) & self.file.promised == 0;
        dying.clone().find(|source| wish == Some(source.1)).or_else(|| dying.find(is_good))
    }

    /// Expands [`Form::Gather`]: `a0` takes the addresses of eight lanes at a time, or of 16 if they read dwords.
    fn gather(&mut self, inst: Inst) {
        let [table, offsets, _] = inst.src;
        let Reg::Grf(register) = table.reg else { return };
        let start = Src::imm(Type::UW, u64::from(register) * u64::from(GRF_BYTES) + u64::from(table.offset));
        let address = Dst::new(Reg::Address, 0, Type::UW, 1);
        let (lanes, region) = match offsets.region.is_scalar() {
            true => (1, Region::SCALAR),
            false => (inst.exec_size, Region::new(Region::ADDRESS_PER_ROW, 1, 0)),
        };
        self.out.push(Inst::new(Opcode::Add, lanes, address, &[offsets, start]).unmasked());
        let element = Src::new(Reg::Indirect { subreg: 0, offset: 0 }, 0, table.ty, region);
        self.out.push(Inst { src: [element, Src::NULL, Src::NULL], ..inst });
    }

    fn control_flow(&mut self, inst: Inst) {
        if matches!(inst.op, Opcode::Else | Opcode::Endif | Opcode::While) {
            self.close_arm(inst.op == Opcode::While);
        }
        if matches!(inst.op, Opcode::If | Opcode::Else | LOOP_START) {
            self.arms.push(self.position);
        }
        if inst.op == LOOP_START {
            let end = self.lives.loops[self.loops_seen].end;
            self.loops.push(OpenLoop { start: self.position, end, to_restore: Vec::new() });
            self.loops_seen += 1;
        }
        self.spills.end_stretch();
        self.out.push(inst);
    }

    /// The thread may have jumped over any part of the arm, so what was filled in it cannot be relied on.
    fn close_arm(&mut self, is_loop: bool) {
        let start = self.arms.pop().unwrap_or(0);
        if is_loop {
            self.restore_for_next_iteration();
        }
        let may_drop = is_loop || self.spills.has_filled();
        for register in members(if may_drop { !self.file.free } else { 0 }) {
            let Some(vreg) = self.file.owner(register) else { continue };
            let state = self.states[vreg];
            // Even if its life ends with the loop, the next iteration fills it again, so its writes must be stored.
            if state.filled && state.placed_at > start && (is_loop || !self.dies_here(vreg)) {
                self.evict(vreg);
            } else {
                self.release_if_dead(vreg);
            }
        }
    }
}

pub fn displace(reg: Reg, first: u8) -> Reg {
    if let Reg::Grf(number) = reg { Reg::Grf(first + number) } else { reg }
}
