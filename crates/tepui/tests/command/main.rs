//! The `tepui` command, run as a user would, each time in a folder of its own that starts with the examples.

#![cfg(feature = "cli")]

mod baked;
mod captures;
mod compile;
mod faults;
mod instructions;
mod lines;
mod manual;
mod mutation;
mod narrow;
mod scripts;
mod stats;
mod tgsi;
mod verify;
mod wgsl;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;
use tepui::{Code, Stage, glsl};

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

struct Folder(TempDir);

struct Run {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for example in fs::read_dir(Path::new(CHECKOUT).join("examples")).unwrap().map(Result::unwrap) {
            if example.path().is_file() {
                fs::copy(example.path(), folder.path(example.file_name())).unwrap();
            }
        }
        folder
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn spirv(&self, name: &str, stage: Stage) -> Vec<u8> {
        let modules = glsl::compile(&[glsl::Source::new(name, stage, &self.text(name))], &glsl::Options::default());
        let Code::Spirv(bytes) = modules.unwrap().remove(0).code else { panic!("{name} is not Vulkan's") };
        bytes
    }

    /// The arguments are separated by spaces.
    fn command(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).args(arguments.split_whitespace()).env("NO_COLOR", "1");
        command
    }

    fn tepui_command(&self, arguments: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_tepui"), arguments)
    }

    fn tepui(&self, arguments: &str) -> Run {
        Run::of(self.tepui_command(arguments))
    }
}

impl Run {
    fn of(mut command: Command) -> Self {
        let done = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: done.status.code(), out: text(&done.stdout), err: text(&done.stderr) }
    }

    /// The output of a run that has nothing else to say.
    #[track_caller]
    fn quiet(self) -> String {
        assert_eq!((self.status, &*self.err), (Some(0), ""));
        self.out
    }

    #[track_caller]
    fn says(self, status: i32, parts: &[&str]) -> String {
        assert_eq!(self.status, Some(status), "{}", self.err);
        for part in parts {
            assert!(self.err.contains(part), "`{part}` is not in:\n{}", self.err);
        }
        self.out
    }

    #[track_caller]
    fn json(self) -> serde_json::Value {
        serde_json::from_str(&self.quiet()).unwrap()
    }
}
