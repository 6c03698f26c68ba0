//! A module that is refused is told why, and where.

use crate::assemble::{assemble, compute};
use crate::harness::{expect, kernel};
use tepui_ir::Stage;
use tepui_spirv::{Error, Options, Specialization, entry_points, translate};

#[track_caller]
fn refused(module: &[u8], expected: &[&str]) {
    let message = translate(module, &Options::default()).expect_err("a refusal").to_string();
    assert!(expected.iter().all(|part| message.contains(part)), "{message}");
}

fn plain() -> Vec<u8> {
    compute("", "%result = IMul %uint %i %i", "")
}

#[test]
fn either_byte_order_is_read() {
    let swapped: Vec<u8> = plain().chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    expect(&swapped, |i| i * i);
}

#[test]
fn every_truncation_is_invalid() {
    let module = plain();
    for length in 0..module.len() {
        assert!(
            matches!(translate(&module[..length], &Options::default()), Err(Error::Invalid { .. })),
            "{length} bytes"
        );
    }
    (4..module.len()).for_each(|length| refused(&module[..length], &["truncated"]));
    refused(b"#version 450\n", &["magic number"]);
}

#[test]
fn invalid_instructions_are_named() {
    refused(&compute("", "%result = IAdd %uint %i %true", ""), &["invalid", "OpIAdd", "differ in type"]);
    refused(&compute("", "%result = FAdd %uint %i %i", ""), &["OpFAdd", "must be floats"]);
    refused(&compute("", "%result = IAdd %uint %i %later", ""), &["used before it is defined"]);
    refused(
        &compute("", "Store %index %i; %result = CopyObject %uint %i", ""),
        &["OpStore", "input cannot be written"],
    );
    refused(&compute("", "%result = DPdx %uint %i", ""), &["only a Fragment shader"]);
    refused(&compute("", "%result = FunctionCall %void %main", ""), &["calls itself"]);
    refused(
        &compute("", "Branch %a; %a = Label; Branch %a; %b = Label; %result = Undef %uint", ""),
        &["not structured"],
    );
}

#[test]
fn the_place_is_the_instructions_byte() {
    let module = assemble("Capability Shader; Capability Kernel");
    refused(&module, &["unsupported SPIR-V at byte 0x1c (OpCapability): the Kernel capability"]);
    refused(&assemble("%set = ExtInstImport \"OpenCL.std\""), &["unsupported", "OpenCL.std"]);
}

#[test]
fn non_semantic_instructions_are_ignored() {
    let declarations = "%debug = ExtInstImport \"NonSemantic.Anything\"; %note = ExtInst %void %debug 1 %unknown";
    expect(&compute(declarations, "%aside = ExtInst %void %debug 7 %note; %result = CopyObject %uint %i", ""), |i| i);
}

#[test]
fn opengl_needs_its_program() {
    let modules = crate::opengl::modules(
        "uniform vec4 loose; void main() { gl_Position = loose; }",
        "out float c; void main() { c = 1; }",
    );
    refused(&modules[0], &["`loose`", "OpenGL"]);
    refused(&modules[1], &["`c` has no location"]);
}

#[test]
fn one_entry_point_is_chosen() {
    let module = compute(
        "EntryPoint Vertex %other \"other\"",
        "%result = Undef %uint",
        "%other = Function %void 0 %signature; %l = Label; Return; FunctionEnd",
    );
    refused(&module, &["choose", "`main` (Compute), `other` (Vertex)"]);
    let stage = |entry, stage| {
        translate(&module, &Options { entry, stage, ..Options::default() }).map(|shader| shader.stage).ok()
    };
    assert_eq!(
        [stage(Some("other"), None), stage(None, Some(Stage::Compute)), stage(Some("third"), None)],
        [Some(Stage::Vertex), Some(Stage::Compute), None]
    );
    assert_eq!(entry_points(&plain()).unwrap()[0].name, "main");
}

#[test]
fn a_specialization_must_fit_its_constant() {
    let module = kernel("layout(constant_id = 3) const uint n = 1;", "return n;");
    for value in [Specialization::Float(0.5), Specialization::Integer(1 << 32)] {
        let result = translate(&module, &Options { specializations: &[(3, value)], ..Options::default() });
        assert!(matches!(result, Err(Error::Options(message)) if message.contains("constant 3")));
    }
}
