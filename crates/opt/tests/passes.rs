//! Runs each file in `passes/`. Its first line names passes, or `pipeline` or `pipeline -O0`; what stands under the
//! `; becomes` line is the result. `TEPUI_REFRESH=1` writes the results into the files.

use std::fs;
use tepui_ir::{Shader, verify};
use tepui_opt::{Options, PASSES, optimize_pipeline, remove_dead_code};

const DIVIDER: &str = "; becomes\n";

fn outcome(input: &str) -> Result<String, Box<dyn std::error::Error>> {
    let names = input.lines().next().and_then(|line| line.strip_prefix("; run:")).expect("the first line is `; run:`");
    let mut shaders = Shader::parse_all(input)?;
    shaders.iter().try_for_each(verify)?;
    if let Some(flag) = names.trim().strip_prefix("pipeline") {
        optimize_pipeline(&mut shaders, &Options { optimize: flag.is_empty(), verify: true, ..Options::default() })?;
        return Ok(shaders.iter().map(Shader::to_string).collect());
    }
    let shader = &mut shaders[0];
    for name in names.split_whitespace() {
        (PASSES.iter().find(|pass| pass.name == name).expect("a pass").run)(shader);
        verify(shader)?;
        remove_dead_code(&mut shader.func);
    }
    Ok(shader.to_string())
}

#[test]
fn files_become_what_they_say() {
    let mut stale = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/passes")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let (input, expected) = text.split_once(DIVIDER).unwrap_or((&text, ""));
        let found = outcome(input).unwrap_or_else(|error| format!("error: {error}\n"));
        if found != expected && std::env::var_os("TEPUI_REFRESH").is_some() {
            fs::write(&path, [input, DIVIDER, &found].concat()).unwrap();
        } else if found != expected {
            stale.push(format!("{} becomes\n{found}", path.display()));
        }
    }
    assert!(stale.is_empty(), "{}", stale.join("\n"));
}
