//! Bitwise ops, shifts and bit fields. The bitwise rules serve booleans too.

use super::super::pattern::rules;
use super::{count, ones};
use crate::Width::{W1, W32};

rules! {
    names ([x, y, z, p, a, b, c], from, to);

    (And x 0) => 0;
    (And x [-1]) => x;
    ([Or Xor] x 0) => x;
    (Or x [-1]) => [-1];
    (Xor x [-1]) => (Not x);
    (Xor x x) => 0;
    (And x (Not x)) => 0;
    ([Or Xor] x (Not x)) => [-1];
    (Not (Not x)) => x;
    (Not (And (Not x) (Not y))) => (Or x y);
    (Not (Or (Not x) (Not y))) => (And x y);
    (And (And x a) b) => (And x (And a b));
    (Or (Or x a) b) => (Or x (Or a b));
    (Xor (Xor x a) b) => (Xor x (Xor a b));
    (And x (And x y)) => (And x y);
    (Or x (Or x y)) => (Or x y);
    (And x (Or x y)) => x;
    (Or x (And x y)) => x;
    (Xor x (Xor x y)) => y;
    (Or x (And (Not x) y)) => (Or x y);
    (And x (Or (Not x) y)) => (And x y);
    (Or (And x a) (And x b)) => (And x (Or a b));
    (And ([Or Xor] x a) b) => (And x b) if a.bits & b.bits == 0;
    (And (Or x a) b) => b if a.bits & b.bits == b.bits;
    (And (IAdd x a) b) => (And x b) if a.bits.trailing_zeros() + b.bits.leading_zeros() >= 64;
    (And (UShr x a) b) => (UShr x a) if to.mask() >> count(a, to) & !b.bits == 0;
    (And (Shl x a) b) => (Shl x a) if to.mask() << count(a, to) & to.mask() & !b.bits == 0;
    (And (IShr x a) b) => (UShr x a) if to.mask() >> count(a, to) == b.bits;
    (And (IConvert p) 1) => (UConvert p) if p.width == W1;

    ([Shl UShr IShr] x a) => x if count(a, to) == 0;
    ([Shl UShr IShr] 0 x) => 0;
    ([Shl UShr IShr] x (And y a)) => (_ x y) if to >= W32 && count(a, to) + 1 == to.bits().into();
    (Shl (Shl x a) b) => (Shl x {count(a, to) + count(b, to)}) if count(a, to) + count(b, to) < to.bits().into();
    (UShr (UShr x a) b) => (UShr x {count(a, to) + count(b, to)}) if count(a, to) + count(b, to) < to.bits().into();
    (IShr (IShr x a) b) => (IShr x {(count(a, to) + count(b, to)).min(u64::from(to.bits()) - 1)});
    (Shl (Shl x a) b) => 0 if count(a, to) + count(b, to) >= to.bits().into();
    (UShr (UShr x a) b) => 0 if count(a, to) + count(b, to) >= to.bits().into();
    (UShr (Shl x a) a) => (And x (UShr [-1] a));
    (Shl ([UShr IShr] x a) a) => (And x (Shl [-1] a));
    (UShr (And x a) b) => (UShr x b) if (!a.bits & to.mask()) >> count(b, to) == 0;
    (Shl (And x a) b) => (Shl x b) if !a.bits << count(b, to) & to.mask() == 0;

    ([UBitExtract IBitExtract] x y 0) => 0;
    ([UBitExtract IBitExtract] x y a) => x if a.bits >= 32;
    (UBitExtract x y a) => (And (UShr x y) {ones(a.bits)}) if a.bits < 32;
    (IBitExtract x a b) => (IShr x a) if count(a, to) + b.bits >= 32 && b.bits < 32 && b.bits > 0;
    (IBitExtract x a b) => (IShr (Shl x {32 - count(a, to) - b.bits}) {32 - b.bits}) if b.bits > 0 && count(a, to) + b.bits < 32;
    (BitInsert x y z 0) => x;
    (BitInsert x y z a) => y if a.bits >= 32;
    (BitInsert 0 y z a) => (Shl (And y {ones(a.bits)}) z) if a.bits < 32;
    (BitInsert x c a b) => (Or (And x {!(ones(b.bits) << count(a, to))}) (Shl (And c {ones(b.bits)}) a)) if b.bits < 32;
    (BitReverse (BitReverse x)) => x;
}
