//! Blocks and live registers of small kernels whose answers can be worked out on paper.

use tepui_analysis::{Block, blocks, live_registers};
use tepui_isa::{Assembly, Compaction, Kernel, Target};

/// The thread starts with `r0` to `r2`.
fn analysed(text: &str) -> (Vec<Block>, Vec<u8>) {
    let code = Assembly::parse(Target::Skl, text, Compaction::Automatic).unwrap().encode(Target::Skl).unwrap();
    let kernel = Kernel::decode(Target::Skl, &code).unwrap();
    let blocks = blocks(&kernel);
    let live = live_registers(&kernel, &blocks, 3);
    (blocks, live)
}

fn edges(blocks: &[Block]) -> Vec<(usize, bool, Option<usize>)> {
    blocks.iter().map(|block| (block.insts.start, block.falls_through, block.jump)).collect()
}

#[test]
fn scalars_share_a_register_and_a_hole_takes_none() {
    let (_, live) = analysed(
        "(W) mov (1) r10.0:ud 1:ud
         (W) mov (1) r10.1:ud 2:ud
         add (16) r20:ud r1:ud r10.0<0;1,0>:ud
         add (16) r20:ud r20:ud r10.1<0;1,0>:ud
         send (16) null:ud r20 0xC 0x08025E00",
    );
    assert_eq!(live, [3, 3, 3, 3, 2]);
}

#[test]
fn each_arm_keeps_what_the_lanes_of_the_other_need() {
    let (blocks, live) = analysed(
        "(f0.0) if (8) Other End
         mov (8) r10:ud r1:ud
         mov (8) r11:ud r10:ud
         else (8) End End
         Other:
         mov (8) r12:ud r2:ud
         mov (8) r11:ud r12:ud
         End:
         endif (8) Next
         Next:
         mov (8) r13:ud r11:ud",
    );
    assert_eq!(edges(&blocks), [(0, true, Some(2)), (1, false, Some(3)), (4, true, None), (6, false, None)]);
    assert_eq!(live, [2, 2, 2, 2, 2, 2, 1, 1]);
}

#[test]
fn what_a_loop_reads_lives_through_all_of_it() {
    let (blocks, live) = analysed(
        "mov (8) r10:ud 0:ud
         Top:
         add (8) r11:ud r10:ud r1:ud
         (f0.0) break (8) Last Last
         add (8) r10:ud r11:ud 1:ud
         Last:
         while (8) Top
         mov (8) r12:ud r11:ud",
    );
    assert_eq!(edges(&blocks), [(0, true, None), (1, true, Some(3)), (3, false, Some(1)), (5, false, None)]);
    assert_eq!(live, [2, 2, 2, 3, 3, 1]);
}
