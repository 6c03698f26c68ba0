//! Tidies the brackets of finished code, and gives its jumps their targets.
//!
//! JIP is where the thread goes on when no lane is left: the next place at which one could come back. UIP is where the
//! lanes that jump come back (Ivy Bridge manual, volume 4 part 3, `if`, `break`, `halt`).

use crate::mir::LOOP_START;
use alloc::collections::BTreeSet;
use alloc::vec;
use alloc::vec::Vec;
use tepui_isa::{Detail, Erratum, Inst, NATIVE_BYTES, Opcode, Predicate, Target};

/// Indices of instructions.
pub struct Jump {
    pub from: usize,
    pub jip: usize,
    pub uip: usize,
    /// An `else` that may be reached after all lanes have left its `if`.
    may_be_deserted: bool,
}

fn inverted(predicate: Predicate) -> Predicate {
    Predicate { invert: !predicate.invert, ..predicate }
}

/// Drops empty arms, and joins a loop's last `break` with its `while`.
pub fn tidy(insts: &mut Vec<Inst>) {
    let mut kept = 0;
    for index in 0..insts.len() {
        let mut inst = insts[index];
        while let Some(last) = insts[..kept].last_mut() {
            match (last.op, inst.op) {
                (Opcode::Else, Opcode::Endif) => kept -= 1,
                (Opcode::If, Opcode::Else) => {
                    inst = Inst { predicate: last.predicate.map(inverted), ..*last };
                    kept -= 1;
                    break;
                }
                (Opcode::Break, Opcode::While) if last.predicate.is_some() && inst.predicate.is_none() => {
                    inst = Inst { predicate: last.predicate.map(inverted), flag: last.flag, ..inst };
                    kept -= 1;
                }
                _ => break,
            }
        }
        if inst.op == Opcode::Endif && insts[..kept].last().is_some_and(|last| last.op == Opcode::If) {
            kept -= 1;
        } else if kept != index || inst.op.is_jump() {
            insts[kept] = inst;
            kept += 1;
        } else {
            kept += 1;
        }
    }
    insts.truncate(kept);
}

#[derive(Default)]
struct Open {
    /// The `if` and the `else`, as indices of jumps; or the top of the loop, as an index of an instruction.
    opener: usize,
    middle: Option<usize>,
    is_loop: bool,
    /// Whether a `break` or a `halt` in it leads out of it.
    is_left: bool,
    /// Jumps that wait for their JIP, and `break`s that wait for their UIP.
    waiting: Vec<usize>,
    breaks: Vec<usize>,
}

/// In order. Every `halt` ends at the last one.
pub fn find_jumps(insts: &[Inst]) -> Vec<Jump> {
    let mut jumps = Vec::<Jump>::new();
    let mut open = vec![Open::default()];
    let after_halts = insts.iter().rposition(|inst| inst.op == Opcode::Halt).map_or(0, |last| last + 1);
    for (from, inst) in insts.iter().enumerate().filter(|(_, inst)| inst.op.is_jump() || inst.op == LOOP_START) {
        if inst.op == LOOP_START {
            open.push(Open { opener: from, is_loop: true, ..Open::default() });
            continue;
        }
        let this = jumps.len();
        let Some(innermost) = open.last_mut() else { break };
        let uip = if inst.op == Opcode::Halt { after_halts } else { from };
        jumps.push(Jump { from, jip: from + 1, uip, may_be_deserted: inst.op == Opcode::Else && innermost.is_left });
        if matches!(inst.op, Opcode::Else | Opcode::Endif | Opcode::While | Opcode::Halt) {
            innermost.waiting.drain(..).for_each(|jump| jumps[jump].jip = from);
        }
        match inst.op {
            Opcode::If => open.push(Open { opener: this, ..Open::default() }),
            Opcode::Else => innermost.middle = Some(this),
            Opcode::Endif => {
                let Open { opener, middle, .. } = *innermost;
                jumps[opener].jip = middle.map_or(from, |middle| jumps[middle].from + 1);
                jumps[opener].uip = from;
                middle.inspect(|&middle| (jumps[middle].jip, jumps[middle].uip) = (from, from));
                open.pop();
            }
            Opcode::While => {
                jumps[this].jip = innermost.opener;
                innermost.breaks.iter().for_each(|&jump| jumps[jump].uip = from);
                open.pop();
            }
            Opcode::Break => open.iter_mut().rfind(|it| it.is_loop).into_iter().for_each(|it| it.breaks.push(this)),
            _ => {}
        }
        if matches!(inst.op, Opcode::Break | Opcode::Halt) {
            let left = open.iter_mut().rev().take_while(|it| inst.op == Opcode::Halt || !it.is_loop);
            left.for_each(|it| it.is_left = true);
        }
        if matches!(inst.op, Opcode::Endif | Opcode::Break | Opcode::Halt) {
            open.last_mut().into_iter().for_each(|innermost| innermost.waiting.push(this));
        }
    }
    jumps
}

/// Fills in the jumps, removes the marks at the tops of loops, and adds the `nop`s that the hardware needs.
///
/// Where an `else` could skip its `endif` and leave the thread without lanes, it takes branch control, and jumps to a
/// `nop` before the `endif` instead. The first arm's lanes wait there, so no other JIP may pass it by.
pub fn link(insts: &mut Vec<Inst>, target: Target) {
    let jumps = find_jumps(insts);
    let joins_early = |jump: &Jump| jump.may_be_deserted && target.has_erratum(Erratum::ElseSkipsEndif);
    let late_endifs: BTreeSet<usize> = jumps.iter().filter(|jump| joins_early(jump)).map(|jump| jump.uip).collect();
    let is_plain = |pair: &[Inst]| pair[0].op != LOOP_START && !pair[1].needs_nop_after(&pair[0]);
    let mut indices = Vec::new();
    if !late_endifs.is_empty() || !insts.windows(2).all(is_plain) {
        for inst in core::mem::replace(insts, Vec::with_capacity(insts.len() + 1)) {
            let is_late = inst.op == Opcode::Endif && late_endifs.contains(&indices.len());
            if is_late || insts.last().is_some_and(|previous| inst.needs_nop_after(previous)) {
                insts.push(Inst::NOP);
            }
            indices.push(insts.len());
            insts.extend((inst.op != LOOP_START).then_some(inst));
        }
    }
    let moved = |index: usize| indices.get(index).copied().unwrap_or(index);
    for jump in &jumps {
        let (from, at_nop) = (moved(jump.from), late_endifs.contains(&jump.jip));
        let distance = |to| (to as i32 - from as i32) * NATIVE_BYTES as i32;
        let (jip, uip) = (distance(moved(jump.jip) - usize::from(at_nop)), distance(moved(jump.uip)));
        (insts[from].detail, insts[from].acc_write) = (Detail::Jump { jip, uip }, joins_early(jump));
    }
}
