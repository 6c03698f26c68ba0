//! The two drawings, as SVG.

use super::View;
use std::fmt::Write;
use std::ops::Range;
use tepui_analysis::Block;
use tepui_isa::GRF_COUNT;

/// Live registers along the kernel, over its loops and messages. An instruction is one unit wide, a register one high.
pub fn pressure(view: &View) -> String {
    let (count, mut outline) = (view.live.len(), format!("M0 {GRF_COUNT}"));
    for run in view.live.chunk_by(PartialEq::eq) {
        let _ = write!(outline, "V{}h{}", GRF_COUNT - u32::from(run[0]), run.len());
    }
    let shade = |(number, block): (usize, &Block)| {
        let start = view.blocks[block.jump.filter(|&to| to <= number)?].insts.start;
        Some(format!(r#"<rect class="loop" x="{start}" width="{}" height="{GRF_COUNT}"/>"#, block.insts.end - start))
    };
    let loops: String = view.blocks.iter().enumerate().filter_map(shade).collect();
    let sends = (0..count).filter(|&index| view.kernel.insts[index].op.is_send());
    let messages: String = sends.map(|index| format!("M{index}.5 {GRF_COUNT}v-9")).collect();
    format!(
        r#"<svg viewBox="0 0 {count} {GRF_COUNT}" preserveAspectRatio="none" role="img" aria-label="Live registers at each instruction">
{loops}<path class="area" d="{outline}V{GRF_COUNT}"/><path class="marks"/><path class="messages" d="{messages}"/><path class="cursor"/></svg>"#
    )
}

/// In pixels. Blocks stand in one column, with forward jumps in tracks to their left and loops to their right.
const BLOCK_WIDTH: usize = 104;
const BLOCK_HEIGHT: usize = 34;
const PITCH: usize = 50;
const TRACK: usize = 7;
const MOST_TRACKS: usize = 5;
const MARGIN: usize = (MOST_TRACKS + 1) * TRACK;

fn top(block: usize) -> usize {
    PITCH - BLOCK_HEIGHT + block * PITCH
}

pub fn flow(view: &View) -> String {
    let jumps = view.blocks.iter().enumerate().filter_map(|(from, block)| Some((from, block.jump?)));
    let (forward, back): (Vec<_>, Vec<_>) = jumps.partition(|(from, to)| to > from);
    let (right, count) = (MARGIN + BLOCK_WIDTH, view.blocks.len());
    let mut drawing = String::new();
    for (from, to, reach) in in_tracks(forward, count) {
        let (start, end) = (top(from) + BLOCK_HEIGHT - 8, top(to) + 8);
        let _ = writeln!(drawing, r#"<path d="M{MARGIN} {start}h-{reach}V{end}h{reach}l-4-3v6l4-3"/>"#);
    }
    for (from, to, reach) in in_tracks(back, count) {
        let (start, end) = (top(from) + BLOCK_HEIGHT - 8, top(to) + 8);
        let _ = writeln!(drawing, r#"<path class="back" d="M{right} {start}h{reach}V{end}h-{reach}l4-3v6l-4-3"/>"#);
    }
    drawing.extend(view.blocks.iter().enumerate().map(|(number, block)| node(view, number, block)));
    format!(r#"<svg width="{}" height="{}">{drawing}</svg>"#, right + MARGIN, top(count))
}

/// Adds to each jump how far out it runs: outside those that it spans.
fn in_tracks(mut jumps: Vec<(usize, usize)>, blocks: usize) -> Vec<(usize, usize, usize)> {
    // A block has two places at its side, where jumps arrive and where they leave.
    let places =
        |(from, to): (usize, usize)| -> Range<usize> { (2 * from + 1).min(2 * to)..(2 * from + 1).max(2 * to) + 1 };
    jumps.sort_by_key(|&jump| places(jump).len());
    let mut taken = vec![0; 2 * blocks];
    let place = |jump: (usize, usize)| {
        let span = &mut taken[places(jump)];
        let track = span.iter().max().map_or(1, |inner| MOST_TRACKS.min(inner + 1));
        span.fill(track);
        (jump.0, jump.1, track * TRACK + TRACK / 2)
    };
    jumps.into_iter().map(place).collect()
}

fn node(view: &View, number: usize, block: &Block) -> String {
    let (Range { start, end }, last) = (block.insts.clone(), block.insts.end - 1);
    let (opcode, line) = match block.jump {
        Some(_) => (format!("{}, ", view.kernel.insts[last].op), view.line(last)),
        None => (String::new(), block.insts.clone().find_map(|index| view.line(index))),
    };
    let about = opcode + &line.map(|line| format!("line {}", line.number())).unwrap_or_default();
    let (middle, gap) = (BLOCK_WIDTH / 2, PITCH - BLOCK_HEIGHT);
    let onward = block.falls_through.then(|| format!(r#"<path d="M{middle} {BLOCK_HEIGHT}v{gap}l-3-4h6l-3 4"/>"#));
    format!(
        r#"<g data-start="{start}" data-end="{end}" transform="translate({MARGIN} {})"><rect width="{BLOCK_WIDTH}" height="{BLOCK_HEIGHT}" rx="5"/>
<text x="7" y="14"><tspan>B{number}</tspan> {} instr.</text><text x="7" y="27">{}</text>{}</g>
"#,
        top(number),
        end - start,
        about.trim_end_matches(", "),
        onward.unwrap_or_default(),
    )
}
