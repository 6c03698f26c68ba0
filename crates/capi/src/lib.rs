//! The C library. `include/tepui.h` is generated from this crate, and `docs/library.md` is the manual.

#![allow(unsafe_code)]

mod job;
mod layout;
mod settings;
#[cfg(feature = "glsl")]
mod sources;

use job::{Failure, Form, Job, Language, Status};
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};
use tepui::Stage;

/// As a stage: every entry point or program that the shader has.
pub const TEPUI_ANY_STAGE: i32 = -1;

/// Defined above, as in the output of `tepui compile --emit c`.
pub struct Pipeline;

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn tepui_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Makes a job without shaders and with the default options.
#[unsafe(no_mangle)]
pub extern "C" fn tepui_job_new() -> *mut Job {
    Box::into_raw(Box::default())
}

/// Frees a job and all its results.
///
/// # Safety
/// `job` is null, or came from `tepui_job_new` and has not been freed. The same holds in every other function.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_job_free(job: *mut Job) {
    if !job.is_null() {
        drop(unsafe { Box::from_raw(job) });
    }
}

/// Sets an option. The names and values are those of the command's flags:
///
/// - "target", "simd", "dialect";
/// - "optimize", "exact", "relaxed-precision", "verify": "true" or "false";
/// - "entry", "spec", "key", "define", "include": each call adds one. `#include` reads no file until there is an
///   "include" folder;
/// - "name": what `TEPUI_FORM_C` calls the pipeline.
///
/// # Safety
/// The strings end in a zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_set(job: *mut Job, name: *const c_char, value: *const c_char) -> Status {
    unsafe { guarded(job, |job| job.settings.set(text(name)?, text(value)?)) }
}

/// Adds a copy of a shader. `language` is an `enum tepui_language`. `stage` is an `enum tepui_stage` or, but for GLSL,
/// `TEPUI_ANY_STAGE`. Messages use `name`.
///
/// # Safety
/// `name` ends in a zero, and `data` has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_add(
    job: *mut Job,
    language: u32,
    stage: i32,
    name: *const c_char,
    data: *const c_void,
    size: usize,
) -> Status {
    use Stage::*;
    const STAGES: &[Stage] = &[Vertex, TessControl, TessEval, Geometry, Fragment, Compute];
    unsafe {
        guarded(job, |job| {
            let stage = (stage != TEPUI_ANY_STAGE).then(|| numbered(STAGES, stage as u32, "stage")).transpose()?;
            let data = if size == 0 { &[] } else { slice::from_raw_parts(present(data.cast_mut())?.cast(), size) };
            job.add(numbered(Language::ALL, language, "language")?, stage, text(name)?, data)
        })
    }
}

/// Compiles and links the shaders, and gives everything that a driver needs. After a failure `*pipeline` is null.
///
/// # Safety
/// `pipeline` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_compile(job: *mut Job, pipeline: *mut *const Pipeline) -> Status {
    unsafe {
        guarded(job, |job| {
            present(pipeline)?.write(ptr::null());
            job.compile().map(|address| pipeline.write(address.cast()))
        })
    }
}

/// Compiles and links the shaders, and gives the result as a file. `form` is an `enum tepui_form`. A zero follows the
/// bytes, and is not counted. After a failure `*bytes` is null.
///
/// # Safety
/// `bytes` and `size` can be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_emit(job: *mut Job, form: u32, bytes: *mut *const u8, size: *mut usize) -> Status {
    unsafe {
        guarded(job, |job| {
            present(bytes)?.write(ptr::null());
            present(size)?.write(0);
            let (address, length) = job.emit(numbered(Form::ALL, form, "form")?)?;
            bytes.write(address);
            size.write(length);
            Ok(())
        })
    }
}

/// Why the last call on the job failed, in UTF-8, or "" if it did not. It lasts until the next call.
///
/// # Safety
/// See `tepui_job_free`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tepui_message(job: *const Job) -> *const c_char {
    unsafe { job.as_ref() }.map_or(c"the job is null", |job| &job.message).as_ptr()
}

/// Keeps the message of a failure in the job, and lets no panic into the caller.
unsafe fn guarded(job: *mut Job, work: impl FnOnce(&mut Job) -> Result<(), Failure>) -> Status {
    let Some(job) = (unsafe { job.as_mut() }) else { return Status::Usage };
    let outcome = catch_unwind(AssertUnwindSafe(|| work(job))).unwrap_or_else(|panic| Err(Failure::of_panic(&*panic)));
    job.conclude(outcome)
}

fn present<T>(pointer: *mut T) -> Result<*mut T, Failure> {
    if pointer.is_null() { Err(Failure::usage("an argument is null")) } else { Ok(pointer) }
}

unsafe fn text<'a>(pointer: *const c_char) -> Result<&'a str, Failure> {
    unsafe { CStr::from_ptr(present(pointer.cast_mut())?) }.to_str().map_err(Failure::usage)
}

fn numbered<T: Copy>(all: &[T], number: u32, what: &str) -> Result<T, Failure> {
    all.get(number as usize).copied().ok_or_else(|| Failure::usage(format!("{number} is no {what}")))
}

#[cfg(test)]
mod tests;
