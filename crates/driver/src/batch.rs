//! A command buffer, with the state in memory that it points to.

use crate::memory::{BATCH, DYNAMIC_STATE, INSTRUCTIONS, SURFACE_STATE};
use crate::{Error, Memory, Sampler};
use alloc::vec::Vec;
use tepui_isa::Target;
use tepui_isa::state::{
    MiBatchBufferEnd, MiLoadRegisterImm, PipeControl, Pipeline, PipelineSelect, RenderSurfaceState, SamplerState,
    StateBaseAddress,
};

/// Binding table pointers have 16 bits, so the surfaces go above them.
const SURFACES_OFFSET: u64 = 0x1_0000;
/// Enough for every kind of state.
const ALIGN_BYTES: usize = 64;
const ALL_PAGES: u32 = 0xf_ffff;

/// Bytes that will lie at some base address.
#[derive(Default)]
pub(crate) struct Region(Vec<u8>);

impl Region {
    /// Returns the offset.
    pub fn add_bytes(&mut self, bytes: impl IntoIterator<Item = u8>) -> u64 {
        let offset = self.0.len();
        self.0.extend(bytes);
        self.0.resize(self.0.len().next_multiple_of(ALIGN_BYTES), 0);
        offset as u64
    }

    pub fn add(&mut self, words: &[u32]) -> u64 {
        self.add_bytes(words.iter().flat_map(|word| word.to_le_bytes()))
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    pub target: Target,
    commands: Vec<u8>,
    binding_tables: Region,
    surfaces: Region,
    pub dynamic: Region,
}

impl Batch {
    pub fn new(target: Target, pipeline: Pipeline) -> Result<Self, Error> {
        let mut batch = Self { target, ..Self::default() };
        batch.flush()?;
        batch.emit(&base_addresses().pack(target)?);
        let (register_offset, data) = target.machine().absolute_constants;
        batch.emit(&MiLoadRegisterImm { register_offset, data }.pack(target)?);
        let invalidate = PipeControl {
            state_cache_invalidation_enable: true,
            constant_cache_invalidation_enable: true,
            vf_cache_invalidation_enable: true,
            texture_cache_invalidation_enable: true,
            instruction_cache_invalidate_enable: true,
            ..Default::default()
        };
        // An empty one must come before any that invalidates the vertex cache.
        batch.emit(&PipeControl::default().pack(target)?);
        batch.emit(&invalidate.pack(target)?);
        batch.emit(&PipelineSelect { pipeline_selection: pipeline, mask_bits: 3, ..Default::default() }.pack(target)?);
        Ok(batch)
    }

    pub fn emit(&mut self, words: &[u32]) {
        self.commands.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// Emits the part of a command that the shaders decide, together with ours.
    pub fn emit_merged(&mut self, theirs: &[u32], ours: &[u32]) {
        theirs.iter().zip(ours).for_each(|(theirs, ours)| self.emit(&[theirs | ours]));
    }

    pub fn flush(&mut self) -> Result<(), Error> {
        let flush = PipeControl {
            depth_cache_flush_enable: true,
            hdc_pipeline_flush_enable: true,
            tile_cache_flush_enable: true,
            dc_flush_enable: true,
            render_target_cache_flush_enable: true,
            command_streamer_stall_enable: true,
            ..Default::default()
        };
        self.emit(&flush.pack_available(self.target)?);
        Ok(())
    }

    pub fn add_binding_table(&mut self, surfaces: &[RenderSurfaceState]) -> Result<u64, Error> {
        let place = |surface: &RenderSurfaceState| {
            Ok((SURFACES_OFFSET + self.surfaces.add(&surface.pack(self.target)?)) as u32)
        };
        let table: Vec<u32> = surfaces.iter().map(place).collect::<Result<_, Error>>()?;
        Ok(self.binding_tables.add(&table))
    }

    pub fn add_samplers(&mut self, samplers: impl Iterator<Item = Sampler>) -> Result<u64, Error> {
        let mut table = Vec::<u32>::new();
        for sampler in samplers {
            let border_color_pointer = self.dynamic.add(&sampler.border);
            table.extend(&*SamplerState { border_color_pointer, ..sampler.state }.pack(self.target)?);
        }
        Ok(self.dynamic.add(&table))
    }

    /// Returns the address to start at.
    pub fn finish(mut self, memory: &mut dyn Memory) -> Result<u64, Error> {
        self.flush()?;
        self.emit(&MiBatchBufferEnd {}.pack(self.target)?);
        memory.write(BATCH, &self.commands);
        memory.write(SURFACE_STATE, &self.binding_tables.0);
        memory.write(SURFACE_STATE + SURFACES_OFFSET, &self.surfaces.0);
        memory.write(DYNAMIC_STATE, &self.dynamic.0);
        Ok(BATCH)
    }
}

fn base_addresses() -> StateBaseAddress {
    StateBaseAddress {
        general_state_base_address_modify_enable: true,
        general_state_buffer_size_modify_enable: true,
        general_state_buffer_size: ALL_PAGES,
        surface_state_base_address_modify_enable: true,
        surface_state_base_address: SURFACE_STATE,
        dynamic_state_base_address_modify_enable: true,
        dynamic_state_base_address: DYNAMIC_STATE,
        dynamic_state_buffer_size_modify_enable: true,
        dynamic_state_buffer_size: ALL_PAGES,
        indirect_object_base_address_modify_enable: true,
        indirect_object_buffer_size_modify_enable: true,
        indirect_object_buffer_size: ALL_PAGES,
        instruction_base_address_modify_enable: true,
        instruction_base_address: INSTRUCTIONS,
        instruction_buffer_size_modify_enable: true,
        instruction_buffer_size: ALL_PAGES,
        ..Default::default()
    }
}
