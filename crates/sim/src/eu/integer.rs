//! What each opcode computes on integers, and which bits of the result are undefined.
//!
//! Values are exact here. The destination's type truncates or saturates them afterwards.

use tepui_isa::{MathFn, Opcode, Type};

/// An integer, sign-extended along with its undefined bits.
#[derive(Clone, Copy, Default)]
pub struct Int {
    pub value: i128,
    pub unknown: i128,
}

/// The low bits of `value`, read as type `ty`.
#[inline]
pub fn wrap(value: i128, ty: Type) -> i128 {
    let (low, spare) = (value as u64, 64 - 8 * ty.size());
    if ty.is_signed() { ((low << spare) as i64 >> spare).into() } else { (low << spare >> spare).into() }
}

pub fn clamp(value: i128, ty: Type) -> i128 {
    let end = 1i128 << (8 * ty.size() - u32::from(ty.is_signed()));
    value.clamp(if ty.is_signed() { -end } else { 0 }, end - 1)
}

impl Int {
    fn map(self, change: impl Fn(i128) -> i128) -> Self {
        Self { value: change(self.value), unknown: change(self.unknown) }
    }

    /// Wholly undefined if `unknown` has any bit.
    fn tainted(self, unknown: i128) -> Self {
        Self { unknown: if unknown != 0 { -1 } else { self.unknown }, ..self }
    }

    /// A result in which each bit depends on the bits at and below it.
    pub fn carried(value: i128, unknown: i128) -> Self {
        Self { value, unknown: unknown | unknown.wrapping_neg() }
    }

    fn opaque(value: impl Into<i128>, unknown: i128) -> Self {
        Self { value: value.into(), unknown: 0 }.tainted(unknown)
    }

    pub fn not(self) -> Self {
        Self { value: !self.value, ..self }
    }

    fn and(self, other: Self) -> Self {
        let may_be_set = (self.value | self.unknown) & (other.value | other.unknown);
        Self { value: self.value & other.value, unknown: (self.unknown | other.unknown) & may_be_set }
    }

    fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }
}

/// The result of `op`, and what it leaves in the accumulator, if it is defined on integers.
/// `ty` is the type of the value operated on, and `wide` says that shifts have 64 bits. `mac` and `mach` get the accumulator as `c`.
#[inline]
pub fn evaluate(op: Opcode, [a, b, c]: [Int; 3], ty: Type, wide: bool) -> Option<(Int, Int)> {
    let unknown = a.unknown | b.unknown | c.unknown;
    let count_mask = if wide { 63 } else { 31 };
    let (count, count_unknown) = (b.value & count_mask, b.unknown & count_mask);
    let dword = a.value as u32;
    let result = match op {
        Opcode::Mov => a,
        Opcode::Not => a.not(),
        Opcode::And => a.and(b),
        Opcode::Or => a.or(b),
        Opcode::Xor => Int { value: a.value ^ b.value, unknown },
        Opcode::Shl => a.map(|bits| bits << count).tainted(count_unknown),
        Opcode::Asr => a.map(|bits| bits >> count).tainted(count_unknown),
        Opcode::Shr => a.map(|bits| (bits & ((2 << count_mask) - 1)) >> count).tainted(count_unknown),
        Opcode::Rol | Opcode::Ror => {
            let width = 8 * i128::from(ty.size());
            let left = if op == Opcode::Rol { count } else { -count } & (width - 1);
            let rotate = |bits: i128| ((bits & ((1 << width) - 1)) * ((1 << width) + 1)) >> (width - left);
            a.map(|bits| wrap(rotate(bits), ty)).tainted(count_unknown & (width - 1))
        }
        Opcode::Add => Int::carried(a.value + b.value, unknown),
        Opcode::Mul | Opcode::Mac => Int::carried(a.value.wrapping_mul(b.value).wrapping_add(c.value), unknown),
        Opcode::Mad => Int::carried(a.value + b.value.wrapping_mul(c.value), unknown),
        Opcode::Avg => Int::opaque((a.value + b.value + 1) >> 1, unknown),
        Opcode::Addc | Opcode::Subb => {
            let sum = Int::carried(if op == Opcode::Addc { a.value + b.value } else { a.value - b.value }, unknown);
            return Some((sum, sum.map(|bits| bits >> 32 & 1)));
        }
        Opcode::Mach => {
            // The `mul` before it left the product with the low word of source 1.
            let product = Int::opaque(a.value.wrapping_mul(b.value & !0xffff).wrapping_add(c.value), unknown);
            return Some((product.map(|bits| bits >> 32), product));
        }
        Opcode::Bfrev => a.map(|bits| (bits as u32).reverse_bits().into()),
        Opcode::Cbit => Int::opaque(dword.count_ones(), unknown),
        Opcode::Lzd => from_top(dword.leading_zeros(), a),
        Opcode::Fbh => {
            let differing = if ty.is_signed() && a.value < 0 { !dword } else { dword };
            from_top(if differing == 0 { u32::MAX } else { differing.leading_zeros() }, a)
        }
        Opcode::Fbl => {
            let looked_at = dword ^ dword.wrapping_sub(1);
            Int::opaque(if dword == 0 { u32::MAX } else { dword.trailing_zeros() }, unknown & i128::from(looked_at))
        }
        Opcode::Bfi1 => Int::opaque(((1 << (a.value & 31)) - 1i128) << (b.value & 31), unknown & 31),
        Opcode::Bfi2 => {
            let field = b.map(|bits| bits << (dword.trailing_zeros() % 32));
            field.and(a).or(c.and(a.not())).tainted(a.unknown)
        }
        Opcode::Bfe => {
            c.map(|bits| extract(bits, a.value & 31, b.value & 31, ty)).tainted((a.unknown | b.unknown) & 31)
        }
        _ => return None,
    };
    Some((result, result))
}

/// `dp4a`: `sum` plus the products of the four bytes of each factor, which are signed if its type is.
pub fn dot_product(sum: Int, factors: [(Int, Type); 2]) -> Int {
    let byte = |(int, ty): (Int, Type), index: u32| {
        wrap(int.value >> (8 * index), if ty.is_signed() { Type::B } else { Type::UB })
    };
    let products: i128 = (0..4).map(|index| byte(factors[0], index) * byte(factors[1], index)).sum();
    Int::opaque(sum.value + products, sum.unknown | factors[0].0.unknown | factors[1].0.unknown)
}

/// A count of leading bits, which looks no further than the first bit that differs.
fn from_top(count: u32, source: Int) -> Int {
    let looked_at = !u32::MAX.unbounded_shr(count.saturating_add(1));
    Int::opaque(count, source.unknown & i128::from(looked_at))
}

fn extract(bits: i128, width: i128, offset: i128, ty: Type) -> i128 {
    match width {
        0 => 0,
        _ if ty.is_signed() => bits >> offset << (128 - width) >> (128 - width),
        _ => bits >> offset & ((1 << width) - 1),
    }
}

/// The quotient or the remainder. Dividing by zero gives the end of the range on the numerator's side.
pub fn divide(function: MathFn, a: Int, b: Int, ty: Type) -> Int {
    let value = match function {
        _ if b.value == 0 => clamp(if a.value < 0 { i128::MIN } else { i128::MAX }, ty),
        MathFn::IntRem => a.value % b.value,
        _ => a.value / b.value,
    };
    Int::opaque(value, a.unknown | b.unknown)
}
