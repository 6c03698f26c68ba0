//! The state of the fragment stage, and of the units that feed it.

use super::{Address, Packet, Role, Settings, sampler_count, scratch_space, thread_limit};
use crate::{Attribute, AttributeSource, Error, FragmentLaunch, Launch, Program, Simd};
use alloc::format;
use alloc::vec::Vec;
use tepui_ir::DepthPromise;
use tepui_isa::Target;
use tepui_isa::state::{
    AttributeSwizzle, Clip, ComputedDepth, DerefBlockSize, EarlyDepth, PixelLocation, Ps, PsExtra, Sbe, SbeSwiz, Sf, Wm,
};

const LINEAR_BARYCENTRICS: u8 = 0b111_000;
const FORCE_DISPATCH_ON: u32 = 2;
const ALL_COMPONENTS: u32 = 3;
const VIEWPORTS: u32 = 16;

pub(super) fn fragment(
    program: &Program,
    launch: &FragmentLaunch,
    settings: &Settings,
    packets: &mut Vec<Packet>,
) -> Result<(), Error> {
    Error::check_limit("fragment attributes", launch.attributes.len() as u64, 32)?;
    let (target, machine) = (program.target, program.target.machine());
    Error::check_limit("samples", settings.samples.into(), machine.most_samples.into())?;
    if launch.uses_coverage_mask && launch.post_depth_coverage && !machine.stencil_export {
        return Err(Error::Unsupported(format!("coverage after the depth test on {target}")));
    }
    let mut swizzles = SbeSwiz::default();
    for (swizzle, source_attribute) in swizzles.attributes.iter_mut().zip(0..vertex_attributes(launch)) {
        *swizzle = AttributeSwizzle { source_attribute, ..Default::default() };
    }
    packets.push(Packet::command(Sbe::NAME, attribute_setup(launch, settings).pack(target)?));
    packets.push(Packet::command(SbeSwiz::NAME, swizzles.pack(target)?));
    packets.push(Packet::command(Wm::NAME, windower(program, launch).pack(target)?));
    packets.push(pixel_shader(program, launch, settings)?);
    packets.push(Packet::command(PsExtra::NAME, extra(program, launch).pack(target)?));
    Ok(())
}

/// How many attributes there are up to the last that comes from the vertex.
fn vertex_attributes(launch: &FragmentLaunch) -> u32 {
    let last = launch.attributes.iter().rposition(|attribute| attribute.source == AttributeSource::Vertex);
    last.map_or(0, |last| last as u32 + 1)
}

/// The hardware reads at least one.
pub(super) fn row_pairs_read(launch: &FragmentLaunch) -> u32 {
    vertex_attributes(launch).div_ceil(2).max(1)
}

fn attribute_setup(launch: &FragmentLaunch, settings: &Settings) -> Sbe {
    let mask = |wanted: fn(&Attribute) -> bool| {
        launch.attributes.iter().rev().fold(0u32, |mask, attribute| mask << 1 | u32::from(wanted(attribute)))
    };
    let primitive_id = launch.attributes.iter().position(|attribute| attribute.source == AttributeSource::PrimitiveId);
    Sbe {
        primitive_id_override_attribute_select: primitive_id.unwrap_or(0) as u32,
        primitive_id_override_component_x: primitive_id.is_some(),
        primitive_id_override_component_y: primitive_id.is_some(),
        primitive_id_override_component_z: primitive_id.is_some(),
        primitive_id_override_component_w: primitive_id.is_some(),
        vertex_urb_entry_read_offset: launch.first_row_pair,
        vertex_urb_entry_read_length: row_pairs_read(launch),
        point_sprite_texture_coordinate_origin: settings.lower_left_points,
        attribute_swizzle_enable: true,
        number_of_sf_output_attributes: launch.attributes.len() as u32,
        force_vertex_urb_entry_read_offset: true,
        force_vertex_urb_entry_read_length: true,
        point_sprite_texture_coordinate_enable: mask(|attribute| attribute.source == AttributeSource::PointCoord),
        constant_interpolation_enable: mask(|attribute| attribute.flat),
        active_components: [ALL_COMPONENTS; 32],
    }
}

fn windower(program: &Program, launch: &FragmentLaunch) -> Wm {
    Wm {
        line_antialiasing_region_width: 1,
        barycentric_interpolation_mode: launch.barycentric_modes.into(),
        force_thread_dispatch_enable: if program.writes_memory || launch.discards { FORCE_DISPATCH_ON } else { 0 },
        early_depth_stencil_control: match (launch.early_tests, program.writes_memory) {
            (true, _) => EarlyDepth::BeforeShader,
            (false, true) => EarlyDepth::ShaderExecutes,
            (false, false) => EarlyDepth::Normal,
        },
        statistics_enable: true,
        ..Default::default()
    }
}

fn pixel_shader(program: &Program, launch: &FragmentLaunch, settings: &Settings) -> Result<Packet, Error> {
    // `3DSTATE_PS`, "32 Pixel Dispatch Enable".
    if program.simd == Simd::Simd32 && settings.samples == 16 && !launch.per_sample {
        return Err(Error::Unsupported("SIMD32 fragment kernels at 16 samples".into()));
    }
    let position = if launch.uses_sample_position { PixelLocation::Sample } else { PixelLocation::Center };
    let ps = Ps {
        dispatch_grf_start_0: program.payload_start_register.into(),
        binding_table_entry_count: program.surfaces.len() as u32,
        sampler_count: sampler_count(program),
        vector_mask_enable: true,
        per_thread_scratch_space: scratch_space(program),
        simd8_enable: program.simd == Simd::Simd8,
        simd16_enable: program.simd == Simd::Simd16,
        simd32_enable: program.simd == Simd::Simd32,
        position_xy_offset_select: position,
        push_constant_enable: !program.push.is_empty(),
        maximum_number_of_threads_per_psd: thread_limit(program),
        ..Default::default()
    };
    let packet = Packet::command(Ps::NAME, ps.pack(program.target)?).patched(4, program, Address::Scratch);
    Ok(packet.patched(1, program, Address::Code))
}

fn extra(program: &Program, launch: &FragmentLaunch) -> PsExtra {
    PsExtra {
        input_coverage_mask_state: match (launch.uses_coverage_mask, launch.post_depth_coverage) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => 3,
        },
        has_uav: program.writes_memory && launch.written_targets == 0,
        pulls_bary: launch.uses_pixel_interpolator,
        computes_stencil: launch.writes_stencil,
        is_per_sample: launch.per_sample,
        attribute_enable: !launch.attributes.is_empty(),
        uses_source_w: launch.uses_w,
        uses_source_depth: launch.uses_depth,
        computed_depth_mode: match launch.computed_depth {
            None => ComputedDepth::Off,
            Some(DepthPromise::Any) => ComputedDepth::On,
            Some(DepthPromise::Greater) => ComputedDepth::GreaterEqual,
            // The message carries a depth, so the mode cannot be off; an unchanged depth meets either bound.
            Some(DepthPromise::Less | DepthPromise::Unchanged) => ComputedDepth::LessEqual,
        },
        kills_pixel: launch.discards,
        omask_present: launch.writes_sample_mask,
        pixel_shader_valid: true,
    }
}

pub(super) fn disable(target: Target, packets: &mut Vec<Packet>) -> Result<(), Error> {
    let nothing = attribute_setup(&FragmentLaunch::default(), &Settings::default());
    packets.push(Packet::command(Sbe::NAME, nothing.pack(target)?));
    packets.push(Packet::command(SbeSwiz::NAME, SbeSwiz::default().pack(target)?));
    packets.push(Packet::command(Wm::NAME, Wm::default().pack(target)?));
    packets.push(Packet::command(Ps::NAME, Ps::default().pack(target)?));
    packets.push(Packet::command(PsExtra::NAME, PsExtra::default().pack(target)?));
    Ok(())
}

/// Tells the clipper and the setup unit which words of the last stage's vertex header to believe.
pub(super) fn setup(
    target: Target,
    programs: &[Program],
    deref_block_size: DerefBlockSize,
    packets: &mut Vec<Packet>,
) -> Result<(), Error> {
    let (mut clip, mut sf) = (Clip::default(), Sf { deref_block_size, ..Default::default() });
    for program in programs {
        let output = match &program.launch {
            Launch::Vertex(launch) => &launch.output,
            Launch::TessEval(launch) => &launch.output,
            Launch::Geometry(launch) => &launch.output,
            Launch::Fragment(launch) => {
                clip.non_perspective_barycentric_enable = launch.barycentric_modes & LINEAR_BARYCENTRICS != 0;
                continue;
            }
            Launch::TessControl(_) | Launch::Compute(_) => continue,
        };
        clip.force_zero_rta_index_enable = !output.writes_layer;
        clip.maximum_vp_index = if output.writes_viewport_index { VIEWPORTS - 1 } else { 0 };
        sf.point_width_source = !output.writes_point_size;
    }
    packets.push(Packet::new(Clip::NAME, Role::Partial, clip.pack(target)?));
    packets.push(Packet::new(Sf::NAME, Role::Partial, sf.pack_available(target)?));
    Ok(())
}
