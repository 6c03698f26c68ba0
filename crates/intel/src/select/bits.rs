//! Logic, shifts and bit fields.

use super::Selector;
use super::arithmetic::{operand_type, result_type};
use super::uses::Takes;
use super::val::Val;
use tepui_ir::AluOp::{self, *};
use tepui_ir::{Value, Width};
use tepui_isa::{Opcode, Type};

impl Selector<'_> {
    pub fn bits(&mut self, value: Value, op: AluOp, args: &[Value]) -> Val {
        if let Some(field) = self.aligned_field(value, op, args) {
            return field;
        }
        match op {
            Not => self.operand(value, op, 0).inverted(),
            Shl => self.shift(value, op, Opcode::Shl),
            UShr => self.shift(value, op, Opcode::Shr),
            IShr => self.shift(value, op, Opcode::Asr),
            BitCount => self.unary(value, op, Opcode::Cbit),
            BitReverse => self.unary(value, op, Opcode::Bfrev),
            FindLsb => self.unary(value, op, Opcode::Fbl),
            UFindMsb => {
                let x = self.operand(value, op, 0);
                let leading_zeros = self.compute(Opcode::Lzd, Type::UD, &[x]);
                self.binary(value, IAdd, leading_zeros.typed(Type::D).negated(), Val::imm(Type::D, 31))
            }
            // `fbh` counts from the top, and gives -1 for no bit, which the `xor` makes -32.
            IFindMsb => {
                let x = self.operand(value, op, 0);
                let from_top = self.compute(Opcode::Fbh, Type::UD, &[x]);
                let from_bottom = self.compute(Opcode::Xor, Type::UD, &[from_top, Val::dword(31)]);
                self.binary(value, IMax, from_bottom.typed(Type::D), Val::imm(Type::D, u64::MAX))
            }
            UBitExtract | IBitExtract => {
                let [x, offset, count] = self.operands(value, op);
                self.ternary(value, Opcode::Bfe, [count, offset, x])
            }
            BitInsert => {
                let [base, insert, offset, count] = self.operands(value, op);
                let mask = match (count.bits(), offset.bits()) {
                    (Some(count), Some(offset)) => Val::dword(((1u32 << (count % 32)) - 1) << (offset % 32)),
                    _ => {
                        let count = self.in_register(count);
                        self.compute(Opcode::Bfi1, Type::UD, &[count, offset])
                    }
                };
                self.ternary(value, Opcode::Bfi2, [mask, insert, base])
            }
            _ => {
                let [a, b] = self.operands(value, op);
                self.binary(value, op, a, b)
            }
        }
    }

    /// The operand and the count, if `value` joins two shifts that nothing else reads into a rotation to the left.
    fn rotation(&self, value: Value) -> Option<(Value, u64)> {
        let (Or | Xor, &[a, b]) = self.func.alu(value)? else { return None };
        let shift = |wanted: AluOp| {
            let sole = [a, b].into_iter().filter(|&it| self.uses[it].count == 1);
            let (_, args) = sole.filter_map(|it| self.func.alu(it)).find(|it| it.0 == wanted)?;
            Some((args[0], self.func.constant(args[1])?.bits % 32))
        };
        let (left, right) = (shift(Shl)?, shift(UShr)?);
        (left.0 == right.0 && left.1 + right.1 == 32 && self.func.width(value) == Width::W32).then_some(left)
    }

    /// If `value` is a rotation, or one of its shifts.
    pub fn rotate(&mut self, value: Value, op: AluOp) -> Option<Val> {
        if !self.target().has_opcode(Opcode::Rol) || !self.job.options.optimize {
            return None;
        } else if matches!(op, Shl | UShr) {
            return self.rotation(self.func.body[self.uses[value].last as usize]).map(|_| Val::DEFERRED);
        }
        let (x, count) = self.rotation(value)?;
        let x = self.read(x, Type::UD, Takes::STRIDE);
        let sources = [self.in_register(x), Val::dword(count as u32)];
        Some(self.finish(value, Opcode::Rol, Type::UD, &sources).0)
    }

    /// A byte or a word of a dword, which a reader can take from where it lies.
    fn aligned_field(&mut self, value: Value, op: AluOp, args: &[Value]) -> Option<Val> {
        let constant = |index: usize| self.func.constant(*args.get(index)?).map(|scalar| scalar.bits);
        let (offset, count) = match op {
            And => (0, constant(1).filter(|mask| matches!(mask, 0xff | 0xffff))?.count_ones().into()),
            UShr | IShr => constant(1).map(|shift| (shift % 32, 32 - shift % 32))?,
            UBitExtract | IBitExtract => (constant(1)?, constant(2)?),
            _ => return None,
        };
        let is_aligned = matches!(count, 8 | 16) && offset % count == 0 && offset < 32;
        let pays = args.len() == 3 || self.uses[value].takes.includes(Takes::EXTENSION);
        (self.func.width(value) == Width::W32 && is_aligned && pays).then(|| {
            self.raw(args[0]).field(offset as u32 / 8, Type::int(count as u32 / 8, matches!(op, IShr | IBitExtract)))
        })
    }

    /// The hardware takes counts modulo 32, or 64 for 64 bits, but never modulo 8 or 16.
    fn shift(&mut self, value: Value, op: AluOp, opcode: Opcode) -> Val {
        let width = self.func.width(value);
        let [x, count] = self.operands(value, op);
        let largest = u64::from(width.bits() - 1);
        let narrow = width < Width::W32;
        let count = match count.bits() {
            Some(bits) => Val::imm(if narrow { Type::UW } else { Type::UD }, bits & largest),
            None if narrow => {
                let low = count.typed(Type::int(count.ty.size().min(2), false));
                self.compute(Opcode::And, Type::UW, &[low, Val::imm(Type::UW, largest)])
            }
            None if x.ty.size() < 4 && count.ty.size() < 4 || width == Width::W64 && count.ty.size() == 1 => {
                self.compute(Opcode::Mov, Type::UD, &[count])
            }
            None => count.typed(Type::int(count.ty.size(), false)),
        };
        let sources = [self.in_register(x), self.as_second(count)];
        self.finish(value, opcode, result_type(operand_type(op, width)), &sources).0
    }
}
