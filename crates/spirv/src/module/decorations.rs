//! Decorations: flags beside each id, and a linked list of all.

use super::Module;
use crate::binary::Operands;
use crate::error::Result;
use crate::limits;
use spirv::{BuiltIn, Decoration, Op};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const RELAXED = 1 << 0;
        const EXACT = 1 << 1;
        const NON_UNIFORM = 1 << 2;
        const BLOCK = 1 << 3;
        const BUFFER_BLOCK = 1 << 4;
        const ROW_MAJOR = 1 << 5;
        const FLAT = 1 << 6;
        const NO_PERSPECTIVE = 1 << 7;
        const CENTROID = 1 << 8;
        const SAMPLE = 1 << 9;
        const PATCH = 1 << 10;
        const NON_WRITABLE = 1 << 11;
        const VOLATILE = 1 << 12;
        /// Aliased or coherent: others may write it, even if this shader does not.
        const ALIASED = 1 << 13;
        /// No decoration: the id means the same in every inlined call.
        const GLOBAL = 1 << 14;
        /// No decoration: a switch has this number among its labels and literals.
        const IN_SWITCH = 1 << 15;
    }
}

fn flag(decoration: Decoration) -> Flags {
    match decoration {
        Decoration::RelaxedPrecision => Flags::RELAXED,
        Decoration::NoContraction | Decoration::FPFastMathMode => Flags::EXACT,
        Decoration::NonUniform => Flags::NON_UNIFORM,
        Decoration::Block => Flags::BLOCK,
        Decoration::BufferBlock => Flags::BUFFER_BLOCK,
        Decoration::RowMajor => Flags::ROW_MAJOR,
        Decoration::Flat => Flags::FLAT,
        Decoration::NoPerspective => Flags::NO_PERSPECTIVE,
        Decoration::Centroid => Flags::CENTROID,
        Decoration::Sample => Flags::SAMPLE,
        Decoration::Patch => Flags::PATCH,
        Decoration::NonWritable => Flags::NON_WRITABLE,
        Decoration::Volatile => Flags::VOLATILE,
        Decoration::Aliased | Decoration::Coherent => Flags::ALIASED,
        _ => Flags::empty(),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    member: Option<u32>,
    decoration: Decoration,
    value: u32,
    /// Counted from 1.
    previous: u32,
}

/// All the decorations of an id, or of one member of a structure.
#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub flags: Flags,
    pub built_in: Option<BuiltIn>,
    pub location: Option<u32>,
    pub component: u32,
    pub index: u32,
    pub set: u32,
    pub binding: Option<u32>,
    pub offset: Option<u32>,
    pub array_stride: u32,
    pub matrix_stride: u32,
    pub spec_id: Option<u32>,
    pub rounding: Option<u32>,
}

impl Qualifiers {
    fn add(&mut self, &Link { decoration, value, .. }: &Link) {
        match decoration {
            Decoration::BuiltIn => self.built_in = BuiltIn::from_u32(value),
            Decoration::Location => self.location = Some(value),
            Decoration::Component => self.component = value,
            Decoration::Index => self.index = value,
            Decoration::DescriptorSet => self.set = value,
            Decoration::Binding => self.binding = Some(value),
            Decoration::Offset => self.offset = Some(value),
            Decoration::ArrayStride => self.array_stride = value,
            Decoration::MatrixStride => self.matrix_stride = value,
            Decoration::SpecId => self.spec_id = Some(value),
            Decoration::FPRoundingMode => self.rounding = Some(value),
            _ => self.flags |= flag(decoration),
        }
    }
}

/// Each decoration is kept once for each target, so that looking one up is quick. Strings are left out.
impl Module<'_> {
    pub(super) fn decorate(&mut self, op: Op, operands: Operands) -> Result {
        let (target, rest) = (operands.get(0)?, operands.from(1));
        match op {
            Op::Decorate => self.add_written(target, None, Operands(rest)),
            Op::MemberDecorate => self.add_written(target, Some(operands.get(1)?), Operands(operands.from(2))),
            Op::GroupDecorate => rest.iter().try_for_each(|&id| self.add_group(target, id, None)),
            _ => rest.chunks_exact(2).try_for_each(|pair| self.add_group(target, pair[0], Some(pair[1]))),
        }
    }

    fn add_written(&mut self, target: u32, member: Option<u32>, words: Operands) -> Result {
        let (number, value) = (words.get(0)?, words.0.get(1).copied().unwrap_or(0));
        let decoration = Decoration::from_u32(number).ok_or_else(|| invalid!("there is no decoration {number}"))?;
        require!(
            decoration != Decoration::BuiltIn || BuiltIn::from_u32(value).is_some(),
            "there is no built-in {value}"
        );
        self.add(target, Link { member, decoration, value, previous: 0 })
    }

    fn add_group(&mut self, group: u32, target: u32, member: Option<u32>) -> Result {
        let mut next = self.id(group)?.decoration;
        while let Some(&link) = self.link(next) {
            self.add(target, Link { member, ..link })?;
            next = link.previous;
        }
        Ok(())
    }

    fn add(&mut self, target: u32, mut link: Link) -> Result {
        let count = self.decorations.len() + 1;
        limits::DECORATIONS.check(count)?;
        let entry = self.id_mut(target)?;
        if link.member.is_none() {
            entry.flags |= flag(link.decoration);
        }
        link.previous = core::mem::replace(&mut entry.decoration, count as u32);
        self.decorations.push(link);
        self.has_invariants |= link.decoration == Decoration::Invariant;
        if link.decoration == Decoration::BuiltIn && link.value == BuiltIn::WorkgroupSize as u32 {
            self.workgroup_size = Some(target);
        }
        // Slang leaves the capabilities out. Only a block has such members without meaning to use them.
        if link.decoration == Decoration::BuiltIn && link.member.is_none() {
            self.has_clip_distances |= link.value == BuiltIn::ClipDistance as u32;
            self.has_cull_distances |= link.value == BuiltIn::CullDistance as u32;
        }
        Ok(())
    }

    fn link(&self, number: u32) -> Option<&Link> {
        self.decorations.get((number as usize).wrapping_sub(1))
    }

    fn links(&self, id: u32) -> impl Iterator<Item = &Link> {
        let last = self.ids.get(id as usize).and_then(|entry| self.link(entry.decoration));
        core::iter::successors(last, |link| self.link(link.previous))
    }

    pub fn decoration_count(&self, id: u32) -> usize {
        self.links(id).count()
    }

    pub fn qualifiers(&self, id: u32) -> Qualifiers {
        let mut qualifiers = Qualifiers::default();
        self.links(id).filter(|link| link.member.is_none()).for_each(|link| qualifiers.add(link));
        qualifiers
    }

    /// Gives the members from `first` on the decorations of structure `id`.
    pub(super) fn qualify_members(&mut self, id: u32, first: usize) -> Result {
        let mut next = self.id(id)?.decoration;
        while let Some(&link) = self.link(next) {
            if let Some(index) = link.member {
                let member = self.members.get_mut(first + index as usize);
                member
                    .ok_or_else(|| invalid!("member {index} is decorated, and does not exist"))?
                    .qualifiers
                    .add(&link);
            }
            next = link.previous;
        }
        Ok(())
    }
}
