//! The common shapes of control flow come out right, and without needless loops or flags.

use crate::assemble::compute;
use crate::harness::{count, expect, glsl, kernel, shader};
use tepui_ir::{Op, Width};
use tepui_source::Stage;

/// How many loops and ifs there are, and how many ifs and breaks test a phi.
fn shape(module: &[u8]) -> [usize; 3] {
    let shader = shader(module);
    let func = &shader.func;
    let is_flag = |value| {
        let tested = func.alu(value).filter(|(op, _)| *op == tepui_ir::AluOp::Not).map_or(value, |(_, args)| args[0]);
        func[tested].op == Op::Phi && func.width(tested) == Width::W1
    };
    let flags =
        func.body.iter().filter(|&&value| matches!(func[value].op, Op::If | Op::Break) && is_flag(func.args(value)[0]));
    [count(&shader, |op| op == Op::Loop), count(&shader, |op| op == Op::If), flags.count()]
}

#[test]
fn what_follows_an_early_return_becomes_the_other_arm() {
    let module = kernel("", "if (i == 0) return i + 7; if (i < 3) { i *= 5; } else { return i * i; } return i + 1;");
    expect(&module, |i| [7, 6, 11].get(i as usize).copied().unwrap_or(i * i));
    assert_eq!(shape(&module), [0, 2, 0]);
}

#[test]
fn continue_needs_no_flag() {
    let body =
        "uint s = 0; for (uint k = 0; k < i; k++) { if (k == 2) continue; if (k == 5) break; s += k * k; } return s;";
    expect(&kernel("", body), |i| (0..i.min(5)).filter(|&k| k != 2).map(|k| k * k).sum());
    assert_eq!(shape(&kernel("", body)), [1, 1, 0]);
}

#[test]
fn a_return_leaves_nested_loops() {
    let module = kernel(
        "",
        "for (uint a = 1; a < 4; a++) for (uint b = 1; b < 3; b++) if (a * b == i) return 10 * a + b; return 0;",
    );
    expect(&module, |i| [0, 11, 12, 31, 22, 0, 32, 0][i as usize]);
    assert_eq!(shape(&module)[0], 2);
}

#[test]
fn a_switch_is_no_loop() {
    let body =
        "uint s = i; switch (i) { case 1: s += 10; case 2: s *= 3; break; default: s += 100; case 5: case 6: s ^= 1; }
        return s;";
    expect(&kernel("", body), |i| [101, 33, 6, 102, 105, 4, 7, 106][i as usize]);
    assert_eq!(shape(&kernel("", body)), [0, 3, 0]);
}

#[test]
fn wrappers_that_run_once_leave_no_brackets() {
    for wrapper in ["do { BODY } while (false);", "switch (0) { default: BODY }", "for (;;) { BODY break; }"] {
        let body = wrapper.replace("BODY", "if (i == 1) break; i *= i; if (i > 9) break; i += 50;");
        let module = kernel("", &format!("{body} return i;"));
        expect(&module, |i| if i == 1 || i > 3 { i * i } else { i * i + 50 });
        assert_eq!(shape(&module), [0, 2, 0], "{wrapper}");
    }
}

#[test]
fn a_guarded_discard_is_one_instruction() {
    let module = glsl(
        Stage::Fragment,
        "layout(location = 0) in vec2 v; void main() { bool low = v.y < 0; if (v.x < 0) if (low) discard; }",
    );
    assert_eq!((shape(&module), count(&shader(&module), |op| op == Op::Terminate)), ([0, 0, 0], 1));
}

#[test]
fn very_many_early_returns_do_not_nest() {
    let body: String = (0..1500).map(|step| format!("if (i == {}) return i + {step}; i += 3;", 4 * step)).collect();
    expect(&kernel("", &format!("{body} return 0;")), |i| 5 * i);
}

#[test]
fn arms_may_meet_before_their_merge_block() {
    let body = "%low = ULessThan %bool %i %3; SelectionMerge %merge 0; BranchConditional %low %a %b
        %a = Label; %x = IAdd %uint %i %1; Branch %join; %b = Label; %y = IMul %uint %i %i; Branch %join
        %join = Label; %z = Phi %uint %x %a %y %b; Branch %merge; %merge = Label; %result = CopyObject %uint %z";
    expect(&compute("", body, ""), |i| if i < 3 { i + 1 } else { i * i });
}

#[test]
fn phis_of_a_one_block_loop_change_places_at_once() {
    let body = "Branch %loop; %loop = Label; %a = Phi %uint %1 %entry %b %loop; %b = Phi %uint %2 %entry %a %loop
        %n = Phi %uint %0 %entry %next %loop; %next = IAdd %uint %n %1; %again = ULessThan %bool %n %i
        LoopMerge %end %loop 0; BranchConditional %again %loop %end; %end = Label; %result = CopyObject %uint %a";
    expect(&compute("", body, ""), |i| 1 + i % 2);
}

#[test]
fn a_switch_may_have_64_bit_literals() {
    let body = "%wide = UConvert %ulong %i; %key = ShiftLeftLogical %ulong %wide %32; SelectionMerge %end 0
        Switch %key %end 0 2 %two 3 0 %three; %two = Label; Branch %end; %three = Label; Branch %end
        %end = Label; %result = Phi %uint %0 %entry %2 %two %3 %three";
    expect(&compute("%ulong = TypeInt 64 0; %32 = Constant %uint 32", body, ""), |i| if i == 2 { 2 } else { 0 });
}
