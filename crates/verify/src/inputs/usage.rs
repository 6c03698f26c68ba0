//! Guesses what the shaders expect in their buffers, from what they do with each value that they load.

use tepui_ir::{AluOp, Func, Op, Shader, Space, Value, ValueMap, Width};

/// Later ones win over earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    Integer,
    Float,
    /// A device address, or its lower half.
    Address,
    /// Its upper half.
    Zero,
}

/// Values at `start`, and at every multiple of `stride` from there if that is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub space: Space,
    pub start: u64,
    pub stride: u64,
    pub width: Width,
    pub meaning: Meaning,
}

pub fn fields(shader: &Shader) -> Vec<Field> {
    let func = &shader.func;
    let (meanings, offsets) = (meanings(func), offsets(func));
    let field = |&value: &Value| {
        let (load, component) = match func[value].op {
            Op::Extract(component) => (func.args(value)[0], component),
            _ if func[value].ty.components == 1 => (value, 0),
            _ => return None,
        };
        let (Op::Load(access) | Op::Atomic(access, _)) = func[load].op else { return None };
        let (Progression { start, stride }, width) =
            (progression(func, &offsets, func.args(load)[1]), func.width(load));
        let start = start.wrapping_add(u64::from(component) * u64::from(width.bytes()));
        let stride = if stride == 0 { 0 } else { stride.max(access.align.into()) };
        Some(Field { space: access.space, start, stride, width, meaning: meanings[value] })
    };
    func.body.iter().filter_map(field).collect()
}

/// What each value is used as.
pub fn meanings(func: &Func) -> ValueMap<Meaning> {
    use AluOp::{IAdd, Pack, Select};
    let mut meanings = ValueMap::new(func, Meaning::Integer);
    // The second walk carries what the first found around loops.
    for &value in func.body.iter().rev().chain(func.body.iter().rev()) {
        let own = meanings[value];
        for (index, &arg) in func.args(value).iter().enumerate() {
            let used_as = match (func[value].op, index) {
                (Op::Alu(op), _) if op.reads_floats() => Meaning::Float,
                (Op::Texture(tex), 2..) if tex.kind.uses_sampler() => Meaning::Float,
                (Op::Derivative(_) | Op::StoreOutput(_), _) => Meaning::Float,
                (Op::Load(access) | Op::Store(access) | Op::Atomic(access, _), 1) if access.space == Space::Global => {
                    Meaning::Address
                }
                (Op::Store(access), 2..) if matches!(access.space, Space::Shared | Space::Local(_)) => {
                    reloaded_as(func, &meanings, access.space)
                }
                (Op::Alu(Pack), 1) if own == Meaning::Address => Meaning::Zero,
                (Op::Alu(IAdd | Pack), 0) if own == Meaning::Address => own,
                (Op::Alu(Select), 1..) | (Op::Phi, _) | (Op::Subgroup(_), 0) => own,
                _ => Meaning::Integer,
            };
            meanings[arg] = meanings[arg].max(used_as);
        }
    }
    meanings
}

/// What the last scalar load from a space is used as.
fn reloaded_as(func: &Func, meanings: &ValueMap<Meaning>, space: Space) -> Meaning {
    let is_load = |value: Value| matches!(func[value].op, Op::Load(access) if access.space == space);
    let is_loaded = |&&value: &&Value| match func[value].op {
        Op::Extract(_) => is_load(func.args(value)[0]),
        _ => is_load(value),
    };
    func.body.iter().rfind(is_loaded).map_or(Meaning::Integer, |&value| meanings[value])
}

/// `start` plus some multiple of `stride`.
#[derive(Clone, Copy)]
struct Progression {
    start: u64,
    stride: u64,
}

const ANY: Progression = Progression { start: 0, stride: 1 };

fn progression(func: &Func, known: &ValueMap<Progression>, value: Value) -> Progression {
    func.constant(value).map_or(known[value], |constant| Progression { start: constant.bits, stride: 0 })
}

fn offsets(func: &Func) -> ValueMap<Progression> {
    let mut known = ValueMap::new(func, ANY);
    for &value in &func.body {
        let Some((op, &[a, b])) = func.alu(value) else { continue };
        let (a, b) = (progression(func, &known, a), progression(func, &known, b));
        let times = |x: Progression, factor: u64| Progression {
            start: x.start.wrapping_mul(factor),
            stride: x.stride.wrapping_mul(factor),
        };
        known[value] = match op {
            AluOp::IAdd => Progression { start: a.start.wrapping_add(b.start), stride: divisor(a.stride, b.stride) },
            AluOp::IMul if b.stride == 0 => times(a, b.start),
            AluOp::IMul if a.stride == 0 => times(b, a.start),
            AluOp::Shl if b.stride == 0 => times(a, 1 << (b.start % 64)),
            _ => ANY,
        };
    }
    known
}

/// The greatest common one.
fn divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { divisor(b, a % b) }
}
