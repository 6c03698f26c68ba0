//! Compares the shaders of a draw, on primitives whose fragments can be foretold exactly.
//!
//! A vertex shader draws triangles. A tessellation or geometry shader draws each of its vertices as a point.

mod complete;
mod divert;
mod fragments;
mod vertices;

use crate::compare::Definition;
use crate::inputs::Values;
use crate::reference::{self, Run};
use crate::world::World;
use crate::{Comparison, Error};
use tepui_driver::{Convention, Draw, Framebuffer, RenderState};
use tepui_intel::{Key, Program};
use tepui_ir::{Io, IoVariable, Shader, Stage};
use tepui_isa::Target;
use tepui_isa::state::Topology;

/// A triangle has the top and left sides of its tile. No pixel's centre lies on its third side.
const TILE: [u32; 2] = [16, 8];
const TILES: u32 = 4;
const CORNERS: u32 = 3;
/// Also a whole number of any primitive that a geometry shader takes.
const VERTICES: u32 = TILES * CORNERS;
const PATCHES: u32 = 2;
const SIZE: [u32; 2] = [TILE[0], TILE[1] * TILES];
const DEPTH: f32 = 0.25;

pub struct Scene {
    topology: Topology,
    /// In each primitive of the draw.
    corners: u32,
    primitives: u32,
    /// A descriptor set that the shaders do not use.
    free_set: u32,
}

/// Each component that the variables take. It has 32 bits, however narrow the variable is.
fn components(variables: &[IoVariable]) -> impl Iterator<Item = (Io, &IoVariable)> {
    variables.iter().flat_map(|variable| {
        let slots = (0..variable.span).filter_map(|step| variable.slot.plus(step));
        let components = variable.component..(variable.component + variable.components).min(4);
        slots.flat_map(move |slot| components.clone().map(move |component| (Io { slot, component, span: 1 }, variable)))
    })
}

fn find(shaders: &[Shader], stage: Stage) -> Option<&Shader> {
    shaders.iter().find(|shader| shader.stage == stage)
}

impl Scene {
    /// Changes both lists alike, into a whole pipeline all of whose results can be seen.
    pub fn new(plain: &mut Vec<Shader>, tested: &mut Vec<Shader>, key: &Key, optimize: bool) -> Result<Self, Error> {
        if let Some(shader) = plain.iter().find(|it| it.stage != Stage::Vertex && reference::uses_subgroups(it)) {
            return Err(Error::Incomparable(format!(
                "which {} invocations share a subgroup is not defined",
                shader.stage
            )));
        }
        let records_patch = find(plain, Stage::TessEval).is_none();
        complete::add_missing_stages(plain, key);
        complete::add_missing_stages(tested, key);
        let sets = plain.iter().flat_map(|shader| &shader.resources).map(|resource| resource.set);
        let free_set = sets.max().map_or(0, |set| set.saturating_add(1));
        let (topology, corners, primitives) = match plain.get(1).map(|second| (second.stage, &second.modes)) {
            Some((Stage::TessControl, modes)) => {
                let corners = key.patch_vertices.or(modes.tessellation.output_vertices).unwrap_or(CORNERS).clamp(1, 32);
                (Topology::patch_list(corners as u8), corners, PATCHES)
            }
            Some((Stage::Geometry, modes)) => {
                let (topology, corners) = match modes.geometry.input_vertices {
                    1 => (Topology::POINT_LIST, 1),
                    2 => (Topology::LINE_LIST, 2),
                    4 => (Topology::LINE_LIST_ADJ, 4),
                    6 => (Topology::TRI_LIST_ADJ, 6),
                    _ => (Topology::TRI_LIST, CORNERS),
                };
                (topology, corners, VERTICES / corners)
            }
            _ => (Topology::TRI_LIST, CORNERS, TILES),
        };
        let scene = Self { topology, corners, primitives, free_set };
        scene.divert(plain, records_patch, false);
        scene.divert(tested, records_patch, optimize);
        Ok(scene)
    }

    fn vertices(&self) -> u32 {
        self.corners * self.primitives
    }

    pub fn compare(
        &self,
        plain: &[Shader],
        programs: &[Program],
        world: &mut World,
        target: Target,
        values: &mut Values,
    ) -> Result<Comparison, Error> {
        let (attributes, fetched) = vertices::add_attributes(&plain[0], self.vertices(), world, values)?;
        let fragment = find(plain, Stage::Fragment);
        let targets = fragment.map(|shader| fragments::add_targets(shader, world)).transpose()?.unwrap_or_default();
        let interpret = |world: &World, reading| {
            let mut run = Run::new(world, reading);
            let primitives = self.interpret_vertices(&mut run, plain, &attributes)?;
            fragment.map(|shader| fragments::interpret(&mut run, shader, &primitives, &targets)).transpose()?;
            Ok(run.regions)
        };

        let colors = targets.iter().filter_map(|&region| Some(world.regions[region].image?.storage())).collect();
        let framebuffer = Framebuffer { size: SIZE, samples: 1, colors, depth: None, stencil: None };
        let state = RenderState::new(Convention::Vulkan);
        let simulate = |world: &mut World| {
            world.simulate(target, programs, |pipeline, memory, bindings| {
                let draw = Draw {
                    bindings,
                    framebuffer: &framebuffer,
                    state: &state,
                    attributes: &fetched,
                    indices: None,
                    topology: self.topology,
                    base_vertex: 0,
                    vertices: self.vertices(),
                    base_instance: 0,
                    instances: 1,
                    draw_index: 0,
                    view: 0,
                };
                pipeline.draw(memory, &draw)
            })
        };
        let lanes = programs.last().map_or(0, |last| last.simd.lanes());
        Comparison::run(world, Definition::Unknown, lanes, interpret, simulate)
    }
}
