//! The 3D pipeline, from the clipper to the render targets.

use crate::Target;
use crate::state::layout::*;
use crate::state::rows::layouts;
use crate::state::*;

layouts! {
    /// The clipper.
    Clip "3DSTATE_CLIP" [4] command(0x7812) {
        cull_test_mask: u32 = 1[7:0],
        statistics_enable: bool = 1[10:10],
        early_cull_enable: bool = 1[18:18],
        /// Set for `4 Bit`.
        vertex_sub_pixel_precision_select: bool = 1[19:19],
        triangle_fan_provoking_vertex_select: u32 = 2[1:0],
        line_provoking_vertex_select: u32 = 2[3:2],
        triangle_provoking_vertex_select: u32 = 2[5:4],
        non_perspective_barycentric_enable: bool = 2[8:8],
        clip_mode: ClipMode = 2[15:13],
        clip_test_mask: u32 = 2[23:16],
        guardband_clip_test_enable: bool = 2[26:26],
        viewport_xy_clip_test_enable: bool = 2[28:28],
        /// Set for `APIMODE_D3D`.
        api_mode: bool = 2[30:30],
        clip_enable: bool = 2[31:31],
        maximum_vp_index: u32 = 3[3:0],
        force_zero_rta_index_enable: bool = 3[5:5],
        /// In units of 1/8.
        maximum_point_width: u32 = 3[16:6],
        /// In units of 1/8.
        minimum_point_width: u32 = 3[27:17],
    }

    /// Setup of points, lines and triangles.
    Sf "3DSTATE_SF" [4] command(0x7813) {
        viewport_transform_enable: bool = 1[1:1],
        statistics_enable: bool = 1[10:10],
        /// In units of 1/128.
        line_width: u32 = 1[29:12] but Bdw 2[27:18],
        /// 0 `0.5 pixels`, 1 `1.0 pixels`, 2 `2.0 pixels`, 3 `4.0 pixels`.
        line_end_cap_antialiasing_region_width: u32 = 2[17:16],
        deref_block_size: DerefBlockSize = 2[30:29] only Tgl,
        /// In units of 1/8.
        point_width: u32 = 3[10:0],
        /// Set for `State`.
        point_width_source: bool = 3[11:11],
        /// Set for `4 Bit`.
        vertex_sub_pixel_precision_select: bool = 3[12:12],
        /// Set for `AALINEDISTANCE_TRUE`.
        aa_line_distance_mode: bool = 3[14:14],
        triangle_fan_provoking_vertex_select: u32 = 3[26:25],
        line_provoking_vertex_select: u32 = 3[28:27],
        triangle_provoking_vertex_select: u32 = 3[30:29],
        last_pixel_enable: bool = 3[31:31],
    }

    /// Culling, scissoring and depth offset.
    Raster "3DSTATE_RASTER" [5] command(0x7850) {
        viewport_z_near_clip_test_enable: bool = 1[0:0],
        scissor_rectangle_enable: bool = 1[1:1],
        /// 0 `SOLID`, 1 `WIREFRAME`, 2 `POINT`.
        back_face_fill_mode: u32 = 1[4:3],
        /// 0 `SOLID`, 1 `WIREFRAME`, 2 `POINT`.
        front_face_fill_mode: u32 = 1[6:5],
        global_depth_offset_enable_point: bool = 1[7:7],
        global_depth_offset_enable_wireframe: bool = 1[8:8],
        global_depth_offset_enable_solid: bool = 1[9:9],
        /// 0 `MSRASTMODE_ OFF_PIXEL`, 1 `MSRASTMODE_ OFF_PATTERN`, 2 `MSRASTMODE_ ON_PIXEL`, 3 `MSRASTMODE_ ON_PATTERN`.
        dx_multisample_rasterization_mode: u32 = 1[11:10],
        dx_multisample_rasterization_enable: bool = 1[12:12],
        cull_mode: CullMode = 1[17:16],
        /// Set for `Counter Clockwise`.
        front_winding: bool = 1[21:21],
        /// 0 `DX9/OGL`, 1 `DX10.0`, 2 `DX10.1+`.
        api_mode: u32 = 1[23:22],
        viewport_z_far_clip_test_enable: bool = 1[26:26] not Bdw => viewport_z_near_clip_test_enable,
        global_depth_offset_constant: f32 = 2[31:0],
        global_depth_offset_scale: f32 = 3[31:0],
        global_depth_offset_clamp: f32 = 4[31:0],
    }

    /// The pixels that may be drawn; both bounds are included.
    DrawingRectangle "3DSTATE_DRAWING_RECTANGLE" [4] command(0x7900) {
        x_min: u32 = 1[15:0],
        y_min: u32 = 1[31:16],
        x_max: u32 = 2[15:0],
        y_max: u32 = 2[31:16],
        origin_x: i32 = 3[15:0],
        origin_y: i32 = 3[31:16],
    }

    /// Points to an array of [`SfClipViewport`] in dynamic state.
    ViewportStatePointersSfClip "3DSTATE_VIEWPORT_STATE_POINTERS_SF_CLIP" [2] command(0x7821) {
        sf_clip_viewport_pointer: u64 = 1[31:6],
    }

    /// The scale (`m00`, `m11`, `m22`) and offset of a viewport, and its bounds.
    SfClipViewport "SF_CLIP_VIEWPORT" [16] structure() {
        m00: f32 = 0[31:0],
        m11: f32 = 1[31:0],
        m22: f32 = 2[31:0],
        m30: f32 = 3[31:0],
        m31: f32 = 4[31:0],
        m32: f32 = 5[31:0],
        x_min_clip_guardband: f32 = 8[31:0],
        x_max_clip_guardband: f32 = 9[31:0],
        y_min_clip_guardband: f32 = 10[31:0],
        y_max_clip_guardband: f32 = 11[31:0],
        x_min_viewport: f32 = 12[31:0],
        x_max_viewport: f32 = 13[31:0],
        y_min_viewport: f32 = 14[31:0],
        y_max_viewport: f32 = 15[31:0],
    }

    /// Points to an array of [`CcViewport`] in dynamic state.
    ViewportStatePointersCc "3DSTATE_VIEWPORT_STATE_POINTERS_CC" [2] command(0x7823) {
        cc_viewport_pointer: u64 = 1[31:5],
    }

    /// The range that depth is clamped to.
    CcViewport "CC_VIEWPORT" [2] structure() {
        minimum_depth: f32 = 0[31:0],
        maximum_depth: f32 = 1[31:0],
    }

    /// Points to an array of [`ScissorRect`] in dynamic state.
    ScissorStatePointers "3DSTATE_SCISSOR_STATE_POINTERS" [2] command(0x780f) {
        scissor_rect_pointer: u64 = 1[31:5],
    }

    /// Both bounds are included.
    ScissorRect "SCISSOR_RECT" [2] structure() {
        x_min: u32 = 0[15:0],
        y_min: u32 = 0[31:16],
        x_max: u32 = 1[15:0],
        y_max: u32 = 1[31:16],
    }

    /// The pattern of stippled lines.
    LineStipple "3DSTATE_LINE_STIPPLE" [3] command(0x7908) {
        line_stipple_pattern: u32 = 1[15:0],
        current_stipple_index: u32 = 1[19:16],
        current_repeat_counter: u32 = 1[29:21],
        modify_enable: bool = 1[31:31],
        line_stipple_repeat_count: u32 = 2[8:0],
        /// In units of 1/65536.
        line_stipple_inverse_repeat_count: u32 = 2[31:15],
    }

    /// The number of samples.
    Multisample "3DSTATE_MULTISAMPLE" [2] command(0x780d) {
        /// Log2 of the count.
        number_of_multisamples: u32 = 1[3:1],
        /// Set for `UL_CORNER`.
        pixel_location: bool = 1[4:4],
    }

    /// The samples that may be covered.
    SampleMask "3DSTATE_SAMPLE_MASK" [2] command(0x7818) {
        sample_mask: u32 = 1[15:0],
    }

    /// Sample positions: a byte each, with x in the high four bits and y in the low, in sixteenths of a pixel.
    SamplePattern "3DSTATE_SAMPLE_PATTERN" [9] command(0x791c) {
        sixteen: [u32; 16] = 1[7:0] not Bdw,
        eight_high: [u32; 4] = 5[7:0],
        eight_low: [u32; 4] = 6[7:0],
        four: [u32; 4] = 7[7:0],
        two: [u32; 2] = 8[7:0],
        one: u32 = 8[23:16],
    }

    /// Which slots of a vertex become the pixel shader's attributes.
    Sbe "3DSTATE_SBE" [6 but Bdw 4] command(0x781f) {
        primitive_id_override_attribute_select: u32 = 1[4:0],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_offset: u32 = 1[10:5],
        /// In pairs of 16-byte slots.
        vertex_urb_entry_read_length: u32 = 1[15:11],
        primitive_id_override_component_x: bool = 1[16:16],
        primitive_id_override_component_y: bool = 1[17:17],
        primitive_id_override_component_z: bool = 1[18:18],
        primitive_id_override_component_w: bool = 1[19:19],
        /// Set for `LOWERLEFT`.
        point_sprite_texture_coordinate_origin: bool = 1[20:20],
        attribute_swizzle_enable: bool = 1[21:21],
        number_of_sf_output_attributes: u32 = 1[27:22],
        force_vertex_urb_entry_read_offset: bool = 1[28:28],
        force_vertex_urb_entry_read_length: bool = 1[29:29],
        point_sprite_texture_coordinate_enable: u32 = 2[31:0],
        constant_interpolation_enable: u32 = 3[31:0],
        /// 0 for none, 1 for xy, 2 for xyz, 3 for xyzw.
        active_components: [u32; 32] = 4[1:0] not Bdw => [3; 32],
    }

    /// Where each of the first 16 attributes comes from.
    SbeSwiz "3DSTATE_SBE_SWIZ" [11] command(0x7851) {
        attributes: [AttributeSwizzle; 16] = 1[15:0],
    }

    /// An entry of [`SbeSwiz`].
    AttributeSwizzle "SF_OUTPUT_ATTRIBUTE_DETAIL" [1] structure() {
        source_attribute: u32 = 0[4:0],
        /// 0 `INPUTATTR`, 1 `INPUTATTR_FACING`, 2 `INPUTATTR_W`, 3 `INPUTATTR_FACING_W`.
        swizzle_select: u32 = 0[7:6],
        constant_source: ConstantSource = 0[10:9],
        component_override_x: bool = 0[12:12],
        component_override_y: bool = 0[13:13],
        component_override_z: bool = 0[14:14],
        component_override_w: bool = 0[15:15],
    }

    /// What is interpolated for the pixel shader, and when depth is tested.
    Wm "3DSTATE_WM" [2] command(0x7814) {
        /// 1 `ForceOff`, 2 `ForceON`.
        force_kill_pixel_enable: u32 = 1[1:0],
        /// Set for `RASTRULE_UPPER_RIGHT`.
        point_rasterization_rule: bool = 1[2:2],
        /// 0 `0.5 pixels`, 1 `1.0 pixels`, 2 `2.0 pixels`, 3 `4.0 pixels`.
        line_antialiasing_region_width: u32 = 1[7:6],
        /// 0 `0.5 pixels`, 1 `1.0 pixels`, 2 `2.0 pixels`, 3 `4.0 pixels`.
        line_end_cap_antialiasing_region_width: u32 = 1[9:8],
        /// Bits 0 to 2: perspective at the pixel, centroid and sample. Bits 3 to 5: the same, linear.
        barycentric_interpolation_mode: u32 = 1[16:11],
        position_zw_interpolation_mode: PixelLocation = 1[18:17],
        /// 1 `ForceOff`, 2 `ForceON`.
        force_thread_dispatch_enable: u32 = 1[20:19],
        early_depth_stencil_control: EarlyDepth = 1[22:21],
        statistics_enable: bool = 1[31:31],
    }

    /// Launches the pixel shader.
    Ps "3DSTATE_PS" [12] command(0x7820) {
        /// The SIMD8 kernel, or the only one.
        kernel_start_pointer_0: u64 = 1[63:6],
        rounding_mode: RoundingMode = 3[15:14],
        binding_table_entry_count: u32 = 3[25:18],
        /// Set for `Retained`.
        single_precision_denormal_mode: bool = 3[26:26],
        /// In fours; only a hint for prefetching.
        sampler_count: u32 = 3[29:27],
        vector_mask_enable: bool = 3[30:30],
        /// Log2 of the size in kilobytes.
        per_thread_scratch_space: u32 = 4[3:0],
        scratch_space_base_pointer: u64 = 4[63:10],
        simd8_enable: bool = 6[0:0],
        simd16_enable: bool = 6[1:1],
        simd32_enable: bool = 6[2:2],
        position_xy_offset_select: PixelLocation = 6[4:3],
        push_constant_enable: bool = 6[11:11],
        maximum_number_of_threads_per_psd: u32 = 6[31:23],
        dispatch_grf_start_2: u32 = 7[6:0],
        dispatch_grf_start_1: u32 = 7[14:8],
        dispatch_grf_start_0: u32 = 7[22:16],
        /// The SIMD32 kernel, when there are several.
        kernel_start_pointer_1: u64 = 8[63:6],
        /// The SIMD16 kernel, when there are several.
        kernel_start_pointer_2: u64 = 10[63:6],
    }

    /// What the pixel shader reads and writes.
    PsExtra "3DSTATE_PS_EXTRA" [2] command(0x784f) {
        /// 0 `NONE`, 1 `NORMAL`, 2 `INNER_CONSERVATIVE`, 3 `DEPTH_COVERAGE`.
        input_coverage_mask_state: u32 = 1[1:0] but Bdw 1[1:1],
        has_uav: bool = 1[2:2],
        pulls_bary: bool = 1[3:3] not Bdw => true,
        computes_stencil: bool = 1[5:5] not Bdw,
        is_per_sample: bool = 1[6:6],
        attribute_enable: bool = 1[8:8],
        uses_source_w: bool = 1[23:23],
        uses_source_depth: bool = 1[24:24],
        computed_depth_mode: ComputedDepth = 1[27:26],
        kills_pixel: bool = 1[28:28],
        omask_present: bool = 1[29:29],
        pixel_shader_valid: bool = 1[31:31],
    }

    /// A copy of the first target's blend state, for early decisions.
    PsBlend "3DSTATE_PS_BLEND" [2] command(0x784d) {
        independent_alpha_blend_enable: bool = 1[7:7],
        destination_blend_factor: BlendFactor = 1[13:9],
        source_blend_factor: BlendFactor = 1[18:14],
        destination_alpha_blend_factor: BlendFactor = 1[23:19],
        source_alpha_blend_factor: BlendFactor = 1[28:24],
        color_buffer_blend_enable: bool = 1[29:29],
        has_writeable_rt: bool = 1[30:30],
        alpha_to_coverage_enable: bool = 1[31:31],
    }

    /// Points to a [`BlendState`] in dynamic state.
    BlendStatePointers "3DSTATE_BLEND_STATE_POINTERS" [2] command(0x7824) {
        blend_state_pointer_valid: bool = 1[0:0],
        blend_state_pointer: u64 = 1[31:6],
    }

    /// Followed in memory by a [`BlendStateEntry`] for each render target.
    BlendState "BLEND_STATE" [1] structure() {
        alpha_to_one_enable: bool = 0[29:29],
        independent_alpha_blend_enable: bool = 0[30:30],
        alpha_to_coverage_enable: bool = 0[31:31],
    }

    /// How one render target is written.
    BlendStateEntry "BLEND_STATE_ENTRY" [2] structure() {
        write_disable_blue: bool = 0[0:0],
        write_disable_green: bool = 0[1:1],
        write_disable_red: bool = 0[2:2],
        write_disable_alpha: bool = 0[3:3],
        alpha_blend_function: BlendFunction = 0[7:5],
        destination_alpha_blend_factor: BlendFactor = 0[12:8],
        source_alpha_blend_factor: BlendFactor = 0[17:13],
        color_blend_function: BlendFunction = 0[20:18],
        destination_blend_factor: BlendFactor = 0[25:21],
        source_blend_factor: BlendFactor = 0[30:26],
        color_buffer_blend_enable: bool = 0[31:31],
        post_blend_color_clamp_enable: bool = 1[0:0],
        pre_blend_color_clamp_enable: bool = 1[1:1],
        /// 0 `COLORCLAMP_UNORM`, 1 `COLORCLAMP_SNORM`, 2 `COLORCLAMP_RTFORMAT`.
        color_clamp_range: u32 = 1[3:2],
        logic_op_function: u32 = 1[30:27],
        logic_op_enable: bool = 1[31:31],
    }

    /// Points to a [`ColorCalcState`] in dynamic state.
    CcStatePointers "3DSTATE_CC_STATE_POINTERS" [2] command(0x780e) {
        color_calc_state_pointer_valid: bool = 1[0:0],
        color_calc_state_pointer: u64 = 1[31:6],
    }

    /// The blend constant, and the stencil references where [`WmDepthStencil`] lacks them.
    ColorCalcState "COLOR_CALC_STATE" [6] structure() {
        backface_stencil_reference_value: u32 = 0[23:16] only Bdw,
        stencil_reference_value: u32 = 0[31:24] only Bdw,
        blend_constant_color_red: f32 = 2[31:0],
        blend_constant_color_green: f32 = 3[31:0],
        blend_constant_color_blue: f32 = 4[31:0],
        blend_constant_color_alpha: f32 = 5[31:0],
    }

    /// The depth and stencil tests.
    WmDepthStencil "3DSTATE_WM_DEPTH_STENCIL" [4 but Bdw 3] command(0x784e) {
        depth_buffer_write_enable: bool = 1[0:0],
        depth_test_enable: bool = 1[1:1],
        stencil_buffer_write_enable: bool = 1[2:2],
        stencil_test_enable: bool = 1[3:3],
        double_sided_stencil_enable: bool = 1[4:4],
        depth_test_function: CompareFunction = 1[7:5],
        stencil_test_function: CompareFunction = 1[10:8],
        backface_stencil_pass_depth_pass_op: u32 = 1[13:11],
        backface_stencil_pass_depth_fail_op: u32 = 1[16:14],
        backface_stencil_fail_op: u32 = 1[19:17],
        backface_stencil_test_function: CompareFunction = 1[22:20],
        stencil_pass_depth_pass_op: u32 = 1[25:23],
        stencil_pass_depth_fail_op: u32 = 1[28:26],
        stencil_fail_op: u32 = 1[31:29],
        backface_stencil_write_mask: u32 = 2[7:0],
        backface_stencil_test_mask: u32 = 2[15:8],
        stencil_write_mask: u32 = 2[23:16],
        stencil_test_mask: u32 = 2[31:24],
        backface_stencil_reference_value: u32 = 3[7:0] not Bdw,
        stencil_reference_value: u32 = 3[15:8] not Bdw,
    }

    /// The depth buffer.
    DepthBuffer "3DSTATE_DEPTH_BUFFER" [8] command(0x7805) {
        /// In bytes, less one.
        surface_pitch: u32 = 1[17:0],
        /// 1 for `D32_FLOAT`, 3 for `D24_UNORM_X8_UINT`, 5 for `D16_UNORM`.
        surface_format: u32 = 1[20:18] but Tgl 1[26:24],
        stencil_write_enable: bool = 1[27:27] not Tgl => true,
        depth_write_enable: bool = 1[28:28],
        surface_type: SurfaceType = 1[31:29],
        surface_base_address: u64 = 2[63:0],
        lod: u32 = 4[3:0] but Tgl 7[19:16],
        /// Less one.
        width: u32 = 4[17:4] but Tgl 4[14:1],
        /// Less one.
        height: u32 = 4[31:18] but Tgl 4[30:17],
        mocs: u32 = 5[6:0],
        minimum_array_element: u32 = 5[20:10] but Tgl 5[18:8],
        /// Less one.
        depth: u32 = 5[31:21] but Tgl 5[30:20],
        mip_tail_start_lod: u32 = 6[29:26] not Bdw,
        /// Rows between array slices, divided by four.
        surface_qpitch: u32 = 7[14:0],
        /// Less one.
        render_target_view_extent: u32 = 7[31:21],
    }

    /// The hierarchical depth buffer.
    HierDepthBuffer "3DSTATE_HIER_DEPTH_BUFFER" [5] command(0x7807) {
        /// In bytes, less one.
        surface_pitch: u32 = 1[16:0],
        mocs: u32 = 1[31:25],
        surface_base_address: u64 = 2[63:0],
        /// Rows between array slices, divided by four.
        surface_qpitch: u32 = 4[14:0],
    }

    /// The stencil buffer. Where it has no size of its own, it has the depth buffer's.
    StencilBuffer "3DSTATE_STENCIL_BUFFER" [5 but Tgl 8] command(0x7806) {
        /// In bytes, less one.
        surface_pitch: u32 = 1[16:0],
        mocs: u32 = 1[28:22] but Tgl 5[6:0],
        stencil_write_enable: bool = 1[28:28] only Tgl => true,
        surface_type: SurfaceType = 1[31:29] only Tgl,
        enable: bool = 1[31:31] not Tgl => surface_type != SurfaceType::Null,
        surface_base_address: u64 = 2[63:0],
        /// Less one.
        width: u32 = 4[14:1] only Tgl,
        /// Less one.
        height: u32 = 4[30:17] only Tgl,
        minimum_array_element: u32 = 5[18:8] only Tgl,
        /// Less one.
        depth: u32 = 5[30:20] only Tgl,
        mip_tail_start_lod: u32 = 6[29:26] only Tgl,
        /// Rows between array slices, divided by four.
        surface_qpitch: u32 = 4[14:0] but Tgl 7[14:0],
        /// Less one.
        render_target_view_extent: u32 = 7[31:21] only Tgl,
    }

    /// The depth of a fast clear.
    ClearParams "3DSTATE_CLEAR_PARAMS" [3] command(0x7804) {
        depth_clear_value: f32 = 1[31:0],
        depth_clear_value_valid: bool = 2[0:0],
    }
}

/// It is the same on every target.
impl Field for AttributeSwizzle {
    fn put(&self, bits: Bits, words: &mut [u32]) -> Option<()> {
        self.pack(Target::Skl).ok()?[0].put(bits, words)
    }

    fn take(bits: Bits, words: &mut [u32]) -> Option<Self> {
        Self::unpack(Target::Skl, &[u32::take(bits, words)?]).ok()
    }
}
