//! Sends the outputs that steer the fixed stages to buffers, where they are compared, and steers those stages itself.

use super::complete::built_ins;
use super::{CORNERS, DEPTH, SIZE, Scene, TILES, components, find};
use tepui_ir::AluOp::{And, FFma, FMul, FToU, IAdd, IEq, IMul, UDiv, UMod, UShr, UToF};
use tepui_ir::SystemValue::{InvocationId, PrimitiveId, TessCoord, VertexIndex};
use tepui_ir::Width::W32;
use tepui_ir::{Access, Barrier, Builder, Io, Op, OutputPrimitive, Resource, ResourceId, ResourceKind, Rewriter};
use tepui_ir::{Shader, Slot, Space, Stage, SystemValue, TessSpacing, Value};

/// Of the outputs of one vertex, or of a patch.
const RECORD_BYTES: u64 = 1024;
/// Every tessellation level is this, with equal spacing.
const LEVEL: f64 = 2.0;
/// So many steps from 0 to 1 tell the coordinates of that level apart.
const GRID: u64 = 4;

/// Where an output is in its record.
pub fn offset(io: Io) -> u32 {
    let row = match io.slot {
        Slot::Position | Slot::TessLevelOuter => 0,
        Slot::PointSize | Slot::TessLevelInner => 1,
        Slot::Layer => 2,
        Slot::ViewportIndex => 3,
        Slot::Distance(index) => 4 + u32::from(index),
        Slot::Location(location) | Slot::Patch(location) => 8 + u32::from(location),
        _ => 6,
    };
    16 * row + 4 * u32::from(io.component)
}

impl Scene {
    /// With `records_patch`, no stage reads the control shader's outputs.
    pub(super) fn divert(&self, shaders: &mut [Shader], records_patch: bool, optimize: bool) {
        let has_fragments = find(shaders, Stage::Fragment).is_some();
        let last = shaders.len() - 1 - usize::from(has_fragments);
        self.divert_vertices(&mut shaders[last], has_fragments, optimize);
        for control in shaders.iter_mut().filter(|shader| shader.stage == Stage::TessControl) {
            self.divert_patch(control, records_patch, optimize);
        }
    }

    fn add_buffer(&self, shader: &mut Shader) -> Records {
        let id = ResourceId(shader.resources.len() as u16);
        let (name, kind) = (format!("the {} shader's outputs", shader.stage), ResourceKind::StorageBuffer);
        let (set, binding) = (self.free_set, shader.stage as u32);
        shader.resources.push(Resource { name, set, binding, count: Some(1), kind });
        Records(Access::new(Space::Storage(id), 4))
    }

    /// The last stage before the rasterizer keeps only the outputs that a fragment shader can read.
    fn divert_vertices(&self, shader: &mut Shader, has_fragments: bool, optimize: bool) {
        let records = self.add_buffer(shader);
        let is_kept = |slot| has_fragments && matches!(slot, Slot::Location(_) | Slot::PrimitiveId);
        let finish_vertex = |b: &mut Builder, index, stores: &mut Vec<(Io, Value)>| {
            let (kept, diverted): (Vec<_>, _) = stores.drain(..).partition(|(io, _)| is_kept(io.slot));
            diverted.into_iter().for_each(|(io, value)| records.store(b, index, io, value));
            let [x, y] = if shader.stage == Stage::Vertex { tile_corner(b, index) } else { pixel_centre(b, index) };
            let position = [x, y, b.float(W32, DEPTH.into()), b.float(W32, 1.0)];
            let zero = b.u32(0);
            for (io, value) in built_ins(0).zip(position).chain(kept) {
                b.effect(Op::StoreOutput(io), &[zero, zero, value]);
            }
        };
        let (mut rewriter, mut stores) = (Rewriter::new(&shader.func, optimize), Vec::new());
        let first = self.first_record(&mut rewriter.b, shader.stage);
        let next = rewriter.b.variable_with(first);
        let invocations = self.primitives * shader.modes.geometry.invocations.clamp(1, 32);
        rewriter.copy(0..shader.func.body.len(), &mut |Rewriter { old, b, .. }, value, args| match old[value].op {
            Op::StoreOutput(io) => {
                stores.push((io, args[2]));
                Some(args[2])
            }
            Op::EmitVertex { .. } => {
                let index = b.read(next);
                let following = b.alu_imm(IAdd, index, invocations.into());
                b.write(next, following);
                finish_vertex(b, index, &mut stores);
                None
            }
            _ => None,
        });
        if shader.stage != Stage::Geometry {
            finish_vertex(&mut rewriter.b, first, &mut stores);
        }
        shader.func = rewriter.b.finish();
        shader.outputs.retain(|output| is_kept(output.slot));
        let modes = &mut shader.modes;
        (modes.clip_distances, modes.cull_distances, modes.geometry.output) = (0, 0, OutputPrimitive::Points);
        if shader.stage == Stage::TessEval {
            (modes.tessellation.spacing, modes.tessellation.point_mode) = (Some(TessSpacing::Equal), true);
        }
    }

    /// A number that no other invocation has.
    fn first_record(&self, b: &mut Builder, stage: Stage) -> Value {
        let within_primitive = match stage {
            Stage::Vertex => return system(b, VertexIndex),
            Stage::TessEval => {
                let [u, v] = [0, 1].map(|axis| {
                    let (coordinate, steps) = (system(b, TessCoord(axis)), b.float(W32, GRID as f64));
                    let scaled = b.alu(FMul, [coordinate, steps]);
                    b.convert(FToU, W32, scaled)
                });
                multiply_add(b, v, GRID + 1, u)
            }
            _ => system(b, InvocationId),
        };
        let primitive = system(b, PrimitiveId);
        multiply_add(b, within_primitive, self.primitives.into(), primitive)
    }

    /// Once all invocations are done, records the levels and overwrites them.
    fn divert_patch(&self, shader: &mut Shader, records_patch: bool, optimize: bool) {
        let records = self.add_buffer(shader);
        let levels = [(Slot::TessLevelOuter, 4), (Slot::TessLevelInner, 2)];
        let levels = levels
            .into_iter()
            .flat_map(|(slot, count)| (0..count).map(move |component| Io { slot, component, span: 1 }));
        let mut outputs: Vec<_> = levels.clone().collect();
        if records_patch {
            outputs.extend(components(&shader.outputs).map(|(io, _)| io));
            outputs.extend(built_ins(shader.modes.clip_distances + shader.modes.cull_distances));
        }
        let is_per_patch = |io: Io| matches!(io.slot, Slot::Patch(_) | Slot::TessLevelOuter | Slot::TessLevelInner);

        let mut rewriter = Rewriter::new(&shader.func, optimize);
        rewriter.copy(0..shader.func.body.len(), &mut |_, _, _| None);
        let b = &mut rewriter.b;
        b.effect(Op::Barrier(Barrier { execution: true, outputs: true, ..Barrier::default() }), &[]);
        let (invocation, patch, zero) = (system(b, InvocationId), system(b, PrimitiveId), b.u32(0));
        let record = |b: &mut Builder, vertex, index, per_patch| {
            for &io in outputs.iter().filter(|&&io| is_per_patch(io) == per_patch) {
                let value = b.emit(Op::LoadOutput(io), W32, &[vertex, zero]);
                records.store(b, index, io, value);
            }
        };
        let own = self.first_record(b, Stage::TessControl);
        let after_patches = b.alu_imm(IAdd, own, self.primitives.into());
        record(b, invocation, after_patches, false);
        let is_first = b.alu(IEq, [invocation, zero]);
        b.if_then(is_first, |b| {
            record(b, zero, patch, true);
            let level = b.float(W32, LEVEL);
            levels.for_each(|io| b.effect(Op::StoreOutput(io), &[zero, zero, level]));
        });
        shader.func = rewriter.b.finish();
    }
}

struct Records(Access);

impl Records {
    fn store(&self, b: &mut Builder, index: Value, io: Io, value: Value) {
        let (within, zero) = (b.u32(offset(io)), b.u32(0));
        let offset = multiply_add(b, index, RECORD_BYTES, within);
        b.effect(Op::Store(self.0), &[zero, offset, value]);
    }
}

fn system(b: &mut Builder, which: SystemValue) -> Value {
    b.emit(Op::System(which), W32, &[])
}

fn multiply_add(b: &mut Builder, x: Value, factor: u64, addend: Value) -> Value {
    let product = b.alu_imm(IMul, x, factor);
    b.alu(IAdd, [product, addend])
}

/// Each three vertices are a triangle in a tile of their own. The tiles lie under one another.
fn tile_corner(b: &mut Builder, vertex: Value) -> [Value; 2] {
    let (triangle, corner) = (b.alu_imm(UDiv, vertex, CORNERS.into()), b.alu_imm(UMod, vertex, CORNERS.into()));
    let (across, down) = (b.alu_imm(And, corner, 1), b.alu_imm(UShr, corner, 1));
    let down = b.alu(IAdd, [triangle, down]);
    [(across, 1), (down, TILES)].map(|(tiles, count)| clip_space(b, tiles, 0.0, count))
}

/// Row by row. Points past the last pixel are not drawn.
fn pixel_centre(b: &mut Builder, index: Value) -> [Value; 2] {
    let (x, y) = (b.alu_imm(UMod, index, SIZE[0].into()), b.alu_imm(UDiv, index, SIZE[0].into()));
    [(x, SIZE[0]), (y, SIZE[1])].map(|(pixel, count)| clip_space(b, pixel, 0.5, count))
}

/// Where `whole + fraction` lies, if `count` spans the target.
fn clip_space(b: &mut Builder, whole: Value, fraction: f64, count: u32) -> Value {
    let (whole, scale) = (b.convert(UToF, W32, whole), 2.0 / f64::from(count));
    let [scale, start] = [scale, fraction * scale - 1.0].map(|number| b.float(W32, number));
    b.alu(FFma, [whole, scale, start])
}
