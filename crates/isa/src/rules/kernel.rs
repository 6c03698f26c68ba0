//! The rules that concern more than one instruction.

use alloc::vec::Vec;

use super::{Checked, Operand, Rule, Violation, check, require};
use crate::{AtInst, Detail, GRF_BYTES, Inst, Kernel, MathFn, Opcode, Reg, Target};

/// The first rule that a whole kernel breaks.
pub fn check_kernel(target: Target, kernel: &Kernel) -> Result<(), AtInst<Violation>> {
    violations(target, kernel, true).first().copied().map_or(Ok(()), Err)
}

/// The first rule that each instruction breaks, in a `whole` kernel or in a piece of one.
pub fn violations(target: Target, kernel: &Kernel, whole: bool) -> Vec<AtInst<Violation>> {
    let mut walk = Walk { kernel, whole, open: Vec::new(), accumulator: None };
    let last = kernel.insts.iter().rposition(|inst| inst.op != Opcode::Nop).unwrap_or(0);
    let mut found = Vec::new();
    for (index, inst) in kernel.insts.iter().enumerate() {
        let stops = inst.is_eot() || inst.op == Opcode::Jmpi && inst.predicate.is_none();
        let checked = check(target, inst)
            .and(walk.jump(index))
            .and(walk.accumulator(inst))
            .and(walk.after_pow(index))
            .and(require(!whole || index != last || stops, Rule::RunsOffEnd, Operand::Whole));
        found.extend(checked.err().map(|violation| kernel.locate(index, violation)));
    }
    if kernel.insts.is_empty() && whole {
        found.push(kernel.locate(0, Violation { rule: Rule::RunsOffEnd, operand: Operand::Whole }));
    }
    found
}

/// An `if` whose `endif` is still to come.
struct OpenIf {
    start: usize,
    /// Where lanes that fail the condition go on.
    otherwise: usize,
    endif: usize,
}

struct Walk<'a> {
    kernel: &'a Kernel,
    whole: bool,
    open: Vec<OpenIf>,
    /// Whether the last write to the accumulator was of floats.
    accumulator: Option<bool>,
}

impl Walk<'_> {
    fn jump(&mut self, index: usize) -> Checked {
        let insts = &self.kernel.insts;
        let Detail::Jump { jip, uip } = insts[index].detail else { return Ok(()) };
        let land = |distance| {
            let to = self.kernel.jump_target(index, distance).filter(|&to| to < insts.len() || !self.whole);
            to.ok_or(Violation { rule: Rule::JumpTarget, operand: Operand::Whole })
        };
        let closed = self.open.pop_if(|open| open.endif == index);
        let (jip, uip) = (land(jip)?, land(uip)?);
        let op_at = |to: usize| insts.get(to).map(|inst| inst.op);
        let innermost = self.open.last();
        let (directed, nested) = match insts[index].op {
            Opcode::If => {
                let paired =
                    op_at(uip) == Some(Opcode::Endif) && (jip == uip || op_at(jip.max(1) - 1) == Some(Opcode::Else));
                let inside = innermost
                    .is_none_or(|outer| uip < if index < outer.otherwise { outer.otherwise } else { outer.endif });
                if paired && inside && uip > index {
                    self.open.push(OpenIf { start: index, otherwise: jip, endif: uip });
                }
                (index < jip && jip <= uip, paired && inside)
            }
            Opcode::Else => {
                // With branch control, the JIP may lie anywhere in the second arm.
                let endif = if insts[index].acc_write { uip } else { jip };
                let paired = innermost.is_some_and(|open| open.otherwise == index + 1 && open.endif == endif);
                (index < jip && jip <= endif, paired)
            }
            Opcode::Endif => (index < jip, closed.is_some()),
            Opcode::While => (jip <= index, innermost.is_none_or(|open| open.start < jip)),
            Opcode::Break | Opcode::Cont => (index < jip && jip <= uip, self.is_loop_end(uip, index)),
            Opcode::Halt => (index < jip && index < uip, true),
            _ => (true, true),
        };
        require(directed, Rule::JumpTarget, Operand::Whole)?;
        require(nested, Rule::Nesting, Operand::Whole)
    }

    /// Whether `end` is the `while` of a loop around `inside`.
    fn is_loop_end(&self, end: usize, inside: usize) -> bool {
        match self.kernel.insts.get(end) {
            Some(&Inst { op: Opcode::While, detail: Detail::Jump { jip, .. }, .. }) => {
                self.kernel.jump_target(end, jip).is_some_and(|start| start <= inside)
            }
            _ => false,
        }
    }

    fn accumulator(&mut self, inst: &Inst) -> Checked {
        if !inst.op.has_dst() || !inst.uses_accumulator() {
            return Ok(());
        }
        let is_float = inst.exec_type().is_float();
        let holds = self.accumulator.map_or(!self.whole, |was_float| was_float == is_float);
        if let Reg::Acc(_) = inst.dst.reg {
            self.accumulator = Some(inst.dst.ty.is_float());
        } else if inst.acc_write {
            self.accumulator = Some(is_float);
        }
        require(holds || !inst.reads_accumulator(), Rule::AccumulatorContents, Operand::Whole)
    }

    fn after_pow(&self, index: usize) -> Checked {
        let insts = &self.kernel.insts;
        require(index == 0 || !insts[index].needs_nop_after(&insts[index - 1]), Rule::AfterPow, Operand::Dst)
    }
}

impl Inst {
    /// Whether [`Rule::AfterPow`] keeps it from directly following `previous`.
    pub fn needs_nop_after(&self, previous: &Inst) -> bool {
        matches!(previous.detail, Detail::Math(MathFn::Pow | MathFn::Fdiv))
            && self.op.is_alu()
            && self.dst.reg != Reg::Null
            && self.dst.end(self.exec_size) > GRF_BYTES
    }
}
