//! Integer values with operators, so that long formulas can be read. Each operator builds an instruction.

use core::cell::RefCell;
use core::ops::{Add, BitAnd, BitOr, BitXor, DerefMut, Neg, Not, Shl, Shr, Sub};
use tepui_ir::AluOp::{self, IEq, INe, INeg, Pack, Select, UConvert, UFindMsb, UGe, ULt, UnpackHigh};
use tepui_ir::Width::{self, W32};
use tepui_ir::{Builder, Value};

#[derive(Clone, Copy)]
pub struct Term<'a> {
    b: &'a RefCell<dyn DerefMut<Target = Builder> + 'a>,
    pub value: Value,
}

/// Builds `formula` of `args`. Operands past the last repeat it.
pub fn build(b: &mut Builder, args: &[Value], formula: impl FnOnce([Term; 3]) -> Value) -> Value {
    let b = RefCell::new(b);
    formula(core::array::from_fn(|index| Term { b: &b, value: args[index.min(args.len() - 1)] }))
}

/// A term, or a number that takes the width of the term beside it.
pub trait Operand: Copy {
    fn at(self, b: &mut Builder, width: Width) -> Value;
}

impl Operand for Term<'_> {
    fn at(self, _: &mut Builder, _: Width) -> Value {
        self.value
    }
}

impl Operand for u64 {
    fn at(self, b: &mut Builder, width: Width) -> Value {
        b.constant(width, self & width.mask())
    }
}

impl Operand for i32 {
    fn at(self, b: &mut Builder, width: Width) -> Value {
        (self as u64).at(b, width)
    }
}

impl<'a> Term<'a> {
    /// Any other instruction.
    pub fn make(self, instruction: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: instruction(&mut self.b.borrow_mut()), ..self }
    }

    pub fn width(self) -> Width {
        self.b.borrow().width(self.value)
    }

    pub fn constant(self, width: Width, number: impl Operand) -> Self {
        self.make(|b| number.at(b, width))
    }

    pub fn unary(self, op: AluOp) -> Self {
        self.make(|b| b.alu(op, [self.value]))
    }

    pub fn op(self, op: AluOp, other: impl Operand) -> Self {
        let other = self.constant(if op.shape() == tepui_ir::Shape::Shift { W32 } else { self.width() }, other);
        self.make(|b| b.alu(op, [self.value, other.value]))
    }

    pub fn is(self, other: impl Operand) -> Self {
        self.op(IEq, other)
    }

    pub fn is_not(self, other: impl Operand) -> Self {
        self.op(INe, other)
    }

    /// Unsigned, as is the next.
    pub fn below(self, other: impl Operand) -> Self {
        self.op(ULt, other)
    }

    pub fn reaches(self, other: impl Operand) -> Self {
        self.op(UGe, other)
    }

    /// `other` where `condition` holds, and itself elsewhere.
    pub fn unless(self, condition: Self, other: impl Operand) -> Self {
        let other = self.constant(self.width(), other);
        self.make(|b| b.alu(Select, [condition.value, other.value, self.value]))
    }

    /// Truncated, or extended with zeros.
    pub fn to(self, width: Width) -> Self {
        self.convert(UConvert, width)
    }

    pub fn convert(self, op: AluOp, width: Width) -> Self {
        self.make(|b| b.convert(op, width, self.value))
    }

    /// The low and the high half of 64 bits.
    pub fn halves(self) -> [Self; 2] {
        let packed = match self.b.borrow().func().alu(self.value) {
            Some((Pack, &[low, high])) => Some([low, high]),
            _ => None,
        };
        packed.map_or_else(|| [self.to(W32), self.unary(UnpackHigh)], |it| it.map(|value| Self { value, ..self }))
    }

    pub fn with_high(self, high: impl Operand) -> Self {
        self.op(Pack, high)
    }

    /// Of 64 bits; 64 for zero.
    pub fn leading_zeros(self) -> Self {
        let [low, high] = self.halves();
        let is_short = high.is(0);
        self.constant(W32, 31).unless(is_short, 63) - high.unless(is_short, low).unary(UFindMsb)
    }

    /// Runs `step` on `state` until it says that it is done, and returns what it left.
    pub fn repeat<const N: usize>(state: [Self; N], step: impl FnOnce([Self; N]) -> ([Self; N], Self)) -> [Self; N] {
        let b = state[0].b;
        let variables = state.map(|term| {
            let width = term.width();
            let variable = b.borrow_mut().variable(width);
            b.borrow_mut().write(variable, term.value);
            variable
        });
        let read = || variables.map(|variable| state[0].make(|b| b.read(variable)));
        b.borrow_mut().begin_loop();
        let (next, is_done) = step(read());
        variables.iter().zip(next).for_each(|(&variable, term)| b.borrow_mut().write(variable, term.value));
        b.borrow_mut().break_if(is_done.value);
        b.borrow_mut().end_loop();
        let last = read();
        variables.iter().for_each(|&variable| b.borrow_mut().retire(variable));
        last
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident;)*) => {$(
        impl<T: Operand> $name<T> for Term<'_> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.op(AluOp::$op, other)
            }
        }
    )*};
}

operators! {
    Add add IAdd;
    Sub sub ISub;
    BitAnd bitand And;
    BitOr bitor Or;
    BitXor bitxor Xor;
    Shl shl Shl;
    Shr shr UShr;
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(AluOp::Not)
    }
}

impl Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(INeg)
    }
}
