#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input).into();
    tepui_fuzz::shaders::compile(tepui::Code::Tgsi(text), tepui_fuzz::choices(input));
});
