//! `cargo xtask fuzz-seeds`: a folder of first inputs for each fuzz target, from the test data and the examples.

use crate::context::{Context, checkout};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use tepui_isa::{Kernel, Listing, Target};
use walkdir::WalkDir;

/// Longer inputs slow the fuzzer more than they teach it.
const MOST_BYTES: usize = 16 << 10;

pub fn write(context: &Context, folder: &Path) -> Result<()> {
    let kernels = context.scratch.path();
    for target in Target::ALL {
        let mut stats = context.tepui("stats");
        stats.args(["--target", target.name(), "--kernels"]).arg(kernels.join(target.name()));
        // A target may refuse a pipeline, and the rest go on.
        stats.arg(context.pipelines("pipelines.tsv")).output()?;
    }
    let roots = [&context.shared, kernels, &checkout().join("examples"), &checkout().join("tests")];
    let files = roots.into_iter().flat_map(WalkDir::new).map(|entry| Ok(entry?.into_path()));
    for (index, path) in files.collect::<Result<Vec<PathBuf>>>()?.iter().enumerate() {
        for (target, bytes) in seeds(path)?.into_iter().filter(|(_, bytes)| bytes.len() <= MOST_BYTES) {
            fs::create_dir_all(folder.join(target))?;
            fs::write(folder.join(target).join(format!("seed-{index}")), bytes)?;
        }
    }
    Ok(())
}

fn seeds(path: &Path) -> Result<Vec<(&'static str, Vec<u8>)>> {
    let whole = |target| Ok(vec![(target, fs::read(path)?)]);
    match path.extension().unwrap_or_default().to_str() {
        Some("spv") => whole("spirv"),
        Some("tgsi") => whole("tgsi_text"),
        Some("tokens") => whole("tgsi_tokens"),
        Some("shader_test") => whole("script"),
        Some("json") if path.ends_with("capture.json") => {
            let json = fs::read_to_string(path)?.split_whitespace().collect::<String>().into_bytes();
            let memory = without_zeros(&fs::read(path.with_file_name("memory.bin"))?);
            Ok(vec![("capture", [json, vec![0], memory].concat())])
        }
        Some("bin") if !path.ends_with("memory.bin") => {
            let folder = path.parent().and_then(Path::file_name).unwrap_or_default();
            let (target, code) = (Target::from_name(&folder.to_string_lossy()).unwrap_or_default(), fs::read(path)?);
            let text = Listing::new(target, &Kernel::decode(target, &code)?).to_string();
            Ok(vec![("kernel", code), ("assembly", text.into())])
        }
        Some("tsv") if path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("encodings-")) => {
            let table = fs::read_to_string(path)?;
            let rows = table.lines().skip(1).filter_map(|row| row.split_once('\t'));
            let (code, text): (String, Vec<_>) = rows.clone().step_by(rows.count() / 150 + 1).unzip();
            Ok(vec![("kernel", hex::decode(code)?), ("assembly", text.join("\n").into())])
        }
        _ => Ok(Vec::new()),
    }
}

/// Most of a memory image is padding, where a mutation would change nothing.
fn without_zeros(image: &[u8]) -> Vec<u8> {
    const BLOCK_BYTES: usize = 64;
    let (header, mut rest) = image.split_at(16);
    let mut short = header.to_vec();
    while let [address, length, ..] = rest.as_chunks().0 {
        let (mut address, bytes) = (u64::from_le_bytes(*address), &rest[16..][..u64::from_le_bytes(*length) as usize]);
        let blocks: Vec<_> = bytes.chunks(BLOCK_BYTES).collect();
        let is_used = |block: &[u8]| block.iter().any(|&byte| byte != 0);
        for run in blocks.chunk_by(|a, b| is_used(a) == is_used(b)).map(<[_]>::concat) {
            if is_used(&run) {
                short.extend([&address.to_le_bytes()[..], &(run.len() as u64).to_le_bytes(), &run].concat());
            }
            address += run.len() as u64;
        }
        rest = &rest[16 + bytes.len()..];
    }
    short
}
