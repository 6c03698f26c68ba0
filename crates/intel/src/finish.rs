//! From allocated instructions to a kernel's bytes.

use crate::{Error, Options, Simd, jumps, origins, schedule, scoreboard};
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use tepui_isa::{Dst, Inst, Kernel, Opcode, Reg, Src, Target, Type, check_kernel, encode_kernel, widest_exec_size};

/// Returns the bytes, and the instructions that they hold.
pub fn finish(mut insts: Vec<Inst>, simd: Simd, options: &Options) -> Result<(Vec<u8>, Vec<Inst>), Error> {
    options.begin("schedule");
    let target = options.target;
    if insts.iter().any(is_idle) {
        insts.retain(|inst| !is_idle(inst));
    }
    if options.annotate {
        origins::spread(&mut insts);
    }
    split_wide(&mut insts, target);
    jumps::tidy(&mut insts);
    if options.optimize {
        insts = schedule::schedule(&insts, target);
    }
    if target.has_software_scoreboard() {
        options.begin("scoreboard");
        clear_accumulator(&mut insts);
        insts = scoreboard::annotate(&insts, simd);
    }
    options.begin("encode");
    jumps::link(&mut insts);
    if options.verify {
        check_kernel(target, &Kernel::native(insts.clone())).map_err(|error| Error::Internal {
            pass: "code generation",
            found: format!("{error}: {}", insts[error.index.min(insts.len() - 1)]),
        })?;
    }
    let bytes = encode_kernel(target, &insts);
    Ok((bytes.map_err(|error| Error::Internal { pass: "encoding", found: error.to_string() })?, insts))
}

/// A thread that has used the accumulator must leave zeros in it (`Wa_14010017096`).
fn clear_accumulator(insts: &mut Vec<Inst>) {
    if insts.iter().any(|inst| inst.acc_write) {
        let clear = Inst::new(Opcode::Mov, 16, Dst::new(Reg::Acc(0), 0, Type::F, 1), &[Src::imm(Type::F, 0)]);
        insts.insert(insts.len() - 1, clear.unmasked());
    }
}

/// Whether it is a copy whose two ends were given the same place.
fn is_idle(inst: &Inst) -> bool {
    inst.op == Opcode::Mov
        && inst.dst.reg == inst.src[0].reg
        && !inst.dst.ty.is_float()
        && inst.cond.is_none()
        && inst.dst.as_src(inst.exec_size) == inst.src[0]
}

/// Splits the instructions that have more lanes than their types and regions allow.
fn split_wide(insts: &mut Vec<Inst>, target: Target) {
    let is_too_wide = |inst: &Inst| inst.exec_size > 1 && widest_exec_size(target, inst) < inst.exec_size;
    if let Some(first) = insts.iter().position(is_too_wide) {
        for inst in insts.split_off(first) {
            match widest_exec_size(target, &inst) {
                size if size < inst.exec_size => insts.extend(inst.parts(size)),
                _ => insts.push(inst),
            }
        }
    }
}
