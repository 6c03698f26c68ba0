//! Changes code in place: moves instructions, and edits arithmetic while keeping count of each value's readers.

use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Func, Op, Scalar, Value};

#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// In the body as it was. A new or moved instruction has the position that it goes in front of.
    position: u32,
    has_moved: bool,
}

pub(crate) struct Editor<'a> {
    pub(crate) func: &'a mut Func,
    facts: Vec<Facts>,
    insertions: Vec<(u32, Value)>,
    changed: bool,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(func: &'a mut Func) -> Self {
        let mut facts = alloc::vec![Facts::default(); func.value_count()];
        for (&value, position) in func.body.iter().zip(0..) {
            facts[value.as_u32() as usize].position = position;
            func.args(value).iter().for_each(|arg| facts[arg.as_u32() as usize].uses += 1);
        }
        Self { func, facts, insertions: Vec::new(), changed: false }
    }

    fn facts(&mut self, value: Value) -> &mut Facts {
        &mut self.facts[value.as_u32() as usize]
    }

    pub(crate) fn uses(&self, value: Value) -> u32 {
        self.facts[value.as_u32() as usize].uses
    }

    pub(crate) fn position(&self, value: Value) -> u32 {
        self.facts[value.as_u32() as usize].position
    }

    /// The operands of `value`, if it is an `op` that is not exact.
    pub(crate) fn loose<const N: usize>(&self, value: Value, op: AluOp) -> Option<[Value; N]> {
        let (own, args) = self.func.alu(value)?;
        (own == op && (!self.func[value].exact || op == AluOp::FNeg)).then(|| args.try_into().ok())?
    }

    /// As [`Self::loose`], if it also has a single reader.
    pub(crate) fn sole<const N: usize>(&self, value: Value, op: AluOp) -> Option<[Value; N]> {
        self.loose(value, op).filter(|_| self.uses(value) == 1)
    }

    /// A new instruction, as wide as its first operand, directly in front of `next`.
    pub(crate) fn insert(&mut self, next: Value, op: AluOp, args: &[Value]) -> Value {
        let value = self.func.make_at(self.func[next].line, Op::Alu(op), self.func[args[0]].ty, false, args);
        let position = self.position(next);
        self.facts.push(Facts { uses: 0, position, has_moved: false });
        args.iter().for_each(|&arg| self.facts(arg).uses += 1);
        let waits =
            self.insertions.iter().rev().take_while(|queued| queued.0 == position).position(|queued| queued.1 == next);
        self.insertions.insert(self.insertions.len() - waits.map_or(0, |behind| behind + 1), (position, value));
        value
    }

    pub(crate) fn constant(&mut self, scalar: Scalar) -> Value {
        self.facts.push(Facts::default());
        self.func.make(Op::Const(scalar.bits), scalar.width.into(), false, &[])
    }

    /// Moves an instruction of the body to the front of a later one.
    pub(crate) fn sink(&mut self, value: Value, next: Value) {
        let position = self.position(next);
        *self.facts(value) = Facts { position, has_moved: true, ..*self.facts(value) };
        self.insertions.push((position, value));
    }

    pub(crate) fn has_moved(&self, value: Value) -> bool {
        self.facts[value.as_u32() as usize].has_moved
    }

    pub(crate) fn redefine(&mut self, value: Value, op: AluOp, args: &[Value]) {
        args.iter().for_each(|&arg| self.facts(arg).uses += 1);
        self.release_operands(value);
        self.func.redefine(value, Op::Alu(op), args);
        self.changed = true;
    }

    fn release_operands(&mut self, value: Value) {
        let mut pending = SmallVec::<[Value; 8]>::from_slice(self.func.args(value));
        while let Some(arg) = pending.pop() {
            self.facts(arg).uses -= 1;
            if let Some((_, args)) = self.func.alu(arg).filter(|_| self.uses(arg) == 0) {
                pending.extend_from_slice(args);
            }
        }
    }

    /// Drops the arithmetic that has lost its readers.
    pub(crate) fn finish(mut self) {
        if !self.changed {
            return;
        }
        let mut insertions = core::mem::take(&mut self.insertions);
        let mut body = merged(&self.func.body, &mut insertions, |value| !self.has_moved(value));
        body.retain(|&value| self.uses(value) > 0 || self.func.alu(value).is_none());
        self.func.body = body;
    }
}

/// Both ways to read the operands of a commutative op.
pub(crate) fn orders([a, b]: [Value; 2]) -> [[Value; 2]; 2] {
    [[a, b], [b, a]]
}

/// Moves instructions up, each to the front of the position that `before` gives, keeping their order.
pub(crate) fn move_instructions(func: &mut Func, before: impl Fn(Value) -> Option<u32>) {
    let mut moved: Vec<(u32, Value)> = func.body.iter().filter_map(|&value| Some((before(value)?, value))).collect();
    if !moved.is_empty() {
        func.body = merged(&func.body, &mut moved, |value| before(value).is_none());
    }
}

/// What `stays` of `body`, with each insertion in front of its position.
fn merged(body: &[Value], insertions: &mut [(u32, Value)], stays: impl Fn(Value) -> bool) -> Vec<Value> {
    insertions.sort_by_key(|&(position, _)| position);
    let mut merged = Vec::with_capacity(body.len() + insertions.len());
    let mut insertions = insertions.iter().peekable();
    for (&value, position) in body.iter().zip(0..) {
        while let Some(&(_, inserted)) = insertions.next_if(|next| next.0 == position) {
            merged.push(inserted);
        }
        if stays(value) {
            merged.push(value);
        }
    }
    merged
}
