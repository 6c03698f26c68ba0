//! Machine code through all that reads it, and then on the simulator.

#[allow(dead_code)]
#[path = "../../crates/tepui/src/bin/tepui/replay/capture.rs"]
mod capture;

use super::{LIMITS, choices};
use tepui::{Code, Module, Options};
use tepui_driver::{Bindings, Heap, Pipeline, Resource};
use tepui_intel::{Program, Surface};
use tepui_isa::{Assembly, Compaction, Kernel, Listing, Target, rules};
use tepui_sim::Memory;

/// Its launch state is borrowed for the kernel under test.
const HOST_SHADER: &str = "COMP
    DCL SV[0], THREAD_ID DCL BUFFER[0] DCL BUFFER[1] DCL MEMORY[0], SHARED DCL TEMP[0]
    LOAD TEMP[0], BUFFER[0], SV[0].xxxx STORE MEMORY[0], SV[0].xxxx, TEMP[0] BARRIER
    LOAD TEMP[0], MEMORY[0], TEMP[0].xxxx STORE BUFFER[1], SV[0].xxxx, TEMP[0] END";

thread_local! {
    static HOSTS: Vec<(Target, Program)> = Target::ALL.iter().map(|&target| (target, host(target))).collect();
}

pub fn assembly(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let compaction = if choices(input).bool() { Compaction::Automatic } else { Compaction::Marked };
    for &target in Target::ALL {
        let parsed = Assembly::parse(target, &text, compaction).inspect(|assembly| examine(target, &assembly.kernel));
        if let Err(error) = parsed.and_then(|assembly| assembly.encode(target)) {
            assert!(text.get(error.span).is_some(), "the error has no place in the text");
        }
    }
}

pub fn kernel(input: &[u8]) {
    for &target in Target::ALL {
        let _ = Kernel::decode(target, input).inspect(|kernel| examine(target, kernel));
    }
}

/// The input is a `capture.json`, a zero byte, and the `memory.bin`.
pub fn capture(input: &[u8]) {
    let replay = || {
        let (mut files, mut memory) = (input.splitn(2, |&byte| byte == 0), Memory::new());
        let capture = capture::Capture::parse(&String::from_utf8_lossy(files.next()?)).ok()?;
        let batch = capture::load(files.next()?, &mut memory).ok()?;
        run(&mut memory, batch, Target::from_name(&capture.platform)?, choices(input).choice([8, 16, 32]));
        capture.steps.iter().try_for_each(|step| step.check(&memory)).ok()
    };
    replay();
}

fn examine(target: Target, kernel: &Kernel) {
    let _ = Listing::new(target, kernel).to_string();
    let _ = tepui_analysis::Statistics::of(target, kernel);
    let _ = rules::violations(target, kernel, false).iter().map(ToString::to_string).collect::<String>();
    let _ = kernel.insts.first().map(|first| tepui_isa::explain(target, first));
    let _ = kernel.encode(target).map(|code| dispatch(target, code));
}

fn host(target: Target) -> Program {
    let mut options = Options::default();
    options.target = target.name().parse().unwrap();
    let pipeline = tepui::compile(&[Module::new("host", Code::Tgsi(HOST_SHADER.into()))], &options).unwrap();
    Program { scratch_bytes_per_thread: 4096, ..tepui::internal::programs(&pipeline)[0].clone() }
}

fn dispatch(target: Target, code: Vec<u8>) {
    let (_, host) = HOSTS.with(|hosts| hosts.iter().find(|host| host.0 == target).cloned()).unwrap();
    let (mut device, mut heap, mut bindings) = (Device::default(), Heap::new(target), Bindings::default());
    for surface in &host.surfaces {
        if let Surface::StorageBuffer(descriptor) = *surface {
            bindings.resources.insert(descriptor, Resource::Buffer(heap.allocate(4096).unwrap()));
        }
    }
    let pipeline = Pipeline::load(&mut device, &mut heap, vec![Program { code, ..host }]).unwrap();
    let batch = pipeline.dispatch(&mut device, &bindings, [1, 1, 1]).unwrap();
    run(&mut device.0, batch, target, None);
}

fn run(memory: &mut Memory, batch: u64, target: Target, fragment_simd: Option<u32>) {
    let options = tepui_sim::Options { target, fragment_simd, parallel: false, limits: LIMITS, ..Default::default() };
    let _ = tepui_sim::run(memory, batch, &options).map_err(|fault| fault.to_string());
}

#[derive(Default)]
struct Device(Memory);

impl tepui_driver::Memory for Device {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.0.read(address, bytes);
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.0.write(address, bytes);
    }
}
