//! The arithmetic ops. One row gives an op its name, its operands and its meaning.

use crate::number::{Scalar, Width};

/// How the widths of an op's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Operands and result have one width.
    Same,
    /// As `Same`, and only at 32 bits.
    Word,
    /// Operands of one width, and a 1-bit result.
    Compare,
    /// The second operand is a 32-bit count.
    Shift,
    /// A 1-bit condition, then two operands as wide as the result.
    Select,
    /// Any width to any width.
    Convert,
    /// Two operands of half the result's width.
    Pack,
    /// An operand of twice the result's width.
    Unpack,
}

/// What a row's formula may yield.
trait Outcome {
    fn at(self, width: Width) -> Scalar;
}

macro_rules! integer_outcomes {
    ($($ty:ty),*) => {$(
        impl Outcome for $ty {
            fn at(self, width: Width) -> Scalar {
                Scalar::new(width, self as u64)
            }
        }
    )*};
}
integer_outcomes!(bool, u32, u64, i64, u128, i128);

impl Outcome for f64 {
    fn at(self, width: Width) -> Scalar {
        Scalar::from_float(width, self)
    }
}

impl Outcome for Scalar {
    fn at(self, _: Width) -> Scalar {
        self
    }
}

macro_rules! alu_ops {
    (result_width: $w:ident;
     $($(#[$doc:meta])* $op:ident $name:literal $shape:ident ($($arg:ident: $read:ident),*) $([$commutes:ident])?
        = $meaning:expr;)*) => {
        /// An op without effects, on scalars.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum AluOp {
            $($(#[$doc])* $op,)*
        }

        impl AluOp {
            pub const ALL: &[Self] = &[$(Self::$op),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            #[inline]
            pub const fn shape(self) -> Shape {
                match self { $(Self::$op => Shape::$shape,)* }
            }

            #[inline]
            pub const fn arity(self) -> usize {
                match self { $(Self::$op => [$(stringify!($arg)),*].len(),)* }
            }

            /// Whether the first two operands may change places.
            #[inline]
            pub const fn commutes(self) -> bool {
                match self { $(Self::$op => !stringify!($($commutes)?).is_empty(),)* }
            }

            /// Whether the operands are read as floats.
            #[inline]
            pub const fn reads_floats(self) -> bool {
                match self { $(Self::$op => false $(|| alu_ops!(@is_float $read))*,)* }
            }

            /// The op's result, of width `result`. There must be [`Self::arity`] operands.
            pub fn eval(self, result: Width, operands: &[Scalar]) -> Scalar {
                let $w = result;
                match (self, operands) {
                    $((Self::$op, &[$($arg),*]) => {
                        $(let $arg = alu_ops!(@read $read $arg);)*
                        Outcome::at($meaning, result)
                    })*
                    _ => panic!("{} takes {} operands", self.name(), self.arity()),
                }
            }
        }
    };
    (@read u $x:ident) => { $x.bits };
    (@read i $x:ident) => { $x.signed() };
    (@read f $x:ident) => { $x.float() };
    (@read raw $x:ident) => { $x };
    (@read rawf $x:ident) => { $x };
    (@is_float f) => { true };
    (@is_float rawf) => { true };
    (@is_float $other:ident) => { false };
}

alu_ops! {
    result_width: w;

    IAdd "iadd" Same (a: u, b: u) [commutes] = a.wrapping_add(b);
    ISub "isub" Same (a: u, b: u) = a.wrapping_sub(b);
    IMul "imul" Same (a: u, b: u) [commutes] = a.wrapping_mul(b);
    /// The upper half of the double-width product.
    UMulHigh "umul_high" Same (a: u, b: u) [commutes] = (u128::from(a) * u128::from(b)) >> w.bits();
    IMulHigh "imul_high" Same (a: i, b: i) [commutes] = (i128::from(a) * i128::from(b)) >> w.bits();
    /// Division by zero is undefined, here and in the next three; folding gives all ones.
    UDiv "udiv" Same (a: u, b: u) = a.checked_div(b).unwrap_or(u64::MAX);
    UMod "umod" Same (a: u, b: u) = a.checked_rem(b).unwrap_or(u64::MAX);
    IDiv "idiv" Same (a: i, b: i) = if b == 0 { -1 } else { a.wrapping_div(b) };
    /// The remainder with the sign of `a`.
    IRem "irem" Same (a: i, b: i) = if b == 0 { -1 } else { a.wrapping_rem(b) };
    INeg "ineg" Same (a: u) = a.wrapping_neg();
    IAbs "iabs" Same (a: i) = a.wrapping_abs();
    IMin "imin" Same (a: i, b: i) [commutes] = a.min(b);
    IMax "imax" Same (a: i, b: i) [commutes] = a.max(b);
    UMin "umin" Same (a: u, b: u) [commutes] = a.min(b);
    UMax "umax" Same (a: u, b: u) [commutes] = a.max(b);

    /// With `or`, `xor`, `not`, `ieq`, `ine`, `select` and the integer conversions, all that 1-bit values have.
    And "and" Same (a: u, b: u) [commutes] = a & b;
    Or "or" Same (a: u, b: u) [commutes] = a | b;
    Xor "xor" Same (a: u, b: u) [commutes] = a ^ b;
    Not "not" Same (a: u) = !a;
    /// Shift counts are taken modulo the width.
    Shl "shl" Shift (a: u, n: u) = a << (n % u64::from(w.bits()));
    UShr "ushr" Shift (a: u, n: u) = a >> (n % u64::from(w.bits()));
    IShr "ishr" Shift (a: i, n: u) = a >> (n % u64::from(w.bits()));

    BitCount "bit_count" Word (a: u) = a.count_ones();
    BitReverse "bit_reverse" Word (a: u) = (a as u32).reverse_bits();
    /// Position of the lowest set bit; all ones when `a` is zero.
    FindLsb "find_lsb" Word (a: u) = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    /// Position of the highest set bit; all ones when `a` is zero.
    UFindMsb "ufind_msb" Word (a: u) = 63u32.wrapping_sub(a.leading_zeros());
    /// Position of the highest bit that differs from the sign; all ones for 0 and -1.
    IFindMsb "ifind_msb" Word (a: i) = 63u32.wrapping_sub((a ^ (a >> 63)).leading_zeros());
    /// `count` bits from `offset` up. A count of 0 gives 0, and one of 32 or more gives `a`.
    /// The offset is taken modulo 32, and a field ends at bit 31.
    UBitExtract "ubit_extract" Word (a: u, offset: u, count: u) =
        if count >= 32 { a } else { (a >> (offset % 32)) & ((1 << count) - 1) };
    /// As `ubit_extract`, extending the field's top bit.
    IBitExtract "ibit_extract" Word (a: i, offset: u, count: u) = match count {
        0 => 0,
        32.. => a,
        _ => (a >> (offset % 32)) << (64 - count) >> (64 - count),
    };
    /// `base` with `count` bits from `offset` up taken from the low bits of `insert`.
    /// A count of 32 or more gives `insert`. The offset is taken modulo 32.
    BitInsert "bit_insert" Word (base: u, insert: u, offset: u, count: u) = if count >= 32 {
        insert
    } else {
        let field = ((1 << count) - 1) << (offset % 32);
        base & !field | insert << (offset % 32) & field
    };

    IEq "ieq" Compare (a: u, b: u) [commutes] = a == b;
    INe "ine" Compare (a: u, b: u) [commutes] = a != b;
    ILt "ilt" Compare (a: i, b: i) = a < b;
    IGe "ige" Compare (a: i, b: i) = a >= b;
    ULt "ult" Compare (a: u, b: u) = a < b;
    UGe "uge" Compare (a: u, b: u) = a >= b;
    FEq "feq" Compare (a: f, b: f) [commutes] = a == b;
    /// The one comparison that is true for NaN.
    FNe "fne" Compare (a: f, b: f) [commutes] = a != b;
    FLt "flt" Compare (a: f, b: f) = a < b;
    FGe "fge" Compare (a: f, b: f) = a >= b;
    Select "select" Select (condition: u, a: u, b: u) = if condition != 0 { a } else { b };

    FAdd "fadd" Same (a: f, b: f) [commutes] = a + b;
    FMul "fmul" Same (a: f, b: f) [commutes] = a * b;
    /// `a * b + c`, rounded once.
    FFma "ffma" Same (a: f, b: f, c: f) [commutes] =
        if w == Width::W32 { libm::fmaf(a as f32, b as f32, c as f32).into() } else { libm::fma(a, b, c) };
    /// `a * (1 - t) + b * t`, rounded in any order.
    FLerp "flerp" Same (a: f, b: f, t: f) = a * (1.0 - t) + b * t;
    FDiv "fdiv" Same (a: f, b: f) = a / b;
    FNeg "fneg" Same (a: rawf) = a.bits ^ a.sign_bit();
    FAbs "fabs" Same (a: rawf) = a.bits & !a.sign_bit();
    /// Clamps to 0..1; NaN gives 0.
    FSat "fsat" Same (a: f) = if a > 0.0 { a.min(1.0) } else { 0.0 };
    /// Of a NaN and a number, the number. -0 is less than 0.
    FMin "fmin" Same (a: f, b: f) [commutes] = if b.is_nan() || a < b || (a == b && a.is_sign_negative()) { a } else { b };
    FMax "fmax" Same (a: f, b: f) [commutes] = if b.is_nan() || a > b || (a == b && b.is_sign_negative()) { a } else { b };
    FFloor "ffloor" Same (a: f) = libm::floor(a);
    FCeil "fceil" Same (a: f) = libm::ceil(a);
    FTrunc "ftrunc" Same (a: f) = libm::trunc(a);
    FRoundEven "fround_even" Same (a: f) = libm::rint(a);
    FFract "ffract" Same (a: f) = a - libm::floor(a);
    FRcp "frcp" Same (a: f) = 1.0 / a;
    FSqrt "fsqrt" Same (a: f) = libm::sqrt(a);
    FRsq "frsq" Same (a: f) = 1.0 / libm::sqrt(a);
    /// This and the next four exist at 16 and 32 bits only.
    FExp2 "fexp2" Same (a: f) = libm::exp2(a);
    FLog2 "flog2" Same (a: f) = libm::log2(a);
    FPow "fpow" Same (a: f, b: f) = libm::pow(a, b);
    FSin "fsin" Same (a: f) = libm::sin(a);
    FCos "fcos" Same (a: f) = libm::cos(a);

    /// Truncates, or extends with zeros: true becomes 1. Never to 1 bit.
    UConvert "uconvert" Convert (a: u) = a;
    /// Truncates, or extends the sign: true becomes -1. Never to 1 bit.
    IConvert "iconvert" Convert (a: i) = a;
    /// Rounds to nearest even.
    FConvert "fconvert" Convert (a: f) = a;
    /// Rounds toward zero.
    FConvertRtz "fconvert_rtz" Convert (a: f) = toward_zero(w, a);
    /// Rounds toward zero and clamps; NaN gives 0.
    FToU "ftou" Convert (a: f) = (a as u64).min(w.mask());
    FToI "ftoi" Convert (a: f) = (a as i64).clamp(!(w.mask() >> 1) as i64, (w.mask() >> 1) as i64);
    UToF "utof" Convert (a: u) = if w == Width::W32 { f64::from(a as f32) } else { a as f64 };
    IToF "itof" Convert (a: i) = if w == Width::W32 { f64::from(a as f32) } else { a as f64 };

    Pack "pack" Pack (low: u, high: raw) = low | high.bits << high.width.bits();
    /// The upper half. `uconvert` gives the lower.
    UnpackHigh "unpack_high" Unpack (a: u) = a >> w.bits();
}

fn toward_zero(width: Width, x: f64) -> Scalar {
    let near = Scalar::from_float(width, x);
    Scalar::new(width, near.bits - u64::from(near.float().abs() > x.abs()))
}

impl AluOp {
    /// The result's width, given the last operand's and the first's. Conversions choose their own.
    #[inline]
    pub fn result_width(self, first: Width, last: Width) -> Option<Width> {
        match self.shape() {
            Shape::Same | Shape::Word | Shape::Shift => Some(first),
            Shape::Compare => Some(Width::W1),
            Shape::Select => Some(last),
            Shape::Pack => Width::from_bits(first.bits() * 2),
            Shape::Unpack => Width::from_bits(first.bits() / 2),
            Shape::Convert => None,
        }
    }

    /// Whether a kernel's result may differ from [`Self::eval`]'s, so that an exact instruction must not be folded.
    pub fn is_approximate(self, width: Width) -> bool {
        use AluOp::*;
        matches!(self, FDiv | FLerp | FRsq | FExp2 | FLog2 | FPow | FSin | FCos)
            || matches!(self, FRcp | FSqrt) && width == Width::W64
    }

    /// The value that leaves the other operand unchanged, for the ops that subgroups reduce with.
    pub fn identity(self, width: Width) -> Option<Scalar> {
        Some(match self {
            Self::IAdd | Self::Or | Self::Xor | Self::UMax | Self::FAdd => Scalar::new(width, 0),
            Self::IMul => Scalar::new(width, 1),
            Self::And | Self::UMin => Scalar::new(width, u64::MAX),
            Self::IMin => Scalar::new(width, width.mask() >> 1),
            Self::IMax => Scalar::new(width, !(width.mask() >> 1)),
            Self::FMul => Scalar::from_float(width, 1.0),
            Self::FMin => Scalar::from_float(width, f64::INFINITY),
            Self::FMax => Scalar::from_float(width, f64::NEG_INFINITY),
            _ => return None,
        })
    }
}
