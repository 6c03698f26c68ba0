//! A module through the whole compiler, with every checker on.

use fastrand::Rng;
use tepui::tgsi::{self, Form};
use tepui::{Code, Error, ErrorKind, Module, Options, Simd};

pub fn compile(code: Code, mut choices: Rng) {
    let mut options = Options::default();
    options.verify = true;
    options.target = crate::any_target(&mut choices);
    options.optimize = choices.u8(..4) > 0;
    options.simd = choices.choice(Simd::ALL).filter(|_| choices.bool());
    options.exact = choices.u8(..4) == 0;
    options.relaxed_precision = choices.bool();
    options.key.robust = choices.bool();
    options.key.samples = choices.choice([1, 4]).unwrap();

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
