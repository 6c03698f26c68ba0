//! The surfaces and samplers of one stage, each unpacked when it is first used.

use std::sync::{Mutex, OnceLock};

use tepui_isa::Target;
use tepui_isa::state::{RenderSurfaceState, SamplerState};

use super::Surface;
use super::sampler::Sampler;
use crate::Memory;
use crate::eu::ShaderState;
use crate::fault::{Result, ensure, fault};
use crate::gpu::{Bases, Gpu};

/// Higher indices have special meanings.
const BINDING_TABLE_ENTRIES: usize = 240;
const CACHED_SAMPLERS: usize = 128;
const POINTER_FLAGS: u32 = 0x1f;
const SAMPLER_BYTES: u64 = 4 * SamplerState::LENGTH as u64;

pub struct Resources<'a> {
    pub memory: &'a Memory,
    pub target: Target,
    /// Held during an atomic message.
    pub atomics: Mutex<()>,
    bases: Bases,
    binding_table: u64,
    sampler_table: u64,
    /// The pointer and the size code that `r0` has.
    pub scratch: (u32, u32),
    surfaces: Vec<OnceLock<Box<Surface>>>,
    samplers: Vec<OnceLock<Box<Sampler>>>,
}

fn cached<T>(slot: &OnceLock<Box<T>>, load: impl FnOnce() -> Result<T>) -> Result<&T> {
    match slot.get() {
        Some(value) => Ok(value),
        None => load().map(|value| &**slot.get_or_init(|| Box::new(value))),
    }
}

impl<'a> Resources<'a> {
    pub fn new(gpu: &Gpu<'a>, state: &ShaderState) -> Self {
        Self {
            memory: gpu.memory,
            target: gpu.target(),
            atomics: Mutex::default(),
            bases: gpu.bases,
            binding_table: state.binding_table,
            sampler_table: state.samplers,
            scratch: (state.scratch_base as u32, state.scratch_size),
            surfaces: (0..BINDING_TABLE_ENTRIES).map(|_| OnceLock::new()).collect(),
            samplers: (0..CACHED_SAMPLERS).map(|_| OnceLock::new()).collect(),
        }
    }

    pub fn surface(&self, index: u8) -> Result<&Surface> {
        let slot = self.surfaces.get(usize::from(index));
        let slot =
            slot.ok_or_else(|| fault!("surface {index} is past the binding table, and not modelled for this message"))?;
        cached(slot, || self.load_surface(index).map_err(|fault| fault.within(format_args!("surface {index}"))))
    }

    fn load_surface(&self, index: u8) -> Result<Surface> {
        let entry = self.memory.load(self.bases.surface + self.binding_table + 4 * u64::from(index), 4).bits;
        ensure!(entry.is_multiple_of(64), "the binding table's entry, {entry:#x}, is not a multiple of 64");
        let words: [u32; RenderSurfaceState::LENGTH] = self.memory.state(self.bases.surface + u64::from(entry));
        ensure!(words != [0; RenderSurfaceState::LENGTH], "the surface is unbound: its entry points to no state");
        Surface::new(self.target, &RenderSurfaceState::unpack(self.target, &words)?)
    }

    /// Sampler `index` of the table at `pointer`, or of the stage's own.
    pub fn sampler(&self, pointer: Option<u32>, index: u8) -> Result<&Sampler> {
        let flagged =
            self.target.machine().sampler_pointer_flags && pointer.is_some_and(|bits| bits & POINTER_FLAGS != 0);
        ensure!(
            !flagged,
            "bits 0 to 4 of the header's sampler pointer are set or undefined: r0.3 has the scratch size there"
        );
        let offset = pointer.map_or(self.sampler_table, |bits| u64::from(bits & !POINTER_FLAGS))
            + u64::from(index) * SAMPLER_BYTES;
        let number = offset.wrapping_sub(self.sampler_table) / SAMPLER_BYTES;
        let slot = self.samplers.get(number as usize);
        let slot =
            slot.ok_or_else(|| fault!("the header's sampler pointer is not in the stage's table, which r0.3 locates"))?;
        cached(slot, || {
            let words: [u32; SamplerState::LENGTH] = self.memory.state(self.bases.dynamic + offset);
            let state = SamplerState::unpack(self.target, &words)?;
            let border = self.memory.state(self.bases.dynamic + state.border_color_pointer);
            Sampler::new(state, border).map_err(|fault| fault.within(format_args!("sampler {number}")))
        })
    }
}
