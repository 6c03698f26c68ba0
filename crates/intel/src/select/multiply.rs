//! Products of integers.

use super::Selector;
use super::emit::Lanes;
use super::val::{Home, Val};
use smallvec::SmallVec;
use tepui_ir::AluOp::{self, IMul, IMulHigh};
use tepui_ir::{Value, Width};
use tepui_isa::{Inst, Opcode, Reg, Type};

impl Selector<'_> {
    /// `factor` as a word, if it is known to fit in one: a product of two dwords takes twice as long.
    fn as_word(&mut self, factor: Value, val: Val) -> Option<Val> {
        match val.bits() {
            _ if val.ty.size() < 4 => Some(val),
            Some(bits) if bits <= 0xffff => Some(val.typed(Type::UW)),
            Some(bits) => i16::try_from(bits as i32).ok().map(|_| val.typed(Type::W)),
            None => (self.job.options.optimize && self.known(factor).fits_in(16)).then(|| val.typed(Type::UW)),
        }
    }

    pub fn multiply(&mut self, value: Value, args: &[Value]) -> Val {
        let [mut a, mut b] = self.operands(value, IMul);
        match self.func.width(value) {
            Width::W64 => {
                let dst = self.fresh(self.is_uniform(value), Type::UQ, 8);
                let is_small = [0, 1].map(|index| self.job.options.optimize && self.known(args[index]).fits_in(32));
                self.multiply_wide(self.lanes_of(dst), dst, [a, b], is_small);
                return dst;
            }
            Width::W32 => match self.as_word(args[1], b) {
                Some(word) => b = word,
                None => (a, b) = self.as_word(args[0], a).map_or((a, b), |word| (b, word)),
            },
            _ => {}
        }
        if b.ty.size() == 4 && !self.target().has_dword_multiply() {
            let dst = self.fresh(self.is_uniform(value), Type::UD, 4);
            self.multiply_by_words(self.lanes_of(dst), dst, [a, b]);
            return dst;
        }
        // The dword must come first, even if it is a constant.
        if a.ty.size() > b.ty.size() {
            a = self.in_register(a);
        }
        self.binary(value, IMul, a, b)
    }

    /// A product of dwords, from those of one and the words of the other. `dst` may be one of the factors.
    pub fn multiply_by_words(&mut self, lanes: Lanes, dst: Val, [a, b]: [Val; 2]) {
        let (a, b) = if a.is_imm() { (b, a) } else { (a, b) };
        let (a, upper) = (a.typed(Type::UD), self.temporary(dst, Type::UD));
        self.emit_for(lanes, Opcode::Mul, upper, &[a, b.field(2, Type::UW)]);
        self.emit_for(lanes, Opcode::Mul, dst.typed(Type::UD), &[a, b.typed(Type::UW)]);
        // Words cannot be written more than eight bytes apart.
        let (sum, upper) = if dst.pitch > 8 {
            self.emit_for(lanes, Opcode::Shl, upper, &[upper, Val::dword(16)]);
            (dst.typed(Type::UD), upper)
        } else {
            (dst.field(2, Type::UW), upper.typed(Type::UW))
        };
        self.emit_for(lanes, Opcode::Add, sum, &[sum, upper]);
    }

    /// A 64-bit product. `dst` may be one of the factors. `is_small` says whose upper half is zero.
    pub fn multiply_wide(&mut self, lanes: Lanes, dst: Val, factors: [Val; 2], is_small: [bool; 2]) {
        let (a, b) = if factors[0].is_imm() { (1, 0) } else { (0, 1) };
        let half = |factor: usize, offset: u32| factors[factor].field(offset, Type::UD);
        let mut crossed = SmallVec::<[Val; 2]>::new();
        for (factor, sources) in [(a, [half(a, 4), half(b, 0)]), (b, [half(a, 0), half(b, 4)])] {
            if !is_small[factor] {
                let product = self.temporary(dst, Type::UD);
                self.emit_for(lanes, Opcode::Mul, product, &sources);
                crossed.push(product);
            }
        }
        self.emit_for(lanes, Opcode::Mul, dst.typed(Type::UQ), &[half(a, 0), half(b, 0)]);
        for product in crossed {
            self.emit_for(lanes, Opcode::Add, dst.field(4, Type::UD), &[dst.field(4, Type::UD), product]);
        }
    }

    /// The upper half of a 64-bit product, which is left where it lies.
    pub fn multiply_high(&mut self, value: Value, op: AluOp) -> Val {
        let [a, b] = self.operands(value, op);
        let (a, b) = if a.is_imm() { (b, a) } else { (a, b) };
        if !self.target().has_dword_multiply() {
            return self.multiply_in_accumulator(value, [a, b]);
        }
        let product = self.fresh(self.is_uniform(value), Type::int(8, op == IMulHigh), 8);
        self.emit(Opcode::Mul, product, &[a, b]);
        product.field(4, a.ty)
    }

    /// `mach` finishes the product that `mul` has begun with the low word (Tiger Lake manual, volume 2a, `mach`).
    fn multiply_in_accumulator(&mut self, value: Value, [a, b]: [Val; 2]) -> Val {
        let (dst, lanes) = self.beside_accumulator(self.is_uniform(value), a.ty);
        for lanes in lanes.slices(8) {
            let accumulator = Val::new(Home::Architecture(Reg::Acc(0)), a.ty, 4);
            self.emit_for(lanes, Opcode::Mul, accumulator, &[a, b.typed(Type::UW)]);
            self.emit_for(lanes, Opcode::Mach, dst, &[a, b]).with(|inst| Inst { acc_write: true, ..inst });
        }
        dst
    }

    /// A place whose lanes lie as the accumulator's do, so that a scalar takes the start of a register; and its lanes.
    pub fn beside_accumulator(&mut self, uniform: bool, ty: Type) -> (Val, Lanes) {
        let dst = if uniform { self.block(4, ty).spaced(0) } else { self.per_lane(ty, 4) };
        (dst, self.lanes_of(dst))
    }
}
