use std::fmt::Write;
use tepui_isa::rules::violations;
use tepui_isa::{Inst, Operand, Rule, Target, check, check_kernel, widest_exec_size};

use crate::{SKL, inst, kernel, kernel_for};

const END: &str = "(W) send (8) null r127 0x27 0x02000010 {EOT}";

fn broken(text: &str) -> Vec<Rule> {
    broken_on(SKL, text)
}

fn broken_on(target: Target, text: &str) -> Vec<Rule> {
    let kernel = kernel_for(target, text);
    violations(target, &kernel, kernel.insts.iter().any(Inst::is_eot)).iter().map(|at| at.error.rule).collect()
}

#[test]
fn every_rule_tells_its_examples_apart() {
    for &rule in Rule::ALL {
        let target = rule.example_target();
        assert_eq!(broken_on(target, rule.illegal_example()), [rule], "{}", rule.illegal_example());
        assert_eq!(broken_on(target, rule.legal_example()), [], "{}", rule.legal_example());
        assert!(kernel_for(target, rule.legal_example()).encode(target).is_ok());
        assert_eq!(Rule::from_name(rule.name()), Some(rule));
    }
}

/// The part of the manual that the table of rules writes.
fn rules_as_markdown() -> String {
    let (mut text, mut topic) = (String::new(), "");
    for rule in Rule::ALL {
        if std::mem::replace(&mut topic, rule.topic()) != rule.topic() {
            write!(text, "\n## {topic}\n").unwrap();
        }
        let statement = rule.statement().replace('<', "`<").replace('>', ">`");
        write!(text, "\n**`{}`**: {statement}.\n*{}.*\n", rule.name(), rule.source()).unwrap();
        write!(text, "\n```\n// illegal\n{}\n// legal\n{}\n```\n", rule.illegal_example(), rule.legal_example())
            .unwrap();
    }
    text
}

#[test]
fn the_manual_is_current() {
    const MARK: &str =
        "<!-- The rest is written from the table of rules: TEPUI_REFRESH=1 cargo test -p tepui-isa -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/regions.md");
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (introduction, rules) = page.split_once(MARK).unwrap();
    if std::env::var_os("TEPUI_REFRESH").is_some() {
        return std::fs::write(path, [introduction, MARK, &rules_as_markdown()].concat()).unwrap();
    }
    assert!(rules == rules_as_markdown(), "docs/regions.md is out of date: run this test with TEPUI_REFRESH=1");
    let examples: Vec<&str> =
        introduction.split("```asm\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    examples.iter().for_each(|example| assert_eq!(broken(example), [], "{example}"));
}

#[test]
fn a_violation_names_the_operand() {
    let operand = |text| check(SKL, &inst(text)).unwrap_err().operand;
    assert_eq!(operand("add (8) r1:f r2:f r3.4<8;8,1>:f"), Operand::Src(1));
    assert_eq!(operand("mov (8) r1<1>:w r2:d"), Operand::Dst);
    assert_eq!(operand("sends (8) null r120 r20 0x66 0x02080007 {EOT}"), Operand::Src(1));
}

#[test]
fn carries_are_unsigned_dwords_eight_at_a_time() {
    assert_eq!(broken("addc (8|M8) r1:ud r2:ud 1:ud {AccWrEn}; mov (8|M8) r4:ud acc0:ud"), []);
    assert_eq!(broken("addc (8) r1:d r2:d r3:d {AccWrEn}"), [Rule::OperandType]);
    assert_eq!(broken("subb (8) r1:ud r2:ud -r3:ud {AccWrEn}"), [Rule::SourceModifier]);
    assert_eq!(broken("subb (16) r10:ud r2:ud r4:ud {AccWrEn}"), [Rule::AccumulatorWidth]);
    assert_eq!(broken("addc (8) acc0:ud r2:ud r3:ud {AccWrEn}"), [Rule::Carry]);
    assert_eq!(broken("mov (8) r1:ud acc1:ud"), [Rule::AccumulatorOperand]);
    assert_eq!(broken(&format!("mach (8) r1:d r2:d r3:d {{AccWrEn}}; {END}")), [Rule::AccumulatorContents]);
}

#[test]
fn structured_jumps_must_nest() {
    let nested = "top: (f0.0) if (8) other join; (f0.1) break (8) half end; half: else (8) join join
                  other: nop; join: endif (8) end; end: while (8) top";
    assert_eq!(broken(&format!("{nested}; {END}")), []);
    for (from, to) in
        [("half end", "half join"), ("while (8) top", "while (8) other; else (8) 16 16"), ("else (8) join join", "nop")]
    {
        assert!(broken(&format!("{}; {END}", nested.replace(from, to))).contains(&Rule::Nesting), "{to}");
    }
    assert_eq!(broken("top: nop; (f0.0) if (8) end end; while (8) top; end: endif (8) 16"), [Rule::Nesting]);
    assert_eq!(broken("while (8) 16; nop"), [Rule::JumpTarget]);
    assert_eq!(broken(&format!("(W&f0.0) jmpi out; {END}; out:")), [Rule::JumpTarget]);
}

#[test]
fn only_a_whole_kernel_must_end() {
    for text in ["mov (8) r1:f r2:f", "nop", ""] {
        assert_eq!(broken(text), []);
        assert_eq!(check_kernel(SKL, &kernel(text)).unwrap_err().error.rule, Rule::RunsOffEnd);
    }
    assert_eq!(check_kernel(SKL, &kernel(&format!("{END}; nop"))), Ok(()));
}

#[test]
fn the_widest_size_follows_types_regions_and_opcode() {
    for (text, widest) in [
        ("add (32) r10:hf r20:hf r30:hf", 32),
        ("add (32) r10:f r20:f 1.0:f", 16),
        ("add (32) r10:df r20<0;1,0>:df r30<0;1,0>:df", 8),
        ("mov (16) r10<2>:f r20:df", 8),
        ("mov (16) r10:ud r20.1<2;1,0>:ud", 8),
        ("mov (16) r10.1:f r20:f", 8),
        ("mov (16) r10:f r20:hf", 16),
        ("mov (16) r10:hf r20:f", 8),
        ("add (16) r10:f r20:hf r30:f", 8),
        ("add (16) r10<2>:hf r20:hf r30:f", 16),
        ("mad (16) r10:f r20:hf r30:f r40:f", 8),
        ("math.exp (16) r10:hf r20:hf", 8),
        ("math.exp (32) r10:f r20:f", 16),
        ("math.irem (16) r10:ud r20:ud r30:ud", 8),
        ("addc (32) r10:ud r20:ud r30:ud {AccWrEn}", 8),
        ("mul (16) acc0:d r20:d r30<2;1,0>:uw", 8),
        ("send (16) r10 r20 0xC 0x04205E00", 16),
    ] {
        let inst = inst(text);
        assert_eq!(widest_exec_size(SKL, &inst), widest, "{text}");
        assert!(inst.op.is_send() || inst.parts(widest).all(|part| check(SKL, &part).is_ok()), "{text}");
    }
}

#[test]
fn a_part_moves_its_operands_and_channels() {
    for (whole, first, size, part) in [
        (
            "(f0.0) add (16|M16) r10:q r20<0;1,0>:q r30:q",
            8,
            8,
            "(f0.0) add (8|M24) r12.0<1>:q r20.0<0;1,0>:q r32.0<4;4,1>:q",
        ),
        ("mov (16) r10:w 0x76543210:v", 4, 4, "mov (4|M4) r10.4<1>:w 0x32107654:v"),
        ("mov (16) r10:d r[a0.0,8]<1,0>:d", 8, 8, "mov (8|M8) r11.0<1>:d r[a0.8,8]<1,0>:d"),
        ("mov (16) r10:d r[a0.2]<8;8,1>:d", 8, 8, "mov (8|M8) r11.0<1>:d r[a0.2,32]<8;8,1>:d"),
        ("mov (16) acc0:f r20<4;4,0>:f", 8, 8, "mov (8|M8) acc1.0<1>:f r21.0<4;4,0>:f"),
        ("mov (16) r10:ud acc0:ud", 8, 8, "mov (8|M8) r11.0<1>:ud acc0.0<8;8,1>:ud"),
    ] {
        assert_eq!(inst(whole).part(first, size).to_string(), part);
    }
}

#[test]
fn targets_differ_by_their_features() {
    use Target::*;
    for (text, lacking) in [
        ("add (8) r10:f r20:hf r30:f", Bdw),
        ("mov (8) r10:hf r20:f", Bdw),
        ("mov (8) r10.1:f r20<0;1,0>:f", Bdw),
        ("mad (8) r10:hf r20.1<0;0>:hf r30:hf r40:hf", Bdw),
        ("add (8) r10:q r20:q r30:q", Tgl),
        ("mul (8) r10:d r20:d r30:d", Tgl),
        ("math.pow (8) r10:f r20:f r30:f", Tgl),
        ("pln (8) r10:f r4<0;1,0>:f r2:f", Tgl),
    ] {
        Target::ALL.iter().for_each(|&on| assert_eq!(broken_on(on, text).is_empty(), on != lacking, "{on}: {text}"));
    }
    for text in ["mad (16) r10<2>:hf 1.0:hf r20.1<8;2>:hf r30:hf", "rol (8) r1:ud r2:ud 3:uw", "sync.nop null {@1}"] {
        Target::ALL.iter().for_each(|&on| assert_eq!(broken_on(on, text).is_empty(), on == Tgl, "{on}: {text}"));
    }
}
