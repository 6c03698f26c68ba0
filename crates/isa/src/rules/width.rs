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
    if !inst.op.is_alu() {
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
    while first < inst.exec_size && check_spans(target, inst, first.into(), size.into()).is_ok() {
        first += size;
    }
    first >= inst.exec_size && check_lanes(inst, size.into()).is_ok()
}

pub fn check(target: Target, inst: &Inst) -> Checked {
    check_spans(target, inst, 0, inst.exec_size.into())?;
    check_lanes(inst, inst.exec_size.into())
}

/// Checks the registers that `size` lanes from `first` on cover.
#[inline(always)]
fn check_spans(target: Target, inst: &Inst, first: u32, size: u32) -> Checked {
    let register_start = |offset: u32| offset & !(GRF_BYTES - 1);
    let last = first + size - 1;
    let mut reads_two = false;
    for (operand, src) in named_sources(inst).filter(|(_, src)| matches!(src.reg, Reg::Grf(_))) {
        let reach = src.lane_offset(last).saturating_sub(register_start(src.lane_offset(first)));
        require(reach < SPAN, Rule::SrcSpan, operand)?;
        reads_two |= reach >= GRF_BYTES;
    }
    if inst.dst.reg == Reg::Null {
        return Ok(());
    }
    let start = register_start(inst.dst.lane_offset(first));
    let reach = |lane| inst.dst.lane_offset(lane) - start;
    require(reach(last) < SPAN, Rule::DstSpan, Operand::Dst)?;
    let middle = first + size / 2;
    let splits_at =
        |byte| reach(first) >= byte || reach(last) < byte || reach(middle - 1) < byte && reach(middle) >= byte;
    let two = reach(last) >= GRF_BYTES;
    if let Detail::Math(function) = inst.detail {
        require(!two || !function.is_integer(), Rule::MathWidth, Operand::Dst)?;
    }
    let free = target.has_uneven_writes();
    require(free && inst.op != Opcode::Math || splits_at(GRF_BYTES), Rule::UnevenSplit, Operand::Dst)?;
    require(free || two || !reads_two || splits_at(GRF_BYTES / 2), Rule::UnevenOwords, Operand::Dst)
}

/// Checks what depends on the number of lanes alone.
#[inline(always)]
fn check_lanes(inst: &Inst, size: u32) -> Checked {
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
