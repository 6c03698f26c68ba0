//! The result of compiling: kernels, and all that a driver must know to launch them. See `docs/abi.md`.

use crate::Simd;
use alloc::vec::Vec;
use tepui_ir::{DepthPromise, GeometryModes, ImageFormat, Shader, Slot, Stage, TessDomain, TessSpacing, Value};
use tepui_isa::Target;

/// One stage of a pipeline.
#[derive(Clone, Debug)]
pub struct Program {
    pub target: Target,
    pub stage: Stage,
    /// The kernel's machine code.
    pub code: Vec<u8>,
    pub simd: Simd,
    /// The register where push data starts, after the fixed part of the thread's payload.
    pub payload_start_register: u8,
    pub why_not_wider: WhyNotWider,
    /// How many registers are filled when a thread starts.
    pub payload_registers: u32,
    /// What each slot of the binding table holds.
    pub surfaces: Vec<Surface>,
    /// What each entry of the sampler table holds.
    pub samplers: Vec<Descriptor>,
    /// What the hardware copies into registers, in order: at most four ranges, and 64 registers in all.
    pub push: Vec<PushRange>,
    /// The contents of [`Surface::ConstantData`].
    pub constant_data: Vec<u8>,
    /// 0, or a power of two from 1 KiB up.
    pub scratch_bytes_per_thread: u32,
    /// Whether the shader writes buffers or images.
    pub writes_memory: bool,
    pub launch: Launch,
    /// Only if [`crate::Options::annotate`] asks for them.
    pub annotations: Option<Annotations>,
}

/// Where a kernel's instructions come from.
#[derive(Clone, Debug)]
pub struct Annotations {
    /// As selection saw it.
    pub shader: Shader,
    /// For each instruction, the value in whose stead it runs. The thread's first steps have none.
    pub origins: Vec<Option<Value>>,
}

/// What keeps a kernel from being wider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhyNotWider {
    Widest,
    /// The stages before the rasterizer run only at SIMD8.
    Stage,
    /// So does a shader that writes a stencil value.
    Stencil,
    /// And on some targets, one that writes a second colour.
    DualSource,
    /// [`crate::Options::simd`].
    Forced,
    /// About so many would be live at once.
    Registers(u32),
    /// One thread already holds all of it.
    SmallWorkGroup,
    /// It is not expected to be.
    NoFaster,
}

/// One element of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    pub element: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Surface {
    /// A colour target; a null surface if there is none.
    RenderTarget(u8),
    /// A `RAW` buffer, as is the next. Their size is rounded up to a multiple of 4 bytes, and the kernel can read 64-byte
    /// blocks of a uniform buffer from any multiple of 16.
    UniformBuffer(Descriptor),
    StorageBuffer(Descriptor),
    /// A sampled image, a uniform texel buffer or an input attachment.
    Texture(Descriptor),
    /// A storage image or texel buffer. With `view`, the surface has that format instead of the image's own,
    /// which the hardware cannot read, and the kernel converts. If its texels are half as large, the surface is twice
    /// as wide. A multisampled image is described as a single-sampled
    /// array, in which sample `s` of layer `l` is slice `l * samples + s`.
    StorageImage {
        descriptor: Descriptor,
        view: Option<ImageFormat>,
    },
    /// A `RAW` buffer that holds [`Program::constant_data`].
    ConstantData,
    /// A `RAW` buffer with 16 bytes for each slot of this binding table. For a storage buffer they are its address
    /// (8 bytes) and its size (4 bytes). 64-bit atomics need this, as the hardware has them only at addresses.
    BufferAddresses,
}

/// Offset and size are multiples of 32 bytes. Bytes past the source's end are not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushRange {
    pub source: PushSource,
    pub offset_bytes: u32,
    pub size_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PushSource {
    /// The eight words of [`SystemWord`].
    System,
    PushConstants,
    UniformBuffer(Descriptor),
}

/// What the driver knows at a draw or dispatch, by its index in [`PushSource::System`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SystemWord {
    WorkgroupCountX = 0,
    WorkgroupCountY = 1,
    WorkgroupCountZ = 2,
    /// The first vertex, or the vertex offset of an indexed draw.
    BaseVertex = 3,
    BaseInstance = 4,
    DrawIndex = 5,
    ViewIndex = 6,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Launch {
    Vertex(VertexLaunch),
    TessControl(TessControlLaunch),
    TessEval(TessEvalLaunch),
    Geometry(GeometryLaunch),
    Fragment(FragmentLaunch),
    Compute(ComputeLaunch),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComputeLaunch {
    pub workgroup_size: [u32; 3],
    pub threads: u32,
    /// As declared; the hardware allocates a power of two.
    pub shared_bytes: u32,
    pub uses_barrier: bool,
    /// Follows the push ranges in the CURBE: an equal number of registers, perhaps none, for each thread.
    pub per_thread_data: Vec<u8>,
}

/// A vertex in the URB, in rows of four words. Row 0 is the header, with the layer, the viewport index and the
/// point size in words 1 to 3. Row 1 is the position. Distances, if any, are in rows 2 and 3.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VertexLayout {
    /// What each row from 2 on holds.
    pub varyings: Vec<Option<Slot>>,
    pub writes_point_size: bool,
    pub writes_layer: bool,
    pub writes_viewport_index: bool,
    pub clip_distances: u8,
    pub cull_distances: u8,
}

impl VertexLayout {
    pub fn rows(&self) -> u32 {
        2 + self.varyings.len() as u32
    }
}

/// Runs at SIMD8, as do the next three.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexLaunch {
    /// The attribute location that each vertex element feeds with four words. 16-bit attributes arrive widened to
    /// 32 bits; 64-bit ones as raw words, over two locations if they need them. All elements are pushed.
    pub attributes: Vec<u8>,
    /// Whether one more element follows, with the vertex id in word 2 and the instance id in word 3.
    pub uses_ids: bool,
    pub output: VertexLayout,
}

/// Runs with vertex handles in the payload, and no input pushed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TessControlLaunch {
    /// Whether a thread serves one control point of eight patches, rather than eight control points of one.
    pub eight_patches: bool,
    /// Whether the payload of eight patches has their primitive ids.
    pub uses_primitive_id: bool,
    pub input_vertices: u32,
    /// Threads for each patch.
    pub instances: u32,
    /// The size of a patch in the URB, header and vertices included, in rows of four words.
    pub patch_rows: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TessEvalLaunch {
    pub domain: TessDomain,
    pub spacing: TessSpacing,
    /// As the shader declares it, in Vulkan's terms.
    pub clockwise: bool,
    pub point_mode: bool,
    /// How many pairs of rows are pushed from the start of the patch.
    pub pushed_row_pairs: u32,
    pub output: VertexLayout,
}

/// The entry starts with a 32-byte vertex count; the control data and the vertices follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeometryLaunch {
    pub modes: GeometryModes,
    pub uses_primitive_id: bool,
    /// The payload always has vertex handles. Besides, this many pairs of rows are pushed from the start of each vertex.
    pub pushed_row_pairs: u32,
    /// The size of the control data in units of 32 bytes: a cut bit for each vertex, or nothing.
    pub control_data_row_pairs: u32,
    /// A vertex takes a whole number of pairs of rows.
    pub output: VertexLayout,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FragmentLaunch {
    /// Attribute `n` comes from row `2 * first_row_pair + n` of the vertex, unswizzled, unless its source says otherwise.
    pub first_row_pair: u32,
    pub attributes: Vec<Attribute>,
    /// The bits of 3DSTATE_WM's barycentric interpolation mode.
    pub barycentric_modes: u8,
    pub uses_depth: bool,
    pub uses_w: bool,
    pub uses_sample_position: bool,
    pub uses_coverage_mask: bool,
    pub uses_pixel_interpolator: bool,
    pub post_depth_coverage: bool,
    pub per_sample: bool,
    pub early_tests: bool,
    pub discards: bool,
    /// `None` if depth is not written.
    pub computed_depth: Option<DepthPromise>,
    pub writes_stencil: bool,
    pub writes_sample_mask: bool,
    /// A bit for each colour target that is written.
    pub written_targets: u8,
    pub dual_source: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub source: AttributeSource,
    pub flat: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeSource {
    Vertex,
    PointCoord,
    PrimitiveId,
}
