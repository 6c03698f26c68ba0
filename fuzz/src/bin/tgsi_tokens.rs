#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    tepui_fuzz::shaders::compile(tepui::Code::TgsiTokens(input.into()), tepui_fuzz::choices(input));
});
