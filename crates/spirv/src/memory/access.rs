//! Loads and stores. A value is moved part by part, and each vector in memory by one access.

use super::{Offset, Pointer, Target};
use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::module::{Class, Flags, Kind};
use crate::operands::Operand;
use crate::translator::Translator;
use smallvec::SmallVec;
use spirv::MemoryAccess;
use tepui_ir::{Access, AluOp, Op, Space, Type, Value, Width};

/// What an instruction's memory operands say.
#[derive(Clone, Copy, Default)]
pub struct Hints {
    pub is_volatile: bool,
    pub align: u32,
}

impl Hints {
    /// Also returns the operands that follow.
    fn read(operands: &[u32]) -> (Self, &[u32]) {
        let Some((&bits, rest)) = operands.split_first() else { return (Self::default(), operands) };
        let mask = MemoryAccess::from_bits_truncate(bits);
        let coherent = MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
        let align = rest.first().copied().filter(|_| mask.contains(MemoryAccess::ALIGNED)).unwrap_or(0);
        let length = (mask & (coherent | MemoryAccess::ALIGNED)).bits().count_ones() as usize;
        (Self { is_volatile: mask.intersects(coherent | MemoryAccess::VOLATILE), align }, Operands(rest).from(length))
    }
}

/// A load or store in progress.
struct Transfer {
    hints: Hints,
    /// The constant offset that the hinted alignment is about.
    start: u64,
    /// For a store, the index of the next scalar to be stored.
    source: Option<usize>,
}

/// Up to 16, the largest alignment that the IR knows.
pub(super) fn largest_power_dividing(number: u64) -> u32 {
    1 << (number | 16).trailing_zeros()
}

impl Offset {
    pub(super) fn alignment(self) -> u32 {
        largest_power_dividing(self.constant | self.dynamic.map_or(0, |_| self.step.into()))
    }
}

impl Translator<'_> {
    pub fn load_instruction(&mut self, operation: Operation) -> Result {
        let (source, ty) = (operation.args.get(0)?, self.module.type_id(operation.result_type)?);
        let mut pointer = self.pointer(source)?;
        self.check_shape(pointer.pointee, ty)?;
        if self.module.id(operation.result)?.flags.contains(Flags::NON_UNIFORM) {
            self.mark_non_uniform(&mut pointer);
        }
        let value = self.load(&pointer, Hints::read(operation.args.from(1)).0)?;
        self.note_read(source)?;
        self.define_from(operation.result, ty, value.first as usize)
    }

    pub fn store_instruction(&mut self, operands: Operands) -> Result {
        let [target, value] = operands.first()?;
        let pointer = self.pointer(target)?;
        let value = self.operand_of(value, pointer.pointee)?;
        self.store(&pointer, value, Hints::read(operands.from(2)).0)
    }

    pub fn copy_memory(&mut self, operands: Operands) -> Result {
        let [target, source] = operands.first()?;
        let (to, from, (store_hints, rest)) =
            (self.pointer(target)?, self.pointer(source)?, Hints::read(operands.from(2)));
        self.check_shape(from.pointee, to.pointee)?;
        let value = self.load(&from, if rest.is_empty() { store_hints } else { Hints::read(rest).0 })?;
        self.note_read(source)?;
        self.store(&to, value, store_hints)
    }

    pub fn load(&mut self, pointer: &Pointer, hints: Hints) -> Result<Operand> {
        self.charge_for(pointer.pointee)?;
        let first = self.scalars.len() as u32;
        match pointer.target {
            Target::Promoted(var) => self.load_promoted(var, pointer)?,
            _ => self.transfer(pointer, &mut Transfer { hints, start: pointer.offset.constant, source: None })?,
        }
        Ok(Operand { ty: pointer.pointee, first, count: self.module[pointer.pointee].scalars })
    }

    /// The value has the shape of the pointee.
    pub fn store(&mut self, pointer: &Pointer, value: Operand, hints: Hints) -> Result {
        self.charge_for(pointer.pointee)?;
        match pointer.target {
            Target::Promoted(var) => self.store_promoted(var, pointer.offset, value),
            // The variable's only write, which the data already holds.
            Target::Memory { access: Access { space: Space::Constant, .. }, .. } => Ok(()),
            _ => {
                let source = Some(value.first as usize);
                self.transfer(pointer, &mut Transfer { hints, start: pointer.offset.constant, source })
            }
        }
    }

    fn transfer(&mut self, pointer: &Pointer, transfer: &mut Transfer) -> Result {
        let ty = &self.module[pointer.pointee];
        match pointer.target {
            Target::Interface { variable, vertex: Some(vertex) } => {
                let count = ty.scalars;
                let source = transfer.source.as_mut().map(|next| core::mem::replace(next, *next + count as usize));
                self.transfer_interface(variable, vertex, pointer.offset, count, source)
            }
            Target::Uniforms { .. } if transfer.source.is_some() => Err(invalid!("a uniform cannot be written")),
            Target::Uniforms { variable, index, non_uniform } if ty.is_handle() => {
                self.load_handle(variable, pointer.pointee, index, non_uniform)
            }
            Target::Uniforms { .. } if ty.handles == 0 => {
                let target = self.default_block()?;
                self.transfer(&Pointer { target, ..*pointer }, transfer)
            }
            Target::Texel { .. } => Err(invalid!("only atomic instructions take a pointer to a texel")),
            _ if ty.class == Class::Matrix && pointer.layout.matrix.row_major => self.transfer_rows(pointer, transfer),
            _ if ty.is_aggregate()
                || ty.class == Class::Matrix
                || (ty.class == Class::Vector && pointer.layout.is_strided) =>
            {
                self.transfer_parts(pointer, transfer)
            }
            _ => self.transfer_vector(pointer, ty.scalars, transfer),
        }
    }

    fn transfer_parts(&mut self, whole: &Pointer, transfer: &mut Transfer) -> Result {
        let ty = self.module[whole.pointee];
        for index in 0..ty.length {
            let mut part = *whole;
            if ty.class == Class::Struct {
                self.step_to_member(&mut part, index as usize)?;
            } else {
                let index = self.b.u32(index);
                self.step_to_element(&mut part, index)?;
            }
            self.transfer(&part, transfer)?;
            self.check_size()?;
        }
        Ok(())
    }

    /// Moves a row-major matrix by rows, which are the vectors in memory.
    fn transfer_rows(&mut self, matrix: &Pointer, transfer: &mut Transfer) -> Result {
        let ty = self.module[matrix.pointee];
        let (columns, rows, first) = (ty.length as usize, self.module[ty.element].length as usize, self.scalars.len());
        let mut by_rows = Transfer { source: transfer.source.map(|_| first), ..*transfer };
        if let Some(next) = &mut transfer.source {
            let transposed = crate::ops::transposed(&self.scalars[*next..][..columns * rows], rows);
            self.scalars.extend(transposed);
            *next += columns * rows;
        }
        let mut row = *matrix;
        for _ in 0..rows {
            self.transfer_vector(&row, columns as u32, &mut by_rows)?;
            row.offset.constant = row.offset.constant.wrapping_add(matrix.layout.matrix.stride.into());
        }
        let transposed = crate::ops::transposed(&self.scalars[first..], columns);
        self.scalars[first..].copy_from_slice(&transposed);
        Ok(())
    }

    /// Moves `count` consecutive scalars of the pointee's width.
    fn transfer_vector(&mut self, pointer: &Pointer, count: u32, transfer: &mut Transfer) -> Result {
        let width = self.module[pointer.pointee].width;
        let stored = if width == Width::W1 { Width::W32 } else { width };
        let is_scalar =
            !matches!(pointer.target, Target::Memory { access, .. } if !matches!(access.space, Space::Local(_)));
        let (mut offset, at_once) = (pointer.offset, if is_scalar { 1 } else { count });
        let is_aligned = offset.constant.is_multiple_of(stored.bytes().into());
        require!(
            is_aligned,
            "the offset {} is no multiple of the component's {} bytes",
            offset.constant,
            stored.bytes()
        );
        for _ in 0..count / at_once.max(1) {
            let hinted = largest_power_dividing(
                u64::from(transfer.hints.align.max(1)) | offset.constant.wrapping_sub(transfer.start),
            );
            let align = offset.alignment().max(hinted).max(stored.bytes()) as u8;
            let is_volatile = transfer.hints.is_volatile;
            let source = transfer.source.as_mut().map(|next| core::mem::replace(next, *next + at_once as usize));
            let value = self.in_each_buffer(pointer.target, stored, |t, mut access, index| {
                (access.align, access.volatile) = (align, access.volatile || is_volatile);
                access.read_only &= !access.volatile;
                match source {
                    Some(first) => t.store_vector(access, index, offset, first..first + at_once as usize),
                    None => Ok(t.load_vector(access, index, offset, Type::vector(stored, at_once as u8))),
                }
            })?;
            for component in (0..at_once as u8).filter(|_| source.is_none()) {
                let known = self.constant_datum(pointer.target, offset, stored, component);
                let scalar = known.unwrap_or_else(|| self.b.extract(value, component));
                self.scalars.push(if width == Width::W1 { self.b.alu_imm(AluOp::INe, scalar, 0) } else { scalar });
            }
            offset.constant = offset.constant.wrapping_add((at_once * stored.bytes()).into());
        }
        Ok(())
    }

    pub(super) fn address(&mut self, access: Access, offset: Offset) -> Value {
        self.byte_offset(offset, access.space.offset_width())
    }

    fn load_vector(&mut self, access: Access, index: Value, offset: Offset, ty: Type) -> Value {
        if access.space == Space::Constant && offset.dynamic.is_none() {
            return self.b.undef(ty.width);
        }
        let address = self.address(access, offset);
        self.b.emit(Op::Load(access), ty, &[index, address])
    }

    /// A component of the constant data, if its offset is known and within it.
    fn constant_datum(&mut self, target: Target, offset: Offset, width: Width, component: u8) -> Option<Value> {
        if !matches!(target, Target::Memory { access: Access { space: Space::Constant, .. }, .. })
            || offset.dynamic.is_some()
        {
            return None;
        }
        let size = width.bytes() as usize;
        let bytes = self
            .shader
            .constant_data
            .get(offset.constant as u32 as usize + usize::from(component) * size..)?
            .get(..size)?;
        Some(self.b.constant(width, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    }

    /// Returns no value of use.
    fn store_vector(
        &mut self,
        access: Access,
        index: Value,
        offset: Offset,
        source: core::ops::Range<usize>,
    ) -> Result<Value> {
        let access = writable(access)?;
        let mut args = SmallVec::<[Value; 6]>::from_slice(&[index, self.address(access, offset)]);
        for &scalar in &self.scalars[source] {
            let is_bool = self.b.width(scalar) == Width::W1;
            args.push(if is_bool { self.b.convert(AluOp::UConvert, Width::W32, scalar) } else { scalar });
        }
        self.b.effect(Op::Store(access), &args);
        Ok(self.b.undef(self.b.width(args[2])))
    }

    /// Builds an access, and returns its result of `width`. For a variable pointer that takes one under a condition
    /// for each storage buffer of the module, of which the optimizer keeps those that the pointer can reach.
    pub(super) fn in_each_buffer(
        &mut self,
        target: Target,
        width: Width,
        mut build: impl FnMut(&mut Self, Access, Value) -> Result<Value>,
    ) -> Result<Value> {
        let (resource, index) = match target {
            Target::Memory { access, index } => return build(self, access, index),
            Target::AnyBuffer { resource, index } => (resource, index),
            _ => return Err(invalid!("the pointer is not into a buffer, an image or shared memory")),
        };
        let result = self.b.variable(width);
        for access in self.storage_buffers()? {
            let Space::Storage(id) = access.space else { continue };
            let is_this = self.b.alu_imm(AluOp::IEq, resource, id.0.into());
            self.b.begin_if(is_this);
            let value = build(self, access, index)?;
            self.b.write(result, value);
            self.b.begin_else();
            self.b.end_if();
        }
        let value = self.b.read(result);
        self.b.retire(result);
        Ok(value)
    }

    fn storage_buffers(&mut self) -> Result<SmallVec<[Access; 8]>> {
        self.charge(8 * self.module.variables.len())?;
        let (mut buffers, user) = (SmallVec::new(), self.position);
        for index in 0..self.module.variables.len() {
            let variable = self.global_at(self.module.variables[index])?;
            let is_global = matches!(self.module.id(variable.id)?.kind, Kind::Variable | Kind::Pointer);
            if is_global
                && self.is_storage_buffer(variable)
                && let Target::Memory { access, .. } | Target::Buffers { access, index: _ } =
                    self.pointer(variable.id)?.target
            {
                buffers.push(Access { non_uniform: self.module[variable.pointee].is_array(), ..access });
            }
        }
        self.position = user;
        Ok(buffers)
    }
}

pub(super) fn writable(access: Access) -> Result<Access> {
    let access = Access { read_only: false, ..access };
    require!(!access.is_read_only(), "this memory cannot be written");
    Ok(access)
}
