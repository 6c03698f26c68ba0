#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tepui_fuzz::assembly(input));
