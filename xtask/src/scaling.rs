//! What a shader ten times larger costs.

use crate::bench::{median, peak_megabytes};
use crate::context::{Context, output};
use crate::suites::limits::repeated;
use anyhow::{Context as _, Result, ensure};
use std::fs;
use std::process::Command;

const MOST_TIME: f64 = 15.0;
const MOST_MEMORY: f64 = 12.0;
/// A shared machine's speed drifts, and a peak of memory varies by a good part of what the small shaders need.
const ROUNDS: usize = 7;

/// A name, the smaller size, and the body at some size.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 4] = [
    ("straight-line", 2000, |size| {
        format!("%s0 = OpCopyObject %uint %i {} {}", repeated(size, STEP), result("%s", size))
    }),
    ("branching", 400, |size| branches(size, 8)),
    ("spilling", 500, spills),
    ("spilling across branches", 200, |size| branches(size, 200)),
];

const STEP: &str = "%p@ = OpAccessChain %to_word %buffer %zero %s@ %x@ = OpLoad %uint %p@ %a@ = OpIMul %uint %s@ %x@
    %b@ = OpShiftRightLogical %uint %a@ %three %c@ = OpBitwiseXor %uint %b@ %a@ %s$ = OpIAdd %uint %c@ %i\n";

fn result(prefix: &str, size: usize) -> String {
    format!("OpStore %own {prefix}{size}\n")
}

/// Values that are all read before a store, and used after it.
fn spills(size: usize) -> String {
    let reads = "%p@ = OpAccessChain %to_word %buffer %zero %s@ %s$ = OpLoad %uint %p@\n";
    let uses = "%m@ = OpIMul %uint %t@ %s@ %t$ = OpBitwiseXor %uint %m@ %i\n";
    let (first, second) = (repeated(size, reads) + &result("%s", size), repeated(size, uses) + &result("%t", size));
    format!("%s0 = OpCopyObject %uint %i {first} %t0 = OpCopyObject %uint %s{size} {second}")
}

/// Divergent loops around divergent branches, each of which works on two of the variables.
fn branches(size: usize, variables: usize) -> String {
    let branch = "OpBranch %top@ %top@ = OpLabel OpLoopMerge %done@ %next@ None OpBranch %test@ %test@ = OpLabel
        %a@ = OpLoad %uint %A %b@ = OpLoad %uint %B %low@ = OpULessThan %bool %a@ %b@
        OpSelectionMerge %join@ None OpBranchConditional %low@ %then@ %join@ %then@ = OpLabel
        %p@ = OpAccessChain %to_word %buffer %zero %a@ OpStore %p@ %b@ %c@ = OpIMul %uint %a@ %b@ OpStore %A %c@
        OpBranch %join@ %join@ = OpLabel OpBranch %next@ %next@ = OpLabel
        %d@ = OpShiftRightLogical %uint %b@ %three OpStore %B %d@ %more@ = OpUGreaterThan %bool %d@ %i
        OpBranchConditional %more@ %top@ %done@ %done@ = OpLabel\n";
    let numbered = |n: usize| {
        let [a, b] = [7 * n, 7 * n + 3].map(|index| format!("%v{}", index % variables));
        branch.replace('@', &n.to_string()).replace("%A", &a).replace("%B", &b)
    };
    let starts = "%q@ = OpAccessChain %to_word %buffer %zero %s@ %s$ = OpLoad %uint %q@ OpStore %v@ %s$\n";
    let ends = "%e@ = OpLoad %uint %v@ %t$ = OpBitwiseXor %uint %t@ %e@\n";
    let body: String = (0..size).map(numbered).collect();
    let (starts, ends) = (repeated(variables, starts), repeated(variables, ends) + &result("%t", variables));
    format!("%s0 = OpCopyObject %uint %i %t0 = OpCopyObject %uint %i {starts} {body} {ends}")
}

fn module(body: &str) -> String {
    let variables = repeated(200, "%v@ = OpVariable %to_local Function\n");
    format!(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %index %buffer
        OpExecutionMode %main LocalSize 64 1 1 OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
        %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %function = OpTypeFunction %void
        %words = OpTypeRuntimeArray %uint %block = OpTypeStruct %words %to_block = OpTypePointer StorageBuffer %block
        %to_word = OpTypePointer StorageBuffer %uint %to_input = OpTypePointer Input %uint
        %to_local = OpTypePointer Function %uint %zero = OpConstant %uint 0 %three = OpConstant %uint 3
        %index = OpVariable %to_input Input %buffer = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %function %entry = OpLabel {variables}
        %i = OpLoad %uint %index %own = OpAccessChain %to_word %buffer %zero %i {body} OpReturn OpFunctionEnd"
    )
}

pub fn run(context: &Context) -> Result<()> {
    let mut within = true;
    for (name, size, body) in SHAPES {
        let [(_, idle), (short, small), (long, large)] =
            median_costs(context, [String::new(), body(size), body(10 * size)])?;
        let (time, memory) = (long / short, (large - idle) / (small - idle));
        println!(
            "scaling: {name}: {short:.1} to {long:.1} ms ({time:.1} times), {small:.1} to {large:.1} MB ({memory:.1} times over idle)"
        );
        within &= time <= MOST_TIME && memory <= MOST_MEMORY;
    }
    ensure!(within, "ten times the shader may cost {MOST_TIME} times the time and {MOST_MEMORY} times the memory");
    Ok(())
}

/// The shaders take turns, so that drift meets them all alike.
fn median_costs(context: &Context, bodies: [String; 3]) -> Result<[(f64, f64); 3]> {
    let mut samples = [(); 3].map(|()| Vec::new());
    for _ in 0..ROUNDS {
        for (body, samples) in bodies.iter().zip(&mut samples) {
            samples.push(cost(context, body)?);
        }
    }
    Ok(samples.map(Vec::into_iter).map(Iterator::unzip).map(|(times, peaks)| (median(times), median(peaks))))
}

/// The least milliseconds of processor time in compiling, and the peak megabytes.
fn cost(context: &Context, body: &str) -> Result<(f64, f64)> {
    let [text, binary] = ["scaled.spvasm", "scaled.spv"].map(|name| context.scratch.path().join(name));
    fs::write(&text, module(body))?;
    output(Command::new("spirv-as").arg(&text).arg("-o").arg(&binary))?;
    let table = output(context.tepui("stats").args(["--format", "tsv", "--repeat", "5"]).arg(&binary))?;
    let (names, values) = table.trim_end().split_once('\n').context("no statistics")?;
    let (_, time) = names.split('\t').zip(values.split('\t')).find(|cell| cell.0 == "compile_us").context("no time")?;
    let megabytes = peak_megabytes(context, context.tepui("compile").args(["--emit", "bin"]).arg(&binary))?;
    Ok((time.parse::<f64>()? / 1e3, megabytes))
}
