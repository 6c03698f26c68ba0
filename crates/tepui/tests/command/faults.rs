//! Closed pipes, full disks and interrupts, and files that name other files.

#![cfg(target_os = "linux")]

use crate::{Folder, Run};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::{io, thread};

fn names(folder: &Folder, name: &str) -> BTreeSet<String> {
    let entries = fs::read_dir(folder.path(name)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

fn with_kernels() -> Folder {
    let folder = Folder::new();
    folder.write("blur.spv", folder.spirv("blur.comp", tepui::Stage::Compute));
    folder.tepui("compile blur.spv --emit bin -o blur.bin").quiet();
    folder.tepui("disasm blur.bin -o blur.asm").quiet();
    folder
}

#[test]
fn a_closed_pipe_is_no_failure_and_a_full_device_is_one() {
    let folder = with_kernels();
    for arguments in
        ["compile blur.spv", "stats blur.spv", "asm blur.asm", "disasm blur.bin", "check blur.bin", "targets"]
    {
        let [mut closed, mut full] = [(); 2].map(|()| folder.tepui_command(arguments));
        closed.stdout(io::pipe().unwrap().1);
        Run::of(closed).quiet();
        full.stdout(File::create("/dev/full").unwrap());
        Run::of(full).says(1, &["cannot write to standard output", "No space left"]);
    }
}

#[test]
fn a_write_that_fails_leaves_the_old_file_and_no_other() {
    let folder = with_kernels();
    folder.write("picture.shader_test", "[test]\nclear\nprobe rgb (0, 0) (0, 0, 0)");
    for (arguments, output) in [
        ("compile blur.spv -o out/old", "old"),
        ("compile blur.spv -o out/new --depfile out/old", "old"),
        ("asm blur.asm -o out/old", "old"),
        ("disasm blur.bin -o out/old", "old"),
        ("test picture.shader_test --image out/old", "old"),
        ("stats blur.spv --simd 8 --kernels out", "blur.spv.comp.simd8.bin"),
    ] {
        let path = format!("out/{output}");
        let before = names(folder.write(&path, "as it was"), "out");
        let mut limited = folder.command("sh", "-c");
        limited.args(["ulimit -f 0 && exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_tepui")]).args(arguments.split(' '));
        Run::of(limited).says(1, &[&format!("cannot write {path}"), "too large"]);
        assert_eq!((folder.text(&path), names(&folder, "out")), ("as it was".into(), before), "{arguments}");
    }
}

#[test]
fn an_interrupt_leaves_only_whole_files() {
    let folder = Folder::new();
    let rows: String = (0..20_000).map(|row| format!("{row}\tempty.tgsi\n")).collect();
    folder.write("empty.tgsi", "COMP END").write("list.tsv", format!("name\tshaders\n{rows}"));
    folder.tepui("compile empty.tgsi --emit bin -o whole.bin").quiet();
    for (round, (name, number)) in [("INT", 2), ("TERM", 15)].repeat(4).into_iter().enumerate() {
        let out = format!("out{round}");
        let mut child = folder.tepui_command(&format!("stats list.tsv --jobs 4 --kernels {out}")).spawn().unwrap();
        while names(&folder, &out).is_empty() {
            assert_eq!(child.try_wait().unwrap(), None);
            thread::yield_now();
        }
        folder.command("sh", "-c").arg(format!("kill -{name} {}", child.id())).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        for name in names(&folder, &out) {
            assert!(
                name.ends_with(".bin") && folder.read(&format!("{out}/{name}")) == folder.read("whole.bin"),
                "{name}"
            );
        }
    }
}

#[test]
fn a_capture_stays_in_its_folder_and_within_its_memory() {
    let folder = Folder::new();
    let replay = |memory: &str| {
        folder.write("case/capture.json", format!(r#"{{"platform": "skl", "memory": "{memory}", "expect": []}}"#));
        folder.tepui("replay case")
    };
    for outside in ["../blur.comp", folder.path("blur.comp").to_str().unwrap(), "..", ""] {
        replay(outside).says(1, &["is not a file in the capture's folder"]);
    }
    let scattered = (0..40_000_u64).flat_map(|record| [record << 30, 8, 0]).flat_map(u64::to_le_bytes);
    folder.write("case/memory.bin", b"GPUMEM01\0\0\0\0\0\0\0\0".iter().copied().chain(scattered).collect::<Vec<_>>());
    replay("memory.bin").says(1, &["past the limit of 384 MiB"]);
}
