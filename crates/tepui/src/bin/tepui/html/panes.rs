//! The three listings. A row's `data-line` links it to the others, and an instruction's `data-ir` to its value's row.

use super::{Text, View};
use std::collections::BTreeMap;
use tepui::internal::is_label;
use tepui_ir::{Line, SourceFile, ValueMap};
use tepui_isa::Listing;

/// A browser lays out only the groups that are in sight.
const ROWS_IN_A_GROUP: usize = 200;
/// A listing has the predicate in so many columns, and then the opcode.
const PREDICATE_COLUMNS: usize = 8;

const NO_SOURCE: &str = "<p>This module has no source lines. Compile it with debug information, \
    as <code>glslangValidator -g</code> and <code>dxc -Zi</code> do.</p>";

fn grouped(rows: impl Iterator<Item = String>) -> String {
    let rows: Vec<_> = rows.collect();
    let group =
        |rows: &[String]| format!("<div class=\"rows\" style=\"--rows:{}\">\n{}</div>", rows.len(), rows.concat());
    rows.chunks(ROWS_IN_A_GROUP).map(group).collect()
}

fn link(line: Option<Line>) -> String {
    line.map(|line| format!(" data-line=\"{}-{}\"", line.file(), line.number())).unwrap_or_default()
}

pub fn source(view: &View) -> String {
    let shader = &view.annotations.shader;
    let mut costs: BTreeMap<Line, usize> =
        shader.func.body.iter().filter_map(|&value| Some((view.line_of_value(value)?, 0))).collect();
    for line in (0..view.kernel.insts.len()).filter_map(|index| view.line(index)) {
        *costs.entry(line).or_default() += 1;
    }
    let most = costs.values().copied().max().unwrap_or(0);
    let costs: Vec<_> = costs.into_iter().collect();
    let files = costs.chunk_by(|a, b| a.0.file() == b.0.file());
    let files: String = files.map(|costs| file(&shader.sources[costs[0].0.file()], costs, most)).collect();
    if files.is_empty() { NO_SOURCE.into() } else { files }
}

#[derive(Default)]
struct Row<'a> {
    text: &'a str,
    code: Option<(Line, usize)>,
}

/// `costs` has the lines that have code, each with its number of instructions. The text may lack them.
fn file(file: &SourceFile, costs: &[(Line, usize)], most: usize) -> String {
    let mut rows: BTreeMap<_, _> = (1..).zip(file.text.lines().map(|text| Row { text, code: None })).collect();
    for &(line, cost) in costs {
        rows.entry(line.number()).or_default().code = Some((line, cost));
    }
    let row = |(number, Row { text, code })| {
        let cost = match code {
            Some((_, cost @ 1..)) => format!("<b style=\"--share:{:.2}\">{cost}</b>", cost as f64 / most as f64),
            _ => "<b></b>".into(),
        };
        format!("<div{}><i>{number}</i>{cost}<code>{}</code></div>\n", link(code.map(|code| code.0)), Text(text))
    };
    let remark = if file.text.is_empty() { " (the module does not hold its text)" } else { "" };
    format!("<h3><bdi>{}{remark}</bdi></h3>{}", Text(&file.name), grouped(rows.into_iter().map(row)))
}

pub fn ir(view: &View) -> String {
    let func = &view.annotations.shader.func;
    let row = |(text, &value)| format!("<div{}><code>{}</code></div>\n", link(view.line_of_value(value)), Text(text));
    grouped(func.to_string().lines().zip(&func.body).map(row))
}

pub fn assembly(view: &View) -> String {
    let func = &view.annotations.shader.func;
    let mut positions = ValueMap::new(func, None);
    func.body.iter().enumerate().for_each(|(position, &value)| positions[value] = Some(position));
    let listing = Listing::new(view.program.target, &view.kernel).to_string();
    let mut blocks = view.blocks.iter().enumerate().peekable();
    let mut instructions = 0..view.kernel.insts.len();
    let mut label = "";
    let mut rows = Vec::new();
    for text in listing.lines() {
        let Some(index) = (!is_label(text)).then(|| instructions.next()).flatten() else {
            label = text;
            continue;
        };
        let block = blocks.next_if(|(_, block)| block.insts.start == index).map(|(number, _)| format!("B{number}"));
        if block.is_some() || !label.is_empty() {
            rows.push(format!("<h4><span>{}</span>{}</h4>\n", block.unwrap_or_default(), std::mem::take(&mut label)));
        }
        let position = view.origin(index).and_then(|value| positions[value]);
        let origin = position.map(|position| format!(" data-ir=\"{position}\"")).unwrap_or_default();
        let (link, live, text) = (link(view.line(index)), view.live[index], narrowed(text));
        rows.push(format!("<div{link}{origin}><i>{live}</i><code>{}</code></div>\n", Text(&text)));
    }
    grouped(rows.into_iter())
}

/// Without the padding that aligns the operands, for which a pane has no room.
fn narrowed(instruction: &str) -> String {
    let (predicate, rest) = instruction.split_at_checked(PREDICATE_COLUMNS).unwrap_or(("", instruction));
    let (opcode, operands) = rest.split_once("  ").unwrap_or((rest, ""));
    format!("{predicate}{opcode:<14} {}", operands.split_whitespace().collect::<Vec<_>>().join(" "))
}
