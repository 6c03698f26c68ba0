//! Counts and cycles of small kernels whose answers can be worked out on paper.

use tepui_analysis::{Statistics, Unit, analyze};
use tepui_isa::{Assembly, Compaction, Target};

fn statistics(text: &str) -> Statistics {
    let code = Assembly::parse(Target::Skl, text, Compaction::Automatic).unwrap().encode(Target::Skl).unwrap();
    analyze(Target::Skl, &code).unwrap()
}

fn cycles(text: &str) -> u64 {
    statistics(text).cycles.total
}

#[test]
fn counts_leave_out_padding_and_keep_scratch_apart() {
    let found = statistics(
        "add (16) r10:hf r11:hf r12:hf
         add (16) r14:f r16:f r18:f
         (W) mov (32) r20:w 0:w
         send (16) r22:ud r14 0xC 0x04205E00
         (W) send (8) r24:ud r0 0xA 0x021C0000
         (W) sends (8) null:ud r0 r24 0x4A 0x020E0001
         nop",
    );
    assert_eq!((found.simd, found.instructions, found.sends, found.spills, found.fills), (16, 6, 1, 1, 1));
    assert_eq!((found.registers, found.share_16()), (15, 0.5));
}

#[test]
fn a_dependent_instruction_waits_for_the_latency() {
    assert_eq!(cycles("add (8) r1:f r2:f r3:f; add (8) r4:f r2:f r3:f"), 2 + 2);
    assert_eq!(cycles("add (8) r1:f r2:f r3:f; add (8) r4:f r1:f r3:f"), 2 + 8 + 2);
    assert_eq!(cycles("cmp (8) (lt)f0.0 null:f r2:f r3:f; (f0.0) mov (8) r4:f r1:f"), 2 + 12 + 2);
    assert_eq!(cycles("cmp (8) (lt)f0.0 null:f r2:f r3:f; (f0.1) mov (8) r4:f r1:f"), 2 + 2);
}

#[test]
fn work_hides_behind_a_load() {
    let (load, work, reader) = ("send (8) r10:ud r20 0xC 0x02106E00", "mov (16) r2:f r4:f", "mov (8) r6:f r10:f");
    assert_eq!(cycles(&[load, work, reader].join("\n")), 2 + 100 + 2);
    assert_eq!(cycles(&[load, reader, work].join("\n")), 2 + 100 + 2 + 4);
}

#[test]
fn a_descriptor_in_a0_gives_its_lengths() {
    let text = "(W) or (1) a0.0:ud r2:ud 0x04205E00:ud; send (16) r10:ud r20 0xC a0.0";
    assert_eq!(statistics(text).registers, 5);
}

#[test]
fn loops_run_ten_times_however_they_jump() {
    let nested = statistics("top: mov (8) r1:f 0.0:f; while (8) top; while (8) top");
    assert_eq!((nested.loops, nested.cycles.total), (2, 100 * (2 + 8) + 10 * 8));
    let uniform = statistics("top: mov (8) r1:f 0.0:f; (W&f0.0) jmpi top; (W&f0.1) jmpi top");
    assert_eq!((uniform.loops, uniform.cycles.total), (1, 10 * (2 + 8 + 8)));
}

#[test]
fn the_busiest_unit_is_the_bound() {
    let found = statistics("math.pow (16) r10:f r2:f r4:f; mov (8) r6:f r7:f").cycles;
    assert_eq!((found.of_unit(Unit::Math), found.of_unit(Unit::Alu), found.bound()), (16, 2, Unit::Math));
}

#[test]
fn absurd_nesting_saturates() {
    assert_eq!(cycles(&format!("top: mov (8) r1:f 0.0:f{}", "; while (8) top".repeat(40))), u64::MAX);
}

#[test]
fn a_reserved_type_is_counted_and_other_damage_is_refused() {
    let mut code = [0x40, 6, 2, 0x80, 0xf0, 0x4f, 0xff, 0xff, 6, 0x67, 0x32, 0xff, 0x46, 0x67, 0x33, 0];
    let found = analyze(Target::Tgl, &code).unwrap();
    assert_eq!((found.instructions, found.mistyped), (1, 1));
    code[0] = 0x7f;
    assert!(analyze(Target::Tgl, &code).is_err());
}

#[test]
fn annotations_wait_even_where_registers_would_not() {
    let cycles = |wait: &str| {
        let text = format!("math.inv (8) r10:f r2:f {{$3}}; mov (8) r6:f r7:f {wait}");
        let code = Assembly::parse(Target::Tgl, &text, Compaction::Automatic).unwrap().encode(Target::Tgl).unwrap();
        analyze(Target::Tgl, &code).unwrap().cycles.total
    };
    assert_eq!((cycles(""), cycles("{$3.dst}")), (4, 20));
}
