//! Atomic instructions and barriers.

use super::{Hints, Pointer, Target};
use crate::binary::{Operands, Operation};
use crate::error::Result;
use crate::module::{Class, Number};
use crate::translator::Translator;
use smallvec::SmallVec;
use spirv::{MemorySemantics as Semantics, Op, Scope};
use tepui_ir::{Access, AluOp, AtomicOp, Barrier, Op as IrOp, Space, Stage, Value, Width};

const ACQUIRES: Semantics =
    Semantics::ACQUIRE.union(Semantics::ACQUIRE_RELEASE).union(Semantics::SEQUENTIALLY_CONSISTENT);
const RELEASES: Semantics =
    Semantics::RELEASE.union(Semantics::ACQUIRE_RELEASE).union(Semantics::SEQUENTIALLY_CONSISTENT);

impl Translator<'_> {
    fn semantics(&mut self, id: u32) -> Result<Semantics> {
        self.constant_u32(id).map(Semantics::from_bits_truncate)
    }

    /// A barrier for the kinds of memory that `semantics` names and this stage has.
    fn ordering(&self, semantics: Semantics) -> Barrier {
        let buffers = Semantics::UNIFORM_MEMORY | Semantics::ATOMIC_COUNTER_MEMORY | Semantics::CROSS_WORKGROUP_MEMORY;
        Barrier {
            execution: false,
            buffers: semantics.intersects(buffers),
            images: semantics.contains(Semantics::IMAGE_MEMORY),
            shared: semantics.contains(Semantics::WORKGROUP_MEMORY) && self.shader.stage == Stage::Compute,
            outputs: semantics.contains(Semantics::OUTPUT_MEMORY) && self.shader.stage == Stage::TessControl,
        }
    }

    fn barrier(&mut self, barrier: Barrier) {
        if barrier != Barrier::default() {
            self.b.effect(IrOp::Barrier(barrier), &[]);
        }
    }

    pub fn memory_barrier(&mut self, operands: Operands) -> Result {
        let [scope, semantics] = operands.first()?;
        let (scope, semantics) = (self.constant_u32(scope)?, self.semantics(semantics)?);
        if scope != Scope::Invocation as u32 {
            self.barrier(self.ordering(semantics));
        }
        Ok(())
    }

    pub fn control_barrier(&mut self, operands: Operands) -> Result {
        let [execution, _, semantics] = operands.first()?;
        let (scope, semantics, stage) = (self.constant_u32(execution)?, self.semantics(semantics)?, self.shader.stage);
        let mut barrier = self.ordering(semantics);
        let is_wide = scope != Scope::Subgroup as u32 && scope != Scope::Invocation as u32;
        barrier.execution = is_wide && matches!(stage, Stage::Compute | Stage::TessControl);
        // A control shader's barrier orders its outputs, and old versions of glslang name no memory for `barrier()`.
        barrier.outputs |= barrier.execution && stage == Stage::TessControl;
        barrier.shared |= barrier.execution && stage == Stage::Compute && semantics.is_empty();
        self.barrier(barrier);
        Ok(())
    }

    /// Builds an atomic access between the barriers that its semantics ask for.
    fn ordered<T>(
        &mut self,
        pointer: &Pointer,
        semantics: u32,
        access: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let semantics = self.semantics(semantics)?;
        let own = match pointer.target {
            Target::Memory { access: Access { space: Space::Shared, .. }, .. } => Semantics::WORKGROUP_MEMORY,
            Target::Texel { .. } => Semantics::IMAGE_MEMORY,
            _ => Semantics::UNIFORM_MEMORY,
        };
        let barrier = self.ordering(semantics | own);
        self.barrier(if semantics.intersects(RELEASES) { barrier } else { Barrier::default() });
        let result = access(self)?;
        self.barrier(if semantics.intersects(ACQUIRES) { barrier } else { Barrier::default() });
        Ok(result)
    }

    fn atomic_pointer(&mut self, id: u32) -> Result<Pointer> {
        let pointer = self.pointer(id)?;
        let ty = &self.module[pointer.pointee];
        require!(ty.class == Class::Scalar && ty.number != Number::Bool, "an atomic instruction works on one number");
        Ok(pointer)
    }

    pub fn atomic_store(&mut self, operands: Operands) -> Result {
        let [pointer, _, semantics, value] = operands.first()?;
        let pointer = self.atomic_pointer(pointer)?;
        let value = self.operand_of(value, pointer.pointee)?;
        self.ordered(&pointer, semantics, |t| match pointer.target {
            Target::Texel { .. } => {
                t.modify(&pointer, AtomicOp::Exchange, &[t.scalars[value.first as usize]]).map(drop)
            }
            _ => t.store(&pointer, value, Hints { is_volatile: true, align: 0 }),
        })
    }

    pub fn atomic(&mut self, operation: Operation) -> Result {
        let [pointer, _, semantics] = operation.args.first()?;
        let pointer = self.atomic_pointer(pointer)?;
        let width = self.module[pointer.pointee].width;
        let mut data = |index| {
            let operand = self.operand_of(operation.args.get(index)?, pointer.pointee)?;
            Ok(self.scalars[operand.first as usize])
        };
        let (op, data): (_, &[Value]) = match operation.op {
            Op::AtomicLoad => (AtomicOp::Or, &[self.b.constant(width, 0)]),
            Op::AtomicIIncrement => (AtomicOp::Add, &[self.b.constant(width, 1)]),
            Op::AtomicIDecrement => (AtomicOp::Add, &[self.b.constant(width, u64::MAX)]),
            Op::AtomicISub => {
                let amount = data(3)?;
                (AtomicOp::Add, &[self.b.alu(AluOp::INeg, [amount])])
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (AtomicOp::CompareExchange, &[data(4)?, data(5)?])
            }
            op => (atomic_op(op), &[data(3)?]),
        };
        let old = self.ordered(&pointer, semantics, |t| {
            if operation.op != Op::AtomicLoad || matches!(pointer.target, Target::Texel { .. }) {
                return t.modify(&pointer, op, data);
            }
            let loaded = t.load(&pointer, Hints { is_volatile: true, align: 0 })?;
            Ok(t.scalars[loaded.first as usize])
        })?;
        self.result(operation, &[old])
    }

    fn modify(&mut self, pointer: &Pointer, op: AtomicOp, data: &[Value]) -> Result<Value> {
        let width = self.b.width(data[0]);
        if let Target::Texel { image, first, count } = pointer.target {
            require!(width == Width::W32, "an image's atomics have 32 bits");
            let mut args = SmallVec::<[Value; 8]>::from_slice(&self.scalars[first as usize..][..count as usize]);
            args.extend_from_slice(data);
            return Ok(self.b.emit(IrOp::ImageAtomic(image, op), width, &args));
        }
        self.in_each_buffer(pointer.target, width, |t, access, index| {
            require!(!matches!(access.space, Space::Local(_)), "a private variable has no atomics");
            let access = Access {
                align: pointer.offset.alignment().max(width.bytes()) as u8,
                ..super::access::writable(access)?
            };
            let mut args = SmallVec::<[Value; 4]>::from_slice(&[index, t.address(access, pointer.offset)]);
            args.extend_from_slice(data);
            Ok(t.b.emit(IrOp::Atomic(access, op), width, &args))
        })
    }
}

/// Of the instructions that take one value as it is.
fn atomic_op(op: Op) -> AtomicOp {
    match op {
        Op::AtomicIAdd => AtomicOp::Add,
        Op::AtomicSMin => AtomicOp::IMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::IMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::And,
        Op::AtomicOr => AtomicOp::Or,
        Op::AtomicXor => AtomicOp::Xor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        Op::AtomicFMinEXT => AtomicOp::FMin,
        Op::AtomicFMaxEXT => AtomicOp::FMax,
        _ => AtomicOp::Exchange,
    }
}
