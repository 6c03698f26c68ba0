#![no_main]

use tepui::Code;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut choices = tepui_fuzz::choices(input);
    let code = if choices.u8(..8) == 0 { Code::OpenGlSpirv } else { Code::Spirv };
    tepui_fuzz::shaders::compile(code(input.into()), choices);
});
