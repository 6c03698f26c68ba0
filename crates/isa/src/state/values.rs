//! The values that fields of state can take.

use super::layout::fields;
use super::rows::enumerations;

/// A programmable stage of the 3D pipeline, by the hardware's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Vs,
    Hs,
    Ds,
    Gs,
    Ps,
}

impl Stage {
    pub const ALL: [Stage; 5] = [Stage::Vs, Stage::Hs, Stage::Ds, Stage::Gs, Stage::Ps];
}

/// What a run of vertices forms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Topology(pub u8);

impl Topology {
    pub const POINT_LIST: Self = Self(1);
    pub const LINE_LIST: Self = Self(2);
    pub const LINE_STRIP: Self = Self(3);
    pub const TRI_LIST: Self = Self(4);
    pub const TRI_STRIP: Self = Self(5);
    pub const TRI_FAN: Self = Self(6);
    pub const LINE_LIST_ADJ: Self = Self(9);
    pub const LINE_STRIP_ADJ: Self = Self(10);
    pub const TRI_LIST_ADJ: Self = Self(11);
    pub const TRI_STRIP_ADJ: Self = Self(12);
    pub const LINE_LOOP: Self = Self(16);

    /// Patches of 1 to 32 control points.
    pub const fn patch_list(points: u8) -> Self {
        Self(31 + points)
    }

    /// The control points of a patch, if this is a list of them.
    pub fn patch_points(self) -> Option<u8> {
        (self.0 >= 32).then(|| self.0 - 31)
    }
}

fields! {
    Topology: |value, bits| value.0.into(), |raw| Topology(raw as u8);
}

enumerations! {
    Pipeline { Render = 0, Media = 1, Gpgpu = 2 }
    /// What a `PIPE_CONTROL` writes once it is done.
    PostSync { None = 0, Immediate = 1, DepthCount = 2, Timestamp = 3 }
    SimdSize { Simd8 = 0, Simd16 = 1, Simd32 = 2 }
    RoundingMode { NearestEven = 0, Up = 1, Down = 2, Zero = 3 }
    SurfaceType { D1 = 0, D2 = 1, D3 = 2, Cube = 3, Buffer = 4, Null = 7 }
    TileMode { Linear = 0, W = 1, X = 2, Y = 3 }
    ChannelSelect { Zero = 0, One = 1, Red = 4, Green = 5, Blue = 6, Alpha = 7 }
    Filter { Nearest = 0, Linear = 1, Anisotropic = 2 }
    MipFilter { None = 0, Nearest = 1, Linear = 3 }
    WrapMode { Wrap = 0, Mirror = 1, Clamp = 2, Cube = 3, ClampBorder = 4, MirrorOnce = 5, HalfBorder = 6 }
    CompareFunction {
        Always = 0, Never = 1, Less = 2, Equal = 3, LessEqual = 4, Greater = 5, NotEqual = 6, GreaterEqual = 7
    }
    IndexFormat { Byte = 0, Word = 1, Dword = 2 }
    /// What vertex fetch stores in one component of an element.
    ComponentControl { NoStore = 0, Source = 1, Zero = 2, OneFloat = 3, OneInt = 4, PrimitiveId = 7 }
    TessDomain { Quad = 0, Triangle = 1, Isoline = 2 }
    TessTopology { Point = 0, Line = 1, TriangleCw = 2, TriangleCcw = 3 }
    Partitioning { Integer = 0, OddFractional = 1, EvenFractional = 2 }
    /// How many vertices' entries the setup unit gives back to the URB at a time.
    DerefBlockSize { ThirtyTwo = 0, PerPolygon = 1, Eight = 2 }
    HullDispatch { SinglePatch = 0, DualPatch = 1, EightPatches = 2 }
    ClipMode { Normal = 0, RejectAll = 3, AcceptAll = 4 }
    /// The faces that are not drawn. Note that zero draws neither.
    CullMode { Both = 0, None = 1, Front = 2, Back = 3 }
    /// What the overridden components of an attribute hold.
    ConstantSource { Zeros = 0, ZerosThenOne = 1, Ones = 2, PrimitiveId = 3 }
    /// Where in a pixel something is evaluated. As a position offset, `Center` means that none is delivered.
    PixelLocation { Center = 0, Centroid = 2, Sample = 3 }
    ComputedDepth { Off = 0, On = 1, GreaterEqual = 2, LessEqual = 3 }
    /// `ShaderExecutes` runs the shader even where depth fails; `BeforeShader` tests and writes depth first.
    EarlyDepth { Normal = 0, ShaderExecutes = 1, BeforeShader = 2 }
    BlendFunction { Add = 0, Subtract = 1, ReverseSubtract = 2, Min = 3, Max = 4 }
    /// `Unset` is allowed only while blending is off.
    BlendFactor {
        Unset = 0, One = 1, SrcColor = 2, SrcAlpha = 3, DstAlpha = 4, DstColor = 5, SrcAlphaSaturate = 6,
        ConstColor = 7, ConstAlpha = 8, Src1Color = 9, Src1Alpha = 10, Zero = 17, InvSrcColor = 18, InvSrcAlpha = 19,
        InvDstAlpha = 20, InvDstColor = 21, InvConstColor = 23, InvConstAlpha = 24, InvSrc1Color = 25, InvSrc1Alpha = 26
    }
}
