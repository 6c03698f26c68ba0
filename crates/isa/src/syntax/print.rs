//! From an instruction to its text.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};

use super::{CHANNELS, END_OF_THREAD, REGISTER_NAMES, number};
use crate::{AccessMode, Class, Desc, Detail, Dst, Flag, Inst, Opcode, PredMode, Reg, Region, SendInfo, Src, Swizzle};
use crate::{ThreadControl, Type};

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

/// Jumps show their distances in bytes.
impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let columns = Columns::new(self, false, |distance| distance.to_string());
        let words = [columns.predicate, columns.opcode, columns.condition].into_iter().chain(columns.operands);
        f.pad(&words.chain([columns.options]).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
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
fn ternary_source(src: &Src, index: usize, exec_size: u8) -> String {
    match src.region.stride(exec_size).map(u32::from) {
        Some(stride) if index == 2 => source(src, '-', format_args!("<{stride}>")),
        Some(stride) => source(src, '-', format_args!("<{};{stride}>", 2 * stride)),
        None => src.to_string(),
    }
}

fn send_operands(inst: &Inst, info: SendInfo) -> Vec<String> {
    let typed = |reg: Reg, offset: u8, ty: Type, always: bool| {
        let place = if offset == 0 { reg.to_string() } else { place(reg, offset, ty) };
        if always || ty != Type::UD { format!("{place}:{ty}") } else { place }
    };
    let mut operands = Vec::from([typed(inst.dst.reg, inst.dst.offset, inst.dst.ty, inst.op.is_split_send())]);
    operands.extend(inst.sources().iter().map(|src| typed(src.reg, src.offset, src.ty, false)));
    operands.push(match info.ex_desc {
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
    pub fn new(inst: &Inst, compacted: bool, label: impl Fn(i32) -> String) -> Self {
        Self {
            predicate: predicate(inst),
            opcode: opcode(inst),
            condition: inst.cond.map(|cond| format!("({cond}){}", inst.flag)).unwrap_or_default(),
            operands: operands(inst, label),
            options: options(inst, compacted),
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

fn opcode(inst: &Inst) -> String {
    let Inst { op, exec_size, group, .. } = *inst;
    let name = match inst.detail {
        Detail::Math(function) => format!("{op}.{function}"),
        Detail::Jump { .. } if inst.acc_write => format!("{op}.b"),
        _ => op.to_string(),
    };
    let sizeless = (op.class() == Class::Control || op == Opcode::Jmpi) && (exec_size, group) == (1, 0);
    if sizeless { name } else { format!("{name} ({exec_size}|M{group})") }
}

fn operands(inst: &Inst, label: impl Fn(i32) -> String) -> Vec<String> {
    match inst.detail {
        Detail::Send(info) => send_operands(inst, info),
        Detail::Jump { jip, uip } if inst.op.class() == Class::JumpWithUip => [label(jip), label(uip)].into(),
        Detail::Jump { jip, .. } => [label(jip)].into(),
        _ => {
            let dst = inst.op.has_dst().then(|| format!("{}{}", if inst.saturate { "(sat)" } else { "" }, inst.dst));
            let sources = inst.sources().iter().enumerate().map(|(index, src)| match inst.op.class() {
                Class::Ternary => ternary_source(src, index, inst.exec_size),
                Class::Logic => source(src, '~', src.region),
                _ => src.to_string(),
            });
            dst.into_iter().chain(sources).collect()
        }
    }
}

fn options(inst: &Inst, compacted: bool) -> String {
    let all = [
        (inst.acc_write && !inst.op.is_jump(), "AccWrEn"),
        (inst.access == AccessMode::Align16, "Align16"),
        (inst.thread_control == ThreadControl::Atomic, "Atomic"),
        (inst.breakpoint, "Breakpoint"),
        (compacted, "Compacted"),
        (inst.is_eot(), "EOT"),
        (inst.no_dep_check, "NoDDChk"),
        (inst.no_dep_clear, "NoDDClr"),
        (inst.thread_control == ThreadControl::Switch, "Switch"),
    ];
    let set: Vec<&str> = all.iter().filter(|(set, _)| *set).map(|&(_, name)| name).collect();
    if set.is_empty() { String::new() } else { format!("{{{}}}", set.join(",")) }
}
