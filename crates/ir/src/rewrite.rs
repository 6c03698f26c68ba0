//! Changes a function by copying it through a [`Builder`], which folds and numbers whatever the change exposes.

use crate::{Brackets, Builder, Func, Op, Value, ValueMap, Var};
use alloc::vec::Vec;
use core::ops::Range;
use smallvec::SmallVec;

/// Copies `func`. `replace` sees each instruction but control flow and phis, with its operands already copied,
/// and may build something else in its place. A vector that it replaces needs [`Rewriter::set_components`].
pub fn rewrite(
    func: &Func,
    optimize: bool,
    mut replace: impl FnMut(&mut Rewriter, Value, &[Value]) -> Option<Value>,
) -> Func {
    let mut rewriter = Rewriter::new(func, optimize);
    rewriter.copy(0..func.body.len(), &mut replace);
    rewriter.b.finish()
}

#[derive(Clone, Copy)]
enum Copied {
    NotYet,
    Value(Value),
    /// A vector that has become scalars, from this index of `Rewriter::components` on.
    Components(u32),
}

/// An open construct of the old function. Its phis are variables of the new one.
struct Open {
    start: usize,
    end: usize,
    header: Vec<Var>,
    results: Vec<Var>,
    breaks_seen: usize,
}

pub struct Rewriter<'a> {
    pub old: &'a Func,
    pub brackets: Brackets,
    pub b: Builder,
    copies: ValueMap<Copied>,
    components: Vec<Value>,
    ifs: Vec<Open>,
    loops: Vec<Open>,
}

impl<'a> Rewriter<'a> {
    pub fn new(old: &'a Func, optimize: bool) -> Self {
        let mut b = Builder::new(optimize, old.body.len() + old.body.len() / 2 + 16);
        if old.rounds_otherwise {
            b.leave_rounding_to_the_target();
        }
        Self {
            old,
            brackets: Brackets::new(old),
            b,
            copies: ValueMap::new(old, Copied::NotYet),
            components: Vec::new(),
            ifs: Vec::new(),
            loops: Vec::new(),
        }
    }

    /// The new function's counterpart of an old scalar.
    #[inline]
    pub fn get(&mut self, old: Value) -> Value {
        match self.copies[old] {
            Copied::Value(new) => new,
            Copied::Components(first) => self.components[first as usize],
            Copied::NotYet => {
                let new = match self.old.constant(old) {
                    Some(scalar) => self.b.scalar(scalar),
                    None => self.b.undef(self.old.width(old)),
                };
                self.set(old, new);
                new
            }
        }
    }

    #[inline]
    pub fn set(&mut self, old: Value, new: Value) {
        self.copies[old] = Copied::Value(new);
    }

    /// Replaces the vector `old` by scalars, and returns the first for `replace` to return.
    pub fn set_components(&mut self, old: Value, scalars: &[Value]) -> Value {
        self.copies[old] = Copied::Components(self.components.len() as u32);
        self.components.extend_from_slice(scalars);
        scalars[0]
    }

    /// Copies some positions of the old body. Constructs may stay open from one call to the next.
    pub fn copy(
        &mut self,
        positions: Range<usize>,
        replace: &mut impl FnMut(&mut Self, Value, &[Value]) -> Option<Value>,
    ) {
        let old = self.old;
        let mut args = SmallVec::<[Value; 16]>::new();
        for position in positions {
            let value = old.body[position];
            let inst = &old[value];
            self.b.line = inst.line;
            match inst.op {
                Op::Phi => {}
                Op::If => self.begin_if(position),
                Op::Else => self.begin_else(),
                Op::EndIf => self.end_if(),
                Op::Loop => self.begin_loop(position),
                Op::Break => self.copy_break(old.args(value)[0]),
                Op::EndLoop => self.end_loop(),
                _ if !self.b.is_reachable() => self.copies[value] = Copied::NotYet,
                op => {
                    if let Op::Extract(component) = op
                        && let Copied::Components(first) = self.copies[old.args(value)[0]]
                    {
                        self.set(value, self.components[first as usize + usize::from(component)]);
                        continue;
                    }
                    args.clear();
                    old.args(value).iter().for_each(|&arg| args.push(self.get(arg)));
                    self.b.exact = inst.exact;
                    self.copies[value] = Copied::NotYet;
                    let new = replace(self, value, &args).unwrap_or_else(|| self.b.emit(op, inst.ty, &args));
                    if matches!(self.copies[value], Copied::NotYet) {
                        self.set(value, new);
                    }
                }
            }
        }
    }

    fn variables_for(&mut self, bracket: usize) -> Vec<Var> {
        self.old.phis_after(bracket).iter().map(|&phi| self.b.variable(self.old.width(phi))).collect()
    }

    fn write_phis(&mut self, bracket: usize, vars: &[Var], operand: usize) {
        for (&phi, &var) in self.old.body[bracket + 1..].iter().zip(vars) {
            let value = self.get(self.old.args(phi)[operand]);
            self.b.write(var, value);
        }
    }

    fn read_phis(&mut self, bracket: usize, vars: &[Var]) {
        for (&phi, &var) in self.old.body[bracket + 1..].iter().zip(vars) {
            let value = self.b.read(var);
            self.set(phi, value);
        }
    }

    fn finish_construct(&mut self, open: &Open) {
        self.read_phis(open.end, &open.results);
        open.results.iter().for_each(|&var| self.b.retire(var));
    }

    fn begin_if(&mut self, start: usize) {
        let end = self.brackets.closing(self.brackets.closing(start));
        let results = self.variables_for(end);
        let condition = self.get(self.old.args(self.old.body[start])[0]);
        self.b.begin_if(condition);
        self.ifs.push(Open { start, end, header: Vec::new(), results, breaks_seen: 0 });
    }

    fn begin_else(&mut self) {
        let open = self.ifs.pop().expect("brackets match");
        self.write_phis(open.end, &open.results, 0);
        self.b.begin_else();
        self.ifs.push(open);
    }

    fn end_if(&mut self) {
        let open = self.ifs.pop().expect("brackets match");
        self.write_phis(open.end, &open.results, 1);
        self.b.end_if();
        self.finish_construct(&open);
    }

    fn begin_loop(&mut self, start: usize) {
        let end = self.brackets.closing(start);
        let (header, results) = (self.variables_for(start), self.variables_for(end));
        self.write_phis(start, &header, 0);
        self.b.begin_hinted_loop(self.old[self.old.body[start]].unroll);
        self.read_phis(start, &header);
        self.loops.push(Open { start, end, header, results, breaks_seen: 0 });
    }

    fn copy_break(&mut self, condition: Value) {
        let mut open = self.loops.pop().expect("a break is inside a loop");
        self.write_phis(open.end, &open.results, open.breaks_seen);
        let condition = self.get(condition);
        self.b.break_if(condition);
        open.breaks_seen += 1;
        self.loops.push(open);
    }

    fn end_loop(&mut self) {
        let open = self.loops.pop().expect("brackets match");
        self.write_phis(open.start, &open.header, 1);
        open.header.iter().for_each(|&var| self.b.retire(var));
        self.b.end_loop();
        self.finish_construct(&open);
    }
}
