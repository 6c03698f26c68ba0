//! Tiger Lake's annotations: each kernel runs with the one that it needs, and faults with a weaker one.

use tepui_isa::Target;

use crate::dispatch::kernel_on;

/// `body` has `{}` where the annotation goes. It leaves 3 in lane 0 of `r10`.
#[track_caller]
fn needs(body: &str, enough: &str, too_weak: &[&str], pieces: &[&str]) {
    let with = |annotation| kernel_on(Target::Tgl, &body.replace("{}", annotation));
    assert_eq!(with(enough).integers(1), [3]);
    too_weak.iter().for_each(|weak| with(weak).assert_fault(pieces));
}

const THREE: &str = "mov (8) r11:d 3:d";
/// Leaves 3 in `r12`, out of order.
const DIVIDE: &str = "mov (8) r11:d 3:d; mov (8) r13:d 1:d; math.iqot (8) r12:d r11:d r13:d {@1,$2}";

#[test]
fn a_read_waits_for_a_write_in_order() {
    let body = format!("{THREE}; mov (8) r12:d 0:d; (W) sync.nop null; mov (8) r10:d r11:d {{}}");
    let pieces = ["r11 is read here", "instruction 4 may not have written it", "needs {@2}", "in instruction 7"];
    needs(&body, "{@2}", &["", "{@3}", "{$0.dst}"], &pieces);
}

#[test]
fn a_write_leaves_the_pipeline_after_ten_more() {
    let body = |others| format!("{THREE}; {} mov (8) r10:d r11:d {{}}", "mov (8) r12:d 0:d;".repeat(others));
    needs(&body(9), "{@7}", &[""], &["r11 is read here", "needs {@7}"]);
    needs(&body(10), "", &[], &[]);
}

#[test]
fn writes_in_order_do_not_overtake() {
    needs("mov (8) r10:d r20:d; mov (8) r10:d 3:d; mov (8) r21:d 0:d; mov (8) r11:d r20:d", "", &[], &[]);
}

#[test]
fn a_result_out_of_order_is_awaited_by_its_token() {
    let weak = ["", "{@1}", "{$2.src}", "{$3.dst}"];
    needs(&format!("{DIVIDE}; mov (8) r10:d r12:d {{}}"), "{$2.dst}", &weak, &["r12 is read here", "{$2.dst}"]);
    needs(&format!("{DIVIDE}; mov (8) r12:d 0:d {{}}; mov (8) r10:d 3:d"), "{$2.dst}", &weak, &["r12 is written here"]);
    let all = format!("{DIVIDE}; (W) sync.{{}}; mov (8) r10:d r12:d");
    needs(&all, "allwr 0x4:ud", &["allwr 0xfffb:ud", "allrd null"], &["r12 is read here"]);
}

#[test]
fn sources_out_of_order_stay_until_they_are_read() {
    let body = format!("{DIVIDE}; mov (8) r10:d r11:d; mov (8) r13:d 0:d {{}}");
    needs(&body, "{$2.src}", &["", "{@1}"], &["r13 is written here", "may not have read it", "{$2.src}"]);
}

#[test]
fn a_write_out_of_order_waits_for_those_in_order() {
    for (earlier, verb) in [("mov (8) r12:d 0:d", "written"), ("mov (8) r13:d r12:d", "read")] {
        let body = format!("mov (8) r10:d 3:d; {earlier}; math.iqot (8) r12:d r20:d r21:d {{}}");
        needs(&body, "{@1,$0}", &["{$0}"], &["r12 is written here", &format!("may not have {verb} it")]);
    }
}

#[test]
fn taking_a_token_again_waits_for_its_last_use() {
    let body = format!("{DIVIDE}; math.iqot (8) r14:d r20:d r21:d {{}}; mov (8) r10:d r12:d");
    needs(&body, "{$2}", &["{$3}"], &["r12 is read here"]);
    needs(&body, "{$2}", &["", "{$2.dst}"], &["must take a scoreboard token"]);
}

#[test]
fn an_indirect_operand_depends_on_a0_and_on_what_it_addresses() {
    let (address, copy) = ("(W) mov (1) a0.0:uw 0x160:uw", "mov (8) r10:d r[a0.0]<8;8,1>:d {}");
    needs(&format!("{THREE}; {address}; {copy}"), "{@1}", &["{@2}"], &["a0 is read here"]);
    needs(&format!("{address}; {THREE}; {copy}"), "{@1}", &["{@2}"], &["r11 is read here"]);
}

#[test]
fn the_distance_is_along_the_path_taken() {
    let body = format!(
        "cmp (8) (lt)f0.0 null:d r20:d 0:d; {THREE}; (f0.0) if (8) end end; nop; nop; end: endif (8) next
         next: mov (8) r10:d r11:d {{}}"
    );
    needs(&body, "{@3}", &["{@5}"], &["needs {@3}"]);
}

#[test]
fn a_masked_wait_does_not_serve_unmasked_instructions_in_a_branch() {
    let branch = |inside| {
        format!(
            "cmp (8) (lt)f0.0 null:d r20:d 1:d; (f0.0) if (8) end end; (W) {THREE}; {inside}; end: endif (8) next; next:"
        )
    };
    let dropped = branch("{} mov (4|M4) r12:d 0:d {@1}; mov (8) r10:d r11:d");
    needs(&dropped, "(W)", &[""], &["r11 is read here"]);
    let fused = branch("{} mov (8) r12:d 0:d {@1}; (W) mov (8) r10:d r11:d");
    needs(&fused, "(W)", &[""], &["r11 is read here", "ignores the execution mask"]);
}
