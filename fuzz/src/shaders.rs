//! Shaders through the whole compiler, with every checker on.

use super::{LIMITS, choices};
use fastrand::Rng;
use tepui::tgsi::{self, Form};
use tepui::{Code, Error, ErrorKind, Module, Options, Simd, Target};
use tepui_script::Verdict;

pub fn spirv(input: &[u8]) {
    let mut choices = choices(input);
    let code = if choices.u8(..8) == 0 { Code::OpenGlSpirv } else { Code::Spirv };
    compile(code(input.into()), choices);
}

pub fn tgsi_text(input: &[u8]) {
    compile(Code::Tgsi(String::from_utf8_lossy(input).into()), choices(input));
}

pub fn tgsi_tokens(input: &[u8]) {
    compile(Code::TgsiTokens(input.into()), choices(input));
}

fn compile(code: Code, mut choices: Rng) {
    let mut options = Options::default();
    options.verify = true;
    options.target = choices.choice([Target::Skl, Target::Tgl, Target::Bdw]).unwrap();
    options.optimize = choices.u8(..4) > 0;
    options.simd = choices.choice([Simd::Simd8, Simd::Simd16, Simd::Simd32]).filter(|_| choices.bool());
    options.exact = choices.u8(..4) == 0;
    options.relaxed_precision = choices.bool();
    options.key.robust = choices.bool();
    options.key.samples = choices.choice([1, 4]).unwrap();
    tepui::internal::keep_lines(&mut options, choices.u8(..4) == 0);

    let modules = [Module::new("input", code)];
    tgsi::check(&modules[0]).into_iter().for_each(not_our_bug);
    let compiled = tepui::compile(&modules, &options);
    let done = match choices.u8(..8) {
        0 => compiled.and_then(|pipeline| pipeline.to_assembly()).map(drop),
        1 => compiled.map(|pipeline| drop((pipeline.to_json(), pipeline.to_c("input"), pipeline.to_rust()))),
        2 => compiled.and_then(|_| tepui::optimized_ir(&modules, &options)).map(drop),
        3 => compiled.and_then(|_| tgsi::write(&modules, &options, Form::Text)).map(drop),
        4 => compiled.and_then(|_| tgsi::write(&modules, &options, Form::Tokens)).map(drop),
        _ => compiled.map(drop),
    };
    done.unwrap_or_else(not_our_bug);
}

fn not_our_bug(error: Error) {
    assert_ne!(error.kind, ErrorKind::Internal, "{error}");
}

pub fn script(input: &[u8]) {
    let (mut options, mut choices) = (tepui_script::Options::default(), choices(input));
    options.target = *choices.choice(tepui_isa::Target::ALL).unwrap();
    options.verify = true;
    options.via_tgsi = choices.u8(..8) == 0;
    options.picture = choices.u8(..8) == 0;
    options.limits = LIMITS;
    if let Verdict::Failed(errors) = tepui_script::run(&String::from_utf8_lossy(input), &options).verdict {
        assert!(errors.iter().all(|error| error.kind != tepui_script::ErrorKind::Bug), "{errors:?}");
    }
}
