//! The state of what follows the fragment shader: tests, blending and the targets.

use crate::batch::Batch;
use crate::image::null_surface;
use crate::{Draw, Error, Image};
use alloc::vec::Vec;
use tepui_isa::state::{
    BlendState, BlendStateEntry, BlendStatePointers, CcStatePointers, ClearParams, ColorCalcState, DepthBuffer, Format,
    HierDepthBuffer, Multisample, Numeric, PsBlend, RenderSurfaceState, SampleMask, StencilBuffer, SurfaceType,
    WmDepthStencil,
};

const COLOR_TARGETS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Framebuffer {
    pub size: [u32; 2],
    pub samples: u32,
    pub colors: Vec<RenderSurfaceState>,
    /// Of `R32_FLOAT`, `R24_UNORM_X8_TYPELESS` or `R16_UNORM`.
    pub depth: Option<Image>,
    /// Of `R8_UINT`.
    pub stencil: Option<Image>,
}

impl Framebuffer {
    /// The target's layers from `view` on.
    pub(crate) fn color(&self, index: usize, view: u32) -> RenderSurfaceState {
        self.colors.get(index).map_or(null_surface(self.size), |&color| RenderSurfaceState {
            minimum_array_element: color.minimum_array_element + view,
            depth: color.depth.saturating_sub(view),
            render_target_view_extent: color.render_target_view_extent.saturating_sub(view),
            ..color
        })
    }
}

pub(crate) fn emit(batch: &mut Batch, draw: &Draw, written_targets: u8) -> Result<(), Error> {
    let samples = draw.framebuffer.samples;
    batch.emit(&Multisample { number_of_multisamples: samples.ilog2(), pixel_location: false }.pack(batch.target)?);
    batch.emit(&SampleMask { sample_mask: draw.state.sample_mask & ((1 << samples) - 1) }.pack(batch.target)?);
    emit_depth_stencil(batch, draw)?;
    emit_blend(batch, draw, written_targets)
}

/// A test without its buffer is off, and then nothing is written.
fn emit_depth_stencil(batch: &mut Batch, draw: &Draw) -> Result<(), Error> {
    let (framebuffer, wanted) = (draw.framebuffer, draw.state.depth_stencil);
    let depth_test_enable = wanted.depth_test_enable && framebuffer.depth.is_some();
    let stencil_test_enable = wanted.stencil_test_enable && framebuffer.stencil.is_some();
    let tests = WmDepthStencil {
        depth_test_enable,
        depth_buffer_write_enable: depth_test_enable && wanted.depth_buffer_write_enable,
        stencil_test_enable,
        stencil_buffer_write_enable: stencil_test_enable,
        double_sided_stencil_enable: true,
        ..wanted
    };
    let depth = depth_buffer(framebuffer, draw.view);
    batch.emit(&tests.pack_available(batch.target)?);
    batch.emit(&depth.pack_available(batch.target)?);
    batch.emit(&stencil_buffer(framebuffer.stencil, &depth).pack_available(batch.target)?);
    batch.emit(&HierDepthBuffer::default().pack(batch.target)?);
    batch.emit(&ClearParams::default().pack(batch.target)?);
    Ok(())
}

fn stencil_buffer(image: Option<Image>, size: &DepthBuffer) -> StencilBuffer {
    let Some(image) = image else { return StencilBuffer { surface_type: SurfaceType::Null, ..Default::default() } };
    let DepthBuffer { surface_type, width, height, depth, minimum_array_element, render_target_view_extent, .. } =
        *size;
    StencilBuffer {
        enable: true,
        stencil_write_enable: true,
        surface_pitch: image.pitch_bytes - 1,
        surface_base_address: image.memory.address,
        surface_qpitch: image.qpitch(),
        surface_type,
        width,
        height,
        depth,
        minimum_array_element,
        render_target_view_extent,
        ..Default::default()
    }
}

/// Its size and layers hold for the stencil buffer too.
fn depth_buffer(framebuffer: &Framebuffer, view: u32) -> DepthBuffer {
    let surface_format = match framebuffer.depth.map(|image| image.shape.format) {
        Some(Format::R24_UNORM_X8_TYPELESS) => 3,
        Some(Format::R16_UNORM) => 5,
        _ => 1,
    };
    let Some(Image { shape, .. }) = framebuffer.depth.or(framebuffer.stencil) else {
        return DepthBuffer { surface_format, surface_type: SurfaceType::Null, ..Default::default() };
    };
    let last_layer = (shape.slices - 1).saturating_sub(view);
    DepthBuffer {
        surface_format,
        surface_type: SurfaceType::D2,
        surface_pitch: framebuffer.depth.map_or(0, |image| image.pitch_bytes - 1),
        surface_base_address: framebuffer.depth.map_or(0, |image| image.memory.address),
        surface_qpitch: framebuffer.depth.map_or(0, |image| image.qpitch()),
        depth_write_enable: framebuffer.depth.is_some(),
        stencil_write_enable: framebuffer.stencil.is_some(),
        width: shape.width - 1,
        height: shape.height - 1,
        minimum_array_element: view,
        depth: last_layer,
        render_target_view_extent: last_layer,
        ..Default::default()
    }
}

/// Integers do not blend, floats take no logic operation, and a logic operation turns blending off.
fn blend_entry(wanted: BlendStateEntry, target: Option<&RenderSurfaceState>, written: bool) -> BlendStateEntry {
    let Some(numeric) = target.filter(|_| written).map(|target| target.surface_format.numeric()) else {
        return BlendStateEntry {
            write_disable_red: true,
            write_disable_green: true,
            write_disable_blue: true,
            write_disable_alpha: true,
            ..Default::default()
        };
    };
    let blends = !wanted.logic_op_enable && !matches!(numeric, Numeric::Uint | Numeric::Sint);
    BlendStateEntry {
        color_buffer_blend_enable: wanted.color_buffer_blend_enable && blends,
        logic_op_enable: wanted.logic_op_enable && !matches!(numeric, Numeric::Float | Numeric::Srgb),
        pre_blend_color_clamp_enable: true,
        post_blend_color_clamp_enable: true,
        color_clamp_range: 2,
        ..wanted
    }
}

fn emit_blend(batch: &mut Batch, draw: &Draw, written_targets: u8) -> Result<(), Error> {
    let colors = &draw.framebuffer.colors;
    let entry = |index: usize| blend_entry(draw.state.blend, colors.get(index), written_targets >> index & 1 != 0);
    let mut words =
        BlendState { independent_alpha_blend_enable: true, ..Default::default() }.pack(batch.target)?.to_vec();
    for index in 0..COLOR_TARGETS {
        words.extend_from_slice(&entry(index).pack(batch.target)?);
    }
    let blend_state_pointer = batch.dynamic.add(&words);
    batch.emit(&BlendStatePointers { blend_state_pointer_valid: true, blend_state_pointer }.pack(batch.target)?);

    let first = entry(0);
    let summary = PsBlend {
        independent_alpha_blend_enable: true,
        destination_blend_factor: first.destination_blend_factor,
        source_blend_factor: first.source_blend_factor,
        destination_alpha_blend_factor: first.destination_alpha_blend_factor,
        source_alpha_blend_factor: first.source_alpha_blend_factor,
        color_buffer_blend_enable: first.color_buffer_blend_enable,
        has_writeable_rt: (0..colors.len().min(COLOR_TARGETS)).any(|index| written_targets >> index & 1 != 0),
        alpha_to_coverage_enable: false,
    };
    batch.emit(&summary.pack(batch.target)?);
    let WmDepthStencil { stencil_reference_value, backface_stencil_reference_value, .. } = draw.state.depth_stencil;
    let calc = ColorCalcState { stencil_reference_value, backface_stencil_reference_value, ..Default::default() };
    let color_calc_state_pointer = batch.dynamic.add(&calc.pack_available(batch.target)?);
    batch.emit(&CcStatePointers { color_calc_state_pointer_valid: true, color_calc_state_pointer }.pack(batch.target)?);
    Ok(())
}
