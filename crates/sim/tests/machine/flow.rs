//! Control flow and barriers.

use tepui_isa::message::{Kind, SURFACE_SHARED};
use tepui_isa::state::MiBatchBufferStart;
use tepui_isa::state::SimdSize;
use tepui_sim::{Limits, Memory, Options};

use crate::dispatch::{Dispatch, kernel};
use crate::image::{Image, send};

const COUNT: &str = "(W) add (8) r10:d r10:d 1:d";

#[test]
fn unmasked_instructions_run_only_where_the_thread_passes() {
    for (lanes, passes) in [(0, 0), (1, 1), (8, 1)] {
        let body = format!(
            "mov (8) r10:d 0:d; cmp (8) (lt)f0.0 null:d r20:d {lanes}:d; (f0.0) if (8) end end; {COUNT}; end: endif (8) next; next:"
        );
        assert_eq!(kernel(&body).integers(8), [passes; 8]);
    }
}

#[test]
fn lanes_leave_a_loop_one_by_one() {
    let body = "mov (8) r10:d 0:d; mov (8) r11:d 0:d
        top: cmp (8) (ge)f0.0 null:d r11:d r20:d; (f0.0) break (8) end end
        add (8) r11:d r11:d 1:d; and (8) (ne)f0.0 null:d r11:d 1:d; (f0.0) cont (8) end end
        add (8) r10:d r10:d r11:d
        end: while (8) top";
    assert_eq!(kernel(body).integers(8), [0, 0, 2, 2, 6, 6, 12, 12]);
}

#[test]
fn a_wide_thread_branches_on_all_32_flag_bits() {
    let body = "(W) mov (1) f1.0:ud 0x80010002:ud; (f1.0) if (32) end end; (W) mov (8) r10:ud ce<0;1,0>:ud; end: endif (32) next; next:";
    assert_eq!(
        Dispatch { body: body.into(), simd: SimdSize::Simd32, ..Default::default() }.build().integers(1),
        [0x8001_0002]
    );
}

#[test]
fn every_channel_must_halt_once_one_has() {
    let halting = "mov (8) r10:d 0:d; cmp (8) (lt)f0.0 null:d r20:d 2:d; (f0.0) halt (8) end end; mov (8) r10:d 1:d";
    assert_eq!(kernel(&format!("{halting}; halt (8) end end; end:")).integers(4), [0, 0, 1, 1]);
    kernel(&format!("{halting}; end:")).assert_fault(&["0xfc reach the target of a halt"]);
}

#[test]
fn bad_branches_name_the_thread_and_the_instruction() {
    let undefined = kernel("(f0.0) if (8) end end; nop; end: endif (8) next; next:");
    undefined.assert_fault(&[
        "predicate of lane 0 is undefined",
        "if (8|M0)",
        "compute thread 0 of work group [0, 0, 0]",
    ]);
    kernel("top: nop; while (8) top").assert_fault(&["runaway loop: the thread has taken over 100000 steps", "nop"]);
}

fn barrier() -> String {
    let message = send(8, Kind::Barrier, false, (0, 0), (30, 1));
    format!(
        "(W) mov (8) r30:ud 0:ud; (W) and (1) r30.2:ud r0.2<0;1,0>:ud 0x8f000000:ud; (W) {message}; (W) wait n0.0<0;1,0>:ud"
    )
}

/// Two threads each store their number in shared memory, and load the other's.
pub fn exchange(between: &str) -> Image {
    let shared = |write| Kind::Untyped { surface: SURFACE_SHARED, write, simd: 8, channels: 1 };
    let (store, load) =
        (send(8, shared(true), false, (0, 0), (11, 2)), send(8, shared(false), false, (10, 1), (11, 1)));
    let body =
        format!("shl (8) r11:d r1:d 2:d; add (8) r12:d r1:d 5:d; {store}; {between}; xor (8) r11:d r11:d 4:d; {load}");
    Dispatch { body, more_threads: 1, ..Default::default() }.build()
}

#[test]
fn a_barrier_orders_shared_memory() {
    assert_eq!(exchange(&barrier()).integers(16)[7..9], [6, 5]);
    assert_eq!(exchange("nop").output(1), [None]);
}

#[test]
fn a_barrier_that_one_thread_skips_is_a_deadlock() {
    let skipping = format!(
        "cmp (8) (eq)f0.0 null:d r1:d 0:d; (f0.0) if (8) end end; {}; end: endif (8) next; next: nop",
        barrier()
    );
    exchange(&skipping).assert_fault(&["barrier deadlock: thread 1", "wait", "compute thread 0"]);
}

#[test]
fn the_threads_of_a_group_share_one_limit_of_steps() {
    for work in ["nop".into(), barrier()] {
        let rounds = if work == "nop" { 10_000 } else { 2000 };
        let body = format!(
            "mov (8) r10:d 0:d; top: {work}; add (8) r10:d r10:d 1:d; cmp (8) (lt)f0.0 null:d r10:d {rounds}:d
             (f0.0) while (8) top"
        );
        let group = |more_threads| Dispatch { body: body.clone(), more_threads, ..Default::default() }.build();
        let options = Options { limits: Limits { group: 100_000, ..Default::default() }, ..Options::default() };
        assert!(group(0).run(&options).is_ok());
        group(3).assert_fault(&["runaway loop: the threads of its group"]);
    }
}

#[test]
fn a_batch_that_starts_itself_ends_at_the_limit_of_packets() {
    let (mut memory, start) =
        (Memory::new(), MiBatchBufferStart { batch_buffer_start_address: 4096, ..Default::default() });
    let bytes: Vec<u8> = start.pack(Default::default()).unwrap().iter().flat_map(|word| word.to_le_bytes()).collect();
    memory.write(4096, &bytes);
    let fault = tepui_sim::run(&mut memory, 4096, &Options::default()).unwrap_err();
    assert!(fault.to_string().contains("in its first 1048576 packets"), "{fault}");
}
