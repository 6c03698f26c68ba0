//! A draw around a piece of pixel shader.

use tepui_isa::Target;
use tepui_isa::message::{ColorLayout, Kind};
use tepui_isa::state::*;

use crate::image::{BINDING_TABLE, Image, OUTPUT, bits, send, surface};

/// A position in clip space, and one attribute, which is also the first four distances.
pub type Vertex = [f32; 8];

pub const WRITE: Kind = Kind::RenderTargetWrite {
    surface: 0,
    layout: ColorLayout::Simd8,
    high: false,
    last: true,
    per_sample: false,
    index: 0,
    first_alpha: false,
};
/// Interpolates the attribute's x into red.
const SMOOTH: &str = "pln (8) r120:f r10<0;1,0>:f r2<8;8,1>:f";

/// The target has four by four floats, and starts as zeros. The pixel shader has its barycentric coordinates from `r2`
/// on and the attribute from `r10` on.
#[derive(Default)]
pub struct Draw {
    pub target: Target,
    pub topology: Topology,
    pub vertices: Vec<Vertex>,
    pub pixel_shader: String,
    pub vs: Vs,
    pub urb: Urb,
    pub clip: Clip,
    pub sf: Sf,
    pub raster: Raster,
    pub sbe: Sbe,
    pub wm: Wm,
    pub ps: Ps,
    pub extra: PsExtra,
    pub blend: BlendStateEntry,
    /// Log2 of the count.
    pub samples: u32,
    /// Packets that come last.
    pub more: Vec<u32>,
}

/// Ends a pixel shader that has left `registers` from `r120` on.
pub fn shade(body: &str, registers: u8) -> String {
    format!("{body}; {}", send(8, WRITE, false, (0, 0), (120, registers)))
}

impl Draw {
    pub fn new(topology: Topology, vertices: &[Vertex]) -> Self {
        let mut draw =
            Self { topology, vertices: vertices.to_vec(), pixel_shader: shade(SMOOTH, 4), ..Self::default() };
        (
            draw.vs.enable,
            draw.vs.simd8_dispatch_enable,
            draw.vs.dispatch_grf_start,
            draw.vs.vertex_urb_entry_read_length,
        ) = (true, true, 2, 1);
        draw.urb.number_of_urb_entries = 64;
        (draw.clip.clip_enable, draw.clip.api_mode, draw.clip.force_zero_rta_index_enable) = (true, true, true);
        (draw.sf.viewport_transform_enable, draw.sf.point_width_source, draw.sf.point_width) = (true, true, 16);
        (
            draw.raster.cull_mode,
            draw.raster.viewport_z_near_clip_test_enable,
            draw.raster.dx_multisample_rasterization_enable,
        ) = (CullMode::None, true, true);
        (draw.sbe.force_vertex_urb_entry_read_offset, draw.sbe.force_vertex_urb_entry_read_length) = (true, true);
        (draw.sbe.vertex_urb_entry_read_offset, draw.sbe.vertex_urb_entry_read_length) = (1, 1);
        (draw.sbe.number_of_sf_output_attributes, draw.sbe.active_components) = (1, [3; 32]);
        draw.wm.barycentric_interpolation_mode = 1;
        (draw.ps.simd8_enable, draw.ps.vector_mask_enable, draw.ps.dispatch_grf_start_0) = (true, true, 10);
        (draw.extra.pixel_shader_valid, draw.extra.attribute_enable) = (true, true);
        draw
    }

    fn vertex_packets(&self, image: &mut Image) -> Result<Vec<u32>, StateError> {
        let write =
            send(8, Kind::Urb { write: true, offset: 1, per_slot: false, channel_mask: false }, true, (0, 0), (117, 9));
        let copies: String =
            (1..10).map(|register| format!("mov (8) r{}:ud r{register}:ud\n", 116 + register)).collect();
        let buffer = VertexBuffer {
            buffer_pitch: 32,
            address_modify_enable: true,
            buffer_starting_address: image.add(&bits(self.vertices.as_flattened())),
            buffer_size: 32 * self.vertices.len() as u32,
            ..Default::default()
        };
        let mut element = VertexElement { valid: true, ..Default::default() };
        [
            element.component_0_control,
            element.component_1_control,
            element.component_2_control,
            element.component_3_control,
        ] = [ComponentControl::Source; 4];
        Ok([
            &[VertexBuffer::header(1)][..],
            &buffer.pack(self.target)?,
            &[VertexElement::header(2)],
            &element.pack(self.target)?,
            &VertexElement { source_element_offset: 16, ..element }.pack(self.target)?,
            &VfTopology { primitive_topology_type: self.topology }.pack(self.target)?,
            &self.urb.pack(self.target, Stage::Vs)?,
            &Vs { kernel_start_pointer: image.kernel(&(copies + &write)), ..self.vs }.pack(self.target)?,
        ]
        .concat())
    }

    fn pixel_packets(&self, image: &mut Image) -> Result<Vec<u32>, StateError> {
        let mut viewport = SfClipViewport { m00: 2.0, m11: 2.0, m22: 1.0, m30: 2.0, m31: 2.0, ..Default::default() };
        (viewport.x_max_viewport, viewport.y_max_viewport) = (3.0, 3.0);
        let blend_state_pointer = image.add(&[&[0][..], &self.blend.pack(self.target)?].concat());
        image.bind(&[RenderSurfaceState {
            number_of_multisamples: self.samples,
            ..surface(SurfaceType::D2, Format::R32_FLOAT, [4, 4, 1], OUTPUT)
        }]);
        Ok([
            &ViewportStatePointersSfClip { sf_clip_viewport_pointer: image.add(&viewport.pack(self.target)?) }
                .pack(self.target)?[..],
            &ViewportStatePointersCc { cc_viewport_pointer: image.add(&bits(&[0.0, 1.0])) }.pack(self.target)?,
            &BlendStatePointers { blend_state_pointer_valid: true, blend_state_pointer }.pack(self.target)?,
            &CcStatePointers { color_calc_state_pointer_valid: true, color_calc_state_pointer: image.add(&[0; 6]) }
                .pack(self.target)?,
            &BindingTablePointers { pointer: BINDING_TABLE }.pack(self.target, Stage::Ps)?,
            &Multisample { number_of_multisamples: self.samples, pixel_location: false }.pack(self.target)?,
            &SampleMask { sample_mask: 0xffff }.pack(self.target)?,
            &self.clip.pack(self.target)?,
            &self.sf.pack(self.target)?,
            &self.raster.pack(self.target)?,
            &self.sbe.pack(self.target)?,
            &self.wm.pack(self.target)?,
            &Ps { kernel_start_pointer_0: image.kernel(&self.pixel_shader), ..self.ps }.pack(self.target)?,
            &self.extra.pack(self.target)?,
            &PsBlend { has_writeable_rt: true, ..Default::default() }.pack(self.target)?,
        ]
        .concat())
    }

    pub fn build(&self) -> Image {
        let mut image = Image { target: self.target, ..Image::default() };
        let state = [self.vertex_packets(&mut image).unwrap(), self.pixel_packets(&mut image).unwrap()].concat();
        let draw = Primitive {
            vertex_count_per_instance: self.vertices.len() as u32,
            instance_count: 1,
            ..Default::default()
        };
        image.add(
            &[
                &state[..],
                &self.more,
                &draw.pack(self.target).unwrap(),
                &MiBatchBufferEnd {}.pack(self.target).unwrap(),
            ]
            .concat(),
        );
        image
    }
}
