//! The instructions inside a block, by subject.

mod arithmetic;
mod components;
mod composite;
mod convert;
mod geometric;
mod glsl;
mod image;
mod matrix;
mod sampling;
mod subgroup;
mod trinary;

pub use matrix::transposed;

use crate::binary::{Instruction, Operation};
use crate::error::Result;
use crate::module::{Flags, InstructionSet, Number};
use crate::operands::Vector;
use crate::translator::Translator;
use spirv::Op;
use tepui_ir::{Stage, SystemValue, Width};

impl Translator<'_> {
    /// Any instruction but a call, a phi or a block's last.
    #[inline]
    pub fn instruction(&mut self, instruction: Instruction) -> Result {
        let Instruction { op, operands } = instruction;
        match op {
            Op::Load => self.load_instruction(instruction.operation()?),
            Op::Store => self.store_instruction(operands),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.access_chain(instruction.operation()?)
            }
            Op::Variable => self.declare_local(instruction.operation()?),
            Op::SelectionMerge | Op::LoopMerge | Op::Nop | Op::AssumeTrueKHR => Ok(()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.is_ignored_set(operands.get(2)?)? => {
                self.note_line(instruction);
                Ok(())
            }
            Op::Line | Op::NoLine => {
                self.note_line(instruction);
                Ok(())
            }
            Op::CopyMemory => self.copy_memory(operands),
            Op::AtomicStore => self.atomic_store(operands),
            Op::ControlBarrier => self.control_barrier(operands),
            Op::MemoryBarrier => self.memory_barrier(operands),
            Op::ImageWrite => self.image_write(operands),
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                self.primitive_instruction(op, operands)
            }
            Op::DemoteToHelperInvocation => {
                self.require_stage(Stage::Fragment)?;
                let always = self.b.bool(true);
                self.b.effect(tepui_ir::Op::Demote, &[always]);
                Ok(())
            }
            _ => {
                let operation = instruction.operation()?;
                let flags = self.module.id(operation.result)?.flags;
                self.b.exact = self.is_exact || flags.contains(Flags::EXACT);
                self.is_relaxed =
                    self.options.relaxed_precision && flags.contains(Flags::RELAXED) && self.may_relax(operation)?;
                self.operation(operation)?;
                (self.b.exact, self.is_relaxed) = (self.is_exact, false);
                Ok(())
            }
        }
    }

    /// Whether an instruction is arithmetic from floats to 32-bit floats, and stays within the range of halves
    /// if its operands and its result do.
    fn may_relax(&self, operation: Operation) -> Result<bool> {
        let ty = &self.module[self.module.type_id(operation.result_type)?];
        let is_arithmetic = match operation.op {
            Op::FNegate
            | Op::FAdd
            | Op::FSub
            | Op::FMul
            | Op::FDiv
            | Op::VectorTimesScalar
            | Op::Dot
            | Op::FmaKHR
            | Op::MatrixTimesScalar
            | Op::VectorTimesMatrix
            | Op::MatrixTimesVector
            | Op::MatrixTimesMatrix
            | Op::OuterProduct => true,
            Op::ExtInst => {
                self.is_set(operation.args.get(0)?, InstructionSet::Glsl)? && glsl::may_relax(operation.args.get(1)?)
            }
            _ => false,
        };
        Ok(is_arithmetic && !ty.is_aggregate() && ty.number == Number::Float && ty.width == Width::W32)
    }

    fn operation(&mut self, operation: Operation) -> Result {
        use Op::*;
        match operation.op {
            ExtInst if self.is_set(operation.args.get(0)?, InstructionSet::TrinaryMinMax)? => self.trinary(operation),
            ExtInst => self.glsl(operation),
            ArrayLength => self.array_length(operation),
            PtrEqual | PtrNotEqual | PtrDiff => self.compare_pointers(operation),
            AtomicLoad
            | AtomicExchange
            | AtomicCompareExchange
            | AtomicCompareExchangeWeak
            | AtomicIIncrement
            | AtomicIDecrement
            | AtomicIAdd
            | AtomicISub
            | AtomicSMin
            | AtomicUMin
            | AtomicSMax
            | AtomicUMax
            | AtomicAnd
            | AtomicOr
            | AtomicXor
            | AtomicFAddEXT
            | AtomicFMinEXT
            | AtomicFMaxEXT => self.atomic(operation),
            SampledImage | Image => self.recombine_handles(operation),
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageGather
            | ImageDrefGather
            | ImageQueryLod => self.sample(operation),
            ImageFetch | ImageRead => self.image_read(operation),
            ImageQuerySizeLod | ImageQuerySize | ImageQueryLevels | ImageQuerySamples => self.image_query(operation),
            ImageTexelPointer => self.texel_pointer(operation),
            DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse | FwidthCoarse => {
                self.derivative(operation)
            }
            IsHelperInvocationEXT => {
                self.require_stage(Stage::Fragment)?;
                let is_helper = self.system(SystemValue::IsHelper);
                self.result(operation, &[is_helper])
            }
            ReadClockKHR => self.read_clock(operation),
            op if subgroup::is_subgroup_op(op) => self.subgroup(operation),
            _ => self.compute(operation),
        }
    }

    fn read_clock(&mut self, operation: Operation) -> Result {
        if self.constant_u32(operation.args.get(0)?)? != spirv::Scope::Subgroup as u32 {
            return Err(unsupported!("a clock for more than a subgroup"));
        }
        let now = self.b.emit(tepui_ir::Op::System(SystemValue::Clock), Width::W64, &[]);
        let is_whole = self.module[self.module.type_id(operation.result_type)?].scalars == 1;
        let parts = self
            .regroup(&Vector::new(&[now], Width::W64, Number::Uint), if is_whole { Width::W64 } else { Width::W32 });
        self.result(operation, &parts)
    }

    /// The instructions that depend on their operands alone, and so may also define a specialization constant.
    pub fn compute(&mut self, operation: Operation) -> Result {
        use Op::*;
        match operation.op {
            CompositeExtract => self.extract(operation),
            CompositeInsert => self.insert(operation),
            CompositeConstruct => self.construct(operation),
            CompositeConstructReplicateEXT => self.replicate(operation),
            VectorShuffle => self.shuffle(operation),
            VectorExtractDynamic => self.extract_dynamic(operation),
            VectorInsertDynamic => self.insert_dynamic(operation),
            CopyObject | ExpectKHR => self.copy(operation, operation.args.get(0)?),
            CopyLogical => self.copy_logical(operation),
            Select => self.select(operation),
            Undef => self.fill(operation),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert | ConvertPtrToU
            | ConvertUToPtr => self.convert(operation),
            Bitcast => self.bitcast(operation),
            VectorTimesScalar | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct | Dot | Transpose => self.matrix_operation(operation),
            _ => self.arithmetic(operation),
        }
    }
}
