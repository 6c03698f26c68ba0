//! Surfaces and samplers.

use crate::Target;
use crate::state::layout::*;
use crate::state::rows::layouts;
use crate::state::*;

layouts! {
    /// A buffer, image or render target, which a binding table entry points to.
    RenderSurfaceState "RENDER_SURFACE_STATE" [16] structure() {
        /// Set for `Read-Write Cache`.
        render_cache_read_write_mode: bool = 0[8:8],
        sampler_l2_bypass_mode_disable: bool = 0[9:9],
        tile_mode: TileMode = 0[13:12],
        /// 1, 2 or 3 for 4, 8 or 16 texels.
        surface_horizontal_alignment: u32 = 0[15:14],
        /// 1, 2 or 3 for 4, 8 or 16 rows.
        surface_vertical_alignment: u32 = 0[17:16],
        surface_format: Format = 0[27:18] but Bdw 0[26:18],
        surface_array: bool = 0[28:28],
        surface_type: SurfaceType = 0[31:29],
        /// Rows between array slices, divided by four.
        surface_qpitch: u32 = 1[14:0],
        mocs: u32 = 1[30:24],
        enable_unorm_path_in_color_pipe: bool = 1[31:31] only Tgl,
        /// Less one. A buffer spreads its element count over width (7 bits), height (14) and depth.
        width: u32 = 2[13:0],
        /// Less one.
        height: u32 = 2[29:16],
        /// In bytes, less one.
        surface_pitch: u32 = 3[17:0],
        /// Less one.
        depth: u32 = 3[31:21],
        /// Log2 of the count.
        number_of_multisamples: u32 = 4[5:3],
        /// Set for `MSFMT_DEPTH_STENCIL`.
        multisampled_surface_storage_format: bool = 4[6:6],
        /// Less one.
        render_target_view_extent: u32 = 4[17:7],
        minimum_array_element: u32 = 4[28:18],
        /// For sampling the number of levels less one; otherwise the level to use.
        mip_count_lod: u32 = 5[3:0],
        surface_min_lod: u32 = 5[7:4],
        mip_tail_start_lod: u32 = 5[11:8] not Bdw => 15,
        /// Set for `IA coherent`.
        coherency_type: bool = 5[14:14],
        ewa_disable_for_cube: bool = 5[20:20],
        /// In units of 1/256.
        resource_min_lod: u32 = 7[11:0],
        select_alpha: ChannelSelect = 7[18:16],
        select_blue: ChannelSelect = 7[21:19],
        select_green: ChannelSelect = 7[24:22],
        select_red: ChannelSelect = 7[27:25],
        surface_base_address: u64 = 8[63:0],
        /// One bit for each face.
        cube_face_enables: u32 = 0[5:0],
    }

    /// How a texture is filtered.
    SamplerState "SAMPLER_STATE" [4] structure() {
        /// Set for `EWA Approximation`.
        anisotropic_algorithm: bool = 0[0:0],
        /// In units of 1/256.
        texture_lod_bias: i32 = 0[13:1],
        min_mode_filter: Filter = 0[16:14],
        mag_mode_filter: Filter = 0[19:17],
        mip_mode_filter: MipFilter = 0[21:20],
        /// 0 `NONE`, 2 `OGL`.
        lod_preclamp_mode: u32 = 0[28:27],
        cps_lod_compensation_enable: bool = 0[30:30] only Tgl,
        /// Set for `OVERRIDE`.
        cube_surface_control_mode: bool = 1[0:0],
        /// A texel yields 0 when `texel FUNCTION reference` holds, so the API's `Less` is `LessEqual` here.
        shadow_function: CompareFunction = 1[3:1],
        /// In units of 1/256.
        max_lod: u32 = 1[19:8],
        /// In units of 1/256.
        min_lod: u32 = 1[31:20],
        /// Set for `MIPFILTER`.
        lod_clamp_magnification_mode: bool = 2[0:0],
        border_color_pointer: u64 = 2[23:6] but Tgl 2[31:6],
        tcz_address_control_mode: WrapMode = 3[2:0],
        tcy_address_control_mode: WrapMode = 3[5:3],
        tcx_address_control_mode: WrapMode = 3[8:6],
        non_normalized_coordinate_enable: bool = 3[10:10],
        /// 0 `FULL`, 1 `HIGH`, 2 `MED`, 3 `LOW`.
        trilinear_filter_quality: u32 = 3[12:11],
        r_address_min_filter_rounding_enable: bool = 3[13:13],
        r_address_mag_filter_rounding_enable: bool = 3[14:14],
        v_address_min_filter_rounding_enable: bool = 3[15:15],
        v_address_mag_filter_rounding_enable: bool = 3[16:16],
        u_address_min_filter_rounding_enable: bool = 3[17:17],
        u_address_mag_filter_rounding_enable: bool = 3[18:18],
        maximum_anisotropy: u32 = 3[21:19],
    }
}
