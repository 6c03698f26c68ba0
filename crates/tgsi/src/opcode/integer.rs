use super::Type::{Float, Int};
use super::{INTS, alu, each};
use tepui_ir::AluOp::{self, *};
use tepui_ir::derived::isign;
use tepui_ir::{Builder, Value};

opcodes! {
    "Integers",
    "Operands are 32-bit integers, and arithmetic wraps. There is no carry opcode: the carry of `s = UADD a, b` is \
     `USLT s, a`, and the borrow of `a - b` is `USLT a, b`. tepui finds such pairs and uses the hardware's carry.";

    /// Adds, signed or not.
    UADD 129 (1, 2) Componentwise "dst = a + b" = alu(INTS, IAdd), ["0xffffffff, 3 -> 2"];
    /// The lower 32 bits of a product, signed or not.
    UMUL 135 (1, 2) Componentwise "dst = a * b" = alu(INTS, IMul), ["-3, 5 -> -15"];
    /// Multiplies and adds, signed or not.
    UMAD 131 (1, 3) Componentwise "dst = a * b + c" = each(INTS, |b, s| {
        let product = b.alu(IMul, [s[0], s[1]]);
        b.alu(IAdd, [product, s[2]])
    }), ["-3, 5, 20 -> 5"];
    /// Negates.
    INEG 123 (1, 1) Componentwise "dst = -a" = alu(INTS, INeg), ["(5 0x80000000) -> (-5 0x80000000)"];
    /// The magnitude of a signed integer.
    IABS 159 (1, 1) Componentwise "dst = a < 0 ? -a : a" = alu(INTS, IAbs), ["(-5 5) -> (5 5)"];
    /// The sign, as -1, 0 or 1.
    ISSG 160 (1, 1) Componentwise "dst = a > 0 ? 1 : a < 0 ? -1 : 0" = each(INTS, |b, s| isign(b, s[0])),
        ["(-5 0 5) -> (-1 0 1)"];
    /// Signed division, toward zero. Undefined for a zero divisor.
    IDIV 120 (1, 2) Componentwise "dst = trunc(a / b)" = alu(INTS, IDiv), ["(7 -7), 2 -> (3 -3)"];
    /// The remainder of `IDIV`, which has the sign of `a`.
    MOD 91 (1, 2) Componentwise "dst = a - b * trunc(a / b)" = alu(INTS, IRem), ["(7 -7 7), (4 4 -4) -> (3 -3 3)"];
    /// Unsigned division. A zero divisor gives all ones.
    UDIV 130 (1, 2) Componentwise "dst = b == 0 ? ~0 : floor(a / b)" = each(INTS, |b, s| divide(b, UDiv, s)),
        ["0xffffffff, (2 0) -> (0x7fffffff 0xffffffff)"];
    /// The unsigned remainder. A zero divisor gives all ones.
    UMOD 134 (1, 2) Componentwise "dst = b == 0 ? ~0 : a % b" = each(INTS, |b, s| divide(b, UMod, s)),
        ["7, (4 0) -> (3 0xffffffff)"];
    /// The smaller, signed.
    IMIN 122 (1, 2) Componentwise "dst = min(a, b)" = alu(INTS, IMin), ["-1, 1 -> -1"];
    /// The larger, signed.
    IMAX 121 (1, 2) Componentwise "dst = max(a, b)" = alu(INTS, IMax), ["-1, 1 -> 1"];
    /// The smaller, unsigned.
    UMIN 133 (1, 2) Componentwise "dst = min(a, b)" = alu(INTS, UMin), ["0xffffffff, 1 -> 1"];
    /// The larger, unsigned.
    UMAX 132 (1, 2) Componentwise "dst = max(a, b)" = alu(INTS, UMax), ["0xffffffff, 1 -> 0xffffffff"];

    /// Inverts every bit.
    NOT 85 (1, 1) Componentwise "dst = ~a" = alu(INTS, Not), ["0xff -> 0xffffff00"];
    /// The bits that are 1 in both.
    AND 89 (1, 2) Componentwise "dst = a & b" = alu(INTS, And), ["0xc, 0xa -> 0x8"];
    /// The bits that are 1 in either.
    OR 90 (1, 2) Componentwise "dst = a | b" = alu(INTS, Or), ["0xc, 0xa -> 0xe"];
    /// The bits that differ.
    XOR 92 (1, 2) Componentwise "dst = a ^ b" = alu(INTS, Xor), ["0xc, 0xa -> 0x6"];
    /// Shifts left. Only the lowest five bits of a count matter, here and in the next two.
    SHL 87 (1, 2) Componentwise "dst = a << (b & 31)" = alu(INTS, Shl), ["3, (4 33) -> (48 6)"];
    /// Shifts right, copying the sign.
    ISHR 125 (1, 2) Componentwise "dst = a >> (b & 31)" = alu(INTS, IShr), ["0x80000000, 4 -> 0xf8000000"];
    /// Shifts right, bringing in zeros.
    USHR 138 (1, 2) Componentwise "dst = a >> (b & 31)" = alu(INTS, UShr), ["0x80000000, 4 -> 0x08000000"];

    /// Equal.
    USEQ 136 (1, 2) Componentwise "dst = a == b ? ~0 : 0" = alu(INTS, IEq), ["(1 2), 2 -> (0 -1)"];
    /// Not equal.
    USNE 140 (1, 2) Componentwise "dst = a != b ? ~0 : 0" = alu(INTS, INe), ["(1 2), 2 -> (-1 0)"];
    /// Less than, signed.
    ISLT 126 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(INTS, ILt), ["(-1 2), 2 -> (-1 0)"];
    /// Greater than or equal, signed.
    ISGE 124 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(INTS, IGe), ["(-1 2), 2 -> (0 -1)"];
    /// Less than, unsigned.
    USLT 139 (1, 2) Componentwise "dst = a < b ? ~0 : 0" = alu(INTS, ULt), ["(0xffffffff 1), 2 -> (0 -1)"];
    /// Greater than or equal, unsigned.
    USGE 137 (1, 2) Componentwise "dst = a >= b ? ~0 : 0" = alu(INTS, UGe), ["(0xffffffff 1), 2 -> (-1 0)"];
    /// Chooses by whether `a` has any bit set. Modifiers on `b` and `c` act as on floats.
    UCMP 158 (1, 3) Componentwise "dst = a != 0 ? b : c" = each((&[Int, Float], Float), |b, s| {
        let set = b.alu_imm(INe, s[0], 0);
        b.alu(Select, [set, s[1], s[2]])
    }), ["(0x80000000 0), 5, 6 -> (5 6)"];

    /// Copies an integer, for an `ADDR` register.
    UARL 157 (1, 1) Componentwise "dst = a" = each(INTS, |_, s| s[0]), ["-2 -> -2"];
    /// A signed integer to the nearest float.
    I2F 84 (1, 1) Componentwise "dst = float(a)" = alu((&[Int], Float), IToF), ["-3 -> -3.0"];
    /// An unsigned integer to the nearest float.
    U2F 128 (1, 1) Componentwise "dst = float(a)" = alu((&[Int], Float), UToF), ["0x80000000 -> 2147483648.0"];
    /// A float to a signed integer, toward zero. Undefined if it does not fit.
    F2I 119 (1, 1) Componentwise "dst = int(a)" = alu((&[Float], Int), FToI), ["-2.75 -> -2"];
    /// A float to an unsigned integer, toward zero. Undefined if it does not fit.
    F2U 127 (1, 1) Componentwise "dst = uint(a)" = alu((&[Float], Int), FToU), ["2147483648.0 -> 0x80000000"];
}

/// The IR leaves division by zero undefined, and TGSI does not.
pub(super) fn divide(b: &mut Builder, op: AluOp, s: &[Value]) -> Value {
    let args = [b.alu_imm(IEq, s[1], 0), b.constant(b.width(s[0]), u64::MAX), b.alu(op, [s[0], s[1]])];
    b.alu(Select, args)
}
