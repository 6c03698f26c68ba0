//! Tells what the GPU does: packets, threads, instructions, and what those write. `docs/driver.md` shows the form.

use std::fmt;
use std::sync::Arc;

use tepui_isa::state::{GpgpuWalker, Primitive, describe, packet_opcode};
use tepui_isa::{Access, Class, GRF_COUNT, Inst, Kernel, Reg, Regs, Target, Type};

use super::registers::{ADDRESS, CONTROL, Cell, FLAGS, Registers};
use super::{Pause, Shader, Thread};
use crate::fault::Result;
use crate::shared::Host;
use crate::word::{Word, low_bits, ones};

/// Whose work to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Focus {
    /// Everyone's, and the packets.
    All,
    /// Counted through each work group, and then through the groups, with x changing fastest.
    Invocation(u64),
    /// By its index in the vertex buffers.
    Vertex(u32),
    /// In the tessellation and geometry stages, by its primitive id.
    Primitive(u32),
    Pixel([u32; 2]),
}

#[derive(Clone)]
pub struct Trace {
    pub focus: Focus,
    /// Takes each line, without its end.
    pub sink: Arc<dyn Fn(&str) + Send + Sync>,
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.focus.fmt(f)
    }
}

impl Trace {
    /// With a focus, only the packets that start threads are shown.
    pub(crate) fn packet(&self, target: Target, address: u64, words: &[u32]) {
        if self.focus == Focus::All || matches!(packet_opcode(words[0]), GpgpuWalker::OPCODE | Primitive::OPCODE) {
            (self.sink)(&format!("{address:#x}: {}", describe(target, words)));
        }
    }
}

/// What a thread that is traced remembers.
pub(super) struct Watch {
    trace: Trace,
    target: Target,
    /// The channels in focus.
    channels: u32,
    /// The instruction whose results are still to be shown, and the channels to show of it.
    running: Option<(Inst, u32)>,
}

impl Thread {
    /// Traces this thread, which has started, if `owner` puts any of its channels in focus.
    #[inline(always)]
    pub fn follow(&mut self, shader: &Shader, owner: impl Fn(usize) -> Focus) {
        if let Some(trace) = shader.trace {
            self.watch = watch(trace, shader.resources.target, self.dispatched, &owner);
        }
    }
}

#[cold]
fn watch(trace: &Trace, target: Target, dispatched: u32, owner: &dyn Fn(usize) -> Focus) -> Option<Box<Watch>> {
    let in_focus = |&channel: &usize| trace.focus == Focus::All || owner(channel) == trace.focus;
    let channels: u32 = ones(dispatched).filter(in_focus).map(|channel| 1 << channel).sum();
    (channels != 0).then(|| Box::new(Watch { trace: trace.clone(), target, channels, running: None }))
}

/// As [`Thread::resume`]. It says that the thread runs, and at its start what its registers hold.
#[cold]
pub(super) fn resume(thread: &mut Thread, shader: &Shader, host: &mut dyn Host, name: &str) -> Result<Pause> {
    if let Some(Watch { trace, channels, .. }) = thread.watch.as_deref() {
        let (registers, has_run) = (&thread.registers, thread.age > 0);
        (trace.sink)(&format!("  {name} {} on channels {channels:#x}", if has_run { "goes on" } else { "starts" }));
        let is_defined = |&number: &usize| (0..8).any(|dword| registers.get(8 * number + dword).unknown != u32::MAX);
        for number in (0..GRF_COUNT as usize).filter(|_| !has_run).filter(is_defined) {
            show(trace, &whole_register(registers, number));
        }
    }
    thread.resume(shader, host).inspect(|_| after(thread))
}

/// Shows an instruction that is about to run, unless it does nothing for the channels in focus.
#[cold]
pub(super) fn before(thread: &mut Thread, kernel: &Kernel, at: usize) {
    after(thread);
    let (offset, inst) = (kernel.offsets[at], &kernel.insts[at]);
    let Some(watch) = thread.watch.as_deref_mut() else { return };
    let (own, active) = (low_bits(inst.exec_size.into()) << inst.group, thread.channels.active);
    let shown = if inst.no_mask { own } else { own & active & watch.channels };
    if watch.trace.focus == Focus::All || active & watch.channels != 0 && shown != 0 {
        (watch.trace.sink)(&format!("    {offset:#06x} [{active:08x}] {}", inst.text(watch.target)));
        watch.running = Some((*inst, shown));
    }
}

/// Shows what the last instruction left in the registers that it names.
fn after(thread: &mut Thread) {
    let (Some(watch), registers) = (thread.watch.as_deref_mut(), &thread.registers) else { return };
    let Some((inst, channels)) = watch.running.take() else { return };
    let (trace, writes) = (&watch.trace, Access::of_named(&inst).writes);
    if inst.op.class() == Class::Send {
        writes.grf_numbers().for_each(|number| show(trace, &whole_register(registers, number)));
    } else if let Some(line) = destination(registers, &inst, channels, trace.focus == Focus::All) {
        show(trace, &line);
    }
    for number in (0..2).filter(|number| (writes.arf & Regs::FLAGS) >> (4 * number) & 0xf != 0) {
        show(trace, &format!("f{number} = {}", hexadecimal(registers.get(FLAGS + number))));
    }
}

fn show(trace: &Trace, line: &str) {
    (trace.sink)(&format!("        {line}"));
}

fn whole_register(registers: &Registers, number: usize) -> String {
    let dwords: Vec<_> = (0..8).map(|dword| hexadecimal(registers.get(8 * number + dword))).collect();
    format!("r{number} = {}", dwords.join(" "))
}

/// A digit with an undefined bit is `?`.
fn hexadecimal(word: Word) -> String {
    let digit = |at: u32| char::from_digit(word.bits >> at & 0xf, 16).filter(|_| word.unknown >> at & 0xf == 0);
    (0..8).rev().map(|index| digit(4 * index).unwrap_or('?')).collect()
}

/// The lanes of `channels`, and with `keeps_places` a dash for each of the others.
fn destination(registers: &Registers, inst: &Inst, channels: u32, keeps_places: bool) -> Option<String> {
    let dst = inst.dst;
    let (name, first_dword) = match dst.reg {
        Reg::Grf(number) => (format!("r{number}"), 8 * usize::from(number)),
        Reg::Address => ("a0".into(), ADDRESS),
        Reg::Control => ("cr0".into(), CONTROL),
        _ => return None,
    };
    let lane = |lane: u32| {
        let byte = 4 * first_dword + usize::from(dst.offset) + (lane * dst.step()) as usize;
        let is_shown = channels >> (u32::from(inst.group) + lane) & 1 != 0;
        is_shown.then(|| number(registers.cell(byte, dst.ty.size()), dst.ty)).or(keeps_places.then(|| "-".into()))
    };
    let lanes: Vec<_> = (0..inst.exec_size.into()).filter_map(lane).collect();
    Some(format!("{name}.{} = {}", u32::from(dst.offset) / dst.ty.size(), lanes.join(" ")))
}

fn number(Cell { bits, unknown }: Cell, ty: Type) -> String {
    let unused = 64 - 8 * ty.size();
    match ty {
        _ if unknown != 0 => "?".into(),
        Type::HF => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
        Type::F => format!("{:?}", f32::from_bits(bits as u32)),
        Type::DF => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_signed() => ((bits << unused) as i64 >> unused).to_string(),
        _ => format!("{bits:#x}"),
    }
}
