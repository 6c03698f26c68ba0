//! Turns the vertices of a primitive into the pixel shader's attribute data, as `3DSTATE_SBE` directs.

use tepui_isa::state::{AttributeSwizzle, ConstantSource, Sbe, SbeSwiz};

use super::State;
use super::urb::{Entry, word_of};
use crate::fault::{Result, ensure};
use crate::word::Word;

const MAX_ATTRIBUTES: u32 = 32;

pub struct Attributes {
    sbe: Sbe,
    /// Where each comes from.
    sources: Vec<AttributeSwizzle>,
}

impl Attributes {
    pub fn new(state: &State) -> Result<Self> {
        let (sbe, name) = (*state.sbe()?, Sbe::NAME);
        ensure!(
            sbe.number_of_sf_output_attributes <= MAX_ATTRIBUTES,
            "{name}: there are over {MAX_ATTRIBUTES} attributes"
        );
        let forced = sbe.force_vertex_urb_entry_read_offset && sbe.force_vertex_urb_entry_read_length;
        ensure!(forced, "{name}: only a forced read offset and length are modelled");
        let swizzles = if sbe.attribute_swizzle_enable { &state.swizzles()?.attributes[..] } else { &[] };
        let sources = (0..sbe.number_of_sf_output_attributes).map(|index| {
            swizzles
                .get(index as usize)
                .copied()
                .unwrap_or(AttributeSwizzle { source_attribute: index, ..Default::default() })
        });
        let sources: Vec<_> = sources.collect();
        ensure!(
            sources.iter().all(|source| source.swizzle_select == 0),
            "{}: two-sided attributes are not modelled",
            SbeSwiz::NAME
        );
        Ok(Self { sbe, sources })
    }

    /// Four words for each component: its change toward vertex 1 and toward vertex 2, nothing, and its value at vertex 0.
    pub fn planes(&self, corners: &[&Entry], provoking: usize, primitive_id: u32) -> Vec<Word> {
        let components =
            (0..self.sources.len()).flat_map(|attribute| (0..4).map(move |component| (attribute, component)));
        let planes = components.map(|(attribute, component)| {
            let [first, second, value] = self.plane(attribute, component, corners, provoking, primitive_id);
            [first, second, Word::UNDEFINED, value]
        });
        planes.flatten().collect()
    }

    fn plane(&self, attribute: usize, component: usize, corners: &[&Entry], provoking: usize, id: u32) -> [Word; 3] {
        let (sbe, source) = (&self.sbe, &self.sources[attribute]);
        let constant = |word| [Word::ZERO, Word::ZERO, word];
        if component >= [0, 2, 3, 4][sbe.active_components[attribute] as usize] {
            return [Word::UNDEFINED; 3];
        }
        if corners.len() == 1 && sbe.point_sprite_texture_coordinate_enable >> attribute & 1 != 0 {
            // A point's two weights run across it and down it.
            let t = if sbe.point_sprite_texture_coordinate_origin { [0.0, -1.0, 1.0] } else { [0.0, 1.0, 0.0] };
            return [[1.0, 0.0, 0.0], t, [0.0; 3], [0.0, 0.0, 1.0]][component].map(Word::float);
        }
        let takes_id = [
            sbe.primitive_id_override_component_x,
            sbe.primitive_id_override_component_y,
            sbe.primitive_id_override_component_z,
            sbe.primitive_id_override_component_w,
        ];
        if takes_id[component] && attribute == sbe.primitive_id_override_attribute_select as usize {
            return constant(Word::known(id));
        }
        if [
            source.component_override_x,
            source.component_override_y,
            source.component_override_z,
            source.component_override_w,
        ][component]
        {
            return constant(match source.constant_source {
                ConstantSource::PrimitiveId => Word::known(id),
                ConstantSource::Ones => Word::float(1.0),
                ConstantSource::ZerosThenOne if component == 3 => Word::float(1.0),
                ConstantSource::Zeros | ConstantSource::ZerosThenOne => Word::ZERO,
            });
        }
        if source.source_attribute >= 2 * sbe.vertex_urb_entry_read_length {
            return [Word::UNDEFINED; 3];
        }
        let dword = 4 * (2 * sbe.vertex_urb_entry_read_offset + source.source_attribute) as usize + component;
        let value = word_of(corners[0], dword);
        if sbe.constant_interpolation_enable >> attribute & 1 != 0 {
            return constant(word_of(corners[provoking], dword));
        }
        let change = |corner: Option<&&Entry>| {
            let Some(other) = corner.map(|corner| word_of(corner, dword)) else { return Word::ZERO };
            Word::float(other.as_float() - value.as_float()).tainted(other.unknown | value.unknown)
        };
        [change(corners.get(1)), change(corners.get(2)), value]
    }
}
