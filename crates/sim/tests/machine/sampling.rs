//! What the captures do not show of the sampler. Textures have one float channel.

use tepui_isa::message::{Kind, SampleOp};
use tepui_isa::state::*;

use crate::dispatch::Dispatch;
use crate::image::{Image, bits, send, surface};

/// Lane `n` has parameters `lanes[n]`. The texture's texels count from 1, in the order of memory.
pub fn sample<const N: usize>(
    op: SampleOp,
    texture: RenderSurfaceState,
    sampler: SamplerState,
    lanes: &[[f32; N]],
) -> Image {
    let mut image = Image::default();
    let texels = image.add(&bits(&(1..=256).map(|texel| texel as f32).collect::<Vec<_>>()));
    let sampler = SamplerState { border_color_pointer: image.add(&bits(&[-1.0; 4])), max_lod: 14 << 8, ..sampler };
    let inputs = (0..8 * N).map(|index| lanes[index % 8 % lanes.len()][index / 8].to_bits()).collect();
    let body = send(8, Kind::Sample { op, surface: 1, sampler: 0, simd: 8, half: false }, false, (10, 4), (2, N as u8));
    let surfaces = vec![RenderSurfaceState { surface_base_address: texels, ..texture }];
    Dispatch { body, inputs, surfaces, sampler, image, ..Default::default() }.build()
}

pub fn texture(kind: SurfaceType) -> RenderSurfaceState {
    surface(kind, Format::R32_FLOAT, [4, 4, 1], 0)
}

pub fn linear() -> SamplerState {
    SamplerState { min_mode_filter: Filter::Linear, mag_mode_filter: Filter::Linear, ..Default::default() }
}

#[test]
fn each_wrap_mode_finds_its_texel() {
    for (mode, expected) in [
        (WrapMode::Wrap, [3.0, 1.0, 2.0]),
        (WrapMode::Mirror, [2.0, 4.0, 2.0]),
        (WrapMode::MirrorOnce, [2.0, 4.0, 4.0]),
        (WrapMode::Clamp, [1.0, 4.0, 4.0]),
        (WrapMode::ClampBorder, [-1.0; 3]),
    ] {
        let sampler = SamplerState { tcx_address_control_mode: mode, ..Default::default() };
        assert_eq!(
            sample(SampleOp::SampleLz, texture(SurfaceType::D2), sampler, &[[-0.3], [1.1], [2.3]]).floats(3),
            expected,
            "{mode:?}"
        );
    }
}

#[test]
fn shadow_comparison_comes_before_filtering() {
    let sampler = SamplerState { shadow_function: CompareFunction::LessEqual, ..linear() };
    let lanes = [0.5, 1.5, 5.5, 6.0].map(|reference| [reference, 0.25, 0.25]);
    assert_eq!(
        sample(SampleOp::SampleCLz, texture(SurfaceType::D2), sampler, &lanes).floats(4),
        [1.0, 0.75, 0.25, 0.0]
    );
}

#[test]
fn a_minimum_level_of_detail_raises_the_level() {
    let mipmapped = RenderSurfaceState { mip_count_lod: 1, ..texture(SurfaceType::D2) };
    let sampler = SamplerState { mip_mode_filter: MipFilter::Linear, ..Default::default() };
    let lanes = [0.0, 0.5, 1.0, 3.0].map(|least| [0.0, 0.0, 0.0, 0.0, least]);
    assert_eq!(sample(SampleOp::Sample, mipmapped, sampler, &lanes).floats(4), [1.0, 9.0, 17.0, 17.0]);
}

#[test]
fn filtering_crosses_the_edges_of_a_cube() {
    let sampler = SamplerState { cube_surface_control_mode: true, ..linear() };
    let cube = |direction| sample(SampleOp::SampleLz, texture(SurfaceType::Cube), sampler, &[direction]);
    // The first texel of +x meets the last of the first row of +z.
    assert_eq!(cube([1.0, 0.75, 1.0]).floats(1), [(1.0 + 68.0) / 2.0]);
    cube([2.0, 0.0, 0.0]).assert_fault(&["not divided by the largest"]);
}

#[test]
fn each_sample_has_a_slice() {
    let multisampled = RenderSurfaceState { number_of_multisamples: 2, ..texture(SurfaceType::D2) };
    let lanes = [0, 3, 4].map(|index| [index, 0, 0, 1, 2].map(f32::from_bits));
    assert_eq!(sample(SampleOp::Ld2dmsW, multisampled, linear(), &lanes).floats(3), [10.0, 58.0, 0.0]);
}

#[test]
fn integers_cannot_be_filtered() {
    let integers = RenderSurfaceState { surface_format: Format::R32_UINT, ..texture(SurfaceType::D2) };
    sample(SampleOp::SampleLz, integers, linear(), &[[0.5]])
        .assert_fault(&["R32_UINT cannot be filtered", "surface 1"]);
}
