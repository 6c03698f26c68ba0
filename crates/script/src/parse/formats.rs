//! Vulkan's and OpenGL's names for formats.

use crate::values::Scalar;
use tepui_ir::NumberKind;
use tepui_isa::state::Format;

/// The format of the depth, and whether there is a stencil.
pub(super) const DEPTH_STENCIL: [(&str, (Option<Format>, bool)); 6] = [
    ("D16_UNORM", (Some(Format::R16_UNORM), false)),
    ("X8_D24_UNORM_PACK32", (Some(Format::R24_UNORM_X8_TYPELESS), false)),
    ("D32_SFLOAT", (Some(Format::R32_FLOAT), false)),
    ("S8_UINT", (None, true)),
    ("D24_UNORM_S8_UINT", (Some(Format::R24_UNORM_X8_TYPELESS), true)),
    ("D32_SFLOAT_S8_UINT", (Some(Format::R32_FLOAT), true)),
];

/// A colour format as Vulkan names it.
pub(super) struct Named {
    /// `None` if the hardware lacks it.
    pub format: Option<Format>,
    /// What lies in memory: a number for each channel, or one for all if they are packed.
    pub scalar: Scalar,
    pub count: u32,
}

fn hardware(name: &str) -> Option<Format> {
    Format::ALL.iter().copied().find(|format| format.name() == name)
}

impl Named {
    pub fn parse(name: &str) -> Option<Self> {
        let (channels, rest) = name.split_once('_')?;
        let (numeric, packed) = rest.split_once("_PACK").map_or((rest, false), |(numeric, _)| (numeric, true));
        let (kind, numeric) = match numeric {
            "SFLOAT" | "UFLOAT" => (NumberKind::Float, "FLOAT"),
            "SRGB" => (NumberKind::Uint, "UNORM_SRGB"),
            "UNORM" | "USCALED" | "UINT" => (NumberKind::Uint, numeric),
            "SNORM" | "SSCALED" | "SINT" => (NumberKind::Sint, numeric),
            _ => return None,
        };
        let letters = ['R', 'G', 'B', 'A', 'E'];
        let widths: Vec<u8> = channels.split(letters).skip(1).map(|bits| bits.parse().ok()).collect::<Option<_>>()?;
        let mut parts: Vec<_> =
            channels.matches(letters).zip(&widths).map(|(letter, bits)| format!("{letter}{bits}")).collect();
        let first = u32::from(*widths.first().filter(|_| widths.len() <= 4)?);
        let numeric = if first == 64 { "PASSTHRU" } else { numeric };
        let (scalar, count) = if packed {
            // Vulkan lists packed channels from the highest bit down.
            parts.reverse();
            (Scalar { kind: NumberKind::Uint, bytes: widths.iter().map(|&bits| u32::from(bits)).sum::<u32>() / 8 }, 1)
        } else {
            (Scalar { kind, bytes: first / 8 }, widths.len() as u32)
        };
        let format = hardware(&format!("{}_{numeric}", parts.concat()));
        matches!(scalar.bytes, 1 | 2 | 4 | 8).then_some(Self { format, scalar, count })
    }

    /// `count` channels of `bits` each.
    pub fn plain(count: usize, bits: u32, numeric: &str) -> Option<Self> {
        let channels: String = "RGBA".get(..count)?.chars().map(|letter| format!("{letter}{bits}")).collect();
        Self::parse(&format!("{channels}_{numeric}"))
    }
}

/// An internal format of OpenGL, such as `GL_RGBA8` or `GL_R32I`.
pub(super) fn opengl(name: &str) -> Option<Format> {
    let name = match name.strip_prefix("GL_")? {
        "R11F_G11F_B10F" => return Some(Format::R11G11B10_FLOAT),
        "RGB10_A2" => return Some(Format::R10G10B10A2_UNORM),
        // A generic compressed format need not be compressed.
        "RGBA" | "COMPRESSED_RGBA" => "RGBA8",
        name => name,
    };
    let (channels, rest) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
    let (bits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let numerics = [("", "UNORM"), ("_SNORM", "SNORM"), ("F", "SFLOAT"), ("I", "SINT"), ("UI", "UINT")];
    let (_, numeric) = numerics.into_iter().find(|(own, _)| *own == suffix && "RGBA".starts_with(channels))?;
    Named::plain(channels.len(), bits.parse().ok()?, numeric)?.format
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_find_the_hardware_format() {
        let vulkan = |name| Named::parse(name).unwrap().format;
        assert_eq!(vulkan("A2B10G10R10_UINT_PACK32"), Some(Format::R10G10B10A2_UINT));
        assert_eq!(vulkan("B10G11R11_UFLOAT_PACK32"), Some(Format::R11G11B10_FLOAT));
        assert_eq!(vulkan("B8G8R8A8_SRGB"), Some(Format::B8G8R8A8_UNORM_SRGB));
        assert_eq!(vulkan("R64G64_SINT"), Some(Format::R64G64_PASSTHRU));
        assert_eq!(vulkan("B8G8R8_SINT"), None);
        assert_eq!(opengl("GL_RG16UI"), Some(Format::R16G16_UINT));
    }
}
