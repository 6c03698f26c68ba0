//! The common ALU instructions on whole registers: sixteen lanes of 32 bits, in loops that vectorize.

mod plan;
#[cfg(test)]
mod tests;

use tepui_isa::{CondMod, MathFn};

use super::float::{compare, math, saturate};
use super::gate::Gate;
use super::registers::Registers;
use crate::word::{LANES, Lanes, Word, all_if, ones, sign_extend};

const SIGN: u32 = 1 << 31;
const EXPONENT: u32 = 0xff << 23;

/// How 32 bits compare.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
enum Op {
    Copy,
    Select,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    ShiftSigned,
    AddInt,
    MulInt,
    Compare(Order, CondMod),
    Min(Order),
    Max(Order),
    ToFloat(Order),
    FromFloat(Order),
    Add,
    Mul,
    Mad,
    Lerp,
    Plane,
    Fraction,
    Floor,
    Ceil,
    Round,
    Truncate,
    Math(MathFn),
}

/// Where the lanes of a source come from. Positions are dwords, and offsets bytes.
enum Fetch {
    Packed(usize),
    /// Eight lanes from each.
    Halves(usize, usize),
    Scalar(usize),
    Constant(Box<Lanes>),
    Gather {
        offsets: [u16; LANES],
        size: u32,
        signed: bool,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Modifier {
    None,
    /// Flushes denormals, then clears and flips bits.
    Float {
        clear: u32,
        flip: u32,
    },
    Invert,
    Integer {
        abs: bool,
        negate: bool,
    },
}

struct Source {
    fetch: Fetch,
    modifier: Modifier,
}

enum Store {
    Nowhere,
    Packed(usize),
    Scatter { offsets: [u16; LANES], size: u32 },
}

pub struct Quick {
    op: Op,
    gate: Gate,
    sources: Vec<Source>,
    store: Store,
    /// Whether the result is a float that must be flushed.
    flush: bool,
    saturate: bool,
    /// Compares the result with zero, into the flag.
    condition: Option<(Order, CondMod)>,
    /// Whether it is right only in the usual float mode.
    pub needs_usual_mode: bool,
}

#[inline(always)]
fn flush(bits: u32) -> u32 {
    bits & (all_if(bits & EXPONENT != 0) | SIGN)
}

/// Every bit from the lowest one set upward: where a carry can reach.
#[inline(always)]
fn carried(unknown: u32) -> u32 {
    unknown | unknown.wrapping_neg()
}

#[inline(always)]
fn each(a: &Lanes, op: impl Fn(Word) -> Word) -> Lanes {
    Lanes::from_fn(|lane| op(a.get(lane)))
}

#[inline(always)]
fn zip(a: &Lanes, b: &Lanes, op: impl Fn(Word, Word) -> Word) -> Lanes {
    Lanes::from_fn(|lane| op(a.get(lane), b.get(lane)))
}

/// A float function of `N` sources, undefined wherever one of them is.
#[inline(always)]
fn floats<const N: usize>(sources: [&Lanes; N], op: impl Fn([f32; N]) -> f32) -> Lanes {
    Lanes::from_fn(
        #[inline(always)]
        |lane| {
            let (mut values, mut unknown) = ([0.0; N], 0);
            for index in 0..N {
                values[index] = f32::from_bits(sources[index].bits[lane]);
                unknown |= sources[index].unknown[lane];
            }
            Word::float(op(values)).tainted(unknown)
        },
    )
}

/// All ones in the lanes that meet `cond`.
#[inline(always)]
fn test(order: Order, cond: CondMod, a: &Lanes, b: &Lanes) -> Lanes {
    #[inline(always)]
    fn by<T: PartialOrd>(cond: CondMod, a: &Lanes, b: &Lanes, read: impl Fn(u32) -> T) -> Lanes {
        macro_rules! each_condition {
            ($($cond:ident)*) => {
                match cond {
                    $(CondMod::$cond => zip(a, b, |a, b| {
                        Word::known(all_if(compare(CondMod::$cond, read(a.bits), read(b.bits)))).tainted(a.unknown | b.unknown)
                    }),)*
                }
            };
        }
        each_condition!(Eq Ne Gt Ge Lt Le Unordered Overflow)
    }
    match order {
        Order::Float => by(cond, a, b, f32::from_bits),
        Order::Signed => by(cond, a, b, |bits| bits as i32),
        Order::Unsigned => by(cond, a, b, |bits| bits),
    }
}

/// The minimum, or if not `less` the maximum.
#[inline(always)]
fn extreme(order: Order, less: bool, a: &Lanes, b: &Lanes) -> Lanes {
    let float = all_if(order == Order::Float);
    let bias = if order == Order::Unsigned { SIGN } else { 0 };
    let key = |bits: u32| (bits ^ bias ^ (all_if(bits & SIGN != 0) >> 1 & float)) as i32;
    let is_nan = |bits: u32| bits & !SIGN & float > EXPONENT;
    zip(a, b, |a, b| {
        let first = is_nan(b.bits) | !is_nan(a.bits) & ((key(a.bits) < key(b.bits)) == less);
        Word::known(if first { a.bits } else { b.bits }).tainted(a.unknown | b.unknown)
    })
}

/// A bit for each lane whose sign is set.
#[inline(always)]
fn signs(words: &[u32; LANES]) -> u32 {
    let mut mask = 0;
    for (lane, word) in words.iter().enumerate() {
        mask |= all_if(word & SIGN != 0) & 1 << lane;
    }
    mask
}

impl Source {
    #[inline(always)]
    fn load(&self, registers: &Registers) -> Lanes {
        let lanes = match self.fetch {
            Fetch::Packed(dword) => registers.lanes(dword),
            Fetch::Halves(low, high) => registers.halves(low, high),
            Fetch::Scalar(dword) => Lanes::splat(registers.get(dword)),
            Fetch::Constant(ref lanes) => **lanes,
            Fetch::Gather { ref offsets, size, signed } => gather(registers, offsets, size, signed),
        };
        match self.modifier {
            Modifier::None => lanes,
            Modifier::Float { clear, flip } => each(&lanes, |a| Word { bits: flush(a.bits) & !clear ^ flip, ..a }),
            Modifier::Invert => each(&lanes, |a| Word { bits: !a.bits, ..a }),
            Modifier::Integer { abs, negate } => each(&lanes, |a| {
                let a = if abs { Word::known((a.bits as i32).unsigned_abs()).tainted(a.unknown) } else { a };
                if negate { Word { bits: a.bits.wrapping_neg(), unknown: carried(a.unknown) } } else { a }
            }),
        }
    }
}

fn gather(registers: &Registers, offsets: &[u16; LANES], size: u32, signed: bool) -> Lanes {
    let lanes = Lanes::from_fn(|lane| registers.narrow(offsets[lane].into(), size));
    if signed { each(&lanes, |a| a.map(|bits| sign_extend(bits, 8 * size) as u32)) } else { lanes }
}

/// The functions that the host computes a lane at a time, for only the lanes that run.
fn transcendental(function: MathFn, a: &Lanes, b: &Lanes, lanes: u32) -> Lanes {
    let mut result = Lanes::ZERO;
    for lane in ones(lanes) {
        let (a, b) = (a.get(lane), b.get(lane));
        result.set(lane, Word::float(math(function, a.as_float(), b.as_float())).tainted(a.unknown | b.unknown));
    }
    result
}

impl Quick {
    /// Does nothing and returns false where a predicate is undefined.
    #[inline(always)]
    pub fn run(&self, registers: &mut Registers, active: u32) -> bool {
        let (enabled, predicate) = (self.gate.enabled(active), self.gate.predicate(registers));
        if predicate.unknown & enabled != 0 {
            return false;
        }
        let lanes = if self.op == Op::Select { enabled } else { enabled & predicate.bits };
        let mut result = self.evaluate(registers, lanes, predicate.bits);
        if self.saturate {
            result = floats([&result], |[a]| saturate(a));
        }
        if self.flush {
            result = each(&result, |a| Word::known(flush(a.bits)).tainted(a.unknown));
        }
        match self.store {
            Store::Nowhere => {}
            Store::Packed(dword) => registers.set_lanes(dword, &result, lanes),
            Store::Scatter { ref offsets, size } => {
                ones(lanes).for_each(|lane| registers.set_narrow(offsets[lane].into(), size, result.get(lane)));
            }
        }
        if let Some(truth) = self.truth(&result) {
            self.gate.set_flag(registers, Word { bits: signs(&truth.bits), unknown: signs(&truth.unknown) }, lanes);
        }
        true
    }

    /// What goes to the flag, if anything does.
    #[inline(always)]
    fn truth(&self, result: &Lanes) -> Option<Lanes> {
        if let Op::Compare(..) = self.op {
            return Some(*result);
        }
        let (order, cond) = self.condition?;
        // One defined bit that is set shows that an integer is not zero.
        let decisive = all_if(order != Order::Float && matches!(cond, CondMod::Eq | CondMod::Ne));
        let settled = each(result, |a| Word { unknown: a.unknown & all_if(a.bits & !a.unknown & decisive == 0), ..a });
        Some(test(order, cond, &settled, &Lanes::ZERO))
    }

    #[inline(always)]
    fn evaluate(&self, registers: &Registers, lanes: u32, predicate: u32) -> Lanes {
        let a = &self.sources[0].load(registers);
        let Some(second) = self.sources.get(1) else { return self.unary(a, lanes) };
        let b = &second.load(registers);
        let Some(third) = self.sources.get(2) else { return self.binary(a, b, lanes, predicate) };
        let c = &third.load(registers);
        match self.op {
            Op::Mad => floats([a, b, c], |[a, b, c]| b.mul_add(c, a)),
            Op::Lerp => floats([a, b, c], |[a, b, c]| a.mul_add(b, (1.0 - a) * c)),
            _ => {
                let (v, r) = (&self.sources[3].load(registers), &self.sources[4].load(registers));
                floats([a, b, c, v, r], |[p, u, q, v, r]| q.mul_add(v, p.mul_add(u, r)))
            }
        }
    }

    #[inline(always)]
    fn unary(&self, a: &Lanes, lanes: u32) -> Lanes {
        match self.op {
            Op::ToFloat(Order::Signed) => each(a, |a| Word::float(a.bits as i32 as f32).tainted(a.unknown)),
            Op::ToFloat(_) => each(a, |a| Word::float(a.bits as f32).tainted(a.unknown)),
            Op::FromFloat(Order::Signed) => each(a, |a| Word::known(a.as_float() as i32 as u32).tainted(a.unknown)),
            Op::FromFloat(_) => each(a, |a| Word::known(a.as_float() as u32).tainted(a.unknown)),
            Op::Fraction => floats([a], |[a]| a - a.floor()),
            Op::Floor => floats([a], |[a]| a.floor()),
            Op::Ceil => floats([a], |[a]| a.ceil()),
            Op::Round => floats([a], |[a]| a.round_ties_even()),
            Op::Truncate => floats([a], |[a]| a.trunc()),
            Op::Math(MathFn::Inv) => floats([a], |[a]| math(MathFn::Inv, a, 0.0)),
            Op::Math(MathFn::Sqrt) => floats([a], |[a]| math(MathFn::Sqrt, a, 0.0)),
            Op::Math(MathFn::Rsqrt) => floats([a], |[a]| math(MathFn::Rsqrt, a, 0.0)),
            Op::Math(function) => transcendental(function, &{ *a }, &Lanes::ZERO, lanes),
            _ => *a,
        }
    }

    #[inline(always)]
    fn binary(&self, a: &Lanes, b: &Lanes, lanes: u32, predicate: u32) -> Lanes {
        let either = |a: Word, b: Word| a.unknown | b.unknown;
        match self.op {
            Op::Add => floats([a, b], |[a, b]| a + b),
            Op::Mul => floats([a, b], |[a, b]| a * b),
            Op::And => zip(a, b, |a, b| Word {
                bits: a.bits & b.bits,
                unknown: either(a, b) & (a.bits | a.unknown) & (b.bits | b.unknown),
            }),
            Op::Or => zip(a, b, |a, b| Word {
                bits: a.bits | b.bits,
                unknown: either(a, b) & (!a.bits | a.unknown) & (!b.bits | b.unknown),
            }),
            Op::Xor => zip(a, b, |a, b| Word { bits: a.bits ^ b.bits, unknown: either(a, b) }),
            Op::ShiftLeft => zip(a, b, |a, b| a.map(|bits| bits << (b.bits & 31)).tainted(b.unknown & 31)),
            Op::ShiftRight => zip(a, b, |a, b| a.map(|bits| bits >> (b.bits & 31)).tainted(b.unknown & 31)),
            Op::ShiftSigned => {
                zip(a, b, |a, b| a.map(|bits| (bits as i32 >> (b.bits & 31)) as u32).tainted(b.unknown & 31))
            }
            Op::AddInt => zip(a, b, |a, b| Word { bits: a.bits.wrapping_add(b.bits), unknown: carried(either(a, b)) }),
            Op::MulInt => zip(a, b, |a, b| Word { bits: a.bits.wrapping_mul(b.bits), unknown: carried(either(a, b)) }),
            Op::Compare(order, cond) => test(order, cond, a, b),
            Op::Min(order) | Op::Max(order) => extreme(order, self.op == Op::Min(order), a, b),
            Op::Math(function) => transcendental(function, &{ *a }, &{ *b }, lanes),
            _ => Lanes::from_fn(|lane| b.get(lane).merge(a.get(lane), all_if(predicate & 1 << lane != 0))),
        }
    }
}
