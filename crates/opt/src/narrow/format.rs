//! The bits of a float, taken apart and put together by integer instructions.

use super::term::Term;
use tepui_ir::AluOp::{ILt, IMax, IMin, UMax};
use tepui_ir::FloatControls;
use tepui_ir::Width::{self, W16, W32, W64};

#[derive(Clone, Copy)]
pub struct Format {
    pub width: Width,
    pub fraction_bits: i32,
    pub flushes: bool,
    pub toward_zero: bool,
}

/// `significand * 2^exponent`. Where bits were lost, the significand's last is set, far below any that is kept.
#[derive(Clone, Copy)]
pub struct Number<'a> {
    pub negative: Term<'a>,
    pub exponent: Term<'a>,
    pub significand: Term<'a>,
}

/// Shifts right by at most 63, and sets the last bit if any was lost.
pub fn shift_sticky<'a>(x: Term<'a>, count: Term<'a>) -> Term<'a> {
    let shifted = x >> count;
    shifted | (shifted << count).is_not(x).to(W64)
}

impl Number<'_> {
    /// With the top bit set, unless it is zero.
    pub fn normalized(self) -> Self {
        let zeros = self.significand.leading_zeros();
        Self { exponent: self.exponent - zeros, significand: self.significand << zeros, ..self }
    }
}

impl Format {
    pub fn new(width: Width, floats: &FloatControls) -> Self {
        let (index, fraction_bits) = match width {
            W16 => (0, 10),
            W32 => (1, 23),
            _ => (2, 52),
        };
        let (flushes, toward_zero) = (floats.flush_denormals[index], floats.round_toward_zero[index]);
        Self { width, fraction_bits, flushes, toward_zero }
    }

    pub fn sign(self) -> u64 {
        1 << (self.width.bits() - 1)
    }

    fn least_normal(self) -> u64 {
        1 << self.fraction_bits
    }

    fn infinity(self) -> u64 {
        self.sign() - self.least_normal()
    }

    fn bias(self) -> i32 {
        (self.infinity() >> self.fraction_bits >> 1) as i32
    }

    pub fn magnitude(self, x: Term) -> Term {
        x & !self.sign()
    }

    pub fn is_negative(self, x: Term) -> Term {
        if self.width == W64 { x.halves()[1] } else { x }.op(ILt, 0)
    }

    pub fn is_nan(self, x: Term) -> Term {
        x.constant(self.width, self.infinity()).below(self.magnitude(x))
    }

    fn biased_exponent(self, x: Term) -> Term {
        (self.magnitude(x) >> self.fraction_bits).to(W32)
    }

    pub fn flushed(self, x: Term) -> Term {
        if self.flushes { x.unless(self.biased_exponent(x).is(0), x & self.sign()) } else { x }
    }

    /// Infinities and NaN come out as numbers above all others.
    pub fn unpack(self, x: Term) -> Number {
        let biased = self.biased_exponent(x).op(UMax, 1);
        let significand = self.magnitude(x).to(W64) - ((biased - 1).to(W64) << self.fraction_bits);
        Number { negative: self.is_negative(x), exponent: biased - (self.bias() + self.fraction_bits), significand }
    }

    pub fn round(self, number: Number) -> Term {
        let Number { negative, exponent, significand } = number.normalized();
        let biased = exponent + (63 + self.bias());
        // One place for the carry of rounding, and as many as a denormal needs.
        let aligned = shift_sticky(significand, (-biased + 2).op(IMax, 1).op(IMin, 63));
        let dropped = 62 - self.fraction_bits;
        let nearest = aligned + (aligned >> dropped & 1) + ((1u64 << (dropped - 1)) - 1);
        let kept = (if self.toward_zero { aligned } else { nearest } >> dropped).to(self.width);
        // The leading bit, and any carry, add themselves to the exponent.
        let biased = biased.op(IMax, 1).unless(number.significand.is(0), 1);
        let magnitude = kept + ((biased - 1).to(self.width) << self.fraction_bits);
        let largest = self.infinity() - u64::from(self.toward_zero);
        self.flushed(self.signed(negative, magnitude.unless(biased.reaches(2 * self.bias() + 1), largest)))
    }

    fn signed<'a>(self, negative: Term<'a>, magnitude: Term<'a>) -> Term<'a> {
        magnitude.unless(negative, magnitude | self.sign())
    }

    /// A single that is zero, infinite, NaN or negative where `x` is, and otherwise 1. The hardware's result for
    /// such stand-ins is right wherever it is infinite or NaN.
    pub fn stand_in(self, x: Term) -> Term {
        let single = x
            .constant(W32, u64::from(1f32.to_bits()))
            .unless(self.magnitude(x).is(0), 0)
            .unless(self.biased_exponent(x).is(2 * self.bias() + 1), u64::from(f32::INFINITY.to_bits()))
            .unless(self.is_nan(x), u64::from(f32::NAN.to_bits()));
        single.unless(self.is_negative(x), single | 1u64 << 31)
    }

    /// `result`, unless the result for the stand-ins is infinite or NaN.
    pub fn unless_special<'a>(self, result: Term<'a>, stand_in: Term<'a>) -> Term<'a> {
        let (size, infinite) = (stand_in & !(1u64 << 31), u64::from(f32::INFINITY.to_bits()));
        let nan = self.infinity() | self.least_normal() >> 1;
        let special = result.constant(self.width, nan).unless(size.is(infinite), self.infinity());
        result.unless(size.reaches(infinite), self.signed(stand_in.op(ILt, 0), special))
    }
}
