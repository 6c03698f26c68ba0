//! Finds how often each loop runs, by running what its exits depend on, and decides which to unroll.

use crate::cost::is_modifier;
use alloc::vec;
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Brackets, Func, Op, Scalar, Space, Value, ValueMap, Width};

const MAX_ROUNDS: u32 = 32;
/// The most rounds of a loop that the source asks to have unrolled.
const MAX_REQUESTED_ROUNDS: u32 = 1024;
/// The most instructions that a loop may unroll to.
const MAX_SIZE: u32 = 832;
/// The same where unrolling can turn a private array into registers.
const MAX_SIZE_WITH_ARRAY: u32 = 8192;
/// The most instructions that an exit test may depend on.
const MAX_SLICE: usize = 24;

/// A loop is left, at the latest, at the `Break` or `If` at position `exit` after this many whole rounds.
#[derive(Clone, Copy)]
pub(super) struct Trip {
    pub(super) rounds: u32,
    pub(super) exit: usize,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Construct {
    /// With the loops inside unrolled, as far as is known beforehand.
    pub(super) size: u32,
    indexes_array: bool,
    /// 0 without a `Break` of this loop, or of the loop around this `If`; otherwise 1 more than the `If`s around the deepest.
    pub(super) break_depth: usize,
}

pub(super) struct Plan<'a> {
    func: &'a Func,
    pub(super) brackets: Brackets,
    /// By the position of each `If` and `Loop`.
    pub(super) constructs: Vec<Construct>,
    pub(super) unrolls_any: bool,
    positions: ValueMap<u32>,
    numbers: ValueMap<Option<Scalar>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(func: &'a Func) -> Self {
        let mut plan = Self {
            func,
            brackets: Brackets::new(func),
            constructs: vec![Construct::default(); func.body.len()],
            unrolls_any: false,
            positions: ValueMap::new(func, 0),
            numbers: ValueMap::new(func, None),
        };
        let (mut open, mut inside) = (Vec::new(), Construct::default());
        for (position, &value) in func.body.iter().enumerate() {
            plan.positions[value] = position as u32;
            match func[value].op {
                Op::If | Op::Loop => open.push((position, core::mem::take(&mut inside))),
                op @ (Op::EndIf | Op::EndLoop) => {
                    let (start, outer) = open.pop().expect("brackets match");
                    plan.constructs[start] = inside;
                    let copies = if op == Op::EndLoop { plan.copies(start) } else { 1 };
                    inside.size = outer.size.saturating_add(inside.size.saturating_mul(copies));
                    inside.indexes_array |= outer.indexes_array;
                    let deepest = if op == Op::EndIf && inside.break_depth > 0 { inside.break_depth + 1 } else { 0 };
                    inside.break_depth = outer.break_depth.max(deepest);
                }
                Op::Break => inside.break_depth = inside.break_depth.max(1),
                Op::Else | Op::Phi | Op::Extract(_) => {}
                Op::Alu(op) if is_modifier(op) => {}
                Op::Load(access) | Op::Store(access) if matches!(access.space, Space::Local(_)) => {
                    inside.indexes_array |= func.constant(func.args(value)[1]).is_none();
                }
                _ => inside.size = inside.size.saturating_add(1),
            }
        }
        plan
    }

    fn copies(&mut self, start: usize) -> u32 {
        let func = self.func;
        let trip = self.worthwhile_trip(start, |value| func.constant(value));
        self.unrolls_any |= trip.is_some();
        trip.map_or(1, |trip| trip.rounds.max(1))
    }

    /// `outside` gives the values from before the loop that are constant.
    pub(super) fn worthwhile_trip(
        &mut self,
        start: usize,
        mut outside: impl FnMut(Value) -> Option<Scalar>,
    ) -> Option<Trip> {
        let Construct { size, indexes_array, .. } = self.constructs[start];
        let limit = if indexes_array { MAX_SIZE_WITH_ARRAY } else { MAX_SIZE };
        let mut most = match self.func[self.func.body[start]].unroll {
            Some(true) => MAX_REQUESTED_ROUNDS,
            Some(false) => 0,
            None => (limit / size.max(1)).clamp(1, MAX_ROUNDS),
        };
        let (mut best, mut position) = (None, start + 1);
        while position < self.brackets.closing(start) {
            if self.is_exit(position)
                && let Some(rounds) = self.rounds_before(start, position, most, &mut outside)
            {
                best = Some(Trip { rounds, exit: position });
                let Some(fewer) = rounds.checked_sub(1) else { break };
                most = fewer;
            }
            position = self.brackets.skip(self.func, position);
        }
        best
    }

    /// A `Break`, or an `If` whose first arm always ends in one.
    pub(super) fn is_exit(&self, position: usize) -> bool {
        let func = self.func;
        match func[func.body[position]].op {
            Op::If => {
                let last = func.body[self.brackets.closing(position) - 1];
                matches!(func[last].op, Op::Break) && func[func.args(last)[0]].op == Op::Const(1)
            }
            op => matches!(op, Op::Break),
        }
    }

    fn rounds_before(
        &mut self,
        start: usize,
        exit: usize,
        most: u32,
        outside: &mut impl FnMut(Value) -> Option<Scalar>,
    ) -> Option<u32> {
        let func = self.func;
        let condition = func.args(func.body[exit])[0];
        let slice = self.slice(start, condition, outside)?;
        let (phis, steps) = slice.split_at(slice.partition_point(|&value| func[value].op == Op::Phi));
        for round in 0..=most {
            let arriving = |&phi: &Value| self.numbers[func.args(phi)[usize::from(round > 0)]];
            let counters: SmallVec<[_; 4]> = phis.iter().map(arriving).collect();
            phis.iter().zip(&counters).for_each(|(&phi, &counter)| self.numbers[phi] = counter);
            steps.iter().for_each(|&step| self.numbers[step] = self.evaluate(step));
            if self.numbers[condition].is_some_and(|taken| taken.bits != 0) {
                return Some(round);
            }
            if counters.iter().all(Option::is_none) {
                break;
            }
        }
        None
    }

    /// The header phis and the arithmetic of the loop that `condition` depends on, in order.
    /// Sets the numbers of whatever else they read.
    fn slice(
        &mut self,
        start: usize,
        condition: Value,
        outside: &mut impl FnMut(Value) -> Option<Scalar>,
    ) -> Option<SmallVec<[Value; MAX_SLICE]>> {
        let func = self.func;
        let header_end = start + func.phis_after(start).len();
        let mut slice = SmallVec::<[Value; MAX_SLICE]>::new();
        let mut pending = SmallVec::<[Value; MAX_SLICE]>::from_elem(condition, 1);
        while let Some(value) = pending.pop() {
            let position = self.positions[value] as usize;
            if position <= start {
                self.numbers[value] = outside(value);
            } else if position > header_end && func.alu(value).is_none_or(|_| slice.len() >= MAX_SLICE) {
                if !slice.contains(&value) {
                    self.numbers[value] = None;
                }
            } else if slice.len() == 2 * MAX_SLICE {
                return None;
            } else if !slice.contains(&value) {
                slice.push(value);
                pending.extend_from_slice(func.args(value));
            }
        }
        slice.sort_unstable_by_key(|&value| self.positions[value]);
        Some(slice)
    }

    fn evaluate(&self, value: Value) -> Option<Scalar> {
        let (op, args) = self.func.alu(value)?;
        let numbers = args.iter().map(|&arg| self.numbers[arg]);
        let decisive = Scalar::new(Width::W1, (op == AluOp::Or).into());
        if matches!(op, AluOp::And | AluOp::Or) && numbers.clone().any(|number| number == Some(decisive)) {
            return Some(decisive);
        }
        Some(op.eval(self.func.width(value), &numbers.collect::<Option<SmallVec<[Scalar; 4]>>>()?))
    }
}
