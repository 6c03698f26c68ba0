//! Runs what the TGSI opcode table promises on the constant folder, the interpreter and the simulator, and sends the
//! scripts through TGSI and back.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use tepui_ir::interpreter::{self, Bytes, Group, Host, Problem};
use tepui_ir::{Op, Shader, Space};
use tepui_script::{Options, Verdict};
use tepui_tgsi::{OPCODES, Placement, Program, to_ir};

/// One instruction, its sources, and the first channels of its result.
struct Case {
    opcode: &'static str,
    sources: Vec<[u32; 4]>,
    result: Vec<u32>,
}

fn number(text: &str) -> Vec<u32> {
    let (digits, words) = text.strip_suffix('L').map_or((text, 1), |digits| (digits, 2));
    let bits = match digits.split_once("0x") {
        Some((sign, digits)) => i64::from_str_radix(&format!("{sign}{digits}"), 16).unwrap() as u64,
        None if !digits.contains('.') => digits.parse::<i64>().unwrap() as u64,
        None if words == 2 => digits.parse::<f64>().unwrap().to_bits(),
        None => digits.parse::<f32>().unwrap().to_bits().into(),
    };
    [bits as u32, (bits >> 32) as u32][..words].into()
}

fn channels(text: &str) -> Vec<u32> {
    match text.strip_prefix('(') {
        Some(list) => list.trim_end_matches(')').split(' ').flat_map(number).collect(),
        None => number(text).into_iter().cycle().take(4).collect(),
    }
}

fn worked_examples() -> Vec<Case> {
    let infos = OPCODES.iter().flat_map(|section| section.opcodes);
    let cases =
        infos.flat_map(|info| info.examples.iter().map(|example| (info.name, example.split_once(" -> ").unwrap())));
    let padded = |text| std::array::from_fn(|channel| channels(text).get(channel).copied().unwrap_or(0));
    cases
        .map(|(opcode, (sources, result))| Case {
            opcode,
            sources: sources.split(", ").map(padded).collect(),
            result: channels(result),
        })
        .collect()
}

/// Every field, against arithmetic in 64 bits. Each case has four widths.
fn bit_fields() -> Vec<Case> {
    const BASE: u32 = 0x9abc_def1;
    const INSERT: u32 = 0x6357_2468;
    let fields: Vec<(u32, u32)> =
        (0..=32).flat_map(|offset| (0..=32 - offset).map(move |bits| (offset, bits))).collect();
    let mut cases = Vec::new();
    for four in fields.chunks(4) {
        let [offsets, widths] =
            [0, 1].map(|part| [0, 1, 2, 3].map(|channel| <[u32; 2]>::from(four[channel % four.len()])[part]));
        let each = |formula: fn(u32, u64) -> u64| {
            four.iter().map(|&(offset, bits)| formula(offset, (1 << bits) - 1) as u32).collect()
        };
        let extracts = vec![[BASE; 4], offsets, widths];
        cases.push(Case {
            opcode: "UBFE",
            sources: extracts.clone(),
            result: each(|offset, ones| u64::from(BASE) >> offset & ones),
        });
        let signed =
            each(|offset, ones| (u64::from(BASE) >> offset & ones ^ ones.div_ceil(2)).wrapping_sub(ones.div_ceil(2)));
        cases.push(Case { opcode: "IBFE", sources: extracts, result: signed });
        let inserted = each(|offset, ones| u64::from(BASE) & !(ones << offset) | (u64::from(INSERT) & ones) << offset);
        cases.push(Case { opcode: "BFI", sources: vec![[BASE; 4], [INSERT; 4], offsets, widths], result: inserted });
    }
    cases
}

/// A program with one buffer, in which each case has a register for its result and then one for each source.
struct Trial {
    text: String,
    before: Vec<u32>,
    after: Vec<u32>,
}

impl Trial {
    /// `loads` says by their position which sources come from memory. The others are immediates.
    fn new(cases: &[Case], loads: fn(usize) -> bool) -> Self {
        let mut text = "COMP\nPROPERTY CS_FIXED_BLOCK_WIDTH 1\nDCL BUFFER[0]\nDCL TEMP[0..4]\n".to_string();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for case in cases {
            let (first, mask) = (before.len() / 4, &"xyzw"[..case.result.len()]);
            let mut instruction = format!("{} TEMP[0].{mask}", case.opcode);
            for (row, register) in [[0; 4]].iter().chain(&case.sources).zip(first..) {
                let (temporary, [x, y, z, w]) = (register - first, row);
                writeln!(text, "IMM UINT32 {{{}, 0, 0, 0}}\nIMM UINT32 {{{x}, {y}, {z}, {w}}}", 16 * register).unwrap();
                if temporary > 0 && loads(temporary - 1) {
                    writeln!(text, "LOAD TEMP[{temporary}], BUFFER[0], IMM[{}].x", 2 * register).unwrap();
                    write!(instruction, ", TEMP[{temporary}]").unwrap();
                } else if temporary > 0 {
                    write!(instruction, ", IMM[{}]", 2 * register + 1).unwrap();
                }
                before.extend(row);
                after.extend(row);
            }
            after[4 * first..][..case.result.len()].copy_from_slice(&case.result);
            writeln!(text, "{instruction}\nSTORE BUFFER[0].{mask}, IMM[{}].x, TEMP[0]", 2 * first).unwrap();
        }
        Self { text: text + "END\n", before, after }
    }

    fn translate(&self) -> Shader {
        let program = Program::parse(&self.text).unwrap();
        to_ir(&program, &Placement::of(&program, &[], 0), Default::default()).unwrap()
    }

    fn interpret(&self) {
        let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes().map(Some)).collect::<Vec<_>>();
        let mut buffer = OneBuffer(Bytes(bytes(&self.before)));
        interpreter::run(
            &self.translate(),
            Group { invocations: 1, subgroup_size: 8, step_limit: 1 << 20 },
            &mut buffer,
        )
        .unwrap();
        let wrong = buffer.0.0.iter().zip(bytes(&self.after)).position(|(found, expected)| *found != expected);
        assert_eq!(wrong, None, "the first wrong byte, of\n{}", self.text);
    }

    fn simulate(&self, via_tgsi: bool) {
        let [before, after] =
            [&self.before, &self.after].map(|words| words.iter().map(|word| format!(" {word}")).collect::<String>());
        let test = format!("ssbo 0 subdata uint 0{before}\ncompute 1 1 1\nprobe ssbo uint 0 0 =={after}");
        let verdict = run(&format!("[compute shader tgsi]\n{}[test]\n{test}\n", self.text), via_tgsi);
        assert_eq!(verdict, Verdict::Passed, "via TGSI: {via_tgsi}\n{}", self.text);
    }
}

struct OneBuffer(Bytes);

impl Host for OneBuffer {
    fn memory(&mut self, _: Space, _: u32, offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        Ok((&mut self.0, offset))
    }
}

fn run(script: &str, via_tgsi: bool) -> Verdict {
    let mut options = Options::default();
    (options.verify, options.via_tgsi) = (true, via_tgsi);
    tepui_script::run(script, &options).verdict
}

fn agree(cases: &[Case], batch: usize) {
    for cases in cases.chunks(batch) {
        let folded = Trial::new(cases, |_| false);
        let func = folded.translate().func;
        assert!(func.body.iter().all(|&value| matches!(func[value].op, Op::Store(_))), "not folded:\n{}", folded.text);
        folded.interpret();
        for trial in [Trial::new(cases, |_| true), Trial::new(cases, |source| source == 0)] {
            trial.interpret();
            trial.simulate(false);
            trial.simulate(true);
        }
    }
}

#[test]
fn the_worked_examples_are_right() {
    let cases = worked_examples();
    assert!(cases.len() > 150);
    agree(&cases, 1);
}

#[test]
fn every_bit_field_is_right() {
    agree(&bit_fields(), 30);
}

#[test]
fn scripts_pass_through_tgsi_or_are_refused_by_name() {
    let refused = [
        ("device_addresses", "TGSI cannot express device addresses"),
        ("minimum_lod", "TGSI cannot express a minimum level of detail"),
        ("nonuniform_descriptors", "TGSI cannot express a non-uniform index"),
    ];
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/scripts");
    let paths = [folder.join("tgsi"), folder]
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let mut faults = Vec::new();
    for path in paths.filter(|path| path.is_file()) {
        let refusal = refused.iter().find(|(name, _)| path.file_stem().unwrap() == *name).map(|(_, message)| message);
        match run(&fs::read_to_string(&path).unwrap(), true) {
            Verdict::Passed if refusal.is_none() => {}
            Verdict::Failed(errors) if errors[0].message.starts_with(refusal.unwrap_or(&"TGSI cannot express")) => {}
            verdict => faults.push(format!("{}: {verdict:?}", path.display())),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
