//! The packed words of every packet that depends on the shaders.
//!
//! A driver copies them into its command buffer, after adding the addresses that each [`Patch`] asks for.
//! The limits are those of each generation's GT2 part.

mod compute;
mod fragment;
mod geometry;
#[cfg(test)]
mod tests;
mod urb;

use crate::{Error, Launch, Program};
use alloc::string::ToString;
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::Stage;
use tepui_isa::state::{MiLoadRegisterImm, StateError, Words};

/// One command, or one structure in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    /// The manual's name.
    pub name: &'static str,
    pub role: Role,
    pub words: SmallVec<[u32; 16]>,
    pub patches: SmallVec<[Patch; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A whole command.
    Command,
    /// The part of a command that the shaders decide. The caller sets its own fields with a bitwise or.
    Partial,
    /// A structure for dynamic state.
    Structure,
}

/// A place where the caller adds an address. The low bits there hold an offset or other fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patch {
    pub dword: u8,
    pub stage: Stage,
    pub address: Address,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// [`Program::code`], from the instruction base: a multiple of 64, in two dwords.
    Code,
    /// [`scratch_bytes`] of memory, from the general state base: a multiple of 1024, in two dwords.
    Scratch,
    /// From the surface state base: a multiple of 32 below 65536.
    BindingTable,
    /// From the dynamic state base: a multiple of 32.
    Samplers,
}

impl Packet {
    fn new(name: &'static str, role: Role, words: Words) -> Self {
        Self { name, role, words: SmallVec::from_slice(&words), patches: SmallVec::new() }
    }

    fn command(name: &'static str, words: Words) -> Self {
        Self::new(name, Role::Command, words)
    }

    fn patched(mut self, dword: u8, program: &Program, address: Address) -> Self {
        let needed = match address {
            Address::Code => true,
            Address::Scratch => program.scratch_bytes_per_thread != 0,
            Address::BindingTable => !program.surfaces.is_empty(),
            Address::Samplers => !program.samplers.is_empty(),
        };
        if needed {
            self.patches.push(Patch { dword, stage: program.stage, address });
        }
        self
    }

    /// The words, with what `locate` gives added at each patch.
    pub fn relocated(&self, mut locate: impl FnMut(Stage, Address) -> u64) -> SmallVec<[u32; 16]> {
        let mut words = self.words.clone();
        for patch in &self.patches {
            let at = usize::from(patch.dword);
            let sum = u64::from(words[at]) + locate(patch.stage, patch.address);
            words[at] = sum as u32;
            if matches!(patch.address, Address::Code | Address::Scratch) {
                words[at + 1] += (sum >> 32) as u32;
            }
        }
        words
    }
}

/// Pipeline state that changes these packets and not the code. The defaults are Vulkan's.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// Samples in a pixel.
    pub samples: u32,
    /// A bit for each clip distance that clips.
    pub clip_planes: u8,
    /// Whether the tessellation domain has its origin at the lower left, as in OpenGL. That reverses the winding.
    pub lower_left_domain: bool,
    /// Whether the point coordinate's y grows towards row 0.
    pub lower_left_points: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { samples: 1, clip_planes: u8::MAX, lower_left_domain: false, lower_left_points: false }
    }
}

/// The packets that launch `programs`, which are in pipeline order.
///
/// With a vertex shader they describe a whole pipeline: they also share out the URB, and turn absent stages off.
/// The first packet of a pipeline then shares out the L3 cache, and needs the GPU idle and its caches flushed.
pub fn launch_state(programs: &[Program], settings: &Settings) -> Result<Vec<Packet>, Error> {
    let mut packets = Vec::with_capacity(if programs.len() > 1 { 27 } else { 4 });
    let Some(first @ &Program { target, .. }) = programs.first() else { return Ok(packets) };
    if matches!(first.stage, Stage::Vertex | Stage::Compute) {
        packets.push(l3_partition(first)?);
    }
    for program in programs {
        match &program.launch {
            Launch::Vertex(launch) => geometry::vertex(program, launch, settings, &mut packets),
            Launch::TessControl(launch) => geometry::control(program, launch, &mut packets),
            Launch::TessEval(launch) => geometry::evaluation(program, launch, settings, &mut packets),
            Launch::Geometry(launch) => geometry::geometry(program, launch, settings, &mut packets),
            Launch::Fragment(launch) => fragment::fragment(program, launch, settings, &mut packets),
            Launch::Compute(launch) => compute::compute(program, launch, &mut packets),
        }?;
    }
    if first.stage == Stage::Vertex {
        let lacks = |stage| programs.iter().all(|program| program.stage != stage);
        geometry::disable(target, lacks, &mut packets)?;
        if lacks(Stage::Fragment) {
            fragment::disable(target, &mut packets)?;
        }
        let entries = urb::share(target, programs, &mut packets)?;
        fragment::setup(target, programs, urb::deref_block_size(entries), &mut packets)?;
    }
    Ok(packets)
}

fn l3_partition(program: &Program) -> Result<Packet, Error> {
    let (register_offset, values) = program.target.machine().l3_partition;
    let shares_memory = matches!(&program.launch, Launch::Compute(launch) if launch.shared_bytes != 0);
    let load = MiLoadRegisterImm { register_offset, data: values[usize::from(shares_memory)] };
    Ok(Packet::command(MiLoadRegisterImm::NAME, load.pack(program.target)?))
}

/// The scratch space that all threads of `program` need together.
pub fn scratch_bytes(program: &Program) -> u64 {
    u64::from(program.target.machine().scratch_ids[program.stage as usize])
        * u64::from(program.scratch_bytes_per_thread)
}

/// The field is one less than the most threads that the stage may run.
fn thread_limit(program: &Program) -> u32 {
    program.target.machine().threads[program.stage as usize] - 1
}

/// The field is the logarithm of the size in kilobytes.
fn scratch_space(program: &Program) -> u32 {
    (program.scratch_bytes_per_thread / 1024).max(1).ilog2()
}

/// The field counts in fours, up to sixteen.
fn sampler_count(program: &Program) -> u32 {
    (program.samplers.len() as u32).div_ceil(4).min(4)
}

fn push_registers(program: &Program) -> u32 {
    program.push.iter().map(|range| range.size_bytes / 32).sum()
}

impl From<StateError> for Error {
    fn from(error: StateError) -> Self {
        match error {
            StateError::NoField { .. } => Self::Unsupported(error.to_string()),
            _ => Self::Internal { pass: "state", found: error.to_string() },
        }
    }
}
