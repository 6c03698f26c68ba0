//! Moves registers to and from scratch space, by OWord block messages (Tiger Lake manual, volume 2d, `MH_A32_GO`).
//!
//! Their header is `r0` with the offset in dword 2. Without split sends the data must follow it, so the last
//! registers are kept for a copy of both.

use alloc::vec::Vec;
use tepui_isa::message::{BlockSize, Kind, Message, SURFACE_STATELESS};
use tepui_isa::{Dst, GRF_COUNT, Inst, Opcode, Src, Target, Type};

const STAGED_REGISTERS: u8 = 2;

#[derive(Clone, Copy)]
pub struct Scratch {
    /// The header's register, if it is not `r0`.
    staging: Option<u8>,
}

/// One or two.
pub fn copy_registers(from: u8, to: u8, length: u8) -> Inst {
    let (dst, src) = (Dst::grf(to, 0, Type::UD, 1), Src::strided(from, 0, Type::UD, 1, 8 * length));
    Inst::new(Opcode::Mov, 8 * length, dst, &[src]).unmasked()
}

impl Scratch {
    pub fn new(target: Target) -> Self {
        Self { staging: (!target.has_split_send()).then_some(GRF_COUNT as u8 - 1 - STAGED_REGISTERS) }
    }

    pub fn usable_registers(self) -> u8 {
        self.staging.unwrap_or(GRF_COUNT as u8)
    }

    pub fn longest_write(self) -> u8 {
        self.staging.map_or(4, |_| STAGED_REGISTERS)
    }

    pub fn prologue(self) -> Option<Inst> {
        self.staging.map(|header| copy_registers(0, header, 1))
    }

    pub fn read(self, slot: u32, first: u8, length: u8, out: &mut Vec<Inst>) {
        let message = Message::new(block(false, length), true, 1, 0, length);
        self.send(slot, message, Dst::grf(first, 0, Type::UD, 1), None, out);
    }

    pub fn write(self, slot: u32, first: u8, length: u8, out: &mut Vec<Inst>) {
        out.extend(self.staging.map(|header| copy_registers(first, header + 1, length)));
        let (staged, second) = if self.staging.is_some() { (length, None) } else { (0, Some(first)) };
        let message = Message::new(block(true, length), true, 1 + staged, length - staged, 0);
        self.send(slot, message, Dst::NULL, second, out);
    }

    fn send(self, slot: u32, message: Message, dst: Dst, second: Option<u8>, out: &mut Vec<Inst>) {
        let header = self.staging.unwrap_or(0);
        let offset = Src::imm(Type::UD, (slot / 16).into());
        out.push(Inst::new(Opcode::Mov, 1, Dst::grf(header, 8, Type::UD, 1), &[offset]).unmasked());
        let is_one_register = matches!(message.kind, Kind::OwordBlock { size: BlockSize::Two, .. });
        let lanes = if is_one_register { 8 } else { 16 };
        out.push(Inst::send(lanes, dst, header, second, message.send_info(false)).unmasked());
    }
}

fn block(write: bool, registers: u8) -> Kind {
    let size = [BlockSize::Two, BlockSize::Four, BlockSize::Eight][registers.ilog2() as usize];
    Kind::OwordBlock { surface: SURFACE_STATELESS, write, size, unaligned: false, constant: false }
}
