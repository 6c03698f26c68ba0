//! The data port.

use tepui_isa::message::*;

use crate::dispatch::{Dispatch, kernel};
use crate::image::{OUTPUT, send};

const LOW_LANES: &str = "cmp (8) (lt)f0.0 null:d r20:d 2:d";

fn load(surface: u8) -> String {
    send(8, Kind::Untyped { surface, write: false, simd: 8, channels: 1 }, false, (10, 1), (11, 1))
}

#[test]
fn a_masked_spill_writes_only_its_lanes() {
    let block = |write| Kind::OwordBlock {
        surface: SURFACE_STATELESS,
        write,
        size: BlockSize::Two,
        unaligned: false,
        constant: false,
    };
    let scratch = |write| Kind::Scratch { write, registers: 1, offset: 3, dword_mask: true };
    for (spill, fill) in [(block(true), scratch(false)), (scratch(true), block(false))] {
        let (spill, fill) = (send(8, spill, true, (0, 0), (30, 2)), send(8, fill, true, (10, 1), (30, 1)));
        let body = format!(
            "(W) mov (8) r30:ud r0:ud; (W) mov (1) r30.2:ud 6:ud; mov (8) r31:d r21:d; {LOW_LANES}; (f0.0) {spill}; (W) {fill}"
        );
        assert_eq!(kernel(&body).output(3), [Some(8), Some(9), None]);
    }
}

#[test]
fn scratch_needs_its_header_and_has_an_end() {
    let fill = |offset| {
        send(8, Kind::Scratch { write: false, registers: 1, offset, dword_mask: false }, true, (10, 1), (30, 1))
    };
    kernel(&format!("(W) mov (8) r30:ud 0:ud; {}", fill(0))).assert_fault(&["not the scratch space from r0"]);
    kernel(&format!("(W) mov (8) r30:ud r0:ud; {}", fill(32)))
        .assert_fault(&["outside the 1024 bytes of scratch space"]);
}

#[test]
fn only_live_lanes_need_an_address() {
    let partial = format!("mov (8) r10:d 7:d; {LOW_LANES}; (f0.0) mov (8) r11:d 4096:d");
    assert_eq!(kernel(&format!("{partial}; (f0.0) {}", load(0))).integers(3), [0, 0, 7]);
    kernel(&format!("{partial}; {}", load(0))).assert_fault(&["address of lane 2 is undefined"]);
}

#[test]
fn bad_accesses_say_what_is_wrong() {
    kernel(&format!("mov (8) r11:d 0:d; {}", load(9))).assert_fault(&["unbound", "surface 9", "send"]);
    kernel(&format!("mov (8) r11:d 6:d; {}", load(0))).assert_fault(&["not a multiple of 4"]);
    kernel(&format!("mov (8) r11:d 1024:d; {}", load(SURFACE_SHARED))).assert_fault(&["1024 bytes of shared memory"]);
    kernel("send (8) r10 r20 0xC a0.0").assert_fault(&["descriptor in a0.0 is undefined"]);
}

#[test]
fn a_byte_read_leaves_the_rest_of_its_dword_undefined() {
    let read = send(8, Kind::ByteScattered { surface: 0, write: false, simd: 8, bytes: 1 }, false, (10, 1), (20, 1));
    assert_eq!(kernel(&read).output(1), [None]);
    assert_eq!(kernel(&format!("{read}; and (8) r10:d r10:d 255:d")).output(1), [Some(0)]);
}

#[test]
fn wide_atomics_carry_from_lane_to_lane() {
    let add = Kind::A64Atomic { surface: SURFACE_STATELESS, op: AtomicOp::Add, wide: true, returns: true };
    let (address, add) = (OUTPUT + 64, send(8, add, false, (40, 2), (30, 4)));
    let body =
        format!("mov (8) r30:uq {address}:uq; mov (8) r32:uq 0x80000000:uq; {add}; mov (8) r10:ud r40.1<8;4,2>:ud");
    assert_eq!(kernel(&body).integers(8), [0, 0, 1, 1, 2, 2, 3, 3]);
}

#[test]
fn atomics_from_work_groups_on_all_cores_add_up() {
    let increment = Kind::UntypedAtomic { surface: 0, simd: 8, op: AtomicOp::Inc, returns: false };
    let body = format!("mov (8) r10:d 32:d; {}", send(8, increment, false, (0, 0), (10, 1)));
    assert_eq!(Dispatch { body, more_groups: 9999, ..Default::default() }.build().integers(9)[8], 80_000);
}
