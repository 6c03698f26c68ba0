//! Atomic updates that the target has no instruction for.

use smallvec::SmallVec;
use tepui_ir::Width::{W1, W32};
use tepui_ir::{AluOp, Builder, Op, Stage, SystemValue, Value};

/// Replaces a word by `update` of it, and returns what it held. `compare_exchange` takes `address`, then two operands.
pub fn exchange(
    b: &mut Builder,
    stage: Stage,
    compare_exchange: Op,
    address: &[Value],
    update: impl Fn(&mut Builder, Value) -> Value,
) -> Value {
    // A wrong guess costs one round, which is what a load would cost.
    let (expected, guess) = (b.variable(W32), b.u32(0));
    b.write(expected, guess);
    b.begin_loop();
    if stage == Stage::Fragment {
        // A helper's exchange never succeeds.
        let is_helper = b.emit(Op::System(SystemValue::IsHelper), W1, &[]);
        b.break_if(is_helper);
    }
    let old = b.read(expected);
    let mut args = SmallVec::<[Value; 8]>::from_slice(address);
    args.extend([update(b, old), old]);
    let found = b.emit(compare_exchange, W32, &args);
    b.write(expected, found);
    let is_done = b.alu(AluOp::IEq, [found, old]);
    b.break_if(is_done);
    b.end_loop();
    b.read(expected)
}
