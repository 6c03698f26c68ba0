//! Fuses additions with the multiplications that they read, into `ffma` or `flerp`. It runs last, as the algebraic
//! rules look for the two apart. Works in place, and leaves no dead code.

use crate::edit::{Editor, orders};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::AluOp::{FAdd, FFma, FLerp, FMul, FNeg, FSat};
use tepui_ir::{Func, Motion, Value, ValueMap, Width};

/// The longest chain of fused ops that an addition is pushed to the start of.
const MAX_CHAIN: usize = 8;
/// A fused op takes no immediates, so each constant costs its share of a move. This is the price of one instruction.
const INSTRUCTION: u32 = 16;

/// An operand of an addition, without its negation.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    negated: bool,
    addend: Value,
}

struct Fuser<'a> {
    editor: Editor<'a>,
    /// For each product, how many additions read it. For each constant, how many fused ops might.
    takers: ValueMap<u32>,
    /// For each product, whether only additions read it.
    only_added: ValueMap<bool>,
}

pub(crate) fn fuse_multiply_adds(func: &mut Func) {
    let (takers, only_added) = (ValueMap::new(func, 0), ValueMap::new(func, false));
    let mut fuser = Fuser { editor: Editor::new(func), takers, only_added };
    let mut sums = Vec::new();
    let mut block_start = 0;
    for (position, &value) in fuser.editor.func.body.iter().enumerate() {
        if fuser.editor.func[value].op.motion() == Motion::Structure {
            block_start = position as u32;
        }
        sums.extend(fuser.editor.loose::<2>(value, FAdd).map(|_| (value, block_start)));
    }
    sums.iter().for_each(|&(sum, _)| fuser.lerp(sum));
    sums.iter().for_each(|&(sum, _)| fuser.count(sum));
    for (sum, block_start) in sums {
        if !fuser.fuse(sum) {
            fuser.lengthen_chain(sum, block_start);
        }
    }
    for position in 0..fuser.editor.func.body.len() {
        fuser.absorb_negations(fuser.editor.func.body[position]);
    }
    fuser.editor.finish();
}

impl Fuser<'_> {
    fn terms(&self, sum: Value) -> impl Iterator<Item = Term> + use<> {
        let term = |[operand, addend]: [Value; 2]| match self.editor.loose(operand, FNeg) {
            Some([value]) => Term { value, negated: true, addend },
            None => Term { value: operand, negated: false, addend },
        };
        self.editor
            .loose(sum, FAdd)
            .filter(|_| self.editor.uses(sum) > 0)
            .map(|operands| orders(operands).map(term))
            .into_iter()
            .flatten()
    }

    /// `x + t * (y - x)` and `x * (1 - t) + y * t`.
    fn lerp(&mut self, sum: Value) {
        let editor = &self.editor;
        let Some(operands) = editor.loose(sum, FAdd).filter(|_| editor.func.width(sum) == Width::W32) else { return };
        let factors = |product| editor.sole(product, FMul).into_iter().flat_map(orders);
        let minuend = |difference, subtrahend| {
            let mut operands = editor.loose(difference, FAdd).into_iter().flat_map(orders);
            operands.find(|&[_, negated]| editor.loose(negated, FNeg) == Some([subtrahend])).map(|[minuend, _]| minuend)
        };
        let is_one = |value| editor.func.constant(value).is_some_and(|constant| constant.float() == 1.0);
        let found = orders(operands).into_iter().find_map(|[other, product]| {
            factors(product).find_map(|[y, t]| {
                let weighted = factors(other).find(|&[_, weight]| minuend(weight, t).is_some_and(is_one));
                let stepped = || minuend(y, other).filter(|_| editor.uses(y) == 1).map(|end| [other, end, t]);
                weighted.map(|[x, _]| [x, y, t]).or_else(stepped)
            })
        });
        if let Some(args) = found {
            self.editor.redefine(sum, FLerp, &args);
        }
    }

    fn constants(&self, [x, y]: [Value; 2], addend: Value) -> SmallVec<[Value; 3]> {
        [x, y, addend].into_iter().filter(|&operand| self.editor.func.constant(operand).is_some()).collect()
    }

    fn price(&self, factors: [Value; 2], addend: Value) -> u32 {
        self.constants(factors, addend).iter().map(|&constant| INSTRUCTION / self.takers[constant].max(1)).sum()
    }

    fn count(&mut self, sum: Value) {
        for term in self.terms(sum) {
            let Some(factors) = self.editor.loose(term.value, FMul) else { continue };
            self.constants(factors, term.addend).iter().for_each(|&constant| self.takers[constant] += 1);
            // A negation is one reader of the product, which counts when the last of its own readers has been seen.
            let [a, b] = self.editor.loose(sum, FAdd).expect("a sum");
            let operand = if a == term.addend { b } else { a };
            self.takers[operand] += 1;
            if term.negated && self.takers[operand] == self.editor.uses(operand) {
                self.takers[term.value] += 1;
            }
            self.only_added[term.value] = self.takers[term.value] == self.editor.uses(term.value);
        }
    }

    fn negate(&mut self, value: Value, next: Value) -> Value {
        if let Some(constant) = self.editor.func.constant(value) {
            return self.editor.constant(FNeg.eval(constant.width, &[constant]));
        }
        self.editor.loose(value, FNeg).map_or_else(|| self.editor.insert(next, FNeg, &[value]), |[inner]| inner)
    }

    fn fuse(&mut self, sum: Value) -> bool {
        let products = self.terms(sum).filter_map(|term| {
            let factors = self.editor.loose(term.value, FMul).filter(|_| self.only_added[term.value])?;
            Some((term, factors, self.price(factors, term.addend))).filter(|choice| choice.2 <= INSTRUCTION)
        });
        let best = products.min_by_key(|&(term, _, price)| (self.editor.uses(term.value) > 1, price));
        let Some((term, [x, y], _)) = best else { return false };
        let x = if term.negated { self.negate(x, sum) } else { x };
        self.editor.redefine(sum, FFma, &[x, y, term.addend]);
        true
    }

    /// A negation is free only as an operand of arithmetic. For any other reader, the op before it negates its own.
    fn absorb_negations(&mut self, reader: Value) {
        if self.editor.func.alu(reader).is_some_and(|(op, _)| op != FSat) {
            return;
        }
        for index in 0..self.editor.func.args(reader).len() {
            let negation = self.editor.func.args(reader)[index];
            let Some([inner]) = self.editor.loose(negation, FNeg) else { continue };
            let is_loose = self.editor.uses(inner) == 1 && !self.editor.func[inner].exact;
            let Some((op @ (FAdd | FMul | FFma), args)) = self.editor.func.alu(inner).filter(|_| is_loose) else {
                continue;
            };
            let mut args = SmallVec::<[Value; 3]>::from_slice(args);
            for operand in [0, args.len() - 1].into_iter().take(if op == FMul { 1 } else { 2 }) {
                args[operand] = self.negate(args[operand], negation);
            }
            self.editor.redefine(negation, op, &args);
        }
    }

    /// The fused ops that `value` is a chain of, last first, and then the product that the chain starts with.
    fn chain(&self, mut value: Value, block_start: u32) -> Option<SmallVec<[Value; MAX_CHAIN]>> {
        let mut chain = SmallVec::new();
        while chain.len() < MAX_CHAIN && self.editor.position(value) >= block_start && !self.editor.has_moved(value) {
            chain.push(value);
            match self.editor.sole(value, FFma) {
                Some([_, _, addend]) => value = addend,
                None => return self.editor.sole::<2>(value, FMul).filter(|_| chain.len() > 1).map(|_| chain),
            }
        }
        None
    }

    /// Turns `(a * b + c * d) + e` into `a * b + (c * d + e)`, in which both products fuse.
    fn lengthen_chain(&mut self, sum: Value, block_start: u32) {
        let found = self.terms(sum).filter_map(|term| {
            let is_shared =
                self.editor.func.args(sum).iter().any(|&arg| arg != term.addend && self.editor.uses(arg) > 1);
            Some((term, self.chain(term.value, block_start).filter(|_| !is_shared)?))
        });
        let Some((term, chain)) = found.max_by_key(|(term, _)| self.editor.position(term.value)) else { return };
        let first = chain[chain.len() - 1];
        let [x, y] = self.editor.loose(first, FMul).expect("a chain starts with a product");
        if self.price([x, y], term.addend) > INSTRUCTION {
            return;
        }
        let addend = if term.negated { self.negate(term.addend, sum) } else { term.addend };
        if self.editor.position(addend) >= self.editor.position(first) {
            chain.iter().rev().for_each(|&link| self.editor.sink(link, sum));
        }
        self.editor.redefine(first, FFma, &[x, y, addend]);
        match self.editor.loose::<3>(term.value, FFma).filter(|_| !term.negated) {
            Some(args) => self.editor.redefine(sum, FFma, &args),
            None => self.editor.redefine(sum, FNeg, &[term.value]),
        }
    }
}
