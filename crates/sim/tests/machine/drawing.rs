//! What the captures do not show of the 3D pipeline.

use tepui_isa::message::{ColorLayout, InterpolateAt, Kind};
use tepui_isa::state::*;

use crate::draw::{Draw, Vertex, shade};
use crate::image::{OUTPUT, send};

/// A vertex at pixel coordinates, whose attribute has `value` in x.
fn at(x: f32, y: f32, z: f32, value: f32) -> Vertex {
    [x / 2.0 - 1.0, y / 2.0 - 1.0, z, 1.0, value, 0.0, 0.0, 0.0]
}

/// Two triangles from x = 0 to `right`, whose depth and value are given for both sides.
fn rectangle(right: f32, z: [f32; 2], value: [f32; 2]) -> Vec<Vertex> {
    let corner = |side: usize, y| at(side as f32 * right, y, z[side], value[side]);
    vec![corner(0, 0.0), corner(1, 0.0), corner(0, 4.0), corner(0, 4.0), corner(1, 0.0), corner(1, 4.0)]
}

/// Covers the target, with the pixel's x as the value.
pub fn ramp() -> Draw {
    Draw::new(Topology::TRI_LIST, &rectangle(4.0, [0.5; 2], [0.0, 4.0]))
}

/// The first row of each sample.
fn first_rows(draw: &Draw) -> Vec<Vec<f32>> {
    draw.build().floats(64).chunks(16).map(|sample| sample[..4].to_vec()).collect()
}

#[test]
fn clipping_leaves_attributes_as_they_were() {
    let near = Draw::new(Topology::TRI_LIST, &rectangle(4.0, [-0.25, 0.75], [0.0, 4.0]));
    assert_eq!(near.build().floats(16), [0.0, 1.5, 2.5, 3.5].repeat(4));
    let mut distance = Draw::new(Topology::TRI_LIST, &rectangle(4.0, [0.5; 2], [-2.0, 2.0]));
    distance.vs.clip_test_mask = 1;
    assert_eq!(distance.build().floats(4), [0.0, 0.0, 0.5, 1.5]);
}

#[test]
fn a_cull_distance_drops_only_whole_primitives() {
    for (values, expected) in [([-2.0, 2.0], -1.5), ([-2.0, -1.0], 0.0)] {
        let mut draw = Draw::new(Topology::TRI_LIST, &rectangle(4.0, [0.5; 2], values));
        draw.vs.cull_test_mask = 1;
        assert_eq!(draw.build().floats(1), [expected]);
    }
}

#[test]
fn perspective_and_linear_weights_differ() {
    let mut draw = Draw::new(Topology::LINE_LIST, &[at(0.5, 0.5, 0.5, 0.0), at(4.5, 0.5, 0.5, 4.0)]);
    draw.vertices[1][..4].iter_mut().for_each(|coordinate| *coordinate *= 3.0);
    assert_eq!(draw.build().floats(3)[2], 1.0);
    (draw.wm.barycentric_interpolation_mode, draw.clip.non_perspective_barycentric_enable) = (8, true);
    assert_eq!(draw.build().floats(5), [0.0, 1.0, 2.0, 3.0, 0.0]);
}

#[test]
fn a_point_sprite_has_coordinates_across_it() {
    let mut draw = Draw::new(Topology::POINT_LIST, &[at(2.0, 1.0, 0.5, 7.0)]);
    assert_eq!(draw.build().floats(12), [[0.0, 7.0, 7.0, 0.0], [0.0, 7.0, 7.0, 0.0], [0.0; 4]].concat());
    draw.sbe.point_sprite_texture_coordinate_enable = 1;
    assert_eq!(draw.build().floats(4), [0.0, 0.25, 0.75, 0.0]);
}

#[test]
fn a_flat_attribute_comes_from_the_provoking_vertex() {
    for (select, expected) in [(0, 0.0), (1, 4.0)] {
        let mut draw = ramp();
        (draw.sbe.constant_interpolation_enable, draw.sf.triangle_provoking_vertex_select) = (1, select);
        assert_eq!(draw.build().floats(1), [expected]);
    }
}

/// The buffer starts as zeros, and keeps the deepest.
pub fn with_depth(mut draw: Draw) -> Draw {
    let mut buffer = DepthBuffer {
        surface_type: SurfaceType::D2,
        surface_format: 5,
        depth_write_enable: true,
        ..Default::default()
    };
    (buffer.surface_base_address, buffer.surface_pitch, buffer.width, buffer.height) = (2 * OUTPUT, 7, 3, 3);
    let mut tests = WmDepthStencil { depth_test_function: CompareFunction::Greater, ..Default::default() };
    (tests.depth_test_enable, tests.depth_buffer_write_enable) = (true, true);
    draw.more = [&buffer.pack(draw.target).unwrap()[..], &tests.pack(draw.target).unwrap()].concat();
    draw
}

#[test]
fn the_depth_test_takes_the_primitives_depth_or_the_shaders() {
    let vertices = [rectangle(4.0, [0.0, 1.0], [0.75; 2]), rectangle(4.0, [0.5; 2], [0.25; 2])].concat();
    let mut draw = with_depth(Draw::new(Topology::TRI_LIST, &vertices));
    assert_eq!(draw.build().floats(4), [0.25, 0.25, 0.75, 0.75]);
    draw.pixel_shader = shade("pln (8) r120:f r10<0;1,0>:f r2<8;8,1>:f; mov (8) r124:f r120:f", 5);
    draw.build().assert_fault(&["sends 5 registers", "3DSTATE_PS_EXTRA", "pixel thread"]);
    draw.extra.computed_depth_mode = ComputedDepth::On;
    assert_eq!(draw.build().floats(4), [0.75; 4]);
}

#[test]
fn the_stencil_counts_layers() {
    let vertices = [rectangle(2.0, [0.5; 2], [1.0; 2]), rectangle(4.0, [0.5; 2], [2.0; 2])].concat();
    let mut draw = Draw::new(Topology::TRI_LIST, &vertices);
    let size = DepthBuffer {
        surface_type: SurfaceType::D2,
        stencil_write_enable: true,
        width: 3,
        height: 3,
        ..Default::default()
    };
    let buffer =
        StencilBuffer { enable: true, surface_base_address: 2 * OUTPUT, surface_pitch: 3, ..Default::default() };
    let mut tests = WmDepthStencil {
        stencil_test_function: CompareFunction::Equal,
        stencil_pass_depth_pass_op: 3,
        ..Default::default()
    };
    (tests.stencil_test_enable, tests.stencil_buffer_write_enable, tests.stencil_test_mask, tests.stencil_write_mask) =
        (true, true, 255, 255);
    draw.more =
        [&size.pack(draw.target).unwrap()[..], &buffer.pack(draw.target).unwrap(), &tests.pack(draw.target).unwrap()]
            .concat();
    assert_eq!(draw.build().floats(4), [1.0, 1.0, 2.0, 2.0]);
}

#[test]
fn blending_sees_earlier_primitives_and_the_second_source() {
    let mut draw = ramp();
    draw.vertices = draw.vertices.repeat(2);
    draw.blend.color_buffer_blend_enable = true;
    (draw.blend.source_blend_factor, draw.blend.destination_blend_factor) =
        (BlendFactor::One, BlendFactor::InvSrc1Color);
    let dual = Kind::RenderTargetWrite {
        index: 0,
        first_alpha: false,
        surface: 0,
        layout: ColorLayout::Simd8DualLow,
        high: false,
        last: true,
        per_sample: false,
    };
    let body = "(W) mov (16) r116:ud r0:ud; pln (8) r118:f r10<0;1,0>:f r2<8;8,1>:f; mov (8) r122:f 0.5:f";
    draw.pixel_shader = format!("{body}; {}", send(8, dual, true, (0, 0), (116, 10)));
    assert_eq!(draw.build().floats(4), [0.75, 2.25, 3.75, 5.25]);
}

/// The right edge is at x = 1.5, which leaves samples 0 and 2 of that pixel.
pub fn multisampled() -> Draw {
    Draw { samples: 2, ..Draw::new(Topology::TRI_LIST, &rectangle(1.5, [0.5; 2], [0.0, 24.0])) }
}

fn rounded(draw: &Draw, pixel: usize) -> Vec<f32> {
    first_rows(draw).iter().map(|row| row[pixel].round()).collect()
}

#[test]
fn samples_are_shaded_at_the_centre_the_centroid_or_their_own_place() {
    let mut draw = multisampled();
    assert_eq!(rounded(&draw, 1), [24.0, 0.0, 24.0, 0.0]);
    draw.wm.barycentric_interpolation_mode = 2;
    assert_eq!(rounded(&draw, 0), [8.0; 4]);
    assert!(rounded(&draw, 1)[0] < 24.0);
    (draw.wm.barycentric_interpolation_mode, draw.extra.is_per_sample) = (4, true);
    assert_eq!(rounded(&draw, 0), [6.0, 14.0, 2.0, 10.0]);
}

#[test]
fn the_shader_sees_and_narrows_the_coverage() {
    let mut draw = Draw { samples: 2, ..ramp() };
    (draw.extra.input_coverage_mask_state, draw.extra.omask_present) = (1, true);
    draw.pixel_shader = shade("mov (8) r120:uw 9:uw; mov (8) r121:f r4:ud", 5);
    assert_eq!(rounded(&draw, 0), [15.0, 0.0, 0.0, 15.0]);
}

#[test]
fn the_interpolator_evaluates_at_a_sample() {
    let mut draw = multisampled();
    let ask = Kind::Interpolate { at: InterpolateAt::Sample, simd: 8, high: false, linear: false, data: 1 << 4 };
    draw.pixel_shader = format!("{}; {}", send(8, ask, false, (2, 2), (0, 1)), draw.pixel_shader);
    draw.build().assert_fault(&["3DSTATE_PS_EXTRA", "interpolator"]);
    draw.extra.pulls_bary = true;
    assert_eq!(rounded(&draw, 0), [14.0; 4]);
}

#[test]
fn wrong_state_names_its_packet_or_instruction() {
    let broken = |change: fn(&mut Draw)| {
        let mut draw = ramp();
        change(&mut draw);
        draw.build()
    };
    broken(|draw| draw.ps.dispatch_grf_start_0 = 3)
        .assert_fault(&["3DSTATE_PS starts pushed data at r3", "3DPRIMITIVE"]);
    broken(|draw| draw.urb.number_of_urb_entries = 0).assert_fault(&["3DSTATE_URB gives Vs no entries"]);
    broken(|draw| draw.vs.dispatch_grf_start = 3).assert_fault(&["x is undefined", "primitive 0"]);
    broken(|draw| draw.topology = Topology::patch_list(3)).assert_fault(&["3DSTATE_TE"]);
    broken(|draw| draw.samples = 5).assert_fault(&["3DSTATE_MULTISAMPLE"]);
    assert_eq!(broken(|draw| draw.ps.dispatch_grf_start_0 = 12).output(1), [None]);
}
