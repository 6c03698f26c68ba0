//! GLSL to SPIR-V with `OpLine`, and with the text of every file that the lines are in.

use crate::include::Includer;
use crate::{Dialect, Error, Source, confine, raw, tokens, words};
use spirv::{Op, SourceLanguage};

/// glslang takes no escapes in a file's name, so it gets this and an index.
const PLACEHOLDER: &str = "source file ";
/// An instruction has fewer than 65,536 words.
const LONGEST_STRING: usize = 1 << 17;

/// A file's name and text.
pub type File = (String, String);

/// The source itself, then what it included.
pub fn files_of(source: &Source, includer: &Includer) -> Vec<File> {
    let own = (source.name.into(), source.text.into());
    [own].into_iter().chain(includer.files().map(|(path, text)| (path.display().to_string(), text.clone()))).collect()
}

/// Links the sources of one stage, each as glslang has preprocessed it and with its [`files_of`].
pub fn link(first: &Source, dialect: Dialect, units: &[(String, &[File])]) -> Result<Vec<u32>, Error> {
    let mut files = Vec::new();
    let texts: Vec<_> = units.iter().map(|(text, own)| with_placeholders(text, own, &mut files)).collect();
    files.iter().for_each(|(_, text)| confine::allow_tokens(tokens::significant(text).count()));
    let module = raw::compile_with_lines(&texts, first.stage, dialect);
    Ok(with_files(&module.ok_or_else(|| Error::about(first, "glslang cannot add debug information"))?, &files))
}

/// Makes every `#line` name its file, by an index into `files`, where a file that is included twice stands once.
fn with_placeholders(text: &str, own: &[File], files: &mut Vec<File>) -> String {
    let mut index_of = |file: &File| {
        files.iter().position(|known| known.0 == file.0).unwrap_or_else(|| {
            files.push(file.clone());
            files.len() - 1
        })
    };
    let mut current = index_of(&own[0]);
    let mut renamed = |line: &str| {
        let directive = line.strip_prefix("#line ")?;
        let (number, name) = directive.split_once(' ').unwrap_or((directive, ""));
        current = match name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) {
            Some(name) => match Includer::index_of(name).and_then(|index| own[1..].get(index)) {
                Some(included) => index_of(included),
                None => index_of(&(name.into(), String::new())),
            },
            None if name.is_empty() => current,
            None => index_of(&own[0]),
        };
        Some(format!("#line {number} \"{PLACEHOLDER}{current}\""))
    };
    text.lines().map(|line| renamed(line).unwrap_or_else(|| line.into()) + "\n").collect()
}

fn with_files(module: &[u32], files: &[File]) -> Vec<u32> {
    let mut named = Vec::new();
    words::rewrite(module, |out, op, operands| match (op, operands) {
        (Op::String, &[id, ref name @ ..]) => {
            let name = String::from_utf8_lossy(&words::string(name)).into_owned();
            let file = name.strip_prefix(PLACEHOLDER).and_then(|index| files.get(index.parse::<usize>().ok()?));
            named.extend(file.map(|_| id));
            file.inspect(|file| push_file(out, id, file)).is_some()
        }
        (Op::Source, _) => true,
        // What comes before the source's first line is ours.
        (Op::Line, [file, ..]) if !named.contains(file) => {
            out.push(1 << 16 | Op::NoLine as u32);
            true
        }
        _ => false,
    })
}

fn push_file(out: &mut Vec<u32>, id: u32, (name, text): &File) {
    words::push(out, Op::String, &[id], &name.as_bytes()[..name.len().min(LONGEST_STRING)]);
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "\u{fffd}");
    let mut pieces = text.as_bytes().chunks(LONGEST_STRING);
    words::push(out, Op::Source, &[SourceLanguage::GLSL as u32, 0, id], pieces.next().unwrap_or_default());
    pieces.for_each(|piece| words::push(out, Op::SourceContinued, &[], piece));
}
