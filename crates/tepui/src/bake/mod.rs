//! A compiled pipeline as files: machine code, assembly, JSON, C and Rust.

mod c;
mod json;
mod model;
mod records;
mod rust;

use crate::output::Program;
use crate::{Error, ErrorKind, Pipeline};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use model::{Baked, Value};
use tepui_isa::{Kernel, Listing};

/// Goes up when a field is removed or changes its meaning.
const VERSION: u32 = 1;
const CODE_ALIGNMENT: usize = 64;

/// The JSON Schema of [`Pipeline::to_json`].
pub fn json_schema() -> String {
    json::schema(records::Pipeline::TYPE)
}

impl Pipeline {
    /// Everything that a driver needs, as JSON.
    pub fn to_json(&self) -> String {
        json::text(&self.bake())
    }

    /// Everything that a driver needs, as a C99 header that defines the constant `NAME_pipeline`.
    pub fn to_c(&self, name: &str) -> String {
        c::header(records::Pipeline::TYPE, name, &self.bake())
    }

    /// Everything that a driver needs, as Rust that defines its own types and `PIPELINE`. It needs no crate.
    pub fn to_rust(&self) -> String {
        rust::module(records::Pipeline::TYPE, &self.bake())
    }

    /// The code of all programs, each at a multiple of 64 bytes. With one kernel, just that kernel.
    pub fn to_binary(&self) -> Vec<u8> {
        let mut binary = Vec::new();
        for (offset, program) in self.placed_programs() {
            binary.resize(offset, 0);
            let end = program.kernels.last().map_or(0, |kernel| kernel.offset_bytes + kernel.size_bytes);
            binary.extend(&program.code[..end as usize]);
        }
        binary
    }

    /// All kernels as text that `iga64` assembles.
    pub fn to_assembly(&self) -> Result<String, Error> {
        let kernels = self.programs.iter().flat_map(|program| program.kernels.iter().map(move |one| (program, one)));
        let listings = kernels.map(|(program, kernel)| {
            let bytes = program.code_of(kernel);
            let decoded = Kernel::decode(self.target, bytes).map_err(|error| Error::new(ErrorKind::Internal, error))?;
            let (stage, lanes) = (program.stage, kernel.simd.lanes());
            let prefix = format!("{stage}{lanes}_L");
            Ok(format!("// {stage} shader, SIMD{lanes}\n{}", Listing::new(&decoded).with_label_prefix(&prefix)))
        });
        Ok(listings.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn placed_programs(&self) -> impl Iterator<Item = (usize, &Program)> {
        self.programs.iter().scan(0, |end, program| {
            let offset = *end;
            *end += program.code.len().next_multiple_of(CODE_ALIGNMENT);
            Some((offset, program))
        })
    }

    fn bake(&self) -> Value {
        records::Pipeline::of(self).bake()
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
