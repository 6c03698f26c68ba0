//! Drops whatever no effect depends on: instructions, phis, and whole ifs and loops. Works in place.

use alloc::vec::Vec;
use tepui_ir::{Func, Motion, Op, Space, Value, ValueMap};

#[derive(Clone, Copy, Default)]
struct State {
    live: bool,
    /// The `If` or `Loop` around the instruction, or that it is a bracket or a phi of.
    construct: Option<Value>,
    /// Chains a loop to its breaks, which live and die with it.
    next_break: Option<Value>,
}

pub fn remove_dead_code(func: &mut Func) {
    let mut states = ValueMap::new(func, State::default());
    let mut pending = link_constructs(func, &mut states);
    while let Some(value) = pending.pop() {
        let State { construct, next_break, .. } = states[value];
        let mut need = |needed: Value| {
            if !core::mem::replace(&mut states[needed].live, true) {
                pending.push(needed);
            }
        };
        func.args(value).iter().for_each(|&arg| need(arg));
        construct.into_iter().chain(next_break).for_each(need);
    }
    let mut body = core::mem::take(&mut func.body);
    body.retain(|&value| match (func[value].op, states[value].construct) {
        (Op::Else | Op::EndIf | Op::EndLoop, Some(construct)) => states[construct].live,
        _ => states[value].live,
    });
    func.body = body;
}

/// Fills in `states`, and returns the effects.
fn link_constructs(func: &Func, states: &mut ValueMap<State>) -> Vec<Value> {
    let mut effects = Vec::with_capacity(64);
    let mut loops: Vec<Value> = Vec::new();
    let (mut inside, mut last_bracketed) = (None, None);
    for &value in &func.body {
        let op = &func[value].op;
        states[value].construct = inside;
        match op {
            Op::If | Op::Loop => {
                (inside, last_bracketed) = (Some(value), Some(value));
                loops.extend(matches!(op, Op::Loop).then_some(value));
            }
            Op::EndIf | Op::EndLoop => {
                loops.pop_if(|_| matches!(op, Op::EndLoop));
                (inside, last_bracketed) = (inside.and_then(|construct| states[construct].construct), inside);
            }
            Op::Phi => states[value].construct = last_bracketed,
            Op::Break => {
                let innermost = *loops.last().expect("a break is inside a loop");
                states[value].next_break = states[innermost].next_break.replace(value);
            }
            _ if op.motion() == Motion::Effect => {
                states[value].live = true;
                effects.push(value);
            }
            // The loop may be waiting for another invocation. Unless its breaks need the load, it goes next time.
            _ if reads_what_others_write(op) => {
                effects.extend(loops.last().filter(|&&waiting| !core::mem::replace(&mut states[waiting].live, true)));
            }
            _ => {}
        }
    }
    effects
}

fn reads_what_others_write(op: &Op) -> bool {
    match op {
        Op::Load(access) => !access.is_read_only() && !matches!(access.space, Space::Local(_)),
        _ => matches!(op, Op::ImageLoad(_)),
    }
}
