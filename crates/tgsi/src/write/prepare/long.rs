//! 64-bit integer arithmetic on pairs of words, as virglrenderer has none.

use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W32, W64};
use tepui_ir::derived::with_float;
use tepui_ir::{Builder, Value};

/// The low word and the high one.
type Pair = [Value; 2];

const WORD: f64 = (1u64 << 32) as f64;

/// `None` for what is not 64-bit integer arithmetic.
pub fn arithmetic(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    let from = b.width(args[0]);
    let pair = match op {
        FToU | FToI if width == W64 => from_float(b, op, args[0]),
        UConvert | IConvert if width == W64 => {
            let low = b.convert(op, W32, args[0]);
            [low, if op == IConvert { b.alu_imm(IShr, low, 31) } else { b.u32(0) }]
        }
        _ if from != W64 || op.reads_floats() || op == UnpackHigh => return None,
        UConvert | IConvert => return Some(b.convert(UConvert, W32, args[0])),
        UToF | IToF => return Some(to_float(b, op, width, args[0])),
        IEq | INe | ULt | UGe | ILt | IGe => {
            let (x, y) = (split(b, args[0]), split(b, args[1]));
            return Some(compare(b, op, x, y));
        }
        _ => same_width(b, op, args)?,
    };
    Some(b.alu(Pack, pair))
}

fn split(b: &mut Builder, x: Value) -> Pair {
    [b.convert(UConvert, W32, x), b.alu(UnpackHigh, [x])]
}

fn choose(b: &mut Builder, condition: Value, x: Pair, y: Pair) -> Pair {
    [0, 1].map(|half| b.alu(Select, [condition, x[half], y[half]]))
}

fn same_width(b: &mut Builder, op: AluOp, args: &[Value]) -> Option<Pair> {
    let (x, zero) = (split(b, args[0]), [b.u32(0); 2]);
    Some(match op {
        Not => x.map(|half| b.alu(Not, [half])),
        INeg => add(b, ISub, zero, x),
        IAbs => {
            let (is_negative, negated) = (b.alu_imm(ILt, x[1], 0), add(b, ISub, zero, x));
            choose(b, is_negative, negated, x)
        }
        Shl | UShr | IShr => shift(b, op, x, args[1]),
        _ => {
            let y = split(b, *args.get(1)?);
            match op {
                And | Or | Xor => [0, 1].map(|half| b.alu(op, [x[half], y[half]])),
                IAdd | ISub => add(b, op, x, y),
                IMin | UMin | IMax | UMax => {
                    let is_less = compare(b, if matches!(op, IMin | IMax) { ILt } else { ULt }, x, y);
                    if matches!(op, IMin | UMin) { choose(b, is_less, x, y) } else { choose(b, is_less, y, x) }
                }
                _ => return None,
            }
        }
    })
}

/// Or subtracts.
fn add(b: &mut Builder, op: AluOp, x: Pair, y: Pair) -> Pair {
    let [low, high] = [0, 1].map(|half| b.alu(op, [x[half], y[half]]));
    let wraps = b.alu(ULt, if op == IAdd { [low, x[0]] } else { [x[0], y[0]] });
    let carry = b.convert(UConvert, W32, wraps);
    [low, b.alu(op, [high, carry])]
}

fn compare(b: &mut Builder, op: AluOp, x: Pair, y: Pair) -> Value {
    let low_op = match op {
        ILt => ULt,
        IGe => UGe,
        unsigned => unsigned,
    };
    let args = [b.alu(IEq, [x[1], y[1]]), b.alu(low_op, [x[0], y[0]]), b.alu(op, [x[1], y[1]])];
    b.alu(Select, args)
}

fn shift(b: &mut Builder, op: AluOp, [low, high]: Pair, count: Value) -> Pair {
    // Bits leave `source` for `target`. Two steps take them 32 - count places, even for a count of 0.
    let (source, target, forward, back) = if op == Shl { (low, high, Shl, UShr) } else { (high, low, UShr, Shl) };
    let (first_step, rest) = (b.alu_imm(back, source, 1), b.alu(Not, [count]));
    let args = [b.alu(forward, [target, count]), b.alu(back, [first_step, rest])];
    let (near_target, shifted) = (b.alu(Or, args), b.alu(op, [source, count]));
    let fill = if op == IShr { b.alu_imm(IShr, high, 31) } else { b.u32(0) };
    let whole_word = b.alu_imm(And, count, 32);
    let is_far = b.alu_imm(INe, whole_word, 0);
    let [source, target] = choose(b, is_far, [fill, shifted], [shifted, near_target]);
    if op == Shl { [source, target] } else { [target, source] }
}

fn to_float(b: &mut Builder, op: AluOp, width: Width, x: Value) -> Value {
    let [mut low, high] = split(b, x);
    if width == W32 {
        // Bits that a double would round away are kept as one sticky bit, so that the result is rounded once.
        let centred = b.alu_imm(IAdd, high, if op == IToF { 1 << 20 } else { 0 });
        let (is_large, tail) = (b.alu_imm(UGe, centred, 1 << 21), b.alu_imm(And, low, 0x7ff));
        let carried = b.alu_imm(IAdd, tail, 0x7ff);
        let marked = b.alu(Or, [low, carried]);
        let sticky = b.alu_imm(And, marked, !0x7ff);
        low = b.alu(Select, [is_large, sticky, low]);
    }
    let (high, low) = (b.convert(op, W64, high), b.convert(UToF, W64, low));
    let scaled = with_float(b, FMul, high, WORD);
    let sum = b.alu(FAdd, [scaled, low]);
    b.convert(FConvert, width, sum)
}

fn from_float(b: &mut Builder, op: AluOp, x: Value) -> Pair {
    let double = b.convert(FConvert, W64, x);
    let whole = b.alu(FTrunc, [double]);
    let scaled = with_float(b, FMul, whole, 1.0 / WORD);
    let high = b.alu(FFloor, [scaled]);
    let taken = with_float(b, FMul, high, -WORD);
    let low = b.alu(FAdd, [whole, taken]);
    [b.convert(FToU, W32, low), b.convert(op, W32, high)]
}
