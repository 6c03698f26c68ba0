//! Shares the URB out among the stages: first the space for pushed data, then the entries.

use super::{Packet, fragment, geometry};
use crate::{Error, Launch, Program};
use alloc::vec::Vec;
use tepui_isa::Target;
use tepui_isa::state::{DerefBlockSize, PushConstantAlloc, Stage, Urb};

const CHUNK_BYTES: u32 = 8192;
const PUSH_CHUNKS: u32 = 4;
/// Entries are sized in cache lines.
const LINE_BYTES: u32 = 64;
const MOST_LINES: u32 = 512;

const NAMES: [&str; 4] = ["3DSTATE_URB_VS", "3DSTATE_URB_HS", "3DSTATE_URB_DS", "3DSTATE_URB_GS"];
const PUSH_NAMES: [&str; 5] = [
    "3DSTATE_PUSH_CONSTANT_ALLOC_VS",
    "3DSTATE_PUSH_CONSTANT_ALLOC_HS",
    "3DSTATE_PUSH_CONSTANT_ALLOC_DS",
    "3DSTATE_PUSH_CONSTANT_ALLOC_GS",
    "3DSTATE_PUSH_CONSTANT_ALLOC_PS",
];
/// Small entries come in eights, so these are rounded up from 64, 1, 34 and 16.
const FEWEST_ENTRIES: [u32; 4] = [64, 8, 40, 16];
/// Fewer than 16 are allowed where they must be, if the driver stalls after `3DSTATE_GS`.
const FEWEST_LARGE_ENTRIES: [u32; 4] = [64, 1, 34, 2];

/// The size of each stage's entries in lines; 0 for an absent stage.
fn entry_lines(programs: &[Program]) -> [u32; 4] {
    let mut rows = [0; 4];
    let mut last = 0;
    for program in programs {
        match &program.launch {
            // The output overwrites the input, which is read in pairs of rows.
            Launch::Vertex(launch) => rows[0] = launch.output.rows().max(geometry::input_rows(launch)),
            Launch::TessControl(launch) => rows[1] = launch.patch_rows,
            Launch::TessEval(launch) => (rows[2], last) = (launch.output.rows(), 2),
            Launch::Geometry(launch) => {
                let vertices = launch.modes.max_vertices * launch.output.rows().next_multiple_of(2);
                (rows[3], last) = (2 + 2 * launch.control_data_row_pairs + vertices, 3);
            }
            Launch::Fragment(launch) => {
                rows[last] = rows[last].max(2 * (launch.first_row_pair + fragment::row_pairs_read(launch)));
            }
            Launch::Compute(_) => {}
        }
    }
    rows.map(|rows| rows.div_ceil(4))
}

/// Each stage gets the least that it needs, and of the rest a share in proportion to what more it could use.
fn chunks(target: Target, lines: [u32; 4]) -> Result<[u32; 4], Error> {
    let holding = |entries: [u32; 4]| -> [u32; 4] {
        core::array::from_fn(|stage| (entries[stage] * lines[stage] * LINE_BYTES).div_ceil(CHUNK_BYTES))
    };
    let total = |chunks: [u32; 4]| chunks.iter().sum::<u32>();
    let machine = target.machine();
    let available = machine.urb_kilobytes * 1024 / CHUNK_BYTES - PUSH_CHUNKS;
    let [usual, large] = [FEWEST_ENTRIES, FEWEST_LARGE_ENTRIES].map(|[vs, hs, ds, gs]| {
        holding([if lines[1] == 0 { vs } else { machine.tessellated_vertex_entries }, hs, ds, gs])
    });
    let least = if total(usual) <= available { usual } else { large };
    Error::check_limit("bytes of URB", (total(least) * CHUNK_BYTES).into(), (available * CHUNK_BYTES).into())?;
    let most = holding(machine.most_urb_entries);
    let wanted = (total(most) - total(least)).max(1);
    let spare = wanted.min(available - total(least));
    Ok(core::array::from_fn(|stage| least[stage] + (most[stage] - least[stage]) * spare / wanted))
}

/// Returns how many entries each stage has.
pub(super) fn share(target: Target, programs: &[Program], packets: &mut Vec<Packet>) -> Result<[u32; 4], Error> {
    share_push_space(target, programs, packets)?;
    let lines = entry_lines(programs);
    let largest = lines.into_iter().fold(0, u32::max);
    Error::check_limit("bytes in a URB entry", (largest * LINE_BYTES).into(), (MOST_LINES * LINE_BYTES).into())?;
    let (mut start, mut counts) = (PUSH_CHUNKS, [0; 4]);
    for (stage, chunks) in chunks(target, lines)?.into_iter().enumerate() {
        let size = lines[stage].max(1);
        let granule = if size < 9 { 8 } else { 1 };
        let entries = (chunks * CHUNK_BYTES / (size * LINE_BYTES)).min(target.machine().most_urb_entries[stage]);
        let urb = Urb {
            number_of_urb_entries: entries / granule * granule,
            urb_entry_allocation_size: size - 1,
            urb_starting_address: if chunks == 0 { PUSH_CHUNKS } else { start },
        };
        packets.push(Packet::command(NAMES[stage], urb.pack(target, Stage::ALL[stage])?));
        (start, counts[stage]) = (start + chunks, urb.number_of_urb_entries);
    }
    Ok(counts)
}

/// Entries go back 32 at a time only if the last stage has plenty (`3DSTATE_SF`, "Deref Block Size").
pub(super) fn deref_block_size(entries: [u32; 4]) -> DerefBlockSize {
    match entries {
        [(192..), _, 0, 0] | [_, _, (324..), 0] => DerefBlockSize::ThirtyTwo,
        _ => DerefBlockSize::PerPolygon,
    }
}

/// Equal parts, in steps of 2 KiB.
fn share_push_space(target: Target, programs: &[Program], packets: &mut Vec<Packet>) -> Result<(), Error> {
    let part = (PUSH_CHUNKS * CHUNK_BYTES / 1024 / programs.len() as u32) & !1;
    for (index, stage) in Stage::ALL.into_iter().enumerate() {
        let place = programs.iter().position(|program| program.stage as usize == index);
        let share = place
            .map(|place| PushConstantAlloc { constant_buffer_size: part, constant_buffer_offset: place as u32 * part });
        packets.push(Packet::command(PUSH_NAMES[index], share.unwrap_or_default().pack(target, stage)?));
    }
    Ok(())
}
