//! A compiled pipeline as files: machine code, JSON, C and Rust.

mod c;
mod json;
#[doc(hidden)]
pub mod model;
mod rust;

use crate::{Pipeline, baked};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use model::Baked;
use tepui_intel::Program;

#[doc(hidden)]
pub use c::spell as c_name;

/// Goes up when a field is removed or changes its meaning.
pub(crate) const VERSION: u32 = 1;
const CODE_ALIGNMENT: usize = 64;

/// The JSON Schema of [`Pipeline::to_json`].
pub fn json_schema() -> String {
    json::schema(baked::Pipeline::TYPE)
}

/// The C definitions of [`baked`].
pub fn c_types() -> String {
    c::types(baked::Pipeline::TYPE)
}

impl Pipeline {
    /// Everything that a driver needs.
    pub fn bake(&self) -> baked::Pipeline {
        baked::Pipeline::of(self)
    }

    /// What [`bake`](Self::bake) gives, as JSON.
    pub fn to_json(&self) -> String {
        json::text(&self.bake().value())
    }

    /// What [`bake`](Self::bake) gives, as a C99 header that defines the constant `NAME_pipeline`.
    pub fn to_c(&self, name: &str) -> String {
        c::header(baked::Pipeline::TYPE, name, &self.bake().value())
    }

    /// What [`bake`](Self::bake) gives, as Rust that defines its own types and `PIPELINE`. It needs no crate.
    pub fn to_rust(&self) -> String {
        rust::module(baked::Pipeline::TYPE, &self.bake().value())
    }

    /// The code of all programs, each at a multiple of 64 bytes. With one kernel, just that kernel.
    pub fn to_binary(&self) -> Vec<u8> {
        let mut binary = Vec::new();
        for (offset, program) in self.placed_programs() {
            binary.resize(offset, 0);
            binary.extend(&program.code);
        }
        binary
    }

    pub(crate) fn placed_programs(&self) -> impl Iterator<Item = (usize, &Program)> {
        self.programs.iter().scan(0, |end, program| {
            let offset = *end;
            *end += program.code.len().next_multiple_of(CODE_ALIGNMENT);
            Some((offset, program))
        })
    }
}

/// The items between brackets: on one line if they are short, and otherwise on lines of their own, indented.
fn bracketed(open: &str, items: impl Iterator<Item = String>, close: &str) -> String {
    const SHORT: usize = 80;
    let items: Vec<_> = items.collect();
    let line = items.join(", ");
    if line.len() <= SHORT && !line.contains('\n') {
        return format!("{open}{line}{close}");
    }
    let lines: String = items.iter().map(|item| format!("\n{item},").replace('\n', "\n    ")).collect();
    format!("{}{lines}\n{}", open.trim_end(), close.trim_start())
}

/// Bytes as items for [`bracketed`], sixteen to each.
fn byte_rows(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.chunks(16).map(|row| row.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", "))
}

/// A line of comment, or nothing if there is nothing to say.
fn comment(marker: &str, about: &str) -> String {
    if about.is_empty() { about.to_string() } else { format!("    {marker} {about}\n") }
}
