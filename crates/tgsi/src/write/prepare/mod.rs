//! Rewrites a shader until it has only what TGSI and virglrenderer have: arithmetic on words and doubles, memory in
//! words, and no helpers made by `Demote`. Values of other widths remain, but are only selected, packed and unpacked,
//! cut from words, and extended to words with zeros. Simplifying would undo that, so the builder does not.

mod long;
mod memory;
mod narrow;

use super::Expand;
use crate::error::Outcome;
use alloc::vec::Vec;
use tepui_ir::Width::{W1, W8, W16, W32, W64};
use tepui_ir::*;

pub fn prepare(shader: &Shader, expand: Expand) -> Outcome<Shader> {
    let mut shader = shader.clone();
    shader.func = rewrite(&shader.func, false, |r, old, args| match r.old[old] {
        Inst { op: Op::Alu(op), ty, .. } if is_missing(op, ty.width, r.b.width(args[0])) => {
            expand(&mut r.b, op, ty.width, args)
        }
        _ => None,
    });
    postpone_demotes(&mut shader.func);
    let constants = LocalId(shader.locals.len() as u16);
    let mut rewriter = Rewriter::new(&shader.func, false);
    let constant_bytes = memory::copy_constants(&mut rewriter.b, &shader, constants);
    let mut outcome = Ok(());
    rewriter.copy(0..shader.func.body.len(), &mut |r, old, args| {
        let inst = r.old[old];
        match inst.op {
            Op::Alu(op) => arithmetic(&mut r.b, op, inst.ty.width, args),
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                memory::access(r, shader.stage, old, args, constants).map_err(|problem| outcome = Err(problem)).ok()
            }
            Op::System(SystemValue::LocalInvocationIndex) => {
                Some(invocation_index(&mut r.b, shader.modes.workgroup_size))
            }
            _ => narrow::varying(&mut r.b, &shader, inst, args),
        }
    });
    shader.func = rewriter.b.finish();
    shader.locals.extend(constant_bytes);
    outcome.map(|()| shader)
}

/// The ops that are left to [`Expand`].
fn is_missing(op: AluOp, width: Width, from: Width) -> bool {
    use AluOp::*;
    match op {
        UMulHigh | IMulHigh => width != W32,
        // virglrenderer takes DSQRT in single precision.
        IMul | UDiv | UMod | IDiv | IRem | FSqrt | FLerp => width == W64,
        FConvert | UToF | IToF => (from, width) == (W64, W16),
        FConvertRtz => true,
        _ => false,
    }
}

fn arithmetic(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Option<Value> {
    let is_narrow = |width| matches!(width, W8 | W16);
    if op == AluOp::Select {
        None
    } else if is_narrow(width) || is_narrow(b.width(args[0])) {
        Some(narrow::arithmetic(b, op, width, args))
    } else {
        Some(wide(b, op, width, args))
    }
}

/// Any arithmetic on booleans, words and 64-bit values.
fn wide(b: &mut Builder, op: AluOp, width: Width, args: &[Value]) -> Value {
    match (op, args) {
        (AluOp::FSat, &[x]) if width == W64 => {
            let raised = derived::with_float(b, AluOp::FMax, x, 0.0);
            derived::with_float(b, AluOp::FMin, raised, 1.0)
        }
        // GLSL leaves the remainder of negative numbers undefined.
        (AluOp::IRem, &[x, y]) => {
            let quotient = b.alu(AluOp::IDiv, [x, y]);
            let product = b.alu(AluOp::IMul, [quotient, y]);
            b.alu(AluOp::ISub, [x, product])
        }
        (AluOp::UConvert | AluOp::IConvert | AluOp::FConvert, &[x]) if b.width(x) == width => x,
        _ => long::arithmetic(b, op, width, args).unwrap_or_else(|| b.alu_at(op, width, args)),
    }
}

fn invocation_index(b: &mut Builder, size: [u32; 3]) -> Value {
    let mut index = b.emit(Op::System(SystemValue::LocalInvocationId(0)), W32, &[]);
    for axis in (1..3).filter(|&axis| size[axis] > 1) {
        let id = b.emit(Op::System(SystemValue::LocalInvocationId(axis as u8)), W32, &[]);
        let scaled = b.alu_imm(AluOp::IMul, id, size[..axis].iter().product::<u32>().into());
        index = b.alu(AluOp::IAdd, [index, scaled]);
    }
    index
}

/// A demoted invocation runs on without its stores, and ends last. If no neighbour needs it, it ends at once.
fn postpone_demotes(func: &mut Func) {
    let demotes: Vec<Value> = func.body.iter().copied().filter(|&value| func[value].op == Op::Demote).collect();
    let mut later = func.body.iter().map(|&value| func[value].op).skip_while(|op| !matches!(op, Op::Demote | Op::Loop));
    if demotes.is_empty() || !later.any(|op| op.motion() == Motion::Convergent) {
        return demotes.into_iter().for_each(|value| func[value].op = Op::Terminate);
    }
    let mut rewriter = Rewriter::new(func, false);
    let (demoted, no) = (rewriter.b.variable(W1), rewriter.b.bool(false));
    rewriter.b.write(demoted, no);
    rewriter.copy(0..func.body.len(), &mut |Rewriter { b, .. }, old, args| {
        let Inst { op, ty, .. } = func[old];
        match op {
            Op::Demote => {
                let args = [b.read(demoted), args[0]];
                let either = b.alu(AluOp::Or, args);
                b.write(demoted, either);
                Some(either)
            }
            Op::System(SystemValue::IsHelper) => {
                let args = [b.read(demoted), b.emit(op, ty, &[])];
                Some(b.alu(AluOp::Or, args))
            }
            Op::Store(Access { space: Space::Local(_), .. }) => None,
            Op::Store(_) | Op::Atomic(..) | Op::ImageStore(_) | Op::ImageAtomic(..) => {
                Some(unless(b, demoted, op, ty, args))
            }
            _ => None,
        }
    });
    let ends = rewriter.b.read(demoted);
    rewriter.b.effect(Op::Terminate, &[ends]);
    *func = rewriter.b.finish();
}

fn unless(b: &mut Builder, flag: Var, op: Op, ty: Type, args: &[Value]) -> Value {
    let (result, is_set) = (b.variable(ty.width), b.read(flag));
    let is_clear = b.alu(AluOp::Not, [is_set]);
    b.if_then(is_clear, |b| {
        let value = b.emit(op, ty, args);
        if ty != Type::VOID {
            b.write(result, value);
        }
    });
    b.read(result)
}
