//! Tables with an entry for each component of an interface.

use alloc::vec::Vec;
use core::ops::{Index, IndexMut};
use tepui_ir::{Io, IoVariable, Op, Slot};

/// A slot and a component.
pub(super) type Place = (Slot, u8);

pub(super) fn place(io: Io) -> Place {
    (io.slot, io.component)
}

/// Whether the slot means nothing to the fixed-function hardware.
pub(super) fn is_varying(slot: Slot) -> bool {
    matches!(slot, Slot::Location(_) | Slot::Patch(_))
}

fn slots(first: Slot, span: u8) -> impl Iterator<Item = Slot> {
    (0..span).filter_map(move |step| first.plus(step))
}

/// Every place that an access can touch.
pub(super) fn reach(io: Io) -> impl Iterator<Item = Place> {
    slots(io.slot, io.span).map(move |slot| (slot, io.component))
}

pub(super) fn places_of(variable: &IoVariable) -> impl Iterator<Item = Place> {
    let components = variable.component..variable.component.saturating_add(variable.components).min(4);
    slots(variable.slot, variable.span).flat_map(move |slot| components.clone().map(move |component| (slot, component)))
}

pub(super) fn input_of(op: &mut Op) -> Option<&mut Io> {
    match op {
        Op::LoadInput(io) | Op::Interpolate(io, _) => Some(io),
        _ => None,
    }
}

pub(super) fn output_of(op: &mut Op) -> Option<&mut Io> {
    match op {
        Op::LoadOutput(io) | Op::StoreOutput(io) => Some(io),
        _ => None,
    }
}

#[derive(Default)]
pub(super) struct Table<T> {
    entries: Vec<T>,
    blank: T,
}

fn index((slot, component): Place) -> usize {
    let row = match slot {
        Slot::Position => 0,
        Slot::PointSize => 1,
        Slot::Layer => 2,
        Slot::ViewportIndex => 3,
        Slot::Distance(0) => 4,
        Slot::Distance(_) => 5,
        // These are never dropped or moved, so they can share a row.
        Slot::PrimitiveId
        | Slot::PointCoord
        | Slot::TessLevelOuter
        | Slot::TessLevelInner
        | Slot::SecondColor
        | Slot::FragDepth
        | Slot::FragStencil
        | Slot::SampleMask => 6,
        Slot::Location(index) => 7 + 2 * usize::from(index),
        Slot::Patch(index) => 8 + 2 * usize::from(index),
    };
    4 * row + usize::from(component)
}

impl<T> Index<Place> for Table<T> {
    type Output = T;

    fn index(&self, place: Place) -> &T {
        self.entries.get(index(place)).unwrap_or(&self.blank)
    }
}

impl<T: Clone> IndexMut<Place> for Table<T> {
    fn index_mut(&mut self, place: Place) -> &mut T {
        let index = index(place);
        if index >= self.entries.len() {
            self.entries.resize(index + 64, self.blank.clone());
        }
        &mut self.entries[index]
    }
}
