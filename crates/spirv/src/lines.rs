//! Source lines, from `OpLine` or from `NonSemantic.Shader.DebugInfo.100`.
//!
//! Asking for them must change neither the code nor whether a module is taken. So they are read apart from the
//! translation, and whatever is malformed only loses a line.

use crate::binary::{Instruction, Operands, declarations};
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use spirv::Op;
use tepui_ir::{Line, SourceFile};

const DEBUG_SET: &[u8] = b"NonSemantic.Shader.DebugInfo.";
const DEBUG_SOURCE: u32 = 35;
const DEBUG_SOURCE_CONTINUED: u32 = 102;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

#[derive(Default)]
pub struct Lines<'a> {
    debug_set: Option<u32>,
    /// The strings that are not yet a file's name or text.
    strings: BTreeMap<u32, Operands<'a>>,
    constants: BTreeMap<u32, u32>,
    /// By the id of a name or of a `DebugSource`: an index into `files`.
    indices: BTreeMap<u32, usize>,
    /// Names and texts. A text comes in pieces, which may split a character.
    files: Vec<(Vec<u8>, Vec<u8>)>,
    continued: Option<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        let mut lines = Self::default();
        declarations(words).for_each(|instruction| _ = lines.declare(instruction));
        lines
    }

    fn declare(&mut self, Instruction { op, operands }: Instruction<'a>) -> Option<()> {
        match (op, operands.0) {
            (Op::String, &[id, ref text @ ..]) => _ = self.strings.insert(id, Operands(text)),
            (Op::Constant, &[_, id, value]) => _ = self.constants.insert(id, value),
            (Op::ExtInstImport, &[id, ..]) if operands.bytes(1).starts_with(DEBUG_SET) => self.debug_set = Some(id),
            (Op::Source, &[_, _, name, ..]) => _ = self.begin_text(name, operands.bytes(3))?,
            (Op::SourceContinued, _) => self.files[self.continued?].1.extend(operands.bytes(0)),
            (Op::ExtInst, &[_, id, set, DEBUG_SOURCE, name, ref text @ ..]) if Some(set) == self.debug_set => {
                let text = text.first().and_then(|&text| self.take_string(text));
                let file = self.begin_text(name, text.unwrap_or_default())?;
                self.indices.insert(id, file);
            }
            (Op::ExtInst, &[_, _, set, DEBUG_SOURCE_CONTINUED, text]) if Some(set) == self.debug_set => {
                let text = self.take_string(text)?;
                self.files[self.continued?].1.extend(text);
            }
            _ => {}
        }
        Some(())
    }

    fn take_string(&mut self, id: u32) -> Option<Vec<u8>> {
        self.strings.remove(&id).map(|string| string.bytes(0))
    }

    fn begin_text(&mut self, name: u32, text: Vec<u8>) -> Option<usize> {
        let file = self.file(name)?;
        self.continued = (!text.is_empty()).then(|| {
            self.files[file].1 = text;
            file
        });
        Some(file)
    }

    fn file(&mut self, id: u32) -> Option<usize> {
        if let Some(name) = self.take_string(id) {
            self.indices.insert(id, self.files.len());
            self.files.push((name, Vec::new()));
        }
        self.indices.get(&id).copied()
    }

    /// If the instruction says where those after it come from: that line, or none.
    pub fn set_by(&mut self, Instruction { op, operands }: Instruction) -> Option<Option<Line>> {
        let (file, number) = match (op, operands.0) {
            (Op::Line, &[file, number, _]) => (file, Some(number)),
            (Op::NoLine, _) => return Some(None),
            (Op::ExtInst, &[_, _, set, ref rest @ ..]) if Some(set) == self.debug_set => match *rest {
                [DEBUG_LINE, file, number, ..] => (file, self.constants.get(&number).copied()),
                [DEBUG_NO_LINE] => return Some(None),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.file(file).zip(number).and_then(|(file, number)| Line::new(file, number as usize)))
    }

    pub fn into_sources(self) -> Vec<SourceFile> {
        let source = |(name, text): (Vec<u8>, Vec<u8>)| SourceFile {
            name: String::from_utf8_lossy(&name).into(),
            text: without_preamble(&String::from_utf8_lossy(&text)).into(),
        };
        self.files.into_iter().map(source).collect()
    }
}

/// SPIR-V 1.0 has no `OpModuleProcessed`, so glslang then puts its settings in front of the text.
fn without_preamble(text: &str) -> &str {
    let preamble = text.strip_prefix("// OpModuleProcessed ").and_then(|rest| rest.split_once("\n#line 1\n"));
    preamble.map_or(text, |(_, own)| own).trim_start_matches('\u{feff}')
}
