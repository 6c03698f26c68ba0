//! Machine instructions on virtual registers: what selection makes and allocation takes.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut, Range};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use tepui_isa::message::Kind;
use tepui_isa::{GRF_BYTES, Inst, Opcode};

/// A virtual register: a scalar, or a run of whole registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "v");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An element for each of up to 16 lanes, written only under the execution mask.
    Lanes,
    /// One value for the whole thread. Several share a register.
    Scalar,
    /// Whole registers that are written without the mask, or together with others.
    Block,
}

#[derive(Clone, Copy, Debug)]
pub struct VRegInfo {
    pub class: Class,
    pub bytes: u16,
    /// The register in which the thread's payload brings it.
    pub arrives_in: Option<u8>,
}

impl VRegInfo {
    pub fn registers(&self) -> u8 {
        u32::from(self.bytes).div_ceil(GRF_BYTES) as u8
    }
}

/// A side table with an entry for each virtual register.
pub struct VRegMap<T>(Vec<T>);

impl<T: Clone> VRegMap<T> {
    pub fn new(code: &Code, initial: T) -> Self {
        Self(alloc::vec![initial; code.vregs.len()])
    }

    /// Covers the virtual registers made since [`Self::new`].
    pub fn grow(&mut self, code: &Code, initial: T) {
        self.0.resize(code.vregs.len(), initial);
    }
}

impl<T> Index<VReg> for VRegMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, vreg: VReg) -> &T {
        &self.0[vreg.index()]
    }
}

impl<T> IndexMut<VReg> for VRegMap<T> {
    #[inline]
    fn index_mut(&mut self, vreg: VReg) -> &mut T {
        &mut self.0[vreg.index()]
    }
}

/// Stands for the top of a loop, which has no instruction of its own, until jumps are linked.
pub const LOOP_START: Opcode = Opcode::Nop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// An index into [`Code::sends`]. Source 0, if any, is a scalar to add to the descriptor.
    Send(u32),
    /// Each lane reads source 0 at the byte offset in source 1.
    Gather,
    /// One of the moves, all made at once, on the edge that the next jump or join stands for.
    PhiCopy,
    /// Follows the join at which its destination gets its value from the `PhiCopy`s.
    Phi,
    /// Keeps a register for its destination from here on, because a loop writes it lane by lane.
    Declare,
}

/// An instruction whose general register numbers count from the start of the virtual registers beside it.
#[derive(Clone, Copy, Debug)]
pub struct Mir {
    pub inst: Inst,
    pub dst: Option<VReg>,
    pub src: [Option<VReg>; 3],
    pub form: Form,
}

impl Mir {
    /// An instruction that names no general register.
    pub const fn bare(inst: Inst) -> Self {
        Self { inst, dst: None, src: [None; 3], form: Form::Plain }
    }

    pub const fn marker(form: Form, dst: VReg) -> Self {
        Self { dst: Some(dst), form, ..Self::bare(Inst::new(Opcode::Mov, 1, tepui_isa::Dst::NULL, &[])) }
    }

    pub fn is_control_flow(&self) -> bool {
        self.inst.op.is_jump() || self.inst.op == LOOP_START
    }

    /// Whether the destination may lie exactly on source `index`: each lane must write only the bytes that it reads,
    /// because an instruction that spans registers runs in parts.
    pub fn may_overwrite(&self, index: usize) -> bool {
        let (inst, src) = (&self.inst, &self.inst.src[index]);
        let pitch = |stride: u8, size: u32| u32::from(stride) * size;
        matches!(self.form, Form::Plain | Form::PhiCopy)
            && (inst.exec_size == 1
                || inst.op != Opcode::Pln
                    && src.reg == inst.dst.reg
                    && src.region.stride(inst.exec_size).map(|stride| pitch(stride, src.ty.size()))
                        == Some(pitch(inst.dst.stride, inst.dst.ty.size())))
    }
}

/// Some registers of a message.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// `None` where the contents do not matter.
    pub vreg: Option<VReg>,
    /// Registers of `vreg` that come before this part.
    pub skip: u8,
    pub registers: u8,
}

impl Part {
    pub const fn gap(registers: u8) -> Self {
        Self { vreg: None, skip: 0, registers }
    }
}

pub fn total_registers(parts: &[Part]) -> u8 {
    parts.iter().map(|part| part.registers).sum()
}

#[derive(Clone, Debug)]
pub struct Send {
    pub kind: Kind,
    pub header: bool,
    pub ends_thread: bool,
    /// Ranges of [`Code::parts`].
    pub payload: Range<usize>,
    pub response: Range<usize>,
    /// How many parts of the payload are best kept apart from the rest.
    pub split: usize,
}

#[derive(Default)]
pub struct Code {
    pub insts: Vec<Mir>,
    pub vregs: PrimaryMap<VReg, VRegInfo>,
    pub sends: Vec<Send>,
    pub parts: Vec<Part>,
    /// Instructions that go before the given position, in order of position.
    pub hoisted: Vec<(usize, Mir)>,
    /// The positions of the `if`s at which lanes can part, in order.
    pub divergent_ifs: Vec<usize>,
    /// Parts of the thread's payload that stay where they are to the end. The first is `r0`.
    pub permanent: Vec<VReg>,
    /// Only this many instructions at the start may read dword 2 of `r0`, which spills overwrite.
    pub prologue: usize,
}

impl Code {
    pub fn vreg(&mut self, class: Class, bytes: u32) -> VReg {
        self.vregs.push(VRegInfo { class, bytes: bytes as u16, arrives_in: None })
    }

    pub fn payload(&self, send: u32) -> &[Part] {
        &self.parts[self.sends[send as usize].payload.clone()]
    }

    pub fn response(&self, send: u32) -> &[Part] {
        &self.parts[self.sends[send as usize].response.clone()]
    }

    /// Visits each virtual register that `mir` reads, then each that it writes.
    #[inline]
    pub fn operands(&self, mir: &Mir, mut visit: impl FnMut(VReg)) {
        mir.src.iter().flatten().for_each(|&vreg| visit(vreg));
        if let Form::Send(send) = mir.form {
            self.payload(send).iter().chain(self.response(send)).filter_map(|part| part.vreg).for_each(visit);
        } else if let Some(vreg) = mir.dst {
            visit(vreg);
        }
    }
}
