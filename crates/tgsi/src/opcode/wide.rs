use super::Type::{Double, Float, Int, Long};
use super::integer::divide;
use super::{Meaning, Signature, alu, each};
use tepui_ir::AluOp::*;
use tepui_ir::derived::{fsign, isign, ldexp, mul_add};

const DOUBLES: Signature = (&[Double], Double);
const LONGS: Signature = (&[Long], Long);
const DOUBLE_TO_INT: Signature = (&[Double], Int);
const LONG_TO_INT: Signature = (&[Long], Int);
const SHIFT: Signature = (&[Long, Int], Long);

opcodes! {
    "Doubles and 64-bit integers",
    "A register holds two 64-bit numbers, in `xy` and `zw`, with the low word first; the examples mark such numbers \
     with `L`. A 32-bit source gives `x` to the first and `y` to the second. A conversion to 32 bits puts the first \
     in the lowest channel that is written, and the second in the next. A comparison puts the first in `x` or `y` and \
     the second in `z` or `w`, or in `y` if just `xy` is written.";

    /// Adds doubles.
    DADD 199 (1, 2) Componentwise "dst = a + b" = alu(DOUBLES, FAdd), ["(1.5L 2.5L), 2.0L -> (3.5L 4.5L)"];
    /// Multiplies doubles.
    DMUL 200 (1, 2) Componentwise "dst = a * b" = alu(DOUBLES, FMul), ["1.5L, -2.0L -> -3.0L"];
    /// Multiplies and adds, with or without rounding the product.
    DMAD 209 (1, 3) Componentwise "dst = a * b + c" = each(DOUBLES, |b, s| mul_add(b, s[0], s[1], s[2])),
        ["2.0L, 3.0L, 1.0L -> 7.0L"];
    /// Multiplies and adds, rounding only once.
    DFMA 118 (1, 3) Componentwise "dst = a * b + c" = alu(DOUBLES, FFma), ["2.0L, 3.0L, 1.0L -> 7.0L"];
    /// Divides doubles.
    DDIV 248 (1, 2) Componentwise "dst = a / b" = alu(DOUBLES, FDiv), ["3.0L, 4.0L -> 0.75L"];
    /// The reciprocal of each double. Unlike `RCP`, it does not replicate.
    DRCP 207 (1, 1) Componentwise "dst = 1 / a" = alu(DOUBLES, FRcp), ["(4.0L 2.0L) -> (0.25L 0.5L)"];
    /// The square root of each double.
    DSQRT 208 (1, 1) Componentwise "dst = sqrt(a)" = alu(DOUBLES, FSqrt), ["16.0L -> 4.0L"];
    /// The reciprocal of the square root of each double.
    DRSQ 217 (1, 1) Componentwise "dst = 1 / sqrt(a)" = alu(DOUBLES, FRsq), ["16.0L -> 0.25L"];
    /// The magnitude of a double.
    DABS 197 (1, 1) Componentwise "dst = abs(a)" = alu(DOUBLES, FAbs), ["-1.5L -> 1.5L"];
    /// Negates a double.
    DNEG 198 (1, 1) Componentwise "dst = -a" = alu(DOUBLES, FNeg), ["1.5L -> -1.5L"];
    /// The sign of a double, as -1, 0 or 1.
    DSSG 222 (1, 1) Componentwise "dst = a > 0 ? 1 : a < 0 ? -1 : 0" = each(DOUBLES, |b, s| fsign(b, s[0])),
        ["(-0.25L 0.0L) -> (-1.0L 0.0L)"];
    /// The smaller double.
    DMIN 202 (1, 2) Componentwise "dst = min(a, b)" = alu(DOUBLES, FMin), ["-1.0L, 2.0L -> -1.0L"];
    /// The larger double.
    DMAX 201 (1, 2) Componentwise "dst = max(a, b)" = alu(DOUBLES, FMax), ["-1.0L, 2.0L -> 2.0L"];
    /// Rounds a double down.
    DFLR 220 (1, 1) Componentwise "dst = floor(a)" = alu(DOUBLES, FFloor), ["(1.5L -1.5L) -> (1.0L -2.0L)"];
    /// Rounds a double up.
    DCEIL 219 (1, 1) Componentwise "dst = ceil(a)" = alu(DOUBLES, FCeil), ["(1.5L -1.5L) -> (2.0L -1.0L)"];
    /// Rounds a double toward zero.
    DTRUNC 218 (1, 1) Componentwise "dst = trunc(a)" = alu(DOUBLES, FTrunc), ["(1.5L -1.5L) -> (1.0L -1.0L)"];
    /// Rounds a double to the nearest whole number, and ties to the even one.
    DROUND 221 (1, 1) Componentwise "dst = round(a)" = alu(DOUBLES, FRoundEven), ["(1.5L 2.5L) -> (2.0L 2.0L)"];
    /// What rounding a double down leaves.
    DFRAC 210 (1, 1) Componentwise "dst = a - floor(a)" = alu(DOUBLES, FFract), ["-1.25L -> 0.75L"];
    /// Scales doubles by powers of two. The signed exponents are in `x` and `z`.
    DLDEXP 211 (1, 2) Componentwise "dst.xy = a.xy * 2 ** b.x\ndst.zw = a.zw * 2 ** b.z"
        = each((&[Double, Int], Double), |b, s| ldexp(b, s[0], s[1])), ["3.0L, (4 0 -1 0) -> (48.0L 1.5L)"];
    /// Splits one double into a significand, from a half up to 1, and a signed 32-bit exponent. Both are replicated.
    DFRACEXP 212 (2, 1) Replicated "dst0, dst1 = frexp(a.xy)" = Meaning::Special;
    /// Equal, of doubles.
    DSEQ 205 (1, 2) Componentwise "dst = a == b ? ~0 : 0" = alu(DOUBLE_TO_INT, FEq), ["2.0L, 2.0L -> -1"];
    /// Not equal, of doubles.
    DSNE 206 (1, 2) Componentwise "dst = a != b ? ~0 : 0" = alu(DOUBLE_TO_INT, FNe), ["2.0L, 2.0L -> 0"];
    /// Less than, of doubles.
    DSLT 203 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(DOUBLE_TO_INT, FLt),
        ["(1.0L 2.0L), 2.0L -> (-1 -1 0 0)"];
    /// Greater than or equal, of doubles.
    DSGE 204 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(DOUBLE_TO_INT, FGe), ["(1.0L 2.0L), 2.0L -> (0 -1)"];

    /// Adds 64-bit integers, signed or not.
    U64ADD 239 (1, 2) Componentwise "dst = a + b" = alu(LONGS, IAdd), ["0xffffffffL, 1L -> 0x100000000L"];
    /// The lower 64 bits of a product, signed or not.
    U64MUL 240 (1, 2) Componentwise "dst = a * b" = alu(LONGS, IMul), ["0x100000000L, -3L -> -0x300000000L"];
    /// Negates a 64-bit integer.
    I64NEG 238 (1, 1) Componentwise "dst = -a" = alu(LONGS, INeg), ["5L -> -5L"];
    /// The magnitude of a signed 64-bit integer.
    I64ABS 236 (1, 1) Componentwise "dst = a < 0 ? -a : a" = alu(LONGS, IAbs), ["-5L -> 5L"];
    /// The sign of a 64-bit integer, as -1, 0 or 1.
    I64SSG 237 (1, 1) Componentwise "dst = a > 0 ? 1 : a < 0 ? -1 : 0" = each(LONGS, |b, s| isign(b, s[0])),
        ["(-5L 5L) -> (-1L 1L)"];
    /// Signed 64-bit division, toward zero. Undefined for a zero divisor.
    I64DIV 244 (1, 2) Componentwise "dst = trunc(a / b)" = alu(LONGS, IDiv), ["-7L, 2L -> -3L"];
    /// The remainder of `I64DIV`, which has the sign of `a`.
    I64MOD 246 (1, 2) Componentwise "dst = a - b * trunc(a / b)" = alu(LONGS, IRem), ["(-7L 7L), (4L -4L) -> (-3L 3L)"];
    /// Unsigned 64-bit division. A zero divisor gives all ones.
    U64DIV 245 (1, 2) Componentwise "dst = b == 0 ? ~0 : floor(a / b)" = each(LONGS, |b, s| divide(b, UDiv, s)),
        ["7L, (2L 0L) -> (3L -1L)"];
    /// The unsigned 64-bit remainder. A zero divisor gives all ones.
    U64MOD 247 (1, 2) Componentwise "dst = b == 0 ? ~0 : a % b" = each(LONGS, |b, s| divide(b, UMod, s)),
        ["7L, (4L 0L) -> (3L -1L)"];
    /// The smaller, signed.
    I64MIN 232 (1, 2) Componentwise "dst = min(a, b)" = alu(LONGS, IMin), ["-1L, 1L -> -1L"];
    /// The larger, signed.
    I64MAX 234 (1, 2) Componentwise "dst = max(a, b)" = alu(LONGS, IMax), ["-1L, 1L -> 1L"];
    /// The smaller, unsigned.
    U64MIN 233 (1, 2) Componentwise "dst = min(a, b)" = alu(LONGS, UMin), ["-1L, 1L -> 1L"];
    /// The larger, unsigned.
    U64MAX 235 (1, 2) Componentwise "dst = max(a, b)" = alu(LONGS, UMax), ["-1L, 1L -> -1L"];
    /// Shifts left by a 32-bit count, of which only the lowest six bits matter, here and in the next two.
    U64SHL 241 (1, 2) Componentwise "dst = a << (b & 63)" = alu(SHIFT, Shl), ["3L, (32 65) -> (0x300000000L 6L)"];
    /// Shifts right, copying the sign.
    I64SHR 242 (1, 2) Componentwise "dst = a >> (b & 63)" = alu(SHIFT, IShr), ["-16L, 2 -> -4L"];
    /// Shifts right, bringing in zeros.
    U64SHR 243 (1, 2) Componentwise "dst = a >> (b & 63)" = alu(SHIFT, UShr), ["-1L, 60 -> 15L"];
    /// Equal, of 64-bit integers.
    U64SEQ 226 (1, 2) Componentwise "dst = a == b ? ~0 : 0" = alu(LONG_TO_INT, IEq), ["0x100000000L, 0L -> 0"];
    /// Not equal, of 64-bit integers.
    U64SNE 227 (1, 2) Componentwise "dst = a != b ? ~0 : 0" = alu(LONG_TO_INT, INe), ["0x100000000L, 0L -> -1"];
    /// Less than, signed.
    I64SLT 228 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(LONG_TO_INT, ILt), ["-1L, 1L -> -1"];
    /// Greater than or equal, signed.
    I64SGE 230 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(LONG_TO_INT, IGe), ["-1L, 1L -> 0"];
    /// Less than, unsigned.
    U64SLT 229 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(LONG_TO_INT, ULt), ["-1L, 1L -> 0"];
    /// Greater than or equal, unsigned.
    U64SGE 231 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(LONG_TO_INT, UGe), ["-1L, 1L -> -1"];

    /// A float to a double.
    F2D 195 (1, 1) Componentwise "dst = double(a)" = alu((&[Float], Double), FConvert), ["(1.5 2.5) -> (1.5L 2.5L)"];
    /// A double to the nearest float.
    D2F 196 (1, 1) Componentwise "dst = float(a)" = alu((&[Double], Float), FConvert), ["(1.5L 2.5L) -> (1.5 2.5)"];
    /// A signed integer to a double.
    I2D 214 (1, 1) Componentwise "dst = double(a)" = alu((&[Int], Double), IToF), ["-3 -> -3.0L"];
    /// An unsigned integer to a double.
    U2D 216 (1, 1) Componentwise "dst = double(a)" = alu((&[Int], Double), UToF), ["0xffffffff -> 4294967295.0L"];
    /// A double to a signed integer, toward zero.
    D2I 213 (1, 1) Componentwise "dst = int(a)" = alu(DOUBLE_TO_INT, FToI), ["-2.75L -> -2"];
    /// A double to an unsigned integer, toward zero.
    D2U 215 (1, 1) Componentwise "dst = uint(a)" = alu(DOUBLE_TO_INT, FToU), ["4294967295.0L -> 0xffffffff"];
    /// Widens an integer, copying the sign.
    I2I64 34 (1, 1) Componentwise "dst = i64(a)" = alu((&[Int], Long), IConvert), ["-1 -> -1L"];
    /// Widens an integer with zeros.
    U2I64 32 (1, 1) Componentwise "dst = u64(a)" = alu((&[Int], Long), UConvert), ["(-1 2) -> (0xffffffffL 2L)"];
    /// A float to a signed 64-bit integer, toward zero.
    F2I64 23 (1, 1) Componentwise "dst = i64(a)" = alu((&[Float], Long), FToI), ["-2.75 -> -2L"];
    /// A float to an unsigned 64-bit integer, toward zero.
    F2U64 22 (1, 1) Componentwise "dst = u64(a)" = alu((&[Float], Long), FToU), ["4294967296.0 -> 0x100000000L"];
    /// A double to a signed 64-bit integer, toward zero.
    D2I64 46 (1, 1) Componentwise "dst = i64(a)" = alu((&[Double], Long), FToI), ["-2.75L -> -2L"];
    /// A double to an unsigned 64-bit integer, toward zero.
    D2U64 44 (1, 1) Componentwise "dst = u64(a)" = alu((&[Double], Long), FToU), ["4294967297.5L -> 0x100000001L"];
    /// A signed 64-bit integer to the nearest float.
    I642F 60 (1, 1) Componentwise "dst = float(a)" = alu((&[Long], Float), IToF), ["-3L -> -3.0"];
    /// An unsigned 64-bit integer to the nearest float.
    U642F 59 (1, 1) Componentwise "dst = float(a)" = alu((&[Long], Float), UToF), ["0x100000000L -> 4294967296.0"];
    /// A signed 64-bit integer to the nearest double.
    I642D 62 (1, 1) Componentwise "dst = double(a)" = alu((&[Long], Double), IToF), ["-3L -> -3.0L"];
    /// An unsigned 64-bit integer to the nearest double.
    U642D 51 (1, 1) Componentwise "dst = double(a)" = alu((&[Long], Double), UToF), ["0x100000001L -> 4294967297.0L"];
}
