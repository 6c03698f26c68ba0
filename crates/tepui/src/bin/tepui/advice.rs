//! What to write instead of an illegal instruction.

use std::ops::Range;
use tepui_isa::{Access, AtInst, GRF_COUNT, Inst, Kernel, Rule, Target, Violation, legalize};

/// Where the rule comes from, and a legal sequence if there is one. Otherwise the rule's own example.
pub fn advise(target: Target, kernel: &Kernel, at: &AtInst<Violation>) -> String {
    let rule = at.error.rule;
    let remedy = proposal(target, kernel, at).unwrap_or_else(|| {
        format!(
            "this, for example, obeys the rule on {}:\n{}",
            rule.example_target(),
            indented(rule.legal_example().lines())
        )
    });
    format!("{remedy}\nsource of the rule: {}", rule.source())
}

pub fn indented(lines: impl IntoIterator<Item = impl ToString>) -> String {
    lines.into_iter().map(|line| format!("    {}", line.to_string())).collect::<Vec<_>>().join("\n")
}

fn proposal(target: Target, kernel: &Kernel, at: &AtInst<Violation>) -> Option<String> {
    let inst = kernel.insts.get(at.index)?;
    if at.error.rule == Rule::AfterPow {
        return Some(format!("write instead:\n{}", indented([Inst::NOP, *inst].map(|inst| inst.text(target)))));
    }
    // Registers that the kernel never names are the best scratch, but it may have too few.
    let (own, all) = (named_registers([inst]), named_registers(&kernel.insts));
    let sequence = [all, own].into_iter().find_map(|taken| {
        let mut sequence = Vec::new();
        legalize(target, inst, longest_free_run(taken), &mut sequence).ok().map(|()| sequence)
    });
    let sequence = sequence.filter(|sequence| sequence[..] != [*inst])?;
    let scratch = named_registers(&sequence) & !own;
    let (first, last) = (scratch.trailing_zeros(), scratch.checked_ilog2());
    let condition = match last {
        None => String::new(),
        Some(last) if last == first => format!(", if r{first} is free"),
        Some(last) => format!(", if r{first} to r{last} are free"),
    };
    Some(format!("write instead{condition}:\n{}", indented(sequence.iter().map(|inst| inst.text(target)))))
}

fn named_registers<'a>(insts: impl IntoIterator<Item = &'a Inst>) -> u128 {
    insts.into_iter().map(Access::of_named).fold(0, |named, access| named | access.reads.grf | access.writes.grf)
}

/// Never `r0`, which holds the thread's header.
fn longest_free_run(taken: u128) -> Range<u8> {
    let from = |start: u32| start as u8..(start + (taken >> start).trailing_zeros()).min(GRF_COUNT) as u8;
    (1..GRF_COUNT).map(from).max_by_key(Range::len).unwrap_or_default()
}
