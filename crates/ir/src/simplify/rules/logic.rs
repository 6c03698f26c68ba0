//! Comparisons and selects. Float comparisons are never inverted, so that NaN keeps its way.

use super::super::pattern::rules;
use crate::Width::W1;

rules! {
    names ([x, y, z, p, a, b, c], from, to);

    ([IEq IGe UGe] x x) => 1;
    ([INe ILt ULt FLt] x x) => 0;
    (Not (IEq x y)) => (INe x y);
    (Not (INe x y)) => (IEq x y);
    (Not (ILt x y)) => (IGe x y);
    (Not (IGe x y)) => (ILt x y);
    (Not (ULt x y)) => (UGe x y);
    (Not (UGe x y)) => (ULt x y);
    (Not (FEq x y)) => (FNe x y);
    (Not (FNe x y)) => (FEq x y);
    (INe x y) => (Xor x y) if from == W1;
    (IEq x y) => (Xor x (Not y)) if from == W1;
    (ULt x 0) => 0;
    (UGe x 0) => 1;
    (ULt 0 x) => (INe x 0);
    (UGe 0 x) => (IEq x 0);
    (ULt x 1) => (IEq x 0);
    (UGe x 1) => (INe x 0);
    ([IEq INe] (IAdd x a) b) => (_ x (ISub b a));
    ([IEq INe] (Xor x a) b) => (_ x (Xor b a));
    ([IEq INe] (INeg x) a) => (_ x (INeg a));
    ([IEq INe] (IAbs x) 0) => (_ x 0);
    ([IEq INe] (And (UShr x a) 1) 0) => (_ (And x (Shl 1 a)) 0);
    (IEq (And x a) a) => (INe (And x a) 0) if a.bits.is_power_of_two();
    (INe (And x a) a) => (IEq (And x a) 0) if a.bits.is_power_of_two();
    ([IEq INe ILt IGe ULt UGe] (UConvert p) a) => (Select p (_ 1 a) (_ 0 a)) if p.width == W1;
    ([IEq INe ILt IGe ULt UGe] (IConvert p) a) => (Select p (_ [-1] a) (_ 0 a)) if p.width == W1;
    ([ILt IGe] a (UConvert p)) => (Select p (_ a 1) (_ a 0)) if p.width == W1;
    ([IEq INe ILt IGe ULt UGe FEq FNe FLt FGe] (Select p a b) c) => (Select p (_ a c) (_ b c));
    ([ILt IGe ULt UGe FLt FGe] c (Select p a b)) => (Select p (_ c a) (_ c b));
    ([FEq FNe] (FNeg x) a) => (_ x (FNeg a));
    ([FEq FNe] (FAbs x) 0.0) => (_ x 0.0);
    ([FLt FGe] (FNeg x) (FNeg y)) => (_ y x);
    ([FLt FGe] (FNeg x) a) => (_ (FNeg a) x);
    ([FLt FGe] a (FNeg x)) => (_ x (FNeg a));
    (FLt (FAbs x) 0.0) => 0;
    (FGe 0.0 (FAbs x)) => (FEq x 0.0);
    (FLt 0.0 (FSat x)) => (FLt 0.0 x);

    (Select 1 x y) => x;
    (Select 0 x y) => y;
    (Select p x x) => x;
    (Select (Not p) x y) => (Select p y x);
    (Select p (Select p x y) z) => (Select p x z);
    (Select p x (Select p y z)) => (Select p x z);
    (Select p 1 x) => (Or p x) if to == W1;
    (Select p 0 x) => (And (Not p) x) if to == W1;
    (Select p x 1) => (Or (Not p) x) if to == W1;
    (Select p x 0) => (And p x) if to == W1;
    (Select p p x) => (Or p x);
    (Select p x p) => (And p x);
    // `||` tests the inverse of its first operand, which is a comparison of its own by then.
    (Select (UGe x y) z (ULt x y)) => (Or (ULt x y) z);
    (Select (ULt x y) z (UGe x y)) => (Or (UGe x y) z);
    (Select (IGe x y) z (ILt x y)) => (Or (ILt x y) z);
    (Select (ILt x y) z (IGe x y)) => (Or (IGe x y) z);
    (Select (INe x y) z (IEq x y)) => (Or (IEq x y) z);
    (Select (IEq x y) z (INe x y)) => (Or (INe x y) z);
    (Select p 1 0) => (UConvert p) if to != W1 && to.bits() < 64;
    (Select p [-1] 0) => (IConvert p) if to != W1 && to.bits() < 64;
    // Other spellings of a carry or a borrow.
    (Select (UGe x y) 0 1) => (UConvert (ULt x y)) if to.bits() == 32;
    (Select (ULt y z) (IAdd x 1) x) => (IAdd x (UConvert (ULt y z))) if to.bits() == 32;
    (Select (ULt y z) (IAdd x [-1]) x) => (ISub x (UConvert (ULt y z))) if to.bits() == 32;
    (ULt x (ISub x y)) => (ULt x y);
    // One word of a long sum or difference, which carries out of either of its two steps.
    (UConvert (Or (ULt x y) (ULt (IAdd x z) x))) => (Or (UConvert (ULt x y)) (UConvert (ULt (IAdd x z) x))) if to.bits() == 32;
    (UConvert (Or (ULt x y) (ULt (ISub x y) z))) => (Or (UConvert (ULt x y)) (UConvert (ULt (ISub x y) z))) if to.bits() == 32;
    (Select (IEq x y) x y) => y;
    (Select (IEq x y) y x) => x;
    (Select (INe x y) x y) => x;
    (Select (INe x y) y x) => y;
    (Select (ILt x y) x y) => (IMin x y);
    (Select (ILt x y) y x) => (IMax x y);
    (Select (IGe x y) x y) => (IMax x y);
    (Select (IGe x y) y x) => (IMin x y);
    (Select (ULt x y) x y) => (UMin x y);
    (Select (ULt x y) y x) => (UMax x y);
    (Select (UGe x y) x y) => (UMax x y);
    (Select (UGe x y) y x) => (UMin x y);
    (Select (ILt x 0) (INeg x) x) => (IAbs x);
    (Select (FLt x y) x y) ~> (FMin x y);
    (Select (FLt x y) y x) ~> (FMax x y);
    (Select (FGe x y) x y) ~> (FMax x y);
    (Select (FGe x y) y x) ~> (FMin x y);
    (Select (FLt x 0.0) (FNeg x) x) ~> (FAbs x);
    (Select (FGe x 0.0) x (FNeg x)) ~> (FAbs x);

    // An op on a choice of constants is a choice of constants.
    ([IAdd IMul And Shl FAdd FMul] (Select p a b) c) => (Select p (_ a c) (_ b c));
    ([FNeg FAbs FSat INeg UToF IToF FToU FToI FConvert] (Select p a b)) => (Select p (_ a) (_ b));
    ([UToF IToF] (UConvert p)) => (Select p 1.0 0.0) if p.width == W1;
    (INeg (UConvert p)) => (IConvert p) if p.width == W1;
    (INeg (IConvert p)) => (UConvert p) if p.width == W1;
}
