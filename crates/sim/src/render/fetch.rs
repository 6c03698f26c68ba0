//! Vertex fetch: indices, and the elements of each vertex.

use tepui_isa::Target;
use tepui_isa::state::*;

use super::State;
use crate::Memory;
use crate::fault::{Result, bail, ensure, fault};
use crate::gpu::Gpu;
use crate::memory::canonical;
use crate::texel::{Codec, Texel};
use crate::word::Word;

/// Of one instance, whose indices are all held at once.
const MAX_VERTICES: u32 = 1 << 24;

struct Element {
    controls: [ComponentControl; 4],
    codec: Codec,
    bytes: u64,
    offset: u64,
    buffer: VertexBuffer,
    /// The instances that share a value, unless it steps with the vertex.
    step_rate: Option<u32>,
}

pub struct Fetcher<'a> {
    memory: &'a Memory,
    state: &'a State,
    draw: Primitive,
    elements: Vec<Element>,
}

impl Element {
    fn new(target: Target, state: &State, index: u32, element: &VertexElement) -> Result<Self> {
        let (name, format) = (VertexElement::NAME, element.source_element_format);
        let controls = [
            element.component_0_control,
            element.component_1_control,
            element.component_2_control,
            element.component_3_control,
        ];
        ensure!(element.valid, "{name} {index} is not valid");
        ensure!(!controls.contains(&ComponentControl::PrimitiveId), "{name}: storing the primitive id is not modelled");
        let mut buffer = VertexBuffer::default();
        if controls.contains(&ComponentControl::Source) {
            let number = element.vertex_buffer_index;
            ensure!(format.allows(target, Usage::VERTEX), "{name} {index}: vertex fetch cannot read {}", format.name());
            buffer = *state
                .vertex_buffers
                .get(&number)
                .ok_or_else(|| fault!("{name} {index} reads buffer {number}, which is not set"))?;
        }
        let instancing = state.instancing.get(&index).filter(|instancing| instancing.instancing_enable);
        Ok(Self {
            controls,
            codec: Codec::new(format),
            bytes: format.bytes().into(),
            offset: element.source_element_offset.into(),
            buffer,
            step_rate: instancing.map(|instancing| instancing.instance_data_step_rate),
        })
    }

    fn fetch(&self, memory: &Memory, record: u32) -> Texel {
        let offset = u64::from(record) * u64::from(self.buffer.buffer_pitch) + self.offset;
        let address = canonical(self.buffer.buffer_starting_address) + offset;
        let source = if self.buffer.null_vertex_buffer || offset + self.bytes > self.buffer.buffer_size.into() {
            [Word::ZERO; 4]
        } else if self.codec.numeric == Numeric::Passthrough {
            [0, 4, 8, 12].map(|at| if at < self.bytes { memory.load(address + at, 4) } else { Word::UNDEFINED })
        } else {
            self.codec.load(memory, address)
        };
        [0, 1, 2, 3].map(|component| match self.controls[component] {
            ComponentControl::Source => source[component],
            ComponentControl::Zero => Word::ZERO,
            ComponentControl::OneFloat => Word::float(1.0),
            ComponentControl::OneInt => Word::known(1),
            ComponentControl::NoStore | ComponentControl::PrimitiveId => Word::UNDEFINED,
        })
    }
}

impl<'a> Fetcher<'a> {
    pub fn new(gpu: &Gpu<'a>, state: &'a State, draw: &Primitive) -> Result<Self> {
        let elements =
            (0..).zip(&state.elements).map(|(index, element)| Element::new(gpu.target(), state, index, element));
        Ok(Self { memory: gpu.memory, state, draw: *draw, elements: elements.collect::<Result<_>>()? })
    }

    /// The vertex ids of one instance, split where the index restarts the primitive.
    pub fn runs(&self) -> Result<Vec<Vec<u32>>> {
        let count = self.draw.vertex_count_per_instance;
        ensure!(count <= MAX_VERTICES, "a draw of more than {MAX_VERTICES} vertices is not modelled");
        if !self.draw.vertex_access_type {
            return Ok(vec![(0..count).collect()]);
        }
        let buffer = self.state.index_buffer()?;
        let (bytes, start) = (1u32 << buffer.index_format as u32, u64::from(self.draw.start_vertex_location));
        let read = |position: u64| {
            let offset = position * u64::from(bytes);
            let inside = offset + u64::from(bytes) <= buffer.buffer_size.into();
            let index = if inside {
                self.memory.load(canonical(buffer.buffer_starting_address) + offset, bytes)
            } else {
                Word::ZERO
            };
            index.defined().ok_or_else(|| fault!("index {position} is undefined"))
        };
        let indices = (start..start + u64::from(count)).map(read).collect::<Result<Vec<_>>>()?;
        let cut = self.state.vf.filter(|vf| vf.indexed_draw_cut_index_enable).map(|vf| vf.cut_index);
        Ok(indices.split(|&index| Some(index) == cut).filter(|run| !run.is_empty()).map(<[u32]>::to_vec).collect())
    }

    /// The input of the vertex shader. Neither id includes the draw's start.
    pub fn fetch(&self, vertex: u32, instance: u32) -> Result<Vec<Word>> {
        let draw = &self.draw;
        let first = if draw.vertex_access_type { draw.base_vertex_location as u32 } else { draw.start_vertex_location };
        let record = |element: &Element| match element.step_rate {
            Some(rate) => draw.start_instance_location.wrapping_add(instance.checked_div(rate).unwrap_or(0)),
            None => first.wrapping_add(vertex),
        };
        let mut words: Vec<_> =
            self.elements.iter().flat_map(|element| element.fetch(self.memory, record(element))).collect();
        let ids = self.state.generated.unwrap_or_default();
        for (enabled, element, component, id) in [
            (ids.vertex_id_enable, ids.vertex_id_element_offset, ids.vertex_id_component_number, vertex),
            (ids.instance_id_enable, ids.instance_id_element_offset, ids.instance_id_component_number, instance),
        ] {
            match words.get_mut((4 * element + component) as usize) {
                _ if !enabled => {}
                Some(word) => *word = Word::known(id),
                None => {
                    bail!("{} puts an id in element {element}, and there are {}", VfSgvs::NAME, self.elements.len())
                }
            }
        }
        Ok(words)
    }
}
