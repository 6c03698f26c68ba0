//! Inputs, outputs and execution modes.

use crate::harness::{count, glsl, run, shader};
use tepui_ir::Slot::{self, Distance, Location, Patch, Position, TessLevelOuter};
use tepui_ir::interpreter::{Emitted, Outputs};
use tepui_ir::{Interpolation, Op, SamplePoint, TessDomain};
use tepui_source::Stage;

fn floats(outputs: &Outputs) -> Vec<(u32, Slot, u8, f64)> {
    outputs.iter().map(|(&(vertex, slot, component), scalar)| (vertex, slot, component, scalar.float())).collect()
}

#[test]
fn variables_take_locations_and_components() {
    let text = "layout(location = 1) in mat2 m; layout(location = 4, component = 2) in float a[2];
        struct S { float x; vec2 y; }; layout(location = 3) out S s; layout(location = 3 + 2, component = 3) out float16_t h;
        void main() { s.x = m[1].y; s.y.y = a[gl_VertexIndex]; h = float16_t(m[0].x); }";
    let (shader, expected) = (
        shader(&glsl(Stage::Vertex, text)),
        [(0, Location(3), 0, 21.), (0, Location(4), 1, 52.), (0, Location(5), 3, 10.)],
    );
    assert_eq!(floats(&run(&shader, 2).1[1].outputs), expected);
    assert_eq!(count(&shader, |op| matches!(op, Op::StoreOutput(_))), 3);
}

#[test]
fn a_double_takes_two_components() {
    let shader = shader(&glsl(
        Stage::Vertex,
        "layout(location = 0) out dvec3 d; void main() { d.z = packDouble2x32(uvec2(5, 6)); }",
    ));
    let words: Vec<_> = run(&shader, 1).1[0].outputs.iter().map(|(key, scalar)| (key.1, key.2, scalar.bits)).collect();
    assert_eq!(words, [(Location(1), 0, 5), (Location(1), 1, 6)]);
    assert_eq!(shader.outputs[0].span, 2);
}

#[test]
fn cull_distances_follow_clip_distances() {
    let text = "out float gl_ClipDistance[3], gl_CullDistance[2]; void main() { gl_ClipDistance[gl_VertexIndex] = 1; gl_CullDistance[1] = 2; }";
    let shader = shader(&glsl(Stage::Vertex, text));
    let written: Vec<_> = floats(&run(&shader, 3).1[2].outputs).into_iter().filter(|output| output.3 != 0.).collect();
    assert_eq!(written, [(0, Distance(0), 2, 1.), (0, Distance(1), 0, 2.)]);
    assert_eq!((shader.modes.clip_distances, shader.modes.cull_distances), (3, 2));
}

#[test]
fn a_distance_variable_stands_for_its_capability() {
    let text = "in float gl_ClipDistance[2]; layout(location = 0) out float c; void main() { c = gl_ClipDistance[1]; }";
    let mut module = glsl(Stage::Fragment, text);
    let declaration = module.windows(8).position(|words| words == [17, 0, 2, 0, 32, 0, 0, 0]).unwrap();
    module.drain(declaration..declaration + 8);
    assert_eq!(shader(&module).modes.clip_distances, 2);
}

#[test]
fn a_control_shader_indexes_slots_and_selects_components() {
    let text = "layout(vertices = 2) out; layout(location = 1) in vec2 v[][3]; layout(location = 2) out float o[][2];
        layout(location = 7) patch out float p;
        void main() { int n = gl_InvocationID; o[gl_InvocationID][n] = v[1 - n][2 * n][n]; barrier();
            gl_TessLevelOuter[n + 1] = o[1 - n][1 - n]; p = 5; }";
    let shader = shader(&glsl(Stage::TessControl, text));
    let expected = [
        (0, Location(2), 0, 110.),
        (0, Patch(7), 0, 5.),
        (0, TessLevelOuter, 1, 31.),
        (0, TessLevelOuter, 2, 110.),
        (1, Location(3), 0, 31.),
    ];
    assert_eq!(floats(&run(&shader, 2).1[0].outputs), expected);
    assert_eq!(count(&shader, |op| matches!(op, Op::StoreOutput(io) if io.span == 2)), 1);
    assert_eq!(shader.modes.tessellation.output_vertices, Some(2));
}

#[test]
fn an_evaluation_shader_declares_its_domain() {
    let text =
        "layout(quads, cw, point_mode) in; layout(location = 2) patch in float p; void main() { gl_Position.x = p; }";
    let shader = shader(&glsl(Stage::TessEval, text));
    let modes = shader.modes.tessellation;
    assert_eq!((modes.domain, modes.clockwise, modes.point_mode), (Some(TessDomain::Quads), Some(true), true));
    assert_eq!(shader.inputs[0].slot, Patch(2));
}

#[test]
fn a_geometry_shader_stores_what_it_wrote_at_each_vertex() {
    let text = "layout(lines) in; layout(points, max_vertices = 2) out; layout(location = 1) in float v[];
        void main() { for (int n = 0; n < 2; n++) { gl_Position.w = v[n]; EmitVertex(); } }";
    let shader = shader(&glsl(Stage::Geometry, text));
    let vertex =
        |emitted: &Emitted| if let Emitted::Vertex { outputs, .. } = emitted { floats(outputs) } else { vec![] };
    let vertices: Vec<_> = run(&shader, 1).1[0].emitted.iter().flat_map(vertex).collect();
    assert_eq!(vertices, [(0, Position, 3, 10.), (0, Position, 3, 110.)]);
    assert_eq!(count(&shader, |op| matches!(op, Op::StoreOutput(_))), 1);
}

#[test]
fn fragment_inputs_are_interpolated_as_declared() {
    let text = "layout(location = 0) in B { flat float a; noperspective centroid float b; sample float c; };
        layout(location = 0, index = 1) out float second; void main() { second = a + b + c + interpolateAtOffset(b, vec2(0)); }";
    let shader = shader(&glsl(Stage::Fragment, text));
    let how = |&value| {
        if let Op::Interpolate(_, Interpolation { perspective, at }) = shader.func[value].op {
            Some((perspective, at))
        } else {
            None
        }
    };
    let found: Vec<_> = shader.func.body.iter().filter_map(how).collect();
    assert_eq!(found, [(false, SamplePoint::Centroid), (true, SamplePoint::Sample), (false, SamplePoint::AtOffset)]);
    assert!(shader.modes.fragment.per_sample && shader.outputs[0].slot == Slot::SecondColor);
}

#[test]
fn an_invariant_output_is_computed_exactly() {
    let shader = shader(&glsl(
        Stage::Vertex,
        "layout(location = 0) in vec4 v; invariant gl_Position; void main() { gl_Position = v * v + v; }",
    ));
    assert!(shader.func.body.iter().all(|&value| shader.func[value].exact || shader.func.alu(value).is_none()));
}
