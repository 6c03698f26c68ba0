//! The rules that an instruction can meet by being split into narrower ones.

use super::{Checked, Operand, Rule, named_sources, require};
use crate::{Class, Detail, GRF_BYTES, Inst, Opcode, Reg, Target, Type};

/// The most bytes of registers that one operand covers.
const SPAN: u32 = 2 * GRF_BYTES;

/// The most lanes, up to its own, at which every [part](Inst::part) of `inst` meets the rules about spans and widths.
///
/// Messages and jumps keep their size. Splitting mends no other rule, and the caller sees to it that an earlier part
/// does not overwrite what a later one reads.
pub fn widest_exec_size(target: Target, inst: &Inst) -> u8 {
    if !inst.op.has_dst() || inst.op.is_send() {
        return inst.exec_size;
    }
    let mut size = inst.exec_size;
    while size > 1 && !parts_fit(target, inst, size) {
        size /= 2;
    }
    size
}

fn parts_fit(target: Target, inst: &Inst, size: u8) -> bool {
    let mut first = 0;
    while first < inst.exec_size && check_spans(inst, first.into(), size.into()).is_ok() {
        first += size;
    }
    first >= inst.exec_size && check_lanes(target, inst, size.into()).is_ok()
}

pub fn check(target: Target, inst: &Inst) -> Checked {
    check_spans(inst, 0, inst.exec_size.into())?;
    check_lanes(target, inst, inst.exec_size.into())
}

/// Checks the registers that `size` lanes from `first` on cover.
#[inline(always)]
fn check_spans(inst: &Inst, first: u32, size: u32) -> Checked {
    let register_start = |offset: u32| offset & !(GRF_BYTES - 1);
    let last = first + size - 1;
    for (operand, src) in named_sources(inst) {
        if matches!(src.reg, Reg::Grf(_)) {
            require(src.lane_offset(last) < register_start(src.lane_offset(first)) + SPAN, Rule::SrcSpan, operand)?;
        }
    }
    if inst.dst.reg == Reg::Null {
        return Ok(());
    }
    let start = register_start(inst.dst.lane_offset(first));
    let reach = |lane| inst.dst.lane_offset(lane) - start;
    require(reach(last) < SPAN, Rule::DstSpan, Operand::Dst)?;
    if let (Detail::Math(function), true) = (inst.detail, reach(last) >= GRF_BYTES) {
        require(!function.is_integer(), Rule::MathWidth, Operand::Dst)?;
        let middle = first + size / 2;
        require(reach(middle - 1) < GRF_BYTES && reach(middle) >= GRF_BYTES, Rule::UnevenSplit, Operand::Dst)?;
    }
    Ok(())
}

/// Checks what depends on the number of lanes alone.
#[inline(always)]
fn check_lanes(_target: Target, inst: &Inst, size: u32) -> Checked {
    if size <= 4 {
        return Ok(());
    }
    let exec_type = inst.exec_type();
    if inst.uses_accumulator() {
        let registers = if matches!(exec_type, Type::F | Type::HF) { 2 } else { 1 };
        require(size * exec_type.size() <= registers * GRF_BYTES, Rule::AccumulatorWidth, Operand::Whole)?;
    }
    if size <= 8 {
        return Ok(());
    }
    let dst = &inst.dst;
    if inst.is_mixed_float() {
        let exempt = if dst.ty == Type::HF { dst.stride != 1 } else { inst.op == Opcode::Mov };
        require(exempt, Rule::MixedWidth, Operand::Dst)?;
    } else if let Detail::Math(function) = inst.detail {
        require(!function.is_integer() && dst.ty != Type::HF, Rule::MathWidth, Operand::Whole)?;
    }
    require(size * exec_type.size().max(dst.ty.size()) <= SPAN, Rule::ExecBytes, Operand::Whole)?;
    require(size <= 16 || inst.op.class() != Class::Ternary || inst.cond.is_none(), Rule::Condition, Operand::Whole)
}
