//! Turns an instruction of any types, strides, offsets and width into legal ones that compute the same.
//!
//! "The same" means that every lane reads its sources before any lane writes. The legalizer asks the validator what is
//! wrong, and answers with one of three remedies: split the lanes, copy a source, or compute into a temporary.

use alloc::vec::Vec;
use core::ops::Range;

use crate::{AccessMode, Class, Dst, GRF_BYTES, Inst, Opcode, Operand, Reg, Region, Rule, Src, Target};
use crate::{ThreadControl, Type, Violation, check, widest_exec_size};

/// Why there is no legal sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LegalizeError {
    /// Moving data around does not mend this rule.
    #[error(transparent)]
    Illegal(#[from] Violation),
    #[error("too few scratch registers")]
    OutOfScratch,
}

type Legalized<T = ()> = Result<T, LegalizeError>;

/// Appends to `out` a legal sequence that does what `inst` says. On an error, `out` is as it was.
///
/// It may overwrite the general registers `scratch`, which `inst` must not use, and nothing else: no flag and no
/// accumulator. 64 of them are always enough. Scoreboard annotations are the caller's to make afterwards.
pub fn legalize(target: Target, inst: &Inst, scratch: Range<u8>, out: &mut Vec<Inst>) -> Result<(), LegalizeError> {
    let start = out.len();
    Legalizer { target, free: scratch.clone(), scratch, out }.emit(*inst).inspect_err(|_| out.truncate(start))
}

struct Legalizer<'a> {
    target: Target,
    scratch: Range<u8>,
    free: Range<u8>,
    out: &'a mut Vec<Inst>,
}

impl Legalizer<'_> {
    fn emit(&mut self, inst: Inst) -> Legalized {
        let Err(violation) = check(self.target, &inst) else {
            self.out.push(inst);
            return Ok(());
        };
        let has_lanes = inst.op.is_alu() && !matches!(inst.op, Opcode::Pln | Opcode::Line);
        if !has_lanes || matches!(violation.rule, Rule::Channels | Rule::FlagBounds) || !is_well_formed(&inst) {
            return Err(violation.into());
        }
        let inst = tidied(self.target, inst);
        let free = self.free.clone();
        let done = match self.split(&inst) {
            Ok(size) => {
                self.out.extend(inst.parts(size));
                Ok(())
            }
            Err(violation) => self.mend(inst, violation),
        };
        self.free = free;
        done
    }

    /// The size of parts that are all legal, or else the obstacle.
    fn split(&self, inst: &Inst) -> Result<u8, Violation> {
        if let Err(violation @ Violation { rule: Rule::TernaryRegion, .. }) = check(self.target, inst) {
            // Parts narrow enough to mend this would misalign the other operands.
            return Err(violation);
        }
        let narrowest = narrowest_part(inst);
        let mut size = widest_exec_size(self.target, inst).max(narrowest);
        loop {
            match inst.parts(size).try_for_each(|part| check(self.target, &part)) {
                Ok(()) if self.parts_interfere(inst, size) => {
                    return Err(Violation { rule: Rule::HalvesOverlap, operand: Operand::Dst });
                }
                Ok(()) => return Ok(size),
                Err(violation) if size > narrowest && yields_to_splitting(violation) => size /= 2,
                Err(violation) => return Err(violation),
            }
        }
    }

    /// Whether one part may overwrite what a later one reads.
    fn parts_interfere(&self, inst: &Inst, size: u8) -> bool {
        let collide = |dst: &Dst, src: &Src| match (dst.reg, src.reg) {
            (Reg::Grf(written), Reg::Grf(read)) => {
                let (to, from) = (u32::from(written) * GRF_BYTES, u32::from(read) * GRF_BYTES);
                to + u32::from(dst.offset) < from + src.end(size) && from + u32::from(src.offset) < to + dst.end(size)
            }
            (Reg::Grf(_) | Reg::Indirect { .. }, Reg::Grf(_) | Reg::Indirect { .. }) => {
                !self.is_scratch(dst.reg) && !self.is_scratch(src.reg)
            }
            (Reg::Address, Reg::Indirect { .. }) => true,
            (written, read) => written == read,
        };
        inst.parts(size).enumerate().any(|(index, earlier)| {
            inst.parts(size).skip(index + 1).any(|later| later.sources().iter().any(|src| collide(&earlier.dst, src)))
        })
    }

    fn mend(&mut self, inst: Inst, violation: Violation) -> Legalized {
        use Rule::*;
        let too_far = inst.exec_type().size() == 8 && (inst.dst.ty.size() == 1 || inst.dst.ty == Type::HF);
        match (violation.rule, violation.operand) {
            _ if too_far => self.narrow_in_steps(inst, violation),
            (ByteWide | HalfWide | MixedMath | ByteSource1, Operand::Src(index)) => {
                self.widen_source(inst, index.into())
            }
            (SourceModifier, Operand::Src(index)) if inst.op.class() != Class::Logic => {
                let src = inst.src[usize::from(index)];
                let copy = self.temporary(src.ty, 1, inst.exec_size)?;
                self.emit(Inst::new(Opcode::Mov, inst.exec_size, copy, &[src]).unmasked())?;
                self.emit(with_source(inst, index.into(), copy.as_src(inst.exec_size)))
            }
            (VectorImmediate, _) => self.copy_source(inst, inst.sources().len() - 1, false),
            (
                RowCrossesRegister | SrcSpan | RegionValues | Immediate | IndirectRegion | MixedIndirect | MathOperands
                | TernaryRegisters | TernaryRegion,
                Operand::Src(index),
            ) if self.copy_helps(&inst, index.into()) => {
                self.copy_source(inst, index.into(), violation.rule == TernaryRegion)
            }
            (TernaryOneLane, Operand::Whole) if !inst.writes_flag() && !inst.uses_accumulator() => {
                self.through_temporary(inst, true)
            }
            (HalvesOverlap, _)
            | (
                DstStride | DstSpan | DstRatio | DstAlignment | PackedByte | IntHalfStride | IntHalfAlignment
                | HalfDstWords | PackedHalfOword | MixedAccumulator | MathOperands | MathWidth | UnevenSplit
                | UnevenOwords | TernaryRegisters | TernaryRegion | TernaryOneLane,
                Operand::Dst,
            ) if !self.writes_natural_temporary(&inst) && !matches!(inst.dst.reg, Reg::Acc(_)) => {
                self.through_temporary(inst, false)
            }
            _ => Err(violation.into()),
        }
    }

    /// Not if source `index` is already a packed copy, or if `inst` is what makes one.
    fn copy_helps(&self, inst: &Inst, index: usize) -> bool {
        let src = &inst.src[index];
        let is_copy = self.is_scratch(src.reg) && src.offset == 0 && src.region.stride(inst.exec_size) == Some(1);
        let plain = inst.is_raw_move() && inst.no_mask && inst.predicate.is_none();
        !(is_copy || plain && self.writes_natural_temporary(inst))
    }

    fn is_scratch(&self, reg: Reg) -> bool {
        matches!(reg, Reg::Grf(number) if self.scratch.contains(&number))
    }

    /// Whether another temporary would be no better than its destination.
    fn writes_natural_temporary(&self, inst: &Inst) -> bool {
        self.is_scratch(inst.dst.reg) && inst.dst.offset == 0 && inst.dst.stride == natural_stride(inst)
    }

    fn temporary(&mut self, ty: Type, stride: u8, exec_size: u8) -> Legalized<Dst> {
        let dst = Dst::grf(self.free.start, 0, ty, stride);
        let count = dst.end(exec_size).div_ceil(GRF_BYTES) as usize;
        self.free.nth(count - 1).map(|_| dst).ok_or(LegalizeError::OutOfScratch)
    }

    /// Reads source `index` from a packed copy. A scalar stays one unless `broadcast`.
    fn copy_source(&mut self, inst: Inst, index: usize, broadcast: bool) -> Legalized {
        let src = inst.src[index];
        let lanes = if src.region.is_scalar() && !src.ty.is_vector() && !broadcast { 1 } else { inst.exec_size };
        let copy = self.temporary(src.ty.element(), 1, lanes)?;
        self.emit(raw_move(lanes, copy, src).unmasked())?;
        self.emit(with_source(inst, index, Src { negate: src.negate, abs: src.abs, ..copy.as_src(lanes) }))
    }

    /// Reads source `index`, a byte or a half, from a copy of twice the size.
    fn widen_source(&mut self, inst: Inst, index: usize) -> Legalized {
        let src = inst.src[index];
        let lanes = if src.region.is_scalar() { 1 } else { inst.exec_size };
        let ty = if src.ty == Type::HF { Type::F } else { Type::int(2, src.ty.is_signed()) };
        let copy = self.temporary(ty, 1, lanes)?;
        self.emit(Inst::new(Opcode::Mov, lanes, copy, &[Src { negate: false, abs: false, ..src }]).unmasked())?;
        self.emit(with_source(inst, index, Src { negate: src.negate, abs: src.abs, ..copy.as_src(lanes) }))
    }

    /// Computes into a temporary of the stride that suits `inst`, and copies that. If `all_lanes`, the computation
    /// ignores the mask and the predicate, and only the copy obeys them.
    fn through_temporary(&mut self, inst: Inst, all_lanes: bool) -> Legalized {
        let Inst { dst, exec_size, .. } = inst;
        let temporary = self.temporary(dst.ty, natural_stride(&inst), exec_size)?;
        if dst.reg == Reg::Null {
            return self.emit(Inst { dst: temporary, ..inst });
        }
        let plain = raw_move(exec_size, dst, temporary.as_src(exec_size));
        let masked = with_lanes_of(&inst, plain);
        // The lanes that stay off must come from the destination if the copy cannot tell which they are.
        let blind = inst.writes_flag() && inst.predicate.is_some() || self.split(&masked).is_err();
        if blind {
            self.emit(raw_move(exec_size, temporary, dst.as_src(exec_size)).unmasked())?;
        }
        if all_lanes && blind {
            return self
                .through_temporary(Inst { dst: temporary, ..inst }, true)
                .and_then(|()| self.emit(plain.unmasked()));
        }
        let computed = Inst { dst: temporary, ..inst };
        self.emit(if all_lanes { Inst { predicate: None, ..computed.unmasked() } } else { computed })?;
        self.emit(if blind { plain.unmasked() } else { masked })
    }

    /// Goes from 64 bits to a byte or a half by way of 32 bits.
    fn narrow_in_steps(&mut self, inst: Inst, violation: Violation) -> Legalized {
        let Inst { dst, exec_size, .. } = inst;
        let from_double = inst.exec_type() == Type::DF;
        if inst.writes_flag() && (inst.op != Opcode::Cmp || inst.predicate.is_some() || dst.ty == Type::HF) {
            return Err(violation.into());
        }
        let ty = if dst.ty == Type::HF { Type::F } else { Type::int(4, dst.ty.is_signed()) };
        let middle = self.temporary(ty, 2, exec_size)?;
        if from_double && dst.ty == Type::HF {
            let double = Dst { ty: Type::DF, stride: 1, ..middle };
            self.emit(Inst { dst: double, ..inst })?;
            self.round_to_odd(double, exec_size)?;
            self.emit(Inst::new(Opcode::Mov, exec_size, middle, &[double.as_src(exec_size)]).unmasked())?;
        } else {
            self.emit(Inst { dst: middle, ..inst })?;
        }
        // A conversion from float to integer always saturates.
        let saturate = dst.ty != Type::HF && inst.op != Opcode::Cmp && (inst.saturate || from_double);
        let last = Inst::new(Opcode::Mov, exec_size, dst, &[middle.as_src(exec_size)]);
        self.emit(Inst { saturate, ..with_lanes_of(&inst, last) })
    }

    /// Cuts doubles to the precision of a float, setting the last bit if any was lost. The conversion to float is
    /// then exact, and the one from there to half rounds as a direct one would.
    fn round_to_odd(&mut self, doubles: Dst, exec_size: u8) -> Legalized {
        const LOST: u64 = (1 << 29) - 1;
        let low = Dst { ty: Type::UD, stride: 2, ..doubles };
        let sticky = self.temporary(Type::UD, 1, exec_size)?;
        let [read_low, read_sticky] = [low, sticky].map(|dst| dst.as_src(exec_size));
        let steps = [
            (Opcode::And, sticky, read_low, Src::imm(Type::UD, LOST)),
            (Opcode::Add, sticky, read_sticky, Src::imm(Type::UD, LOST)),
            (Opcode::Or, low, read_low, read_sticky),
            (Opcode::And, low, read_low, Src::imm(Type::UD, !LOST)),
        ];
        steps.into_iter().try_for_each(|(op, dst, a, b)| self.emit(Inst::new(op, exec_size, dst, &[a, b]).unmasked()))
    }
}

/// Whether its regions say which element each lane means.
fn is_well_formed(inst: &Inst) -> bool {
    let regular = inst.sources().iter().all(|src| {
        let per_row = src.region.vstride == Region::ADDRESS_PER_ROW;
        let typed = src.is_imm() || !src.ty.is_vector();
        typed && src.region.width.is_power_of_two() && (!per_row || matches!(src.reg, Reg::Indirect { .. }))
    });
    regular
        && !inst.dst.ty.is_vector()
        && inst.access == AccessMode::Align1
        && (inst.dst.stride != 0 || inst.exec_size == 1)
}

/// Mends what takes no further instruction: the order of sources, the type of an immediate, a missing option.
fn tidied(target: Target, mut inst: Inst) -> Inst {
    use Opcode::*;
    for src in inst.src.iter_mut().filter(|src| src.is_imm() && src.ty.size() == 1) {
        let signed = src.ty.is_signed();
        src.imm = if signed { (src.imm as i8 as u16).into() } else { src.imm };
        src.ty = Type::int(2, signed);
    }
    let [first, second, _] = inst.src;
    let dword = |src: Src| !src.ty.is_float() && src.ty.size() == 4;
    let swap = match inst.op {
        Mul if dword(first) != dword(second) => dword(second),
        Add | Mul | And | Or | Xor | Avg => first.is_imm() && !second.is_imm() || matches!(second.reg, Reg::Acc(_)),
        _ => false,
    };
    if swap {
        inst.src.swap(0, 1);
    }
    inst.acc_write |= matches!(inst.op, Addc | Subb);
    if !target.has_software_scoreboard() && inst.names_control() {
        inst.thread_control = ThreadControl::Switch;
    }
    inst
}

/// The fewest lanes that a part of `inst` can have.
fn narrowest_part(inst: &Inst) -> u8 {
    // Parts would overwrite each other's accumulator, or the flag that a later part tests.
    if inst.uses_accumulator() || inst.has_grouped_predicate() && inst.writes_flag() {
        inst.exec_size
    } else if inst.no_mask && inst.predicate.is_none() && !inst.writes_flag() {
        1
    } else {
        inst.exec_size.min(4)
    }
}

fn yields_to_splitting(violation: Violation) -> bool {
    let Violation { rule, operand } = violation;
    matches!(rule, Rule::RowCrossesRegister | Rule::RegionValues | Rule::DstStride)
        || (rule, operand) == (Rule::TernaryOneLane, Operand::Whole)
}

/// The stride at which `inst` can write its type from the start of a register.
fn natural_stride(inst: &Inst) -> u8 {
    let (dst, exec_type) = (inst.dst.ty, inst.exec_type());
    let int_half = dst.is_float() != exec_type.is_float() && (dst == Type::HF || exec_type == Type::HF);
    let step = exec_type.size().max(if int_half { 4 } else { 0 });
    if inst.op.class() == Class::Ternary || inst.is_raw_move() { 1 } else { (step / dst.size()).max(1) as u8 }
}

/// Copies bits. It moves them as integers, because a float move may flush denormals.
fn raw_move(exec_size: u8, dst: Dst, src: Src) -> Inst {
    let ty = if src.ty.is_vector() { dst.ty } else { Type::int(dst.ty.size(), false) };
    let src = Src { ty: if src.ty.is_vector() { src.ty } else { ty }, negate: false, abs: false, ..src };
    Inst::new(Opcode::Mov, exec_size, Dst { ty, ..dst }, &[src])
}

/// `copy`, writing the lanes that `inst` writes. The predicate of `sel` chooses a source and masks nothing.
fn with_lanes_of(inst: &Inst, copy: Inst) -> Inst {
    let predicate = inst.predicate.filter(|_| inst.op != Opcode::Sel);
    let flag = if predicate.is_some() { inst.flag } else { copy.flag };
    Inst { group: inst.group, no_mask: inst.no_mask, predicate, flag, ..copy }
}

fn with_source(mut inst: Inst, index: usize, src: Src) -> Inst {
    inst.src[index] = src;
    inst
}
