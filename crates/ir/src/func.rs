//! Instructions, and their order.

use crate::alu::AluOp;
use crate::line::Line;
use crate::number::{Scalar, Width};
use crate::op::Op;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::{Index, IndexMut};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};

/// An instruction, and the value that it yields.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "%");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub width: Width,
    /// 0 for no result; more than 1 only for what `Op::Extract` reads.
    pub components: u8,
}

impl Type {
    pub const VOID: Self = Self { width: Width::W1, components: 0 };

    pub const fn vector(width: Width, components: u8) -> Self {
        Self { width, components }
    }
}

impl From<Width> for Type {
    fn from(width: Width) -> Self {
        Self { width, components: 1 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    /// No rewrite may change this instruction's float result.
    pub exact: bool,
    /// Whether the source asks for this `Loop` to be unrolled, or not to be.
    pub unroll: Option<bool>,
    /// What it was made for, where the front end was asked to say. Of equal instructions, the first one's stays.
    pub line: Option<Line>,
    first_arg: u32,
    arg_count: u32,
}

// Two to a cache line.
const _: () = assert!(size_of::<Inst>() <= 32);

#[derive(Clone, Debug, Default)]
pub struct Func {
    insts: PrimaryMap<Value, Inst>,
    args: Vec<Value>,
    /// The instructions that run, in order.
    pub body: Vec<Value>,
    /// Whether sums, products and the like stay unfolded, since the folder rounds only to nearest.
    pub(crate) rounds_otherwise: bool,
}

impl Func {
    /// An empty function with room for about `values` instructions.
    pub fn with_capacity(values: usize) -> Self {
        let (args, body) = (Vec::with_capacity(2 * values), Vec::with_capacity(values));
        Self { insts: PrimaryMap::with_capacity(values), args, body, rounds_otherwise: false }
    }

    /// Makes an instruction without placing it in the body.
    #[inline]
    pub fn make(&mut self, op: Op, ty: Type, exact: bool, args: &[Value]) -> Value {
        self.make_at(None, op, ty, exact, args)
    }

    /// As [`Self::make`], for a line of the source.
    #[inline]
    pub fn make_at(&mut self, line: Option<Line>, op: Op, ty: Type, exact: bool, args: &[Value]) -> Value {
        let (first_arg, arg_count) = (self.args.len() as u32, args.len() as u32);
        // Too few to be worth a call of `memcpy`.
        args.iter().for_each(|&arg| self.args.push(arg));
        self.insts.push(Inst { op, ty, exact, unroll: None, line, first_arg, arg_count })
    }

    /// Gives an instruction another op and other operands. Its type and its place stay.
    pub fn redefine(&mut self, value: Value, op: Op, args: &[Value]) {
        let inst = &mut self.insts[value];
        (inst.op, inst.first_arg, inst.arg_count) = (op, self.args.len() as u32, args.len() as u32);
        self.args.extend_from_slice(args);
    }

    /// How many instructions were made, dropped ones and constants included.
    #[inline]
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self.insts[value];
        &self.args[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &self.insts[value];
        &mut self.args[inst.first_arg as usize..][..inst.arg_count as usize]
    }

    /// Replaces every operand of every instruction.
    pub fn map_args(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        self.args.iter_mut().for_each(|arg| *arg = replacement(*arg));
    }

    #[inline]
    pub fn width(&self, value: Value) -> Width {
        self.insts[value].ty.width
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Scalar> {
        match self.insts[value] {
            Inst { op: Op::Const(bits), ty, .. } => Some(Scalar { width: ty.width, bits }),
            _ => None,
        }
    }

    /// Whether [`AluOp::eval`] gives what `op` does in this function.
    pub fn can_fold(&self, op: AluOp) -> bool {
        use AluOp::*;
        !(self.rounds_otherwise && matches!(op, FAdd | FMul | FFma | FLerp | FFract | UToF | IToF))
    }

    /// The op and operands of an arithmetic instruction.
    #[inline]
    pub fn alu(&self, value: Value) -> Option<(AluOp, &[Value])> {
        match self.insts[value].op {
            Op::Alu(op) => Some((op, self.args(value))),
            _ => None,
        }
    }

    /// The phis that directly follow the bracket at `position` in the body.
    pub fn phis_after(&self, position: usize) -> &[Value] {
        let rest = &self.body[position + 1..];
        &rest[..rest.iter().take_while(|&&value| matches!(self[value].op, Op::Phi)).count()]
    }
}

impl Index<Value> for Func {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value]
    }
}

impl IndexMut<Value> for Func {
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }
}

/// A side table with an entry for each value of a function.
#[derive(Clone, Debug)]
pub struct ValueMap<T>(Vec<T>);

impl<T: Clone> ValueMap<T> {
    pub fn new(func: &Func, initial: T) -> Self {
        Self(vec![initial; func.value_count()])
    }
}

impl<T> Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        &self.0[value.index()]
    }
}

impl<T> IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        &mut self.0[value.index()]
    }
}

/// Which brackets of a body belong together, by position.
#[derive(Clone, Debug)]
pub struct Brackets(Vec<u32>);

impl Brackets {
    pub fn new(func: &Func) -> Self {
        let mut partner = vec![0; func.body.len()];
        let mut open = Vec::new();
        for (position, &value) in func.body.iter().enumerate() {
            let op = func[value].op;
            if let (Op::Else | Op::EndIf | Op::EndLoop, Some(&opener)) = (op, open.last()) {
                partner[opener] = position as u32;
                open.pop();
            }
            if matches!(op, Op::If | Op::Else | Op::Loop) {
                open.push(position);
            }
        }
        Self(partner)
    }

    /// The position after the instruction at `position`, or after the whole construct that it opens.
    pub fn skip(&self, func: &Func, position: usize) -> usize {
        1 + match func[func.body[position]].op {
            Op::If => self.closing(self.closing(position)),
            Op::Loop => self.closing(position),
            _ => position,
        }
    }

    /// The `Else` of an `If`, the `EndIf` of an `Else`, the `EndLoop` of a `Loop`.
    #[inline]
    pub fn closing(&self, position: usize) -> usize {
        self.0[position] as usize
    }
}
