//! Makes SSA directly: promotes variables, folds, simplifies and numbers values as instructions arrive.

mod escapes;
mod flow;
mod variables;

pub use variables::Var;

use crate::simplify::simplify;
use crate::{AluOp, Func, Motion, Op, Scalar, Type, Value, Width};
use alloc::vec;
use alloc::vec::Vec;
use core::hash::BuildHasher;
use cranelift_entity::EntityRef;
use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

/// The stretch of code between two brackets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Scope(u32);

const OUTERMOST: Scope = Scope(0);

pub struct Builder {
    func: Func,
    /// Marks the instructions that follow as exact.
    pub exact: bool,
    optimize: bool,
    reachable: bool,
    numbered: HashTable<Value>,
    hasher: DefaultHashBuilder,
    scope: Scope,
    scope_of: Vec<Scope>,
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
            optimize,
            reachable: true,
            numbered: HashTable::with_capacity(expected_values),
            hasher: DefaultHashBuilder::default(),
            scope: OUTERMOST,
            scope_of: Vec::with_capacity(expected_values),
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

    /// What has been built so far.
    pub fn func(&self) -> &Func {
        &self.func
    }

    pub fn width(&self, value: Value) -> Width {
        self.func.width(value)
    }

    pub fn optimizes(&self) -> bool {
        self.optimize
    }

    /// False after a `Break` that is always taken, and in an arm that never is. Instructions are then dropped.
    pub fn is_reachable(&self) -> bool {
        self.reachable
    }

    pub fn constant(&mut self, width: Width, bits: u64) -> Value {
        self.number(Op::Const(bits & width.mask()), width.into(), &[])
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Value {
        self.constant(scalar.width, scalar.bits)
    }

    pub fn u32(&mut self, number: u32) -> Value {
        self.constant(Width::W32, number.into())
    }

    pub fn bool(&mut self, truth: bool) -> Value {
        self.constant(Width::W1, truth.into())
    }

    pub fn float(&mut self, width: Width, number: f64) -> Value {
        self.scalar(Scalar::from_float(width, number))
    }

    pub fn undef(&mut self, width: Width) -> Value {
        self.number(Op::Undef, width.into(), &[])
    }

    /// Any arithmetic but a conversion.
    pub fn alu<const N: usize>(&mut self, op: AluOp, args: [Value; N]) -> Value {
        let width = op.result_width(self.width(args[0]), self.width(args[N - 1]));
        self.alu_at(op, width.expect("the op's operands give it a width"), &args)
    }

    /// `op(x, bits)`, with a constant of the width that the op takes there.
    pub fn alu_imm(&mut self, op: AluOp, x: Value, bits: u64) -> Value {
        let width = if op.shape() == crate::Shape::Shift { Width::W32 } else { self.width(x) };
        let constant = self.constant(width, bits);
        self.alu(op, [x, constant])
    }

    pub fn convert(&mut self, op: AluOp, width: Width, x: Value) -> Value {
        let resizes = matches!(op, AluOp::UConvert | AluOp::IConvert | AluOp::FConvert | AluOp::FConvertRtz);
        if resizes && self.width(x) == width { x } else { self.alu_at(op, width, &[x]) }
    }

    /// Any arithmetic, with a result of the given width.
    pub fn alu_at(&mut self, op: AluOp, width: Width, args: &[Value]) -> Value {
        debug_assert_eq!(args.len(), op.arity(), "{}", op.name());
        if let Some(folded) = self.fold(op, width, args) {
            return self.scalar(folded);
        }
        let mut ordered = [args[0]; 4];
        let ordered = &mut ordered[..args.len()];
        ordered.copy_from_slice(args);
        let rank = |value: Value| (self.func.constant(value).is_some(), value);
        if op.commutes() && rank(ordered[0]) > rank(ordered[1]) {
            ordered.swap(0, 1);
        }
        if self.optimize
            && let Some(simpler) = simplify(self, op, width, ordered)
        {
            return simpler;
        }
        self.place(Op::Alu(op), width.into(), ordered)
    }

    fn fold(&self, op: AluOp, width: Width, args: &[Value]) -> Option<Scalar> {
        let operands: SmallVec<[Scalar; 4]> = args.iter().map(|&arg| self.func.constant(arg)).collect::<Option<_>>()?;
        Some(op.eval(width, &operands))
    }

    /// One component of a result; a scalar is its own first component.
    pub fn extract(&mut self, vector: Value, component: u8) -> Value {
        let inst = self.func[vector];
        if inst.ty.components == 1 {
            vector
        } else {
            self.place(Op::Extract(component), inst.ty.width.into(), &[vector])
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
        } else if is_shareable && (self.optimize || !matches!(op, Op::Alu(_))) {
            self.number(op, ty, args)
        } else {
            self.append(op, ty, args)
        }
    }

    fn make(&mut self, op: Op, ty: Type, args: &[Value], scope: Scope) -> Value {
        self.scope_of.push(scope);
        self.func.make(op, ty, self.exact && matches!(op, Op::Alu(_)), args)
    }

    fn append(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let value = self.make(op, ty, args, self.scope);
        self.func.body.push(value);
        value
    }

    fn is_visible(&self, value: Value) -> bool {
        self.scope_is_open[self.scope_of[value.index()].0 as usize]
    }

    /// The visible instruction that equals this one, made if there is none.
    fn number(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let hash = self.hasher.hash_one((op, ty, args));
        let func = &self.func;
        let same = |&other: &Value| func[other].op == op && func[other].ty == ty && func.args(other) == args;
        if let Ok(entry) = self.numbered.find_entry(hash, same) {
            let known = *entry.get();
            if self.scope_is_open[self.scope_of[known.index()].0 as usize] {
                self.func[known].exact |= self.exact && matches!(op, Op::Alu(_));
                return known;
            }
            entry.remove();
        }
        let value = match op {
            Op::Const(_) | Op::Undef => self.make(op, ty, args, OUTERMOST),
            _ => self.append(op, ty, args),
        };
        let (func, hasher) = (&self.func, &self.hasher);
        self.numbered.insert_unique(hash, value, |&v| hasher.hash_one((func[v].op, func[v].ty, func.args(v))));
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
