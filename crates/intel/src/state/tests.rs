use super::*;
use crate::*;
use alloc::vec;
use tepui_ir::{GeometryModes, Slot};
use tepui_isa::Target;
use tepui_isa::state::{GpgpuWalker, InterfaceDescriptor, MediaVfeState, Ps, Urb};

fn program(stage: Stage, simd: Simd, launch: Launch) -> Program {
    Program {
        target: Target::Skl,
        why_not_wider: crate::WhyNotWider::Stage,
        payload_registers: 0,
        annotations: None,
        stage,
        code: vec![],
        simd,
        payload_start_register: 2,
        surfaces: vec![Surface::ConstantData],
        samplers: vec![],
        push: vec![],
        constant_data: vec![],
        scratch_bytes_per_thread: 4096,
        writes_memory: false,
        launch,
    }
}

fn words(programs: &[Program], name: &str) -> SmallVec<[u32; 16]> {
    let packets = launch_state(programs, &Settings::default()).unwrap();
    packets.iter().find(|packet| packet.name == name).unwrap().relocated(|_, address| match address {
        Address::Code => 0x1_0000,
        Address::Scratch => 0x3_0000_0400,
        Address::BindingTable | Address::Samplers => 0x40,
    })
}

#[test]
fn a_dispatch_masks_the_last_thread_and_takes_its_addresses() {
    let launch = ComputeLaunch {
        workgroup_size: [7, 5, 1],
        threads: 3,
        shared_bytes: 2049,
        uses_barrier: true,
        per_thread_data: vec![0; 3 * 32],
    };
    let programs = [program(Stage::Compute, Simd::Simd16, Launch::Compute(launch))];
    assert_eq!(
        GpgpuWalker::unpack(Target::Skl, &words(&programs, GpgpuWalker::NAME)).unwrap().right_execution_mask,
        0b111
    );
    let vfe = MediaVfeState::unpack(Target::Skl, &words(&programs, MediaVfeState::NAME)).unwrap();
    assert_eq!((vfe.scratch_space_base_pointer, vfe.per_thread_scratch_space), (0x3_0000_0400, 2));
    assert_eq!(vfe.curbe_allocation_size, 4);
    let descriptor = InterfaceDescriptor::unpack(Target::Skl, &words(&programs, InterfaceDescriptor::NAME)).unwrap();
    assert_eq!((descriptor.kernel_start_pointer, descriptor.binding_table_pointer), (0x1_0000, 0x40));
    assert_eq!((descriptor.sampler_state_pointer, descriptor.shared_local_memory_size), (0, 3));
}

#[test]
fn a_pixel_kernel_of_any_width_takes_the_first_pointer() {
    for simd in Simd::ALL {
        let programs = [program(Stage::Fragment, simd, Launch::Fragment(FragmentLaunch::default()))];
        let ps = Ps::unpack(Target::Skl, &words(&programs, Ps::NAME)).unwrap();
        assert_eq!([ps.kernel_start_pointer_0, ps.kernel_start_pointer_1, ps.kernel_start_pointer_2], [0x1_0000, 0, 0]);
        assert_eq!([ps.simd8_enable, ps.simd16_enable, ps.simd32_enable], Simd::ALL.map(|width| width == simd));
    }
}

#[test]
fn urb_shares_fit_and_do_not_overlap() {
    for (varyings, max_vertices) in [(0, 1), (5, 30), (30, 60)] {
        let output = VertexLayout { varyings: vec![Some(Slot::Location(0)); varyings], ..Default::default() };
        let geometry = GeometryLaunch {
            modes: GeometryModes { input_vertices: 3, max_vertices, ..Default::default() },
            uses_primitive_id: false,
            pushed_row_pairs: 0,
            control_data_row_pairs: 1,
            output: output.clone(),
        };
        let vertex = VertexLaunch { attributes: vec![0], uses_ids: true, output };
        let programs = [
            program(Stage::Vertex, Simd::Simd8, Launch::Vertex(vertex)),
            program(Stage::Geometry, Simd::Simd8, Launch::Geometry(geometry)),
        ];
        let [vs, gs] =
            ["3DSTATE_URB_VS", "3DSTATE_URB_GS"].map(|name| Urb::unpack(Target::Skl, &words(&programs, name)).unwrap());
        let end = |urb: Urb| {
            urb.urb_starting_address * 8192 + urb.number_of_urb_entries * (urb.urb_entry_allocation_size + 1) * 64
        };
        assert!(vs.number_of_urb_entries >= 64 && gs.number_of_urb_entries >= 2);
        assert!(end(vs) <= gs.urb_starting_address * 8192 && end(gs) <= 384 * 1024);
    }
}
