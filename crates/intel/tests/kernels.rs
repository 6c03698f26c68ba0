//! Compiles each file in `kernels/`. Its first line gives the SIMD width and any other target than the default, and what stands under the `; becomes` line
//! is the kernel, or the refusal. `TEPUI_REFRESH=1` writes the results into the files.

use std::error::Error;
use std::fs;
use tepui_intel::{Options, Simd, compile};
use tepui_ir::Shader;
use tepui_isa::{Kernel, Listing, Target};

const DIVIDER: &str = "; becomes\n";

fn assembly(ir: &str) -> Result<String, Box<dyn Error>> {
    let words = || ir.lines().take(1).flat_map(str::split_whitespace);
    let simd = Simd::ALL.into_iter().find(|simd| words().any(|word| word.parse() == Ok(simd.lanes())));
    let target = words().find_map(Target::from_name).unwrap_or_default();
    let options = Options { target, simd, verify: true, ..Options::default() };
    let program = compile(vec![ir.parse::<Shader>()?], &options)?.remove(0);
    let listing = Listing::new(target, &Kernel::decode(target, &program.code)?).to_string();
    let code = listing.lines().filter_map(|line| line.split("//").next());
    Ok(code
        .map(|line| line.replace("{Compacted}", "").split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect())
}

#[test]
fn files_become_the_kernels_that_they_say() {
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kernels")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap().replace('\r', "");
        let (ir, expected) = text.split_once(DIVIDER).unwrap_or((&text, ""));
        let found = assembly(ir).unwrap_or_else(|error| format!("error: {error}\n"));
        match std::env::var_os("TEPUI_REFRESH") {
            Some(_) => fs::write(&path, [ir, DIVIDER, &found].concat()).unwrap(),
            None => assert!(found == expected, "{} becomes\n{found}", path.display()),
        }
    }
}
