//! Keeps the opcode reference in `docs/tgsi.md` equal to the table. `TEPUI_REFRESH=1 cargo test -p tepui-tgsi` rewrites it.

use std::fmt::Write;
use std::{env, fs};
use tepui_tgsi::{Info, OPCODES, Opcode, OutputMode};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tgsi.md");
const MARK: &str =
    "<!-- The rest is generated from crates/tgsi/src/opcode: TEPUI_REFRESH=1 cargo test -p tepui-tgsi -->\n";

fn syntax(info: &Info) -> String {
    let dsts = if info.dsts == 2 { &["dst0", "dst1"][..] } else { &["dst"][..info.dsts.into()] };
    let operands = [dsts, &["a", "b", "c", "d", "e"][..info.srcs.into()], &["TARGET"][..info.samples.into()]].concat();
    format!("{} {}", info.name, operands.join(", ")).trim_end().into()
}

fn facts(info: &Info) -> String {
    let number = match (info.opcode.number(), info.opcode.former_number()) {
        (Some(number), _) => format!("number {number}"),
        (None, former) => format!("formerly number {}", former.unwrap()),
    };
    let mode = match info.mode {
        OutputMode::None => "",
        OutputMode::Componentwise => ", componentwise",
        OutputMode::Replicated => ", replicated",
        OutputMode::PerChannel => ", per channel",
        OutputMode::Other => ", other",
    };
    format!("{number}{mode}{}", if info.samples { ", samples" } else { "" })
}

fn entry(page: &mut String, info: &Info) -> std::fmt::Result {
    writeln!(
        page,
        "\n#### {}\n\n`{}` ({}).{}\n\n```text\n{}",
        info.name,
        syntax(info),
        facts(info),
        info.prose,
        info.pseudo_code
    )?;
    if !info.examples.is_empty() {
        writeln!(page)?;
    }
    info.examples.iter().try_for_each(|example| writeln!(page, "{} {example}", info.name))?;
    writeln!(page, "```")
}

#[test]
fn the_manual_is_current() {
    let old = fs::read_to_string(PATH).unwrap().replace("\r\n", "\n");
    let mut page = format!("{}{MARK}", old.split_once(MARK).expect("the mark").0);
    for section in OPCODES {
        writeln!(page, "\n### {}\n\n{}", section.title, section.introduction).unwrap();
        section.opcodes.iter().for_each(|info| entry(&mut page, info).unwrap());
    }
    if env::var_os("TEPUI_REFRESH").is_some() {
        fs::write(PATH, &page).unwrap();
    } else {
        assert!(page == old, "docs/tgsi.md is out of date: run TEPUI_REFRESH=1 cargo test -p tepui-tgsi");
    }
}

#[test]
fn every_row_is_documented_and_can_be_found() {
    for info in OPCODES.iter().flat_map(|section| section.opcodes) {
        assert!(info.prose.ends_with('.') && !info.pseudo_code.is_empty(), "{}", info.name);
        assert_eq!(Opcode::from_name(info.name), Some(info.opcode));
        assert!(info.opcode.number().is_none_or(|number| Opcode::from_number(number) == Some(info.opcode)));
    }
}

#[test]
fn the_opcodes_of_gpu_shader5_have_their_numbers() {
    let names = ["UMUL_HI", "TG4", "LODQ", "IBFE", "UBFE", "BFI", "BREV", "POPC", "LSB", "IMSB", "UMSB"];
    for (name, number) in names.into_iter().zip(181..) {
        assert_eq!(Opcode::from_number(number).map(|opcode| opcode.info().name), Some(name));
    }
}
