//! Chains of conversions, and values that are put together from halves.

use super::super::pattern::rules;
use super::count;
use crate::Width::{self, W8, W16, W32, W64};

/// Hardware takes two steps between 64 bits and less than 16.
fn is_one_step(from: Width, to: Width) -> bool {
    from.min(to) > W8 || from.max(to) < W64
}

fn is_half(half: Width, whole: Width) -> bool {
    half.bits() * 2 == whole.bits()
}

rules! {
    names ([x, y, z, p, a, b, c], from, to);

    (IConvert x) => (UConvert x) if to < from;
    (UConvert (UConvert x)) => (UConvert x) if (to <= from || x.width <= from) && is_one_step(x.width, to);
    (UConvert (UConvert x)) => (And x {from.mask()}) if x.width == to && to < W64;
    (UConvert (IConvert x)) => (IConvert x) if to <= from && is_one_step(x.width, to);
    (IConvert ([UConvert IConvert] x)) => (_ x) if x.width < from && is_one_step(x.width, to);
    (UConvert (And x a)) => (UConvert x) if to < from && !a.bits & to.mask() == 0;
    (And (UConvert x) a) => (UConvert x) if !a.bits & x.width.mask() == 0;
    (UConvert ([IAdd ISub IMul And Or Xor] (UConvert x) (UConvert y))) => (_ x y)
        if x.width == to && y.width == to && to < from && to > W8;
    (UConvert ([IAdd ISub IMul And Or Xor] (IConvert x) (IConvert y))) => (_ x y)
        if x.width == to && y.width == to && to < from && to > W8;
    (UConvert ([IAdd IMul And] (UConvert x) a)) => (_ x (UConvert a)) if x.width == to && to == W32 && from == W64;
    ([IEq INe ULt UGe] (UConvert x) (UConvert y)) => (_ x y) if x.width == y.width && x.width < from && x.width > W8;
    ([IEq INe ILt IGe] (IConvert x) (IConvert y)) => (_ x y) if x.width == y.width && x.width < from && x.width > W8;

    (UConvert (Pack x y)) => (UConvert x) if to <= x.width;
    (UnpackHigh (Pack x y)) => y;
    (UnpackHigh (UConvert x)) => 0 if x.width <= to;
    (UnpackHigh (IConvert x)) => (IShr x {u64::from(to.bits()) - 1}) if x.width == to;
    (UConvert ([UShr IShr] x a)) => (UnpackHigh x) if is_half(to, from) && count(a, from) == to.bits().into();
    (Pack (UConvert x) (UnpackHigh x)) => x if x.width == to;
    (Pack x 0) => (UConvert x);
    ([Or IAdd] (UConvert x) (Shl (UConvert y) a)) => (Pack x y)
        if is_half(x.width, to) && y.width == x.width && to > W16 && count(a, to) == x.width.bits().into();

    (FConvert (FConvert x)) ~> x if x.width == to && to < from;
    (FToI (FTrunc x)) => (FToI x);
    (FToU ([FTrunc FFloor] x)) => (FToU x);
    (FConvert ([FAdd FMul FMin FMax] (FConvert x) (FConvert y))) ~> (_ x y)
        if x.width == to && y.width == to && to < from;
}
