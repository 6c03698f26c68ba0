//! Where operands lie.

use super::{Checked, Operand, Rule, named_sources, require};
use crate::{AccessMode, Class, Dst, GRF_BYTES, GRF_COUNT, Inst, Reg, Region, Src, Target, Type};

/// The alignment of an Align16 operand.
pub const OWORD_BYTES: u8 = 16;
/// Words in `a0`.
const ADDRESSES: u32 = 16;

pub fn check(target: Target, inst: &Inst) -> Checked {
    let ternary = inst.op.class() == Class::Ternary;
    if ternary && target.has_align16() {
        check_ternary(target, inst)?;
    } else if ternary {
        check_align1_ternary(inst)?;
    }
    check_dst(inst)?;
    named_sources(inst).try_for_each(|(operand, src)| match src.reg {
        Reg::Imm if ternary => Ok(()),
        Reg::Imm => check_immediate(target, inst, src, operand),
        Reg::Null => require(false, Rule::NullSource, operand),
        _ => check_src(inst, src, operand),
    })
}

/// Whether `reg` has the bytes from `offset` to `end`, and `offset` suits the type.
fn exists(reg: Reg, offset: u8, end: u32, ty: Type) -> bool {
    let bytes = match reg {
        Reg::Grf(number) => GRF_COUNT.saturating_sub(number.into()) * GRF_BYTES,
        // How many lanes the accumulator holds is a rule of its own.
        Reg::Null | Reg::Indirect { .. } | Reg::Acc(0 | 1) => u32::MAX,
        Reg::Flag(0 | 1) | Reg::ChannelEnable | Reg::Ip => 4,
        Reg::Acc(_) | Reg::Flag(_) | Reg::Imm => 0,
        _ => GRF_BYTES,
    };
    end <= bytes && u32::from(offset) < GRF_BYTES && u32::from(offset) & (ty.size() - 1) == 0 && !ty.is_vector()
}

fn check_indirect(reg: Reg, rows: u32, inst: &Inst, operand: Operand) -> Checked {
    let Reg::Indirect { subreg, offset } = reg else { return Ok(()) };
    let fits = u32::from(subreg) + rows <= ADDRESSES && (-512..512).contains(&offset);
    require(fits && inst.access == AccessMode::Align1, Rule::IndirectRegion, operand)
}

fn check_dst(inst: &Inst) -> Checked {
    let Dst { reg, offset, ty, stride, .. } = inst.dst;
    require(reg != Reg::Imm, Rule::NullSource, Operand::Dst)?;
    require(matches!(stride, 1 | 2 | 4), Rule::DstStride, Operand::Dst)?;
    if inst.access == AccessMode::Align16 {
        require(stride == 1 && offset.is_multiple_of(OWORD_BYTES), Rule::RegionValues, Operand::Dst)?;
    }
    check_indirect(reg, 1, inst, Operand::Dst)?;
    require(exists(reg, offset, inst.dst.end(inst.exec_size), ty), Rule::RegisterBounds, Operand::Dst)
}

fn check_immediate(target: Target, inst: &Inst, src: &Src, operand: Operand) -> Checked {
    let count = inst.sources().len() as u8;
    // On Gen12, 64 bits cover the condition too.
    let alone = count == 1 && (inst.cond.is_none() || target.has_align16());
    let placed = operand == Operand::Src(count - 1) && (alone || src.ty.size() < 8);
    require(placed && !src.negate && !src.abs && src.ty.size() > 1, Rule::Immediate, operand)?;
    let dst = &inst.dst;
    let in_step = dst.offset.is_multiple_of(OWORD_BYTES) && dst.step() == src.ty.size();
    require(!src.ty.is_vector() || in_step, Rule::VectorImmediate, Operand::Dst)
}

fn check_src(inst: &Inst, src: &Src, operand: Operand) -> Checked {
    let Region { vstride, width, hstride } = src.region;
    let per_row = vstride == Region::ADDRESS_PER_ROW;
    if inst.op.class() == Class::Ternary {
        // Its encoding holds no region: only the stride between lanes counts.
    } else if inst.access == AccessMode::Align16 {
        let aligned = src.offset.is_multiple_of(OWORD_BYTES);
        require(matches!((vstride, width, hstride), (0 | 2 | 4, 4, 1)) && aligned, Rule::RegionValues, operand)?;
    } else {
        check_region(src, inst.exec_size, operand)?;
    }
    if per_row {
        let allowed = matches!(src.reg, Reg::Indirect { .. }) && operand == Operand::Src(0) && inst.exec_size <= 16;
        require(allowed, Rule::IndirectRegion, operand)?;
    }
    check_indirect(src.reg, if per_row { u32::from(inst.exec_size / width.max(1)) } else { 1 }, inst, operand)?;
    require(exists(src.reg, src.offset, src.end(inst.exec_size), src.ty), Rule::RegisterBounds, operand)
}

fn check_region(src: &Src, exec_size: u8, operand: Operand) -> Checked {
    let Region { vstride, width, hstride } = src.region;
    let per_row = vstride == Region::ADDRESS_PER_ROW;
    let encodable = (per_row || matches!(vstride, 0 | 1 | 2 | 4 | 8 | 16 | 32))
        && matches!(width, 1 | 2 | 4 | 8 | 16)
        && matches!(hstride, 0 | 1 | 2 | 4);
    require(encodable, Rule::RegionValues, operand)?;
    require(width <= exec_size, Rule::WidthOverExecSize, operand)?;
    require(width != 1 || hstride == 0, Rule::WidthOneStride, operand)?;
    if per_row {
        return Ok(());
    }
    require(width != exec_size || hstride == 0 || vstride == width * hstride, Rule::OneRowStride, operand)?;
    require(exec_size != 1 || vstride == 0, Rule::OneLaneStride, operand)?;
    require(vstride != 0 || hstride != 0 || width == 1, Rule::ScalarWidth, operand)?;
    if hstride == 0 || !matches!(src.reg, Reg::Grf(_)) {
        return Ok(());
    }
    let size = src.ty.size();
    let row_bytes = (u32::from(width - 1) * u32::from(hstride) + 1) * size;
    let start = |row: u32| (u32::from(src.offset) + row * u32::from(vstride) * size) % GRF_BYTES;
    let rows = u32::from(exec_size) >> width.trailing_zeros();
    require((0..rows).all(|row| start(row) + row_bytes <= GRF_BYTES), Rule::RowCrossesRegister, operand)
}

fn check_ternary(target: Target, inst: &Inst) -> Checked {
    let Inst { dst, exec_size, .. } = *inst;
    require(matches!(dst.reg, Reg::Grf(_)), Rule::TernaryRegisters, Operand::Dst)?;
    for (operand, src) in named_sources(inst) {
        require(matches!(src.reg, Reg::Grf(_)), Rule::TernaryRegisters, operand)?;
        let fits = match src.region.stride(exec_size) {
            Some(0) if src.ty.size() == 8 => exec_size == 1,
            // The bit that picks an odd word came with mixed floats.
            Some(0) => src.offset.is_multiple_of(4) || target.has_mixed_float(),
            Some(1) => src.offset.is_multiple_of(OWORD_BYTES),
            _ => false,
        };
        require(fits, Rule::TernaryRegion, operand)?;
    }
    let row = if dst.ty.size() == 8 { 2 } else { 4 };
    let lane = u32::from(dst.offset % OWORD_BYTES) / dst.ty.size();
    if exec_size == 1 {
        let any_lane = inst.no_mask && inst.predicate.is_none() && !inst.writes_flag();
        return require(lane == 0 || any_lane && lane < row, Rule::TernaryOneLane, Operand::Dst);
    }
    require(u32::from(exec_size) >= row, Rule::TernaryOneLane, Operand::Whole)?;
    require(dst.stride == 1 && lane == 0, Rule::TernaryRegion, Operand::Dst)
}

fn check_align1_ternary(inst: &Inst) -> Checked {
    require(matches!(inst.dst.reg, Reg::Grf(_) | Reg::Acc(_) | Reg::Null), Rule::TernaryRegisters, Operand::Dst)?;
    require(inst.dst.stride <= 2, Rule::TernaryRegion, Operand::Dst)?;
    inst.src.iter().enumerate().try_for_each(|(index, src)| {
        let operand = Operand::Src(index as u8);
        let short_immediate = src.is_imm() && index != 1 && matches!(src.ty, Type::W | Type::UW | Type::HF);
        require(short_immediate || matches!(src.reg, Reg::Grf(_) | Reg::Acc(_)), Rule::TernaryRegisters, operand)?;
        require(src.ty.is_float() == inst.dst.ty.is_float(), Rule::OperandType, operand)?;
        let strides = src.region.ternary_strides(index, inst.exec_size);
        require(strides.is_some_and(|(vstride, hstride)| vstride >= hstride), Rule::TernaryRegion, operand)
    })
}

pub fn check_overlap(inst: &Inst) -> Checked {
    // 32 packed bytes fill one register, but execute as two of words.
    let in_halves = inst.dst.end(inst.exec_size) > GRF_BYTES || inst.exec_size == 32;
    let (Reg::Grf(written), true) = (inst.dst.reg, in_halves) else { return Ok(()) };
    let half = inst.exec_size / 2;
    let base = u32::from(written) * GRF_BYTES;
    let (first, end) = (base + u32::from(inst.dst.offset), base + inst.dst.end(half));
    named_sources(inst).try_for_each(|(operand, src)| {
        let Reg::Grf(read) = src.reg else { return Ok(()) };
        let base = u32::from(read) * GRF_BYTES;
        let apart = base + src.end(inst.exec_size) <= first
            || (half..inst.exec_size).all(|lane| !(first..end).contains(&(base + src.lane_offset(lane.into()))));
        require(apart, Rule::HalvesOverlap, operand)
    })
}
