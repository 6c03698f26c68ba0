//! Input past each limit of `docs/limits.md`, which must be refused under a cap of 1 GB on the address space.

use crate::context::Context;
use crate::tally::Tally;
use anyhow::{Result, ensure};
use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;
use wait4::Wait4;

/// A file's name, a part of the message that it must get, and its contents.
type Case = (&'static str, &'static str, fn() -> Vec<u8>);

const CASES: &[Case] = &[
    ("file.tgsi", "limit of 64 MiB", || vec![b' '; 65 << 20]),
    ("module.spv", "33554432 bytes", || spirv(9, &vec![0; 8 << 20])),
    ("ids.spv", "limit of 4194303", || spirv(u32::MAX, &[])),
    ("members.spv", "limit of 1048576", many_members),
    ("types.comp", "levels of", || glsl(&format!("float a{};", "[1]".repeat(70)), "")),
    ("value.comp", "limit of 262144", || glsl("shared float a[1000][1000], b[1000][1000];", "a = b;")),
    ("nesting.comp", "1024 levels", || glsl("", &("if (x[0] > 1) {".repeat(1100) + &"}".repeat(1100)))),
    ("inlining.comp", "limit of 1048576", || doubling_calls("x[0] = sin(x[1]) * sin(x[0]);")),
    ("steps.comp", "limit of 16777216", || doubling_calls("")),
    ("bindings.comp", "limit of 4096", || {
        glsl(
            &repeated(4100, "layout(binding = $) uniform sampler2D t@;"),
            &repeated(4100, "x[0] += texture(t@, vec2(0)).x;"),
        )
    }),
    ("descriptors.comp", "limit of 1048576", || textures(2_000_000, "sampler2D")),
    ("private.comp", "limit of 16777216", || glsl("float a[1000000000];", "a[i] = 1; x[0] = a[i + 1];")),
    ("locations.vert", "limit of 128", || {
        "#version 450\nlayout(location = 0) out vec4 v[200]; void main() { v[199] = vec4(1); }".into()
    }),
    ("uniforms.vert", "limit of 65536", || {
        "struct S { vec4 a; }; uniform S s[100000]; void main() { gl_Position = s[99999].a; }".into()
    }),
    ("source.comp", "1048576 bytes", || glsl("", &"x[0] += 1;".repeat(120_000))),
    ("include.comp", "limit of 64 files", || glsl("\n#include \"include.comp\"\n", "")[13..].into()),
    ("macros.comp", "processor time", || glsl(&repeated(60, "\n#define A$ A@ A@"), "\n#define A0 x[0] += 1;\nA60")),
    ("arguments.comp", "glslang", || glsl("\n#define D(a) a a", &format!("{}i++;{}", "D(".repeat(60), ")".repeat(60)))),
    ("structures.comp", "processor time", || {
        glsl(&repeated(50, "struct S$ { S@ a, b; };").replace("S0", "int"), "S50 s, t = s;")
    }),
    ("comparison.comp", "glslang", || glsl("shared float a[100000000], b[100000000];", "x[0] = float(a == b);")),
    ("parentheses.comp", "nesting is past", || {
        glsl("", &format!("i = {}1{};", "(".repeat(20_000), ")".repeat(20_000)))
    }),
    ("source.wgsl", "1048576 bytes", || " ".repeat(2 << 20).into()),
    ("calls.wgsl", "limit of", || {
        wgsl(&format!("fn f() -> f32 {{ g40(); return 1; }} fn g0() {{}} {}", repeated(40, "fn g$() { g@(); g@(); }")))
    }),
    ("nesting.wgsl", "16384", || wgsl(&format!("fn f() -> f32 {{ return x{}; }}", " + x".repeat(100_000)))),
    ("index.tgsi", "65535", || "COMP DCL TEMP[0..65536] END".into()),
    ("units.tgsi", "128", || "FRAG DCL SAMP[0..200] END".into()),
    ("nesting.tgsi", "256", || format!("COMP {} {} END", "BGNLOOP ".repeat(300), "ENDLOOP ".repeat(300)).into()),
    ("inlining.tgsi", "262144", doubling_subroutines),
    ("long.tgsi", "262144", || format!("COMP {} END", "NOP ".repeat(4 << 20)).into()),
    ("long.tokens", "262144", long_tokens),
    ("long.asm", "limit of 16 MiB", || "nop\n".repeat(4 << 20).into()),
    ("long.bin", "limit of 16 MiB", || [0x7e_u128.to_le_bytes()].repeat(3 << 20).concat()),
    ("surfaces.comp", "240", || textures(300, "samplerBuffer")),
    ("samplers.comp", "128", || textures(200, "sampler2D")),
    ("shared.comp", "65536", || glsl("shared float a[20000];", "a[i] = 1; x[0] = a[i + 1];")),
    ("scratch.comp", "2097152", || glsl("float a[1000000];", "a[i] = 1; x[0] = a[i + 1];")),
    ("targets.frag", "too large", || {
        "#version 450\nlayout(location = 8) out vec4 c; void main() { c = vec4(1); }".into()
    }),
    ("buffers.shader_test", "256 MiB", || script("", "ssbo 1 2000000000")),
    ("groups.shader_test", "4294967296 steps", || script("x[0] = 1;", "compute 65535 65535 65535")),
    ("stores.shader_test", "512 MiB", || {
        script("for (uint64_t a = 1ul << 40; x[0] == 0; a += 4096) R(a).v = 1;", "compute 1 1 1")
    }),
    ("endless.shader_test", "16777216 steps", || script("while (i != 1) i += 2; x[0] = i;", "compute 1 1 1")),
    ("messages.shader_test", "16777216 steps", || script("for (; i != 1; i += 2) x[i & 2] += 1;", "compute 1 1 1")),
    ("barriers.shader_test", "16777216 steps", || {
        script("for (; i != 1; i += 2) barrier(); } layout(local_size_x = 1024) in; void other() {", "compute 1 1 1")
    }),
];

/// `@` counts from 0, and `$` from 1.
pub fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('@', &n.to_string()).replace('$', &(n + 1).to_string())).collect()
}

fn glsl(declarations: &str, body: &str) -> Vec<u8> {
    let main = format!("void main() {{ int i = int(x[3]); {body} }}");
    format!("#version 450\n{declarations}\nlayout(binding = 0) buffer B {{ float x[]; }}; {main}").into()
}

fn wgsl(function: &str) -> Vec<u8> {
    let buffer = "@group(0) @binding(0) var<storage, read_write> x: f32;";
    format!("{buffer} {function} @compute @workgroup_size(1) fn main() {{ x = f(); }}").into()
}

fn textures(count: u32, kind: &str) -> Vec<u8> {
    let read = if kind == "sampler2D" { "texture(t[i], vec2(0))" } else { "texelFetch(t[i], 0)" };
    glsl(&format!("layout(binding = 1) uniform {kind} t[{count}];"), &format!("x[0] = {read}.x;"))
}

fn doubling_calls(work: &str) -> Vec<u8> {
    let functions = format!("void f0() {{ {work} }} {}", repeated(40, "void f$() { f@(); f@(); }"));
    [glsl("void f40();", "f40();"), functions.into()].concat()
}

fn doubling_subroutines() -> Vec<u8> {
    let subroutine = |n: usize| format!("BGNSUB CAL :{0} CAL :{0} ENDSUB ", 4 * n + 6);
    format!("COMP CAL :2 END {} BGNSUB NOP ENDSUB", (0..40).map(subroutine).collect::<String>()).into()
}

fn long_tokens() -> Vec<u8> {
    let program = tepui_tgsi::Program::parse("COMP END").and_then(|program| program.encode()).expect("it is TGSI");
    let (count, (header, end)) = (15 << 20, program.split_at(8));
    [&(2 | (count as u32) << 8).to_le_bytes()[..], &header[4..], &end.repeat(count)].concat()
}

fn spirv(id_bound: u32, body: &[u32]) -> Vec<u8> {
    [0x0723_0203, 0x1_0000, 0, id_bound, 0].iter().chain(body).flat_map(|word| word.to_le_bytes()).collect()
}

/// After a capability, a memory model, an entry point and a float, structures of 16,000 floats.
fn many_members() -> Vec<u8> {
    let mut words = vec![2 << 16 | 17, 1, 3 << 16 | 14, 0, 1, 4 << 16 | 15, 5, 1, 0, 3 << 16 | 22, 2, 32];
    (3..80).for_each(|id| words.extend([16_002 << 16 | 30, id].into_iter().chain([2; 16_000])));
    spirv(80, &words)
}

fn script(body: &str, commands: &str) -> Vec<u8> {
    let pointers = "#extension GL_EXT_buffer_reference2 : require\n#extension GL_ARB_gpu_shader_int64 : require
        layout(buffer_reference) buffer R { int v; };";
    [b"[compute shader]\n".into(), glsl(pointers, body), format!("\n[test]\nssbo 0 16\n{commands}\n").into()].concat()
}

pub fn run(context: &Context) -> Result<Tally> {
    Ok(CASES.iter().map(|case| Tally::of_case(case.0, refusal(context, case).map(drop))).sum())
}

pub fn times(context: &Context) -> Result<()> {
    for case in CASES {
        match refusal(context, case) {
            Ok(time) => println!("limits: {}: refused in {time:.2?}", case.0),
            Err(error) => println!("limits: {}: FAILED: {error}", case.0),
        }
    }
    Ok(())
}

/// The processor time that it takes.
fn refusal(context: &Context, &(name, part, contents): &Case) -> Result<Duration> {
    let path = context.scratch.path().join(name);
    fs::write(&path, contents())?;
    let subcommand = match name.rsplit('.').next() {
        Some("shader_test") => "test",
        Some("asm" | "bin") => "check",
        _ => "compile",
    };
    let mut capped = Command::new("sh");
    capped
        .args(["-c", "ulimit -v 1000000 && ulimit -t 60 && exec \"$@\"", "sh"])
        .arg(&context.tepui)
        .arg(subcommand)
        .arg(&path);
    let (mut child, mut message) = (capped.stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?, String::new());
    child.stderr.take().map(|mut pipe| pipe.read_to_string(&mut message)).transpose()?;
    let done = child.wait4()?;
    fs::remove_file(path)?;
    let first_line = message.lines().find(|line| !line.starts_with("note")).unwrap_or_default();
    ensure!(done.status.code() == Some(1) && first_line.contains(part), "{}: {first_line}", done.status);
    Ok(done.rusage.utime + done.rusage.stime)
}
