//! SPIR-V assembly text, through Khronos's `spirv-as`.

use crate::error::{Error, Place, without_mark};
use std::io::{self, ErrorKind, Write};
use std::process::{Command, Output, Stdio};

/// Assembles `text`, which starts at `first_line` of the file `name`.
pub fn assemble(name: &str, first_line: usize, text: &str) -> Result<Vec<u8>, Error> {
    let output = run_assembler(without_mark(text)).map_err(|error| match error.kind() {
        ErrorKind::NotFound => {
            Error::new(format!("{name}: SPIR-V assembly needs spirv-as, from Khronos's SPIRV-Tools, on the PATH"))
        }
        _ => Error::new(format!("{name}: cannot run spirv-as: {error}")),
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let log = String::from_utf8_lossy(&output.stderr);
    Err(match line_and_message(&log) {
        Some((line, message)) => Error { place: Some(Place::new(name, first_line, text, line)), ..Error::new(message) },
        None => Error::new(format!("{name}: spirv-as failed ({}): {}", output.status, log.trim())),
    })
}

fn run_assembler(text: &str) -> io::Result<Output> {
    let mut command = Command::new("spirv-as");
    command.args(["-o", "-", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn()?;
    // It reads all its input before it writes, so the pipes cannot block each other.
    let written = child.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    let output = child.wait_with_output()?;
    written.transpose().map(|_| output)
}

/// Reads `error: LINE: COLUMN: MESSAGE`.
fn line_and_message(log: &str) -> Option<(usize, &str)> {
    let (line, rest) = log.lines().next()?.strip_prefix("error: ")?.split_once(": ")?;
    Some((line.parse().ok()?, rest.split_once(": ")?.1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_error_names_its_line() {
        let log = "error: 3: 7: Invalid Opcode name 'OpNo'\n";
        assert_eq!(super::line_and_message(log), Some((3, "Invalid Opcode name 'OpNo'")));
    }
}
