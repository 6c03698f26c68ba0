use super::{INTS, alu};
use tepui_ir::AluOp::*;

opcodes! {
    "Bit operations",
    "Bit 0 is the lowest. A field is defined when `offset` and `bits` are not negative and their sum is at most 32, \
     so a width of 32 at offset 0 is the whole word. Outside that, tepui takes the offset modulo 32, a width above 32 \
     as the whole word, and ends a field at bit 31; other implementations differ.";

    /// The upper 32 bits of the 64-bit product of two signed integers.
    IMUL_HI 180 (1, 2) Componentwise "dst = (i64(a) * i64(b)) >> 32" = alu(INTS, IMulHigh),
        ["-1, -1 -> 0", "-1, 1 -> -1", "0x40000000, 8 -> 2"];
    /// The upper 32 bits of the 64-bit product of two unsigned integers. `UMUL` gives the lower 32.
    UMUL_HI 181 (1, 2) Componentwise "dst = (u64(a) * u64(b)) >> 32" = alu(INTS, UMulHigh),
        ["0xffffffff, 0xffffffff -> 0xfffffffe", "0xffffffff, 1 -> 0", "0x80000000, 6 -> 3"];
    /// Signed bit-field extract. Takes `bits` bits from `offset` up, and fills the rest of the result with copies of
    /// the field's top bit, so the field is read as a two's complement number. `UBFE` fills with zeros.
    IBFE 184 (1, 3) Componentwise
        "value, offset, bits = a, b, c\n\
         if bits == 0: dst = 0\n\
         else: dst = (value << (32 - offset - bits)) >> (32 - bits)    # >> copies the sign"
        = alu(INTS, IBitExtract),
        ["0x00000f00, 8, 4 -> -1", "0x00000700, 8, 4 -> 7", "0x9abcdef1, 0, 32 -> 0x9abcdef1", "-1, 32, 0 -> 0"];
    /// Unsigned bit-field extract. Takes `bits` bits from `offset` up, and fills the rest of the result with zeros.
    UBFE 185 (1, 3) Componentwise
        "value, offset, bits = a, b, c\n\
         if bits == 0: dst = 0\n\
         else: dst = (value << (32 - offset - bits)) >> (32 - bits)    # >> brings in zeros"
        = alu(INTS, UBitExtract),
        ["0x00000f00, 8, 4 -> 15", "0x00000700, 8, 4 -> 7", "0x9abcdef1, 0, 32 -> 0x9abcdef1", "0x9abcdef1, 7, 0 -> 0"];
    /// Bit-field insert. Replaces `bits` bits of `base`, from `offset` up, with the lowest bits of `insert`.
    BFI 186 (1, 4) Componentwise
        "base, insert, offset, bits = a, b, c, d\n\
         field = (2 ** bits - 1) << offset\n\
         dst = base & ~field | (insert << offset) & field"
        = alu(INTS, BitInsert),
        ["0xffffffff, 0x12, 8, 4 -> 0xfffff2ff", "5, 0x9abcdef1, 0, 32 -> 0x9abcdef1", "5, 0x9abcdef1, 9, 0 -> 5"];
    /// Reverses the order of the 32 bits.
    BREV 187 (1, 1) Componentwise "for i in 0..32: dst.bit[i] = a.bit[31 - i]" = alu(INTS, BitReverse),
        ["1 -> 0x80000000", "0x12345678 -> 0x1e6a2c48"];
    /// Population count: how many bits are 1.
    POPC 188 (1, 1) Componentwise "dst = sum(a.bit[i] for i in 0..32)" = alu(INTS, BitCount),
        ["0 -> 0", "0xf0f1 -> 9", "-1 -> 32"];
    /// The position of the lowest 1, or -1 if there is none.
    LSB 189 (1, 1) Componentwise "dst = lowest i where a.bit[i] == 1, else -1" = alu(INTS, FindLsb),
        ["0x50 -> 4", "0x80000000 -> 31", "0 -> -1"];
    /// The position of the highest bit that differs from the sign: the highest 0 of a negative number, and the highest
    /// 1 of a positive one. It is -1 when all bits are equal, which is for 0 and for -1.
    IMSB 190 (1, 1) Componentwise "dst = highest i where a.bit[i] != a.bit[31], else -1" = alu(INTS, IFindMsb),
        ["0x50 -> 6", "0xffffff0f -> 7", "0x80000000 -> 30", "0 -> -1", "-1 -> -1"];
    /// The position of the highest 1, or -1 if there is none. Unlike `IMSB`, it counts bit 31 as any other.
    UMSB 191 (1, 1) Componentwise "dst = highest i where a.bit[i] == 1, else -1" = alu(INTS, UFindMsb),
        ["0x50 -> 6", "0xffffff0f -> 31", "0 -> -1"];
}
