//! Commands that compare.

use super::commands::Parser;
use super::images::part;
use super::words::Words;
use crate::error::{Result, bail};
use crate::script::{Area, BufferProbe, Op, PixelProbe, Subject};
use crate::values::{Comparison, Tolerance, Type};
use tepui_intel::Descriptor;

impl Parser<'_> {
    pub(super) fn probe(&mut self, words: &mut Words, relative: bool) -> Result<()> {
        if !relative && words.eat("ssbo") {
            let (ty, buffer) = (words.ty()?, words.descriptor()?);
            return self.probe_buffer(buffer, words.integer()?, ty, words);
        }
        let subject = if words.eat("image") {
            Subject::Image(words.descriptor()?)
        } else if let Some(subject) = words.maybe(&[("depth", Subject::Depth), ("stencil", Subject::Stencil)]) {
            subject
        } else {
            Subject::Color(words.optional("target")?.unwrap_or(0) as usize)
        };
        let part = part(words)?;
        let numbers = words.maybe(&[("all", 0), ("rect", 4)]);
        let channels = match subject {
            Subject::Depth | Subject::Stencil => 1,
            _ => words.one_of(&[("rgba", 4), ("rgb", 3), ("rg", 2), ("r", 1)])?,
        };
        let area = match numbers {
            None => Area::Point(words.array(Words::float)?),
            Some(0) => Area::All,
            Some(_) => Area::Rectangle(words.array(Words::float)?),
        };
        let expected = (0..channels).map(|_| words.double()).collect::<Result<_>>()?;
        if self.script.setup.is_opengl() && channels == 3 && !words.is_empty() {
            // piglit lets an alpha stand here, and does not compare it.
            words.double()?;
        }
        self.push(Op::ProbePixels(PixelProbe { subject, part, area, relative, expected, tolerance: self.tolerance }));
        Ok(())
    }

    /// Takes the comparison and the values.
    pub(super) fn probe_buffer(&mut self, buffer: Descriptor, offset: u32, ty: Type, words: &mut Words) -> Result<()> {
        let (comparison, values) = (words.one_of(&Comparison::SIGNS)?, words.values(ty)?);
        let (layout, tolerance) = (self.storage_layout, self.tolerance);
        self.push(Op::ProbeBuffer(BufferProbe { buffer, offset, comparison, values, layout, tolerance }));
        Ok(())
    }

    pub(super) fn tolerance(&mut self, words: &mut Words) -> Result<()> {
        let given = words.list(|words| {
            let (number, attached) = words.parse("a tolerance", |word| {
                Some((word.trim_end_matches('%').parse::<f64>().ok()?, word.ends_with('%')))
            })?;
            Ok((number, attached || words.eat("%")))
        })?;
        let percent = given[0].1;
        if !matches!(given.len(), 1 | 4) || given.iter().any(|&(_, own)| own != percent) {
            bail!("a tolerance is one number or four, all with `%` or none");
        }
        self.tolerance = Tolerance { allowed: std::array::from_fn(|index| given[index % given.len()].0), percent };
        Ok(())
    }
}
