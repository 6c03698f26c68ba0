//! `--lines` on the corpus's GLSL and on SPIR-V assembly text: the same code, which `iga64` still assembles.

use crate::context::{Context, output};
use crate::tally::Tally;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::process::Command;

/// Only every so many variants are tried.
const SAMPLING: usize = 5;
/// The least share of instructions that must have a line, in percent. Spills and the thread's first steps have none.
const LEAST_WITH_LINES: usize = 80;

pub fn run(context: &Context) -> Result<Tally> {
    let table = fs::read_to_string(context.pipelines("kernels/variants.tsv"))?;
    let rows: Vec<_> = table.lines().skip(1).step_by(SAMPLING).collect();
    Ok(Tally::of_cases(&rows, |row| variant(context, row)) + Tally::of_case("assembly text", assembly_text(context)))
}

fn variant(context: &Context, row: &str) -> Result<()> {
    let mut cells = row.split('\t');
    let (family, name) = cells.next().and_then(|name| name.split_once('/')).context("no name")?;
    let macros = cells.next().context("no macros")?.split_whitespace().filter(|&it| it != "-");
    let defines: Vec<_> = macros.map(|it| format!("-D{it}")).collect();
    let source = context.pipelines(&format!("kernels/{family}/{family}.comp"));
    let compile = |flags: &[&str]| output(context.tepui("compile").arg(&source).args(&defines).args(flags));
    let (plain, quoted) = (compile(&[])?, compile(&["--lines"])?);
    let is_code = |row: &&str| !row.starts_with("//");
    ensure!(plain.lines().filter(is_code).eq(quoted.lines().filter(is_code)), "the lines change the code");

    let stretches = quoted.split("\n// ").skip(1).filter(|stretch| !stretch.starts_with("no source line"));
    let with_lines: usize = stretches.map(|stretch| stretch.lines().count() - 1).sum();
    let percent = 100 * with_lines / plain.lines().count();
    ensure!(percent >= LEAST_WITH_LINES, "only {percent}% of the instructions have a line");

    let listing = context.scratch.path().join(format!("lines-{family}-{name}.asm"));
    fs::write(&listing, quoted)?;
    output(Command::new("iga64").args(["-a", "-p=9"]).arg(&listing).arg("-o").arg(listing.with_extension("bin")))
        .map(drop)
}

fn assembly_text(context: &Context) -> Result<()> {
    let text = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %in %out
        OpExecutionMode %main OriginUpperLeft
        %file = OpString "square.hlsl"
        OpSource HLSL 600 %file "float main(float x) {
    return x * x;
}"
        OpDecorate %in Location 0
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %float = OpTypeFloat 32
        %to_input = OpTypePointer Input %float
        %to_output = OpTypePointer Output %float
        %in = OpVariable %to_input Input
        %out = OpVariable %to_output Output
        %main = OpFunction %void None %signature
        %start = OpLabel
        OpLine %file 2 5
        %x = OpLoad %float %in
        %square = OpFMul %float %x %x
        OpStore %out %square
        OpReturn
        OpFunctionEnd"#;
    let path = context.scratch.path().join("square");
    fs::write(&path, text)?;
    let listing = output(context.tepui("compile").args(["-", "--lines"]).stdin(fs::File::open(path)?))?;
    ensure!(listing.contains("// square.hlsl:2: return x * x;\n") && listing.contains(" mul "), "{listing}");
    Ok(())
}
