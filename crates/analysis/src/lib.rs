//! Statistics and a cycle model for a finished kernel, whichever compiler made it.
#![no_std]

extern crate alloc;

mod blocks;
mod cycles;
mod liveness;
mod loops;

pub use blocks::{Block, blocks};
pub use cycles::Cycles;
pub use liveness::live_registers;
pub use tepui_isa::Unit;

use tepui_isa::message::{Kind, SURFACE_STATELESS, SURFACE_STATELESS_COHERENT};
use tepui_isa::{Access, AtInst, DecodeError, Dst, Inst, Kernel, Opcode, Target};

/// What a kernel's code shows. The counts that Mesa also has mean what Mesa's do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// 8, 16 or 32: enough for every channel that obeys the execution mask.
    pub simd: u8,
    /// All but `nop`.
    pub instructions: u32,
    /// Messages other than spills and fills.
    pub sends: u32,
    pub loops: u32,
    /// Messages that write the thread's scratch space.
    pub spills: u32,
    /// Messages that read it.
    pub fills: u32,
    /// General registers that some instruction names.
    pub registers: u32,
    /// Instructions that compute something, unlike moves, messages and jumps.
    pub arithmetic: u32,
    /// Those of them that compute in 16 bits.
    pub arithmetic_16: u32,
    pub cycles: Cycles,
    /// Instructions with a reserved type, which no GPU runs.
    pub mistyped: u32,
}

/// The statistics of a kernel's machine code.
///
/// Compilers have been seen to leave a reserved type where the target lacks the one that they meant. Each such
/// instruction counts as a move.
pub fn analyze(target: Target, code: &[u8]) -> Result<Statistics, AtInst<DecodeError>> {
    let mut mistyped = 0;
    let kernel = Kernel::decode_or(target, code, |at| match at.error {
        DecodeError::Field { field: "type", .. } => {
            mistyped += 1;
            Ok(Inst::new(Opcode::Mov, 1, Dst::NULL, &[]).unmasked())
        }
        _ => Err(at),
    })?;
    Ok(Statistics { mistyped, ..Statistics::of(target, &kernel) })
}

impl Statistics {
    /// The statistics of decoded instructions.
    pub fn of(target: Target, kernel: &Kernel) -> Self {
        let loops = loops::find(kernel);
        let cycles = cycles::estimate(target, kernel, &loops);
        let mut this = Self { simd: 8, loops: loops.len() as u32, cycles, ..Self::default() };
        let mut named = 0;
        for (index, inst) in kernel.insts.iter().enumerate().filter(|(_, inst)| inst.op != Opcode::Nop) {
            this.instructions += 1;
            if !inst.no_mask {
                this.simd = this.simd.max((inst.group + inst.exec_size).next_power_of_two().min(32));
            }
            if inst.op.is_send() {
                *this.counter_of(kernel.message(index).and_then(Result::ok).map(|message| message.kind)) += 1;
            } else if inst.op.has_dst() && inst.op != Opcode::Mov {
                this.arithmetic += 1;
                this.arithmetic_16 += u32::from(inst.exec_type().size() == 2);
            }
            let access = direct_access(kernel, index);
            named |= access.reads.grf | access.writes.grf;
        }
        Self { registers: named.count_ones(), ..this }
    }

    /// The part of the arithmetic, from 0 to 1, that is 16 bits wide.
    pub fn share_16(&self) -> f64 {
        f64::from(self.arithmetic_16) / f64::from(self.arithmetic.max(1))
    }

    /// Only scratch space is reached through 32-bit stateless addresses.
    fn counter_of(&mut self, kind: Option<Kind>) -> &mut u32 {
        let scratch_write = match kind {
            Some(Kind::Scratch { write, .. }) => Some(write),
            Some(
                Kind::OwordBlock { surface, write, .. }
                | Kind::DwordScattered { surface, write, .. }
                | Kind::ByteScattered { surface, write, .. }
                | Kind::Untyped { surface, write, .. },
            ) if matches!(surface, SURFACE_STATELESS | SURFACE_STATELESS_COHERENT) => Some(write),
            _ => None,
        };
        match scratch_write {
            Some(true) => &mut self.spills,
            Some(false) => &mut self.fills,
            None => &mut self.sends,
        }
    }
}

/// The registers that instruction `index` is known to use: not those that it reaches through `a0`.
fn direct_access(kernel: &Kernel, index: usize) -> Access {
    let inst: &Inst = &kernel.insts[index];
    match kernel.message(index) {
        Some(Ok(message)) => Access::of_send(inst, message.lengths),
        _ => Access::of_named(inst),
    }
}
