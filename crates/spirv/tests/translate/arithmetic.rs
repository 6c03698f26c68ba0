//! Arithmetic, conversions, the functions of GLSL, and subgroups.

use crate::assemble::compute;
use crate::harness::{count, expect, kernel, results, run, shader, translated, words};
use tepui_ir::{AluOp, Op, Width};
use tepui_spirv::{Options, Specialization};

#[track_caller]
fn exactly(expression: &str, expected: impl Fn(u32) -> u32) {
    let found = results(&kernel("", &format!("int n = int(i) - 4; float x = 0.75 * n; return uint({expression});")));
    assert_eq!(found, (0..8).map(expected).collect::<Vec<_>>(), "{expression}");
}

/// `x` runs from -0.98 to 0.91.
#[track_caller]
fn nearly(expression: &str, tolerance: f64, expected: fn(f64) -> f64) {
    let body = format!("float x = i * 0.27 - 0.98; return floatBitsToUint(float({expression}));");
    for (bits, i) in words(&run(&shader(&kernel("", &body)), 8).0.results).into_iter().zip(0..) {
        let (found, expected) = (f64::from(f32::from_bits(bits)), expected(f64::from(i) * 0.27 - 0.98));
        assert!(
            (found - expected).abs() <= tolerance * expected.abs().max(0.1),
            "{expression}: {found}, not {expected}"
        );
    }
}

fn n(i: u32) -> i32 {
    i as i32 - 4
}

#[test]
fn integers() {
    exactly("n % 3", |i| n(i).rem_euclid(3) as u32);
    exactly("n % -3", |i| -(-n(i)).rem_euclid(3) as u32);
    exactly("n % 4", |i| n(i).rem_euclid(4) as u32);
    exactly("n / 3", |i| (n(i) / 3) as u32);
    exactly("sign(n) + clamp(n, -1, 2) * abs(n)", |i| (n(i).signum() + n(i).clamp(-1, 2) * n(i).abs()) as u32);
    exactly("int8_t(n * 50) >> 1", |i| ((n(i) * 50) as i8 >> 1) as u32);
    exactly("(uint64_t(i) << 33) * 3 >> 32", |i| 6 * i);
    exactly("bitfieldExtract(n * 20, 3, 4)", |i| ((n(i) * 20) << 25 >> 28) as u32);
    exactly("bitfieldInsert(0xffffu, i, 4, 4)", |i| 0xff0f | i << 4);
    exactly("findMSB(n) + 8 * findLSB(i + 1)", |i| {
        (8 * (i + 1).trailing_zeros()).wrapping_add_signed([1, 1, 0, -1, -1, 0, 1, 1][i as usize])
    });
    exactly("pack32(u8vec4(i, 2, 3, 4))", |i| 0x0403_0200 + i);
    exactly("unpack16(0x0001000200030004ul * i).z", |i| 2 * i);
}

#[test]
fn two_results() {
    let with = |code: &str| kernel("", &format!("uint a, b; {code}"));
    expect(&with("a = uaddCarry(i, 0xfffffffdu, b); return a + 100 * b;"), |i| {
        if i < 3 { i.wrapping_sub(3) } else { i + 97 }
    });
    expect(&with("a = usubBorrow(i, 3, b); return b;"), |i| (i < 3).into());
    expect(&with("umulExtended(i, 0xc0000000u, a, b); return a;"), |i| 3 * i / 4);
    expect(&with("float w; float f = modf(i * 1.25, w); return uint(100 * w + 4 * f);"), |i| 100 * (5 * i / 4) + i % 4);
    expect(&with("int e; double s = frexp(3.0lf * (1 << i), e); return uint(100 * e + 4 * s);"), |i| 100 * (i + 2) + 3);
}

#[test]
fn bit_instructions_have_every_width() {
    let wide = |instruction: &str| {
        let body = format!(
            "%n = UConvert %ulong %i; %x = ShiftLeftLogical %ulong %n %31; %y = {instruction}; %result = UConvert %uint %y"
        );
        compute("%ulong = TypeInt 64 0; %31 = Constant %uint 31", &body, "")
    };
    expect(&wide("BitCount %ulong %x"), u32::count_ones);
    expect(&wide("BitReverse %ulong %x"), |i| (u64::from(i) << 31).reverse_bits() as u32);
    expect(&wide("BitFieldSExtract %ulong %x %31 %2"), |i| ((i as i32) << 30 >> 30) as u32);
    expect(&wide("BitFieldUExtract %ulong %x %31 %0"), |_| 0);
    expect(&wide("BitFieldInsert %ulong %n %n %1 %2"), |i| i & 1 | (i & 3) << 1);
    expect(&wide("ExtInst %ulong %glsl FindUMsb %x"), |i| i.checked_ilog2().map_or(u32::MAX, |bit| bit + 31));
    expect(&wide("ExtInst %ulong %glsl FindILsb %x"), |i| if i == 0 { u32::MAX } else { i.trailing_zeros() + 31 });
}

#[test]
fn integer_dot_products() {
    let dot = |instruction: &str| {
        compute("%bytes = Constant %uint 16909311; %most = Constant %uint 2147483645", instruction, "")
    };
    expect(&dot("%result = UDot %uint %bytes %i 0"), |i| 255 * i);
    expect(&dot("%result = SDot %uint %bytes %i 0"), u32::wrapping_neg);
    expect(&dot("%result = SUDotAccSat %uint %i %1 %most 0"), |i| (i32::MAX - 2).saturating_add(i as i32) as u32);
}

#[test]
fn comparisons_know_nan() {
    let cases = [
        ("OrdEqual", 0b0010),
        ("UnordEqual", 0b1010),
        ("OrdNotEqual", 0b0101),
        ("UnordNotEqual", 0b1101),
        ("OrdLessThan", 0b0001),
        ("UnordLessThan", 0b1001),
        ("OrdGreaterThan", 0b0100),
        ("UnordGreaterThan", 0b1100),
        ("OrdLessThanEqual", 0b0011),
        ("UnordLessThanEqual", 0b1011),
        ("OrdGreaterThanEqual", 0b0110),
        ("UnordGreaterThanEqual", 0b1110),
    ];
    for (name, truths) in cases {
        let body = format!(
            "%number = ConvertUToF %float %i; %is_small = ULessThan %bool %i %3; %x = Select %float %is_small %number %nan
            %holds = F{name} %bool %x %one; %result = Select %uint %holds %1 %0"
        );
        expect(&compute("%nan = Constant %float -1; %one = Constant %float 1.0", &body, ""), |i| {
            truths >> i.min(3) & 1
        });
    }
}

#[test]
fn functions_of_floats() {
    nearly("asin(x)", 2.4e-4, f64::asin);
    nearly("acos(x)", 2.4e-4, f64::acos);
    nearly("atan(3 * x)", 5e-5, |x| (3.0 * x).atan());
    nearly("atan(x + 0.3, x - 0.2)", 5e-5, |x| (x + 0.3).atan2(x - 0.2));
    nearly("atan(1e38, x * 3e38)", 5e-5, |x| 1f64.atan2(3.0 * x));
    nearly("tan(x) + exp(x) + log(x + 1)", 1e-5, |x| x.tan() + x.exp() + x.ln_1p());
    nearly("sinh(x) * cosh(x) + tanh(200 * x)", 1e-5, |x| x.sinh() * x.cosh() + (200.0 * x).tanh());
    nearly("asinh(x) + acosh(x + 2) + atanh(x)", 1e-5, |x| x.asinh() + (x + 2.0).acosh() + x.atanh());
    nearly("mod(x, 0.3) + sign(x) + step(0.1, x + 0.3)", 1e-5, |x| {
        x.rem_euclid(0.3) + x.signum() + f64::from(x >= -0.2)
    });
    nearly("smoothstep(-1, 1, x)", 1e-5, |x| 0.5 + 0.75 * x - 0.25 * x.powi(3));
    nearly("ldexp(ldexp(x, -120), 240) / 1329227995784915872903807060280344576.0", 1e-5, |x| x);
    nearly("asin(float16_t(x))", 5e-3, f64::asin);
}

#[test]
fn vectors_and_matrices() {
    nearly("cross(vec3(x, 1, 2), vec3(3, 4, x)).y", 1e-5, |x| 6.0 - x * x);
    nearly("distance(normalize(vec2(x, 1)), vec2(0))", 1e-5, |_| 1.0);
    nearly("reflect(vec2(x, 1), vec2(0.6, 0.8)).x", 1e-4, |x| x - 1.2 * (0.6 * x + 0.8));
    nearly("refract(vec2(x, -sqrt(1 - x * x)), vec2(0, 1), 1.5).x", 1e-5, |x| {
        if x.abs() < 2.0 / 3.0 { 1.5 * x } else { 0.0 }
    });
    nearly("(vec3(1, x, 0) * mat2x3(1, 2, 3, 4, 5, 6)).y", 1e-5, |x| 4.0 + 5.0 * x);
    nearly("(mat3x2(1, 2, 3, 4, 5, x) * transpose(outerProduct(vec2(1, 2), vec3(3, 4, 5))))[1][1]", 1e-5, |x| {
        44.0 + 10.0 * x
    });
    nearly("determinant(mat3(x, 1, 0, 2, 3, 1, 0, 1, 4))", 1e-5, |x| 11.0 * x - 8.0);
    let matrix = "mat4(x, 1, 0, 2, 0, 3, 1, 1, 5, 0, 2, 0, 1, 1, 0, 4)";
    nearly(&format!("dot(inverse({matrix}) * ({matrix} * vec4(1, 2, 3, 4)), vec4(1, 2, 3, 4))"), 1e-4, |_| 30.0);
}

#[test]
fn packing() {
    exactly("packUnorm4x8(vec4(0, 1, x, 0.2))", |i| 0x3300_ff00 | [0, 191, 255][n(i).clamp(0, 2) as usize] << 16);
    exactly("packSnorm2x16(vec2(x, -2))", |i| {
        0x8001_0000 | [0x8001, 0xa001, 0, 0x5fff, 0x7fff][(n(i).clamp(-2, 2) + 2) as usize]
    });
    exactly("round(127 * unpackSnorm4x8(i + 0x7c << 8).y)", |i| i32::from((i as u8 + 0x7c) as i8).max(0) as u32);
    exactly("unpackHalf2x16(packHalf2x16(vec2(1, i + 0.5))).y * 2", |i| 2 * i + 1);
    exactly("unpackDouble2x32(packDouble2x32(uvec2(9, i))).y", |i| i);
}

#[test]
fn subgroups() {
    exactly("subgroupExclusiveAdd(i) + 100 * subgroupClusteredMax(i, 4)", |i| (0..i).sum::<u32>() + 100 * (i | 3));
    exactly("subgroupInclusiveXor(i > 2) == subgroupAll(i < 8)", |i| (i > 2 && i % 2 == 1).into());
    exactly("subgroupAllEqual(vec2(1, i / 8)) && subgroupAny(i == 3) && subgroupElect()", |i| (i == 0).into());
    exactly("subgroupBallotExclusiveBitCount(subgroupBallot(i % 2 == 0))", |i| i.div_ceil(2));
    exactly("subgroupBallotFindMSB(uvec4(~0)) + (subgroupInverseBallot(uvec4(5)) ? 10 : 0)", |i| 7 + 10 * (5 >> i & 1));
    exactly("gl_SubgroupGtMask.x + (gl_SubgroupLeMask.x << 8)", |i| 0xfe << i & 0xff | ((2 << i) - 1) << 8);
    exactly("subgroupQuadSwapVertical(i) + 10 * subgroupQuadBroadcast(i, 1)", |i| (i ^ 2) + 10 * (i & 4 | 1));
    exactly("subgroupRotate(i, 3) + 10 * subgroupClusteredRotate(i, 1, 4)", |i| {
        (i + 3) % 8 + 10 * (i & 4 | ((i + 1) % 4))
    });
}

#[test]
fn specialization_constants_reach_operations_arrays_and_the_group_size() {
    let declarations = "layout(constant_id = 1) const int n = 2; layout(constant_id = 2) const float f = 1;
        layout(constant_id = 3) const bool b = false; layout(local_size_y_id = 4) in; shared uint room[n * 3];";
    let module = kernel(declarations, "room[0] = 0; return b ? uint(f * (n + 1)) + i : room.length();");
    expect(&module, |_| 6);
    let values =
        [Specialization::Integer(4), Specialization::Float(2.0), Specialization::Bits(1), Specialization::Bits(3)];
    let specializations: Vec<_> = (1..).zip(values).collect();
    let shader = translated(&module, &Options { specializations: &specializations, ..Options::default() });
    assert_eq!((shader.shared_bytes, shader.modes.workgroup_size), (48, [8, 3, 1]));
    assert_eq!(words(&run(&shader, 8).0.results)[1], 11);
}

#[test]
fn precise_arithmetic_is_exact() {
    let shader = shader(&kernel("", "precise float p = i * 3.0; return uint(p) + uint(i + 0.5);"));
    let exact = |wanted| {
        shader.func.body.iter().any(|&value| shader.func[value].op == Op::Alu(wanted) && shader.func[value].exact)
    };
    assert!(exact(AluOp::FMul) && !exact(AluOp::FAdd));
}

#[test]
fn a_conversion_rounds_as_it_is_decorated() {
    let body =
        "%x = ConvertUToF %float %i; %y = FAdd %float %x %big; %h = FConvert %half %y; %result = ConvertFToU %uint %h";
    let rounded = |mode| {
        compute(
            &format!("Decorate %h FPRoundingMode {mode}; %half = TypeFloat 16; %big = Constant %float 4096.0"),
            body,
            "",
        )
    };
    expect(&rounded(0), |i| 4096 + [0, 0, 0, 4, 4, 4, 8, 8][i as usize]);
    expect(&rounded(1), |i| 4096 + (i & 4));
}

#[test]
fn relaxed_precision_stays_in_halves_through_variables_and_loops() {
    let module =
        kernel("", "mediump float s = i; for (uint k = 0; k < i; k++) s = max(s, 2.0) * 1.5 + 0.25; return uint(s);");
    let relaxed = translated(&module, &Options { relaxed_precision: true, ..Options::default() });
    let at_half = |op| {
        relaxed.func.body.iter().any(|&value| relaxed.func[value].op == op && relaxed.func.width(value) == Width::W16)
    };
    assert!([Op::Phi, Op::Alu(AluOp::FMax), Op::Alu(AluOp::FMul)].into_iter().all(at_half), "{relaxed}");
    assert_eq!(words(&run(&relaxed, 8).0.results)[..5], results(&module)[..5]);
    assert_eq!(count(&shader(&module), |op| op == Op::Alu(AluOp::FConvert)), 0);
}
