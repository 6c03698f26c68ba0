//! The command buffer of a draw.

use crate::batch::Batch;
use crate::memory::DYNAMIC_STATE;
use crate::pipeline::Tables;
use crate::{Bindings, Error, Framebuffer, Indices, Memory, Pipeline, VertexAttribute, output, vertices};
use alloc::vec::Vec;
use tepui_intel::state::{Role, Settings, launch_state};
use tepui_intel::{Launch, Program, PushSource, Stage, SystemWord};
use tepui_isa::state::{
    self, BindingTablePointers, BlendStateEntry, CcViewport, Clip, Constant, CullMode, DrawingRectangle, Primitive,
    Raster, SamplerStatePointers, ScissorRect, ScissorStatePointers, Sf, SfClipViewport, Streamout, Topology,
    ViewportStatePointersCc, ViewportStatePointersSfClip, WmDepthStencil,
};

/// How far from the viewport's centre the rasteriser reaches, in pixels.
const GUARDBAND: f32 = 16384.0;

/// Whose rules hold where the two differ. Under both, row 0 of a target is at y = -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    Vulkan,
    /// Row 0 is the bottom, depth is clipped to -1..1, and the last vertex provokes.
    OpenGl,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewport {
    pub origin: [f32; 2],
    pub size: [f32; 2],
    pub depth_range: [f32; 2],
}

/// What the shaders have no say in.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderState {
    pub convention: Convention,
    pub raster: Raster,
    pub depth_stencil: WmDepthStencil,
    /// For every target.
    pub blend: BlendStateEntry,
    pub line_width: f32,
    pub primitive_restart: bool,
    pub discard_primitives: bool,
    pub sample_mask: u32,
    /// A bit for each clip distance that clips.
    pub clip_planes: u8,
    /// `None` is the whole framebuffer.
    pub viewports: [Option<Viewport>; 16],
}

impl RenderState {
    /// No culling, tests or blending; counter-clockwise faces are in front.
    pub fn new(convention: Convention) -> Self {
        let vulkan = convention == Convention::Vulkan;
        let raster = Raster {
            viewport_z_near_clip_test_enable: true,
            viewport_z_far_clip_test_enable: true,
            scissor_rectangle_enable: true,
            dx_multisample_rasterization_enable: true,
            cull_mode: CullMode::None,
            front_winding: vulkan,
            api_mode: 1,
            ..Default::default()
        };
        Self {
            convention,
            raster,
            depth_stencil: WmDepthStencil::default(),
            blend: BlendStateEntry::default(),
            line_width: 1.0,
            primitive_restart: false,
            discard_primitives: false,
            sample_mask: u32::MAX,
            clip_planes: if vulkan { u8::MAX } else { 0 },
            viewports: [None; 16],
        }
    }

    /// In a fan, a triangle and a line.
    fn provoking_vertices(&self) -> [u32; 3] {
        if self.convention == Convention::Vulkan { [1, 0, 0] } else { [2, 2, 1] }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Draw<'a> {
    pub bindings: &'a Bindings,
    pub framebuffer: &'a Framebuffer,
    pub state: &'a RenderState,
    pub attributes: &'a [VertexAttribute],
    pub indices: Option<Indices>,
    pub topology: Topology,
    /// The first vertex, or what is added to each index.
    pub base_vertex: i32,
    pub vertices: u32,
    pub base_instance: u32,
    pub instances: u32,
    pub draw_index: u32,
    /// The view index, and the layer that it draws to.
    pub view: u32,
}

impl Pipeline {
    /// Writes a command buffer that draws, and returns its address.
    pub fn draw(&self, memory: &mut dyn Memory, draw: &Draw) -> Result<u64, Error> {
        let Some(Program { launch: Launch::Vertex(vertex), target, .. }) = self.programs.first() else {
            return Err(Error::Mismatch("a draw needs a vertex shader"));
        };
        self.check_topology(draw.topology)?;
        let mut batch = Batch::new(*target, state::Pipeline::Render)?;
        self.emit_launch_state(&mut batch, draw)?;
        vertices::emit(&mut batch, vertex, draw)?;
        for (index, stage) in state::Stage::ALL.into_iter().enumerate() {
            self.emit_resources(&mut batch, draw, stage, self.programs.iter().find(|own| own.stage as usize == index))?;
        }
        emit_rasteriser(&mut batch, draw)?;
        let written_targets = match self.programs.last().map(|last| &last.launch) {
            Some(Launch::Fragment(fragment)) => fragment.written_targets,
            _ => 0,
        };
        output::emit(&mut batch, draw, written_targets)?;
        batch.emit(&primitive(draw).pack(batch.target)?);
        batch.finish(memory)
    }

    fn check_topology(&self, topology: Topology) -> Result<(), Error> {
        match (topology.patch_points().is_some(), self.has(Stage::TessControl), self.has(Stage::TessEval)) {
            (true, true, true) | (false, false, false) => Ok(()),
            (false, true, true) => Err(Error::Mismatch("tessellation shaders need patches to be drawn")),
            _ => Err(Error::Mismatch("tessellation needs patches, a control shader and an evaluation shader")),
        }
    }

    fn emit_launch_state(&self, batch: &mut Batch, draw: &Draw) -> Result<(), Error> {
        let mut settings = Settings::default();
        settings.samples = draw.framebuffer.samples;
        settings.clip_planes = draw.state.clip_planes;
        settings.lower_left_domain = draw.state.convention == Convention::OpenGl;
        settings.lower_left_points = draw.state.convention == Convention::OpenGl;
        for packet in launch_state(&self.programs, &settings)? {
            let words = packet.relocated(|stage, address| self.locate(stage, address, Tables::default()));
            match (packet.role, packet.name) {
                (Role::Partial, Clip::NAME) => batch.emit_merged(&words, &clipper(draw.state).pack(batch.target)?),
                (Role::Partial, Sf::NAME) => batch.emit_merged(&words, &setup(draw.state).pack(batch.target)?),
                _ => batch.emit(&words),
            }
        }
        Ok(())
    }

    /// Constants take effect with the binding table pointer that follows them.
    fn emit_resources(
        &self,
        batch: &mut Batch,
        draw: &Draw,
        stage: state::Stage,
        program: Option<&Program>,
    ) -> Result<(), Error> {
        let (mut constants, mut tables) = Default::default();
        if let Some(program) = program {
            constants = push_ranges(batch, program, draw)?;
            tables =
                self.add_tables(batch, program, draw.bindings, |index| draw.framebuffer.color(index, draw.view))?;
        }
        batch.emit(&Constant::pack(&constants, batch.target, stage)?);
        batch.emit(&SamplerStatePointers { pointer: tables.samplers }.pack(batch.target, stage)?);
        batch.emit(&BindingTablePointers { pointer: tables.surfaces }.pack(batch.target, stage)?);
        Ok(())
    }
}

/// The ranges take the last buffers: Skylake forbids buffer 0 to be used while buffer 3 is not (`3DSTATE_CONSTANT_*`).
fn push_ranges(batch: &mut Batch, program: &Program, draw: &Draw) -> Result<Constant, Error> {
    let mut system = [0; 8];
    system[SystemWord::BaseVertex as usize] = draw.base_vertex as u32;
    system[SystemWord::BaseInstance as usize] = draw.base_instance;
    system[SystemWord::DrawIndex as usize] = draw.draw_index;
    system[SystemWord::ViewIndex as usize] = draw.view;
    let mut constants = Constant::default();
    for (range, slot) in program.push.iter().zip(4 - program.push.len()..) {
        constants.read_lengths[slot] = range.size_bytes / 32;
        constants.buffers[slot] = match range.source {
            PushSource::UniformBuffer(wanted) => draw.bindings.buffer(wanted)?.address + u64::from(range.offset_bytes),
            _ => DYNAMIC_STATE + batch.dynamic.add_bytes(draw.bindings.pushed_bytes(range, &system)),
        };
    }
    Ok(constants)
}

fn clipper(state: &RenderState) -> Clip {
    let [fan, triangle, line] = state.provoking_vertices();
    Clip {
        clip_enable: true,
        early_cull_enable: true,
        triangle_fan_provoking_vertex_select: fan,
        triangle_provoking_vertex_select: triangle,
        line_provoking_vertex_select: line,
        guardband_clip_test_enable: true,
        viewport_xy_clip_test_enable: true,
        api_mode: state.convention == Convention::Vulkan,
        minimum_point_width: 1,
        maximum_point_width: 2047,
        ..Default::default()
    }
}

fn setup(state: &RenderState) -> Sf {
    let [fan, triangle, line] = state.provoking_vertices();
    Sf {
        viewport_transform_enable: true,
        line_width: (state.line_width * 128.0) as u32,
        point_width: 8,
        aa_line_distance_mode: true,
        triangle_fan_provoking_vertex_select: fan,
        triangle_provoking_vertex_select: triangle,
        line_provoking_vertex_select: line,
        ..Default::default()
    }
}

fn transform(viewport: &Viewport, convention: Convention) -> SfClipViewport {
    let Viewport { origin: [x, y], size: [width, height], depth_range: [near, far] } = *viewport;
    let (m22, m32) = match convention {
        Convention::Vulkan => (far - near, near),
        Convention::OpenGl => ((far - near) / 2.0, (far + near) / 2.0),
    };
    let [reach_x, reach_y] = viewport.size.map(|length| GUARDBAND / (length.abs() / 2.0));
    SfClipViewport {
        m00: width / 2.0,
        m11: height / 2.0,
        m22,
        m30: x + width / 2.0,
        m31: y + height / 2.0,
        m32,
        x_min_clip_guardband: -reach_x,
        x_max_clip_guardband: reach_x,
        y_min_clip_guardband: -reach_y,
        y_max_clip_guardband: reach_y,
        x_min_viewport: x,
        x_max_viewport: x + width - 1.0,
        y_min_viewport: y.min(y + height),
        y_max_viewport: y.max(y + height) - 1.0,
    }
}

fn emit_rasteriser(batch: &mut Batch, draw: &Draw) -> Result<(), Error> {
    let size = draw.framebuffer.size;
    let [x_max, y_max] = size.map(|length| length - 1);
    let whole = Viewport { origin: [0.0; 2], size: size.map(|length| length as f32), depth_range: [0.0, 1.0] };
    let (mut transforms, mut depths, mut scissors) = (Vec::new(), Vec::new(), Vec::new());
    for viewport in draw.state.viewports.map(|viewport| viewport.unwrap_or(whole)) {
        let [near, far] = viewport.depth_range;
        transforms.extend_from_slice(&transform(&viewport, draw.state.convention).pack(batch.target)?);
        depths.extend_from_slice(
            &CcViewport { minimum_depth: near.min(far), maximum_depth: near.max(far) }.pack(batch.target)?,
        );
        scissors.extend_from_slice(&ScissorRect { x_min: 0, y_min: 0, x_max, y_max }.pack(batch.target)?);
    }
    let [sf_clip_viewport_pointer, cc_viewport_pointer, scissor_rect_pointer] =
        [transforms, depths, scissors].map(|words| batch.dynamic.add(&words));
    batch.emit(&ViewportStatePointersSfClip { sf_clip_viewport_pointer }.pack(batch.target)?);
    batch.emit(&ViewportStatePointersCc { cc_viewport_pointer }.pack(batch.target)?);
    batch.emit(&ScissorStatePointers { scissor_rect_pointer }.pack(batch.target)?);
    batch.emit(&DrawingRectangle { x_max, y_max, ..Default::default() }.pack(batch.target)?);
    batch.emit(
        &Streamout { rendering_disable: draw.state.discard_primitives, ..Default::default() }.pack(batch.target)?,
    );
    batch.emit(&draw.state.raster.pack(batch.target)?);
    Ok(())
}

fn primitive(draw: &Draw) -> Primitive {
    Primitive {
        vertex_access_type: draw.indices.is_some(),
        vertex_count_per_instance: draw.vertices,
        start_vertex_location: draw.indices.map_or(draw.base_vertex as u32, |indices| indices.first),
        base_vertex_location: if draw.indices.is_some() { draw.base_vertex } else { 0 },
        instance_count: draw.instances,
        start_instance_location: draw.base_instance,
        ..Default::default()
    }
}
