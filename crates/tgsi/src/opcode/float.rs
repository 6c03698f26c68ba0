use super::Type::{Float, Int};
use super::{FLOATS, Meaning, Signature, Vector, alu, each};
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::W32;
use tepui_ir::derived::*;
use tepui_ir::{Builder, Derivative, Op, Value};

const TO_INT: Signature = (&[Float], Int);

opcodes! {
    "Floats",
    "Operands are 32-bit floats unless the entry says otherwise.";

    /// Copies bits, so it serves for integers too. Modifiers act as on floats.
    MOV 1 (1, 1) Componentwise "dst = a" = each(FLOATS, |_, s| s[0]), ["(1 2 3 4) -> (1 2 3 4)"];
    /// Adds. To subtract, negate a source.
    ADD 8 (1, 2) Componentwise "dst = a + b" = alu(FLOATS, FAdd), ["1.5, 2.0 -> 3.5"];
    /// Multiplies.
    MUL 7 (1, 2) Componentwise "dst = a * b" = alu(FLOATS, FMul), ["1.5, -2.0 -> -3.0"];
    /// Multiplies and adds, with or without rounding the product.
    MAD 16 (1, 3) Componentwise "dst = a * b + c" = each(FLOATS, |b, s| mul_add(b, s[0], s[1], s[2])),
        ["2.0, 3.0, 1.0 -> 7.0"];
    /// Multiplies and adds, rounding only once.
    FMA 19 (1, 3) Componentwise "dst = a * b + c" = alu(FLOATS, FFma), ["2.0, 3.0, 1.0 -> 7.0"];
    /// Divides.
    DIV 70 (1, 2) Componentwise "dst = a / b" = alu(FLOATS, FDiv), ["3.0, 4.0 -> 0.75"];
    /// Blends two values. The weight comes first, and belongs to `b`.
    LRP 18 (1, 3) Componentwise "dst = a * b + (1 - a) * c" = each(FLOATS, |b, s| b.alu(FLerp, [s[2], s[1], s[0]])),
        ["0.25, 8.0, 4.0 -> 5.0"];
    /// The smaller. Of a NaN and a number, the number.
    MIN 12 (1, 2) Componentwise "dst = min(a, b)" = alu(FLOATS, FMin), ["-1.0, 2.0 -> -1.0"];
    /// The larger. Of a NaN and a number, the number.
    MAX 13 (1, 2) Componentwise "dst = max(a, b)" = alu(FLOATS, FMax), ["-1.0, 2.0 -> 2.0"];
    /// The sign, as -1, 0 or 1.
    SSG 65 (1, 1) Componentwise "dst = a > 0 ? 1 : a < 0 ? -1 : 0" = each(FLOATS, |b, s| fsign(b, s[0])),
        ["(-3.0 0.0 0.5 9.0) -> (-1.0 0.0 1.0 1.0)"];
    /// Chooses by the sign of `a`.
    CMP 66 (1, 3) Componentwise "dst = a < 0 ? b : c" = each(FLOATS, |b, s| {
        let negative = with_float(b, FLt, s[0], 0.0);
        b.alu(Select, [negative, s[1], s[2]])
    }), ["(-1.0 0.0), 5.0, 6.0 -> (5.0 6.0)"];
    /// Scales by a power of two. `b` is a signed integer.
    LDEXP 21 (1, 2) Componentwise "dst = a * 2 ** b" = each((&[Float, Int], Float), |b, s| ldexp(b, s[0], s[1])),
        ["3.0, (4 -1) -> (48.0 1.5)"];

    /// Rounds down.
    FLR 26 (1, 1) Componentwise "dst = floor(a)" = alu(FLOATS, FFloor), ["(1.5 -1.5) -> (1.0 -2.0)"];
    /// Rounds up.
    CEIL 83 (1, 1) Componentwise "dst = ceil(a)" = alu(FLOATS, FCeil), ["(1.5 -1.5) -> (2.0 -1.0)"];
    /// Rounds toward zero.
    TRUNC 86 (1, 1) Componentwise "dst = trunc(a)" = alu(FLOATS, FTrunc), ["(1.5 -1.5) -> (1.0 -1.0)"];
    /// Rounds to the nearest whole number, and ties to the even one.
    ROUND 27 (1, 1) Componentwise "dst = round(a)" = alu(FLOATS, FRoundEven), ["(1.5 2.5 -2.75) -> (2.0 2.0 -3.0)"];
    /// What rounding down leaves.
    FRC 24 (1, 1) Componentwise "dst = a - floor(a)" = alu(FLOATS, FFract), ["(1.25 -1.25) -> (0.25 0.75)"];
    /// Rounds down to a signed integer, for an `ADDR` register.
    ARL 0 (1, 1) Componentwise "dst = int(floor(a))" = each(TO_INT, |b, s| address(b, FFloor, s[0])),
        ["(2.75 -0.5) -> (2 -1)"];
    /// Rounds to the nearest signed integer, for an `ADDR` register.
    ARR 61 (1, 1) Componentwise "dst = int(round(a))" = each(TO_INT, |b, s| address(b, FRoundEven, s[0])),
        ["(2.75 -0.25) -> (3 0)"];

    /// The reciprocal.
    RCP 3 (1, 1) Replicated "dst = 1 / a.x" = alu(FLOATS, FRcp), ["(4.0 1.0) -> 0.25"];
    /// The reciprocal of the square root, for positive numbers.
    RSQ 4 (1, 1) Replicated "dst = 1 / sqrt(a.x)" = alu(FLOATS, FRsq), ["4.0 -> 0.5"];
    /// The square root, for numbers that are not negative.
    SQRT 20 (1, 1) Replicated "dst = sqrt(a.x)" = alu(FLOATS, FSqrt), ["16.0 -> 4.0"];
    /// Two to a power.
    EX2 28 (1, 1) Replicated "dst = 2 ** a.x" = alu(FLOATS, FExp2), ["3.0 -> 8.0"];
    /// The logarithm to base two.
    LG2 29 (1, 1) Replicated "dst = log2(a.x)" = alu(FLOATS, FLog2), ["8.0 -> 3.0"];
    /// A number that is not negative, to a power.
    POW 30 (1, 2) Replicated "dst = a.x ** b.x" = alu(FLOATS, FPow), ["4.0, 1.5 -> 8.0"];
    /// The sine of an angle in radians.
    SIN 48 (1, 1) Replicated "dst = sin(a.x)" = alu(FLOATS, FSin), ["0.0 -> 0.0"];
    /// The cosine of an angle in radians.
    COS 36 (1, 1) Replicated "dst = cos(a.x)" = alu(FLOATS, FCos), ["0.0 -> 1.0"];
    /// The dot product of two channels.
    DP2 71 (1, 2) Replicated "dst = a.x * b.x + a.y * b.y" = Meaning::Vector(Float, dot_product::<2>),
        ["(1.0 2.0 3.0 4.0), 2.0 -> 6.0"];
    /// The dot product of three channels.
    DP3 9 (1, 2) Replicated "dst = a.x * b.x + a.y * b.y + a.z * b.z" = Meaning::Vector(Float, dot_product::<3>),
        ["(1.0 2.0 3.0 4.0), 2.0 -> 12.0"];
    /// The dot product of all four channels.
    DP4 10 (1, 2) Replicated "dst = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w"
        = Meaning::Vector(Float, dot_product::<4>),
        ["(1.0 2.0 3.0 4.0), 2.0 -> 20.0"];

    /// The ambient, diffuse and specular factors of a light, from N·L in `x`, N·H in `y` and the shininess in `w`.
    LIT 2 (1, 1) PerChannel "dst = (1, max(a.x, 0), a.x > 0 ? max(a.y, 0) ** clamp(a.w, -128, 128) : 0, 1)"
        = Meaning::Vector(Float, lighting),
        ["(0.5 0.5 0.0 2.0) -> (1.0 0.5 0.25 1.0)", "(-0.5 0.5 0.0 2.0) -> (1.0 0.0 0.0 1.0)",
         "(0.5 0.0 0.0 0.0) -> (1.0 0.5 1.0 1.0)"];
    /// The terms of distance attenuation, (1, d, d², 1/d), from d² in `a` and 1/d in `b`.
    DST 11 (1, 2) PerChannel "dst = (1, a.y * b.y, a.z, b.w)"
        = Meaning::Vector(Float, |b, s| [b.float(W32, 1.0), b.alu(FMul, [s[0][1], s[1][1]]), s[0][2], s[1][3]]),
        ["16.0, 0.25 -> (1.0 4.0 16.0 0.25)"];
    /// Two to a power, whole and in parts.
    EXP 5 (1, 1) PerChannel "dst = (2 ** floor(a.x), a.x - floor(a.x), 2 ** a.x, 1)"
        = Meaning::Vector(Float, exponential),
        ["3.0 -> (8.0 0.0 8.0 1.0)", "2.5 -> (4.0 0.5)"];
    /// The logarithm to base two of a magnitude, whole and in parts.
    LOG 6 (1, 1) PerChannel "e = floor(log2(abs(a.x)))\ndst = (e, abs(a.x) / 2 ** e, log2(abs(a.x)), 1)"
        = Meaning::Vector(Float, logarithm), ["-8.0 -> (3.0 1.0 3.0 1.0)", "12.0 -> (3.0 1.5)"];

    /// Less than, as the float 1 or 0. Like all comparisons but those for inequality, it is false for a NaN.
    SLT 14 (1, 2) Componentwise "dst = a < b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FLt, s[0], s[1])),
        ["(1.0 2.0 3.0), 2.0 -> (1.0 0.0 0.0)"];
    /// Less than or equal, as a float.
    SLE 49 (1, 2) Componentwise "dst = a <= b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FGe, s[1], s[0])),
        ["(1.0 2.0 3.0), 2.0 -> (1.0 1.0 0.0)"];
    /// Greater than, as a float.
    SGT 47 (1, 2) Componentwise "dst = a > b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FLt, s[1], s[0])),
        ["(1.0 2.0 3.0), 2.0 -> (0.0 0.0 1.0)"];
    /// Greater than or equal, as a float.
    SGE 15 (1, 2) Componentwise "dst = a >= b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FGe, s[0], s[1])),
        ["(1.0 2.0 3.0), 2.0 -> (0.0 1.0 1.0)"];
    /// Equal, as a float.
    SEQ 45 (1, 2) Componentwise "dst = a == b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FEq, s[0], s[1])),
        ["(1.0 2.0 3.0), 2.0 -> (0.0 1.0 0.0)"];
    /// Not equal, as a float.
    SNE 50 (1, 2) Componentwise "dst = a != b ? 1.0 : 0.0" = each(FLOATS, |b, s| set(b, FNe, s[0], s[1])),
        ["(1.0 2.0 3.0), 2.0 -> (1.0 0.0 1.0)"];
    /// Less than, as an integer mask.
    FSLT 110 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(TO_INT, FLt), ["(1.0 2.0), 2.0 -> (-1 0)"];
    /// Greater than or equal, as an integer mask.
    FSGE 109 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(TO_INT, FGe), ["(1.0 2.0), 2.0 -> (0 -1)"];
    /// Equal, as an integer mask.
    FSEQ 108 (1, 2) Componentwise "dst = a == b ? ~0 : 0" = alu(TO_INT, FEq), ["(1.0 2.0), 2.0 -> (0 -1)"];
    /// Not equal, as an integer mask.
    FSNE 111 (1, 2) Componentwise "dst = a != b ? ~0 : 0" = alu(TO_INT, FNe), ["(1.0 2.0), 2.0 -> (-1 0)"];

    /// Packs two floats into one word, as 16-bit floats.
    PK2H 40 (1, 1) Replicated "dst = half(a.x) | half(a.y) << 16"
        = Meaning::Vector(Float, |b, s| [pack_half(b, [s[0][0], s[0][1]]); 4]), ["(1.0 -2.0) -> 0xc0003c00"];
    /// Packs two floats from 0 to 1 into one word, with 16 bits each.
    PK2US 41 (1, 1) Replicated "for i in 0..2: dst.half[i] = round(clamp(a[i], 0, 1) * 65535)"
        = Meaning::Vector(Float, |b, s| [pack_normalized(b, false, &s[0][..2]); 4]), ["(2.0 0.25) -> 0x4000ffff"];
    /// Packs four floats from -1 to 1 into signed bytes.
    PK4B 42 (1, 1) Replicated "for i in 0..4: dst.byte[i] = round(clamp(a[i], -1, 1) * 127)"
        = Meaning::Vector(Float, |b, s| [pack_normalized(b, true, &s[0]); 4]), ["(1.0 -1.0 0.0 0.25) -> 0x2000817f"];
    /// Packs four floats from 0 to 1 into unsigned bytes.
    PK4UB 43 (1, 1) Replicated "for i in 0..4: dst.byte[i] = round(clamp(a[i], 0, 1) * 255)"
        = Meaning::Vector(Float, |b, s| [pack_normalized(b, false, &s[0]); 4]), ["(1.0 -1.0 0.0 0.25) -> 0x400000ff"];
    /// The reverse of `PK2H`. `z` and `w` repeat `x` and `y`.
    UP2H 55 (1, 1) PerChannel "for i in 0..4: dst[i] = float(a.x.half[i % 2])"
        = Meaning::Vector(Int, |b, s| twice(unpack_half(b, s[0][0]))), ["0xc0003c00 -> (1.0 -2.0 1.0 -2.0)"];
    /// The reverse of `PK2US`. `z` and `w` repeat `x` and `y`.
    UP2US 56 (1, 1) PerChannel "for i in 0..4: dst[i] = a.x.half[i % 2] / 65535"
        = Meaning::Vector(Int, |b, s| twice(unpack_normalized(b, false, s[0][0]))), ["0xffff0000 -> (0.0 1.0 0.0 1.0)"];
    /// The reverse of `PK4B`.
    UP4B 57 (1, 1) PerChannel "for i in 0..4: dst[i] = max(signed(a.x.byte[i]) / 127, -1)"
        = Meaning::Vector(Int, |b, s| unpack_normalized(b, true, s[0][0])), ["0x8000817f -> (1.0 -1.0 0.0 -1.0)"];
    /// The reverse of `PK4UB`.
    UP4UB 58 (1, 1) PerChannel "for i in 0..4: dst[i] = a.x.byte[i] / 255"
        = Meaning::Vector(Int, |b, s| unpack_normalized(b, false, s[0][0])), ["0xff0000ff -> (1.0 0.0 0.0 1.0)"];

    /// How much a value changes from one pixel to the next on the right. A whole 2×2 quad may share one answer.
    DDX 37 (1, 1) Componentwise "dst = a(right) - a(left)" = each(FLOATS, derivative::<false, false>);
    /// How much a value changes from one row of pixels to the next. A whole quad may share one answer.
    DDY 38 (1, 1) Componentwise "dst = a(second row) - a(first row)" = each(FLOATS, derivative::<true, false>);
    /// As `DDX`, with an answer for each row of the quad.
    DDX_FINE 79 (1, 1) Componentwise "dst = a(right, this row) - a(left, this row)"
        = each(FLOATS, derivative::<false, true>);
    /// As `DDY`, with an answer for each column of the quad.
    DDY_FINE 80 (1, 1) Componentwise "dst = a(this column, second row) - a(this column, first row)"
        = each(FLOATS, derivative::<true, true>);
}

fn address(b: &mut Builder, rounding: AluOp, x: Value) -> Value {
    let whole = b.alu(rounding, [x]);
    b.convert(FToI, W32, whole)
}

fn set(b: &mut Builder, comparison: AluOp, x: Value, y: Value) -> Value {
    let args = [b.alu(comparison, [x, y]), b.float(W32, 1.0), b.float(W32, 0.0)];
    b.alu(Select, args)
}

fn dot_product<const N: usize>(b: &mut Builder, s: &[Vector]) -> Vector {
    [dot(b, &s[0][..N], &s[1][..N]); 4]
}

fn twice([x, y]: [Value; 2]) -> Vector {
    [x, y, x, y]
}

fn derivative<const VERTICAL: bool, const FINE: bool>(b: &mut Builder, s: &[Value]) -> Value {
    b.emit(Op::Derivative(Derivative { vertical: VERTICAL, fine: FINE }), W32, s)
}

fn lighting(b: &mut Builder, s: &[Vector]) -> Vector {
    let [diffuse, specular, _, shininess] = s[0];
    let [zero, one, lowest, highest] = [0.0, 1.0, -128.0, 128.0].map(|number| b.float(W32, number));
    let (base, exponent) = (b.alu(FMax, [specular, zero]), fclamp(b, shininess, lowest, highest));
    // Zero to the power of zero is 1 here, and undefined for `fpow`.
    let (is_dull, power) = (b.alu(FEq, [exponent, zero]), b.alu(FPow, [base, exponent]));
    let (is_lit, highlight) = (b.alu(FLt, [zero, diffuse]), b.alu(Select, [is_dull, one, power]));
    [one, b.alu(FMax, [diffuse, zero]), b.alu(Select, [is_lit, highlight, zero]), one]
}

fn exponential(b: &mut Builder, s: &[Vector]) -> Vector {
    let x = s[0][0];
    let whole = b.alu(FFloor, [x]);
    [b.alu(FExp2, [whole]), b.alu(FFract, [x]), b.alu(FExp2, [x]), b.float(W32, 1.0)]
}

fn logarithm(b: &mut Builder, s: &[Vector]) -> Vector {
    let magnitude = b.alu(FAbs, [s[0][0]]);
    let logarithm = b.alu(FLog2, [magnitude]);
    let whole = b.alu(FFloor, [logarithm]);
    let scale = b.alu(FExp2, [whole]);
    [whole, b.alu(FDiv, [magnitude, scale]), logarithm, b.float(W32, 1.0)]
}
