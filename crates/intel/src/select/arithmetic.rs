//! Arithmetic on floats and integers.

use super::Selector;
use super::emit::Emitted;
use super::uses::{Takes, is_deferred, masked_constant, operand_takes};
use super::val::{Home, Val, natural_size};
use crate::Error;
use crate::mir::Mir;
use alloc::format;
use smallvec::SmallVec;
use tepui_ir::AluOp::{self, *};
use tepui_ir::{Op, Scalar, Shape, Value, Width};
use tepui_isa::{CondMod, Detail, Inst, MathFn, Opcode, Type};

/// The type in which `op` reads operands of `width`.
pub fn operand_type(op: AluOp, width: Width) -> Type {
    let is_unsigned = matches!(
        op,
        UMulHigh
            | UDiv
            | UMod
            | UMin
            | UMax
            | And
            | Or
            | Xor
            | Not
            | UShr
            | BitCount
            | BitReverse
            | FindLsb
            | UFindMsb
            | UBitExtract
            | BitInsert
            | ULt
            | UGe
            | UConvert
            | UToF
            | Select
            | Pack
            | UnpackHigh
    );
    match width {
        Width::W1 => Type::D,
        _ if op.reads_floats() => Type::float(width.bytes()),
        _ => Type::int(width.bytes(), !is_unsigned),
    }
}

/// Bytes are computed as words, whose upper half then means nothing.
pub fn result_type(operands: Type) -> Type {
    if operands.size() == 1 { Type::int(2, operands.is_signed()) } else { operands }
}

/// The instruction of an op whose two operands may change places.
pub fn commutative_instruction(op: AluOp) -> Option<(Opcode, Option<CondMod>)> {
    Some(match op {
        IAdd | FAdd => (Opcode::Add, None),
        IMul | FMul => (Opcode::Mul, None),
        And => (Opcode::And, None),
        Or => (Opcode::Or, None),
        Xor => (Opcode::Xor, None),
        IMin | UMin | FMin => (Opcode::Sel, Some(CondMod::Lt)),
        IMax | UMax | FMax => (Opcode::Sel, Some(CondMod::Ge)),
        _ => return None,
    })
}

fn math_function(op: AluOp) -> Option<MathFn> {
    Some(match op {
        FRcp => MathFn::Inv,
        FSqrt => MathFn::Sqrt,
        FRsq => MathFn::Rsqrt,
        FExp2 => MathFn::Exp,
        FLog2 => MathFn::Log,
        FPow => MathFn::Pow,
        FSin => MathFn::Sin,
        FCos => MathFn::Cos,
        UDiv | IDiv => MathFn::IntQuot,
        UMod | IRem => MathFn::IntRem,
        _ => return None,
    })
}

impl Selector<'_> {
    pub fn operand(&mut self, value: Value, op: AluOp, index: usize) -> Val {
        let arg = self.func.args(value)[index];
        self.read(arg, operand_type(op, self.func.width(arg)), operand_takes(self.func, value, op, index))
    }

    pub fn operands<const N: usize>(&mut self, value: Value, op: AluOp) -> [Val; N] {
        core::array::from_fn(|index| self.operand(value, op, index))
    }

    pub fn arithmetic(&mut self, value: Value, op: AluOp, args: &[Value]) -> Result<Val, Error> {
        let (width, from) = (self.func.width(value), self.func.width(args[0]));
        let must_run = self.func[value].exact && op.is_approximate(width);
        let folded = self.folded(op, width, args).filter(|_| !must_run);
        if let Some(val) = folded.or_else(|| self.carry(value)).or_else(|| self.rotate(value, op)) {
            return Ok(val);
        } else if is_deferred(self.func, &self.uses, value) {
            return Ok(Val::DEFERRED);
        } else if !matches!(op, IMul | FConvertRtz | UConvert | IConvert) && tepui_opt::needs_expanding(op, width, from)
        {
            return Err(Error::Internal { pass: "selection", found: format!("`{}` was not lowered", op.name()) });
        }
        self.set_rounding_for(op, width);
        Ok(match op {
            FNeg | INeg => self.operand(value, op, 0).negated(),
            FAbs | IAbs => Val { abs: true, negate: false, ..self.operand(value, op, 0) },
            FSat => self.saturate(value, args[0]),
            FFloor => self.unary(value, op, Opcode::Rndd),
            FCeil => self.unary(value, op, Opcode::Rndu),
            FTrunc => self.unary(value, op, Opcode::Rndz),
            FRoundEven => self.unary(value, op, Opcode::Rnde),
            FFract => self.unary(value, op, Opcode::Frc),
            FFma | FLerp => {
                let [a, b, c] = self.operands(value, op);
                if op == FFma {
                    self.ternary(value, Opcode::Mad, [c, a, b])
                } else {
                    self.ternary(value, Opcode::Lrp, [c, b, a])
                }
            }
            ISub => {
                let [a, b] = self.operands(value, op);
                self.binary(value, IAdd, a, b.negated())
            }
            IMul => self.multiply(value, args),
            UMulHigh | IMulHigh => self.multiply_high(value, op),
            Select => self.select(value, args),
            IAdd | FAdd | FMul | IMin | IMax | UMin | UMax | FMin | FMax => {
                let [a, b] = self.operands(value, op);
                self.binary(value, op, a, b)
            }
            _ => match (math_function(op), op.shape()) {
                (Some(function), _) => self.math(value, op, function),
                (_, Shape::Compare) => self.compare_into_register(value, op),
                (_, Shape::Convert | Shape::Pack | Shape::Unpack) => self.convert(value, op, args),
                _ => self.bits(value, op, args),
            },
        })
    }

    /// The SIMD width is a constant only from here on.
    fn folded(&self, op: AluOp, width: Width, args: &[Value]) -> Option<Val> {
        let scalar = |&arg: &Value| Some(Scalar::new(self.func.width(arg), self.val(arg).bits()?));
        let operands: SmallVec<[_; 4]> = args.iter().map(scalar).collect::<Option<_>>()?;
        let bits = self.func.can_fold(op).then(|| op.eval(width, &operands))?.bits;
        Some(if width == Width::W1 {
            Val::imm(Type::D, bits.wrapping_neg())
        } else {
            Val::imm(Type::int(width.bytes(), false), bits)
        })
    }

    /// Computes `value` with one instruction.
    pub fn finish(&mut self, value: Value, op: Opcode, ty: Type, sources: &[Val]) -> (Val, Emitted<'_>) {
        let leaves_gaps = op != Opcode::Math && self.uses[value].takes.includes(Takes::DWORD_APART);
        let dst = self.result(value, ty, ty.size().max(if leaves_gaps { 4 } else { 0 }) as u8);
        (dst, self.emit(op, dst, sources))
    }

    pub fn unary(&mut self, value: Value, op: AluOp, opcode: Opcode) -> Val {
        let source = self.operand(value, op, 0);
        self.finish(value, opcode, result_type(source.ty), &[source]).0
    }

    /// Only the second of two sources can be an immediate, and of at most 32 bits. Not everywhere can it be a byte.
    pub fn as_second(&mut self, val: Val) -> Val {
        match val.ty.size() {
            8 => self.in_register(val),
            1 if !self.target().has_byte_source1() => {
                let word = self.compute(Opcode::Mov, result_type(val.ty), &[Val { negate: false, abs: false, ..val }]);
                Val { negate: val.negate, abs: val.abs, inverts: val.inverts, ..word }
            }
            _ => val,
        }
    }

    pub fn binary(&mut self, value: Value, op: AluOp, a: Val, b: Val) -> Val {
        let (opcode, cond) = commutative_instruction(op).unwrap_or((Opcode::Add, None));
        let is_better_first = b.ty.size() == 1 && op != IMul && !self.target().has_byte_source1();
        let (a, b) = if a.is_imm() || is_better_first { (b, a) } else { (a, b) };
        let sources = [self.in_register(a), self.as_second(b)];
        let (dst, emitted) =
            self.finish(value, opcode, result_type(operand_type(op, self.func.width(value))), &sources);
        emitted.with(|inst| Inst { cond, ..inst });
        dst
    }

    fn math(&mut self, value: Value, op: AluOp, function: MathFn) -> Val {
        let mut sources = [Val::DEFERRED; 2];
        for (index, source) in sources.iter_mut().enumerate().take(op.arity()) {
            let operand = self.operand(value, op, index);
            *source = if index == 0 || operand.ty == Type::HF { self.in_register(operand) } else { operand };
        }
        let (dst, emitted) = self.finish(value, Opcode::Math, sources[0].ty, &sources[..op.arity()]);
        emitted.with(|inst| Inst { detail: Detail::Math(function), ..inst });
        dst
    }

    /// The instructions that alone wrote `value`, if it is just what they wrote.
    pub fn writers(&mut self, value: Value) -> Option<&mut [Mir]> {
        let selected = self.selected[value];
        let first = selected.writer.filter(|_| self.job.options.optimize && !selected.val.is_modified())? as usize;
        let count = if let Home::Halves(_) = selected.val.home { 2 } else { 1 };
        Some(&mut self.code.insts[first..first + count])
    }

    fn saturate(&mut self, value: Value, x: Value) -> Val {
        let ty = Type::float(self.func.width(x).bytes());
        let can_saturate = |inst: &Inst| {
            inst.dst.ty == ty && inst.op != Opcode::Frc && (inst.cond.is_none() || inst.op == Opcode::Sel)
        };
        let is_only_use = self.uses[x].count == 1;
        if let Some(writers) = self.writers(x).filter(|writers| is_only_use && can_saturate(&writers[0].inst)) {
            Emitted(writers).with(|inst| Inst { saturate: true, ..inst });
            self.selected[value].writer = self.selected[x].writer;
            return self.val(x);
        }
        let source = self.operand(value, FSat, 0);
        let (dst, emitted) = self.finish(value, Opcode::Mov, ty, &[source]);
        emitted.with(|inst| Inst { saturate: true, ..inst });
        dst
    }

    /// Whether a float instruction, which may flush denormals, can be trusted with `value`.
    fn is_float(&self, value: Value) -> bool {
        match self.func[value].op {
            Op::Const(bits) => {
                bits == 0
                    || bits >> (self.func.width(value).bits() - 6) & 0x1f != 0
                        && !Scalar::new(self.func.width(value), bits).float().is_nan()
            }
            Op::Alu(op) => op.reads_floats() && op.shape() == Shape::Same || matches!(op, UToF | IToF | FConvert),
            op => matches!(op, Op::Interpolate(..) | Op::Derivative(_) | Op::Undef),
        }
    }

    fn select(&mut self, value: Value, args: &[Value]) -> Val {
        let width = self.func.width(value);
        if let Some((bits, when)) = masked_constant(self.func, value) {
            let condition = self.operand(value, Select, 0);
            return self.binary(
                value,
                And,
                if when { condition } else { condition.inverted() },
                Val::dword(bits as u32),
            );
        }
        let has_form = |form| args[1..].iter().any(|&arg| Self::forms(self.val(arg), width).includes(form));
        let is_negation = |a: Value, b: Value| matches!(self.func.alu(a), Some((FNeg | FAbs, &[x])) if x == b);
        let both_floats = args[1..].iter().all(|&arg| width >= Width::W16 && self.is_float(arg))
            || is_negation(args[1], args[2])
            || is_negation(args[2], args[1]);
        let (ty, takes) = match width {
            Width::W1 => (Type::D, Takes::PLAIN),
            Width::W8 => (Type::UB, Takes::PLAIN),
            _ if both_floats && !self.job.options.exact => (Type::float(width.bytes()), Takes::FLOAT_MODIFIER),
            _ => (Type::int(width.bytes(), has_form(Takes::INTEGER_MODIFIER)), Takes::INTEGER_MODIFIER),
        };
        let [a, b] = [1, 2].map(|index| self.read(args[index], ty, takes | Takes::STRIDE));
        let swapped = a.is_imm() && !b.is_imm();
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let sources = [self.in_register(a), self.as_second(b)];
        let (flag, predicate) = self.condition(args[0], swapped);
        let dst = self.result(value, result_type(ty), natural_size(width));
        self.emit(Opcode::Sel, dst, &sources).with(|inst| inst.predicated(predicate, flag));
        dst
    }
}
