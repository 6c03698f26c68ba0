//! What the captures do not show of the ALU.

use crate::dispatch::{Dispatch, kernel};
use crate::image::{Image, bits};

fn on(inputs: &[u32], body: &str) -> Image {
    Dispatch { body: body.into(), inputs: inputs.to_vec(), ..Default::default() }.build()
}

#[test]
fn carries_and_borrows_go_to_the_accumulator() {
    let inputs = [0, 1, 2, u32::MAX];
    assert_eq!(
        on(&inputs, "addc (8) r11:ud r2:ud 0xffffffff:ud {AccWrEn}; mov (8) r10:ud acc0:ud").integers(4),
        [0, 1, 1, 1]
    );
    assert_eq!(on(&inputs, "subb (8) r11:ud r2:ud 2:ud {AccWrEn}; mov (8) r10:ud acc0:ud").integers(4), [1, 1, 0, 0]);
}

#[test]
fn mach_finishes_the_product_that_mul_began() {
    let body = "mul (8) acc0:ud r2:ud 0x5678:uw; mach (8) r10:ud r2:ud 0x12345678:ud {AccWrEn}";
    assert_eq!(on(&[u32::MAX, 1 << 31], body).integers(2), [0x1234_5677, 0x091a_2b3c]);
}

#[test]
fn csel_compares_its_third_source_with_zero() {
    let body = "mov (8) r11:f 1.0:f; mov (8) r12:f 2.0:f; csel (8) (ge)f0.0 r10:f r11:f r12:f r2:f";
    assert_eq!(on(&bits(&[3.0, -0.0, -1.0, f32::NAN]), body).floats(4), [1.0, 1.0, 2.0, 2.0]);
}

#[test]
fn cr0_chooses_the_rounding() {
    for (mode, expected) in [(0x00, [0, 0]), (0x10, [1, 0]), (0x20, [0, 1]), (0x30, [0, 0])] {
        let body = format!("(W) or (1) cr0:ud cr0<0;1,0>:ud {mode}:ud {{Switch}}; mov (8) r10:f r2:d");
        let found = on(&[0x100_0001, -0x100_0001i32 as u32], &body).integers(2);
        assert_eq!(found, [0x4b80_0000 + expected[0], 0xcb80_0000 + expected[1]], "{mode:#x}");
    }
}

#[test]
fn denormals_survive_only_a_raw_move_or_the_mode_that_keeps_them() {
    assert_eq!(on(&[5], "mov (8) r10:f r2:f").integers(1), [5]);
    assert_eq!(on(&[5], "mul (8) r10:f r2:f 2.0:f").integers(1), [0]);
    assert_eq!(
        on(&[5], "(W) or (1) cr0:ud cr0<0;1,0>:ud 0x80:ud {Switch}; mul (8) r10:f r2:f 2.0:f").integers(1),
        [10]
    );
}

#[test]
fn mad_rounds_once() {
    let body = "mov (8) r11:f -1.0:f; mad (8) r10:f r11:f r2:f r2:f";
    assert_eq!(on(&bits(&[1.0 + 1.0 / 8192.0]), body).floats(1), [1.0 / 4096.0 + 1.0 / 8192.0 / 8192.0]);
}

#[test]
fn each_lane_can_have_its_own_register_address() {
    let body = "shl (8) r11:d -r20:d 2:d; add (8) a0:uw r11<16;8,2>:w 92:w; mov (8) r10:ud r[a0.0]<1,0>:ud";
    assert_eq!(on(&[0, 1, 2, 3, 4, 5, 6, 7], body).integers(8), [7, 6, 5, 4, 3, 2, 1, 0]);
    kernel("mov (8) r10:ud r[a0.0]<1,0>:ud").assert_fault(&["register address of lane 0 is undefined"]);
}

#[test]
fn undefined_values_are_tracked_by_the_bit() {
    assert_eq!(kernel("add (8) r10:d r50:d 1:d").output(1), [None]);
    assert_eq!(kernel("and (8) r10:d r50:d 0:d").output(1), [Some(0)]);
    assert_eq!(
        kernel("mov (8) r11<2>:uw 7:uw; add (8) r11:d r11:d 1:d; shl (8) r10:d r11:d 16:d").output(1),
        [Some(8 << 16)]
    );
    assert_eq!(
        kernel("cmp (8) (lt)f0.0 null:d r20:d 1:d; (f0.0) sel (8) r10:d r20:d r50:d").output(2),
        [Some(0), None]
    );
    assert_eq!(kernel("mov (8) r10:d 1:d; (f1.0) mov (8) r10:d 2:d").output(1), [None]);
}

#[test]
fn an_instruction_that_breaks_a_rule_is_refused_before_it_runs() {
    kernel("mov (8) r10:w r20:d").assert_fault(&["breaks rule", "instruction 3", "mov (8|M0)", "compute kernel"]);
}
