//! Commands that both pipelines share, and those of the compute pipeline.

use crate::Target;
use crate::state::layout::*;
use crate::state::rows::layouts;
use crate::state::*;

layouts! {
    /// Does nothing.
    MiNoop "MI_NOOP" [1] command(0x0000) {}

    /// Ends the batch.
    MiBatchBufferEnd "MI_BATCH_BUFFER_END" [1] command(0x0500) {}

    /// Jumps to another batch, or calls it.
    MiBatchBufferStart "MI_BATCH_BUFFER_START" [3] command(0x1880) {
        /// Set for `PPGTT`.
        address_space_indicator: bool = 0[8:8],
        /// Set for `Second level batch`.
        second_level_batch_buffer: bool = 0[22:22],
        batch_buffer_start_address: u64 = 1[63:2] but Bdw 1[47:2],
    }

    /// Sets a register. Further pairs of offset and data may follow.
    MiLoadRegisterImm "MI_LOAD_REGISTER_IMM" [3] command(0x1100) {
        register_offset: u64 = 1[22:2],
        data: u32 = 2[31:0],
    }

    /// Loads a register from memory.
    MiLoadRegisterMem "MI_LOAD_REGISTER_MEM" [4] command(0x1480) {
        register_address: u64 = 1[22:2],
        memory_address: u64 = 2[63:2],
    }

    /// Switches between drawing and computing. `mask_bits` must have bits 0 and 1 set for that.
    PipelineSelect "PIPELINE_SELECT" [1] command(0x6904) {
        pipeline_selection: Pipeline = 0[1:0],
        media_sampler_dop_clock_gate_enable: bool = 0[4:4] not Bdw,
        force_media_awake: bool = 0[5:5] not Bdw,
        mask_bits: u32 = 0[15:8] not Bdw => 3,
    }

    /// Flushes, invalidates and waits.
    PipeControl "PIPE_CONTROL" [6] command(0x7a00) {
        hdc_pipeline_flush_enable: bool = 0[9:9] only Tgl,
        l3_read_only_cache_invalidation_enable: bool = 0[10:10] only Tgl,
        depth_cache_flush_enable: bool = 1[0:0],
        stall_at_pixel_scoreboard: bool = 1[1:1],
        state_cache_invalidation_enable: bool = 1[2:2],
        constant_cache_invalidation_enable: bool = 1[3:3],
        vf_cache_invalidation_enable: bool = 1[4:4],
        dc_flush_enable: bool = 1[5:5],
        pipe_control_flush_enable: bool = 1[7:7],
        indirect_state_pointers_disable: bool = 1[9:9],
        texture_cache_invalidation_enable: bool = 1[10:10],
        instruction_cache_invalidate_enable: bool = 1[11:11],
        render_target_cache_flush_enable: bool = 1[12:12],
        depth_stall_enable: bool = 1[13:13],
        post_sync_operation: PostSync = 1[15:14],
        generic_media_state_clear: bool = 1[16:16],
        psd_sync_enable: bool = 1[17:17] only Tgl,
        tlb_invalidate: bool = 1[18:18],
        command_streamer_stall_enable: bool = 1[20:20],
        /// Set for `GGTT`.
        destination_address_type: bool = 1[24:24],
        flush_llc: bool = 1[26:26] not Bdw,
        tile_cache_flush_enable: bool = 1[28:28] only Tgl,
        address: u64 = 2[47:2],
        immediate_data: u64 = 4[63:0],
    }

    /// The bases that offsets in other state count from. Buffer sizes are in pages of 4 kilobytes.
    StateBaseAddress "STATE_BASE_ADDRESS" [19 but Bdw 16 but Tgl 22] command(0x6101) {
        general_state_base_address_modify_enable: bool = 1[0:0],
        general_state_mocs: u32 = 1[10:4],
        general_state_base_address: u64 = 1[63:12],
        stateless_data_port_access_mocs: u32 = 3[22:16],
        surface_state_base_address_modify_enable: bool = 4[0:0],
        surface_state_mocs: u32 = 4[10:4],
        surface_state_base_address: u64 = 4[63:12],
        dynamic_state_base_address_modify_enable: bool = 6[0:0],
        dynamic_state_mocs: u32 = 6[10:4],
        dynamic_state_base_address: u64 = 6[63:12],
        indirect_object_base_address_modify_enable: bool = 8[0:0],
        indirect_object_mocs: u32 = 8[10:4],
        indirect_object_base_address: u64 = 8[63:12],
        instruction_base_address_modify_enable: bool = 10[0:0],
        instruction_mocs: u32 = 10[10:4],
        instruction_base_address: u64 = 10[63:12],
        general_state_buffer_size_modify_enable: bool = 12[0:0],
        general_state_buffer_size: u32 = 12[31:12],
        dynamic_state_buffer_size_modify_enable: bool = 13[0:0],
        dynamic_state_buffer_size: u32 = 13[31:12],
        indirect_object_buffer_size_modify_enable: bool = 14[0:0],
        indirect_object_buffer_size: u32 = 14[31:12],
        instruction_buffer_size_modify_enable: bool = 15[0:0],
        instruction_buffer_size: u32 = 15[31:12],
        bindless_surface_state_base_address_modify_enable: bool = 16[0:0] not Bdw,
        bindless_surface_state_mocs: u32 = 16[10:4] not Bdw,
        bindless_surface_state_base_address: u64 = 16[63:12] not Bdw,
        bindless_surface_state_size: u32 = 18[31:12] not Bdw,
        bindless_sampler_state_base_address_modify_enable: bool = 19[0:0] only Tgl,
        bindless_sampler_state_mocs: u32 = 19[10:4] only Tgl,
        bindless_sampler_state_base_address: u64 = 19[63:12] only Tgl,
        bindless_sampler_state_buffer_size: u32 = 21[31:12] only Tgl,
    }

    /// Scratch space and limits for compute threads.
    MediaVfeState "MEDIA_VFE_STATE" [9] command(0x7000) {
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 1[3:0],
        scratch_space_base_pointer: u64 = 1[47:10],
        bypass_gateway_control: bool = 3[6:6] only Bdw,
        reset_gateway_timer: bool = 3[7:7] not Tgl,
        number_of_urb_entries: u32 = 3[15:8],
        maximum_number_of_threads: u32 = 3[31:16],
        /// In registers.
        curbe_allocation_size: u32 = 5[15:0],
        /// In registers.
        urb_entry_allocation_size: u32 = 5[31:16],
    }

    /// Loads the data pushed to compute threads, from dynamic state.
    MediaCurbeLoad "MEDIA_CURBE_LOAD" [4] command(0x7001) {
        /// In bytes.
        curbe_total_data_length: u32 = 2[16:0],
        curbe_data_start_address: u64 = 3[31:0],
    }

    /// Loads interface descriptors from dynamic state.
    MediaInterfaceDescriptorLoad "MEDIA_INTERFACE_DESCRIPTOR_LOAD" [4] command(0x7002) {
        interface_descriptor_total_length: u32 = 2[16:0],
        interface_descriptor_data_start_address: u64 = 3[31:0],
    }

    /// Follows a walker.
    MediaStateFlush "MEDIA_STATE_FLUSH" [2] command(0x7004) {
        interface_descriptor_offset: u32 = 1[5:0],
    }

    /// Dispatches work groups. Each `dimension` is the first id not to run.
    GpgpuWalker "GPGPU_WALKER" [15] command(0x7105) {
        indirect_parameter_enable: bool = 0[10:10],
        interface_descriptor_offset: u32 = 1[5:0],
        /// Threads in a group, less one.
        thread_width_counter_maximum: u32 = 4[5:0],
        thread_height_counter_maximum: u32 = 4[13:8],
        thread_depth_counter_maximum: u32 = 4[21:16],
        simd_size: SimdSize = 4[31:30],
        thread_group_id_starting_x: u32 = 5[31:0],
        thread_group_id_x_dimension: u32 = 7[31:0],
        thread_group_id_starting_y: u32 = 8[31:0],
        thread_group_id_y_dimension: u32 = 10[31:0],
        thread_group_id_starting_z: u32 = 11[31:0],
        thread_group_id_z_dimension: u32 = 12[31:0],
        /// The lanes of a group's last thread.
        right_execution_mask: u32 = 13[31:0],
        bottom_execution_mask: u32 = 14[31:0],
    }

    /// Launches a compute kernel.
    InterfaceDescriptor "INTERFACE_DESCRIPTOR_DATA" [8] structure() {
        kernel_start_pointer: u64 = 0[47:6],
        /// Set for `SetByKernel`.
        denorm_mode: bool = 2[19:19],
        thread_preemption_disable: bool = 2[20:20] only Tgl,
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 3[4:2],
        sampler_state_pointer: u64 = 3[31:5],
        binding_table_entry_count: u32 = 4[4:0],
        binding_table_pointer: u64 = 4[15:5],
        constant_urb_entry_read_offset: u32 = 5[15:0],
        /// Registers pushed to each thread alone, after those that all share.
        constant_urb_entry_read_length: u32 = 5[31:16],
        threads_in_group: u32 = 6[9:0],
        /// An index of [`Machine::shared_memory_kilobytes`](crate::Machine::shared_memory_kilobytes).
        shared_local_memory_size: u32 = 6[20:16],
        barrier_enable: bool = 6[21:21],
        rounding_mode: RoundingMode = 6[23:22],
        /// Registers pushed to all threads, from r1.
        cross_thread_constant_data_read_length: u32 = 7[7:0],
    }
}
