//! Finds the files that `#include` names.

use crate::error::without_mark;
use crate::limits::{INCLUDE_DEPTH, INCLUDES, SOURCE_BYTES};
use crate::{Error, Source, confine, tokens};
use glslang::include::{IncludeHandler, IncludeResult, IncludeType};
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

pub struct Includer<'a> {
    source: &'a Source<'a>,
    folders: Option<&'a [PathBuf]>,
    /// Applied to each file, as it was to the source.
    rewrite: &'a dyn Fn(&str) -> String,
    bytes: usize,
    /// The path and the text of each file that was read. glslang knows one as `file` and its index, which needs no
    /// escaping in a directive and cannot be mistaken in the log.
    files: Vec<(PathBuf, String)>,
    /// Why the last file could not be included.
    pub refusal: Option<Error>,
}

impl<'a> Includer<'a> {
    pub fn new(source: &'a Source, folders: Option<&'a [PathBuf]>, rewrite: &'a dyn Fn(&str) -> String) -> Self {
        Self { source, folders, rewrite, bytes: source.text.len(), files: Vec::new(), refusal: None }
    }

    /// The file that glslang calls `name`.
    pub fn file(&self, name: &str) -> Option<&(PathBuf, String)> {
        self.files.get(Self::index_of(name)?)
    }

    pub fn index_of(name: &str) -> Option<usize> {
        name.strip_prefix("file")?.parse().ok()
    }

    pub fn files(&self) -> impl Iterator<Item = &(PathBuf, String)> {
        self.files.iter()
    }

    pub fn into_paths(self) -> Vec<OsString> {
        self.files.into_iter().map(|(path, _)| path.into()).collect()
    }

    fn read(&mut self, kind: IncludeType, name: &str, includer: &str, depth: usize) -> Result<IncludeResult, Error> {
        let folders = self.folders.ok_or_else(|| Error::new("#include is not allowed here"))?;
        if depth > INCLUDE_DEPTH {
            return Err(Error::limit(format!("#include is nested past the limit of {INCLUDE_DEPTH} files")));
        } else if self.files.len() == INCLUDES {
            return Err(Error::limit(format!("the source is past the limit of {INCLUDES} included files")));
        }
        let includer = self.file(includer).map_or(Path::new(self.source.name), |(path, _)| path);
        let beside = includer.parent().filter(|_| kind == IncludeType::Local);
        let mut candidates = beside.into_iter().chain(folders.iter().map(|f| &**f)).map(|folder| folder.join(name));
        let path = candidates
            .find(|path| path.is_file())
            .ok_or_else(|| Error::new(format!("cannot find `{name}` to include")))?;
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(SOURCE_BYTES as u64).read_to_end(&mut bytes))
            .map_err(|error| Error::new(format!("cannot read {}: {error}", path.display())))?;
        self.bytes += bytes.len();
        if self.bytes > SOURCE_BYTES {
            let message = format!("with what it includes, the source is past the limit of {SOURCE_BYTES} bytes");
            return Err(Error::limit(message));
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        let data = (self.rewrite)(&tokens::printable(without_mark(&text)));
        confine::allow_tokens(tokens::significant(&data).count());
        self.files.push((path, text));
        Ok(IncludeResult { name: format!("file{}", self.files.len() - 1), data })
    }
}

impl IncludeHandler for Includer<'_> {
    fn include(&mut self, kind: IncludeType, name: &str, includer: &str, depth: usize) -> Option<IncludeResult> {
        let result = self.read(kind, name, includer, depth);
        self.refusal = result.as_ref().err().cloned();
        result.ok()
    }
}
