//! Stage inputs and outputs. Each variable is flattened to a list that says where each of its scalars is.
//!
//! Outputs are private variables, stored at the end or at each emitted vertex, except in a tessellation control shader,
//! whose invocations share them. Every component has 32 bits: narrower values are widened, and 64-bit ones take two.

mod access;
mod built_ins;
mod layout;
mod outputs;

pub use layout::location_count;
pub use outputs::drop_undefined_stores;

use crate::error::Result;
use crate::memory::{Pointer, Target, Variable};
use crate::module::{Flags, Kind, Number};
use crate::translator::Translator;
use alloc::vec::Vec;
use core::ops::Range;
use spirv::{BuiltIn, StorageClass};
use tepui_ir::{Slot, Stage, Var, Width};

/// One scalar of a variable.
#[derive(Clone, Copy)]
struct Leaf {
    place: Place,
    width: Width,
    number: Number,
    /// The decorations that say how it is interpolated.
    flags: Flags,
}

#[derive(Clone, Copy)]
enum Place {
    Slot(Slot, u8),
    /// A component of a built-in input that no stage writes.
    System(BuiltIn, u8),
    /// Declared, and not there to be used: a distance without its capability, a sample mask's later words.
    Absent,
}

struct Declared {
    leaves: Range<usize>,
    is_output: bool,
    /// Where an output is until it is stored.
    variables: Option<Var>,
}

#[derive(Default)]
pub struct Interface {
    leaves: Vec<Leaf>,
    variables: Vec<Declared>,
    /// How many clip distances the inputs and the outputs have, which is where their cull distances start.
    clip_distances: [u8; 2],
    /// The components of each slot that outputs take.
    taken: Vec<(Slot, u8)>,
}

impl Translator<'_> {
    /// Declares the outputs. Inputs wait until they are used.
    pub fn declare_interface(&mut self) -> Result {
        for is_declaring in [false, true] {
            for &id in self.entry.interface {
                self.position = self.entry.position;
                let entry = *self.module.id(id)?;
                if entry.kind == Kind::Pointer {
                    continue;
                }
                let variable = self.global_at(self.module.data(id, Kind::Variable, "a global variable")?)?;
                match variable.storage {
                    StorageClass::Output if is_declaring => self.declare_output(variable)?,
                    StorageClass::Input | StorageClass::Output if !is_declaring => self.survey(variable)?,
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Notes what a variable says of the whole shader, whether it is used or not.
    fn survey(&mut self, variable: Variable) -> Result {
        let (is_output, ty) = (variable.storage == StorageClass::Output, self.per_vertex_type(variable)?);
        self.charge(self.module.members(ty).len() + self.module.decoration_count(variable.id))?;
        let members = self.module.members(ty).iter().map(|member| (member.qualifiers, member.ty));
        let (modes, is_fragment) = (&mut self.shader.modes, self.shader.stage == Stage::Fragment);
        for (qualifiers, ty) in core::iter::once((self.module.qualifiers(variable.id), ty)).chain(members) {
            let (count, is_reported) = (self.module[ty].scalars.min(9) as u8, is_output != is_fragment);
            match qualifiers.built_in {
                Some(BuiltIn::ClipDistance) if self.module.has_clip_distances => {
                    self.interface.clip_distances[usize::from(is_output)] = count;
                    modes.input_clip_distances = if is_output { modes.input_clip_distances } else { count };
                    modes.clip_distances = if is_reported { count } else { modes.clip_distances };
                }
                Some(BuiltIn::CullDistance) if self.module.has_cull_distances => {
                    modes.input_cull_distances = if is_output { modes.input_cull_distances } else { count };
                    modes.cull_distances = if is_reported { count } else { modes.cull_distances };
                }
                Some(BuiltIn::SampleId | BuiltIn::SamplePosition) => modes.fragment.per_sample = is_fragment,
                _ => modes.fragment.per_sample |= is_fragment && qualifiers.flags.contains(Flags::SAMPLE),
            }
        }
        Ok(())
    }

    pub fn declare_input(&mut self, variable: Variable) -> Result<Pointer> {
        let leaves = self.flatten(variable)?;
        self.interface.variables.push(Declared { leaves, is_output: false, variables: None });
        self.pointer_to_last(variable)
    }

    fn pointer_to_last(&mut self, variable: Variable) -> Result<Pointer> {
        let vertex = (self.per_vertex_type(variable)? == variable.pointee).then(|| self.b.u32(0));
        Ok(Pointer::new(
            Target::Interface { variable: self.interface.variables.len() as u32 - 1, vertex },
            variable.pointee,
        ))
    }
}
