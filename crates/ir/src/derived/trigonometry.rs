//! Circular and hyperbolic functions, of 16 or 32-bit floats. Halves are computed in 32 bits.

use super::{exp, float_minus, fsub, log, mul_add, with_float};
use crate::AluOp::*;
use crate::Width::W32;
use crate::{Builder, Value};
use core::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, PI};

fn in_single(b: &mut Builder, x: Value, function: impl FnOnce(&mut Builder, Value) -> Value) -> Value {
    let wide = b.convert(FConvert, W32, x);
    let result = function(b, wide);
    b.convert(FConvert, b.width(x), result)
}

/// Coefficients from the highest power down.
fn polynomial(b: &mut Builder, x: Value, coefficients: &[f64]) -> Value {
    let highest = b.float(W32, coefficients[0]);
    coefficients[1..].iter().fold(highest, |sum, &coefficient| {
        let constant = b.float(W32, coefficient);
        mul_add(b, sum, x, constant)
    })
}

fn odd_polynomial(b: &mut Builder, x: Value, coefficients: &[f64]) -> Value {
    let square = b.alu(FMul, [x, x]);
    let factor = polynomial(b, square, coefficients);
    b.alu(FMul, [factor, x])
}

/// `magnitude`, which is not negative, with the sign of `x`.
fn with_sign_of(b: &mut Builder, magnitude: Value, x: Value) -> Value {
    let sign = b.alu_imm(And, x, 1 << 31);
    b.alu(Or, [magnitude, sign])
}

/// `mirror - angle` where `condition` holds.
fn reflect_if(b: &mut Builder, condition: Value, mirror: f64, angle: Value) -> Value {
    let reflected = float_minus(b, mirror, angle);
    b.alu(Select, [condition, reflected, angle])
}

pub fn tan(b: &mut Builder, x: Value) -> Value {
    let (sine, cosine) = (b.alu(FSin, [x]), b.alu(FCos, [x]));
    b.alu(FDiv, [sine, cosine])
}

/// For 0 to 1, within 7e-5 (Abramowitz and Stegun, 4.4.45).
fn acos_of_magnitude(b: &mut Builder, magnitude: Value) -> Value {
    let rest = float_minus(b, 1.0, magnitude);
    let (root, factor) =
        (b.alu(FSqrt, [rest]), polynomial(b, magnitude, &[-0.0187293, 0.074261, -0.2121144, 1.5707288]));
    b.alu(FMul, [root, factor])
}

pub fn acos(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let magnitude = b.alu(FAbs, [x]);
        let (angle, negative) = (acos_of_magnitude(b, magnitude), with_float(b, FLt, x, 0.0));
        reflect_if(b, negative, PI, angle)
    })
}

pub fn asin(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let magnitude = b.alu(FAbs, [x]);
        let complement = acos_of_magnitude(b, magnitude);
        let angle = float_minus(b, FRAC_PI_2, complement);
        // The difference loses its relative accuracy near zero, where the power series has it.
        let (far, near) = (with_sign_of(b, angle, x), odd_polynomial(b, x, &[0.08, 1.0 / 6.0, 1.0]));
        let is_near = with_float(b, FLt, magnitude, 0.4);
        b.alu(Select, [is_near, near, far])
    })
}

/// The angle of a point in the first quadrant, within 2e-6 (Hastings, "Approximations for Digital Computers").
fn first_quadrant_angle(b: &mut Builder, y: Value, x: Value, tangent: Value) -> Value {
    let angle = odd_polynomial(b, tangent, &[-0.0117212, 0.05265332, -0.11643287, 0.19354346, -0.33262347, 0.99997726]);
    let steep = b.alu(FLt, [x, y]);
    reflect_if(b, steep, FRAC_PI_2, angle)
}

pub fn atan(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let (magnitude, one) = (b.alu(FAbs, [x]), b.float(W32, 1.0));
        let reciprocal = b.alu(FRcp, [magnitude]);
        let tangent = b.alu(FMin, [magnitude, reciprocal]);
        let angle = first_quadrant_angle(b, magnitude, one, tangent);
        with_sign_of(b, angle, x)
    })
}

pub fn atan2(b: &mut Builder, y: Value, x: Value) -> Value {
    in_single(b, y, |b, y| {
        let x = b.convert(FConvert, W32, x);
        let (rise, run) = (b.alu(FAbs, [y]), b.alu(FAbs, [x]));
        let (small, large) = (b.alu(FMin, [rise, run]), b.alu(FMax, [rise, run]));
        // The reciprocal of the largest floats is flushed to zero, so they are scaled down first.
        let (huge, quarter, one) = (with_float(b, FGe, large, 1e30), b.float(W32, 0.25), b.float(W32, 1.0));
        let scale = b.alu(Select, [huge, quarter, one]);
        let tangent = super::exactly(b, |b| {
            let [small, large] = [small, large].map(|side| b.alu(FMul, [side, scale]));
            let ratio = b.alu(FDiv, [small, large]);
            // Two infinities give NaN, and so 1.
            b.alu(FMin, [ratio, one])
        });
        let (at_origin, zero) = (with_float(b, FEq, large, 0.0), b.float(W32, 0.0));
        let tangent = b.alu(Select, [at_origin, zero, tangent]);
        let (angle, left) = (first_quadrant_angle(b, rise, run, tangent), with_float(b, FLt, x, 0.0));
        let angle = reflect_if(b, left, PI, angle);
        with_sign_of(b, angle, y)
    })
}

/// Half of `e^x` and half of `e^-x`.
fn half_exponentials(b: &mut Builder, x: Value) -> [Value; 2] {
    [LOG2_E, -LOG2_E].map(|factor| {
        let scaled = with_float(b, FMul, x, factor);
        let exponent = with_float(b, FAdd, scaled, -1.0);
        b.alu(FExp2, [exponent])
    })
}

pub fn sinh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let [up, down] = half_exponentials(b, x);
        fsub(b, up, down)
    })
}

pub fn cosh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let halves = half_exponentials(b, x);
        b.alu(FAdd, halves)
    })
}

pub fn tanh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        // Past 10 the result is 1, and the exponential would go on to overflow.
        let bounded = with_float(b, FMin, x, 10.0);
        let doubled = with_float(b, FMul, bounded, 2.0);
        let power = exp(b, doubled);
        let sides = [-1.0, 1.0].map(|term| with_float(b, FAdd, power, term));
        b.alu(FDiv, sides)
    })
}

/// `log(x + sqrt(x * x + term))`
fn area(b: &mut Builder, x: Value, term: f64) -> Value {
    let term = b.float(W32, term);
    let square = mul_add(b, x, x, term);
    let root = b.alu(FSqrt, [square]);
    let sum = b.alu(FAdd, [x, root]);
    log(b, sum)
}

pub fn asinh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let magnitude = b.alu(FAbs, [x]);
        let result = area(b, magnitude, 1.0);
        with_sign_of(b, result, x)
    })
}

pub fn acosh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| area(b, x, -1.0))
}

pub fn atanh(b: &mut Builder, x: Value) -> Value {
    in_single(b, x, |b, x| {
        let sides = [with_float(b, FAdd, x, 1.0), float_minus(b, 1.0, x)];
        let ratio = b.alu(FDiv, sides);
        let binary = b.alu(FLog2, [ratio]);
        with_float(b, FMul, binary, LN_2 / 2.0)
    })
}
