//! Every script of `examples` and `tests/scripts` passes in every mode and on every target, with the compiler checking itself.

use libtest_mimic::{Arguments, Failed, Trial};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use tepui_intel::Simd;
use tepui_isa::Target;
use tepui_script::{Options, Verdict};

const MODES: [(&str, Target, bool, Option<Simd>); 7] = [
    ("default", Target::Skl, true, None),
    ("O0", Target::Skl, false, None),
    ("simd8", Target::Skl, true, Some(Simd::Simd8)),
    ("simd16", Target::Skl, true, Some(Simd::Simd16)),
    ("simd32", Target::Skl, true, Some(Simd::Simd32)),
    ("bdw", Target::Bdw, true, None),
    ("tgl", Target::Tgl, true, None),
];

fn scripts_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).expect("a folder of scripts").map(|entry| entry.expect("an entry").path());
    let all = paths.flat_map(|path| if path.is_dir() { scripts_under(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "shader_test")).collect()
}

fn check(path: &Path, target: Target, optimize: bool, simd: Option<Simd>) -> Result<(), Failed> {
    let mut options = Options::default();
    (options.target, options.optimize, options.simd, options.verify) = (target, optimize, simd, true);
    match tepui_script::run(&fs::read_to_string(path)?, &options).verdict {
        Verdict::Passed => Ok(()),
        Verdict::Skipped(lacking) if !target.machine().stencil_export && lacking.contains("stencil_export") => Ok(()),
        Verdict::Skipped(requirement) => Err(format!("skipped for `{requirement}`").into()),
        Verdict::Failed(errors) => Err(errors.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").into()),
    }
}

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut trials = Vec::new();
    for path in ["examples", "tests/scripts"].iter().flat_map(|folder| scripts_under(&root.join(folder))) {
        for (mode, target, optimize, simd) in MODES {
            let (name, path) = (format!("{}::{mode}", path.file_stem().unwrap_or_default().display()), path.clone());
            trials.push(Trial::test(name, move || check(&path, target, optimize, simd)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
