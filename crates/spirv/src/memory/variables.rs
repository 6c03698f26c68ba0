//! Gives each variable its place.

use super::{Pointer, Target};
use crate::binary::Operation;
use crate::error::Result;
use crate::limits;
use crate::module::{Flags, Kind, TypeId, align_up};
use crate::translator::Translator;
use spirv::StorageClass;
use tepui_ir::{Access, AluOp, Barrier, LocalId, Op, Space, Stage, SystemValue, Width};

/// An array with more scalars is kept in memory however it is indexed.
const MOST_PROMOTED_SCALARS: u32 = 2048;

/// An `OpVariable`.
#[derive(Clone, Copy)]
pub struct Variable {
    pub id: u32,
    pub storage: StorageClass,
    pub ty: TypeId,
    pub pointee: TypeId,
    pub initializer: Option<u32>,
}

impl Translator<'_> {
    pub fn variable(&self, operation: Operation) -> Result<Variable> {
        let (ty, number) = (self.module.type_id(operation.result_type)?, operation.args.get(0)?);
        let storage = StorageClass::from_u32(number).ok_or_else(|| invalid!("there is no storage class {number}"))?;
        // glslang declares `gl_SubGroupSizeARB` as a uniform.
        let is_input =
            storage == StorageClass::UniformConstant && self.module.qualifiers(operation.result).built_in.is_some();
        let storage = if is_input { StorageClass::Input } else { storage };
        let (pointee, initializer) = (self.module.pointee(ty)?, operation.args.get(1).ok());
        Ok(Variable { id: operation.result, storage, ty, pointee, initializer })
    }

    /// Makes `position` the place of any fault.
    pub fn global_at(&mut self, position: u32) -> Result<Variable> {
        self.position = position as usize;
        self.variable(self.module.instruction(position)?.operation()?)
    }

    /// Declares the global variables that must exist before any control flow.
    pub fn initialize_variables(&mut self) -> Result {
        let mut zeroes_shared = false;
        for index in 0..self.module.variables.len() {
            let position = self.module.variables[index];
            let variable = self.global_at(position)?;
            let usage = self.module.usages[self.module.ids[variable.id as usize].usage as usize];
            let is_needed = match variable.storage {
                StorageClass::Private => usage.writes > 0,
                StorageClass::Workgroup if self.shader.stage == Stage::Compute => {
                    variable.initializer.is_some() || self.is_explicit_shared(variable)
                }
                _ => false,
            };
            if is_needed && self.module.ids[variable.id as usize].kind == Kind::Variable {
                self.declare_global(position)?;
                self.check_size()?;
                zeroes_shared |= variable.storage == StorageClass::Workgroup && variable.initializer.is_some();
            }
        }
        if zeroes_shared {
            self.zero_shared_memory();
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn declare_global(&mut self, position: u32) -> Result<Pointer> {
        let user = self.position;
        let variable = self.global_at(position)?;
        let pointer = match variable.storage {
            StorageClass::Private => self.declare_private(variable)?,
            StorageClass::Input => self.declare_input(variable)?,
            StorageClass::Output => return Err(invalid!("the entry point does not list this output")),
            StorageClass::Workgroup => self.declare_shared(variable)?,
            StorageClass::PushConstant => {
                let size = self.explicit_size(variable.pointee)?;
                self.shader.push_bytes = self.shader.push_bytes.max(size);
                Pointer::new(self.in_space(Space::Push), variable.pointee).with_layout(true)
            }
            StorageClass::Uniform | StorageClass::StorageBuffer => self.declare_buffer(variable)?,
            StorageClass::UniformConstant => self.declare_uniforms(variable)?,
            StorageClass::AtomicCounter => self.declare_counters(variable)?,
            other => return Err(invalid!("a shader has no global variables of the {other:?} storage class")),
        };
        self.define_pointer(variable.id, variable.ty, pointer)?;
        self.position = user;
        Ok(pointer)
    }

    pub fn declare_local(&mut self, operation: Operation) -> Result {
        let variable = self.variable(operation)?;
        require!(variable.storage == StorageClass::Function, "a function's variables have the Function storage class");
        let pointer = self.declare_private(variable)?;
        if let Target::Promoted(first) = pointer.target {
            self.count_reads(variable.id, first, self.module[variable.pointee].scalars);
        }
        self.define_pointer(variable.id, variable.ty, pointer)
    }

    fn declare_private(&mut self, variable: Variable) -> Result<Pointer> {
        let (ty, entry) = (&self.module[variable.pointee], self.module.id(variable.id)?);
        let usage = self.module.usages[entry.usage as usize];
        if !(ty.has_array && (usage.is_indexed || ty.scalars > MOST_PROMOTED_SCALARS)) {
            return self.promote(variable);
        }
        // What a variable holds before its only write is undefined, and so may as well be what is written.
        let only_value = match (variable.initializer, usage.writes) {
            (Some(initializer), 0) if self.module.is_constant(initializer) => Some(initializer),
            (None, 1) if usage.constant != 0 => Some(usage.constant),
            _ => None,
        };
        if let Some(constant) = only_value {
            let offset = self.constant_table(constant, variable.pointee)?;
            return Ok(Pointer::new(self.in_space(Space::Constant), variable.pointee).at(offset));
        }
        self.memory.private_bytes += ty.size as usize;
        limits::VARIABLE_BYTES.check(self.memory.private_bytes)?;
        limits::PRIVATE_ARRAYS.check(self.shader.locals.len() + 1)?;
        self.shader.locals.push(ty.size);
        let pointer =
            Pointer::new(self.in_space(Space::Local(LocalId(self.shader.locals.len() as u16 - 1))), variable.pointee);
        self.initialize(variable, pointer)
    }

    pub fn promote(&mut self, variable: Variable) -> Result<Pointer> {
        self.charge_for(variable.pointee)?;
        let entry = self.module.id(variable.id)?;
        let is_relaxed = self.options.relaxed_precision && entry.flags.contains(Flags::RELAXED);
        let is_written = self.module.usages[entry.usage as usize].writes > 0;
        let first = match variable.initializer {
            // It may be declared at its first use, inside control flow, and holds its value outside that too.
            Some(initializer) if variable.storage == StorageClass::Private && !is_written => {
                let (value, first) = (self.operand_of(initializer, variable.pointee)?, self.b.next_variable());
                self.scalars[value.range()].iter().for_each(|&scalar| _ = self.b.variable_with(scalar));
                return Ok(Pointer::new(Target::Promoted(first), variable.pointee));
            }
            _ => self.make_variables(variable.pointee, is_relaxed && variable.storage != StorageClass::Output),
        };
        self.initialize(variable, Pointer::new(Target::Promoted(first), variable.pointee))
    }

    pub fn initialize(&mut self, variable: Variable, pointer: Pointer) -> Result<Pointer> {
        if let Some(initializer) = variable.initializer {
            let value = self.operand_of(initializer, variable.pointee)?;
            self.store(&pointer, value, Default::default())?;
        }
        Ok(pointer)
    }

    /// The offset of a constant in the constant data.
    fn constant_table(&mut self, constant: u32, ty: TypeId) -> Result<u32> {
        self.charge(self.memory.tables.len() / 8)?;
        if let Some(&(_, offset)) = self.memory.tables.iter().find(|table| table.0 == constant) {
            return Ok(offset);
        }
        let offset = self.shader.constant_data.len().next_multiple_of(16);
        let end = offset + self.module[ty].size as usize;
        limits::VARIABLE_BYTES.check(end)?;
        let mut data = core::mem::take(&mut self.shader.constant_data);
        data.resize(end, 0);
        self.lay_out_constant(constant, ty, &mut data[offset..])?;
        self.shader.constant_data = data;
        self.memory.tables.push((constant, offset as u32));
        Ok(offset as u32)
    }

    /// Writes a constant into bytes that are enough for its type, in tepui's own layout.
    pub fn lay_out_constant(&mut self, constant: u32, ty: TypeId, bytes: &mut [u8]) -> Result {
        self.charge_for(ty)?;
        let mut scalars = self.operand_of(constant, ty)?.range();
        self.module.for_each_offset(ty, 0, &mut |offset| {
            if let Some(scalar) = scalars.next().and_then(|index| self.b.func().constant(self.scalars[index])) {
                let size = (scalar.width.bytes() as usize).max(1);
                bytes[offset as usize..][..size].copy_from_slice(&scalar.bits.to_le_bytes()[..size]);
            }
        });
        Ok(())
    }

    fn is_explicit_shared(&self, variable: Variable) -> bool {
        self.module.type_flags(variable.pointee).contains(Flags::BLOCK)
    }

    /// Blocks that the module lays out all start at 0, and are declared before anything else is.
    fn declare_shared(&mut self, variable: Variable) -> Result<Pointer> {
        require!(self.shader.stage == Stage::Compute, "only a compute shader has shared variables");
        let (ty, is_explicit) = (self.module[variable.pointee], self.is_explicit_shared(variable));
        let offset = if is_explicit { 0 } else { align_up(self.shader.shared_bytes, ty.align.max(4)) };
        let size = if is_explicit { self.explicit_size(variable.pointee)? } else { ty.size };
        limits::VARIABLE_BYTES.check(offset as usize + size as usize)?;
        self.shader.shared_bytes = self.shader.shared_bytes.max(align_up(offset + size, 4));
        let mut access = Access::new(Space::Shared, 1);
        access.volatile = self.module.id(variable.id)?.flags.contains(Flags::VOLATILE);
        let target = Target::Memory { access, index: self.b.u32(0) };
        Ok(Pointer::new(target, variable.pointee).with_layout(is_explicit).at(offset))
    }

    /// Clears what has been declared so far, a word for each invocation at a time.
    fn zero_shared_memory(&mut self) {
        let (b, size) = (&mut self.b, self.shader.shared_bytes);
        let round = self.shader.modes.workgroup_size.iter().fold(4u32, |bytes, &extent| bytes.saturating_mul(extent));
        let invocation = b.emit(Op::System(SystemValue::LocalInvocationIndex), Width::W32, &[]);
        let (first, zero) = (b.alu_imm(AluOp::Shl, invocation, 2), b.u32(0));
        let next = b.variable_with(first);
        b.begin_loop();
        let offset = b.read(next);
        let is_done = b.alu_imm(AluOp::UGe, offset, size.into());
        b.break_if(is_done);
        b.effect(Op::Store(Access::new(Space::Shared, 4)), &[zero, offset, zero]);
        let following = b.alu_imm(AluOp::IAdd, offset, round.min(size).into());
        b.write(next, following);
        b.retire(next);
        b.end_loop();
        b.effect(Op::Barrier(Barrier { execution: true, shared: true, ..Barrier::default() }), &[]);
    }
}
