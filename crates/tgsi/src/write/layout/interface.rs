//! Numbers the inputs, outputs and system values.

use crate::error::{Outcome, inexpressible};
use crate::*;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use tepui_ir::{Interpolation, Io, Op, SamplePoint, Shader, Slot, Stage};

/// Sorted by slot, so that the slots which an index reaches have consecutive registers.
pub struct Interface {
    stage: Stage,
    /// With how each is interpolated, if it is. Inputs that the IR has as system values follow, without a slot.
    inputs: Vec<(Option<Slot>, Option<Semantic>, Option<Interpolation>)>,
    outputs: Vec<(Slot, Semantic)>,
    system_values: Vec<SemanticName>,
    attributes: Vec<(u8, String)>,
}

/// The channel that holds a component.
pub fn channel_of(io: Io) -> u8 {
    match io.slot {
        Slot::FragDepth => 2,
        Slot::FragStencil => 1,
        _ => io.component,
    }
}

fn slots(Io { slot, span, .. }: Io) -> impl Iterator<Item = Slot> {
    (0..span).filter_map(move |step| match slot {
        Slot::Location(first) => Some(Slot::Location(first.checked_add(step)?)),
        Slot::Patch(first) => Some(Slot::Patch(first.checked_add(step)?)),
        Slot::Distance(first) => Some(Slot::Distance(first.checked_add(step)?)),
        _ => (step == 0).then_some(slot),
    })
}

fn semantic(slot: Slot, is_color: bool, origin: Option<&Placement>) -> Semantic {
    use SemanticName::*;
    let (name, index) = match slot {
        Slot::Location(location) if is_color => (Color, location),
        Slot::Location(location) => {
            match origin.and_then(|origin| origin.varyings.iter().find(|it| it.1 == location)) {
                Some(&(semantic, _)) => return semantic,
                None => (Generic, location),
            }
        }
        Slot::Position | Slot::FragDepth => (Position, 0),
        Slot::PointSize => (PointSize, 0),
        Slot::Layer => (Layer, 0),
        Slot::ViewportIndex => (ViewportIndex, 0),
        Slot::Distance(index) => (ClipDistance, index),
        Slot::PrimitiveId => (PrimitiveId, 0),
        Slot::PointCoord => (PointCoord, 0),
        Slot::Patch(index) => (Patch, index),
        Slot::TessLevelOuter => (TessOuter, 0),
        Slot::TessLevelInner => (TessInner, 0),
        Slot::SecondColor => (Color, 1),
        Slot::FragStencil => (Stencil, 0),
        Slot::SampleMask => (SampleMask, 0),
    };
    Semantic::new(name, index.into())
}

/// What one declaration can say of two ways to read an input. The others take an `INTERP` instruction.
fn reconcile(slot: Slot, known: Option<Interpolation>, new: Option<Interpolation>) -> Outcome<Option<Interpolation>> {
    let is_declarable = |at| matches!(at, SamplePoint::Centroid | SamplePoint::Sample);
    match (known, new) {
        (None, None) => Ok(None),
        (Some(known), Some(new)) if known.perspective == new.perspective => {
            Ok(Some(if known == new && is_declarable(new.at) {
                new
            } else {
                Interpolation { at: SamplePoint::Center, ..new }
            }))
        }
        _ => Err(inexpressible!("two kinds of interpolation in one location ({slot})")),
    }
}

impl Interface {
    pub fn new(shader: &Shader, ops: impl Iterator<Item = Op>, origin: Option<&Placement>) -> Outcome<Self> {
        let (stage, mut inputs, mut outputs) = (shader.stage, BTreeMap::new(), BTreeMap::new());
        for op in ops {
            let (io, how) = match op {
                // virglrenderer takes an evaluation shader's levels as system values.
                Op::LoadInput(Io { slot: Slot::TessLevelOuter | Slot::TessLevelInner, .. }) => continue,
                Op::LoadInput(io) => (io, None),
                Op::Interpolate(io, how) => (io, Some(how)),
                Op::LoadOutput(io) | Op::StoreOutput(io) => {
                    outputs.extend(slots(io).map(|slot| (slot, semantic(slot, stage == Stage::Fragment, origin))));
                    continue;
                }
                _ => continue,
            };
            for slot in slots(io) {
                inputs.insert(slot, reconcile(slot, inputs.get(&slot).copied().unwrap_or(how), how)?);
            }
        }
        let mut attributes = Vec::new();
        if stage == Stage::Vertex {
            inputs.extend(
                origin
                    .iter()
                    .flat_map(|origin| &origin.attributes)
                    .map(|&(location, _)| (Slot::Location(location), None)),
            );
            attributes.extend(inputs.keys().filter_map(|&slot| attribute(shader, slot)));
        }
        let input = |(slot, how)| (Some(slot), (stage != Stage::Vertex).then(|| semantic(slot, false, origin)), how);
        // Declaring the sample's number is what makes a shader run for each sample.
        let system_values = shader.modes.fragment.per_sample.then_some(SemanticName::SampleId).into_iter().collect();
        Ok(Self {
            stage,
            inputs: inputs.into_iter().map(input).collect(),
            outputs: outputs.into_iter().collect(),
            system_values,
            attributes,
        })
    }

    /// The register, and how it is declared to be interpolated.
    pub fn input(&self, slot: Slot) -> (u16, Option<Interpolation>) {
        let register = self.inputs.iter().position(|input| input.0 == Some(slot)).expect("every input was numbered");
        (register as u16, self.inputs[register].2)
    }

    pub fn output(&self, slot: Slot) -> u16 {
        self.outputs.iter().position(|output| output.0 == slot).expect("every output was numbered") as u16
    }

    /// The register of an input that the IR has as a system value.
    pub fn built_in_input(&mut self, name: SemanticName) -> u16 {
        let how =
            (name == SemanticName::Position).then_some(Interpolation { perspective: false, at: SamplePoint::Center });
        position_or_push(&mut self.inputs, (None, Some(Semantic::new(name, 0)), how))
    }

    pub fn system_value(&mut self, name: SemanticName) -> u16 {
        position_or_push(&mut self.system_values, name)
    }

    /// Returns a placement of the attributes and the varyings.
    pub fn declare(self, declarations: &mut Vec<Declaration>) -> Placement {
        let mut varyings = Vec::new();
        let mut declare = |file, register, slot, semantic: Option<Semantic>, interpolation| {
            let is_color = file == File::Output && self.stage == Stage::Fragment;
            if let (Some(Slot::Location(location)), Some(semantic), false) = (slot, semantic, is_color) {
                position_or_push(&mut varyings, (semantic, location));
            }
            declarations.push(Declaration { semantic, interpolation, ..Declaration::new(file, register, register) });
        };
        for (&(slot, semantic, how), register) in self.inputs.iter().zip(0..) {
            declare(File::Input, register, slot, semantic, (self.stage == Stage::Fragment).then(|| interpolation(how)));
        }
        for (&name, register) in self.system_values.iter().zip(0..) {
            declare(File::SystemValue, register, None, Some(Semantic::new(name, 0)), None);
        }
        for (&(slot, semantic), register) in self.outputs.iter().zip(0..) {
            declare(File::Output, register, Some(slot), Some(semantic), None);
        }
        Placement { attributes: self.attributes, varyings, ..Placement::default() }
    }
}

fn position_or_push<T: PartialEq>(list: &mut Vec<T>, item: T) -> u16 {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    }) as u16
}

fn attribute(shader: &Shader, slot: Slot) -> Option<(u8, String)> {
    let Slot::Location(location) = slot else { return None };
    let variable = shader
        .inputs
        .iter()
        .find(|it| slots(Io { slot: it.slot, component: 0, span: it.span }).any(|other| other == slot));
    Some((location, variable.map(|it| it.name.clone()).unwrap_or_default()))
}

fn interpolation(how: Option<Interpolation>) -> (InterpolationMode, InterpolationPoint) {
    let Some(Interpolation { perspective, at }) = how else {
        return (InterpolationMode::Constant, InterpolationPoint::Center);
    };
    let point = match at {
        SamplePoint::Centroid => InterpolationPoint::Centroid,
        SamplePoint::Sample => InterpolationPoint::Sample,
        _ => InterpolationPoint::Center,
    };
    (if perspective { InterpolationMode::Perspective } else { InterpolationMode::Linear }, point)
}
