//! The reference interpreter: slow, and as near to the definitions as it can be.
//!
//! It runs a group of invocations (a work group, a patch, some quads or some vertices) as subgroups in lockstep. All
//! that lies outside the group comes from a [`Host`]. Undefined values are tracked: they may be copied and stored, and
//! are a fault where they decide a branch or an address. Races are not detected.

mod execute;
mod flow;
mod host;
mod lanes;
mod memory;

pub use host::{Bytes, Host, Sample};

use crate::{Brackets, Scalar, Shader, Slot, Value, ValueMap};
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

/// `None` is undefined.
pub type Bits = Option<u64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// Each four fragment invocations are a quad: top left, top right, bottom left, bottom right.
    pub invocations: u32,
    /// From 1 to 32.
    pub subgroup_size: u32,
    /// How many instructions the subgroups may run in all.
    pub step_limit: u64,
}

/// By vertex (0 outside tessellation control shaders), slot and component. What is undefined is missing.
pub type Outputs = BTreeMap<(u32, Slot, u8), Scalar>;

/// What one invocation left behind. The outputs of a whole patch are in its first invocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Invocation {
    pub outputs: Outputs,
    pub emitted: Vec<Emitted>,
    /// It was a helper from the start, or was demoted or terminated.
    pub is_helper: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Emitted {
    Vertex { stream: u8, outputs: Outputs },
    EndOfPrimitive { stream: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    #[error("a branch, address or index depends on an undefined value")]
    Undefined,
    #[error("an access lies outside its array or is misaligned")]
    BadAccess,
    #[error("only some invocations reach a barrier")]
    DivergentBarrier,
    #[error("the shader did not end within the step limit")]
    NoEnd,
    #[error("the caller provides no {0}")]
    NotProvided(&'static str),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{instruction}`: {problem}")]
pub struct Fault {
    pub instruction: String,
    pub problem: Problem,
}

/// Runs a shader that passes [`crate::verify`].
///
/// # Panics
/// If the subgroup size is not from 1 to 32.
pub fn run(shader: &Shader, group: Group, host: &mut dyn Host) -> Result<Vec<Invocation>, Fault> {
    assert!((1..=32).contains(&group.subgroup_size), "a subgroup has 1 to 32 invocations");
    let mut machine = Machine::new(shader, group, host);
    let firsts = (0..group.invocations).step_by(group.subgroup_size as usize);
    let mut subgroups: Vec<_> = firsts.map(|first| machine.subgroup(first)).collect();
    while subgroups.iter().any(|subgroup| subgroup.position < shader.func.body.len()) {
        for subgroup in &mut subgroups {
            machine.run_to_barrier(subgroup).map_err(|problem| Fault {
                instruction: crate::text::instruction_text(&shader.func, shader.func.body[subgroup.position]),
                problem,
            })?;
        }
    }
    Ok(machine.invocations)
}

/// What the subgroups share.
struct Machine<'a> {
    shader: &'a Shader,
    group: Group,
    host: &'a mut dyn Host,
    brackets: Brackets,
    /// Where each result's components start among a lane's registers.
    registers: ValueMap<usize>,
    register_count: usize,
    steps: u64,
    shared: Bytes,
    /// By invocation and array, made when first used.
    locals: BTreeMap<(u32, u16), Bytes>,
    invocations: Vec<Invocation>,
}

struct Subgroup {
    /// The invocation in lane 0.
    first: u32,
    position: usize,
    /// Masks of lanes: those that have not ended, and those of them that run the instruction.
    alive: u32,
    active: u32,
    open: Vec<flow::Open>,
    /// By register, then lane.
    registers: Vec<Bits>,
}

fn lanes(mask: u32) -> impl DoubleEndedIterator<Item = u32> + Clone {
    (0..32 - mask.leading_zeros()).filter(move |lane| mask >> lane & 1 != 0)
}

impl<'a> Machine<'a> {
    fn new(shader: &'a Shader, group: Group, host: &'a mut dyn Host) -> Self {
        let func = &shader.func;
        let (mut registers, mut register_count) = (ValueMap::new(func, 0), 0);
        for &value in &func.body {
            registers[value] = register_count;
            register_count += usize::from(func[value].ty.components);
        }
        let start = |invocation| Invocation { is_helper: host.is_helper(invocation), ..Invocation::default() };
        let invocations = (0..group.invocations).map(start).collect();
        let (brackets, shared) = (Brackets::new(func), Bytes::undefined(shader.shared_bytes as usize));
        Self {
            shader,
            group,
            host,
            brackets,
            registers,
            register_count,
            steps: 0,
            shared,
            locals: BTreeMap::new(),
            invocations,
        }
    }

    fn subgroup(&self, first: u32) -> Subgroup {
        let alive = u32::MAX >> (32 - self.group.subgroup_size.min(self.group.invocations - first));
        let registers = vec![None; self.register_count * self.group.subgroup_size as usize];
        Subgroup { first, position: 0, alive, active: alive, open: Vec::new(), registers }
    }

    fn cell(&self, value: Value, component: u8, lane: u32) -> usize {
        (self.registers[value] + usize::from(component)) * self.group.subgroup_size as usize + lane as usize
    }

    fn get(&self, subgroup: &Subgroup, value: Value, lane: u32) -> Bits {
        match self.shader.func[value].op {
            crate::Op::Const(bits) => Some(bits),
            crate::Op::Undef => None,
            _ => subgroup.registers[self.cell(value, 0, lane)],
        }
    }

    fn set(&self, subgroup: &mut Subgroup, value: Value, lane: u32, components: &[Bits]) {
        let ty = self.shader.func[value].ty;
        for (component, bits) in (0..ty.components).zip(components) {
            subgroup.registers[self.cell(value, component, lane)] = bits.map(|bits| bits & ty.width.mask());
        }
    }
}
