//! What the interpreter makes of invocations that work together, and of shaders that have no meaning.

use tepui_ir::interpreter::{Bits, Bytes, Emitted, Group, Host, Invocation, Problem, run};
use tepui_ir::{Shader, Slot, Space, verify};

/// Has one buffer, and gives each invocation its own number squared as every input.
struct Squares(Bytes);

impl Host for Squares {
    fn memory(&mut self, _: Space, _: u32, offset: u64) -> Result<(&mut Bytes, u64), Problem> {
        Ok((&mut self.0, offset))
    }

    fn input(&mut self, invocation: u32, _: u32, _: Slot, _: u8) -> Result<Bits, Problem> {
        Ok(Some(((invocation * invocation) as f32).to_bits().into()))
    }
}

/// Runs eight invocations in two subgroups, with `%i` their index. Also returns the buffer's eight bytes.
fn run_text(stage: &str, code: &str) -> Result<(Vec<Invocation>, Vec<Option<u8>>), Problem> {
    let start = "shared_bytes 8\nresource 0 \"\" storage_buffer\n%i:32 = system[local_invocation_index]";
    let shader: Shader = format!("shader {stage}\n{start}\n{code}").parse().unwrap();
    verify(&shader).unwrap();
    let mut host = Squares(Bytes::undefined(8));
    let invocations = run(&shader, Group { invocations: 8, subgroup_size: 4, step_limit: 1000 }, &mut host);
    Ok((invocations.map_err(|fault| fault.problem)?, host.0.0))
}

/// The low byte of `%x` in each invocation that may store.
fn bytes(stage: &str, code: &str) -> Vec<Option<u8>> {
    run_text(stage, &format!("{code}\n%byte:8 = uconvert %x\nstore[storage[0] align=1] 0, %i, %byte")).unwrap().1
}

#[test]
fn a_barrier_waits_for_the_other_subgroup() {
    let code = "%own:8 = uconvert %i\n store[shared align=1] 0, %i, %own\n barrier[execution shared]\n\
        %mirror:32 = isub 7, %i\n %x:8 = load[shared align=1] 0, %mirror";
    assert_eq!(bytes("compute", code), [7, 6, 5, 4, 3, 2, 1, 0].map(Some));
}

#[test]
fn subgroup_ops_see_the_lanes_still_in_the_loop() {
    let code = "loop\n %n:32 = phi 0, %next\n %sum:32 = subgroup[inclusive_scan[iadd]] %i\n %done:1 = ult %i, %n\n\
        break %done\n %next:32 = iadd %n, 2\n end_loop\n %x:32 = phi %sum";
    assert_eq!(bytes("compute", code), [0, 1, 2, 5, 4, 9, 6, 13].map(Some));
}

#[test]
fn helpers_take_part_in_derivatives_and_store_nothing() {
    let code = "%out:1 = ieq %i, 1\n demote %out\n %v:32 = interpolate[location[0] 0 center]\n\
        %d:32 = derivative[fine] %v\n %x:32 = ftou %d";
    assert_eq!(bytes("fragment", code), [Some(1), None, Some(5), Some(5), Some(9), Some(9), Some(13), Some(13)]);
}

#[test]
fn a_geometry_shader_emits_what_it_stored() {
    let (invocations, _) =
        run_text("geometry", "store_output[layer 0] 0, 0, %i\n emit_vertex[0]\n end_primitive[0]").unwrap();
    let [Emitted::Vertex { outputs, .. }, Emitted::EndOfPrimitive { .. }] = &invocations[5].emitted[..] else {
        panic!()
    };
    assert_eq!(outputs[&(0, Slot::Layer, 0)].bits, 5);
}

#[test]
fn shaders_without_a_meaning_fault() {
    for (code, problem) in [
        ("%x:32 = load[shared] 0, 0\n %c:1 = ieq %x, 0\n if %c\n else\n end_if", Problem::Undefined),
        ("store[shared] 0, 8, 1", Problem::BadAccess),
        ("%c:1 = ieq %i, 0\n if %c\n barrier[execution]\n else\n end_if", Problem::DivergentBarrier),
        ("loop\n end_loop", Problem::NoEnd),
    ] {
        assert_eq!(run_text("compute", code).unwrap_err(), problem);
    }
}
