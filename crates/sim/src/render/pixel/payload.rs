//! The registers that a pixel thread starts with.

use tepui_isa::state::{PixelLocation, Ps};

use super::Pixels;
use crate::eu::{Payload, Thread};
use crate::fault::Result;
use crate::render::clip::{DEPTH, INVERSE_W};
use crate::word::{LANES, Lanes, Word, fill_groups, ones};

impl Pixels<'_> {
    #[inline(always)]
    pub(super) fn start(&self, thread: &mut Thread) -> Result {
        let (kernel, setup) = (self.kernel, self.setup);
        // The vector mask adds the unlit pixels of each subspan, which derivatives need.
        let whole = fill_groups(self.lit, 4);
        let payload =
            &mut thread.start(&kernel.launcher.shader, if kernel.packet.vector_mask_enable { whole } else { self.lit });
        payload.masks(self.lit, whole);
        let halves = || (0..kernel.lanes).step_by(LANES);
        halves().try_for_each(|first| payload.push_words(&self.positions(first)))?;
        payload.header(
            kernel.launcher.gpu.target().machine().primitive_dword,
            u32::from(setup.topology.0) | u32::from(setup.back_facing) << 15 | setup.layer << 16 | setup.viewport << 27,
        );
        for first in halves() {
            self.push_values(payload, first)?;
        }
        payload.skip_to(kernel.payload_start, Ps::NAME)?;
        payload.push_words(&kernel.launcher.constants)?;
        if self.stage.extra.attribute_enable { payload.push_words(&setup.attributes) } else { Ok(()) }
    }

    /// `r1`, or `r2` for channels 16 to 31: the sample and the position of each subspan, and the pixel mask twice.
    pub(super) fn positions(&self, first: usize) -> [Word; 8] {
        let mut dwords = [0; 8];
        for (index, subspan) in self.subspans.iter().skip(first / 4).take(4).enumerate() {
            dwords[0] |= subspan.sample << (4 * index);
            dwords[2 + index] = subspan.x | subspan.y << 16;
        }
        dwords[7] = (self.lit >> first & 0xffff) * 0x1_0001;
        dwords.map(Word::known)
    }

    #[inline(always)]
    fn push_values(&self, payload: &mut Payload, first: usize) -> Result {
        let (wm, extra, lanes) = (&self.stage.wm, &self.stage.extra, self.kernel.lanes.min(LANES));
        let points = |location| self.points_at(first, location);
        for mode in ones(wm.barycentric_interpolation_mode) {
            let location = [PixelLocation::Center, PixelLocation::Centroid, PixelLocation::Sample][mode % 3];
            let weights = self.barycentrics(&points(location), mode >= 3);
            for weights in weights.iter().take(lanes / 8) {
                payload.push_lanes(weights, LANES)?;
            }
        }
        if extra.uses_source_depth {
            payload
                .push_lanes(&self.evaluate(&points(wm.position_zw_interpolation_mode), DEPTH, |depth| depth), lanes)?;
        }
        if extra.uses_source_w {
            payload
                .push_lanes(&self.evaluate(&points(wm.position_zw_interpolation_mode), INVERSE_W, f64::recip), lanes)?;
        }
        let location = self.kernel.packet.position_xy_offset_select;
        if location != PixelLocation::Center {
            let bytes = |lane: usize| {
                self.offset(first + lane, location).iter().rev().fold(0, |bytes, &offset| bytes << 8 | offset as u32)
            };
            payload.push_lanes(&Lanes::from_fn(|pair| Word::known(bytes(2 * pair) | bytes(2 * pair + 1) << 16)), 8)?;
        }
        if extra.input_coverage_mask_state != 0 {
            let covered =
                |lane: usize| self.subspans.get((first + lane) / 4).map_or(0, |subspan| subspan.covered[lane % 4]);
            payload.push_lanes(&Lanes::from_fn(|lane| Word::known(covered(lane))), lanes)?;
        }
        Ok(())
    }
}
