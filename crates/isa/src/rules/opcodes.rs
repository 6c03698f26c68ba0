//! What each opcode accepts.

use super::regions::OWORD_BYTES;
use super::{Checked, Operand, Rule, named_sources, require};
use crate::{AccessMode, Class, CondMod, Detail, Inst, MathFn, Opcode, Reg, Scoreboard, Target};
use crate::{ThreadControl, TokenUse, Type};

/// A set of types.
#[derive(Clone, Copy)]
struct Types(u16);

impl Types {
    const fn of(types: &[Type]) -> Self {
        match types {
            [] => Self(0),
            [first, rest @ ..] => Self(1 << first.code() | Self::of(rest).0),
        }
    }

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    const fn has(self, ty: Type) -> bool {
        self.0 >> ty.code() & 1 != 0
    }
}

const DWORDS: Types = Types::of(&[Type::D, Type::UD]);
const UNSIGNED_DWORD: Types = Types::of(&[Type::UD]);
const UP_TO_DWORDS: Types = DWORDS.or(Types::of(&[Type::B, Type::UB, Type::W, Type::UW, Type::V, Type::UV]));
const INTEGERS: Types = UP_TO_DWORDS.or(Types::of(&[Type::Q, Type::UQ]));
const FLOAT: Types = Types::of(&[Type::F, Type::VF]);
const UP_TO_FLOATS: Types = FLOAT.or(Types::of(&[Type::HF]));
const FLOATS: Types = UP_TO_FLOATS.or(Types::of(&[Type::DF]));
const ANY: Types = INTEGERS.or(FLOATS);

const NEGATE: u8 = 1;
const ABS: u8 = 2;
const SATURATE: u8 = 4;
const CONDITION: u8 = 8;
const ACCUMULATOR: u8 = 16;
const EVERYTHING: u8 = NEGATE | ABS | SATURATE | CONDITION | ACCUMULATOR;

/// The types of the sources, those of the destination, and the features that an instruction may have.
fn accepted(target: Target, inst: &Inst) -> (Types, Types, u8) {
    use Opcode::*;
    match inst.op {
        Not | And | Or | Xor => (INTEGERS, INTEGERS, NEGATE | CONDITION | ACCUMULATOR),
        Shr | Shl | Asr => (INTEGERS, INTEGERS, EVERYTHING),
        Cmp | Cmpn => (ANY, ANY, EVERYTHING & !SATURATE),
        Csel | Mad if !target.has_align16() => (ANY, ANY, EVERYTHING),
        Rol | Ror => (UP_TO_DWORDS, UP_TO_DWORDS, CONDITION | ACCUMULATOR),
        Dp4a => (DWORDS, DWORDS, SATURATE | CONDITION | ACCUMULATOR),
        Csel | Lrp | Line | Pln | Dp2 | Dp3 | Dp4 | Dph => (FLOAT, FLOAT, EVERYTHING),
        Bfrev | Bfe | Bfi1 | Bfi2 | Fbh | Fbl => (DWORDS, DWORDS, 0),
        Cbit => (UP_TO_DWORDS, DWORDS, 0),
        Lzd => (UP_TO_DWORDS, DWORDS, EVERYTHING),
        Avg => (UP_TO_DWORDS, UP_TO_DWORDS, EVERYTHING),
        Frc => (FLOATS, FLOATS, EVERYTHING & !SATURATE),
        Rndu | Rndd | Rnde | Rndz | Mad => (FLOATS, FLOATS, EVERYTHING),
        Mach => (UP_TO_DWORDS, DWORDS, NEGATE | ABS | ACCUMULATOR),
        Addc => (UNSIGNED_DWORD, UNSIGNED_DWORD, CONDITION | ACCUMULATOR),
        Subb => (UNSIGNED_DWORD, UNSIGNED_DWORD, SATURATE | CONDITION | ACCUMULATOR),
        Math if matches!(inst.detail, Detail::Math(function) if function.is_integer()) => (DWORDS, DWORDS, 0),
        Math if !target.has_half_math() => (FLOAT, FLOAT, NEGATE | ABS | SATURATE),
        Math => (UP_TO_FLOATS, UP_TO_FLOATS, NEGATE | ABS | SATURATE),
        Mul | Mac if inst.src[0].ty.is_float() => (ANY, ANY, EVERYTHING),
        Mul | Mac if inst.exec_type().size() == 4 && inst.dst.ty.size() < 8 => {
            (UP_TO_DWORDS.or(FLOATS), INTEGERS, NEGATE | ABS | ACCUMULATOR)
        }
        Mul | Mac => (UP_TO_DWORDS.or(FLOATS), INTEGERS, EVERYTHING),
        _ => (ANY, ANY, EVERYTHING),
    }
}

fn exists(target: Target, inst: &Inst) -> bool {
    let opcode_exists = target.has_opcode(inst.op) && inst.op != Opcode::Illegal && inst.has_fitting_detail();
    let divides = matches!(inst.detail, Detail::Math(MathFn::Pow | MathFn::Fdiv));
    let align16 = inst.access == AccessMode::Align16;
    let in_rows = align16 || inst.op.class() == Class::Ternary && target.has_align16();
    let mode_exists = (!align16 || target.has_align16()) && !(in_rows && inst.has_grouped_predicate());
    let options_exist = if target.has_software_scoreboard() {
        !inst.no_dep_check && !inst.no_dep_clear && inst.thread_control != ThreadControl::Switch
    } else {
        inst.scoreboard == Scoreboard::NONE
    };
    opcode_exists && (!divides || target.has_float_division()) && mode_exists && options_exist
}

/// Checks what every instruction has.
pub fn check_controls(target: Target, inst: &Inst) -> Checked {
    let Inst { exec_size, group, flag, .. } = *inst;
    require(exists(target, inst), Rule::Unavailable, Operand::Whole)?;
    if inst.scoreboard != Scoreboard::NONE {
        let sets = matches!(inst.scoreboard.token(false), Some((_, TokenUse::Set)));
        require(inst.scoreboard.is_valid() && (!sets || inst.is_out_of_order()), Rule::Token, Operand::Whole)?;
    }
    let sized = exec_size.is_power_of_two() && exec_size <= 32;
    require(sized && group < 32 && group & (exec_size.max(4) - 1) == 0, Rule::Channels, Operand::Whole)?;
    let uses_flag = inst.predicate.is_some() || inst.writes_flag();
    let within = flag.0 < 4 && (!uses_flag || flag.0 % 2 * 16 + group + exec_size <= 32);
    require(within, Rule::FlagBounds, Operand::Whole)?;
    if !inst.op.is_alu() {
        require(inst.cond.is_none(), Rule::Condition, Operand::Whole)?;
        require(!inst.saturate, Rule::Saturation, Operand::Whole)?;
    }
    Ok(())
}

pub fn check_wait(inst: &Inst) -> Checked {
    let src = &inst.src[0];
    let notified = src.reg == Reg::Notification && src.region.is_scalar() && DWORDS.has(src.ty) && src.offset < 12;
    require(inst.op != Opcode::Wait || notified, Rule::OperandType, Operand::Src(0))?;
    let tokens = src.reg == Reg::Null || src.is_imm() && src.ty == Type::UD;
    require(inst.op != Opcode::Sync || tokens, Rule::OperandType, Operand::Src(0))
}

pub fn check_operands(target: Target, inst: &Inst) -> Checked {
    let (src_types, dst_types, features) = accepted(target, inst);
    let allows = |feature: u8| features & feature != 0;
    let family = |ty: Type| (ty.is_float(), ty == Type::DF);
    for (operand, src) in named_sources(inst) {
        require(src_types.has(src.ty), Rule::OperandType, operand)?;
        require(
            src.ty.size() > 1 || operand == Operand::Src(0) || target.has_byte_source1(),
            Rule::ByteSource1,
            operand,
        )?;
        require(family(src.ty) == family(inst.src[0].ty), Rule::SourceMix, operand)?;
        require((!src.negate || allows(NEGATE)) && (!src.abs || allows(ABS)), Rule::SourceModifier, operand)?;
    }
    require(dst_types.has(inst.dst.ty), Rule::OperandType, Operand::Dst)?;
    require(!inst.saturate || allows(SATURATE), Rule::Saturation, Operand::Dst)?;
    require(inst.cond.is_none() || allows(CONDITION), Rule::Condition, Operand::Whole)?;
    check_special(target, inst)?;
    if inst.uses_accumulator() {
        require(allows(ACCUMULATOR), Rule::AccumulatorOperand, Operand::Whole)?;
        check_accumulator(inst)?;
    }
    let switches = inst.thread_control == ThreadControl::Switch || target.has_software_scoreboard();
    require(!inst.names_control() || switches, Rule::ControlSwitch, Operand::Whole)
}

/// The rules that belong to one or two opcodes.
fn check_special(target: Target, inst: &Inst) -> Checked {
    let [first, second, _] = &inst.src;
    let (has_cond, predicated) = (inst.cond.is_some(), inst.predicate.is_some());
    let same_types = || {
        let like_dst = |ty: Type| ty == inst.dst.ty || UP_TO_FLOATS.has(ty) && UP_TO_FLOATS.has(inst.dst.ty);
        named_sources(inst).try_for_each(|(operand, src)| require(like_dst(src.ty), Rule::OperandType, operand))
    };
    match inst.op {
        Opcode::Cmp | Opcode::Cmpn => require(has_cond, Rule::Condition, Operand::Whole),
        Opcode::Sel => require(has_cond != predicated, Rule::Condition, Operand::Whole),
        Opcode::Csel => require(has_cond && !predicated, Rule::Condition, Operand::Whole),
        Opcode::Not | Opcode::And | Opcode::Or | Opcode::Xor => {
            require(!matches!(inst.cond, Some(CondMod::Overflow | CondMod::Unordered)), Rule::Condition, Operand::Whole)
        }
        Opcode::Mad | Opcode::Bfe | Opcode::Bfi2 if target.has_align16() => same_types(),
        Opcode::Mul if !second.ty.is_float() && second.ty.size() == 4 => {
            require(first.ty.size() == 4, Rule::DwordFactor, Operand::Src(1))?;
            require(target.has_dword_multiply(), Rule::Unavailable, Operand::Src(1))
        }
        Opcode::Movi => {
            let gathers = matches!(first.reg, Reg::Indirect { .. }) && first.ty == inst.dst.ty;
            require(gathers, Rule::OperandType, Operand::Src(0))
        }
        Opcode::Addc | Opcode::Subb => require(inst.acc_write, Rule::Carry, Operand::Whole),
        Opcode::Pln | Opcode::Line => {
            let aligned = first.region.is_scalar() && first.offset.is_multiple_of(OWORD_BYTES);
            require(aligned, Rule::Plane, Operand::Src(0))?;
            require(inst.op == Opcode::Line || inst.exec_size >= 8, Rule::Plane, Operand::Whole)
        }
        Opcode::Math => {
            require(matches!(inst.dst.reg, Reg::Grf(_)), Rule::MathOperands, Operand::Dst)?;
            named_sources(inst).try_for_each(|(operand, src)| {
                require(matches!(src.reg, Reg::Grf(_) | Reg::Imm), Rule::MathOperands, operand)
            })?;
            same_types()
        }
        _ => Ok(()),
    }
}

fn check_accumulator(inst: &Inst) -> Checked {
    let implied = matches!(inst.op, Opcode::Addc | Opcode::Subb | Opcode::Mach);
    let holds = |reg: Reg, ty: Type, operand: Operand| {
        let Reg::Acc(number) = reg else { return Ok(()) };
        require(!implied, Rule::Carry, operand)?;
        let typed = UP_TO_FLOATS.has(ty) || number == 0 && (matches!(ty.size(), 2 | 4) || ty == Type::DF);
        let placed = match operand {
            Operand::Src(index) => index == 0 && (inst.op != Opcode::Mul || ty.is_float()),
            _ => true,
        };
        require(typed && placed, Rule::AccumulatorOperand, operand)
    };
    holds(inst.dst.reg, inst.dst.ty, Operand::Dst)?;
    named_sources(inst).try_for_each(|(operand, src)| holds(src.reg, src.ty, operand))
}
