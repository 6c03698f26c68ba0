//! Finds what to measure in the paths given.

use super::rows::read_tsv;
use crate::failure::{Failure, Status};
use crate::{files, input};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub struct Job {
    pub name: String,
    pub work: Work,
}

pub enum Work {
    /// One pipeline.
    Shaders(Vec<PathBuf>),
    Kernel(PathBuf),
}

/// Reports the paths that give nothing, and goes on.
pub fn find(paths: &[PathBuf]) -> (Vec<Job>, Status) {
    let (mut jobs, mut status) = (Vec::new(), Status::Done);
    for path in paths {
        let found = match &*input::extension(path) {
            _ if path.is_dir() => in_folder(path),
            "tsv" => in_list(path),
            _ => Ok(vec![of_file(path)]),
        };
        match found {
            Ok(found) if found.is_empty() => {
                status = Failure::refused("it has no shader").about(path.display()).report()
            }
            Ok(found) => jobs.extend(found),
            Err(failure) => status = failure.report(),
        }
    }
    (jobs, status)
}

fn is_kernel(path: &Path) -> bool {
    input::extension(path) == "bin"
}

fn of_file(path: &Path) -> Job {
    let work = if is_kernel(path) { Work::Kernel(path.into()) } else { Work::Shaders(vec![path.into()]) };
    Job { name: path.display().to_string(), work }
}

fn in_folder(folder: &Path) -> Result<Vec<Job>, Failure> {
    let entries: Result<Vec<_>, _> = WalkDir::new(folder).sort_by_file_name().into_iter().collect();
    let entries = entries.map_err(Failure::refused)?;
    let paths = entries.iter().map(|entry| entry.path());
    Ok(paths.filter(|path| (is_kernel(path) || input::is_shader(path)) && !path.is_dir()).map(of_file).collect())
}

fn in_list(list: &Path) -> Result<Vec<Job>, Failure> {
    #[derive(serde::Deserialize)]
    struct Listed {
        name: String,
        /// Separated by spaces, and relative to the list.
        shaders: String,
    }
    let folder = list.parent().unwrap_or(list);
    let job = |Listed { name, shaders }| Job {
        name: if name.is_empty() { shaders.clone() } else { name },
        work: Work::Shaders(shaders.split_whitespace().map(|shader| folder.join(shader)).collect()),
    };
    Ok(read_tsv(list, &files::read_text(list)?)?.into_iter().map(job).collect())
}
