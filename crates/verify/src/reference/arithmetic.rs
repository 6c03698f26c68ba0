//! Floating point where the IR leaves a choice: denormals, NaNs, and the functions that hardware approximates.

use super::Reading;
use tepui_ir::{AluOp, FloatControls, Scalar, Shape, Width};
use tepui_isa::MathFn;

pub fn evaluate(reading: Reading, controls: &FloatControls, op: AluOp, width: Width, operands: &[Scalar]) -> Scalar {
    use AluOp::{FAbs, FNeg, FToI, FToU, IToF, UToF};
    if matches!(op, FNeg | FAbs) || !(op.reads_floats() || matches!(op, IToF | UToF)) {
        return op.eval(width, operands);
    }
    let flush = |x: Scalar| if flushes(reading, controls, x.width) { flushed(x) } else { x };
    let mut flushed = [operands[0]; 3];
    for (to, &from) in flushed.iter_mut().zip(operands) {
        *to = if op.reads_floats() { flush(from) } else { from };
    }
    let operands = &flushed[..operands.len()];
    let result = approximation(reading, op, width, operands).unwrap_or_else(|| op.eval(width, operands));
    match reading {
        _ if op.shape() == Shape::Compare || matches!(op, FToI | FToU) => result,
        // The other sign, and a payload that no further op turns back into the machine's.
        Reading::Contrary if result.float().is_nan() => {
            Scalar::new(width, !result.bits & result.sign_bit() | ((width.mask() >> 1) - 1))
        }
        _ => flush(result),
    }
}

fn flushes(reading: Reading, controls: &FloatControls, width: Width) -> bool {
    let index = width.bits().ilog2() as usize - 4;
    let by_default = reading != Reading::Contrary && width == Width::W32;
    controls.flush_denormals[index] || by_default && !controls.preserve_denormals[index]
}

fn infinity(width: Width) -> u64 {
    Scalar::from_float(width, f64::INFINITY).bits
}

fn flushed(x: Scalar) -> Scalar {
    if x.bits & infinity(x.width) == 0 { Scalar::new(x.width, x.bits & x.sign_bit()) } else { x }
}

fn approximation(reading: Reading, op: AluOp, width: Width, operands: &[Scalar]) -> Option<Scalar> {
    let function = match op {
        _ if width == Width::W64 => return None,
        AluOp::FRcp => MathFn::Inv,
        AluOp::FSqrt => MathFn::Sqrt,
        AluOp::FRsq => MathFn::Rsqrt,
        AluOp::FExp2 => MathFn::Exp,
        AluOp::FLog2 => MathFn::Log,
        AluOp::FSin => MathFn::Sin,
        AluOp::FCos => MathFn::Cos,
        AluOp::FLerp => {
            let [a, b, t] = [0, 1, 2].map(|index| operands[index].float() as f32);
            return Some(Scalar::from_float(width, t.mul_add(b, (1.0 - t) * a).into()));
        }
        // A negative base is undefined.
        AluOp::FPow if reading != Reading::Contrary || operands[0].float() > 0.0 => MathFn::Pow,
        _ => return None,
    };
    let [a, b] = [0, operands.len() - 1].map(|index| operands[index].float() as f32);
    Some(Scalar::from_float(width, tepui_sim::math(function, a, b).into()))
}
