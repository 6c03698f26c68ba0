//! TGSI's enumerations: how each is spelled in text, and numbered in Mesa 22.3's tokens.

use core::fmt;
use tepui_ir::{Dim, Encoding, ImageFormat, NumberKind, Stage};

pub(crate) trait Keyword: Copy + 'static {
    /// What to call one in a message.
    const KIND: &'static str;
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    fn number(self) -> u32;

    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|keyword| keyword.name().eq_ignore_ascii_case(name))
    }

    fn from_number(number: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|keyword| keyword.number() == number)
    }
}

macro_rules! keywords {
    ($($(#[$doc:meta])* $ty:ident $kind:literal { $($variant:ident $name:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $ty { $($variant,)* }

        impl Keyword for $ty {
            const KIND: &'static str = $kind;
            const ALL: &'static [Self] = &[$(Self::$variant),*];

            fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            fn number(self) -> u32 {
                self as u32
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    )*};
}

keywords! {
    File "register file" {
        Null "NULL", Constant "CONST", Input "IN", Output "OUT", Temporary "TEMP", Sampler "SAMP", Address "ADDR",
        Immediate "IMM", SystemValue "SV", Image "IMAGE", View "SVIEW", Buffer "BUFFER", Memory "MEMORY",
        ConstantBuffer "CONSTBUF", Counter "HWATOMIC",
    }
    SemanticName "semantic" {
        Position "POSITION", Color "COLOR", BackColor "BCOLOR", Fog "FOG", PointSize "PSIZE", Generic "GENERIC",
        Normal "NORMAL", Face "FACE", EdgeFlag "EDGEFLAG", PrimitiveId "PRIM_ID", InstanceId "INSTANCEID",
        VertexId "VERTEXID", Stencil "STENCIL", ClipDistance "CLIPDIST", ClipVertex "CLIPVERTEX", GridSize "GRID_SIZE",
        BlockId "BLOCK_ID", BlockSize "BLOCK_SIZE", ThreadId "THREAD_ID", TexCoord "TEXCOORD", PointCoord "PCOORD",
        ViewportIndex "VIEWPORT_INDEX", Layer "LAYER", SampleId "SAMPLEID", SamplePosition "SAMPLEPOS",
        SampleMask "SAMPLEMASK", InvocationId "INVOCATIONID", VertexIdNoBase "VERTEXID_NOBASE", BaseVertex "BASEVERTEX",
        Patch "PATCH", TessCoord "TESSCOORD", TessOuter "TESSOUTER", TessInner "TESSINNER", VerticesIn "VERTICESIN",
        HelperInvocation "HELPER_INVOCATION", BaseInstance "BASEINSTANCE", DrawId "DRAWID", WorkDimensions "WORK_DIM",
        SubgroupSize "SUBGROUP_SIZE", SubgroupInvocation "SUBGROUP_INVOCATION", SubgroupEqMask "SUBGROUP_EQ_MASK",
        SubgroupGeMask "SUBGROUP_GE_MASK", SubgroupGtMask "SUBGROUP_GT_MASK", SubgroupLeMask "SUBGROUP_LE_MASK",
        SubgroupLtMask "SUBGROUP_LT_MASK", UserDataAmd "CS_USER_DATA_AMD", ViewportMask "VIEWPORT_MASK",
    }
    Target "texture target" {
        Buffer "BUFFER", D1 "1D", D2 "2D", D3 "3D", Cube "CUBE", Rect "RECT", Shadow1D "SHADOW1D", Shadow2D "SHADOW2D",
        ShadowRect "SHADOWRECT", Array1D "1D_ARRAY", Array2D "2D_ARRAY", ShadowArray1D "SHADOW1D_ARRAY",
        ShadowArray2D "SHADOW2D_ARRAY", ShadowCube "SHADOWCUBE", Multisampled "2D_MSAA",
        MultisampledArray "2D_ARRAY_MSAA", CubeArray "CUBEARRAY", ShadowCubeArray "SHADOWCUBEARRAY", Unknown "UNKNOWN",
    }
    PropertyName "property" {
        InputPrimitive "GS_INPUT_PRIMITIVE", OutputPrimitive "GS_OUTPUT_PRIMITIVE",
        MaxOutputVertices "GS_MAX_OUTPUT_VERTICES", CoordOrigin "FS_COORD_ORIGIN", PixelCenter "FS_COORD_PIXEL_CENTER",
        ColorWritesAll "FS_COLOR0_WRITES_ALL_CBUFS", DepthLayout "FS_DEPTH_LAYOUT",
        ProhibitClipPlanes "VS_PROHIBIT_UCPS",
        Invocations "GS_INVOCATIONS", WindowSpacePosition "VS_WINDOW_SPACE_POSITION", VerticesOut "TCS_VERTICES_OUT",
        TessPrimitive "TES_PRIM_MODE", TessSpacing "TES_SPACING", TessClockwise "TES_VERTEX_ORDER_CW",
        TessPointMode "TES_POINT_MODE", ClipDistances "NUM_CLIPDIST_ENABLED", CullDistances "NUM_CULLDIST_ENABLED",
        EarlyTests "FS_EARLY_DEPTH_STENCIL", PostDepthCoverage "FS_POST_DEPTH_COVERAGE", NextShader "NEXT_SHADER",
        BlockWidth "CS_FIXED_BLOCK_WIDTH", BlockHeight "CS_FIXED_BLOCK_HEIGHT", BlockDepth "CS_FIXED_BLOCK_DEPTH",
        LegacyMath "LEGACY_MATH_RULES", BlitAmd "VS_BLIT_SGPRS_AMD", UserDataAmd "CS_USER_DATA_COMPONENTS_AMD",
        LayerViewportRelative "LAYER_VIEWPORT_RELATIVE", AdvancedBlend "FS_BLEND_EQUATION_ADVANCED",
        Separable "SEPARABLE_PROGRAM",
    }
    ReturnType "return type" {
        Unorm "UNORM", Snorm "SNORM", Sint "SINT", Uint "UINT", Float "FLOAT", Unknown "UNKNOWN",
    }
    InterpolationMode "interpolation mode" {
        Constant "CONSTANT", Linear "LINEAR", Perspective "PERSPECTIVE", Color "COLOR",
    }
    InterpolationPoint "interpolation point" { Center "CENTER", Centroid "CENTROID", Sample "SAMPLE" }
    ImmediateType "immediate type" {
        Float32 "FLT32", Uint32 "UINT32", Int32 "INT32", Float64 "FLT64", Uint64 "UINT64", Int64 "INT64",
    }
    MemoryType "kind of memory" { Global "GLOBAL", Shared "SHARED", Private "PRIVATE", Input "INPUT" }
    /// Numbers a bit of [`crate::Memory::qualifiers`].
    Qualifier "memory qualifier" {
        Coherent "COHERENT", Restrict "RESTRICT", Volatile "VOLATILE", Stream "STREAM_CACHE_POLICY",
    }
    Primitive "primitive" {
        Points "POINTS", Lines "LINES", LineLoop "LINE_LOOP", LineStrip "LINE_STRIP", Triangles "TRIANGLES",
        TriangleStrip "TRIANGLE_STRIP", TriangleFan "TRIANGLE_FAN", Quads "QUADS", QuadStrip "QUAD_STRIP",
        Polygon "POLYGON", LinesAdjacency "LINES_ADJACENCY", LineStripAdjacency "LINE_STRIP_ADJACENCY",
        TrianglesAdjacency "TRIANGLES_ADJACENCY", TriangleStripAdjacency "TRIANGLE_STRIP_ADJACENCY", Patches "PATCHES",
    }
}

impl Keyword for Stage {
    const KIND: &'static str = "stage";
    const ALL: &'static [Self] =
        &[Self::Vertex, Self::TessControl, Self::TessEval, Self::Geometry, Self::Fragment, Self::Compute];

    fn name(self) -> &'static str {
        ["VERT", "TESS_CTRL", "TESS_EVAL", "GEOM", "FRAG", "COMP"][self as usize]
    }

    fn number(self) -> u32 {
        self as u32
    }
}

impl PropertyName {
    /// How text spells a value, for the properties whose values have names.
    pub(crate) fn value_name(self, value: u32) -> Option<&'static str> {
        match self {
            Self::InputPrimitive | Self::OutputPrimitive => Primitive::from_number(value).map(Keyword::name),
            Self::CoordOrigin => ["UPPER_LEFT", "LOWER_LEFT"].get(value as usize).copied(),
            Self::PixelCenter => ["HALF_INTEGER", "INTEGER"].get(value as usize).copied(),
            Self::NextShader => Stage::from_number(value).map(Keyword::name),
            _ => None,
        }
    }
}

impl ReturnType {
    pub(crate) fn kind(self) -> NumberKind {
        match self {
            Self::Sint => NumberKind::Sint,
            Self::Uint => NumberKind::Uint,
            _ => NumberKind::Float,
        }
    }
}

impl ImmediateType {
    /// How many words one number takes.
    pub(crate) fn words(self) -> usize {
        if self >= Self::Float64 { 2 } else { 1 }
    }
}

impl Target {
    pub(crate) fn dim(self) -> Dim {
        match self {
            Self::Buffer => Dim::Buffer,
            Self::D1 | Self::Shadow1D | Self::Array1D | Self::ShadowArray1D => Dim::D1,
            Self::D3 => Dim::D3,
            Self::Cube | Self::ShadowCube | Self::CubeArray | Self::ShadowCubeArray => Dim::Cube,
            Self::Multisampled | Self::MultisampledArray => Dim::Multisampled,
            _ => Dim::D2,
        }
    }

    pub(crate) fn is_arrayed(self) -> bool {
        use Target::*;
        matches!(
            self,
            Array1D | Array2D | ShadowArray1D | ShadowArray2D | MultisampledArray | CubeArray | ShadowCubeArray
        )
    }

    pub(crate) fn is_shadow(self) -> bool {
        use Target::*;
        matches!(self, Shadow1D | Shadow2D | ShadowRect | ShadowArray1D | ShadowArray2D | ShadowCube | ShadowCubeArray)
    }

    pub(crate) fn is_rect(self) -> bool {
        matches!(self, Self::Rect | Self::ShadowRect)
    }

    /// How many coordinates a sample takes, with the layer.
    pub(crate) fn coords(self) -> usize {
        self.dim().axes() + usize::from(self.is_arrayed())
    }

    pub(crate) fn of(dim: Dim, arrayed: bool, shadow: bool) -> Option<Self> {
        let fits = |target: &Self| (target.dim(), target.is_arrayed(), target.is_shadow()) == (dim, arrayed, shadow);
        Self::ALL.iter().copied().find(fits)
    }
}

/// A format that an image can have: its `PIPE_FORMAT` number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Format(u16);

macro_rules! formats {
    ($($number:literal $name:ident $bits:tt $encoding:ident,)*) => {
        impl Keyword for Format {
            const KIND: &'static str = "image format";
            const ALL: &'static [Self] = &[Self::NONE, $(Self($number)),*];

            fn name(self) -> &'static str {
                match self.0 {
                    $($number => concat!("PIPE_FORMAT_", stringify!($name)),)*
                    _ => "PIPE_FORMAT_NONE",
                }
            }

            fn number(self) -> u32 {
                self.0.into()
            }
        }

        impl Format {
            pub const NONE: Self = Self(0);

            pub fn layout(self) -> Option<ImageFormat> {
                match self.0 {
                    $($number => Some(ImageFormat { bits: $bits, encoding: Encoding::$encoding }),)*
                    _ => None,
                }
            }
        }
    };
}

formats! {
    13 R32_FLOAT [32, 0, 0, 0] Float, 14 R32G32_FLOAT [32, 32, 0, 0] Float, 16 R32G32B32A32_FLOAT [32; 4] Float,
    33 R16_UNORM [16, 0, 0, 0] Unorm, 34 R16G16_UNORM [16, 16, 0, 0] Unorm, 36 R16G16B16A16_UNORM [16; 4] Unorm,
    41 R16_SNORM [16, 0, 0, 0] Snorm, 42 R16G16_SNORM [16, 16, 0, 0] Snorm, 44 R16G16B16A16_SNORM [16; 4] Snorm,
    49 R8_UNORM [8, 0, 0, 0] Unorm, 50 R8G8_UNORM [8, 8, 0, 0] Unorm, 53 R8G8B8A8_UNORM [8; 4] Unorm,
    62 R8_SNORM [8, 0, 0, 0] Snorm, 63 R8G8_SNORM [8, 8, 0, 0] Snorm, 66 R8G8B8A8_SNORM [8; 4] Snorm,
    80 R16_FLOAT [16, 0, 0, 0] Float, 81 R16G16_FLOAT [16, 16, 0, 0] Float, 83 R16G16B16A16_FLOAT [16; 4] Float,
    84 R8_UINT [8, 0, 0, 0] Uint, 85 R8G8_UINT [8, 8, 0, 0] Uint, 88 R8G8B8A8_UINT [8; 4] Uint,
    90 R8_SINT [8, 0, 0, 0] Sint, 91 R8G8_SINT [8, 8, 0, 0] Sint, 94 R8G8B8A8_SINT [8; 4] Sint,
    96 R16_UINT [16, 0, 0, 0] Uint, 97 R16G16_UINT [16, 16, 0, 0] Uint, 99 R16G16B16A16_UINT [16; 4] Uint,
    100 R16_SINT [16, 0, 0, 0] Sint, 101 R16G16_SINT [16, 16, 0, 0] Sint, 103 R16G16B16A16_SINT [16; 4] Sint,
    104 R32_UINT [32, 0, 0, 0] Uint, 105 R32G32_UINT [32, 32, 0, 0] Uint, 107 R32G32B32A32_UINT [32; 4] Uint,
    108 R32_SINT [32, 0, 0, 0] Sint, 109 R32G32_SINT [32, 32, 0, 0] Sint, 111 R32G32B32A32_SINT [32; 4] Sint,
    112 R10G10B10A2_UNORM [10, 10, 10, 2] Unorm, 120 R11G11B10_FLOAT [11, 11, 10, 0] Float,
    121 R10G10B10A2_UINT [10, 10, 10, 2] Uint,
}

impl Format {
    pub(crate) fn of(layout: ImageFormat) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.layout() == Some(layout))
    }

    pub(crate) fn kind(self) -> NumberKind {
        match self.layout().map(|layout| layout.encoding) {
            Some(Encoding::Sint) => NumberKind::Sint,
            Some(Encoding::Uint) => NumberKind::Uint,
            _ => NumberKind::Float,
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}
