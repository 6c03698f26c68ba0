//! Carries out a script's commands.

mod draw;
mod gpu;
mod images;
mod opengl;
mod picture;
mod probes;
mod record;

use gpu::Gpu;
pub use picture::Picture;
pub use record::{Block, Submission};

use crate::error::{Error, Result, bail};
use crate::script::{Command, Data, Op, Place, Script, Variant};
use crate::shaders::Shaders;
use crate::values::{Scalar, Strides, Values};
use crate::{Options, Report, Verdict};
use images::Targets;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;
use tepui_driver::{Bindings, Buffer, Heap, Image, Memory, Pipeline, Resource};
use tepui_intel::{Descriptor, Program};
use tepui_ir::{NumberKind, Stage};

/// After so many, further probes would tell nothing new.
const MOST_FAILURES: usize = 10;

struct Runner<'a> {
    script: &'a Script,
    options: &'a Options,
    shaders: Shaders<'a>,
    gpu: Gpu,
    heap: Heap,
    /// By the script's numbers, which in Vulkan are the shaders' too.
    bound: Bindings,
    images: BTreeMap<Descriptor, Image>,
    targets: Targets,
    vertices: draw::VertexBuffers,
    uniforms: opengl::Uniforms,
    pipelines: Vec<(Variant, Rc<Pipeline>)>,
    notes: Vec<String>,
}

pub(crate) fn run(script: &Script, options: &Options) -> Result<Report> {
    let mut runner = Runner::new(script, options)?;
    let mut failures = Vec::new();
    for Command { line, op } in &script.commands {
        let Err(error) = runner.execute(*line, op) else { continue };
        failures.push(error.at(*line));
        if !op.is_probe() || failures.len() == MOST_FAILURES {
            break;
        }
    }
    if failures.is_empty() && !script.commands.iter().any(|command| command.op.is_probe()) {
        failures.push(Error::new("the script compares nothing: it needs a probe"));
    }
    let verdict = if failures.is_empty() { Verdict::Passed } else { Verdict::Failed(failures) };
    let picture = options.picture.then(|| runner.picture());
    let submissions = runner.gpu.recording.unwrap_or_default().0;
    Ok(Report { verdict, picture, submissions, notes: runner.notes, stats: runner.gpu.stats })
}

impl<'a> Runner<'a> {
    fn new(script: &'a Script, options: &'a Options) -> Result<Self> {
        let shaders = Shaders::new(script, options)?;
        let (mut gpu, mut heap) = (Gpu::new(options), Heap::new(options.target));
        let mut bound = Bindings::default();
        for (&descriptor, &bytes) in &script.buffers {
            bound.resources.insert(descriptor, Resource::Buffer(heap.allocate(bytes)?));
        }
        Ok(Self {
            targets: Targets::new(&mut heap, &script.setup)?,
            vertices: draw::VertexBuffers::new(&mut gpu, &mut heap, script)?,
            uniforms: opengl::Uniforms::new(&mut gpu, &mut heap, shaders.opengl.as_ref())?,
            images: BTreeMap::new(),
            pipelines: Vec::new(),
            notes: Vec::new(),
            script,
            options,
            shaders,
            gpu,
            heap,
            bound,
        })
    }

    fn execute(&mut self, line: usize, op: &Op) -> Result<()> {
        match op {
            Op::Write { place, offset, data } => self.write(*place, *offset, data)?,
            Op::Uniform(write) => self.set_uniform(write)?,
            Op::Image(slot, shape) => Image::new(&mut self.heap, *shape).map(|image| self.bind_image(*slot, image))?,
            Op::Fill(slot, part, pattern) => self.fill(self.image(*slot)?, *part, pattern)?,
            Op::Sample(slot, sampling) => self.set_sampling(*slot, sampling),
            Op::BindTarget(slot, index) => self.bind_image(*slot, self.targets.color(*index)?),
            Op::DrawTo(slot) => self.targets = Targets::only(self.image(*slot)?, self.options.target)?,
            Op::Clear(clear) => self.clear(clear),
            Op::Link(variant) => drop(self.pipeline(variant)?),
            Op::Draw(call) => self.draw(call)?,
            Op::Dispatch(variant, groups) => {
                let (pipeline, bindings) = (self.pipeline(variant)?, self.bindings());
                let batch = pipeline.dispatch(&mut self.gpu, &bindings, *groups)?;
                self.gpu.submit(batch)?;
            }
            Op::ProbeBuffer(probe) => self.gpu.probed(line, vec![self.probe_buffer(probe)?]),
            Op::ProbePixels(probe) => self.gpu.probed(line, self.probe_pixels(probe)?),
        }
        Ok(())
    }

    fn pipeline(&mut self, variant: &Variant) -> Result<Rc<Pipeline>> {
        if let Some((_, pipeline)) = self.pipelines.iter().find(|(known, _)| known == variant) {
            return Ok(pipeline.clone());
        }
        let programs = self.shaders.compile(variant)?;
        programs.iter().try_for_each(|program| self.check_width(program))?;
        let pipeline = Rc::new(Pipeline::load(&mut self.gpu, &mut self.heap, programs)?);
        self.pipelines.push((variant.clone(), pipeline.clone()));
        Ok(pipeline)
    }

    fn check_width(&mut self, program: &Program) -> Result<()> {
        let chosen = program.simd;
        let required = self.script.setup.subgroup_size.filter(|_| program.stage == Stage::Compute);
        if let Some(required) = required.filter(|&required| required != chosen) {
            bail!("the work group is too large for subgroups of {}", required.lanes());
        }
        if let Some(forced) = self.options.simd.filter(|&forced| program.stage >= Stage::Fragment && forced != chosen) {
            self.notes.push(format!("SIMD{} cannot run this shader, so it is SIMD{}", forced.lanes(), chosen.lanes()));
        }
        Ok(())
    }

    fn bindings(&self) -> Bindings {
        let Some(program) = &self.shaders.opengl else { return self.bound.clone() };
        let named = self.uniforms.bindings(program, &self.bound);
        // TGSI names units directly.
        let mut all = if self.shaders.tgsi.is_empty() { return named } else { self.bound.clone() };
        all.resources.extend(named.resources);
        all.samplers.extend(named.samplers);
        all
    }

    fn buffer(&self, descriptor: Descriptor) -> Result<Buffer> {
        match self.bound.resources.get(&descriptor) {
            Some(Resource::Buffer(buffer)) => Ok(*buffer),
            _ => bail!("no buffer has been made at binding {}", descriptor.binding),
        }
    }

    fn write(&mut self, place: Place, offset: u32, data: &Data) -> Result<()> {
        let (values, layout) = match data {
            Data::Values(values, layout) => (Cow::Borrowed(values), *layout),
            Data::Addresses(buffers) => {
                let addresses =
                    buffers.iter().map(|&buffer| Ok(self.buffer(buffer)?.address)).collect::<Result<_>>()?;
                (
                    Cow::Owned(Values::scalars(Scalar { kind: NumberKind::Uint, bytes: 8 }, addresses)),
                    Default::default(),
                )
            }
        };
        let strides = layout.strides(values.ty);
        if let Place::Buffer(buffer) = place {
            self.store(self.buffer(buffer)?.address + u64::from(offset), &values, strides);
            return Ok(());
        }
        let (pushed, size) = (&mut self.bound.push_constants, values.ty.scalar.bytes as usize);
        pushed.resize(pushed.len().max(offset as usize + values.span_bytes(strides) as usize), 0);
        for (within, bits) in values.placed(strides) {
            pushed[offset as usize + within as usize..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
        }
        Ok(())
    }

    fn store(&mut self, address: u64, values: &Values, strides: Strides) {
        for (offset, bits) in values.placed(strides) {
            self.gpu.write(address + offset, &bits.to_le_bytes()[..values.ty.scalar.bytes as usize]);
        }
    }
}
