//! Instructions that rearrange scalars. A part of a value shares the whole's scalars.

use crate::binary::Operation;
use crate::error::Result;
use crate::memory::{NON_UNIFORM_HANDLE, Offset};
use crate::module::{Class, Flags, Kind, Number, TypeId};
use crate::operands::Operand;
use crate::translator::Translator;
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Value};

impl Translator<'_> {
    /// Defines a result as the value or pointer `source`.
    pub fn copy(&mut self, operation: Operation, source: u32) -> Result {
        let ty = self.module.type_id(operation.result_type)?;
        let is_non_uniform = self.module.id(operation.result)?.flags.contains(Flags::NON_UNIFORM);
        if matches!(self.module.id(source)?.kind, Kind::Pointer | Kind::Variable) {
            let mut pointer = self.pointer(source)?;
            self.check_shape(pointer.pointee, self.module.pointee(ty)?)?;
            if is_non_uniform {
                self.mark_non_uniform(&mut pointer);
            }
            return self.define_pointer(operation.result, ty, pointer);
        }
        let value = self.operand_of(source, ty)?;
        if is_non_uniform && self.module[ty].is_handle() {
            let scalars = self.handle_scalars(operation.result, value);
            return self.define_scalars(operation.result, ty, &scalars);
        }
        self.define_from(operation.result, ty, value.first as usize)
    }

    /// glslang also turns a block's array of integers into one of booleans with it, which SPIR-V does not allow.
    pub(super) fn copy_logical(&mut self, operation: Operation) -> Result {
        let source = operation.args.get(0)?;
        let (value, ty) = (self.operand(source)?, self.module.type_id(operation.result_type)?);
        let holds = |ty, number| {
            let element = &self.module[self.module.without_arrays(ty)];
            element.is_vector_or_scalar() && element.number == number
        };
        if !(holds(value.ty, Number::Uint) && holds(ty, Number::Bool)) {
            return self.copy(operation, source);
        }
        self.charge_for(value.ty)?;
        let truths: Vec<_> = value.range().map(|index| self.b.alu_imm(AluOp::INe, self.scalars[index], 0)).collect();
        self.result(operation, &truths)
    }

    /// The scalars of an image or a sampler, marked as non-uniform if `id` is.
    pub(super) fn handle_scalars(&mut self, id: u32, handle: Operand) -> SmallVec<[Value; 4]> {
        let mut scalars = SmallVec::from_slice(&self.scalars[handle.range()]);
        if self.module.ids[id as usize].flags.contains(Flags::NON_UNIFORM) {
            for resource in scalars.iter_mut().step_by(2) {
                *resource = self.b.alu_imm(AluOp::Or, *resource, NON_UNIFORM_HANDLE.into());
            }
        }
        scalars
    }

    /// The type and the first scalar of a part.
    #[inline]
    fn locate(&self, whole: TypeId, indices: &[u32]) -> Result<(TypeId, u32)> {
        indices.iter().try_fold((whole, 0), |(ty, first), &index| {
            self.module.part(ty, index).map(|(part, offset)| (part, first + offset))
        })
    }

    pub(super) fn extract(&mut self, operation: Operation) -> Result {
        let (whole, ty) = (self.operand(operation.args.get(0)?)?, self.module.type_id(operation.result_type)?);
        let (part, offset) = self.locate(whole.ty, operation.args.from(1))?;
        self.check_shape(part, ty)?;
        self.define_from(operation.result, ty, (whole.first + offset) as usize)
    }

    pub(super) fn insert(&mut self, operation: Operation) -> Result {
        let ([part, whole], ty) = (operation.args.first()?, self.module.type_id(operation.result_type)?);
        let (whole, (part_type, offset)) = (self.operand_of(whole, ty)?, self.locate(ty, operation.args.from(2))?);
        let (part, first) = (self.operand_of(part, part_type)?, self.scalars.len());
        self.charge(whole.count as usize)?;
        self.scalars.extend_from_within(whole.range());
        self.scalars.copy_within(part.range(), first + offset as usize);
        self.define_from(operation.result, ty, first)
    }

    pub fn construct(&mut self, operation: Operation) -> Result {
        self.assemble(operation, operation.args.0.iter().copied())
    }

    pub fn replicate(&mut self, operation: Operation) -> Result {
        let length = self.module[self.module.type_id(operation.result_type)?].length;
        self.assemble(operation, core::iter::repeat_n(operation.args.get(0)?, length as usize))
    }

    fn assemble(&mut self, operation: Operation, constituents: impl Iterator<Item = u32>) -> Result {
        let ty = self.module.type_id(operation.result_type)?;
        self.charge_for(ty)?;
        let mut parts = SmallVec::<[Operand; 4]>::new();
        for (id, index) in constituents.zip(0..) {
            let (expected, _) = self.module.part(ty, index)?;
            let part = self.operand(id)?;
            let is_run = self.module[ty].class == Class::Vector && self.module[part.ty].class == Class::Vector;
            self.check_shape(if is_run { self.module[part.ty].element } else { part.ty }, expected)?;
            parts.push(part);
        }
        let first = self.scalars.len();
        parts.into_iter().flat_map(Operand::range).for_each(|index| self.scalars.push(self.scalars[index]));
        require!(
            self.scalars.len() - first == self.module[ty].scalars as usize,
            "the constituents do not fill the type"
        );
        self.define_from(operation.result, ty, first)
    }

    pub(super) fn shuffle(&mut self, operation: Operation) -> Result {
        let [x, y] = operation.args.first()?;
        let (x, y) = (self.vector(x)?, self.vector(y)?);
        let mut chosen = SmallVec::<[Value; 4]>::new();
        for &index in operation.args.from(2) {
            chosen.push(match x.get(index as usize).or_else(|| y.get(index as usize - x.len())) {
                Some(&component) => component,
                None if index == u32::MAX => self.b.undef(x.width),
                None => return Err(invalid!("the vectors have no component {index}")),
            });
        }
        self.result(operation, &chosen)
    }

    pub(super) fn extract_dynamic(&mut self, operation: Operation) -> Result {
        let [vector, index] = operation.args.first()?;
        let (vector, index) = (self.vector(vector)?, self.integer(index)?);
        let offset = Offset { constant: 0, dynamic: Some(index), step: 1, count: vector.len() as u32 };
        let chosen = self.choose(offset, |_, at| Ok(vector[at as usize]))?;
        self.result(operation, &[chosen])
    }

    pub(super) fn insert_dynamic(&mut self, operation: Operation) -> Result {
        let [vector, new, index] = operation.args.first()?;
        let (vector, new, index) = (self.vector(vector)?, self.vector(new)?, self.integer(index)?);
        require!(new.len() == 1 && new.width == vector.width, "the component does not fit the vector");
        let changed = vector.map(|at| {
            let is_chosen = self.b.alu_imm(AluOp::IEq, index, at as u64);
            self.b.alu(AluOp::Select, [is_chosen, new[0], vector[at]])
        });
        self.result(operation, &changed)
    }

    pub(super) fn select(&mut self, operation: Operation) -> Result {
        let ([condition, x, y], ty) = (operation.args.first()?, self.module.type_id(operation.result_type)?);
        let (condition, x, y) = (self.vector(condition)?, self.operand_of(x, ty)?, self.operand_of(y, ty)?);
        let fits = condition.number == Number::Bool && (condition.len() == 1 || condition.len() == x.count as usize);
        require!(fits, "the condition is a boolean, or one for each component");
        self.charge(x.count as usize)?;
        let first = self.scalars.len();
        for ((x, y), &condition) in x.range().zip(y.range()).zip(condition.iter().cycle()) {
            let (x, y) = (self.scalars[x], self.scalars[y]);
            self.scalars.push(if x == y { x } else { self.b.alu(AluOp::Select, [condition, x, y]) });
        }
        self.define_from(operation.result, ty, first)
    }
}
