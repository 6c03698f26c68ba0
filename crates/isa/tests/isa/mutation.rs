//! Damaged text and damaged code get an answer, never a panic.

use fastrand::Rng;
use tepui_isa::rules::violations;
use tepui_isa::*;

/// Does all that the commands do with a kernel, and says whether it is legal.
fn examine(target: Target, kernel: &Kernel) -> bool {
    let _ = (Listing::new(target, kernel).to_string(), kernel.encode(target));
    for inst in &kernel.insts {
        let _ = (explain(target, inst), Access::of(inst), Timing::of(target, inst));
        let _ = legalize(target, inst, 64..128, &mut Vec::new());
    }
    violations(target, kernel, true).is_empty() | violations(target, kernel, false).is_empty()
}

fn examples() -> Vec<&'static str> {
    Rule::ALL.iter().flat_map(|rule| [rule.legal_example(), rule.illegal_example()]).collect()
}

#[test]
fn damaged_text() {
    const PIECES: &[&str] = &[
        "0",
        "1",
        "3",
        "16",
        "32",
        "255",
        "4294967295",
        "-",
        "~",
        "(",
        ")",
        "<",
        ">",
        ";",
        ",",
        ".",
        ":",
        "\n",
        "/*",
        "é",
        "r[a0.15]",
        "acc1",
        "f1.1",
        "null",
        "df",
        "v",
        ".zwxy",
        " {Align16}",
        " {Compacted}",
        "(W) ",
        "|M28",
        "",
    ];
    let (mut rng, examples) = (Rng::with_seed(3), examples());
    let (mut refused, mut legal) = (0, 0);
    for round in 0..60_000 {
        let (target, mut text) = (Target::ALL[round % Target::ALL.len()], rng.choice(&examples).unwrap().to_string());
        for _ in 0..rng.u8(1..3) {
            let start = rng.usize(..=text.len());
            let range = start..text.len().min(start + rng.usize(..3));
            if text.get(range.clone()).is_some() {
                text.replace_range(range, rng.choice(PIECES).unwrap());
            }
        }
        match Assembly::parse(target, &text, Compaction::Automatic) {
            Ok(assembly) => legal += usize::from(examine(target, &assembly.kernel)),
            Err(error) => refused += usize::from(text.get(error.span).is_some()),
        }
    }
    assert!(refused > 10_000 && legal > 500, "{refused} refused, {legal} legal");
}

#[test]
fn damaged_code() {
    let mut rng = Rng::with_seed(4);
    for &target in Target::ALL {
        let assemble = |text| Assembly::parse(target, text, Compaction::Automatic).ok()?.encode(target).ok();
        let kernels: Vec<Vec<u8>> = examples().into_iter().filter_map(assemble).collect();
        let (mut refused, mut legal) = (0, 0);
        for _ in 0..20_000 {
            let mut code = rng.choice(&kernels).unwrap().clone();
            for _ in 0..rng.u8(1..6) {
                let at = rng.usize(..code.len());
                code[at] ^= 1 << rng.u8(..8);
            }
            code.truncate(if rng.u8(..20) == 0 { rng.usize(..code.len()) } else { code.len() });
            match Kernel::decode(target, &code) {
                Ok(kernel) => legal += usize::from(examine(target, &kernel)),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 1_000 && legal > 500, "{refused} refused, {legal} legal");
    }
}
