//! The state of the stages that make vertices.

use super::{Address, Packet, Settings, sampler_count, scratch_space, thread_limit};
use crate::{Error, GeometryLaunch, Program, TessControlLaunch, TessEvalLaunch, VertexLaunch, VertexLayout};
use alloc::vec::Vec;
use tepui_ir::{OutputPrimitive, Stage, TessDomain, TessSpacing};
use tepui_isa::Target;
use tepui_isa::state::{self, Ds, Gs, Hs, HullDispatch, Partitioning, Te, TessTopology, Topology, VfSgvs, Vs};

const DS_SIMD8_SINGLE_PATCH: u32 = 1;
const GS_SIMD8: u32 = 3;

/// The rows that vertex fetch writes. It needs at least one element.
pub(super) fn input_rows(launch: &VertexLaunch) -> u32 {
    (launch.attributes.len() as u32 + u32::from(launch.uses_ids)).max(1)
}

fn clip_mask(output: &VertexLayout, settings: &Settings) -> u32 {
    ((1 << output.clip_distances) - 1) & u32::from(settings.clip_planes)
}

fn cull_mask(output: &VertexLayout) -> u32 {
    ((1 << output.cull_distances) - 1) << output.clip_distances
}

pub(super) fn vertex(
    program: &Program,
    launch: &VertexLaunch,
    settings: &Settings,
    packets: &mut Vec<Packet>,
) -> Result<(), Error> {
    let element = launch.attributes.len() as u32;
    let ids = VfSgvs {
        vertex_id_element_offset: element,
        vertex_id_component_number: 2,
        vertex_id_enable: launch.uses_ids,
        instance_id_element_offset: element,
        instance_id_component_number: 3,
        instance_id_enable: launch.uses_ids,
    };
    packets.push(Packet::command(VfSgvs::NAME, ids.pack(program.target)?));

    let vs = Vs {
        binding_table_entry_count: program.surfaces.len() as u32,
        sampler_count: sampler_count(program),
        per_thread_scratch_space: scratch_space(program),
        vertex_urb_entry_read_length: input_rows(launch).div_ceil(2),
        dispatch_grf_start: program.payload_start_register.into(),
        enable: true,
        simd8_dispatch_enable: true,
        statistics_enable: true,
        maximum_number_of_threads: thread_limit(program),
        cull_test_mask: cull_mask(&launch.output),
        clip_test_mask: clip_mask(&launch.output, settings),
        ..Default::default()
    };
    packets.push(launching(Packet::command(Vs::NAME, vs.pack(program.target)?), program));
    Ok(())
}

/// All stages but the hull shader have their addresses in the same dwords.
fn launching(packet: Packet, program: &Program) -> Packet {
    packet.patched(1, program, Address::Code).patched(4, program, Address::Scratch)
}

pub(super) fn control(program: &Program, launch: &TessControlLaunch, packets: &mut Vec<Packet>) -> Result<(), Error> {
    let start = u32::from(program.payload_start_register);
    let hs = Hs {
        binding_table_entry_count: program.surfaces.len() as u32,
        sampler_count: sampler_count(program),
        instance_count: launch.instances - 1,
        maximum_number_of_threads: thread_limit(program),
        statistics_enable: true,
        enable: true,
        per_thread_scratch_space: scratch_space(program),
        dispatch_mode: if launch.eight_patches { HullDispatch::EightPatches } else { HullDispatch::SinglePatch },
        include_primitive_id: launch.eight_patches && launch.uses_primitive_id,
        patch_count_threshold: if launch.eight_patches { patch_count_threshold(launch.input_vertices) } else { 0 },
        dispatch_grf_start: start % 32,
        dispatch_grf_start_high: start >= 32,
        include_vertex_handles: true,
        ..Default::default()
    };
    let packet = Packet::command(Hs::NAME, hs.pack(program.target)?);
    packets.push(packet.patched(3, program, Address::Code).patched(5, program, Address::Scratch));
    Ok(())
}

/// Eight large patches would take more vertices than the URB need hold (`3DSTATE_HS`, "Patch Count Threshold").
fn patch_count_threshold(input_vertices: u32) -> u32 {
    match input_vertices {
        ..=4 => 0,
        5..=14 => 32 / input_vertices.next_multiple_of(2),
        _ => 1,
    }
}

fn tessellator(launch: &TessEvalLaunch, settings: &Settings) -> Te {
    Te {
        enable: true,
        domain: match launch.domain {
            TessDomain::Triangles => state::TessDomain::Triangle,
            TessDomain::Quads => state::TessDomain::Quad,
            TessDomain::Isolines => state::TessDomain::Isoline,
        },
        output_topology: match launch.domain {
            _ if launch.point_mode => TessTopology::Point,
            TessDomain::Isolines => TessTopology::Line,
            _ if launch.clockwise != settings.lower_left_domain => TessTopology::TriangleCw,
            _ => TessTopology::TriangleCcw,
        },
        partitioning: match launch.spacing {
            TessSpacing::Equal => Partitioning::Integer,
            TessSpacing::FractionalEven => Partitioning::EvenFractional,
            TessSpacing::FractionalOdd => Partitioning::OddFractional,
        },
        maximum_tessellation_factor_odd: 63.0,
        maximum_tessellation_factor_not_odd: 64.0,
    }
}

pub(super) fn evaluation(
    program: &Program,
    launch: &TessEvalLaunch,
    settings: &Settings,
    packets: &mut Vec<Packet>,
) -> Result<(), Error> {
    packets.push(Packet::command(Te::NAME, tessellator(launch, settings).pack(program.target)?));
    let ds = Ds {
        binding_table_entry_count: program.surfaces.len() as u32,
        sampler_count: sampler_count(program),
        per_thread_scratch_space: scratch_space(program),
        patch_urb_entry_read_length: launch.pushed_row_pairs,
        dispatch_grf_start: program.payload_start_register.into(),
        enable: true,
        compute_w_coordinate_enable: launch.domain == TessDomain::Triangles,
        dispatch_mode: DS_SIMD8_SINGLE_PATCH,
        statistics_enable: true,
        maximum_number_of_threads: thread_limit(program),
        cull_test_mask: cull_mask(&launch.output),
        clip_test_mask: clip_mask(&launch.output, settings),
        ..Default::default()
    };
    packets.push(launching(Packet::command(Ds::NAME, ds.pack(program.target)?), program));
    Ok(())
}

pub(super) fn geometry(
    program: &Program,
    launch: &GeometryLaunch,
    settings: &Settings,
    packets: &mut Vec<Packet>,
) -> Result<(), Error> {
    let start = u32::from(program.payload_start_register);
    let gs = Gs {
        expected_vertex_count: launch.modes.input_vertices,
        binding_table_entry_count: program.surfaces.len() as u32,
        sampler_count: sampler_count(program),
        per_thread_scratch_space: scratch_space(program),
        dispatch_grf_start: start % 16,
        dispatch_grf_start_high: start / 16,
        include_vertex_handles: true,
        vertex_urb_entry_read_length: launch.pushed_row_pairs,
        output_topology: match launch.modes.output {
            OutputPrimitive::Points => Topology::POINT_LIST,
            OutputPrimitive::LineStrip => Topology::LINE_STRIP,
            OutputPrimitive::TriangleStrip => Topology::TRI_STRIP,
        },
        output_vertex_size: launch.output.rows().next_multiple_of(2) - 1,
        enable: true,
        reorder_mode: true,
        include_primitive_id: launch.uses_primitive_id,
        statistics_enable: true,
        dispatch_mode: GS_SIMD8,
        instance_control: launch.modes.invocations.max(1) - 1,
        control_data_header_size: launch.control_data_row_pairs,
        maximum_number_of_threads: thread_limit(program),
        cull_test_mask: cull_mask(&launch.output),
        clip_test_mask: clip_mask(&launch.output, settings),
        ..Default::default()
    };
    packets.push(launching(Packet::command(Gs::NAME, gs.pack(program.target)?), program));
    Ok(())
}

pub(super) fn disable(target: Target, lacks: impl Fn(Stage) -> bool, packets: &mut Vec<Packet>) -> Result<(), Error> {
    if lacks(Stage::TessControl) {
        packets.push(Packet::command(Hs::NAME, Hs::default().pack(target)?));
    }
    if lacks(Stage::TessEval) {
        packets.push(Packet::command(Te::NAME, Te::default().pack(target)?));
        packets.push(Packet::command(Ds::NAME, Ds::default().pack(target)?));
    }
    if lacks(Stage::Geometry) {
        packets.push(Packet::command(Gs::NAME, Gs::default().pack(target)?));
    }
    Ok(())
}
