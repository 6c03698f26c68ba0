//! The functions of GLSL that take vectors as directions.

use crate::operands::Vector;
use tepui_ir::AluOp::*;
use tepui_ir::derived::{dot, fsub, mul_add, one_minus_square, with_float};
use tepui_ir::{Builder, Value};

pub fn length(b: &mut Builder, x: &[Value]) -> Value {
    if let &[scalar] = x {
        return b.alu(FAbs, [scalar]);
    }
    let square = dot(b, x, x);
    b.alu(FSqrt, [square])
}

pub fn distance(b: &mut Builder, [x, y]: [Vector; 2]) -> Value {
    let difference = x.map(|index| fsub(b, x[index], y[index]));
    length(b, &difference)
}

pub fn normalize(b: &mut Builder, [x]: [Vector; 1]) -> Vector {
    if x.len() == 1 {
        return x.map(|_| tepui_ir::derived::fsign(b, x[0]));
    }
    let square = dot(b, &x, &x);
    let scale = b.alu(FRsq, [square]);
    x.map(|index| b.alu(FMul, [x[index], scale]))
}

pub fn cross(b: &mut Builder, [x, y]: [Vector; 2]) -> Vector {
    x.map(|index| {
        let (next, last) = ((index + 1) % x.len(), (index + 2) % x.len());
        let products = [b.alu(FMul, [x[next], y[last]]), b.alu(FMul, [x[last], y[next]])];
        fsub(b, products[0], products[1])
    })
}

pub fn face_forward(b: &mut Builder, [normal, incident, reference]: [Vector; 3]) -> Vector {
    let cosine = dot(b, &reference, &incident);
    let faces = with_float(b, FLt, cosine, 0.0);
    normal.map(|index| {
        let flipped = b.alu(FNeg, [normal[index]]);
        b.alu(Select, [faces, normal[index], flipped])
    })
}

pub fn reflect(b: &mut Builder, [incident, normal]: [Vector; 2]) -> Vector {
    let cosine = dot(b, &normal, &incident);
    let scale = with_float(b, FMul, cosine, -2.0);
    incident.map(|index| mul_add(b, scale, normal[index], incident[index]))
}

pub fn refract(b: &mut Builder, [incident, normal]: [Vector; 2], ratio: Value) -> Vector {
    let cosine = dot(b, &normal, &incident);
    let (sine_square, ratio_square) = (one_minus_square(b, cosine), b.alu(FMul, [ratio, ratio]));
    let (refracted_sine_square, one) = (b.alu(FMul, [ratio_square, sine_square]), b.float(incident.width, 1.0));
    let k = fsub(b, one, refracted_sine_square);
    let (root, is_reflected, zero) = (b.alu(FSqrt, [k]), with_float(b, FLt, k, 0.0), b.float(incident.width, 0.0));
    let scale = mul_add(b, ratio, cosine, root);
    incident.map(|index| {
        let (along, against) = (b.alu(FMul, [ratio, incident[index]]), b.alu(FMul, [scale, normal[index]]));
        let component = fsub(b, along, against);
        b.alu(Select, [is_reflected, zero, component])
    })
}
