//! Constants and specialization constants.

use crate::binary::{Operands, Operation};
use crate::error::{Fault, Result};
use crate::module::{Class, Number, Type, TypeId};
use crate::options::Specialization;
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::{Scalar, Value, Width};

impl Translator<'_> {
    /// Makes the scalars of the constant that is declared at `position`.
    pub fn make_constant(&mut self, position: u32) -> Result {
        let user = core::mem::replace(&mut self.position, position as usize);
        let operation = self.module.instruction(position)?.operation()?;
        let ty = self.module.type_id(operation.result_type)?;
        match operation.op {
            Op::Undef | Op::ConstantNull => self.fill(operation)?,
            Op::ConstantComposite | Op::SpecConstantComposite => {
                self.check_constituents(ty, operation.args.0)?;
                self.construct(operation)?;
            }
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
                self.check_constituents(ty, operation.args.0)?;
                self.replicate(operation)?;
            }
            _ => {
                let bits = self.scalar_bits(operation, &self.module[ty])?;
                let value = self.b.constant(self.module[ty].width, bits);
                self.define_scalars(operation.result, ty, &[value])?;
            }
        }
        self.position = user;
        Ok(())
    }

    /// Bounds the recursion through constituents by the depth of types.
    fn check_constituents(&self, whole: TypeId, constituents: &[u32]) -> Result {
        for &id in constituents {
            let fits =
                self.module.is_constant(id) && self.module[self.module.id(id)?.ty].depth < self.module[whole].depth;
            require!(fits, "%{id} is not a constant of a part's type");
        }
        Ok(())
    }

    /// Defines an undefined value, or a null one.
    pub fn fill(&mut self, operation: Operation) -> Result {
        let ty = self.module.type_id(operation.result_type)?;
        self.charge_for(ty)?;
        let (first, b, scalars) = (self.scalars.len(), &mut self.b, &mut self.scalars);
        self.module.for_each_width(ty, &mut |width, _| {
            scalars.push(if operation.op == Op::Undef { b.undef(width) } else { b.constant(width, 0) });
        });
        self.define_from(operation.result, ty, first)
    }

    fn scalar_bits(&self, operation: Operation, ty: &Type) -> Result<u64> {
        let is_bool = !matches!(operation.op, Op::Constant | Op::SpecConstant);
        require!(
            ty.class == Class::Scalar && is_bool == (ty.number == Number::Bool),
            "the constant's type does not fit it"
        );
        if matches!(operation.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
            && let Some(id) = self.module.qualifiers(operation.result).spec_id
            && let Some(&(_, given)) = self.options.specializations.iter().rfind(|(other, _)| *other == id)
        {
            return specialized_bits(given, ty).ok_or_else(|| {
                Fault::options(format_args!("the value for specialization constant {id} does not fit its type"))
            });
        }
        Ok(match ty.width {
            Width::W1 => matches!(operation.op, Op::ConstantTrue | Op::SpecConstantTrue).into(),
            Width::W64 => u64::from(operation.args.get(0)?) | u64::from(operation.args.get(1)?) << 32,
            _ => operation.args.get(0)?.into(),
        })
    }

    /// `OpSpecConstantOp`: the builder folds the instruction that it names.
    pub fn evaluate_specialized(&mut self, operation: Operation) -> Result {
        let number = operation.args.get(0)?;
        let op = Op::from_u32(number).ok_or_else(|| invalid!("there is no opcode {number}"))?;
        self.compute(Operation { op, args: Operands(operation.args.from(1)), ..operation })?;
        self.check_size()
    }

    /// The value of an integer constant, which saturates.
    pub fn constant_u32(&mut self, id: u32) -> Result<u32> {
        let value = self.integer(id)?;
        self.known_u32(value)
    }

    pub fn known_u32(&self, value: Value) -> Result<u32> {
        let scalar = self.b.func().constant(value).ok_or_else(|| invalid!("an operand must be a constant"))?;
        Ok(scalar.bits.try_into().unwrap_or(u32::MAX))
    }
}

fn specialized_bits(given: Specialization, ty: &Type) -> Option<u64> {
    match (given, ty.number) {
        (Specialization::Bits(bits), Number::Bool) => Some((bits != 0).into()),
        (Specialization::Bits(bits), _) => Some(bits),
        (Specialization::Integer(number), Number::Bool) => Some((number != 0).into()),
        (Specialization::Integer(number), Number::Float) => Some(Scalar::from_float(ty.width, number as f64).bits),
        (Specialization::Integer(number), _) => {
            let scalar = Scalar::new(ty.width, number as u64);
            (scalar.signed() == number || scalar.bits == number as u64).then_some(scalar.bits)
        }
        (Specialization::Float(number), Number::Float) => Some(Scalar::from_float(ty.width, number).bits),
        (Specialization::Float(_), _) => None,
    }
}
