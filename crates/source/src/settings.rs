//! What glslang is told besides the text.

use crate::{Dialect, Stage};
use glslang::limits::{DEFAULT_LIMITS, ResourceLimits};
use glslang::{OpenGlVersion, ShaderOptions, ShaderStage, SpirvVersion, Target, VulkanVersion};

pub fn target(dialect: Dialect) -> Target {
    let spirv_version = spirv_version(dialect);
    match dialect {
        Dialect::Vulkan => Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version },
        Dialect::OpenGl => Target::OpenGL { version: OpenGlVersion::OpenGL4_5, spirv_version: Some(spirv_version) },
    }
}

pub fn spirv_version(dialect: Dialect) -> SpirvVersion {
    if dialect == Dialect::Vulkan { SpirvVersion::SPIRV1_5 } else { SpirvVersion::SPIRV1_0 }
}

pub fn shader_options(dialect: Dialect) -> ShaderOptions {
    match dialect {
        Dialect::Vulkan => ShaderOptions::DEFAULT,
        Dialect::OpenGl => ShaderOptions::AUTO_MAP_LOCATIONS | ShaderOptions::AUTO_MAP_BINDINGS,
    }
}

pub fn limits() -> ResourceLimits {
    let mut limits = DEFAULT_LIMITS;
    limits.set_max_atomic_counter_bindings(16);
    limits.set_max_draw_buffers(8);
    limits.set_max_samples(16);
    limits
}

pub fn glslang_stage(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::TessControl => ShaderStage::TesselationControl,
        Stage::TessEval => ShaderStage::TesselationEvaluation,
        Stage::Geometry => ShaderStage::Geometry,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
    }
}
