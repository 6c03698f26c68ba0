//! Computes once, in front of a branch, what is computed both inside it and again soon after or in its other arm.
//! Invocations that diverge run both arms, so they gain time as well as space. Works in place.

use crate::cost::speculation_cost;
use crate::edit::move_instructions;
use alloc::vec::Vec;
use core::hash::BuildHasher;
use hashbrown::{DefaultHashBuilder, HashTable};
use tepui_ir::{Func, Op, Value, ValueMap, Width};

/// The most instructions that a value is kept alive across.
const MAX_DISTANCE: u32 = 160;

/// An arm, a loop's body, or the whole function.
#[derive(Clone, Copy)]
struct Scope {
    parent: usize,
    /// The position of its `If` or `Loop`.
    start: u32,
    is_open: bool,
}

#[derive(Clone, Copy, Default)]
struct Place {
    scope: usize,
    before: Option<u32>,
    replacement: Option<Value>,
}

pub(crate) fn share_across_branches(func: &mut Func) {
    let mut places = ValueMap::new(func, Place::default());
    let mut scopes = alloc::vec![Scope { parent: 0, start: 0, is_open: true }];
    let (mut seen, hasher) = (HashTable::new(), DefaultHashBuilder::default());
    let (mut current, mut changed) = (0, false);
    for position in 0..func.body.len() as u32 {
        let value = func.body[position as usize];
        current = follow(&mut scopes, current, &func[value].op, position);
        if changed {
            func.args_mut(value).iter_mut().for_each(|arg| *arg = places[*arg].replacement.unwrap_or(*arg));
        }
        // A comparison is cheaper to repeat than to keep.
        if (current == 0 && seen.is_empty())
            || func.width(value) == Width::W1
            || speculation_cost(func, value).is_none()
        {
            continue;
        }
        places[value].scope = current;
        let key = |value: Value| (func[value].op, func[value].ty, func.args(value));
        let hash = hasher.hash_one(key(value));
        let Some(first) = seen.find_mut(hash, |&other| key(other) == key(value)) else {
            if current != 0 {
                seen.insert_unique(hash, value, |&other| hasher.hash_one(key(other)));
            }
            continue;
        };
        match reach(&scopes, places[*first], position) {
            Some(place) => {
                (places[*first], places[value].replacement, changed) = (place, Some(*first), true);
                func[*first].exact |= func[value].exact;
            }
            None => *first = value,
        }
    }
    if changed {
        func.map_args(|arg| places[arg].replacement.unwrap_or(arg));
        move_instructions(func, |value| places[value].before);
        func.body.retain(|&value| places[value].replacement.is_none());
    }
}

/// The scope that follows an instruction.
fn follow(scopes: &mut Vec<Scope>, current: usize, op: &Op, position: u32) -> usize {
    let opened = match op {
        Op::If | Op::Loop => Scope { parent: current, start: position, is_open: true },
        Op::Else => scopes[current],
        Op::EndIf | Op::EndLoop => {
            scopes[current].is_open = false;
            return scopes[current].parent;
        }
        _ => return current,
    };
    scopes[current].is_open = opened.parent == current;
    scopes.push(opened);
    scopes.len() - 1
}

/// Where an instruction must be to be visible at `position`, unless that is too far back.
fn reach(scopes: &[Scope], mut place: Place, position: u32) -> Option<Place> {
    while !scopes[place.scope].is_open {
        let Scope { parent, start, .. } = scopes[place.scope];
        if position - start > MAX_DISTANCE {
            return None;
        }
        (place.scope, place.before) = (parent, Some(start));
    }
    Some(place)
}
