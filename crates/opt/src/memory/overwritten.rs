//! Drops stores that later stores of the same block overwrite before anything can read them. Works in place.

use super::{Origin, address, may_alias, overlap, size_of_access};
use alloc::vec::Vec;
use core::ops::Range;
use tepui_ir::{Func, Motion, Op, Space};

/// The most later stores that are kept in mind.
const CAPACITY: usize = 64;

/// Says whether any store was dropped.
pub(crate) fn drop_overwritten_stores(func: &mut Func) -> bool {
    let mut later: Vec<(Origin, Range<i64>)> = Vec::new();
    let mut dropped = Vec::new();
    for &value in func.body.iter().rev() {
        match func[value].op {
            Op::Alu(_) | Op::Extract(_) => {}
            Op::Load(access) if access.is_read_only() => {}
            op @ (Op::Load(access) | Op::Store(access)) if !access.volatile => {
                let (origin, first) = address(func, access.space, func.args(value));
                let bytes = first..first + i64::from(size_of_access(func, value));
                if matches!(op, Op::Load(_)) {
                    later.retain(|(other, stored)| match *other == origin {
                        true => !overlap(stored, &bytes),
                        false => !may_alias(other.space, origin.space),
                    });
                } else if is_covered(&later, origin, bytes.clone()) {
                    dropped.push(value);
                } else if later.len() < CAPACITY {
                    later.push((origin, bytes));
                }
            }
            Op::ImageLoad(_) => later.retain(|(origin, _)| !may_alias(origin.space, Space::Global)),
            op if matches!(op.motion(), Motion::Effect | Motion::Structure) => later.clear(),
            _ => {}
        }
    }
    let any = !dropped.is_empty();
    if any {
        func.body.retain(|&value| dropped.pop_if(|next| *next == value).is_none());
    }
    any
}

fn is_covered(later: &[(Origin, Range<i64>)], origin: Origin, mut bytes: Range<i64>) -> bool {
    while let Some((_, stored)) = later.iter().find(|(other, stored)| stored.contains(&bytes.start) && *other == origin)
    {
        bytes.start = stored.end;
        if bytes.is_empty() {
            return true;
        }
    }
    false
}
