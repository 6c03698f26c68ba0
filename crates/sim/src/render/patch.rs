//! The two tessellation stages. A control thread has one patch or eight; an evaluation thread has points of one.

use tepui_isa::state::{Ds, Hs, HullDispatch, Stage, Te};

use super::State;
use super::assembly::{Order, Primitive};
use super::stage::{Launcher, WIDTH, push_each, shader_state};
use super::tessellator::{self, Point};
use super::urb::{Entries, Entry, word_of};
use crate::eu::{Focus, Thread};
use crate::fault::{Result, ensure};
use crate::gpu::Gpu;
use crate::word::{Word, low_bits};

const DS_SIMD8_SINGLE_PATCH: u32 = 1;
/// Any would do.
const BARRIER_ID: u32 = 5;
/// The most control points, which always have room in the payload.
const MAX_HANDLES: usize = 32;
/// Where a patch has its levels.
const HEADER_WORDS: usize = 8;

pub struct PatchStages<'a> {
    hs: Hs,
    te: Te,
    ds: Ds,
    control: Launcher<'a>,
    evaluation: Launcher<'a>,
    threads: Vec<Thread>,
}

impl<'a> PatchStages<'a> {
    pub fn new(gpu: &'a Gpu<'a>, state: &State) -> Result<Self> {
        let all = state.tessellation_units() == [true; 3];
        ensure!(all, "{}, {} and {} must be enabled together", Hs::NAME, Te::NAME, Ds::NAME);
        let (hs, te, ds) = (state.hs.unwrap_or_default(), state.te.unwrap_or_default(), state.ds.unwrap_or_default());
        let pulls = hs.dispatch_mode != HullDispatch::DualPatch && hs.vertex_urb_entry_read_length == 0;
        ensure!(pulls, "{}: pushed vertices and dual patches are not modelled", Hs::NAME);
        ensure!(ds.dispatch_mode == DS_SIMD8_SINGLE_PATCH, "{}: only SIMD8 on single patches is modelled", Ds::NAME);
        let control = Launcher::new(gpu, state, Stage::Hs, shader_state!(hs, hs.kernel_start_pointer))?;
        let evaluation = Launcher::new(gpu, state, Stage::Ds, shader_state!(ds, ds.kernel_start_pointer))?;
        Ok(Self { hs, te, ds, control, evaluation, threads: (0..=hs.instance_count).map(|_| Thread::new()).collect() })
    }

    /// Gives `finish` the primitives that each of `inputs` becomes.
    pub fn run(&mut self, inputs: &[Primitive], finish: &mut dyn FnMut(Vec<Primitive>) -> Result) -> Result {
        for inputs in inputs.chunks(if self.hs.dispatch_mode == HullDispatch::EightPatches { WIDTH } else { 1 }) {
            for (patch, input) in self.run_control(inputs)?.iter().zip(inputs) {
                finish(self.tessellate(patch, input.id)?)?;
            }
        }
        Ok(())
    }

    fn tessellate(&mut self, patch: &Entry, id: u32) -> Result<Vec<Primitive>> {
        let mesh =
            tessellator::tessellate(&self.te, patch).map_err(|fault| fault.within(format_args!("patch {id}")))?;
        let mut vertices = Vec::with_capacity(mesh.points.len());
        for points in mesh.points.chunks(WIDTH) {
            vertices.extend(self.run_evaluation(patch, id, points)?);
        }
        let primitive = |indices: &[usize]| Primitive {
            vertices: indices.iter().map(|&index| vertices[index].clone()).collect(),
            order: Order::Plain,
            id,
        };
        Ok(mesh.indices.chunks(mesh.corners).map(primitive).collect())
    }

    fn run_control(&mut self, inputs: &[Primitive]) -> Result<Vec<Entry>> {
        let (launcher, hs) = (&self.control, &self.hs);
        let (machine, by_lane) = (launcher.gpu.target().machine(), hs.dispatch_mode == HullDispatch::EightPatches);
        let mut entries = Entries::default();
        entries.barrier = Some(BARRIER_ID << 24 | 1 << 15 | (hs.instance_count + 1) << machine.control_count_shift);
        // Mesa works round the erratum by reading the levels back, with no barrier after their last write.
        entries.zeroed_words = if machine.quad_level_erratum { HEADER_WORDS } else { 0 };
        let outputs: Vec<_> = inputs.iter().map(|_| Word::known(entries.output(launcher.entry_words))).collect();
        let mut lend =
            |input: &Primitive| input.vertices.iter().map(|vertex| Word::known(entries.input(vertex))).collect();
        let mut handles: Vec<Vec<_>> = inputs.iter().map(&mut lend).collect();
        let vertices = if by_lane { handles[0].len() } else { MAX_HANDLES };
        handles[0].resize(vertices, Word::UNDEFINED);
        for (instance, thread) in (0..).zip(&mut self.threads) {
            let payload =
                &mut thread.start(&launcher.shader, low_bits(if by_lane { inputs.len() } else { WIDTH } as u32));
            payload.header(2, instance << machine.control_instance_shift | BARRIER_ID << machine.control_barrier_shift);
            if by_lane {
                push_each(payload, outputs.iter().copied())?;
                if hs.include_primitive_id {
                    push_each(payload, inputs.iter().map(|input| Word::known(input.id)))?;
                }
            } else {
                payload.set(0, outputs[0]);
                payload.header(1, inputs[0].id);
            }
            match (hs.include_vertex_handles, by_lane) {
                (false, _) => {}
                (true, false) => payload.push_words(&handles[0])?,
                (true, true) => {
                    (0..vertices).try_for_each(|vertex| push_each(payload, handles.iter().map(|own| own[vertex])))?
                }
            }
            payload.skip_to(hs.dispatch_grf_start | u32::from(hs.dispatch_grf_start_high) << 5, Hs::NAME)?;
            payload.push_words(&launcher.constants)?;
            thread.follow(&launcher.shader, |lane| Focus::Primitive(inputs[if by_lane { lane } else { 0 }].id));
        }
        let name = |index| format!("tessellation control thread {index} of patch {}", inputs[0].id);
        launcher.run(&mut self.threads, entries, name)
    }

    fn run_evaluation(&mut self, patch: &Entry, id: u32, points: &[Point]) -> Result<Vec<Entry>> {
        let (launcher, ds) = (&self.evaluation, &self.ds);
        let mut entries = Entries::default();
        let payload = &mut self.threads[0].start(&launcher.shader, low_bits(points.len() as u32));
        payload.header(0, entries.input(patch));
        payload.set(1, if ds.primitive_id_not_required { Word::UNDEFINED } else { Word::known(id) });
        for axis in 0..3 {
            let computed = axis < 2 || ds.compute_w_coordinate_enable;
            push_each(
                payload,
                points.iter().map(|point| Word::float(if computed { point.coordinates()[axis] } else { 0.0 })),
            )?;
        }
        push_each(payload, points.iter().map(|_| Word::known(entries.output(launcher.entry_words))))?;
        payload.skip_to(ds.dispatch_grf_start, Ds::NAME)?;
        payload.push_words(&launcher.constants)?;
        let pushed = (8 * ds.patch_urb_entry_read_offset as usize..).take(8 * ds.patch_urb_entry_read_length as usize);
        payload.push_words(&pushed.map(|dword| word_of(patch, dword)).collect::<Vec<_>>())?;
        self.threads[0].follow(&launcher.shader, |_| Focus::Primitive(id));
        launcher.run(&mut self.threads[..1], entries, |_| format!("a tessellation evaluation thread of patch {id}"))
    }
}
