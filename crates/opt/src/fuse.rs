//! Fuses multiplications into the additions that read them. It runs last, as the algebraic rules look for the two
//! apart. Works in place, and leaves dead code.

use crate::cost::count_uses;
use alloc::vec::Vec;
use tepui_ir::AluOp::{FAdd, FFma, FMul, FNeg};
use tepui_ir::{Func, Op, Value, ValueMap};

/// An operand of an addition that is a product, or the negation of one.
#[derive(Clone, Copy)]
struct Term {
    product: Value,
    negated: bool,
    addend: Value,
}

fn terms(func: &Func, value: Value) -> [Option<Term>; 2] {
    let Some((FAdd, &[x, y])) = func.alu(value).filter(|_| !func[value].exact) else { return [None; 2] };
    [(x, y), (y, x)].map(|(operand, addend)| {
        let (product, negated) = match func.alu(operand) {
            Some((FNeg, &[inner])) => (inner, true),
            _ => (operand, false),
        };
        (matches!(func[product].op, Op::Alu(FMul)) && !func[product].exact).then_some(Term { product, negated, addend })
    })
}

fn constants(func: &Func, term: Term) -> impl Iterator<Item = Value> {
    [func.args(term.product)[1], term.addend].into_iter().filter(|&operand| func.constant(operand).is_some())
}

/// Says whether anything changed.
pub(crate) fn fuse_multiply_adds(func: &mut Func) -> bool {
    // For each product, how many of its readers are not additions.
    let mut counts = count_uses(func);
    let uses = counts.clone();
    // For each constant, how many fused ops might read it.
    let mut sharers = ValueMap::new(func, 0u32);
    let mut sums = Vec::new();
    for &value in &func.body {
        if let Some((FNeg, &[inner])) = func.alu(value) {
            counts[inner] += uses[value];
            counts[inner] -= 1;
        }
        let terms = terms(func, value);
        for term in terms.into_iter().flatten() {
            counts[term.product] -= 1;
            constants(func, term).for_each(|constant| sharers[constant] += 1);
        }
        sums.extend(terms.iter().any(Option::is_some).then_some((value, terms)));
    }
    let mut negations = Vec::new();
    let mut changed = false;
    for (sum, terms) in sums {
        // A fused op takes no immediates, so each constant costs its share of a move.
        let price = |term: Term| constants(func, term).map(|constant| 16 / sharers[constant].max(1)).sum::<u32>();
        let worthwhile = terms.into_iter().flatten().filter(|&term| counts[term.product] == 0 && price(term) <= 16);
        let Some(term) = worthwhile.min_by_key(|&term| (uses[term.product] > 1, price(term))) else { continue };
        let &[mut x, y] = func.args(term.product) else { continue };
        if term.negated {
            x = func.make(Op::Alu(FNeg), func[x].ty, false, &[x]);
            negations.push((sum, x));
        }
        func.redefine(sum, Op::Alu(FFma), &[x, y, term.addend]);
        changed = true;
    }
    insert_before(func, negations);
    changed
}

/// Each pair is an instruction of the body and a new one, in the body's order.
fn insert_before(func: &mut Func, pairs: Vec<(Value, Value)>) {
    if pairs.is_empty() {
        return;
    }
    let mut body = Vec::with_capacity(func.body.len() + pairs.len());
    let mut pairs = pairs.into_iter().peekable();
    for &value in &func.body {
        body.extend(pairs.next_if(|pair| pair.0 == value).map(|pair| pair.1));
        body.push(value);
    }
    func.body = body;
}
