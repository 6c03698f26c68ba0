//! glslang's C interface, for the one option that the `glslang` crate hides: debug information.

#![allow(unsafe_code)]

use crate::settings::{glslang_stage, limits, shader_options, spirv_version};
use crate::{Dialect, Stage};
use glslang_sys::{self as sys, glslang_messages_t as Messages};
use std::ffi::CString;
use std::{mem, ptr};

/// Parses and links preprocessed texts as `frontend` does, which has taken them already.
pub fn compile_with_lines(texts: &[String], stage: Stage, dialect: Dialect) -> Option<Vec<u32>> {
    let texts: Vec<_> = texts.iter().map(|text| CString::new(&**text).ok()).collect::<Option<_>>()?;
    let (stage, limits) = (glslang_stage(stage), limits());
    // The crate's limits are a transparent wrapper of glslang's.
    let inputs: Vec<_> = texts.iter().map(|text| input(text, stage, dialect, ptr::from_ref(&limits).cast())).collect();
    // SAFETY: `frontend` has started glslang. The inputs and all that they point to outlive the shaders, which outlive
    // the program. Code is made only for a stage that has linked, and copied to a buffer of its size.
    // The options are booleans and pointers that may be null.
    unsafe {
        let shaders: Vec<_> = inputs.iter().map(|input| sys::glslang_shader_create(input)).collect();
        let program = sys::glslang_program_create();
        let parsed = shaders.iter().zip(&inputs).all(|(&shader, input)| {
            sys::glslang_shader_set_options(shader, shader_options(dialect).0);
            sys::glslang_shader_set_preprocessed_code(shader, input.code);
            sys::glslang_program_add_shader(program, shader);
            sys::glslang_shader_parse(shader, input) != 0
        });
        let rules = Messages::VULKAN_RULES | Messages::SPV_RULES;
        let words = (parsed && !shaders.is_empty() && sys::glslang_program_link(program, rules.0) != 0).then(|| {
            let mut options =
                sys::glslang_spv_options_s { generate_debug_info: true, disable_optimizer: true, ..mem::zeroed() };
            sys::glslang_program_SPIRV_generate_with_options(program, stage, &mut options);
            let mut words = vec![0; sys::glslang_program_SPIRV_get_size(program)];
            sys::glslang_program_SPIRV_get(program, words.as_mut_ptr());
            words
        });
        sys::glslang_program_delete(program);
        shaders.into_iter().for_each(|shader| sys::glslang_shader_delete(shader));
        words
    }
}

fn input(
    text: &CString,
    stage: sys::glslang_stage_t,
    dialect: Dialect,
    resource: *const sys::glslang_resource_t,
) -> sys::glslang_input_t {
    use sys::{glslang_client_t as Client, glslang_target_client_version_t as Version};
    let (client, client_version) = match dialect {
        Dialect::Vulkan => (Client::Vulkan, Version::Vulkan1_2),
        Dialect::OpenGl => (Client::OpenGL, Version::OpenGL450),
    };
    sys::glslang_input_t {
        language: sys::glslang_source_t::GLSL,
        stage,
        client,
        client_version,
        target_language: sys::glslang_target_language_t::SPIRV,
        target_language_version: spirv_version(dialect),
        code: text.as_ptr(),
        default_version: 100,
        default_profile: sys::glslang_profile_t::None,
        force_default_version_and_profile: 0,
        forward_compatible: 0,
        messages: Messages::DEFAULT,
        resource,
        callbacks: sys::glsl_include_callbacks_t {
            include_system: None,
            include_local: None,
            free_include_result: None,
        },
        callbacks_ctx: ptr::null_mut(),
    }
}
