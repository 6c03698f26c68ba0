//! Adds the instructions that steer round faults of the hardware at a thread's start and end. Needs the final order.

use crate::Simd;
use crate::mir::LOOP_START;
use alloc::vec::Vec;
use tepui_isa::{Access, Dst, Erratum, Inst, Opcode, Reg, Region, Regs, Src, Target, Type};

pub fn steer_round(insts: &mut Vec<Inst>, target: Target, simd: Simd) {
    if target.has_erratum(Erratum::EmptyFirstInstruction) && may_lack_lanes(&insts[0], simd) {
        let first = Inst { tag: insts[0].tag, ..read(Src::imm(Type::UD, 0)) };
        insts.insert(0, first);
    }
    if target.has_erratum(Erratum::AccumulatorAtEnd) && insts.iter().any(|inst| inst.acc_write) {
        let clear = Inst::new(Opcode::Mov, 16, Dst::new(Reg::Acc(0), 0, Type::F, 1), &[Src::imm(Type::F, 0)]);
        add_before_end(insts, clear.unmasked());
    }
    if target.has_erratum(Erratum::UnreadFlagAtEnd) {
        let unread = unread_flag_bytes(insts);
        for flag in (0..2).filter(|flag| unread >> (4 * flag) & 0xf != 0) {
            add_before_end(insts, read(Src::new(Reg::Flag(flag), 0, Type::UD, Region::SCALAR)));
        }
    }
}

fn may_lack_lanes(inst: &Inst, simd: Simd) -> bool {
    inst.op == LOOP_START || !inst.no_mask && inst.exec_size < simd as u8
}

/// An instruction that always runs, and changes nothing.
fn read(source: Src) -> Inst {
    Inst::new(Opcode::Mov, 1, Dst::null(Type::UD), &[source]).unmasked()
}

fn add_before_end(insts: &mut Vec<Inst>, inst: Inst) {
    let end = insts.len() - 1;
    insts.insert(end, Inst { tag: insts[end].tag, ..inst });
}

/// Those that some path writes last. A read counts only if no jump can pass it by after the write.
fn unread_flag_bytes(insts: &[Inst]) -> u16 {
    let (mut before_jumps, mut since_jump, mut depth, mut has_halted) = (0, 0, 0, false);
    let names_flag = |reg| matches!(reg, Reg::Flag(_));
    for inst in insts {
        if inst.predicate.is_some() || inst.cond.is_some() || names_flag(inst.dst.reg) || names_flag(inst.src[0].reg) {
            let Access { reads, writes } = Access::of_named(inst);
            // The hardware tracks words.
            let read = reads.arf | (reads.arf & 0x55) << 1 | (reads.arf & 0xaa) >> 1;
            since_jump = since_jump & !read | writes.arf & Regs::FLAGS;
            before_jumps &= if depth == 0 && !has_halted || inst.is_eot() { !read } else { Regs::FLAGS };
        }
        if inst.op.is_jump() {
            before_jumps |= core::mem::take(&mut since_jump);
        }
        match inst.op {
            Opcode::If | LOOP_START => depth += 1,
            Opcode::Endif | Opcode::While => depth -= 1,
            Opcode::Halt => has_halted = true,
            _ => {}
        }
    }
    before_jumps | since_jump
}
