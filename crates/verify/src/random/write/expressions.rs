//! Expressions, each operation behind the guard that keeps it defined.

use super::Writer;
use crate::random::module::{Id, Operand, operands};
use crate::random::operations::{Instruction, Operation, Shape};
use crate::random::tree::{Expression, Form, Type, WORD};
use spirv::{BuiltIn, Capability, GlslStd450Op as Glsl, GroupOperation, Op, Scope};
use tepui_ir::{Scalar, Width};

const CLUSTER_SIZE: u32 = 4;

impl Writer<'_> {
    pub fn expression(&mut self, Expression { ty, form, operands }: &Expression) -> Id {
        match *form {
            Form::Constant(bits) => self.constant(*ty, bits),
            Form::Variable(index) => {
                let variable = self.variable(index);
                self.value(Op::Load, *ty, operands![variable])
            }
            Form::Counter => self.function.targets.counter.unwrap_or_else(|| self.word(0)),
            Form::LocalIndex => self.built_in(BuiltIn::LocalInvocationIndex, None),
            Form::GlobalId { axis } => self.built_in(BuiltIn::GlobalInvocationId, Some(axis)),
            Form::WorkgroupId => self.built_in(BuiltIn::WorkgroupId, Some(0)),
            Form::Load { array, component } => {
                let index = self.expression(&operands[0]);
                let pointer = self.element(array, index, None);
                self.load(array, pointer, component)
            }
            Form::Choice => {
                let condition = self.expression(&operands[0]);
                let ends = self.selection(condition, |writer, arm| writer.expression(&operands[1 + arm]));
                let incoming = ends.into_iter().flat_map(|(value, block)| [Some(value), block]).flatten();
                self.value(Op::Phi, *ty, incoming.map(Operand::Id).collect())
            }
            Form::Operation(operation) => {
                let mut values: Vec<_> = operands.iter().map(|operand| self.expression(operand)).collect();
                self.guard(operation, *ty, operands[0].ty, &mut values);
                self.operation(operation, *ty, operands[0].ty, &values)
            }
        }
    }

    /// Brings the operands into the range where the operation is defined. `from` is the first one's type.
    fn guard(&mut self, operation: &Operation, ty: Type, from: Type, values: &mut [Id]) {
        match (operation.shape, values) {
            (Shape::Division, [_, divisor]) => {
                // Neither 0 nor -1.
                let (one, two) = (self.constant(ty, 1), self.constant(ty, 2));
                let successor = self.value(Op::IAdd, ty, operands![*divisor, one]);
                let is_unsafe = self.value(Op::ULessThan, Type::Bool, operands![successor, two]);
                *divisor = self.value(Op::Select, ty, operands![is_unsafe, two, *divisor]);
            }
            (Shape::Shift, [_, count]) => *count = self.with_word(Op::BitwiseAnd, *count, ty.width().bits() - 1),
            (Shape::Field(_), [.., offset, count]) => {
                *offset = self.with_word(Op::BitwiseAnd, *offset, 31);
                let (all, wanted) = (self.word(32), self.with_word(Op::BitwiseAnd, *count, 63));
                let room = self.value(Op::ISub, WORD, operands![all, *offset]);
                *count = self.apply(Instruction::Glsl(Glsl::UMin), WORD, &[wanted, room]);
            }
            (Shape::FloatToInt, [value]) => {
                let is_signed = matches!(operation.instruction, Instruction::Op(Op::ConvertFToS));
                let largest = if from.width() == Width::W16 { 65504.0 } else { f64::MAX };
                let high = (0.99 * 2f64.powi(ty.width().bits() as i32 - i32::from(is_signed))).min(largest);
                *value = self.clamp(from, *value, if is_signed { -high } else { 0.0 }, high);
            }
            (Shape::FloatToBits, [value]) => *value = self.one_nan(from, *value),
            (Shape::PackHalves, values) => {
                self.honour_floats(Width::W16);
                values.iter_mut().for_each(|value| *value = self.clamp(from, *value, -65504.0, 65504.0));
            }
            (Shape::Shuffle, [_, lane]) => *lane = self.active_lane(*lane),
            _ => {}
        }
    }

    fn operation(&mut self, operation: &Operation, ty: Type, from: Type, values: &[Id]) -> Id {
        let instruction = operation.instruction;
        match (operation.shape, instruction) {
            (Shape::Extended, Instruction::Op(op)) => {
                let member = self.scalar(ty);
                let pair = self.module.intern(Op::TypeStruct, None, operands![member, member]);
                let pair = self.typed(op, pair, operands![values[0], values[1]]);
                self.value(Op::CompositeExtract, ty, operands![pair, 1])
            }
            (Shape::Split, Instruction::Op(op)) => {
                let halves = self.vector(ty, 2);
                let halves = self.typed(op, halves, operands![values[0]]);
                self.value(Op::CompositeExtract, ty, operands![halves, 1])
            }
            (Shape::Join | Shape::PackHalves, _) => {
                let pair = self.gather(from, values);
                self.apply(instruction, ty, &[pair])
            }
            (Shape::BitsToFloat, _) => {
                let float = self.apply(instruction, ty, values);
                self.one_nan(ty, float)
            }
            (Shape::Ballot, _) => self.ballot(values[0]),
            (shape, Instruction::Op(op)) if shape.uses_subgroup() => self.subgroup(op, shape, ty, values),
            _ => self.apply(instruction, ty, values),
        }
    }

    fn apply(&mut self, instruction: Instruction, ty: Type, values: &[Id]) -> Id {
        let (op, mut operands) = match instruction {
            Instruction::Op(op) => (op, Vec::new()),
            Instruction::Glsl(name) => (Op::ExtInst, operands![self.glsl, name]),
        };
        operands.extend(values.iter().copied().map(Operand::Id));
        self.value(op, ty, operands)
    }

    /// A vector of the values, or the only one.
    pub fn gather(&mut self, ty: Type, values: &[Id]) -> Id {
        if let [only] = values {
            return *only;
        }
        let vector = self.vector(ty, values.len() as u32);
        self.typed(Op::CompositeConstruct, vector, values.iter().copied().map(Operand::Id).collect())
    }

    fn float(&mut self, ty: Type, value: f64) -> Id {
        self.constant(ty, Scalar::from_float(ty.width(), value).bits)
    }

    fn clamp(&mut self, ty: Type, value: Id, low: f64, high: f64) -> Id {
        let (low, high) = (self.float(ty, low), self.float(ty, high));
        self.apply(Instruction::Glsl(Glsl::NClamp), ty, &[value, low, high])
    }

    /// Makes all NaNs one, as which of them an operation gives is not defined.
    pub fn one_nan(&mut self, ty: Type, value: Id) -> Id {
        let (is_nan, nan) = (self.value(Op::IsNan, Type::Bool, operands![value]), self.float(ty, f64::NAN));
        self.value(Op::Select, ty, operands![is_nan, nan, value])
    }

    fn subgroup(&mut self, op: Op, shape: Shape, ty: Type, values: &[Id]) -> Id {
        let mut operands = operands![self.word(Scope::Subgroup as u32)];
        if let Shape::Group(group) | Shape::FloatGroup(group) = shape {
            operands.push(group.into());
        }
        operands.extend(values.iter().copied().map(Operand::Id));
        let capability = match shape {
            Shape::Group(GroupOperation::ClusteredReduce) => {
                operands.push(self.word(CLUSTER_SIZE).into());
                Capability::GroupNonUniformClustered
            }
            Shape::Group(_) | Shape::FloatGroup(_) => Capability::GroupNonUniformArithmetic,
            Shape::Vote => Capability::GroupNonUniformVote,
            Shape::Shuffle => Capability::GroupNonUniformShuffle,
            _ => Capability::GroupNonUniformBallot,
        };
        self.capabilities.insert(capability);
        self.value(op, ty, operands)
    }

    fn ballot(&mut self, condition: Id) -> Id {
        self.capabilities.insert(Capability::GroupNonUniformBallot);
        let (mask, scope) = (self.vector(WORD, 4), self.word(Scope::Subgroup as u32));
        let mask = self.typed(Op::GroupNonUniformBallot, mask, operands![scope, condition]);
        self.value(Op::CompositeExtract, WORD, operands![mask, 0])
    }

    /// `wanted` modulo 32 if that lane runs, and otherwise the invocation's own.
    fn active_lane(&mut self, wanted: Id) -> Id {
        let (wanted, yes, one) =
            (self.with_word(Op::BitwiseAnd, wanted, 31), self.constant(Type::Bool, 1), self.word(1));
        let active = self.ballot(yes);
        let bit = self.value(Op::BitFieldUExtract, WORD, operands![active, wanted, one]);
        let runs = self.value(Op::IEqual, Type::Bool, operands![bit, one]);
        let own = self.built_in(BuiltIn::SubgroupLocalInvocationId, None);
        self.value(Op::Select, WORD, operands![runs, wanted, own])
    }
}
