//! `tepui check`: holds assembly and kernels to the hardware's rules, and TGSI to its own.

use crate::failure::{Failure, Outcome, Status};
use crate::flags::TargetFlag;
use crate::{advice, asm, disasm, files, input};
use std::path::{Path, PathBuf};
use tepui_isa::rules::violations;
use tepui_isa::{Assembly, AtInst, Compaction, Inst, Kernel, Target, Violation};

/// How many violations of one file are shown.
const MOST_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Assembly (.asm), machine code (.bin), or TGSI (.tgsi, .tokens)
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Refuse code that never ends the thread, instead of taking it for a piece of a kernel
    #[arg(long)]
    whole: bool,
    #[command(flatten)]
    gpu: TargetFlag,
}

pub fn run(arguments: Arguments) -> Outcome {
    let statuses = arguments.files.iter().map(|path| arguments.check(path).unwrap_or_else(|failure| failure.report()));
    Ok(statuses.max().unwrap_or(Status::Done))
}

impl Arguments {
    fn check(&self, path: &Path) -> Outcome {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("asm" | "s") => self.check_assembly(path),
            Some("bin" | "krn") => self.check_machine_code(path),
            _ => match input::load_tgsi(path)? {
                Some(module) => check_tgsi(&module),
                None => Err(Failure::refused(
                    "cannot tell what it holds: the name must end in .asm, .bin, .tgsi or .tokens",
                )
                .about(path.display())),
            },
        }
    }

    fn check_assembly(&self, path: &Path) -> Outcome {
        let (target, text) = (self.gpu.target, files::read_text(path)?);
        let syntax = |error| asm::syntax_failure(path, &text, error);
        let assembly = Assembly::parse(target, &text, Compaction::Marked).map_err(syntax)?;
        if assembly.places.is_empty() {
            return Err(asm::no_instructions(path));
        }
        self.check_kernel(path, &assembly.kernel, |failure, at| {
            failure.at_span(path, &text, assembly.places[at.index].of(at.error.operand))
        })?;
        assembly.encode(target).map_err(syntax)?;
        report_legal(path, &assembly.kernel)
    }

    fn check_machine_code(&self, path: &Path) -> Outcome {
        let target = self.gpu.target;
        let kernel = disasm::read_kernel(path, target)?;
        self.check_kernel(path, &kernel, |failure, at| {
            let place = format!("{}, instruction {} (byte {:#x})", path.display(), at.index, at.offset);
            at_disassembly(failure, target, &kernel.insts[at.index], at.error).about(place)
        })?;
        report_legal(path, &kernel)
    }

    /// Reports the violations but for the last, which is returned. `locate` shows where one is.
    fn check_kernel(
        &self,
        path: &Path,
        kernel: &Kernel,
        locate: impl Fn(Failure, &AtInst<Violation>) -> Failure,
    ) -> Result<(), Failure> {
        let target = self.gpu.target;
        let found = violations(target, kernel, self.whole || ends_thread(kernel));
        let mut failures: Vec<Failure> = found
            .iter()
            .take(MOST_SHOWN)
            .map(|at| locate(Failure::refused(at.error), at).help(advice::advise(target, kernel, at)))
            .collect();
        if found.len() > MOST_SHOWN {
            let count = found.len() - MOST_SHOWN;
            failures.push(Failure::refused(format_args!("{count} more illegal instructions")).about(path.display()));
        }
        let last = failures.pop();
        for failure in failures {
            failure.report();
        }
        last.map_or(Ok(()), Err)
    }
}

fn check_tgsi(module: &tepui::Module) -> Outcome {
    let mut errors = tepui::tgsi::check(module).into_iter();
    let status = errors.by_ref().take(MOST_SHOWN).map(|error| Failure::from(error).report()).max();
    match (status, errors.len()) {
        (None, _) => files::print(format!("{}: legal TGSI\n", module.name)).map(|()| Status::Done),
        (Some(status), 0) => Ok(status),
        (_, count) => Err(Failure::refused(format_args!("{count} more faults")).about(&module.name)),
    }
}

fn ends_thread(kernel: &Kernel) -> bool {
    kernel.insts.iter().any(Inst::is_eot)
}

/// Shows the instruction as text, with the operand underlined.
fn at_disassembly(failure: Failure, target: Target, inst: &Inst, violation: Violation) -> Failure {
    let text = inst.text(target);
    let parsed = Assembly::parse(target, &text, Compaction::Marked);
    let span = parsed.map_or(0..text.len(), |assembly| assembly.places[0].of(violation.operand));
    failure.at_span(Path::new(""), &text, span)
}

fn report_legal(path: &Path, kernel: &Kernel) -> Outcome {
    let count = kernel.insts.len();
    let plural = if count == 1 { "" } else { "s" };
    let piece = if ends_thread(kernel) { "" } else { "; not a whole kernel, since none ends the thread" };
    files::print(format!("{}: {count} legal instruction{plural}{piece}\n", path.display()))?;
    Ok(Status::Done)
}
