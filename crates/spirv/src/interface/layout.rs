//! Gives each scalar of a variable its slot and component, by Vulkan's rules.

use super::{Leaf, Place};
use crate::error::Result;
use crate::limits;
use crate::memory::Variable;
use crate::module::{Class, Flags, Module, Number, Qualifiers, TypeId};
use crate::translator::Translator;
use alloc::string::String;
use core::ops::Range;
use spirv::{BuiltIn, StorageClass};
use tepui_ir::{IoVariable, Slot, Stage, Width};

/// How many locations a type takes. This takes at most `parts` steps.
pub fn location_count(module: &Module, ty: TypeId) -> u32 {
    let whole = &module[ty];
    match whole.class {
        Class::Struct => module.members(ty).iter().map(|member| location_count(module, member.ty)).sum(),
        Class::Array | Class::Matrix => whole.length * location_count(module, whole.element),
        _ => 1 + u32::from(whole.width == Width::W64 && whole.scalars > 2),
    }
}

/// The state of a walk through one variable.
struct Cursor {
    name: String,
    is_output: bool,
    location: Option<u32>,
    /// The second input of dual-source blending.
    is_second_color: bool,
}

impl Translator<'_> {
    pub fn is_per_patch(&self, variable: Variable) -> bool {
        let members = self.module.members(self.module.without_arrays(variable.pointee));
        self.module.ids[variable.id as usize].flags.contains(Flags::PATCH)
            || members.first().is_some_and(|member| member.qualifiers.flags.contains(Flags::PATCH))
    }

    /// The variable's type, without the array of vertices if it has one.
    pub fn per_vertex_type(&self, variable: Variable) -> Result<TypeId> {
        let has_vertices = match (self.shader.stage, variable.storage) {
            (Stage::TessControl, _) | (Stage::TessEval | Stage::Geometry, StorageClass::Input) => {
                use BuiltIn::{ClipDistance, CullDistance, PointSize, Position};
                let built_in = self.module.qualifiers(variable.id).built_in;
                !self.is_per_patch(variable)
                    && matches!(built_in, None | Some(Position | PointSize | ClipDistance | CullDistance))
            }
            _ => false,
        };
        let ty = &self.module[variable.pointee];
        require!(!has_vertices || ty.is_array(), "this variable must be an array of vertices");
        Ok(if has_vertices { ty.element } else { variable.pointee })
    }

    /// Adds the variable's leaves, and lists it in the shader.
    pub(super) fn flatten(&mut self, variable: Variable) -> Result<Range<usize>> {
        let (ty, first) = (self.per_vertex_type(variable)?, self.interface.leaves.len());
        self.charge_for(ty)?;
        let mut qualifiers = self.module.qualifiers(variable.id);
        let mut cursor = Cursor {
            name: if qualifiers.built_in.is_none() {
                self.module.variable_name(variable.id, ty)
            } else {
                String::new()
            },
            is_output: variable.storage == StorageClass::Output,
            location: None,
            is_second_color: qualifiers.index == 1 && self.shader.stage == Stage::Fragment,
        };
        if let Some(program) = self.options.opengl {
            qualifiers.location = program.location(self.shader.stage, variable.id).or(qualifiers.location);
        }
        self.flatten_declared(ty, qualifiers, &mut cursor)?;
        Ok(first..self.interface.leaves.len())
    }

    /// A variable or a member.
    fn flatten_declared(&mut self, ty: TypeId, qualifiers: Qualifiers, cursor: &mut Cursor) -> Result {
        if let Some(built_in) = qualifiers.built_in {
            return self.flatten_built_in(built_in, ty, qualifiers.flags, cursor.is_output);
        }
        cursor.location = qualifiers.location.or(cursor.location);
        let (start, inner) = (cursor.location, self.module.without_arrays(ty));
        self.flatten_type(ty, qualifiers, cursor)?;
        if let (Some(start), Some(end), false) = (start, cursor.location, self.module[inner].class == Class::Struct) {
            let inner = self.module[inner];
            let vector = if inner.class == Class::Matrix { self.module[inner.element] } else { inner };
            let listed = IoVariable {
                name: cursor.name.clone(),
                slot: slot(start, qualifiers.flags, cursor),
                span: (end - start) as u8,
                component: qualifiers.component as u8,
                components: (vector.scalars * words(inner.width)).min(4) as u8,
                kind: inner.number.kind(),
                width: inner.width,
            };
            if cursor.is_output { &mut self.shader.outputs } else { &mut self.shader.inputs }.push(listed);
        }
        Ok(())
    }

    fn flatten_type(&mut self, ty: TypeId, qualifiers: Qualifiers, cursor: &mut Cursor) -> Result {
        let whole = self.module[ty];
        match whole.class {
            Class::Struct => (0..whole.length as usize).try_for_each(|index| {
                let member = self.module.members(ty)[index];
                let flags = member.qualifiers.flags | qualifiers.flags;
                self.flatten_declared(member.ty, Qualifiers { flags, ..member.qualifiers }, cursor)
            }),
            Class::Array | Class::Matrix => {
                (0..whole.length).try_for_each(|_| self.flatten_type(whole.element, qualifiers, cursor))
            }
            _ => self.flatten_vector(ty, qualifiers, cursor),
        }
    }

    fn flatten_vector(
        &mut self,
        ty: TypeId,
        Qualifiers { component, flags, .. }: Qualifiers,
        cursor: &mut Cursor,
    ) -> Result {
        let (ty, name) = (&self.module[ty], &cursor.name);
        require!(
            ty.is_vector_or_scalar() && ty.number != Number::Bool,
            "`{name}` has a type that stages cannot pass on"
        );
        let location = cursor.location.ok_or_else(|| invalid!("`{name}` has no location"))?;
        if location as usize >= limits::LOCATIONS.most {
            return Err(unsupported!("`{name}` at location {location}, past the limit of {}", limits::LOCATIONS.most));
        }
        let (size, total) = (words(ty.width), ty.scalars * words(ty.width));
        let fits = component < 4 && component % size == 0 && (component == 0 || component + total <= 4);
        require!(fits, "`{name}` does not fit its location from component {component}");
        for word in (component..component + total).step_by(size as usize) {
            let place = Place::Slot(slot(location + word / 4, flags, cursor), word as u8 % 4);
            self.interface.leaves.push(Leaf { place, width: ty.width, number: ty.number, flags });
        }
        cursor.location = Some(location + total.div_ceil(4));
        Ok(())
    }
}

/// How many components a scalar takes.
pub(super) fn words(width: Width) -> u32 {
    1 + u32::from(width == Width::W64)
}

fn slot(location: u32, flags: Flags, cursor: &Cursor) -> Slot {
    match flags.contains(Flags::PATCH) {
        true => Slot::Patch(location as u8),
        false if cursor.is_second_color => Slot::SecondColor,
        false => Slot::Location(location as u8),
    }
}
