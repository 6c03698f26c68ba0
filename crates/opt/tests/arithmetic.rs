//! Expansions and divisions by constants, against the ops' definitions.

mod common;

use common::{Buffers, edge_or_random};
use fastrand::Rng;
use tepui_ir::AluOp::{self, *};
use tepui_ir::Width::{self, W8, W16, W32, W64};
use tepui_ir::interpreter::Bytes;
use tepui_ir::{Scalar, Shader, rewrite, verify};
use tepui_opt::{Options, expand, needs_expanding, optimize};

const CASES: usize = 2048;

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

#[test]
fn expansions_agree_with_their_ops() {
    let mut rng = Rng::with_seed(2);
    let widths = [W8, W16, W32, W64];
    let mut checked = 0;
    for (&op, from, width) in
        AluOp::ALL.iter().flat_map(|op| widths.map(|from| widths.map(|to| (op, from, to)))).flatten()
    {
        let operands = ["%x0", "%x1", "%x2", "%x2"][..op.arity()].join(", ");
        let mut shader = shader(from, &format!("%result:{} = {} {operands}", width.bits(), op.name()));
        if verify(&shader).is_err() || !needs_expanding(op, width, from) {
            continue;
        }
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
