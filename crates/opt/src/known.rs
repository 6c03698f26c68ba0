//! What is known of each value as an unsigned number: how large it can be, and which of its bits can be set.
//! One forward walk. A loop's counters are bounded by its exit tests.

use smallvec::SmallVec;
use tepui_ir::{AluOp, Brackets, Func, Op, Scalar, Shader, Stage, SubgroupOp, SystemValue, Value, ValueMap, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub max: u64,
    /// The bits that may be 1.
    pub possible: u64,
}

impl Known {
    const NOTHING: Self = Self { max: u64::MAX, possible: u64::MAX };

    /// Tightens each half with the other.
    fn new(max: u64, possible: u64) -> Self {
        let possible = possible & u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        Self { max: max.min(possible) & (possible & possible.wrapping_neg()).wrapping_neg(), possible }
    }

    fn at_most(max: u64) -> Self {
        Self::new(max, u64::MAX)
    }

    fn either(self, other: Self) -> Self {
        Self { max: self.max.max(other.max), possible: self.possible | other.possible }
    }

    /// The result of arithmetic that reaches `max` unless it wraps, and has `zeros` low bits clear.
    fn wrapping(max: Option<u64>, zeros: u32, width: Width) -> Self {
        Self::new(max.unwrap_or(u64::MAX).min(width.mask()), u64::MAX.checked_shl(zeros).unwrap_or(0))
    }

    /// Whether the value, read as unsigned, needs no more than `bits` bits.
    pub fn fits_in(self, bits: u32) -> bool {
        self.max.leading_zeros() + bits >= 64
    }

    /// The value is a multiple of 2 to this power.
    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros()
    }

    pub fn is_non_negative(self, width: Width) -> bool {
        self.fits_in(width.bits() - 1)
    }
}

/// Covers the constants and the values in the body of `shader.func`.
pub fn known_bits(shader: &Shader) -> ValueMap<Known> {
    let func = &shader.func;
    let mut known = ValueMap::new(func, Known::NOTHING);
    for value in (0..func.value_count() as u32).map(Value::from_u32) {
        let bits = func.constant(value).map_or(func.width(value).mask(), |scalar| scalar.bits);
        known[value] = Known { max: bits, possible: bits };
    }
    let mut brackets = None;
    // The exit tests of the last bracket, if that opened a loop.
    let mut header: Option<SmallVec<[Value; 4]>> = None;
    for (position, &value) in func.body.iter().enumerate() {
        let args = func.args(value);
        match (func[value].op, &header) {
            (Op::Alu(op), _) => known[value] = of_alu(func, &known, op, func.width(value), args),
            (Op::System(which), _) => known[value] = Known::at_most(system_max(shader, which).min(known[value].max)),
            (Op::Subgroup(SubgroupOp::ReadFirst), _) => known[value] = known[args[0]],
            (Op::Loop, _) => {
                header = Some(exit_tests(func, brackets.get_or_insert_with(|| Brackets::new(func)), position).collect())
            }
            (Op::EndIf | Op::EndLoop, _) => header = None,
            (Op::Phi, Some(exits)) => {
                known[value] = of_counter(func, &known, value, exits).unwrap_or(known[value]);
            }
            (Op::Phi, None) => known[value] = args.iter().fold(Known::at_most(0), |all, &arg| all.either(known[arg])),
            _ => {}
        }
    }
    known
}

fn system_max(shader: &Shader, which: SystemValue) -> u64 {
    let size = shader.modes.workgroup_size.map(u64::from);
    let invocations = size.into_iter().fold(1, u64::saturating_mul);
    match which {
        SystemValue::LocalInvocationId(axis) => size.get(usize::from(axis)).map_or(0, |size| size.wrapping_sub(1)),
        SystemValue::LocalInvocationIndex | SystemValue::SubgroupId => invocations.wrapping_sub(1),
        SystemValue::NumSubgroups if shader.stage == Stage::Compute => invocations,
        SystemValue::SubgroupInvocation | SystemValue::InvocationId | SystemValue::SampleId => 31,
        SystemValue::SubgroupSize | SystemValue::PatchVertices => 32,
        _ => u64::MAX,
    }
}

fn of_alu(func: &Func, known: &ValueMap<Known>, op: AluOp, width: Width, args: &[Value]) -> Known {
    use AluOp::*;
    let last = args[args.len() - 1];
    let (a, b) = (known[args[0]], known[last]);
    let constant = func.constant(last).map(|scalar| scalar.bits);
    let count = constant.map(|bits| (bits % u64::from(width.bits())) as u32);
    let non_negative = |x: Known| x.is_non_negative(func.width(args[0]));
    let common_zeros = a.either(b).trailing_zeros();
    let cut = |x: Known| Known::new(x.max, x.possible & width.mask());
    match op {
        And => Known::new(a.max.min(b.max), a.possible & b.possible),
        Or | Xor => Known::new(a.max.saturating_add(b.max), a.possible | b.possible),
        IAdd if a.possible & b.possible == 0 => Known::new(a.max + b.max, a.possible | b.possible),
        IAdd => Known::wrapping(a.max.checked_add(b.max), common_zeros, width),
        ISub if func.constant(args[0]).is_some() && a.max >= b.max => Known::wrapping(Some(a.max), common_zeros, width),
        ISub | INeg => Known::wrapping(None, common_zeros, width),
        IMul => Known::wrapping(a.max.checked_mul(b.max), a.trailing_zeros() + b.trailing_zeros(), width),
        UMulHigh => Known::at_most(op.eval(width, &[a.max, b.max].map(|max| Scalar::new(width, max))).bits),
        Shl => match count {
            Some(count) => cut(Known::new(a.max.saturating_mul(1 << count), a.possible << count)),
            None => Known::wrapping((b.max < 64).then(|| a.max.saturating_mul(1 << b.max)), a.trailing_zeros(), width),
        },
        UShr | IShr if op == UShr || non_negative(a) => {
            count.map_or(Known::at_most(a.max), |count| Known::new(a.max >> count, a.possible >> count))
        }
        UDiv | IDiv | UMod | IRem if matches!(op, UDiv | UMod) || non_negative(a.either(b)) => match constant {
            Some(divisor @ 1..) if matches!(op, UDiv | IDiv) => Known::at_most(a.max / divisor),
            Some(divisor @ 1..) => Known::at_most(a.max.min(divisor - 1)),
            _ => cut(Known::NOTHING),
        },
        UMin | IMin if op == UMin || non_negative(a.either(b)) => Known::new(a.max.min(b.max), a.possible | b.possible),
        IMax if constant.is_some() && non_negative(b) => {
            Known::new(a.either(b).max.min(width.mask() >> 1), a.either(b).possible)
        }
        UMax | IMin | IMax => a.either(b),
        Select => known[args[1]].either(b),
        UConvert | IConvert if op == UConvert || non_negative(a) => cut(a),
        IConvert => Known::wrapping(None, a.trailing_zeros(), width),
        UnpackHigh => Known::new(a.max >> width.bits(), a.possible >> width.bits()),
        Pack => Known::new(a.max | b.max << (width.bits() / 2), a.possible | b.possible << (width.bits() / 2)),
        UBitExtract if b.max < 32 => Known::at_most((1 << b.max) - 1),
        BitCount => Known::at_most(32),
        _ => Known { max: width.mask(), possible: width.mask() },
    }
}

/// The conditions of the first few breaks that every whole round of the loop at `start` passes.
fn exit_tests<'a>(func: &'a Func, brackets: &'a Brackets, start: usize) -> impl Iterator<Item = Value> + 'a {
    let after = move |&position: &usize| match func[func.body[position]].op {
        Op::EndLoop => None,
        _ => Some(brackets.skip(func, position)),
    };
    let outermost = core::iter::successors(Some(start + 1), after).map(|position| func.body[position]);
    outermost.filter(|&value| matches!(func[value].op, Op::Break)).map(|value| func.args(value)[0]).take(4)
}

/// A header phi that grows by a step or shifts right. What the loop computes is not known yet, which is safe.
fn of_counter(func: &Func, known: &ValueMap<Known>, phi: Value, exits: &[Value]) -> Option<Known> {
    let (first, next, width) = (known[func.args(phi)[0]], func.args(phi)[1], func.width(phi));
    let step = match func.alu(next)? {
        (AluOp::IAdd, &[a, b]) if a == phi || b == phi => known[if a == phi { b } else { a }],
        (AluOp::UShr, &[a, _]) if a == phi => return Some(Known::at_most(first.max)),
        _ => return None,
    };
    let bound = |test: Value| {
        // The loop goes on while `tested < limit`, or `<=`.
        let (op, tested, limit, strict) = match func.alu(test)? {
            (op @ (AluOp::UGe | AluOp::IGe), &[tested, limit]) => (op, tested, limit, true),
            (op @ (AluOp::ULt | AluOp::ILt), &[limit, tested]) => (op, tested, limit, false),
            _ => return None,
        };
        let top = if matches!(op, AluOp::IGe | AluOp::ILt) { width.mask() >> 1 } else { width.mask() };
        let passes = known[limit].max.min(top).saturating_sub(strict.into());
        let max = if tested == phi { passes.checked_add(step.max)? } else { passes }.max(first.max);
        let largest_tested = if tested == phi { max } else { max.checked_add(step.max).filter(|_| tested == next)? };
        (largest_tested <= top).then_some(max)
    };
    Some(Known::wrapping(exits.iter().copied().filter_map(bound).min(), first.either(step).trailing_zeros(), width))
}
