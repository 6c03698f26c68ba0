//! Dense tables of what a module declares, indexed by id.

mod declarations;
mod decorations;
mod functions;
mod types;

pub use decorations::{Flags, Qualifiers};
pub use functions::{Block, BlockId, Function, Merge, Usage};
pub use types::{Class, Image, MatrixLayout, Member, Number, Type, TypeId, align_up};

use crate::binary::{self, Instruction};
use crate::error::{Fault, Result};
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

/// What an id stands for, and so what its `data` is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Undefined,
    /// An index into [`Module::types`].
    Type,
    /// The position of a constant that has not been used yet.
    Constant,
    /// The position of a global variable that has not been used yet.
    Variable,
    /// The index of the first scalar in the translator's list.
    Scalars,
    /// An index into the translator's pointers.
    Pointer,
    /// An index into [`Module::blocks`].
    Label,
    /// An index into [`Module::functions`].
    Function,
    /// An [`InstructionSet`].
    InstructionSet,
}

#[derive(Clone, Copy)]
pub enum InstructionSet {
    Glsl,
    TrinaryMinMax,
    /// Debug information and the like, which changes nothing.
    Ignored,
}

#[derive(Clone, Copy, Default)]
pub struct Id {
    pub kind: Kind,
    branches: u8,
    pub flags: Flags,
    pub ty: TypeId,
    pub data: u32,
    /// For a pointer, the index in [`Module::usages`] of the variable or parameter that it comes from; otherwise 0.
    pub usage: u32,
    /// The last of its decorations, counted from 1.
    decoration: u32,
    /// The position of its `OpName`.
    name: u32,
}

pub struct Module<'a> {
    pub words: &'a [u32],
    pub ids: Vec<Id>,
    pub types: Vec<Type>,
    pub members: Vec<Member>,
    pub images: Vec<Image>,
    pub functions: Vec<Function>,
    pub blocks: Vec<Block>,
    pub usages: Vec<Usage>,
    /// The positions of the global variables, the entry points and the execution modes.
    pub variables: Vec<u32>,
    pub entry_points: Vec<u32>,
    pub execution_modes: Vec<u32>,
    /// The constant that is decorated as the work group's size.
    pub workgroup_size: Option<u32>,
    pub has_invariants: bool,
    pub has_clip_distances: bool,
    pub has_cull_distances: bool,
    decorations: Vec<decorations::Link>,
}

impl<'a> Module<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        let mut usages = Vec::with_capacity(words.len() / 64 + 8);
        usages.push(Usage::default());
        Self {
            words,
            ids: vec![Id::default(); binary::id_bound(words)],
            types: Vec::with_capacity(64),
            members: Vec::with_capacity(32),
            images: Vec::new(),
            functions: Vec::new(),
            blocks: Vec::with_capacity(words.len() / 64 + 1),
            usages,
            variables: Vec::with_capacity(32),
            entry_points: Vec::new(),
            execution_modes: Vec::new(),
            workgroup_size: None,
            has_invariants: false,
            has_clip_distances: false,
            has_cull_distances: false,
            decorations: Vec::with_capacity(64),
        }
    }

    #[inline]
    pub fn id(&self, id: u32) -> Result<&Id> {
        self.ids.get(id as usize).ok_or_else(|| out_of_bounds(id))
    }

    #[inline]
    pub fn id_mut(&mut self, id: u32) -> Result<&mut Id> {
        self.ids.get_mut(id as usize).ok_or_else(|| out_of_bounds(id))
    }

    #[inline]
    pub fn define(&mut self, id: u32, kind: Kind, ty: TypeId, data: usize) -> Result {
        let entry = self.id_mut(id)?;
        (entry.kind, entry.ty, entry.data) = (kind, ty, data as u32);
        Ok(())
    }

    /// As [`Self::define`], for what is defined once rather than at each inlined call.
    fn declare(&mut self, id: u32, kind: Kind, ty: TypeId, data: usize) -> Result {
        require!(self.id(id)?.kind == Kind::Undefined, "%{id} is defined twice");
        self.ids[id as usize].flags |= Flags::GLOBAL;
        self.define(id, kind, ty, data)
    }

    /// The `data` of an id that must be of this kind.
    #[inline]
    pub fn data(&self, id: u32, kind: Kind, what: &str) -> Result<u32> {
        let entry = self.id(id)?;
        require!(entry.kind == kind, "%{id} is not {what}");
        Ok(entry.data)
    }

    #[inline]
    pub fn instruction(&self, position: u32) -> Result<Instruction<'a>> {
        Instruction::at(self.words, position as usize)
    }

    /// Empty if it has none.
    pub fn name(&self, id: u32) -> String {
        let named = self.ids.get(id as usize).filter(|entry| entry.name != 0);
        let string = named.and_then(|entry| self.instruction(entry.name).ok()?.operands.string(1).ok());
        string.map(|(name, _)| name).unwrap_or_default()
    }

    /// By structure and index. Only OpenGL needs them, so they are read when asked for.
    pub fn member_names(&self) -> BTreeMap<(u32, u32), String> {
        let name = |Instruction { operands, .. }| {
            let [id, index] = operands.first().ok()?;
            Some(((id, index), operands.string(2).ok()?.0))
        };
        binary::declarations(self.words).filter(|it| it.op == spirv::Op::MemberName).filter_map(name).collect()
    }

    /// For messages: the variable's name, or else its block's, or else its id.
    pub fn variable_name(&self, id: u32, pointee: TypeId) -> String {
        let mut names = [id, self[self.without_arrays(pointee)].id].into_iter().map(|id| self.name(id));
        names.find(|name| !name.is_empty()).unwrap_or_else(|| format!("%{id}"))
    }
}

#[cold]
fn out_of_bounds(id: u32) -> Fault {
    invalid!("%{id} is past the bound on ids that the header gives")
}
