//! Carries values out of the brackets around them, for front ends whose dominance is not lexical.
//!
//! Each construct that a value has to leave gets a phi, which is undefined on the ways out that do not pass the value.

use super::Builder;
use crate::{Func, Op, Value};
use alloc::vec;
use alloc::vec::Vec;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;

/// An `If` or a `Loop`. All numbers but `around` are positions in the body.
#[derive(Default)]
struct Construct {
    start: u32,
    end: u32,
    /// The arm that holds it.
    around: u32,
    /// Where control leaves for the phis behind it.
    ways_out: SmallVec<[u32; 2]>,
}

/// The code between two brackets.
struct Arm {
    end: u32,
    construct: u32,
}

#[derive(Clone, Copy)]
struct Definition {
    position: u32,
    arm: u32,
    /// The phi that carries the value out of its arm.
    carrier: Option<Value>,
}

struct Layout {
    constructs: Vec<Construct>,
    arms: Vec<Arm>,
    definitions: Vec<Definition>,
    /// The new phis, each with the position of the bracket that it follows.
    carriers: Vec<(u32, Value)>,
}

impl Layout {
    fn new(func: &Func) -> Self {
        let mut definitions = vec![Definition { position: 0, arm: 0, carrier: None }; func.value_count()];
        let (mut constructs, mut arms) = (Vec::<Construct>::new(), vec![Arm { end: u32::MAX, construct: 0 }]);
        let (mut arm, mut loops) = (0, Vec::new());
        for (&value, position) in func.body.iter().zip(0..) {
            definitions[value.index()] = Definition { position, arm, carrier: None };
            let (op, mut construct) = (func[value].op, arms[arm as usize].construct as usize);
            match op {
                Op::If | Op::Loop => {
                    construct = constructs.len();
                    constructs.push(Construct { start: position, around: arm, ..Construct::default() });
                    loops.extend((op == Op::Loop).then_some(construct));
                }
                Op::Else | Op::EndIf => constructs[construct].ways_out.push(position),
                Op::Break => constructs[loops[loops.len() - 1]].ways_out.push(position),
                Op::EndLoop => loops.truncate(loops.len() - 1),
                _ => continue,
            }
            if matches!(op, Op::Else | Op::EndIf | Op::EndLoop) {
                (arms[arm as usize].end, constructs[construct].end) = (position, position);
                arm = constructs[construct].around;
            }
            if matches!(op, Op::If | Op::Else | Op::Loop) {
                arm = arms.len() as u32;
                arms.push(Arm { end: 0, construct: construct as u32 });
            }
        }
        Self { constructs, arms, definitions, carriers: Vec::new() }
    }

    /// Values made since the layout was taken, other than carriers, are undefined ones.
    #[inline]
    fn is_visible(&self, value: Value, at: u32) -> bool {
        let within = |made: &Definition| (made.position..=self.arms[made.arm as usize].end).contains(&at);
        self.definitions.get(value.index()).is_none_or(within)
    }

    /// The construct whose bracket is `bracket`, which closes an arm, or opens one if `opens`.
    fn construct_of(&self, func: &Func, bracket: u32, opens: bool) -> &Construct {
        let inside = func.body[(bracket + u32::from(opens)) as usize];
        &self.constructs[self.arms[self.definitions[inside.index()].arm as usize].construct as usize]
    }

    /// Where operand `index` of a phi is read. `bracket` is the position of the bracket before the phi.
    fn phi_read_at(&self, func: &Func, bracket: u32, index: usize) -> u32 {
        let is_header = func[func.body[bracket as usize]].op == Op::Loop;
        let construct = self.construct_of(func, bracket, is_header);
        if is_header { [construct.start, construct.end][index] } else { construct.ways_out[index] }
    }
}

impl Builder {
    /// As [`Self::finish`], for code in which values were also used after the brackets around them had closed.
    /// `None` if that takes more than `most_operands` operands of phis.
    pub fn finish_with_escapes(mut self, mut most_operands: usize) -> Option<Func> {
        self.replace_trivial_phis();
        if self.scope_is_open.len() == 1 {
            return Some(self.func);
        }
        let mut layout = Layout::new(&self.func);
        let mut bracket = 0;
        for position in 0..self.func.body.len() as u32 {
            let value = self.func.body[position as usize];
            let is_phi = matches!(self.func[value].op, Op::Phi);
            bracket = if is_phi { bracket } else { position };
            for index in 0..self.func.args(value).len() {
                let at = if is_phi { layout.phi_read_at(&self.func, bracket, index) } else { position };
                while let arg = self.func.args(value)[index]
                    && !layout.is_visible(arg, at)
                {
                    self.func.args_mut(value)[index] = self.carry_out(&mut layout, arg, at, &mut most_operands)?;
                }
            }
        }
        if !layout.carriers.is_empty() {
            self.insert_carriers(layout.carriers);
        }
        Some(self.func)
    }

    /// `value` one construct further out, on its way to a reader at `at`.
    fn carry_out(&mut self, layout: &mut Layout, value: Value, at: u32, budget: &mut usize) -> Option<Value> {
        let (made, width) = (layout.definitions[value.index()], self.width(value));
        let undefined = self.undef(width);
        *budget = budget.checked_sub(1)?;
        let construct = layout.constructs.get(layout.arms[made.arm as usize].construct as usize);
        let Some(construct) = construct.filter(|construct| made.position < at && construct.end < at) else {
            return Some(undefined);
        };
        if made.carrier.is_some() || construct.ways_out.is_empty() {
            return Some(made.carrier.unwrap_or(undefined));
        }
        *budget = budget.checked_sub(construct.ways_out.len())?;
        let operand = |&way: &u32| if layout.is_visible(value, way) { value } else { undefined };
        let args: SmallVec<[Value; 4]> = construct.ways_out.iter().map(operand).collect();
        self.line = self.func[value].line;
        let phi = self.make(Op::Phi, width.into(), &args, self.scope);
        let (position, arm) = (construct.end, construct.around);
        layout.definitions.resize(phi.index(), Definition { position: 0, arm: 0, carrier: None });
        layout.definitions.push(Definition { position: position + 1, arm, carrier: None });
        layout.definitions[value.index()].carrier = Some(phi);
        layout.carriers.push((position, phi));
        Some(phi)
    }

    fn insert_carriers(&mut self, mut carriers: Vec<(u32, Value)>) {
        carriers.sort_unstable();
        let old = core::mem::take(&mut self.func.body);
        let mut copied = 0;
        for (bracket, phi) in carriers {
            self.func.body.extend_from_slice(&old[copied..=bracket as usize]);
            self.func.body.push(phi);
            copied = bracket as usize + 1;
        }
        self.func.body.extend_from_slice(&old[copied..]);
    }
}
