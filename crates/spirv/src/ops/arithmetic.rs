//! Arithmetic, logic and comparisons, component by component.

use super::components::Of;
use crate::binary::Operation;
use crate::error::Result;
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::AluOp::{self, *};
use tepui_ir::derived::{self, exactly};
use tepui_ir::{Builder, Derivative, Stage, Value, Width};

/// The instructions that are one op, and whether they take its operands in reverse.
fn binary_op(op: Op) -> Option<(AluOp, Of, bool)> {
    Some(match op {
        Op::IAdd => (IAdd, Of::Integers, false),
        Op::ISub => (ISub, Of::Integers, false),
        Op::IMul => (IMul, Of::Integers, false),
        Op::UDiv => (UDiv, Of::Integers, false),
        Op::SDiv => (IDiv, Of::Integers, false),
        Op::UMod => (UMod, Of::Integers, false),
        Op::SRem => (IRem, Of::Integers, false),
        Op::BitwiseAnd => (And, Of::Integers, false),
        Op::BitwiseOr => (Or, Of::Integers, false),
        Op::BitwiseXor => (Xor, Of::Integers, false),
        Op::IEqual => (IEq, Of::Integers, false),
        Op::INotEqual => (INe, Of::Integers, false),
        Op::ULessThan => (ULt, Of::Integers, false),
        Op::UGreaterThan => (ULt, Of::Integers, true),
        Op::UGreaterThanEqual => (UGe, Of::Integers, false),
        Op::ULessThanEqual => (UGe, Of::Integers, true),
        Op::SLessThan => (ILt, Of::Integers, false),
        Op::SGreaterThan => (ILt, Of::Integers, true),
        Op::SGreaterThanEqual => (IGe, Of::Integers, false),
        Op::SLessThanEqual => (IGe, Of::Integers, true),
        Op::FAdd => (FAdd, Of::Floats, false),
        Op::FMul => (FMul, Of::Floats, false),
        Op::FDiv => (FDiv, Of::Floats, false),
        Op::FOrdEqual => (FEq, Of::Floats, false),
        Op::FUnordNotEqual => (FNe, Of::Floats, false),
        Op::FOrdLessThan => (FLt, Of::Floats, false),
        Op::FOrdGreaterThan => (FLt, Of::Floats, true),
        Op::FOrdGreaterThanEqual => (FGe, Of::Floats, false),
        Op::FOrdLessThanEqual => (FGe, Of::Floats, true),
        Op::LogicalAnd => (And, Of::Bools, false),
        Op::LogicalOr => (Or, Of::Bools, false),
        Op::LogicalEqual => (IEq, Of::Bools, false),
        Op::LogicalNotEqual => (Xor, Of::Bools, false),
        _ => return None,
    })
}

/// The opposite of an ordered comparison, which NaN makes true.
fn unless(b: &mut Builder, op: AluOp, args: [Value; 2]) -> Value {
    exactly(b, |b| {
        let ordered = b.alu(op, args);
        b.alu(Not, [ordered])
    })
}

fn less_or_greater(b: &mut Builder, [x, y]: [Value; 2]) -> Value {
    let either = exactly(b, |b| [b.alu(FLt, [x, y]), b.alu(FLt, [y, x])]);
    b.alu(Or, either)
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, operation: Operation) -> Result {
        if let Some((op, of, is_reversed)) = binary_op(operation.op) {
            let [x, y] = self.alike(operation, of)?;
            return self.apply(operation, op, if is_reversed { [y, x] } else { [x, y] });
        }
        let o = operation;
        match operation.op {
            Op::SNegate => self.each_op::<1>(o, Of::Integers, INeg),
            Op::Not => self.each_op::<1>(o, Of::Integers, Not),
            Op::LogicalNot => self.each_op::<1>(o, Of::Bools, Not),
            Op::FNegate => self.each_op::<1>(o, Of::Floats, FNeg),
            Op::FmaKHR => {
                self.b.exact = true;
                self.each_op::<3>(o, Of::Floats, FFma)
            }
            Op::FSub => self.each(o, Of::Floats, |b, [x, y]| derived::fsub(b, x, y)),
            Op::FMod => self.each(o, Of::Floats, |b, [x, y]| derived::fmod(b, x, y)),
            Op::FRem => self.each(o, Of::Floats, |b, [x, y]| derived::frem(b, x, y)),
            Op::SMod => self.each(o, Of::Integers, |b, [x, y]| derived::imod(b, x, y)),
            Op::IsNan => self.each(o, Of::Floats, |b, [x]| derived::is_nan(b, x)),
            Op::IsInf => self.each(o, Of::Floats, |b, [x]| derived::is_infinite(b, x)),
            Op::FUnordLessThan => self.each(o, Of::Floats, |b, [x, y]| unless(b, FGe, [x, y])),
            Op::FUnordGreaterThan => self.each(o, Of::Floats, |b, [x, y]| unless(b, FGe, [y, x])),
            Op::FUnordLessThanEqual => self.each(o, Of::Floats, |b, [x, y]| unless(b, FLt, [y, x])),
            Op::FUnordGreaterThanEqual => self.each(o, Of::Floats, |b, [x, y]| unless(b, FLt, [x, y])),
            Op::FOrdNotEqual => self.each(o, Of::Floats, less_or_greater),
            Op::FUnordEqual => self.each(o, Of::Floats, |b, args| {
                let differ = less_or_greater(b, args);
                b.alu(Not, [differ])
            }),
            Op::QuantizeToF16 => {
                require!(self.floats(o.args.get(0)?)?.width == Width::W32, "the operand must have 32 bits");
                self.each(o, Of::Floats, |b, [x]| derived::quantize_to_half(b, x))
            }
            Op::Any | Op::All => {
                let ([x], op) = (self.alike(o, Of::Bools)?, if o.op == Op::Any { Or } else { And });
                let all = x[1..].iter().fold(x[0], |so_far, &next| self.b.alu(op, [so_far, next]));
                self.result(o, &[all])
            }
            _ => self.integer_arithmetic(o),
        }
    }

    fn integer_arithmetic(&mut self, o: Operation) -> Result {
        let function: fn(&mut Builder, [Value; 2]) -> (Value, Value) = match o.op {
            Op::ShiftLeftLogical => return self.shift(o, Shl),
            Op::ShiftRightLogical => return self.shift(o, UShr),
            Op::ShiftRightArithmetic => return self.shift(o, IShr),
            Op::BitCount => return self.count_bits(o, derived::bit_count),
            Op::BitReverse => return self.each(o, Of::Integers, |b, [x]| derived::bit_reverse(b, x)),
            Op::BitFieldSExtract | Op::BitFieldUExtract | Op::BitFieldInsert => return self.bit_field(o),
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                return self.integer_dot(o);
            }
            Op::IAddCarry => |b, [x, y]| derived::uadd_carry(b, x, y),
            Op::ISubBorrow => |b, [x, y]| derived::usub_borrow(b, x, y),
            Op::UMulExtended => |b, args| (b.alu(IMul, args), b.alu(UMulHigh, args)),
            Op::SMulExtended => |b, args| (b.alu(IMul, args), b.alu(IMulHigh, args)),
            _ => return Err(invalid!("this instruction cannot stand here, or lacks its capability")),
        };
        let both = self.pairs(o, Of::Integers, function)?;
        self.result(o, &both)
    }

    fn shift(&mut self, operation: Operation, op: AluOp) -> Result {
        let [x, count] = operation.args.first()?;
        let (x, count) = (self.integers(x)?, self.integers(count)?);
        require!(x.len() == count.len(), "the operands differ in length");
        let count = count.map(|index| self.b.convert(UConvert, Width::W32, count[index]));
        self.apply(operation, op, [x, count])
    }

    fn bit_field(&mut self, operation: Operation) -> Result {
        let inserts = operation.op == Op::BitFieldInsert;
        let [base, insert] =
            if inserts { self.alike(operation, Of::Integers)? } else { [self.integers(operation.args.get(0)?)?; 2] };
        let first = 1 + usize::from(inserts);
        let (offset, count) = (self.word(operation.args.get(first)?)?, self.word(operation.args.get(first + 1)?)?);
        let results = base.map(|index| match inserts {
            true => derived::bit_insert(&mut self.b, base[index], insert[index], offset, count),
            false => {
                derived::bit_extract(&mut self.b, operation.op == Op::BitFieldSExtract, base[index], offset, count)
            }
        });
        self.result(operation, &results)
    }

    fn integer_dot(&mut self, operation: Operation) -> Result {
        let (vectors, ty) = (self.alike::<2>(operation, Of::Integers)?, self.module.type_id(operation.result_type)?);
        let (width, is_packed) = (self.module[ty].width, vectors[0].len() == 1);
        require!(
            self.module[ty].scalars == 1 && !self.module[ty].is_aggregate() && width != Width::W1,
            "the result must be an integer"
        );
        require!(!is_packed || vectors[0].width == Width::W32, "four packed bytes have 32 bits");
        let is_unsigned = matches!(operation.op, Op::UDot | Op::UDotAccSat);
        let is_signed = [!is_unsigned, matches!(operation.op, Op::SDot | Op::SDotAccSat)];
        let mut sum = self.b.constant(width, 0);
        for index in 0..if is_packed { 4 } else { vectors[0].len() } {
            let factors = [0, 1].map(|side| {
                let x = if is_packed {
                    derived::unpack_bits(&mut self.b, vectors[side][0], Width::W8, index as u32)
                } else {
                    vectors[side][index]
                };
                self.b.convert(if is_signed[side] { IConvert } else { UConvert }, width, x)
            });
            let product = self.b.alu(IMul, factors);
            sum = self.b.alu(IAdd, [sum, product]);
        }
        if matches!(operation.op, Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat) {
            let accumulator = self.operand_of(operation.args.get(2)?, ty)?;
            let add = if is_unsigned { derived::uadd_saturate } else { derived::iadd_saturate };
            sum = add(&mut self.b, sum, self.scalars[accumulator.first as usize]);
        }
        self.result(operation, &[sum])
    }

    pub(super) fn derivative(&mut self, operation: Operation) -> Result {
        self.require_stage(Stage::Fragment)?;
        let ([x], op, b) = (self.alike(operation, Of::ShortFloats)?, operation.op, &mut self.b);
        let fine = matches!(op, Op::DPdxFine | Op::DPdyFine | Op::FwidthFine);
        let along = |b: &mut Builder, vertical, x| {
            b.emit(tepui_ir::Op::Derivative(Derivative { vertical, fine }), Width::W32, &[x])
        };
        let results = x.map(|index| {
            let wide = b.convert(FConvert, Width::W32, x[index]);
            let result = if matches!(op, Op::Fwidth | Op::FwidthFine | Op::FwidthCoarse) {
                let slopes = [false, true].map(|vertical| along(b, vertical, wide));
                let magnitudes = slopes.map(|slope| b.alu(FAbs, [slope]));
                b.alu(FAdd, magnitudes)
            } else {
                along(b, matches!(op, Op::DPdy | Op::DPdyFine | Op::DPdyCoarse), wide)
            };
            b.convert(FConvert, x.width, result)
        });
        self.result(operation, &results)
    }
}
