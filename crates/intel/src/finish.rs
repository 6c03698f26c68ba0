//! From allocated instructions to a kernel's bytes.

use crate::{Error, Options, Simd, errata, jumps, origins, schedule, scoreboard};
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use tepui_isa::{Inst, Kernel, Opcode, Target, check_kernel, encode_kernel, widest_exec_size};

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
    errata::steer_round(&mut insts, target, simd);
    if target.has_software_scoreboard() {
        options.begin("scoreboard");
        insts = scoreboard::annotate(&insts, target, simd);
    }
    options.begin("encode");
    jumps::link(&mut insts, target);
    if options.verify {
        check_kernel(target, &Kernel::native(insts.clone())).map_err(|error| Error::Internal {
            pass: "code generation",
            found: format!("{error}: {}", insts[error.index.min(insts.len() - 1)]),
        })?;
    }
    let bytes = encode_kernel(target, &insts);
    Ok((bytes.map_err(|error| Error::Internal { pass: "encoding", found: error.to_string() })?, insts))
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
