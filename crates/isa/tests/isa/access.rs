use tepui_isa::{Access, Regs, has_bank_conflict};

use crate::inst;

fn registers(regs: Regs) -> (Vec<usize>, u16) {
    (regs.grf_numbers().collect(), regs.arf & !Regs::CONTROL)
}

#[test]
fn implicit_operands_count() {
    for (text, reads, writes) in [
        ("add (16) r10:f r20.7<0;1,0>:f r30:hf", (vec![20, 30], 0), (vec![10, 11], 0)),
        ("(f0.1) cmp (8|M8) (lt)f0.1 null:d r2:d 0:d", (vec![2], 0b1000), (vec![], 0b1000)),
        ("(W&f1.0.any16h) mov (1) r1:d 0:d", (vec![], 0b11_0000), (vec![1], 0)),
        ("sel (8) (lt)f0.0 r1:d r2:d r3:d", (vec![2, 3], 0), (vec![1], 0)),
        ("(W) mov (1) f1.0:ud f0.1<0;1,0>:uw", (vec![], 0b1100), (vec![], 0b1111_0000)),
        ("pln (16) r10:f r6<0;1,0>:f r2<8;8,1>:f", (vec![2, 3, 4, 5, 6], 0), (vec![10, 11], 0)),
        ("mach (8) r1:d r2:d r3:d {AccWrEn}", (vec![2, 3], Regs::ACCUMULATORS), (vec![1], Regs::ACCUMULATORS)),
        ("math.idiv (8) r4:d r2:d r3:d", (vec![2, 3], 0), (vec![4, 5], 0)),
        ("sends (16) r1 r19 r30 0x8C 0x0420A4FE", (vec![19, 20, 30, 31], 0), (vec![1, 2], 0)),
        ("mov (8) r1:d r[a0.0]<1,0>:d", ((0..128).collect(), Regs::ADDRESS), (vec![1], 0)),
    ] {
        let access = Access::of(&inst(text));
        assert_eq!((registers(access.reads), registers(access.writes)), (reads, writes), "{text}");
    }
}

#[test]
fn floats_wait_for_the_rounding_mode() {
    let mode = Access::of(&inst("(W) or (1) cr0:ud cr0:ud 0x30:ud {Switch}")).writes;
    assert!(mode.meets(Access::of(&inst("mov (8) r1:f r2:d")).reads));
    assert!(!mode.meets(Access::of(&inst("mov (8) r1:d r2:d")).reads));
}

#[test]
fn banks_are_parities_within_a_half_of_the_file() {
    let conflicts = |sources: &str| has_bank_conflict(&inst(&format!("mad (8) r1:f {sources}")));
    assert!(conflicts("r3:f r4:f r6:f"));
    assert!(!conflicts("r3:f r4:f r7:f") && !conflicts("r3:f r4:f r66:f") && !conflicts("r4:f r4:f r6:f"));
}
