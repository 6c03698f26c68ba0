//! `tepui explain`: draws what an instruction reads and writes, or states a rule.

use crate::advice::{self, indented};
use crate::failure::{Failure, Outcome, Status};
use crate::flags::TargetFlag;
use crate::{asm, files};
use std::path::Path;
use tepui_isa::rules::violations;
use tepui_isa::{Assembly, Compaction, Rule, Target, explain};

#[derive(clap::Args)]
pub struct Arguments {
    /// An instruction in the syntax of iga64, in quotes, or the name of a rule
    #[arg(value_name = "INSTRUCTION")]
    subject: String,
    #[command(flatten)]
    gpu: TargetFlag,
}

pub fn run(arguments: Arguments) -> Outcome {
    let text = match Rule::from_name(arguments.subject.trim()) {
        Some(rule) => explain_rule(rule),
        None => explain_instructions(arguments.gpu.target, &arguments.subject)?,
    };
    files::print(text)?;
    Ok(Status::Done)
}

fn explain_rule(rule: Rule) -> String {
    let [illegal, legal] = [rule.illegal_example(), rule.legal_example()].map(|example| indented(example.lines()));
    format!(
        "{}: {}\nsource: {}\n\nillegal on {}:\n{illegal}\nlegal:\n{legal}\n",
        rule.name(),
        rule.statement(),
        rule.source(),
        rule.example_target()
    )
}

fn explain_instructions(target: Target, text: &str) -> Result<String, Failure> {
    let parsed = Assembly::parse(target, text, Compaction::Marked);
    let kernel = parsed.map_err(|error| asm::syntax_failure(Path::new(""), text, error))?.kernel;
    if kernel.insts.is_empty() {
        return Err(Failure::refused("expected an instruction, such as 'mov (8) r10.0<2>:hf r11.0<8;8,1>:f'"));
    }
    let found = violations(target, &kernel, false);
    let sections = kernel.insts.iter().enumerate().map(|(index, inst)| {
        let verdict = match found.iter().find(|at| at.index == index) {
            Some(at) => format!("Illegal: {}\n{}", at.error, advice::advise(target, &kernel, at)),
            None => "Legal.".into(),
        };
        format!("{}\n{verdict}\n", explain(target, inst))
    });
    Ok(sections.collect::<Vec<_>>().join("\n"))
}
