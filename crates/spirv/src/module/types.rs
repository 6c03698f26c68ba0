//! Types, with what flattening a value to scalars and laying it out in memory need.

use super::{Flags, Kind, Module, Qualifiers};
use crate::binary::Operands;
use crate::error::Result;
use crate::limits;
use core::ops::Index;
use spirv::{Op, StorageClass};
use tepui_ir::{NumberKind, Width};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TypeId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Also the type of a function.
    Void,
    Scalar,
    Vector,
    Matrix,
    Array,
    RuntimeArray,
    Struct,
    /// Into device memory: one 64-bit scalar.
    Address,
    /// As a value, three scalars: which memory, the descriptor's index and the offset.
    Pointer,
    /// Two scalars, here and for a sampler: the resource, and the index in its array.
    Image,
    Sampler,
    /// The scalars of an image, then of a sampler.
    SampledImage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Bool,
    Sint,
    Uint,
    Float,
}

impl Number {
    pub fn kind(self) -> NumberKind {
        match self {
            Self::Float => NumberKind::Float,
            Self::Sint => NumberKind::Sint,
            Self::Bool | Self::Uint => NumberKind::Uint,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Sint | Self::Uint)
    }
}

/// Sizes and counts saturate.
#[derive(Clone, Copy)]
pub struct Type {
    pub id: u32,
    pub class: Class,
    /// Of the scalars, in any type but a structure or an array.
    pub number: Number,
    pub width: Width,
    pub depth: u8,
    pub has_array: bool,
    /// A pointer into shared memory.
    pub is_shared: bool,
    pub align: u8,
    /// In the layout of tepui's own, for memory that the module does not lay out.
    pub size: u32,
    /// The `ArrayStride`.
    pub stride: u32,
    pub scalars: u32,
    /// How many images and samplers it holds.
    pub handles: u32,
    /// How many types a walk through all of a value meets.
    pub parts: u32,
    /// Of a vector, matrix or array.
    pub element: TypeId,
    /// How many elements or members.
    pub length: u32,
    /// A structure's first index in [`Module::members`], an image's in [`Module::images`], the id of a pointer's pointee.
    detail: u32,
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: TypeId,
    pub first_scalar: u32,
    pub first_handle: u32,
    /// In the layout of tepui's own.
    pub offset: u32,
    pub qualifiers: Qualifiers,
}

/// What the member that holds a matrix says of it.
#[derive(Clone, Copy, Default)]
pub struct MatrixLayout {
    pub stride: u32,
    pub row_major: bool,
}

impl Member {
    pub fn matrix_layout(&self) -> MatrixLayout {
        let row_major = self.qualifiers.flags.contains(Flags::ROW_MAJOR);
        MatrixLayout { stride: self.qualifiers.matrix_stride, row_major }
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    pub dim: spirv::Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub is_storage: bool,
    pub format: spirv::ImageFormat,
    pub texel: Number,
}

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

    pub fn is_aggregate(&self) -> bool {
        matches!(self.class, Class::Struct | Class::Array | Class::RuntimeArray)
    }

    pub fn is_handle(&self) -> bool {
        matches!(self.class, Class::Image | Class::Sampler | Class::SampledImage)
    }

    pub fn is_array(&self) -> bool {
        matches!(self.class, Class::Array | Class::RuntimeArray)
    }

    pub fn is_vector_or_scalar(&self) -> bool {
        matches!(self.class, Class::Scalar | Class::Vector | Class::Address)
    }
}

impl Index<TypeId> for Module<'_> {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        &self.types[ty.0 as usize]
    }
}

impl Module<'_> {
    #[inline]
    pub fn type_id(&self, id: u32) -> Result<TypeId> {
        self.data(id, Kind::Type, "a type").map(TypeId)
    }

    #[inline]
    pub fn pointee(&self, pointer: TypeId) -> Result<TypeId> {
        require!(matches!(self[pointer].class, Class::Pointer | Class::Address), "a pointer is needed");
        self.type_id(self[pointer].detail)
    }

    /// Empty for any type but a structure.
    #[inline]
    pub fn members(&self, ty: TypeId) -> &[Member] {
        let ty = &self[ty];
        if ty.class == Class::Struct { &self.members[ty.detail as usize..][..ty.length as usize] } else { &[] }
    }

    /// Of an image or a sampled image.
    pub fn image(&self, ty: TypeId) -> Option<Image> {
        matches!(self[ty].class, Class::Image | Class::SampledImage).then(|| self.images[self[ty].detail as usize])
    }

    pub fn type_flags(&self, ty: TypeId) -> Flags {
        self.ids[self[ty].id as usize].flags
    }

    pub fn without_arrays(&self, mut ty: TypeId) -> TypeId {
        while self[ty].is_array() {
            ty = self[ty].element;
        }
        ty
    }

    /// The type of element or member `index`, and its first scalar.
    #[inline]
    pub fn part(&self, ty: TypeId, index: u32) -> Result<(TypeId, u32)> {
        let whole = &self[ty];
        require!(index < whole.length, "the type has no part {index}");
        Ok(match self.members(ty).get(index as usize) {
            Some(member) => (member.ty, member.first_scalar),
            None => (whole.element, index.saturating_mul(self[whole.element].scalars)),
        })
    }

    /// Visits the width of each scalar of a value.
    pub fn for_each_width(&self, ty: TypeId, visit: &mut impl FnMut(Width, Number)) {
        let whole = &self[ty];
        match whole.class {
            Class::Struct => self.members(ty).iter().for_each(|member| self.for_each_width(member.ty, visit)),
            Class::Array => (0..whole.length).for_each(|_| self.for_each_width(whole.element, visit)),
            _ => (0..whole.scalars).for_each(|_| visit(whole.width, whole.number)),
        }
    }

    /// Visits the offset of each scalar of a value at `start`, in tepui's own layout.
    pub fn for_each_offset(&self, ty: TypeId, start: u32, visit: &mut impl FnMut(u32)) {
        let whole = &self[ty];
        match whole.class {
            Class::Struct => {
                self.members(ty).iter().for_each(|member| self.for_each_offset(member.ty, start + member.offset, visit))
            }
            Class::Array => (0..whole.length)
                .for_each(|index| self.for_each_offset(whole.element, start + index * self[whole.element].size, visit)),
            _ => (0..whole.scalars).for_each(|index| visit(start + index * (whole.size / whole.scalars))),
        }
    }

    /// Whether values of the two types flatten to the same scalars. This takes at most `parts` steps.
    pub fn same_shape(&self, a: TypeId, b: TypeId) -> bool {
        let (x, y) = (&self[a], &self[b]);
        a == b
            || (x.class, x.length, x.scalars) == (y.class, y.length, y.scalars)
                && match x.class {
                    Class::Struct => {
                        self.members(a).iter().zip(self.members(b)).all(|(x, y)| self.same_shape(x.ty, y.ty))
                    }
                    Class::Array | Class::RuntimeArray => self.same_shape(x.element, y.element),
                    _ => x.width == y.width,
                }
    }

    /// Declares any type but an array of a given length.
    pub(super) fn declare_type(&mut self, op: Op, operands: Operands) -> Result {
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

    pub(super) fn declare_array(&mut self, id: u32, element: u32, length: u32) -> Result {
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

pub fn align_up(offset: u32, align: u8) -> u32 {
    offset.checked_next_multiple_of(align.into()).unwrap_or(u32::MAX)
}
