//! Reads the instructions that declare types, and works out each type's sizes.

use super::{Class, Image, Member, Number, Type, TypeId, align_up};
use crate::binary::Operands;
use crate::error::Result;
use crate::limits;
use crate::module::{Kind, Module, Qualifiers};
use spirv::{Op, StorageClass};
use tepui_ir::Width;

impl Type {
    fn leaf(id: u32, class: Class, number: Number, width: Width, scalars: u32) -> Self {
        let align = if width == Width::W1 { 4 } else { width.bytes() };
        Self {
            id,
            class,
            number,
            width,
            depth: 0,
            has_array: false,
            is_shared: false,
            align: align as u8,
            size: align * scalars,
            stride: 0,
            scalars,
            handles: matches!(class, Class::Image | Class::Sampler | Class::SampledImage).into(),
            parts: 1 + scalars,
            element: TypeId(0),
            length: 0,
            detail: 0,
        }
    }

    fn words(id: u32, class: Class, count: u32) -> Self {
        Self::leaf(id, class, Number::Uint, Width::W32, count)
    }
}

impl Module<'_> {
    /// Declares any type but an array of a given length.
    pub(in crate::module) fn declare_type(&mut self, op: Op, operands: Operands) -> Result {
        let id = operands.get(0)?;
        let ty = match op {
            Op::TypeBool => Type::leaf(id, Class::Scalar, Number::Bool, Width::W1, 1),
            Op::TypeInt | Op::TypeFloat => number_type(op, operands)?,
            Op::TypeVector | Op::TypeMatrix => self.vector_type(op, operands)?,
            Op::TypeRuntimeArray => {
                let array = self.sequence(id, Class::RuntimeArray, operands.get(1)?, 0)?;
                Type { parts: u32::MAX, size: u32::MAX, ..array }
            }
            Op::TypeStruct => self.struct_type(id, operands.from(1))?,
            Op::TypePointer | Op::TypeForwardPointer => return self.declare_pointer(op, operands),
            Op::TypeImage => self.image_type(operands)?,
            Op::TypeSampler => Type::words(id, Class::Sampler, 2),
            Op::TypeSampledImage => {
                let image = self[self.type_id(operands.get(1)?)?];
                require!(image.class == Class::Image, "only an image can be sampled");
                Type { detail: image.detail, ..Type::words(id, Class::SampledImage, 4) }
            }
            _ => Type::words(id, Class::Void, 0),
        };
        self.add_type(ty)
    }

    pub(in crate::module) fn declare_array(&mut self, id: u32, element: u32, length: u32) -> Result {
        require!(length > 0, "an array has at least one element");
        let ty = self.sequence(id, Class::Array, element, length)?;
        self.add_type(ty)
    }

    fn add_type(&mut self, ty: Type) -> Result {
        limits::TYPE_DEPTH.check(ty.depth.into())?;
        self.declare(ty.id, Kind::Type, TypeId(0), self.types.len())?;
        self.types.push(ty);
        Ok(())
    }

    fn sequence(&self, id: u32, class: Class, element: u32, length: u32) -> Result<Type> {
        let element = self.type_id(element)?;
        let one = self[element];
        require!(one.class != Class::Void, "an element cannot be void");
        Ok(Type {
            id,
            class,
            depth: one.depth + 1,
            has_array: matches!(class, Class::Array | Class::RuntimeArray),
            size: one.size.saturating_mul(length),
            stride: self.qualifiers(id).array_stride,
            scalars: one.scalars.saturating_mul(length),
            handles: one.handles.saturating_mul(length.max(1)),
            parts: one.parts.saturating_mul(length).saturating_add(1),
            element,
            length,
            ..one
        })
    }

    fn vector_type(&self, op: Op, operands: Operands) -> Result<Type> {
        let [id, element, length] = operands.first()?;
        require!((2..=4).contains(&length), "a vector or matrix has two to four parts, not {length}");
        let mut ty =
            self.sequence(id, if op == Op::TypeVector { Class::Vector } else { Class::Matrix }, element, length)?;
        if op == Op::TypeVector {
            require!(self[ty.element].class == Class::Scalar, "a vector's components are scalars");
            // No wider than std430 aligns it, so shared variables never take more room than their author counted.
            ty.align = if length == 3 { ty.align } else { ty.size.min(16) as u8 };
            ty.parts = 1 + length;
        } else {
            let is_column = self[ty.element].class == Class::Vector && ty.number == Number::Float;
            require!(is_column, "a matrix's columns are vectors of floats");
        }
        Ok(ty)
    }

    fn struct_type(&mut self, id: u32, members: &[u32]) -> Result<Type> {
        let first = self.members.len();
        let mut all =
            Type { length: members.len() as u32, detail: first as u32, align: 1, ..Type::words(id, Class::Struct, 0) };
        for &member in members {
            let ty = self.type_id(member)?;
            let one = self[ty];
            require!(one.class != Class::Void, "a member cannot be void");
            let (offset, qualifiers) = (align_up(all.size, one.align), Qualifiers::default());
            self.members.push(Member { ty, first_scalar: all.scalars, first_handle: all.handles, offset, qualifiers });
            all.size = offset.saturating_add(one.size);
            all.scalars = all.scalars.saturating_add(one.scalars);
            all.handles = all.handles.saturating_add(one.handles);
            all.parts = all.parts.saturating_add(one.parts);
            all.align = all.align.max(one.align);
            all.depth = all.depth.max(one.depth + 1);
            all.has_array |= one.has_array;
        }
        limits::MEMBERS.check(self.members.len())?;
        self.qualify_members(id, first)?;
        Ok(Type { size: align_up(all.size, all.align), ..all })
    }

    fn declare_pointer(&mut self, op: Op, operands: Operands) -> Result {
        let [id, storage] = operands.first()?;
        let mut ty = match storage == StorageClass::PhysicalStorageBuffer as u32 {
            true => Type::leaf(id, Class::Address, Number::Uint, Width::W64, 1),
            false => Type::words(id, Class::Pointer, 3),
        };
        ty.detail = if op == Op::TypePointer { operands.get(2)? } else { 0 };
        ty.is_shared = storage == StorageClass::Workgroup as u32;
        ty.stride = self.qualifiers(id).array_stride;
        let entry = *self.id(id)?;
        match self.types.get_mut(entry.data as usize).filter(|_| entry.kind == Kind::Type && op == Op::TypePointer) {
            Some(forward) if forward.class == ty.class && forward.detail == 0 && ty.detail != 0 => *forward = ty,
            _ => self.add_type(ty)?,
        }
        Ok(())
    }

    fn image_type(&mut self, operands: Operands) -> Result<Type> {
        let [id, texel, dim, _depth, arrayed, multisampled, sampled, format] = operands.first()?;
        let texel = self[self.type_id(texel)?];
        require!(texel.class == Class::Scalar && texel.number != Number::Bool, "an image holds numbers");
        if texel.width == Width::W64 {
            return Err(unsupported!("images of 64-bit numbers"));
        }
        let dim = spirv::Dim::from_u32(dim).ok_or_else(|| invalid!("there is no dimensionality {dim}"))?;
        let format =
            spirv::ImageFormat::from_u32(format).ok_or_else(|| invalid!("there is no image format {format}"))?;
        let is_storage = sampled == 2 && dim != spirv::Dim::DimSubpassData;
        let (arrayed, multisampled) = (arrayed != 0, multisampled != 0);
        self.images.push(Image { dim, arrayed, multisampled, is_storage, format, texel: texel.number });
        Ok(Type { detail: self.images.len() as u32 - 1, ..Type::words(id, Class::Image, 2) })
    }
}

fn number_type(op: Op, operands: Operands) -> Result<Type> {
    let [id, bits] = operands.first()?;
    let (number, narrowest) = match op {
        Op::TypeInt => (if operands.get(2)? != 0 { Number::Sint } else { Number::Uint }, 8),
        _ if operands.0.len() > 2 => return Err(unsupported!("floats that are not in IEEE 754's encoding")),
        _ => (Number::Float, 16),
    };
    let width = Width::from_bits(bits).filter(|_| bits >= narrowest);
    Ok(Type::leaf(id, Class::Scalar, number, width.ok_or_else(|| invalid!("no such number has {bits} bits"))?, 1))
}
