//! Draws.

use super::{Gpu, Runner};
use crate::error::{Result, bail};
use crate::script::{DrawCall, Script, Vertices};
use std::collections::BTreeMap;
use tepui_driver::{Buffer, Draw, Heap, Indices, Memory, VertexAttribute};
use tepui_isa::state::{Format, IndexFormat};

/// The names that piglit's shaders give the corners of a rectangle.
const POSITION_NAMES: [&str; 3] = ["piglit_vertex", "gl_Vertex", "vertex"];
const TEXTURE_NAMES: [&str; 2] = ["piglit_texcoord", "gl_MultiTexCoord0"];
const CORNER_BYTES: u32 = 8;

pub(super) struct VertexBuffers {
    data: Buffer,
    indices: Buffer,
    /// For the position and the texture coordinate of a rectangle.
    corners: [Buffer; 2],
}

impl VertexBuffers {
    pub fn new(gpu: &mut Gpu, heap: &mut Heap, script: &Script) -> Result<Self> {
        let indices: Vec<u8> = script.indices.iter().flat_map(|index| index.to_le_bytes()).collect();
        let corners = [heap.allocate((4 * CORNER_BYTES).into())?, heap.allocate((4 * CORNER_BYTES).into())?];
        Ok(Self { data: heap.upload(gpu, &script.vertex_data.bytes)?, indices: heap.upload(gpu, &indices)?, corners })
    }
}

impl Runner<'_> {
    pub(super) fn draw(&mut self, call: &DrawCall) -> Result<()> {
        let (pipeline, bindings, framebuffer) =
            (self.pipeline(&call.variant)?, self.bindings(), self.targets.framebuffer());
        let (attributes, ranges, indexed) = match &call.vertices {
            Vertices::Rectangle { position, texture } => (self.rectangle(*position, *texture), &[(0, 4)][..], false),
            Vertices::Arrays { ranges, indexed, divisors } => (self.columns(divisors)?, &ranges[..], *indexed),
        };
        if call
            .views
            .checked_ilog2()
            .is_some_and(|last| last >= self.targets.color(0).map_or(0, |color| color.shape.slices))
        {
            bail!("each view needs a layer: ask for more `layers` in [require]");
        }
        let views = (0..32).filter(|view| call.views.max(1) >> view & 1 != 0);
        for (view, (&(base_vertex, vertices), draw_index)) in
            views.flat_map(|view| ranges.iter().zip(0..).map(move |range| (view, range)))
        {
            let draw = Draw {
                bindings: &bindings,
                framebuffer: &framebuffer,
                state: &call.state,
                attributes: &attributes,
                indices: indexed.then_some(Indices {
                    data: self.vertices.indices,
                    format: IndexFormat::Word,
                    first: 0,
                }),
                topology: call.topology,
                base_vertex,
                vertices,
                base_instance: call.base_instance,
                instances: call.instances,
                draw_index,
                view,
            };
            let batch = pipeline.draw(&mut self.gpu, &draw)?;
            self.gpu.submit(batch)?;
        }
        Ok(())
    }

    /// Of an OpenGL attribute, by its name or by the location that it declares.
    fn location(&self, name: &str) -> Option<u32> {
        let (mut attributes, number) = (self.shaders.opengl.as_ref()?.attributes.iter(), name.parse().ok());
        let found = attributes.find(|own| own.name == name || number.is_some() && own.declared == number);
        found.map(|attribute| attribute.location)
    }

    fn rectangle(&mut self, position: [f32; 4], texture: Option<[f32; 4]>) -> Vec<VertexAttribute> {
        let named = |names: &[&str]| names.iter().find_map(|name| self.location(name));
        let unnamed_texture = self.shaders.opengl.is_none().then_some(1);
        let sources = [
            Some((position, named(&POSITION_NAMES).unwrap_or(0))),
            texture.zip(named(&TEXTURE_NAMES).or(unnamed_texture)),
        ];
        let mut attributes = Vec::new();
        for (([x, y, width, height], location), data) in sources.into_iter().flatten().zip(self.vertices.corners) {
            let corners = [x, y, x + width, y, x, y + height, x + width, y + height].map(f32::to_le_bytes);
            self.gpu.write(data.address, corners.as_flattened());
            let format = Format::R32G32_FLOAT;
            attributes.push(VertexAttribute { location, format, data, stride_bytes: CORNER_BYTES, divisor: None });
        }
        attributes
    }

    fn columns(&self, divisors: &BTreeMap<u32, u32>) -> Result<Vec<VertexAttribute>> {
        let (table, Buffer { address, bytes }) = (&self.script.vertex_data, self.vertices.data);
        let mut attributes = Vec::new();
        for column in &table.columns {
            let Some(first) = self.location(&column.attribute).or(column.attribute.parse::<u8>().ok().map(u32::from))
            else {
                bail!("the vertex shader has no input `{}`", column.attribute);
            };
            let location = first + column.locations_in;
            attributes.push(VertexAttribute {
                location,
                format: column.format,
                data: Buffer {
                    address: address + u64::from(column.offset_bytes),
                    bytes: bytes.saturating_sub(column.offset_bytes),
                },
                stride_bytes: table.stride_bytes,
                divisor: divisors.get(&location).copied(),
            });
        }
        Ok(attributes)
    }
}
