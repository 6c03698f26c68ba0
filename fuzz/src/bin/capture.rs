//! The input is a `capture.json`, a zero byte, and the `memory.bin`.

#![no_main]

#[allow(dead_code)]
#[path = "../../../crates/tepui/src/bin/tepui/replay/capture.rs"]
mod capture;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let _ = replay(input);
});

fn replay(input: &[u8]) -> Option<()> {
    let mut files = input.splitn(2, |&byte| byte == 0);
    let capture = capture::Capture::parse(&String::from_utf8_lossy(files.next()?)).ok()?;
    let mut memory = tepui_sim::Memory::new();
    let batch = capture::load(files.next()?, &mut memory).ok()?;
    let mut options = tepui_fuzz::simulator(tepui::Target::from_name(&capture.platform)?);
    options.fragment_simd = tepui_fuzz::choices(input).choice([8, 16, 32]);
    tepui_sim::run(&mut memory, batch, &options).map_err(|fault| fault.to_string()).ok()?;
    capture.steps.iter().filter(|step| !step.expects_nothing()).try_for_each(|step| step.check(&memory)).ok()
}
