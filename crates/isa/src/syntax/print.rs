//! From an instruction to its text.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::{CHANNELS, END_OF_THREAD, REGISTER_NAMES, has_unified_send, number, sfid_suffix, token_suffix};
use crate::{AccessMode, Class, Desc, Detail, Dst, Flag, Inst, Opcode, PredMode, Reg, Region, SendInfo, Src, Swizzle};
use crate::{Target, ThreadControl, Type};

impl Display for Flag {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "f{}.{}", self.0 / 2, self.0 % 2)
    }
}

impl Display for Region {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self { vstride: Self::ADDRESS_PER_ROW, width, hstride } => write!(f, "<{width},{hstride}>"),
            Self { vstride, width, hstride } => write!(f, "<{vstride};{width},{hstride}>"),
        }
    }
}

impl Display for Reg {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Grf(number) => write!(f, "r{number}"),
            Self::Indirect { subreg, offset: 0 } => write!(f, "r[a0.{subreg}]"),
            Self::Indirect { subreg, offset } => write!(f, "r[a0.{subreg},{offset}]"),
            _ => match REGISTER_NAMES.iter().find(|(reg, ..)| reg == self) {
                Some((_, name, _)) => f.write_str(name),
                None => write!(f, "{self:?}"),
            },
        }
    }
}

impl Display for Dst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}<{}>", place(self.reg, self.offset, self.ty), self.stride)?;
        if self.write_mask != Self::XYZW {
            let written = CHANNELS.iter().enumerate().filter(|(bit, _)| self.write_mask >> bit & 1 != 0);
            write!(f, ".{}", written.map(|(_, name)| name).collect::<String>())?;
        }
        write!(f, ":{}", self.ty)
    }
}

impl Display for Src {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&source(self, '-', self.region))
    }
}

/// The text for the default target.
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(&self.text(Target::default()))
    }
}

impl Inst {
    /// One line of assembly. Jumps show their distances in bytes.
    pub fn text(&self, target: Target) -> String {
        let columns = Columns::new(target, self, false, |distance| distance.to_string());
        let words = [columns.predicate, columns.opcode, columns.condition].into_iter().chain(columns.operands);
        words.chain([columns.options]).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

fn place(reg: Reg, offset: u8, ty: Type) -> String {
    let numbered = matches!(reg, Reg::Grf(_)) || REGISTER_NAMES.iter().any(|row| row.0 == reg && row.2);
    if numbered || offset != 0 { format!("{reg}.{}", u32::from(offset) / ty.size()) } else { reg.to_string() }
}

fn source(src: &Src, negation: char, region: impl Display) -> String {
    let mut text = String::new();
    text.extend(src.negate.then_some(negation));
    text.extend(src.abs.then_some("(abs)"));
    if src.is_imm() {
        return format!("{text}{}:{}", number::spell(src.ty, src.imm), src.ty);
    }
    text += &format!("{}{region}", place(src.reg, src.offset, src.ty));
    if src.swizzle != Swizzle::XYZW {
        text.push('.');
        text.extend((0..4).map(|lane| CHANNELS[src.swizzle.lane(lane) as usize]));
    }
    format!("{text}:{}", src.ty)
}

/// The first two of three sources have no width, and the last has only a stride.
fn ternary_source(target: Target, src: &Src, index: usize, exec_size: u8) -> String {
    let strides = if target.has_align16() {
        src.region.stride(exec_size).and_then(|stride| Some((stride.checked_mul(2)?, stride)))
    } else {
        src.region.ternary_strides(index, exec_size)
    };
    match strides {
        Some((_, hstride)) if index == 2 => source(src, '-', format_args!("<{hstride}>")),
        Some((vstride, hstride)) => source(src, '-', format_args!("<{vstride};{hstride}>")),
        None => src.to_string(),
    }
}

fn send_operands(target: Target, inst: &Inst, info: SendInfo) -> Vec<String> {
    let unified = has_unified_send(target);
    let typed = |reg: Reg, offset: u8, ty: Type, always: bool| {
        let place = if offset == 0 { reg.to_string() } else { place(reg, offset, ty) };
        if !unified && (always || ty != Type::UD) { format!("{place}:{ty}") } else { place }
    };
    let mut operands = Vec::from([typed(inst.dst.reg, inst.dst.offset, inst.dst.ty, inst.op.is_split_send())]);
    let payloads = if unified { &inst.src[..2] } else { inst.sources() };
    operands.extend(payloads.iter().map(|src| typed(src.reg, src.offset, src.ty, false)));
    operands.push(match info.ex_desc {
        Desc::Imm(bits) if unified => format!("{bits:#X}"),
        Desc::Imm(bits) => format!("{:#X}", bits | info.sfid.code() | if info.eot { END_OF_THREAD } else { 0 }),
        Desc::Address(dword) => format!("a0.{dword}"),
    });
    operands.push(match info.desc {
        Desc::Imm(bits) => format!("{bits:#010X}"),
        Desc::Address(dword) => format!("a0.{dword}"),
    });
    operands
}

/// The pieces of an instruction's text. Those that it lacks are empty.
pub struct Columns {
    pub predicate: String,
    /// With the execution size.
    pub opcode: String,
    pub condition: String,
    pub operands: Vec<String>,
    pub options: String,
}

impl Columns {
    /// `label` names the place that lies some bytes from the instruction.
    pub fn new(target: Target, inst: &Inst, compacted: bool, label: impl Fn(i32) -> String) -> Self {
        Self {
            predicate: predicate(inst),
            opcode: opcode(target, inst),
            condition: inst.cond.map(|cond| format!("({cond}){}", inst.flag)).unwrap_or_default(),
            operands: operands(target, inst, label),
            options: options(target, inst, compacted),
        }
    }
}

fn predicate(inst: &Inst) -> String {
    let flag = inst.predicate.map(|predicate| {
        let dot = if predicate.mode == PredMode::Normal { "" } else { "." };
        format!("{}{}{dot}{}", if predicate.invert { "~" } else { "" }, inst.flag, predicate.mode)
    });
    match (inst.no_mask, flag) {
        (true, Some(flag)) => format!("(W&{flag})"),
        (true, None) => "(W)".into(),
        (false, Some(flag)) => format!("({flag})"),
        (false, None) => String::new(),
    }
}

fn opcode(target: Target, inst: &Inst) -> String {
    let Inst { op, exec_size, group, .. } = *inst;
    let name = match inst.detail {
        Detail::Math(function) => format!("{op}.{function}"),
        Detail::Sync(function) => format!("{op}.{function}"),
        Detail::Send(info) if has_unified_send(target) => {
            let stem = if op.split() == Opcode::Sends { Opcode::Send } else { Opcode::Sendc };
            format!("{stem}.{}", sfid_suffix(info.sfid))
        }
        Detail::Jump { .. } if inst.acc_write => format!("{op}.b"),
        _ => op.to_string(),
    };
    let sizeless = (op.class() == Class::Control || op == Opcode::Jmpi) && (exec_size, group) == (1, 0);
    if sizeless { name } else { format!("{name} ({exec_size}|M{group})") }
}

fn operands(target: Target, inst: &Inst, label: impl Fn(i32) -> String) -> Vec<String> {
    match inst.detail {
        Detail::Send(info) => send_operands(target, inst, info),
        Detail::Jump { jip, uip } if inst.op.class() == Class::JumpWithUip => [label(jip), label(uip)].into(),
        Detail::Jump { jip, .. } => [label(jip)].into(),
        Detail::Sync(_) if inst.src[0].is_imm() => [format!("{:#X}", inst.src[0].imm)].into(),
        Detail::Sync(_) => [inst.src[0].reg.to_string()].into(),
        _ => {
            let dst = inst.op.has_dst().then(|| format!("{}{}", if inst.saturate { "(sat)" } else { "" }, inst.dst));
            let sources = inst.sources().iter().enumerate().map(|(index, src)| match inst.op.class() {
                Class::Ternary => ternary_source(target, src, index, inst.exec_size),
                Class::Logic => source(src, '~', src.region),
                _ => src.to_string(),
            });
            dst.into_iter().chain(sources).collect()
        }
    }
}

fn options(target: Target, inst: &Inst, compacted: bool) -> String {
    let serializes = inst.op.is_send() && has_unified_send(target);
    let all = [
        (inst.acc_write && !inst.op.is_jump(), if serializes { "Serialize" } else { "AccWrEn" }),
        (inst.access == AccessMode::Align16, "Align16"),
        (inst.thread_control == ThreadControl::Atomic, "Atomic"),
        (inst.breakpoint, "Breakpoint"),
        (compacted, "Compacted"),
        (inst.is_eot(), "EOT"),
        (inst.no_dep_check, "NoDDChk"),
        (inst.no_dep_clear, "NoDDClr"),
        (inst.thread_control == ThreadControl::Switch, "Switch"),
    ];
    let mut set: Vec<String> = all.iter().filter(|(set, _)| *set).map(|&(_, name)| name.into()).collect();
    let distance = inst.scoreboard.distance();
    set.extend((distance > 0).then(|| format!("@{distance}")));
    set.extend(
        inst.scoreboard.token(inst.is_out_of_order()).map(|(token, usage)| format!("${token}{}", token_suffix(usage))),
    );
    if set.is_empty() { String::new() } else { format!("{{{}}}", set.join(",")) }
}
