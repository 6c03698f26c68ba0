//! An instruction in words and pictures.

use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use crate::message::{Lengths, Message};
use crate::{Class, Desc, Detail, GRF_BYTES, Inst, Opcode, Operand, Reg, Region, SendInfo, Src, Target, Timing, Type};

/// Which bytes of which registers each lane reads and writes, or what the message means. `inst` need not be legal.
pub fn explain(target: Target, inst: &Inst) -> String {
    let mut lines = Vec::from([inst.text(target), String::new()]);
    lines.extend(channels(inst));
    match inst.detail {
        Detail::Send(info) => lines.extend(message(inst, info)),
        Detail::Jump { jip, uip } => {
            lines.push(format!("If it jumps, the thread goes on {jip} bytes from here (JIP)."));
            let meets = format!("Lanes that it turns off come back {uip} bytes from here (UIP).");
            lines.extend((inst.op.class() == Class::JumpWithUip).then_some(meets));
        }
        _ if inst.op.has_dst() => lines.extend(arithmetic(target, inst)),
        _ => {}
    }
    lines.join("\n") + "\n"
}

fn channels(inst: &Inst) -> Vec<String> {
    let Inst { exec_size, group, flag, .. } = *inst;
    let lanes = match exec_size {
        1 => format!("1 lane, on channel {group}"),
        _ => format!("{exec_size} lanes, on channels {group} to {}", u32::from(group) + u32::from(exec_size) - 1),
    };
    let mut lines =
        Vec::from([format!("{lanes}, {} the execution mask.", if inst.no_mask { "ignoring" } else { "under" })]);
    if let Some(predicate) = inst.predicate {
        let effect = if inst.op == Opcode::Sel { "takes source 0" } else { "runs" };
        let state = if predicate.invert { "does not hold" } else { "holds" };
        let test = format!("{flag} {}", predicate.mode);
        lines.push(format!("A lane {effect} where {} {state}.", test.trim_end()));
    }
    lines.extend(
        inst.cond.filter(|_| inst.writes_flag()).map(|cond| format!("Each lane sets its bit of {flag} to ({cond}).")),
    );
    lines
}

fn arithmetic(target: Target, inst: &Inst) -> Vec<String> {
    let Timing { unit, latency, .. } = Timing::of(target, inst);
    let mut lines =
        Vec::from([format!("It computes in {}, on the {unit} unit, in about {latency} cycles.", inst.exec_type())]);
    lines.extend(inst.uses_accumulator().then(|| "It uses the accumulator.".into()));
    let has_bytes = inst.dst.ty.size() == 1 || inst.sources().iter().any(|src| src.ty.size() == 1);
    let picture = Picture { lanes: inst.exec_size.into(), cell: if has_bytes { 3 } else { 2 } };
    lines.push(format!("\nIt writes {}, {}", Operand::Dst, inst.dst));
    lines.extend(picture.draw(inst.dst.reg, inst.dst.ty, |lane| {
        (inst.dst.write_mask >> (lane % 4) & 1 != 0).then(|| inst.dst.lane_offset(lane))
    }));
    for (index, src) in inst.sources().iter().enumerate() {
        lines.push(format!("\nIt reads {}, {src}", Operand::Src(index as u8)));
        match (inst.op, index) {
            (Opcode::Pln, 0) => {
                lines.push("    and the next three floats: the plane's a, b, an unused one, and c".into())
            }
            (Opcode::Pln, _) => lines.push("    for every 8 lanes, a register of x and then one of y".into()),
            _ => lines.extend(picture.draw_source(src)),
        }
    }
    lines
}

/// Draws registers as rows of bytes, with the number of its lane in each element.
struct Picture {
    lanes: u32,
    /// Characters for each byte.
    cell: usize,
}

impl Picture {
    fn draw_source(&self, src: &Src) -> Vec<String> {
        let Region { vstride, width, .. } = src.region;
        match src.reg {
            Reg::Imm if src.ty == Type::VF => ["    lane n takes byte n % 4, as an 8-bit float".into()].into(),
            Reg::Imm if src.ty.is_vector() => ["    lane n takes nibble n % 8".into()].into(),
            Reg::Imm => ["    the same for every lane".into()].into(),
            Reg::Indirect { subreg, offset } if vstride == Region::ADDRESS_PER_ROW => {
                [format!("    row n, of {width} lanes, starts at the byte address in a0.({subreg} + n), plus {offset}")]
                    .into()
            }
            reg => self.draw(reg, src.ty, |lane| Some(src.lane_offset(lane))),
        }
    }

    fn draw(&self, reg: Reg, ty: Type, offset_of: impl Fn(u32) -> Option<u32>) -> Vec<String> {
        if reg == Reg::Null {
            return ["    which is no register".into()].into();
        }
        let mut registers: BTreeMap<u32, BTreeMap<u32, Vec<u32>>> = BTreeMap::new();
        for (lane, offset) in (0..self.lanes).filter_map(|lane| Some((lane, offset_of(lane)?))) {
            registers.entry(offset / GRF_BYTES).or_default().entry(offset % GRF_BYTES).or_default().push(lane);
        }
        let ruler: String = (0..GRF_BYTES).step_by(4).map(|byte| format!("{byte:<0$}", 4 * self.cell)).collect();
        let mut lines = Vec::from([format!("    byte  {}", ruler.trim_end())]);
        let mut legend = Vec::new();
        for (&index, elements) in &registers {
            let name = register_name(reg, index);
            let mut row = String::new();
            for (&byte, lanes) in elements {
                row += &self.gap(byte as usize - (row.len() / self.cell).min(byte as usize));
                row += &self.element(ty, lanes).unwrap_or_else(|| {
                    legend.push(format!("    * {name} byte {byte}: lanes {}", list(lanes)));
                    self.boxed(ty, "*")
                });
            }
            row += &self.gap((GRF_BYTES as usize).saturating_sub(row.len() / self.cell));
            lines.push(format!("    {name:<6}{}", row.trim_end()));
        }
        lines.extend(legend);
        lines
    }

    fn gap(&self, bytes: usize) -> String {
        format!("{:<1$}", ".", self.cell).repeat(bytes)
    }

    /// The element with its lanes in it, if they fit.
    fn element(&self, ty: Type, lanes: &[u32]) -> Option<String> {
        Some(self.boxed(ty, &list(lanes))).filter(|text| text.len() == ty.size() as usize * self.cell)
    }

    fn boxed(&self, ty: Type, label: &str) -> String {
        match ty.size() as usize {
            1 => format!("{label:<2} "),
            size => format!("[{label:<0$}]", size * self.cell - 2),
        }
    }
}

fn list(lanes: &[u32]) -> String {
    match lanes {
        [first, _, .., last] if (last - first) as usize == lanes.len() - 1 => format!("{first}-{last}"),
        _ => lanes.iter().map(u32::to_string).collect::<Vec<_>>().join(","),
    }
}

/// The name of the register that is `index` after `reg`.
fn register_name(reg: Reg, index: u32) -> String {
    match reg {
        Reg::Grf(number) => format!("r{}", u32::from(number) + index),
        Reg::Acc(number) => format!("acc{}", u32::from(number) + index),
        Reg::Indirect { .. } => format!("+{}", index * GRF_BYTES),
        _ if index == 0 => reg.to_string(),
        _ => format!("{reg}+{index}"),
    }
}

fn message(inst: &Inst, info: SendInfo) -> Vec<String> {
    let mut lines = match info.ex_desc {
        Desc::Imm(_) => Vec::from([format!("It sends a message to the {}.", info.sfid)]),
        Desc::Address(dword) => Vec::from([format!("It sends a message whose extended descriptor is in a0.{dword}.")]),
    };
    lines.extend(info.eot.then(|| "The thread ends.".into()));
    let (Desc::Imm(desc), Some(lengths)) = (info.desc, info.lengths()) else {
        lines.push("The descriptor is in a0.0, so the message is known only at run time.".into());
        return lines;
    };
    let decoded = Message::decode(info.sfid, desc, info.ex_desc.imm().unwrap_or(0));
    let meaning = decoded.map_or("not a message that tepui knows".into(), |message| message.kind.to_string());
    lines.extend([
        format!("\nDescriptor {desc:#010X}"),
        format!("    bits 28-25  payload registers   {}", lengths.payload),
        format!("    bits 24-20  response registers  {}", lengths.response),
        format!("    bit  19     header              {}", if desc >> 19 & 1 != 0 { "yes" } else { "no" }),
        format!("    bits 18-0   function            {:#07X}: {meaning}", desc & 0x7ffff),
    ]);
    if inst.op.is_split_send() && info.ex_desc.imm().is_some() {
        lines.push(format!("Extended descriptor\n    bits 9-6    second payload      {}", lengths.second));
    }
    lines.push("\nRegisters".into());
    lines.extend(message_registers(inst, lengths, decoded.ok()));
    lines
}

fn message_registers(inst: &Inst, lengths: Lengths, message: Option<Message>) -> impl Iterator<Item = String> {
    let header = usize::from(message.is_some_and(|message| message.header));
    let addresses = message.and_then(|message| message.kind.shape()).map(|shape| usize::from(shape.address));
    let names = |reg: Reg, count: u8| (0..count.into()).map(move |index| register_name(reg, index));
    let sent = names(inst.src[0].reg, lengths.payload).chain(names(inst.src[1].reg, lengths.second));
    let sent = sent.enumerate().map(move |(index, name)| {
        let role = match addresses {
            _ if index < header => "the header",
            Some(count) if index < header + count => "addresses",
            Some(_) => "data",
            None => "parameters",
        };
        format!("    {name:<6}sent: {role}")
    });
    sent.chain(names(inst.dst.reg, lengths.response).map(|name| format!("    {name:<6}returned")))
}
