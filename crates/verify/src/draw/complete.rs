//! Writes the stages that part of a pipeline needs around it to be drawn.

use super::{components, find};
use tepui_intel::Key;
use tepui_ir::{AluOp, Builder, Io, IoVariable, NumberKind, Op, Shader, Slot, Stage, SystemValue, Value, Width};

/// An evaluation shader does not say how many it reads.
const MOST_PATCH_VERTICES: u32 = 32;
/// A stage can read more locations than a vertex shader has attributes.
const FED_ATTRIBUTES: u8 = 16;

pub fn add_missing_stages(shaders: &mut Vec<Shader>, key: &Key) {
    if shaders[0].stage == Stage::TessEval {
        let mut control = feeder(Stage::TessControl, &shaders[0]);
        let declared = shaders[0].modes.tessellation.output_vertices.or(key.patch_vertices);
        control.modes.tessellation.output_vertices = declared.or(Some(MOST_PATCH_VERTICES));
        shaders.insert(0, control);
    }
    if shaders[0].stage != Stage::Vertex {
        shaders.insert(0, feeder(Stage::Vertex, &shaders[0]));
    }
    if shaders[shaders.len() - 1].stage == Stage::TessControl {
        shaders.push(Shader::new(Stage::TessEval));
    }
    let declared = |stage| find(shaders, stage).and_then(|shader| shader.modes.tessellation.domain);
    let domain = declared(Stage::TessEval).or(declared(Stage::TessControl)).or(key.tess_domain);
    shaders.iter_mut().filter(|it| it.stage == Stage::TessEval).for_each(|it| it.modes.tessellation.domain = domain);
}

/// Writes all that `consumer` can read. A vertex shader takes what it can from attributes.
fn feeder(stage: Stage, consumer: &Shader) -> Shader {
    let is_varying = |input: &&IoVariable| matches!(input.slot, Slot::Location(_) | Slot::Patch(_));
    let mut shader = Shader::new(stage);
    shader.outputs = consumer.inputs.iter().filter(is_varying).cloned().collect();
    let mut places: Vec<_> = components(&shader.outputs).map(|(io, it)| (io, it.kind)).collect();
    if consumer.stage != Stage::Fragment {
        let (clips, culls) = (consumer.modes.input_clip_distances, consumer.modes.input_cull_distances);
        (shader.modes.clip_distances, shader.modes.cull_distances) = (clips, culls);
        places.extend(built_ins(clips + culls).map(|io| (io, NumberKind::Float)));
    }
    places.sort_by_key(|(io, ..)| (io.slot, io.component));
    places.dedup_by_key(|(io, ..)| *io);

    let mut b = Builder::new(false, 0);
    let zero = b.u32(0);
    let mut system = |which| b.emit(Op::System(which), Width::W32, &[]);
    let (own_vertex, patch) = match stage {
        Stage::Vertex => (zero, system(SystemValue::VertexIndex)),
        _ => (system(SystemValue::InvocationId), system(SystemValue::PrimitiveId)),
    };
    for (io, kind) in places {
        let vertex = if matches!(io.slot, Slot::Patch(_)) { zero } else { own_vertex };
        let value = match (stage, io.slot) {
            (Stage::Vertex, Slot::Location(..FED_ATTRIBUTES)) => b.emit(Op::LoadInput(io), Width::W32, &[zero, zero]),
            _ => made_up(&mut b, [patch, vertex], io, kind),
        };
        b.effect(Op::StoreOutput(io), &[vertex, zero, value]);
    }
    shader.func = b.finish();
    if stage == Stage::Vertex {
        shader.inputs = shader.outputs.clone();
    }
    shader
}

/// The components that a vertex has besides its varyings.
pub fn built_ins(distances: u8) -> impl Iterator<Item = Io> {
    let position = (0..4).map(|component| (Slot::Position, component));
    let distances = (0..distances.min(8)).map(|index| (Slot::Distance(index / 4), index % 4));
    position.chain([(Slot::PointSize, 0)]).chain(distances).map(|(slot, component)| Io { slot, component, span: 1 })
}

/// A hash of the place: a float below 2, or an integer that is small enough for an index.
fn made_up(b: &mut Builder, indices: [Value; 2], io: Io, kind: NumberKind) -> Value {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9;
    let mut hash = b.u32(1 + super::divert::offset(io));
    for index in indices {
        let spread = b.alu_imm(AluOp::IMul, hash, GOLDEN_RATIO);
        hash = b.alu(AluOp::IAdd, [spread, index]);
    }
    let hash = b.alu_imm(AluOp::IMul, hash, GOLDEN_RATIO);
    if kind != NumberKind::Float {
        return b.alu_imm(AluOp::UShr, hash, 30);
    }
    let (whole, unit) = (b.alu_imm(AluOp::UShr, hash, 22), b.float(Width::W32, 1.0 / 512.0));
    let whole = b.convert(AluOp::UToF, Width::W32, whole);
    b.alu(AluOp::FMul, [whole, unit])
}
