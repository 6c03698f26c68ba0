//! Integer arithmetic.

use super::super::pattern::rules;
use super::count;
use crate::Width::W32;

/// A multiplier of 16 bits takes one instruction where a wider one takes several.
fn is_short(factor: u64) -> bool {
    factor <= 0xffff
}

rules! {
    names ([x, y, z, p, a, b, c], from, to);

    ([IAdd ISub] x 0) => x;
    (IAdd (IAdd x a) b) => (IAdd x (IAdd a b));
    (IAdd (ISub a x) b) => (ISub (IAdd a b) x);
    (IAdd (ISub x y) y) => x;
    (IAdd x (INeg y)) => (ISub x y);
    (IAdd (Not x) 1) => (INeg x);
    (ISub x x) => 0;
    (ISub 0 x) => (INeg x);
    (ISub x a) => (IAdd x (INeg a));
    (ISub x (INeg y)) => (IAdd x y);
    (ISub (IAdd x y) y) => x;
    (ISub (IAdd y x) y) => x;
    (ISub x (IAdd x y)) => (INeg y);
    (ISub x (ISub x y)) => y;
    (ISub a (IAdd x b)) => (ISub (ISub a b) x);
    (ISub (IAdd x a) (IAdd x b)) => (ISub a b);
    (INeg (INeg x)) => x;
    (INeg (ISub x y)) => (ISub y x);
    (IAbs ([INeg IAbs] x)) => (IAbs x);

    ([IMul UMulHigh IMulHigh] x 0) => 0;
    (UMulHigh x 1) => 0;
    (IMul x [-1]) => (INeg x);
    (IMul x a) => (Shl x {a.bits.ilog2().into()}) if a.bits.is_power_of_two();
    (IMul (IMul x a) b) => (IMul x (IMul a b)) if is_short(a.bits.wrapping_mul(b.bits)) || !is_short(a.bits | b.bits);
    (IMul (Shl x a) b) => (IMul x (Shl b a)) if to <= W32 && is_short(b.bits << count(a, to));
    (IMul (INeg x) (INeg y)) => (IMul x y);
    (IMul x (UConvert p)) => (Select p x 0) if p.width.bits() == 1;
    (Shl (IMul x a) b) => (IMul x (Shl a b)) if to <= W32 && is_short(a.bits << count(b, to));

    ([UDiv IDiv] x 1) => x;
    ([UMod IRem] x 1) => 0;
    (IDiv x [-1]) => (INeg x);
    (UDiv x a) => (UShr x {a.bits.ilog2().into()}) if a.bits.is_power_of_two();
    (UMod x a) => (And x {a.bits - 1}) if a.bits.is_power_of_two();

    ([IMin IMax UMin UMax And Or] x x) => x;
    (UMin x 0) => 0;
    (UMax x 0) => x;
    (UMin x [-1]) => x;
    (IMax x (INeg x)) => (IAbs x);
    (IMin (IMin x a) b) => (IMin x (IMin a b));
    (IMax (IMax x a) b) => (IMax x (IMax a b));
    (UMin (UMin x a) b) => (UMin x (UMin a b));
    (UMax (UMax x a) b) => (UMax x (UMax a b));
}
