//! 8 and 16-bit arithmetic in words. virglrenderer has no `PK2H` or `UP2H`, so halves are converted bit by bit.

use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W8, W16, W32};
use tepui_ir::derived::{exactly, with_float};
use tepui_ir::{Builder, Inst, Io, IoVariable, NumberKind, Op, Shader, Shape, Slot, Value};

/// Moves a half's exponent to a float's bias.
const REBIAS: u64 = (127 - 15) << 23;
const SMALLEST_NORMAL_HALF: u64 = REBIAS + (1 << 23);

pub fn arithmetic(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Value {
    let (from, word_width) = (b.width(args[0]), if matches!(width, W8 | W16) { W32 } else { width });
    let is_signed = matches!(op, IDiv | IRem | IAbs | IMin | IMax | IShr | ILt | IGe | IConvert | IToF);
    let reads_floats = op.reads_floats() && !matches!(op, FNeg | FAbs);
    let kind = if reads_floats {
        NumberKind::Float
    } else if is_signed {
        NumberKind::Sint
    } else {
        NumberKind::Uint
    };
    let mut words = [args[0]; 4];
    words.iter_mut().zip(args).for_each(|(word, &arg)| *word = widen(b, kind, arg));
    let result = match op {
        FNeg => b.alu_imm(Xor, words[0], 0x8000),
        FAbs => b.alu_imm(And, words[0], 0x7fff),
        UnpackHigh => b.alu_imm(UShr, words[0], width.bits().into()),
        Pack => {
            let high = b.alu_imm(Shl, words[1], from.bits().into());
            b.alu(Or, [words[0], high])
        }
        Shl | UShr | IShr => {
            let count = b.alu_imm(And, words[1], u64::from(width.bits()) - 1);
            b.alu(op, [words[0], count])
        }
        _ => super::wide(b, op, word_width, &words[..args.len()]),
    };
    let is_float = matches!(op, FConvert | UToF | IToF) || reads_floats && op.shape() == Shape::Same;
    if width == word_width { result } else { shorten(b, is_float, width, result) }
}

fn widen(b: &mut Builder, kind: NumberKind, x: Value) -> Value {
    let width = b.width(x);
    if !matches!(width, W8 | W16) {
        return x;
    }
    let word = b.convert(UConvert, W32, x);
    match kind {
        NumberKind::Uint => word,
        NumberKind::Float => exactly(b, |b| half_to_float(b, word)),
        NumberKind::Sint => {
            let spare = u64::from(32 - width.bits());
            let raised = b.alu_imm(Shl, word, spare);
            b.alu_imm(IShr, raised, spare)
        }
    }
}

fn shorten(b: &mut Builder, is_float: bool, width: Width, word: Value) -> Value {
    let bits = if is_float { exactly(b, |b| float_to_half(b, word)) } else { word };
    b.convert(UConvert, width, bits)
}

fn half_to_float(b: &mut Builder, half: Value) -> Value {
    let magnitude = b.alu_imm(And, half, 0x7fff);
    let (aligned, count) = (b.alu_imm(Shl, magnitude, 13), b.convert(UToF, W32, magnitude));
    let subnormal = with_float(b, FMul, count, 1.0 / f64::from(1 << 24));
    let args = [b.alu_imm(ULt, magnitude, 0x400), subnormal, b.alu_imm(IAdd, aligned, REBIAS)];
    let args = [b.alu_imm(ULt, magnitude, 0x7c00), b.alu(Select, args), b.alu_imm(Or, aligned, 0x7f80_0000)];
    let (unsigned, raised) = (b.alu(Select, args), b.alu_imm(Shl, half, 16));
    let sign = b.alu_imm(And, raised, 1 << 31);
    b.alu(Or, [unsigned, sign])
}

/// Rounds to nearest even.
fn float_to_half(b: &mut Builder, float: Value) -> Value {
    let magnitude = b.alu_imm(And, float, 0x7fff_ffff);
    let scaled = with_float(b, FMul, magnitude, f64::from(1 << 24));
    let rounded = b.alu(FRoundEven, [scaled]);
    let subnormal = b.convert(FToU, W32, rounded);

    let kept = b.alu_imm(UShr, magnitude, 13);
    let args = [b.alu_imm(And, kept, 1), b.alu_imm(IAdd, magnitude, 0xfffu64.wrapping_sub(REBIAS))];
    let nudged = b.alu(IAdd, args);
    let unbounded = b.alu_imm(UShr, nudged, 13);
    let args = [b.alu_imm(ULt, magnitude, SMALLEST_NORMAL_HALF), subnormal, b.alu_imm(UMin, unbounded, 0x7c00)];
    let args = [b.alu_imm(ULt, magnitude, 0x7f80_0001), b.alu(Select, args), b.u32(0x7e00)];
    let (unsigned, lowered) = (b.alu(Select, args), b.alu_imm(UShr, float, 16));
    let sign = b.alu_imm(And, lowered, 0x8000);
    b.alu(Or, [unsigned, sign])
}

/// A 16-bit input or output travels as the 32-bit number of the same value.
pub fn varying(b: &mut Builder, shader: &Shader, inst: Inst, args: &[Value]) -> Option<Value> {
    match inst.op {
        Op::LoadInput(io) | Op::LoadOutput(io) if inst.ty.width == W16 => {
            let variables = if matches!(inst.op, Op::LoadInput(_)) { &shader.inputs } else { &shader.outputs };
            let word = b.emit(inst.op, W32, args);
            Some(shorten(b, kind_at(variables, io) == NumberKind::Float, W16, word))
        }
        Op::StoreOutput(io) if b.width(args[2]) == W16 => {
            let word = widen(b, kind_at(&shader.outputs, io), args[2]);
            Some(b.emit(inst.op, inst.ty, &[args[0], args[1], word]))
        }
        _ => None,
    }
}

fn kind_at(variables: &[IoVariable], io: Io) -> NumberKind {
    let holds = |it: &&IoVariable| match (it.slot, io.slot) {
        (Slot::Location(first), Slot::Location(slot)) | (Slot::Patch(first), Slot::Patch(slot)) => {
            slot.wrapping_sub(first) < it.span && io.component.wrapping_sub(it.component) < it.components
        }
        _ => false,
    };
    variables.iter().find(holds).map_or(NumberKind::Uint, |it| it.kind)
}
