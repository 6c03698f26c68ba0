//! Compares memory with what a script expects. An undefined value never passes. A probe that passes returns the
//! addresses that it looked at.

use super::Runner;
use crate::error::{Error, Result, bail};
use crate::script::{Area, BufferProbe, PixelProbe, Subject};
use crate::values::{Comparison, Scalar, channel_scalar};
use std::ops::Range;
use tepui_driver::{Image, Shape};
use tepui_isa::state::Format;
use tepui_sim::texel;

fn listed(items: impl Iterator<Item = String>) -> String {
    format!("({})", items.collect::<Vec<_>>().join(", "))
}

impl Runner<'_> {
    pub(super) fn probe_buffer(&self, probe: &BufferProbe) -> Result<Range<u64>> {
        let BufferProbe { values, comparison, tolerance, .. } = probe;
        let (buffer, scalar, strides) = (self.buffer(probe.buffer)?, values.ty.scalar, probe.layout.strides(values.ty));
        let end = u64::from(probe.offset) + values.span_bytes(strides);
        if end > buffer.bytes.into() {
            bail!("the probe ends at byte {end} of a buffer of {} bytes", buffer.bytes);
        }
        let mut wrong = values.placed(strides).enumerate().filter_map(|(index, (within, expected))| {
            let offset = u64::from(probe.offset) + within;
            let mut bytes = [0; 8];
            self.gpu.memory.read(buffer.address + offset, &mut bytes[..scalar.bytes as usize]);
            let found = u64::from_le_bytes(bytes);
            let defined = self.gpu.memory.first_undefined(buffer.address + offset, scalar.bytes as usize).is_none();
            let near = |found, expected| tolerance.accepts(index % values.ty.rows as usize, found, expected);
            let passes = defined && comparison.holds(scalar, found, expected, near);
            (!passes).then_some((index, offset, expected, defined.then_some(found)))
        });
        let Some((index, offset, expected, found)) = wrong.next() else {
            return Ok(buffer.address + u64::from(probe.offset)..buffer.address + end);
        };
        let sign = Comparison::SIGNS[*comparison as usize].0;
        let found = found.map_or("an undefined value".into(), |found| scalar.show(found));
        let (expected, binding, count) = (scalar.show(expected), probe.buffer.binding, values.bits.len());
        let tally = if count > 1 {
            format!(" (number {index}; {} of {count} differ)", 1 + wrong.count())
        } else {
            String::new()
        };
        Err(Error::mismatch(format!(
            "probe at byte {offset} of buffer {binding}: expected {sign} {expected}, found {found}{tally}"
        )))
    }

    fn subject(&self, subject: Subject) -> Result<Image> {
        let missing = |what| Error::new(format_args!("there is no {what} buffer: ask for `depthstencil` in [require]"));
        match subject {
            Subject::Color(index) => self.targets.color(index),
            Subject::Image(slot) => self.image(slot),
            Subject::Depth => self.targets.depth.ok_or_else(|| missing("depth")),
            Subject::Stencil => self.targets.stencil.ok_or_else(|| missing("stencil")),
        }
    }

    pub(super) fn probe_pixels(&self, probe: &PixelProbe) -> Result<Vec<Range<u64>>> {
        let (image, level) = (self.subject(probe.subject)?, probe.part.level);
        let planes = probe.part.planes(image.shape)?;
        let ([columns, rows], size) = (pixels(probe, image.shape.extent(level))?, image.shape.format.bytes() as usize);
        // Most pixels are like their neighbours, and then need no decoding.
        let (mut passed_row, mut looked_at) = (Vec::new(), Vec::new());
        for ((slice, sample), y) in planes.flat_map(|plane| rows.clone().map(move |y| (plane, y))) {
            let address = image.row_address(level, slice, sample, y) + u64::from(columns.start) * size as u64;
            let row = self.gpu.memory.to_vec(address, columns.len() * size);
            looked_at.push(address..address + row.len() as u64);
            let suspect = self.gpu.memory.first_undefined(address, row.len()).is_some();
            if row == passed_row && !suspect {
                continue;
            }
            let mut passed: &[u8] = &[];
            for (index, bytes) in row.chunks(size).enumerate() {
                if bytes == passed && !suspect {
                    continue;
                }
                if let Some(found) = self.wrong_texel(probe, image.shape.format, address + (index * size) as u64, bytes)
                {
                    let place = place(&image.shape, [columns.start + index as u32, y], slice, sample);
                    let expected = listed(probe.expected.iter().map(f64::to_string));
                    return Err(Error::mismatch(format!("probe at {place}: expected {expected}, found {found}")));
                }
                passed = bytes;
            }
            passed_row = row;
        }
        Ok(looked_at)
    }

    /// What the texel holds, unless it is what the probe expects.
    fn wrong_texel(&self, probe: &PixelProbe, format: Format, address: u64, bytes: &[u8]) -> Option<String> {
        let (scalar, texel) = (channel_scalar(format), texel::decode(format, bytes));
        let found = |channel: usize| {
            let place = format.channels()[channel];
            let (start, length) = (u64::from(place.start / 8), usize::from(place.bits.div_ceil(8)));
            self.gpu.memory.first_undefined(address + start, length).is_none().then_some(u64::from(texel[channel]))
        };
        let by_bytes =
            self.script.setup.is_opengl() && format == Format::R8G8B8A8_UNORM && !matches!(probe.area, Area::Point(_));
        let accepts = |channel: usize, found: f64| match probe.expected[channel] {
            // piglit truncates what it expects of a rectangle, and rounds the tolerance up.
            expected if by_bytes => {
                let allowed = (probe.tolerance.allowed[channel] as f32 * 255.0).ceil() as u8;
                bytes[channel].abs_diff((expected as f32 * 255.0) as u8) <= allowed
            }
            expected => {
                probe.tolerance.accepts(channel, found, expected)
                    || scalar == Scalar::FLOAT && found as f32 == expected as f32
            }
        };
        let mut channels = 0..probe.expected.len();
        let shown = channels.clone().map(|channel| found(channel).map_or("undefined".into(), |bits| scalar.show(bits)));
        let passes = channels.all(|channel| found(channel).is_some_and(|bits| accepts(channel, scalar.as_float(bits))));
        (!passes).then(|| listed(shown))
    }
}

fn place(shape: &Shape, [x, y]: [u32; 2], slice: u32, sample: u32) -> String {
    let part = |what, index, count| if count > 1 { format!(" {what} {index}") } else { String::new() };
    format!("({x}, {y}){}{}", part("layer", slice, shape.slices), part("sample", sample, shape.samples))
}

/// The columns and the rows.
fn pixels(probe: &PixelProbe, [width, height, _]: [u32; 3]) -> Result<[Range<u32>; 2]> {
    let along = |axis: usize, size: u32| {
        let scaled = |number: f32| i64::from(if probe.relative { number * size as f32 } else { number } as i32);
        let (start, length) = match probe.area {
            Area::All => (0, size.into()),
            Area::Point(point) if probe.relative => (scaled(point[axis]).min(i64::from(size) - 1), 1),
            Area::Point(point) => (scaled(point[axis]), 1),
            Area::Rectangle(rectangle) => (scaled(rectangle[axis]), scaled(rectangle[2 + axis])),
        };
        match (start, length) {
            (_, ..=0) => bail!("the probe covers no pixel"),
            (0.., _) if start + length <= size.into() => Ok(start as u32..(start + length) as u32),
            _ => bail!("the probe reaches outside the {width} by {height} pixels"),
        }
    };
    Ok([along(0, width)?, along(1, height)?])
}
