//! The way from ids to values, and back.

use crate::binary::Operation;
use crate::error::Result;
use crate::module::{Class, Id, Kind, Number, TypeId};
use crate::translator::Translator;
use core::ops::{Deref, Range};
use tepui_ir::{AluOp, Value, Width};

/// A value of any type.
#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: TypeId,
    pub first: u32,
    pub count: u32,
}

impl Operand {
    pub fn range(self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }
}

/// A vector, or a scalar as a vector of one.
#[derive(Clone, Copy)]
pub struct Vector {
    components: [Value; 4],
    count: u8,
    pub width: Width,
    pub number: Number,
}

impl Deref for Vector {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.components[..usize::from(self.count).min(4)]
    }
}

impl Vector {
    /// Of one to four components.
    #[inline]
    pub fn new(values: &[Value], width: Width, number: Number) -> Self {
        let components = core::array::from_fn(|index| values[index.min(values.len() - 1)]);
        Self { components, count: values.len() as u8, width, number }
    }

    /// Each component replaced by what `component` makes of its index.
    #[inline]
    pub fn map(mut self, mut component: impl FnMut(usize) -> Value) -> Self {
        (0..self.len()).for_each(|index| self.components[index] = component(index));
        self
    }
}

impl Translator<'_> {
    #[inline]
    pub fn operand(&mut self, id: u32) -> Result<Operand> {
        match *self.module.id(id)? {
            Id { kind: Kind::Scalars, ty, data, .. } => Ok(Operand { ty, first: data, count: self.module[ty].scalars }),
            _ => self.make_operand(id),
        }
    }

    #[inline(never)]
    fn make_operand(&mut self, id: u32) -> Result<Operand> {
        let entry = *self.module.id(id)?;
        match entry.kind {
            Kind::Constant => self.make_constant(entry.data)?,
            Kind::Pointer | Kind::Variable => return self.pointer_as_operand(id),
            Kind::Undefined => return Err(invalid!("%{id} is used before it is defined")),
            _ => return Err(invalid!("%{id} is not a value")),
        }
        self.operand(id)
    }

    /// An operand whose scalars can stand for a value of `ty`.
    #[inline]
    pub fn operand_of(&mut self, id: u32, ty: TypeId) -> Result<Operand> {
        let operand = self.operand(id)?;
        self.check_shape(operand.ty, ty)?;
        Ok(operand)
    }

    #[inline]
    pub fn check_shape(&mut self, found: TypeId, needed: TypeId) -> Result {
        if found != needed {
            self.charge_for(found)?;
            let [found_id, needed_id] = [found, needed].map(|ty| self.module[ty].id);
            require!(self.module.same_shape(found, needed), "type %{needed_id} is needed, not %{found_id}");
        }
        Ok(())
    }

    #[inline]
    pub fn vector(&mut self, id: u32) -> Result<Vector> {
        let operand = self.operand(id)?;
        let ty = &self.module[operand.ty];
        require!(ty.is_vector_or_scalar(), "%{id} is not a scalar or a vector");
        let vector = Vector::new(&self.scalars[operand.range()], ty.width, ty.number);
        Ok(if self.is_relaxed { self.narrowed(vector) } else { vector })
    }

    pub fn narrowed(&mut self, vector: Vector) -> Vector {
        if vector.number != Number::Float || vector.width != Width::W32 {
            return vector;
        }
        Vector { width: Width::W16, ..vector.map(|index| self.resize_float(vector[index], Width::W16)) }
    }

    /// Converts, and undoes a widening rather than following it.
    pub fn resize_float(&mut self, value: Value, width: Width) -> Value {
        match self.b.func().alu(value) {
            Some((AluOp::FConvert, &[narrow])) if self.b.width(narrow) == width && width < self.b.width(value) => {
                narrow
            }
            _ => self.b.convert(AluOp::FConvert, width, value),
        }
    }

    pub fn floats(&mut self, id: u32) -> Result<Vector> {
        let vector = self.vector(id)?;
        require!(vector.number == Number::Float, "%{id} does not hold floats");
        Ok(vector)
    }

    pub fn integers(&mut self, id: u32) -> Result<Vector> {
        let vector = self.vector(id)?;
        require!(vector.number.is_integer(), "%{id} does not hold integers");
        Ok(vector)
    }

    #[inline]
    pub fn integer(&mut self, id: u32) -> Result<Value> {
        let operand = self.operand(id)?;
        let ty = &self.module[operand.ty];
        require!(ty.class == Class::Scalar && ty.number.is_integer(), "%{id} is not an integer");
        Ok(self.scalars[operand.first as usize])
    }

    /// An unsigned integer of any width, as 32 bits.
    pub fn word(&mut self, id: u32) -> Result<Value> {
        let value = self.integer(id)?;
        Ok(self.b.convert(AluOp::UConvert, Width::W32, value))
    }

    pub fn condition(&mut self, id: u32) -> Result<Value> {
        let vector = self.vector(id)?;
        require!(vector.number == Number::Bool && vector.len() == 1, "%{id} is not a boolean");
        Ok(vector[0])
    }

    /// Defines `id` as the scalars from `first` on, which fit `ty`.
    #[inline]
    pub fn define_from(&mut self, id: u32, ty: TypeId, first: usize) -> Result {
        self.module.define(id, Kind::Scalars, ty, first)
    }

    #[inline]
    pub fn define_scalars(&mut self, id: u32, ty: TypeId, values: &[Value]) -> Result {
        let first = self.scalars.len();
        self.scalars.extend(values.iter().copied());
        self.define_from(id, ty, first)
    }

    /// Defines the result of an operation, whose type must be made of these scalars.
    pub fn result(&mut self, operation: Operation, values: &[Value]) -> Result {
        let (ty, first) = (self.module.type_id(operation.result_type)?, self.scalars.len());
        let whole = &self.module[ty];
        let mut fits = whole.scalars as usize == values.len();
        if fits && whole.is_aggregate() {
            self.charge_for(ty)?;
            let mut rest = values.iter();
            self.module.for_each_width(ty, &mut |width, _| {
                fits &= rest.next().is_some_and(|&value| self.b.width(value) == width)
            });
            self.scalars.extend_from_slice(values);
        } else {
            let width = whole.width;
            for &value in values {
                let is_narrow = self.is_relaxed && self.b.width(value) == Width::W16;
                let value = if is_narrow { self.b.convert(AluOp::FConvert, Width::W32, value) } else { value };
                fits &= self.b.width(value) == width;
                self.scalars.push(value);
            }
        }
        require!(fits, "the result's type does not fit the operands");
        self.define_from(operation.result, ty, first)
    }
}
