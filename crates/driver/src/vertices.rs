//! The state of vertex fetch.

use crate::batch::Batch;
use crate::{Buffer, Draw, Error};
use alloc::vec::Vec;
use tepui_intel::VertexLaunch;
use tepui_isa::state::{
    ComponentControl, Format, IndexBuffer, IndexFormat, Numeric, VertexBuffer, VertexElement, Vf, VfInstancing,
    VfTopology,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexAttribute {
    pub location: u32,
    /// With three or four 64-bit channels, the attribute also takes the next location.
    pub format: Format,
    /// Starts at the first vertex's value.
    pub data: Buffer,
    pub stride_bytes: u32,
    /// After how many instances the attribute steps; `None` if it steps with each vertex.
    pub divisor: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indices {
    pub data: Buffer,
    pub format: IndexFormat,
    pub first: u32,
}

impl VertexAttribute {
    /// The format and offset of what feeds `location`. 64-bit values are fetched as plain words.
    fn part(&self, location: u32) -> Option<(Format, u32)> {
        let part = location.checked_sub(self.location).filter(|&part| part < self.format.bytes().div_ceil(16))?;
        Some(match (self.format.numeric(), self.format.bytes() - 16 * part) {
            (Numeric::Passthrough, 8) => (Format::R32G32_UINT, 16 * part),
            (Numeric::Passthrough, _) => (Format::R32G32B32A32_UINT, 16 * part),
            _ => (self.format, 0),
        })
    }
}

fn element(format: Format, [x, y, z, w]: [ComponentControl; 4]) -> VertexElement {
    VertexElement {
        source_element_format: format,
        valid: true,
        component_0_control: x,
        component_1_control: y,
        component_2_control: z,
        component_3_control: w,
        ..Default::default()
    }
}

/// Channels that the format lacks are 0, 0, 0 and 1.
fn controls(format: Format) -> [ComponentControl; 4] {
    let integer = matches!(format.numeric(), Numeric::Uint | Numeric::Sint);
    core::array::from_fn(|channel| match (format.channels()[channel].bits, channel) {
        (1.., _) => ComponentControl::Source,
        (0, 3) if integer => ComponentControl::OneInt,
        (0, 3) => ComponentControl::OneFloat,
        (0, _) => ComponentControl::Zero,
    })
}

/// Each element gets a vertex buffer of its own. A location without data reads (0, 0, 0, 1).
pub(crate) fn emit(batch: &mut Batch, launch: &VertexLaunch, draw: &Draw) -> Result<(), Error> {
    use ComponentControl::{OneFloat, Zero};
    let mut elements = Vec::new();
    for (&location, index) in launch.attributes.iter().zip(0..) {
        let source = draw.attributes.iter().find_map(|attribute| Some((attribute, attribute.part(location.into())?)));
        let Some((attribute, (format, source_element_offset))) = source else {
            elements.push((element(Format::R32G32B32A32_FLOAT, [Zero, Zero, Zero, OneFloat]), None));
            continue;
        };
        let buffer = VertexBuffer {
            buffer_pitch: attribute.stride_bytes,
            address_modify_enable: true,
            vertex_buffer_index: index,
            buffer_starting_address: attribute.data.address,
            buffer_size: attribute.data.bytes,
            ..Default::default()
        };
        batch.emit(&[VertexBuffer::header(1)]);
        batch.emit(&buffer.pack(batch.target)?);
        let fetched =
            VertexElement { source_element_offset, vertex_buffer_index: index, ..element(format, controls(format)) };
        elements.push((fetched, attribute.divisor));
    }
    if launch.uses_ids || elements.is_empty() {
        elements.push((element(Format::R32G32_UINT, [Zero; 4]), None));
    }
    emit_elements(batch, &elements)?;
    emit_assembly(batch, draw)
}

fn emit_elements(batch: &mut Batch, elements: &[(VertexElement, Option<u32>)]) -> Result<(), Error> {
    batch.emit(&[VertexElement::header(elements.len())]);
    for (element, _) in elements {
        batch.emit(&element.pack(batch.target)?);
    }
    for (&(_, divisor), vertex_element_index) in elements.iter().zip(0..) {
        let (instancing_enable, instance_data_step_rate) = (divisor.is_some(), divisor.unwrap_or(1));
        batch.emit(
            &VfInstancing { vertex_element_index, instancing_enable, instance_data_step_rate }.pack(batch.target)?,
        );
    }
    Ok(())
}

fn emit_assembly(batch: &mut Batch, draw: &Draw) -> Result<(), Error> {
    let mut restart = Vf::default();
    if let Some(Indices { data, format, .. }) = draw.indices {
        let buffer = IndexBuffer {
            index_format: format,
            buffer_starting_address: data.address,
            buffer_size: data.bytes,
            ..Default::default()
        };
        batch.emit(&buffer.pack(batch.target)?);
        restart.indexed_draw_cut_index_enable = draw.state.primitive_restart;
        restart.cut_index = u32::MAX >> (32 - (8 << format as u32));
    }
    batch.emit(&restart.pack(batch.target)?);
    batch.emit(&VfTopology { primitive_topology_type: draw.topology }.pack(batch.target)?);
    Ok(())
}
