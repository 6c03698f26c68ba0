//! Access chains: from a pointer to a whole, to a pointer to a part.

use super::access::largest_power_dividing;
use super::{Layout, Offset, Pointer, Target};
use crate::binary::Operation;
use crate::error::Result;
use crate::module::{Class, Flags, Module, TypeId};
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::{Access, AluOp, Op as IrOp, Space, Value, Width};

impl Layout {
    /// The distance in bytes between the elements of a vector, matrix or array, and their own layout.
    pub fn element(self, module: &Module, ty: TypeId) -> Result<(u32, Self)> {
        let whole = &module[ty];
        let stride = match whole.class {
            _ if !self.is_explicit => module[whole.element].size,
            Class::Vector if self.is_strided => self.matrix.stride,
            Class::Matrix if !self.matrix.row_major => self.matrix.stride,
            Class::Vector | Class::Matrix => whole.width.bytes().max(4 * u32::from(whole.width == Width::W1)),
            _ => whole.stride,
        };
        require!(stride > 0 || !self.is_explicit, "type %{} has no stride in this memory", whole.id);
        Ok((
            stride,
            Self { is_strided: self.is_explicit && whole.class == Class::Matrix && self.matrix.row_major, ..self },
        ))
    }

    /// The offset in bytes of a structure's member, and its own layout.
    pub fn member(self, module: &Module, ty: TypeId, index: usize) -> Result<(u32, Self)> {
        let member = &module.members(ty)[index];
        if !self.is_explicit {
            return Ok((member.offset, self));
        }
        let missing = || invalid!("member {index} of type %{} has no offset", module[ty].id);
        Ok((member.qualifiers.offset.ok_or_else(missing)?, Self { matrix: member.matrix_layout(), ..self }))
    }
}

/// Adds what the decorations of a variable or a member say.
pub fn qualify(access: &mut Access, flags: Flags) {
    access.volatile |= flags.contains(Flags::VOLATILE);
    access.read_only = (access.read_only || flags.contains(Flags::NON_WRITABLE)) && !flags.contains(Flags::ALIASED);
}

impl Translator<'_> {
    pub fn access_chain(&mut self, operation: Operation) -> Result {
        let (base, mut indices) = (operation.args.get(0)?, operation.args.from(1));
        let (mut pointer, mut flags) = (self.pointer(base)?, self.module.id(operation.result)?.flags);
        if matches!(operation.op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            self.step_sideways(&mut pointer, base, operation.args.get(1)?)?;
            indices = operation.args.from(2);
        }
        for &id in indices {
            let index = self.integer(id)?;
            flags |= self.module.ids[id as usize].flags;
            self.step_in(&mut pointer, index)?;
        }
        if flags.contains(Flags::NON_UNIFORM) {
            self.mark_non_uniform(&mut pointer);
        }
        self.define_pointer(operation.result, self.module.type_id(operation.result_type)?, pointer)
    }

    pub fn mark_non_uniform(&self, pointer: &mut Pointer) {
        let varies = |index| self.b.func().constant(index).is_none();
        match &mut pointer.target {
            Target::Memory { access, index } | Target::Buffers { access, index } => access.non_uniform = varies(*index),
            Target::Uniforms { non_uniform, index, .. } => *non_uniform = varies(*index),
            _ => {}
        }
    }

    fn step_sideways(&mut self, pointer: &mut Pointer, base: u32, element: u32) -> Result {
        let (element, declared) = (self.integer(element)?, self.module[self.module.id(base)?.ty].stride);
        match pointer.target {
            _ if self.b.func().constant(element).is_some_and(|known| known.bits == 0) => {}
            Target::Memory { .. } | Target::AnyBuffer { .. } => {
                let stride = if pointer.layout.is_explicit { declared } else { self.module[pointer.pointee].size };
                require!(stride > 0, "the pointer's type has no stride");
                self.add_bytes(pointer, element, stride);
            }
            _ => return Err(invalid!("this kind of pointer cannot be moved to another element")),
        }
        Ok(())
    }

    /// Moves a pointer to an element or a member.
    pub fn step_in(&mut self, pointer: &mut Pointer, index: Value) -> Result {
        let ty = &self.module[pointer.pointee];
        match ty.class {
            Class::Struct => {
                let member = self.known_u32(index)?;
                require!(member < ty.length, "the structure has no member {member}");
                self.step_to_member(pointer, member as usize)
            }
            Class::Vector | Class::Matrix | Class::Array | Class::RuntimeArray => self.step_to_element(pointer, index),
            _ => Err(invalid!("there are more indices than the type has levels")),
        }
    }

    pub fn step_to_member(&mut self, pointer: &mut Pointer, number: usize) -> Result {
        let member = &self.module.members(pointer.pointee)[number];
        let (ty, first_handle) = (member.ty, member.first_handle);
        let mut offset = member.first_scalar;
        if !matches!(pointer.target, Target::Promoted(_) | Target::Interface { .. }) {
            (offset, pointer.layout) = pointer.layout.member(&self.module, pointer.pointee, number)?;
        }
        match &mut pointer.target {
            Target::Memory { access, .. } => qualify(access, member.qualifiers.flags),
            Target::Uniforms { index, .. } => *index = self.b.alu_imm(AluOp::IAdd, *index, first_handle.into()),
            _ => {}
        }
        pointer.offset.constant = pointer.offset.constant.wrapping_add(offset.into());
        pointer.pointee = ty;
        Ok(())
    }

    pub fn step_to_element(&mut self, pointer: &mut Pointer, element: Value) -> Result {
        let whole = pointer.pointee;
        let (length, part) = (self.module[whole].length, self.module[whole].element);
        pointer.pointee = part;
        match &mut pointer.target {
            Target::Interface { vertex: vertex @ None, .. } => {
                *vertex = Some(self.b.convert(AluOp::UConvert, Width::W32, element));
            }
            Target::Promoted(_) | Target::Interface { .. } => {
                self.add_scalars(&mut pointer.offset, element, self.module[part].scalars, length);
            }
            &mut Target::Buffers { access, index } => {
                let element = self.b.convert(AluOp::UConvert, Width::W32, element);
                let index = self.multiply_add(index, length.into(), element);
                let is_array = self.module[part].is_array();
                pointer.target =
                    if is_array { Target::Buffers { access, index } } else { Target::Memory { access, index } };
            }
            target => {
                if let Target::Uniforms { index, .. } = target {
                    let element = self.b.convert(AluOp::UConvert, Width::W32, element);
                    *index = self.multiply_add(element, self.module[part].handles.into(), *index);
                }
                let (stride, layout) = pointer.layout.element(&self.module, whole)?;
                pointer.layout = layout;
                if !self.module[self.module.without_arrays(part)].is_handle()
                    || !matches!(pointer.target, Target::Uniforms { .. })
                {
                    self.add_bytes(pointer, element, stride);
                }
            }
        }
        Ok(())
    }

    /// `x * factor + addend`, without the steps that do nothing even when the builder does not simplify.
    pub fn multiply_add(&mut self, x: Value, factor: u64, addend: Value) -> Value {
        let is_zero = |value| self.b.func().constant(value).is_some_and(|known| known.bits == 0);
        match (factor == 0 || is_zero(x), is_zero(addend)) {
            (true, _) => addend,
            (false, true) => self.multiply(x, factor),
            (false, false) => {
                let product = self.multiply(x, factor);
                self.b.alu(AluOp::IAdd, [product, addend])
            }
        }
    }

    pub fn multiply(&mut self, x: Value, factor: u64) -> Value {
        if factor == 1 { x } else { self.b.alu_imm(AluOp::IMul, x, factor) }
    }

    fn add_bytes(&mut self, pointer: &mut Pointer, index: Value, stride: u32) {
        let offset = &mut pointer.offset;
        if let Some(known) = self.b.func().constant(index) {
            offset.constant = offset.constant.wrapping_add(known.signed().wrapping_mul(stride.into()) as u64);
            return;
        }
        let is_global = matches!(pointer.target, Target::Memory { access: Access { space: Space::Global, .. }, .. });
        let index = self.b.convert(AluOp::IConvert, if is_global { Width::W64 } else { Width::W32 }, index);
        let (step, known) = (largest_power_dividing(stride.into()), offset.dynamic);
        offset.step = if known.is_some() { offset.step.min(step) } else { step };
        offset.dynamic = Some(match known {
            Some(known) => self.multiply_add(index, stride.into(), known),
            None => self.multiply(index, stride.into()),
        });
    }

    /// An index past the end is undefined, and is given the last element.
    fn add_scalars(&mut self, offset: &mut Offset, index: Value, stride: u32, length: u32) {
        let last = length.saturating_sub(1);
        let known = self.b.func().constant(index).map(|known| known.bits.min(last.into()));
        if let Some(index) = known.or((last == 0 || stride == 0).then_some(0)) {
            offset.constant += index * u64::from(stride);
            return;
        }
        let index = self.b.convert(AluOp::UConvert, Width::W32, index);
        let Some(outer) = offset.dynamic else {
            return *offset = Offset { dynamic: Some(index), step: stride, count: length, ..*offset };
        };
        let step = greatest_common_divisor(offset.step, stride);
        let (outer_factor, factor) = (offset.step / step, stride / step);
        let inner = self.multiply(index, factor.into());
        let dynamic = Some(self.multiply_add(outer, outer_factor.into(), inner));
        *offset = Offset { dynamic, step, count: (offset.count - 1) * outer_factor + last * factor + 1, ..*offset };
    }

    pub fn array_length(&mut self, operation: Operation) -> Result {
        let [structure, member] = operation.args.first()?;
        let (mut pointer, member) = (self.pointer(structure)?, self.b.u32(member));
        self.step_in(&mut pointer, member)?;
        require!(self.module[pointer.pointee].class == Class::RuntimeArray, "the member is not a runtime array");
        let (stride, _) = pointer.layout.element(&self.module, pointer.pointee)?;
        let start = self.byte_offset(pointer.offset, Width::W32);
        let length = self.in_each_buffer(pointer.target, Width::W32, |t, access, index| {
            require!(matches!(access.space, Space::Storage(_)), "only a storage buffer has a runtime array");
            let size = t.b.emit(IrOp::BufferSize(Access { align: 4, ..access }), Width::W32, &[index]);
            let size =
                if matches!(t.b.func()[start].op, IrOp::Const(0)) { size } else { t.b.alu(AluOp::UMax, [size, start]) };
            let bytes = t.b.alu(AluOp::ISub, [size, start]);
            Ok(t.b.alu_imm(AluOp::UDiv, bytes, stride.into()))
        })?;
        self.integer_results(operation, &[length])
    }

    /// `OpPtrEqual`, `OpPtrNotEqual` and `OpPtrDiff`.
    pub fn compare_pointers(&mut self, operation: Operation) -> Result {
        let [left, right] = operation.args.first()?;
        let left = self.operand(left)?;
        let (right, pointee) = (self.operand_of(right, left.ty)?, self.module.pointee(left.ty)?);
        let pairs = left.range().zip(right.range());
        if operation.op == Op::PtrDiff {
            let [left, right] = [left, right].map(|operand| self.scalars[operand.range().end - 1]);
            let (bytes, declared) =
                (self.b.alu(AluOp::ISub, [left, right]), self.module[self.module.id(operation.args.0[0])?.ty].stride);
            let stride = if declared > 0 { declared } else { self.module[pointee].size };
            let elements = self.b.alu_imm(AluOp::IDiv, bytes, stride.into());
            return self.integer_results(operation, &[elements]);
        }
        let mut differ = self.b.bool(false);
        for (left, right) in pairs {
            let part_differs = self.b.alu(AluOp::INe, [self.scalars[left], self.scalars[right]]);
            differ = self.b.alu(AluOp::Or, [differ, part_differs]);
        }
        let result = if operation.op == Op::PtrEqual { self.b.alu(AluOp::Not, [differ]) } else { differ };
        self.result(operation, &[result])
    }
}

fn greatest_common_divisor(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}
