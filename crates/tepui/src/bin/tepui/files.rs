//! Reading input and writing results.

use crate::failure::Failure;
use crate::signals;
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

/// More than any language's own limits allow.
const MOST_BYTES: u64 = 64 << 20;

/// `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    read_at_most(path, MOST_BYTES)
}

pub fn read_machine_code(path: &Path) -> Result<Vec<u8>, Failure> {
    read_at_most(path, tepui_isa::MOST_KERNEL_BYTES.into())
}

pub fn read_at_most(path: &Path, most_bytes: u64) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let length = if path == Path::new("-") {
        io::stdin().take(most_bytes + 1).read_to_end(&mut bytes)
    } else {
        fs::File::open(path).and_then(|file| {
            bytes.try_reserve_exact(file.metadata()?.len().min(most_bytes) as usize + 1)?;
            file.take(most_bytes + 1).read_to_end(&mut bytes)
        })
    };
    let problem = match length {
        Ok(length) if length as u64 <= most_bytes => return Ok(bytes),
        Ok(_) => format!("the file is past the limit of {} MiB", most_bytes >> 20),
        Err(error) => error.to_string(),
    };
    Err(Failure::refused(format_args!("cannot read {}: {problem}", path.display())))
}

pub fn read_text(path: &Path) -> Result<String, Failure> {
    read(path).map(|bytes| text(&bytes))
}

/// The text without a byte-order mark, and with lines that end in `\n`.
pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Writes to standard output. A reader that has gone is no failure: the exit status still tells the result.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::refused(format_args!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Writes a file whole, or leaves it as it was.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    replace(path, bytes.as_ref())
        .map_err(|error| Failure::refused(format_args!("cannot write {}: {error}", path.display())))
}

/// Writes to the file that `-o` names, or else to standard output.
pub fn emit(path: Option<&Path>, bytes: impl AsRef<[u8]>) -> Result<(), Failure> {
    match path.filter(|&path| path != Path::new("-")) {
        Some(path) => write(path, bytes),
        None => print(bytes),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    // A device or a pipe must stay what it is, and a link must keep pointing to its file.
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return fs::write(path, bytes);
    }
    let path = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = path.parent().ok_or(ErrorKind::InvalidInput)?;
    signals::uninterrupted(|| {
        let mut draft = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
        draft.as_file_mut().write_all(bytes)?;
        if let Some(old) = old {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(&path)?;
        Ok(())
    })
}
