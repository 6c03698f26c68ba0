//! Finds the loads, and the stores, that could all be made at one place: the first load's or the last store's.

use super::{Origin, address, may_alias, may_change, overlap, size_of_access};
use crate::cost::is_fixed_uniform;
use alloc::vec::Vec;
use core::ops::Range;
use smallvec::SmallVec;
use tepui_ir::{Access, Func, Motion, Op, Space, Value, ValueMap, Width};

/// The oldest group is closed when there would be more.
const MAX_OPEN: usize = 16;
/// So is a group in which overlaps would be looked for among more accesses.
const MAX_SEARCH: usize = 64;

/// One component of an access.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub(super) offset: i64,
    pub(super) access: Value,
    pub(super) component: u8,
    pub(super) position: u32,
    /// What the access promises of this piece's address.
    pub(super) align: u8,
}

/// What the accesses of a group have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kind {
    pub(super) origin: Origin,
    /// With an alignment of 1.
    pub(super) access: Access,
    pub(super) width: Width,
    pub(super) stores: bool,
}

pub(super) struct Group {
    pub(super) kind: Kind,
    /// Of loads, only the components that are read.
    pub(super) pieces: SmallVec<[Piece; 4]>,
    /// For loads, the bytes that stores from the same origin have changed since the first.
    changed: SmallVec<[Range<i64>; 2]>,
}

pub(super) fn find_groups(func: &Func) -> Vec<Group> {
    let mut read = None;
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = (Vec::new(), Vec::new());
    for (&value, position) in func.body.iter().zip(0..) {
        let op = &func[value].op;
        if matches!(op, Op::Alu(_) | Op::Extract(_)) {
            continue;
        }
        let member = kind_of(func, value);
        let bytes = member.map(|(kind, first, _)| (kind, first..first + i64::from(size_of_access(func, value))));
        closed.extend(open.extract_if(.., |group| group.ends_at(op, bytes.as_ref())));
        let Some((kind, first, align)) = member else { continue };
        if !open.iter().any(|group| group.kind == kind) {
            closed.extend((open.len() == MAX_OPEN).then(|| open.remove(0)));
            open.push(Group { kind, pieces: SmallVec::new(), changed: SmallVec::new() });
        }
        let wanted = match func[value].ty.components {
            0 => (1 << (func.args(value).len() - 2)) - 1,
            1 => 1,
            _ => read.get_or_insert_with(|| components_read(func))[value],
        };
        let pieces = (0..4u8).filter(|component| wanted >> component & 1 != 0).map(|component| {
            let distance = component * kind.width.bytes() as u8;
            let align = 1 << (align | distance).trailing_zeros();
            Piece { offset: first + i64::from(distance), access: value, component, position, align }
        });
        open.iter_mut().find(|group| group.kind == kind).expect("the group is open").pieces.extend(pieces);
    }
    closed.append(&mut open);
    closed
}

impl Group {
    /// `access` is the kind and the bytes of `op`, if it can be in a group.
    fn ends_at(&mut self, op: &Op, access: Option<&(Kind, Range<i64>)>) -> bool {
        let Some((kind, bytes)) = access.filter(|(kind, _)| kind.origin == self.kind.origin) else {
            return cannot_pass(&self.kind, op);
        };
        let overlaps = |other: &Range<i64>| overlap(other, bytes);
        let size = i64::from(self.kind.width.bytes());
        match (self.kind.stores, kind.stores) {
            (true, _) if *kind == self.kind => false,
            (true, _) => {
                self.pieces.len() > MAX_SEARCH
                    || self.pieces.iter().any(|piece| overlaps(&(piece.offset..piece.offset + size)))
            }
            (false, true) => {
                self.changed.push(bytes.clone());
                self.changed.len() > MAX_SEARCH
            }
            (false, false) => *kind == self.kind && self.changed.iter().any(overlaps),
        }
    }
}

/// A mask for each vector.
fn components_read(func: &Func) -> ValueMap<u8> {
    let mut read = ValueMap::new(func, 0);
    for &value in &func.body {
        if let Op::Extract(component) = func[value].op {
            read[func.args(value)[0]] |= 1 << component;
        }
    }
    read
}

/// Also the access's constant offset and alignment.
fn kind_of(func: &Func, value: Value) -> Option<(Kind, i64, u8)> {
    let (Op::Load(access) | Op::Store(access)) = func[value].op else { return None };
    if access.volatile || matches!(access.space, Space::Local(_)) || is_fixed_uniform(func, value) {
        return None;
    }
    let args = func.args(value);
    let (origin, offset) = address(func, access.space, args);
    let width = func.width(args.get(2).map_or(value, |&data| data));
    Some((Kind { origin, access: Access { align: 1, ..access }, width, stores: args.len() > 2 }, offset, access.align))
}

/// Whether an access of this kind must stay on its side of `op`.
fn cannot_pass(kind: &Kind, op: &Op) -> bool {
    let space = kind.origin.space;
    match op {
        _ if op.motion() == Motion::Structure => true,
        Op::Load(access) if access.volatile => true,
        _ if !kind.stores => !kind.access.is_read_only() && may_change(op, space),
        Op::Load(access) => !access.is_read_only() && may_alias(access.space, space),
        Op::ImageLoad(_) | Op::Demote | Op::Terminate => true,
        _ => may_change(op, space),
    }
}
