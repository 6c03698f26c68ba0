//! Reads everything before the first function. Types are built; constants and variables only have their place noted.

use super::{InstructionSet, Kind, TypeId};
use crate::binary::{HEADER_WORDS, Instruction, Operands};
use crate::error::Result;
use crate::translator::Translator;
use spirv::{AddressingModel, Capability, Op};

impl Translator<'_> {
    /// Leaves `position` at the first function.
    pub fn read_declarations(&mut self) -> Result {
        self.position = HEADER_WORDS;
        while self.position < self.module.words.len() {
            let instruction = Instruction::at(self.module.words, self.position)?;
            match instruction.op {
                Op::Name => self.module.id_mut(instruction.operands.get(0)?)?.name = self.position as u32,
                Op::Function => break,
                _ => self.declare(instruction)?,
            }
            self.position += instruction.word_count();
        }
        Ok(())
    }

    fn declare(&mut self, instruction: Instruction) -> Result {
        let (Instruction { op, operands }, position, module) = (instruction, self.position, &mut self.module);
        match op {
            Op::Decorate | Op::MemberDecorate | Op::GroupDecorate | Op::GroupMemberDecorate => {
                module.decorate(op, operands)?;
            }
            Op::TypeVoid
            | Op::TypeFunction
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeRuntimeArray
            | Op::TypeStruct
            | Op::TypePointer
            | Op::TypeForwardPointer
            | Op::TypeImage
            | Op::TypeSampler
            | Op::TypeSampledImage => module.declare_type(op, operands)?,
            Op::TypeArray => {
                let [id, element, length] = operands.first()?;
                let length = self.constant_u32(length)?;
                self.module.declare_array(id, element, length)?;
            }
            Op::Undef
            | Op::Constant
            | Op::ConstantTrue
            | Op::ConstantFalse
            | Op::ConstantNull
            | Op::ConstantComposite
            | Op::ConstantCompositeReplicateEXT
            | Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantCompositeReplicateEXT => {
                let [ty, id] = operands.first()?;
                module.declare(id, Kind::Constant, module.type_id(ty)?, position)?;
            }
            Op::SpecConstantOp => {
                module.declare(operands.get(1)?, Kind::Undefined, TypeId::default(), 0)?;
                self.evaluate_specialized(instruction.operation()?)?;
            }
            Op::Variable => {
                let [ty, id] = operands.first()?;
                module.declare(id, Kind::Variable, module.type_id(ty)?, position)?;
                module.add_usage(id, id)?;
                module.variables.push(position as u32);
            }
            Op::EntryPoint => module.entry_points.push(position as u32),
            Op::ExecutionMode | Op::ExecutionModeId => module.execution_modes.push(position as u32),
            Op::Capability => self.declare_capability(operands.get(0)?)?,
            Op::ExtInstImport => {
                module.declare(operands.get(0)?, Kind::InstructionSet, TypeId::default(), import(operands)? as usize)?
            }
            Op::MemoryModel => {
                let known =
                    [AddressingModel::Logical, AddressingModel::PhysicalStorageBuffer64].map(|model| model as u32);
                if !known.contains(&operands.get(0)?) {
                    return Err(unsupported!("physical addressing, which OpenCL uses"));
                }
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                require!(self.is_ignored_set(operands.get(2)?)?, "this instruction belongs in a function");
            }
            // An extension changes nothing without a capability, a decoration or an instruction of its own.
            Op::Extension
            | Op::Nop
            | Op::Source
            | Op::SourceContinued
            | Op::SourceExtension
            | Op::String
            | Op::MemberName
            | Op::Line
            | Op::NoLine
            | Op::ModuleProcessed
            | Op::DecorationGroup
            | Op::DecorateId
            | Op::DecorateString
            | Op::MemberDecorateString => {}
            _ => return Err(invalid!("this instruction cannot stand outside a function, or lacks its capability")),
        }
        Ok(())
    }

    pub fn is_ignored_set(&self, id: u32) -> Result<bool> {
        self.is_set(id, InstructionSet::Ignored)
    }

    pub fn is_set(&self, id: u32, set: InstructionSet) -> Result<bool> {
        Ok(self.module.data(id, Kind::InstructionSet, "an instruction set")? == set as u32)
    }

    fn declare_capability(&mut self, number: u32) -> Result {
        let capability = Capability::from_u32(number).ok_or_else(|| unsupported!("capability number {number}"))?;
        self.module.has_clip_distances |= capability == Capability::ClipDistance;
        self.module.has_cull_distances |= capability == Capability::CullDistance;
        if is_supported(capability) { Ok(()) } else { Err(unsupported!("the {capability:?} capability")) }
    }
}

fn import(operands: Operands) -> Result<InstructionSet> {
    match operands.string(1)?.0.as_str() {
        "GLSL.std.450" => Ok(InstructionSet::Glsl),
        "SPV_AMD_shader_trinary_minmax" => Ok(InstructionSet::TrinaryMinMax),
        "DebugInfo" | "OpenCL.DebugInfo.100" => Ok(InstructionSet::Ignored),
        name if name.starts_with("NonSemantic.") => Ok(InstructionSet::Ignored),
        name => Err(unsupported!("the instruction set {name:?}")),
    }
}

#[rustfmt::skip]
fn is_supported(capability: Capability) -> bool {
    use Capability::*;
    matches!(capability,
        Matrix | Shader | Geometry | Tessellation | Linkage
        | Float16 | Float64 | Int8 | Int16 | Int64 | Int64Atomics | FMAKHR | BitInstructions
        | DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked
        | DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve | RoundingModeRTE | RoundingModeRTZ
        | FloatControls2 | ReplicatedCompositesEXT | ExpectAssumeKHR | OptNoneEXT | UniformDecoration
        | StorageBuffer16BitAccess | UniformAndStorageBuffer16BitAccess | StoragePushConstant16 | StorageInputOutput16
        | StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8
        | WorkgroupMemoryExplicitLayoutKHR | WorkgroupMemoryExplicitLayout8BitAccessKHR
        | WorkgroupMemoryExplicitLayout16BitAccessKHR
        | VariablePointers | VariablePointersStorageBuffer | PhysicalStorageBufferAddresses
        | VulkanMemoryModel | VulkanMemoryModelDeviceScope | AtomicStorage | AtomicStorageOps
        | AtomicFloat16AddEXT | AtomicFloat32AddEXT | AtomicFloat64AddEXT
        | AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT
        | Sampled1D | Image1D | SampledBuffer | ImageBuffer | SampledRect | ImageRect | SampledCubeArray
        | ImageCubeArray | ImageMSArray | StorageImageMultisample | StorageImageExtendedFormats
        | StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat | ImageGatherExtended | ImageQuery | MinLod
        | InputAttachment | ShaderNonUniform | RuntimeDescriptorArray
        | UniformBufferArrayDynamicIndexing | SampledImageArrayDynamicIndexing | StorageBufferArrayDynamicIndexing
        | StorageImageArrayDynamicIndexing | InputAttachmentArrayDynamicIndexing
        | UniformTexelBufferArrayDynamicIndexing | StorageTexelBufferArrayDynamicIndexing
        | UniformBufferArrayNonUniformIndexing | SampledImageArrayNonUniformIndexing
        | StorageBufferArrayNonUniformIndexing | StorageImageArrayNonUniformIndexing
        | InputAttachmentArrayNonUniformIndexing | UniformTexelBufferArrayNonUniformIndexing
        | StorageTexelBufferArrayNonUniformIndexing
        | TessellationPointSize | GeometryPointSize | GeometryStreams | TransformFeedback | ClipDistance | CullDistance
        | MultiViewport | ShaderLayer | ShaderViewportIndex | ShaderViewportIndexLayerEXT
        | DrawParameters | MultiView | DeviceGroup
        | SampleRateShading | DerivativeControl | InterpolationFunction | SampleMaskPostDepthCoverage
        | StencilExportEXT | DemoteToHelperInvocation | ShaderClockKHR
        | GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot
        | GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupNonUniformClustered | GroupNonUniformQuad
        | GroupNonUniformRotateKHR | SubgroupBallotKHR | SubgroupVoteKHR
    )
}
