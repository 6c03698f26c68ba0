//! The pixel stage: gathers subspans into threads, and launches them.

mod interpolation;
mod output;
mod payload;

use tepui_isa::message::Kind;
use tepui_isa::state::*;

use super::State;
use super::blend::Blending;
use super::clip::DEPTH;
use super::depth::Tests;
use super::raster::Setup;
use super::shape::Shape;
use super::stage::{Launcher, shader_state};
use crate::Stats;
use crate::eu::{FloatMode, Focus, ShaderState, Thread, run_group};
use crate::fault::{Result, bail, ensure};
use crate::gpu::Gpu;
use crate::shared::{Call, Host};
use crate::word::{Word, ones, vectorized};

const FORCE_OFF: u32 = 1;
const FORCE_ON: u32 = 2;
const DEPTH_COVERAGE: u32 = 3;

/// Two by two pixels, which take four lanes.
#[derive(Clone, Copy)]
pub struct Subspan {
    x: u32,
    y: u32,
    /// The samples of each pixel that the primitive covers.
    covered: [u32; 4],
    /// Those that this thread shades, and that no test has rejected.
    alive: [u32; 4],
    /// The sample, where each has threads of its own.
    sample: u32,
}

impl Subspan {
    pub fn new(x: u32, y: u32, covered: [u32; 4]) -> Self {
        Self { x, y, covered, alive: covered, sample: 0 }
    }

    #[inline(always)]
    fn position(&self, pixel: usize) -> [u32; 2] {
        [self.x + pixel as u32 % 2, self.y + pixel as u32 / 2]
    }
}

/// What one core needs to run pixel threads.
pub struct Worker {
    thread: [Thread; 1],
    waiting: Vec<Subspan>,
}

impl Worker {
    pub fn new() -> Self {
        Self { thread: [Thread::new()], waiting: Vec::new() }
    }

    pub fn take_stats(&mut self) -> Stats {
        self.thread[0].take_stats()
    }
}

/// The kernel that is dispatched.
struct Kernel<'a> {
    launcher: Launcher<'a>,
    packet: Ps,
    lanes: usize,
    payload_start: u32,
    blending: Blending,
}

pub struct PixelStage<'a> {
    kernel: Option<Kernel<'a>>,
    wm: Wm,
    extra: PsExtra,
    /// The position of each, in sixteenths of a pixel.
    pub samples: Vec<[u32; 2]>,
    pub tests: Tests<'a>,
    /// Whether depth and stencil are tested before the shader runs.
    tests_early: bool,
}

impl<'a> Kernel<'a> {
    fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let ps = *state.ps()?;
        let slots = [
            (8, ps.simd8_enable, ps.kernel_start_pointer_0, ps.dispatch_grf_start_0),
            (16, ps.simd16_enable, ps.kernel_start_pointer_2, ps.dispatch_grf_start_2),
            (32, ps.simd32_enable, ps.kernel_start_pointer_1, ps.dispatch_grf_start_1),
        ];
        let enabled: Vec<_> = slots.into_iter().filter(|slot| slot.1).collect();
        let asked = enabled.iter().find(|slot| Some(slot.0) == gpu.options.fragment_simd);
        let Some(&chosen) = asked.or(enabled.last()) else { bail!("{} enables no SIMD width", Ps::NAME) };
        let (_, _, kernel, payload_start) = if enabled.len() == 1 { slots[0] } else { chosen };
        let float_mode = FloatMode::new(ps.rounding_mode, ps.single_precision_denormal_mode);
        let mut launcher =
            Launcher::new(gpu, state, Stage::Ps, ShaderState { float_mode, ..shader_state!(ps, kernel) })?;
        if !ps.push_constant_enable {
            launcher.constants.clear();
        }
        Ok(Self { launcher, packet: ps, lanes: chosen.0 as usize, payload_start, blending: Blending::new(gpu, state)? })
    }
}

impl<'a> PixelStage<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let (wm, extra) = (*state.wm()?, *state.ps_extra()?);
        let linear = wm.barycentric_interpolation_mode >> 3 != 0;
        ensure!(
            !linear || state.clip()?.non_perspective_barycentric_enable,
            "{} asks for linear interpolation, which {} does not enable",
            Wm::NAME,
            Clip::NAME
        );
        let computes = extra.computed_depth_mode != ComputedDepth::Off || extra.computes_stencil;
        let decides = extra.kills_pixel || extra.omask_present || computes;
        let needed = match wm.force_thread_dispatch_enable {
            FORCE_OFF => false,
            FORCE_ON => true,
            _ => decides || extra.has_uav || state.ps_blend()?.has_writeable_rt,
        };
        let kernel = (extra.pixel_shader_valid && needed).then(|| Kernel::new(gpu, state)).transpose()?;
        let tests_early = kernel.as_ref().is_none_or(|kernel| match wm.early_depth_stencil_control {
            EarlyDepth::Normal => !decides && !kernel.blending.common.alpha_to_coverage_enable,
            EarlyDepth::ShaderExecutes => false,
            EarlyDepth::BeforeShader => true,
        });
        Ok(Self {
            kernel,
            wm,
            extra,
            samples: state.sample_positions(gpu.target())?,
            tests: Tests::new(gpu, state)?,
            tests_early,
        })
    }

    /// Whether threads on different pixels may run in any order.
    pub fn is_order_free(&self) -> bool {
        self.kernel.as_ref().is_none_or(|kernel| kernel.launcher.shader.program.is_order_free)
    }

    /// Queues a subspan, and launches a thread once it is full.
    #[inline(always)]
    pub fn add(&self, worker: &mut Worker, shape: &Shape, setup: &Setup, mut subspan: Subspan) -> Result {
        if self.tests_early && self.tests.are_on() {
            (0..4).try_for_each(|pixel| self.test(shape, setup, &mut subspan, pixel, [None; 2]))?;
            if self.extra.input_coverage_mask_state == DEPTH_COVERAGE {
                subspan.covered = subspan.alive;
            }
        }
        let Some(kernel) = self.kernel.as_ref().filter(|_| subspan.alive != [0; 4]) else { return Ok(()) };
        let per_sample = self.extra.is_per_sample;
        // All samples of a subspan are dispatched side by side, lit or not.
        for sample in 0..if per_sample { self.samples.len() as u32 } else { 1 } {
            let mask = if per_sample { 1 << sample } else { u32::MAX };
            worker.waiting.push(Subspan { sample, alive: subspan.alive.map(|alive| alive & mask), ..subspan });
            if 4 * worker.waiting.len() == kernel.lanes {
                self.launch(worker, shape, setup)?;
            }
        }
        Ok(())
    }

    /// Runs a thread on the subspans that wait, if there are any.
    pub fn launch(&self, worker: &mut Worker, shape: &Shape, setup: &Setup) -> Result {
        let Worker { thread, waiting } = worker;
        let Some((kernel, &Subspan { x, y, .. })) = self.kernel.as_ref().zip(waiting.first()) else { return Ok(()) };
        let mut lit = 0;
        for (index, subspan) in waiting.iter().enumerate() {
            (0..4).for_each(|pixel| lit |= u32::from(subspan.alive[pixel] != 0) << (4 * index + pixel));
        }
        if lit != 0 {
            let mut pixels = Pixels { stage: self, kernel, shape, setup, subspans: waiting, lit, tested: 0 };
            vectorized(
                #[inline(always)]
                || pixels.start(&mut thread[0]),
            )?;
            thread[0]
                .follow(&kernel.launcher.shader, |lane| Focus::Pixel(pixels.subspans[lane / 4].position(lane % 4)));
            let name = |_| format!("the SIMD{} pixel thread that starts at ({x}, {y})", kernel.lanes);
            run_group(thread, &kernel.launcher.shader, &mut pixels, name)?;
        }
        waiting.clear();
        Ok(())
    }

    /// Tests the samples of a pixel that are alive, at the shader's `depth` or else the primitive's.
    fn test(
        &self,
        shape: &Shape,
        setup: &Setup,
        subspan: &mut Subspan,
        pixel: usize,
        [depth, stencil]: [Option<Word>; 2],
    ) -> Result {
        ensure!(stencil.is_none_or(|word| word.defined().is_some()), "the computed stencil reference is undefined");
        let [x, y] = subspan.position(pixel);
        for sample in ones(subspan.alive[pixel]) {
            let [right, down] = self.samples[sample].map(|sixteenths| f64::from(sixteenths) / 16.0);
            let depth = depth.unwrap_or_else(|| {
                Word::float(shape.planes[DEPTH].at(f64::from(x) + right, f64::from(y) + down) as f32)
            });
            let clamped = depth.as_float().max(setup.depth_range.minimum_depth).min(setup.depth_range.maximum_depth);
            if !self.tests.run(
                [x, y, setup.layer],
                sample as u32,
                Word::float(clamped).tainted(depth.unknown),
                stencil.map(|word| word.bits),
                setup.back_facing,
            )? {
                subspan.alive[pixel] &= !(1 << sample);
            }
        }
        Ok(())
    }
}

/// The pixels of one thread. Masks have a bit for each of its channels.
struct Pixels<'a> {
    stage: &'a PixelStage<'a>,
    kernel: &'a Kernel<'a>,
    shape: &'a Shape,
    setup: &'a Setup,
    subspans: &'a mut [Subspan],
    /// Those that were dispatched with a sample alive.
    lit: u32,
    /// Those that have been through the tests after the shader.
    tested: u32,
}

impl Host for Pixels<'_> {
    fn pixels(&mut self, call: &mut Call) -> Result {
        match call.kind() {
            Kind::Interpolate { .. } => self.interpolate(call),
            Kind::RenderTargetRead { .. } => self.read_target(call),
            _ => self.write_target(call),
        }
    }
}
