//! GLSL to SPIR-V for tepui.
