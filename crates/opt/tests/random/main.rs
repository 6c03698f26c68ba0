//! Random programs mean the same after each pass. `TEPUI_THOROUGH` runs a hundred times as many.

#[path = "../common/mod.rs"]
mod common;
mod generate;

use common::{Buffers, edge_or_random};
use fastrand::Rng;
use generate::{INVOCATIONS, REGION, generate};
use tepui_ir::interpreter::Bytes;
use tepui_ir::{Shader, Width, verify};
use tepui_opt::{PASSES, remove_dead_code};

fn check(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut word = |_| (edge_or_random(&mut rng, Width::W32).bits as u32).to_le_bytes().map(Some);
    let inputs = Buffers((0..2).map(|_| Bytes((0..INVOCATIONS * REGION / 4).flat_map(&mut word).collect())).collect());
    let mut shader = generate(seed);
    verify(&shader).unwrap_or_else(|error| panic!("seed {seed}: {error}\n{shader}"));
    let expected = inputs.clone().after(&shader, INVOCATIONS).unwrap();
    assert!(expected.0[1].0.iter().all(Option::is_some), "seed {seed} stores an undefined value");
    for pass in PASSES {
        remove_dead_code(&mut shader.func);
        let before = shader.clone();
        (pass.run)(&mut shader);
        let found = verify(&shader).map(|()| inputs.clone().after(&shader, INVOCATIONS).map(|found| found == expected));
        assert_eq!(found, Ok(Ok(true)), "seed {seed}, {}:\n{before}\nbecame\n{shader}", pass.name);
    }
}

#[test]
fn passes_keep_the_meaning() {
    (0..if std::env::var_os("TEPUI_THOROUGH").is_some() { 50_000 } else { 500 }).for_each(check);
}

#[test]
fn printed_programs_parse_back() {
    for seed in 0..50 {
        let text = generate(seed).to_string();
        assert_eq!(text.parse::<Shader>().unwrap().to_string(), text);
    }
}
