//! Moves what does not change in a loop to before it, as long as registers are likely to last. Works in place.

use crate::cost::{count_uses, is_modifier, speculation_cost};
use crate::edit::move_instructions;
use alloc::vec;
use alloc::vec::Vec;
use tepui_ir::{AluOp, Func, Motion, Op, Space, SystemValue, Value, ValueMap, Width};

/// Weights are in 32nds of a per-invocation word.
const WORD: i32 = 32;
/// Hoisting stops when this many words are alive at once: what fits 128 registers at SIMD16, less room for payloads.
const MAX_PRESSURE: i32 = 44 * WORD;

#[derive(Clone, Copy, Default)]
struct Place {
    /// How many loops are around the value, once it has moved.
    depth: u32,
    /// The `Loop` that it moves in front of, by position.
    before: Option<u32>,
    has_hoisted_user: bool,
}

pub(crate) fn hoist_invariants(func: &mut Func) {
    let places = choose_places(func);
    move_instructions(func, |value| places[value].before);
}

fn choose_places(func: &Func) -> ValueMap<Place> {
    let weights = weigh(func);
    let mut peaks = peak_pressures(func, &weights).into_iter();
    let mut unmoved_uses = count_uses(func);
    let mut places = ValueMap::new(func, Place::default());
    let (mut loops, mut room, mut branches) = (Vec::new(), 0, 0);
    for (&value, position) in func.body.iter().zip(0..) {
        match func[value].op {
            Op::Loop => {
                if loops.is_empty() {
                    room = MAX_PRESSURE - peaks.next().unwrap_or(0);
                }
                loops.push((position, branches));
            }
            Op::EndLoop => drop(loops.pop()),
            Op::If => branches += 1,
            Op::EndIf => branches -= 1,
            _ => {}
        }
        places[value].depth = loops.len() as u32;
        let args = func.args(value);
        let depth = args.iter().map(|&arg| places[arg].depth).max().unwrap_or(0);
        let Some(&(before, branches_around)) = loops.get(depth as usize) else { continue };
        if speculation_cost(func, value).is_none() && !(branches == branches_around && is_safe_fetch(func, value)) {
            continue;
        }
        let freed: i32 = args.iter().filter(|&&arg| unmoved_uses[arg] == 1).map(|&arg| weights[arg]).sum();
        let growth = weights[value] - freed;
        if growth <= room.max(0) {
            room -= growth;
            args.iter().for_each(|&arg| unmoved_uses[arg] -= 1);
            places[value] = Place { depth, before: Some(before), has_hoisted_user: false };
        }
    }
    for &value in func.body.iter().rev() {
        if !places[value].has_hoisted_user && is_better_beside_users(func, value) {
            places[value].before = None;
        } else if places[value].before.is_some() {
            func.args(value).iter().for_each(|&arg| places[arg].has_hoisted_user = true);
        }
    }
    places
}

/// A read that cannot fault, even if the loop would have ended before it.
fn is_safe_fetch(func: &Func, value: Value) -> bool {
    let op = func[value].op;
    let descriptors = match op {
        Op::Load(access) if matches!(access.space, Space::Uniform(_) | Space::Storage(_)) => 1,
        Op::BufferSize(_) | Op::ImageSize(_) => 1,
        Op::Texture(_) => 2,
        _ => return false,
    };
    op.motion() == Motion::Free && func.args(value)[..descriptors].iter().all(|&index| func.constant(index).is_some())
}

/// Modifiers and comparisons fold into their readers.
fn is_better_beside_users(func: &Func, value: Value) -> bool {
    match func[value].op {
        Op::Alu(op) => (is_modifier(op) && op != AluOp::FSat) || op.shape() == tepui_ir::Shape::Compare,
        _ => false,
    }
}

/// The room that each value takes. One that all invocations share takes little.
fn weigh(func: &Func) -> ValueMap<i32> {
    const SHARED: i32 = 2;
    let mut weights = ValueMap::new(func, 0);
    for &value in &func.body {
        let inst = &func[value];
        let follows_operands = matches!(inst.op, Op::Alu(_) | Op::Extract(_) | Op::BufferSize(_))
            || matches!(inst.op, Op::System(SystemValue::WorkgroupId(_) | SystemValue::NumWorkgroups(_)))
            || matches!(inst.op, Op::Load(access) if access.is_read_only());
        let shared = follows_operands && func.args(value).iter().all(|&arg| weights[arg] <= SHARED);
        let words = i32::from(inst.ty.components) * inst.ty.width.max(Width::W16).bits() as i32;
        weights[value] = if shared { SHARED } else { words * WORD / 32 };
    }
    weights
}

/// For each outermost loop, the greatest weight that is alive in it.
fn peak_pressures(func: &Func, weights: &ValueMap<i32>) -> Vec<i32> {
    // Walking backward, each open loop's start and end. A value from before a loop lives to its end.
    let mut born = ValueMap::new(func, 0);
    let (mut starts, mut start_of) = (Vec::new(), vec![0; func.body.len()]);
    for (position, &value) in func.body.iter().enumerate() {
        born[value] = position;
        match func[value].op {
            Op::Loop => starts.push(position),
            Op::EndLoop => start_of[position] = starts.pop().unwrap_or(0),
            _ => {}
        }
    }
    let mut dies = born.clone();
    let mut loops: Vec<(usize, usize)> = Vec::new();
    for (position, &value) in func.body.iter().enumerate().rev() {
        match func[value].op {
            Op::EndLoop => loops.push((start_of[position], position)),
            Op::Loop => drop(loops.pop()),
            _ => {}
        }
        let is_phi = matches!(func[value].op, Op::Phi);
        for &arg in func.args(value) {
            let entered = loops.get(loops.partition_point(|&(start, _)| start < born[arg]));
            let back_edge = loops.last().filter(|_| born[arg] > position);
            let until = if is_phi { back_edge } else { entered }.map_or(position, |&(_, end)| end);
            dies[arg] = dies[arg].max(until);
        }
    }
    let mut freed = vec![0; func.body.len()];
    let (mut peaks, mut alive, mut depth) = (Vec::new(), 0, 0);
    for (position, &value) in func.body.iter().enumerate() {
        freed[dies[value]] += weights[value];
        alive += weights[value] - freed[position];
        let op = func[value].op;
        peaks.extend((matches!(op, Op::Loop) && depth == 0).then_some(0));
        depth += i32::from(matches!(op, Op::Loop)) - i32::from(matches!(op, Op::EndLoop));
        if let Some(peak) = peaks.last_mut().filter(|_| depth > 0) {
            *peak = alive.max(*peak);
        }
    }
    peaks
}
