//! Moves the components that reach a fragment shader into as few locations as will hold them.
//!
//! A location holds components of one width that are interpolated alike. Other consumers index their inputs and fetch
//! them a slot at a time, so their layout stays.

use super::table::{Place, Table, input_of, output_of, place, places_of};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{Interpolation, Io, IoVariable, NumberKind, Op, SamplePoint, Shader, Slot, Width};

/// What the components of one location have in common: how they are interpolated, if they are.
type Class = Option<(bool, u8)>;

pub(crate) fn pack_varyings(producer: &mut Shader, fragment: &mut Shader) {
    let mut components = components_read(fragment);
    let before = components.chunk_by(|a, b| a.0.0 == b.0.0).count();
    components.sort_by_key(|&(_, class)| class);
    let slots = || components.chunk_by(|a, b| a.1 == b.1).flat_map(|class| class.chunks(4));
    if slots().count() >= before {
        return;
    }
    let mut moves = Table::default();
    for (slot, location) in slots().zip(0..) {
        for (&(from, _), component) in slot.iter().zip(0..) {
            moves[from] = Some((Slot::Location(location), component));
        }
    }
    move_accesses(producer, &moves, output_of);
    move_accesses(fragment, &moves, input_of);
    move_variables(&mut producer.outputs, &moves);
    move_variables(&mut fragment.inputs, &moves);
}

/// In order of place.
fn components_read(fragment: &Shader) -> SmallVec<[(Place, Class); 64]> {
    let func = &fragment.func;
    let class_of = |how: Interpolation| match how.at {
        SamplePoint::AtSample | SamplePoint::AtOffset => (how.perspective, SamplePoint::Center as u8),
        at => (how.perspective, at as u8),
    };
    let reads = func.body.iter().filter_map(|&value| match func[value].op {
        Op::LoadInput(io) => Some((place(io), None)),
        Op::Interpolate(io, how) => Some((place(io), Some(class_of(how)))),
        _ => None,
    });
    let mut components: SmallVec<_> = reads.filter(|((slot, _), _)| matches!(slot, Slot::Location(_))).collect();
    components.sort_unstable();
    components.dedup_by_key(|component: &mut (Place, Class)| component.0);
    components
}

fn move_accesses(shader: &mut Shader, moves: &Table<Option<Place>>, access: fn(&mut Op) -> Option<&mut Io>) {
    for position in 0..shader.func.body.len() {
        let value = shader.func.body[position];
        if let Some(io) = access(&mut shader.func[value].op)
            && let Some(to) = moves[place(*io)]
        {
            (io.slot, io.component) = to;
        }
    }
}

/// A variable becomes one of the same name for each run of its components that stays together.
fn move_variables(variables: &mut Vec<IoVariable>, moves: &Table<Option<Place>>) {
    for variable in core::mem::take(variables) {
        if !matches!(variable.slot, Slot::Location(_)) {
            variables.push(variable);
            continue;
        }
        let places: SmallVec<[Place; 16]> = places_of(&variable).filter_map(|place| moves[place]).collect();
        // The halves of a 64-bit number may part.
        let (kind, width) =
            if variable.width == Width::W64 { (NumberKind::Uint, Width::W32) } else { (variable.kind, variable.width) };
        for run in places.chunk_by(|a, b| (a.0, a.1 + 1) == *b) {
            let ((slot, component), components, name) = (run[0], run.len() as u8, variable.name.clone());
            variables.push(IoVariable { name, slot, span: 1, component, components, kind, width });
        }
    }
}
