//! Conditions. Flags are a cache: a condition that is not in one is compared again, or read from its register.

use super::Selector;
use super::arithmetic::result_type;
use super::emit::{Emitted, Lanes};
use super::uses::{Takes, is_compound};
use super::val::{HALF, Home, Val};
use tepui_ir::AluOp::{self, *};
use tepui_ir::{Op, Value, Width};
use tepui_isa::{Class, CondMod, Dst, Flag, Inst, Opcode, Predicate, Reg, Type};

/// The pixels that are neither helpers nor discarded, in the fragment shaders that need to know.
pub const LIVE_PIXELS: Flag = Flag(2);

#[derive(Clone, Copy, Default)]
struct Entry {
    /// A condition, and whether the flag has its opposite.
    holds: Option<(Value, bool)>,
    /// How many instructions there were after the last one that used it.
    touched: usize,
}

#[derive(Default)]
pub struct Flags {
    entries: [Entry; 4],
    pub keeps_live_pixels: bool,
    /// Whether that flag is set for the pixels that are *not* live. Float comparisons have no opposites, so this is
    /// chosen to suit them.
    pub marks_dead_pixels: bool,
}

impl Flags {
    pub fn live(&self) -> Predicate {
        when(self.marks_dead_pixels)
    }

    pub fn forget(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.holds = None);
    }
}

/// The lanes to compare in, and the flag to set.
#[derive(Clone, Copy)]
struct Test {
    lanes: Lanes,
    flag: Flag,
    /// Only these lanes of the flag change.
    only: Option<Predicate>,
}

fn relation(op: AluOp) -> CondMod {
    match op {
        IEq | FEq => CondMod::Eq,
        ILt | ULt | FLt => CondMod::Lt,
        IGe | UGe | FGe => CondMod::Ge,
        _ => CondMod::Ne,
    }
}

fn opposite(cond: CondMod) -> CondMod {
    match cond {
        CondMod::Eq => CondMod::Ne,
        CondMod::Lt => CondMod::Ge,
        CondMod::Ge => CondMod::Lt,
        _ => CondMod::Eq,
    }
}

fn mirrored(cond: CondMod) -> CondMod {
    match cond {
        CondMod::Lt => CondMod::Gt,
        CondMod::Ge => CondMod::Le,
        symmetric => symmetric,
    }
}

pub fn when(is_clear: bool) -> Predicate {
    if is_clear { Predicate::CLEAR } else { Predicate::SET }
}

impl Selector<'_> {
    /// The bits of `flag` that the lanes use, as a scalar.
    pub fn flag_bits(&self, flag: Flag) -> Val {
        let ty = if self.simd > HALF { Type::UD } else { Type::UW };
        Val::new(Home::Architecture(Reg::Flag(flag.0 / 2)), ty, 0).field(u32::from(flag.0 % 2) * 2, ty)
    }

    /// The flag that has lain unused for longest. 32 lanes take two.
    pub fn spare_flag(&mut self) -> Flag {
        let is_usable = |&index: &u8| {
            let index = if self.simd > HALF { index | 1 } else { index };
            !self.flags.keeps_live_pixels || index != LIVE_PIXELS.0 + u8::from(self.simd > HALF)
        };
        let candidates = (0..4).step_by(self.simd.div_ceil(HALF).into()).filter(is_usable);
        let index = candidates.min_by_key(|&index| self.flags.entries[usize::from(index)].touched).unwrap_or(0);
        self.flags.entries[usize::from(index)].holds = None;
        Flag(index)
    }

    /// Notes that the next instruction uses `flag`.
    pub fn touch(&mut self, flag: Flag) {
        self.flags.entries[usize::from(flag.0)].touched = self.code.insts.len() + usize::from(self.simd.div_ceil(HALF));
    }

    /// `value` without its `not`s, and whether there was an odd number.
    fn strip_nots(&self, mut value: Value) -> (Value, bool) {
        let mut inverted = false;
        while let Some((Not, args)) = self.func.alu(value) {
            (value, inverted) = (args[0], !inverted);
        }
        (value, inverted)
    }

    /// The predicate, for the next instruction, of the lanes where `value` holds, or where it does not.
    pub fn condition(&mut self, value: Value, invert: bool) -> (Flag, Predicate) {
        let (value, stripped) = self.strip_nots(value);
        let held =
            |(index, entry): (u8, &Entry)| entry.holds.filter(|held| held.0 == value).map(|held| (Flag(index), held.1));
        let (flag, is_opposite) = (0..).zip(&self.flags.entries).find_map(held).unwrap_or_else(|| {
            // A uniform condition sets every bit, so that scalars can go by the first.
            let lanes = if self.is_divergent(value) { self.all_lanes() } else { Lanes::unmasked(self.simd) };
            let flag = self.spare_flag();
            let is_opposite = self.test(value, Test { lanes, flag, only: None });
            self.flags.entries[usize::from(flag.0)].holds = Some((value, is_opposite));
            (flag, is_opposite)
        });
        self.touch(flag);
        (flag, when(is_opposite ^ stripped ^ invert))
    }

    fn deferred(&self, value: Value) -> Option<(AluOp, Value, Value)> {
        let (op, args) = self.func.alu(value).filter(|_| self.val(value).home == Home::Deferred)?;
        Some((op, args[0], *args.get(1)?))
    }

    /// Whether one instruction can set a flag to the opposite of `value`, which is not compound. Not so with NaN.
    fn has_opposite(&self, value: Value) -> bool {
        !matches!(self.deferred(value), Some((FLt | FGe, ..)))
    }

    /// Sets a flag to `value` or to its opposite, and says which.
    fn test(&mut self, value: Value, test: Test) -> bool {
        let (value, stripped) = self.strip_nots(value);
        let Some((op @ (And | Or), a, b)) = self.deferred(value) else {
            self.test_simple(value, false, test);
            return stripped;
        };
        let (a, b) = if is_compound(self.func, b) && !is_compound(self.func, a) { (b, a) } else { (a, b) };
        let (last, last_stripped) = self.strip_nots(b);
        let (first, first_stripped) = self.strip_nots(a);
        let mut is_opposite = last_stripped;
        if !is_compound(self.func, first) && self.has_opposite(first) {
            self.test_simple(first, first_stripped ^ is_opposite, test);
        } else if self.test(a, test) != is_opposite {
            if self.has_opposite(last) {
                is_opposite = !is_opposite;
            } else {
                self.emit(Opcode::Not, self.flag_bits(test.flag), &[self.flag_bits(test.flag)]);
            }
        }
        // Only the lanes that the first operand leaves undecided compare the second.
        let only = Some(when((op == Or) ^ is_opposite));
        self.test_simple(last, last_stripped ^ is_opposite, Test { only, ..test });
        is_opposite ^ stripped
    }

    fn test_simple(&mut self, value: Value, invert: bool, test: Test) {
        let (cond, [a, b]) = match self.deferred(value) {
            Some((op, x, _)) => {
                let cond = if invert { opposite(relation(op)) } else { relation(op) };
                if test.only.is_none() && self.set_flag_at_writer(value, x, cond, test) {
                    return;
                }
                self.comparison(value, op, cond)
            }
            None => {
                let val = self.val(value);
                let (val, invert) = if val.inverts { (val.inverted(), !invert) } else { (val, invert) };
                if test.only.is_none() && self.set_flag_by(value, if invert { CondMod::Eq } else { CondMod::Ne }, test)
                {
                    return;
                }
                (if invert { CondMod::Eq } else { CondMod::Ne }, [self.in_register(val), Val::imm(val.ty, 0)])
            }
        };
        self.touch(test.flag);
        self.emit_for(test.lanes, Opcode::Cmp, Val::null(result_type(a.ty)), &[a, b])
            .with(|inst| Inst { predicate: test.only, ..inst.with_cond(cond, test.flag) });
    }

    /// Whether `value` is a comparison that can only be made as it stands.
    pub fn is_ordering_of_floats(&self, value: Value) -> bool {
        let (simple, stripped) = self.strip_nots(value);
        !stripped && matches!(self.func.alu(simple), Some((FLt | FGe, _)))
    }

    /// Takes the lanes where `value` holds, or where it does not, from the live pixels.
    pub fn kill_where(&mut self, value: Value, invert: bool) {
        let (simple, stripped) = self.strip_nots(value);
        let (invert, marks_dead) = (invert ^ stripped, self.flags.marks_dead_pixels);
        let test = Test { lanes: self.all_lanes(), flag: LIVE_PIXELS, only: Some(self.flags.live()) };
        let is_opposite = invert == marks_dead;
        match self.deferred(simple) {
            Some((op, a, b)) if op == if invert { And } else { Or } => {
                [a, b].into_iter().for_each(|it| self.kill_where(it, invert))
            }
            Some((And | Or, ..)) => self.kill_through_register(simple, invert, test),
            _ if is_opposite && !self.has_opposite(simple) => self.kill_through_register(simple, invert, test),
            _ => self.test_simple(simple, is_opposite, test),
        }
    }

    /// An instruction has one flag, for its predicate and its condition alike.
    fn kill_through_register(&mut self, value: Value, invert: bool, test: Test) {
        let (zero, lives) = (self.in_register(Val::word(0)), self.per_lane(Type::UW, 2));
        let (flag, predicate) = self.condition(value, invert);
        self.emit(Opcode::Sel, lives, &[zero, Val::word(1)]).with(|inst| inst.predicated(predicate, flag));
        let cond = if self.flags.marks_dead_pixels { CondMod::Eq } else { CondMod::Ne };
        self.emit(Opcode::Cmp, Val::null(Type::UW), &[lives, Val::word(0)])
            .with(|inst| Inst { predicate: test.only, ..inst.with_cond(cond, test.flag) });
    }

    fn comparison(&mut self, value: Value, op: AluOp, cond: CondMod) -> (CondMod, [Val; 2]) {
        let [a, b] = self.operands(value, op);
        let (cond, a, b) = if a.is_imm() { (mirrored(cond), b, a) } else { (cond, a, b) };
        (cond, [self.in_register(a), self.as_second(b)])
    }

    /// Lets the instruction that computed `x` make the comparison `value`, if that is with zero.
    fn set_flag_at_writer(&mut self, value: Value, x: Value, cond: CondMod, test: Test) -> bool {
        let Some((op, &[a, b])) = self.func.alu(value) else { return false };
        let is_zero = |arg| self.val(arg).bits() == Some(0);
        let (x, cond) = match (is_zero(a), is_zero(b)) {
            (false, true) => (x, cond),
            (true, false) => (b, mirrored(cond)),
            _ => return false,
        };
        let (width, is_only_use) = (self.func.width(x), self.uses[x].count == 1 && self.uses[value].count == 1);
        let suits = self.writers(x).is_some_and(|writers| {
            let inst = &writers[0].inst;
            inst.dst.ty.size() == width.bytes()
                && inst.dst.ty.is_float() == op.reads_floats()
                && (op.reads_floats() || matches!(op, IEq | INe))
        });
        let done = suits && self.set_flag_by(x, cond, test);
        // A `terminate` may ask for its condition twice.
        let asks_once = self.func[self.func.body[self.position]].op != Op::Terminate;
        let is_last_use = is_only_use && self.uses[value].last as usize == self.position && asks_once;
        if let Some(writers) =
            self.writers(x).filter(|writers| done && is_last_use && writers[0].inst.op.class() != Class::Ternary)
        {
            for mir in writers {
                (mir.inst.dst, mir.dst) = (Dst::null(mir.inst.dst.ty), None);
            }
        }
        done
    }

    /// Adds a comparison with zero to the instruction that wrote `value`, if the flag has been unused since.
    fn set_flag_by(&mut self, value: Value, cond: CondMod, test: Test) -> bool {
        let since = self.block_start.max(self.flags.entries[usize::from(test.flag.0)].touched);
        let is_free = self.selected[value].writer >= Some(since as u32) && test.lanes.masked;
        let can_compare = |inst: &Inst| {
            let is_exact = match inst.op {
                Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Shr | Opcode::Asr => true,
                Opcode::Add | Opcode::Mul | Opcode::Mad | Opcode::Rndd | Opcode::Rndz | Opcode::Frc => {
                    inst.dst.ty.is_float()
                }
                _ => false,
            };
            is_exact && inst.cond.is_none() && !inst.saturate && !inst.no_mask && inst.dst.stride == 1
        };
        let Some(writers) = self.writers(value).filter(|writers| is_free && can_compare(&writers[0].inst)) else {
            return false;
        };
        Emitted(writers).with(|inst| inst.with_cond(cond, test.flag));
        true
    }

    /// A comparison writes all ones or zeros, as wide as its operands.
    pub fn compare_into_register(&mut self, value: Value, op: AluOp) -> Val {
        if self.func.width(self.func.args(value)[0]) == Width::W1 {
            let [a, b] = [0, 1].map(|index| self.read(self.func.args(value)[index], Type::D, Takes::STRIDE));
            return self.binary(value, Xor, if op == IEq { a.inverted() } else { a }, b);
        }
        let (cond, sources) = self.comparison(value, op, relation(op));
        let (ty, flag) = (result_type(sources[0].ty), self.spare_flag());
        let dst = self.fresh(self.is_uniform(value), ty, ty.size() as u8);
        self.touch(flag);
        self.emit(Opcode::Cmp, dst, &sources).with(|inst| inst.with_cond(cond, flag));
        if self.is_divergent(value) {
            self.flags.entries[usize::from(flag.0)].holds = Some((value, false));
        }
        dst.typed(Type::int(ty.size().min(4), true))
    }
}
