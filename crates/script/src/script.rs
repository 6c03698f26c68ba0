//! A parsed script. Each command carries the settings that were in force at its line.

use crate::values::{Comparison, Layout, Tolerance, Values};
use std::collections::BTreeMap;
use std::rc::Rc;
use tepui_driver::{Convention, RenderState, Sampler, Shape};
use tepui_intel::{Descriptor, Simd};
use tepui_ir::Stage;
use tepui_isa::state::{ChannelSelect, Format, Topology};
use tepui_spirv::Specialization;

pub(crate) struct Script {
    pub setup: Setup,
    pub sections: Vec<ShaderSection>,
    pub specializations: BTreeMap<Stage, Vec<(u32, Specialization)>>,
    pub vertex_data: VertexData,
    pub indices: Vec<u16>,
    /// The size in bytes of each buffer.
    pub buffers: BTreeMap<Descriptor, u64>,
    pub commands: Vec<Command>,
}

/// What `[require]` decides.
#[derive(Clone, Debug)]
pub(crate) struct Setup {
    pub target: tepui_isa::Target,
    pub convention: Convention,
    pub size: [u32; 2],
    pub colors: Vec<Format>,
    pub depth: Option<Format>,
    pub stencil: bool,
    pub layers: u32,
    pub samples: u32,
    pub robust: bool,
    pub subgroup_size: Option<Simd>,
}

impl Setup {
    pub fn is_opengl(&self) -> bool {
        self.convention == Convention::OpenGl
    }
}

pub(crate) struct ShaderSection {
    pub stage: Stage,
    pub first_line: usize,
    pub code: Code,
}

pub(crate) enum Code {
    Glsl(String),
    Wgsl(String),
    Assembly(String),
    Binary(Vec<u8>),
    Tgsi(String),
}

#[derive(Default)]
pub(crate) struct VertexData {
    pub columns: Vec<Column>,
    pub stride_bytes: u32,
    pub bytes: Vec<u8>,
}

pub(crate) struct Column {
    /// A location, or in OpenGL a name.
    pub attribute: String,
    /// How many locations into an array or a matrix.
    pub locations_in: u32,
    pub format: Format,
    pub offset_bytes: u32,
}

/// OpenGL numbers each kind of binding point apart, so each gets a set.
#[derive(Clone, Copy)]
pub(crate) enum Unit {
    Storage = 0,
    AtomicCounters = 1,
    Texture = 2,
}

impl Unit {
    pub fn slot(self, binding: u32) -> Descriptor {
        Descriptor { set: self as u32, binding, element: 0 }
    }
}

pub(crate) struct Command {
    pub line: usize,
    pub op: Op,
}

pub(crate) enum Op {
    Write {
        place: Place,
        offset: u32,
        data: Data,
    },
    Uniform(UniformWrite),
    Image(Descriptor, Shape),
    Fill(Descriptor, Part, Pattern),
    Sample(Descriptor, Sampling),
    /// Binds a colour target as an image.
    BindTarget(Descriptor, usize),
    /// Makes an image the only target.
    DrawTo(Descriptor),
    Clear(Clear),
    Link(Variant),
    Draw(Box<DrawCall>),
    Dispatch(Variant, [u32; 3]),
    ProbeBuffer(BufferProbe),
    ProbePixels(PixelProbe),
}

impl Op {
    pub fn is_probe(&self) -> bool {
        matches!(self, Self::ProbeBuffer(_) | Self::ProbePixels(_))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    PushConstants,
    Buffer(Descriptor),
}

pub(crate) enum Data {
    Values(Values, Layout),
    /// The addresses of these buffers.
    Addresses(Vec<Descriptor>),
}

pub(crate) struct UniformWrite {
    /// Or a location.
    pub name: String,
    pub values: Values,
    pub block: BlockChoice,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockChoice {
    pub element: u32,
    /// SPIR-V may have no names, so a script can give the binding and the offset instead.
    pub binding: Option<u32>,
    pub offset: Option<u32>,
}

/// Some of an image. `None` is all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Part {
    pub level: u32,
    pub layer: Option<u32>,
    pub sample: Option<u32>,
}

/// Gives the texel at x, y, which is the so-manieth of its part.
pub(crate) type Pattern = Box<dyn Fn([u32; 2], usize) -> [u32; 4]>;

#[derive(Clone, Copy)]
pub(crate) struct Sampling {
    pub sampler: Sampler,
    pub swizzle: [ChannelSelect; 4],
    pub base_level: u32,
    pub max_level: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Clear {
    pub color: [f32; 4],
    pub depth: f32,
    pub stencil: u32,
}

/// What picks one pipeline from a script's shaders.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Variant {
    pub compute: bool,
    /// By stage.
    pub entries: [Option<Rc<str>>; 6],
    pub patch_vertices: Option<u32>,
    /// Four outer and two inner, for OpenGL's tessellation without a control shader.
    pub default_levels: [f32; 6],
}

pub(crate) struct DrawCall {
    pub variant: Variant,
    pub state: RenderState,
    pub topology: Topology,
    pub vertices: Vertices,
    pub base_instance: u32,
    pub instances: u32,
    /// A bit for each view; 0 without multiview.
    pub views: u32,
}

pub(crate) enum Vertices {
    /// Each is x, y, width and height.
    Rectangle { position: [f32; 4], texture: Option<[f32; 4]> },
    /// The first vertex and the count of each draw, and the divisor of each location that steps by instance.
    Arrays { ranges: Vec<(i32, u32)>, indexed: bool, divisors: Rc<BTreeMap<u32, u32>> },
}

pub(crate) struct BufferProbe {
    pub buffer: Descriptor,
    pub offset: u32,
    pub comparison: Comparison,
    pub values: Values,
    pub layout: Layout,
    pub tolerance: Tolerance,
}

pub(crate) struct PixelProbe {
    pub subject: Subject,
    pub part: Part,
    pub area: Area,
    /// Whether the area is in fractions of the size.
    pub relative: bool,
    /// From red on.
    pub expected: Vec<f64>,
    pub tolerance: Tolerance,
}

#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Color(usize),
    Depth,
    Stencil,
    Image(Descriptor),
}

#[derive(Clone, Copy)]
pub(crate) enum Area {
    All,
    Point([f32; 2]),
    Rectangle([f32; 4]),
}
