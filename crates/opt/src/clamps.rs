//! Drops clamps that cannot bite, and turns those against 0 or 1 into `fsat`, which hardware gives for nothing.
//! NaN is taken not to occur, so this is not for exact instructions.

use tepui_ir::AluOp::{self, *};
use tepui_ir::{Builder, Func, Value};

/// How many instructions deep the bounds are looked for.
const DEPTH: u32 = 4;

/// The least and the greatest that a float can be.
fn bounds(func: &Func, value: Value, depth: u32) -> [f64; 2] {
    const ANY: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    if let Some(constant) = func.constant(value) {
        return if constant.float().is_nan() { ANY } else { [constant.float(); 2] };
    }
    let Some((op, args)) = func.alu(value).filter(|_| depth > 0) else { return ANY };
    let of = |operand: usize| bounds(func, args[operand], depth - 1);
    let both = |join: fn(f64, f64) -> f64, [a, b]: [[f64; 2]; 2]| {
        let joined = [join(a[0], b[0]), join(a[1], b[1])];
        if joined[0] <= joined[1] { joined } else { ANY }
    };
    match op {
        FSat | FFract => [0.0, 1.0],
        FAbs | FExp2 | UToF => [0.0, f64::INFINITY],
        FMul if args[0] == args[1] => [0.0, f64::INFINITY],
        FNeg => {
            let [least, most] = of(0);
            [-most, -least]
        }
        FRcp | FSqrt | FRsq | FPow if of(0)[0] >= 0.0 => [0.0, f64::INFINITY],
        FMin => both(f64::min, [of(0), of(1)]),
        FMax => both(f64::max, [of(0), of(1)]),
        FAdd => both(|a, b| a + b, [of(0), of(1)]),
        FMul => match [of(0), of(1)] {
            factors if factors.iter().all(|[least, _]| *least >= 0.0) => both(|a, b| a * b, factors),
            _ => ANY,
        },
        Select => {
            let (a, b) = (of(1), of(2));
            [a[0].min(b[0]), a[1].max(b[1])]
        }
        _ => ANY,
    }
}

pub(crate) fn simplify_clamp(b: &mut Builder, op: AluOp, args: &[Value]) -> Option<Value> {
    let limit = match op {
        _ if b.exact => return None,
        FMin | FMax => b.func().constant(args[1])?.float(),
        FSat | FAbs => 0.0,
        _ => return None,
    };
    let [least, most] = bounds(b.func(), args[0], DEPTH);
    match op {
        FMax | FAbs if least >= limit => Some(args[0]),
        FMin if most <= limit => Some(args[0]),
        FSat if least >= 0.0 && most <= 1.0 => Some(args[0]),
        FMin if limit == 1.0 && least >= 0.0 => Some(b.alu(FSat, [args[0]])),
        FMax if limit == 0.0 && most <= 1.0 => Some(b.alu(FSat, [args[0]])),
        _ => None,
    }
}
