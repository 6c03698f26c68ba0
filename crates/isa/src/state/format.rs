//! Surface and vertex formats: their channels, and what each target can do with each.

use super::layout::fields;
use crate::Target;

/// How the bits of a channel are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    /// `Unorm`, with the sRGB curve on all but alpha.
    Srgb,
    Snorm,
    Uint,
    Sint,
    /// Of 32 or 16 bits, or of 11 or 10 without a sign.
    Float,
    /// An integer that is converted to float.
    Uscaled,
    Sscaled,
    /// 64-bit values that vertex fetch copies as pairs of components.
    Passthrough,
}

/// Where a channel lies in a texel. One that the format lacks has no bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub start: u8,
    pub bits: u8,
}

/// Something that the hardware can do with some formats only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage(u8);

impl Usage {
    pub const SAMPLE: Self = Self(1);
    pub const FILTER: Self = Self(2);
    pub const RENDER: Self = Self(4);
    pub const VERTEX: Self = Self(8);
    /// Typed surface writes.
    pub const WRITE: Self = Self(16);
    /// Typed surface reads.
    pub const READ: Self = Self(32);
}

/// `X` is padding.
enum Component {
    R,
    G,
    B,
    A,
    X,
}

struct Row {
    name: &'static str,
    numeric: Numeric,
    channels: [Channel; 4],
    bytes: u8,
    /// What each target adds to the usages of those before it.
    usages: &'static [(Target, u8)],
}

const fn row(name: &'static str, numeric: Numeric, mut parts: &[(usize, u8)], usages: &'static [(Target, u8)]) -> Row {
    let mut channels = [Channel { start: 0, bits: 0 }; 4];
    let mut start = 0;
    while let [(component, bits), rest @ ..] = parts {
        if *component != Component::X as usize {
            channels[*component] = Channel { start: start as u8, bits: *bits };
        }
        start += *bits as u32;
        parts = rest;
    }
    Row { name, numeric, channels, bytes: (start / 8) as u8, usages }
}

macro_rules! formats {
    ($(
        $name:ident = $code:literal, $numeric:ident [$($component:ident $bits:literal),*],
        $($usage:ident)* $(, $target:ident: $($added:ident)*)*;
    )*) => {
        /// A format by the manual's name, which lists channels from the lowest bit up.
        #[allow(non_camel_case_types)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Format {
            $($name,)*
        }

        impl Format {
            pub const ALL: &'static [Format] = &[$(Self::$name,)*];
            const CODES: &'static [u16] = &[$($code,)*];
            const ROWS: &'static [Row] = &[$(row(
                stringify!($name),
                Numeric::$numeric,
                &[$((Component::$component as usize, $bits)),*],
                const { &[(Target::ALL[0], 0 $(| Usage::$usage.0)*), $((Target::$target, 0 $(| Usage::$added.0)*)),*] },
            ),)*];
        }
    };
}

fields! {
    Format: |value, bits| Format::CODES[value as usize].into(),
        |raw| Format::ALL[Format::CODES.binary_search(&(raw as u16)).ok()?];
}

impl Default for Format {
    fn default() -> Self {
        Self::ALL[0]
    }
}

impl Format {
    fn row(self) -> &'static Row {
        &Self::ROWS[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn numeric(self) -> Numeric {
        self.row().numeric
    }

    /// Red, green, blue and alpha.
    pub fn channels(self) -> [Channel; 4] {
        self.row().channels
    }

    /// The size of a texel.
    pub fn bytes(self) -> u32 {
        self.row().bytes.into()
    }

    pub fn allows(self, target: Target, usage: Usage) -> bool {
        self.row().usages.iter().any(|&(first, added)| first as u8 <= target as u8 && added & usage.0 != 0)
    }
}

// In order of their codes. The usages after a target's name hold from that target on.
formats! {
    R32G32B32A32_FLOAT = 0, Float [R 32, G 32, B 32, A 32], SAMPLE FILTER RENDER VERTEX WRITE, Skl: READ;
    R32G32B32A32_SINT = 1, Sint [R 32, G 32, B 32, A 32], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R32G32B32A32_UINT = 2, Uint [R 32, G 32, B 32, A 32], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R32G32B32X32_FLOAT = 6, Float [R 32, G 32, B 32, X 32], SAMPLE FILTER, Tgl: RENDER;
    R32G32B32A32_SSCALED = 7, Sscaled [R 32, G 32, B 32, A 32], VERTEX;
    R32G32B32A32_USCALED = 8, Uscaled [R 32, G 32, B 32, A 32], VERTEX;
    R64G64_PASSTHRU = 33, Passthrough [R 64, G 64], VERTEX;
    R32G32B32_FLOAT = 64, Float [R 32, G 32, B 32], SAMPLE FILTER VERTEX;
    R32G32B32_SINT = 65, Sint [R 32, G 32, B 32], SAMPLE VERTEX;
    R32G32B32_UINT = 66, Uint [R 32, G 32, B 32], SAMPLE VERTEX;
    R32G32B32_SSCALED = 69, Sscaled [R 32, G 32, B 32], VERTEX;
    R32G32B32_USCALED = 70, Uscaled [R 32, G 32, B 32], VERTEX;
    R16G16B16A16_UNORM = 128, Unorm [R 16, G 16, B 16, A 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16G16B16A16_SNORM = 129, Snorm [R 16, G 16, B 16, A 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16G16B16A16_SINT = 130, Sint [R 16, G 16, B 16, A 16], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R16G16B16A16_UINT = 131, Uint [R 16, G 16, B 16, A 16], SAMPLE RENDER VERTEX WRITE READ;
    R16G16B16A16_FLOAT = 132, Float [R 16, G 16, B 16, A 16], SAMPLE FILTER RENDER VERTEX WRITE, Skl: READ;
    R32G32_FLOAT = 133, Float [R 32, G 32], SAMPLE FILTER RENDER VERTEX WRITE, Skl: READ;
    R32G32_SINT = 134, Sint [R 32, G 32], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R32G32_UINT = 135, Uint [R 32, G 32], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R16G16B16X16_UNORM = 142, Unorm [R 16, G 16, B 16, X 16], SAMPLE FILTER;
    R16G16B16X16_FLOAT = 143, Float [R 16, G 16, B 16, X 16], SAMPLE FILTER, Skl: RENDER;
    R16G16B16A16_SSCALED = 147, Sscaled [R 16, G 16, B 16, A 16], VERTEX;
    R16G16B16A16_USCALED = 148, Uscaled [R 16, G 16, B 16, A 16], VERTEX;
    R32G32_SSCALED = 149, Sscaled [R 32, G 32], VERTEX;
    R32G32_USCALED = 150, Uscaled [R 32, G 32], VERTEX;
    R64_PASSTHRU = 161, Passthrough [R 64], VERTEX;
    B8G8R8A8_UNORM = 192, Unorm [B 8, G 8, R 8, A 8], SAMPLE FILTER RENDER VERTEX WRITE;
    B8G8R8A8_UNORM_SRGB = 193, Srgb [B 8, G 8, R 8, A 8], SAMPLE FILTER RENDER;
    R10G10B10A2_UNORM = 194, Unorm [R 10, G 10, B 10, A 2], SAMPLE FILTER RENDER VERTEX WRITE;
    R10G10B10A2_UNORM_SRGB = 195, Srgb [R 10, G 10, B 10, A 2], SAMPLE FILTER;
    R10G10B10A2_UINT = 196, Uint [R 10, G 10, B 10, A 2], SAMPLE RENDER VERTEX WRITE;
    R8G8B8A8_UNORM = 199, Unorm [R 8, G 8, B 8, A 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8G8B8A8_UNORM_SRGB = 200, Srgb [R 8, G 8, B 8, A 8], SAMPLE FILTER RENDER;
    R8G8B8A8_SNORM = 201, Snorm [R 8, G 8, B 8, A 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8G8B8A8_SINT = 202, Sint [R 8, G 8, B 8, A 8], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R8G8B8A8_UINT = 203, Uint [R 8, G 8, B 8, A 8], SAMPLE RENDER VERTEX WRITE READ;
    R16G16_UNORM = 204, Unorm [R 16, G 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16G16_SNORM = 205, Snorm [R 16, G 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16G16_SINT = 206, Sint [R 16, G 16], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R16G16_UINT = 207, Uint [R 16, G 16], SAMPLE RENDER VERTEX WRITE READ;
    R16G16_FLOAT = 208, Float [R 16, G 16], SAMPLE FILTER RENDER VERTEX WRITE, Skl: READ;
    B10G10R10A2_UNORM = 209, Unorm [B 10, G 10, R 10, A 2], SAMPLE FILTER RENDER VERTEX WRITE;
    B10G10R10A2_UNORM_SRGB = 210, Srgb [B 10, G 10, R 10, A 2], SAMPLE FILTER RENDER;
    R11G11B10_FLOAT = 211, Float [R 11, G 11, B 10], SAMPLE FILTER RENDER VERTEX WRITE;
    R32_SINT = 214, Sint [R 32], SAMPLE RENDER VERTEX WRITE READ;
    R32_UINT = 215, Uint [R 32], SAMPLE RENDER VERTEX WRITE READ;
    R32_FLOAT = 216, Float [R 32], SAMPLE FILTER RENDER VERTEX WRITE READ;
    R24_UNORM_X8_TYPELESS = 217, Unorm [R 24, X 8], SAMPLE FILTER;
    B8G8R8X8_UNORM = 233, Unorm [B 8, G 8, R 8, X 8], SAMPLE FILTER RENDER;
    B8G8R8X8_UNORM_SRGB = 234, Srgb [B 8, G 8, R 8, X 8], SAMPLE FILTER RENDER;
    R8G8B8X8_UNORM = 235, Unorm [R 8, G 8, B 8, X 8], SAMPLE FILTER;
    R8G8B8X8_UNORM_SRGB = 236, Srgb [R 8, G 8, B 8, X 8], SAMPLE FILTER;
    B10G10R10X2_UNORM = 238, Unorm [B 10, G 10, R 10, X 2], SAMPLE FILTER;
    R10G10B10X2_USCALED = 243, Uscaled [R 10, G 10, B 10, X 2], VERTEX;
    R8G8B8A8_SSCALED = 244, Sscaled [R 8, G 8, B 8, A 8], VERTEX;
    R8G8B8A8_USCALED = 245, Uscaled [R 8, G 8, B 8, A 8], VERTEX;
    R16G16_SSCALED = 246, Sscaled [R 16, G 16], VERTEX;
    R16G16_USCALED = 247, Uscaled [R 16, G 16], VERTEX;
    R32_SSCALED = 248, Sscaled [R 32], VERTEX;
    R32_USCALED = 249, Uscaled [R 32], VERTEX;
    B5G6R5_UNORM = 256, Unorm [B 5, G 6, R 5], SAMPLE FILTER RENDER WRITE;
    B5G6R5_UNORM_SRGB = 257, Srgb [B 5, G 6, R 5], SAMPLE FILTER RENDER;
    B5G5R5A1_UNORM = 258, Unorm [B 5, G 5, R 5, A 1], SAMPLE FILTER RENDER WRITE;
    B5G5R5A1_UNORM_SRGB = 259, Srgb [B 5, G 5, R 5, A 1], SAMPLE FILTER RENDER;
    B4G4R4A4_UNORM = 260, Unorm [B 4, G 4, R 4, A 4], SAMPLE FILTER RENDER WRITE;
    B4G4R4A4_UNORM_SRGB = 261, Srgb [B 4, G 4, R 4, A 4], SAMPLE FILTER RENDER;
    R8G8_UNORM = 262, Unorm [R 8, G 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8G8_SNORM = 263, Snorm [R 8, G 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8G8_SINT = 264, Sint [R 8, G 8], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R8G8_UINT = 265, Uint [R 8, G 8], SAMPLE RENDER VERTEX WRITE READ;
    R16_UNORM = 266, Unorm [R 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16_SNORM = 267, Snorm [R 16], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R16_SINT = 268, Sint [R 16], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R16_UINT = 269, Uint [R 16], SAMPLE RENDER VERTEX WRITE READ;
    R16_FLOAT = 270, Float [R 16], SAMPLE FILTER RENDER VERTEX WRITE, Skl: READ;
    B5G5R5X1_UNORM = 282, Unorm [B 5, G 5, R 5, X 1], RENDER WRITE;
    B5G5R5X1_UNORM_SRGB = 283, Srgb [B 5, G 5, R 5, X 1], RENDER;
    R8G8_SSCALED = 284, Sscaled [R 8, G 8], VERTEX;
    R8G8_USCALED = 285, Uscaled [R 8, G 8], VERTEX;
    R16_SSCALED = 286, Sscaled [R 16], VERTEX;
    R16_USCALED = 287, Uscaled [R 16], VERTEX;
    A4B4G4R4_UNORM = 293, Unorm [A 4, B 4, G 4, R 4], SAMPLE FILTER, Skl: RENDER;
    R8_UNORM = 320, Unorm [R 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8_SNORM = 321, Snorm [R 8], SAMPLE FILTER RENDER VERTEX WRITE, Tgl: READ;
    R8_SINT = 322, Sint [R 8], SAMPLE RENDER VERTEX WRITE, Skl: READ;
    R8_UINT = 323, Uint [R 8], SAMPLE RENDER VERTEX WRITE READ;
    A8_UNORM = 324, Unorm [A 8], SAMPLE FILTER RENDER WRITE, Tgl: READ;
    R8_SSCALED = 329, Sscaled [R 8], VERTEX;
    R8_USCALED = 330, Uscaled [R 8], VERTEX;
    R8G8B8_UNORM = 403, Unorm [R 8, G 8, B 8], SAMPLE FILTER VERTEX;
    R8G8B8_SNORM = 404, Snorm [R 8, G 8, B 8], SAMPLE FILTER VERTEX;
    R8G8B8_SSCALED = 405, Sscaled [R 8, G 8, B 8], VERTEX;
    R8G8B8_USCALED = 406, Uscaled [R 8, G 8, B 8], VERTEX;
    R16G16B16_FLOAT = 411, Float [R 16, G 16, B 16], SAMPLE FILTER VERTEX;
    R16G16B16_UNORM = 412, Unorm [R 16, G 16, B 16], SAMPLE FILTER VERTEX;
    R16G16B16_SNORM = 413, Snorm [R 16, G 16, B 16], SAMPLE FILTER VERTEX;
    R16G16B16_SSCALED = 414, Sscaled [R 16, G 16, B 16], VERTEX;
    R16G16B16_USCALED = 415, Uscaled [R 16, G 16, B 16], VERTEX;
    R8G8B8_UNORM_SRGB = 424, Srgb [R 8, G 8, B 8], SAMPLE FILTER;
    R16G16B16_UINT = 432, Uint [R 16, G 16, B 16], VERTEX, Skl: SAMPLE;
    R16G16B16_SINT = 433, Sint [R 16, G 16, B 16], VERTEX, Skl: SAMPLE;
    R10G10B10A2_SNORM = 435, Snorm [R 10, G 10, B 10, A 2], VERTEX;
    R10G10B10A2_USCALED = 436, Uscaled [R 10, G 10, B 10, A 2], VERTEX;
    R10G10B10A2_SSCALED = 437, Sscaled [R 10, G 10, B 10, A 2], VERTEX;
    R10G10B10A2_SINT = 438, Sint [R 10, G 10, B 10, A 2], VERTEX;
    B10G10R10A2_SNORM = 439, Snorm [B 10, G 10, R 10, A 2], VERTEX;
    B10G10R10A2_USCALED = 440, Uscaled [B 10, G 10, R 10, A 2], VERTEX;
    B10G10R10A2_SSCALED = 441, Sscaled [B 10, G 10, R 10, A 2], VERTEX;
    B10G10R10A2_UINT = 442, Uint [B 10, G 10, R 10, A 2], VERTEX;
    B10G10R10A2_SINT = 443, Sint [B 10, G 10, R 10, A 2], VERTEX;
    R64G64B64A64_PASSTHRU = 444, Passthrough [R 64, G 64, B 64, A 64], VERTEX;
    R64G64B64_PASSTHRU = 445, Passthrough [R 64, G 64, B 64], VERTEX;
    R8G8B8_UINT = 456, Uint [R 8, G 8, B 8], VERTEX, Skl: SAMPLE;
    R8G8B8_SINT = 457, Sint [R 8, G 8, B 8], VERTEX, Skl: SAMPLE;
    RAW = 511, Uint [R 8], ;
}
