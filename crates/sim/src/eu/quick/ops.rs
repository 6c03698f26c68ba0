//! What each micro-operation does to a lane.

use tepui_isa::{CondMod, MathFn};

use super::{Micro, Pass};
use crate::eu::float::{math, saturate};
use crate::word::{LANES, Word, all_if, ones, sign_extend, vectorized};

pub const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;

/// How 32 bits compare.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Signed,
    Unsigned,
    Float,
}

/// All ones for each outcome of a comparison that meets a condition.
#[derive(Clone, Copy, PartialEq)]
pub struct Outcomes {
    less: u32,
    equal: u32,
    greater: u32,
    unordered: u32,
}

/// Elements of `size` bytes, at byte `offsets` of the registers.
#[derive(PartialEq)]
pub struct Elements {
    pub offsets: [u16; LANES],
    pub size: u32,
    pub signed: bool,
}

#[derive(PartialEq)]
pub enum Op {
    Gather(Box<Elements>),
    Scatter(Box<Elements>),
    Constant(Box<[u32; LANES]>),
    Copy,
    Select,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
    Negate,
    Abs,
    AddInt,
    MulInt,
    /// These flip `bias` in both sources, to compare unsigned numbers as signed ones.
    CompareInt {
        bias: u32,
        outcomes: Outcomes,
    },
    ExtremeInt {
        bias: u32,
        less: bool,
    },
    /// One defined bit that is set shows that an integer is not zero.
    TestZero {
        equal: bool,
    },
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
    Flush,
    Saturate,
    Add,
    Mul,
    Mad,
    Lerp,
    /// `pln`: the inputs are the plane and the coordinates.
    Plane,
    Compare(Outcomes),
    Extreme {
        less: bool,
    },
    Fraction,
    Floor,
    Ceil,
    Round,
    Truncate,
    Inverse,
    Root,
    InverseRoot,
    /// The functions that the host computes a lane at a time.
    Math(MathFn),
}

impl Op {
    pub fn compare(order: Order, cond: CondMod) -> Self {
        let meets = |a: f32| all_if(crate::eu::float::compare(cond, a, 0.0));
        let outcomes =
            Outcomes { less: meets(-1.0), equal: meets(0.0), greater: meets(1.0), unordered: meets(f32::NAN) };
        if order == Order::Float { Self::Compare(outcomes) } else { Self::CompareInt { bias: order.bias(), outcomes } }
    }

    /// The minimum, or if not `less` the maximum.
    pub fn extreme(order: Order, less: bool) -> Self {
        if order == Order::Float { Self::Extreme { less } } else { Self::ExtremeInt { bias: order.bias(), less } }
    }
}

impl Order {
    fn bias(self) -> u32 {
        if self == Self::Unsigned { SIGN } else { 0 }
    }
}

impl Outcomes {
    #[inline(always)]
    fn of<T: PartialOrd>(self, a: T, b: T) -> u32 {
        let (less, equal, greater) = (all_if(a < b), all_if(a == b), all_if(a > b));
        less & self.less | equal & self.equal | greater & self.greater | !(less | equal | greater) & self.unordered
    }
}

#[inline(always)]
fn flush(bits: u32) -> u32 {
    bits & (all_if(bits & EXPONENT != 0) | SIGN)
}

#[inline(always)]
fn float(word: Word) -> f32 {
    f32::from_bits(flush(word.bits))
}

/// A result that is undefined if any bit of `unknown` is set.
#[inline(always)]
fn float_result(value: f32, unknown: u32) -> Word {
    Word::known(flush(value.to_bits())).tainted(unknown)
}

/// A result in which a carry takes undefined bits upward.
#[inline(always)]
fn carried(bits: u32, unknown: u32) -> Word {
    Word { bits, unknown: unknown | unknown.wrapping_neg() }
}

/// Prefers a number to NaN, and puts -0 below +0.
#[inline(always)]
fn extreme(a: f32, b: f32, less: bool) -> f32 {
    let key = |value: f32| (value.to_bits() ^ all_if(value.is_sign_negative()) >> 1) as i32;
    if b.is_nan() | !a.is_nan() & ((key(a) < key(b)) == less) { a } else { b }
}

impl<const N: usize> Pass<'_, N> {
    #[inline(always)]
    pub(super) fn run(&mut self, micro: &Micro) {
        macro_rules! words {
            ($flag:literal, |$($word:ident),*| $body:expr) => {
                self.map::<{ [$(stringify!($word)),*].len() }, $flag>(micro, #[inline(always)] |[$($word),*], _| $body)
            };
            (|$($word:ident),*| $body:expr) => { words!(false, |$($word),*| $body) };
        }
        macro_rules! floats {
            (|$($word:ident),*| $body:expr) => {
                words!(|$($word),*| {
                    let unknown = $($word.unknown)|*;
                    $(let $word = float($word);)*
                    float_result($body, unknown)
                })
            };
        }
        let (either, predicate) = (|a: Word, b: Word| a.unknown | b.unknown, self.predicate);
        match micro.op {
            Op::Gather(ref elements) => vectorized(
                #[inline(always)]
                || self.gather(elements, micro.output),
            ),
            Op::Scatter(ref elements) => vectorized(
                #[inline(always)]
                || self.scatter(elements, micro.inputs[0].dword),
            ),
            Op::Constant(ref bits) => self.registers.set_row(micro.output, **bits, [0; LANES]),
            Op::Copy => words!(|a| a),
            Op::Select => self.map::<2, false>(micro, |[a, b], bit| b.merge(a, all_if(predicate & bit != 0))),
            Op::And => words!(|a, b| Word {
                bits: a.bits & b.bits,
                unknown: either(a, b) & (a.bits | a.unknown) & (b.bits | b.unknown)
            }),
            Op::Or => words!(|a, b| Word {
                bits: a.bits | b.bits,
                unknown: either(a, b) & (!a.bits | a.unknown) & (!b.bits | b.unknown)
            }),
            Op::Xor => words!(|a, b| Word { bits: a.bits ^ b.bits, unknown: either(a, b) }),
            Op::ShiftLeft => words!(|a, b| a.map(|bits| bits << (b.bits & 31)).tainted(b.unknown & 31)),
            Op::ShiftRight => words!(|a, b| a.map(|bits| bits >> (b.bits & 31)).tainted(b.unknown & 31)),
            Op::ShiftSigned => {
                words!(|a, b| a.map(|bits| (bits as i32 >> (b.bits & 31)) as u32).tainted(b.unknown & 31))
            }
            Op::Negate => words!(|a| carried(a.bits.wrapping_neg(), a.unknown)),
            Op::Abs => words!(|a| Word::known((a.bits as i32).unsigned_abs()).tainted(a.unknown)),
            Op::AddInt => words!(|a, b| carried(a.bits.wrapping_add(b.bits), either(a, b))),
            Op::MulInt => words!(|a, b| carried(a.bits.wrapping_mul(b.bits), either(a, b))),
            Op::CompareInt { bias, outcomes } => {
                words!(true, |a, b| Word::known(outcomes.of((a.bits ^ bias) as i32, (b.bits ^ bias) as i32))
                    .tainted(either(a, b)))
            }
            Op::ExtremeInt { bias, less } => words!(|a, b| {
                let first = (((a.bits ^ bias) as i32) < (b.bits ^ bias) as i32) == less;
                Word::known(if first { a.bits } else { b.bits }).tainted(either(a, b))
            }),
            Op::TestZero { equal } => {
                words!(true, |a| Word::known(all_if((a.bits == 0) == equal))
                    .tainted(a.unknown & all_if(a.bits & !a.unknown == 0)))
            }
            Op::FromSigned => words!(|a| Word::float(a.bits as i32 as f32).tainted(a.unknown)),
            Op::FromUnsigned => words!(|a| Word::float(a.bits as f32).tainted(a.unknown)),
            Op::ToSigned => words!(|a| Word::known(a.as_float() as i32 as u32).tainted(a.unknown)),
            Op::ToUnsigned => words!(|a| Word::known(a.as_float() as u32).tainted(a.unknown)),
            Op::Flush => floats!(|a| a),
            Op::Saturate => floats!(|a| saturate(a)),
            Op::Add => floats!(|a, b| a + b),
            Op::Mul => floats!(|a, b| a * b),
            Op::Mad => floats!(|a, b, c| b.mul_add(c, a)),
            Op::Lerp => floats!(|a, b, c| a.mul_add(b, (1.0 - a) * c)),
            Op::Plane => vectorized(
                #[inline(always)]
                || self.plane(micro),
            ),
            Op::Compare(outcomes) => {
                words!(true, |a, b| Word::known(outcomes.of(float(a), float(b))).tainted(either(a, b)))
            }
            Op::Extreme { less } => floats!(|a, b| extreme(a, b, less)),
            Op::Fraction => floats!(|a| a - a.floor()),
            Op::Floor => floats!(|a| a.floor()),
            Op::Ceil => floats!(|a| a.ceil()),
            Op::Round => floats!(|a| a.round_ties_even()),
            Op::Truncate => floats!(|a| a.trunc()),
            Op::Inverse => floats!(|a| math(MathFn::Inv, a, 0.0)),
            Op::Root => floats!(|a| math(MathFn::Sqrt, a, 0.0)),
            Op::InverseRoot => floats!(|a| math(MathFn::Rsqrt, a, 0.0)),
            Op::Math(function) => self.math(micro, function),
        }
    }

    #[inline(always)]
    fn gather(&mut self, elements: &Elements, output: usize) {
        let spare = if elements.signed { 32 - 8 * elements.size } else { 0 };
        for first in (0..LANES).step_by(N).take_while(|first| self.lanes >> first != 0) {
            let (mut bits, mut unknown) = ([0; N], [0; N]);
            for lane in 0..N {
                let word = self.registers.narrow(elements.offsets[first + lane].into(), elements.size);
                Word { bits: bits[lane], unknown: unknown[lane] } =
                    word.map(|bits| sign_extend(bits, 32 - spare) as u32);
            }
            self.registers.set_row(output + first, bits, unknown);
        }
    }

    #[inline(always)]
    fn scatter(&mut self, elements: &Elements, input: usize) {
        for lane in ones(self.lanes) {
            self.registers.set_narrow(elements.offsets[lane].into(), elements.size, self.registers.get(input + lane));
        }
    }

    #[inline(always)]
    fn plane(&mut self, micro: &Micro) {
        let (plane, coordinates) = (micro.inputs[0].dword, micro.inputs[1].dword);
        let (p, q, r) = (self.registers.get(plane), self.registers.get(plane + 1), self.registers.get(plane + 3));
        for first in (0..LANES).step_by(super::ROW).take_while(|first| self.lanes >> first != 0) {
            let (u, u_unknown) = self.registers.row::<N>(coordinates + 2 * first);
            let (v, v_unknown) = self.registers.row::<N>(coordinates + 2 * first + super::ROW);
            let (mut bits, mut unknown) = self.registers.row::<N>(micro.output + first);
            for lane in 0..N {
                let value = float(q)
                    .mul_add(float(Word::known(v[lane])), float(p).mul_add(float(Word::known(u[lane])), float(r)));
                let result = float_result(value, p.unknown | q.unknown | r.unknown | u_unknown[lane] | v_unknown[lane]);
                let old = Word { bits: bits[lane], unknown: unknown[lane] };
                Word { bits: bits[lane], unknown: unknown[lane] } =
                    old.merge(result, all_if(self.lanes >> first & 1 << lane != 0));
            }
            self.registers.set_row(micro.output + first, bits, unknown);
        }
    }

    #[inline(always)]
    fn math(&mut self, micro: &Micro, function: MathFn) {
        let lanes = self.lanes;
        self.map::<2, false>(micro, |[a, b], bit| {
            float_result(if lanes & bit != 0 { math(function, float(a), float(b)) } else { 0.0 }, a.unknown | b.unknown)
        });
    }
}
