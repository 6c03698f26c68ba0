//! Expansions and divisions by constants, against the ops' definitions.

mod common;

use common::{Buffers, edge_or_random};
use fastrand::Rng;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W1, W8, W16, W32, W64};
use tepui_ir::interpreter::Bytes;
use tepui_ir::{FloatControls, Scalar, Shader, Shape, rewrite, verify};
use tepui_opt::{Options, expand, is_narrowed_directly, narrow_to_32_bits, needs_expanding, optimize};

const CASES: usize = 1024;

/// Each invocation loads `%x0` to `%x2` from its 32 bytes, runs `code`, and stores `%result` after them.
fn shader(from: Width, code: &str) -> Shader {
    let load =
        |n| format!("%a{n}:32 = iadd %a, {}\n%x{n}:{} = load[storage[0] align=8] 0, %a{n}\n", 8 * n, from.bits());
    let text = format!(
        "shader compute\nresource 0 \"\" storage_buffer\n%i:32 = system[local_invocation_index]\n%a:32 = shl %i, 5\n\
         {}{code}\n%to:32 = iadd %a, 24\nstore[storage[0] align=8] 0, %to, %result",
        (0..3).map(load).collect::<String>()
    );
    text.parse().unwrap()
}

fn results(shader: &Shader, cases: &[[Scalar; 3]], width: Width) -> Vec<Option<Scalar>> {
    let bytes = cases.iter().flat_map(|case| [case[0].bits, case[1].bits, case[2].bits, 0]).flat_map(u64::to_le_bytes);
    let after = Buffers(vec![Bytes(bytes.map(Some).collect())]).after(shader, cases.len() as u32).unwrap();
    let number = |case: &[Option<u8>]| case[24..].iter().try_rfold(0, |bits, &byte| Some(bits << 8 | u64::from(byte?)));
    after.0[0].0.chunks(32).map(|case| number(case).map(|bits| Scalar::new(width, bits))).collect()
}

fn agrees(op: AluOp, operands: &[Scalar], expected: Scalar, found: Option<Scalar>) -> bool {
    let is_tame = |x: &Scalar| (1.0 / 64.0..64.0).contains(&x.float().abs());
    let places = found.map_or(u64::MAX, |found| found.bits.abs_diff(expected.bits));
    let gives_floats = op.reads_floats() && !matches!(op, FToU | FToI);
    match op {
        UDiv | UMod | IDiv | IRem if operands[1].bits == 0 => true,
        _ if gives_floats && op != FLerp && expected.float().is_nan() => {
            found.is_some_and(|found| found.float().is_nan())
        }
        FDiv if expected.width < W64 => places <= 2 || !operands.iter().all(is_tame),
        FDiv | FRcp => places <= 1,
        // The definition rounds twice.
        FRsq => places <= 2,
        FLerp => {
            !operands.iter().all(is_tame)
                || (found.unwrap().float() - expected.float()).abs() <= 4096.0 * epsilon(expected.width)
        }
        _ => places == 0,
    }
}

fn epsilon(width: Width) -> f64 {
    Scalar::new(width, Scalar::from_float(width, 1.0).bits + 1).float() - 1.0
}

/// Each op at each pair of widths that it can have, as a shader.
fn every_op() -> impl Iterator<Item = (AluOp, Width, Width, Shader)> {
    let widths = [W8, W16, W32, W64];
    let forms =
        AluOp::ALL.iter().flat_map(move |&op| widths.map(|from| [W1, W8, W16, W32, W64].map(|to| (op, from, to))));
    forms.flatten().filter_map(|(op, from, width)| {
        let second = if op.shape() == Shape::Shift { "%count" } else { "%x1" };
        let operands = ["%x0", second, "%x2", "%x2"][..op.arity()].join(", ");
        let count = "%count:32 = load[storage[0] align=8] 0, %a1";
        let result = format!("%exact:{} = {} {operands}", width.bits(), op.name());
        let shader = shader(from, &format!("{count}\n{result}\n%result:64 = {}", widened(width)));
        verify(&shader).is_ok().then_some((op, from, width, shader))
    })
}

fn widened(width: Width) -> &'static str {
    if width == W64 { "or %exact, 0:64" } else { "uconvert %exact" }
}

/// Edge cases, and operands so near each other, or the product, that most bits cancel.
fn cases(rng: &mut Rng, op: AluOp, from: Width) -> Vec<[Scalar; 3]> {
    let case = |index| {
        let mut case = [(); 3].map(|()| edge_or_random(rng, from));
        let near = if op == FFma { FMul.eval(from, &case[..2]) } else { case[0] };
        if index % 4 == 0 && op.arity() > 1 {
            case[op.arity().min(3) - 1] =
                Scalar::new(from, near.bits ^ near.sign_bit() ^ rng.u64(..) >> rng.u32(6..64));
        }
        case
    };
    (0..CASES).map(case).collect()
}

#[test]
fn arithmetic_without_64_bit_types_is_exact() {
    let (mut rng, mut checked) = (Rng::with_seed(4), 0);
    for (op, from, width, mut shader) in every_op().filter(|form| is_narrowed_directly(form.0, form.2, form.1)) {
        narrow_to_32_bits(&mut shader.func, &FloatControls::default(), checked % 2 == 0);
        verify(&shader).unwrap();
        let func = &shader.func;
        let mut wide = func.body.iter().filter_map(|&value| func.alu(value).filter(|_| func.width(value) == W64));
        assert!(wide.all(|(op, _)| matches!(op, Pack | UConvert)), "{shader}");

        let cases = cases(&mut rng, op, from);
        for (case, found) in cases.iter().zip(results(&shader, &cases, width)) {
            let (operands, expected) = (&case[..op.arity()], op.eval(width, &case[..op.arity()]));
            let is_right = found == Some(expected) || !is_number(op, expected) && agrees(op, operands, expected, found);
            let is_undefined = matches!(op, UDiv | UMod | IDiv | IRem) && case[1].bits == 0;
            assert!(is_right || is_undefined, "{op:?} of {operands:x?} is {expected:x?}, not {found:x?}");
        }
        checked += 1;
    }
    assert!(checked > 60);
}

fn is_number(op: AluOp, result: Scalar) -> bool {
    !op.reads_floats() || op.shape() == Shape::Compare || matches!(op, FToU | FToI) || !result.float().is_nan()
}

#[test]
fn doubles_in_software_obey_the_float_controls() {
    let run = |op: &str, x: f64, y: f64, floats: FloatControls| {
        let mut shader = shader(W64, &format!("%result:64 = {op} %x0, %x1"));
        narrow_to_32_bits(&mut shader.func, &floats, true);
        results(&shader, &[[x, y, y].map(|it| Scalar::from_float(W64, it))], W64)[0].unwrap().float()
    };
    let toward_zero = FloatControls { round_toward_zero: [true; 3], ..FloatControls::default() };
    assert_eq!(run("fadd", 1.0, -1e-30, toward_zero), 1f64.next_down());
    assert_eq!(run("fmul", -1e300, 1e300, toward_zero), f64::MIN);
    let flushing = FloatControls { flush_denormals: [true; 3], ..FloatControls::default() };
    assert_eq!(run("fmul", f64::MIN_POSITIVE, 0.5, flushing), 0.0);
    assert_eq!(run("fmul", f64::MIN_POSITIVE / 2.0, 1e300, flushing), 0.0);
}

#[test]
fn expansions_agree_with_their_ops() {
    let (mut rng, mut checked) = (Rng::with_seed(2), 0);
    for (op, from, width, mut shader) in every_op().filter(|form| needs_expanding(form.0, form.2, form.1)) {
        let old = &shader.func;
        shader.func = rewrite(old, true, |rewriter, value, args| {
            expand(&mut rewriter.b, old.alu(value)?.0, old.width(value), args)
        });
        verify(&shader).unwrap();
        let func = &shader.func;
        let lacking = |&value: &_| {
            func.alu(value).is_some_and(|(op, args)| needs_expanding(op, func.width(value), func.width(args[0])))
        };
        assert!(!func.body.iter().any(lacking), "{shader}");

        let cases: Vec<[Scalar; 3]> = (0..CASES).map(|_| [(); 3].map(|()| edge_or_random(&mut rng, from))).collect();
        for (case, found) in cases.iter().zip(results(&shader, &cases, width)) {
            let (operands, expected) = (&case[..op.arity()], op.eval(width, &case[..op.arity()]));
            assert!(agrees(op, operands, expected, found), "{op:?} of {operands:x?} is {expected:x?}, not {found:x?}");
        }
        checked += 1;
    }
    assert!(checked > 50);
}

#[test]
fn divisions_by_constants_are_exact() {
    let mut rng = Rng::with_seed(3);
    for round in 0..2000 {
        let (op, width) = ([UDiv, UMod, IDiv, IRem][round % 4], [W8, W16, W32, W64][round / 4 % 4]);
        let divisor = Scalar::new(width, edge_or_random(&mut rng, width).bits.max(1));
        let (mask, bits) = (width.mask() >> if rng.bool() { 0 } else { rng.u32(..width.bits()) }, width.bits());
        let code =
            format!("%x:{bits} = and %x0, {mask}:{bits}\n%result:{bits} = {} %x, {}:{bits}", op.name(), divisor.bits);
        let mut shader = shader(width, &code);
        optimize(&mut shader, &Options { verify: true, ..Options::default() }).unwrap();
        assert!(!shader.to_string().contains(op.name()), "{shader}");

        // The error of a magic number is greatest just below the largest multiples of the divisor.
        let size = divisor.signed().unsigned_abs();
        let multiples = [mask - mask % divisor.bits, (mask >> 1) - (mask >> 1) % size, mask - mask % size];
        let edges = multiples.into_iter().flat_map(|x| [x, x.wrapping_sub(1), x.wrapping_neg(), 1u64.wrapping_sub(x)]);
        let dividends = edges.chain([mask, !(mask >> 1)]).chain((0..10).map(|_| edge_or_random(&mut rng, width).bits));
        let cases: Vec<[Scalar; 3]> = dividends.map(|x| [Scalar::new(width, x & mask); 3]).collect();
        for (case, found) in cases.iter().zip(results(&shader, &cases, width)) {
            assert_eq!(found, Some(op.eval(width, &[case[0], divisor])), "{:x?}\n{code}\n{shader}", case[0]);
        }
    }
}
