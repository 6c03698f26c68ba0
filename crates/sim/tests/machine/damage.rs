//! With bits flipped in its packets, state and kernels, a batch ends or faults: no panic, and no hang.

use fastrand::Rng;
use tepui_isa::message::SampleOp;
use tepui_isa::state::SurfaceType;
use tepui_sim::Options;

use crate::drawing::{multisampled, ramp, with_depth};
use crate::flow::exchange;
use crate::sampling::{linear, sample, texture};

const ROUNDS: usize = 1500;

#[test]
fn damaged_batches_end_or_fault() {
    let cube = sample(SampleOp::Sample, texture(SurfaceType::Cube), linear(), &[[1.0, 0.9, 0.9], [0.1, -1.0, 0.0]]);
    let options =
        Options { parallel: false, limits: tepui_sim::Limits { group: 2000, batch: 20_000 }, ..Options::default() };
    let mut rng = Rng::with_seed(3);
    for whole in [exchange("nop"), cube, with_depth(ramp()).build(), multisampled().build()] {
        let faults = (0..ROUNDS).filter(|_| {
            let mut image = whole.clone();
            for _ in 0..rng.u8(1..4) {
                let words = &mut image.blocks[rng.usize(..whole.blocks.len())].1;
                let index = rng.usize(..words.len());
                words[index] = if rng.u8(..8) == 0 { u32::MAX } else { words[index] ^ 1 << rng.u8(..32) };
            }
            image.run(&options).is_err()
        });
        assert!((ROUNDS / 10..ROUNDS).contains(&faults.count()));
    }
}
