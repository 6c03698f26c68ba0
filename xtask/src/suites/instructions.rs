//! The assembler, the disassembler and the validator, with Intel's `iga64` as the judge of encodings.

use crate::context::{Context, output};
use crate::tally::Tally;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tepui_isa::Target;

/// The share of the regions that Mesa takes for legal that we must accept too.
const LEAST_ACCEPTED: f64 = 0.97;

struct Tools<'a> {
    context: &'a Context,
    target: Target,
}

impl Tools<'_> {
    fn tepui(&self, subcommand: &str) -> Command {
        let mut command = self.context.tepui(subcommand);
        command.args(["--target", self.target.name()]);
        command
    }

    fn platform(&self) -> &'static str {
        match self.target {
            Target::Bdw => "-p=8",
            Target::Tgl => "-p=12p1",
            _ => "-p=9",
        }
    }

    /// Runs `asm` or `disasm`, and returns the file that it made.
    fn convert(&self, subcommand: &str, input: &Path, extension: &str) -> Result<PathBuf> {
        let made = input.with_extension(extension);
        output(self.tepui(subcommand).arg(input).arg("-o").arg(&made)).map(|_| made)
    }

    /// What `iga64` takes each instruction to mean. Of a swizzle that it cannot print, that is the bytes.
    fn meaning(&self, code: &Path) -> Result<Vec<String>> {
        const SWIZZLE: &str = "inconvertible align16 operand";
        let mut iga = Command::new("iga64");
        let done = iga
            .args(["-d", "-n", "--output-on-fail", self.platform()])
            .arg(code)
            .output()
            .context("cannot run iga64")?;
        let errors = String::from_utf8_lossy(&done.stderr);
        let only_swizzles =
            errors.contains(SWIZZLE) && errors.matches("error:").count() == errors.matches(SWIZZLE).count();
        ensure!(done.status.success() || only_swizzles, "iga64: {errors}");
        let words = |line: &str| {
            let code = line.split_once("//").filter(|_| !line.contains(SWIZZLE)).map_or(line, |(code, _)| code);
            code.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        Ok(String::from_utf8_lossy(&done.stdout).lines().map(words).filter(|line| !line.is_empty()).collect())
    }

    /// The rows of a table of the corpus.
    fn rows(&self, table: &str) -> Result<Vec<Vec<String>>> {
        let path = self.context.shared.join(format!("corpus/isa/{table}-{}.tsv", self.target.name()));
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(text.lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect())
    }

    fn scratch(&self, name: &str) -> PathBuf {
        self.context.scratch.path().join(format!("{}-{name}", self.target.name()))
    }

    /// Every row means the same after a trip through our text, and its own text assembles to that meaning.
    fn encodings(&self) -> Result<Tally> {
        let rows = self.rows("encodings")?;
        let (code, text) = (self.scratch("encodings.bin"), self.scratch("encodings.asm"));
        fs::write(&code, hex::decode(rows.iter().map(|row| row[0].as_str()).collect::<String>())?)?;
        fs::write(&text, rows.iter().map(|row| format!("{}\n", row[1])).collect::<String>())?;
        let again = self.meaning(&self.convert("asm", &self.convert("disasm", &code, "ours")?, "again")?)?;
        let assembled = self.meaning(&self.convert("asm", &text, "assembled")?)?;
        ensure!(again.len() == rows.len() && assembled.len() == rows.len(), "instructions were lost or added");
        let cases = rows.iter().zip(again.iter().zip(&assembled));
        let tallies = cases.map(|(row, (again, assembled))| {
            Tally::of_case(&row[1], same(&row[1], again).and(same(&row[1], assembled)))
        });
        Ok(tallies.sum())
    }

    /// Every illegal row is refused with advice. A legal row is refused only by the manual, and rarely.
    fn regions(&self) -> Result<Tally> {
        let rows = self.rows("regions")?;
        let numbers: Vec<usize> = (0..rows.len()).collect();
        let accepted = std::sync::atomic::AtomicUsize::new(0);
        let tally = Tally::of_cases(&numbers, |&number| {
            let (legal, text) = (rows[number][0] == "legal", &rows[number][1]);
            let file = self.scratch(&format!("region{number}.asm"));
            fs::write(&file, text)?;
            let done = self.tepui("check").arg(&file).output()?;
            let message = String::from_utf8_lossy(&done.stderr);
            if legal && done.status.success() {
                accepted.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
                return Ok(());
            }
            ensure!(done.status.code() == Some(1) && message.contains("breaks rule"), "{text}: {}", done.status);
            ensure!(!legal || message.contains(" manual, "), "{text} is refused without the manual's word");
            let Some((_, advice)) = message.split_once("write instead") else {
                // No copying mends a type or a product that Tiger Lake lacks.
                ensure!(self.target == Target::Tgl, "{text} gets no proposal");
                return Ok(());
            };
            fs::write(&file, advice.lines().filter(|line| line.contains("|M")).collect::<Vec<_>>().join("\n"))?;
            output(self.tepui("check").arg(&file)).map(drop).with_context(|| format!("the proposal for {text}"))
        });
        let (accepted, legal) = (accepted.into_inner(), rows.iter().filter(|row| row[0] == "legal").count());
        println!("{}: accepted {accepted} of {legal} legal regions", self.target.name());
        ensure!(accepted as f64 >= LEAST_ACCEPTED * legal as f64, "too many legal regions are refused");
        Ok(tally)
    }

    /// The kernel is legal, and both assemblers turn our text of it into the same instructions.
    fn kernel(&self, code: &Path, ours: bool) -> Result<()> {
        let checked = output(self.tepui("check").arg("--whole").arg(code));
        let expected = match self.meaning(code) {
            // For Tiger Lake, Mesa leaves 64-bit types in a few kernels, as a reserved code.
            Err(_) if !ours && checked.as_ref().is_err_and(|error| error.to_string().contains("not machine code")) => {
                println!("{}: neither tepui nor iga64 takes it for machine code", code.display());
                return Ok(());
            }
            expected => checked.and(expected)?,
        };
        let text = self.convert("disasm", code, "asm")?;
        let mut made = vec![self.convert("asm", &text, "again")?];
        // `iga64` has no syntax for swizzles, which only Mesa emits.
        if ours || !fs::read_to_string(&text)?.contains("Align16") {
            made.push(code.with_extension("iga"));
            output(Command::new("iga64").args(["-a", self.platform()]).arg(&text).arg("-o").arg(&made[1]))?;
        }
        made.iter().try_for_each(|again| {
            let found = self.meaning(again)?;
            ensure!(found.len() == expected.len(), "{} instructions became {}", expected.len(), found.len());
            expected.iter().zip(&found).try_for_each(|(expected, found)| same(expected, found))
        })
    }

    fn kernels_in(&self, folder: &Path, ours: bool) -> Result<Tally> {
        let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut names = names.collect::<Result<Vec<_>>>()?;
        names.sort();
        let sample: Vec<_> = names.into_iter().step_by(if ours { self.context.every } else { 1 }).collect();
        Ok(Tally::of_cases(&sample, |name| self.kernel(&folder.join(name), ours)))
    }

    fn pipelines(&self) -> PathBuf {
        self.context.pipelines("pipelines.tsv")
    }

    fn mesa_kernels(&self) -> Result<Tally> {
        let folder = self.scratch("mesa-kernels");
        let mut compare = Command::new(self.context.shared.join("peer/compare"));
        compare.arg("kernels").arg(self.pipelines()).args(["--target", self.target.name(), "--out"]).arg(&folder);
        output(compare.args(["--every", &self.context.every.to_string()]))?;
        self.kernels_in(&folder, false)
    }

    fn our_kernels(&self) -> Result<Tally> {
        let folder = self.scratch("our-kernels");
        // The `corpus` suite judges what does not compile.
        self.tepui("stats").arg("--kernels").arg(&folder).arg(self.pipelines()).output()?;
        self.kernels_in(&folder, true)
    }
}

fn same(expected: &str, found: &str) -> Result<()> {
    ensure!(expected == found, "`{expected}` became `{found}`");
    Ok(())
}

pub fn encodings(context: &Context) -> Result<Tally> {
    Tools { context, target: context.target }.encodings()
}

pub fn regions(context: &Context) -> Result<Tally> {
    [Target::Skl, Target::Tgl].into_iter().map(|target| Tools { context, target }.regions()).sum()
}

pub fn mesa_kernels(context: &Context) -> Result<Tally> {
    Tools { context, target: context.target }.mesa_kernels()
}

pub fn our_kernels(context: &Context) -> Result<Tally> {
    Tools { context, target: context.target }.our_kernels()
}
