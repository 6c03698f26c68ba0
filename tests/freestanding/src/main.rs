//! Compiles the SPIR-V or TGSI on standard input, and prints its JSON, as a kernel would: with its own allocator and
//! panic handler. It would not link if anything under `tepui` used `std`.

#![no_std]
#![no_main]
#![allow(unsafe_code)]

extern crate alloc;

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_int;
use tepui::{Code, Module, Options};

struct Malloc;

unsafe impl GlobalAlloc for Malloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { libc::memalign(layout.align(), layout.size()).cast() }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        unsafe { libc::free(block.cast()) }
    }
}

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo) -> ! {
    write(libc::STDERR_FILENO, &panic.to_string());
    unsafe { libc::abort() }
}

/// The `alloc` that comes with this target was built to unwind, and names this. Nothing calls it.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[link(name = "c")]
#[link(name = "gcc_s")]
unsafe extern "C" {}

fn read_input() -> Vec<u8> {
    let (mut input, mut block) = (Vec::new(), [0u8; 512]);
    while let count @ 1.. = unsafe { libc::read(libc::STDIN_FILENO, block.as_mut_ptr().cast(), block.len()) } {
        input.extend(&block[..count as usize]);
    }
    input
}

fn write(file: c_int, text: &str) {
    unsafe { libc::write(file, text.as_ptr().cast(), text.len()) };
}

#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    let input = read_input();
    let is_spirv = input.starts_with(&0x0723_0203_u32.to_le_bytes());
    let code = if is_spirv { Code::Spirv(input) } else { Code::Tgsi(String::from_utf8_lossy(&input).into()) };
    let compiled = tepui::compile(&[Module::new("input", code)], &Options::default());
    match &compiled {
        Ok(pipeline) => write(libc::STDOUT_FILENO, &pipeline.to_json()),
        Err(error) => write(libc::STDERR_FILENO, &error.to_string()),
    }
    compiled.is_err().into()
}
