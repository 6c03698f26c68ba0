//! The state of a dispatch.

use super::{Address, Packet, Role, push_registers, sampler_count, scratch_space, thread_limit};
use crate::{ComputeLaunch, Error, Program, Simd};
use alloc::vec::Vec;
use tepui_isa::state::{GpgpuWalker, InterfaceDescriptor, MediaVfeState, SimdSize};

pub(super) fn compute(program: &Program, launch: &ComputeLaunch, packets: &mut Vec<Packet>) -> Result<(), Error> {
    let per_thread_registers = launch.per_thread_data.len() as u32 / 32;
    let vfe = MediaVfeState {
        per_thread_scratch_space: scratch_space(program),
        bypass_gateway_control: true,
        reset_gateway_timer: true,
        number_of_urb_entries: 2,
        maximum_number_of_threads: thread_limit(program),
        curbe_allocation_size: (push_registers(program) + per_thread_registers).next_multiple_of(2),
        urb_entry_allocation_size: 2,
        ..Default::default()
    };
    packets.push(Packet::command(MediaVfeState::NAME, vfe.pack_available(program.target)?).patched(
        1,
        program,
        Address::Scratch,
    ));

    let descriptor = InterfaceDescriptor {
        thread_preemption_disable: true,
        sampler_count: sampler_count(program),
        binding_table_entry_count: (program.surfaces.len() as u32).min(31),
        constant_urb_entry_read_length: per_thread_registers / launch.threads,
        threads_in_group: launch.threads,
        shared_local_memory_size: shared_memory_size(program, launch.shared_bytes)?,
        barrier_enable: launch.uses_barrier,
        cross_thread_constant_data_read_length: push_registers(program),
        ..Default::default()
    };
    packets.push(
        Packet::new(InterfaceDescriptor::NAME, Role::Structure, descriptor.pack_available(program.target)?)
            .patched(0, program, Address::Code)
            .patched(3, program, Address::Samplers)
            .patched(4, program, Address::BindingTable),
    );
    packets.push(Packet::new(GpgpuWalker::NAME, Role::Partial, walker(program.simd, launch).pack(program.target)?));
    Ok(())
}

fn shared_memory_size(program: &Program, bytes: u32) -> Result<u32, Error> {
    let sizes = program.target.machine().shared_memory_kilobytes;
    Error::check_limit("bytes of shared memory", bytes.into(), 1024 * u64::from(sizes[sizes.len() - 1]))?;
    Ok(sizes.iter().take_while(|&&kilobytes| 1024 * kilobytes < bytes).count() as u32)
}

/// All but the number of groups.
fn walker(simd: Simd, launch: &ComputeLaunch) -> GpgpuWalker {
    let invocations: u32 = launch.workgroup_size.iter().product();
    let last_lanes = (invocations - 1) % simd.lanes() + 1;
    GpgpuWalker {
        thread_width_counter_maximum: launch.threads - 1,
        simd_size: match simd {
            Simd::Simd8 => SimdSize::Simd8,
            Simd::Simd16 => SimdSize::Simd16,
            Simd::Simd32 => SimdSize::Simd32,
        },
        right_execution_mask: u32::MAX >> (32 - last_lanes),
        bottom_execution_mask: u32::MAX,
        ..Default::default()
    }
}
