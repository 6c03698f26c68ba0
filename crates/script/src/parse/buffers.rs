//! Commands that size and write buffers and push constants.

use super::commands::Parser;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{Data, Op, Place};
use crate::values::Layout;
use tepui_intel::Descriptor;

const PUSH_CONSTANT_BYTES: u64 = 256;

impl Parser<'_> {
    /// After `push`, `uniform`, `ubo` or `ssbo`.
    pub(super) fn buffer_command(&mut self, first: &str, words: &mut Words) -> Result<()> {
        let short_form = first == "uniform" && words.eat("ubo");
        let (layout, pushed) = match first {
            "ssbo" => (&mut self.storage_layout, false),
            _ if first == "ubo" || short_form => (&mut self.uniform_layout, false),
            _ => (&mut self.push_layout, true),
        };
        if words.eat("layout") {
            *layout = Layout { std140: first == "ubo", row_major: false };
            return set_layout(layout, words);
        }
        let layout = *layout;
        let place = if pushed { Place::PushConstants } else { Place::Buffer(words.descriptor()?) };
        match place {
            Place::Buffer(buffer) if !short_form && !words.eat("subdata") => self.grow(buffer, words.integer()?),
            _ if words.eat("address") => {
                self.write(place, words.integer()?, Data::Addresses(words.list(Words::descriptor)?))?;
            }
            _ => {
                let ty = words.ty()?;
                self.write(place, words.integer()?, Data::Values(words.values(ty)?, layout))?;
            }
        }
        Ok(())
    }

    pub(super) fn grow(&mut self, buffer: Descriptor, bytes: u64) {
        let size = self.script.buffers.entry(buffer).or_default();
        *size = bytes.max(*size);
    }

    pub(super) fn write(&mut self, place: Place, offset: u32, data: Data) -> Result<()> {
        let end = u64::from(offset)
            + match &data {
                Data::Values(values, layout) => values.span_bytes(layout.strides(values.ty)),
                Data::Addresses(buffers) => 8 * buffers.len() as u64,
            };
        match place {
            Place::Buffer(buffer) => self.grow(buffer, end),
            Place::PushConstants if end > PUSH_CONSTANT_BYTES => {
                bail!("push constants end at byte {PUSH_CONSTANT_BYTES}")
            }
            Place::PushConstants => {}
        }
        self.push(Op::Write { place, offset, data });
        Ok(())
    }
}

fn set_layout(layout: &mut Layout, words: &mut Words) -> Result<()> {
    while !words.is_empty() {
        match words.maybe(&[("std140", true), ("std430", false)]) {
            Some(std140) => layout.std140 = std140,
            None => layout.row_major = words.one_of(&[("row_major", true), ("column_major", false)])?,
        }
    }
    Ok(())
}
