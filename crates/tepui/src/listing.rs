//! Assembly and IR as text, with the source lines in between where those were asked for.

use crate::{Error, ErrorKind, Pipeline};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use tepui_intel::{Annotations, Program};
use tepui_ir::{Line, Shader, SourceFile};
use tepui_isa::{Kernel, Listing};

/// A line of source is quoted each time that the code returns to it, so a long one is cut.
const QUOTED_CHARACTERS: usize = 160;

impl Pipeline {
    /// All kernels as text that `iga64` assembles.
    pub fn to_assembly(&self) -> Result<String, Error> {
        let listings = self.programs.iter().map(|program| self.assembly_of(program));
        Ok(listings.collect::<Result<Vec<_>, _>>()?.join("\n"))
    }

    fn assembly_of(&self, program: &Program) -> Result<String, Error> {
        let decoded = Kernel::decode(self.target, &program.code);
        let decoded = decoded.map_err(|error| Error::new(ErrorKind::Internal, error))?;
        let (stage, lanes) = (program.stage, program.simd.lanes());
        let prefix = format!("{stage}{lanes}_L");
        let listing = Listing::new(self.target, &decoded).with_label_prefix(&prefix).to_string();
        let mut text = format!("// {stage} shader, SIMD{lanes}\n");
        let Some(Annotations { shader, origins, .. }) = &program.annotations else { return Ok(text + &listing) };
        let mut lines = origins.iter().map(|origin| origin.and_then(|value| shader.func[value].line));
        let mut quoter = Quoter::new(&shader.sources, "//");
        for row in listing.split_inclusive('\n') {
            if !is_label(row) {
                text.extend(lines.next().and_then(|line| quoter.before(line)));
            }
            text += row;
        }
        Ok(text)
    }
}

/// Whether a row of a [`Listing`] is a label. Each of the others is an instruction.
pub fn is_label(row: &str) -> bool {
    row.trim_end().ends_with(':') && !row.contains(' ')
}

pub(crate) fn ir(shader: &Shader) -> String {
    let whole = shader.to_string();
    // Each instruction has a row, after the declarations.
    let rows: Vec<_> = whole.split_inclusive('\n').collect();
    let (declarations, code) = rows.split_at(rows.len() - shader.func.body.len());
    let (mut text, mut quoter) = (declarations.concat(), Quoter::new(&shader.sources, ";"));
    for (row, &value) in code.iter().zip(&shader.func.body) {
        text.extend(quoter.before(shader.func[value].line));
        text += row;
    }
    text
}

struct Quoter<'a> {
    files: Vec<(&'a str, Vec<&'a str>)>,
    marker: &'a str,
    last: Option<Line>,
}

impl<'a> Quoter<'a> {
    fn new(sources: &'a [SourceFile], marker: &'a str) -> Self {
        let files = sources.iter().map(|source| (&*source.name, source.text.lines().collect())).collect();
        Self { files, marker, last: None }
    }

    /// The comment in front of an instruction that comes from `line`, if the one before came from another.
    fn before(&mut self, line: Option<Line>) -> Option<String> {
        let line = line.filter(|line| line.file() < self.files.len());
        if core::mem::replace(&mut self.last, line) == line {
            return None;
        }
        let Some(line) = line else { return Some(format!("{} no source line\n", self.marker)) };
        let (name, texts) = &self.files[line.file()];
        let text = texts.get(line.number() - 1).map_or("", |text| text.trim());
        let quote = format!("{}:{}: {}", on_one_line(name), line.number(), on_one_line(text));
        Some(format!("{} {}\n", self.marker, quote.trim_end()))
    }
}

fn on_one_line(text: &str) -> String {
    let mut characters = text.chars().map(|character| if character.is_control() { ' ' } else { character });
    let start: String = characters.by_ref().take(QUOTED_CHARACTERS).collect();
    if characters.next().is_some() { start + "..." } else { start }
}
