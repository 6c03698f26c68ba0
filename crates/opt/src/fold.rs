//! The main rewrite. Besides what the builder folds and numbers anew, it uses what is known of ranges, bits and
//! conditions, divides by constants, reads constant data, and reuses what was loaded or stored before. Leaves dead code.

use crate::clamps::simplify_clamp;
use crate::divide::divide_by_constant;
use crate::known::{Known, known_bits};
use crate::memory::{Remembered, normalize_offset};
use alloc::vec::Vec;
use smallvec::SmallVec;
use tepui_ir::{AluOp, Motion, Op, Rewriter, Shader, Space, Value, ValueMap};

pub(crate) fn fold(shader: &mut Shader) -> bool {
    let (old, known) = (&shader.func, known_bits(shader));
    let mut rewriter = Rewriter::new(old, true);
    let mut remembered = Remembered::new(old);
    let mut assumed = Assumed::default();
    let mut start = 0;
    while start < old.body.len() {
        let is_structure = |&value: &Value| old[value].op.motion() == Motion::Structure;
        let end = old.body[start..].iter().position(is_structure).map_or(old.body.len(), |length| start + length + 1);
        rewriter.copy(start..end, &mut |rewriter, value, args| match old[value].op {
            Op::Alu(op) if op.reads_floats() => simplify_clamp(&mut rewriter.b, op, args),
            Op::Alu(op) => use_ranges(rewriter, &known, op, value, args),
            Op::System(_) if known[value].max == 0 => Some(rewriter.b.constant(old.width(value), 0)),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => Some(access(rewriter, shader, &mut remembered, value, args)),
            _ => remembered.visit(rewriter, value, args),
        });
        remembered.pass_bracket(&rewriter, end - 1);
        assumed.pass_bracket(&mut rewriter, old.body[end - 1]);
        start = end;
    }
    shader.func = rewriter.b.finish();
    true
}

/// The conditions whose value follows from where the rewriter is.
#[derive(Default)]
struct Assumed {
    /// Each old condition and its real copy.
    conditions: Vec<(Value, Value)>,
    /// For each open construct, the length of `conditions` outside it, and the instruction that opened it.
    open: Vec<(usize, Value)>,
}

impl Assumed {
    fn pass_bracket(&mut self, rewriter: &mut Rewriter, bracket: Value) {
        let op = rewriter.old[bracket].op;
        let mut tested = bracket;
        if let Some((outside, opener)) = self.open.pop_if(|_| matches!(op, Op::Else | Op::EndIf | Op::EndLoop)) {
            self.conditions.drain(outside..).rev().for_each(|(old, new)| rewriter.set(old, new));
            tested = opener;
        }
        if matches!(op, Op::If | Op::Else | Op::Loop) {
            self.open.push((self.conditions.len(), tested));
        }
        if matches!(op, Op::If | Op::Else | Op::Break) {
            let (condition, truth) = (rewriter.old.args(tested)[0], rewriter.b.bool(op == Op::If));
            if rewriter.old.constant(condition).is_none() {
                self.conditions.push((condition, rewriter.get(condition)));
                rewriter.set(condition, truth);
            }
        }
    }
}

fn access(
    rewriter: &mut Rewriter,
    shader: &Shader,
    remembered: &mut Remembered,
    value: Value,
    args: &[Value],
) -> Value {
    let (inst, mut args) = (rewriter.old[value], SmallVec::<[Value; 6]>::from_slice(args));
    args[1] = normalize_offset(&mut rewriter.b, args[1]);
    let known = match inst.op {
        Op::Load(access) if access.space == Space::Constant => {
            read_constant(rewriter, &shader.constant_data, value, args[1])
        }
        _ => remembered.visit(rewriter, value, &args),
    };
    known.unwrap_or_else(|| rewriter.b.emit(inst.op, inst.ty, &args))
}

fn read_constant(rewriter: &mut Rewriter, data: &[u8], load: Value, offset: Value) -> Option<Value> {
    let (ty, offset) = (rewriter.old[load].ty, rewriter.b.func().constant(offset)?.bits as usize);
    let size = ty.width.bytes() as usize;
    let bytes = data.get(offset..)?.get(..size * usize::from(ty.components))?;
    let numbers = bytes.chunks(size).map(|bytes| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    let components: SmallVec<[Value; 4]> = numbers.map(|bits| rewriter.b.constant(ty.width, bits)).collect();
    Some(rewriter.set_components(load, &components))
}

#[inline]
fn use_ranges(
    rewriter: &mut Rewriter,
    known: &ValueMap<Known>,
    op: AluOp,
    value: Value,
    args: &[Value],
) -> Option<Value> {
    use AluOp::*;
    let (old, b) = (rewriter.old, &mut rewriter.b);
    let (width, from, last) = (old.width(value), b.width(args[0]), args.len() - 1);
    if known[value].max == 0 {
        return Some(b.constant(width, 0));
    }
    let [x, y] = [0, last].map(|operand| known[old.args(value)[operand]]);
    let [first, second] = [0, last].map(|operand| b.func().constant(args[operand]));
    let is_small = x.is_non_negative(from) && (y.is_non_negative(from) || op == IShr);
    let plain = if is_small { unsigned_form(op) } else { op };
    let (least_x, least_y) = (first.map_or(0, |scalar| scalar.bits), second.map_or(0, |scalar| scalar.bits));
    Some(match plain {
        And if x.possible & !least_y == 0 => args[0],
        // Sums are what addresses are compared by.
        Or | Xor if second.is_some() && x.possible & y.possible == 0 && width.bits() >= 32 => {
            b.alu_at(IAdd, width, args)
        }
        UMin | UMod if x.max < least_y => args[0],
        UMin if x.max == least_y => args[0],
        UMax if y.max == 0 => args[0],
        IAbs if is_small => args[0],
        ULt | UGe if x.max < least_y => b.bool(plain == ULt),
        ULt | UGe if least_x >= y.max => b.bool(plain == UGe),
        IEq | INe if least_y > x.max || least_y & !x.possible != 0 => b.bool(op == INe),
        UDiv | UMod | IDiv | IRem if least_y != 0 => divide_by_constant(b, plain, args[0], x.max, second?),
        UDiv | UMod | UShr | UConvert if plain != op => b.alu_at(plain, width, args),
        _ => return None,
    })
}

/// The op that does the same for operands that are not negative.
fn unsigned_form(op: AluOp) -> AluOp {
    use AluOp::*;
    match op {
        IDiv => UDiv,
        IRem => UMod,
        IShr => UShr,
        IMin => UMin,
        IMax => UMax,
        ILt => ULt,
        IGe => UGe,
        IConvert => UConvert,
        _ => op,
    }
}
