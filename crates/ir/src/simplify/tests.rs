//! Checks every rule from its own definition, at every choice of ops and widths that it can match.
//!
//! Values are exhausted where a rule's variables have 16 bits between them (24 if `TEPUI_THOROUGH` is set), and are
//! otherwise edge and random values. An inexact rule must come close on tame numbers.

extern crate std;

use super::pattern::{Bindings, Maker, Pattern, Rule, VARIABLES, is_constant, operand_width};
use super::rules::RULES;
use crate::Width::{W1, W8, W16, W32, W64};
use crate::{AluOp, Builder, Op, Scalar, SystemValue, Value, Width};
use alloc::vec;
use alloc::vec::Vec;
use fastrand::Rng;

const WIDTHS: [Width; 5] = [W1, W8, W16, W32, W64];

/// A pattern with its ops and widths chosen.
#[derive(Clone, Debug)]
enum Tree {
    Variable(usize, Width),
    Literal(Scalar),
    Operation(AluOp, Width, Vec<Tree>),
}

type Variables<T> = [Option<T>; VARIABLES.len()];

struct Evaluator;

impl Maker for Evaluator {
    type Made = Scalar;

    fn literal(&mut self, scalar: Scalar) -> Scalar {
        scalar
    }

    fn operation(&mut self, op: AluOp, width: Width, args: &[Scalar]) -> Scalar {
        let keeps_width = matches!(op, AluOp::UConvert | AluOp::IConvert) && args[0].width == width;
        let widths: smallvec::SmallVec<[Width; 4]> = args.iter().map(|arg| arg.width).collect();
        assert!(keeps_width || op.check_widths(&widths, width).is_ok(), "{op:?} to {width:?} of {args:?}");
        op.eval(width, args)
    }
}

fn trees(pattern: &Pattern, width: Width) -> Vec<Tree> {
    let (ops, operands) = match *pattern {
        Pattern::Variable(variable) => return vec![Tree::Variable(variable, width)],
        Pattern::Operation(ops, operands) => (ops, operands),
        _ => return pattern.literal(width).map(Tree::Literal).into_iter().collect(),
    };
    let mut found = Vec::new();
    for &op in AluOp::ALL.iter().filter(|&&op| ops >> op as u32 & 1 != 0) {
        let choices =
            WIDTHS.map(|free| (0..op.arity()).map(|at| operand_width(op, at, width).unwrap_or(free)).collect());
        let mut choices: Vec<Vec<Width>> = choices.into();
        choices.dedup();
        let resizes = matches!(op, AluOp::UConvert | AluOp::IConvert | AluOp::FConvert);
        choices.retain(|widths| op.check_widths(widths, width).is_ok() && !(resizes && widths[0] == width));
        for widths in choices {
            let lists = operands.iter().zip(widths).fold(vec![Vec::new()], |lists, (operand, width)| {
                let longer = |tree: Tree| lists.iter().map(move |list| [list.clone(), vec![tree.clone()]].concat());
                trees(operand, width).into_iter().flat_map(longer).collect()
            });
            found.extend(lists.into_iter().map(|list| Tree::Operation(op, width, list)));
        }
    }
    found
}

impl Tree {
    /// False if a variable stands at two widths.
    fn find_widths(&self, widths: &mut Variables<Width>) -> bool {
        match self {
            Self::Variable(variable, width) => *widths[*variable].get_or_insert(*width) == *width,
            Self::Literal(_) => true,
            Self::Operation(_, _, operands) => operands.iter().all(|operand| operand.find_widths(widths)),
        }
    }

    fn chosen(&self, pattern: &Pattern) -> Option<AluOp> {
        let Self::Operation(op, _, operands) = self else { return None };
        let inner = || operands.iter().zip(pattern.operands()).rev().find_map(|(tree, pattern)| tree.chosen(pattern));
        pattern.is_choice().then_some(*op).or_else(inner)
    }

    fn width(&self) -> Width {
        match *self {
            Self::Variable(_, width) | Self::Literal(Scalar { width, .. }) | Self::Operation(_, width, _) => width,
        }
    }

    fn make<M: Maker>(&self, maker: &mut M, values: &Variables<M::Made>) -> M::Made {
        match self {
            Self::Variable(variable, _) => values[*variable].unwrap(),
            Self::Literal(scalar) => maker.literal(*scalar),
            Self::Operation(op, width, operands) => {
                let args: smallvec::SmallVec<[_; 4]> = operands.iter().map(|tree| tree.make(maker, values)).collect();
                maker.operation(*op, *width, &args)
            }
        }
    }

    fn has_float_op(&self) -> bool {
        matches!(self, Self::Operation(op, _, operands)
            if op.reads_floats() || matches!(op, AluOp::UToF | AluOp::IToF) || operands.iter().any(Self::has_float_op))
    }
}

fn edge_or_random(rng: &mut Rng, width: Width) -> Scalar {
    const FLOATS: [f64; 9] = [0.0, 1.0, 0.5, 2.0, 1.5, 255.0, 1e-40, f64::INFINITY, f64::NAN];
    let power = 1u64 << rng.u32(..width.bits());
    let bits = match rng.u8(..7) {
        0 => rng.u64(..3),
        1 => rng.u64(..70),
        2 => power,
        3 => power - 1,
        4 if width > W8 => Scalar::from_float(width, FLOATS[rng.usize(..9)] * [1.0, -1.0][rng.usize(..2)]).bits,
        _ => rng.u64(..),
    };
    Scalar::new(width, if rng.u8(..5) == 0 { !bits } else { bits })
}

fn tame(rng: &mut Rng, width: Width) -> Scalar {
    if width > W8 { Scalar::from_float(width, f64::from(rng.i8(-12..=12)) / 4.0) } else { edge_or_random(rng, width) }
}

/// The value of a tree that the optimizing builder made.
fn evaluate(b: &Builder, value: Value, values: &Variables<Scalar>) -> Scalar {
    match b.func()[value].op {
        Op::Alu(op) => {
            let args: Vec<Scalar> = b.func().args(value).iter().map(|&arg| evaluate(b, arg, values)).collect();
            Evaluator.operation(op, b.width(value), &args)
        }
        Op::System(SystemValue::TessCoord(variable)) => values[usize::from(variable)].unwrap(),
        _ => b.func().constant(value).unwrap(),
    }
}

/// Runs the whole simplifier, whose rules must end and agree when they act together.
fn through_builder(tree: &Tree, values: &Variables<Scalar>, exact: bool) -> Scalar {
    let mut b = Builder::new(true, 16);
    b.exact = exact;
    let leaves = core::array::from_fn(|variable| {
        let opaque = Op::System(SystemValue::TessCoord(variable as u8));
        values[variable]
            .map(|value| if is_constant(variable) { b.scalar(value) } else { b.emit(opaque, value.width, &[]) })
    });
    let result = tree.make(&mut b, &leaves);
    evaluate(&b, result, values)
}

fn agree(rule: &Rule, tree: &Tree, expected: Scalar, found: Scalar) -> bool {
    let (x, y) = (expected.float(), found.float());
    let floats = expected.width > W8 && expected.width == found.width && (rule.inexact || tree.has_float_op());
    let close = rule.inexact && (!x.is_finite() || (x - y).abs() <= 0.01 * x.abs().max(1.0));
    expected == found || floats && (close || x.is_nan() && y.is_nan())
}

/// Returns how many sets of values passed the guard.
fn check(rule: &Rule, tree: &Tree, widths: Variables<Width>, rng: &mut Rng) -> u32 {
    let Tree::Operation(root, to, operands) = tree else { panic!("{} is no operation", rule.text) };
    let bits: u32 = widths.iter().flatten().map(|width| width.bits()).sum();
    let exhaustive = !rule.inexact && bits <= if std::env::var_os("TEPUI_THOROUGH").is_some() { 24 } else { 16 };
    let op = tree.chosen(&rule.from).unwrap_or(*root);
    let mut checked = 0;
    for mut counter in 0..if exhaustive { 1u64 << bits } else { 1500 } {
        let mut next = |width: Width| {
            let digit = Scalar::new(width, counter);
            counter = counter.unbounded_shr(width.bits());
            if exhaustive { digit } else { [edge_or_random, tame][usize::from(rule.inexact)](rng, width) }
        };
        let values = widths.map(|width| width.map(&mut next));
        let visible = core::array::from_fn(|variable| {
            let value = values[variable].unwrap_or(Scalar::new(*to, 0));
            if is_constant(variable) { value } else { Scalar::new(value.width, 0) }
        });
        let bound = (visible, operands[0].width(), *to);
        if (rule.guard)(&bound) {
            let expected = tree.make(&mut Evaluator, &values);
            let mut found = vec![rule.to.make(&mut Evaluator, &Bindings { values, bound, op }, *to)];
            found.extend((checked < 100).then(|| through_builder(tree, &values, !rule.inexact)));
            let right = found.iter().all(|&found| agree(rule, tree, expected, found));
            assert!(right, "{}\n{tree:?}\n{values:x?}\nexpected {expected:x?}, found {found:x?}", rule.text);
            checked += 1;
        }
    }
    checked
}

#[test]
fn every_rule_keeps_the_meaning() {
    let mut rng = Rng::with_seed(1);
    for rule in RULES {
        let mut checked = 0;
        for tree in WIDTHS.into_iter().flat_map(|width| trees(&rule.from, width)) {
            let mut widths = [None; VARIABLES.len()];
            if tree.find_widths(&mut widths) {
                checked += check(rule, &tree, widths, &mut rng);
            }
        }
        assert!(checked > 0, "nothing matches {}", rule.text);
    }
}
