//! The 3D pipeline. A draw goes through it a batch of primitives at a time:
//!
//! `fetch` and `assembly`, `vertex`, `patch` with `tessellator`, `geometry`, `clip`, `shape`, `raster`, `pixel`, and
//! at last `depth` and `blend`.

mod assembly;
mod attributes;
mod blend;
mod clip;
mod depth;
mod fetch;
mod geometry;
mod patch;
mod pixel;
mod raster;
mod shape;
mod stage;
mod state;
mod tessellator;
mod urb;
mod vertex;

pub use state::State;

use std::collections::HashMap;

use tepui_isa::state::{Primitive as Draw, Stage, Te, VfTopology};

use self::assembly::{Primitive, assemble};
use self::fetch::Fetcher;
use self::geometry::GeometryStage;
use self::patch::PatchStages;
use self::raster::Rasterizer;
use self::vertex::VertexStage;
use crate::commands::Mmio;
use crate::fault::{Result, ensure};
use crate::gpu::Gpu;

/// The primitives whose vertices are shaded together. One that two batches share is shaded twice, as by the hardware.
const BATCH: usize = 64;

pub fn draw(gpu: &Gpu, state: &State, draw: Draw, mmio: &Mmio) -> Result {
    let draw = if draw.indirect_parameter_enable { indirect(draw, mmio) } else { draw };
    let topology = state.topology()?.primitive_topology_type;
    state.check_urb()?;
    let mut pipeline = Pipeline::new(gpu, state, &draw)?;
    let tessellates = pipeline.patches.is_some();
    ensure!(
        topology.patch_points().is_some() == tessellates,
        "{} and {} disagree on patches",
        VfTopology::NAME,
        Te::NAME
    );
    gpu.spend(u64::from(draw.instance_count) * (u64::from(draw.vertex_count_per_instance) + 1))?;
    if draw.instance_count == 0 {
        return Ok(());
    }
    let runs = pipeline.fetcher.runs()?;
    for instance in 0..draw.instance_count {
        let (mut batch, mut id) = (Vec::new(), 0);
        for run in &runs {
            assemble(topology, run, |primitive| {
                batch.push(Primitive { id, ..primitive });
                id += 1;
                if batch.len() == BATCH { pipeline.run(std::mem::take(&mut batch), instance) } else { Ok(()) }
            })?;
        }
        pipeline.run(batch, instance)?;
    }
    pipeline.rasterizer.map_or(Ok(()), |mut rasterizer| rasterizer.flush())
}

/// Takes the parameters from the `3DPRIM_` registers.
fn indirect(draw: Draw, mmio: &Mmio) -> Draw {
    Draw {
        start_vertex_location: mmio.get(0x2430),
        vertex_count_per_instance: mmio.get(0x2434),
        instance_count: mmio.get(0x2438),
        start_instance_location: mmio.get(0x243c),
        base_vertex_location: mmio.get(0x2440) as i32,
        ..draw
    }
}

struct Pipeline<'a> {
    fetcher: Fetcher<'a>,
    vertices: VertexStage<'a>,
    patches: Option<PatchStages<'a>>,
    geometry: Option<GeometryStage<'a>>,
    /// Unless rendering is disabled.
    rasterizer: Option<Rasterizer<'a>>,
}

impl<'a> Pipeline<'a> {
    fn new(gpu: &'a Gpu<'a>, state: &'a State, draw: &Draw) -> Result<Self> {
        let draws = !state.streamout.unwrap_or_default().rendering_disable;
        Ok(Self {
            fetcher: Fetcher::new(gpu, state, draw)?,
            vertices: VertexStage::new(gpu, state)?,
            patches: state.runs(Stage::Hs).then(|| PatchStages::new(gpu, state)).transpose()?,
            geometry: state.runs(Stage::Gs).then(|| GeometryStage::new(gpu, state)).transpose()?,
            rasterizer: draws.then(|| Rasterizer::new(gpu, state)).transpose()?,
        })
    }

    fn run(&mut self, batch: Vec<Primitive<u32>>, instance: u32) -> Result {
        let (mut indices, mut positions) = (Vec::new(), HashMap::new());
        for &index in batch.iter().flat_map(|primitive| &primitive.vertices) {
            positions.entry(index).or_insert_with(|| {
                indices.push(index);
                indices.len() - 1
            });
        }
        let shaded = self.vertices.shade(&self.fetcher, &indices, instance)?;
        let batch = batch.iter().map(|primitive| primitive.map(|index| shaded[positions[index]].clone()));
        let Self { patches, geometry, rasterizer, .. } = self;
        let mut draw =
            |primitive: &Primitive| rasterizer.as_mut().map_or(Ok(()), |rasterizer| rasterizer.add(primitive));
        let mut finish = |primitives: Vec<Primitive>| match geometry {
            Some(geometry) => geometry.run(&primitives, &mut draw),
            None => primitives.iter().try_for_each(&mut draw),
        };
        match patches {
            Some(patches) => patches.run(&batch.collect::<Vec<_>>(), &mut finish),
            None => finish(batch.collect()),
        }
    }
}
