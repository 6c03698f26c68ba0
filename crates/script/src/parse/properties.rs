//! Pipeline state, under the names that Vulkan's structures give it.

use super::words::Words;
use crate::error::{Result, bail};
use crate::values::integer;
use tepui_driver::{Convention, RenderState};
use tepui_isa::state::{BlendFactor, BlendFunction, BlendStateEntry, CompareFunction, CullMode, WmDepthStencil};

/// An enumeration of Vulkan: its prefix, and in Vulkan's order each name with what the hardware takes for it.
struct Enumeration<T: 'static>(&'static str, &'static [(&'static str, T)]);

impl<T: Copy> Enumeration<T> {
    fn parse(&self, words: &mut Words) -> Result<T> {
        let Self(prefix, rows) = self;
        words.parse(&format!("a {prefix}* name"), |word| {
            let named = rows.iter().find(|(name, _)| word.strip_prefix(prefix) == Some(name));
            named.or_else(|| rows.get(usize::try_from(integer(word)?).ok()?)).map(|(_, value)| *value)
        })
    }
}

const POLYGON_MODE: Enumeration<u32> = Enumeration("VK_POLYGON_MODE_", &[("FILL", 0), ("LINE", 1), ("POINT", 2)]);
const FRONT_FACE: Enumeration<bool> =
    Enumeration("VK_FRONT_FACE_", &[("COUNTER_CLOCKWISE", true), ("CLOCKWISE", false)]);
const CULL_MODE: Enumeration<u32> =
    Enumeration("VK_CULL_MODE_", &[("NONE", 0), ("FRONT_BIT", 1), ("BACK_BIT", 2), ("FRONT_AND_BACK", 3)]);

#[rustfmt::skip]
const COMPARE_OP: Enumeration<CompareFunction> = {
    use CompareFunction::*;
    Enumeration("VK_COMPARE_OP_", &[
        ("NEVER", Never), ("LESS", Less), ("EQUAL", Equal), ("LESS_OR_EQUAL", LessEqual), ("GREATER", Greater),
        ("NOT_EQUAL", NotEqual), ("GREATER_OR_EQUAL", GreaterEqual), ("ALWAYS", Always),
    ])
};

#[rustfmt::skip]
const STENCIL_OP: Enumeration<u32> = Enumeration("VK_STENCIL_OP_", &[
    ("KEEP", 0), ("ZERO", 1), ("REPLACE", 2), ("INCREMENT_AND_CLAMP", 3), ("DECREMENT_AND_CLAMP", 4), ("INVERT", 7),
    ("INCREMENT_AND_WRAP", 5), ("DECREMENT_AND_WRAP", 6),
]);

/// The hardware takes the truth table, indexed by twice the source's bit plus the destination's.
#[rustfmt::skip]
const LOGIC_OP: Enumeration<u32> = Enumeration("VK_LOGIC_OP_", &[
    ("CLEAR", 0), ("AND", 8), ("AND_REVERSE", 4), ("COPY", 12), ("AND_INVERTED", 2), ("NO_OP", 10), ("XOR", 6),
    ("OR", 14), ("NOR", 1), ("EQUIVALENT", 9), ("INVERT", 5), ("OR_REVERSE", 13), ("COPY_INVERTED", 3),
    ("OR_INVERTED", 11), ("NAND", 7), ("SET", 15),
]);

const BLEND_OP: Enumeration<BlendFunction> = {
    use BlendFunction::*;
    Enumeration(
        "VK_BLEND_OP_",
        &[("ADD", Add), ("SUBTRACT", Subtract), ("REVERSE_SUBTRACT", ReverseSubtract), ("MIN", Min), ("MAX", Max)],
    )
};

#[rustfmt::skip]
const BLEND_FACTOR: Enumeration<BlendFactor> = {
    use BlendFactor::*;
    Enumeration("VK_BLEND_FACTOR_", &[
        ("ZERO", Zero), ("ONE", One), ("SRC_COLOR", SrcColor), ("ONE_MINUS_SRC_COLOR", InvSrcColor),
        ("DST_COLOR", DstColor), ("ONE_MINUS_DST_COLOR", InvDstColor), ("SRC_ALPHA", SrcAlpha),
        ("ONE_MINUS_SRC_ALPHA", InvSrcAlpha), ("DST_ALPHA", DstAlpha), ("ONE_MINUS_DST_ALPHA", InvDstAlpha),
        ("CONSTANT_COLOR", ConstColor), ("ONE_MINUS_CONSTANT_COLOR", InvConstColor), ("CONSTANT_ALPHA", ConstAlpha),
        ("ONE_MINUS_CONSTANT_ALPHA", InvConstAlpha), ("SRC_ALPHA_SATURATE", SrcAlphaSaturate),
        ("SRC1_COLOR", Src1Color), ("ONE_MINUS_SRC1_COLOR", InvSrc1Color), ("SRC1_ALPHA", Src1Alpha),
        ("ONE_MINUS_SRC1_ALPHA", InvSrc1Alpha),
    ])
};

/// What VkRunner starts with.
pub(super) fn defaults(convention: Convention) -> RenderState {
    let blend = BlendStateEntry {
        source_blend_factor: BlendFactor::SrcAlpha,
        source_alpha_blend_factor: BlendFactor::SrcAlpha,
        destination_blend_factor: BlendFactor::InvSrcAlpha,
        destination_alpha_blend_factor: BlendFactor::InvSrcAlpha,
        logic_op_function: 15,
        ..Default::default()
    };
    let depth_stencil = WmDepthStencil {
        depth_test_function: CompareFunction::Less,
        stencil_test_mask: 0xff,
        stencil_write_mask: 0xff,
        backface_stencil_test_mask: 0xff,
        backface_stencil_write_mask: 0xff,
        ..Default::default()
    };
    RenderState { blend, depth_stencil, ..RenderState::new(convention) }
}

fn boolean(words: &mut Words) -> Result<bool> {
    words.parse("true or false", |word| word.parse().ok().or(integer(word).map(|number| number != 0)))
}

/// The stencil has eight bits.
fn stencil_bits(words: &mut Words) -> Result<u32> {
    words.integer().map(|bits: i64| u32::from(bits as u8))
}

fn color_components(words: &mut Words) -> Result<u32> {
    words.parse("a VK_COLOR_COMPONENT_* name", |word| {
        let letter = word.strip_prefix("VK_COLOR_COMPONENT_").and_then(|rest| rest.strip_suffix("_BIT"));
        let index = ["R", "G", "B", "A"].iter().position(|own| Some(*own) == letter);
        index.map(|index| 1 << index).or(integer(word).map(|bits| bits as u32))
    })
}

/// The rest of the line, or-ed together.
fn mask(words: &mut Words, read: impl Fn(&mut Words) -> Result<u32>) -> Result<u32> {
    Ok(words.list(read)?.into_iter().fold(0, |mask, bits| mask | bits))
}

/// Returns whether `name` is a property.
pub(super) fn set(name: &str, words: &mut Words, state: &mut RenderState) -> Result<bool> {
    let raster = &mut state.raster;
    match name {
        // Each draw names its own.
        "topology" => drop(words.word("a topology")?),
        "primitiveRestartEnable" => state.primitive_restart = boolean(words)?,
        "rasterizerDiscardEnable" => state.discard_primitives = boolean(words)?,
        "lineWidth" => state.line_width = words.float()?.clamp(0.0, 2047.0),
        "sampleMask" => state.sample_mask = words.integer()?,
        "frontFace" => raster.front_winding = FRONT_FACE.parse(words)?,
        "cullMode" => {
            let faces = mask(words, |words| CULL_MODE.parse(words))?;
            raster.cull_mode = [CullMode::None, CullMode::Front, CullMode::Back, CullMode::Both][faces as usize];
        }
        "polygonMode" => [raster.front_face_fill_mode, raster.back_face_fill_mode] = [POLYGON_MODE.parse(words)?; 2],
        "depthClampEnable" => {
            [raster.viewport_z_near_clip_test_enable, raster.viewport_z_far_clip_test_enable] = [!boolean(words)?; 2];
        }
        "depthBiasEnable" => {
            let enable = boolean(words)?;
            raster.global_depth_offset_enable_solid = enable;
            raster.global_depth_offset_enable_wireframe = enable;
            raster.global_depth_offset_enable_point = enable;
        }
        "depthBiasConstantFactor" => raster.global_depth_offset_constant = words.float()?,
        "depthBiasSlopeFactor" => raster.global_depth_offset_scale = words.float()?,
        "depthBiasClamp" => raster.global_depth_offset_clamp = words.float()?,
        "minDepthBounds" | "maxDepthBounds" => drop(words.float()?),
        "depthBoundsTestEnable" if boolean(words)? => bail!("the target has no depth bounds test"),
        "depthBoundsTestEnable" => {}
        _ => return Ok(set_blend(name, words, &mut state.blend)? || set_tests(name, words, &mut state.depth_stencil)?),
    }
    Ok(true)
}

fn set_blend(name: &str, words: &mut Words, blend: &mut BlendStateEntry) -> Result<bool> {
    match name {
        "logicOpEnable" => blend.logic_op_enable = boolean(words)?,
        "logicOp" => blend.logic_op_function = LOGIC_OP.parse(words)?,
        "blendEnable" => blend.color_buffer_blend_enable = boolean(words)?,
        "srcColorBlendFactor" => blend.source_blend_factor = BLEND_FACTOR.parse(words)?,
        "dstColorBlendFactor" => blend.destination_blend_factor = BLEND_FACTOR.parse(words)?,
        "srcAlphaBlendFactor" => blend.source_alpha_blend_factor = BLEND_FACTOR.parse(words)?,
        "dstAlphaBlendFactor" => blend.destination_alpha_blend_factor = BLEND_FACTOR.parse(words)?,
        "colorBlendOp" => blend.color_blend_function = BLEND_OP.parse(words)?,
        "alphaBlendOp" => blend.alpha_blend_function = BLEND_OP.parse(words)?,
        "colorWriteMask" => {
            let written = mask(words, color_components)?;
            [blend.write_disable_red, blend.write_disable_green, blend.write_disable_blue, blend.write_disable_alpha] =
                [1, 2, 4, 8].map(|bit| written & bit == 0);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn set_tests(name: &str, words: &mut Words, tests: &mut WmDepthStencil) -> Result<bool> {
    match name {
        "depthTestEnable" => tests.depth_test_enable = boolean(words)?,
        "depthWriteEnable" => tests.depth_buffer_write_enable = boolean(words)?,
        "depthCompareOp" => tests.depth_test_function = COMPARE_OP.parse(words)?,
        "stencilTestEnable" => tests.stencil_test_enable = boolean(words)?,
        "front.failOp" => tests.stencil_fail_op = STENCIL_OP.parse(words)?,
        "front.passOp" => tests.stencil_pass_depth_pass_op = STENCIL_OP.parse(words)?,
        "front.depthFailOp" => tests.stencil_pass_depth_fail_op = STENCIL_OP.parse(words)?,
        "front.compareOp" => tests.stencil_test_function = COMPARE_OP.parse(words)?,
        "front.compareMask" => tests.stencil_test_mask = stencil_bits(words)?,
        "front.writeMask" => tests.stencil_write_mask = stencil_bits(words)?,
        "front.reference" => tests.stencil_reference_value = stencil_bits(words)?,
        "back.failOp" => tests.backface_stencil_fail_op = STENCIL_OP.parse(words)?,
        "back.passOp" => tests.backface_stencil_pass_depth_pass_op = STENCIL_OP.parse(words)?,
        "back.depthFailOp" => tests.backface_stencil_pass_depth_fail_op = STENCIL_OP.parse(words)?,
        "back.compareOp" => tests.backface_stencil_test_function = COMPARE_OP.parse(words)?,
        "back.compareMask" => tests.backface_stencil_test_mask = stencil_bits(words)?,
        "back.writeMask" => tests.backface_stencil_write_mask = stencil_bits(words)?,
        "back.reference" => tests.backface_stencil_reference_value = stencil_bits(words)?,
        _ => return Ok(false),
    }
    Ok(true)
}
