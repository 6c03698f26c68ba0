//! What an instruction can be. Each op's comment lists its operands in order.

use crate::alu::AluOp;
use crate::number::Width;
use crate::shader::{LocalId, ResourceId};
use crate::texture::Tex;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Constants and `Undef` are visible everywhere and stand in no body.
    Const(u64),
    Undef,
    Alu(AluOp),
    /// `(vector)`: one component of a result that has several. Nothing else reads a vector.
    Extract(u8),

    /// `(condition)`. Every `If` has an `Else`.
    If,
    Else,
    EndIf,
    /// Repeats until a `Break` is taken.
    Loop,
    /// `(condition)`: leaves the innermost loop.
    Break,
    EndLoop,
    /// Directly after `EndIf`: `(then, else)`. After `Loop`: `(first, next)`.
    /// After `EndLoop`: one operand for each `Break` of that loop, in order.
    Phi,

    /// `(index, offset)`: up to four consecutive components of 8 to 64 bits. `index` picks from a descriptor array
    /// and is the constant 0 elsewhere. `offset` counts bytes; it has 64 bits in `Space::Global`, otherwise 32.
    Load(Access),
    /// `(index, offset, components...)`
    Store(Access),
    /// `(index, offset, operand, [comparand])`: yields the old value.
    Atomic(Access, AtomicOp),
    /// `(index)`: the size of a storage buffer in bytes.
    BufferSize(Access),
    Barrier(Barrier),

    /// Operands as [`crate::TexArgs`] orders them.
    Texture(Tex),
    /// `(index, coordinates..., [sample])`: four 32-bit components. A cube's face and layer are one coordinate.
    ImageLoad(Image),
    /// `(index, coordinates..., [sample], four 32-bit components)`
    ImageStore(Image),
    /// `(index, coordinates..., [sample], operand, [comparand])`
    ImageAtomic(Image, AtomicOp),
    /// `(index)`: four components, as `TexKind::Size`.
    ImageSize(Image),

    System(SystemValue),
    Subgroup(SubgroupOp),

    /// `(vertex, slot)`: one 32-bit component. `vertex` is the constant 0 for inputs that are not per vertex.
    /// `slot` is added to the location, and is the constant 0 in vertex and fragment shaders, where this op reads
    /// flat inputs only. Inputs and outputs have 32 bits: the front end widens and splits.
    LoadInput(Io),
    /// `([sample] or [x, y])`: one 32-bit component of a fragment shader's input.
    Interpolate(Io, Interpolation),
    /// `(vertex, slot)`: only in tessellation control shaders.
    LoadOutput(Io),
    /// `(vertex, slot, value)`. Tessellation control shaders store anywhere. Other stages store each component at
    /// most once, with `vertex` and `slot` the constant 0: a geometry shader in the run of stores directly before
    /// each `EmitVertex`, the rest outside all control flow.
    StoreOutput(Io),
    EmitVertex {
        stream: u8,
    },
    EndPrimitive {
        stream: u8,
    },
    /// `(x)`, of 32 bits.
    Derivative(Derivative),
    /// `(condition)`: makes the invocation a helper.
    Demote,
    /// `(condition)`: ends the invocation.
    Terminate,
}

/// How freely an instruction may be moved, shared or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Depends on its operands alone.
    Free,
    /// Also depends on which invocations run it, so it stays between the same control flow instructions.
    Convergent,
    /// Reads state that `Effect` instructions change.
    Ordered,
    /// Changes state, and is never dropped.
    Effect,
    /// Control flow and phis.
    Structure,
}

impl Op {
    #[inline]
    pub fn motion(&self) -> Motion {
        match self {
            Self::If | Self::Else | Self::EndIf | Self::Loop | Self::Break | Self::EndLoop | Self::Phi => {
                Motion::Structure
            }
            Self::Load(access) if access.volatile => Motion::Effect,
            Self::Load(access) if !access.is_read_only() => Motion::Ordered,
            Self::ImageLoad(_) | Self::LoadOutput(_) | Self::System(SystemValue::IsHelper) => Motion::Ordered,
            Self::Texture(tex) if tex.kind.takes_derivatives() => Motion::Convergent,
            Self::Subgroup(_) | Self::Derivative(_) => Motion::Convergent,
            Self::Store(_)
            | Self::Atomic(..)
            | Self::Barrier(_)
            | Self::ImageStore(_)
            | Self::ImageAtomic(..)
            | Self::StoreOutput(_)
            | Self::EmitVertex { .. }
            | Self::EndPrimitive { .. }
            | Self::System(SystemValue::Clock)
            | Self::Demote
            | Self::Terminate => Motion::Effect,
            _ => Motion::Free,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Uniform(ResourceId),
    Storage(ResourceId),
    /// Device addresses.
    Global,
    Shared,
    Push,
    /// An array that is private to the invocation. Accesses are scalar and naturally aligned.
    Local(LocalId),
    /// [`crate::Shader::constant_data`].
    Constant,
}

impl Space {
    #[inline]
    pub fn offset_width(self) -> Width {
        if self == Self::Global { Width::W64 } else { Width::W32 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub space: Space,
    /// The offset is a multiple of this power of two, which is at least a component's size and at most 16.
    pub align: u8,
    /// Nothing writes this memory while the shader runs.
    pub read_only: bool,
    /// Others may read or write at any time, so the access is made as written.
    pub volatile: bool,
    /// The descriptor index may differ between invocations.
    pub non_uniform: bool,
}

impl Access {
    #[inline]
    pub const fn new(space: Space, align: u8) -> Self {
        Self { space, align, read_only: false, volatile: false, non_uniform: false }
    }

    #[inline]
    pub fn is_read_only(&self) -> bool {
        self.read_only || matches!(self.space, Space::Uniform(_) | Space::Push | Space::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub resource: ResourceId,
    pub non_uniform: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    IMin,
    UMin,
    IMax,
    UMax,
    And,
    Or,
    Xor,
    Exchange,
    /// Stores the operand if memory holds the comparand.
    CompareExchange,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// The operand, and the comparand if it has one.
    pub fn data_count(self) -> usize {
        1 + usize::from(self == Self::CompareExchange)
    }
}

/// Orders the named kinds of memory, then waits for the work group or patch if `execution` is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Barrier {
    pub execution: bool,
    pub buffers: bool,
    pub images: bool,
    pub shared: bool,
    pub outputs: bool,
}

/// 32 bits wide unless said. A number in brackets is a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SystemValue {
    LocalInvocationId(u8),
    LocalInvocationIndex,
    WorkgroupId(u8),
    NumWorkgroups(u8),
    /// The SIMD width.
    SubgroupSize,
    SubgroupInvocation,
    SubgroupId,
    NumSubgroups,
    /// Includes the base vertex.
    VertexIndex,
    /// Includes the base instance.
    InstanceIndex,
    BaseVertex,
    BaseInstance,
    DrawIndex,
    ViewIndex,
    InvocationId,
    /// In tessellation and geometry shaders. A fragment shader reads `Slot::PrimitiveId`.
    PrimitiveId,
    PatchVertices,
    TessCoord(u8),
    FragCoord(u8),
    /// 1 bit.
    FrontFacing,
    /// 1 bit. Changes at a `Demote`.
    IsHelper,
    SampleId,
    SamplePosition(u8),
    SampleMask,
    /// 64 bits that never count down.
    Clock,
}

/// Ops over the invocations that run together. Data operands have 8 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupOp {
    /// `(condition)`: 32 bits, as no subgroup is larger. Votes and elections are made from it.
    Ballot,
    /// `(x)`: `x` of the lowest active invocation.
    ReadFirst,
    /// `(x, invocation)`
    Shuffle,
    /// `(x)`: over each run of `cluster` invocations, or over all if it is 0.
    Reduce {
        op: AluOp,
        cluster: u8,
    },
    InclusiveScan(AluOp),
    ExclusiveScan(AluOp),
}

/// A place for four components in the interface between stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Position,
    PointSize,
    Layer,
    ViewportIndex,
    /// Two slots of four: the clip distances, then the cull distances.
    Distance(u8),
    PrimitiveId,
    PointCoord,
    /// A vertex attribute, a varying or a colour target.
    Location(u8),
    /// A per-patch varying.
    Patch(u8),
    TessLevelOuter,
    TessLevelInner,
    /// The second colour for dual-source blending.
    SecondColor,
    FragDepth,
    FragStencil,
    SampleMask,
}

impl Slot {
    /// The slot that an index of `step` reaches from this one.
    pub fn plus(self, step: u8) -> Option<Self> {
        match self {
            Self::Location(index) => index.checked_add(step).map(Self::Location),
            Self::Patch(index) => index.checked_add(step).map(Self::Patch),
            Self::Distance(index) => index.checked_add(step).map(Self::Distance),
            _ => (step == 0).then_some(self),
        }
    }
}

/// One component of a stage's interface. A 16-bit value is widened to a whole component, a 64-bit one two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Io {
    pub slot: Slot,
    pub component: u8,
    /// How many slots, from `slot` up, the `slot` operand can reach: 1 when it is the constant 0.
    pub span: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interpolation {
    pub perspective: bool,
    pub at: SamplePoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SamplePoint {
    Center,
    Centroid,
    /// The sample that the invocation shades.
    Sample,
    /// The sample that the operand numbers.
    AtSample,
    /// The centre plus the two operands, in pixels.
    AtOffset,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Derivative {
    pub vertical: bool,
    pub fine: bool,
}
