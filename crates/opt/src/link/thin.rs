//! Takes out of an interface what need not cross it. Works in place, and leaves dead code.

use super::table::{Place, Table, input_of, is_varying, output_of, place, places_of, reach};
use smallvec::SmallVec;
use tepui_ir::{Func, Io, Op, Shader, Slot, Stage, Value};

fn touched(func: &Func, access: impl Fn(&mut Op) -> Option<&mut Io>) -> Table<bool> {
    let mut touched = Table::default();
    for io in func.body.iter().filter_map(|&value| access(&mut { func[value].op }).copied()) {
        reach(io).for_each(|place| touched[place] = true);
    }
    touched
}

pub(super) fn inputs_read(func: &Func) -> Table<bool> {
    touched(func, input_of)
}

/// Says whether any store was dropped.
pub(crate) fn drop_unread_outputs(producer: &mut Shader, consumer: &Shader) -> bool {
    let mut read = inputs_read(&consumer.func);
    let func = &mut producer.func;
    for &value in &func.body {
        if let Op::LoadOutput(io) = func[value].op {
            reach(io).for_each(|place| read[place] = true);
        }
    }
    let hardware_reads = |slot| match slot {
        Slot::Position | Slot::PointSize | Slot::Layer | Slot::ViewportIndex | Slot::Distance(_) => {
            consumer.stage == Stage::Fragment
        }
        _ => !is_varying(slot),
    };
    let mut body = core::mem::take(&mut func.body);
    let length = body.len();
    body.retain(|&value| match func[value].op {
        Op::StoreOutput(io) => hardware_reads(io.slot) || reach(io).any(|place| read[place]),
        _ => true,
    });
    func.body = body;
    func.body.len() < length
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Written {
    #[default]
    Never,
    Always(Value),
    Variously,
}

fn outputs_written(func: &Func) -> Table<Written> {
    let mut written = Table::default();
    for &value in &func.body {
        if let (Op::StoreOutput(io), &[_, _, stored]) = (func[value].op, func.args(value))
            && func[stored].op != Op::Undef
        {
            for place in reach(io) {
                let agrees = [Written::Never, Written::Always(stored)].contains(&written[place]);
                written[place] = if agrees { Written::Always(stored) } else { Written::Variously };
            }
        }
    }
    written
}

/// Has the consumer read constants in place of outputs that are constant or never written, and only the first of
/// outputs that are equal. Its code is then in need of folding.
pub(crate) fn forward_known_outputs(producer: &Shader, consumer: &mut Shader) {
    let written = outputs_written(&producer.func);
    let one_vertex = matches!(producer.stage, Stage::Vertex | Stage::TessEval);
    let func = &mut consumer.func;
    // Equal values are shared only by reads of one kind, as interpolation belongs to the slot.
    let mut first_reads = SmallVec::<[(Value, Op, Place); 32]>::new();
    let mut body = core::mem::take(&mut func.body);
    body.retain(|&value| {
        let mut op = func[value].op;
        let Some(io) = input_of(&mut op).filter(|io| io.span == 1) else { return true };
        let constant = match written[place(*io)] {
            Written::Never if is_varying(io.slot) || matches!(io.slot, Slot::Layer | Slot::ViewportIndex) => Some(0),
            Written::Always(stored) if is_varying(io.slot) && producer.func.width(stored) == func.width(value) => {
                let constant = producer.func.constant(stored).map(|scalar| scalar.bits);
                if constant.is_none() && one_vertex {
                    let own = place(core::mem::replace(io, Io { slot: Slot::Position, component: 0, span: 1 }));
                    let first = first_reads.iter().find(|read| (read.0, read.1) == (stored, op)).map(|read| read.2);
                    match (first, input_of(&mut func[value].op)) {
                        (Some(first), Some(io)) => (io.slot, io.component) = first,
                        _ => first_reads.push((stored, op, own)),
                    }
                }
                constant
            }
            _ => None,
        };
        constant.map(|bits| func.redefine(value, Op::Const(bits), &[])).is_none()
    });
    func.body = body;
}

/// Drops the declarations of varyings that no longer cross.
pub(crate) fn forget_unused_variables(producer: &mut Shader, consumer: &mut Shader) {
    let (written, read) = (touched(&producer.func, output_of), inputs_read(&consumer.func));
    for (variables, used) in [(&mut producer.outputs, written), (&mut consumer.inputs, read)] {
        variables.retain(|variable| !is_varying(variable.slot) || places_of(variable).any(|place| used[place]));
    }
}
