//! The 3D pipeline, from vertex fetch to the geometry shader.

use crate::Target;
use crate::state::layout::*;
use crate::state::rows::layouts;
use crate::state::*;

layouts! {
    /// Draws. The topology comes from [`VfTopology`], and the field here is ignored.
    Primitive "3DPRIMITIVE" [7] command(0x7b00) {
        indirect_parameter_enable: bool = 0[10:10],
        primitive_topology_type: Topology = 1[5:0],
        /// Set for `RANDOM`.
        vertex_access_type: bool = 1[8:8],
        vertex_count_per_instance: u32 = 2[31:0],
        start_vertex_location: u32 = 3[31:0],
        instance_count: u32 = 4[31:0],
        start_instance_location: u32 = 5[31:0],
        base_vertex_location: i32 = 6[31:0],
    }

    /// An entry of `3DSTATE_VERTEX_BUFFERS`.
    VertexBuffer "VERTEX_BUFFER_STATE" [4] listed(0x7808) {
        buffer_pitch: u32 = 0[11:0],
        null_vertex_buffer: bool = 0[13:13],
        address_modify_enable: bool = 0[14:14],
        mocs: u32 = 0[22:16],
        l3_bypass_disable: bool = 0[25:25] only Tgl,
        vertex_buffer_index: u32 = 0[31:26],
        buffer_starting_address: u64 = 1[63:0],
        buffer_size: u32 = 3[31:0],
    }

    /// An entry of `3DSTATE_VERTEX_ELEMENTS`: one 16-byte slot of vertex shader input.
    VertexElement "VERTEX_ELEMENT_STATE" [2] listed(0x7809) {
        source_element_offset: u32 = 0[11:0],
        source_element_format: Format = 0[24:16],
        valid: bool = 0[25:25],
        vertex_buffer_index: u32 = 0[31:26],
        component_3_control: ComponentControl = 1[18:16],
        component_2_control: ComponentControl = 1[22:20],
        component_1_control: ComponentControl = 1[26:24],
        component_0_control: ComponentControl = 1[30:28],
    }

    /// Where indices come from.
    IndexBuffer "3DSTATE_INDEX_BUFFER" [5] command(0x780a) {
        mocs: u32 = 1[6:0],
        index_format: IndexFormat = 1[9:8],
        l3_bypass_disable: bool = 1[11:11] only Tgl,
        buffer_starting_address: u64 = 2[63:0],
        buffer_size: u32 = 4[31:0],
    }

    /// Primitive restart.
    Vf "3DSTATE_VF" [2] command(0x780c) {
        indexed_draw_cut_index_enable: bool = 0[8:8],
        cut_index: u32 = 1[31:0],
    }

    /// Makes one vertex element step by instance.
    VfInstancing "3DSTATE_VF_INSTANCING" [3] command(0x7849) {
        vertex_element_index: u32 = 1[5:0],
        instancing_enable: bool = 1[8:8],
        instance_data_step_rate: u32 = 2[31:0],
    }

    /// Where the vertex and instance ids go in the input.
    VfSgvs "3DSTATE_VF_SGVS" [2] command(0x784a) {
        vertex_id_element_offset: u32 = 1[5:0],
        /// 0 `COMP_0`, 1 `COMP_1`, 2 `COMP_2`, 3 `COMP_3`.
        vertex_id_component_number: u32 = 1[14:13],
        vertex_id_enable: bool = 1[15:15],
        instance_id_element_offset: u32 = 1[21:16],
        /// 0 `COMP_0`, 1 `COMP_1`, 2 `COMP_2`, 3 `COMP_3`.
        instance_id_component_number: u32 = 1[30:29],
        instance_id_enable: bool = 1[31:31],
    }

    /// Counts vertices.
    VfStatistics "3DSTATE_VF_STATISTICS" [1] command(0x680b) {
        statistics_enable: bool = 0[0:0],
    }

    /// What the vertices form.
    VfTopology "3DSTATE_VF_TOPOLOGY" [2] command(0x784b) {
        primitive_topology_type: Topology = 1[5:0],
    }

    /// A stage's share of the URB.
    Urb "3DSTATE_URB" [2] staged(0x7830, 0x7831, 0x7832, 0x7833) {
        number_of_urb_entries: u32 = 1[15:0],
        /// In units of 64 bytes, less one.
        urb_entry_allocation_size: u32 = 1[24:16],
        /// In units of 8 kilobytes.
        urb_starting_address: u32 = 1[31:25],
    }

    /// A stage's share of the space for pushed constants.
    PushConstantAlloc "3DSTATE_PUSH_CONSTANT_ALLOC" [2] staged(0x7912, 0x7913, 0x7914, 0x7915, 0x7916) {
        /// In kilobytes.
        constant_buffer_size: u32 = 1[5:0],
        /// In kilobytes.
        constant_buffer_offset: u32 = 1[20:16],
    }

    /// Up to four ranges of memory that are pushed to a stage, in order.
    Constant "3DSTATE_CONSTANT" [11] staged(0x7815, 0x7819, 0x781a, 0x7816, 0x7817) {
        mocs: u32 = 0[14:8],
        /// In registers.
        read_lengths: [u32; 4] = 1[15:0],
        buffers: [u64; 4] = 3[63:5],
    }

    /// Sets the pushed ranges of several stages. A [`ConstantAllData`] follows for each bit of the mask, and counts in
    /// the header's length.
    ConstantAll "3DSTATE_CONSTANT_ALL" [2 only Tgl] command(0x786d) {
        /// By [`Stage`].
        shader_update_enable: u32 = 0[12:8],
        mocs: u32 = 1[6:0],
        pointer_buffer_mask: u32 = 1[19:16],
    }

    /// One pushed range.
    ConstantAllData "3DSTATE_CONSTANT_ALL_DATA" [2 only Tgl] structure() {
        /// In registers.
        read_length: u32 = 0[4:0],
        buffer: u64 = 0[63:5],
    }

    /// A stage's binding table, in surface state.
    BindingTablePointers "3DSTATE_BINDING_TABLE_POINTERS" [2] staged(0x7826, 0x7827, 0x7828, 0x7829, 0x782a) {
        pointer: u64 = 1[15:5],
    }

    /// A stage's samplers, in dynamic state.
    SamplerStatePointers "3DSTATE_SAMPLER_STATE_POINTERS" [2] staged(0x782b, 0x782c, 0x782d, 0x782e, 0x782f) {
        pointer: u64 = 1[31:5],
    }

    /// Launches the vertex shader.
    Vs "3DSTATE_VS" [9] command(0x7810) {
        kernel_start_pointer: u64 = 1[63:6],
        accesses_uav: bool = 3[12:12],
        binding_table_entry_count: u32 = 3[25:18],
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 3[29:27],
        vector_mask_enable: bool = 3[30:30],
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 4[3:0],
        scratch_space_base_pointer: u64 = 4[63:10],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_offset: u32 = 6[9:4],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_length: u32 = 6[16:11],
        dispatch_grf_start: u32 = 6[24:20],
        enable: bool = 7[0:0],
        vertex_cache_disable: bool = 7[1:1],
        simd8_dispatch_enable: bool = 7[2:2],
        statistics_enable: bool = 7[10:10],
        maximum_number_of_threads: u32 = 7[31:23] but Tgl 7[31:22],
        cull_test_mask: u32 = 8[7:0],
        clip_test_mask: u32 = 8[15:8],
        vertex_urb_entry_output_length: u32 = 8[20:16],
        vertex_urb_entry_output_read_offset: u32 = 8[26:21],
    }

    /// Launches the tessellation control shader.
    Hs "3DSTATE_HS" [9] command(0x781b) {
        binding_table_entry_count: u32 = 1[25:18],
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 1[29:27],
        /// Threads for each patch, less one.
        instance_count: u32 = 2[3:0] but Tgl 2[4:0],
        maximum_number_of_threads: u32 = 2[16:8],
        statistics_enable: bool = 2[29:29],
        enable: bool = 2[31:31],
        kernel_start_pointer: u64 = 3[63:6],
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 5[3:0],
        scratch_space_base_pointer: u64 = 5[63:10],
        include_primitive_id: bool = 7[0:0] not Bdw,
        /// The patches after which a thread starts without waiting for eight; 0 always waits.
        patch_count_threshold: u32 = 7[3:1] only Tgl,
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_offset: u32 = 7[9:4],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_length: u32 = 7[16:11],
        dispatch_mode: HullDispatch = 7[18:17] not Bdw,
        dispatch_grf_start: u32 = 7[23:19],
        include_vertex_handles: bool = 7[24:24],
        accesses_uav: bool = 7[25:25],
        vector_mask_enable: bool = 7[26:26],
        dispatch_grf_start_high: bool = 7[28:28] not Bdw,
    }

    /// The tessellator.
    Te "3DSTATE_TE" [4] command(0x781c) {
        enable: bool = 1[0:0],
        domain: TessDomain = 1[5:4],
        output_topology: TessTopology = 1[9:8],
        partitioning: Partitioning = 1[13:12],
        maximum_tessellation_factor_odd: f32 = 2[31:0],
        maximum_tessellation_factor_not_odd: f32 = 3[31:0],
    }

    /// Launches the tessellation evaluation shader.
    Ds "3DSTATE_DS" [11 but Bdw 9] command(0x781d) {
        kernel_start_pointer: u64 = 1[63:6],
        accesses_uav: bool = 3[14:14],
        binding_table_entry_count: u32 = 3[25:18],
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 3[29:27],
        vector_mask_enable: bool = 3[30:30],
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 4[3:0],
        scratch_space_base_pointer: u64 = 4[63:10],
        /// In pairs of 16-byte slots.
        patch_urb_entry_read_offset: u32 = 6[9:4],
        /// In pairs of 16-byte slots.
        patch_urb_entry_read_length: u32 = 6[17:11],
        dispatch_grf_start: u32 = 6[24:20],
        enable: bool = 7[0:0],
        cache_disable: bool = 7[1:1],
        compute_w_coordinate_enable: bool = 7[2:2],
        /// 0 `SIMD4X2`, 1 `SIMD8_SINGLE_PATCH`, 2 `SIMD8_SINGLE_OR_DUAL_PATCH`.
        dispatch_mode: u32 = 7[4:3] but Bdw 7[3:3],
        primitive_id_not_required: bool = 7[9:9] only Tgl,
        statistics_enable: bool = 7[10:10],
        maximum_number_of_threads: u32 = 7[29:21] but Tgl 7[30:21],
        cull_test_mask: u32 = 8[7:0],
        clip_test_mask: u32 = 8[15:8],
        vertex_urb_entry_output_length: u32 = 8[20:16],
        vertex_urb_entry_output_read_offset: u32 = 8[26:21],
    }

    /// Launches the geometry shader.
    Gs "3DSTATE_GS" [10] command(0x7811) {
        kernel_start_pointer: u64 = 1[63:6],
        expected_vertex_count: u32 = 3[5:0],
        accesses_uav: bool = 3[12:12],
        binding_table_entry_count: u32 = 3[25:18],
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 3[29:27],
        vector_mask_enable: bool = 3[30:30],
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 4[3:0],
        scratch_space_base_pointer: u64 = 4[63:10],
        dispatch_grf_start: u32 = 6[3:0],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_offset: u32 = 6[9:4],
        include_vertex_handles: bool = 6[10:10],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_length: u32 = 6[16:11],
        output_topology: Topology = 6[22:17],
        /// In 16-byte slots, less one.
        output_vertex_size: u32 = 6[28:23],
        dispatch_grf_start_high: u32 = 6[30:29] not Bdw,
        enable: bool = 7[0:0],
        discard_adjacency: bool = 7[1:1],
        /// Set for `TRAILING`.
        reorder_mode: bool = 7[2:2],
        include_primitive_id: bool = 7[4:4],
        invocations_increment_value: u32 = 7[9:5],
        statistics_enable: bool = 7[10:10],
        /// 1 `Dual Instance`, 2 `Dual Object`, 3 `SIMD8`.
        dispatch_mode: u32 = 7[12:11],
        default_stream_id: u32 = 7[14:13],
        /// Invocations, less one.
        instance_control: u32 = 7[19:15],
        /// In units of 32 bytes.
        control_data_header_size: u32 = 7[23:20],
        maximum_number_of_threads: u32 = 8[8:0] but Bdw 7[31:24],
        static_output_vertex_count: u32 = 8[26:16],
        static_output: bool = 8[30:30],
        /// Set for `SID`.
        control_data_format: bool = 8[31:31],
        cull_test_mask: u32 = 9[7:0],
        clip_test_mask: u32 = 9[15:8],
        vertex_urb_entry_output_length: u32 = 9[20:16],
        vertex_urb_entry_output_read_offset: u32 = 9[26:21],
    }

    /// Draws each primitive in several views. Only zeros, which turn that off, are described.
    PrimitiveReplication "3DSTATE_PRIMITIVE_REPLICATION" [6 only Tgl] command(0x786c) {}

    /// Chooses the stream that is drawn.
    Streamout "3DSTATE_STREAMOUT" [5] command(0x781e) {
        so_statistics_enable: bool = 1[25:25],
        /// Set for `TRAILING`.
        reorder_mode: bool = 1[26:26],
        render_stream_select: u32 = 1[28:27],
        rendering_disable: bool = 1[30:30],
    }
}
