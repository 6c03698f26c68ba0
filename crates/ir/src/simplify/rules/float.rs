//! Float arithmetic. Dropping an op is inexact even where the number stays, as the op may flush a denormal.

use super::super::pattern::rules;
use crate::Width;
use crate::Width::W64;

/// Far enough from overflow and underflow to stand for two constants.
fn is_moderate(number: f64, width: Width) -> bool {
    let limit = if width == Width::W16 { 1e4 } else { 1e30 };
    (1.0 / limit..limit).contains(&number.abs())
}

rules! {
    names ([x, y, z, p, a, b, c], from, to);

    (FNeg (FNeg x)) => x;
    (FAbs ([FNeg FAbs] x)) => (FAbs x);
    (FAbs ([FSat FExp2] x)) => (_ x);
    (FAbs (FMul x x)) => (FMul x x);

    (FAdd x 0.0) ~> x;
    (FAdd x [-0.0]) ~> x;
    (FAdd x (FNeg x)) ~> 0.0;
    (FAdd (FAdd x a) b) ~> (FAdd x (FAdd a b)) if is_moderate(a.float(), to) && is_moderate(b.float(), to);
    (FAdd (FAdd x (FNeg y)) y) ~> x;
    (FAdd x (FNeg (FFloor x))) ~> (FFract x);
    (FAdd x (FNeg (FFract x))) ~> (FFloor x);

    (FMul x 0.0) ~> 0.0;
    (FMul x [-0.0]) ~> 0.0;
    (FMul x 1.0) ~> x;
    (FMul x [-1.0]) ~> (FNeg x);
    (FMul (FNeg x) (FNeg y)) => (FMul x y);
    (FMul (FAbs x) (FAbs x)) => (FMul x x);
    (FMul (FNeg x) a) => (FMul x (FNeg a));
    (FMul (FMul x a) b) ~> (FMul x (FMul a b)) if is_moderate(a.float() * b.float(), to);
    (FMul x (Select p 1.0 0.0)) ~> (Select p x 0.0);
    (FMul x (Select p 0.0 1.0)) ~> (Select p 0.0 x);
    (FMul (FSqrt x) (FSqrt x)) ~> (FAbs x);
    (FFma x 0.0 z) ~> z;
    (FFma x [-0.0] z) ~> z;
    (FFma x y 0.0) ~> (FMul x y);
    (FFma x y [-0.0]) ~> (FMul x y);
    (FFma x 1.0 z) => (FAdd x z);
    (FFma x [-1.0] z) => (FAdd (FNeg x) z);
    (FFma a b z) ~> (FAdd (FMul a b) z);
    (FFma (FNeg x) (FNeg y) z) => (FFma x y z);
    (FDiv 1.0 x) => (FRcp x);
    (FDiv x a) ~> (FMul x (FRcp a)) if is_moderate(a.float(), to) && (to != W64 || a.bits << 12 == 0);
    (FDiv x y) ~> (FMul x (FRcp y)) if to != W64;

    (FLerp x y 0.0) ~> x;
    (FLerp x y 1.0) ~> y;
    (FLerp x x z) ~> x;
    (FLerp 0.0 y z) ~> (FMul y z);
    (FLerp x 0.0 z) ~> (FAdd x (FMul (FNeg x) z));
    (FLerp x y (Select p 1.0 0.0)) ~> (Select p y x);
    (FLerp x y (Select p 0.0 1.0)) ~> (Select p x y);

    ([FMin FMax] x x) ~> x;
    (FMin (FMax x 0.0) 1.0) => (FSat x);
    (FMax (FMin x 1.0) 0.0) ~> (FSat x);
    (FMin (FMin x a) b) => (FMin x (FMin a b));
    (FMax (FMax x a) b) => (FMax x (FMax a b));
    (FMax x (FNeg x)) ~> (FAbs x);
    (FMax (FSat x) 0.0) => (FSat x);
    (FMin (FSat x) 1.0) => (FSat x);
    (FMin (FAbs x) 1.0) ~> (FSat (FAbs x));
    (FSat (FSat x)) => (FSat x);
    (FSat (FMax x 0.0)) => (FSat x);
    (FSat (FMin x 1.0)) ~> (FSat x);

    ([FFloor FCeil FTrunc FRoundEven] (FFloor x)) => (FFloor x);
    ([FFloor FCeil FTrunc FRoundEven] (IToF x)) => (IToF x);
    ([FFloor FCeil FTrunc FRoundEven] (UToF x)) => (UToF x);

    (FRcp (FRcp x)) ~> x;
    (FRcp (FSqrt x)) ~> (FRsq x);
    (FRcp (FRsq x)) ~> (FSqrt x);
    (FSqrt (FMul x x)) ~> (FAbs x);
    (FExp2 (FLog2 x)) ~> x;
    (FLog2 (FExp2 x)) ~> x;
    (FExp2 (FMul (FLog2 x) y)) ~> (FPow x y);
    (FPow x 0.0) ~> 1.0;
    (FPow x 1.0) ~> x;
    (FPow x 2.0) ~> (FMul x x);
    (FPow x 4.0) ~> (FMul (FMul x x) (FMul x x));
    (FPow x 0.5) ~> (FSqrt x);
    (FPow x [-1.0]) ~> (FRcp x);
    (FPow 2.0 x) ~> (FExp2 x);
    (FPow (FExp2 x) a) ~> (FExp2 (FMul x a));
}
