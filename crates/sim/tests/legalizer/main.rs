//! Legalized instructions, run on the simulator, compute what the illegal ones say.

mod cases;
mod machine;
mod meaning;

use fastrand::Rng;
use tepui_isa::{LegalizeError, Rule, Target, check, legalize};

use machine::{SCRATCH, State};

const CASES: usize = 12_000;

#[test]
fn legalized_instructions_compute_the_same() {
    let mut rng = Rng::with_seed(5);
    let (mut mended_rules, mut mended, mut refused) = (Vec::new(), 0, 0);
    for _ in 0..CASES {
        let (inst, before, expected) = loop {
            let inst = cases::instruction(&mut rng);
            let before = cases::state(&mut rng, &inst);
            if let Some(expected) = meaning::apply(&inst, &before) {
                break (inst, before, expected);
            }
        };
        let mut sequence = Vec::new();
        match legalize(Target::Skl, &inst, SCRATCH, &mut sequence) {
            Ok(()) => {}
            // Flag bits cannot be made in steps without a flag to spare.
            Err(LegalizeError::Illegal(_)) if inst.writes_flag() => {
                refused += 1;
                continue;
            }
            Err(error) => panic!("{inst}: {error}"),
        }
        let listing = sequence.iter().fold(inst.to_string() + " became", |text, inst| format!("{text}\n    {inst}"));
        // The simulator refuses a kernel that breaks any rule.
        let found: State = machine::run(&sequence, &before).unwrap_or_else(|fault| panic!("{listing}\n{fault}"));
        assert_eq!(found.first_difference(&expected), None, "{listing}");
        if let Err(violation) = check(Target::Skl, &inst) {
            mended += 1;
            mended_rules.push(violation.rule);
        }
    }
    assert!(mended > CASES / 2 && refused < CASES / 100, "{mended} mended, {refused} refused");
    let about_regions = ["Narrowing and conversion", "Three sources"];
    for rule in Rule::ALL.iter().filter(|rule| about_regions.contains(&rule.topic())) {
        assert!(mended_rules.contains(rule), "no case broke {rule:?}");
    }
}
