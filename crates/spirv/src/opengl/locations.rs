//! Gives locations to the inputs and outputs that have none, the same on both sides of each boundary between stages.

use super::{Located, Program};
use crate::error::{Error, Result};
use crate::interface::location_count;
use crate::limits;
use crate::module::{Class, Flags, Kind, TypeId};
use crate::translator::Translator;
use alloc::string::String;
use alloc::vec::Vec;
use spirv::StorageClass;
use tepui_ir::{Stage, Width};

/// OpenGL gives this attribute location 0.
const POSITION: &str = "gl_Vertex";

/// The variables of one name at a boundary.
struct Varying {
    located: Located,
    /// How many more locations it takes here than among OpenGL's attributes, where any vector takes one.
    excess: u32,
    is_per_patch: bool,
    variables: Vec<(Stage, u32)>,
}

pub fn assign(program: &mut Program, stages: &mut [Translator]) -> core::result::Result<(), Error> {
    for boundary in 0..=stages.len() {
        let mut varyings = Vec::new();
        let (before, after) = stages.split_at_mut(boundary);
        let sides = [(after.first_mut(), StorageClass::Input), (before.last_mut(), StorageClass::Output)];
        let mut owner = None;
        for (stage, storage) in sides.into_iter().filter_map(|(stage, storage)| stage.zip(Some(storage))) {
            stage.placing(|stage| collect(stage, storage, &mut varyings))?;
            owner = Some((stage.shader.stage, storage));
        }
        place(&mut varyings, owner == Some((Stage::Vertex, StorageClass::Input)));
        for varying in &varyings {
            program.locations.extend(varying.variables.iter().map(|&variable| (variable, varying.located.location)));
        }
        let located = varyings.into_iter().map(|varying| varying.located);
        match owner {
            Some((Stage::Vertex, StorageClass::Input)) => program.attributes.extend(located),
            Some((Stage::Fragment, StorageClass::Output)) => program.color_outputs.extend(located),
            _ => {}
        }
    }
    Ok(())
}

fn collect(t: &mut Translator, storage: StorageClass, varyings: &mut Vec<Varying>) -> Result {
    for &id in t.entry.interface {
        let variable = t.global_at(t.module.data(id, Kind::Variable, "a global variable")?)?;
        if variable.storage != storage {
            continue;
        }
        let (ty, qualifiers) = (t.per_vertex_type(variable)?, t.module.qualifiers(id));
        t.charge_for(ty)?;
        t.charge(varyings.len() + t.module.decoration_count(id))?;
        let inner = t.module.without_arrays(ty);
        let first_member = t.module.members(inner).first().map(|member| member.qualifiers).unwrap_or_default();
        if qualifiers.built_in.or(first_member.built_in).is_some() {
            continue;
        }
        let is_block = t.module.type_flags(inner).contains(Flags::BLOCK);
        let name: String = t.module.name(if is_block { t.module[inner].id } else { id });
        let (given, span) = (qualifiers.location.or(first_member.location), location_count(&t.module, ty));
        let is_same =
            |other: &&mut Varying| given.is_none() && other.located.declared.is_none() && other.located.name == name;
        match varyings.iter_mut().find(is_same) {
            Some(other) => {
                other.located.span = other.located.span.max(span);
                other.variables.push((t.shader.stage, id));
            }
            None => varyings.push(Varying {
                located: Located {
                    name,
                    location: given.unwrap_or(0),
                    declared: given,
                    span,
                    count: t.element_count(ty).unwrap_or(1),
                },
                excess: if t.module[inner].width == Width::W64 && rows(t, inner) > 2 { span / 2 } else { 0 },
                is_per_patch: t.is_per_patch(variable),
                variables: alloc::vec![(t.shader.stage, id)],
            }),
        }
    }
    Ok(())
}

/// Of a vector, or of a matrix's columns.
fn rows(t: &Translator, ty: TypeId) -> u32 {
    let whole = &t.module[ty];
    if whole.class == Class::Matrix { t.module[whole.element].scalars } else { whole.scalars }
}

/// Puts each varying without a location in the first free run. One that finds none lies past the limit, which
/// translating its stage reports.
fn place(varyings: &mut [Varying], are_attributes: bool) {
    let run = |location: u32, span: u32| {
        u128::MAX.checked_shr(128 - span.min(128)).and_then(|ones| ones.checked_shl(location)).unwrap_or(0)
    };
    let is_position = |varying: &Varying| are_attributes && varying.located.name == POSITION;
    varyings
        .sort_by_key(|varying| (varying.located.declared.is_none(), !is_position(varying), varying.located.declared));
    let mut taken = [0u128; 2];
    // Attributes may share a location, each with some of its components. Those move up together.
    let (mut previous, mut shift, mut pending) = (None, 0, 0u32);
    for Varying { located, excess, is_per_patch, .. } in varyings {
        let taken = &mut taken[usize::from(*is_per_patch)];
        if located.declared.is_none() {
            let free = (0..limits::LOCATIONS.most as u32).find(|&location| *taken & run(location, located.span) == 0);
            located.location = free.unwrap_or(limits::LOCATIONS.most as u32);
        } else if are_attributes {
            if core::mem::replace(&mut previous, located.declared) != located.declared {
                shift = core::mem::take(&mut pending).saturating_add(shift);
            }
            pending = (*excess).max(pending);
            located.location = located.location.saturating_add(shift);
        }
        *taken |= run(located.location, located.span);
    }
}
