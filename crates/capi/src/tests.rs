use super::*;
use std::path::Path;
use std::{env, fs};

const RED: &[u8] = b"FRAG DCL OUT[0], COLOR IMM FLT32 {1.0, 0.0, 0.0, 1.0} MOV OUT[0], IMM[0] END";

fn message(job: &Job) -> &str {
    job.message.to_str().unwrap()
}

fn add(job: &mut Job, language: u32, stage: i32, data: &[u8]) -> Status {
    unsafe { tepui_add(job, language, stage, c"shader".as_ptr(), data.as_ptr().cast(), data.len()) }
}

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    config.after_includes = Some(format!("\n{}", tepui::internal::c_types().trim_end()));
    let mut header = Vec::new();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut header);
    let (header, path) = (String::from_utf8(header).unwrap(), folder.join("include/tepui.h"));
    if env::var_os("TEPUI_REFRESH").is_some() {
        fs::write(&path, &header).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(header.lines());
    assert!(is_current, "the header is out of date: run this test with TEPUI_REFRESH=1");
}

#[test]
fn a_panic_becomes_a_status_and_the_job_goes_on() {
    let job = &mut Job::default();
    assert_eq!(unsafe { guarded(job, |_| panic!("out of {}", "registers")) }, Status::Internal);
    assert_eq!(message(job), "internal error: out of registers");
    assert_eq!(add(job, Language::Tgsi as u32, TEPUI_ANY_STAGE, RED), Status::Ok);
    assert_eq!((unsafe { tepui_compile(job, &mut ptr::null()) }, message(job)), (Status::Ok, ""));
}

#[test]
fn wrong_arguments_are_named() {
    let job = &mut Job::default();
    for (name, value, part) in [
        (c"speed", c"1", "`speed` is not one of target, simd"),
        (c"simd", c"12", "simd: `12` is not one of 8, 16, 32"),
        (c"key", c"samples=3", "3 is not one of 1, 2, 4"),
        (c"target", c"\xff", "invalid utf-8"),
    ] {
        assert_eq!(unsafe { tepui_set(job, name.as_ptr(), value.as_ptr()) }, Status::Usage);
        assert!(message(job).contains(part), "{}", message(job));
    }
    assert_eq!((add(job, 99, 0, RED), message(job)), (Status::Usage, "99 is no language"));
    assert_eq!((add(job, 0, 6, RED), message(job)), (Status::Usage, "6 is no stage"));
    unsafe {
        assert_eq!(tepui_add(job, 0, 0, c"".as_ptr(), ptr::null(), 4), Status::Usage);
        assert_eq!(tepui_set(job, ptr::null(), ptr::null()), Status::Usage);
        assert_eq!(tepui_compile(job, ptr::null_mut()), Status::Usage);
        assert_eq!(tepui_compile(ptr::null_mut(), &mut ptr::null()), Status::Usage);
        assert_eq!(tepui_emit(job, 99, &mut ptr::null(), &mut 0), Status::Usage);
    }
}

#[test]
fn a_refused_shader_gives_no_result() {
    let (job, mut pipeline) = (&mut Job::default(), ptr::dangling());
    add(job, Language::Tgsi as u32, TEPUI_ANY_STAGE, b"FRAG\nJUMP\nEND");
    assert_eq!(unsafe { tepui_compile(job, &mut pipeline) }, Status::Invalid);
    assert!(pipeline.is_null() && message(job).starts_with("shader:2: "), "{}", message(job));
}

#[test]
fn each_form_is_its_own() {
    let job = &mut Job::default();
    add(job, Language::Tgsi as u32, Stage::Fragment as i32, RED);
    assert_eq!(unsafe { tepui_set(job, c"name".as_ptr(), c"red".as_ptr()) }, Status::Ok);
    for (form, part) in [
        (Form::Asm, "// fragment shader"),
        (Form::Json, "\"version\": 1"),
        (Form::C, "red_pipeline"),
        (Form::Rust, "pub static PIPELINE"),
        (Form::Tgsi, "DCL OUT[0], COLOR"),
    ] {
        let (mut bytes, mut size) = (ptr::null(), 0);
        assert_eq!(unsafe { tepui_emit(job, form as u32, &mut bytes, &mut size) }, Status::Ok);
        let text = unsafe { CStr::from_ptr(bytes.cast()) }.to_str().unwrap();
        assert!(text.len() == size && text.contains(part), "{text}");
    }
    assert!(Form::ALL.iter().enumerate().all(|(index, &form)| form as usize == index));
    assert!(Language::ALL.iter().enumerate().all(|(index, &language)| language as usize == index));
}

#[cfg(feature = "glsl")]
#[test]
fn source_languages_take_their_options() {
    let wgsl = b"override size: u32; @compute @workgroup_size(size) fn a() {} @compute @workgroup_size(1) fn b() {}";
    let glsl = b"\xef\xbb\xbf#version 450\r\n// caf\xe9\r\nlayout(local_size_x = SIZE) in; void main() {}";
    for (language, text, settings) in [
        (Language::Wgsl, &wgsl[..], [(c"entry", c"a"), (c"spec", c"size=37")]),
        (Language::Glsl, glsl, [(c"dialect", c"vulkan"), (c"define", c"SIZE=37")]),
    ] {
        let (job, mut bytes) = (&mut Job::default(), ptr::null());
        add(job, language as u32, Stage::Compute as i32, text);
        for (name, value) in settings {
            assert_eq!(unsafe { tepui_set(job, name.as_ptr(), value.as_ptr()) }, Status::Ok);
        }
        assert_eq!((unsafe { tepui_emit(job, Form::Rust as u32, &mut bytes, &mut 0) }, message(job)), (Status::Ok, ""));
        assert!(unsafe { CStr::from_ptr(bytes.cast()) }.to_string_lossy().contains("workgroup_size: &[37, 1, 1]"));
    }
}
