//! The command buffer of a dispatch.

use crate::batch::Batch;
use crate::image::null_surface;
use crate::{Bindings, Error, Memory, Pipeline};
use alloc::vec::Vec;
use tepui_intel::state::{Role, Settings, launch_state};
use tepui_intel::{Launch, Program, SystemWord};
use tepui_isa::state::{self, GpgpuWalker, MediaCurbeLoad, MediaInterfaceDescriptorLoad, MediaStateFlush};

impl Pipeline {
    /// Writes a command buffer that runs so many work groups, and returns its address.
    pub fn dispatch(&self, memory: &mut dyn Memory, bindings: &Bindings, groups: [u32; 3]) -> Result<u64, Error> {
        let [program @ Program { launch: Launch::Compute(launch), .. }] = &self.programs[..] else {
            return Err(Error::Mismatch("a dispatch needs a compute shader"));
        };
        let mut batch = Batch::new(program.target, state::Pipeline::Gpgpu)?;
        let tables = self.add_tables(&mut batch, program, bindings, |_| null_surface([1, 1]))?;
        let mut curbe = shared_push_data(program, bindings, groups);
        curbe.extend(&launch.per_thread_data);

        batch.flush()?;
        for packet in launch_state(&self.programs, &Settings::default())? {
            let words = packet.relocated(|stage, address| self.locate(stage, address, tables));
            match packet.role {
                Role::Command => batch.emit(&words),
                Role::Structure => load_interface(&mut batch, &words, &curbe)?,
                Role::Partial => batch.emit_merged(&words, &walker(groups).pack(batch.target)?),
            }
        }
        batch.emit(&MediaStateFlush::default().pack(batch.target)?);
        batch.finish(memory)
    }
}

/// The compute pipeline pushes from one block of dynamic state, so it takes no ranges of uniform buffers.
fn shared_push_data(program: &Program, bindings: &Bindings, groups: [u32; 3]) -> Vec<u8> {
    let mut system = [0; 8];
    system[SystemWord::WorkgroupCountX as usize..][..3].copy_from_slice(&groups);
    program.push.iter().flat_map(|range| bindings.pushed_bytes(range, &system)).collect()
}

fn load_interface(batch: &mut Batch, descriptor: &[u32], curbe: &[u8]) -> Result<(), Error> {
    let interface = MediaInterfaceDescriptorLoad {
        interface_descriptor_total_length: size_of_val(descriptor) as u32,
        interface_descriptor_data_start_address: batch.dynamic.add(descriptor),
    };
    batch.emit(&interface.pack(batch.target)?);
    if !curbe.is_empty() {
        let load = MediaCurbeLoad {
            curbe_total_data_length: curbe.len().next_multiple_of(64) as u32,
            curbe_data_start_address: batch.dynamic.add_bytes(curbe.iter().copied()),
        };
        batch.emit(&load.pack(batch.target)?);
    }
    Ok(())
}

fn walker([x, y, z]: [u32; 3]) -> GpgpuWalker {
    GpgpuWalker {
        thread_group_id_x_dimension: x,
        thread_group_id_y_dimension: y,
        thread_group_id_z_dimension: z,
        ..Default::default()
    }
}
