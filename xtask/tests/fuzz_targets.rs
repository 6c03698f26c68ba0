//! The fuzz targets lie outside the workspace. This keeps them building, and gives each some damaged inputs.

#[path = "../../fuzz/src/lib.rs"]
mod targets;

use tepui_isa::{Kernel, Listing, Target};

const TGSI: &str = include_str!("../../crates/tgsi/tests/every_form.tgsi");
const SCRIPT: &[u8] = include_bytes!("../../tests/scripts/tgsi/control_flow.shader_test");
const CAPTURE: &[u8] = b"{\"platform\": \"skl\", \"memory\": \"m\", \"expect\": [{\"address\": \"0x0\", \"type\": \"u8\", \"values\": [0]}]}\
    \0GPUMEM01\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x04\0\0\0\0\0\0\0\0\0\0\x05";

fn damage(target: fn(&[u8]), original: &[u8]) {
    let mut random = fastrand::Rng::with_seed(1);
    target(original);
    for _ in 0..200 {
        let mut input = original.to_vec();
        input[random.usize(..original.len())] ^= 1 << random.u8(..8);
        target(&input);
    }
}

#[test]
fn no_target_finds_a_bug_near_a_sound_input() {
    let spirv = tepui_verify::random::spirv(1);
    let shader = tepui_spirv::translate(&spirv, &Default::default()).unwrap();
    let code = tepui_intel::compile(vec![shader], &Default::default()).unwrap().remove(0).code;
    damage(targets::spirv, &spirv);
    damage(targets::tgsi_text, TGSI.as_bytes());
    damage(targets::tgsi_tokens, &tepui_tgsi::Program::parse(TGSI).unwrap().encode().unwrap());
    let kernel = Kernel::decode(Target::default(), &code).unwrap();
    damage(targets::assembly, Listing::new(Target::default(), &kernel).to_string().as_bytes());
    damage(targets::kernel, &code);
    damage(targets::script, SCRIPT);
    damage(targets::capture, CAPTURE);
}
