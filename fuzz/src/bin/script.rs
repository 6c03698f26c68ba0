#![no_main]

use tepui_script::{ErrorKind, Options, Verdict};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (mut options, mut choices) = (Options::default(), tepui_fuzz::choices(input));
    options.target = tepui_fuzz::any_target(&mut choices);
    options.verify = true;
    options.via_tgsi = choices.u8(..8) == 0;
    options.picture = choices.u8(..8) == 0;
    options.step_limit = tepui_fuzz::STEP_LIMIT;
    if let Verdict::Failed(errors) = tepui_script::run(&String::from_utf8_lossy(input), &options).verdict {
        assert!(errors.iter().all(|error| error.kind != ErrorKind::Bug), "{errors:?}");
    }
});
