//! Packs scalars into shared registers, eight to each, by a linear scan. Each pack is then allocated as a whole.

use super::lives::{Life, Lives};
use crate::mir::{Class, Code, VReg, VRegMap};
use alloc::vec::Vec;
use tepui_isa::{GRF_BYTES, GRF_COUNT};

const SLOT_BYTES: u32 = 4;
const SLOTS: usize = (GRF_BYTES / SLOT_BYTES) as usize;
/// The hardware tracks dependencies by whole registers, so scalars that share one wait for each other. They are spread
/// over up to this many packs while registers are plentiful.
const MOST_SPREAD: u32 = 16;

struct Pack {
    vreg: VReg,
    /// The last position at which each slot is in use.
    taken_until: [u32; SLOTS],
    last_filled: u32,
}

impl Pack {
    fn room(&self, slots: usize, position: u32) -> Option<usize> {
        let is_free = |run: &[u32]| run.iter().all(|&until| until < position);
        self.taken_until.chunks(slots).position(is_free).map(|index| index * slots)
    }
}

/// Says whether there were any.
pub fn pack_scalars(code: &mut Code, lives: &mut Lives, peak_registers: u32) -> bool {
    let is_scalar = |vreg: &VReg| code.vregs[*vreg].class == Class::Scalar && lives.of[*vreg].is_used();
    let mut scalars: Vec<VReg> = code.vregs.keys().filter(is_scalar).collect();
    if scalars.is_empty() {
        return false;
    }
    scalars.sort_unstable_by_key(|&vreg| lives.of[vreg].start);
    let spread = (GRF_COUNT.saturating_sub(peak_registers + 16) / 2).min(MOST_SPREAD) as usize;
    let mut places = VRegMap::new(code, None);
    let mut packs = Vec::<Pack>::new();
    for scalar in scalars {
        let life = lives.of[scalar];
        let slots = u32::from(code.vregs[scalar].bytes).div_ceil(SLOT_BYTES) as usize;
        packs.retain(|pack| lives.of[pack.vreg].end >= life.start);
        let with_room =
            packs.iter().enumerate().filter_map(|(index, pack)| Some((index, pack.room(slots, life.start)?)));
        let shared = match spread {
            _ if packs.len() < spread => None,
            // The pack that lives longest is prolonged least.
            0 => with_room.take(2 * SLOTS).min_by_key(|&(index, _)| lives.of[packs[index].vreg].end.abs_diff(life.end)),
            _ => with_room.take(2 * spread).min_by_key(|&(index, _)| packs[index].last_filled),
        };
        let (index, slot) = shared.unwrap_or_else(|| {
            let vreg = code.vreg(Class::Block, GRF_BYTES);
            lives.of.grow(code, life);
            packs.push(Pack { vreg, taken_until: [0; SLOTS], last_filled: 0 });
            (packs.len() - 1, 0)
        });
        let pack = &mut packs[index];
        pack.taken_until[slot..slot + slots].fill(life.end);
        pack.last_filled = life.start;
        lives.of[pack.vreg].end = lives.of[pack.vreg].end.max(life.end);
        lives.of[scalar] = Life::UNUSED;
        places[scalar] = Some((pack.vreg, slot as u8 * SLOT_BYTES as u8));
    }

    let relocate = |vreg: &mut Option<VReg>, offset: &mut u8| {
        if let Some((pack, start)) = vreg.and_then(|vreg| places[vreg]) {
            *vreg = Some(pack);
            *offset += start;
        }
    };
    for mir in &mut code.insts {
        relocate(&mut mir.dst, &mut mir.inst.dst.offset);
        mir.src.iter_mut().zip(&mut mir.inst.src).for_each(|(vreg, src)| relocate(vreg, &mut src.offset));
    }
    true
}
