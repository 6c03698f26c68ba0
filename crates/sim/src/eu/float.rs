//! Floating point: the modes of `cr0`, rounding, and what each opcode computes.
//!
//! An `f64` carries values of all three sizes. The host rounds to nearest; software does the rest.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use tepui_isa::state::RoundingMode;
use tepui_isa::{CondMod, MathFn, Opcode, Type};

const ROUNDING_SHIFT: u32 = 4;
const KEEP_DOUBLE_DENORMALS: u32 = 1 << 6;
const KEEP_SINGLE_DENORMALS: u32 = 1 << 7;
const KEEP_HALF_DENORMALS: u32 = 1 << 10;

/// The value of `cr0.0`.
#[derive(Clone, Copy)]
pub struct FloatMode(pub u32);

impl Default for FloatMode {
    fn default() -> Self {
        Self::new(RoundingMode::NearestEven, false)
    }
}

/// Evaluates `$body` with `$soft` as the software float of type `$ty`.
macro_rules! in_software {
    ($ty:expr, $soft:ident => $body:expr) => {
        match $ty {
            Type::HF => in_software!(@ Half, $soft, $body),
            Type::DF => in_software!(@ Double, $soft, $body),
            _ => in_software!(@ Single, $soft, $body),
        }
    };
    (@ $actual:ty, $soft:ident, $body:expr) => {{
        type $soft = $actual;
        let wide: Double = $body.convert(&mut false).value;
        f64::from_bits(wide.to_bits() as u64)
    }};
}

fn soften<F: Float>(value: f64, round: Round) -> F
where
    Double: FloatConvert<F>,
{
    Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value
}

impl FloatMode {
    /// The bits that are modelled.
    pub const KNOWN: u32 = 3 << ROUNDING_SHIFT | KEEP_DOUBLE_DENORMALS | KEEP_SINGLE_DENORMALS | KEEP_HALF_DENORMALS;

    /// The mode that a thread starts in: launch state flushes only single-precision denormals.
    pub fn new(rounding: RoundingMode, keep_denormals: bool) -> Self {
        let single = if keep_denormals { KEEP_SINGLE_DENORMALS } else { 0 };
        Self((rounding as u32) << ROUNDING_SHIFT | KEEP_DOUBLE_DENORMALS | KEEP_HALF_DENORMALS | single)
    }

    /// Whether single precision rounds to nearest and flushes denormals.
    #[inline(always)]
    pub fn is_usual(self) -> bool {
        self.0 & (3 << ROUNDING_SHIFT | KEEP_SINGLE_DENORMALS) == 0
    }

    fn rounding(self) -> Round {
        let modes = [Round::NearestTiesToEven, Round::TowardPositive, Round::TowardNegative, Round::TowardZero];
        modes[(self.0 >> ROUNDING_SHIFT & 3) as usize]
    }

    /// The type, if the host can round to it in this mode.
    fn native(self, ty: Type) -> Option<Type> {
        (self.rounding() == Round::NearestTiesToEven).then_some(ty)
    }

    /// Zero for a denormal of type `ty`, unless the mode keeps it.
    pub fn flush(self, value: f64, ty: Type) -> f64 {
        let (keep, smallest) = match ty {
            Type::HF => (KEEP_HALF_DENORMALS, half::f16::MIN_POSITIVE.to_f64_const()),
            Type::DF => (KEEP_DOUBLE_DENORMALS, f64::MIN_POSITIVE),
            _ => (KEEP_SINGLE_DENORMALS, f32::MIN_POSITIVE.into()),
        };
        if self.0 & keep == 0 && value.abs() < smallest { 0f64.copysign(value) } else { value }
    }

    pub fn round(self, value: f64, ty: Type) -> f64 {
        match self.native(ty) {
            Some(Type::DF) => value,
            Some(Type::F) => (value as f32).into(),
            _ => in_software!(ty, F => soften::<F>(value, self.rounding())),
        }
    }

    pub fn round_integer(self, value: i128, ty: Type) -> f64 {
        match self.native(ty) {
            Some(Type::DF) => value as f64,
            Some(Type::F) => (value as f32).into(),
            _ => in_software!(ty, F => F::from_i128_r(value, self.rounding()).value),
        }
    }

    /// `a * b + c`, rounded once.
    fn fused(self, a: f64, b: f64, c: f64, ty: Type) -> f64 {
        match (self.native(ty), self.rounding()) {
            (Some(Type::DF), _) => a.mul_add(b, c),
            (Some(Type::F), _) => (a as f32).mul_add(b as f32, c as f32).into(),
            (_, round) => {
                in_software!(ty, F => soften::<F>(a, round).mul_add_r(soften(b, round), soften(c, round), round).value)
            }
        }
    }

    fn add(self, a: f64, b: f64, ty: Type) -> f64 {
        self.fused(a, 1.0, b, ty)
    }

    fn multiply(self, a: f64, b: f64, ty: Type) -> f64 {
        // Adding a zero of the product's own sign changes nothing, in any mode.
        self.fused(a, b, 0f64.copysign(a * b), ty)
    }

    /// The result of `op` in precision `ty`, if it is defined on floats. `pln` takes p, u, q, v, r.
    pub fn evaluate(self, op: Opcode, sources: &[f64; 5], ty: Type) -> Option<f64> {
        let [a, b, c, d, e] = *sources;
        Some(match op {
            Opcode::Mov => a,
            Opcode::Add => self.add(a, b, ty),
            Opcode::Mul => self.multiply(a, b, ty),
            Opcode::Mad => self.fused(b, c, a, ty),
            Opcode::Mac => self.fused(a, b, c, ty),
            Opcode::Lrp => self.fused(a, b, self.multiply(self.add(1.0, -a, ty), c, ty), ty),
            Opcode::Pln => self.fused(c, d, self.fused(a, b, e, ty), ty),
            Opcode::Frc => self.add(a, -a.floor(), ty),
            Opcode::Rndd => a.floor(),
            Opcode::Rndu => a.ceil(),
            Opcode::Rnde => a.round_ties_even(),
            Opcode::Rndz => a.trunc(),
            _ => return None,
        })
    }
}

pub fn decode(bits: u64, ty: Type) -> f64 {
    match ty {
        Type::HF => half::f16::from_bits(bits as u16).to_f64(),
        Type::DF => f64::from_bits(bits),
        _ => f32::from_bits(bits as u32).into(),
    }
}

/// The bits of a `value` that type `ty` holds exactly.
pub fn encode(value: f64, ty: Type) -> u64 {
    match ty {
        Type::HF => half::f16::from_f32(value as f32).to_bits().into(),
        Type::DF => value.to_bits(),
        _ => (value as f32).to_bits().into(),
    }
}

/// Clamps to 0..1, with NaN as 0.
#[inline(always)]
pub fn saturate<T: PartialOrd + From<f32>>(value: T) -> T {
    let value = if value > T::from(0.0) { value } else { T::from(0.0) };
    if value < T::from(1.0) { value } else { T::from(1.0) }
}

/// The extended math unit, as exact as the host's library. The hardware is less so.
#[inline(always)]
pub fn math(function: MathFn, a: f32, b: f32) -> f32 {
    match function {
        MathFn::Inv => a.recip(),
        MathFn::Log => a.log2(),
        MathFn::Exp => a.exp2(),
        MathFn::Sqrt => a.sqrt(),
        MathFn::Rsqrt => a.sqrt().recip(),
        MathFn::Sin => a.sin(),
        MathFn::Cos => a.cos(),
        MathFn::Pow => a.abs().powf(b),
        MathFn::Fdiv | MathFn::IntDivRem | MathFn::IntQuot | MathFn::IntRem => a / b,
    }
}

/// Whether `a` and `b` meet `cond`. Overflow is not a comparison, and never holds.
#[inline(always)]
pub fn compare<T: PartialOrd>(cond: CondMod, a: T, b: T) -> bool {
    match cond {
        CondMod::Eq => a == b,
        CondMod::Ne => a != b,
        CondMod::Gt => a > b,
        CondMod::Ge => a >= b,
        CondMod::Lt => a < b,
        CondMod::Le => a <= b,
        CondMod::Unordered => a.partial_cmp(&b).is_none(),
        CondMod::Overflow => false,
    }
}
