//! Declares outputs, and stores them where the IR wants that.

use super::{Declared, Leaf, Place};
use crate::binary::Operands;
use crate::error::Result;
use crate::memory::{Target, Variable};
use crate::translator::Translator;
use alloc::vec::Vec;
use tepui_ir::{Func, Op, Shader, Slot, Stage, Value};

const STREAMS: u32 = 4;

impl Translator<'_> {
    pub(super) fn declare_output(&mut self, variable: Variable) -> Result {
        require!(self.shader.stage != Stage::Compute, "a compute shader has no outputs");
        let leaves = self.flatten(variable)?;
        leaves.clone().try_for_each(|index| self.take_components(self.interface.leaves[index], variable))?;
        if self.shader.stage == Stage::TessControl {
            self.interface.variables.push(Declared { leaves, is_output: true, variables: None });
            let pointer = self.pointer_to_last(variable)?;
            self.initialize_shared_output(variable, pointer)?;
            return self.define_pointer(variable.id, variable.ty, pointer);
        }
        let pointer = self.promote(variable)?;
        let Target::Promoted(first) = pointer.target else { return Ok(()) };
        for (index, leaf) in (0..).zip(&self.interface.leaves[leaves.clone()]) {
            // The hardware clips by every distance that is declared, and 0 clips nothing.
            if matches!(leaf.place, Place::Slot(Slot::Distance(_), _)) && variable.initializer.is_none() {
                let zero = self.b.u32(0);
                self.b.write(first.plus(index), zero);
            }
        }
        self.interface.variables.push(Declared { leaves, is_output: true, variables: Some(first) });
        self.define_pointer(variable.id, variable.ty, pointer)
    }

    /// Every invocation writes the initial value, and none goes on before all have.
    fn initialize_shared_output(&mut self, variable: Variable, pointer: crate::memory::Pointer) -> Result {
        if variable.initializer.is_some() {
            self.initialize(variable, pointer)?;
            self.b.effect(Op::Barrier(tepui_ir::Barrier { execution: true, outputs: true, ..Default::default() }), &[]);
        }
        Ok(())
    }

    fn take_components(&mut self, leaf: Leaf, variable: Variable) -> Result {
        let Place::Slot(slot, component) = leaf.place else { return Ok(()) };
        let (taken, bits) = (&mut self.interface.taken, ((1 << super::layout::words(leaf.width)) - 1) << component);
        match taken.iter_mut().rfind(|(other, _)| *other == slot) {
            Some((_, mask)) if *mask & bits != 0 => {
                let name = self.module.variable_name(variable.id, variable.pointee);
                return Err(invalid!("output `{name}` overlaps another at {slot:?}, component {component}"));
            }
            Some((_, mask)) => *mask |= bits,
            None => taken.push((slot, bits)),
        }
        Ok(())
    }

    pub fn store_final_outputs(&mut self) -> Result {
        if self.shader.stage == Stage::Geometry { Ok(()) } else { self.store_outputs() }
    }

    /// Stores what has been written, in one run.
    fn store_outputs(&mut self) -> Result {
        self.charge(self.interface.leaves.len() + self.interface.variables.len())?;
        let mut stores = Vec::with_capacity(4 * self.interface.taken.len());
        for index in 0..self.interface.variables.len() {
            let Declared { ref leaves, variables: Some(first), .. } = self.interface.variables[index] else { continue };
            for (leaf, number) in leaves.clone().zip(0..) {
                let (leaf, value) = (self.interface.leaves[leaf], self.b.read(first.plus(number)));
                let op = self.b.func()[value].op;
                let is_lost = matches!(leaf.place, Place::Absent) && leaf.number == crate::module::Number::Float;
                require!(
                    !is_lost || matches!(op, Op::Undef | Op::Phi),
                    "a clip or cull distance is written without its capability"
                );
                if op != Op::Undef {
                    stores.extend(self.components(leaf, value));
                }
            }
        }
        let zero = self.b.u32(0);
        stores.into_iter().for_each(|(io, value)| self.b.effect(Op::StoreOutput(io), &[zero, zero, value]));
        Ok(())
    }

    /// `OpEmitVertex`, `OpEndPrimitive`, and their forms with a stream.
    pub fn primitive_instruction(&mut self, op: spirv::Op, operands: Operands) -> Result {
        self.require_stage(Stage::Geometry)?;
        let has_stream = matches!(op, spirv::Op::EmitStreamVertex | spirv::Op::EndStreamPrimitive);
        let stream = if has_stream { self.constant_u32(operands.get(0)?)? } else { 0 };
        if stream >= STREAMS {
            return Err(unsupported!("stream {stream}; there are {STREAMS}"));
        }
        if matches!(op, spirv::Op::EmitVertex | spirv::Op::EmitStreamVertex) {
            self.store_outputs()?;
            self.b.effect(Op::EmitVertex { stream: stream as u8 }, &[]);
        } else {
            self.b.effect(Op::EndPrimitive { stream: stream as u8 }, &[]);
        }
        Ok(())
    }
}

/// At a vertex that is emitted in a loop, which outputs are never written is only known once the loop has ended.
pub fn drop_undefined_stores(shader: &mut Shader) {
    let is_undefined = |func: &Func, value: Value| {
        matches!(func[value].op, Op::StoreOutput(_)) && func[func.args(value)[2]].op == Op::Undef
    };
    if shader.stage == Stage::Geometry {
        let mut body = core::mem::take(&mut shader.func.body);
        body.retain(|&value| !is_undefined(&shader.func, value));
        shader.func.body = body;
    }
}
