#![no_main]

use tepui_isa::{Assembly, Compaction, Target};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let text = String::from_utf8_lossy(input);
    let compaction = if tepui_fuzz::choices(input).bool() { Compaction::Automatic } else { Compaction::Marked };
    for &target in Target::ALL {
        let assembled = Assembly::parse(target, &text, compaction).and_then(|assembly| {
            tepui_fuzz::machine::examine(target, &assembly.kernel);
            assembly.encode(target)
        });
        if let Err(error) = assembled {
            assert!(text.get(error.span).is_some(), "the error has no place in the text");
        }
    }
});
