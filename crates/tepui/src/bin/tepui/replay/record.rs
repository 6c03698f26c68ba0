//! Writes what a script ran as a capture.

use super::capture::{MAGIC, VERSION};
use crate::failure::Failure;
use crate::files;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tepui_isa::Target;
use tepui_isa::state::MiBatchBufferEnd;
use tepui_script::{Block, Submission};

/// For the batch of a submission that has none. The driver leaves this address alone.
const EMPTY_BATCH: u64 = 0x1000;

pub fn write(folder: &Path, target: Target, submissions: &[Submission]) -> Result<(), Failure> {
    let mut steps = submissions.iter().zip(1..).map(|(submission, number)| {
        let memory = if number == 1 { "memory.bin".into() } else { format!("memory.{number}.bin") };
        files::write(&folder.join(&memory), image(submission))?;
        Ok(json!({ "memory": memory, "expect": submission.probed.iter().map(expectation).collect::<Vec<_>>() }))
    });
    let made = fs::create_dir_all(folder);
    made.map_err(|error| Failure::refused(format_args!("cannot create {}: {error}", folder.display())))?;
    let mut capture = steps.next().unwrap_or_else(|| Err(Failure::refused("the script ran nothing to capture")))?;
    capture["version"] = VERSION.into();
    capture["platform"] = target.name().into();
    capture["then"] = steps.collect::<Result<_, Failure>>()?;
    files::write(&folder.join("capture.json"), format!("{capture}\n"))
}

fn image(submission: &Submission) -> Vec<u8> {
    let end = (EMPTY_BATCH, (u32::from(MiBatchBufferEnd::OPCODE) << 16).to_le_bytes().into());
    let mut image = [MAGIC, &submission.batch.unwrap_or(EMPTY_BATCH).to_le_bytes()].concat();
    for (address, bytes) in submission.writes.iter().chain(submission.batch.is_none().then_some(&end)) {
        image.extend([*address, bytes.len() as u64].map(u64::to_le_bytes).as_flattened());
        image.extend(bytes);
    }
    image
}

fn expectation((line, (address, bytes)): &(usize, Block)) -> Value {
    let (element, values): (_, Vec<u32>) = match bytes.as_chunks() {
        (words, []) => ("u32", words.iter().copied().map(u32::from_le_bytes).collect()),
        _ => ("u8", bytes.iter().copied().map(u32::from).collect()),
    };
    json!({ "name": format!("line {line}"), "address": format!("{address:#x}"), "type": element, "values": values })
}
