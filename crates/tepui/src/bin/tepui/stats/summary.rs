//! What the detailed table and the HTML page both say of a kernel.

use tepui_analysis::Statistics;
use tepui_intel::{Program, WhyNotWider};
use tepui_isa::GRF_COUNT;

pub fn share_16(statistics: &Statistics) -> String {
    format!("{:.0}%", 100.0 * statistics.share_16())
}

pub fn why_not_wider(program: &Program) -> String {
    let lanes = program.simd.lanes();
    let wider = 2 * lanes;
    let why = match program.why_not_wider {
        WhyNotWider::Widest => "none is wider".into(),
        WhyNotWider::Stage => "the hardware runs this stage no wider".into(),
        WhyNotWider::Stencil => "no wider thread can write a stencil value".into(),
        WhyNotWider::DualSource => "no wider thread can write two colours on this target".into(),
        WhyNotWider::Forced => "--simd asked for no more".into(),
        WhyNotWider::Registers(needed) => {
            format!("SIMD{wider} would keep about {needed} registers live, and a thread has {GRF_COUNT} for everything")
        }
        WhyNotWider::SmallWorkGroup => "one thread already holds a whole work group".into(),
        WhyNotWider::NoFaster => format!("SIMD{wider} is seldom faster, so it is left to --simd {wider}"),
    };
    format!("SIMD{lanes}: {why}")
}
