//! Variables, layouts, pointers and atomics.

use crate::assemble::compute;
use crate::harness::{count, expect, kernel, run, shader, words};
use tepui_ir::{Access, Op, Space};

fn loads(module: &[u8]) -> Vec<(Access, u8)> {
    let func = shader(module).func;
    let load =
        |&value| if let Op::Load(access) = func[value].op { Some((access, func[value].ty.components)) } else { None };
    func.body.iter().filter_map(load).collect()
}

#[test]
fn only_indexed_arrays_take_memory() {
    let fixed = kernel(
        "",
        "uint a[3] = uint[](i, 2, 3); uvec3 v = uvec3(1, 2, 3); v[i % 3] = 9; return a[0] + v.y + v[i / 4];",
    );
    expect(&fixed, |i| {
        [10 + 1, 1 + 9 + 1, 2 + 2 + 1, 3 + 2 + 9, 4 + 9 + 9, 5 + 2 + 2, 6 + 2 + 2, 7 + 9 + 9][i as usize]
    });
    assert!(shader(&fixed).locals.is_empty());

    let indexed = kernel(
        "void set(inout uint a[4], uint k) { a[k] = 7; }",
        "uint a[4] = uint[](i, 1, 2, 3); set(a, i / 2); return a[0] + a[3];",
    );
    expect(&indexed, |i| [10, 10, 5, 6, 7, 8, 13, 14][i as usize]);
    assert_eq!(shader(&indexed).locals, [16]);
}

#[test]
fn two_indices_reach_into_a_matrix() {
    let body = "mat2x3 m = mat2x3(1, 2, 3, 4, 5, 6); m[i % 2][i % 3] += 10; return uint(m[i / 4][i % 3]);";
    expect(&kernel("", body), |i| 1 + 3 * (i / 4) + i % 3 + if i % 2 == i / 4 { 10 } else { 0 });
}

#[test]
fn a_table_is_constant_data() {
    let table = "struct S { bool b; uint16_t h; uvec2 v; }; const S table[2] = S[](S(true, 3us, uvec2(4, 5)), S(false, 6us, uvec2(7, 8)));";
    let module = kernel(table, "return (table[i & 1].b ? 100 : 0) + table[i >> 2].h * 10 + table[i & 1].v.y;");
    expect(&module, |i| [105, 8][i as usize & 1] + [30, 60][i as usize >> 2]);
    assert_eq!((shader(&module).locals.len(), shader(&module).constant_data.len()), (0, 32));
}

#[test]
fn buffers_follow_their_decorations() {
    let word = |layout: &str, members: &str, expression: &str| {
        kernel(
            &format!("layout(binding = 1, {layout}) uniform U {{ {members} }};"),
            &format!("return floatBitsToUint({expression});"),
        )
    };
    expect(&word("std140", "float a; float b[8];", "b[i]"), |i| 4 + 4 * i);
    expect(&word("scalar", "float a; vec3 b[8];", "b[i].y"), |i| 2 + 3 * i);
    expect(&word("std140", "mat3x2 m;", "m[i % 3][i / 4]"), |i| 4 * (i % 3) + i / 4);
    expect(&word("row_major", "mat3x2 m;", "m[i % 3][i / 4]"), |i| i % 3 + 4 * (i / 4));
    expect(&word("row_major", "mat3x2 m[8];", "transpose(m[i])[1].z"), |i| 8 * i + 6);
    expect(&word("row_major", "mat3x2 m;", "(m[i % 3]).yx.x"), |i| i % 3 + 4);
}

#[test]
fn a_row_major_matrix_is_stored_by_rows() {
    let block = "layout(binding = 1, row_major) buffer B { mat2x3 m; };";
    let shader = shader(&kernel(block, "m = mat2x3(1, 2, 3, 4, 5, 6); return 0;"));
    assert_eq!(words(&run(&shader, 1).0.counting)[..6], [1f32, 4., 2., 5., 3., 6.].map(f32::to_bits));
    assert_eq!(count(&shader, |op| matches!(op, Op::Store(_))), 4);
}

#[test]
fn accesses_carry_what_is_known() {
    let blocks = "layout(binding = 1) readonly buffer A { uint pad[2]; uvec2 a[]; }; layout(binding = 2) volatile buffer B { uvec4 b; } b[4];";
    let found = loads(&kernel(blocks, "uvec2 x = a[i]; uvec4 y = b[nonuniformEXT(i)].b; return x.x + y.y;"));
    let facts: Vec<_> = found
        .iter()
        .map(|(access, size)| (*size, access.align, access.read_only, access.volatile, access.non_uniform))
        .collect();
    assert_eq!(facts, [(2, 8, true, false, false), (4, 16, false, true, true)]);
}

#[test]
fn a_runtime_array_has_the_rest_of_its_buffer() {
    expect(&kernel("layout(binding = 1) buffer B { uvec4 a; uvec3 rest[]; };", "return rest.length();"), |_| 63);
}

#[test]
fn device_addresses() {
    let block = "layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 16) buffer Node { uvec4 v; Node next; uint rest[2]; };";
    let module = kernel(
        block,
        "Node node = Node(64ul) + int(i) - 1; return node.v.y + node.rest[i & 1] + uint(uint64_t(node.next));",
    );
    expect(&module, |i| 3 * (8 + 8 * i) + 1 + 6 + (i & 1) + 4);
    assert!(loads(&module).iter().all(|(access, _)| access.space == Space::Global));
}

#[test]
fn shared_memory_is_cleared_and_counted_in() {
    let body = "atomicAdd(sums[i & 1], i); atomicCompSwap(sums[9], 0, 5); barrier(); return sums[i & 1] + sums[9];";
    expect(&kernel("shared uint sums[10] = {};", body), |i| [17, 21][i as usize & 1]);
}

#[test]
fn release_and_acquire_become_barriers() {
    let body = "return atomicAdd(results[0], 1u, gl_ScopeDevice, gl_StorageSemanticsImage, gl_SemanticsRelease);";
    let func = shader(&kernel("", body)).func;
    let ops: Vec<_> = func
        .body
        .iter()
        .map(|&value| func[value].op)
        .filter(|op| matches!(op, Op::Barrier(_) | Op::Atomic(..)))
        .collect();
    assert!(
        matches!(ops[..], [Op::Barrier(barrier), Op::Atomic(..)] if barrier.images && barrier.buffers && !barrier.execution)
    );
}

#[test]
fn a_variable_pointer_moves_in_a_loop_and_between_buffers() {
    let declarations =
        "Decorate %other Binding 1; Decorate %to_word ArrayStride 4; %other = Variable %to_block StorageBuffer";
    let body = "%own = AccessChain %to_word %out %0 %i; Store %own %3; %start = AccessChain %to_word %other %0 %2; Branch %loop
        %loop = Label; %p = Phi %to_word %start %entry %moved %loop; %n = Phi %uint %0 %entry %next %loop
        %moved = PtrAccessChain %to_word %p %2; %next = IAdd %uint %n %1; %again = ULessThan %bool %n %i
        LoopMerge %end %loop 0; BranchConditional %again %loop %end; %end = Label
        %is_two = IEqual %bool %i %2; %chosen = Select %to_word %is_two %own %p; %word = Load %uint %chosen
        %distance = PtrDiff %uint %moved %start; %result = IMul %uint %word %distance";
    expect(&compute(declarations, body, ""), |i| if i == 2 { 3 } else { 2 + 2 * i } * (2 + 2 * i));
}

#[test]
fn decoration_groups_apply_to_each_target() {
    let declarations =
        "Decorate %group Binding 1; Decorate %group NonWritable; %group = DecorationGroup; GroupDecorate %group %other
        %other = Variable %to_block StorageBuffer";
    let module = compute(declarations, "%p = AccessChain %to_word %other %0 %i; %result = Load %uint %p", "");
    expect(&module, |i| i);
    assert!(loads(&module)[0].0.read_only);
}
