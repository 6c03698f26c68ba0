//! Changes the shaders of a draw, on both sides alike, so that all their results can be seen.

use super::{CORNERS, Scene, TILES};
use tepui_ir::{Access, AluOp, Builder, Io, IoVariable, Op, Resource, ResourceId, ResourceKind, Shader, Slot, Space};
use tepui_ir::{Stage, SystemValue, Value, Width};

impl Scene {
    pub fn stage(&self, mut shaders: Vec<Shader>, optimize: bool) -> Vec<Shader> {
        if shaders[0].stage == Stage::Fragment {
            shaders.insert(0, feeder(&shaders[0]));
        }
        self.divert_outputs(&mut shaders[0], optimize);
        shaders
    }

    /// Stores the outputs that no fragment shader reads to a buffer, and puts the vertex at its tile's corner.
    fn divert_outputs(&self, shader: &mut Shader, optimize: bool) {
        let buffer = Access::new(Space::Storage(ResourceId(shader.resources.len() as u16)), 4);
        let (name, kind) = ("the vertex shader's outputs".into(), ResourceKind::StorageBuffer);
        shader.resources.push(Resource { name, set: self.free_set, binding: 0, count: Some(1), kind });
        let is_diverted = |slot| !self.has_fragments || !matches!(slot, Slot::Location(_));
        let mut rewriter = tepui_ir::Rewriter::new(&shader.func, optimize);
        let b = &mut rewriter.b;
        let (vertex, zero) = (b.emit(Op::System(SystemValue::VertexIndex), Width::W32, &[]), b.u32(0));
        place(b, vertex);
        let record = b.alu_imm(AluOp::IMul, vertex, RECORD_BYTES);
        rewriter.copy(0..shader.func.body.len(), &mut |rewriter, value, args| match rewriter.old[value].op {
            Op::StoreOutput(io) if is_diverted(io.slot) => {
                let offset = rewriter.b.alu_imm(AluOp::IAdd, record, 16 * row(io.slot) + 4 * u64::from(io.component));
                Some(rewriter.b.emit(Op::Store(buffer), tepui_ir::Type::VOID, &[zero, offset, args[2]]))
            }
            _ => None,
        });
        shader.func = rewriter.b.finish();
        shader.outputs.retain(|output| !is_diverted(output.slot));
        (shader.modes.clip_distances, shader.modes.cull_distances) = (0, 0);
    }
}

/// Of the outputs of one vertex.
const RECORD_BYTES: u64 = 1024;

fn row(slot: Slot) -> u64 {
    match slot {
        Slot::Position => 0,
        Slot::PointSize => 1,
        Slot::Layer => 2,
        Slot::Distance(index) => 4 + u64::from(index),
        Slot::Location(location) => 8 + u64::from(location),
        _ => 3,
    }
}

/// Each three vertices are a triangle in a tile of their own. The tiles lie under one another.
fn place(b: &mut Builder, vertex: Value) {
    let (triangle, corner) =
        (b.alu_imm(AluOp::UDiv, vertex, CORNERS.into()), b.alu_imm(AluOp::UMod, vertex, CORNERS.into()));
    let (across, down) = (b.alu_imm(AluOp::And, corner, 1), b.alu_imm(AluOp::UShr, corner, 1));
    let down = b.alu(AluOp::IAdd, [triangle, down]);
    let [x, y] = [(across, 1), (down, TILES)].map(|(tiles, count)| {
        let tiles = b.convert(AluOp::UToF, Width::W32, tiles);
        let [scale, start] = [2.0 / f64::from(count), -1.0].map(|number| b.float(Width::W32, number));
        b.alu(AluOp::FFma, [tiles, scale, start])
    });
    let [z, w] = [super::DEPTH.into(), 1.0].map(|number| b.float(Width::W32, number));
    for (component, value) in (0..).zip([x, y, z, w]) {
        store_output(b, Io { slot: Slot::Position, component, span: 1 }, value);
    }
}

fn store_output(b: &mut Builder, io: Io, value: Value) {
    let zero = b.u32(0);
    b.effect(Op::StoreOutput(io), &[zero, zero, value]);
}

/// A vertex shader that passes attributes on to a fragment shader's inputs.
fn feeder(fragment: &Shader) -> Shader {
    let is_varying = |input: &&IoVariable| matches!(input.slot, Slot::Location(_));
    let varyings: Vec<_> = fragment.inputs.iter().filter(is_varying).cloned().collect();
    let mut b = Builder::new(false, 0);
    let zero = b.u32(0);
    for (io, variable) in super::components(&varyings) {
        let value = b.emit(Op::LoadInput(io), variable.width.min(Width::W32), &[zero, zero]);
        store_output(&mut b, io, value);
    }
    Shader { func: b.finish(), inputs: varyings.clone(), outputs: varyings, ..Shader::new(Stage::Vertex) }
}
