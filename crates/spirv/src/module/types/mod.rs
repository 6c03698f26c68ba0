//! Types, with what flattening a value to scalars and laying it out in memory need.

mod declare;

use super::{Flags, Kind, Module, Qualifiers};
use crate::error::Result;
use core::ops::Index;
use tepui_ir::{AluOp, NumberKind, Width};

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

    /// The op that changes the width of such a number.
    pub fn resizing(self) -> AluOp {
        match self {
            Self::Float => AluOp::FConvert,
            Self::Sint => AluOp::IConvert,
            Self::Bool | Self::Uint => AluOp::UConvert,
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
}

pub fn align_up(offset: u32, align: u8) -> u32 {
    offset.checked_next_multiple_of(align.into()).unwrap_or(u32::MAX)
}
