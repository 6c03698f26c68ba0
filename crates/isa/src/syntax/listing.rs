//! A whole kernel as text: with labels, in columns, and with each message explained.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::{self, Display, Formatter};

use super::print::Columns;
use crate::{Class, Detail, Kernel, Target};

/// Displays a kernel as text that `iga64` and [`Assembly`](super::Assembly) turn into the same instructions.
pub struct Listing<'a> {
    kernel: &'a Kernel,
    prefix: &'a str,
    target: Target,
}

impl<'a> Listing<'a> {
    /// In the syntax of `target`, with labels of `L` and a byte offset.
    pub const fn new(target: Target, kernel: &'a Kernel) -> Self {
        Self { kernel, prefix: "L", target }
    }

    /// Starts the labels with `prefix` instead, so that several kernels can share a file.
    pub const fn with_label_prefix(self, prefix: &'a str) -> Self {
        Self { prefix, ..self }
    }

    fn label(&self, index: usize) -> String {
        format!("{}{}", self.prefix, self.kernel.offsets[index])
    }

    fn jump_targets(&self) -> BTreeSet<usize> {
        let mut targets = BTreeSet::new();
        for (index, inst) in self.kernel.insts.iter().enumerate() {
            if let Detail::Jump { jip, uip } = inst.detail {
                let distances = [Some(jip), (inst.op.class() == Class::JumpWithUip).then_some(uip)];
                targets.extend(distances.into_iter().filter_map(|distance| self.kernel.jump_target(index, distance?)));
            }
        }
        targets
    }

    fn line(&self, index: usize) -> String {
        let kernel = self.kernel;
        let label = |distance| kernel.jump_target(index, distance).map_or(distance.to_string(), |to| self.label(to));
        let columns = Columns::new(self.target, &kernel.insts[index], kernel.is_compacted(index), label);
        let mut line = format!("{:<7} {:<16} {:<8} ", columns.predicate, columns.opcode, columns.condition);
        let width = if kernel.insts[index].op.is_send() { 10 } else { 19 };
        line.extend(columns.operands.iter().map(|operand| format!("{operand:<width$} ")));
        line += &columns.options;
        line.truncate(line.trim_end().len());
        match self.comment(index) {
            Some(comment) => format!("{line} // {comment}"),
            None => line,
        }
    }

    fn comment(&self, index: usize) -> Option<String> {
        let info = self.kernel.insts[index].send_info()?;
        Some(match self.kernel.message(index) {
            Some(Ok(message)) if info.desc.imm().is_some() => message.to_string(),
            Some(Ok(message)) => format!("{message}; plus what a0.0 gets at run time"),
            Some(Err(unknown)) => unknown.to_string(),
            None => format!("a message to the {} that a0.0 describes", info.sfid),
        })
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let targets = self.jump_targets();
        for index in 0..self.kernel.offsets.len() {
            if targets.contains(&index) {
                writeln!(f, "{}:", self.label(index))?;
            }
            if index < self.kernel.insts.len() {
                writeln!(f, "{}", self.line(index))?;
            }
        }
        Ok(())
    }
}
