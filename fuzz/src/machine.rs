//! Machine code through all that reads it, and then on the simulator.

use tepui::output::{Program, Surface};
use tepui::{Code, Module, Options, Target};
use tepui_driver::{Bindings, Heap, Pipeline, Resource};
use tepui_isa::{Kernel, Listing, rules};

/// Its launch state is borrowed for the kernel under test.
const HOST_SHADER: &str = "COMP
    DCL SV[0], THREAD_ID DCL BUFFER[0] DCL BUFFER[1] DCL MEMORY[0], SHARED DCL TEMP[0]
    LOAD TEMP[0], BUFFER[0], SV[0].xxxx STORE MEMORY[0], SV[0].xxxx, TEMP[0] BARRIER
    LOAD TEMP[0], MEMORY[0], TEMP[0].xxxx STORE BUFFER[1], SV[0].xxxx, TEMP[0] END";

thread_local! {
    static HOSTS: Vec<(Target, Program)> = Target::ALL.iter().filter_map(|&target| host(target)).collect();
}

fn host(target: Target) -> Option<(Target, Program)> {
    let mut options = Options::default();
    options.target = target.require_complete().ok()?;
    let mut pipeline = tepui::compile(&[Module::new("host", Code::Tgsi(HOST_SHADER.into()))], &options).unwrap();
    Some((target, Program { scratch_bytes_per_thread: 4096, ..pipeline.programs.remove(0) }))
}

pub fn examine(target: Target, kernel: &Kernel) {
    let _ = Listing::new(kernel).for_target(target).to_string();
    let _ = tepui_analysis::Statistics::of(target, kernel);
    let _ = rules::violations(target, kernel, false).iter().map(ToString::to_string).collect::<String>();
    let _ = kernel.insts.first().map(|first| tepui_isa::explain(target, first));
    if let Ok(code) = kernel.encode(target) {
        simulate(target, code);
    }
}

fn simulate(target: Target, code: Vec<u8>) {
    let Some((_, host)) = HOSTS.with(|hosts| hosts.iter().find(|host| host.0 == target).cloned()) else { return };
    let (mut device, mut heap, mut bindings) = (Device::default(), Heap::default(), Bindings::default());
    for surface in &host.surfaces {
        if let Surface::StorageBuffer(descriptor) = *surface {
            bindings.resources.insert(descriptor, Resource::Buffer(heap.allocate(4096).unwrap()));
        }
    }
    let pipeline = Pipeline::load(&mut device, &mut heap, vec![Program { code, ..host }]).unwrap();
    let batch = pipeline.dispatch(&mut device, &bindings, [1, 1, 1]).unwrap();
    let _ = tepui_sim::run(&mut device.0, batch, &crate::simulator(target)).map_err(|fault| fault.to_string());
}

#[derive(Default)]
struct Device(tepui_sim::Memory);

impl tepui_driver::Memory for Device {
    fn read(&self, address: u64, bytes: &mut [u8]) {
        self.0.read(address, bytes);
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.0.write(address, bytes);
    }
}
