//! Random compute programs that are well defined, as SPIR-V.

mod generate;
mod module;
mod operations;
mod script;
mod shrink;
mod tree;
mod write;

use crate::compare::Definition;
use crate::reference;
use crate::world::World;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use tepui_intel::{Descriptor, Options, Simd};
use tepui_ir::Shader;
use tepui_isa::Target;
use tree::{Program, Storage};

/// One way to compile a program.
#[derive(Clone, Copy, Debug)]
struct Setting {
    target: Target,
    optimize: bool,
    simd: Simd,
}

/// A program that tepui gets wrong.
pub struct Failure {
    pub seed: u64,
    /// The first line of what went wrong.
    pub problem: String,
    program: Program,
    setting: Setting,
}

/// Checks the program that `seed` gives at each width, and at one of them without optimization.
pub fn check(seed: u64, target: Target) -> Result<(), Box<Failure>> {
    let program = Program::generate(seed);
    let unoptimized = (false, Simd::ALL[(seed % 3) as usize]);
    for (optimize, simd) in Simd::ALL.map(|simd| (true, simd)).into_iter().chain([unoptimized]) {
        let setting = Setting { target, optimize, simd };
        if let Err(problem) = program.check(setting) {
            return Err(Failure { seed, problem, program, setting }.into());
        }
    }
    Ok(())
}

/// The module that `seed` gives.
pub fn spirv(seed: u64) -> Vec<u8> {
    Program::generate(seed).write().module.bytes()
}

impl Failure {
    /// Makes the program as small as it can be while it still fails.
    pub fn shrink(self) -> Self {
        let program = self.program.shrink(|program| program.check(self.setting).is_err());
        Self { problem: program.check(self.setting).err().unwrap_or(self.problem), program, ..self }
    }

    /// A script for `tepui test` that shows the failure.
    pub fn script(&self) -> String {
        self.program.script(self.setting, &self.to_string())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Setting { target, optimize, simd } = self.setting;
        let level = if optimize { "" } else { " -O0" };
        write!(f, "seed {}, --target {target} --simd {}{level}: {}", self.seed, simd.lanes(), self.problem)
    }
}

fn translate(spirv: &[u8], optimize: bool) -> Result<Shader, tepui_spirv::Error> {
    tepui_spirv::translate(spirv, &tepui_spirv::Options { optimize, exact: true, ..Default::default() })
}

impl Program {
    fn check(&self, setting: Setting) -> Result<(), String> {
        match panic::catch_unwind(AssertUnwindSafe(|| self.compare(setting))) {
            Ok(compared) => compared.map_err(|error| error.to_string()),
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
                Err(format!("panic: {}", text.unwrap_or_default()))
            }
        }
    }

    fn compare(&self, Setting { target, optimize, simd }: Setting) -> Result<(), Box<dyn std::error::Error>> {
        let written = self.write();
        let spirv = written.module.bytes();
        let options = Options { target, optimize, exact: true, simd: Some(simd), verify: true, ..Options::default() };
        let programs = tepui_intel::compile(vec![translate(&spirv, optimize)?], &options)?;
        let (plain, mut world) = (
            reference::prepare(&translate(&spirv, false)?, target, simd.lanes())?,
            self.world(target, &written.arrays)?,
        );
        let comparison =
            crate::compare_dispatch(&plain, &programs, &mut world, &options, self.groups(), Definition::Complete)?;
        comparison.first.map_or(Ok(()), |difference| Err(difference.to_string().into()))
    }

    fn groups(&self) -> [u32; 3] {
        [self.workgroups, 1, 1]
    }

    fn world(&self, target: Target, arrays: &[usize]) -> Result<World, crate::Error> {
        let mut world = World::new(target);
        for (&index, array) in arrays.iter().map(|index| (index, &self.arrays[*index])) {
            let mut bytes = vec![0; (self.elements(array) * array.stride()).next_multiple_of(32) as usize];
            let elements =
                bytes.chunks_mut(array.stride() as usize).zip(array.contents.chunks(array.components as usize));
            for (element, values) in elements {
                for (component, bits) in element.chunks_mut(array.component_bytes() as usize).zip(values) {
                    component.copy_from_slice(&bits.to_le_bytes()[..component.len()]);
                }
            }
            match array.storage {
                Storage::Table | Storage::Private | Storage::Shared => {}
                Storage::Push => world.bindings.push_constants.extend(bytes),
                _ => {
                    let region = world.add_buffer(format!("binding {index}"), bytes)?;
                    world.bind(Descriptor { set: 0, binding: index as u32, element: 0 }, region);
                }
            }
        }
        Ok(world)
    }
}
