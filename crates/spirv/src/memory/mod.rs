//! Pointers, and the variables and memory behind them.
//!
//! A private variable becomes one builder variable for each scalar, unless it holds an array and is indexed: then it is
//! a private array, or constant data if nothing else is ever written to it.

mod access;
mod atomics;
mod chain;
mod promoted;
mod resources;
mod variables;

pub use access::Hints;
pub use resources::NON_UNIFORM_HANDLE;
pub use variables::Variable;

use crate::error::Result;
use crate::module::{Class, Id, Kind, MatrixLayout, TypeId};
use crate::operands::Operand;
use crate::translator::Translator;
use alloc::vec::Vec;
use tepui_ir::{Access, AluOp, Image, ResourceId, Space, Value, Var, Width};

#[derive(Clone, Copy)]
pub struct Pointer {
    pub target: Target,
    pub pointee: TypeId,
    pub offset: Offset,
    pub layout: Layout,
}

#[derive(Clone, Copy)]
pub enum Target {
    /// The offset counts scalars from this variable.
    Promoted(Var),
    /// The offset counts bytes.
    Memory { access: Access, index: Value },
    /// An array of buffers, of which `index` has picked a part so far.
    Buffers { access: Access, index: Value },
    /// A variable pointer into the storage buffer whose resource is only known when the shader runs.
    AnyBuffer { resource: Value, index: Value },
    /// Images and samplers, numbered through the whole variable. In OpenGL there may be numbers among them,
    /// at the offset in the default block.
    Uniforms { variable: u32, index: Value, non_uniform: bool },
    /// The offset counts the scalars of an input, or of a control shader's output. `vertex` is `None` until the array
    /// of vertices has been indexed.
    Interface { variable: u32, vertex: Option<Value> },
    /// The operands of an image atomic, as a range of the translator's scalars.
    Texel { image: Image, first: u32, count: u32 },
}

/// `constant + dynamic` in bytes, or `constant + dynamic * step` in scalars.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    pub constant: u64,
    pub dynamic: Option<Value>,
    /// In bytes, a power of two that divides `dynamic`.
    pub step: u32,
    /// In scalars, how many values `dynamic` can have.
    pub count: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// By the module's decorations, and not by tepui.
    pub is_explicit: bool,
    /// Of the matrix that the pointer is in or leads to.
    pub matrix: MatrixLayout,
    /// Points to a column of a row-major matrix.
    pub is_strided: bool,
}

pub struct Memory {
    pointers: Vec<Pointer>,
    /// By usage: the variables of a function's variable, and how many of its reads are still to come.
    promoted: Vec<promoted::Promoted>,
    /// By resource: the variable that it comes from, and its type.
    origins: Vec<(u32, TypeId)>,
    /// The constants that have been put in the constant data, with their offsets.
    tables: Vec<(u32, u32)>,
    default_block: Option<ResourceId>,
    /// How many bytes all private arrays take.
    private_bytes: usize,
}

impl Memory {
    pub fn with_capacity(pointers: usize) -> Self {
        let (promoted, origins, tables) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            pointers: Vec::with_capacity(pointers),
            promoted,
            origins,
            tables,
            default_block: None,
            private_bytes: 0,
        }
    }
}

impl Pointer {
    pub fn new(target: Target, pointee: TypeId) -> Self {
        Self { target, pointee, offset: Offset::default(), layout: Layout::default() }
    }

    fn with_layout(mut self, is_explicit: bool) -> Self {
        self.layout.is_explicit = is_explicit;
        self
    }

    fn at(mut self, offset: u32) -> Self {
        self.offset.constant = offset.into();
        self
    }
}

/// Stands for shared memory where a variable pointer names its resource.
const SHARED_MEMORY: u32 = u32::MAX;

impl Translator<'_> {
    #[inline]
    pub fn pointer(&mut self, id: u32) -> Result<Pointer> {
        match *self.module.id(id)? {
            Id { kind: Kind::Pointer, data, .. } => Ok(self.memory.pointers[data as usize]),
            Id { kind: Kind::Variable, data, .. } => self.declare_global(data),
            _ => self.pointer_from_scalars(id),
        }
    }

    #[inline]
    pub fn define_pointer(&mut self, id: u32, ty: TypeId, pointer: Pointer) -> Result {
        self.memory.pointers.push(pointer);
        self.module.define(id, Kind::Pointer, ty, self.memory.pointers.len() - 1)
    }

    /// Memory that has no descriptor.
    fn in_space(&mut self, space: Space) -> Target {
        Target::Memory { access: Access::new(space, 1), index: self.b.u32(0) }
    }

    #[inline(never)]
    fn pointer_from_scalars(&mut self, id: u32) -> Result<Pointer> {
        let operand = self.operand(id)?;
        let (pointee, scalars) = (self.module.pointee(operand.ty)?, &self.scalars[operand.range()]);
        let (target, dynamic) = match *scalars {
            [resource, index, offset] => (self.variable_target(operand.ty, resource, index), offset),
            _ => (self.in_space(Space::Global), self.scalars[operand.first as usize]),
        };
        let is_shared = matches!(target, Target::Memory { access: Access { space: Space::Shared, .. }, .. });
        let pointer = Pointer::new(target, pointee).with_layout(!is_shared);
        Ok(Pointer { offset: Offset { dynamic: Some(dynamic), step: 1, ..Offset::default() }, ..pointer })
    }

    fn variable_target(&mut self, ty: TypeId, resource: Value, index: Value) -> Target {
        if self.module[ty].is_shared { self.in_space(Space::Shared) } else { Target::AnyBuffer { resource, index } }
    }

    /// A device address, or the scalars of a variable pointer.
    pub fn pointer_as_operand(&mut self, id: u32) -> Result<Operand> {
        let (pointer, ty, first) = (self.pointer(id)?, self.module.id(id)?.ty, self.scalars.len() as u32);
        let (resource, index) = match (pointer.target, self.module[ty].class) {
            (Target::Memory { access: Access { space: Space::Global, .. }, .. }, Class::Address) => {
                let address = self.byte_offset(pointer.offset, Width::W64);
                self.scalars.push(address);
                return Ok(Operand { ty, first, count: 1 });
            }
            (Target::Memory { access: Access { space: Space::Storage(id), .. }, index }, Class::Pointer) => {
                (self.b.u32(id.0.into()), index)
            }
            (Target::Memory { access: Access { space: Space::Shared, .. }, index }, Class::Pointer) => {
                (self.b.u32(SHARED_MEMORY), index)
            }
            (Target::AnyBuffer { resource, index }, Class::Pointer) => (resource, index),
            _ => return Err(invalid!("only a pointer to a storage buffer or to shared memory can be a value")),
        };
        let offset = self.byte_offset(pointer.offset, Width::W32);
        self.scalars.extend([resource, index, offset]);
        Ok(Operand { ty, first, count: 3 })
    }

    fn byte_offset(&mut self, offset: Offset, width: Width) -> Value {
        match offset.dynamic {
            Some(dynamic) if offset.constant == 0 => dynamic,
            Some(dynamic) => self.b.alu_imm(AluOp::IAdd, dynamic, offset.constant),
            None => self.b.constant(width, offset.constant),
        }
    }
}
