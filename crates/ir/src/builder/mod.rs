//! Makes SSA directly: promotes variables, folds, simplifies and numbers values as instructions arrive.

mod escapes;
mod flow;
mod numbering;
mod variables;

pub use variables::Var;

use crate::simplify::simplify;
use crate::{AluOp, Func, Line, Motion, Op, Scalar, Type, Value, Width};
use alloc::vec;
use alloc::vec::Vec;

/// The stretch of code between two brackets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scope(u32);

const OUTERMOST: Scope = Scope(0);

pub struct Builder {
    func: Func,
    /// Marks the instructions that follow as exact.
    pub exact: bool,
    /// The source of the instructions that follow.
    pub line: Option<Line>,
    optimize: bool,
    reachable: bool,
    numbering: numbering::Numbering,
    scope: Scope,
    scope_is_open: Vec<bool>,
    ifs: Vec<flow::OpenIf>,
    loops: Vec<flow::OpenLoop>,
    variables: variables::Variables,
    /// What the finished arms of the open ifs wrote.
    arm_changes: Vec<variables::Change>,
    /// By value: itself, or what a header phi turned out to equal.
    replacements: Vec<Value>,
    merge_work: usize,
}

impl Builder {
    /// Without `optimize`, only ops whose operands are all constants are folded, as indices and offsets need that.
    pub fn new(optimize: bool, expected_values: usize) -> Self {
        Self {
            func: Func::with_capacity(expected_values),
            exact: false,
            line: None,
            optimize,
            reachable: true,
            numbering: numbering::Numbering::with_capacity(expected_values),
            scope: OUTERMOST,
            scope_is_open: vec![true],
            ifs: Vec::new(),
            loops: Vec::new(),
            variables: variables::Variables::default(),
            arm_changes: Vec::new(),
            replacements: Vec::new(),
            merge_work: 0,
        }
    }

    pub fn finish(mut self) -> Func {
        debug_assert!(self.ifs.is_empty() && self.loops.is_empty());
        self.replace_trivial_phis();
        self.func
    }

    /// For a shader whose float controls round toward zero.
    pub fn leave_rounding_to_the_target(&mut self) {
        self.func.rounds_otherwise = true;
    }

    /// What has been built so far.
    #[inline]
    pub fn func(&self) -> &Func {
        &self.func
    }

    #[inline]
    pub fn width(&self, value: Value) -> Width {
        self.func.width(value)
    }

    /// False after a `Break` that is always taken, and in an arm that never is. Instructions are then dropped.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    #[inline]
    pub fn scalar(&mut self, scalar: Scalar) -> Value {
        self.constant(scalar.width, scalar.bits)
    }

    #[inline]
    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Width::W32, number.into())
    }

    #[inline]
    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Width::W1, truth.into())
    }

    pub fn float(&mut self, width: Width, number: f64) -> Value {
        self.scalar(Scalar::from_float(width, number))
    }

    /// Any arithmetic but a conversion.
    pub fn alu<const N: usize>(&mut self, op: AluOp, args: [Value; N]) -> Value {
        let width = op.result_width(self.width(args[0]), self.width(args[N - 1]));
        self.alu_at(op, width.expect("the op's operands give it a width"), &args)
    }

    /// `op(x, bits)`, with a constant of the width that the op takes there.
    #[inline]
    pub fn alu_imm(&mut self, op: AluOp, x: Value, bits: u64) -> Value {
        let width = if op.shape() == crate::Shape::Shift { Width::W32 } else { self.width(x) };
        let constant = self.constant(width, bits);
        self.alu(op, [x, constant])
    }

    #[inline]
    pub fn convert(&mut self, op: AluOp, width: Width, x: Value) -> Value {
        let resizes = matches!(op, AluOp::UConvert | AluOp::IConvert | AluOp::FConvert | AluOp::FConvertRtz);
        if resizes && self.width(x) == width { x } else { self.alu_at(op, width, &[x]) }
    }

    /// Any arithmetic, with a result of the given width.
    pub fn alu_at(&mut self, op: AluOp, width: Width, args: &[Value]) -> Value {
        debug_assert_eq!(args.len(), op.arity(), "{}", op.name());
        let is_constant = |value: Value| matches!(self.func[value].op, Op::Const(_));
        if args.iter().all(|&arg| is_constant(arg))
            && self.func.can_fold(op)
            && !(self.exact && op.is_approximate(width))
        {
            return self.fold(op, width, args);
        }
        let mut ordered: [Value; 4] = core::array::from_fn(|index| args[index.min(args.len() - 1)]);
        if op.commutes() && (is_constant(ordered[0]), ordered[0]) > (is_constant(ordered[1]), ordered[1]) {
            ordered.swap(0, 1);
        }
        let ordered = &ordered[..args.len()];
        if self.optimize
            && let Some(simpler) = simplify(self, op, width, ordered)
        {
            return simpler;
        }
        match (self.reachable, self.optimize) {
            (false, _) => self.undef(width),
            (true, true) => self.number_by_reader(Op::Alu(op), width.into(), ordered),
            (true, false) => self.append(Op::Alu(op), width.into(), ordered),
        }
    }

    #[inline(never)]
    fn fold(&mut self, op: AluOp, width: Width, constants: &[Value]) -> Value {
        let mut operands = [Scalar::new(width, 0); 4];
        for (operand, &arg) in operands.iter_mut().zip(constants) {
            *operand = self.func.constant(arg).expect("the operands are constants");
        }
        self.scalar(op.eval(width, &operands[..constants.len()]))
    }

    /// One component of a result; a scalar is its own first component.
    pub fn extract(&mut self, vector: Value, component: u8) -> Value {
        match self.func[vector].ty {
            Type { components: 1, .. } => vector,
            Type { width, .. } if !self.reachable => self.undef(width),
            Type { width, .. } => self.number_by_reader(Op::Extract(component), width.into(), &[vector]),
        }
    }

    /// Any instruction but control flow and phis.
    pub fn emit(&mut self, op: Op, ty: impl Into<Type>, args: &[Value]) -> Value {
        let ty = ty.into();
        match op {
            Op::Const(bits) => self.constant(ty.width, bits),
            Op::Undef => self.undef(ty.width),
            Op::Alu(op) => self.alu_at(op, ty.width, args),
            Op::Extract(component) => self.extract(args[0], component),
            Op::Demote | Op::Terminate if self.truth(args[0]) == Some(false) => self.undef(Width::W1),
            _ => self.place(op, ty, args),
        }
    }

    /// An instruction without a result.
    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, Type::VOID, args);
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        self.func.constant(condition).map(|scalar| scalar.bits != 0)
    }

    fn place(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        // Whoever can see a sample or a derivative took part in it, so those can be shared though they cannot move.
        let is_shareable = op.motion() == Motion::Free || matches!(op, Op::Texture(_) | Op::Derivative(_));
        if !self.reachable {
            self.undef(ty.width)
        } else if is_shareable {
            self.number_by_hash(op, ty, args)
        } else {
            self.append(op, ty, args)
        }
    }

    #[inline]
    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.make(op, ty, args, self.scope);
        self.func.body.push(value);
        value
    }

    /// Opens a scope, and returns the one around it.
    fn open_scope(&mut self) -> Scope {
        self.scope_is_open.push(true);
        core::mem::replace(&mut self.scope, Scope(self.scope_is_open.len() as u32 - 1))
    }

    fn close_scope(&mut self, outer: Scope) {
        self.scope_is_open[self.scope.0 as usize] = false;
        self.scope = outer;
    }
}
