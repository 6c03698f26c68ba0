//! Rewrites that the builder applies to each arithmetic instruction before it exists.
//!
//! The rules are data, in `rules/`. Tables made at compile time narrow them down by the kinds of the operands, so
//! most instructions meet no rule at all.

mod pattern;
mod rules;
#[cfg(test)]
mod tests;

use crate::{AluOp, Builder, Func, Op, Scalar, Value, Width};
use pattern::{Bindings, Maker, Pattern, VARIABLES};
use rules::{RULE_COUNT, RULES};

/// A cheaper value that equals `op(args)`.
pub(crate) fn simplify(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    if op == AluOp::Select
        && let Some(undefined) = (1..3).find(|&arm| matches!(b.func()[args[arm]].op, Op::Undef))
    {
        return Some(args[3 - undefined]);
    }
    for (word, mut rules) in candidates(b.func(), op, args).into_iter().enumerate() {
        while rules != 0 {
            let rule = RULES[64 * word + rules.trailing_zeros() as usize];
            rules &= rules - 1;
            if rule.inexact && b.exact {
                continue;
            }
            let mut found = Match::new(b.func(), rule.inexact, op);
            if found.operation(&rule.from, op, args) {
                let bindings = Bindings {
                    values: found.values,
                    bound: (found.scalars, b.width(args[0]), width),
                    op: found.chosen,
                };
                if (rule.guard)(&bindings.bound) {
                    return Some(rule.to.make(b, &bindings, width));
                }
            }
        }
    }
    None
}

impl Maker for Builder {
    type Made = Value;

    fn literal(&mut self, scalar: Scalar) -> Value {
        self.scalar(scalar)
    }

    fn operation(&mut self, op: AluOp, width: Width, args: &[Value]) -> Value {
        if op.arity() == 1 { self.convert(op, width, args[0]) } else { self.alu_at(op, width, args) }
    }
}

/// A bit for each rule.
type RuleSet = [u64; RULE_COUNT.div_ceil(64)];

// The kinds of operand: an arithmetic op by its number, or one of these.
const ZERO: usize = AluOp::ALL.len();
/// A constant that is 1 or -1 as an integer or a float, or is -0.0.
const UNIT: usize = ZERO + 1;
const CONSTANT: usize = ZERO + 2;
const OTHER: usize = ZERO + 3;

struct Index {
    by_op: [RuleSet; AluOp::ALL.len()],
    by_operand: [[RuleSet; OTHER + 1]; 3],
    /// The rules that can match when no operand equals the next.
    for_distinct_operands: RuleSet,
}

static INDEX: Index = {
    const NONE: RuleSet = [0; RULE_COUNT.div_ceil(64)];
    let mut index = Index { by_op: [NONE; ZERO], by_operand: [[NONE; OTHER + 1]; 3], for_distinct_operands: NONE };
    let mut rule = 0;
    while rule < RULE_COUNT {
        let (word, bit, root) = (rule / 64, rule % 64, &RULES[rule].from);
        let mut cell = 0;
        while cell < 3 * (OTHER + 1) {
            let (operand, kind) = (cell % 3, cell / 3);
            let fits = operand >= root.operands().len() || accepts(&root.operands()[operand], kind);
            index.by_operand[operand][kind][word] |= (fits as u64) << bit;
            if kind < ZERO {
                index.by_op[kind][word] |= (accepts(root, kind) as u64) << bit;
            }
            cell += 1;
        }
        let repeats = matches!(root.operands(), [Pattern::Variable(a), Pattern::Variable(b), ..] | [_, Pattern::Variable(a), Pattern::Variable(b)] if *a == *b);
        index.for_distinct_operands[word] |= (!repeats as u64) << bit;
        rule += 1;
    }
    index
};

const fn accepts(pattern: &Pattern, kind: usize) -> bool {
    match *pattern {
        Pattern::Variable(variable) => !pattern::is_constant(variable) || matches!(kind, ZERO | UNIT | CONSTANT),
        Pattern::Integer(0) => kind == ZERO,
        Pattern::Float(number) if number.to_bits() == 0 => kind == ZERO,
        Pattern::Integer(1 | -1) | Pattern::Float(0.0 | 1.0 | -1.0) => kind == UNIT,
        Pattern::Integer(_) | Pattern::Float(_) => kind == CONSTANT,
        Pattern::Operation(ops, _) => ops >> kind & 1 != 0,
        Pattern::Computed(_) => false,
    }
}

#[inline]
fn is_unit(bits: u64, width: Width) -> bool {
    let float_one = match width {
        Width::W16 => half::f16::ONE.to_bits().into(),
        Width::W64 => 1f64.to_bits(),
        _ => 1f32.to_bits().into(),
    };
    bits == 1 || bits == width.mask() || [0, float_one].contains(&(bits & width.mask() >> 1))
}

#[inline]
fn candidates(func: &Func, op: AluOp, args: &[Value]) -> RuleSet {
    let kind = |operand: usize| match args.get(operand).map(|&arg| &func[arg].op) {
        Some(Op::Alu(op)) => *op as usize,
        Some(Op::Const(0)) => ZERO,
        Some(&Op::Const(bits)) if is_unit(bits, func.width(args[operand])) => UNIT,
        Some(Op::Const(_)) => CONSTANT,
        _ => OTHER,
    };
    let [a, b, c] = [kind(0), kind(1), kind(2)];
    let [swapped_a, swapped_b] = if op.commutes() { [b, a] } else { [a, b] };
    let repeats = args.windows(2).any(|pair| pair[0] == pair[1]);
    let Index { by_op, by_operand: [first, second, third], for_distinct_operands } = &INDEX;
    core::array::from_fn(|word| {
        let pair = first[a][word] & second[b][word] | first[swapped_a][word] & second[swapped_b][word];
        by_op[op as usize][word] & pair & third[c][word] & if repeats { !0 } else { for_distinct_operands[word] }
    })
}

#[derive(Clone, Copy)]
struct Match<'a> {
    func: &'a Func,
    shuns_exact: bool,
    values: [Option<Value>; VARIABLES.len()],
    scalars: [Scalar; VARIABLES.len()],
    /// What the pattern's first choice of ops found.
    chosen: AluOp,
}

impl<'a> Match<'a> {
    fn new(func: &'a Func, shuns_exact: bool, root: AluOp) -> Self {
        Self {
            func,
            shuns_exact,
            values: [None; VARIABLES.len()],
            scalars: [Scalar::new(Width::W1, 0); VARIABLES.len()],
            chosen: root,
        }
    }

    fn operation(&mut self, pattern: &Pattern, op: AluOp, args: &[Value]) -> bool {
        let (operands, before) = (pattern.operands(), self.values);
        let mut matched = operands.iter().zip(args).all(|(operand, &arg)| self.value(operand, arg));
        if !matched && op.commutes() {
            self.values = before;
            let swapped = [args[1], args[0]].into_iter().chain(args[2..].iter().copied());
            matched = operands.iter().zip(swapped).all(|(operand, arg)| self.value(operand, arg));
        }
        if matched && pattern.is_choice() {
            self.chosen = op;
        }
        matched
    }

    fn value(&mut self, pattern: &Pattern, value: Value) -> bool {
        let inst = &self.func[value];
        match (pattern, inst.op) {
            (&Pattern::Variable(variable), op) => {
                let bits = match op {
                    Op::Const(bits) if pattern::is_constant(variable) => bits,
                    _ if pattern::is_constant(variable) => return false,
                    _ => 0,
                };
                let fits = *self.values[variable].get_or_insert(value) == value;
                if fits {
                    self.scalars[variable] = Scalar { width: inst.ty.width, bits };
                }
                fits
            }
            (&Pattern::Operation(ops, _), Op::Alu(op)) => {
                ops >> op as usize & 1 != 0
                    && !(self.shuns_exact && inst.exact)
                    && self.operation(pattern, op, self.func.args(value))
            }
            (_, Op::Const(bits)) => pattern.literal(inst.ty.width).is_some_and(|literal| literal.bits == bits),
            _ => false,
        }
    }
}
