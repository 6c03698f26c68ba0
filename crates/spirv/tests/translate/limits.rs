//! Small modules that ask for too much are refused, and deep ones take no stack.

use crate::assemble::compute;
use crate::harness::expect;
use tepui_spirv::limits::{self, Limit};
use tepui_spirv::{Error, Options, translate};

pub fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(256 << 10).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

#[track_caller]
fn past(limit: Limit, module: &[u8]) {
    let error = on_small_stack(|| translate(module, &Options::default()).err());
    assert!(matches!(error, Some(Error::Limit { what, .. }) if what == limit.what), "{error:?}");
}

fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|n| text.replace('#', &n.to_string()).replace('+', &(n + 1).to_string())).collect()
}

/// Each of `depth` functions calls the next twice, and the last does `work`, from `%x#` to `%y`.
fn doubling(types: &str, depth: usize, work: &str) -> Vec<u8> {
    let start = "%f# = Function %uint 0 %unary; %x# = FunctionParameter %uint; %l# = Label;";
    let calls = repeated(
        depth,
        &format!(
            "{start} %a# = FunctionCall %uint %f+ %x#; %b# = FunctionCall %uint %f+ %a#; ReturnValue %b#; FunctionEnd;"
        ),
    );
    let last = format!("{start} {work}; ReturnValue %y; FunctionEnd").replace('#', &depth.to_string());
    compute(
        &format!("%unary = TypeFunction %uint %uint; {types}"),
        "%result = FunctionCall %uint %f0 %i",
        &(calls + &last),
    )
}

fn nested_ifs(depth: usize) -> Vec<u8> {
    let opening = repeated(depth, "SelectionMerge %m+ 0; BranchConditional %low %l# %m+; %l# = Label;");
    let closing: String = (1..=depth).rev().map(|n| format!("Branch %m{n}; %m{n} = Label;")).collect();
    let start = "%v = Variable %to_local Function %0; %low = ULessThan %bool %i %3;";
    compute(
        "",
        &format!("{start} {opening} %sum = IAdd %uint %i %1; Store %v %sum; {closing} %result = Load %uint %v"),
        "",
    )
}

#[test]
fn inlining_is_bounded() {
    past(limits::WORK, &doubling("", 40, "%y = CopyObject %uint %x#"));
    past(limits::INSTRUCTIONS, &doubling("", 40, "%y = SMod %uint %3 %x#"));
}

#[test]
fn nesting_is_bounded_and_takes_no_stack() {
    on_small_stack(|| expect(&nested_ifs(limits::NESTING.most), |i| if i < 3 { i + 1 } else { 0 }));
    past(limits::NESTING, &nested_ifs(limits::NESTING.most + 1));
}

#[test]
fn types_are_bounded() {
    let tower = |depth, level: &str| {
        let types = format!("%t0 = TypeStruct %uint; %c0 = ConstantComposite %t0 %1; {}", repeated(depth, level));
        let body = format!("%result = CompositeExtract %uint %c{depth} {}", "0 ".repeat(depth + 1));
        compute(&types, &body, "")
    };
    let single = "%t+ = TypeStruct %t#; %c+ = ConstantComposite %t+ %c#;";
    on_small_stack(|| expect(&tower(limits::TYPE_DEPTH.most - 1, single), |_| 1));
    past(limits::TYPE_DEPTH, &tower(limits::TYPE_DEPTH.most, single));
    past(limits::VALUE_PARTS, &tower(50, "%t+ = TypeStruct %t# %t#; %c+ = ConstantComposite %t+ %c# %c#;"));
}

#[test]
fn sizes_are_bounded() {
    let array =
        "%many = Constant %uint 1000000000; %huge = TypeArray %uint %many; %to_huge = TypePointer Function %huge";
    past(limits::VARIABLE_BYTES, &compute(array, "%v = Variable %to_huge Function; %result = Undef %uint", ""));
    let mut module = compute("", "%result = Undef %uint", "");
    module[12..16].fill(0xff);
    past(limits::ID_BOUND, &module);
    module.resize(limits::MODULE_BYTES.most + 4, 0);
    past(limits::MODULE_BYTES, &module);
}

#[test]
fn decorations_are_counted_with_their_groups_applied() {
    let (group, targets) = ("Decorate %group RelaxedPrecision;".repeat(1100), "%result ".repeat(1000));
    let decorations = format!("{group} %group = DecorationGroup; GroupDecorate %group {targets}");
    past(limits::DECORATIONS, &compute(&decorations, "%result = Undef %uint", ""));
}

#[test]
fn indexed_variables_are_counted_with_calls_inlined() {
    let types = "%array = TypeArray %uint %2; %to_array = TypePointer Function %array";
    let indexes =
        "%v = Variable %to_array Function; %p = AccessChain %to_local %v %x#; Store %p %x#; %y = CopyObject %uint %x#";
    past(limits::PRIVATE_ARRAYS, &doubling(types, 17, indexes));
}

#[test]
fn many_variables_across_many_breaks_are_bounded() {
    let array = "%n = Constant %uint 2000; %array = TypeArray %uint %n; %to_array = TypePointer Function %array; %zeros = ConstantNull %array";
    let breaks = repeated(20_000, "%l# = Label; BranchConditional %low %end %l+;");
    let body = format!(
        "%v = Variable %to_array Function; %low = ULessThan %bool %i %3; Branch %loop; %loop = Label; Store %v %zeros
        LoopMerge %end %l20000 0; Branch %l0; {breaks} %l20000 = Label; Branch %loop
        %end = Label; %all = Load %array %v; %result = CompositeExtract %uint %all 0"
    );
    past(limits::WORK, &compute(array, &body, ""));
}
