//! Makes every access one of whole words, and builds the atomics that virglrenderer lacks.

use crate::error::{Outcome, inexpressible};
use crate::retry;
use smallvec::SmallVec;
use tepui_ir::AluOp::*;
use tepui_ir::Width::{W32, W64};
use tepui_ir::*;

/// Immediates cannot be indexed, so constant data is copied to a private array. Returns its size, if it is needed.
pub fn copy_constants(b: &mut Builder, shader: &Shader, array: LocalId) -> Option<u32> {
    let func = &shader.func;
    func.body.iter().find(|&&value| matches!(func[value].op, Op::Load(Access { space: Space::Constant, .. })))?;
    for (bytes, index) in shader.constant_data.chunks(4).zip(0..) {
        let word = bytes.iter().rev().fold(0, |high, &byte| high << 8 | u32::from(byte));
        let args = [b.u32(0), b.u32(4 * index), b.u32(word)];
        b.effect(Op::Store(Access::new(Space::Local(array), 4)), &args);
    }
    Some(shader.constant_data.len() as u32)
}

/// Where an access starts.
#[derive(Clone, Copy)]
struct Address {
    access: Access,
    index: Value,
    offset: Value,
}

pub fn access(r: &mut Rewriter, stage: Stage, old: Value, args: &[Value], constants: LocalId) -> Outcome<Value> {
    let Inst { op: op @ (Op::Load(mut access) | Op::Store(mut access) | Op::Atomic(mut access, _)), ty, .. } =
        r.old[old]
    else {
        unreachable!("only accesses come here");
    };
    match access.space {
        Space::Global => return Err(inexpressible!("device addresses")),
        Space::Constant => access = Access::new(Space::Local(constants), access.align),
        _ => {}
    }
    let at = Address { access, index: args[0], offset: args[1] };
    match op {
        Op::Load(_) => {
            let components = load(&mut r.b, at, ty);
            Ok(if ty.components == 1 { components[0] } else { r.set_components(old, &components) })
        }
        Op::Atomic(..) if ty.width != W32 => Err(inexpressible!("{}-bit atomics", ty.width.bits())),
        Op::Atomic(_, op) => Ok(atomic(&mut r.b, stage, access, op, args)),
        _ => {
            store(&mut r.b, at, &args[2..]);
            Ok(r.b.undef(ty.width))
        }
    }
}

impl Address {
    fn plus(self, b: &mut Builder, bytes: usize) -> Self {
        if bytes == 0 {
            return self;
        }
        let align = self.access.align.min(1 << bytes.trailing_zeros().min(4));
        Self { access: Access { align, ..self.access }, offset: b.alu_imm(IAdd, self.offset, bytes as u64), ..self }
    }

    /// The word that holds the byte at this address, and how many bits up in it that byte is.
    fn word(self, b: &mut Builder) -> (Self, Value) {
        if self.access.align >= 4 {
            return (self, b.u32(0));
        }
        let byte = b.alu_imm(And, self.offset, 3);
        let word = Self { access: Access { align: 4, ..self.access }, offset: b.alu_imm(And, self.offset, !3), ..self };
        (word, b.alu_imm(Shl, byte, 3))
    }

    fn emit(self, b: &mut Builder, op: Op, ty: impl Into<Type>, data: &[Value]) -> Value {
        let mut args = SmallVec::<[Value; 6]>::from_slice(&[self.index, self.offset]);
        args.extend_from_slice(data);
        b.emit(op, ty, &args)
    }
}

fn load(b: &mut Builder, at: Address, Type { width, components }: Type) -> SmallVec<[Value; 8]> {
    let (size, components) = (width.bytes() as usize, usize::from(components));
    if width < W32 {
        let part = |component| {
            let (word, shift) = at.plus(b, component * size).word(b);
            let whole = word.emit(b, Op::Load(word.access), W32, &[]);
            let lowered = b.alu(UShr, [whole, shift]);
            b.convert(UConvert, width, lowered)
        };
        return (0..components).map(part).collect();
    }
    let (count, mut words) = (components * size / 4, SmallVec::<[Value; 8]>::new());
    for first in (0..count).step_by(4) {
        let (at, length) = (at.plus(b, 4 * first), (count - first).min(4) as u8);
        let vector = at.emit(b, Op::Load(at.access), Type::vector(W32, length), &[]);
        words.extend((0..length).map(|component| b.extract(vector, component)));
    }
    words.chunks(size / 4).map(|parts| derived::pack_bits(b, parts)).collect()
}

fn store(b: &mut Builder, at: Address, data: &[Value]) {
    let width = b.width(data[0]);
    if width < W32 {
        for (component, &part) in data.iter().enumerate() {
            let at = at.plus(b, component * width.bytes() as usize);
            store_part(b, at, part);
        }
        return;
    }
    let halves = data.iter().flat_map(|&value| (0..=u32::from(width == W64)).map(move |half| (value, half)));
    let words: SmallVec<[Value; 8]> = halves.map(|(value, half)| derived::unpack_bits(b, value, W32, half)).collect();
    for (chunk, words) in words.chunks(4).enumerate() {
        let at = at.plus(b, 16 * chunk);
        at.emit(b, Op::Store(at.access), Type::VOID, words);
    }
}

/// Other invocations may be writing the rest of the word, unless it is private.
fn store_part(b: &mut Builder, at: Address, part: Value) {
    let (word, shift) = at.word(b);
    let (ones, value) = (b.u32(b.width(part).mask() as u32), b.convert(UConvert, W32, part));
    let [field, value] = [ones, value].map(|bits| b.alu(Shl, [bits, shift]));
    let others = b.alu(Not, [field]);
    if let Space::Local(_) = word.access.space {
        let old = word.emit(b, Op::Load(word.access), W32, &[]);
        let cleared = b.alu(And, [old, others]);
        let new = b.alu(Or, [cleared, value]);
        word.emit(b, Op::Store(word.access), Type::VOID, &[new]);
    } else {
        word.emit(b, Op::Atomic(word.access, AtomicOp::And), W32, &[others]);
        word.emit(b, Op::Atomic(word.access, AtomicOp::Or), W32, &[value]);
    }
}

/// virglrenderer has no float atomics, and one signed minimum or maximum makes all of a buffer's signed.
fn atomic(b: &mut Builder, stage: Stage, access: Access, op: AtomicOp, args: &[Value]) -> Value {
    let combine = match op {
        AtomicOp::IMin => IMin,
        AtomicOp::IMax => IMax,
        AtomicOp::FAdd => FAdd,
        AtomicOp::FMin => FMin,
        AtomicOp::FMax => FMax,
        _ => return b.emit(Op::Atomic(access, op), W32, args),
    };
    retry::exchange(b, stage, Op::Atomic(access, AtomicOp::CompareExchange), &args[..2], |b, old| {
        b.alu(combine, [old, args[2]])
    })
}
