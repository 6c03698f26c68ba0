//! `--depfile`: what an output was made from, as Make and Ninja read it.

use std::path::{Path, PathBuf};

/// Each included file also gets an empty rule, so that Make goes on when one is deleted.
pub fn rules(output: &Path, sources: &[PathBuf], included: &[PathBuf]) -> String {
    let mut included: Vec<_> = included.iter().map(|path| escaped(path)).collect();
    included.sort();
    included.dedup();
    let sources = sources.iter().filter(|path| path.is_file()).map(|path| escaped(path));
    let needed: String = sources.chain(included.iter().cloned()).map(|name| format!(" {name}")).collect();
    let empty_rules: String = included.iter().map(|name| format!("{name}:\n")).collect();
    format!("{}:{needed}\n{empty_rules}", escaped(output))
}

fn escaped(path: &Path) -> String {
    let name = path.display().to_string().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#");
    // On Windows a colon ends the drive's name, and the tools know that.
    if cfg!(windows) { name } else { name.replace(':', "\\:") }
}
