//! Barycentric coordinates, for the payload and for the pixel interpolator.

use tepui_isa::message::{InterpolateAt, Kind};
use tepui_isa::state::{PixelLocation, PsExtra};

use super::Pixels;
use crate::fault::{Result, bail, ensure};
use crate::render::clip::{INVERSE_W, LINEAR, PERSPECTIVE};
use crate::shared::Call;
use crate::word::{LANES, Lanes, Word, low_bits, sign_extend};

/// In sixteenths of a pixel.
const CENTRE: [i32; 2] = [8, 8];

/// A place on the screen for each of sixteen lanes.
#[derive(Default)]
pub struct Points {
    x: [f64; LANES],
    y: [f64; LANES],
}

impl Pixels<'_> {
    /// Where in its pixel `channel` is evaluated, in sixteenths.
    #[inline(always)]
    pub(super) fn offset(&self, channel: usize, location: PixelLocation) -> [i32; 2] {
        let samples = &self.stage.samples;
        let Some(subspan) = self.subspans.get(channel / 4) else { return CENTRE };
        let covered = subspan.covered[channel % 4];
        let sample = match location {
            PixelLocation::Sample if self.stage.extra.is_per_sample => subspan.sample,
            PixelLocation::Centroid if covered != 0 && covered != low_bits(samples.len() as u32) => {
                covered.trailing_zeros()
            }
            _ => return CENTRE,
        };
        samples[sample as usize].map(|sixteenths| sixteenths as i32)
    }

    /// The places of the channels from `first` on, each at `offset(lane)` in its pixel.
    #[inline(always)]
    pub(super) fn points(&self, first: usize, offset: impl Fn(usize) -> [i32; 2]) -> Points {
        let mut points = Points::default();
        for (index, subspan) in self.subspans.iter().skip(first / 4).take(LANES / 4).enumerate() {
            for pixel in 0..4 {
                let lane = 4 * index + pixel;
                let ([x, y], [right, down]) = (subspan.position(pixel), offset(lane));
                points.x[lane] = f64::from(16 * x as i32 + right) / 16.0;
                points.y[lane] = f64::from(16 * y as i32 + down) / 16.0;
            }
        }
        points
    }

    pub(super) fn points_at(&self, first: usize, location: PixelLocation) -> Points {
        if location == PixelLocation::Center {
            self.points(first, |_| CENTRE)
        } else {
            self.points(first, |lane| self.offset(first + lane, location))
        }
    }

    /// `finish` of one of the primitive's planes at each point.
    #[inline(always)]
    pub(super) fn evaluate(&self, points: &Points, plane: usize, finish: impl Fn(f64) -> f64) -> Lanes {
        Lanes::from_fn(|lane| Word::float(finish(self.shape.planes[plane].at(points.x[lane], points.y[lane])) as f32))
    }

    /// The weights of vertices 1 and 2, as `pln` takes them: both for lanes 0 to 7, and then both for lanes 8 to 15.
    #[inline(always)]
    pub(super) fn barycentrics(&self, points: &Points, linear: bool) -> [Lanes; 2] {
        let planes = &self.shape.planes;
        let [first, second] = [0, 1].map(|index| planes[index + if linear { LINEAR } else { PERSPECTIVE }]);
        let mut weights = [[0; LANES]; 2];
        for (lane, (&x, &y)) in points.x.iter().zip(&points.y).enumerate() {
            let w = if linear { 1.0 } else { planes[INVERSE_W].at(x, y).recip() };
            (weights[0][lane], weights[1][lane]) =
                (((first.at(x, y) * w) as f32).to_bits(), ((second.at(x, y) * w) as f32).to_bits());
        }
        let mut halves = [Lanes::ZERO; 2];
        for (half, lanes) in halves.iter_mut().enumerate() {
            lanes.bits[..8].copy_from_slice(&weights[0][8 * half..][..8]);
            lanes.bits[8..].copy_from_slice(&weights[1][8 * half..][..8]);
        }
        halves
    }

    pub(super) fn interpolate(&self, call: &mut Call) -> Result {
        let Kind::Interpolate { at, simd, high, linear, data } = call.kind() else {
            bail!("not an interpolator message")
        };
        ensure!(self.stage.extra.pulls_bary, "{} does not say that the shader uses the interpolator", PsExtra::NAME);
        let (first, step, data) = (if high { LANES } else { 0 }, usize::from(simd / 8), u32::from(data));
        let sent = if at == InterpolateAt::SlotOffset { 2 * step } else { 1 };
        ensure!(
            (call.sent(), call.expected()) == (sent, 2 * step),
            "the message must send {sent} registers, and expect {}",
            2 * step
        );
        let from_centre = |offsets: [u32; 2]| offsets.map(|offset| 8 + sign_extend(offset, 4));
        let own = [call.vector(0), call.vector(step)];
        let samples = &self.stage.samples;
        let points = self.points(first, |lane| match at {
            InterpolateAt::SharedOffset => from_centre([data, data >> 4]),
            InterpolateAt::SlotOffset => from_centre([own[0].bits[lane], own[1].bits[lane]]),
            InterpolateAt::Sample => samples[(data >> 4) as usize % samples.len()].map(|sixteenths| sixteenths as i32),
            InterpolateAt::Centroid => self.offset(first + lane, PixelLocation::Centroid),
        });
        for (half, weights) in self.barycentrics(&points, linear).iter().enumerate().take(step) {
            let doubt = |lane: usize| {
                if at == InterpolateAt::SlotOffset { (own[0].unknown[lane] | own[1].unknown[lane]) & 0xf } else { 0 }
            };
            let weights = Lanes::from_fn(|index| weights.get(index).tainted(doubt(8 * half + index % 8)));
            call.reply(2 * half, &weights, (call.lanes >> (8 * half) & 0xff) * 0x101);
        }
        Ok(())
    }
}
