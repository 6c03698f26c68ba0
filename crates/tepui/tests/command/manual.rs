//! What the command and the manual say about the command.

use crate::{CHECKOUT, Folder, Run};
use std::path::Path;
use std::{env, fs};

/// Those lines of `sh` and `console` blocks that run tepui.
fn commands(page: &str) -> Vec<String> {
    let blocks = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let lines = blocks.flat_map(|(language, text)| {
        text.lines().filter_map(move |line| match language.trim() {
            "console" => line.strip_prefix("$ "),
            "sh" => Some(line),
            _ => None,
        })
    });
    let lines = lines.map(|line| line.replace("cargo run --", "tepui"));
    lines.filter(|line| line.starts_with("tepui ") || line.contains("| tepui ")).collect()
}

#[cfg(unix)]
#[test]
fn the_commands_of_the_readme_and_the_manual_run() {
    let manual = fs::read_dir(Path::new(CHECKOUT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = manual.chain([Path::new(CHECKOUT).join("README.md")]);
    let tepui = Path::new(env!("CARGO_BIN_EXE_tepui")).parent().unwrap();
    let path = format!("{}:{}", tepui.display(), env::var("PATH").unwrap());
    let mut count = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        // The README's start in the checkout, and the manual's in `examples`.
        let folder = Folder::new();
        std::os::unix::fs::symlink(".", folder.path("examples")).unwrap();
        for line in commands(&fs::read_to_string(&page).unwrap()) {
            let mut shell = folder.command("sh", "-c");
            shell.arg(&line).env("PATH", &path);
            let run = Run::of(shell);
            assert_eq!(run.status, Some(0), "{}: {line}\n{}", page.display(), run.err);
            count += 1;
        }
    }
    assert!(count > 15, "{count}");
}

#[test]
fn the_manual_s_rust_is_that_of_the_examples() {
    let lines = |text: &str| text.lines().map(|line| format!("{}\n", line.trim())).collect::<String>();
    let read = |path: &str| fs::read_to_string(Path::new(CHECKOUT).join(path)).unwrap();
    for (page, example) in [("driver", "triangle"), ("library", "build_script")] {
        let (page, code) = (read(&format!("docs/{page}.md")), read(&format!("crates/tepui/examples/{example}.rs")));
        let blocks: Vec<_> = page.split("```").filter_map(|block| block.strip_prefix("rust")).collect();
        assert!(!blocks.is_empty());
        blocks.iter().for_each(|block| assert!(lines(&code).contains(&lines(block)), "{example} lacks{block}"));
    }
}

#[test]
fn the_manual_names_every_subcommand_and_flag() {
    let read = |entry: std::io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
    let manual: String = fs::read_dir(Path::new(CHECKOUT).join("docs")).unwrap().map(read).collect();
    let page = Folder::new().tepui("man").quiet().replace("\\-", "-");
    let flags = page.split("\\fB--").skip(1).map(|rest| format!("--{}", rest.split('\\').next().unwrap()));
    let sections = page.lines().filter_map(|line| line.strip_prefix(".SH ")).skip(3);
    let names: Vec<_> = flags.chain(sections.map(|name| format!("`{}`", name.to_lowercase()))).collect();
    assert!(names.contains(&"`replay`".into()) && names.contains(&"--depfile".into()));
    let missing: Vec<_> = names.iter().filter(|name| !manual.contains(*name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(Folder::new().tepui(&format!("completions {shell}")).quiet().contains("relaxed-precision"));
    }
}

#[test]
fn colour_is_for_those_who_want_it() {
    let folder = Folder::new();
    for arguments in ["compile missing.frag", "compile --no-such-flag"] {
        let is_coloured = |variables: &[&str]| {
            let mut command = folder.tepui_command(arguments);
            command.env_remove("NO_COLOR").env_remove("CLICOLOR_FORCE").envs(variables.iter().map(|name| (name, "1")));
            Run::of(command).err.contains('\x1b')
        };
        assert!(!is_coloured(&[]) && is_coloured(&["CLICOLOR_FORCE"]) && !is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
    }
}
