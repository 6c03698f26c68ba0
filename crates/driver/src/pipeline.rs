//! Compiled programs, placed in memory.

use crate::batch::Batch;
use crate::bindings::{storage_surface, uniform_surface};
use crate::memory::{DYNAMIC_STATE, PAGE_BYTES, SCRATCH};
use crate::{Bindings, Buffer, Error, Heap, Memory};
use alloc::vec::Vec;
use tepui_intel::state::{Address, scratch_bytes};
use tepui_intel::{Program, Stage, Surface};
use tepui_isa::state::RenderSurfaceState;

/// A compute program, or the programs of a draw in pipeline order.
#[derive(Debug)]
pub struct Pipeline {
    pub(crate) programs: Vec<Program>,
    /// By stage.
    places: [Places; 6],
}

#[derive(Clone, Copy, Debug, Default)]
struct Places {
    code: u64,
    scratch: u64,
    constant_data: Buffer,
}

/// Where a stage's tables lie in one batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tables {
    pub surfaces: u64,
    pub samplers: u64,
}

impl Pipeline {
    pub fn load(memory: &mut dyn Memory, heap: &mut Heap, programs: Vec<Program>) -> Result<Self, Error> {
        let mut places = [Places::default(); 6];
        // Pipelines run one at a time, so all share the scratch space.
        let mut scratch = SCRATCH;
        for program in &programs {
            let code = heap.upload_code(memory, &program.code);
            let constant_data = heap.upload(memory, &program.constant_data)?;
            places[program.stage as usize] = Places { code, scratch, constant_data };
            scratch += scratch_bytes(program).next_multiple_of(PAGE_BYTES);
        }
        Ok(Self { programs, places })
    }

    pub(crate) fn has(&self, stage: Stage) -> bool {
        self.programs.iter().any(|program| program.stage == stage)
    }

    pub(crate) fn locate(&self, stage: Stage, address: Address, tables: Tables) -> u64 {
        match address {
            Address::Code => self.places[stage as usize].code,
            Address::Scratch => self.places[stage as usize].scratch,
            Address::BindingTable => tables.surfaces,
            Address::Samplers => tables.samplers,
        }
    }

    pub(crate) fn add_tables(
        &self,
        batch: &mut Batch,
        program: &Program,
        bindings: &Bindings,
        target: impl Fn(usize) -> RenderSurfaceState,
    ) -> Result<Tables, Error> {
        let addresses = add_buffer_addresses(batch, program, bindings)?;
        let describe = |surface: &Surface| match *surface {
            Surface::RenderTarget(index) => Ok(target(index.into())),
            Surface::UniformBuffer(descriptor) => bindings.buffer(descriptor).map(uniform_surface),
            Surface::StorageBuffer(descriptor) => bindings.buffer(descriptor).map(storage_surface),
            Surface::Texture(descriptor) => bindings.texture(descriptor),
            Surface::StorageImage { descriptor, view } => bindings.storage_image(program.target, descriptor, view),
            Surface::ConstantData => Ok(uniform_surface(self.places[program.stage as usize].constant_data)),
            Surface::BufferAddresses => Ok(storage_surface(addresses)),
        };
        let surfaces: Vec<_> = program.surfaces.iter().map(describe).collect::<Result<_, _>>()?;
        let samplers = program.samplers.iter().map(|wanted| bindings.samplers.get(wanted).copied().unwrap_or_default());
        Ok(Tables { surfaces: batch.add_binding_table(&surfaces)?, samplers: batch.add_samplers(samplers)? })
    }
}

fn add_buffer_addresses(batch: &mut Batch, program: &Program, bindings: &Bindings) -> Result<Buffer, Error> {
    if !program.surfaces.contains(&Surface::BufferAddresses) {
        return Ok(Buffer::default());
    }
    let mut table = Vec::new();
    for surface in &program.surfaces {
        let Buffer { address, bytes } = match *surface {
            Surface::StorageBuffer(descriptor) => bindings.buffer(descriptor)?,
            _ => Buffer::default(),
        };
        table.extend([address as u32, (address >> 32) as u32, bytes, 0]);
    }
    Ok(Buffer { address: DYNAMIC_STATE + batch.dynamic.add(&table), bytes: size_of_val(&table[..]) as u32 })
}
