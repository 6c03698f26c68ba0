//! Saves float multiplications by regrouping, where the instructions are not exact. Works in place.
//!
//! Scaling a vector twice becomes scaling it once, by the product. A factor that the terms of a sum share, as in the
//! dot product of a normalized vector, moves out of the sum.

use crate::edit::{Editor, orders};
use hashbrown::HashMap;
use smallvec::SmallVec;
use tepui_ir::AluOp::{FAdd, FLerp, FMul, FNeg};
use tepui_ir::{AluOp, Func, Motion, Value, Width};

/// How many multiplications deep a factor is looked for.
const DEPTH: u32 = 3;

pub(crate) fn factor_products(func: &mut Func) {
    let body = func.body.clone();
    let mut editor = Editor::new(func);
    let mut rest = &body[..];
    while !rest.is_empty() {
        let end = rest.iter().position(|&value| editor.func[value].op.motion() == Motion::Structure);
        let (block, after) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
        block.iter().for_each(|&value| factor_sum(&mut editor, value));
        share_scales(&mut editor, block);
        rest = after;
    }
    editor.finish();
}

/// A product in another order could leave the range of a half.
fn has_range(editor: &Editor, value: Value) -> bool {
    editor.func.width(value) > Width::W16 && editor.uses(value) > 0
}

/// The factors of a product that nothing else reads, each with the number of multiplications above it.
fn list_factors(editor: &Editor, value: Value, level: u32, found: &mut SmallVec<[(Value, u32); 8]>) {
    if let Some([inner]) = editor.sole(value, FNeg) {
        list_factors(editor, inner, level, found);
    } else if let Some(operands) = editor.sole::<2>(value, FMul).filter(|_| level < DEPTH) {
        for operand in operands {
            found.extend((editor.uses(operand) > 1).then_some((operand, level + 1)));
            list_factors(editor, operand, level + 1, found);
        }
    }
}

/// The product without one of the factors that [`list_factors`] found, made in front of `next`.
fn without(editor: &mut Editor, product: Value, factor: Value, level: u32, next: Value) -> Option<Value> {
    if let Some([inner]) = editor.sole(product, FNeg) {
        let rest = without(editor, inner, factor, level, next)?;
        return Some(editor.insert(next, FNeg, &[rest]));
    }
    let [x, y] = editor.sole(product, FMul).filter(|_| level < DEPTH)?;
    if x == factor || y == factor {
        return Some(if x == factor { y } else { x });
    }
    [(x, y), (y, x)].into_iter().find_map(|(inside, other)| {
        let rest = without(editor, inside, factor, level + 1, next)?;
        Some(editor.insert(next, FMul, &[rest, other]))
    })
}

/// An addition or a blend: its op, its two terms and its last operand.
fn as_sum(editor: &Editor, value: Value) -> Option<(AluOp, [Value; 2], Value)> {
    let (op, args) = editor.func.alu(value)?;
    let is_sum = matches!(op, FAdd | FLerp) && !editor.func[value].exact && has_range(editor, value);
    is_sum.then(|| (op, [args[0], args[1]], args[args.len() - 1]))
}

fn factor_sum(editor: &mut Editor, mut sum: Value) {
    while let Some((op, terms, weight)) = as_sum(editor, sum) {
        let [first, second] = terms.map(|term| {
            let mut found = SmallVec::new();
            list_factors(editor, term, 0, &mut found);
            found
        });
        // Fused, `a * r + b * r` is as short as `(a + b) * r`.
        let pays = |&&(factor, level): &&(Value, u32)| {
            second.iter().any(|other| other.0 == factor && (other.1 + level > 2 || op == FLerp))
        };
        let Some(&(factor, _)) = first.iter().find(pays) else { return };
        let rests = terms.map(|term| without(editor, term, factor, 0, sum).expect("the term has the factor"));
        let inner = editor.insert(sum, op, &[rests[0], rests[1], weight][..op.arity()]);
        editor.redefine(sum, FMul, &[inner, factor]);
        sum = inner;
    }
}

/// The ways to read `value` as `(x * first) * second`.
fn scalings(editor: &Editor, value: Value) -> impl Iterator<Item = [Value; 3]> {
    let operands = editor.loose::<2>(value, FMul).filter(|_| has_range(editor, value));
    operands.into_iter().flat_map(orders).flat_map(move |[inner, second]| {
        editor.sole(inner, FMul).into_iter().flat_map(orders).map(move |[x, first]| [x, first, second])
    })
}

fn share_scales(editor: &mut Editor, block: &[Value]) {
    let mut counts = HashMap::<[Value; 2], u32>::new();
    let mut candidates = SmallVec::<[Value; 32]>::new();
    for &value in block {
        for [_, first, second] in scalings(editor, value) {
            *counts.entry([first, second]).or_default() += 1;
            candidates.extend((candidates.last() != Some(&value)).then_some(value));
        }
    }
    // The products that have been made, and for each the scale that it has taken the place of.
    let (mut products, mut stands_for) = (HashMap::new(), HashMap::new());
    for value in candidates {
        let count = |&[_, first, second]: &[Value; 3]| {
            counts.get(&[*stands_for.get(&first).unwrap_or(&first), second]).copied()
        };
        let best = scalings(editor, value).max_by_key(count).filter(|scaling| count(scaling) > Some(1));
        let Some([x, first, second]) = best else { continue };
        let product = *products.entry([first, second]).or_insert_with(|| editor.insert(value, FMul, &[first, second]));
        stands_for.insert(product, second);
        editor.redefine(value, FMul, &[x, product]);
    }
}
