//! What only some targets have.

use tepui_isa::Target;
use tepui_isa::message::{Kind, SURFACE_STATELESS, SampleOp};
use tepui_isa::state::*;

use crate::dispatch::{Dispatch, kernel_on};
use crate::draw::{Draw, shade};
use crate::image::{Image, send, surface};

#[test]
fn tiger_lake_has_more_integer_operations() {
    let result =
        |body: &str| kernel_on(Target::Tgl, &format!("mov (8) r11:ud 0x80ff0203:ud; {body} {{@1}}")).integers(1)[0];
    assert_eq!(result("rol (8) r10:ud r11:ud 36:ud"), 0x0ff0_2038);
    assert_eq!(result("ror (8) r10:ud r11:ud 4:ud"), 0x380f_f020);
    assert_eq!(result("mad (8) r10:d r21:d r11:d 2:w"), 0x01fe_040e);
    assert_eq!(result("dp4a (8) r10:ud r21:ud r11:ud r11:ud"), 8 + 128 * 128 + 255 * 255 + 4 + 9);
    assert_eq!(result("dp4a (8) r10:d r21:d r11:d r11:ud") as i32, 8 - 128 * 128 - 255 + 4 + 9);
}

#[test]
fn broadwell_lacks_some_messages() {
    let level_zero = Kind::Sample { op: SampleOp::SampleLz, surface: 0, sampler: 0, simd: 8, half: false };
    let wide = Kind::A64Untyped { surface: SURFACE_STATELESS, write: false, simd: 16, channels: 1 };
    for text in [send(8, level_zero, false, (10, 4), (20, 1)), send(16, wide, false, (10, 2), (20, 4))] {
        kernel_on(Target::Bdw, &text).assert_fault(&["not-on-this-target"]);
    }
}

/// Surface 1 holds the numbers from 0 up, as 32-bit texels.
fn reading(target: Target, state: RenderSurfaceState, body: String) -> Image {
    let mut image = Image { target, ..Image::default() };
    let surface_base_address = image.add(&Vec::from_iter(0..1024));
    let surfaces = vec![RenderSurfaceState { surface_base_address, ..state }];
    Dispatch { body, image, surfaces, ..Default::default() }.build()
}

#[test]
fn typed_reads_take_the_formats_of_the_target() {
    let read = Kind::Typed { surface: 1, write: false, high: false, channels: 1 };
    let body = format!("mov (8) r19:ud 0xffff:ud; {}", send(8, read, true, (10, 1), (19, 2)));
    let image = |target| reading(target, surface(SurfaceType::D2, Format::R16G16_SINT, [8, 1, 1], 0), body.clone());
    assert_eq!(image(Target::Skl).integers(3), [0, 1, 2]);
    image(Target::Bdw).assert_fault(&["R16G16_SINT cannot be read"]);
}

#[test]
fn broadwell_loads_from_a_volume_whose_levels_keep_their_slices_together() {
    let volume = RenderSurfaceState { mip_count_lod: 1, ..surface(SurfaceType::D3, Format::R32_UINT, [8, 8, 8], 0) };
    let load = Kind::Sample { op: SampleOp::Ld, surface: 1, sampler: 0, simd: 8, half: false };
    // u = 2, lod = 1, v = 0, and the lane's slice.
    let parameters = "mov (8) r30:d 2:d; mov (8) r31:d 1:d; mov (8) r32:d 0:d; mov (8) r33:d r20:d";
    let body = format!("{parameters}; {}", send(8, load, false, (10, 4), (30, 4)));
    assert_eq!(reading(Target::Bdw, volume, body).integers(5), [514, 518, 546, 550, 0]);
}

#[test]
fn packets_and_fields_of_other_targets_fault() {
    let on = |target, more: &[u32]| {
        let mut draw = Draw { target, more: more.to_vec(), ..Draw::new(Topology::POINT_LIST, &[]) };
        draw.pixel_shader = shade("nop", 4);
        draw.build()
    };
    on(Target::Skl, &ConstantAll::default().pack(Target::Tgl).unwrap()).assert_fault(&["does not exist on skl"]);
    on(Target::Bdw, &Sbe::default().pack(Target::Skl).unwrap()).assert_fault(&["3DSTATE_SBE is 6 dwords long"]);
    let stencil = PsExtra { computes_stencil: true, ..Default::default() };
    on(Target::Bdw, &stencil.pack(Target::Skl).unwrap()).assert_fault(&["bit 5 of dword 1"]);
    let sixteen = Multisample { number_of_multisamples: 4, pixel_location: false };
    on(Target::Bdw, &sixteen.pack(Target::Bdw).unwrap()).assert_fault(&["over 8 samples"]);
}
