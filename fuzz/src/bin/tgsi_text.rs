#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| tepui_fuzz::tgsi_text(input));
