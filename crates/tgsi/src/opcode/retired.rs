use super::Type::Float;
use super::{FLOATS, INTS, Meaning, RETIRED, Vector, alu, each};
use tepui_ir::AluOp::*;
use tepui_ir::Builder;
use tepui_ir::Width::W32;
use tepui_ir::derived::{dot, fclamp, fsub, with_float};

opcodes! {
    "Retired opcodes",
    "Mesa has dropped these and given most of their numbers to others, so they exist only in text. virglrenderer \
     still takes the first five. `KIL` and `KILP` are read as `KILL_IF` and `KILL`.";

    /// Subtracts floats.
    SUB (RETIRED + 17) (1, 2) Componentwise "dst = a - b" = each(FLOATS, |b, s| fsub(b, s[0], s[1])),
        ["1.5, 2.0 -> -0.5"];
    /// The magnitude of a float.
    ABS (RETIRED + 33) (1, 1) Componentwise "dst = abs(a)" = alu(FLOATS, FAbs), ["-1.5 -> 1.5"];
    /// The cross product.
    XPD (RETIRED + 31) (1, 2) PerChannel "dst.xyz = a.yzx * b.zxy - a.zxy * b.yzx\ndst.w = 1"
        = Meaning::Vector(Float, cross_product),
        ["(1.0 2.0 3.0), (4.0 5.0 7.0) -> (-1.0 5.0 -3.0 1.0)"];
    /// The dot product of a point, whose `w` is taken as 1, and a plane.
    DPH (RETIRED + 35) (1, 2) Replicated "dst = a.x * b.x + a.y * b.y + a.z * b.z + b.w"
        = Meaning::Vector(Float, |b, s| {
        let sum = dot(b, &s[0][..3], &s[1][..3]);
        [b.alu(FAdd, [sum, s[1][3]]); 4]
    }), ["(1.0 2.0 3.0 9.0), 2.0 -> 14.0"];
    /// The cosine and the sine of one angle.
    SCS (RETIRED + 67) (1, 1) PerChannel "dst = (cos(a.x), sin(a.x), 0, 1)"
        = Meaning::Vector(Float, |b, s| {
            [b.alu(FCos, [s[0][0]]), b.alu(FSin, [s[0][0]]), b.float(W32, 0.0), b.float(W32, 1.0)]
        }),
        ["0.0 -> (1.0 0.0 0.0 1.0)"];
    /// Chooses by whether `c` is more than a half.
    CND (RETIRED + 19) (1, 3) Componentwise "dst = c > 0.5 ? a : b" = each(FLOATS, |b, s| {
        let half = b.float(W32, 0.5);
        let above = b.alu(FLt, [half, s[2]]);
        b.alu(Select, [above, s[0], s[1]])
    }), ["1.0, 2.0, (0.75 0.5) -> (1.0 2.0)"];
    /// The dot product of two channels, and an addend.
    DP2A (RETIRED + 21) (1, 3) Replicated "dst = a.x * b.x + a.y * b.y + c.x" = Meaning::Vector(Float, |b, s| {
        let sum = dot(b, &s[0][..2], &s[1][..2]);
        [b.alu(FAdd, [sum, s[2][0]]); 4]
    }), ["(1.0 2.0), 2.0, 0.5 -> 6.5"];
    /// Keeps a float between two limits.
    CLAMP (RETIRED + 25) (1, 3) Componentwise "dst = min(max(a, b), c)"
        = each(FLOATS, |b, s| fclamp(b, s[0], s[1], s[2])),
        ["(0.0 2.5 9.0), 2.0, 3.0 -> (2.0 2.5 3.0)"];
    /// The comparison that is always false.
    SFL (RETIRED + 46) (1, 2) Replicated "dst = 0.0" = each(FLOATS, |b, _| b.float(W32, 0.0)), ["1.0, 1.0 -> 0.0"];
    /// The comparison that is always true.
    STR (RETIRED + 51) (1, 2) Replicated "dst = 1.0" = each(FLOATS, |b, _| b.float(W32, 1.0)), ["1.0, 2.0 -> 1.0"];
    /// A reciprocal whose magnitude is kept between 2⁻⁶⁴ and 2⁶⁴.
    RCC (RETIRED + 34) (1, 1) Replicated "r = 1 / a.x\ndst = sign(r) * clamp(abs(r), 2 ** -64, 2 ** 64)"
        = each(FLOATS, |b, s| {
        let reciprocal = b.alu(FRcp, [s[0]]);
        let (magnitude, sign) = (b.alu(FAbs, [reciprocal]), b.alu_imm(And, reciprocal, 1 << 31));
        let raised = with_float(b, FMax, magnitude, 1.0 / TWO_TO_THE_64);
        let clamped = with_float(b, FMin, raised, TWO_TO_THE_64);
        b.alu(Or, [clamped, sign])
    }), ["-4.0 -> -0.25", "0.0 -> 18446744073709551616.0"];
    /// Scales three channels to a length of 1.
    NRM (RETIRED + 69) (1, 1) PerChannel "dst.xyz = a.xyz / length(a.xyz)\ndst.w = 1"
        = Meaning::Vector(Float, normalize::<3>),
        ["(0.0 -2.0 0.0 9.0) -> (0.0 -1.0 0.0 1.0)"];
    /// Scales all four channels to a length of 1.
    NRM4 (RETIRED + 112) (1, 1) PerChannel "dst = a / length(a)" = Meaning::Vector(Float, normalize::<4>),
        ["2.0 -> 0.5"];
    /// Adds the distance between two signed integers to a third.
    SAD (RETIRED + 93) (1, 3) Componentwise "dst = abs(a - b) + c" = each(INTS, |b, s| {
        let difference = b.alu(ISub, [s[0], s[1]]);
        let distance = b.alu(IAbs, [difference]);
        b.alu(IAdd, [distance, s[2]])
    }), ["2, 7, 10 -> 15"];
    /// As `BRK`, if any bit is set.
    BREAKC (RETIRED + 115) (0, 1) None "if a.x != 0: break" = Meaning::Special;
}

const TWO_TO_THE_64: f64 = (1u128 << 64) as f64;

fn cross_product(b: &mut Builder, s: &[Vector]) -> Vector {
    let [x, y, z] = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| {
        let (forward, backward) = (b.alu(FMul, [s[0][i], s[1][j]]), b.alu(FMul, [s[0][j], s[1][i]]));
        fsub(b, forward, backward)
    });
    [x, y, z, b.float(W32, 1.0)]
}

fn normalize<const N: usize>(b: &mut Builder, s: &[Vector]) -> Vector {
    let square = dot(b, &s[0][..N], &s[0][..N]);
    let scale = b.alu(FRsq, [square]);
    [0, 1, 2, 3].map(|channel| if channel < N { b.alu(FMul, [s[0][channel], scale]) } else { b.float(W32, 1.0) })
}
