//! Restores what TGSI says and the IR does not, to a program that came from TGSI.

use crate::{Item, Placement, Program, PropertyName};
use alloc::vec::Vec;

/// The TGSI that a shader was translated from. Its registers and semantics are kept.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub program: &'a Program,
    pub placement: &'a Placement,
}

impl Origin<'_> {
    pub(super) fn restore(&self, items: &mut Vec<Item>) {
        for name in [PropertyName::Separable, PropertyName::ColorWritesAll, PropertyName::CoordOrigin] {
            items.retain(|item| !matches!(item, Item::Property(other, _) if *other == name));
            items.splice(..0, self.program.property(name).map(|value| Item::Property(name, value)));
        }
        for item in items {
            let Item::Declaration(new) = item else { continue };
            let mut olds = self.program.declarations().filter(|old| old.file == new.file && new.semantic.is_some());
            if let Some(old) = olds.find(|old| old.range().any(|register| old.semantic_of(register) == new.semantic)) {
                (new.invariant, new.streams) = (old.invariant, old.streams);
                // Only COLOR, which follows the shading model, says more than the IR does.
                if let (Some((mode, _)), Some((old_mode, _))) = (&mut new.interpolation, old.interpolation) {
                    *mode = old_mode;
                }
            }
        }
    }
}
