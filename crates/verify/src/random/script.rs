//! A program as a script for `tepui test`, with the interpreter's results as its probes.

use super::tree::{Program, Storage};
use super::{Setting, translate};
use crate::reference::{self, Reading, prepare};
use std::error::Error;

impl Program {
    pub(super) fn script(&self, setting: Setting, about: &str) -> String {
        let written = self.write();
        let commands = self.commands(&written.module.bytes(), &written.arrays, setting);
        let commands = commands.unwrap_or_else(|error| format!("# The interpreter gives no results: {error}\n"));
        format!("# {}\n\n[compute shader spirv]\n{}\n[test]\n{commands}", about.replace('\n', "\n# "), written.module)
    }

    fn commands(&self, spirv: &[u8], arrays: &[usize], setting: Setting) -> Result<String, Box<dyn Error>> {
        let lanes = setting.simd.lanes();
        let (world, shader) =
            (self.world(setting.target, arrays)?, prepare(&translate(spirv, false)?, setting.target, lanes)?);
        let results = reference::dispatch(&shader, &world, self.groups(), lanes, Reading::Machine)?;
        let (mut setup, mut probes) = (String::new(), String::new());
        if !world.bindings.push_constants.is_empty() {
            setup += &format!("push uint 0 {}\n", words(&world.bindings.push_constants));
        }
        for (descriptor, &region) in &world.bound {
            let (binding, bytes) = (descriptor.binding, &world.regions[region].bytes);
            match self.arrays[binding as usize].storage {
                Storage::Uniform => setup += &format!("ubo {binding} subdata uvec4 0 {}\n", words(bytes)),
                Storage::Input => setup += &format!("ssbo {binding} subdata uint 0 {}\n", words(bytes)),
                _ => {
                    let result: Option<Vec<_>> = results[region].0.iter().copied().collect();
                    setup += &format!("ssbo {binding} {}\n", bytes.len());
                    probes +=
                        &format!("probe ssbo uint {binding} 0 == {}\n", words(&result.ok_or("one is undefined")?));
                }
            }
        }
        Ok(format!("{setup}compute {} 1 1\n{probes}", self.workgroups))
    }
}

fn words(bytes: &[u8]) -> String {
    let words = bytes.as_chunks().0.iter().map(|word| format!("{:#x}", u32::from_le_bytes(*word)));
    words.collect::<Vec<_>>().chunks(8).map(|line| format!("\\\n  {}", line.join(" "))).collect::<Vec<_>>().join(" ")
}
