//! Brings accesses to the two sizes that messages have: up to four aligned dwords, or one piece of 1, 2 or 4 bytes.

use super::{Lowered, Lowering, Values, emit, for_each_distinct, one, read_and_retire};
use crate::Error;
use alloc::format;
use alloc::vec;
use smallvec::SmallVec;
use tepui_ir::Width::{W32, W64};
use tepui_ir::{Access, AluOp, AtomicOp, Builder, Inst, LocalId, Op, Shader, Space, SystemValue, Type, Value, Width};
use tepui_isa::Target;

type Pieces = SmallVec<[Value; 8]>;

/// Gives private arrays that nothing accesses a size of zero.
pub fn forget_unused_locals(shader: &mut Shader) {
    if shader.locals.is_empty() {
        return;
    }
    let mut sizes = vec![0; shader.locals.len()];
    for &value in &shader.func.body {
        if let Op::Load(access) | Op::Store(access) = shader.func[value].op
            && let Space::Local(LocalId(local)) = access.space
        {
            sizes[usize::from(local)] = shader.locals[usize::from(local)];
        }
    }
    shader.locals = sizes;
}

impl Lowering<'_> {
    pub(super) fn memory_is_needed(&self, value: Value, access: Access) -> bool {
        let func = &self.shader.func;
        let (inst, args) = (func[value], func.args(value));
        if matches!(access.space, Space::Local(_)) || func.constant(args[0]).is_none() {
            return true;
        }
        let ty = match inst.op {
            Op::Atomic(_, op) => return self.retries(op) || inst.ty.width != W32,
            Op::Store(_) => Type::vector(func.width(args[2]), args.len() as u8 - 2),
            Op::Load(_) => inst.ty,
            _ => return false,
        };
        let is_one_message = ty.width == W32 && access.align >= 4 || ty.width <= W32 && ty.components == 1;
        !is_one_message && !is_in_registers(access, func.constant(args[1]).is_some())
    }

    pub(super) fn lower_memory(&self, b: &mut Builder, inst: Inst, access: Access, args: &[Value]) -> Lowered {
        if let Op::Atomic(_, op) = inst.op {
            check_atomic(self.options.target, access, op, inst.ty.width)?;
        }
        let index = match access.space {
            Space::Uniform(resource) | Space::Storage(resource) => self.clamp_index(b, resource, args[0]),
            _ => args[0],
        };
        Ok(for_each_distinct(b, &[index], access.non_uniform, inst.ty, |b, index| {
            let index = index[0];
            match inst.op {
                Op::Load(_) => self.load(b, access, inst.ty, index, args[1]),
                Op::Store(_) => self.store(b, access, index, args[1], &args[2..]),
                Op::Atomic(_, op) => one(self.atomic(b, access, op, index, args[1], &args[2..])),
                op => emit(b, op, inst.ty, &[index]),
            }
        }))
    }

    fn load(&self, b: &mut Builder, access: Access, ty: Type, index: Value, offset: Value) -> Values {
        if is_in_registers(access, b.func().constant(offset).is_some()) {
            return emit(b, Op::Load(access), ty, &[index, offset]);
        }
        let total = ty.width.bytes() * u32::from(ty.components);
        // Reading on to the end of an aligned dword stays within the buffer.
        let total = if access.align >= 4 && total > 2 { total.next_multiple_of(4) } else { total };
        let mut scalars = Pieces::new();
        for (start, piece) in messages(access, total) {
            let (access, offset) = self.address(b, access, offset, start, piece.width);
            for loaded in emit(b, Op::Load(access), piece, &[index, offset]) {
                split(b, loaded, ty.width, &mut scalars);
            }
        }
        let per_component = ty.width.bytes().div_ceil(4) as usize;
        scalars.chunks(per_component).take(ty.components.into()).map(|parts| join(b, parts)).collect()
    }

    fn store(&self, b: &mut Builder, access: Access, index: Value, offset: Value, components: &[Value]) -> Values {
        let mut scalars = Pieces::new();
        components.iter().for_each(|&component| split(b, component, W32, &mut scalars));
        let size = b.width(scalars[0]).bytes();
        for (start, piece) in messages(access, size * scalars.len() as u32) {
            let (access, offset) = self.address(b, access, offset, start, piece.width);
            let mut args = Pieces::from_slice(&[index, offset]);
            let groups = scalars[(start / size) as usize..].chunks((piece.width.bytes() / size) as usize);
            groups.take(piece.components.into()).for_each(|parts| args.push(join(b, parts)));
            b.effect(Op::Store(access), &args);
        }
        Values::new()
    }

    /// The access `start` bytes after `offset`.
    fn address(&self, b: &mut Builder, access: Access, offset: Value, start: u32, width: Width) -> (Access, Value) {
        let align = if start == 0 { access.align } else { access.align.min(1 << start.trailing_zeros().min(4)) };
        let offset = if start == 0 { offset } else { b.alu_imm(AluOp::IAdd, offset, start.into()) };
        let offset = match access.space {
            Space::Local(local) => self.scratch_address(b, local, offset, width),
            _ => offset,
        };
        (Access { align, ..access }, offset)
    }

    /// Lanes are interleaved by dwords. The address counts dwords for a dword, and bytes for less.
    /// It stays within the array, so that a wrong index cannot reach a spilled register.
    fn scratch_address(&self, b: &mut Builder, LocalId(local): LocalId, offset: Value, width: Width) -> Value {
        let (start, size) = (self.local_offsets[usize::from(local)], self.shader.locals[usize::from(local)]);
        let offset = b.alu_imm(AluOp::UMin, offset, (size.saturating_sub(width.bytes()) & !(width.bytes() - 1)).into());
        let lanes = b.emit(Op::System(SystemValue::SubgroupSize), W32, &[]);
        let lane = b.emit(Op::System(SystemValue::SubgroupInvocation), W32, &[]);
        let (scale, own, dword) = match width {
            W32 => (b.alu_imm(AluOp::UShr, lanes, 2), lane, offset),
            _ => {
                let (column, byte) = (b.alu_imm(AluOp::Shl, lane, 2), b.alu_imm(AluOp::And, offset, 3));
                (lanes, b.alu(AluOp::Or, [column, byte]), b.alu_imm(AluOp::And, offset, !3))
            }
        };
        let row = if start == 0 { dword } else { b.alu_imm(AluOp::IAdd, dword, start.into()) };
        let scaled = b.alu(AluOp::IMul, [row, scale]);
        b.alu(AluOp::IAdd, [scaled, own])
    }

    fn retries(&self, op: AtomicOp) -> bool {
        op == AtomicOp::FAdd || compares_floats(op) && !self.options.target.machine().float_atomics
    }

    /// Makes `op` from the atomics that `native` builds. Those on floats that the hardware lacks retry an exchange.
    pub(super) fn atomically(
        &self,
        b: &mut Builder,
        op: AtomicOp,
        operands: &[Value],
        mut native: impl FnMut(&mut Builder, AtomicOp, &[Value]) -> Value,
    ) -> Value {
        if !self.retries(op) {
            return native(b, op, operands);
        }
        let width = b.width(operands[0]);
        let (guess, zero) = (b.variable(width), b.constant(width, 0));
        b.write(guess, zero);
        b.begin_loop();
        let expected = b.read(guess);
        let combine = match op {
            AtomicOp::FMin => AluOp::FMin,
            AtomicOp::FMax => AluOp::FMax,
            _ => AluOp::FAdd,
        };
        let combined = b.alu(combine, [expected, operands[0]]);
        let found = native(b, AtomicOp::CompareExchange, &[combined, expected]);
        b.write(guess, found);
        let was_right = b.alu(AluOp::IEq, [found, expected]);
        b.break_if(was_right);
        b.end_loop();
        read_and_retire(b, &[guess])[0]
    }

    fn atomic(
        &self,
        b: &mut Builder,
        access: Access,
        op: AtomicOp,
        index: Value,
        offset: Value,
        operands: &[Value],
    ) -> Value {
        let width = b.width(operands[0]);
        let run = |b: &mut Builder, access: Access, index: Value, offset: Value| {
            self.atomically(b, op, operands, |b, op, operands| {
                b.emit(Op::Atomic(access, op), width, &[&[index, offset], operands].concat())
            })
        };
        let (W64, Space::Storage(buffer)) = (width, access.space) else { return run(b, access, index, offset) };
        let (zero, slot) = match b.func().constant(index) {
            Some(element) => (b.u32(0), b.u32(self.bindings.surface(buffer, element.bits as u32).into())),
            None => (b.u32(0), b.alu_imm(AluOp::IAdd, index, self.bindings.surface(buffer, 0).into())),
        };
        let table = Access::new(Space::Uniform(self.bindings.buffer_addresses()), 16);
        let entry = b.alu_imm(AluOp::Shl, slot, 4);
        let entry = emit(b, Op::Load(table), Type::vector(W32, 3), &[zero, entry]);
        let (base, distance) = (join(b, &entry[..2]), b.convert(AluOp::UConvert, W64, offset));
        let address = b.alu(AluOp::IAdd, [base, distance]);
        let whole_qwords = b.alu_imm(AluOp::And, entry[2], !7);
        let (is_inside, result) = (b.alu(AluOp::ULt, [offset, whole_qwords]), b.variable(W64));
        let nothing = b.constant(W64, 0);
        b.write(result, nothing);
        b.if_then(is_inside, |b| {
            let old = run(b, Access { space: Space::Global, ..access }, zero, address);
            b.write(result, old);
        });
        read_and_retire(b, &[result])[0]
    }
}

/// Whether selection finds each component in a register, pushed or loaded as part of a block.
fn is_in_registers(access: Access, has_constant_offset: bool) -> bool {
    access.space == Space::Push || has_constant_offset && matches!(access.space, Space::Uniform(_) | Space::Constant)
}

fn compares_floats(op: AtomicOp) -> bool {
    matches!(op, AtomicOp::FMin | AtomicOp::FMax)
}

fn check_atomic(target: Target, access: Access, op: AtomicOp, width: Width) -> Result<(), Error> {
    match width {
        W32 => Ok(()),
        W64 if access.space == Space::Shared => Err(Error::Unsupported("64-bit atomics in shared memory".into())),
        W64 if !compares_floats(op) => {
            Error::check_feature("64-bit atomics", target, |target| target.machine().wide_a64)
        }
        _ => Err(Error::Unsupported(format!("{}-bit atomics of this kind", width.bits()))),
    }
}

/// The start and the type of each message for `total` bytes.
fn messages(access: Access, total: u32) -> impl Iterator<Item = (u32, Type)> {
    let most_dwords = if access.align < 4 || matches!(access.space, Space::Local(_)) { 1 } else { 4 };
    let mut done = 0;
    core::iter::from_fn(move || {
        let piece: Type = match total - done {
            0 => return None,
            1 => Width::W8.into(),
            2 | 3 => Width::W16.into(),
            left => Type::vector(W32, (left / 4).min(most_dwords) as u8),
        };
        let start = done;
        done += piece.width.bytes() * u32::from(piece.components);
        Some((start, piece))
    })
}

/// Appends the parts of `value` that are at most `width` wide, lowest first.
fn split(b: &mut Builder, value: Value, width: Width, parts: &mut Pieces) {
    match Width::from_bits(b.width(value).bits() / 2).filter(|&half| half >= width) {
        Some(half) => {
            for half in [b.convert(AluOp::UConvert, half, value), b.alu(AluOp::UnpackHigh, [value])] {
                split(b, half, width, parts);
            }
        }
        None => parts.push(value),
    }
}

fn join(b: &mut Builder, parts: &[Value]) -> Value {
    if let [only] = parts {
        return *only;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let halves = [join(b, low), join(b, high)];
    b.alu(AluOp::Pack, halves)
}
