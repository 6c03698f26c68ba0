//! Gives each uniform, block and counter of a program its binding or its offset, and lists them by name.

use super::{Assigned, DEFAULT_BLOCK_BINDING, DEFAULT_BLOCK_NAME, Program, Resource, ResourceKind, Uniform};
use crate::error::{Error, Result};
use crate::limits;
use crate::memory::{Layout, Variable};
use crate::module::{Class, Qualifiers, TypeId, align_up};
use crate::translator::Translator;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use spirv::StorageClass;
use tepui_ir::Width;

/// What the stages know one variable by.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Loose(String),
    Block {
        is_storage: bool,
        name: String,
    },
    Counters(u32),
    /// SPIR-V that comes as such may have no names.
    Unnamed {
        storage: u32,
        is_storage: bool,
        location: Option<u32>,
        binding: Option<u32>,
    },
}

/// One stage's declaration.
#[derive(Clone, Copy)]
struct Declaration {
    stage: usize,
    position: u32,
    variable: Variable,
    /// Stages may give an array different lengths, and the largest counts.
    size: u32,
}

pub fn assign(program: &mut Program, stages: &mut [Translator]) -> core::result::Result<(), Error> {
    let mut groups = BTreeMap::<Key, Vec<Declaration>>::new();
    for (stage, t) in stages.iter_mut().enumerate() {
        for position in t.module.variables.clone() {
            if let Some((key, variable, size)) = t.placing(|t| identify(t, position))? {
                groups.entry(key).or_default().push(Declaration { stage, position, variable, size });
            }
        }
    }
    let member_names: Vec<_> = stages.iter().map(|t| t.module.member_names()).collect();
    let mut ordered: Vec<_> = groups.into_values().collect();
    ordered.sort_by_key(|group| (group[0].stage, group[0].position));
    for (group, binding) in ordered.iter().zip(DEFAULT_BLOCK_BINDING + 1..) {
        let largest =
            group.iter().fold(group[0], |largest, &other| if other.size > largest.size { other } else { largest });
        let (t, member_names) = (&mut stages[largest.stage], &member_names[largest.stage]);
        t.position = largest.position as usize;
        let assigned =
            t.placing(|t| Lister { t, program, member_names, binding, unit: 0, location: None }.list(largest))?;
        for declaration in group {
            let (t, variable) = (&mut stages[declaration.stage], declaration.variable);
            program.assigned.insert((t.shader.stage, variable.id), assigned);
            if let Some(initializer) =
                variable.initializer.filter(|_| variable.storage == StorageClass::UniformConstant)
            {
                let bytes = program
                    .default_block
                    .get_mut(assigned.offset as usize..)
                    .filter(|bytes| bytes.len() >= declaration.size as usize);
                bytes
                    .map(|bytes| t.placing(|t| t.lay_out_constant(initializer, variable.pointee, bytes)))
                    .transpose()?;
            }
        }
    }
    if !program.default_block.is_empty() {
        program.default_block.resize(program.default_block.len().next_multiple_of(16), 0);
        let (name, size) = (DEFAULT_BLOCK_NAME.into(), program.default_block.len() as u32);
        let (kind, binding) = (ResourceKind::DefaultBlock, DEFAULT_BLOCK_BINDING);
        program.resources.insert(0, Resource { name, kind, binding, first: 0, count: 1, unit: 0, size });
    }
    Ok(())
}

fn identify(t: &mut Translator, position: u32) -> Result<Option<(Key, Variable, u32)>> {
    let variable = t.global_at(position)?;
    let (Qualifiers { location, binding, offset, .. }, is_storage) =
        (t.module.qualifiers(variable.id), t.is_storage_buffer(variable));
    let (inner, mut size) = (t.module.without_arrays(variable.pointee), t.module[variable.pointee].size);
    let key = match variable.storage {
        StorageClass::UniformConstant => Key::Loose(t.module.name(variable.id)),
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            Key::Block { is_storage, name: t.module.name(t.module[inner].id) }
        }
        StorageClass::AtomicCounter => {
            size = size.saturating_add(offset.unwrap_or(0));
            Key::Counters(binding.unwrap_or(0))
        }
        _ => return Ok(None),
    };
    let is_unnamed = matches!(&key, Key::Loose(name) | Key::Block { name, .. } if name.is_empty());
    let key =
        if is_unnamed { Key::Unnamed { storage: variable.storage as u32, is_storage, location, binding } } else { key };
    Ok(Some((key, variable, size)))
}

/// A walk through one variable.
struct Lister<'t, 'a> {
    t: &'t mut Translator<'a>,
    program: &'t mut Program,
    member_names: &'t BTreeMap<(u32, u32), String>,
    binding: u32,
    unit: u32,
    /// Of the next uniform.
    location: Option<u32>,
}

/// Where a walk is.
#[derive(Clone, Copy)]
struct Spot {
    ty: TypeId,
    offset: u32,
    handle: u32,
    layout: Layout,
    /// Of the buffer that holds the numbers.
    binding: u32,
}

impl Lister<'_, '_> {
    fn list(&mut self, Declaration { variable, size, .. }: Declaration) -> Result<Assigned> {
        let (module, binding) = (&self.t.module, self.binding);
        let (inner, qualifiers, name) =
            (module.without_arrays(variable.pointee), module.qualifiers(variable.id), module.name(variable.id));
        self.unit = qualifiers.binding.unwrap_or(0);
        let mut spot = Spot { ty: variable.pointee, offset: 0, handle: 0, layout: Layout::default(), binding };
        match variable.storage {
            StorageClass::AtomicCounter => self.add_resource(name, ResourceKind::AtomicCounters, 0, 1, size)?,
            StorageClass::UniformConstant => {
                if !module[inner].is_handle() {
                    spot.offset = align_up(self.program.default_block.len() as u32, module[inner].align.max(4));
                    limits::VARIABLE_BYTES.check(spot.offset as usize + size as usize)?;
                    self.program.default_block.resize((spot.offset + size) as usize, 0);
                }
                self.location = qualifiers.location;
                self.walk(name, Spot { binding: DEFAULT_BLOCK_BINDING, ..spot })?;
            }
            _ => {
                let (block, is_storage) = (module.name(module[inner].id), self.t.is_storage_buffer(variable));
                let kind = if is_storage { ResourceKind::StorageBlock } else { ResourceKind::UniformBlock };
                let (count, size) = (self.t.element_count(variable.pointee).unwrap_or(1), self.t.explicit_size(inner)?);
                self.add_resource(block.clone(), kind, 0, count, size)?;
                let layout = Layout { is_explicit: true, ..Layout::default() };
                self.walk(if name.is_empty() { name } else { block }, Spot { ty: inner, layout, ..spot })?;
            }
        }
        Ok(Assigned { binding, offset: spot.offset })
    }

    fn add_resource(&mut self, name: String, kind: ResourceKind, first: u32, count: u32, size: u32) -> Result {
        let (binding, unit) = (self.binding, self.unit.saturating_add(first));
        self.program.resources.push(Resource { name, kind, binding, first, count, unit, size });
        limits::UNIFORMS.check(self.program.resources.len())
    }

    fn walk(&mut self, name: String, spot: Spot) -> Result {
        self.t.charge(8 + name.len())?;
        let ty = self.t.module[spot.ty];
        if ty.class == Class::Struct {
            for index in 0..ty.length {
                let member = self.t.module.members(spot.ty)[index as usize];
                let (offset, layout) = spot.layout.member(&self.t.module, spot.ty, index as usize)?;
                let own = self.member_names.get(&(ty.id, index)).map_or("", String::as_str);
                let (offset, handle) =
                    (spot.offset.saturating_add(offset), spot.handle.saturating_add(member.first_handle));
                let name = if name.is_empty() { own.into() } else { format!("{name}.{own}") };
                self.walk(name, Spot { ty: member.ty, offset, handle, layout, ..spot })?;
            }
        } else if ty.is_array() && self.t.module[ty.element].is_aggregate() {
            let ((stride, layout), handles) =
                (spot.layout.element(&self.t.module, spot.ty)?, self.t.module[ty.element].handles);
            for index in 0..ty.length.max(1) {
                let offset = spot.offset.saturating_add(index.saturating_mul(stride));
                let handle = spot.handle.saturating_add(index.saturating_mul(handles));
                self.walk(format!("{name}[{index}]"), Spot { ty: ty.element, offset, handle, layout, ..spot })?;
            }
        } else {
            self.add_leaf(name, spot)?;
        }
        Ok(())
    }

    fn add_leaf(&mut self, name: String, spot: Spot) -> Result {
        let module = &self.t.module;
        let (whole, inner) = (module[spot.ty], module.without_arrays(spot.ty));
        let (ty, count, location) = (module[inner], if whole.is_array() { whole.length } else { 1 }, self.location);
        self.location = location.map(|location| location.saturating_add(count));
        if ty.is_handle() {
            let is_image = module.image(inner).is_some_and(|image| image.is_storage);
            return self.add_resource(
                name,
                if is_image { ResourceKind::Image } else { ResourceKind::Sampler },
                spot.handle,
                count,
                0,
            );
        }
        let (is_matrix, row_major) = (ty.class == Class::Matrix, spot.layout.matrix.row_major);
        let columns = if is_matrix { ty.length } else { 1 };
        let matrix_stride = match (is_matrix, spot.layout.is_explicit) {
            (false, _) => 0,
            (true, true) => spot.layout.matrix.stride,
            (true, false) => module[ty.element].size,
        };
        self.program.uniforms.push(Uniform {
            name,
            location,
            binding: spot.binding,
            offset: spot.offset,
            kind: ty.number.kind(),
            width: if ty.width == Width::W1 { Width::W32 } else { ty.width },
            rows: ty.scalars / columns,
            columns,
            count,
            array_stride: if whole.is_array() { spot.layout.element(module, spot.ty)?.0 } else { 0 },
            matrix_stride,
            row_major: row_major && is_matrix,
        });
        limits::UNIFORMS.check(self.program.uniforms.len())
    }
}
