//! The atomic operations. Their messages take turns, so nothing here needs to be atomic on the host.

use tepui_isa::message::AtomicOp;

use crate::word::Word;

/// A value of 32 or 64 bits, low word first.
pub type Wide = [Word; 2];

/// What memory becomes, and what the thread gets.
pub fn apply(op: AtomicOp, wide: bool, old: Wide, operands: [Wide; 2]) -> (Wide, Wide) {
    let join = |[low, high]: Wide| u64::from(low.bits) | if wide { u64::from(high.bits) << 32 } else { 0 };
    let signed = |value: u64| if wide { value as i64 } else { (value as i32).into() };
    let float = |value: u64| f32::from_bits(value as u32);
    let (memory, a, b) = (join(old), join(operands[0]), join(operands[1]));
    let new = match op {
        AtomicOp::Mov => return (operands[0], old),
        AtomicOp::And => memory & a,
        AtomicOp::Or => memory | a,
        AtomicOp::Xor => memory ^ a,
        AtomicOp::Inc => memory.wrapping_add(1),
        AtomicOp::Dec | AtomicOp::PreDec => memory.wrapping_sub(1),
        AtomicOp::Add => memory.wrapping_add(a),
        AtomicOp::Sub => memory.wrapping_sub(a),
        AtomicOp::RevSub => a.wrapping_sub(memory),
        AtomicOp::IMax => signed(memory).max(signed(a)) as u64,
        AtomicOp::IMin => signed(memory).min(signed(a)) as u64,
        AtomicOp::UMax => memory.max(a),
        AtomicOp::UMin => memory.min(a),
        AtomicOp::FMax => float(memory).max(float(a)).to_bits().into(),
        AtomicOp::FMin => float(memory).min(float(a)).to_bits().into(),
        AtomicOp::CmpWr if memory == a => b,
        AtomicOp::FCmpWr if float(memory) == float(a) => b,
        AtomicOp::CmpWr | AtomicOp::FCmpWr => memory,
    };
    let used = operands.iter().take(op.operands().into()).chain([&old]);
    let unknown = used.flat_map(|value| &value[..1 + usize::from(wide)]).fold(0, |all, word| all | word.unknown);
    let new = [new as u32, (new >> 32) as u32].map(|bits| Word::known(bits).tainted(unknown));
    (new, if op == AtomicOp::PreDec { new } else { old })
}
