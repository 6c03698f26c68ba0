//! The depth and stencil tests. The hardware tiles both buffers; here they are linear.

use tepui_isa::state::*;

use super::State;
use super::blend::color_calc_state;
use crate::Memory;
use crate::fault::{Result, bail, ensure};
use crate::gpu::Gpu;
use crate::shared::Surface;
use crate::texel::passes;
use crate::word::Word;

#[derive(Clone, Copy)]
struct StencilFace {
    function: CompareFunction,
    reference: u32,
    test_mask: u32,
    write_mask: u32,
    /// When the stencil test fails, when the depth test fails, and when both pass.
    operations: [u32; 3],
}

pub struct Tests<'a> {
    memory: &'a Memory,
    /// Each is present only while its test is on.
    depth: Option<Surface>,
    stencil: Option<Surface>,
    level: u32,
    function: CompareFunction,
    writes_depth: bool,
    /// Front and back.
    faces: [StencilFace; 2],
}

fn surface(gpu: &Gpu, state: &State, format: Format, buffer: &DepthBuffer) -> Result<Surface> {
    Surface::new(
        gpu.target(),
        &RenderSurfaceState {
            surface_type: SurfaceType::D2,
            surface_format: format,
            surface_base_address: buffer.surface_base_address,
            surface_pitch: buffer.surface_pitch,
            surface_qpitch: buffer.surface_qpitch,
            surface_horizontal_alignment: 2,
            surface_vertical_alignment: 1,
            width: buffer.width,
            height: buffer.height,
            depth: buffer.depth,
            minimum_array_element: buffer.minimum_array_element,
            number_of_multisamples: state.multisample.unwrap_or_default().number_of_multisamples,
            ..Default::default()
        },
    )
}

/// The stencil buffer, as the depth buffer's packet would describe it.
fn stencil_extent(gpu: &Gpu, state: &State, own: &StencilBuffer) -> DepthBuffer {
    let StencilBuffer { surface_base_address, surface_pitch, surface_qpitch, .. } = *own;
    let StencilBuffer { width, height, depth, minimum_array_element, .. } = *own;
    let mut size = state.depth_buffer.unwrap_or_default();
    if gpu.target().machine().sized_stencil_buffer {
        size = DepthBuffer { width, height, depth, minimum_array_element, ..size };
    }
    DepthBuffer { surface_base_address, surface_pitch, surface_qpitch, ..size }
}

/// A target has the references in one of the two places, and zeros in the other.
fn faces(tests: &WmDepthStencil, calc: &ColorCalcState, writes: bool) -> [StencilFace; 2] {
    let writable = if writes && tests.stencil_buffer_write_enable { 0xff } else { 0 };
    let front = StencilFace {
        function: tests.stencil_test_function,
        reference: tests.stencil_reference_value | calc.stencil_reference_value,
        test_mask: tests.stencil_test_mask,
        write_mask: tests.stencil_write_mask & writable,
        operations: [tests.stencil_fail_op, tests.stencil_pass_depth_fail_op, tests.stencil_pass_depth_pass_op],
    };
    let back = StencilFace {
        function: tests.backface_stencil_test_function,
        reference: tests.backface_stencil_reference_value | calc.backface_stencil_reference_value,
        test_mask: tests.backface_stencil_test_mask,
        write_mask: tests.backface_stencil_write_mask & writable,
        operations: [
            tests.backface_stencil_fail_op,
            tests.backface_stencil_pass_depth_fail_op,
            tests.backface_stencil_pass_depth_pass_op,
        ],
    };
    [front, if tests.double_sided_stencil_enable { back } else { front }]
}

impl<'a> Tests<'a> {
    pub fn new(gpu: &Gpu<'a>, state: &State) -> Result<Self> {
        let tests = state.depth_stencil.unwrap_or_default();
        let bound = state.depth_buffer.filter(|buffer| buffer.surface_type != SurfaceType::Null);
        let depth = bound.filter(|_| tests.depth_test_enable).map(|buffer| {
            let format = match buffer.surface_format {
                1 => Format::R32_FLOAT,
                3 => Format::R24_UNORM_X8_TYPELESS,
                5 => Format::R16_UNORM,
                other => bail!("{}: format {other} is reserved", DepthBuffer::NAME),
            };
            surface(gpu, state, format, &buffer)
        });
        let stencil = state.stencil_buffer.filter(|buffer| buffer.enable && tests.stencil_test_enable);
        let writes_stencil = stencil
            .zip(state.depth_buffer)
            .is_some_and(|(own, depth)| own.stencil_write_enable && depth.stencil_write_enable);
        let calc = stencil.and(state.color_calc().ok()).map(|_| color_calc_state(gpu, state)).transpose()?;
        let stencil = stencil.map(|own| surface(gpu, state, Format::R8_UINT, &stencil_extent(gpu, state, &own)));
        let buffer = bound.unwrap_or_default();
        Ok(Self {
            memory: gpu.memory,
            depth: depth.transpose().map_err(|fault| fault.within(DepthBuffer::NAME))?,
            stencil: stencil.transpose().map_err(|fault| fault.within(StencilBuffer::NAME))?,
            level: buffer.lod,
            function: tests.depth_test_function,
            writes_depth: tests.depth_buffer_write_enable && buffer.depth_write_enable,
            faces: faces(&tests, &calc.unwrap_or_default(), writes_stencil),
        })
    }

    pub fn are_on(&self) -> bool {
        self.depth.is_some() || self.stencil.is_some()
    }

    /// The smallest difference that the depth buffer keeps near `depth`.
    pub fn resolution(&self, depth: f64) -> f64 {
        match self.depth.as_ref().map(|surface| surface.state.surface_format) {
            Some(Format::R32_FLOAT) | None => (depth.log2().floor() - 23.0).exp2(),
            Some(format) => (-f64::from(format.channels()[0].bits)).exp2(),
        }
    }

    /// Tests one sample at x, y and layer, and updates both buffers.
    pub fn run(
        &self,
        position: [u32; 3],
        sample: u32,
        depth: Word,
        reference: Option<u32>,
        back_facing: bool,
    ) -> Result<bool> {
        let locate = |surface: &Surface| surface.address(&surface.level(self.level), position, sample);
        let face = &self.faces[usize::from(back_facing)];
        let reference = reference.unwrap_or(face.reference);
        let stencil =
            self.stencil.as_ref().and_then(locate).map(|address| (address, self.memory.load(address, 1).bits));
        let masked = |value: u32| (value & face.test_mask) as f32;
        let outcome = match self.depth.as_ref().and_then(|surface| Some((surface, locate(surface)?))) {
            _ if stencil.is_some_and(|(_, old)| !passes(face.function, masked(reference), masked(old))) => 0,
            Some((surface, address)) => 1 + usize::from(self.test_depth(surface, address, depth)?),
            None => 2,
        };
        if let Some((address, old)) = stencil {
            let results =
                [old, 0, reference, (old + 1).min(0xff), old.saturating_sub(1), old + 1, old.wrapping_sub(1), !old];
            let new = Word::known(results[face.operations[outcome] as usize]);
            self.memory.store(address, 1, Word::known(old).merge(new, face.write_mask))?;
        }
        Ok(outcome == 2)
    }

    fn test_depth(&self, surface: &Surface, address: u64, depth: Word) -> Result<bool> {
        let (codec, new) = (&surface.codec, [depth; 4]);
        let old = codec.load(self.memory, address)[0];
        ensure!(depth.unknown | old.unknown == 0, "the depth test compares an undefined value");
        let passed = passes(self.function, codec.quantize(&new)[0].as_float(), old.as_float());
        if passed && self.writes_depth {
            codec.store(self.memory, address, &new, 0xf)?;
        }
        Ok(passed)
    }
}
