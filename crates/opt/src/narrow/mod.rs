//! For targets without 64-bit types: computes doubles as 64-bit integers, and those as pairs of 32-bit ones.
//!
//! What is left of 64 bits is only moved: it is loaded, is an address or an atomic's operand, or is taken apart.

mod doubles;
mod format;
mod pairs;
mod subgroup;
mod term;

use crate::remove_dead_code;
use tepui_ir::Width::{self, W64};
use tepui_ir::{AluOp, FloatControls, Func, Op, Value, rewrite};
use term::Term;

/// Whether [`narrow_to_32_bits`] takes `op` as it is. The rest must have been through [`crate::expand`].
pub fn is_narrowed_directly(op: AluOp, width: Width, from: Width) -> bool {
    use AluOp::*;
    width.max(from) == W64 && !matches!(op, UMulHigh | IMulHigh | FLerp | FFloor | FCeil | FTrunc | FRoundEven | FFract)
}

/// Results are rounded correctly, as `floats` says. Denormals are kept unless it says to flush them.
pub fn narrow_to_32_bits(func: &mut Func, floats: &FloatControls, optimize: bool) {
    if !func.body.iter().any(|&value| is_wide(func, value)) {
        return;
    }
    replace(func, optimize, subgroup::combines_lanes, |op, _, [x, ..]| subgroup::combine_lanes(op, x));
    replace(func, optimize, doubles::involves_floats, |op, width, args| doubles::compute(op, width, args, floats));
    replace(func, optimize, pairs::is_division, |op, _, [x, y, _]| pairs::divide(op, x, y));
    pairs::split_phis(func);
    replace(func, optimize, pairs::is_split, pairs::compute);
    remove_dead_code(func);
}

fn is_wide(func: &Func, value: Value) -> bool {
    func.width(value) == W64 || func.args(value).first().is_some_and(|&arg| func.width(arg) == W64)
}

/// Puts `formula` in the place of each instruction on 64 bits that `pick` takes.
fn replace<T>(
    func: &mut Func,
    optimize: bool,
    pick: fn(Op) -> Option<T>,
    formula: impl for<'a> Fn(T, Width, [Term<'a>; 3]) -> Term<'a>,
) {
    let picked = |func: &Func, value: Value| pick(func[value].op).filter(|_| is_wide(func, value));
    if func.body.iter().any(|&value| picked(func, value).is_some()) {
        *func = rewrite(func, optimize, |rewriter, value, args| {
            let (op, width) = (picked(rewriter.old, value)?, rewriter.old.width(value));
            rewriter.b.exact = true;
            Some(term::build(&mut rewriter.b, args, |args| formula(op, width, args).value))
        });
    }
}
