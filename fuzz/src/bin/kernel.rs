#![no_main]

use tepui_isa::{Kernel, Target};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for &target in Target::ALL {
        if let Ok(kernel) = Kernel::decode(target, input) {
            tepui_fuzz::machine::examine(target, &kernel);
        }
    }
});
