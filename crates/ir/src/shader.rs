//! A shader: its code, and everything that it declares.

use crate::func::Func;
use crate::line::SourceFile;
use crate::number::Width;
use crate::op::Slot;
use alloc::string::String;
use alloc::vec::Vec;

#[derive(Clone, Debug)]
pub struct Shader {
    pub stage: Stage,
    pub func: Func,
    pub resources: Vec<Resource>,
    /// The size in bytes of each private array.
    pub locals: Vec<u32>,
    pub constant_data: Vec<u8>,
    pub shared_bytes: u32,
    pub push_bytes: u32,
    pub inputs: Vec<IoVariable>,
    pub outputs: Vec<IoVariable>,
    pub modes: Modes,
    /// The files that the instructions' lines are in.
    pub sources: Vec<SourceFile>,
}

impl Shader {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            func: Func::default(),
            resources: Vec::new(),
            locals: Vec::new(),
            constant_data: Vec::new(),
            shared_bytes: 0,
            push_bytes: 0,
            inputs: Vec::new(),
            outputs: Vec::new(),
            modes: Modes::default(),
            sources: Vec::new(),
        }
    }

    pub fn resource(&self, id: ResourceId) -> &Resource {
        &self.resources[usize::from(id.0)]
    }
}

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEval,
    Geometry,
    Fragment,
    Compute,
}

/// An index into [`Shader::resources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceId(pub u16);

/// An index into [`Shader::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocalId(pub u16);

/// A descriptor, or an array of them. Several may share one binding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub name: String,
    pub set: u32,
    pub binding: u32,
    /// `None` for an unsized array.
    pub count: Option<u32>,
    pub kind: ResourceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    UniformBuffer,
    StorageBuffer,
    Sampler,
    /// Also a uniform texel buffer, and an input attachment, which is fetched at the fragment's position.
    Texture(ImageType),
    CombinedSampler(ImageType),
    /// Also a storage texel buffer. The format is `None` if the shader does not say.
    StorageImage(ImageType, Option<ImageFormat>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub texel: NumberKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dim {
    D1,
    D2,
    D3,
    Cube,
    Buffer,
    /// Two dimensions, several samples.
    Multisampled,
}

impl Dim {
    /// How many coordinates a sample takes, without the array layer.
    pub fn axes(self) -> usize {
        match self {
            Self::D1 | Self::Buffer => 1,
            Self::D2 | Self::Multisampled => 2,
            Self::D3 | Self::Cube => 3,
        }
    }
}

impl ImageType {
    /// How many coordinates an image load or store takes, without the sample.
    pub fn texel_coords(&self) -> usize {
        self.dim.axes() + usize::from(self.arrayed && self.dim != Dim::Cube)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    Float,
    Sint,
    Uint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    /// The width of red, green, blue and alpha, from the lowest bit up; 0 for a missing channel.
    pub bits: [u8; 4],
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Float,
    Unorm,
    Snorm,
    Uint,
    Sint,
}

/// A declared input or output, for matching stages and for messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IoVariable {
    pub name: String,
    pub slot: Slot,
    /// Slots taken, not counting the per-vertex dimension.
    pub span: u8,
    /// The first 32-bit component taken in each slot, and how many.
    pub component: u8,
    pub components: u8,
    pub kind: NumberKind,
    pub width: Width,
}

/// Execution modes. A stage leaves those of the others at their defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Modes {
    pub workgroup_size: [u32; 3],
    pub floats: FloatControls,
    /// How many of the `Slot::Distance` components clip, and how many after them cull:
    /// of the outputs, or of a fragment shader's inputs.
    pub clip_distances: u8,
    pub cull_distances: u8,
    /// The same for any stage's inputs, where its language says.
    pub input_clip_distances: u8,
    pub input_cull_distances: u8,
    pub tessellation: TessModes,
    pub geometry: GeometryModes,
    pub fragment: FragmentModes,
}

/// One entry for each of 16, 32 and 64 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    pub preserve_denormals: [bool; 3],
    pub flush_denormals: [bool; 3],
    /// Instructions of such a width are also marked exact.
    pub round_toward_zero: [bool; 3],
}

/// Either tessellation stage may declare any of these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TessModes {
    pub output_vertices: Option<u32>,
    pub domain: Option<TessDomain>,
    pub spacing: Option<TessSpacing>,
    pub clockwise: Option<bool>,
    pub point_mode: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessDomain {
    Triangles,
    Quads,
    Isolines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TessSpacing {
    Equal,
    FractionalEven,
    FractionalOdd,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct GeometryModes {
    /// 1, 2 or 3, and 4 or 6 with adjacency.
    pub input_vertices: u32,
    pub output: OutputPrimitive,
    pub max_vertices: u32,
    pub invocations: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OutputPrimitive {
    #[default]
    Points,
    LineStrip,
    TriangleStrip,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FragmentModes {
    pub early_tests: bool,
    pub post_depth_coverage: bool,
    /// The shader declares something that makes it run once a sample, whether it reads it or not.
    pub per_sample: bool,
    pub depth: DepthPromise,
}

/// How a written depth relates to the interpolated one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthPromise {
    #[default]
    Any,
    Greater,
    Less,
    Unchanged,
}
