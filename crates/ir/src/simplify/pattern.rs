//! The language of the rules.
//!
//! A rule is `PATTERN => REPLACEMENT;`, with `if GUARD` before the semicolon where it needs one, and with `~>` for `=>`
//! if it may change a float result. Both sides are trees of:
//!
//! - `(Op operand...)`. `([Op Op] operand...)` matches any of the ops, and `(_ operand...)` makes the one that matched;
//!   of several such choices, that is the outermost, then the last. Commutative ops match either way round.
//! - `x`, `y`, `z` and `p`, which match any value, and `a`, `b` and `c`, which match constants.
//! - `1`, `1.0` and `[-1]`, constants of whatever width is needed, and `{bits}`, a constant that the rule computes.
//!
//! Guards and computed constants see the variables as [`Scalar`]s, the first operand's width as `from`, and the
//! result's as `to`. Where nothing else decides a width, it is 32.

use crate::{AluOp, Scalar, Shape, Width};

pub(super) const VARIABLES: &[u8; 7] = b"xyzpabc";

pub(super) const fn is_constant(variable: usize) -> bool {
    variable >= 4
}

/// The variables (of those that are not constants, only the widths), `from` and `to`.
pub(super) type Bound = ([Scalar; VARIABLES.len()], Width, Width);

pub(super) enum Pattern {
    Variable(usize),
    Integer(i64),
    Float(f64),
    Computed(fn(&Bound) -> u64),
    /// A bit for each op that may stand here; none for the op that matched.
    Operation(u128, &'static [Pattern]),
}

pub(super) struct Rule {
    pub(super) from: Pattern,
    pub(super) to: Pattern,
    pub(super) guard: fn(&Bound) -> bool,
    pub(super) inexact: bool,
    #[cfg(test)]
    pub(super) text: &'static str,
}

macro_rules! pattern {
    ($names:tt (_ $($operand:tt)+)) => { Pattern::Operation(0, &[$(pattern!($names $operand)),+]) };
    ($names:tt ([$($op:ident)+] $($operand:tt)+)) => {
        Pattern::Operation($(1 << crate::AluOp::$op as u32)|+, &[$(pattern!($names $operand)),+])
    };
    ($names:tt ($op:ident $($operand:tt)+)) => { pattern!($names ([$op] $($operand)+)) };
    ($names:tt $variable:ident) => { Pattern::variable(stringify!($variable)) };
    ($names:tt [$number:literal]) => { Pattern::number(stringify!($number), $number as f64) };
    ($names:tt {$bits:expr}) => { Pattern::Computed(|#[allow(unused_variables)] &$names| $bits) };
    ($names:tt $number:literal) => { pattern!($names [$number]) };
}

macro_rules! rules {
    (names $names:tt; $($from:tt $(=> $exact:tt)? $(~> $inexact:tt)? $(if $guard:expr)?;)*) => {
        use super::super::pattern::{Pattern, Rule, pattern};

        pub(super) const RULES: &[Rule] = &[$(Rule {
            from: pattern!($names $from),
            to: pattern!($names $($exact)? $($inexact)?),
            guard: |#[allow(unused_variables)] &$names| true $(&& $guard)?,
            inexact: !stringify!($($inexact)?).is_empty(),
            #[cfg(test)]
            text: stringify!($from => $($exact)? $($inexact)?),
        }),*];
    };
}
pub(super) use {pattern, rules};

/// Makes instructions in the builder, and numbers in the test of the rules.
pub(super) trait Maker {
    type Made: Copy;

    fn literal(&mut self, scalar: Scalar) -> Self::Made;

    fn operation(&mut self, op: AluOp, width: Width, args: &[Self::Made]) -> Self::Made;
}

pub(super) struct Bindings<T> {
    pub(super) values: [Option<T>; VARIABLES.len()],
    pub(super) bound: Bound,
    pub(super) op: AluOp,
}

impl Pattern {
    pub(super) const fn variable(name: &str) -> Self {
        let mut variable = 0;
        while VARIABLES[variable] != name.as_bytes()[0] {
            variable += 1;
        }
        Self::Variable(variable)
    }

    pub(super) const fn number(text: &str, number: f64) -> Self {
        let mut rest = text.as_bytes();
        while let [first, after @ ..] = rest {
            if *first == b'.' {
                return Self::Float(number);
            }
            rest = after;
        }
        Self::Integer(number as i64)
    }

    pub(super) const fn operands(&self) -> &'static [Self] {
        if let Self::Operation(_, operands) = self { operands } else { &[] }
    }

    pub(super) fn is_choice(&self) -> bool {
        matches!(self, Self::Operation(ops, _) if ops.count_ones() > 1)
    }

    pub(super) fn literal(&self, width: Width) -> Option<Scalar> {
        match *self {
            Self::Integer(number) => {
                Some(Scalar::new(width, number as u64)).filter(|fit| number < 0 || fit.bits == number as u64)
            }
            Self::Float(number) if width > Width::W8 => Some(Scalar::from_float(width, number)),
            _ => None,
        }
    }

    fn op<T>(ops: u128, bindings: &Bindings<T>) -> AluOp {
        if ops == 0 { bindings.op } else { AluOp::ALL[ops.trailing_zeros() as usize] }
    }

    /// The width, if the pattern decides it.
    fn width<T>(&self, bindings: &Bindings<T>) -> Option<Width> {
        let among = |operands: &[Self]| operands.iter().find_map(|operand| operand.width(bindings));
        match *self {
            Self::Variable(variable) => Some(bindings.bound.0[variable].width),
            Self::Operation(ops, operands) => match Self::op(ops, bindings).shape() {
                Shape::Same => among(operands),
                Shape::Shift => among(&operands[..1]),
                Shape::Select => among(&operands[1..]),
                Shape::Compare => Some(Width::W1),
                Shape::Unpack => Width::from_bits(among(operands)?.bits() / 2),
                Shape::Word | Shape::Convert | Shape::Pack => None,
            },
            _ => None,
        }
    }

    pub(super) fn make<M: Maker>(&self, maker: &mut M, bindings: &Bindings<M::Made>, width: Width) -> M::Made {
        let (op, operands) = match *self {
            Self::Variable(variable) => return bindings.values[variable].expect("the pattern binds the variable"),
            Self::Integer(number) => return maker.literal(Scalar::new(width, number as u64)),
            Self::Float(number) => return maker.literal(Scalar::from_float(width, number)),
            Self::Computed(bits) => return maker.literal(Scalar::new(width, bits(&bindings.bound))),
            Self::Operation(ops, operands) => (Self::op(ops, bindings), operands),
        };
        let own = || operands.iter().find_map(|operand| operand.width(bindings)).unwrap_or(Width::W32);
        let made = operands
            .iter()
            .enumerate()
            .map(|(index, operand)| operand.make(maker, bindings, operand_width(op, index, width).unwrap_or_else(own)));
        let args: smallvec::SmallVec<[M::Made; 4]> = made.collect();
        maker.operation(op, width, &args)
    }
}

/// The width of an operand, if the result's decides it.
pub(super) fn operand_width(op: AluOp, index: usize, result: Width) -> Option<Width> {
    match (op.shape(), index) {
        (Shape::Shift, 1) => Some(Width::W32),
        (Shape::Select, 0) => Some(Width::W1),
        (Shape::Compare | Shape::Convert, _) => None,
        (Shape::Pack, _) => Width::from_bits(result.bits() / 2),
        (Shape::Unpack, _) => Width::from_bits(result.bits() * 2),
        _ => Some(result),
    }
}
