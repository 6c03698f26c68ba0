//! Where the test data and the `tepui` under test are, and how to run commands.

use anyhow::{Context as _, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;
use tepui_isa::Target;

#[derive(clap::Args)]
pub struct Setup {
    /// The `tepui` to run [default: a fresh build]
    #[arg(long, value_name = "PATH")]
    tepui: Option<PathBuf>,
    /// The folder of test data [default: `shared`, beside the checkout]
    #[arg(long, value_name = "DIR")]
    shared: Option<PathBuf>,
}

#[derive(Clone, Copy)]
pub enum Profile {
    /// With assertions and overflow checks. It shares its build of glslang with `cargo test`.
    Checked,
    Fast,
}

pub struct Context {
    pub tepui: PathBuf,
    pub shared: PathBuf,
    /// For files that are removed when the run ends.
    pub scratch: TempDir,
    /// The target of the suites that run for each, and how far apart the cases lie that the long ones take.
    pub target: Target,
    pub every: usize,
}

impl Context {
    pub fn new(setup: Setup, profile: Profile) -> Result<Self> {
        let shared = setup.shared.unwrap_or_else(|| checkout().join("../shared"));
        let shared = shared.canonicalize().with_context(|| format!("no test data in {}", shared.display()))?;
        let tepui = setup.tepui.map_or_else(|| build(profile), Ok)?;
        let tepui = tepui.canonicalize().with_context(|| format!("cannot find {}", tepui.display()))?;
        Ok(Self { tepui, shared, scratch: TempDir::new()?, target: Target::default(), every: 1 })
    }

    /// A file among the benchmark's pipelines.
    pub fn pipelines(&self, name: &str) -> PathBuf {
        self.shared.join("corpus/pipelines").join(name)
    }

    /// The name and the shaders of each pipeline in one of the benchmark's lists.
    pub fn listed_pipelines(&self, list: &str) -> Result<Vec<(String, Vec<PathBuf>)>> {
        let text = fs::read_to_string(self.pipelines(list))?;
        let paths = |shaders: &str| shaders.split_whitespace().map(|name| self.pipelines(name)).collect();
        let rows = text.lines().skip(1).filter_map(|row| row.split_once('\t'));
        Ok(rows.map(|(name, shaders)| (name.into(), paths(shaders))).collect())
    }

    /// The files that such a list names, from its folder.
    pub fn listed_shaders(&self, list: &str) -> Result<Vec<String>> {
        let text = fs::read_to_string(self.pipelines(list))?;
        Ok(text.split_whitespace().filter(|word| word.ends_with(".spv")).map(String::from).collect())
    }

    pub fn tepui_on_target(&self, subcommand: &str) -> Command {
        let mut command = self.tepui(subcommand);
        command.args(["--target", self.target.name()]);
        command
    }

    pub fn tepui(&self, subcommand: &str) -> Command {
        let mut command = Command::new(&self.tepui);
        command.arg(subcommand);
        command
    }
}

pub fn checkout() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// What a folder holds, in order.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let found = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = found.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

pub fn target_folder() -> PathBuf {
    checkout().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

fn build(profile: Profile) -> Result<PathBuf> {
    let (name, folder) = match profile {
        Profile::Checked => ("dev", "debug"),
        Profile::Fast => ("release", "release"),
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(checkout()).args(["build", "--profile", name, "--package", "tepui"]);
    ensure!(cargo.status()?.success(), "tepui does not build");
    Ok(target_folder().join(folder).join("tepui").with_extension(env::consts::EXE_EXTENSION))
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let done = command.output().with_context(|| format!("cannot run {name}"))?;
    ensure!(done.status.success(), "{name}: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr).trim_end());
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
